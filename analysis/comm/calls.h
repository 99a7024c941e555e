/* Reads each party's calls, and gives their operations to the channels. */
#ifndef ANALYSIS_COMM_CALLS_H
#define ANALYSIS_COMM_CALLS_H

#include "analysis/comm/channels.h"
#include "analysis/comm/parties.h"

/* Calls outside the window's range are only counted. False if cancelled. */
bool calls_read(struct comm *comm, const struct comm_types *types, struct channels *channels,
                struct extent window, const struct progress *progress, struct error *error);
/* The same for a comm that goes by samples. */
void calls_read_samples(struct comm *comm, const struct comm_types *types, struct extent window);

#endif
