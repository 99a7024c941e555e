#include "analysis/loop/sequence_task.h"

#include "base/thread.h"

#include <errno.h>
#include <stdatomic.h>
#include <time.h>

enum {
    FEWEST_EVENTS = 1 << 16, /* that are worth a thread and a second reader */
    SECOND_NS = 1000000000,
    PROGRESS_EVERY_NS = 20000000,
};

struct sequence_task {
    struct pass *pass;
    pthread_t thread;
    bool has_thread;
    /* The second thread's, until it is joined. */
    struct trace *trace;
    const char *scratch_folder;
    struct sequence *sequence;
    struct error error;
    /* Shared. */
    _Atomic int64_t done, total;
    atomic_bool is_cancelled;
};

static bool note_progress(void *context, const char *stage, int64_t done, int64_t total) {
    (void)stage;
    struct sequence_task *task = context;
    atomic_store(&task->total, total);
    atomic_store(&task->done, done);
    return !atomic_load(&task->is_cancelled);
}

/* A sequence holds only ids, so it outlives the reader and the catalog that it was built with. */
static void *build(void *context) {
    struct sequence_task *task = context;
    const struct progress progress = {note_progress, task};
    struct pass pass = {.trace = task->trace,
                        .request = {.scope.window = task->pass->request.scope.window,
                                    .scratch_folder = task->scratch_folder,
                                    .progress = &progress},
                        .true_ends = task->pass->true_ends /* only read */};
    pass.resolved = scope_resolve(pass.trace, &pass.request.scope, NULL, &task->error);
    if (!pass.resolved)
        return NULL;
    pass.profile = profile_new(pass.trace, &pass.request.scope);
    pass.names = names_new(&pass.trace, 1);
    pass.catalog = catalog_new(pass.trace, pass.profile, pass.resolved, pass.names);
    task->sequence = sequence_new(&pass, &task->error);
    catalog_free(pass.catalog);
    names_free(pass.names);
    profile_free(pass.profile);
    resolved_scope_free(pass.resolved);
    return NULL;
}

struct sequence_task *sequence_task_start(struct pass *pass) {
    struct sequence_task *task = xcalloc(1, sizeof *task);
    task->pass = pass;
    if (trace_counts(pass->trace)->events < FEWEST_EVENTS || pass->request.scope.filter)
        return task;
    task->scratch_folder = pass->request.scratch_folder;
    task->trace = trace_clone(pass->trace, &task->error);
    task->has_thread = task->trace && thread_start(&task->thread, 0, build, task) == 0;
    return task;
}

static bool joins_soon(pthread_t thread) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += PROGRESS_EVERY_NS;
    until.tv_sec += until.tv_nsec / SECOND_NS;
    until.tv_nsec %= SECOND_NS;
    return pthread_timedjoin_np(thread, NULL, &until) != ETIMEDOUT;
}

struct sequence *sequence_task_take(struct sequence_task *task, struct error *error) {
    if (!task->has_thread)
        return sequence_new(task->pass, error);
    while (!joins_soon(task->thread))
        if (!progress_step(task->pass->request.progress, SEQUENCE_STAGE, atomic_load(&task->done),
                           atomic_load(&task->total), error))
            return NULL;
    task->has_thread = false;
    struct sequence *sequence = task->sequence;
    task->sequence = NULL;
    error_pass_on(error, &task->error);
    return sequence;
}

void sequence_task_free(struct sequence_task *task) {
    atomic_store(&task->is_cancelled, true);
    if (task->has_thread)
        pthread_join(task->thread, NULL);
    if (task->sequence)
        sequence_free(task->sequence);
    trace_close(task->trace);
    error_clear(&task->error);
    free(task);
}
