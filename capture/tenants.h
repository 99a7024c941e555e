/* Tells the job's processes on a GPU from those of other jobs. */
#ifndef CAPTURE_TENANTS_H
#define CAPTURE_TENANTS_H

#include "base/map.h"

/* Of one GPU. A zeroed one, given the first two, knows of no process. */
struct tenants {
    const char *spool; /* this recorder's, as an absolute path */
    bool is_job;       /* other ranks have their spools beside it */
    struct map own;    /* the pids that have told this recorder that they use the GPU */
    struct map kin;    /* other pids that were found to be the job's */
    int64_t last_excess;
};

/* How many of the driver's pids are certainly of other jobs; or UNKNOWN. */
int64_t tenants_count_others(struct tenants *tenants, const int64_t *pids, size_t count);
void tenants_free(struct tenants *tenants);

#endif
