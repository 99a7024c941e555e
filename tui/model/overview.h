/* Reads how busy a run was over time: for the overview strip, and to choose the first view. */
#ifndef TUI_MODEL_OVERVIEW_H
#define TUI_MODEL_OVERVIEW_H

#include "tui/model/state.h"

/* Fills the run's `overview` for the columns of the strip. */
void overview_fill(struct viewer *viewer, int side, const struct zoom_grid *strip);
/* Adds how busy that part of a run was. */
void overview_sight(struct sightings *sightings, struct trace *trace, struct run_part part);
/* Where nearly all the GPU work is, without a long and nearly idle set-up. */
struct stretch overview_busiest(struct viewer *viewer, int side);
int64_t overview_first_kernel_ns(struct viewer *viewer, int side);

#endif
