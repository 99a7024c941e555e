/* What waited for what in a stretch of a run. A node is a moment, such as the start of a call or
 * the end of a kernel. It comes a fixed delay after the last of the nodes that it depends on, so
 * the graph as recorded replays exactly. docs/prediction.md lists the dependencies. */
#ifndef ANALYSIS_PATH_GRAPH_H
#define ANALYSIS_PATH_GRAPH_H

#include "analysis/names/classes.h"
#include "base/intern.h"
#include "base/map.h"
#include "trace/read/scan.h"

/* What a node's delay is spent on. */
enum spent {
    SPENT_NOTHING, /* it only joins others */
    SPENT_HOST,    /* code between calls */
    SPENT_IDLE,    /* its thread waits for something that a later node depends on */
    SPENT_CALL,    /* inside a CUDA or MPI call, and not waiting */
    SPENT_GAP,     /* GPU work is ready, and has not started */
    SPENT_WORK,
};

enum edge_kind {
    EDGE_ORDER, /* of a thread's moments, or from the start of work to its end */
    EDGE_LAUNCH,
    EDGE_STREAM,
    EDGE_EVENT,
    EDGE_DEFAULT_STREAM,
    EDGE_GRAPH,
    EDGE_INFERRED, /* GPU work that nothing but the times ties to other work */
    EDGE_HAND_OVER,
    EDGE_PARTNER,
    EDGE_QUEUE,
    /* The host waits for the GPU. */
    EDGE_SYNC,
    EDGE_COPY,
    EDGE_FREE,
    EDGE_KIND_COUNT
};

struct edge {
    uint32_t from;
    uint32_t next; /* into the same node */
    enum edge_kind kind;
};

struct node {
    int64_t time_ns, delay_ns;
    int64_t event; /* the call or the work that the delay belongs to; or 0 */
    int64_t bytes; /* of a copy */
    uint32_t type; /* of that event; in host code, of a sample there. Or 0 */
    uint32_t lane; /* on which the delay is shown */
    uint32_t first_edge;
    uint32_t last_edge; /* from the node that it came after; 0 if it depends on none */
    /* Where the thread was; for GPU work, when it launched it. */
    uint32_t context, stack;
    uint32_t unsampled_stack; /* of host code: what `stack` would be without CPU samples */
    uint32_t pause;           /* of host code */
    enum spent spent;
    bool is_seen;     /* host code whose stack was sampled, and not only that around it */
    bool is_work_end; /* a copy's time may also pass inside its call */
    bool is_communication;
    bool is_left_over;   /* work that was launched before the stretch */
    bool is_unexplained; /* its delay is far longer than such delays are */
};

/* The ranges that are open in a thread, as a tree: a range inside its parent. */
struct context {
    uint32_t parent, type;
};

/* A thread's time between two calls. */
struct pause {
    uint32_t call_types[2]; /* before and after; either may be 0 */
    int64_t next_call;      /* its event */
    bool follows_wait;      /* the thread has waited for the GPU since its last launch */
};

/* Times are by the clock of one process. */
struct path_span {
    int64_t from_ns, to_ns;
    uint32_t process; /* 0 for the first with GPU work */
};

/* Nodes, edges and pauses count from 1. */
struct graph {
    struct trace *trace;
    struct path_span span;
    ARRAY(struct node) nodes;
    ARRAY(struct edge) edges;
    ARRAY(struct pause) pauses;
    struct interner contexts;
    ARRAY(uint32_t) order; /* each node after all that it depends on */
    uint32_t end;          /* where the critical path ends; 0 if nothing happens in the span */
    int64_t *ahead_ns;     /* by process: how far its clock is */
    int64_t usual_gap_ns;  /* between kernels that were already queued */
    int64_t dropped_edges; /* that the times contradict */
    int64_t blind_waits;   /* of streams, for an event whose record is not in the run */
};

NEVER_NULL struct graph *graph_empty(struct trace *trace, struct path_span span);
void graph_free(struct graph *graph); /* it may be NULL */

uint32_t graph_add_node(struct graph *graph, struct node node);
/* Nothing is added for a `from` of 0. */
void graph_add_edge(struct graph *graph, uint32_t from, uint32_t to, enum edge_kind kind);
/* A node that comes with the later of two, either of which may be 0. */
uint32_t graph_join(struct graph *graph, uint32_t a, uint32_t b);
/* When the last of the nodes that it depends on came; INT64_MIN if there is none. */
int64_t graph_ready_ns(const struct graph *graph, uint32_t node);
uint32_t graph_context(struct graph *graph, uint32_t parent, uint32_t type);
/* Orders the nodes and sets their delays, once all edges are there. */
void graph_settle(struct graph *graph);

static inline struct node *graph_node(const struct graph *graph, uint32_t id) {
    return &graph->nodes.items[id];
}

static inline const struct context *graph_context_at(const struct graph *graph, uint32_t id) {
    return (const struct context *)(const void *)interner_key(&graph->contexts, id);
}

static inline const struct lane *graph_lane(const struct graph *graph, const struct node *node) {
    return trace_lane(graph->trace, node->lane);
}

static inline bool edge_holds_the_host(enum edge_kind kind) {
    return kind >= EDGE_SYNC;
}

#define graph_for_each_edge(item, graph, node)                                                     \
    for (struct edge *item = &(graph)->edges.items[(node)->first_edge];                            \
         (item) != (graph)->edges.items; (item) = &(graph)->edges.items[(item)->next])

/* The name of time that a thread spends outside calls, ranges and known lines. */
#define HOST_CODE "host code"

/* `known` keeps the answers by type. */
static inline enum call_class call_class_of_type(struct map *known, struct trace *trace,
                                                 uint32_t type) {
    int64_t *class = map_put(known, type);
    if (!*class)
        *class = call_class_of(trace_type(trace, type)->name) + 1;
    return (enum call_class)(*class - 1);
}

#endif
