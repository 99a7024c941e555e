/* The worker threads, and the one slot for each kind of task. */
#include "tui/model/workers.h"

#include "base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Each kind of task has a fixed thread, so that quick tasks do not wait behind long scans. */
enum worker_id {
    WORKER_QUICK,
    WORKER_TWINS,
    WORKER_RESULTS,
    WORKER_MATCHES,
    WORKER_LANES,
    WORKER_REOPEN,
    WORKER_COUNT
};

static const enum worker_id worker_of[TASK_KIND_COUNT] = {
    [TASK_JUMP] = WORKER_QUICK,
    [TASK_DETAIL] = WORKER_QUICK,
    [TASK_TWIN] = WORKER_TWINS,
    [TASK_LANE_USE] = WORKER_RESULTS,
    [TASK_LABELS] = WORKER_RESULTS,
    [TASK_WHOLE_RESULTS] = WORKER_RESULTS,
    [TASK_RANGE_RESULTS] = WORKER_RESULTS,
    [TASK_MATCHES] = WORKER_RESULTS,
    [TASK_MATCH_COUNT] = WORKER_MATCHES,
    [TASK_FILTERED_TRACKS] = WORKER_MATCHES,
    [TASK_PROJECTIONS] = WORKER_LANES,
    [TASK_GAPS] = WORKER_LANES,
    [TASK_PATH] = WORKER_LANES,
    [TASK_PREDICTION] = WORKER_RESULTS,
    [TASK_REOPEN] = WORKER_REOPEN,
};

enum {
    WORKER_STACK_BYTES = 16 << 20
}; /* demangling recurses deeply */

struct slot {
    struct task *task; /* the latest of its kind; NULL if cancelled */
    bool is_taken, has_ended;
    int64_t started_ns;
    int percent;
};

struct worker {
    struct workers *workers;
    enum worker_id id;
    pthread_t thread;
    bool is_started;
    struct task *running;
    struct workspace workspace; /* only the worker touches it while it runs */
};

struct workers {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct slot slots[TASK_KIND_COUNT];
    struct worker threads[WORKER_COUNT];
    ARRAY(struct task *) unwanted; /* cancelled while they ran, and since ended */
    struct trace *traces[SIDE_COUNT];
    int run_count;
    int wake_pipe[2];
    bool is_closing;
};

uint64_t workspace_name_key(struct workspace *workspace, int side, uint32_t type) {
    struct trace *trace = workspace->traces[side];
    if (!workspace->name_keys[side])
        workspace->name_keys[side] = xcalloc(trace_counts(trace)->types + 1, sizeof(uint64_t));
    uint64_t *key = &workspace->name_keys[side][type];
    if (!*key)
        *key = name_key(trace_type_peek(trace, type));
    return *key;
}

static void close_workspace(struct workspace *workspace) {
    if (workspace->names)
        names_free(workspace->names);
    for (int side = 0; side < SIDE_COUNT; side++) {
        if (workspace->traces[side])
            trace_close(workspace->traces[side]);
        free(workspace->name_keys[side]);
    }
    *workspace = (struct workspace){0};
}

static bool open_workspace(struct workspace *workspace, const struct workers *workers,
                           struct error *error) {
    if (workspace->names)
        return true;
    for (int side = 0; side < workers->run_count; side++) {
        workspace->traces[side] = trace_clone(workers->traces[side], error);
        if (!workspace->traces[side]) {
            close_workspace(workspace);
            return false;
        }
    }
    workspace->run_count = workers->run_count;
    workspace->names = names_new(workspace->traces, (size_t)workers->run_count);
    return true;
}

static bool report_progress(void *context, const char *stage, int64_t done, int64_t total) {
    (void)stage;
    struct worker *worker = context;
    pthread_mutex_lock(&worker->workers->lock);
    struct slot *slot = &worker->workers->slots[worker->running->kind];
    bool is_wanted = slot->task == worker->running;
    if (is_wanted && total > 0)
        slot->percent = (int)(100.0 * (double)clamp_i64(done, 0, total) / (double)total);
    pthread_mutex_unlock(&worker->workers->lock);
    return is_wanted;
}

static void run_task(struct worker *worker, struct task *task) {
    struct workspace *workspace = &worker->workspace;
    if (!open_workspace(workspace, worker->workers, &task->error))
        return;
    struct progress progress = {report_progress, worker};
    workspace->progress = &progress;
    task->run(task, workspace);
    workspace->progress = NULL;
    for (int side = 0; side < workspace->run_count; side++)
        (void)trace_ok(workspace->traces[side], &task->error);
}

static struct task *take_task(struct worker *worker) {
    for (int kind = 0; kind < TASK_KIND_COUNT; kind++) {
        struct slot *slot = &worker->workers->slots[kind];
        if (worker_of[kind] == worker->id && slot->task && !slot->is_taken) {
            slot->is_taken = true;
            return slot->task;
        }
    }
    return NULL;
}

static void wake(const struct workers *workers) {
    while (write(workers->wake_pipe[1], "", 1) < 0 && errno == EINTR)
        continue;
}

static void *work(void *context) {
    struct worker *worker = context;
    struct workers *workers = worker->workers;
    pthread_mutex_lock(&workers->lock);
    while (!workers->is_closing) {
        struct task *task = worker->running = take_task(worker);
        if (!task) {
            pthread_cond_wait(&workers->changed, &workers->lock);
            continue;
        }
        pthread_mutex_unlock(&workers->lock);
        run_task(worker, task);
        pthread_mutex_lock(&workers->lock);
        if (workers->slots[task->kind].task == task)
            workers->slots[task->kind].has_ended = true;
        else
            array_push(&workers->unwanted, task);
        worker->running = NULL;
        pthread_cond_broadcast(&workers->changed);
        wake(workers);
    }
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

/* Returns an errno. */
static int start_worker(struct worker *worker) {
    int failure = thread_start(&worker->thread, WORKER_STACK_BYTES, work, worker);
    worker->is_started = failure == 0;
    return failure;
}

struct workers *workers_new(struct error *error) {
    struct workers *workers = xcalloc(1, sizeof *workers);
    if (pipe2(workers->wake_pipe, O_CLOEXEC | O_NONBLOCK) != 0) {
        error_set(error, "cannot make a pipe: %s", strerror(errno));
        free(workers);
        return NULL;
    }
    pthread_mutex_init(&workers->lock, NULL);
    pthread_cond_init(&workers->changed, NULL);
    for (int id = 0; id < WORKER_COUNT; id++)
        workers->threads[id] = (struct worker){.workers = workers, .id = (enum worker_id)id};
    return workers;
}

void task_free(struct task *task) {
    if (task->clean_up)
        task->clean_up(task);
    error_clear(&task->error);
    free(task);
}

static void free_unwanted(struct workers *workers) {
    array_for_each (task, &workers->unwanted)
        task_free(*task);
    array_free(&workers->unwanted);
}

void workers_cancel(struct workers *workers, enum task_kind kind) {
    pthread_mutex_lock(&workers->lock);
    struct slot *slot = &workers->slots[kind];
    if (slot->task && (!slot->is_taken || slot->has_ended))
        task_free(slot->task);
    *slot = (struct slot){0};
    pthread_mutex_unlock(&workers->lock);
}

void workers_set_runs(struct workers *workers, struct trace *const *traces, int count) {
    for (int kind = 0; kind < TASK_KIND_COUNT; kind++)
        workers_cancel(workers, (enum task_kind)kind);
    pthread_mutex_lock(&workers->lock);
    for (int id = 0; id < WORKER_COUNT; id++) {
        while (workers->threads[id].running)
            pthread_cond_wait(&workers->changed, &workers->lock);
        close_workspace(&workers->threads[id].workspace);
    }
    free_unwanted(workers);
    for (int side = 0; side < count; side++)
        workers->traces[side] = traces[side];
    workers->run_count = count;
    pthread_mutex_unlock(&workers->lock);
}

void workers_free(struct workers *workers) {
    workers_set_runs(workers, NULL, 0);
    pthread_mutex_lock(&workers->lock);
    workers->is_closing = true;
    pthread_cond_broadcast(&workers->changed);
    pthread_mutex_unlock(&workers->lock);
    for (int id = 0; id < WORKER_COUNT; id++)
        if (workers->threads[id].is_started)
            pthread_join(workers->threads[id].thread, NULL);
    pthread_mutex_destroy(&workers->lock);
    pthread_cond_destroy(&workers->changed);
    close(workers->wake_pipe[0]);
    close(workers->wake_pipe[1]);
    free(workers);
}

void workers_start(struct workers *workers, struct task *task) {
    workers_cancel(workers, task->kind);
    struct worker *worker = &workers->threads[worker_of[task->kind]];
    int failure = worker->is_started ? 0 : start_worker(worker);
    if (failure) {
        error_set(&task->error, "cannot start a thread: %s", strerror(failure));
        wake(workers);
    }
    pthread_mutex_lock(&workers->lock);
    workers->slots[task->kind] =
        (struct slot){task, failure != 0, failure != 0, monotonic_ns(), -1};
    pthread_cond_broadcast(&workers->changed);
    pthread_mutex_unlock(&workers->lock);
}

bool workers_pending(struct workers *workers, enum task_kind kind, struct task_status *status) {
    pthread_mutex_lock(&workers->lock);
    struct slot slot = workers->slots[kind];
    pthread_mutex_unlock(&workers->lock);
    if (slot.task && status)
        *status =
            (struct task_status){slot.task->label, monotonic_ns() - slot.started_ns, slot.percent};
    return slot.task != NULL;
}

int workers_wake_fd(const struct workers *workers) {
    return workers->wake_pipe[0];
}

struct task *workers_collect(struct workers *workers) {
    for (char bytes[64]; read(workers->wake_pipe[0], bytes, sizeof bytes) > 0;)
        continue;
    struct task *task = NULL;
    pthread_mutex_lock(&workers->lock);
    free_unwanted(workers);
    for (int kind = 0; !task && kind < TASK_KIND_COUNT; kind++) {
        if (workers->slots[kind].has_ended) {
            task = workers->slots[kind].task;
            workers->slots[kind] = (struct slot){0};
        }
    }
    pthread_mutex_unlock(&workers->lock);
    return task;
}
