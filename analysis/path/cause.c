#include "analysis/path/cause.h"

#include "analysis/loop/finder.h"
#include "analysis/loop/step_profile.h"

enum {
    NEAR_EVENTS = 10000, /* on each side */
    MOST_EVENTS = 1000000,
    LEAST_REACH_NS = 10000,
};

/* The farthest time, one way, that is near and in the part of the run that has a path. */
static int64_t reach(const struct model_source *source, int64_t from_ns, int64_t limit_ns) {
    struct trace *trace = stacks_trace(source->stacks);
    int64_t way = limit_ns > from_ns ? 1 : -1, length_ns = LEAST_REACH_NS;
    for (; length_ns < llabs(limit_ns - from_ns); length_ns *= 2) {
        int64_t to_ns = from_ns + 2 * way * length_ns;
        if (step_profile_events(trace, min_i64(from_ns, to_ns), max_i64(from_ns, to_ns)) >
            NEAR_EVENTS)
            return from_ns + way * length_ns;
    }
    return limit_ns;
}

/* A stretch with no records ends it. */
static struct path_span active_span_around(const struct profile *profile, int64_t time_ns) {
    struct path_span span = {profile->first_gpu_ns, profile->last_gpu_ns};
    if (span.from_ns == UNKNOWN)
        span = profile->loop ? (struct path_span){profile->loop->start_ns, profile->loop->end_ns}
                             : (struct path_span){0};
    array_for_each (lack, &profile->lacks) {
        if (lack_hides(lack) == UNSEEN_COUNT || lack->size.start_ns == UNKNOWN)
            continue;
        if (lack->size.end_ns <= time_ns)
            span.from_ns = max_i64(span.from_ns, lack->size.end_ns);
        else if (lack->size.start_ns > time_ns)
            span.to_ns = min_i64(span.to_ns, lack->size.start_ns);
    }
    return span;
}

static uint32_t end_node_of(const struct graph *graph, int64_t event) {
    uint32_t found = 0;
    for (uint32_t id = 1; id < graph->nodes.count; id++) {
        const struct node *node = graph_node(graph, id);
        bool is_held_call = node->spent == SPENT_WORK && !node->is_work_end;
        if (node->event == event && !is_held_call &&
            (!found || node->time_ns >= graph_node(graph, found)->time_ns))
            found = id;
    }
    return found;
}

static void walk_back(const struct graph *graph, uint32_t id, struct event_cause *cause) {
    int64_t event = graph_node(graph, id)->event;
    for (const struct node *node = graph_node(graph, id); node->last_edge;) {
        const struct edge *edge = &graph->edges.items[node->last_edge];
        cause->host_ns += node->spent == SPENT_HOST ? node->delay_ns : 0;
        cause->unexplained_ns += node->is_unexplained ? node->delay_ns : 0;
        cause->kind = cause->kind == EDGE_ORDER ? edge->kind : cause->kind;
        node = graph_node(graph, edge->from);
        if (cause->kind == EDGE_PARTNER && node->pause) /* it waited for a call to begin */
            cause->event = graph->pauses.items[node->pause].next_call;
        else
            cause->event = node->event == event ? 0 : node->event;
        if (cause->event)
            return;
    }
}

bool event_cause_of(struct event_cause *cause, const struct model_source *source,
                    const struct event *event, struct error *error) {
    struct path_span active = active_span_around(source->profile, event->start_ns);
    *cause = (struct event_cause){0};
    if (event->end_ns < active.from_ns || event->start_ns > active.to_ns)
        return true;
    struct path_span span = {
        min_i64(reach(source, event->start_ns, active.from_ns), event->start_ns),
        max_i64(reach(source, event->end_ns, active.to_ns), min_i64(event->end_ns, active.to_ns)),
        trace_lane_of(stacks_trace(source->stacks), event)->process};
    span.to_ns = min_i64(span.to_ns, active.to_ns);
    struct model model;
    bool ok = model_of_stretch(&model, source, span, MOST_EVENTS, error);
    uint32_t id = ok && model.graph ? end_node_of(model.graph, event->id) : 0;
    if (id) {
        *cause = (struct event_cause){true, .slack_ns = graph_slack_ns(model.graph, id),
                                      .horizon_ns = span.to_ns - event->end_ns};
        walk_back(model.graph, id, cause);
    }
    model_free(&model);
    return ok;
}

const char *edge_kind_words(enum edge_kind kind) {
    static const char *const words[EDGE_KIND_COUNT] = {
        [EDGE_ORDER] = ", before it on its thread",
        [EDGE_LAUNCH] = ", which launched it",
        [EDGE_STREAM] = ", before it in its stream",
        [EDGE_EVENT] = ", through an event",
        [EDGE_DEFAULT_STREAM] = ", by the rules of the default stream",
        [EDGE_GRAPH] = ", before it in their graph",
        [EDGE_INFERRED] = ", as far as the times show",
        [EDGE_HAND_OVER] = ", whose thread then handed over",
        [EDGE_PARTNER] = ", on another rank",
        [EDGE_QUEUE] = ", to make room in the full queue",
        [EDGE_SYNC] = "",
        [EDGE_COPY] = ", its own copy",
        [EDGE_FREE] = ", as freeing waits for the GPU",
    };
    return words[kind];
}

bool lit_path_of(struct lit_path *path, const struct model_source *source, int64_t from_ns,
                 int64_t to_ns, struct error *error) {
    struct path_span active = active_span_around(source->profile, from_ns + (to_ns - from_ns) / 2);
    const struct found_steps *found = profile_find_section(source->profile, &found_steps_section);
    struct path_span span = {max_i64(from_ns, active.from_ns), min_i64(to_ns, active.to_ns),
                             found ? found->process : 0};
    span.to_ns = span.from_ns < span.to_ns ? reach(source, span.to_ns, active.to_ns) : span.to_ns;
    struct model model;
    bool ok = model_of_stretch(&model, source, span, MOST_EVENTS, error);
    *path = (struct lit_path){.why_not = ok && !model.graph ? xstrdup(model.why_not) : NULL};
    struct segment_list segments =
        ok && model.graph ? critical_path_recorded(model.graph) : (struct segment_list){0};
    array_for_each (segment, &segments) {
        const struct node *node = graph_node(model.graph, segment->node);
        int64_t ahead_ns = model.graph->ahead_ns[graph_lane(model.graph, node)->process];
        array_push(&path->segments,
                   (struct lit_segment){segment->from_ns + ahead_ns, segment->to_ns + ahead_ns,
                                        node->event, node->lane});
    }
    array_free(&segments);
    model_free(&model);
    return ok;
}

void lit_path_free(struct lit_path *path) {
    array_free(&path->segments);
    free(path->why_not);
    *path = (struct lit_path){0};
}
