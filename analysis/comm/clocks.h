/* Works out how far the ranks' clocks differ, from this: no operation ends before those that it
 * needs have started. */
#ifndef ANALYSIS_COMM_CLOCKS_H
#define ANALYSIS_COMM_CLOCKS_H

#include "analysis/comm/channels.h"

/* Sets each party's `clock`, the comm's `offsets`, and what its `matching` says of them. There is
 * a clock for each host, or else for each process. */
void clocks_fit(struct comm *comm, const struct meeting_list *meetings, bool by_process);

/* Whether no member of this collective can end before all have started. */
bool call_synchronizes(const struct comm *comm, const struct call *call);

#endif
