/* The two ways to show the viewer. Both take over the traces of `options`, and fill in its size and
 * colours themselves where they can. */
#ifndef TUI_SESSION_H
#define TUI_SESSION_H

#include "tui/viewer.h"

#include <stdio.h>

/* On the terminal, until the user quits. */
bool session_run(struct viewer_options options, struct error *error);

struct snapshot_request {
    const struct input_list *inputs;
    const struct progress *progress;
    FILE *timings;      /* gets a line for each frame; or NULL */
    int64_t started_ns; /* when opening the runs began */
};

/* Appends the screen as it stands after the inputs, and after all the work that they set off. */
bool session_snapshot(const struct viewer_options *options, const struct snapshot_request *request,
                      struct buffer *out, struct error *error);

#endif
