/* A run's communication in plain sentences. The caller frees the text of each. */
#ifndef ANALYSIS_EXPLAIN_COMM_PROSE_H
#define ANALYSIS_EXPLAIN_COMM_PROSE_H

#include "analysis/profile/profile.h"

/* How much of it is exposed, hidden and waiting; NULL if the profile has none. */
char *comm_time_text(const struct profile *profile);
/* What was not matched, and what was paired by name; NULL if there is nothing to say. */
char *comm_matching_text(const struct communication *communication);
/* How the ranks' clocks were treated; NULL if they have one. */
char *comm_clock_text(const struct profile *profile);

extern const char comm_clock_caveat[]; /* for ranks of which nothing was matched */

#endif
