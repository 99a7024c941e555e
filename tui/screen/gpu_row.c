/* The union of a GPU's streams does not tell work from communication, so in a run that has both
 * the streams are read too. */
#include "tui/screen/gpu_row.h"

#include "base/units.h"
#include "tui/model/gaps.h"
#include "tui/model/labels.h"
#include "tui/widgets/bars.h"

#include <math.h>

enum {
    MOST_TRACKS_READ = 12, /* of one GPU, in view */
    LEAST_GAP = 7,         /* columns: a shorter one has no room for its length */
    LEAST_CAUSE = 9,       /* columns */
};

/* One row, by column. */
struct gpu_load {
    struct track_window work; /* cells, without the time in which only communication runs */
    int64_t *communication_ns;
    bool is_rough;
};

/* The work of a GPU's streams that is not communication. */
struct work_sum {
    struct track_window events; /* of the tracks whose events were read */
    int64_t *dense_ns;          /* of the others, by column */
    uint32_t *types;            /* one that ran in each column */
    bool has_communication;
    int dense_tracks; /* that hold work */
    bool has_mixed_track;
};

static bool communicates(const struct pane *pane, uint32_t type) {
    return labels_appearance(pane->viewer, pane->side, type).texture == TEXTURE_COMMUNICATION;
}

static void add_events(const struct pane *pane, const struct event_list *events,
                       struct work_sum *sum) {
    const struct zoom_grid *grid = &pane->painter.grid;
    struct track_window work = {0};
    array_for_each (event, events) {
        if (communicates(pane, event->type)) {
            sum->has_communication = true;
            continue;
        }
        array_push(&work.events, *event);
        int last = grid_column(grid, max_i64(event->start_ns, event->end_ns - 1));
        for (int x = (int)max_i64(grid_column(grid, event->start_ns), 0);
             x <= last && x < grid->columns; x++)
            sum->types[x] = event->type;
    }
    track_window_merge(&sum->events, &work, grid);
    track_window_free(&work);
}

static void add_cells(const struct pane *pane, const struct zoom_cell *cells,
                      struct work_sum *sum) {
    bool has_work = false, has_communication = false;
    for (int x = 0; x < pane->painter.grid.columns; x++) {
        if (cells[x].type && communicates(pane, cells[x].type)) {
            has_communication = true;
        } else if (cells[x].type) {
            has_work = true;
            sum->dense_ns[x] += clamp_i64(cells[x].busy_ns, 0, pane->painter.grid.cell_ns);
            sum->types[x] = cells[x].type;
        }
    }
    sum->has_communication |= has_communication;
    sum->has_mixed_track |= has_work && has_communication;
    sum->dense_tracks += has_work;
}

/* False if there are too many. */
static bool list_stream_tracks(const struct pane *pane, int gpu, uint32_t *tracks, int *count) {
    const struct lane_node *nodes = pane->viewer->lanes.nodes.items;
    const struct zoom_grid *grid = &pane->painter.grid;
    for (int child = nodes[gpu].first_child; child != NO_NODE; child = nodes[child].next_sibling) {
        if (nodes[child].lane_kind != LANE_STREAM || !nodes[child].lane[pane->side])
            continue;
        const struct lane *lane = trace_lane(pane->trace, nodes[child].lane[pane->side]);
        for (uint32_t id = lane->first_track; id < lane->first_track + lane->track_count; id++) {
            const struct track *track = trace_track(pane->trace, id);
            if (track->start_ns >= grid_end(grid) || track->end_ns < grid->start_ns)
                continue;
            if (*count == MOST_TRACKS_READ)
                return false;
            tracks[(*count)++] = id;
        }
    }
    return true;
}

/* Adds the time in which at least one of the events runs. They are sorted by start. */
static void add_union(const struct zoom_grid *grid, const struct event_list *events,
                      int64_t *cells_ns) {
    int64_t reach_ns = INT64_MIN;
    array_for_each (event, events) {
        struct event rest = {.start_ns = max_i64(event->start_ns, reach_ns),
                             .end_ns = event->end_ns};
        if (rest.end_ns > rest.start_ns)
            grid_add_time(grid, &rest, cells_ns);
        reach_ns = max_i64(reach_ns, event->end_ns);
    }
}

static void split_cells(const struct pane *pane, struct work_sum *sum, struct gpu_load *load) {
    add_union(&pane->painter.grid, &sum->events.events, sum->dense_ns);
    for (int x = 0; x < pane->painter.grid.columns; x++) {
        struct zoom_cell *cell = &load->work.cells.items[x];
        load->communication_ns[x] = max_i64(cell->busy_ns - sum->dense_ns[x], 0);
        cell->busy_ns -= load->communication_ns[x];
        if (cell->type && communicates(pane, cell->type))
            cell->type = sum->types[x];
    }
    load->is_rough = sum->has_mixed_track ||
                     sum->dense_tracks + (sum->events.events.count > 0 && sum->dense_tracks) > 1;
}

/* Takes each cell to be what has most of its time. */
static void split_roughly(const struct pane *pane, struct gpu_load *load) {
    for (int x = 0; x < pane->painter.grid.columns; x++) {
        struct zoom_cell *cell = &load->work.cells.items[x];
        if (cell->type && communicates(pane, cell->type)) {
            load->communication_ns[x] = cell->busy_ns;
            *cell = (struct zoom_cell){0};
        }
    }
    load->is_rough = true;
}

static void split_off_communication(struct pane *pane, int gpu, struct gpu_load *load) {
    uint32_t tracks[MOST_TRACKS_READ];
    int count = 0;
    if (!list_stream_tracks(pane, gpu, tracks, &count)) {
        split_roughly(pane, load);
        return;
    }
    size_t columns = (size_t)pane->painter.grid.columns;
    struct work_sum sum = {.dense_ns = xcalloc(columns, sizeof(int64_t)),
                           .types = xcalloc(columns, sizeof(uint32_t))};
    for (int i = 0; i < count; i++) {
        struct track_window window = pane_window(pane, tracks[i]);
        if (track_window_has_events(&window))
            add_events(pane, &window.events, &sum);
        else
            add_cells(pane, window.cells.items, &sum);
    }
    if (sum.has_communication)
        split_cells(pane, &sum, load);
    track_window_free(&sum.events);
    free(sum.dense_ns);
    free(sum.types);
}

/* A folded rank also shows the time that its threads spend in MPI while its GPU does not work. */
static void add_mpi(struct pane *pane, int process, struct gpu_load *load) {
    const struct lane_node *nodes = pane->viewer->lanes.nodes.items;
    const struct zoom_grid *grid = &pane->painter.grid;
    int64_t *mpi_ns = xcalloc((size_t)grid->columns, sizeof *mpi_ns);
    for (int group = nodes[process].first_child; group != NO_NODE;
         group = nodes[group].next_sibling) {
        uint32_t track = pane_mpi_track(pane, group);
        if (!track)
            continue;
        struct track_window window = pane_window(pane, track);
        for (int x = 0; window.is_dense && x < grid->columns; x++)
            mpi_ns[x] += clamp_i64(window.cells.items[x].busy_ns, 0, grid->cell_ns);
        if (!window.is_dense)
            add_union(grid, &window.events, mpi_ns);
    }
    for (int x = 0; x < grid->columns; x++)
        load->communication_ns[x] = clamp_i64(
            mpi_ns[x], load->communication_ns[x],
            max_i64(grid->cell_ns - load->work.cells.items[x].busy_ns, load->communication_ns[x]));
    free(mpi_ns);
}

static void draw_heights(const struct pane *pane, const struct zoom_cell *cells) {
    /* A gap and their own colours keep stacked runs apart. */
    bool is_stacked = pane->viewer->layout.is_stacked;
    int highest = is_stacked ? 7 : 8;
    enum role role = !is_stacked ? ROLE_BUSY : pane->side == SIDE_A ? ROLE_RUN_A : ROLE_RUN_B;
    for (int x = 0; x < pane->painter.grid.columns; x++) {
        int eighths = appearance_eighths(cells[x].busy_ns, pane->painter.grid.cell_ns);
        if (cells[x].type)
            pane_put(
                pane, x,
                appearance_height_glyph(pane->painter.appearance, (int)min_i64(eighths, highest)),
                role);
    }
}

/* A cell is left to its work unless communication takes more of it. */
static bool mostly_communicates(const struct gpu_load *load, int x) {
    return load->communication_ns[x] > load->work.cells.items[x].busy_ns;
}

static void draw_communication(struct pane *pane, const struct gpu_load *load) {
    const struct bar_painter *painter = &pane->painter;
    for (int x = 0; x < painter->grid.columns; x++) {
        int eighths = appearance_eighths(load->communication_ns[x], painter->grid.cell_ns);
        if (mostly_communicates(load, x) && eighths >= 3)
            colour_key_put(pane->key, painter, x, SIGN_COMMUNICATION);
        else if (mostly_communicates(load, x))
            pane_put(pane, x, appearance_height_glyph(painter->appearance, eighths),
                     ROLE_COMMUNICATION);
    }
}

static const char *doubt_idleness(const struct pane *pane, uint32_t lane, struct stretch stretch) {
    struct stretch run = shown_run_loaded(&pane->viewer->runs[pane->side]);
    return lacks_doubt_idleness(viewer_lacks(pane->viewer, pane->side), pane->trace,
                                trace_lane(pane->trace, lane)->process,
                                stretch.from_ns == UNKNOWN ? run.from_ns : stretch.from_ns,
                                stretch.to_ns == UNKNOWN ? run.to_ns : stretch.to_ns);
}

/* The most that fits: "idle 11.2 ms: in cudaMalloc", "idle 11.2 ms" or "11.2 ms". */
static char *gap_text(const struct pane *pane, const struct idle_gap *gap, int room) {
    enum charset charset = pane->painter.appearance->charset;
    if (gap->of.from_ns == UNKNOWN || gap->of.to_ns == UNKNOWN)
        return xstrdup(gap->of.from_ns == UNKNOWN ? "before the first GPU work"
                                                  : "after the last GPU work");
    struct quantity length = units_duration(stretch_length(gap->of));
    int width = canvas_measure(charset, length.text, room);
    if (gap->cause && *gap->cause && width + LEAST_CAUSE + 7 <= room) {
        char *cause = appearance_shorten(pane->painter.appearance, gap->cause, room - width - 7);
        char *text = xasprintf("idle %s: %s", length.text, cause);
        free(cause);
        return text;
    }
    return xasprintf("%s%s", width + 5 <= room ? "idle " : "", length.text);
}

static void draw_gap(struct pane *pane, uint32_t lane, int first, int end) {
    const struct bar_painter *painter = &pane->painter;
    const struct idle_gap *gap =
        gaps_find(pane->viewer, pane->side, lane,
                  painter->grid.start_ns + (first + end) / 2 * painter->grid.cell_ns);
    if (!gap || gap->of.from_ns == gap->of.to_ns)
        return;
    const char *doubt = doubt_idleness(pane, lane, gap->of);
    bool is_between = !doubt && gap->of.from_ns != UNKNOWN && gap->of.to_ns != UNKNOWN;
    int room = end - first - (end - first > 2 * LEAST_GAP ? 2 : 0);
    char *text = doubt ? xstrdup(doubt) : gap_text(pane, gap, room);
    int width = canvas_measure(painter->appearance->charset, text, room);
    int start = first + (end - first - width) / 2;
    for (int x = first; is_between && x < end; x++)
        if (width > room || x < start - 1 || x > start + width)
            pane_put(pane, x, appearance_glyph(painter->appearance, GLYPH_DOT), ROLE_FAINT);
    if (width <= room)
        canvas_text(painter->canvas, painter->x + start, painter->y, width, text,
                    appearance_style(painter->appearance, is_between ? ROLE_TEXT : ROLE_FAINT));
    free(text);
}

static void draw_gaps(struct pane *pane, uint32_t lane, const struct zoom_cell *cells,
                      const struct gpu_load *load) {
    int columns = pane->painter.grid.columns;
    for (int first = 0, end = 0; first < columns; first = ++end) {
        while (end < columns && !cells[end].type && load->communication_ns[end] == 0)
            end++;
        if (end - first >= LEAST_GAP)
            draw_gap(pane, lane, first, end);
    }
}

/* Of the part of the view that was recorded. There is none where lost records could change it. */
static struct busy_figure figure_of(const struct pane *pane, uint32_t lane,
                                    const struct gpu_load *load) {
    const struct zoom_grid *grid = &pane->painter.grid;
    const struct lack_list *lacks = viewer_lacks(pane->viewer, pane->side);
    struct stretch run = shown_run_loaded(&pane->viewer->runs[pane->side]);
    int64_t from_ns = max_i64(run.from_ns, grid->start_ns),
            to_ns = min_i64(run.to_ns, grid_end(grid));
    int64_t seen_ns = lacks_recorded_ns(lacks, from_ns, to_ns);
    bool is_known = seen_ns > 0 && lacks_hidden_ns(lacks, UNSEEN_LOST_WORK, pane->trace,
                                                   trace_lane(pane->trace, lane)->process, from_ns,
                                                   to_ns) <= seen_ns / 100;
    double busy_ns = 0;
    array_for_each (cell, &load->work.cells)
        busy_ns += (double)clamp_i64(cell->busy_ns, 0, grid->cell_ns);
    return (struct busy_figure){is_known, load->is_rough,
                                fmin(busy_ns / (double)max_i64(seen_ns, 1), 1)};
}

struct busy_figure gpu_row_draw(struct pane *pane, int node, uint32_t lane) {
    const struct lanes *lanes = &pane->viewer->lanes;
    const struct zoom_grid *grid = &pane->painter.grid;
    struct track_window all = pane_window(pane, trace_lane(pane->trace, lane)->first_track);
    struct gpu_load load = {.communication_ns = xcalloc((size_t)grid->columns, sizeof(int64_t))};
    track_window_merge(&load.work, &all, grid);
    if (labels_have_communication(pane->viewer))
        split_off_communication(pane, lanes->node_of_lane[pane->side][lane], &load);
    if (lanes->nodes.items[node].kind == NODE_PROCESS)
        add_mpi(pane, node, &load);
    if (lanes->nodes.items[node].is_folded) {
        pane->painter.hides_counts = true;
        bars_draw(&pane->painter, &load.work);
        pane->painter.hides_counts = false;
        colour_key_note(pane->key, &pane->painter, &load.work);
    } else {
        draw_heights(pane, load.work.cells.items);
    }
    draw_communication(pane, &load);
    draw_gaps(pane, lane, all.cells.items, &load);
    struct busy_figure figure = figure_of(pane, lane, &load);
    track_window_free(&load.work);
    free(load.communication_ns);
    return figure;
}
