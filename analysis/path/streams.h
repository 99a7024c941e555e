/* Follows what a process has queued on each stream, call by call, as the driver would. */
#ifndef ANALYSIS_PATH_STREAMS_H
#define ANALYSIS_PATH_STREAMS_H

#include "analysis/path/builder.h"
#include "trace/dependency.h"

NEVER_NULL struct streams *streams_new(struct builder *builder);
void streams_free(struct streams *streams);
/* Of a LANE_STREAM or a LANE_STREAM_SYNC. */
uint32_t streams_index(struct streams *streams, const struct lane *lane);

/* Queues an operation. Work then depends on what its stream was told to wait for. */
void streams_queue(struct streams *streams, const struct operation_node *operation);
/* Queues all that a graph launch ran, from `first` on, as one. */
void streams_queue_graph(struct streams *streams, const struct operation_node *first);

/* These give the node with which what has been queued is done, or 0. The last two are guesses, and
 * leave out what was not done by `end_ns`. */
uint32_t streams_of_target(struct streams *streams, const struct wait_target *target);
uint32_t streams_of_devices(struct streams *streams, int64_t end_ns);
uint32_t streams_of_lane(struct streams *streams, uint32_t lane, int64_t end_ns);

#endif
