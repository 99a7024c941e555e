/* Takes a spool's records of calls and GPU work, and at the end closes the calls left open. */
#ifndef IMPORTERS_SPOOL_GPU_H
#define IMPORTERS_SPOOL_GPU_H

#include "importers/spool/state.h"

/* A process's first calls of this length tell which threads are the driver's. */
enum {
    SLOW_CALL_NS = 1000000,
    MAX_SLOW_CALLS = 1024,
};

void spool_take_gpu(struct spool *spool, const struct spool_item *item);
void spool_finish_gpu(struct spool *spool);

#endif
