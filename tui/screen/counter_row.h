/* Draws a row of a counter: its level as a graph, or the reasons for throttling in words. */
#ifndef TUI_SCREEN_COUNTER_ROW_H
#define TUI_SCREEN_COUNTER_ROW_H

#include "tui/screen/pane.h"

void counter_row_draw(struct pane *pane, const struct lane_node *node, uint32_t track);

#endif
