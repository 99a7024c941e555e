#include "capture/inject/watcher.h"

#include "capture/inject/gate.h"
#include "capture/inject/python.h"
#include "capture/inject/session.h"
#include "capture/inject/stacks.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

enum {
    MOST_WATCHED = 32,
    PERIOD_NS = 2000000,
    SAMPLE_PERIOD_NS = 1003000,
    QUIET_NS = 200000,           /* since its last call, from which a thread is worth a look */
    LONGEST_SPAN_NS = 250000000, /* so that a live view and a killed job have it */
    REST_NS = 10000000,          /* between windows, where it looks at nothing */
    LATE_PERIODS = 4,            /* a look after so many says nothing of the time before it */
};

struct watched {
    _Alignas(64) _Atomic int64_t tid; /* 0 while the slot is free */
    _Atomic uintptr_t python;
    _Atomic int64_t left_ns;    /* the end of its last call; 0 inside one */
    _Atomic int64_t resumed_ns; /* the start of its first call since the last look; or 0 */
    /* The watcher's own. */
    struct spool_record span; /* not yet written; none while its stack is 0 */
};

static struct {
    pthread_once_t once;
    bool is_started;
    pthread_key_t key;
    struct watched threads[MOST_WATCHED];
} watcher = {PTHREAD_ONCE_INIT};

static _Thread_local struct {
    bool has_tried;
    struct watched *slot;
} this_thread;

static void end_span(struct watched *thread) {
    if (thread->span.call.stack)
        session_put(&thread->span);
    thread->span.call.stack = 0;
}

static void extend_span(struct watched *thread, int64_t stack, int64_t from_ns, int64_t to_ns) {
    struct spool_record *span = &thread->span;
    int64_t tid = atomic_load(&thread->tid);
    if (stack != span->call.stack || tid != span->call.tid ||
        from_ns != span->time_ns + span->call.duration_ns ||
        span->call.duration_ns >= LONGEST_SPAN_NS) {
        end_span(thread);
        *span = (struct spool_record){SPOOL_CODE, from_ns, .call = {.tid = tid, .stack = stack}};
    }
    span->call.duration_ns = to_ns - span->time_ns;
}

/* What it sees stands for the time since the look before, or since the last call if that is less.
 * The last look before a call also stands for the time up to that call. */
static void look_between_calls(struct watched *thread, int64_t since_ns, int64_t now_ns) {
    int64_t resumed_ns = atomic_exchange(&thread->resumed_ns, 0);
    int64_t left_ns = atomic_load(&thread->left_ns);
    const struct spool_record *span = &thread->span;
    if (resumed_ns > since_ns && resumed_ns <= now_ns &&
        since_ns == span->time_ns + span->call.duration_ns)
        extend_span(thread, span->call.stack, since_ns, resumed_ns);
    bool is_quiet = left_ns && now_ns - left_ns >= QUIET_NS;
    int64_t stack = is_quiet ? stacks_look_at(atomic_load(&thread->python)) : 0;
    if (stack && left_ns == atomic_load(&thread->left_ns))
        extend_span(thread, stack, left_ns > since_ns ? left_ns : since_ns, now_ns);
    else
        end_span(thread);
}

static void look_at(struct watched *thread, int64_t since_ns, int64_t now_ns) {
    if (!atomic_load(&thread->tid) || !atomic_load(&thread->python) || !gate_is_open())
        end_span(thread);
    else if (session_wants(CAPTURE_SAMPLES))
        extend_span(thread, stacks_look_at(atomic_load(&thread->python)), since_ns, now_ns);
    else
        look_between_calls(thread, since_ns, now_ns);
}

/* It ends with the interpreter, and so never keeps the process alive. */
static void *watch(void *unused) {
    int64_t period_ns = session_wants(CAPTURE_SAMPLES) ? SAMPLE_PERIOD_NS : PERIOD_NS;
    for (int64_t last_ns = spool_now(); python_is_running() && session_start();) {
        nanosleep(&(struct timespec){0, gate_is_open() ? period_ns : REST_NS}, NULL);
        int64_t now_ns = spool_now();
        bool is_timely = now_ns > last_ns && now_ns - last_ns < LATE_PERIODS * period_ns;
        for (size_t i = 0; i < MOST_WATCHED; i++)
            look_at(&watcher.threads[i], is_timely ? last_ns : now_ns - period_ns, now_ns);
        last_ns = now_ns;
    }
    for (size_t i = 0; i < MOST_WATCHED; i++)
        end_span(&watcher.threads[i]);
    return unused;
}

static void forget_thread(void *slot) {
    struct watched *thread = slot;
    this_thread.slot = NULL;
    atomic_store(&thread->python, 0);
    atomic_store(&thread->tid, 0);
}

static void start(void) {
    if (!python_reads_others() || pthread_key_create(&watcher.key, forget_thread) != 0)
        return;
    struct disguise saved;
    disguise_begin(&saved, SPOOL_WATCHER_THREAD);
    pthread_t thread;
    watcher.is_started = pthread_create(&thread, NULL, watch, NULL) == 0;
    disguise_end(&saved);
    if (watcher.is_started)
        pthread_detach(thread);
}

static void enrol(void) {
    int saved_errno = errno;
    this_thread.has_tried = true;
    pthread_once(&watcher.once, start);
    for (size_t i = 0; watcher.is_started && !this_thread.slot && i < MOST_WATCHED; i++)
        if (atomic_compare_exchange_strong(&watcher.threads[i].tid, &(int64_t){0}, session_tid()))
            this_thread.slot = &watcher.threads[i];
    if (this_thread.slot)
        pthread_setspecific(watcher.key, this_thread.slot);
    errno = saved_errno;
}

void watcher_enter_call(uintptr_t python) {
    if (python && !this_thread.has_tried)
        enrol();
    if (!this_thread.slot)
        return;
    atomic_store_explicit(&this_thread.slot->python, python, memory_order_relaxed);
    atomic_store_explicit(&this_thread.slot->left_ns, 0, memory_order_relaxed);
    if (!atomic_load_explicit(&this_thread.slot->resumed_ns, memory_order_relaxed))
        atomic_store_explicit(&this_thread.slot->resumed_ns, spool_now(), memory_order_relaxed);
}

void watcher_leave_call(void) {
    if (this_thread.slot)
        atomic_store_explicit(&this_thread.slot->left_ns, spool_now(), memory_order_relaxed);
}

void watcher_sample(uintptr_t python) {
    if (!python || this_thread.has_tried || !session_wants(CAPTURE_SAMPLES))
        return;
    watcher_enter_call(python);
    watcher_leave_call();
}
