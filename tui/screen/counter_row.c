#include "tui/screen/counter_row.h"

#include "analysis/names/sensors.h"
#include "base/units.h"

enum {
    FEWEST_TELLING_COLUMNS = 6 /* of words that are cut short */
};

/* The energy meter began long before the run, so it is drawn from its first reading. */
static int64_t floor_of(struct trace *trace, const struct lane *lane) {
    struct event first;
    return sensor_of_lane(lane) == SENSED_ENERGY &&
                   trace_event(trace, trace_track(trace, lane->first_track)->first_id, &first)
               ? max_i64(first.value, 0)
               : 0;
}

static int64_t above(int64_t level, int64_t floor) {
    return max_i64(level, floor) - floor;
}

/* Both runs have one scale. */
static int64_t counter_peak(const struct viewer *viewer, const struct lane_node *node) {
    int64_t peak = 0;
    for (int side = 0; side < viewer->run_count; side++) {
        struct trace *trace = viewer->runs[side].trace;
        const struct lane *lane = node->lane[side] ? trace_lane(trace, node->lane[side]) : NULL;
        for (uint32_t i = 0; lane && lane->kind == LANE_COUNTER && i < lane->track_count; i++)
            peak = max_i64(peak, above(trace_track(trace, lane->first_track + i)->peak,
                                       floor_of(trace, lane)));
    }
    return peak;
}

/* The scale goes to the end of the row where it hides less: the left, unless that changes more. */
static void draw_scale(const struct pane *pane, const struct zoom_cell *cells, const char *unit,
                       int64_t peak) {
    const struct bar_painter *painter = &pane->painter;
    char *text = text_equal(unit, "B")
                     ? xasprintf(" 0 to %s ", units_bytes(peak / 1000).text)
                     : xasprintf(" 0 to %.*g%s%s ", peak < 9999500 ? 4 : 9, (double)peak / 1000,
                                 unit ? " " : "", unit ? unit : "");
    int columns = painter->grid.columns, changes = 0;
    int width = canvas_measure(painter->appearance->charset, text, columns);
    for (int i = 1; width <= columns / 2 && i < width; i++)
        changes += (cells[i].peak != cells[i - 1].peak) -
                   (cells[columns - i].peak != cells[columns - i - 1].peak);
    if (width <= columns / 2)
        canvas_text(painter->canvas, painter->x + (changes > 0 ? columns - width : 0), painter->y,
                    width, text, appearance_style(painter->appearance, ROLE_FAINT));
    free(text);
}

static void draw_levels(struct pane *pane, uint32_t track, int64_t floor, int64_t peak) {
    const struct zoom_cell *cells = pane_window(pane, track).cells.items;
    uint32_t type = 0;
    for (int column = 0; column < pane->painter.grid.columns; column++) {
        if (cells[column].peak == UNKNOWN)
            continue;
        type = cells[column].type ? cells[column].type : type;
        pane_put(
            pane, column,
            appearance_height_glyph(pane->painter.appearance,
                                    appearance_eighths(above(cells[column].peak, floor), peak)),
            ROLE_RUNNING);
    }
    pane_draw_emphasised(pane, track);
    if (type && peak > 0)
        draw_scale(pane, cells, trace_type(pane->trace, type)->domain, peak);
}

/* Cells of the same reasons: a full bar if they slow the GPU, and else a low one. */
static void draw_stretch(const struct pane *pane, int first, int end, int64_t reasons) {
    const struct bar_painter *painter = &pane->painter;
    enum role role = throttle_slowing(reasons) ? ROLE_WARNING : ROLE_FAINT;
    for (int column = first; column < end; column++)
        pane_put(pane, column,
                 appearance_height_glyph(painter->appearance, role == ROLE_WARNING ? 8 : 1), role);
    char *words = throttle_words(reasons);
    char *text = xasprintf(" %s ", reasons ? words : "no");
    int room = end - first - 2;
    if (canvas_measure(painter->appearance->charset, text, end - first) <= room ||
        (role == ROLE_WARNING && room >= FEWEST_TELLING_COLUMNS))
        canvas_text(painter->canvas, painter->x + first + 1, painter->y, room, text,
                    appearance_style(painter->appearance, role));
    free(text);
    free(words);
}

/* A cell with several sets of reasons shows the highest, which is about the gravest. */
static void draw_reasons(struct pane *pane, uint32_t track) {
    const struct zoom_cell *cells = pane_window(pane, track).cells.items;
    int columns = pane->painter.grid.columns;
    for (int first = 0, end = 1; first < columns; first = end++) {
        while (end < columns && cells[end].peak == cells[first].peak)
            end++;
        if (cells[first].peak != UNKNOWN)
            draw_stretch(pane, first, end, throttle_reasons(cells[first].peak));
    }
    pane_draw_emphasised(pane, track);
}

void counter_row_draw(struct pane *pane, const struct lane_node *node, uint32_t track) {
    const struct lane *lane = trace_lane(pane->trace, trace_track(pane->trace, track)->lane);
    struct event first;
    bool is_percent = trace_event(pane->trace, trace_track(pane->trace, track)->first_id, &first) &&
                      text_equal(trace_type(pane->trace, first.type)->domain, "%");
    int64_t peak = max_i64(counter_peak(pane->viewer, node), is_percent ? 100 * 1000 : 0);
    if (sensor_of_lane(lane) == SENSED_THROTTLE)
        draw_reasons(pane, track);
    else
        draw_levels(pane, track, floor_of(pane->trace, lane), peak);
}
