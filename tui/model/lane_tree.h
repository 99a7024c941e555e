/* Builds the tree of lanes from the traces. */
#ifndef TUI_MODEL_LANE_TREE_H
#define TUI_MODEL_LANE_TREE_H

#include "tui/model/lanes.h"

/* Takes over the folds and pins of `before`, which may be NULL. Make a plan next. */
void lane_tree_build(struct lanes *lanes, struct trace *const *traces, int run_count,
                     const struct lanes *before);
/* Moves a process to the top, and has the next plan unfold it first. */
void lane_tree_feature(struct lanes *lanes, int node);
void lane_tree_free(struct lanes *lanes);

#endif
