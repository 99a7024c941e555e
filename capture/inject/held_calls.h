/* Counts the MPI operations that lie outside the capture windows, and writes the others. One with a
 * request is held back until that ends, which tells whether it took place, and with whom. */
#ifndef CAPTURE_INJECT_HELD_CALLS_H
#define CAPTURE_INJECT_HELD_CALLS_H

#include "capture/inject/tally.h"

enum {
    HELD_CALL_BUCKETS = 4096
};

struct held_table {
    struct held_call *buckets[HELD_CALL_BUCKETS]; /* by the request's id */
    size_t count;
};

/* A zeroed one is empty. */
struct held_calls {
    struct held_table open;       /* calls and starts that are not written yet */
    struct held_table persistent; /* the calls that made them, which are */
};

/* For every SPOOL_MPI_CALL and SPOOL_MPI_REQUEST. */
void held_calls_take(struct held_calls *held, const struct spool_record *record,
                     const struct spool_windows *windows, struct tally *tally,
                     struct spool_output *output);
/* Writes those whose requests are open, once a window has begun. */
void held_calls_write(struct held_calls *held, struct spool_output *output);

#endif
