/* Follows threads exactly, and samples their functions, through perf events. */
#ifndef CAPTURE_PERF_H
#define CAPTURE_PERF_H

#include "capture/perf_rings.h"
#include "capture/tasks.h"

/* The arguments are those of perf_rings_open. NULL with errno. */
struct perf *perf_open(int64_t pid, struct perf_options options);
int perf_fd(const struct perf *perf);         /* readable when perf_step is due */
void perf_switch(struct perf *perf, bool on); /* as perf_rings_switch */
/* Passes on what happened before `until_ns`, in order. Each CPU's records come separately, so
 * leave a margin for those still on their way. */
void perf_step(struct perf *perf, struct tasks *tasks, int64_t until_ns);
void perf_close(struct perf *perf);
/* Why perf_open failed with this errno, and what would help. The caller frees it. */
NEVER_NULL char *perf_explain(int cause);

#endif
