/* A simulated MPI job. In each step a rank works, exchanges a message around a ring, and joins an
 * MPI_Allreduce. Four ranks share a host, and each has a GPU of its own. */
#ifndef TESTS_SUPPORT_JOB_H
#define TESTS_SUPPORT_JOB_H

#include "trace/write/writer.h"

enum {
    JOB_RANKS_A_HOST = 4,
    JOB_WORK_NS = 1000000,
    JOB_MESSAGE_BYTES = 1 << 20,
    JOB_TRANSFER_NS = 100000,
    JOB_REDUCTION_NS = 20000,
};

struct job {
    int ranks, steps;
    bool has_no_gpu;
    /* What a rank does beyond its usual work, inside a range called "rebuild". NULL for nothing. */
    int64_t (*extra_ns)(int rank, int step);
    /* Of the second host. */
    int64_t clock_ahead_ns;
    int64_t slower_transfer_ns;
};

/* Adds the ranks from `first` on, and before `end`. */
void job_write(const struct job *job, int first, int end, struct writer *writer);

#endif
