/* The map of ranks by steps. A line is a rank or a band of ranks, and a column one step or several.
 * A cell shows the latest rank in it, or else how long its ranks waited. */
#ifndef TUI_PANELS_RANK_MAP_H
#define TUI_PANELS_RANK_MAP_H

#include "tui/model/state.h"

/* Takes at most `rows` lines and one for the axis. Each line gets a TARGET_CUSTOM with no item.
 * Returns the line of the latest rank. The run's grid must have columns. */
int rank_map_add(struct viewer *viewer, struct sheet *sheet, int side, int rows);
void rank_map_add_key(struct sheet *sheet);
/* These move the cursor's column. */
void rank_map_move(struct viewer *viewer, int side, int direction);
void rank_map_click(struct viewer *viewer, int side, int x);
/* Goes to the step and the rank of the line's cell in that column. */
void rank_map_open(struct viewer *viewer, struct target target);

#endif
