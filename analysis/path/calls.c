#include "analysis/path/calls.h"

#include "analysis/path/streams.h"

#include <string.h>

enum {
    NOT_READY = 600, /* the result of a query */
    SKEW_NS = 2000,
};

struct link {
    struct builder *builder;
    struct caller *caller;
    const struct event *call;
    const char *name;
    uint32_t start, end;
};

static struct operation_node *next_of(struct builder *builder, const struct operation_node *at) {
    return at->next ? &builder->operations.items[at->next - 1] : NULL;
}

void calls_queue_left_over(struct builder *builder) {
    int64_t from_ns = builder->from_ns + builder->graph->ahead_ns[builder->process];
    struct map seen = {0}; /* by track: whether work of the span has come */
    struct event call;
    array_for_each (operation, &builder->operations) {
        int64_t *is_past = map_put(&seen, operation->event.track);
        if (*is_past || !trace_event(builder->trace, operation->event.link, &call))
            continue;
        *is_past = call.start_ns >= from_ns;
        if (!*is_past)
            streams_queue(builder->streams, operation);
    }
    map_free(&seen);
}

static bool holds_its_call(const struct link *link, const struct operation_node *work) {
    const struct event_type *type = trace_type(link->builder->trace, work->event.type);
    bool is_pageable =
        type->source_memory == MEMORY_PAGEABLE || type->dest_memory == MEMORY_PAGEABLE;
    bool blocks = builder_class(link->builder, link->call->type) == CALL_BLOCKING_COPY &&
                  type->copy_kind != COPY_DEVICE_TO_DEVICE;
    return type->kind == EVENT_MEMCPY && (is_pageable || blocks) &&
           link->call->end_ns > work->event.start_ns;
}

/* The time before such a copy is the call's. A copy to the device lets it return once the last of
 * the data is staged. */
static void add_blocking_copy(const struct link *link, const struct operation_node *work) {
    struct graph *graph = link->builder->graph;
    struct node *start = graph_node(graph, work->start), *end = graph_node(graph, link->end);
    const struct node *copy = graph_node(graph, work->end);
    *start =
        (struct node){start->time_ns,          .event = end->event, .bytes = copy->bytes,
                      .type = end->type,       .lane = end->lane,   .first_edge = start->first_edge,
                      .context = end->context, .stack = end->stack, .spent = SPENT_CALL};
    graph_add_edge(graph, link->start, work->start, EDGE_LAUNCH);
    bool is_staged = end->time_ns + SKEW_NS < copy->time_ns;
    graph_add_edge(graph, is_staged ? work->start : work->end, link->end, EDGE_COPY);
    end->bytes = copy->bytes;
    if (is_staged) {
        end->spent = SPENT_WORK;
        end->event = copy->event;
        end->type = copy->type;
        end->lane = copy->lane;
    }
    link->caller->has_waited |= !is_staged;
}

/* Work may start before its call returns. The call then has a moment at which it let it go. */
static uint32_t submit_node(const struct link *link, const struct operation_node *first) {
    struct graph *graph = link->builder->graph;
    struct node node = *graph_node(graph, link->end);
    if (first->event.start_ns >= node.time_ns)
        return link->end;
    node.time_ns = max_i64(first->event.start_ns, builder_time(link->builder, link->start));
    node.first_edge = 0;
    uint32_t submit = graph_add_node(graph, node);
    graph_add_edge(graph, link->start, submit, EDGE_ORDER);
    graph_add_edge(graph, submit, link->end, EDGE_ORDER);
    array_push(&link->builder->submits, submit);
    return submit;
}

static void adopt(const struct link *link, const struct operation_node *work) {
    struct graph *graph = link->builder->graph;
    const uint32_t nodes[] = {work->start, work->end};
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        graph_node(graph, nodes[i])->context = graph_node(graph, link->end)->context;
        graph_node(graph, nodes[i])->stack = graph_node(graph, link->end)->stack;
        graph_node(graph, nodes[i])->is_left_over = false;
    }
}

static void add_operations(const struct link *link, struct operation_node *first) {
    struct builder *builder = link->builder;
    bool has_work = first->end != 0, is_graph = has_work && strstr(link->name, "GraphLaunch");
    uint32_t submit = 0;
    uint32_t track = first->event.track;
    for (struct operation_node *at = first; at; at = next_of(builder, at)) {
        if (!is_graph)
            streams_queue(builder->streams, at);
        if (!at->end)
            continue;
        adopt(link, at);
        array_last(&builder->calls)->operations++;
        link->caller->has_waited &=
            trace_type(builder->trace, at->event.type)->kind == EVENT_MEMCPY;
        if (!is_graph && holds_its_call(link, at)) {
            add_blocking_copy(link, at);
            continue;
        }
        submit = submit ? submit : submit_node(link, at);
        graph_add_edge(builder->graph, submit, at->start, EDGE_LAUNCH);
    }
    if (is_graph)
        streams_queue_graph(builder->streams, first);
    if (has_work)
        link->caller->lane = array_last(&builder->calls)->lane =
            trace_track(builder->trace, track)->lane;
}

/* Where the source does not say what it names, it is taken to be the thread's last stream. */
static void add_wait(const struct link *link) {
    struct builder *builder = link->builder;
    size_t count = 0;
    const struct attribute *attributes = trace_attributes(builder->trace, link->call->id, &count);
    struct wait_target target = wait_target_from_attributes(attributes, count);
    uint32_t done = 0;
    if (target.event != UNKNOWN || target.stream != UNKNOWN)
        done = streams_of_target(builder->streams, &target);
    else if (strstr(link->name, "Stream"))
        done = streams_of_lane(builder->streams, link->caller->lane, link->call->end_ns);
    else if (!strstr(link->name, "Event"))
        done = streams_of_devices(builder->streams, link->call->end_ns);
    graph_add_edge(builder->graph, done, link->end, EDGE_SYNC);
    link->caller->has_waited = true;
}

/* A query that ends a run of failed ones is a wait, and that run takes as long as it must. A single
 * one that succeeds might as well have failed. */
static void add_query(const struct link *link) {
    struct caller *caller = link->caller;
    struct builder *builder = link->builder;
    if (link->call->value == NOT_READY) {
        caller->polled_from = caller->polled_from ? caller->polled_from : link->start;
        return;
    }
    if (caller->polled_from) {
        const struct node_list *nodes =
            &builder->threads[array_last(&builder->calls)->thread].nodes;
        for (size_t i = nodes->count; i-- > 0 && nodes->items[i] > caller->polled_from;)
            graph_node(builder->graph, nodes->items[i])->spent = SPENT_IDLE;
        add_wait(link);
    }
    caller->polled_from = 0;
}

uint32_t calls_add(struct builder *builder, struct caller *caller, const struct event *call,
                   uint32_t start) {
    struct graph *graph = builder->graph;
    const struct lane *lane = trace_lane_of(builder->trace, call);
    uint32_t end = graph_add_node(
        graph, (struct node){call->end_ns, .event = call->id, .bytes = UNKNOWN, .type = call->type,
                             .lane = trace_track(builder->trace, call->track)->lane,
                             .context = graph_node(graph, start)->context,
                             .stack = trace_stack(builder->trace, call->id), .spent = SPENT_CALL});
    graph_add_edge(graph, start, end, EDGE_ORDER);
    array_push(&builder->calls, (struct call_node){start, end, lane->thread, call->type});
    const struct link link = {builder, caller, call, trace_type(builder->trace, call->type)->name,
                              start,   end};
    const int64_t *first = map_find(&builder->by_call, call->id);
    enum call_class class = builder_class(builder, call->type);
    if (class == CALL_OTHER &&
        (strstr(link.name, "EventQuery") || strstr(link.name, "StreamQuery"))) {
        add_query(&link);
        return end;
    }
    caller->polled_from = 0;
    if (first)
        add_operations(&link, &builder->operations.items[*first - 1]);
    if (class == CALL_WAIT)
        add_wait(&link);
    else if (class == CALL_ALLOCATION && call_frees(link.name))
        graph_add_edge(graph, streams_of_devices(builder->streams, call->end_ns), end, EDGE_FREE);
    return end;
}
