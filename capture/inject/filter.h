/* Keeps records from outside the wanted windows out of the spool. GPU work counts as inside
 * if it was launched inside, however late it ran. */
#ifndef CAPTURE_INJECT_FILTER_H
#define CAPTURE_INJECT_FILTER_H

#include "importers/spool/windows.h"

enum {
    FILTER_SPANS = 1024
};

/* A zeroed one passes everything. */
struct filter {
    struct spool_windows windows;
    /* The correlation ids of the calls in each of the latest windows. */
    struct correlation_span {
        size_t window;
        uint32_t first, count;
    } spans[FILTER_SPANS];
    size_t span_count;
    int64_t last_request; /* the highest id of an MPI request that has passed */
};

bool filter_passes(struct filter *filter, const struct spool_record *record);

#endif
