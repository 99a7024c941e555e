/* Starts and ends a process's recording, and runs the thread that writes its spool file. */
#include "capture/inject/session.h"

#include "capture/inject/exits.h"
#include "capture/inject/filter.h"
#include "capture/inject/gate.h"
#include "capture/inject/queue.h"
#include "importers/spool/windows.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <semaphore.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MILLISECOND INT64_C(1000000)
#define FLUSH_PERIOD (250 * MILLISECOND)
#define QUEUE_PATIENCE                                                                             \
    (1000 * MILLISECOND)                  /* for room in the queue, before records are dropped     \
                                           */
#define END_PATIENCE (5000 * MILLISECOND) /* for any progress, as the program ends */
#define END_LIMIT (30000 * MILLISECOND)

enum phase {
    PHASE_IDLE,
    PHASE_RUNNING,
    PHASE_OVER
};
enum stage {
    STAGE_RECORDING,
    STAGE_GPU_ENDED,
    STAGE_ENDED
};

static struct {
    char *spool, *windows_path, *capture_range;
    int64_t flags;
} settings;

/* A forked child zeroes this, and leaves what it pointed to alone: its locks may be held. */
static struct {
    atomic_int phase;
    pthread_mutex_t start_lock;
    pid_t pid;
    struct queue queue;
    sem_t wake;
    void (*_Atomic gpu_flush)(bool is_last);
    void (*_Atomic mpi_flush)(bool is_last);
    atomic_int wanted_stage, reached_stage, ending;
    atomic_uint progress;
    atomic_bool is_stuck; /* a wait for the writing thread timed out */
    /* The writing thread's own. */
    struct spool_windows gate_windows;
    bool has_noted_lateness;

    pthread_mutex_t output_lock; /* over the rest */
    bool has_tried_file;
    struct spool_output *output;
    struct filter filter;
    bool has_fresh_windows; /* they were read after the records being drained were queued */
} session;

static _Thread_local struct {
    int64_t tid;
    bool is_own;
    volatile bool is_inside; /* a signal handler must not take the locks again */
} this_thread;

static void forget_parent(void) {
    memset(&session, 0, sizeof session);
    this_thread.tid = 0;
}

/* One pid may have several files: after exec, or on several hosts. */
static struct spool_output *create_file(const char *spool) {
    char *path = NULL;
    if (asprintf(&path, "%s/" SPOOL_PROCESS_PREFIX "%llx-%d", spool,
                 (unsigned long long)spool_now(), (int)getpid()) < 0)
        return NULL;
    struct spool_output *output = spool_output_create(path);
    free(path);
    return output;
}

static int stop_at_module(struct dl_phdr_info *info, size_t size, void *context) {
    (void)info, (void)size, (void)context;
    return 1;
}

/* A static program loads this library with a second libc, whose loader never ran. It knows of no
 * module, and neither threads nor our thread-local variables work. */
static bool is_in_static_program(void) {
    return dl_iterate_phdr(stop_at_module, NULL) == 0;
}

static void decline_static_program(const char *spool) {
    struct spool_output *output = create_file(spool);
    if (!output)
        return;
    const char *text = "the ranges of a fully static program cannot be recorded; link it without "
                       "-static";
    spool_output_put(
        output, &(struct spool_record){SPOOL_NOTE, spool_now(), {text}, .number = SPOOL_WARNING});
    spool_output_put(output, &(struct spool_record){SPOOL_END, spool_now(), .number = ENDING_EXIT});
    spool_output_flush(output);
    spool_output_free(output);
}

static void load_settings(void) {
    const char *spool = getenv(SETTING_SPOOL);
    const char *range = getenv(SETTING_RANGE);
    if (spool && is_in_static_program()) {
        decline_static_program(spool);
        return;
    }
    if (!spool || asprintf(&settings.windows_path, "%s/" SPOOL_WINDOWS_FILE, spool) < 0 ||
        pthread_atfork(NULL, NULL, forget_parent) != 0)
        return;
    int64_t flags = setting_number(SETTING_FLAGS);
    settings.flags = flags < 0 ? 0 : flags;
    settings.capture_range = range ? strdup(range) : NULL;
    settings.spool = strdup(spool);
    exits_watch();
}

bool session_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved_errno = errno;
    pthread_once(&once, load_settings);
    errno = saved_errno;
    return settings.spool != NULL;
}

bool session_wants(enum capture_flag flag) {
    return (settings.flags & flag) != 0;
}

const char *session_capture_range(void) {
    return settings.capture_range;
}

int64_t session_tid(void) {
    if (!this_thread.tid)
        this_thread.tid = syscall(SYS_gettid);
    return this_thread.tid;
}

bool session_is_own_thread(void) {
    return this_thread.is_own;
}

void disguise_begin(struct disguise *saved, const char *name) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved->signals);
    prctl(PR_GET_NAME, saved->name);
    prctl(PR_SET_NAME, name);
}

void disguise_end(const struct disguise *saved) {
    prctl(PR_SET_NAME, saved->name);
    pthread_sigmask(SIG_SETMASK, &saved->signals, NULL);
}

/* The file is made by whichever of our threads first writes, so that the program never waits for
 * it. */
static void lock_output(void) {
    pthread_mutex_lock(&session.output_lock);
    if (session.has_tried_file)
        return;
    session.has_tried_file = true;
    session.output = create_file(settings.spool);
}

static void write_locked(const struct spool_record *record) {
    if (session.output)
        filter_take(&session.filter, record, session.output);
    atomic_store_explicit(&session.progress,
                          atomic_load_explicit(&session.progress, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

/* An edge is written before any record that comes after it. */
static void refresh_windows(void) {
    if (session.filter.windows.wanted && !session.has_fresh_windows)
        spool_windows_update(&session.filter.windows, settings.windows_path);
    session.has_fresh_windows = true;
}

static void write_drained(const struct spool_record *record) {
    refresh_windows();
    write_locked(record);
}

static void drain_locked(void) {
    int64_t start_ns = spool_now();
    session.has_fresh_windows = false;
    struct spool_record loss = spool_lost(LOSS_QUEUE, queue_drain(&session.queue, write_drained));
    refresh_windows();
    if (session.output)
        filter_catch_up(&session.filter, start_ns, session.output);
    if (loss.lost.records)
        write_locked(&loss);
}

void session_begin_batch(void) {
    if (atomic_load(&session.phase) != PHASE_RUNNING)
        return;
    lock_output();
    if (session.filter.windows.wanted) /* the filter must see calls before their work */
        drain_locked();
    pthread_mutex_unlock(&session.output_lock);
}

void session_write(const struct spool_record *record) {
    lock_output();
    write_locked(record);
    pthread_mutex_unlock(&session.output_lock);
}

static void write_out(bool flush) {
    lock_output();
    drain_locked();
    if (flush && session.output)
        spool_output_flush(session.output);
    pthread_mutex_unlock(&session.output_lock);
}

/* A program may end by pthread_exit from every thread. This thread must not keep it alive. */
static bool is_last_thread(void) {
    char text[512] = "";
    int fd = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t size = read(fd, text, sizeof text - 1);
    close(fd);
    const char *field = size > 0 ? strrchr(text, ')') : NULL;
    if (!field || strncmp(field, ") Z", 3) != 0)
        return false;
    for (int number = 2; field && number < 20; number++) /* field 20 counts the threads */
        field = strchr(field + 1, ' ');
    return field && strtol(field, NULL, 10) <= 2;
}

static void wait_for_work(int64_t patience_ns) {
    int64_t until = spool_now() + patience_ns;
    sem_timedwait(&session.wake, &(struct timespec){until / 1000000000, until % 1000000000});
}

static void flush_mpi(bool is_last) {
    void (*mpi_flush)(bool) = atomic_load(&session.mpi_flush);
    if (mpi_flush)
        mpi_flush(is_last);
}

bool session_awaits_gpu_work(void) {
    lock_output();
    bool awaits = filter_awaits_work(&session.filter);
    pthread_mutex_unlock(&session.output_lock);
    return awaits;
}

static void note_lateness(void) {
    if (!gate_was_late() || session.has_noted_lateness)
        return;
    session.has_noted_lateness = true;
    bool is_planned = !settings.capture_range && !session_wants(CAPTURE_PROFILER_API);
    session_note(is_planned ? SPOOL_GPU_INCOMPLETE : SPOOL_WARNING,
                 "a process joined a window late%s, so its first CUDA calls and GPU work there may "
                 "be missing; " SETTING_KEEP_TRACING "=1 prevents that",
                 is_planned ? "" : ", as another had opened it");
}

/* The gate has its own, since CUPTI must not be called under the lock of the filter's. */
static const struct spool_windows *windows_for_gate(void) {
    lock_output();
    bool has_news = session.gate_windows.bytes_read != session.filter.windows.bytes_read;
    pthread_mutex_unlock(&session.output_lock);
    if (has_news)
        spool_windows_update(&session.gate_windows, settings.windows_path);
    return &session.gate_windows;
}

/* Returns how soon it wants its next turn. */
static int64_t attend_gate(void) {
    int64_t patience_ns = gate_attend(windows_for_gate());
    note_lateness();
    return patience_ns;
}

static void reach_stage(enum stage stage) {
    write_out(false);
    gate_detach(windows_for_gate());
    note_lateness();
    void (*gpu_flush)(bool) = atomic_exchange(&session.gpu_flush, NULL);
    if (gpu_flush)
        gpu_flush(true);
    flush_mpi(stage == STAGE_ENDED);
    write_out(stage != STAGE_ENDED);
    if (stage == STAGE_ENDED) {
        atomic_store(&session.phase, PHASE_OVER);
        lock_output();
        write_locked(&(struct spool_record){SPOOL_END, spool_now(), .number = session.ending});
        if (session.output)
            spool_output_flush(session.output);
        spool_output_free(session.output);
        session.output = NULL;
        pthread_mutex_unlock(&session.output_lock);
    }
    atomic_store(&session.reached_stage, stage);
}

static void *run_writer(void *unused) {
    this_thread.is_own = true;
    write_out(false); /* makes the file, so that the process is missed if CUPTI hangs at once */
    int64_t next_flush = clock_ns(CLOCK_MONOTONIC);
    while (atomic_load(&session.reached_stage) != STAGE_ENDED) {
        int64_t now = clock_ns(CLOCK_MONOTONIC);
        int wanted = atomic_load(&session.wanted_stage);
        if (wanted > atomic_load(&session.reached_stage)) {
            reach_stage((enum stage)wanted);
        } else if (now < next_flush) {
            int64_t patience_ns = attend_gate();
            now = clock_ns(CLOCK_MONOTONIC);
            wait_for_work(patience_ns < next_flush - now ? patience_ns : next_flush - now);
            write_out(false);
        } else if (is_last_thread()) {
            reach_stage(STAGE_ENDED);
        } else {
            next_flush = now + FLUSH_PERIOD;
            void (*gpu_flush)(bool) = atomic_load(&session.gpu_flush);
            if (gpu_flush)
                gpu_flush(false);
            flush_mpi(false);
            write_out(true);
            attend_gate();
        }
    }
    return unused;
}

static bool start_writer(void) {
    session.pid = getpid();
    if (session_wants(CAPTURE_WINDOWS)) {
        spool_windows_update(&session.filter.windows, settings.windows_path);
        spool_windows_update(&session.gate_windows, settings.windows_path);
    }
    gate_reset(&session.gate_windows);
    if (!queue_open(&session.queue) || sem_init(&session.wake, 0, 0) != 0)
        return false;
    struct disguise saved;
    disguise_begin(&saved, "cuview-writer");
    pthread_t writer;
    bool started = pthread_create(&writer, NULL, run_writer, NULL) == 0;
    disguise_end(&saved);
    if (started)
        pthread_detach(writer);
    return started;
}

bool session_start(void) {
    if (atomic_load(&session.phase) == PHASE_IDLE && !this_thread.is_inside && session_load()) {
        int saved_errno = errno;
        this_thread.is_inside = true;
        pthread_mutex_lock(&session.start_lock);
        if (atomic_load(&session.phase) == PHASE_IDLE)
            atomic_store(&session.phase, start_writer() ? PHASE_RUNNING : PHASE_OVER);
        pthread_mutex_unlock(&session.start_lock);
        this_thread.is_inside = false;
        errno = saved_errno;
    }
    return atomic_load(&session.phase) == PHASE_RUNNING;
}

void session_pause(void) {
    int saved_errno = errno;
    syscall(SYS_nanosleep, &(struct timespec){0, MILLISECOND / 5}, NULL);
    errno = saved_errno;
}

static void wait_for_room(const struct spool_record *record) {
    int64_t start_ns = spool_now();
    int64_t limit = clock_ns(CLOCK_MONOTONIC) + (this_thread.is_own ? 0 : QUEUE_PATIENCE);
    enum queue_outcome outcome = QUEUE_FULL;
    while (outcome == QUEUE_FULL) {
        session_pause();
        outcome = queue_put(&session.queue, record, clock_ns(CLOCK_MONOTONIC) < limit);
    }
    struct spool_record overhead = {SPOOL_OVERHEAD,
                                    start_ns,
                                    {"cuview: waiting for the disk"},
                                    .call = {spool_now() - start_ns, 0, session_tid()}};
    if (outcome != QUEUE_DROPPED)
        queue_put(&session.queue, &overhead, true);
    sem_post(&session.wake);
}

void session_put(const struct spool_record *record) {
    if (this_thread.is_inside || !session_start())
        return;
    this_thread.is_inside = true;
    enum queue_outcome outcome = queue_put(&session.queue, record, true);
    if (outcome == QUEUE_FILLING_UP || outcome == QUEUE_FULL) {
        int saved_errno = errno;
        sem_post(&session.wake);
        if (outcome == QUEUE_FULL)
            wait_for_room(record);
        errno = saved_errno;
    }
    this_thread.is_inside = false;
}

void session_note(enum spool_note_kind kind, const char *format, ...) {
    int saved_errno = errno;
    va_list arguments;
    va_start(arguments, format);
    char *text = NULL;
    if (vasprintf(&text, format, arguments) >= 0) {
        session_put(&(struct spool_record){SPOOL_NOTE, spool_now(), {text}, .number = kind});
        free(text);
    }
    va_end(arguments);
    errno = saved_errno;
}

int64_t session_window_edge(bool opens) {
    int saved_errno = errno;
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    bool is_running = session_start();
    if (opens && is_running && !gate_hold())
        session_note(SPOOL_GPU_INCOMPLETE, "tracing could not be switched on for a window");
    int64_t time_ns = spool_now();
    if (!spool_windows_append(settings.windows_path, opens ? time_ns : -time_ns))
        session_note(SPOOL_WARNING, "the start or end of a capture window could not be written");
    if (!opens && is_running) {
        gate_release();
        sem_post(&session.wake);
    }
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
    return time_ns;
}

void session_announce_gpu(const struct spool_gpu *gpu) {
    char *path = NULL;
    if (asprintf(&path, "%s/" SPOOL_GPUS_FILE, settings.spool) < 0)
        return;
    spool_append(path, gpu, sizeof *gpu); /* the file is there only if sensors are wanted */
    free(path);
}

void session_set_gpu_flush(void (*flush)(bool is_last)) {
    atomic_store(&session.gpu_flush, flush);
}

void session_set_mpi_flush(void (*flush)(bool is_last)) {
    atomic_store(&session.mpi_flush, flush);
}

/* A child of vfork or clone shares the session, but not the thread. */
static bool is_writing(void) {
    return atomic_load(&session.phase) != PHASE_IDLE && session.pid == getpid() &&
           !this_thread.is_own &&
           (atomic_load(&session.phase) == PHASE_RUNNING || atomic_load(&session.wanted_stage));
}

static void ask_for_stage(enum stage stage) {
    int saved_errno = errno;
    int wanted = atomic_load(&session.wanted_stage);
    while (wanted < (int)stage &&
           !atomic_compare_exchange_weak(&session.wanted_stage, &wanted, stage))
        continue;
    sem_post(&session.wake);
    int64_t start = clock_ns(CLOCK_MONOTONIC);
    int64_t last_progress = start;
    unsigned progress = atomic_load(&session.progress);
    while (atomic_load(&session.reached_stage) < (int)stage && !atomic_load(&session.is_stuck)) {
        int64_t now = clock_ns(CLOCK_MONOTONIC);
        if (progress != atomic_load(&session.progress)) {
            progress = atomic_load(&session.progress);
            last_progress = now;
        }
        if (now - last_progress > END_PATIENCE || now - start > END_LIMIT)
            atomic_store(&session.is_stuck, true);
        session_pause();
    }
    errno = saved_errno;
}

void session_end_gpu(void) {
    if (is_writing())
        ask_for_stage(STAGE_GPU_ENDED);
}

void session_end(enum spool_ending ending) {
    if (!is_writing())
        return;
    /* Some runtimes call _exit from a late exit handler. That still counts as a normal exit. */
    if (ending != ENDING_NO_HANDLERS || atomic_load(&session.wanted_stage) == STAGE_RECORDING)
        atomic_store(&session.ending, ending);
    ask_for_stage(STAGE_ENDED);
}
