/* Goes from communication to the other rank's side of it. */
#ifndef TUI_MOVES_PARTNER_H
#define TUI_MOVES_PARTNER_H

#include "tui/model/state.h"

/* From a wait to the call that it waited for, and from any other MPI call to its partner. For
 * every other event it is jump_link. */
void partner_or_link(struct viewer *viewer);

#endif
