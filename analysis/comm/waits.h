/* Splits matched calls into waiting for a partner and transfer. */
#ifndef ANALYSIS_COMM_WAITS_H
#define ANALYSIS_COMM_WAITS_H

#include "analysis/comm/channels.h"

/* Whether its members are one operation, and none ends before what it needs has started. */
bool meeting_is_possible(const struct comm *comm, const struct meeting *meeting);
/* Sets every call's `wait_ns`, `cause` and `transfer_ns`. Meetings may have been dissolved. */
void waits_find(struct comm *comm, const struct meeting_list *meetings);

#endif
