/* Names the kernel, call, range, function or line behind the change in a part of the time. */
#ifndef ANALYSIS_DIFF_CAUSES_H
#define ANALYSIS_DIFF_CAUSES_H

#include "analysis/diff/diff.h"

/* Of the causes that add up to the part, the one that makes much of its change; or NULL. */
const struct diff_cause *diff_main_cause(const struct diff_part *part);
/* `, mostly inside "exchange", at solver.cu:61`; nothing where no cause stands out. */
void diff_add_causes(struct buffer *text, const struct diff *diff, enum part part);
/* Sets each part's remark. */
void diff_remark_on_parts(struct diff *diff);

#endif
