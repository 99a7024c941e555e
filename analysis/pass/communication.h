/* The collector of a profile's `communication`. It takes no events from the walk. */
#ifndef ANALYSIS_PASS_COMMUNICATION_H
#define ANALYSIS_PASS_COMMUNICATION_H

#include "analysis/pass/collector.h"

extern const struct collector communication_collector;

/* The matches of the whole run, which are made once for a pass and those that it starts. NULL if
 * cancelled. */
const struct comm *pass_comm(struct pass *pass, struct error *error);

#endif
