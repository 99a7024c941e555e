#include "analysis/path/replay.h"

#include "analysis/math/sums.h"

#define NEVER INT64_MIN

struct plan plan_unchanged(const struct graph *graph) {
    size_t count = graph->nodes.count;
    struct plan plan = {graph, xcalloc(count, sizeof(int64_t)), xcalloc(count, sizeof(bool))};
    for (uint32_t id = 1; id < count; id++)
        if (graph_node(graph, id)->spent != SPENT_IDLE)
            plan.delays_ns[id] = graph_node(graph, id)->delay_ns;
    return plan;
}

void plan_free(struct plan *plan) {
    free(plan->delays_ns);
    free(plan->skips_wait);
}

void plan_scale(struct plan *plan, uint32_t node, double factor) {
    plan->delays_ns[node] = round_ns((double)plan->delays_ns[node] * factor);
}

static struct timing timing_new(const struct graph *graph) {
    size_t count = graph->nodes.count;
    return (struct timing){graph, xcalloc(count, sizeof(int64_t)),
                           xcalloc(count, sizeof(uint32_t))};
}

void timing_free(struct timing *timing) {
    free(timing->times_ns);
    free(timing->last_edges);
}

struct timing timing_recorded(const struct graph *graph) {
    struct timing timing = timing_new(graph);
    for (uint32_t id = 1; id < graph->nodes.count; id++) {
        timing.times_ns[id] = graph_node(graph, id)->time_ns;
        timing.last_edges[id] = graph_node(graph, id)->last_edge;
    }
    return timing;
}

static void replay_node(const struct plan *plan, struct timing *timing, uint32_t id) {
    const struct graph *graph = plan->graph;
    const struct node *node = graph_node(graph, id);
    int64_t ready_ns = NEVER;
    graph_for_each_edge (edge, graph, node) {
        if (timing->times_ns[edge->from] > ready_ns &&
            !(plan->skips_wait[id] && edge_holds_the_host(edge->kind))) {
            ready_ns = timing->times_ns[edge->from];
            timing->last_edges[id] = (uint32_t)(edge - graph->edges.items);
        }
    }
    if (node->is_left_over || (ready_ns == NEVER && node->spent == SPENT_NOTHING))
        timing->times_ns[id] = NEVER;
    else if (ready_ns == NEVER)
        timing->times_ns[id] = node->time_ns;
    else
        timing->times_ns[id] = min_i64(ready_ns + plan->delays_ns[id], TRACE_MAX_TIME);
}

struct timing timing_replayed(const struct plan *plan) {
    struct timing timing = timing_new(plan->graph);
    array_for_each (id, &plan->graph->order)
        replay_node(plan, &timing, *id);
    return timing;
}

int64_t graph_slack_ns(const struct graph *graph, uint32_t node) {
    int64_t *slacks_ns = xmalloc(graph->nodes.count * sizeof *slacks_ns);
    for (uint32_t id = 0; id < graph->nodes.count; id++)
        slacks_ns[id] = id == graph->end ? 0 : INT64_MAX;
    for (size_t i = graph->order.count; i-- > 0;) {
        const struct node *later = graph_node(graph, graph->order.items[i]);
        int64_t slack_ns = slacks_ns[graph->order.items[i]];
        if (slack_ns == INT64_MAX)
            continue;
        int64_t ready_ns = later->time_ns - (later->spent == SPENT_IDLE ? 0 : later->delay_ns);
        graph_for_each_edge (edge, graph, later)
            slacks_ns[edge->from] =
                min_i64(slacks_ns[edge->from],
                        slack_ns + ready_ns - graph_node(graph, edge->from)->time_ns);
    }
    int64_t slack_ns = slacks_ns[node];
    free(slacks_ns);
    return slack_ns == INT64_MAX ? UNKNOWN : slack_ns;
}
