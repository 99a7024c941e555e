/* Work that may take long runs on worker threads, each with its own readers of the runs. All of
 * these functions are for the drawing thread. */
#ifndef TUI_MODEL_WORKERS_H
#define TUI_MODEL_WORKERS_H

#include "analysis/diff/diff.h"

struct viewer;

/* One task of a kind is wanted at a time: starting another cancels it. */
enum task_kind {
    TASK_JUMP, /* keys typed meanwhile wait for it */
    TASK_DETAIL,
    TASK_TWIN,
    TASK_LANE_USE,
    TASK_LABELS,
    TASK_WHOLE_RESULTS,
    TASK_RANGE_RESULTS,
    TASK_MATCHES,
    TASK_MATCH_COUNT,
    TASK_FILTERED_TRACKS,
    TASK_PROJECTIONS,
    TASK_GAPS,
    TASK_PATH,
    TASK_PREDICTION,
    TASK_REOPEN,
    TASK_KIND_COUNT
};

/* A worker's own readers and caches. */
struct workspace {
    struct trace *traces[SIDE_COUNT];
    int run_count;
    struct names *names;
    uint64_t *name_keys[SIDE_COUNT]; /* by type; 0 until asked for */
    const struct progress *progress;
};

uint64_t workspace_name_key(struct workspace *workspace, int side, uint32_t type);

/* Embed it as the first member of a task's own struct: task_free frees that struct. */
struct task {
    enum task_kind kind;
    const char *label; /* "Searching" */
    /* On a worker. It must not touch the viewer. */
    void (*run)(struct task *task, struct workspace *workspace);
    /* On the drawing thread, unless the task was cancelled or has failed. */
    void (*finish)(struct task *task, struct viewer *viewer);
    void (*clean_up)(struct task *task); /* on the drawing thread, always; may be NULL */
    struct error error;
};

struct task_status {
    const char *label;
    int64_t age_ns;
    int percent; /* -1 if not known */
};

struct workers *workers_new(struct error *error);
void workers_free(struct workers *workers);
/* Cancels everything, waits for the workers to let go of the old runs, and gives them these. */
void workers_set_runs(struct workers *workers, struct trace *const *traces, int count);

void workers_start(struct workers *workers, struct task *task);
void workers_cancel(struct workers *workers, enum task_kind kind);
/* Whether one has been started, and neither cancelled nor collected. `status` may be NULL. */
bool workers_pending(struct workers *workers, enum task_kind kind, struct task_status *status);

/* Readable once there is something to collect. */
int workers_wake_fd(const struct workers *workers);
/* The next task that has ended, or NULL. Hand it to task_free. */
struct task *workers_collect(struct workers *workers);
void task_free(struct task *task);

#endif
