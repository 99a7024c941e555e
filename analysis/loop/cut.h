/* Cuts a sequence into steps where a person would, and times them on the GPU's side. */
#ifndef ANALYSIS_LOOP_CUT_H
#define ANALYSIS_LOOP_CUT_H

#include "analysis/loop/repeats.h"
#include "analysis/profile/steps.h"

/* What the first and last launches of a sequence are. */
enum edges {
    EDGES_OF_PROGRAM,
    EDGES_CUT_SHORT, /* the recording may stop in mid-step */
    EDGES_OF_WINDOW, /* it may also start so */
};

void cut_by_repeat(struct sequence *sequence, const struct repeat *repeat, enum edges edges,
                   struct steps *steps);
/* A step begins at each launch of these types, which are indexed by id. */
void cut_by_types(struct sequence *sequence, const bool *types, struct steps *steps);

/* When the GPU has finished the launches from `first` up to `end`; UNKNOWN if there are none. */
int64_t cut_reach_of(struct sequence *sequence, int64_t first, int64_t end);

#endif
