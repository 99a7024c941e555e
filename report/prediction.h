/* The critical path and a prediction, as tables and as a page. */
#ifndef REPORT_PREDICTION_H
#define REPORT_PREDICTION_H

#include "analysis/path/prediction.h"
#include "report/sections.h"

/* Items: `struct path_row`. With steps, it also gives the time in one. */
NEVER_NULL struct table *table_of_path(const struct path_sum *path, int64_t step_count);
/* The path as it is beside the predicted one, for one step where they are of steps. Items: the
 * same. */
NEVER_NULL struct table *table_of_paths(const struct prediction *prediction, size_t limit);
void prediction_print(struct page *page, const struct prediction *prediction,
                      const struct profile *profile, struct report_length length);

#endif
