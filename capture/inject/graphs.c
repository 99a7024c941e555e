#include "capture/inject/graphs.h"

#include "capture/inject/session.h"

/* The clone that this thread is making. One record stands for all its nodes, as they keep their
 * numbers within the graph. */
static _Thread_local struct cloning {
    bool is_under_way, is_executable;
    bool is_renumbered;      /* then nothing is said of it */
    int64_t graph, original; /* 0 before the first node */
} cloning;

void graphs_enable(CUpti_SubscriberHandle subscriber) {
    static const CUpti_CallbackId wanted[] = {
        CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, CUPTI_CBID_RESOURCE_GRAPHNODE_DEPENDENCY_CREATED,
        CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, CUPTI_CBID_RESOURCE_GRAPH_DESTROY_STARTING};
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        cupti.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, wanted[i]);
}

static void put(enum spool_graph_step step, int64_t id, int64_t other) {
    session_put(
        &(struct spool_record){SPOOL_GRAPH_STEP, spool_now(), .graph_step = {step, id, other}});
}

/* 0 where CUPTI does not tell. */
static int64_t node_id(CUgraphNode node) {
    uint64_t id = 0;
    return node && cupti.GetGraphNodeId(node, &id) == CUPTI_SUCCESS ? (int64_t)id : 0;
}

static void put_clone(void) {
    if (cloning.graph && !cloning.is_renumbered)
        put(cloning.is_executable ? SPOOL_GRAPH_INSTANTIATED : SPOOL_GRAPH_CLONED, cloning.graph,
            cloning.original);
}

static void take_cloned_node(const CUpti_GraphData *data) {
    int64_t node = node_id(data->node), original = node_id(data->originalNode);
    if (spool_graph_of(node) != cloning.graph) {
        put_clone();
        cloning.graph = spool_graph_of(node);
        cloning.original = spool_graph_of(original);
    }
    cloning.is_renumbered |= !node || spool_graph_of(original) != cloning.original ||
                             spool_node_number(node) != spool_node_number(original);
}

static void put_destroyed(CUgraph graph) {
    uint32_t id = 0;
    if (graph && cupti.GetGraphId(graph, &id) == CUPTI_SUCCESS)
        put(SPOOL_GRAPH_DESTROYED, id, 0);
}

bool graphs_handle(CUpti_CallbackId id, const CUpti_ResourceData *resource) {
    if (id < CUPTI_CBID_RESOURCE_GRAPH_CREATED || id > CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED)
        return false;
    const CUpti_GraphData *data = resource->resourceDescriptor;
    if (!data)
        return true;
    if (id == CUPTI_CBID_RESOURCE_GRAPH_DESTROY_STARTING)
        put_destroyed(data->graph);
    else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED && cloning.is_under_way)
        take_cloned_node(data);
    else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED && !cloning.is_under_way)
        put(SPOOL_NODE_MADE, node_id(data->node), 0);
    else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_DEPENDENCY_CREATED && !cloning.is_under_way)
        put(SPOOL_EDGE_MADE, node_id(data->node), node_id(data->dependency));
    return true;
}

void graphs_begin_cloning(bool is_executable) {
    cloning = (struct cloning){.is_under_way = true, .is_executable = is_executable};
}

void graphs_end_cloning(bool succeeded) {
    if (succeeded)
        put_clone();
    cloning = (struct cloning){0};
}

void graphs_note_removal(void) {
    put(SPOOL_GRAPH_CUT, 0, 0);
}
