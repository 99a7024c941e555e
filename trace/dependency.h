/* What tells which GPU work waits for which, and the attributes under which a file keeps some of
 * it. The rest is a lane's `stream_kind`, the events of LANE_STREAM_SYNC, and trace_graph_edges. */
#ifndef TRACE_DEPENDENCY_H
#define TRACE_DEPENDENCY_H

#include "trace/model.h"

/* What an EVENT_API that waits or queries names, within its own process: an event, or a stream with
 * its context, or a context alone for a wait on the whole device. The rest is UNKNOWN, as all is
 * where the source does not tell. A query has it whether or not the work was done: see its result.
 *
 * A wait, on the host or by an EVENT_WAIT, is for the newest EVENT_RECORD of its process with that
 * `value` whose call began before its own. */
struct wait_target {
    int64_t context, stream; /* as in `struct lane`. A stream that ran nothing has no lane */
    int64_t event;           /* as the `value` of an EVENT_RECORD */
};

enum {
    WAIT_TARGET_ATTRIBUTES = 3 /* at most */
};

struct wait_target wait_target_unknown(void);
/* Lists what is known, and returns the count. */
size_t wait_target_to_attributes(const struct wait_target *target,
                                 struct attribute attributes[WAIT_TARGET_ATTRIBUTES]);
/* Other attributes are ignored. */
struct wait_target wait_target_from_attributes(const struct attribute *attributes, size_t count);

/* A copy or memset that a graph launched has its node as an attribute, as its `value` is bytes. */
struct attribute graph_node_to_attribute(int64_t node);
int64_t graph_node_from_attributes(const struct attribute *attributes,
                                   size_t count); /* or UNKNOWN */

/* By process, then `to`, then `from`: the order of trace_graph_edges. For qsort. */
int graph_edge_compare(const void *a, const void *b);

#endif
