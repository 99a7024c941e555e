/* Reads how busy a run was over time: for the overview strip, and to choose the first view. */
#include "tui/model/overview.h"

enum {
    MOST_OVERVIEW_TRACKS = 8, /* a larger job is sampled evenly */
    OVERVIEW_FINENESS = 4,
    SIGHTED_CELLS = 2048,
    UNWRITTEN_NS = 1000000000, /* the end of a whole recording in progress may lack records */
    TRIM_CELLS = 200,
    TRIM_PERCENT = 4,
    MOST_BEFORE_FIRST_KERNEL = 20000,
};

struct track_list {
    uint32_t *items;
    size_t count, capacity;
};

/* The tracks that show how busy a run was: those of its GPUs, or else of its threads. */
static struct track_list busy_tracks(const struct trace *trace) {
    static const enum lane_kind kinds[] = {LANE_GPU_BUSY, LANE_API, LANE_RANGES, LANE_SPANS,
                                           LANE_OS_CALLS};
    struct track_list tracks = {0};
    for (size_t i = 0; i < COUNT_OF(kinds) && tracks.count == 0; i++)
        for (uint32_t id = 1; id <= trace_counts(trace)->lanes; id++)
            if (trace_lane(trace, id)->kind == kinds[i] && trace_lane(trace, id)->track_count > 0)
                array_push(&tracks, trace_lane(trace, id)->first_track);
    if (tracks.count > MOST_OVERVIEW_TRACKS) {
        for (size_t i = 0; i < MOST_OVERVIEW_TRACKS; i++)
            tracks.items[i] = tracks.items[i * tracks.count / MOST_OVERVIEW_TRACKS];
        tracks.count = MOST_OVERVIEW_TRACKS;
    }
    return tracks;
}

/* Covers the stretch with up to `columns` cells, and gives the mean busy time of each. The caller
 * frees it. */
static int64_t *read_busy(struct trace *trace, struct stretch stretch, int columns,
                          struct zoom_grid *grid) {
    int64_t cell_ns = zoom_cell_at_least(stretch_length(stretch) / columns + 1);
    *grid = (struct zoom_grid){floor_div(stretch.from_ns, cell_ns) * cell_ns, cell_ns, 0};
    grid->columns = (int)((stretch.to_ns - grid->start_ns) / cell_ns + 1);
    int64_t *busy = xcalloc((size_t)grid->columns, sizeof *busy);
    struct track_list tracks = busy_tracks(trace);
    struct track_window window = {0};
    array_for_each (track, &tracks) {
        track_window_read_cells(&window, trace, *track, grid);
        for (int i = 0; i < grid->columns; i++)
            busy[i] +=
                (clamp_i64(window.cells.items[i].busy_ns, 0, cell_ns) + (int64_t)tracks.count - 1) /
                (int64_t)tracks.count;
    }
    track_window_free(&window);
    array_free(&tracks);
    return busy;
}

void overview_sight(struct sightings *sightings, struct trace *trace, struct run_part part) {
    int64_t end_ns = trace_run(trace)->wall_ns - (part.is_stretch ? 0 : UNWRITTEN_NS);
    struct stretch all = {0, clamp_i64(end_ns, 1, TRACE_MAX_TIME)};
    struct zoom_grid grid;
    int64_t *busy = read_busy(trace, all, SIGHTED_CELLS, &grid);
    for (int i = 0; i < grid.columns - 1; i++) { /* the last reaches beyond the end */
        int64_t from_ns = part.from_ns + grid.start_ns + i * grid.cell_ns;
        sightings_add_busy(sightings, from_ns, from_ns + grid.cell_ns, busy[i]);
    }
    free(busy);
}

/* A column is as busy as what was seen of it. */
static void fill_from_sightings(struct shown_run *run, const struct zoom_grid *strip) {
    for (int column = 0; column < strip->columns; column++) {
        int64_t from_ns = run->part.from_ns + strip->start_ns + column * strip->cell_ns;
        struct sighting seen = sightings_between(run->sightings, from_ns, from_ns + strip->cell_ns);
        double share = (double)seen.busy_ns / (double)max_i64(seen.seen_ns, 1);
        run->overview.items[column] =
            seen.seen_ns ? (int64_t)(share * (double)strip->cell_ns) : UNKNOWN;
    }
}

void overview_fill(struct viewer *viewer, int side, const struct zoom_grid *strip) {
    struct shown_run *run = &viewer->runs[side];
    int columns = strip->columns;
    int64_t cell_ns = strip->cell_ns;
    if (run->overview.count == (size_t)columns && run->overview_grid.cell_ns == cell_ns &&
        run->overview_grid.start_ns == strip->start_ns)
        return;
    run->overview.count = 0;
    array_extend(&run->overview, (size_t)columns);
    run->overview_grid = *strip;
    if (run->part.is_stretch) {
        fill_from_sightings(run, strip);
        return;
    }
    struct zoom_grid grid;
    struct stretch stretch = {strip->start_ns, min_i64(grid_end(strip), TRACE_MAX_TIME)};
    int64_t *busy = read_busy(run->trace, stretch, columns * OVERVIEW_FINENESS, &grid);
    for (int i = 0; i < grid.columns; i++) {
        int64_t from = grid.start_ns + i * grid.cell_ns - stretch.from_ns;
        int64_t column = clamp_i64(floor_div(from, cell_ns), 0, columns - 1);
        double share = (double)((column + 1) * cell_ns - from) / (double)grid.cell_ns;
        int64_t here =
            share >= 1 || column + 1 == columns ? busy[i] : (int64_t)((double)busy[i] * share);
        run->overview.items[column] += here;
        if (here < busy[i])
            run->overview.items[column + 1] += busy[i] - here;
    }
    free(busy);
}

/* The first cell of the main work, seen from one end: it skips TRIM_PERCENT of the busy time, then
 * goes back to where that unbroken series of busy cells begins. */
static int first_busy_cell(const int64_t *busy, int count, int direction) {
    int64_t total = 0, passed = 0;
    for (int i = 0; i < count; i++)
        total += busy[i];
    int end = direction > 0 ? 0 : count - 1, cell = end;
    while (cell != count - 1 - end && (passed += busy[cell]) <= total / 100 * TRIM_PERCENT)
        cell += direction;
    while (cell != end && busy[cell - direction] > 0)
        cell -= direction;
    return cell;
}

/* If one pause takes over half of the time, zeroes the side of it that has under a third as many
 * busy cells as the other. That side is set-up, such as a model's upload, or the saving of results.
 */
static void drop_work_beyond_pause(int64_t *busy, int count) {
    int cells = 0, pause = 0, longest = 0, longest_end = 0, cells_before = 0;
    for (int i = 0; i < count; i++) {
        pause = busy[i] > 0 ? 0 : pause + 1;
        cells += busy[i] > 0;
        if (pause > longest) {
            longest = pause;
            longest_end = i;
            cells_before = cells;
        }
    }
    int cells_after = cells - cells_before;
    for (int i = 0; longest > count / 2 && i < count; i++)
        if (i < longest_end ? cells_before * 3 < cells_after : cells_after * 3 < cells_before)
            busy[i] = 0;
}

struct stretch overview_busiest(struct viewer *viewer, int side) {
    struct stretch all = viewer->runs[side].gpu_work;
    struct zoom_grid grid;
    int64_t *busy = read_busy(viewer->runs[side].trace, all, TRIM_CELLS, &grid);
    drop_work_beyond_pause(busy, grid.columns);
    int first = first_busy_cell(busy, grid.columns, 1);
    int last = first_busy_cell(busy, grid.columns, -1);
    free(busy);
    struct stretch trimmed = {max_i64(grid.start_ns + first * grid.cell_ns, all.from_ns),
                              min_i64(grid.start_ns + (last + 1) * grid.cell_ns, all.to_ns)};
    return first <= last && stretch_length(trimmed) < stretch_length(all) / 2 ? trimmed : all;
}

/* The process whose GPU work starts first. Only it is searched for a job's first kernel. */
static uint32_t first_process(const struct shown_run *run) {
    for (uint32_t id = 1; id <= trace_counts(run->trace)->tracks; id++) {
        const struct track *track = trace_track(run->trace, id);
        const struct lane *lane = trace_lane(run->trace, track->lane);
        if (lane->kind == LANE_STREAM && track->start_ns == run->gpu_work.from_ns)
            return lane->process;
    }
    return 0;
}

int64_t overview_first_kernel_ns(struct viewer *viewer, int side) {
    struct trace *trace = viewer->runs[side].trace;
    int64_t first_ns = INT64_MAX, left = MOST_BEFORE_FIRST_KERNEL;
    uint32_t process = first_process(&viewer->runs[side]);
    for (uint32_t id = 1; id <= trace_counts(trace)->tracks; id++) {
        const struct track *track = trace_track(trace, id);
        const struct lane *lane = trace_lane(trace, track->lane);
        if (lane->kind != LANE_STREAM || lane->process != process || track->start_ns >= first_ns)
            continue;
        struct event event;
        for (int64_t i = 0;
             i < track->count && left-- > 0 && trace_event(trace, track->first_id + i, &event) &&
             event.start_ns < first_ns;
             i++)
            if (KIND_BIT(trace_type(trace, event.type)->kind) & KINDS_KERNELS)
                first_ns = event.start_ns;
    }
    return first_ns == INT64_MAX || left < 0 ? UNKNOWN : first_ns;
}
