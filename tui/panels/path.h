/* The keys that lead to the Path panel. */
#ifndef TUI_PANELS_PATH_H
#define TUI_PANELS_PATH_H

#include "tui/model/state.h"

/* Opens the prompt with a prediction for the panel's row, or else for the selected event. */
void path_ask(struct viewer *viewer, struct target row);
/* Shows the prediction for what was typed after "predict". */
void path_predict(struct viewer *viewer, const char *changes);

#endif
