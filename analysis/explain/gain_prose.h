/* What following a finding's advice would gain, in words. */
#ifndef ANALYSIS_EXPLAIN_GAIN_PROSE_H
#define ANALYSIS_EXPLAIN_GAIN_PROSE_H

#include "analysis/profile/finding.h"
#include "analysis/profile/profile.h"
#include "base/units.h"

/* Whether they are ranked by their gains, as some are known. */
bool findings_have_gains(const struct finding_list *findings);
/* What stands beside its title: "1.20 ms", "≤1.20 ms", "no gain" or "?"; or else its time at stake.
 */
struct quantity finding_figure(const struct finding *finding, bool by_gain);
/* Its advice, with any range of the gain after it; or that it would gain nothing. The caller frees
 * it. */
NEVER_NULL char *finding_advice_text(const struct finding *finding);

/* Names the host code that holds up a loop, unless a finding on the GPU's idle time does. Otherwise
 * NULL. The caller frees it. */
char *host_code_text(const struct profile *profile);

#endif
