/* How long each rank waited in each step, and how late it was. */
#ifndef ANALYSIS_COMM_GRID_H
#define ANALYSIS_COMM_GRID_H

#include "analysis/comm/comm.h"
#include "analysis/profile/steps.h"

/* The time to look at: some steps, or else a range, which is cut into equal slices. */
struct periods {
    const struct steps *steps; /* or NULL */
    int64_t first_step, last_step;
    uint32_t process; /* by whose clock the times are; 0 for the first rank's */
    int64_t from_ns, to_ns;
};

struct grid_column {
    int64_t start_ns, end_ns;
    int64_t length_ns;              /* without what was not recorded */
    int64_t first_step, step_count; /* 0 steps for a slice */
};

struct grid_cell {
    int64_t exposed_ns, wait_ns; /* as in struct comm_time */
    /* How much less it waited than the typical rank, as far as it spent less time in communication
     * too. The second rests on no clock, and is not raised by a slow link. */
    int64_t late_ns;
};

/* Of one party, in all columns. */
struct grid_row {
    int64_t late_ns, exposed_ns, unknown_ns;
    int64_t caused_ns;          /* others' exposed waits for it */
    const struct call *longest; /* of those; or NULL */
};

struct grid {
    ARRAY(struct grid_column) columns;
    size_t parties;
    struct grid_row *rows;
    struct grid_cell *cells;
    int64_t span_ns;
};

/* Consecutive steps share a column where they are more than `most_columns`. With `resolved`, only
 * the time in that scope counts. */
struct grid grid_new(const struct comm *comm, const struct periods *periods, size_t most_columns,
                     const struct resolved_scope *resolved);
void grid_free(struct grid *grid);

static inline struct grid_cell *grid_at(const struct grid *grid, size_t party, size_t column) {
    return &grid->cells[party * grid->columns.count + column];
}

#endif
