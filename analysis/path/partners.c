#include "analysis/path/partners.h"

struct linker {
    struct builder *builder;
    const struct comm *comm;
    struct map joined; /* by call: whether its collective has been */
};

void partners_set_clocks(struct graph *graph, const struct comm *comm) {
    int64_t middle_ns = graph->span.from_ns + (graph->span.to_ns - graph->span.from_ns) / 2;
    int64_t lead_ns = 0;
    array_for_each (party, &comm->parties)
        if (party->process == graph->span.process)
            lead_ns = comm_offset(comm, party, middle_ns);
    array_for_each (party, &comm->parties)
        graph->ahead_ns[party->process] = comm_offset(comm, party, middle_ns) - lead_ns;
}

static int64_t nodes_of(const struct linker *linker, const struct call *call) {
    const int64_t *nodes =
        map_find(&linker->builder->communicators,
                 communication_key(call_form(linker->comm, call)->track, call->start_ns));
    return nodes ? *nodes : 0;
}

/* These are 0 for a call outside the span. */
static uint32_t start_of(const struct linker *linker, const struct call *call) {
    return (uint32_t)(nodes_of(linker, call) >> 32);
}

static uint32_t end_of(const struct linker *linker, const struct call *call) {
    return (uint32_t)(nodes_of(linker, call) & UINT32_MAX);
}

/* A call that ended before the partner came did not need it. */
static void wait_for(struct linker *linker, const struct call *blocked, uint32_t node) {
    uint32_t end = end_of(linker, blocked);
    if (end && node && builder_time(linker->builder, node) <= builder_time(linker->builder, end))
        graph_add_edge(linker->builder->graph, node, end, EDGE_PARTNER);
}

static void complete_after(struct linker *linker, const struct call *call, uint32_t node) {
    if (call->done)
        wait_for(linker, &linker->comm->calls.items[call->done], node);
}

static void join_collective(struct linker *linker, const struct call *first) {
    const struct comm *comm = linker->comm;
    enum flow flow = call_form(comm, first)->operation.flow;
    uint32_t all = 0, root = 0;
    const struct call *member = first;
    do {
        map_put(&linker->joined, member - comm->calls.items);
        all = graph_join(linker->builder->graph, all, start_of(linker, member));
        root = call_form(comm, member)->is_root ? start_of(linker, member) : root;
    } while ((member = &comm->calls.items[member->peer]) != first);
    do {
        if (flow == FLOW_ALL || (flow == FLOW_TO_ROOT && call_form(comm, member)->is_root))
            complete_after(linker, member, all);
        else if (flow == FLOW_FROM_ROOT)
            complete_after(linker, member, root);
    } while ((member = &comm->calls.items[member->peer]) != first);
}

static void link_call(struct linker *linker, const struct call *call) {
    const struct comm *comm = linker->comm;
    enum flow flow = call_form(comm, call)->operation.flow;
    if (end_of(linker, call))
        graph_node(linker->builder->graph, end_of(linker, call))->is_communication = true;
    if (call->cause)
        wait_for(linker, call, start_of(linker, &comm->calls.items[call->cause]));
    if (call->peer && flow == FLOW_RECEIVE)
        complete_after(linker, call, start_of(linker, &comm->calls.items[call->peer]));
    else if (call->peer && flow_is_collective(flow) &&
             !map_find(&linker->joined, call - comm->calls.items))
        join_collective(linker, call);
}

void partners_add(struct builder *builder, const struct comm *comm) {
    struct linker linker = {builder, comm};
    array_for_each (party, &comm->parties) {
        int64_t ahead_ns = builder->graph->ahead_ns[party->process];
        const struct call *call = &comm->calls.items[party->first_call];
        for (const struct call *end = call + party->call_count;
             call < end && call->start_ns - ahead_ns <= builder->graph->span.to_ns; call++)
            if (call->end_ns - ahead_ns >= builder->earliest_ns)
                link_call(&linker, call);
    }
    map_free(&linker.joined);
}
