#include "capture/inject/mpi/threads.h"

#include "capture/inject/session.h"
#include "capture/inject/stacks.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    LONGEST_POLL_GAP_NS = 1000, /* a longer one is taken for the program's own work */
    OPEN_LONG_NS = 200000000,
    STACK_PERIOD_NS = 100000,
    STACK_BURST = 32,
};

/* It is never freed, but passes to a new thread when its own has ended. */
struct mpi_thread {
    struct mpi_thread *next;
    atomic_bool is_taken;
    int64_t stack_due_ns;
    atomic_bool is_locked;     /* over the rest */
    atomic_bool is_in_call;    /* while it is false, `open` is its own thread's without the lock */
    struct spool_record open;  /* that call */
    struct spool_record polls; /* none while its time is 0 */
};

static struct {
    struct mpi_thread *_Atomic first;
    pthread_key_t key;
} threads;

static _Thread_local struct mpi_thread *own;

/* Every call takes this lock, and a mutex would cost twice as much. */
static bool try_lock(struct mpi_thread *thread) {
    return !atomic_exchange_explicit(&thread->is_locked, true, memory_order_acquire);
}

static void unlock(struct mpi_thread *thread) {
    atomic_store_explicit(&thread->is_locked, false, memory_order_release);
}

static void lock_and_end_call(struct mpi_thread *thread) {
    while (!try_lock(thread))
        session_pause();
    atomic_store_explicit(&thread->is_in_call, false, memory_order_relaxed);
}

static void put_polls(struct mpi_thread *thread) {
    if (thread->polls.time_ns)
        session_put(&thread->polls);
    thread->polls.time_ns = 0;
}

static void end_thread(void *ended) {
    struct mpi_thread *thread = ended;
    lock_and_end_call(thread);
    put_polls(thread);
    unlock(thread);
    own = NULL;
    thread->is_taken = false;
}

/* A thread that holds its lock may be waiting for this one to make room in the queue. */
static void flush_thread(struct mpi_thread *thread, bool is_last) {
    if (!try_lock(thread))
        return;
    struct spool_record open = thread->is_in_call ? thread->open : (struct spool_record){0};
    struct spool_record polls = thread->polls;
    open.kind = SPOOL_MPI_OPEN_CALL;
    open.mpi.duration_ns = spool_now() - open.time_ns;
    bool is_open = open.time_ns && (is_last || open.mpi.duration_ns > OPEN_LONG_NS);
    char *group = is_open && open.text[1] ? strdup(open.text[1]) : NULL;
    open.text[1] = group;
    thread->polls.time_ns = 0;
    unlock(thread);
    if (polls.time_ns)
        session_write(&polls);
    if (is_open)
        session_write(&open);
    free(group);
}

static void flush(bool is_last) {
    for (struct mpi_thread *thread = threads.first; thread; thread = thread->next)
        flush_thread(thread, is_last);
}

bool threads_start(void) {
    session_set_mpi_flush(flush);
    return pthread_key_create(&threads.key, end_thread) == 0;
}

static struct mpi_thread *take_or_add(void) {
    for (struct mpi_thread *thread = threads.first; thread; thread = thread->next)
        if (!atomic_exchange(&thread->is_taken, true))
            return thread;
    struct mpi_thread *thread = malloc(sizeof *thread);
    if (!thread)
        return NULL;
    *thread = (struct mpi_thread){threads.first, true};
    while (!atomic_compare_exchange_weak(&threads.first, &thread->next, thread))
        continue;
    return thread;
}

struct mpi_thread *threads_own(void) {
    if (!own && (own = take_or_add()))
        pthread_setspecific(threads.key, own);
    return own;
}

void thread_enter(struct mpi_thread *thread, const struct spool_record *call) {
    if (thread->is_in_call) { /* an error handler has jumped out of it */
        lock_and_end_call(thread);
        unlock(thread);
    }
    thread->open = *call;
    atomic_store_explicit(&thread->is_in_call, true, memory_order_release);
}

void thread_leave(struct mpi_thread *thread, const struct spool_record *call) {
    lock_and_end_call(thread);
    put_polls(thread);
    unlock(thread);
    session_put(call);
}

/* A run has the name of its first call, and no group or peer, as it stands for no message. */
static void begin_polls(struct mpi_thread *thread, const struct spool_record *call) {
    thread->polls = spool_mpi_call(call->text[0], call->mpi.tid);
    thread->polls.time_ns = call->time_ns;
    thread->polls.mpi.calls = 0;
}

void thread_leave_idle(struct mpi_thread *thread, const struct spool_record *call) {
    struct spool_record *polls = &thread->polls;
    lock_and_end_call(thread);
    int64_t gap_ns = call->time_ns - (polls->time_ns + polls->mpi.duration_ns);
    if (!polls->time_ns || gap_ns < 0 || gap_ns > LONGEST_POLL_GAP_NS) {
        put_polls(thread);
        begin_polls(thread, call);
    }
    bool was_short = polls->mpi.duration_ns < LONG_CALL_NS;
    polls->mpi.duration_ns = call->time_ns + call->mpi.duration_ns - polls->time_ns;
    if (was_short && polls->mpi.duration_ns >= LONG_CALL_NS) {
        polls->mpi.stack = stacks_of_call().stack;
        polls->mpi.duration_ns = spool_now() - polls->time_ns; /* or that would end the run */
    }
    polls->mpi.calls++;
    unlock(thread);
}

bool thread_affords_stack(struct mpi_thread *thread, int64_t now_ns) {
    if (thread->stack_due_ns > now_ns)
        return false;
    int64_t earliest_ns = now_ns - (int64_t)STACK_BURST * STACK_PERIOD_NS;
    thread->stack_due_ns =
        (thread->stack_due_ns > earliest_ns ? thread->stack_due_ns : earliest_ns) + STACK_PERIOD_NS;
    return true;
}
