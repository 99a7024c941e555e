#include "tui/screen/code_row.h"

#include "analysis/code/timeline.h"
#include "tui/widgets/bars.h"

enum {
    MOST_CALLS = 10000, /* in view */
    LEAST_READABLE = 8, /* columns; the lines of a function are shown if most have this many */
};

/* The bars' types are indexes into `stretches`, plus 1. */
struct code_lane {
    struct appearance *appearance;
    struct stacks *stacks;
    struct code_stretches stretches;
    struct interner labels;
};

static struct type_appearance appearance_of_stretch(void *context, uint32_t type) {
    struct code_lane *row = context;
    const struct code_stretch *stretch = &row->stretches.items[type - 1];
    if (stretch->earlier_site)
        return (struct type_appearance){
            stacks_between(row->stacks, stretch->earlier_site, stretch->site),
            appearance_style(row->appearance, ROLE_BORDER).fore, .kind = EVENT_RANGE};
    const char *label = interner_take(&row->labels, stacks_title(row->stacks, stretch->site));
    uint64_t function = stacks_facts(row->stacks, stretch->site)->function_key;
    return (struct type_appearance){
        label, appearance_colour(row->appearance, EVENT_RANGE, function), .kind = EVENT_RANGE};
}

static enum emphasis no_emphasis(void *context, const struct event *event) {
    (void)context;
    (void)event;
    return EMPHASIS_NONE;
}

static void draw_stretches(const struct pane *pane, struct code_lane *row) {
    struct bar_painter painter = pane->painter;
    painter.appearance_of = appearance_of_stretch;
    painter.emphasis_of = no_emphasis;
    painter.context = row;
    painter.holds_marks = false;
    painter.hides_counts = true;
    struct track_window window = {0};
    for (size_t i = 0; i < row->stretches.count; i++) {
        const struct code_stretch *stretch = &row->stretches.items[i];
        if (stretch->end_ns > painter.grid.start_ns && stretch->start_ns < grid_end(&painter.grid))
            array_push(&window.events, (struct event){.type = (uint32_t)i + 1,
                                                      .start_ns = stretch->start_ns,
                                                      .end_ns = stretch->end_ns,
                                                      .value = PAINTER_PART_OF_EVENT});
    }
    bars_draw(&painter, &window);
    track_window_free(&window);
}

void code_row_draw(struct pane *pane, uint32_t thread) {
    const struct bar_painter *painter = &pane->painter;
    struct code_lane row = {&pane->viewer->appearance, pane->viewer->runs[pane->side].stacks};
    if (code_timeline(row.stacks, thread, painter->grid.start_ns, grid_end(&painter->grid),
                      MOST_CALLS, &row.stretches)) {
        code_timeline_coarsen(row.stacks, &row.stretches, LEAST_READABLE * painter->grid.cell_ns);
        draw_stretches(pane, &row);
    } else {
        canvas_text(painter->canvas, painter->x + 1, painter->y, painter->grid.columns - 1,
                    "zoom in to see the lines", appearance_style(row.appearance, ROLE_FAINT));
    }
    array_free(&row.stretches);
    interner_free(&row.labels);
}
