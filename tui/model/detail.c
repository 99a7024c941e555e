/* Finds on a worker what is slow to know about the selected event: its twin in the other run, its
 * index among events of its name, the work that it launched, and the stages of its launch. */
#include "tui/model/detail.h"

#include "analysis/profile/ncu_command.h"
#include "tui/model/path_view.h"
#include "tui/model/range.h"

static bool *types_with_key(struct workspace *workspace, int side, enum event_kind kind,
                            uint64_t key) {
    struct trace *trace = workspace->traces[side];
    uint32_t count = trace_counts(trace)->types;
    bool *types = xcalloc((size_t)count + 1, sizeof(bool));
    for (uint32_t id = 1; id <= count; id++)
        types[id] = trace_type_outline(trace, id)->kind == kind &&
                    workspace_name_key(workspace, side, id) == key;
    return types;
}

bool *types_named_like(struct workspace *workspace, int side, uint32_t type) {
    return types_with_key(workspace, side, trace_type(workspace->traces[side], type)->kind,
                          workspace_name_key(workspace, side, type));
}

struct twin_search twin_search_for(struct viewer *viewer, int side, const struct event *event) {
    struct twin_search search = {side, *event, {0}, results_hold(viewer->whole)};
    const struct lane_node *nodes = viewer->lanes.nodes.items;
    uint32_t lane = trace_track(viewer->runs[side].trace, event->track)->lane;
    int node = viewer->lanes.node_of_lane[side][lane];
    while (node != NO_NODE && nodes[node].kind != NODE_PROCESS)
        node = nodes[node].parent;
    for (int i = 0; node != NO_NODE && i < viewer->run_count; i++)
        search.processes[i] = nodes[node].process[i];
    return search;
}

static const struct diff_row *diff_row_of(const struct diff *diff, int side, uint64_t key) {
    array_for_each (row, &diff->rows)
        if (row->sides[side].row && row->sides[side].row->keys.exact == key)
            return row;
    return NULL;
}

const struct row *paired_row(const struct diff *diff, const struct diff_row *row, int side) {
    if (row->sides[side].row)
        return row->sides[side].row;
    array_for_each (pairing, &diff->pairings)
        array_for_each (member, &pairing->rows[other_side(side)])
            if (*member == row && pairing->rows[side].count > 0)
                return pairing->rows[side].items[0]->sides[side].row;
    return NULL;
}

/* The other run may spell a name differently, or have renamed or split the kernel. */
static uint64_t key_in_other_run(const struct twin_search *search, uint64_t key) {
    const struct diff *diff = search->results ? search->results->diff : NULL;
    const struct diff_row *row = diff ? diff_row_of(diff, search->side, key) : NULL;
    const struct row *other = row ? paired_row(diff, row, other_side(search->side)) : NULL;
    return other ? other->keys.exact : key;
}

static struct scan_filter filter_for(const struct twin_search *search, int side,
                                     enum event_kind kind, const bool *types) {
    struct scan_filter filter = scan_everything();
    filter.process = search->processes[side];
    filter.types = types;
    if (event_is_gpu_work(kind) || kind == EVENT_API)
        filter.lane_kinds = LANE_BIT(kind == EVENT_API ? LANE_API : LANE_STREAM);
    return filter;
}

/* How many events of the same name come before this one. */
static int64_t index_of(struct workspace *workspace, const struct twin_search *search, int side,
                        const struct event *event) {
    struct trace *trace = workspace->traces[side];
    bool *types = types_named_like(workspace, side, event->type);
    struct scan_filter filter =
        filter_for(search, side, trace_type(trace, event->type)->kind, types);
    int64_t index = scan_count_before(trace, &filter, event, workspace->progress);
    free(types);
    return index;
}

static bool goes_on(struct workspace *workspace) {
    struct error cancelled = {0};
    bool ok = progress_step(workspace->progress, "counting", 0, 0, &cancelled);
    error_clear(&cancelled);
    return ok;
}

bool twin_find(struct workspace *workspace, const struct twin_search *search, struct event *twin,
               int64_t *index) {
    int side = search->side, other = other_side(side);
    uint32_t type = search->event.type;
    enum event_kind kind = trace_type(workspace->traces[side], type)->kind;
    *index = index_of(workspace, search, side, &search->event);
    bool *types =
        types_with_key(workspace, other, kind,
                       key_in_other_run(search, workspace_name_key(workspace, side, type)));
    struct scan_filter filter = filter_for(search, other, kind, types);
    bool found = scan_nth(workspace->traces[other], &filter, *index, workspace->progress, twin);
    free(types);
    if (!found)
        *twin = (struct event){0};
    return found;
}

/* Runs twice: first as TASK_DETAIL, which reads only near the event, then as TASK_TWIN, which also
 * finds the twin and counts. */
struct detail_task {
    struct task task;
    struct twin_search search;
    struct event events[SIDE_COUNT];
    struct event_detail details[SIDE_COUNT];
};

static void find_story(struct workspace *workspace, const struct results *results, int side,
                       const struct event *event, struct event_detail *detail) {
    const struct profile *profile = results && results->has_rows ? results->profiles[side] : NULL;
    struct report_run run = {workspace->traces[side], profile, workspace->names, (size_t)side};
    if (story_of(run.trace, profile, event, &detail->stages))
        detail->story = table_of_story(&run, &detail->stages);
}

static void find_detail(struct workspace *workspace, struct detail_task *work, int side) {
    struct trace *trace = workspace->traces[side];
    const struct event *event = &work->events[side];
    struct event_detail *detail = &work->details[side];
    enum event_kind kind = trace_type(trace, event->type)->kind;
    detail->id = event->id;
    detail->key = workspace_name_key(workspace, side, event->type);
    detail->index = detail->count = UNKNOWN;
    if (kind == EVENT_API)
        trace_launched_by(trace, event, &detail->launched);
    if (event_is_gpu_work(kind) || detail->launched.count > 0)
        find_story(workspace, work->search.results, side, event, detail);
    if (kind == EVENT_RECORD)
        detail->has_interval = record_interval_of(trace, event, &detail->interval);
}

static void find_range_work(struct workspace *workspace, struct detail_task *work, int side) {
    struct trace *trace = workspace->traces[side];
    const struct event *event = &work->events[side];
    enum event_kind kind = trace_type(trace, event->type)->kind;
    struct event range = *event;
    if (kind == EVENT_RANGE ||
        (kind == EVENT_PROJECTION && trace_event(trace, event->link, &range)))
        range_work_of(trace, &range, trace_lane_of(trace, event)->device, workspace->progress,
                      &work->details[side].work);
}

static void find_cause(struct workspace *workspace, struct detail_task *work, int side) {
    const struct event *event = &work->events[side];
    enum event_kind kind = trace_type(workspace->traces[side], event->type)->kind;
    bool is_mpi = trace_type(workspace->traces[side], event->type)->style == RANGE_MPI;
    if (!work->search.results || (!event_is_gpu_work(kind) && kind != EVENT_API && !is_mpi))
        return;
    struct model_source source = path_source(workspace, work->search.results, side);
    event_cause_of(&work->details[side].cause, &source, event, &work->task.error);
    stacks_free(source.stacks);
}

static int64_t count_named(struct workspace *workspace, const struct detail_task *work, int side) {
    const struct results *results = work->search.results;
    struct trace *trace = workspace->traces[side];
    uint32_t type = work->events[side].type;
    enum event_kind kind = trace_type(trace, type)->kind;
    const struct row *row = results && !work->search.processes[side]
                                ? profile_find_row(results->profiles[side], work->details[side].key)
                                : NULL;
    if (row && row->kind == kind && kind != EVENT_RANGE) /* a row counts nested ranges once */
        return row->time.count;
    bool *types = types_named_like(workspace, side, type);
    struct scan_filter filter = filter_for(&work->search, side, kind, types);
    int64_t count = scan_count(trace, &filter, workspace->progress);
    free(types);
    return count;
}

static void run_detail(struct task *task, struct workspace *workspace) {
    struct detail_task *work = (struct detail_task *)task;
    struct event *twin = &work->events[other_side(work->search.side)];
    int64_t index = UNKNOWN;
    if (task->kind == TASK_TWIN && workspace->run_count == SIDE_COUNT && !twin->id)
        twin_find(workspace, &work->search, twin, &index);
    for (int side = 0; side < workspace->run_count; side++) {
        if (!work->events[side].id || !goes_on(workspace))
            continue;
        find_detail(workspace, work, side);
        if (task->kind != TASK_TWIN)
            continue;
        work->details[side].index =
            index != UNKNOWN ? index
                             : index_of(workspace, &work->search, side, &work->events[side]);
        work->details[side].count = count_named(workspace, work, side);
        find_range_work(workspace, work, side);
        find_cause(workspace, work, side);
        if (work->search.results)
            work->details[side].ncu_command =
                ncu_command(workspace->traces[side], work->search.results->profiles[side],
                            &work->events[side], workspace->progress);
    }
}

static void start_stage(struct viewer *viewer, enum task_kind kind);

static void free_details(struct event_detail *details) {
    for (int side = 0; side < SIDE_COUNT; side++) {
        array_free(&details[side].launched);
        free(details[side].ncu_command);
        if (details[side].story)
            table_free(details[side].story);
        details[side] = (struct event_detail){0};
    }
}

static void finish_detail(struct task *task, struct viewer *viewer) {
    struct detail_task *work = (struct detail_task *)task;
    detail_clear(viewer);
    for (int side = 0; side < viewer->run_count; side++) {
        viewer->viewpoint.events[side] = work->events[side];
        viewer->details[side] = work->details[side];
        work->details[side] = (struct event_detail){0};
    }
    if (task->kind == TASK_DETAIL)
        start_stage(viewer, TASK_TWIN);
    else if (viewer->range.is_growing)
        range_follow_twin(viewer);
}

static void clean_detail(struct task *task) {
    struct detail_task *work = (struct detail_task *)task;
    results_release(work->search.results);
    free_details(work->details);
}

void detail_clear(struct viewer *viewer) {
    free_details(viewer->details);
    viewer->panel.is_stale |= viewer->panel.shown == viewer->panel.event;
}

static void start_stage(struct viewer *viewer, enum task_kind kind) {
    int side = viewer->viewpoint.side;
    struct detail_task *work = xcalloc(1, sizeof *work);
    work->task = (struct task){kind, "Counting", run_detail, finish_detail, clean_detail};
    work->search = twin_search_for(viewer, side, &viewer->viewpoint.events[side]);
    for (int i = 0; i < SIDE_COUNT; i++)
        work->events[i] = viewer->viewpoint.events[i];
    workers_start(viewer->workers, &work->task);
}

void detail_start(struct viewer *viewer) {
    const struct event *event = viewer_selected_event(viewer);
    workers_cancel(viewer->workers, TASK_DETAIL);
    workers_cancel(viewer->workers, TASK_TWIN);
    bool is_known = event && viewer->details[viewer->viewpoint.side].id == event->id;
    if (!is_known)
        detail_clear(viewer);
    if (event)
        start_stage(viewer, is_known ? TASK_TWIN : TASK_DETAIL);
}
