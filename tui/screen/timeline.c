/* Draws the lanes that are on the screen, and no others. */
#include "tui/screen/timeline.h"

#include "tui/model/filtered_tracks.h"
#include "tui/model/gaps.h"
#include "tui/model/layout.h"
#include "tui/model/levels.h"
#include "tui/model/path_view.h"
#include "tui/model/projections.h"
#include "tui/screen/code_row.h"
#include "tui/screen/counter_row.h"
#include "tui/screen/gpu_row.h"
#include "tui/screen/path_light.h"
#include "tui/widgets/bars.h"

enum {
    MOST_MERGED = 8, /* tracks of a stream, in its last row */
};

/* Adds what the filter leaves of a track. */
static void add_track(struct pane *pane, uint32_t track, struct track_window *row) {
    const bool *types = pane->viewer->filter.types[pane->side];
    const struct zoom_grid *grid = &pane->painter.grid;
    struct track_window whole = pane_window(pane, track), kept = {0};
    const struct track_window *window = &whole;
    if (types && whole.is_dense) {
        const struct track_window *filtered =
            filtered_tracks_find(pane->viewer, pane->side, track, grid);
        pane->is_faded |= !filtered;
        window = filtered ? filtered : window;
    } else if (types) {
        track_window_add_only(&kept, &whole, types);
        window = &kept;
    }
    track_window_merge(row, window, grid);
    track_window_free(&kept);
}

/* Turns samples that stand for a cell or more into bars of their CPU time, and joins those of one
 * function. False if they stay instants. */
static bool widen_samples(const struct pane *pane, struct track_window *row) {
    struct event *samples = row->events.items;
    int64_t selected = pane->viewer->viewpoint.events[pane->side].id;
    if (row->is_dense || row->events.count == 0 || samples[0].value < pane->painter.grid.cell_ns)
        return false;
    size_t count = 0;
    array_for_each (sample, &row->events) {
        struct event *last = count ? &samples[count - 1] : NULL;
        int64_t ns = clamp_i64(sample->value, 0, TRACE_MAX_TIME);
        bool follows = last && sample->end_ns - last->end_ns <= ns + ns / 4;
        sample->start_ns = follows ? last->end_ns : sample->end_ns - ns;
        sample->value = PAINTER_PART_OF_EVENT;
        if (follows && last->type == sample->type && last->id != selected && sample->id != selected)
            last->end_ns = sample->end_ns;
        else
            samples[count++] = *sample;
    }
    row->events.count = count;
    return true;
}

/* Draws `count` tracks, from `first` on, in one row; and the track `also`, unless that is 0. */
static void draw_events(struct pane *pane, const struct lane *lane, uint32_t first, uint32_t count,
                        uint32_t also) {
    struct track_window row = {0};
    if (also)
        add_track(pane, also, &row);
    for (uint32_t track = first; track < first + count; track++)
        add_track(pane, track, &row);
    pane->painter.holds_marks =
        lane->kind == LANE_RANGES || lane->kind == LANE_SPANS || lane->kind == LANE_STREAM_SYNC;
    pane->painter.hides_counts = lane->kind == LANE_SAMPLES && widen_samples(pane, &row);
    bars_draw(&pane->painter, &row);
    colour_key_note(pane->key, &pane->painter, &row);
    pane->is_faded = pane->painter.hides_counts = false;
    for (uint32_t track = first; row.is_dense && track < first + count; track++)
        pane_draw_emphasised(pane, track);
    track_window_free(&row);
}

static void draw_projected(struct pane *pane, const struct projected_rows *rows, int depth) {
    const bool *types = pane->viewer->filter.types[pane->side];
    const struct zoom_grid *grid = &pane->painter.grid;
    struct track_window all = {0}, kept = {0};
    projected_rows_read(rows, depth, grid->start_ns, grid_end(grid), &all.events);
    if (types)
        track_window_add_only(&kept, &all, types);
    pane->painter.holds_marks = false;
    bars_draw(&pane->painter, types ? &kept : &all);
    track_window_free(&all);
    track_window_free(&kept);
}

static void draw_states(struct pane *pane, uint32_t track) {
    const struct zoom_cell *cells = pane_window(pane, track).cells.items;
    for (int column = 0; column < pane->painter.grid.columns; column++) {
        if (!cells[column].type)
            continue;
        enum event_style style = trace_type_peek(pane->trace, cells[column].type)->style;
        enum sign sign = style == STATE_PREEMPTED ? SIGN_PREEMPTED : SIGN_SLEEPING;
        colour_key_put(pane->key, &pane->painter, column,
                       style == STATE_RUNNING ? SIGN_RUNNING : sign);
    }
    pane_draw_emphasised(pane, track);
}

static struct busy_figure draw_track(struct pane *pane, const struct lane_row *row) {
    const struct lanes *lanes = &pane->viewer->lanes;
    const struct lane_node *node = &lanes->nodes.items[row->node];
    uint32_t id = lanes_drawn_lane(lanes, row->node, pane->side);
    uint32_t depth = (uint32_t)lanes_depth(lanes, row, pane->side);
    const struct lane *lane = id ? trace_lane(pane->trace, id) : NULL;
    pane->painter.is_inner = lane_node_is_stack(node) && row->place > 0;
    const struct projected_rows *projected = projections_of(pane->viewer, row->node, pane->side);
    if (projected)
        draw_projected(pane, projected, (int)depth);
    if (projected || !lane || depth >= lane->track_count)
        return (struct busy_figure){0};
    if (lane->kind == LANE_GPU_BUSY)
        return gpu_row_draw(pane, row->node, id);
    /* Nothing that a stream ran is folded away: its last row takes the tracks that have none. */
    bool takes_rest = lane->kind == LANE_STREAM && row->place + 1 >= node->shown_tracks;
    if (node->lane_kind == LANE_CODE)
        code_row_draw(pane, lane->thread);
    else if (lane->kind == LANE_STATES)
        draw_states(pane, lane->first_track + depth);
    else if (lane->kind == LANE_COUNTER)
        counter_row_draw(pane, node, lane->first_track + depth);
    else
        draw_events(pane, lane, lane->first_track + depth,
                    takes_rest ? (uint32_t)min_i64(lane->track_count - depth, MOST_MERGED) : 1,
                    node->kind == NODE_THREAD && lane->kind == LANE_API
                        ? pane_mpi_track(pane, row->node)
                        : 0);
    return (struct busy_figure){0};
}

/* Shades a stretch of time behind the bars, and dots its edges where the row is empty. */
static void shade(const struct pane *pane, struct stretch stretch) {
    const struct bar_painter *painter = &pane->painter;
    int first = grid_column(&painter->grid, stretch.from_ns);
    int last = grid_column(&painter->grid, max_i64(stretch.from_ns, stretch.to_ns - 1));
    for (int column = (int)max_i64(first, 0); column <= last && column < painter->grid.columns;
         column++) {
        int x = painter->x + column;
        if (x >= painter->canvas->width)
            return;
        const struct screen_cell *cell = canvas_at(painter->canvas, x, painter->y);
        if (cell->style.back != painter->canvas->base.back)
            continue;
        if ((column == first || column == last) && cell->code == ' ' && !cell->style.attributes)
            pane_put(pane, column, appearance_glyph(painter->appearance, GLYPH_EDGE), ROLE_FAINT);
        canvas_tint(painter->canvas, (struct rect){x, painter->y, 1, 1},
                    appearance_style(painter->appearance, ROLE_SPAN));
    }
}

static struct busy_figure draw_pane_row(struct pane *pane, const struct lane_row *row, int y) {
    const struct viewer *viewer = pane->viewer;
    struct busy_figure figure = {0};
    pane->painter.y = y;
    if (row->side == BOTH_SIDES ? viewer->layout.is_stacked && pane->side != viewer->viewpoint.side
                                : row->side != pane->side)
        return figure;
    if (row->side != BOTH_SIDES || !viewer->layout.is_stacked)
        figure = draw_track(pane, row);
    if (row->node == viewer->lanes.rest)
        return figure;
    if (row->side != BOTH_SIDES || !viewer->layout.is_stacked)
        path_light_row(pane, row->node);
    if (viewer->range.is_set)
        shade(pane, viewer->range.of[pane->side]);
    if (viewer->highlight.is_set[pane->side])
        shade(pane, viewer->highlight.of[pane->side]);
    return figure;
}

static void draw_dividers(struct viewer *viewer, struct canvas *canvas) {
    const struct layout *layout = &viewer->layout;
    const struct appearance *appearance = &viewer->appearance;
    int last_y = layout->lanes.y + layout->lanes.height - 1, last = layout_row_at(viewer, last_y);
    int first_y = last_y + 1 - layout_scrolling_rows(viewer);
    for (int side = 0; side < viewer->run_count; side++)
        canvas_fill(
            canvas,
            (struct rect){layout->track_x[side] - 1, layout->lanes.y, 1, layout->lanes.height},
            appearance_glyph(appearance, GLYPH_DIVIDER), appearance_style(appearance, ROLE_BORDER));
    if (viewer->scroll > first_y - layout->lanes.y)
        canvas_put(canvas, layout->gutter, first_y, appearance_glyph(appearance, GLYPH_MORE_ABOVE),
                   appearance_style(appearance, ROLE_KEY));
    if (last >= 0 && (size_t)last + 1 < viewer->lanes.rows.count)
        canvas_put(canvas, layout->gutter, last_y, appearance_glyph(appearance, GLYPH_MORE_BELOW),
                   appearance_style(appearance, ROLE_KEY));
}

static void draw_rows(struct viewer *viewer, struct canvas *canvas, struct colour_key *key) {
    const struct rect *area = &viewer->layout.lanes;
    struct window_cache before = viewer->drawn;
    struct pane panes[SIDE_COUNT] = {{.before = &before, .key = key},
                                     {.before = &before, .key = key}};
    viewer->drawn = (struct window_cache){0};
    int run_count = viewer->run_count;
    for (int side = 0; side < run_count; side++)
        pane_open(&panes[side], viewer, canvas, side);
    for (int y = area->y; y < area->y + area->height && layout_row_at(viewer, y) >= 0; y++) {
        const struct lane_row *row = &viewer->lanes.rows.items[layout_row_at(viewer, y)];
        struct busy_figure figures[SIDE_COUNT] = {0};
        for (int side = 0; side < run_count; side++)
            figures[side] = draw_pane_row(&panes[side], row, y);
        gutter_draw(viewer, canvas, y, figures);
    }
    window_cache_free(&before);
}

void timeline_draw(struct viewer *viewer, struct canvas *canvas) {
    const struct layout *layout = &viewer->layout;
    if (layout->lanes.height <= 0)
        return;
    struct colour_key key = {0};
    levels_follow_view(viewer);
    draw_dividers(viewer, canvas);
    draw_rows(viewer, canvas, &key);
    if (layout->key_y >= 0)
        colour_key_draw(&key, &viewer->appearance,
                        &(struct pen){canvas, 1, layout->key_y, layout->width});
    colour_key_free(&key);
    projections_request(viewer);
    gaps_request(viewer);
    path_follow_view(viewer);
    if (viewer->lanes.first_root == viewer->lanes.rest)
        canvas_text(canvas, layout->track_x[SIDE_A] + 1, layout->lanes.y, layout->track_width - 1,
                    viewer_is_live(viewer) ? "Nothing has been recorded yet."
                                           : "There are no events.",
                    appearance_style(&viewer->appearance, ROLE_FAINT));
}
