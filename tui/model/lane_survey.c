/* The task that measures what each lane holds in the loop. */
#include "tui/model/lane_survey.h"

#include "tui/model/lane_tree.h"
#include "tui/model/lane_use.h"

enum {
    MOST_MEASURED = 64 /* lanes of one kind; the others, as of a large job, are guessed */
};

struct survey_task {
    struct task task;
    struct steps_span spans[SIDE_COUNT];
    ARRAY(struct lane_use) uses[SIDE_COUNT]; /* by lane id */
};

/* The host runs ahead of the GPU, so its span begins with the earliest call for the span's first
 * work in a stream. */
static struct steps_span on_the_host(struct trace *trace, struct steps_span span) {
    struct steps_span host = span;
    int streams = 0;
    for (uint32_t id = 1; id <= trace_counts(trace)->lanes && streams < MOST_MEASURED; id++) {
        const struct lane *lane = trace_lane(trace, id);
        struct event work, call;
        if (lane->kind != LANE_STREAM || lane->track_count == 0)
            continue;
        streams++;
        if (trace_event(trace, trace_seek(trace, lane->first_track, span.from_ns), &work) &&
            work.track == lane->first_track && trace_event(trace, work.link, &call))
            host.from_ns = min_i64(host.from_ns, call.start_ns);
    }
    return host;
}

/* `measured` counts by kind of lane. */
static struct lane_use survey_lane(struct trace *trace, uint32_t id, const struct steps_span *span,
                                   int *measured) {
    const struct lane *lane = trace_lane(trace, id);
    if (lane->track_count == 0)
        return (struct lane_use){0};
    struct lane_use guess = lane_use_guess(trace, id, span);
    bool is_measured = guess.events > 0 && measured[lane->kind]++ < MOST_MEASURED;
    return is_measured ? lane_use_measure(trace, id, span) : guess;
}

static void run_survey(struct task *task, struct workspace *workspace) {
    struct survey_task *work = (struct survey_task *)task;
    for (int side = 0; side < workspace->run_count; side++) {
        struct trace *trace = workspace->traces[side];
        uint32_t count = trace_counts(trace)->lanes;
        struct steps_span host = on_the_host(trace, work->spans[side]);
        int measured[LANE_KIND_COUNT] = {0};
        array_extend(&work->uses[side], (size_t)count + 1);
        for (uint32_t id = 1; id <= count; id++) {
            if (!progress_step(workspace->progress, "lanes", id, count, &task->error))
                return;
            bool calls = trace_lane(trace, id)->kind == LANE_API;
            work->uses[side].items[id] =
                survey_lane(trace, id, calls ? &host : &work->spans[side], measured);
        }
    }
}

/* Of two runs, the later one's late rank is of more interest. */
static void feature_late_rank(struct viewer *viewer) {
    for (int side = viewer->run_count - 1; side >= 0; side--) {
        const struct lateness *lateness =
            &profile_communication(viewer->whole->profiles[side])->lateness;
        int nodes[] = {lanes_node_of_process(&viewer->lanes, side, lateness->late_process),
                       lanes_node_of_process(&viewer->lanes, side, lateness->typical_process)};
        if (nodes[0] != NO_NODE && nodes[1] != NO_NODE && nodes[0] != nodes[1]) {
            lane_tree_feature(&viewer->lanes, nodes[1]);
            lane_tree_feature(&viewer->lanes, nodes[0]);
            return;
        }
    }
}

static void finish_survey(struct task *task, struct viewer *viewer) {
    const struct survey_task *work = (struct survey_task *)task;
    array_for_each (node, &viewer->lanes.nodes) {
        node->use = (struct lane_use){0};
        for (int side = 0; node->kind == NODE_LANE && side < viewer->run_count; side++)
            lane_use_join(&node->use, work->uses[side].items[node->lane[side]]);
    }
    feature_late_rank(viewer);
    viewer->lanes.is_surveyed = true;
    viewer->lanes.planned_rows = 0;
}

static void clean_survey(struct task *task) {
    for (int side = 0; side < SIDE_COUNT; side++)
        array_free(&((struct survey_task *)task)->uses[side]);
}

void lane_survey_start(struct viewer *viewer) {
    struct survey_task *work = xcalloc(1, sizeof *work);
    work->task =
        (struct task){TASK_LANE_USE, "Choosing lanes", run_survey, finish_survey, clean_survey};
    for (int side = 0; side < viewer->run_count; side++) {
        const struct loop *loop = viewer->whole->profiles[side]->loop;
        struct stretch gpu_work = viewer->runs[side].gpu_work;
        work->spans[side] = (struct steps_span){gpu_work.from_ns, gpu_work.to_ns + 1, 1};
        if (loop && loop_steady_count(loop) > 0)
            work->spans[side] =
                (struct steps_span){loop->steady_start_ns, loop->end_ns, loop_steady_count(loop)};
    }
    workers_start(viewer->workers, &work->task);
}
