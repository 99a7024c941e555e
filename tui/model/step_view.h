/* The runs' loops as the viewer knows them, and putting a step of each on the screen. */
#ifndef TUI_MODEL_STEP_VIEW_H
#define TUI_MODEL_STEP_VIEW_H

#include "tui/model/state.h"

/* Shows these steps, by side, lined up on their starts. A run without one has it zeroed. */
void step_view_show(struct viewer *viewer, const struct step *steps, bool keeps_scale);
/* Shows a typical step, if every run has a loop. */
bool step_view_show_typical(struct viewer *viewer);
/* The step last gone to, while it is on the screen and wide enough to see; or NULL. */
const struct step *step_view_current(const struct viewer *viewer, int side);

#endif
