#include "capture/inject/gate.h"

#include "capture/inject/output.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MILLISECOND INT64_C(1000000)
#define LINGER (25 * MILLISECOND) /* so that windows in quick succession need no switching */
#define LOCK_PATIENCE (2000 * MILLISECOND)

static struct {
    atomic_bool is_shut;
    atomic_int holds;
    _Atomic int64_t released_ns;
    atomic_bool is_locked; /* over the rest */
    const struct gate_client *client;
    int64_t shut_ns, opened_ns; /* the last stretch without CUPTI; the first is 0 once judged */
    bool was_late;
} gate;

static bool try_lock(void) {
    return !atomic_exchange(&gate.is_locked, true);
}

/* The lock is held across calls of CUPTI, which may in turn wait for a thread that is in one of its
 * callbacks. So nobody waits for it without a limit. */
static bool lock(void) {
    int64_t limit_ns = clock_ns(CLOCK_MONOTONIC) + LOCK_PATIENCE;
    while (!try_lock()) {
        if (clock_ns(CLOCK_MONOTONIC) > limit_ns)
            return false;
        syscall(SYS_nanosleep, &(struct timespec){0, MILLISECOND / 10}, NULL);
    }
    return true;
}

static void unlock(void) {
    gate.is_locked = false;
}

static void open_locked(void) {
    if (!gate.is_shut)
        return;
    gate.is_shut = false;
    if (gate.client)
        gate.client->set_tracing(TRACING_ON);
    gate.opened_ns = spool_now();
}

static void shut_locked(bool is_for_good) {
    gate.is_shut = true;
    if (!gate.client)
        return;
    gate.shut_ns = spool_now();
    gate.client->set_tracing(is_for_good ? TRACING_OVER : TRACING_PAUSED);
}

void gate_reset(const struct spool_windows *windows) {
    memset(&gate, 0, sizeof gate);
    int64_t now_ns = spool_now();
    gate.is_shut = !spool_windows_touch(windows, now_ns, now_ns + SPOOL_WINDOW_LEAD_NS);
}

bool gate_attach(const struct gate_client *client) {
    if (!lock())
        return false;
    gate.client = client;
    if (gate.is_shut)
        gate.shut_ns = spool_now();
    else
        client->set_tracing(TRACING_ON);
    unlock();
    return true;
}

bool gate_is_open(void) {
    return !atomic_load_explicit(&gate.is_shut, memory_order_relaxed);
}

bool gate_hold(void) {
    gate.holds++;
    if (!lock())
        return false;
    open_locked();
    unlock();
    return true;
}

void gate_release(void) {
    gate.released_ns = spool_now();
    if (gate.holds > 0) /* a forked child may end its parent's window */
        gate.holds--;
}

static bool is_held(int64_t now_ns) {
    return gate.holds > 0 || llabs(now_ns - gate.released_ns) < LINGER;
}

static void judge_last_gap(const struct spool_windows *windows, int64_t now_ns) {
    if (!gate.shut_ns)
        return;
    int64_t until_ns = gate.is_shut ? now_ns : gate.opened_ns - 1;
    gate.was_late = gate.was_late || spool_windows_touch(windows, gate.shut_ns, until_ns);
    if (!gate.is_shut)
        gate.shut_ns = 0;
}

/* When the last window that has ended did so; 0 for none. */
static int64_t last_end(const struct spool_windows *windows, int64_t now_ns) {
    size_t next = spool_windows_find(windows, now_ns);
    return next > 0 ? windows->items[next - 1].to_ns : 0;
}

int64_t gate_attend(const struct spool_windows *windows) {
    int64_t now_ns = spool_now();
    if (!windows->wanted || !try_lock())
        return windows->wanted ? LINGER : INT64_MAX;
    bool is_wanted = spool_windows_touch(windows, now_ns - LINGER, now_ns + SPOOL_WINDOW_LEAD_NS);
    if (is_wanted || gate.holds > 0)
        open_locked();
    judge_last_gap(windows, now_ns);
    const struct gate_client *client = gate.client;
    unlock();
    if (gate.is_shut || gate.holds > 0 || spool_windows_hold(windows, now_ns))
        return INT64_MAX;
    if (is_wanted || is_held(now_ns))
        return LINGER;
    /* Without the lock, as it flushes, and a thread that opens a window would wait for that. */
    int64_t end_ns = last_end(windows, now_ns);
    if (client && client->is_busy(end_ns))
        return now_ns - end_ns > 4 * LINGER ? (now_ns - end_ns) / 4 : LINGER;
    if (!try_lock())
        return LINGER;
    if (gate.holds == 0 && gate.released_ns < now_ns)
        shut_locked(spool_windows_are_past(windows, now_ns));
    unlock();
    return gate.is_shut ? INT64_MAX : LINGER;
}

void gate_detach(const struct spool_windows *windows) {
    if (!lock())
        return;
    judge_last_gap(windows, spool_now());
    gate.client = NULL;
    gate.shut_ns = 0;
    unlock();
}

bool gate_was_late(void) {
    return gate.was_late;
}
