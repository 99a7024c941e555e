/* Tells warm-up from steady steps, slow steps from the others, and whether steps change over time.
 */
#ifndef ANALYSIS_LOOP_STEADINESS_H
#define ANALYSIS_LOOP_STEADINESS_H

#include "analysis/profile/steps.h"

/* Sets the warm-up and the blocks of steps that have been cut. There is at least one step. */
void steadiness_judge(struct steps *steps);
/* A sentence on a drift or a change of level, which the caller frees; NULL if there is none. The
 * step before and after it go to the last two arguments. */
char *steadiness_trend(const struct steps *steps, int64_t *first_ns, int64_t *later_ns);

#endif
