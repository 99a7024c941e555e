/* Tells which findings of a loop belong to a few slow steps, and not to the usual one. */
#ifndef ANALYSIS_LOOP_UNEVEN_FINDINGS_H
#define ANALYSIS_LOOP_UNEVEN_FINDINGS_H

#include "analysis/pass/walk.h"

/* Adds a sentence to each such finding of `loop->steady`. The loop's slow steps are known. */
bool uneven_findings_mark(struct pass *pass, struct loop *loop, struct error *error);

#endif
