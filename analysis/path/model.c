#include "analysis/path/model.h"

#include "analysis/loop/finder.h"
#include "analysis/loop/step_profile.h"
#include "analysis/math/median.h"
#include "analysis/path/build.h"
#include "base/units.h"

enum {
    MOST_UNEXPLAINED_PERCENT = 30,
    ALWAYS_LATE_PERCENT = 50,   /* of the steps */
    UNLIKE_PERCENT = 25,        /* between the replayed steps and the loop's mean */
    MOST_STEP_EVENTS = 2000000, /* about 500 MB */
};

static char *why_no_graph(const struct model_source *source, struct path_span span,
                          int64_t events) {
    const struct profile *profile = source->profile;
    struct trace *trace = stacks_trace(source->stacks);
    if (profile->run.has_no_timeline)
        return xstrdup("The file holds only durations.");
    if (span.from_ns >= span.to_ns)
        return xstrdup("There is no GPU work or communication.");
    for (enum unseen why = 0; why < UNSEEN_COUNT; why++)
        if (lacks_hidden_ns(&profile->lacks, why, trace, 0, span.from_ns, span.to_ns) > 0)
            return xstrdup(
                "Part of the time has no records. Choose a whole part with --steps or --range.");
    if (step_profile_events(trace, span.from_ns, span.to_ns) > events)
        return xasprintf("It has over %s events. Choose fewer with --steps or --range.",
                         units_count(events).text);
    return NULL;
}

static char *why_no_prediction(const struct model *model, const struct profile *profile) {
    double percent = percent_of(model->path.unexplained_ns, model->path.ns);
    if (profile_lacks_work(profile))
        return xstrdup("Too much GPU work has no record.");
    if (profile->rank_count > 1 && profile_hides_waiting(profile))
        return xstrdup("The trace does not show when the ranks wait for each other.");
    if (percent <= MOST_UNEXPLAINED_PERCENT)
        return NULL;
    return xasprintf("For %.0f%% of the time, nothing in the trace says what the GPU waited for%s.",
                     percent,
                     profile_ranks_share_gpus(profile) ? ": the ranks take turns on it" : "");
}

static struct graph *build(const struct model_source *source, struct path_span span,
                           struct error *error) {
    int64_t margin_ns = span.to_ns - span.from_ns;
    bool has_matches = source->comm && !source->comm->is_too_large;
    struct comm *own = has_matches
                           ? NULL
                           : comm_new(stacks_trace(source->stacks), span.from_ns - margin_ns,
                                      span.to_ns + margin_ns / 4, source->progress, error);
    struct graph *graph = has_matches || own ? graph_build(source->stacks, own ? own : source->comm,
                                                           span, source->progress, error)
                                             : NULL;
    comm_free(own);
    return graph;
}

bool model_of_stretch(struct model *model, const struct model_source *source, struct path_span span,
                      int64_t events, struct error *error) {
    *model = (struct model){.why_not = why_no_graph(source, span, events)};
    if (model->why_not)
        return true;
    model->graph = build(source, span, error);
    if (!model->graph)
        return false;
    if (!model->graph->end) {
        model_free(model);
        *model = (struct model){.why_not = xstrdup("There is no GPU work or communication.")};
        return true;
    }
    struct segment_list path = critical_path_recorded(model->graph);
    model->path = path_sum_of(model->graph, &path, source->names, source->run, source->stacks);
    array_free(&path);
    struct plan plan = plan_unchanged(model->graph);
    model->unchanged = timing_replayed(&plan);
    plan_free(&plan);
    model->why_not = why_no_prediction(model, source->profile);
    return true;
}

static uint32_t lead_process(const struct profile *profile) {
    const struct found_steps *found = profile_find_section(profile, &found_steps_section);
    return found ? found->process : 0;
}

bool model_of_span(struct model *model, const struct model_source *source, int64_t events,
                   struct error *error) {
    const struct profile *profile = source->profile;
    const struct scope *scope = &profile->scope;
    struct path_span span = {profile->first_gpu_ns, profile->last_gpu_ns};
    if (span.from_ns == UNKNOWN)
        span = profile->loop ? (struct path_span){profile->loop->start_ns, profile->loop->end_ns}
                             : (struct path_span){0};
    if (scope->has_steps)
        span = (struct path_span){scope->from_ns, scope->to_ns};
    else if (scope->has_range)
        span = (struct path_span){max_i64(span.from_ns, scope->from_ns),
                                  min_i64(span.to_ns, scope->to_ns)};
    span.process = scope->has_steps || profile->first_gpu_ns == UNKNOWN ? lead_process(profile) : 0;
    return model_of_stretch(model, source, span, events, error);
}

/* A step ends with the leading process's last work in it, or without any with its last call. */
static void find_step_ends(struct model *model, const struct steps *steps, bool has_work) {
    const struct graph *graph = model->graph;
    array_extend(&model->step_ends, (size_t)model->step_count);
    for (uint32_t id = 1; id < graph->nodes.count; id++) {
        const struct node *node = graph_node(graph, id);
        if ((has_work ? !node->is_work_end : node->spent != SPENT_CALL) || node->is_left_over ||
            graph_lane(graph, node)->process != graph->span.process)
            continue;
        int64_t index =
            steps_find(steps, node->time_ns - node->delay_ns / 2 - 1) - model->first_step;
        uint32_t *end =
            index >= 0 && index < model->step_count ? &model->step_ends.items[index] : NULL;
        if (end && (!*end || node->time_ns >= graph_node(graph, *end)->time_ns))
            *end = id;
    }
    for (int64_t i = 0; i < model->step_count; i++) {
        struct step step = steps_at(steps, model->first_step + i);
        array_push(&model->step_times_ns, step_duration(&step));
    }
}

static void judge_sample(struct model *model, const struct loop *loop) {
    int64_t mean_ns = breakdown_active(&loop->breakdown),
            own_ns = model_span_ns(model) / model->step_count;
    bool is_unlike = model->step_count < loop_steady_count(loop) &&
                     percent_of(llabs(own_ns - mean_ns), mean_ns) >= UNLIKE_PERCENT;
    if (is_unlike && loop->trend && !model->why_not)
        model->why_not = xstrdup(
            "The steps change speed, and are too many to replay. Choose some with --steps.");
}

bool model_of_steps(struct model *model, const struct model_source *source, int64_t events,
                    struct error *error) {
    const struct loop *loop = source->profile->loop;
    const struct steps *steps = profile_steps(source->profile);
    int64_t all =
        step_profile_events(stacks_trace(source->stacks), loop->steady_start_ns, loop->end_ns);
    int64_t steady = loop_steady_count(loop);
    int64_t count =
        clamp_i64(round_ns((double)steady * (double)events / (double)max_i64(all, 1)), 1, steady);
    int64_t first = loop->first_step + loop->warm_up_count + (steady - count) / 2;
    struct path_span span = {steps_at(steps, first).start_ns,
                             steps_at(steps, first + count - 1).end_ns,
                             lead_process(source->profile)};
    if (!model_of_stretch(model, source, span, MOST_STEP_EVENTS, error))
        return false;
    model->first_step = first;
    model->step_count = count;
    if (!model->graph)
        return true;
    find_step_ends(model, steps, source->profile->first_gpu_ns != UNKNOWN);
    judge_sample(model, loop);
    return true;
}

void model_free(struct model *model) {
    graph_free(model->graph);
    free(model->why_not);
    array_free(&model->step_times_ns);
    array_free(&model->step_ends);
    timing_free(&model->unchanged);
    path_sum_free(&model->path);
}

/* Steps end with the last of them. A span ends with whichever of its work then ends last. */
static uint32_t last_node(const struct model *model, const struct timing *timing) {
    const struct graph *graph = model->graph;
    uint32_t last = model->step_count && *array_last(&model->step_ends)
                        ? *array_last(&model->step_ends)
                        : graph->end;
    for (uint32_t id = 1; !model->step_count && id < graph->nodes.count; id++)
        if (graph_node(graph, id)->is_work_end &&
            graph_node(graph, id)->time_ns <= graph_node(graph, graph->end)->time_ns &&
            timing->times_ns[id] > timing->times_ns[last])
            last = id;
    return last;
}

/* A node that was left over has no time in any replay. */
static int64_t shift_ns(const struct model *model, const struct timing *timing, uint32_t node,
                        uint32_t before) {
    int64_t ns = timing->times_ns[node], before_ns = model->unchanged.times_ns[before];
    return ns == INT64_MIN || before_ns == INT64_MIN ? 0 : ns - before_ns;
}

int64_t model_change_ns(const struct model *model, const struct timing *timing) {
    return max_i64(
        shift_ns(model, timing, last_node(model, timing), last_node(model, &model->unchanged)),
        -model_span_ns(model));
}

int64_t model_median_change_ns(const struct model *model, const struct timing *timing) {
    size_t count = model->step_times_ns.count;
    int64_t *before = xcalloc(2 * count, sizeof *before), *after = before + count, earlier_ns = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t end = model->step_ends.items[i];
        int64_t ns = end ? shift_ns(model, timing, end, end) : earlier_ns;
        before[i] = model->step_times_ns.items[i];
        after[i] = max_i64(before[i] + ns - earlier_ns, 0);
        earlier_ns = ns;
    }
    int64_t change_ns = median_of(after, count) - median_of(before, count);
    free(before);
    /* Time may move from step to step, but the median does not go against their sum. */
    int64_t total_ns = model_change_ns(model, timing);
    return total_ns <= 0 ? min_i64(change_ns, 0) : max_i64(change_ns, 0);
}

struct path_sum model_path_of(const struct model *model, const struct timing *timing,
                              const struct model_source *source) {
    uint32_t end = last_node(model, timing);
    struct segment_list path = {0};
    if (timing->times_ns[end] != INT64_MIN)
        path = critical_path(timing, end, timing->times_ns[end],
                             model_span_ns(model) + model_change_ns(model, timing));
    struct path_sum sum =
        path_sum_of(model->graph, &path, source->names, source->run, source->stacks);
    array_free(&path);
    return sum;
}

bool profile_is_late_at_times(const struct profile *profile) {
    const struct lateness *lateness = &profile_communication(profile)->lateness;
    return lateness->kind == LATE_MOVING ||
           (late_kind_blames(lateness->kind) && profile->loop && lateness->late_steps != UNKNOWN &&
            percent_of(lateness->late_steps, loop_steady_count(profile->loop)) <
                ALWAYS_LATE_PERCENT);
}

bool profile_hides_waiting(const struct profile *profile) {
    const struct communication *communication = profile_communication(profile);
    enum late_kind kind = communication->lateness.kind;
    bool is_sampled = kind == LATE_NOT_RECORDED && communication->lateness.text;
    return is_sampled || percent_of(communication->mean.unknown_ns, communication->span_ns) >= 5;
}
