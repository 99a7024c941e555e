/* Sums the calls in a scope by operation and size, and by rank. */
#ifndef ANALYSIS_COMM_SUMS_H
#define ANALYSIS_COMM_SUMS_H

#include "analysis/comm/comm.h"
#include "analysis/profile/profile.h"

/* Fills the profile's `communication`, but for its span and its lateness. */
void comm_sum(const struct comm *comm, struct resolved_scope *resolved, struct names *names,
              struct profile *profile);

#endif
