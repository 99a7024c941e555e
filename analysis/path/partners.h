/* Makes each MPI call and communication kernel depend on the partners that it needs. */
#ifndef ANALYSIS_PATH_PARTNERS_H
#define ANALYSIS_PATH_PARTNERS_H

#include "analysis/comm/comm.h"
#include "analysis/path/builder.h"

/* Sets the graph's `ahead_ns`. Call it before any process is read. */
void partners_set_clocks(struct graph *graph, const struct comm *comm);
void partners_add(struct builder *builder, const struct comm *comm);

#endif
