/* Keeps records from outside the wanted windows out of the spool. GPU work counts as inside
 * if it was launched inside, however late it ran. What a later window needs is held in memory. */
#ifndef CAPTURE_INJECT_FILTER_H
#define CAPTURE_INJECT_FILTER_H

#include "capture/inject/held_calls.h"
#include "capture/inject/held_ranges.h"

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
    uint32_t last_launch, last_work; /* correlation ids: the first from inside a window */
    struct held_ranges ranges;
    struct held_calls calls;
    struct tally tally;
    int64_t held_since_ns; /* the earliest time of what may be held; 0 for nothing */
};

/* Writes the record now, later or never. */
void filter_take(struct filter *filter, const struct spool_record *record,
                 struct spool_output *output);
/* Writes what is held, if a window has begun since and by this time. */
void filter_catch_up(struct filter *filter, int64_t time_ns, struct spool_output *output);
/* Whether no GPU work has come yet for the last launch inside a window, or for any after it. */
bool filter_awaits_work(const struct filter *filter);

#endif
