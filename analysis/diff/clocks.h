/* Compares the clocks at which two sides ran their kernels. */
#ifndef ANALYSIS_DIFF_CLOCKS_H
#define ANALYSIS_DIFF_CLOCKS_H

#include "analysis/diff/diff.h"

/* Sets `clock_mhz`, and adds a sentence to the story if they differ by more than the threshold. */
void diff_tell_clocks(struct diff *diff, const struct diff_request *request);

#endif
