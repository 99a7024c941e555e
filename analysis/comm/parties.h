/* Finds who communicates in a run, and by which types of event. */
#ifndef ANALYSIS_COMM_PARTIES_H
#define ANALYSIS_COMM_PARTIES_H

#include "analysis/comm/comm.h"

#define CALL_LANES (LANE_BIT(LANE_SPANS) | LANE_BIT(LANE_RANGES) | LANE_BIT(LANE_STREAM))

/* Each is by type id, and NULL if the run has no such type. */
struct comm_types {
    bool *calls;   /* MPI calls and communication kernels */
    bool *kernels; /* the second alone */
    bool *nccl;    /* NCCL's own ranges */
    bool *samples; /* inside MPI */
};

/* Also sets the comm's `compute_types`. */
struct comm_types comm_types_find(struct comm *comm);
void comm_types_free(struct comm_types *types);
/* Lists those with any of `types->calls`; or all ranks, if the comm goes by samples. */
void parties_find(struct comm *comm, const struct comm_types *types);

/* "rank 1", or "GPU 2" for one of several in a process. The caller frees it. */
NEVER_NULL char *party_label(const struct comm *comm, const struct party *party);

#endif
