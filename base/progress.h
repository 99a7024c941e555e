/* How long work says how far it is, and learns that it should stop. */
#ifndef BASE_PROGRESS_H
#define BASE_PROGRESS_H

#include "base/error.h"

#include <stdint.h>

struct progress {
    /* Returns false to cancel. `total` is 0 where it is not known. */
    bool (*update)(void *context, const char *stage, int64_t done, int64_t total);
    void *context;
};

/* Call every few thousand items. False, with an error, once cancelled. `progress` may be NULL. */
bool progress_step(const struct progress *progress, const char *stage, int64_t done, int64_t total,
                   struct error *error);

int64_t monotonic_ns(void);

#endif
