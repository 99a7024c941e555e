/* Finds the bytes of a call that has succeeded. An argument that MPI ignores on this rank may hold
 * anything, so it is never looked at. */
#ifndef CAPTURE_INJECT_MPI_SIZES_H
#define CAPTURE_INJECT_MPI_SIZES_H

#include "capture/inject/mpi/call.h"

/* Of ARG_COUNT and ARG_TYPE. */
int64_t sizes_of_block(const struct call *call);
/* The rank's own block; for MPI_Alltoallv and MPI_Alltoallw, all that it sends. NONE for a barrier,
 * and for a communicator that is not known. */
int64_t sizes_of_collective(const struct call *call);

#endif
