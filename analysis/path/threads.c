#include "analysis/path/threads.h"

#include "analysis/path/calls.h"
#include "base/text.h"
#include "trace/message.h"

#define THREAD_LANES                                                                               \
    (LANE_BIT(LANE_API) | LANE_BIT(LANE_RANGES) | LANE_BIT(LANE_SPANS) | LANE_BIT(LANE_CODE) |     \
     LANE_BIT(LANE_SAMPLES) | LANE_BIT(LANE_STATES) | LANE_BIT(LANE_OVERHEAD))

/* A range, or Python code in which the thread was seen. */
struct open_event {
    int64_t end_ns;
    uint32_t type, context; /* the second is that inside it */
    uint32_t stack;         /* of code; else 0 */
};

struct walker {
    struct builder *builder;
    struct thread_nodes *thread;
    uint32_t lane; /* of its calls */
    ARRAY(struct open_event) open;
    struct caller caller;
    struct event mpi_call; /* that it is in; id 0 for none */
    uint32_t mpi_start;
    struct event sample; /* the last in host code */
    size_t pause_from;   /* the first of its nodes since the last call */
    uint32_t last_call_type, last_call_stack;
};

struct walker_list {
    struct walker *items;
    size_t count, capacity;
};

static struct node *last_node(const struct walker *walker) {
    return graph_node(walker->builder->graph, *array_last(&walker->thread->nodes));
}

static uint32_t context_of(const struct walker *walker) {
    return walker->open.count ? array_last(&walker->open)->context : 0;
}

static uint32_t seen_stack(const struct walker *walker) {
    for (size_t i = walker->open.count; i-- > 0;)
        if (walker->open.items[i].stack)
            return walker->open.items[i].stack;
    return 0;
}

/* Ends a stretch of host code, or of the MPI call that the thread is in. */
static uint32_t add_moment(struct walker *walker, int64_t time_ns) {
    struct builder *builder = walker->builder;
    const struct event *mpi = &walker->mpi_call;
    struct node node = {max_i64(time_ns, last_node(walker)->time_ns),
                        .bytes = UNKNOWN,
                        .lane = walker->lane,
                        .context = context_of(walker),
                        .stack = seen_stack(walker),
                        .spent = SPENT_HOST};
    node.is_seen = node.stack != 0;
    node.unsampled_stack = node.stack;
    if (mpi->id)
        node = (struct node){node.time_ns,
                             .event = mpi->id,
                             .bytes = UNKNOWN,
                             .type = mpi->type,
                             .lane = trace_track(builder->trace, mpi->track)->lane,
                             .context = node.context,
                             .stack = trace_stack(builder->trace, mpi->id),
                             .spent = SPENT_CALL,
                             .is_communication = true};
    uint32_t id = graph_add_node(builder->graph, node);
    graph_add_edge(builder->graph, *array_last(&walker->thread->nodes), id, EDGE_ORDER);
    array_push(&walker->thread->nodes, id);
    return id;
}

/* Inside a call there is nothing to divide. */
static void add_boundary(struct walker *walker, int64_t time_ns) {
    if (!walker->mpi_call.id && time_ns > last_node(walker)->time_ns)
        add_moment(walker, time_ns);
}

static void end_call(struct walker *walker, const struct event *call) {
    walker->pause_from = walker->thread->nodes.count;
    walker->last_call_type = call->type;
    walker->last_call_stack = trace_stack(walker->builder->trace, call->id);
}

static void end_mpi_call(struct walker *walker) {
    struct builder *builder = walker->builder;
    const struct event call = walker->mpi_call;
    uint32_t end = add_moment(walker, call.end_ns);
    int64_t start_ns = call.start_ns + builder->graph->ahead_ns[builder->process];
    *map_put(&builder->communicators, communication_key(call.track, start_ns)) =
        (int64_t)walker->mpi_start << 32 | end;
    walker->mpi_call.id = 0;
    end_call(walker, &call);
}

static void close_open(struct walker *walker, size_t index) {
    struct open_event *open = walker->open.items;
    add_boundary(walker, open[index].end_ns);
    for (walker->open.count--; index < walker->open.count; index++) {
        uint32_t outer = index ? open[index - 1].context : 0;
        open[index] = open[index + 1];
        open[index].context = open[index].stack
                                  ? outer
                                  : graph_context(walker->builder->graph, outer, open[index].type);
    }
}

/* Ends all that ends by then, in order. */
static void advance(struct walker *walker, int64_t time_ns) {
    for (;;) {
        const struct open_event *first = NULL;
        array_for_each (open, &walker->open)
            first = open->end_ns <= (first ? first->end_ns : time_ns) ? open : first;
        const struct event *mpi = &walker->mpi_call;
        if (mpi->id && mpi->end_ns <= (first ? first->end_ns : time_ns))
            end_mpi_call(walker);
        else if (first)
            close_open(walker, (size_t)(first - walker->open.items));
        else
            return;
    }
}

/* What is left of a pause after its last sample goes with that one. */
static void extend_sample(struct walker *walker, struct node *node, const struct node *before) {
    const struct event *sample = &walker->sample;
    if (node->spent != SPENT_HOST || node->type || before->spent != SPENT_HOST || !before->type ||
        node->time_ns - sample->start_ns > sample->value)
        return;
    node->type = before->type;
    node->stack = before->stack;
    node->is_seen = before->is_seen;
}

/* Host code that nobody saw lies in the function that the calls on both sides of it share. */
static uint32_t begin_call(struct walker *walker, const struct event *call) {
    struct builder *builder = walker->builder;
    struct graph *graph = builder->graph;
    const struct node_list *nodes = &walker->thread->nodes;
    uint32_t start = add_moment(walker, call->start_ns);
    uint32_t around = stacks_common(builder->stacks, walker->last_call_stack,
                                    trace_stack(builder->trace, call->id));
    array_push(
        &graph->pauses,
        (struct pause){{walker->last_call_type, call->type}, call->id, walker->caller.has_waited});
    for (size_t i = walker->pause_from; i < nodes->count; i++) {
        struct node *node = graph_node(graph, nodes->items[i]);
        extend_sample(walker, node, graph_node(graph, nodes->items[i - 1]));
        node->pause = (uint32_t)graph->pauses.count - 1;
        node->stack = node->is_seen || node->spent != SPENT_HOST ? node->stack : around;
        node->unsampled_stack = node->unsampled_stack ? node->unsampled_stack : around;
    }
    return start;
}

static void take_call(struct walker *walker, const struct event *call) {
    bool is_nested =
        call->start_ns < last_node(walker)->time_ns && call->end_ns <= last_node(walker)->time_ns;
    if (is_nested && !map_find(&walker->builder->by_call, call->id))
        return;
    uint32_t end = calls_add(walker->builder, &walker->caller, call, begin_call(walker, call));
    array_push(&walker->thread->nodes, end);
    end_call(walker, call);
}

static void take_mpi_call(struct walker *walker, const struct event *call) {
    struct builder *builder = walker->builder;
    if (walker->mpi_call.id) { /* a request that the call starts */
        int64_t start_ns = call->start_ns + builder->graph->ahead_ns[builder->process];
        *map_put(&builder->communicators, communication_key(call->track, start_ns)) =
            (int64_t)walker->mpi_start << 32;
        return;
    }
    walker->mpi_start = begin_call(walker, call);
    walker->mpi_call = *call;
    walker->pause_from = walker->thread->nodes.count;
}

/* Gives the sample's code to the host code since `from_ns` that has none yet. */
static void label(struct walker *walker, const struct event *sample, int64_t from_ns,
                  int64_t to_ns) {
    add_boundary(walker, to_ns);
    uint32_t stack = trace_stack(walker->builder->trace, sample->id);
    for (size_t i = walker->thread->nodes.count; i-- > 0;) {
        struct node *node = graph_node(walker->builder->graph, walker->thread->nodes.items[i]);
        if (node->time_ns <= from_ns || (node->spent == SPENT_HOST && node->type))
            return;
        if (node->spent != SPENT_HOST || node->time_ns > to_ns)
            continue;
        node->type = sample->type;
        node->stack = stack ? stack : node->stack;
        node->is_seen |= stack != 0;
    }
}

/* It stands for the host code in the CPU time before it. But two in a row share the time between
 * them, or the first function after each call would lose half a period. One inside a call says
 * nothing of host code. */
static void take_sample(struct walker *walker, const struct event *sample) {
    if (walker->mpi_call.id || sample->start_ns < last_node(walker)->time_ns)
        return;
    int64_t period_ns = clamp_i64(sample->value, 0, TRACE_MAX_TIME);
    int64_t from_ns = sample->start_ns - period_ns;
    const struct event *last = &walker->sample;
    if (from_ns - period_ns / 4 > last_node(walker)->time_ns)
        add_boundary(walker, from_ns);
    else if (last->id && last->start_ns == last_node(walker)->time_ns)
        label(walker, last, last->start_ns,
              last->start_ns + (sample->start_ns - last->start_ns) / 2);
    label(walker, sample, from_ns, sample->start_ns);
    walker->sample = *sample;
}

static void take_open_event(struct walker *walker, const struct event *event, bool is_code) {
    struct open_event open = {event->end_ns, event->type, context_of(walker)};
    if (is_code)
        open.stack = trace_stack(walker->builder->trace, event->id);
    else
        open.context = graph_context(walker->builder->graph, open.context, event->type);
    if (is_code && !open.stack)
        return;
    add_boundary(walker, event->start_ns);
    array_push(&walker->open, open);
}

static void take(struct walker *walker, const struct event *event) {
    const struct event_type *type = trace_type(walker->builder->trace, event->type);
    if (type->kind == EVENT_THREAD_STATE) {
        walker->thread->has_states = true;
        if (type->style == STATE_SLEEPING || type->style == STATE_OFF_CPU)
            array_push(&walker->thread->sleeps, (struct sleep){event->start_ns, event->end_ns});
        return;
    }
    advance(walker, event->start_ns);
    if (type->kind == EVENT_API)
        take_call(walker, event);
    else if (type->kind == EVENT_SAMPLE)
        take_sample(walker, event);
    else if (type->kind == EVENT_RANGE && type_is_communication(type))
        take_mpi_call(walker, event);
    else if (type->kind == EVENT_RANGE || type->kind == EVENT_CODE || type->kind == EVENT_OVERHEAD)
        take_open_event(walker, event, type->kind == EVENT_CODE);
}

static bool holds_calls(const struct lane *lane) {
    return lane->thread && lane->event_count > 0 &&
           (lane->kind == LANE_API ||
            (lane->kind == LANE_SPANS && text_equal(lane->name, MPI_LANE)));
}

/* By thread: an index into `walkers`, plus 1. */
static struct map find_walkers(struct builder *builder, struct walker_list *walkers) {
    struct map indexes = {0};
    array_for_each (lane_id, trace_lanes_of(builder->trace, builder->process)) {
        const uint32_t id = *lane_id;
        const struct lane *lane = trace_lane(builder->trace, id);
        if (!holds_calls(lane))
            continue;
        int64_t *index = map_put(&indexes, lane->thread);
        if (!*index) {
            struct thread_nodes *thread = &builder->threads[lane->thread];
            array_push(&thread->nodes,
                       graph_add_node(builder->graph, (struct node){builder->from_ns, .lane = id,
                                                                    .spent = SPENT_HOST}));
            array_push(walkers, (struct walker){builder, thread, id, .pause_from = 1});
            *index = (int64_t)walkers->count;
        }
        if (lane->kind == LANE_API)
            walkers->items[*index - 1].lane = id;
    }
    return indexes;
}

void threads_read(struct builder *builder) {
    struct walker_list walkers = {0};
    array_reserve(&walkers, 1);
    struct map indexes = find_walkers(builder, &walkers);
    int64_t ahead_ns = builder->graph->ahead_ns[builder->process];
    struct scan *scan = scan_open(builder->trace,
                                  &(struct scan_filter){THREAD_LANES, builder->process,
                                                        .from_ns = builder->from_ns + ahead_ns,
                                                        .to_ns = builder->to_ns + ahead_ns + 1},
                                  SCAN_BY_TIME);
    calls_queue_left_over(builder);
    for (const struct event *next; (next = scan_next(scan));) {
        const int64_t *index = map_find(&indexes, trace_lane_of(builder->trace, next)->thread);
        struct event event = *next;
        event.start_ns -= ahead_ns;
        event.end_ns -= ahead_ns;
        if (index)
            take(&walkers.items[*index - 1], &event);
    }
    scan_close(scan);
    array_for_each (walker, &walkers) {
        advance(walker, builder->to_ns);
        if (walker->mpi_call.id)
            end_mpi_call(walker);
        add_boundary(walker, builder->to_ns);
        array_free(&walker->open);
    }
    array_free(&walkers);
    map_free(&indexes);
}
