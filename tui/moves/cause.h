/* Walks back along the critical path. */
#ifndef TUI_MOVES_CAUSE_H
#define TUI_MOVES_CAUSE_H

#include "tui/model/state.h"

/* To what the selected event waited for; with none, to the last event of the lit path in view. */
void cause_go_back(struct viewer *viewer);

#endif
