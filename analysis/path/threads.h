/* A thread's moments: its calls, and between them the ends of ranges and of samples. */
#ifndef ANALYSIS_PATH_THREADS_H
#define ANALYSIS_PATH_THREADS_H

#include "analysis/path/builder.h"

/* Reads those threads of the process that make CUDA or MPI calls, and ties the calls to the GPU. */
void threads_read(struct builder *builder);

#endif
