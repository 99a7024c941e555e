/* Follows how the program builds its CUDA graphs, from CUPTI's callbacks alone: asking the driver
 * inside a callback is not allowed. Nothing here runs when a graph is launched. */
#ifndef CAPTURE_INJECT_GRAPHS_H
#define CAPTURE_INJECT_GRAPHS_H

#include "capture/inject/libcupti.h"

void graphs_enable(CUpti_SubscriberHandle subscriber);
/* False for a callback that is not about graphs. */
bool graphs_handle(CUpti_CallbackId id, const CUpti_ResourceData *resource);

/* Around a call that clones a graph, or instantiates it, which clones it too. */
void graphs_begin_cloning(bool is_executable);
void graphs_end_cloning(bool succeeded);
/* After a call that took nodes or edges out of a graph. */
void graphs_note_removal(void);

#endif
