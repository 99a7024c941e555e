/* Has a worker match the runs' communication, the first time that a panel or a key needs it. */
#ifndef TUI_MODEL_MATCHES_H
#define TUI_MODEL_MATCHES_H

#include "tui/model/state.h"

/* Whether the whole runs' results tell of any communication. */
bool matches_exist(const struct viewer *viewer);
/* Of one run; or NULL, and then they are on their way if there are any. */
const struct run_matches *matches_get(struct viewer *viewer, int side);
/* Calls `then` once they are there. Keys that are typed meanwhile wait. */
void matches_await(struct viewer *viewer, void (*then)(struct viewer *));
void matches_forget(struct viewer *viewer);

#endif
