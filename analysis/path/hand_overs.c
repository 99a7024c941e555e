#include "analysis/path/hand_overs.h"

enum {
    FEWEST_LAUNCHES = 2, /* of a turn */
};

/* A run of calls by one thread, of those that mostly feed one stream. */
struct turn {
    uint32_t thread;
    int64_t start_ns, end_ns, launches;
    size_t first_node; /* among its thread's */
    uint32_t outer;    /* the ranges in which the other thread waits for it; or 0 */
};

/* By thread: the lane that it launched into most, by a majority vote. */
static struct map main_lanes(const struct builder *builder) {
    struct map lanes = {0}, votes = {0};
    array_for_each (call, &builder->calls) {
        if (!call->lane)
            continue;
        int64_t *lane = map_put(&lanes, call->thread), *count = map_put(&votes, call->thread);
        *lane = *count == 0 ? call->lane : *lane;
        *count += *lane == call->lane ? 1 : -1;
    }
    map_free(&votes);
    return lanes;
}

/* When it woke for its turn; UNKNOWN if it is seen to have been awake all through the other's. */
static int64_t wake_ns(const struct thread_nodes *thread, const struct turn *giver,
                       const struct turn *taker) {
    if (!thread->has_states)
        return taker->start_ns;
    size_t low = 0;
    for (size_t high = thread->sleeps.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (thread->sleeps.items[middle].start_ns <= giver->end_ns)
            low = middle + 1;
        else
            high = middle;
    }
    const struct sleep *sleep = low ? &thread->sleeps.items[low - 1] : NULL;
    return sleep && sleep->end_ns >= giver->end_ns ? min_i64(sleep->end_ns, taker->start_ns)
                                                   : UNKNOWN;
}

static void hand_over(struct builder *builder, const struct turn *giver, struct turn *taker) {
    struct graph *graph = builder->graph;
    const struct thread_nodes *thread = &builder->threads[taker->thread];
    if (giver->launches < FEWEST_LAUNCHES || giver->end_ns > taker->start_ns)
        return;
    int64_t woke_ns = wake_ns(thread, giver, taker);
    if (woke_ns == UNKNOWN)
        return;
    size_t first = nodes_until(graph, &thread->nodes, giver->start_ns);
    const struct node_list *waiting = &builder->threads[giver->thread].nodes;
    uint32_t source = last_node_until(graph, waiting, woke_ns - 1);
    size_t awake = nodes_until(graph, &thread->nodes, builder_time(builder, source));
    if (!source || awake < first || awake == thread->nodes.count)
        return;
    for (size_t i = first; i < awake; i++)
        if (graph_node(graph, thread->nodes.items[i])->spent != SPENT_HOST)
            return;
    for (size_t i = first; i < awake; i++)
        graph_node(graph, thread->nodes.items[i])->spent = SPENT_IDLE;
    graph_add_edge(graph, source, thread->nodes.items[awake], EDGE_HAND_OVER);
    size_t next = nodes_until(graph, waiting, taker->start_ns);
    taker->first_node = awake;
    taker->outer = next < waiting->count ? graph_node(graph, waiting->items[next])->context : 0;
}

/* The same ranges, inside `outer`. */
static uint32_t graft(struct graph *graph, uint32_t outer, uint32_t context) {
    ARRAY(uint32_t) types = {0};
    for (; context; context = graph_context_at(graph, context)->parent)
        array_push(&types, graph_context_at(graph, context)->type);
    for (size_t i = types.count; i-- > 0;)
        outer = graph_context(graph, outer, types.items[i]);
    array_free(&types);
    return outer;
}

/* What a thread does on another's behalf belongs to that one's ranges, as a backward pass does. */
static void end_turn(struct builder *builder, const struct turn *turn) {
    struct graph *graph = builder->graph;
    const struct node_list *nodes = &builder->threads[turn->thread].nodes;
    size_t end = turn->outer ? nodes_until(graph, nodes, turn->end_ns) : 0;
    for (size_t i = turn->first_node; i < end; i++) {
        struct node *node = graph_node(graph, nodes->items[i]);
        node->context = graft(graph, turn->outer, node->context);
        if (!node->event)
            continue;
        if (nodes->items[i] + 1 < graph->nodes.count &&
            node[1].event == node->event) /* its submit */
            node[1].context = node->context;
        const int64_t *first = map_find(&builder->by_call, node->event);
        for (int64_t at = first ? *first : 0; at; at = builder->operations.items[at - 1].next) {
            const struct operation_node *work = &builder->operations.items[at - 1];
            if (work->end)
                graph_node(graph, work->start)->context = graph_node(graph, work->end)->context =
                    node->context;
        }
    }
}

void hand_overs_add(struct builder *builder) {
    struct map lanes = main_lanes(builder), indexes = {0};
    ARRAY(struct turn) turns = {0}; /* the last of each lane */
    for (size_t i = 0; lanes.count > 1 && i < builder->calls.count; i++) {
        const struct call_node *call = &builder->calls.items[i];
        const int64_t *lane = map_find(&lanes, call->thread);
        if (!lane)
            continue;
        int64_t *index = map_put(&indexes, *lane);
        *index = *index ? *index : (int64_t)turns.count + 1;
        array_extend(&turns, (size_t)*index);
        struct turn *turn = &turns.items[*index - 1];
        if (turn->thread != call->thread) {
            struct turn next = {call->thread, builder_time(builder, call->start)};
            hand_over(builder, turn, &next);
            end_turn(builder, turn);
            *turn = next;
        }
        turn->end_ns = builder_time(builder, call->end);
        turn->launches += call->lane != 0;
    }
    array_for_each (turn, &turns)
        end_turn(builder, turn);
    array_free(&turns);
    map_free(&indexes);
    map_free(&lanes);
}
