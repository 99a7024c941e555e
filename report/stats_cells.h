/* Cells that several reports of `cuview stats` share. */
#ifndef REPORT_STATS_CELLS_H
#define REPORT_STATS_CELLS_H

#include "report/tables.h"

/* A table that starts with a share, a total time, a count and the spread of the times. */
struct table *stats_sum_table(const char *count_key, const struct column *rest, size_t rest_count);
void stats_start_sum(struct table *table, const struct distribution *time);
/* Fills in each row's share of the total, and sorts by it. */
struct table *stats_finish_sums(struct table *table);

/* The mean, median, least, greatest and standard deviation. */
void stats_put_spread(struct table *table, const struct distribution *of);
/* A call loses a four-digit version, and a range gets its domain and a colon, as in nsys. */
void stats_put_name(struct table *table, const struct report_run *run, uint32_t type);
void stats_put_size(struct table *table, const int64_t size[3]);
const char *stats_style_name(enum event_style style); /* NULL unless it is an NVTX range's */

#endif
