/* The command with which Nsight Compute measures one launch. */
#ifndef ANALYSIS_PROFILE_NCU_COMMAND_H
#define ANALYSIS_PROFILE_NCU_COMMAND_H

#include "analysis/profile/profile.h"

/* For a shell. A launch before the steady steps gives way to the first like it in them. NULL if the
 * event is no kernel, or if cancelled. The caller frees it. */
char *ncu_command(struct trace *trace, const struct profile *profile, const struct event *kernel,
                  const struct progress *progress);
/* Why it may measure another launch, or needs changing, as a sentence; or NULL. */
const char *ncu_command_caveat(const struct profile *profile);

#endif
