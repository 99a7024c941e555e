#include "capture/inject/stacks.h"

#include "capture/inject/frames.h"
#include "capture/inject/gate.h"
#include "capture/inject/native.h"
#include "capture/inject/session.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    MOST_CALLERS = 16, /* Python threads that may wait for a backward pass */
    /* A backward pass launches every few microseconds, and reading another thread takes several. */
    BORROWED_FOR_NS = 500000,
};

static struct {
    atomic_bool is_on;
    bool has_python;
    pthread_mutex_t lock; /* over the rest, and over frames.h and native.h */
    struct python_stack own, other;
    void *addresses[NATIVE_MOST_FRAMES];
    uintptr_t callers[MOST_CALLERS]; /* the latest first */
    uint64_t caller_calls;
} stacks = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct python_stack watched; /* the watching thread's */

static _Thread_local struct {
    volatile bool is_inside; /* a signal handler must not take the lock again */
    bool has_borrowed;
    struct chain borrowed;
    int64_t borrowed_ns;
    uint64_t caller_calls;
} this_thread;

/* CUDA does not work in a forked child, and the locks of this and of the loader may be held. */
static void switch_off(void) {
    atomic_store(&stacks.is_on, false);
}

static void prepare(void) {
    if (!session_wants(CAPTURE_STACKS) || !frames_open() ||
        pthread_atfork(NULL, NULL, switch_off) != 0)
        return;
    stacks.has_python = python_load();
    atomic_store(&stacks.is_on, true);
}

void stacks_prepare(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare);
}

static bool ends_with(const char *text, const char *end) {
    size_t length = strlen(text);
    return length >= strlen(end) && strcmp(text + length - strlen(end), end) == 0;
}

/* Whether the innermost frame is one from which PyTorch enters its autograd engine. */
static bool waits_for_backward(struct python_stack *stack) {
    struct python_place place = {0};
    bool waits = stack->count && python_describe(stack, 0, &place) &&
                 (ends_with(place.file, "torch/autograd/graph.py") ||
                  ends_with(place.file, "torch/autograd/__init__.py")) &&
                 (ends_with(place.function, "backward") || strcmp(place.function, "grad") == 0);
    free(place.function);
    free(place.file);
    return waits;
}

/* None where several threads wait, as it is not known for which this one works. */
static struct chain find_waiting_caller(uintptr_t own_state) {
    struct chain found = {0};
    for (size_t i = 0; i < MOST_CALLERS && stacks.callers[i]; i++) {
        if (stacks.callers[i] == own_state ||
            !python_read_other(stacks.callers[i], &stacks.other) ||
            !waits_for_backward(&stacks.other))
            continue;
        if (found.id)
            return (struct chain){0};
        found = frames_add_python(found, &stacks.other, PYTHON_OF_CALL);
    }
    return found;
}

/* PyTorch runs a backward pass on threads of its own, which have no Python frames but those of
 * hooks. Their work belongs to the line that waits for them. */
static struct chain borrow(uintptr_t own_state) {
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    if (now_ns - this_thread.borrowed_ns > BORROWED_FOR_NS ||
        this_thread.caller_calls != stacks.caller_calls) {
        this_thread.borrowed = find_waiting_caller(own_state);
        this_thread.has_borrowed |= this_thread.borrowed.id != 0;
        this_thread.borrowed_ns = now_ns;
        this_thread.caller_calls = stacks.caller_calls;
    }
    return this_thread.borrowed;
}

static void note_caller(uintptr_t state) {
    size_t place = 0;
    while (place < MOST_CALLERS - 1 && stacks.callers[place] != state)
        place++;
    memmove(stacks.callers + 1, stacks.callers, place * sizeof *stacks.callers);
    stacks.callers[0] = state;
    stacks.caller_calls++;
}

static struct chain read_python(struct call_site *site) {
    uintptr_t state = python_read_own(&stacks.own);
    bool is_helper = !state || this_thread.has_borrowed;
    struct chain outer = is_helper ? borrow(state) : (struct chain){0};
    if (!is_helper) {
        note_caller(state);
        site->python = state;
    }
    return frames_add_python(outer, &stacks.own, PYTHON_OF_CALL);
}

/* Inside Python frames, only those that the innermost of them has called. */
static struct chain read_native(struct chain outer) {
    if (native_has_unloaded())
        frames_forget();
    size_t count = native_read(stacks.addresses), kept = outer.id ? 0 : count;
    struct native_module python =
        outer.id ? native_module_of(python_interpreter()) : (struct native_module){0};
    while (kept < count && ((uintptr_t)stacks.addresses[kept] < python.start ||
                            (uintptr_t)stacks.addresses[kept] >= python.end))
        kept++;
    return frames_add_native(outer, stacks.addresses, kept);
}

struct call_site stacks_of_call(void) {
    struct call_site site = {0};
    if (!atomic_load_explicit(&stacks.is_on, memory_order_acquire) || this_thread.is_inside ||
        !gate_is_open())
        return site;
    int saved_errno = errno, cancel_state = 0;
    this_thread.is_inside = true;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&stacks.lock);
    struct chain chain = stacks.has_python ? read_python(&site) : (struct chain){0};
    if (!chain.id || session_wants(CAPTURE_NATIVE_STACKS))
        chain = read_native(chain);
    pthread_mutex_unlock(&stacks.lock);
    pthread_setcancelstate(cancel_state, NULL);
    this_thread.is_inside = false;
    errno = saved_errno;
    site.stack = chain.id;
    return site;
}

int64_t stacks_look_at(uintptr_t python) {
    if (!python_read_other(python, &watched))
        return 0;
    pthread_mutex_lock(&stacks.lock);
    struct chain chain =
        frames_add_python((struct chain){0}, &watched,
                          session_wants(CAPTURE_SAMPLES) ? PYTHON_OF_LOOK : PYTHON_OF_BRIEF_LOOK);
    pthread_mutex_unlock(&stacks.lock);
    return chain.id;
}
