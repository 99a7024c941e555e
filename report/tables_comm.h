/* The tables of communication and of ranks. The caller frees each. */
#ifndef REPORT_TABLES_COMM_H
#define REPORT_TABLES_COMM_H

#include "report/json.h"
#include "report/tables.h"

/* By operation and size: summed over the ranks, or for the average one. Of a loop's steady profile
 * the second gives the figures of one step. Items: `struct comm_row`. */
NEVER_NULL struct table *table_of_comm_sums(const struct profile *profile);
NEVER_NULL struct table *table_of_communication(const struct profile *profile);
/* The rows that moved by at least `least_ns`. Items: `struct comm_diff_row`. */
NEVER_NULL struct table *table_of_diff_communication(const struct diff *diff, int64_t least_ns);
/* The average rank's time in MPI and outside it, in one profile or two. It is what stands for the
 * split of the time in a job without GPU work, and has no rows if a profile has no communication.
 */
NEVER_NULL struct table *table_of_rank_time(const struct profile *const *profiles, int count);
/* Items: `struct rank_time`. With `latest_first` it is sorted so. */
NEVER_NULL struct table *table_of_ranks(const struct report_run *run, bool latest_first);

/* The times, the lateness and the matching, as keys of the open object. */
void json_communication(struct json *json, const struct report_run *run);

#endif
