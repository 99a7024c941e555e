#include "analysis/path/inference.h"

#include "analysis/math/median.h"
#include "analysis/path/gpu_work.h"

enum {
    USUAL_GAP_NS = 1000,    /* where the run shows none */
    USUAL_LAUNCH_NS = 5000, /* the same */
    PROMPT_START_NS = 5000, /* work starts this soon after what it waited for */
    PROMPT_RETURN_NS = 15000,
    LATEST_RETURN_NS = 100000, /* a thread that sleeps in its wait has to be woken */
    LATEST_START_NS = 30000,
    SKEW_NS = 2000,
    FULL_QUEUE = 256, /* launches. The driver holds about 1,024, or fewer with large arguments */
};

static int64_t call_ns(const struct builder *builder, const struct call_node *call) {
    return builder_time(builder, call->end) - builder_time(builder, call->start);
}

static void infer_target(struct builder *builder, const struct call_node *call) {
    int64_t end_ns = builder_time(builder, call->end);
    int64_t ready_ns = graph_ready_ns(builder->graph, call->end);
    uint32_t work = last_node_until(builder->graph, &builder->work_ends, end_ns + SKEW_NS);
    if (work && end_ns - ready_ns > PROMPT_RETURN_NS && builder_time(builder, work) > ready_ns &&
        end_ns - builder_time(builder, work) <= LATEST_RETURN_NS)
        graph_add_edge(builder->graph, work, call->end, EDGE_SYNC);
}

/* By call: the work that was launched before it, and had not ended. */
static int64_t *count_pending(const struct builder *builder) {
    int64_t *pending = xcalloc(builder->calls.count + 1, sizeof *pending);
    int64_t launched = 0;
    array_for_each (operation, &builder->operations)
        launched += operation->end && graph_node(builder->graph, operation->end)->is_left_over;
    for (size_t i = 0; i < builder->calls.count; i++) {
        const struct call_node *call = &builder->calls.items[i];
        pending[i] = launched - (int64_t)nodes_until(builder->graph, &builder->work_ends,
                                                     builder_time(builder, call->start));
        launched += call->operations;
    }
    return pending;
}

/* A call that finds the queue full returns when earlier work has made room. */
static void infer_full_queue(struct builder *builder) {
    int64_t *pending = count_pending(builder);
    ARRAY(int64_t) free_ns = {0};
    for (size_t i = 0; i < builder->calls.count; i++)
        if (builder->calls.items[i].lane && pending[i] < FULL_QUEUE)
            array_push(&free_ns, call_ns(builder, &builder->calls.items[i]));
    int64_t usual_ns = free_ns.count ? median_of(free_ns.items, free_ns.count) : USUAL_LAUNCH_NS;
    for (size_t i = 0; i < builder->calls.count; i++) {
        const struct call_node *call = &builder->calls.items[i];
        enum call_class class = builder_class(builder, call->type);
        if (pending[i] < FULL_QUEUE || call_waits(class) || class == CALL_ALLOCATION ||
            call_ns(builder, call) <= usual_ns + usual_ns / 2)
            continue;
        uint32_t work = last_node_until(builder->graph, &builder->work_ends,
                                        builder_time(builder, call->end) - usual_ns / 2);
        if (work && builder_time(builder, work) > builder_time(builder, call->start))
            graph_add_edge(builder->graph, work, call->end, EDGE_QUEUE);
    }
    array_free(&free_ns);
    free(pending);
}

void infer_waits(struct builder *builder) {
    array_for_each (call, &builder->calls)
        if (call_waits(builder_class(builder, call->type)))
            infer_target(builder, call);
    infer_full_queue(builder);
}

static int64_t find_usual_gap(const struct graph *graph) {
    ARRAY(int64_t) gaps = {0};
    for (uint32_t id = 1; id < graph->nodes.count; id++) {
        const struct node *node = graph_node(graph, id);
        int64_t ready_ns = node->spent == SPENT_GAP ? graph_ready_ns(graph, id) : INT64_MIN;
        graph_for_each_edge (edge, graph, node)
            if ((edge->kind == EDGE_STREAM || edge->kind == EDGE_GRAPH) &&
                graph_node(graph, edge->from)->time_ns == ready_ns)
                array_push(&gaps, max_i64(node->time_ns - ready_ns, 0));
    }
    int64_t gap_ns = gaps.count ? median_of(gaps.items, gaps.count) : USUAL_GAP_NS;
    array_free(&gaps);
    return min_i64(gap_ns, PROMPT_START_NS);
}

/* Without this, work that the GPU was waiting for would replay with no gap before it. */
static void bring_submits_forward(struct builder *builder) {
    array_for_each (id, &builder->submits) {
        struct node *node = graph_node(builder->graph, *id);
        node->time_ns = max_i64(node->time_ns - builder->graph->usual_gap_ns,
                                graph_ready_ns(builder->graph, *id));
    }
}

static void infer_start(struct graph *graph, uint32_t id, const struct node_list *ends,
                        int64_t within_ns) {
    int64_t start_ns = graph_node(graph, id)->time_ns, ready_ns = graph_ready_ns(graph, id);
    uint32_t work = last_node_until(graph, ends, start_ns);
    if (work && work != id + 1 && graph_node(graph, work)->time_ns > ready_ns &&
        ready_ns < start_ns - PROMPT_START_NS &&
        start_ns - graph_node(graph, work)->time_ns <= within_ns)
        graph_add_edge(graph, work, id, EDGE_INFERRED);
}

void infer_work_order(struct builder *builder) {
    struct graph *graph = builder->graph;
    size_t devices = (size_t)trace_counts(builder->trace)->devices + 1;
    struct node_list *ends = xcalloc(devices, sizeof *ends);
    graph->usual_gap_ns = find_usual_gap(graph);
    bring_submits_forward(builder);
    for (uint32_t id = 1; id < graph->nodes.count; id++)
        if (graph_node(graph, id)->is_work_end)
            array_push(&ends[graph_lane(graph, graph_node(graph, id))->device], id);
    for (size_t device = 0; device < devices; device++)
        nodes_sort(graph, &ends[device]);
    array_for_each (id, &builder->blind_starts)
        infer_start(graph, *id, &ends[graph_lane(graph, graph_node(graph, *id))->device],
                    LATEST_START_NS);
    for (uint32_t id = 1; id < graph->nodes.count; id++)
        if (graph_node(graph, id)->spent == SPENT_GAP)
            infer_start(graph, id, &ends[graph_lane(graph, graph_node(graph, id))->device],
                        PROMPT_START_NS);
    for (size_t device = 0; device < devices; device++)
        array_free(&ends[device]);
    free(ends);
    graph->blind_waits = (int64_t)builder->blind_starts.count;
}

void mark_unexplained(struct builder *builder) {
    array_for_each (node, &builder->graph->nodes) {
        bool is_wait = node->spent == SPENT_CALL && !node->is_communication &&
                       builder_class(builder, node->type) == CALL_WAIT;
        node->is_unexplained = (node->spent == SPENT_GAP && node->delay_ns > LATEST_START_NS) ||
                               (is_wait && node->delay_ns > LATEST_RETURN_NS);
    }
}
