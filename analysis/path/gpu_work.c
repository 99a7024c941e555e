#include "analysis/path/gpu_work.h"

#include "analysis/path/streams.h"
#include "trace/dependency.h"

enum {
    MOST_SKEW_NS = 1000000,
    PROMPT_NS = 3000,
    MOST_PASSED = 256,    /* nodes without work, before one that has some */
    MOST_CONCURRENT = 64, /* in one lane, among which to look for the work before */
};

#define DEVICE_LANES (LANE_BIT(LANE_STREAM) | LANE_BIT(LANE_STREAM_SYNC))

static struct scan *scan_from(const struct builder *builder, int64_t from_ns) {
    int64_t ahead_ns = builder->graph->ahead_ns[builder->process];
    return scan_open(builder->trace,
                     &(struct scan_filter){DEVICE_LANES, builder->process,
                                           .from_ns = from_ns + ahead_ns,
                                           .to_ns = builder->to_ns + ahead_ns + 1},
                     SCAN_BY_TIME);
}

/* The host runs ahead of the GPU, and a stream's first work in the span was launched first. A GPU
 * whose work seems to start before its launch has a clock that is behind: returns by how much. */
static int64_t look_at_launches(struct builder *builder) {
    int64_t behind_ns = 0, ahead_ns = builder->graph->ahead_ns[builder->process];
    struct map seen = {0};
    struct event call;
    builder->from_ns = builder->graph->span.from_ns;
    struct scan *scan = scan_from(builder, builder->from_ns);
    for (const struct event *next; (next = scan_next(scan));) {
        const struct event work = *next;
        const struct lane *lane = trace_lane_of(builder->trace, &work);
        if (lane->kind != LANE_STREAM || !work.link ||
            ((*map_put(&seen, work.track))++ && lane->least_lag_ns >= 0) ||
            !trace_event(builder->trace, work.link, &call))
            continue;
        builder->from_ns = min_i64(builder->from_ns, call.start_ns - ahead_ns);
        behind_ns = max_i64(behind_ns, call.start_ns - work.start_ns);
    }
    scan_close(scan);
    map_free(&seen);
    return min_i64(behind_ns, MOST_SKEW_NS);
}

static void add_work(struct builder *builder, struct operation_node *operation) {
    const struct event *event = &operation->event;
    const struct event_type *type = trace_type(builder->trace, event->type);
    struct node node = {event->start_ns,
                        .event = event->id,
                        .bytes = type->kind == EVENT_MEMCPY ? event->value : UNKNOWN,
                        .type = event->type,
                        .lane = trace_track(builder->trace, event->track)->lane,
                        .spent = SPENT_GAP,
                        .is_left_over = event->link != 0};
    operation->start = graph_add_node(builder->graph, node);
    node.time_ns = event->end_ns;
    node.spent = SPENT_WORK;
    node.is_work_end = true;
    operation->end = graph_add_node(builder->graph, node);
    graph_add_edge(builder->graph, operation->start, operation->end, EDGE_ORDER);
    array_push(&builder->work_ends, operation->end);
}

static void read_operations(struct builder *builder, int64_t shift_ns) {
    struct scan *scan = scan_from(builder, builder->from_ns);
    struct map last_of_call = {0};
    for (const struct event *next; (next = scan_next(scan));) {
        struct operation_node operation = {*next};
        const struct lane *lane = trace_lane_of(builder->trace, next);
        enum event_kind kind = trace_type(builder->trace, next->type)->kind;
        if (kind == EVENT_PAGE_FAULT || (lane->stream == UNKNOWN && !next->link))
            continue; /* unified memory's traffic lies inside the kernels that cause it */
        operation.event.start_ns += shift_ns;
        operation.event.end_ns += shift_ns;
        operation.stream = streams_index(builder->streams, lane);
        if (event_is_gpu_work(kind))
            add_work(builder, &operation);
        if (kind == EVENT_KERNEL && builder->has_partners)
            *map_put(&builder->communicators, communication_key(next->track, next->start_ns)) =
                (int64_t)operation.start << 32 | operation.end;
        array_push(&builder->operations, operation);
        int64_t *last = map_put(&last_of_call, operation.event.link);
        if (*last)
            builder->operations.items[*last - 1].next = (uint32_t)builder->operations.count;
        else
            *map_put(&builder->by_call, operation.event.link) = (int64_t)builder->operations.count;
        *last = (int64_t)builder->operations.count;
    }
    scan_close(scan);
    map_free(&last_of_call);
}

static int64_t graph_node_of(struct builder *builder, const struct event *work) {
    if (trace_type(builder->trace, work->type)->kind == EVENT_KERNEL)
        return work->value;
    size_t count = 0;
    const struct attribute *attributes = trace_attributes(builder->trace, work->id, &count);
    return graph_node_from_attributes(attributes, count);
}

static void follow(struct builder *builder, uint32_t end, const struct operation_node *operation,
                   enum edge_kind kind) {
    struct node *start = graph_node(builder->graph, operation->start);
    if (builder_time(builder, end) <= operation->event.end_ns)
        start->time_ns = max_i64(start->time_ns, builder_time(builder, end));
    graph_add_edge(builder->graph, end, operation->start, kind);
}

/* `ends` has the launch's work by its node. A node without any, such as an empty one, passes on its
 * own edges: CUPTI may call every node a kernel, so the file can have them. */
static void follow_nodes_before(struct builder *builder, const struct operation_node *operation,
                                const struct map *ends) {
    ARRAY(int64_t) pending = {0};
    struct map passed = {0};
    array_push(&pending, graph_node_of(builder, &operation->event));
    while (pending.count > 0 && passed.count < MOST_PASSED) {
        size_t count;
        const struct graph_edge *edges = trace_graph_edges_into(
            builder->trace, builder->process, pending.items[--pending.count], &count);
        for (size_t i = 0; i < count; i++) {
            const int64_t *end = map_find(ends, edges[i].from);
            if (end && *end)
                follow(builder, (uint32_t)*end, operation, EDGE_GRAPH);
            else if (!end && edges[i].from != UNKNOWN && !(*map_put(&passed, edges[i].from))++)
                array_push(&pending, edges[i].from);
        }
    }
    map_free(&passed);
    array_free(&pending);
}

/* False, with nothing added, unless the file has the edges of all that the call launched. */
static bool add_graph_edges(struct builder *builder, const struct operation_node *first) {
    const struct operation_node *operations = builder->operations.items;
    struct map ends = {0};
    size_t count = 1;
    for (const struct operation_node *at = first; at && count;
         at = at->next ? &operations[at->next - 1] : NULL) {
        int64_t node = graph_node_of(builder, &at->event);
        trace_graph_edges_into(builder->trace, builder->process, node, &count);
        *map_put(&ends, node) = at->end;
    }
    bool is_known = count > 0;
    for (const struct operation_node *at = first; at && is_known;
         at = at->next ? &operations[at->next - 1] : NULL)
        follow_nodes_before(builder, at, &ends);
    map_free(&ends);
    return is_known;
}

/* Work that overlaps that before it has started early, and waits inside: that time is the other's.
 * But the nodes of a graph may really run side by side. They do if they start promptly after a
 * third. */
static void follow_in_lane(struct builder *builder, const struct operation_node *operation,
                           const struct node_list *earlier) {
    const struct event *event = &operation->event;
    const struct operation_node *overlapped = NULL, *ended = NULL;
    for (size_t i = earlier->count; !ended && i-- > 0 && earlier->count - i <= MOST_CONCURRENT;) {
        const struct operation_node *before = &builder->operations.items[earlier->items[i]];
        if (before->event.end_ns <= event->start_ns)
            ended = before;
        else if (!overlapped && before->event.end_ns <= event->end_ns)
            overlapped = before;
    }
    bool is_beside =
        overlapped && overlapped->event.link == event->link &&
        event->start_ns - (ended ? ended->event.end_ns : overlapped->event.start_ns) <= PROMPT_NS;
    if (overlapped && !is_beside)
        follow(builder, overlapped->end, operation, EDGE_STREAM);
    else if (ended)
        follow(builder, ended->end, operation, EDGE_STREAM);
}

static void order_operations(struct builder *builder) {
    ARRAY(struct node_list) by_stream = {0}; /* of indexes into the operations */
    struct map known_graphs = {0};
    size_t edges = 0;
    trace_graph_edges(builder->trace, &edges);
    for (uint32_t index = 0; index < builder->operations.count; index++) {
        const struct operation_node *operation = &builder->operations.items[index];
        if (!operation->end)
            continue;
        int64_t link = operation->event.link;
        if (edges && link && operation->next && *map_find(&builder->by_call, link) == index + 1 &&
            add_graph_edges(builder, operation))
            map_put(&known_graphs, link);
        array_extend(&by_stream, (size_t)operation->stream + 1);
        if (!map_find(&known_graphs, link))
            follow_in_lane(builder, operation, &by_stream.items[operation->stream]);
        array_push(&by_stream.items[operation->stream], index);
    }
    array_for_each (list, &by_stream)
        array_free(list);
    array_free(&by_stream);
    map_free(&known_graphs);
}

struct timed {
    int64_t time_ns;
    uint32_t node;
};

static int compare_timed(const void *left, const void *right) {
    const struct timed *a = left, *b = right;
    return a->time_ns != b->time_ns ? compare_i64(a->time_ns, b->time_ns)
                                    : compare_i64(a->node, b->node);
}

void nodes_sort(const struct graph *graph, struct node_list *nodes) {
    ARRAY(struct timed) all = {0};
    array_for_each (node, nodes)
        array_push(&all, (struct timed){graph_node(graph, *node)->time_ns, *node});
    array_sort(&all, compare_timed);
    for (size_t i = 0; i < all.count; i++)
        nodes->items[i] = all.items[i].node;
    array_free(&all);
}

void gpu_work_read(struct builder *builder) {
    int64_t behind_ns = look_at_launches(builder);
    read_operations(builder, behind_ns - builder->graph->ahead_ns[builder->process]);
    order_operations(builder);
    nodes_sort(builder->graph, &builder->work_ends);
}
