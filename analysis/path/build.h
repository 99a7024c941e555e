/* Reads a stretch of a run into a graph. */
#ifndef ANALYSIS_PATH_BUILD_H
#define ANALYSIS_PATH_BUILD_H

#include "analysis/code/stacks.h"
#include "analysis/comm/comm.h"
#include "analysis/path/graph.h"

/* `comm` holds at least the calls of the span. NULL if cancelled. The trace must outlive it. */
struct graph *graph_build(struct stacks *stacks, const struct comm *comm, struct path_span span,
                          const struct progress *progress, struct error *error);

#endif
