/* MPI is asked about a call's arguments only once it has accepted them, since a question about a
 * bad handle would end a job that handles its own errors. */
#include "capture/inject/mpi/intercept.h"

#include "capture/inject/mpi/groups.h"
#include "capture/inject/mpi/requests.h"
#include "capture/inject/mpi/sizes.h"
#include "capture/inject/mpi/threads.h"
#include "capture/inject/session.h"
#include "capture/inject/stacks.h"
#include "capture/inject/watcher.h"

#include <errno.h>
#include <pthread.h>

enum mode {
    MODE_UNDECIDED,
    MODE_OFF,
    MODE_TIMES, /* the ABI is not known */
    MODE_FULL,
};

static atomic_int mode;

/* The frame of the call that the thread is in, or 0. MPI and a site's tool call MPI in turn, deeper
 * in the stack. A call that is not deeper shows that an error handler has jumped out of the last.
 */
static _Thread_local uintptr_t outer_frame;

/* The locks may be held, and MPI is not to be used there. */
static void switch_off_in_child(void) {
    mode = MODE_OFF;
}

static void begin_world(void) {
    const struct group *world = groups_start();
    if (world)
        session_put(&(struct spool_record){SPOOL_MPI_WORLD, spool_now(),
                                           .world = {world->rank, world->size}});
}

static void decide_mode(void) {
    if (!session_start() || pthread_atfork(NULL, NULL, switch_off_in_child) != 0 ||
        !threads_start()) {
        mode = MODE_OFF;
        return;
    }
    stacks_prepare();
    session_put(&(struct spool_record){SPOOL_MPI_WORLD, spool_now(), .world = {NONE, NONE}});
    bool is_known = abi_load();
    int is_initialized = 0, is_finalized = 0; /* by calls that were not seen, as through dlsym */
    if (is_known && abi.Initialized(&is_initialized) == 0 && is_initialized &&
        abi.Finalized(&is_finalized) == 0 && !is_finalized)
        begin_world();
    mode = is_known ? MODE_FULL : MODE_TIMES;
}

static enum mode current_mode(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (mode == MODE_UNDECIDED) {
        int saved_errno = errno;
        pthread_once(&once, decide_mode);
        errno = saved_errno;
    }
    return (enum mode)mode;
}

static int pass_on(const struct mpi_function *function, const word *a) {
    mpi_any_fn *target = (mpi_any_fn *)function->target; /* NOLINT(performance-no-int-to-ptr) */
    return target(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12]);
}

static bool makes_request(const struct call *call) {
    return call_has(call, ARG_NEW_REQUEST) || call_has(call, ARG_NEW_PERSISTENT);
}

/* The int that is 0 after a poll that found nothing; NULL if the call is no poll. */
static const int *poll_outcome(const struct call *call) {
    if (call_has(call, ARG_FLAG))
        return call_pointer(call, ARG_FLAG);
    return call->function->kind == CALL_TEST_SOME ? call_pointer(call, ARG_INDEX_COUNT) : NULL;
}

static bool may_block(const struct call *call) {
    enum call_kind kind = call->function->kind;
    return !makes_request(call) && !poll_outcome(call) && kind != CALL_START &&
           kind != CALL_CANCEL && kind != CALL_FREE_REQUEST;
}

static bool has_sender(const struct call *call) {
    return call_has(call, ARG_FROM) && call_int(call, ARG_FROM) != abi.no_process;
}

static enum spool_role role_of(const struct call *call) {
    enum call_kind kind = call->function->kind;
    if (kind >= CALL_BARRIER)
        return SPOOL_AS_COLLECTIVE;
    if (kind != CALL_MESSAGE)
        return kind == CALL_PEEK ? SPOOL_AS_PEEK : SPOOL_AS_OTHER;
    if (call_has(call, ARG_TO))
        return call_has(call, ARG_FROM) ? SPOOL_AS_EXCHANGE : SPOOL_AS_SEND;
    return SPOOL_AS_RECEIVE;
}

/* What the arguments say by themselves, and so is known of a call that never returns. */
static void describe_arguments(struct call *call) {
    struct spool_mpi *mpi = &call->record.mpi;
    if (call_has(call, ARG_GROUP))
        call->group = groups_find(abi_handle(call_word(call, ARG_GROUP)));
    mpi->role = role_of(call);
    if (mpi->role == SPOOL_AS_OTHER)
        return;
    if (call->group) {
        call->record.text[1] = call->group->name;
        mpi->group_size = call->group->size;
        mpi->group_rank = call->group->rank;
    }
    mpi->root = call_number(call, ARG_ROOT);
    mpi->to = call_number(call, ARG_TO);
    mpi->tag = mpi->to == NONE ? NONE : call_number(call, ARG_TAG);
    if (has_sender(call)) {
        mpi->from = call_number(call, ARG_FROM);
        mpi->receive_tag = call_number(call, ARG_RECEIVE_TAG);
        mpi->has_wildcard = mpi->from == NONE || mpi->receive_tag == NONE;
    }
}

static void describe_message(struct call *call) {
    struct spool_mpi *mpi = &call->record.mpi;
    bool is_matched = call->function->kind == CALL_MATCHED_RECEIVE;
    bool receives = is_matched || has_sender(call);
    if (call_number(call, ARG_TO) != NONE)
        mpi->bytes = sizes_of_block(call);
    /* MPICH leaves the status of MPI_Isendrecv empty. */
    if (makes_request(call))
        requests_add(call, receives && mpi->role != SPOOL_AS_EXCHANGE);
    if (makes_request(call) || !receives)
        return;
    struct envelope envelope = abi_read_status(call_pointer(call, ARG_STATUSES));
    mpi->receive_bytes = call->result == 0 ? envelope.bytes : NONE;
    if (mpi->has_wildcard) {
        mpi->from = envelope.from;
        mpi->receive_tag = envelope.tag;
    }
}

static void describe_success(struct call *call) {
    enum call_kind kind = call->function->kind;
    if (kind == CALL_MESSAGE || kind == CALL_PEEK || kind == CALL_MATCHED_RECEIVE ||
        kind == CALL_TRANSFER) {
        describe_message(call);
        return;
    }
    if (kind >= CALL_BARRIER)
        call->record.mpi.bytes = sizes_of_collective(call);
    else if (kind == CALL_INIT)
        begin_world();
    else if (kind == CALL_NEW_GROUP)
        groups_add(abi_handle_at(call_pointer(call, ARG_GROUP_PLACE), 0), call->group);
    else if (kind == CALL_COPY_GROUP)
        groups_add_copy(abi_handle_at(call_pointer(call, ARG_GROUP_PLACE), 0), call->group);
    if (makes_request(call))
        requests_add(call, false);
}

/* A call that failed has moved no message, unless it took one that was too long. */
static void describe_failure(struct call *call) {
    if (call_has(call, ARG_STATUSES) && has_sender(call) && abi_is_truncation(call->result)) {
        describe_message(call);
        return;
    }
    struct spool_record bare = spool_mpi_call(call->record.text[0], call->record.mpi.tid);
    bare.time_ns = call->record.time_ns;
    bare.mpi.duration_ns = call->record.mpi.duration_ns;
    bare.mpi.stack = call->record.mpi.stack;
    call->record = bare;
}

/* Before the call, as another thread may get the same handle at once. */
static void forget_freed_group(const struct call *call) {
    if (call->function->kind == CALL_FREE_GROUP && call_pointer(call, ARG_GROUP_PLACE))
        groups_remove(abi_handle_at(call_pointer(call, ARG_GROUP_PLACE), 0));
}

static int64_t stack_of_call(void) {
    struct call_site site = stacks_of_call();
    watcher_sample(site.python);
    return site.stack;
}

/* A stack that is taken beforehand is there even if the call hangs. */
static void time_call(struct call *call, struct mpi_thread *thread) {
    struct spool_record *record = &call->record;
    record->time_ns = spool_now();
    if (may_block(call) && thread_affords_stack(thread, record->time_ns)) {
        record->mpi.stack = stack_of_call();
        record->time_ns = spool_now();
    }
    thread_enter(thread, record);
    call->result = pass_on(call->function, call->arguments);
    int64_t end_ns = spool_now();
    record->mpi.duration_ns = end_ns > record->time_ns ? end_ns - record->time_ns : 0;
}

static bool found_nothing(const struct call *call) {
    return call->result == 0 && poll_outcome(call) && *poll_outcome(call) == 0;
}

static void record_call(struct call *call, struct mpi_thread *thread) {
    struct spool_mpi *mpi = &call->record.mpi;
    /* A test of requests that are all inactive reports success, and programs poll those too. */
    bool is_idle_test = mode == MODE_FULL && call->result == 0 && poll_outcome(call) &&
                        call_has(call, ARG_REQUESTS) && !mpi->correlation;
    if (is_idle_test || found_nothing(call)) {
        thread_leave_idle(thread, &call->record);
        return;
    }
    if (!mpi->stack && mpi->duration_ns >= LONG_CALL_NS)
        mpi->stack = stack_of_call();
    thread_leave(thread, &call->record);
}

/* Returns errno as the call left it. */
static int follow_call(struct call *call, struct mpi_thread *thread) {
    struct request_list requests;
    word status[MOST_STATUS_BYTES / sizeof(word)] = {0};
    bool takes_requests = call_has(call, ARG_REQUESTS);
    describe_arguments(call);
    forget_freed_group(call);
    if (takes_requests)
        requests_before(call, &requests);
    else if (call_ignores_statuses(call))
        call_supply_statuses(call, status);
    time_call(call, thread);
    int call_errno = errno;
    if (takes_requests)
        requests_after(call, &requests);
    else if (call->result != 0)
        describe_failure(call);
    else if (!found_nothing(call))
        describe_success(call);
    return call_errno;
}

static int only_time_call(struct call *call, struct mpi_thread *thread) {
    time_call(call, thread);
    return errno;
}

int mpi_intercept(const struct mpi_function *function, word arguments[MOST_ARGUMENTS]) {
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    struct mpi_thread *thread = NULL;
    if (frame < outer_frame || current_mode() == MODE_OFF || !(thread = threads_own())) {
        if (mode == MODE_FULL) /* a callback of the program's may free one */
            forget_freed_group(&(struct call){function, arguments});
        return pass_on(function, arguments);
    }
    outer_frame = frame;
    struct call call = {function, arguments, NULL, spool_mpi_call(function->name, session_tid())};
    int call_errno = mode == MODE_FULL ? follow_call(&call, thread) : only_time_call(&call, thread);
    record_call(&call, thread);
    group_release(call.group);
    outer_frame = 0;
    errno = call_errno;
    return call.result;
}
