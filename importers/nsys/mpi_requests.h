/* Ties the calls that post MPI requests to those that complete them, in bounded memory. */
#ifndef IMPORTERS_NSYS_MPI_REQUESTS_H
#define IMPORTERS_NSYS_MPI_REQUESTS_H

#include "importers/nsys/state.h"

/* What a call does with a request, and what is needed of its event. */
enum request_use {
    REQUEST_POSTED,    /* the event, which is written once its correlation is known */
    REQUEST_PREPARED,  /* the times, and the type, value and attributes that each start gets */
    REQUEST_STARTED,   /* the lane and the start */
    REQUEST_COMPLETED, /* the start and the correlation */
};

struct mpi_requests {
    struct nsys *nsys;
    struct sorter *uses; /* NULL until the first */
};

void mpi_requests_add(struct mpi_requests *requests, enum request_use use, int64_t handle,
                      const struct new_event *event);
/* Writes the posting events, and frees all. */
void mpi_requests_finish(struct mpi_requests *requests);

#endif
