/* What the Event panel says of an MPI call or a communication kernel. */
#ifndef TUI_PANELS_EVENT_COMM_H
#define TUI_PANELS_EVENT_COMM_H

#include "tui/model/state.h"

/* For that run's selected event: whom it waited for, its transfer and its partner. */
void event_comm_add_facts(struct viewer *viewer, struct sheet *sheet, int side);

#endif
