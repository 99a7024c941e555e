#include "analysis/path/remedies.h"

#include "analysis/math/median.h"
#include "analysis/math/sums.h"
#include "base/map.h"

#include <string.h>

enum {
    COPY_LATENCY_NS = 1500,
    COPY_CALL_NS = 5000,     /* before a pinned copy, and again after it */
    TELLING_BYTES = 1 << 20, /* a copy of that size shows the link's rate */
    SHORT_PAUSE_NS = 200000,
};

static const struct event_type *type_of(const struct plan *plan, const struct node *node) {
    return trace_type(plan->graph->trace, node->type);
}

static bool is_cuda_call(const struct node *node) {
    return node->spent == SPENT_CALL && !node->is_communication;
}

static void cap(struct plan *plan, uint32_t id, int64_t ns) {
    plan->delays_ns[id] = min_i64(plan->delays_ns[id], ns);
}

/* By pause: the host's own time in it. */
static int64_t *pause_lengths(const struct graph *graph) {
    int64_t *lengths_ns = xcalloc(graph->pauses.count, sizeof *lengths_ns);
    array_for_each (node, &graph->nodes)
        if (node->spent == SPENT_HOST)
            sum_add(&lengths_ns[node->pause], node->delay_ns);
    return lengths_ns;
}

/* A graph holds the launches and the code between them. It cannot hold a wait, the code that uses
 * its result, or MPI; and a long pause is taken for other work, such as loading data. At
 * worst, only half of the rest can be captured. At best, its kernels follow without gaps. */
static bool as_graph(struct plan *plan, enum outlook outlook) {
    static const int64_t longest_ns[] = {
        [OUTLOOK_LIKELY] = 2000000, [OUTLOOK_WORST] = SHORT_PAUSE_NS, [OUTLOOK_BEST] = 5000000};
    const struct graph *graph = plan->graph;
    int64_t *lengths_ns = pause_lengths(graph);
    struct map classes = {0};
    bool applies = false;
    for (uint32_t id = 1; id < graph->nodes.count; id++) {
        const struct node *node = graph_node(graph, id);
        const struct pause *pause = &graph->pauses.items[node->pause];
        enum call_class class = is_cuda_call(node)
                                    ? call_class_of_type(&classes, plan->graph->trace, node->type)
                                    : CALL_WAIT;
        bool is_held = (class == CALL_LAUNCH || class == CALL_OTHER || class == CALL_ASYNC_COPY) &&
                       node->bytes == UNKNOWN && !strstr(type_of(plan, node)->name, "GraphLaunch");
        applies |= is_held && class == CALL_LAUNCH;
        if (node->spent == SPENT_GAP && !node->is_unexplained)
            cap(plan, id, outlook == OUTLOOK_BEST ? 0 : graph->usual_gap_ns);
        if (node->spent == SPENT_HOST && node->pause)
            is_held = lengths_ns[node->pause] <= longest_ns[outlook] &&
                      (!pause->follows_wait || outlook == OUTLOOK_BEST) &&
                      trace_type(graph->trace, pause->call_types[1])->kind == EVENT_API;
        if (is_held)
            plan_scale(plan, id, outlook == OUTLOOK_WORST ? 0.5 : 0);
    }
    map_free(&classes);
    free(lengths_ns);
    return applies;
}

static bool has_memory(const struct event_type *type, enum memory_kind kind) {
    return (type->copy_kind == COPY_HOST_TO_DEVICE && type->source_memory == kind) ||
           (type->copy_kind == COPY_DEVICE_TO_HOST && type->dest_memory == kind);
}

/* Bytes a nanosecond: that of the run's own pinned copies, or else that of the PCIe generation that
 * such GPUs have. Their hosts may have the one before. */
static double pinned_rate(const struct plan *plan, enum outlook outlook) {
    const struct graph *graph = plan->graph;
    ARRAY(int64_t) rates = {0};
    int64_t major = 0;
    array_for_each (node, &graph->nodes) {
        if (!node->is_work_end)
            continue;
        major = trace_device(graph->trace, graph_lane(graph, node)->device)->compute_major;
        if (node->bytes >= TELLING_BYTES && node->delay_ns > 0 &&
            has_memory(type_of(plan, node), MEMORY_PINNED))
            array_push(&rates, round_ns(1e3 * (double)node->bytes / (double)node->delay_ns));
    }
    double rate = major >= 9 ? 50 : major == 8 || major == UNKNOWN ? 25 : 12.5;
    rate *= outlook == OUTLOOK_WORST ? 0.5 : outlook == OUTLOOK_BEST ? 1.1 : 1;
    rate = rates.count ? (double)max_i64(median_of(rates.items, rates.count), 1) / 1e3 : rate;
    array_free(&rates);
    return rate;
}

/* The call of a copy that held it has the copy's bytes, in the nodes before and after the copy. */
static void pin_call(struct plan *plan, uint32_t id, const struct node *copy) {
    const struct graph *graph = plan->graph;
    const struct node *node = graph_node(graph, id);
    struct event call;
    bool is_async = trace_event(graph->trace, copy->event, &call) &&
                    trace_event(graph->trace, call.link, &call) &&
                    call_class_of(trace_type(graph->trace, call.type)->name) == CALL_ASYNC_COPY;
    plan->skips_wait[id] |= is_async;
    if (node->spent == SPENT_WORK && !is_async)
        cap(plan, id, plan->delays_ns[copy - graph->nodes.items]);
    else
        cap(plan, id, COPY_CALL_NS);
}

static bool pinned(struct plan *plan, enum outlook outlook) {
    const struct graph *graph = plan->graph;
    double rate = pinned_rate(plan, outlook);
    bool applies = false;
    array_for_each (id, &graph->order) {
        const struct node *node = graph_node(graph, *id);
        if (node->is_work_end && node->bytes != UNKNOWN &&
            has_memory(type_of(plan, node), MEMORY_PAGEABLE)) {
            applies = true;
            cap(plan, *id, COPY_LATENCY_NS + round_ns((double)node->bytes / rate));
            if (node[-1].spent == SPENT_CALL && outlook != OUTLOOK_WORST)
                cap(plan, *id - 1, COPY_CALL_NS);
        }
        graph_for_each_edge (edge, graph, node) {
            const struct node *copy = graph_node(graph, edge->from);
            copy += edge->kind == EDGE_COPY && !copy->is_work_end; /* its end follows its start */
            if (edge->kind == EDGE_COPY && has_memory(type_of(plan, copy), MEMORY_PAGEABLE))
                pin_call(plan, *id, copy);
        }
    }
    return applies;
}

static bool no_waits(struct plan *plan) {
    const struct graph *graph = plan->graph;
    bool applies = false;
    for (uint32_t id = 1; id < graph->nodes.count; id++)
        graph_for_each_edge (edge, graph, graph_node(graph, id))
            if (edge->kind == EDGE_SYNC || edge->kind == EDGE_COPY) {
                applies = plan->skips_wait[id] = true;
                cap(plan, id, edge->kind == EDGE_SYNC ? 0 : COPY_CALL_NS);
            }
    return applies;
}

/* What ranks may have more or less of: a kernel, or the host code between two calls. 0 for neither.
 */
static uint64_t activity_of(const struct graph *graph, const struct node *node,
                            struct stacks *stacks) {
    const uint32_t *calls = graph->pauses.items[node->pause].call_types;
    if (node->spent == SPENT_HOST && calls[0] && calls[1])
        return stacks_type_key(stacks, calls[0]) * 31 + stacks_type_key(stacks, calls[1]);
    return node->spent == SPENT_WORK && !node->is_communication && !node->is_left_over
               ? stacks_type_key(stacks, node->type)
               : 0;
}

/* One rank's part in one activity. */
struct share {
    uint64_t activity;
    int64_t ns, nodes;
};

struct shares {
    struct interner keys;
    ARRAY(struct share) list;
    struct map totals, least; /* by activity; the second plus 1 */
    struct map ranks;
};

/* NULL if the node is no part of an activity. */
static struct share *share_of(struct shares *shares, const struct graph *graph, uint32_t id,
                              struct stacks *stacks) {
    const struct node *node = graph_node(graph, id);
    const uint64_t key[] = {activity_of(graph, node, stacks), graph_lane(graph, node)->process};
    if (!key[0])
        return NULL;
    uint32_t index = intern(&shares->keys, key, sizeof key, NULL);
    array_extend(&shares->list, index);
    map_put(&shares->ranks, (int64_t)key[1]);
    shares->list.items[index - 1].activity = key[0];
    return &shares->list.items[index - 1];
}

static void sum_shares(struct shares *shares, const struct plan *plan, struct stacks *stacks) {
    const struct graph *graph = plan->graph;
    for (uint32_t id = 1; id < graph->nodes.count; id++) {
        struct share *share = share_of(shares, graph, id, stacks);
        if (share) {
            sum_add(&share->ns, plan->delays_ns[id]);
            share->nodes++;
        }
    }
    array_for_each (share, &shares->list) {
        int64_t *least = map_put(&shares->least, (int64_t)share->activity);
        *least = *least ? min_i64(*least, share->ns + 1) : share->ns + 1;
        sum_add(map_put(&shares->totals, (int64_t)share->activity), share->ns);
    }
}

/* Each rank gets the mean time of each activity. At best the extra work goes away, and each gets
 * the least. What a rank takes on is added evenly, as scaling would magnify its noise. */
static bool balance(struct plan *plan, enum outlook outlook, struct stacks *stacks) {
    struct shares shares = {0};
    sum_shares(&shares, plan, stacks);
    for (uint32_t id = 1; id < plan->graph->nodes.count; id++) {
        const struct share *share = share_of(&shares, plan->graph, id, stacks);
        if (!share)
            continue;
        int64_t ns =
            *map_find(&shares.totals, (int64_t)share->activity) / (int64_t)shares.ranks.count;
        if (outlook == OUTLOOK_BEST)
            ns = min_i64(ns, *map_find(&shares.least, (int64_t)share->activity) - 1);
        if (ns < share->ns)
            plan_scale(plan, id, (double)ns / (double)share->ns);
        else
            plan->delays_ns[id] += (ns - share->ns) / share->nodes;
    }
    bool applies = shares.ranks.count > 1;
    interner_free(&shares.keys);
    array_free(&shares.list);
    map_free(&shares.totals);
    map_free(&shares.least);
    map_free(&shares.ranks);
    return applies;
}

static bool is_in_profiler(const struct graph *graph, const struct node *node) {
    const struct event_type *type =
        node->context ? trace_type(graph->trace, graph_context_at(graph, node->context)->type)
                      : NULL;
    return type && type->kind == EVENT_OVERHEAD &&
           overhead_class_of(type->name) == OVERHEAD_PROFILER;
}

/* Tracing is a third of a launch. How much it slows the code between launches varies by tool and
 * host: see docs/overhead.md. */
static bool no_profiler(struct plan *plan, enum outlook outlook) {
    static const double calls[] = {
        [OUTLOOK_LIKELY] = 0.65, [OUTLOOK_WORST] = 0.8, [OUTLOOK_BEST] = 0.5};
    static const double pauses[] = {
        [OUTLOOK_LIKELY] = 0.9, [OUTLOOK_WORST] = 1, [OUTLOOK_BEST] = 0.7};
    const struct graph *graph = plan->graph;
    int64_t *lengths_ns = pause_lengths(graph);
    struct map classes = {0};
    for (uint32_t id = 1; id < graph->nodes.count; id++) {
        const struct node *node = graph_node(graph, id);
        if (node->spent == SPENT_HOST && is_in_profiler(graph, node))
            plan->delays_ns[id] = 0;
        else if (node->spent == SPENT_HOST && lengths_ns[node->pause] <= SHORT_PAUSE_NS)
            plan_scale(plan, id, pauses[outlook]);
        else if (is_cuda_call(node) &&
                 call_class_of_type(&classes, plan->graph->trace, node->type) == CALL_LAUNCH)
            plan_scale(plan, id, calls[outlook]);
    }
    map_free(&classes);
    free(lengths_ns);
    return true;
}

bool remedy_apply(struct plan *plan, enum remedy remedy, enum outlook outlook,
                  struct stacks *stacks) {
    switch (remedy) {
    case REMEDY_GRAPH:
        return as_graph(plan, outlook);
    case REMEDY_PINNED:
        return pinned(plan, outlook);
    case REMEDY_NO_WAITS:
        return no_waits(plan);
    case REMEDY_BALANCE:
        return balance(plan, outlook, stacks);
    default:
        return no_profiler(plan, outlook);
    }
}
