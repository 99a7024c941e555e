/* Threads that take turns to feed a stream, as PyTorch's backward thread does with its caller. No
 * source records that, so it is inferred from their calls and from when they sleep. */
#ifndef ANALYSIS_PATH_HAND_OVERS_H
#define ANALYSIS_PATH_HAND_OVERS_H

#include "analysis/path/builder.h"

/* Of the process in hand. */
void hand_overs_add(struct builder *builder);

#endif
