/* Ties a CUDA call to the work that it launches or waits for. */
#ifndef ANALYSIS_PATH_CALLS_H
#define ANALYSIS_PATH_CALLS_H

#include "analysis/path/builder.h"

/* What a thread's next call depends on. */
struct caller {
    uint32_t lane; /* of the work that it last launched */
    uint32_t
        polled_from; /* the start of the first of its last calls, if those were failed queries */
    bool has_waited; /* since it last launched a kernel */
};

/* Queues the work that was launched before the span. Call it first. */
void calls_queue_left_over(struct builder *builder);
/* `start` is the node of its start. Returns that of its end. */
uint32_t calls_add(struct builder *builder, struct caller *caller, const struct event *call,
                   uint32_t start);

#endif
