/* Has workers find the critical path: that in view, to light up, and that of the steps, with any
 * prediction, for the Path panel. */
#ifndef TUI_MODEL_PATH_VIEW_H
#define TUI_MODEL_PATH_VIEW_H

#include "tui/model/state.h"

/* On a worker. The caller frees its `stacks`. */
struct model_source path_source(struct workspace *workspace, const struct results *results,
                                int side);
/* Call it for each frame. It asks for the path if that is lit, and the view has left the last. */
void path_follow_view(struct viewer *viewer);
/* Of the run that keys act on, for the results that are shown; or NULL, and then it is on its way.
 */
const struct prediction *path_prediction(struct viewer *viewer, const struct results *results);
/* `changes` is REGEX=FACTOR, or words such as "pinned"; "" for none. False, with a warning, if not.
 */
bool path_set_changes(struct viewer *viewer, const char *changes);
void path_forget(struct viewer *viewer);

#endif
