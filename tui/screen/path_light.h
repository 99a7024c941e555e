/* Lights up the critical path in a row that has been drawn, and dims the rest. */
#ifndef TUI_SCREEN_PATH_LIGHT_H
#define TUI_SCREEN_PATH_LIGHT_H

#include "tui/screen/pane.h"

void path_light_row(const struct pane *pane, int index);

#endif
