/* Runs a graph again with other delays. */
#ifndef ANALYSIS_PATH_REPLAY_H
#define ANALYSIS_PATH_REPLAY_H

#include "analysis/path/graph.h"

/* What is to be different. Both arrays are by node. */
struct plan {
    const struct graph *graph;
    int64_t *delays_ns;
    bool *skips_wait; /* its call does not wait for the GPU */
};

/* When each node comes, and by which edge. */
struct timing {
    const struct graph *graph;
    int64_t *times_ns;
    uint32_t *last_edges;
};

struct plan plan_unchanged(const struct graph *graph);
void plan_free(struct plan *plan);
void plan_scale(struct plan *plan, uint32_t node, double factor);

struct timing timing_recorded(const struct graph *graph);
/* It starts with empty queues. A host that was far ahead of the GPU would otherwise keep that lead,
 * however fast the GPU became. So compare a replay only with another. */
struct timing timing_replayed(const struct plan *plan);
void timing_free(struct timing *timing);

/* How much later the node could come without delaying the graph's end; UNKNOWN if the end does not
 * depend on it. */
int64_t graph_slack_ns(const struct graph *graph, uint32_t node);

#endif
