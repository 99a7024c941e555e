/* The nodes of a process's GPU work, with the order of each stream and of each CUDA graph. */
#ifndef ANALYSIS_PATH_GPU_WORK_H
#define ANALYSIS_PATH_GPU_WORK_H

#include "analysis/path/builder.h"

/* Sets the builder's `from_ns`, `operations`, `by_call` and `work_ends`. */
void gpu_work_read(struct builder *builder);
/* Sorts nodes by their time. */
void nodes_sort(const struct graph *graph, struct node_list *nodes);

#endif
