/* The dependencies that only the times show, and the delays that nothing explains. */
#ifndef ANALYSIS_PATH_INFERENCE_H
#define ANALYSIS_PATH_INFERENCE_H

#include "analysis/path/builder.h"

/* Of the process in hand: waits that do not say what they are for, and a full launch queue. */
void infer_waits(struct builder *builder);
/* Of all processes: work that started as other work on its GPU ended. */
void infer_work_order(struct builder *builder);
/* Once the graph is settled. */
void mark_unexplained(struct builder *builder);

#endif
