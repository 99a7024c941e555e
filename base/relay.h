/* Hands fixed-size records, in order and in batches, to a consumer on a second thread. Short jobs
 * never start that thread, and where it cannot start, the consumer runs on the caller's. */
#ifndef BASE_RELAY_H
#define BASE_RELAY_H

#include "base/alloc.h"

#include <stdbool.h>

/* Returning false stops the relay: later records are dropped. */
typedef bool relay_consumer(void *context, const void *records, size_t count);

NEVER_NULL struct relay *relay_new(size_t record_size, size_t batch_records,
                                   relay_consumer *consume, void *context);
/* Room for the next record, to fill before the next call. */
NEVER_NULL void *relay_slot(struct relay *relay);
/* Whether the consumer is known to have stopped. */
bool relay_stopped(const struct relay *relay);
/* Waits until all is consumed, after which the consumer's data is the caller's again. */
void relay_drain(struct relay *relay);
/* Drops what has not been consumed. */
void relay_free(struct relay *relay);

#endif
