/* Holds back the ranges that begin outside the capture windows. One that ends before the next
 * window is forgotten, or counted if it is an operation of NCCL's. */
#ifndef CAPTURE_INJECT_HELD_RANGES_H
#define CAPTURE_INJECT_HELD_RANGES_H

#include "capture/inject/tally.h"

enum {
    MOST_HELD_RANGES = 4096,
    PAYLOAD_SLOTS = 64,
};

/* A zeroed one is empty. */
struct held_ranges {
    struct held_range {
        struct spool_record *start, *payload; /* the second may be NULL */
    } items[MOST_HELD_RANGES];                /* in the order in which they began */
    size_t count;
    struct spool_record payloads[PAYLOAD_SLOTS]; /* waiting for their ranges; kind 0 for none */
    size_t payload_count;
};

/* For every payload and mark, and both ends of every range. It writes those that are wanted. */
void held_ranges_take(struct held_ranges *held, const struct spool_record *record,
                      const struct spool_windows *windows, struct tally *tally,
                      struct spool_output *output);
/* Writes the starts of all that are open, once a window has begun. */
void held_ranges_write(struct held_ranges *held, struct spool_output *output);

#endif
