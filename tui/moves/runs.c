/* Sets up, and takes down, all that the viewer derives from its traces. */
#include "tui/moves/runs.h"

#include "tui/model/code_view.h"
#include "tui/model/detail.h"
#include "tui/model/filtered_tracks.h"
#include "tui/model/gaps.h"
#include "tui/model/labels.h"
#include "tui/model/lane_survey.h"
#include "tui/model/lane_tree.h"
#include "tui/model/layout.h"
#include "tui/model/matches.h"
#include "tui/model/path_view.h"
#include "tui/model/projections.h"
#include "tui/model/whole_run.h"

static void measure_run(struct shown_run *run) {
    struct stretch none = {TRACE_MAX_TIME, -TRACE_MAX_TIME};
    run->extent = (struct stretch){0, clamp_i64(trace_run(run->trace)->wall_ns, 1, TRACE_MAX_TIME)};
    run->gpu_work = none;
    for (uint32_t id = 1; id <= trace_counts(run->trace)->tracks; id++) {
        const struct track *track = trace_track(run->trace, id);
        struct stretch stretch = {track->start_ns, track->end_ns};
        if (track->count > 0)
            run->extent = stretch_union(run->extent, stretch);
        if (track->count > 0 && trace_lane(run->trace, track->lane)->kind == LANE_STREAM)
            run->gpu_work = stretch_union(run->gpu_work, stretch);
    }
    if (run->part.is_stretch)
        run->extent =
            (struct stretch){-run->part.from_ns, max_i64(trace_run(run->trace)->wall_ns, 1)};
    if (run->gpu_work.from_ns > run->gpu_work.to_ns)
        run->gpu_work = run->extent;
    struct error not_measured = {0};
    if (trace_run(run->trace)->has_no_timeline)
        run->own_measurements = measurements_new(run->trace, &not_measured);
    error_clear(&not_measured);
}

void runs_attach(struct viewer *viewer) {
    struct trace *traces[SIDE_COUNT] = {0};
    for (int side = 0; side < viewer->run_count; side++) {
        traces[side] = viewer->runs[side].trace;
        viewer->runs[side].stacks = stacks_new(traces[side]);
        measure_run(&viewer->runs[side]);
    }
    workers_set_runs(viewer->workers, traces, viewer->run_count);
    labels_open(viewer, traces);
    if (viewer->whole)
        labels_start(viewer);
    else
        whole_run_start(viewer);
    struct lanes before = viewer->lanes;
    lane_tree_build(&viewer->lanes, traces, viewer->run_count, &before);
    lane_tree_free(&before);
    if (viewer->whole)
        lane_survey_start(viewer);
    layout_rows(viewer);
}

void runs_detach(struct viewer *viewer) {
    workers_set_runs(viewer->workers, NULL, 0);
    detail_clear(viewer);
    filtered_tracks_forget(viewer);
    gaps_forget(viewer);
    projections_forget(viewer);
    labels_close(viewer);
    code_view_forget(viewer);
    matches_forget(viewer);
    path_forget(viewer);
    for (int side = 0; side < viewer->run_count; side++) {
        struct shown_run *run = &viewer->runs[side];
        if (run->own_measurements)
            measurements_free(run->own_measurements);
        run->own_measurements = NULL;
        stacks_free(run->stacks);
        run->stacks = NULL;
        array_free(&run->overview);
    }
}
