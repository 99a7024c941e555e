/* The rows above the lanes: which run, where the view lies in it, the ruler and the steps. */
#include "tui/screen/header.h"

#include "base/units.h"
#include "tui/model/overview.h"
#include "tui/model/step_view.h"
#include "tui/model/viewport.h"
#include "tui/screen/step_row.h"
#include "tui/widgets/ruler.h"

static struct style run_style(const struct viewer *viewer, int side) {
    struct style style =
        appearance_style(&viewer->appearance, side == SIDE_A ? ROLE_RUN_A : ROLE_RUN_B);
    return style_with(style, ATTRIBUTE_BOLD);
}

/* The letter of the run that keys act on is reversed. */
static void draw_run_name(struct viewer *viewer, struct pen *pen, int side) {
    struct style style = run_style(viewer, side);
    bool is_active = side == viewer->viewpoint.side;
    if (viewer->run_count == SIDE_COUNT) {
        const char *edges = is_active && viewer->appearance.is_plain ? "[]" : "  ";
        pen_printf(pen, is_active ? style_with(style, ATTRIBUTE_REVERSE) : style, "%c%c%c",
                   edges[0], side_letter(side), edges[1]);
    }
    pen_printf(pen, style, " %s", viewer->runs[side].name);
}

static void add_fact(struct pen *pen, struct style style, const char *before, const char *text) {
    int room = pen->end - pen->x;
    char *fact = xasprintf("  %s%s", before, text);
    if (canvas_measure(pen->canvas->charset, fact, room) <= room)
        pen_text(pen, style, fact);
    free(fact);
}

static void draw_run_facts(struct viewer *viewer, struct pen *pen, int side) {
    const struct run_info *run = trace_run(viewer->runs[side].trace);
    const struct profile *profile = viewer->whole ? viewer->whole->profiles[side] : NULL;
    struct style faint = appearance_style(&viewer->appearance, ROLE_FAINT);
    struct style warning = appearance_style(&viewer->appearance, ROLE_WARNING);
    draw_run_name(viewer, pen, side);
    if (run->state != RUN_COMPLETE)
        add_fact(pen, warning, "", run->state == RUN_LIVE ? "live" : "cut short");
    add_fact(pen, appearance_style(&viewer->appearance, ROLE_TEXT),
             viewer->runs[side].part.is_stretch ? "newest "
             : run->wall_is_guessed             ? "events span "
                                                : "",
             units_duration(run->wall_ns).text);
    if (profile && profile->gpus)
        add_fact(pen, faint, "",
                 profile->gpus + (text_starts_with(profile->gpus, "NVIDIA ") ? 7 : 0));
    if (profile && profile->overhead_ns > 0)
        add_fact(pen, faint, "profiler took ", units_duration(profile->overhead_ns).text);
}

/* Both strips have one scale, so that the shorter run looks shorter. */
static int64_t overview_span(const struct viewer *viewer) {
    int64_t span_ns = 1;
    for (int side = 0; side < viewer->run_count; side++)
        span_ns = max_i64(span_ns, stretch_length(viewer->runs[side].extent));
    return min_i64(span_ns, TRACE_MAX_TIME);
}

static bool shows_whole_runs(const struct viewer *viewer) {
    for (int side = 0; side < viewer->run_count; side++) {
        struct stretch view = viewport_stretch(viewer, side), all = viewer->runs[side].extent;
        int64_t cell_ns = viewport_grid(viewer, side).cell_ns;
        if (view.from_ns > all.from_ns + cell_ns || view.to_ns < all.to_ns - cell_ns)
            return false;
    }
    return true;
}

/* With the whole runs in view it is the lanes' own, so that the strip lines up with them. */
static struct zoom_grid overview_grid(const struct viewer *viewer, int side) {
    if (shows_whole_runs(viewer))
        return viewport_grid(viewer, side);
    int columns = viewer->layout.track_width;
    return (struct zoom_grid){viewer->runs[side].extent.from_ns,
                              overview_span(viewer) / columns + 1, columns};
}

int64_t header_overview_time(const struct viewer *viewer, int side, int x) {
    struct zoom_grid grid = overview_grid(viewer, side);
    int64_t column = clamp_i64(x - viewer->layout.track_x[side], 0, grid.columns - 1);
    return grid.start_ns + column * grid.cell_ns + grid.cell_ns / 2;
}

static void draw_window(struct viewer *viewer, struct canvas *canvas, int side, int x, int y) {
    struct zoom_grid grid = overview_grid(viewer, side);
    struct stretch view = viewport_stretch(viewer, side);
    int last_column = grid.columns - 1;
    int first =
        (int)clamp_i64(grid_column(&grid, view.from_ns) - 1, 0, max_i64(last_column - 1, 0));
    int last = (int)clamp_i64(grid_column(&grid, view.to_ns - 1) + 1, first + 1, last_column);
    canvas_tint(canvas, (struct rect){x + first, y, last - first + 1, 1},
                appearance_style(&viewer->appearance, ROLE_SPAN));
    struct style style = style_over(appearance_style(&viewer->appearance, ROLE_HEADING),
                                    appearance_style(&viewer->appearance, ROLE_SPAN));
    canvas_put(canvas, x + first, y, '[', style);
    if (last <= last_column)
        canvas_put(canvas, x + last, y, ']', style);
}

/* Names a phase of the run in the longest idle part of it, if there is room. */
static void label_phase(struct viewer *viewer, struct canvas *canvas, int side, const char *name,
                        struct stretch phase) {
    const struct shown_run *run = &viewer->runs[side];
    const struct zoom_grid *grid = &run->overview_grid;
    int end = (int)min_i64(grid_column(grid, phase.to_ns), grid->columns), longest = 0, from = 0;
    for (int column = (int)max_i64(grid_column(grid, phase.from_ns), 0), idle = 0; column < end;
         column++) {
        idle = run->overview.items[column] > 0 ? 0 : idle + 1;
        from = idle > longest ? column + 1 - idle : from;
        longest = (int)max_i64(longest, idle);
    }
    const char *doubt =
        lacks_doubt_idleness(viewer_lacks(viewer, side), run->trace, 0, phase.from_ns, phase.to_ns);
    char *label = doubt ? xasprintf(" %s ", doubt)
                        : xasprintf(" %s %s ", name, units_duration(stretch_length(phase)).text);
    int width = canvas_measure(canvas->charset, label, longest);
    if (width + 2 <= longest)
        canvas_text(canvas, viewer->layout.track_x[side] + from + (longest - width) / 2,
                    viewer->layout.overview_y[side], width, label,
                    appearance_style(&viewer->appearance, ROLE_FAINT));
    free(label);
}

static void label_phases(struct viewer *viewer, struct canvas *canvas, int side) {
    const struct loop *loop = viewer_loop(viewer, side);
    if (!loop || viewer->runs[side].part.is_stretch)
        return;
    bool is_from_start = !trace_run(viewer->runs[side].trace)->wall_is_guessed;
    const char *name = is_from_start ? "set-up" : "before the steps";
    if (viewer->run_count == SIDE_COUNT) { /* a diff's set-up takes in what warming up adds */
        label_phase(viewer, canvas, side, name, (struct stretch){0, loop_set_up_ns(loop)});
        return;
    }
    label_phase(viewer, canvas, side, name, (struct stretch){0, loop->start_ns});
    label_phase(viewer, canvas, side, "warm-up",
                (struct stretch){loop->start_ns, loop->steady_start_ns});
}

static void draw_overview(struct viewer *viewer, struct canvas *canvas, int side) {
    const struct appearance *appearance = &viewer->appearance;
    const struct shown_run *run = &viewer->runs[side];
    struct zoom_grid grid = overview_grid(viewer, side);
    int x = viewer->layout.track_x[side], y = viewer->layout.overview_y[side];
    overview_fill(viewer, side, &grid);
    for (int column = (int)max_i64(grid_column(&grid, run->extent.from_ns), 0);
         column <= grid_column(&grid, run->extent.to_ns) && column < grid.columns; column++) {
        int64_t busy_ns = run->overview.items[column];
        if (busy_ns > 0)
            canvas_put(
                canvas, x + column, y,
                appearance_height_glyph(appearance, appearance_eighths(busy_ns, grid.cell_ns)),
                appearance_style(appearance, side == SIDE_A ? ROLE_RUN_A : ROLE_RUN_B));
        else if (busy_ns != UNKNOWN)
            canvas_put(canvas, x + column, y, appearance_glyph(appearance, GLYPH_DOT),
                       appearance_style(appearance, ROLE_FAINT));
    }
    label_phases(viewer, canvas, side);
    draw_window(viewer, canvas, side, x, y);
    for (int mark = 0; mark < MARK_COUNT; mark++) {
        const struct viewpoint *viewpoint = viewer->marks[mark];
        int column =
            viewpoint && viewpoint->side == side ? grid_column(&grid, viewpoint->cursor_ns) : -1;
        if (column >= 0 && column < grid.columns)
            canvas_put(canvas, x + column, y, mark, appearance_style(appearance, ROLE_KEY));
    }
}

static int64_t ruler_origin(const struct viewer *viewer, int side) {
    if (viewer->run_count == SIDE_COUNT && viewer->viewpoint.is_locked)
        return viewer->viewpoint.origins[side];
    const struct step *step = step_view_current(viewer, side);
    return step && !shows_whole_runs(viewer) ? step->start_ns : -viewer->runs[side].part.from_ns;
}

/* Draws the ruler and the cursor's mark. Over a label, the mark is an underline. */
static void draw_ruler(struct viewer *viewer, struct canvas *canvas, int side) {
    const struct viewpoint *viewpoint = &viewer->viewpoint;
    struct zoom_grid grid = viewport_grid(viewer, side);
    int x = viewer->layout.track_x[side], y = viewer->layout.ruler_y[side];
    ruler_draw(canvas, &viewer->appearance, x, y, &grid, ruler_origin(viewer, side));
    int64_t cursor_ns = viewer->range.is_growing ? viewer->range.free_end_ns : viewpoint->cursor_ns;
    int column =
        side == viewpoint->side && cursor_ns != UNKNOWN ? grid_column(&grid, cursor_ns) : -1;
    if (column < 0 || column >= grid.columns || x + column >= canvas->width || y >= canvas->height)
        return;
    if (canvas_at(canvas, x + column, y)->code == ' ' &&
        canvas_at(canvas, x + column - 1, y)->code == ' ')
        canvas_put(canvas, x + column, y, appearance_glyph(&viewer->appearance, GLYPH_HERE),
                   appearance_style(&viewer->appearance, ROLE_KEY));
    else
        canvas_tint(
            canvas, (struct rect){x + column, y, 1, 1},
            style_with(appearance_style(&viewer->appearance, ROLE_KEY), ATTRIBUTE_UNDERLINE));
}

static struct pen gutter_pen(const struct viewer *viewer, struct canvas *canvas, int y) {
    return (struct pen){canvas, 0, y, y < 0 ? 0 : viewer->layout.gutter};
}

static void draw_captions(struct viewer *viewer, struct canvas *canvas, int side) {
    const struct layout *layout = &viewer->layout;
    struct style faint = appearance_style(&viewer->appearance, ROLE_FAINT);
    bool has_own_ruler = layout->ruler_y[SIDE_A] != layout->ruler_y[SIDE_B];
    struct pen pen = gutter_pen(viewer, canvas, layout->overview_y[side]);
    if (layout->is_stacked && layout->header_y < 0)
        draw_run_name(viewer, &pen, side);
    else if (layout->is_stacked)
        pen_printf(&pen, faint, " whole run %c", side_letter(side));
    else
        pen_text(&pen, faint, " whole run");
    pen = gutter_pen(viewer, canvas, layout->steps_y[side]);
    if (layout->is_stacked || side == SIDE_A)
        pen_text(&pen, faint, " steps");
    if (layout->is_stacked)
        pen_text_at_end(&pen, appearance_style(&viewer->appearance, side ? ROLE_RUN_B : ROLE_RUN_A),
                        side ? "B" : "A");
    if (!has_own_ruler && side != viewer->viewpoint.side)
        return;
    pen = gutter_pen(viewer, canvas, layout->ruler_y[side]);
    if (has_own_ruler)
        pen_printf(&pen, faint, " %c:", side_letter(side));
    pen_printf(&pen, faint, " %s wide",
               units_duration(stretch_length(viewport_stretch(viewer, side))).text);
}

static void draw_run_headers(struct viewer *viewer, struct canvas *canvas) {
    const struct layout *layout = &viewer->layout;
    bool is_split = viewer->run_count == SIDE_COUNT && !layout->is_stacked;
    struct pen pen = {canvas, 0, layout->header_y, layout->width};
    for (int side = 0; side < viewer->run_count; side++) {
        if (is_split)
            pen = (struct pen){canvas, layout->track_x[side], pen.y,
                               layout->track_x[side] + layout->track_width};
        else if (layout->is_stacked)
            pen = (struct pen){canvas, side * layout->width / 2, pen.y,
                               (side + 1) * layout->width / 2 - 1};
        draw_run_facts(viewer, &pen, side);
    }
}

void header_draw(struct viewer *viewer, struct canvas *canvas) {
    const struct layout *layout = &viewer->layout;
    if (layout->ruler_y[SIDE_A] < 0)
        return;
    if (layout->header_y >= 0)
        draw_run_headers(viewer, canvas);
    for (int side = 0; side < viewer->run_count; side++) {
        int top =
            layout->overview_y[side] >= 0 ? layout->overview_y[SIDE_A] : layout->ruler_y[SIDE_A];
        canvas_fill(canvas, (struct rect){layout->track_x[side] - 1, top, 1, layout->lanes.y - top},
                    appearance_glyph(&viewer->appearance, GLYPH_DIVIDER),
                    appearance_style(&viewer->appearance, ROLE_BORDER));
        if (layout->overview_y[side] >= 0)
            draw_overview(viewer, canvas, side);
        if (!layout->is_stacked || !viewer->viewpoint.is_locked || side == viewer->viewpoint.side)
            draw_ruler(viewer, canvas, side);
        if (layout->steps_y[side] >= 0)
            step_row_draw(viewer, canvas, side);
        draw_captions(viewer, canvas, side);
    }
}
