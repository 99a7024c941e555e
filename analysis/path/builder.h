/* What the parts that build a graph share. They read one process at a time. */
#ifndef ANALYSIS_PATH_BUILDER_H
#define ANALYSIS_PATH_BUILDER_H

#include "analysis/code/stacks.h"
#include "analysis/path/graph.h"
#include "base/map.h"

/* GPU work, an event's record or a stream's wait. */
struct operation_node {
    struct event event;
    uint32_t start, end; /* nodes; 0 unless it is work */
    uint32_t stream;     /* an index into the process's streams */
    uint32_t next;       /* of the same call: an index plus 1, or 0 */
};

/* A CUDA call. */
struct call_node {
    uint32_t start, end; /* nodes */
    uint32_t thread, type;
    uint32_t lane;       /* of the first work that it launched; 0 if it launched none */
    uint32_t operations; /* of work */
};

struct node_list {
    uint32_t *items;
    size_t count, capacity;
};

struct sleep {
    int64_t start_ns, end_ns;
};

struct thread_nodes {
    struct node_list nodes; /* in order */
    ARRAY(struct sleep) sleeps;
    bool has_states;
};

struct builder {
    struct graph *graph;
    struct trace *trace;
    struct stacks *stacks;
    struct map classes; /* by type: a call's class plus 1 */
    struct map
        communicators; /* by communication_key: the nodes of its start and end, in 32 bits each */
    struct thread_nodes *threads;  /* by id */
    struct node_list blind_starts; /* of work that follows a wait for an unknown record */
    struct node_list submits;      /* the moments inside calls at which their work left them */
    int64_t earliest_ns;           /* of any process's `from_ns` */
    bool has_partners;

    /* Of the process in hand. Its events' times are corrected as they are read. */
    uint32_t process;
    int64_t from_ns, to_ns; /* it begins with the first launch of any work in the span */
    ARRAY(struct operation_node) operations; /* by start */
    struct map by_call;                      /* its first operation: an index plus 1 */
    struct node_list work_ends;              /* in order of time */
    ARRAY(struct call_node) calls;           /* by start */
    struct streams *streams;
};

static inline int64_t communication_key(uint32_t track, int64_t start_ns) {
    const int64_t key[] = {track, start_ns};
    return (int64_t)hash_bytes(key, sizeof key);
}

static inline int64_t builder_time(const struct builder *builder, uint32_t node) {
    return graph_node(builder->graph, node)->time_ns;
}

static inline enum call_class builder_class(struct builder *builder, uint32_t type) {
    return call_class_of_type(&builder->classes, builder->trace, type);
}

/* How many of the nodes, which are in order of time, come at or before that time. */
static inline size_t nodes_until(const struct graph *graph, const struct node_list *nodes,
                                 int64_t time_ns) {
    size_t low = 0;
    for (size_t high = nodes->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (graph_node(graph, nodes->items[middle])->time_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The last of those; or 0. */
static inline uint32_t last_node_until(const struct graph *graph, const struct node_list *nodes,
                                       int64_t time_ns) {
    size_t count = nodes_until(graph, nodes, time_ns);
    return count ? nodes->items[count - 1] : 0;
}

#endif
