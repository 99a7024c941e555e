/* Decides which processes are ranks, and what a process and a GPU are called. All is worked out
 * when a file is opened, so these cost a look-up. */
#ifndef TRACE_READ_IDENTITY_H
#define TRACE_READ_IDENTITY_H

#include "trace/read/reader.h"

/* Whether the process stands for a rank. A rank's launcher and child processes do not, though
 * they inherit its number. */
bool process_is_rank(const struct trace *trace, uint32_t process);
/* The number to show for it. UNKNOWN if it is no rank, or if other ranks have the same number, as
 * in a file that another tool has merged. */
int64_t process_rank(const struct trace *trace, uint32_t process);

/* "rank 1", else "process 4711", else its name. No two of a run are equal. The caller frees it. */
NEVER_NULL char *process_label(const struct trace *trace, uint32_t process);

/* "GPU 0", or "GPU 0 (rank 3)" where several have that number. No two of a run are equal. The
 * caller frees it. */
NEVER_NULL char *gpu_label(const struct trace *trace, uint32_t device);

/* For the reader, once it has checked the small tables. */
NEVER_NULL struct identity *identity_new(const struct trace *trace);
void identity_free(struct identity *identity); /* it may be NULL */

/* The ranks of the whole job, of which the run may hold only some; UNKNOWN if it does not say. */
int64_t job_size(const struct trace *trace);

#endif
