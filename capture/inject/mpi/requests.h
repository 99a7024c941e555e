/* Gives each request an id, and records which call starts, completes or frees it. From any thread.
 */
#ifndef CAPTURE_INJECT_MPI_REQUESTS_H
#define CAPTURE_INJECT_MPI_REQUESTS_H

#include "capture/inject/mpi/call.h"

enum {
    FEW_REQUESTS = 16
};

/* What must be kept across a call that takes requests, since it overwrites their handles. */
struct request_list {
    size_t count;
    int64_t last_id; /* a request with a higher one was made during the call, by another thread */
    void *handles;
    void *allocated; /* where the room below is too small */
    word room[FEW_REQUESTS * (1 + MOST_STATUS_BYTES / sizeof(word))];
};

/* After a call that has made a request. With `receives`, its status will describe a message. */
void requests_add(struct call *call, bool receives);
/* Around a call with ARG_REQUESTS. The first supplies statuses where the program wants none. */
void requests_before(struct call *call, struct request_list *list);
void requests_after(struct call *call, struct request_list *list);

#endif
