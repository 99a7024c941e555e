/* Follows threads through /proc, where perf events are denied. Totals come out right, but a state
 * shorter than the interval is not seen, nor is a thread that lives less than that. */
#ifndef CAPTURE_POLLING_H
#define CAPTURE_POLLING_H

#include "capture/tasks.h"

/* A zeroed one is ready for polling_start. */
struct polling {
    struct map processes; /* the pids of the program and its descendants */
    struct map strangers; /* all others, as of the last search */
    int64_t last_ns, last_search_ns;
};

void polling_start(struct polling *polling, int64_t pid);
/* After a time without steps, of which nothing is to be said. */
void polling_resume(struct polling *polling);
/* Returns how long to wait before the next call, which grows with the number of threads. */
int64_t polling_step(struct polling *polling, struct tasks *tasks);
void polling_free(struct polling *polling);

#endif
