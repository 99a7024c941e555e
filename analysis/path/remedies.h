/* The changes that people weigh, as changes to a plan. docs/prediction.md gives what each assumes.
 */
#ifndef ANALYSIS_PATH_REMEDIES_H
#define ANALYSIS_PATH_REMEDIES_H

#include "analysis/code/stacks.h"
#include "analysis/path/replay.h"

enum remedy {
    REMEDY_GRAPH,
    REMEDY_PINNED,
    REMEDY_NO_WAITS,
    REMEDY_BALANCE,
    REMEDY_NO_PROFILER,
    REMEDY_COUNT
};

/* How well the change turns out. */
enum outlook {
    OUTLOOK_LIKELY,
    OUTLOOK_WORST,
    OUTLOOK_BEST,
    OUTLOOK_COUNT
};

/* False if the graph has nothing that it applies to. */
bool remedy_apply(struct plan *plan, enum remedy remedy, enum outlook outlook,
                  struct stacks *stacks);

#endif
