/* Follows a recording in progress, as a rule within a fifth of a core. A long
 * one comes by its newest stretch while it is followed, and whole once it is paused. */
#ifndef TUI_MOVES_LIVE_H
#define TUI_MOVES_LIVE_H

#include "tui/model/state.h"

void live_begin(struct viewer *viewer);
void live_toggle_following(struct viewer *viewer);
void live_trigger(struct viewer *viewer);
void live_notice_move(struct viewer *viewer);
int live_timeout_ms(struct viewer *viewer);
void live_poll(struct viewer *viewer);

#endif
