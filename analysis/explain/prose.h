/* One run in plain sentences. */
#ifndef ANALYSIS_EXPLAIN_PROSE_H
#define ANALYSIS_EXPLAIN_PROSE_H

#include "analysis/profile/profile.h"

/* One line, for the top of the screen: on the step, where there is a loop. The caller frees the
 * text of each of these. */
NEVER_NULL char *overview_headline(const struct profile *profile);
/* A short paragraph on the whole run, which does not need the headline. */
NEVER_NULL char *overview_paragraph(const struct profile *profile);
/* How a recording was cut short inside a long call; NULL if it was not. */
char *overview_hang(const struct profile *profile);
/* Which rank holds the others up; NULL without ranks. */
char *overview_ranks(const struct profile *profile);
/* The same in a few words of the profile's, if that costs a tenth of the time; or NULL. */
const char *overview_late_brief(const struct profile *profile);

#endif
