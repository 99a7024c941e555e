/* Empties perf's rings on a thread of its own. A ring holds a few hundredths of a second of
 * samples, and the recorder may pause for a second to read a large library's symbols. */
#ifndef CAPTURE_PERF_INBOX_H
#define CAPTURE_PERF_INBOX_H

#include "capture/perf_rings.h"

/* The rings must outlast it, and be drained by nobody else. NULL with errno. */
struct perf_inbox *perf_inbox_start(struct perf_rings *rings);
/* Readable when records wait. */
int perf_inbox_fd(const struct perf_inbox *inbox);
/* Hands over all records so far, those still in the rings too. */
void perf_inbox_take(struct perf_inbox *inbox, perf_record_fn *take, void *context);
void perf_inbox_stop(struct perf_inbox *inbox);

#endif
