/* Times the program's runtime and driver calls. */

#include "capture/inject/calls.h"

#include "capture/inject/buffers.h"
#include "capture/inject/graphs.h"
#include "capture/inject/stacks.h"
#include "capture/inject/watcher.h"

#include <stdatomic.h>

enum {
    CALL_IDS = 2048, /* CUDA 13.0 has 807 */
    OPEN_SLOTS = 512,
    OPEN_LONG_NS = 200000000,
};

enum role {
    ROLE_PLAIN,
    ROLE_SET_UP, /* first-use work, worth showing inside the runtime call that caused it */
    ROLE_RECORD_EVENT,
    ROLE_WAIT_EVENT,
    ROLE_PROFILER_START,
    ROLE_PROFILER_STOP,
    ROLE_RESET,
    ROLE_NO_RESULT,
    /* Those from here on matter only in the call that the program made. */
    ROLE_INSTANTIATE_GRAPH,
    ROLE_CLONE_GRAPH,
    ROLE_CUT_GRAPH,
    /* Those from here on name something, by their first argument if by any. */
    ROLE_AWAIT_STREAM,
    ROLE_AWAIT_STREAM_PER_THREAD,
    ROLE_AWAIT_EVENT,
    ROLE_AWAIT_CONTEXT,
    ROLE_AWAIT_GIVEN_CONTEXT,
    ROLE_MAKE_EVENT,
};

/* By whether the call is the driver's, then its id. */
static unsigned char roles[2][CALL_IDS];
static bool has_site[2][CALL_IDS];
static bool is_switched[2][CALL_IDS]; /* it is wanted, but only inside windows */

/* The call that a thread is in. Threads that share a slot may hide each other's. */
static struct open_call {
    _Alignas(64) _Atomic int64_t start_ns; /* 0 between calls */
    _Atomic int64_t tid, correlation, stack;
    const char *_Atomic name;
} open_calls[OPEN_SLOTS];

static atomic_bool is_following;                   /* false between windows */
static _Atomic int64_t enabled_at_ns;              /* a call from before may have ended unseen */
static _Thread_local uint32_t runtime_correlation; /* of the runtime call under way */

/* The stacks of the runtime call and of the driver call that are under way. */
static _Thread_local struct taken_stack {
    uint32_t correlation;
    int64_t id;
} taken_stacks[2];

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool holds_any(const char *name, const char *const *parts) {
    for (; *parts; parts++)
        if (strstr(name, *parts))
            return true;
    return false;
}

/* Calls that neither submit work, allocate, load nor wait. They are most of PyTorch's. */
static bool is_trivial(const char *name) {
    static const char *const slow[] = {
        "Launch", "GetDeviceProperties", "MemGetInfo", "ModuleGetFunction", "LibraryGetKernel",
        "LibraryGetModule", "IpcGetMemHandle",
        /* These load a kernel or its module, if they are the first to name it. */
        "cudaFuncGetAttributes", "GetFuncBySymbol", "GetSymbolAddress", "GetGlobal", NULL};
    static const char *const quick[] = {"Get",           "Peek",
                                        "Occupancy",     "IsCapturing",
                                        "Current",       "__cuda",
                                        "SetAttribute",  "TensorMap",
                                        "IsLoaded",      "StreamCaptureMode",
                                        "CanAccessPeer", "CreateChannelDesc",
                                        "INVALID",       NULL};
    return !holds_any(name, slow) && holds_any(name, quick);
}

/* Calls that launch, copy, wait or allocate. */
static bool wants_site(const char *name) {
    static const char *const parts[] = {
        "Launch", "Memcpy", "Memset",       "Prefetch",  "Synchronize", "StreamWait", "Malloc",
        "Alloc",  "Free",   "HostRegister", "MemCreate", "MemMap",      NULL};
    return holds_any(name, parts) && !is_trivial(name);
}

/* For what the runtime and the driver call alike, after their "cuda" or "cu". */
static enum role shared_role_of(const char *name) {
    static const struct {
        const char *prefix;
        enum role role;
    } shared[] = {
        {"GraphInstantiate", ROLE_INSTANTIATE_GRAPH},
        {"GraphClone", ROLE_CLONE_GRAPH},
        {"GraphDestroyNode", ROLE_CUT_GRAPH},
        {"GraphRemoveDependencies", ROLE_CUT_GRAPH},
        {"StreamSynchronize_ptsz", ROLE_AWAIT_STREAM_PER_THREAD},
        {"StreamQuery_ptsz", ROLE_AWAIT_STREAM_PER_THREAD},
        {"StreamSynchronize", ROLE_AWAIT_STREAM},
        {"StreamQuery", ROLE_AWAIT_STREAM},
        {"EventSynchronize", ROLE_AWAIT_EVENT},
        {"EventQuery", ROLE_AWAIT_EVENT},
        {"CtxSynchronize_v2", ROLE_AWAIT_GIVEN_CONTEXT},
        {"CtxSynchronize", ROLE_AWAIT_CONTEXT},
        {"DeviceSynchronize", ROLE_AWAIT_CONTEXT},
        {"ThreadSynchronize", ROLE_AWAIT_CONTEXT},
        {"EventCreate", ROLE_MAKE_EVENT},
        {"IpcOpenEventHandle", ROLE_MAKE_EVENT},
    };
    if (!starts_with(name, "cu"))
        return ROLE_PLAIN;
    name += strlen(starts_with(name, "cuda") ? "cuda" : "cu");
    for (size_t i = 0; i < COUNT_OF(shared); i++)
        if (starts_with(name, shared[i].prefix))
            return shared[i].role;
    return ROLE_PLAIN;
}

static enum role role_of(const char *name) {
    static const struct {
        const char *prefix;
        enum role role;
    } special[] = {
        {"cuDevicePrimaryCtxRetain", ROLE_SET_UP},
        {"cuCtxCreate", ROLE_SET_UP},
        {"cuLibraryLoad", ROLE_SET_UP},
        {"cuModuleLoad", ROLE_SET_UP},
        {"cuEventRecord", ROLE_RECORD_EVENT},
        {"cuStreamWaitEvent", ROLE_WAIT_EVENT},
        {"cuProfilerStart", ROLE_PROFILER_START},
        {"cuProfilerStop", ROLE_PROFILER_STOP},
        {"cudaDeviceReset", ROLE_RESET},
        {"cudaGetError", ROLE_NO_RESULT},
        {"cudaCreateChannelDesc", ROLE_NO_RESULT},
        {"__cudaRegister", ROLE_NO_RESULT},
        {"__cudaUnregister", ROLE_NO_RESULT},
        {"__cudaInitModule", ROLE_NO_RESULT},
    };
    for (size_t i = 0; i < COUNT_OF(special); i++)
        if (starts_with(name, special[i].prefix))
            return special[i].role;
    return shared_role_of(name);
}

/* These open windows, or tell what a later window needs to know. They are rare. */
static bool is_always_needed(enum role role) {
    return role == ROLE_PROFILER_START || role == ROLE_PROFILER_STOP || role == ROLE_RESET ||
           (role >= ROLE_INSTANTIATE_GRAPH && role <= ROLE_CUT_GRAPH);
}

static CUpti_CallbackDomain domain_of(bool is_driver) {
    return is_driver ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API;
}

void calls_prepare(CUpti_SubscriberHandle subscriber) {
    enabled_at_ns = spool_now();
    for (int is_driver = 0; is_driver < 2; is_driver++) {
        CUpti_CallbackDomain domain = domain_of(is_driver);
        for (uint32_t id = 1; id < CALL_IDS; id++) {
            const char *name = NULL;
            if (cupti.GetCallbackName(domain, id, &name) != CUPTI_SUCCESS || !name)
                continue;
            roles[is_driver][id] = (unsigned char)role_of(name);
            has_site[is_driver][id] = wants_site(name);
            if (is_always_needed((enum role)roles[is_driver][id]))
                cupti.EnableCallback(1, subscriber, domain, id);
            else
                is_switched[is_driver][id] = session_wants(CAPTURE_ALL_CALLS) || !is_trivial(name);
        }
    }
}

static void set_callbacks(CUpti_SubscriberHandle subscriber, bool on) {
    for (int is_driver = 0; is_driver < 2; is_driver++)
        for (uint32_t id = 1; id < CALL_IDS; id++)
            if (is_switched[is_driver][id])
                cupti.EnableCallback(on, subscriber, domain_of(is_driver), id);
}

void calls_start(CUpti_SubscriberHandle subscriber) {
    enabled_at_ns = spool_now();
    is_following = true;
    set_callbacks(subscriber, true);
}

/* If a callback is disabled while a thread is in that call, CUPTI takes the thread to be in it for
 * good, and gives all its later calls and GPU work that one's correlation id. */
void calls_stop(CUpti_SubscriberHandle subscriber, bool is_for_good) {
    is_following = false;
    if (is_for_good)
        set_callbacks(subscriber, false);
}

bool calls_are_open(int64_t until_ns) {
    for (struct open_call *open = open_calls; open < open_calls + OPEN_SLOTS; open++) {
        int64_t start_ns = atomic_load(&open->start_ns);
        if (start_ns >= enabled_at_ns && start_ns <= until_ns)
            return true;
    }
    return false;
}

bool calls_identify_stream(CUcontext context, CUstream handle, bool is_per_thread,
                           struct spool_stream *stream) {
    uint32_t id = 0;
    uint32_t device = 0;
    uint32_t context_id = 0;
    if (!context || cupti.GetStreamIdEx(context, handle, is_per_thread, &id) != CUPTI_SUCCESS ||
        cupti.GetDeviceId(context, &device) != CUPTI_SUCCESS ||
        cupti.GetContextId(context, &context_id) != CUPTI_SUCCESS)
        return false;
    *stream = (struct spool_stream){(intptr_t)handle, id, device, context_id, false};
    return true;
}

/* The three handles of default streams name a different stream in each context. Any other is left
 * to the importer, which has seen it made. */
static bool name_stream(CUcontext context, CUstream handle, bool is_per_thread,
                        struct spool_stream *stream) {
    *stream = (struct spool_stream){.handle = (intptr_t)handle};
    if ((uintptr_t)handle > 2)
        return true;
    bool is_known = calls_identify_stream(context, handle, is_per_thread, stream);
    stream->handle = 0;
    return is_known;
}

static bool name_context(CUcontext context, struct spool_stream *stream) {
    uint32_t id = 0;
    bool is_known = context && cupti.GetContextId(context, &id) == CUPTI_SUCCESS;
    *stream = (struct spool_stream){.context = id};
    return is_known;
}

/* Fills in the record's `naming`. The call has returned, and found its arguments valid. */
static enum spool_named take_named(const CUpti_CallbackData *call, enum role role,
                                   struct spool_record *record) {
    struct spool_stream *stream = &record->naming.stream;
    if (role == ROLE_AWAIT_CONTEXT)
        return name_context(call->context, stream) ? SPOOL_NAMES_CONTEXT : SPOOL_NAMES_NOTHING;
    if (!call->functionParams)
        return SPOOL_NAMES_NOTHING;
    void *first = *(void *const *)call->functionParams;
    switch (role) {
    case ROLE_AWAIT_GIVEN_CONTEXT:
        return name_context(first ? first : call->context, stream) ? SPOOL_NAMES_CONTEXT
                                                                   : SPOOL_NAMES_NOTHING;
    case ROLE_AWAIT_EVENT:
        record->naming.event = (intptr_t)first;
        return SPOOL_NAMES_EVENT;
    case ROLE_MAKE_EVENT:
        record->naming.event = first ? (intptr_t)(*(CUevent *)first) : 0;
        return SPOOL_NAMES_NEW_EVENT;
    default:
        return name_stream(call->context, first, role == ROLE_AWAIT_STREAM_PER_THREAD, stream)
                   ? SPOOL_NAMES_STREAM
                   : SPOOL_NAMES_NOTHING;
    }
}

/* The runtime's numbers for these two results are the driver's. */
static void add_named(const CUpti_CallbackData *call, enum role role, struct spool_record *record) {
    if (record->call.result != CUDA_SUCCESS &&
        (record->call.result != CUDA_ERROR_NOT_READY || role == ROLE_MAKE_EVENT))
        return;
    record->kind = SPOOL_NAMING_CALL;
    record->naming.event = 0;
    record->naming.stream = (struct spool_stream){0};
    record->naming.what = take_named(call, role, record);
}

static void put_cuda_event(const CUpti_CallbackData *call, bool is_wait, int64_t now) {
    /* Every variant starts with these two: (event, stream) to record, (stream, event) to wait. */
    void *const *arguments = call->functionParams;
    CUstream stream = arguments[is_wait ? 0 : 1];
    struct spool_record record = {
        SPOOL_CUDA_EVENT, now,
        .cuda_event = {call->correlationId, (intptr_t)arguments[is_wait ? 1 : 0], is_wait}};
    bool is_per_thread = strstr(call->functionName, "_ptsz") != NULL;
    if (name_stream(call->context, stream, is_per_thread, &record.cuda_event.stream))
        session_put(&record);
}

static void switch_profiler(bool on) {
    static atomic_bool is_on;
    if (session_wants(CAPTURE_PROFILER_API) && atomic_exchange(&is_on, on) != on)
        session_window_edge(on);
}

/* Before the call's time begins, so that this is not counted in it. */
static int64_t take_stack(const CUpti_CallbackData *call, bool is_driver) {
    struct call_site site = stacks_of_call();
    watcher_enter_call(site.python);
    taken_stacks[is_driver] = (struct taken_stack){call->correlationId, site.stack};
    return site.stack;
}

static int64_t give_back_stack(const CUpti_CallbackData *call, bool is_driver) {
    watcher_leave_call();
    const struct taken_stack *taken = &taken_stacks[is_driver];
    return taken->correlation == call->correlationId ? taken->id : 0;
}

static void enter(const CUpti_CallbackData *call, bool is_outermost, int64_t stack) {
    int64_t now = spool_now();
    *call->correlationData = (uint64_t)now;
    if (!is_outermost)
        return;
    int64_t tid = session_tid();
    struct open_call *open = &open_calls[tid % OPEN_SLOTS];
    atomic_store_explicit(&open->tid, tid, memory_order_relaxed);
    atomic_store_explicit(&open->correlation, call->correlationId, memory_order_relaxed);
    atomic_store_explicit(&open->stack, stack, memory_order_relaxed);
    atomic_store_explicit(&open->name, call->functionName, memory_order_relaxed);
    atomic_store_explicit(&open->start_ns, now, memory_order_release);
}

static void leave(const CUpti_CallbackData *call, enum role role, bool is_driver, bool is_outermost,
                  int64_t result, int64_t stack) {
    int64_t now = spool_now();
    int64_t start_ns = (int64_t)*call->correlationData;
    int64_t tid = session_tid();
    if (is_outermost)
        atomic_store_explicit(&open_calls[tid % OPEN_SLOTS].start_ns, 0, memory_order_release);
    if (start_ns < enabled_at_ns || start_ns > now) /* it began before tracing did */
        return;
    /* A set-up call inside an untraced launch must not be linked to that launch's GPU work. */
    int64_t correlation = role == ROLE_SET_UP && is_outermost ? 0 : call->correlationId;
    struct spool_record record = {
        SPOOL_CALL,
        start_ns,
        {call->functionName},
        .call = {now - start_ns, correlation, tid, is_driver, result, stack},
    };
    if (role >= ROLE_AWAIT_STREAM)
        add_named(call, role, &record);
    session_put(&record);
}

static void follow_graphs(const CUpti_CallbackData *call, enum role role) {
    const int *result = call->callbackSite == CUPTI_API_EXIT ? call->functionReturnValue : NULL;
    bool succeeded = result && *result == 0;
    if (role == ROLE_CUT_GRAPH) {
        if (succeeded)
            graphs_note_removal();
    } else if (call->callbackSite == CUPTI_API_ENTER) {
        graphs_begin_cloning(role == ROLE_INSTANTIATE_GRAPH);
    } else {
        graphs_end_cloning(succeeded);
    }
}

/* Whether it began while calls were followed. */
static bool is_followed(const CUpti_CallbackData *call, enum role role) {
    if (call->callbackSite == CUPTI_API_ENTER)
        *call->correlationData =
            atomic_load_explicit(&is_following, memory_order_relaxed) || is_always_needed(role);
    return *call->correlationData != 0;
}

void calls_handle(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                  const CUpti_CallbackData *call) {
    bool is_driver = domain == CUPTI_CB_DOMAIN_DRIVER_API;
    enum role role = id < CALL_IDS ? (enum role)roles[is_driver][id] : ROLE_PLAIN;
    /* The driver call that carries out a runtime call has its id. Keep one row for the two. */
    bool is_outermost = !is_driver || call->correlationId != runtime_correlation;
    bool is_folded = !is_outermost && (role == ROLE_PLAIN || role >= ROLE_INSTANTIATE_GRAPH);
    if (is_folded || !call->correlationData || session_is_own_thread())
        return;
    if (!is_driver && call->callbackSite == CUPTI_API_ENTER)
        runtime_correlation = call->correlationId;
    if (!is_followed(call, role))
        return;
    if (role >= ROLE_INSTANTIATE_GRAPH && role <= ROLE_CUT_GRAPH)
        follow_graphs(call, role);
    bool is_timed = is_outermost || role == ROLE_SET_UP;
    bool takes_stack = is_outermost && id < CALL_IDS && has_site[is_driver][id];
    if (call->callbackSite == CUPTI_API_ENTER) {
        if (role == ROLE_PROFILER_STOP)
            switch_profiler(false);
        if (role == ROLE_RESET)
            buffers_flush(false);
        if (is_timed)
            enter(call, is_outermost, takes_stack ? take_stack(call, is_driver) : 0);
        return;
    }
    const int *result = role == ROLE_NO_RESULT ? NULL : call->functionReturnValue;
    if ((role == ROLE_RECORD_EVENT || role == ROLE_WAIT_EVENT) && result && *result == 0)
        put_cuda_event(call, role == ROLE_WAIT_EVENT, spool_now());
    if (is_timed)
        leave(call, role, is_driver, is_outermost, result ? *result : SPOOL_UNKNOWN,
              takes_stack ? give_back_stack(call, is_driver) : 0);
    if (role == ROLE_PROFILER_START)
        switch_profiler(true);
}

/* Written at once, and so before the call's own record, which is still to be queued. */
void calls_report_open(void) {
    for (struct open_call *open = open_calls; open < open_calls + OPEN_SLOTS; open++) {
        int64_t start_ns = atomic_load(&open->start_ns);
        if (start_ns < enabled_at_ns)
            continue;
        const char *name = atomic_load(&open->name);
        struct spool_record record = {
            SPOOL_OPEN_CALL,
            start_ns,
            {name},
            .call = {spool_now() - start_ns, atomic_load(&open->correlation),
                     atomic_load(&open->tid), !strstr(name, "cuda"), SPOOL_UNKNOWN,
                     atomic_load(&open->stack)},
        };
        if (record.call.duration_ns > OPEN_LONG_NS && atomic_load(&open->start_ns) == start_ns)
            session_write(&record);
    }
}
