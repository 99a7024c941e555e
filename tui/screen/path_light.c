#include "tui/screen/path_light.h"

#include "trace/message.h"

#include <string.h>

enum {
    LIT_ONE_IN = 4, /* of a cell */
};

static bool holds_calls(const struct lane *lane) {
    return lane->kind == LANE_API || (lane->kind == LANE_SPANS && text_equal(lane->name, MPI_LANE));
}

/* Whether the row stands for the lane: as that lane, as its thread or GPU, or as a folded rank. */
static bool row_shows(const struct pane *pane, const struct lane_node *node, const struct lane *own,
                      uint32_t id) {
    const struct lane *lane = trace_lane(pane->trace, id);
    if (node->kind == NODE_PROCESS)
        return node->is_folded && node->process[pane->side] == lane->process;
    if (own->kind == LANE_STREAM || own->kind == LANE_STREAM_SYNC)
        return own == lane;
    if (lane->kind == LANE_STREAM)
        return lane_is_on_device(own->kind) && own->device == lane->device &&
               own->process == lane->process;
    return node->kind == NODE_LANE && node->lane_kind != LANE_CODE && holds_calls(own)
               ? own == lane
               : own->thread == lane->thread;
}

static void add_cover(const struct zoom_grid *grid, const struct lit_segment *segment,
                      int64_t *lit_ns) {
    int last = (int)min_i64(grid_column(grid, segment->to_ns - 1), grid->columns - 1);
    for (int x = (int)max_i64(grid_column(grid, segment->from_ns), 0); x <= last; x++) {
        int64_t start_ns = grid->start_ns + x * grid->cell_ns;
        lit_ns[x] +=
            min_i64(segment->to_ns, start_ns + grid->cell_ns) - max_i64(segment->from_ns, start_ns);
    }
}

static bool is_writing(int32_t code) {
    return (code > ' ' && code < 0x2500 && !(code < 128 && strchr("[]|-=#/~", code))) ||
           code >= 0x2600 || code == 0;
}

/* Names stay, and bars become dots, so that the path shows without colour too. */
static void dim(const struct pane *pane, int x) {
    const struct bar_painter *painter = &pane->painter;
    struct screen_cell *cell = &painter->canvas->cells[painter->y * painter->canvas->width + x];
    bool is_blank = cell->code == ' ' && cell->style.back == painter->canvas->base.back &&
                    !(cell->style.attributes & ATTRIBUTE_REVERSE);
    if (!is_blank && !is_writing(cell->code))
        cell->code = appearance_glyph(painter->appearance, GLYPH_DOT);
    cell->style =
        style_over(appearance_style(painter->appearance, ROLE_SLEEPING), painter->canvas->base);
}

void path_light_row(const struct pane *pane, int index) {
    const struct lanes *lanes = &pane->viewer->lanes;
    const struct lit_path *path = &pane->viewer->path.lit[pane->side];
    const struct bar_painter *painter = &pane->painter;
    const struct zoom_grid *grid = &painter->grid;
    uint32_t drawn = lanes_drawn_lane(lanes, index, pane->side);
    if (!pane->viewer->path.is_lit || path->segments.count == 0 || !drawn)
        return;
    const struct lane *own = trace_lane(pane->trace, drawn);
    const struct lane_node *node = &lanes->nodes.items[index];
    /* Host code has no bar of its own, so a line stands for it where its thread's calls are. */
    bool shows_code =
        node->kind == NODE_PROCESS || (holds_calls(own) && node->lane_kind != LANE_CODE);
    int64_t *lit_ns = xcalloc((size_t)grid->columns + 1, sizeof *lit_ns);
    int64_t *code_ns = xcalloc((size_t)grid->columns + 1, sizeof *code_ns);
    array_for_each (segment, &path->segments) {
        if (segment->to_ns <= grid->start_ns || segment->from_ns >= grid_end(grid) ||
            !row_shows(pane, node, own, segment->lane))
            continue;
        add_cover(grid, segment, lit_ns);
        if (!segment->event)
            add_cover(grid, segment, code_ns);
    }
    for (int column = 0; column < grid->columns && painter->x + column < painter->canvas->width;
         column++) {
        if (lit_ns[column] * LIT_ONE_IN < grid->cell_ns)
            dim(pane, painter->x + column);
        else if (shows_code && code_ns[column] > grid->cell_ns - grid->cell_ns / LIT_ONE_IN)
            pane_put(pane, column, appearance_glyph(painter->appearance, GLYPH_PATH), ROLE_KEY);
    }
    free(code_ns);
    free(lit_ns);
}
