/* Moves the cursor between lanes and runs, and selects events. */
#ifndef TUI_MODEL_SELECT_H
#define TUI_MODEL_SELECT_H

#include "tui/model/state.h"

void select_side(struct viewer *viewer, int side);
void select_row(struct viewer *viewer, int row);
void select_lane(struct viewer *viewer, int node, int place, int side);
void select_node(struct viewer *viewer, int node, int side);
/* False if it has no heading among the lanes. */
bool select_process(struct viewer *viewer, int side, uint32_t process);
void select_nothing(struct viewer *viewer);
/* Selects the event and unfolds its lane, without panning or zooming. `twin` may be NULL. */
void select_event(struct viewer *viewer, int side, const struct event *event,
                  const struct event *twin);
/* Like select_event, but also pans to the event and shows the Event panel. */
void select_and_show(struct viewer *viewer, int side, const struct event *event);
void select_move(struct viewer *viewer, int rows);

#endif
