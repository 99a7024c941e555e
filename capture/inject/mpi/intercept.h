/* Passes an MPI call on, and records it. */
#ifndef CAPTURE_INJECT_MPI_INTERCEPT_H
#define CAPTURE_INJECT_MPI_INTERCEPT_H

#include "capture/inject/mpi/call.h"

typedef int mpi_any_fn(word, word, word, word, word, word, word, word, word, word, word, word,
                       word);

/* Returns the function's result, and leaves errno as the function did. */
int mpi_intercept(const struct mpi_function *function, word arguments[MOST_ARGUMENTS]);

#endif
