/* What an MPI or NCCL call does, by its name. */
#ifndef ANALYSIS_NAMES_OPERATIONS_H
#define ANALYSIS_NAMES_OPERATIONS_H

#include <stdbool.h>
#include <stdint.h>

enum flow {
    FLOW_NONE,  /* no communication: a file call, MPI_Finalize */
    FLOW_INIT,  /* after it, counts start from 0 */
    FLOW_LOCAL, /* it waits for nobody: MPI_Start */
    FLOW_OTHER, /* whom it waits for is not recorded: a one-sided call */
    FLOW_COMPLETE,
    FLOW_SEND,
    FLOW_RECEIVE,
    FLOW_EXCHANGE, /* both */
    /* Collectives, by who needs whom. */
    FLOW_ALL,
    FLOW_FROM_ROOT,
    FLOW_TO_ROOT,
    FLOW_NEIGHBOURS, /* some of the members, and it is not recorded which */
};

/* How a collective's bytes turn into bandwidths. */
enum volume {
    VOLUME_PLAIN,
    VOLUME_ALL_REDUCE,
    VOLUME_SHARES, /* each member has a block of that size */
    VOLUME_COUNT
};

struct operation {
    enum flow flow;
    enum volume volume;
    bool is_posted;  /* another call completes it */
    bool is_uniform; /* all members give the same size */
    bool is_poll;    /* a test or a probe, with which a rank may wait before it receives */
};

/* Takes "MPI_Isend", "started MPI_Send_init", "ncclAllReduce". */
struct operation operation_of(const char *name);

static inline bool flow_is_collective(enum flow flow) {
    return flow >= FLOW_ALL;
}

/* The factors from the rate of one rank's bytes to the algorithm's bandwidth, and from that to the
 * bus bandwidth, which is the one to compare with a link. */
double volume_factor(enum volume volume, int64_t ranks);
double bus_factor(enum volume volume, int64_t ranks);

#endif
