/* The profiles, the diff and the tables of the runs, or of a range of them, made on a worker. */
#ifndef TUI_MODEL_RESULTS_H
#define TUI_MODEL_RESULTS_H

#include "report/tables.h"
#include "tui/model/step_index.h"
#include "tui/model/workers.h"

enum row_table {
    ROWS_KERNELS,
    ROWS_COPIES,
    ROWS_CALLS,
    ROWS_RANGES,
    ROWS_TABLE_COUNT
};

enum run_table {
    RUN_TABLE_DEVICES,
    RUN_TABLE_RANKS,
    RUN_TABLE_THREADS,
    RUN_TABLE_FUNCTIONS,
    RUN_TABLE_OS_CALLS,
    RUN_TABLE_OVERHEAD,
    RUN_TABLE_COUNT
};

/* How the launches of two steps differ: a sentence for each of the largest changes. */
struct launch_change {
    const struct align_group *group;
    char *text;
};

struct launch_change_list {
    struct launch_change *items;
    size_t count, capacity;
};

/* A selected step as B, against its own run's typical step as A. */
struct step_contrast {
    int side; /* the run */
    struct profile *typical;
    struct diff *diff; /* NULL if there is no contrast */
    struct launch_change_list changes;
};

struct results {
    int users; /* a reference count, used only on the drawing thread */
    struct profile *profiles[SIDE_COUNT];
    struct diff *diff; /* NULL for one run */
    char *headline;
    struct step_index steps[SIDE_COUNT];       /* of the whole runs; millions come with the rows */
    bool has_rows;                             /* else there are no tables yet */
    struct table *rows[ROWS_TABLE_COUNT];      /* of the diff, with two runs */
    struct table *step_rows[ROWS_TABLE_COUNT]; /* the same for one step, if they have a step */
    struct table *communication[2];            /* of all that they cover, and of one step */
    struct table *of_run[SIDE_COUNT][RUN_TABLE_COUNT];
    struct table *alignment; /* of two runs' steps; or NULL */
    struct launch_change_list changes;
    struct step_contrast contrast;
};

struct results_request {
    struct scope scopes[SIDE_COUNT]; /* zeroed, but for a step marker, for the whole runs */
    bool wants_contrast;
    int contrast_side;
    int64_t typical_step; /* of that side */
};

/* Empty, with one reference. */
NEVER_NULL struct results *results_new(bool with_rows);
/* On a worker. */
void results_compute(struct results *results, struct workspace *workspace,
                     const struct results_request *request, struct error *error);
/* Whether the run has a loop, or the two have steps that compare. */
bool results_have_step(const struct results *results);
/* The figures of the steady steps, which they must have, or else of all that they cover. */
const struct profile *results_profile(const struct results *results, int side, bool by_step);
const struct diff *results_diff(const struct results *results, bool by_step); /* NULL for one run */
/* These add and drop a reference. Both accept NULL. */
struct results *results_hold(struct results *results);
void results_release(struct results *results);

struct results_task {
    struct task task;
    struct results_request request;
    struct results *results;
};

/* For the whole runs. `step_marker` may be NULL. */
struct results_request results_request_of(const char *step_marker);
/* A task that computes them, for workers_start. */
NEVER_NULL struct results_task *results_task_new(enum task_kind kind, bool with_rows,
                                                 void (*finish)(struct task *, struct viewer *));

#endif
