/* Compares the communication of two sides, and words what changed. */
#ifndef ANALYSIS_DIFF_COMMUNICATION_H
#define ANALYSIS_DIFF_COMMUNICATION_H

#include "analysis/diff/diff.h"

void diff_compare_communication(struct diff *diff, const struct diff_request *request);
/* Adds sentences to `story`, on who is late and on exposed communication, if either is news. */
void diff_tell_communication(const struct diff *diff, struct diff *story);
/* For a headline: "B waits for rank 1"; NULL if nobody new is late. The caller frees it. */
char *diff_late_headline(const struct diff *diff);

#endif
