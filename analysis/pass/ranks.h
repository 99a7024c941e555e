/* Splits each rank's time into work and communication. The collector of threads feeds it, and
 * stores its results. */
#ifndef ANALYSIS_PASS_RANKS_H
#define ANALYSIS_PASS_RANKS_H

#include "analysis/pass/collector.h"

NEVER_NULL struct ranks *ranks_new(struct pass *pass);
void ranks_free(struct ranks *ranks);
/* Takes kernels, graphs and ranges, and the samples of threads that call CUDA. */
void ranks_take(struct ranks *ranks, const struct visit *visit);
void ranks_finish(struct ranks *ranks);
void ranks_code(struct codec *codec, struct profile *profile);

#endif
