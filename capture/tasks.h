/* The threads of the program and all its children, as far as they are known. Changes to them are
 * written to the spool. */
#ifndef CAPTURE_TASKS_H
#define CAPTURE_TASKS_H

#include "base/array.h"
#include "base/map.h"
#include "capture/inject/output.h"

enum {
    TASK_NAME_SIZE = 16
}; /* the kernel's limit */

struct task {
    int64_t pid, tid, creator_tid, start_ns;
    bool is_written; /* its start is in the spool */
    char name[TASK_NAME_SIZE];
    int64_t state; /* enum spool_state; UNKNOWN at first */
    bool has_run;  /* since its times were last read */
    int64_t user_ticks, system_ticks;
    /* For polling: the scheduler's totals so far, less what the states have accounted for. */
    int64_t counted_run_ns, counted_wait_ns;
    int64_t seen_at_ns;
};

/* A zeroed one, given an output, is empty. */
struct tasks {
    struct spool_output *output;
    ARRAY(struct task) list;
    struct map places;
    bool is_resting; /* between windows, where only processes are written, and no states */
};

/* Pointers to tasks hold until the next is started or ended. */
struct task *tasks_find(const struct tasks *tasks, int64_t tid);
NEVER_NULL struct task *tasks_start(struct tasks *tasks, int64_t pid, int64_t tid,
                                    int64_t creator_tid, const char *name, int64_t time_ns);
void tasks_rename(struct tasks *tasks, struct task *task, const char *name,
                  enum spool_naming naming, int64_t time_ns);
void tasks_set_state(struct tasks *tasks, struct task *task, enum spool_state state, int64_t cpu,
                     int64_t time_ns);
void tasks_end(struct tasks *tasks, struct task *task, int64_t time_ns);
/* Records the user and system time of those that have run since the last call. */
void tasks_read_times(struct tasks *tasks);
/* Ends every state. */
void tasks_rest(struct tasks *tasks, int64_t time_ns);
/* Writes the threads that have started meanwhile. With `reads_states`, each gets the state that
 * /proc shows now, for want of a context switch that tells it. */
void tasks_resume(struct tasks *tasks, bool reads_states, int64_t time_ns);
void tasks_free(struct tasks *tasks);

/* What /proc says of a thread. Each is false once the thread is gone. */
struct task_status {
    char name[TASK_NAME_SIZE];
    char state;
    int64_t parent_pid, user_ticks, system_ticks;
};

bool task_read_status(int64_t pid, int64_t tid, struct task_status *status);
/* Also false where the kernel does not count these. */
bool task_read_schedule(int64_t pid, int64_t tid, int64_t *run_ns, int64_t *wait_ns);

#endif
