/* A test double for the recorders of a job: it writes the spools of a made-up training loop, step
 * by step, and they count as live for as long as the test's parent process runs. */
#ifndef TESTS_SUPPORT_RECORDING_H
#define TESTS_SUPPORT_RECORDING_H

#include "base/alloc.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    /* Each MPI and NCCL operation is its channel's only one in a step. A blocking one has this many
     * bytes plus the step's number. */
    RECORDING_BYTES = 1000,
    RECORDING_CHANNELS = 6, /* of a rank */
};

struct recording_plan {
    int ranks;    /* 1 writes PATH.spool; more write PATH/rankN.db.spool */
    int launches; /* in a step */
    int64_t launch_ns;
    int window_steps; /* it is recorded and not for so many steps by turns; 0 for no windows */
    uint64_t seed;
};

NEVER_NULL struct recording *recording_start(const char *path, struct recording_plan plan);
/* Writes that many more steps. Returns the events written so far. */
int64_t recording_add(struct recording *job, int steps);
void recording_set_launch_ns(struct recording *job, int64_t ns);
void recording_free(struct recording *job);

#endif
