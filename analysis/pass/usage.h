/* What a run is written with, and how it uses that. It judges by the rows with the most time and by
 * the run's first types and frames, so its cost does not grow with the run. Internal to findings.
 */
#ifndef ANALYSIS_PASS_USAGE_H
#define ANALYSIS_PASS_USAGE_H

#include "analysis/names/frameworks.h"
#include "analysis/pass/collector.h"

struct usage {
    enum framework framework; /* FRAMEWORK_CUDA also where several have a large share */
    bool is_compiled;         /* it runs kernels of torch.compile */
    bool replays_graphs;
    bool has_tensorflow, launches_by_driver;
};

/* It is worked out once, and holds as long as the profile. */
NEVER_NULL const struct usage *usage_of(struct pass *pass);
/* That of the event's own name, stack or range, and otherwise the run's. Its `id` may be 0. */
enum framework usage_framework_at(struct pass *pass, int64_t id);
/* By the kernel's name alone: FRAMEWORK_CUDA for one of the user's own, or of a library. */
enum framework usage_framework_of_kernel(struct pass *pass, const struct event_type *kernel);

#endif
