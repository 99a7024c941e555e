/* Bounds how much of a figure a run's lacks may hide. */
#ifndef ANALYSIS_DIFF_LEEWAY_H
#define ANALYSIS_DIFF_LEEWAY_H

#include "analysis/diff/diff.h"

enum measure {
    MEASURE_WALL,
    MEASURE_ACTIVE,
    MEASURE_KERNEL_SUM,
    MEASURE_SELECTED,
    MEASURE_MEAN_STEP, /* for these two, both runs have loops */
    MEASURE_MEDIAN_STEP,
};

/* Of one run, with no `run` set. The run that it is compared with shows what work like its own
 * costs, and how much of it to expect. The sentence is the profile's, or static. */
struct leeway leeway_of(const struct profile *own, const struct profile *other,
                        enum measure measure);
/* Whether the run's window is whole, and only holds less work than the other's. */
bool leeway_is_of_less_work(const struct leeway *leeway);

#endif
