/* Starts GPU tracing when the driver loads the library, and routes CUPTI's callbacks. */
#include "capture/inject/buffers.h"
#include "capture/inject/calls.h"
#include "capture/inject/devices.h"
#include "capture/inject/gate.h"
#include "capture/inject/graphs.h"
#include "capture/inject/libcupti.h"
#include "capture/inject/session.h"
#include "capture/inject/stacks.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Numbers that the oldest headers lack. */
enum {
    DOMAIN_STATE = 6,
    STATE_FATAL_ERROR = 1,
    STATE_ERROR = 2,
    KIND_GRAPH_TRACE = 51,
};

/* For the GPU work of a window that has closed. A launch may never get any, as in a capture. */
#define WORK_PATIENCE_NS INT64_C(10000000000)

struct state_data {
    CUptiResult result;
    const char *message;
};

static struct {
    pid_t pid; /* that tracing began in: CUPTI does not work after a fork */
    int64_t init_tid, init_start_ns;
    CUpti_SubscriberHandle subscriber;
    atomic_int switch_offs;
} tracing;

static void flush(bool is_last) {
    devices_describe_new();
    calls_report_open();
    buffers_flush(is_last);
    if (is_last && tracing.switch_offs > 1)
        session_note(SPOOL_INFO, "GPU tracing was switched off %d times between windows",
                     tracing.switch_offs);
}

/* `kind_of_note` is for a failure. */
static void enable(int kind, enum spool_note_kind kind_of_note, const char *what) {
    CUptiResult result = cupti.ActivityEnable((CUpti_ActivityKind)kind);
    if (result != CUPTI_SUCCESS)
        session_note(kind_of_note, "%s could not be recorded: CUPTI says %s", what,
                     libcupti_result_name(result));
}

static void enable_unified_memory(void) {
    static const CUpti_ActivityUnifiedMemoryCounterKind kinds[] = {
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH,
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD,
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT,
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT,
    };
    CUpti_ActivityUnifiedMemoryCounterConfig counters[COUNT_OF(kinds)];
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        counters[i] = (CUpti_ActivityUnifiedMemoryCounterConfig){
            CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES, kinds[i], 0, 1};
    struct disguise saved;
    disguise_begin(&saved, "cuview-cupti");
    CUptiResult result = cupti.ActivityConfigureUnifiedMemoryCounter(counters, COUNT_OF(counters));
    if (result == CUPTI_SUCCESS)
        enable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER, SPOOL_WARNING, "unified memory traffic");
    else
        session_note(SPOOL_WARNING, "unified memory traffic could not be recorded: CUPTI says %s",
                     libcupti_result_name(result));
    disguise_end(&saved);
}

/* The library is loaded inside cuInit, so CUPTI never reports that call. */
static void on_driver_ready(void) {
    int64_t duration_ns = spool_now() - tracing.init_start_ns;
    session_put(&(struct spool_record){SPOOL_CALL,
                                       tracing.init_start_ns,
                                       {"cuInit"},
                                       .call = {duration_ns, 0, tracing.init_tid, true, 0}});
    if (session_wants(CAPTURE_UNIFIED_MEMORY))
        enable_unified_memory();
}

static void on_context_created(CUcontext context) {
    /* Handlers run last first. This puts ours before any that the driver has added since. */
    static atomic_flag registered = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&registered))
        (void)atexit(session_end_gpu);
    uint32_t ordinal = 0;
    if (cupti.GetDeviceId(context, &ordinal) == CUPTI_SUCCESS)
        devices_note_use(ordinal);
}

static void on_resource(CUpti_CallbackId id, const CUpti_ResourceData *resource) {
    struct spool_record record = {SPOOL_STREAM, spool_now()};
    if (id == CUPTI_CBID_RESOURCE_CU_INIT_FINISHED)
        on_driver_ready();
    else if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED)
        on_context_created(resource->context);
    else if (id == CUPTI_CBID_RESOURCE_STREAM_CREATED &&
             calls_identify_stream(resource->context, resource->resourceHandle.stream, false,
                                   &record.stream))
        session_put(&record);
}

static void CUPTIAPI on_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                 const void *data) {
    (void)unused;
    if (domain == CUPTI_CB_DOMAIN_RUNTIME_API || domain == CUPTI_CB_DOMAIN_DRIVER_API) {
        calls_handle(domain, id, data);
    } else if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
        if (!graphs_handle(id, data) && getpid() == tracing.pid)
            on_resource(id, data);
    } else if ((int)domain == DOMAIN_STATE) {
        const struct state_data *state = data;
        session_note(id == STATE_FATAL_ERROR ? SPOOL_GPU_INCOMPLETE : SPOOL_WARNING,
                     "CUPTI reported %s: %s",
                     id == STATE_FATAL_ERROR ? "an error and stopped tracing" : "an error",
                     state->message ? state->message : "no reason given");
    }
}

static const char *explain(CUptiResult result) {
    /* By number, as the oldest headers lack some of the names. */
    static const struct {
        int result;
        const char *advice;
    } refusals[] = {
        {15, "CUPTI cannot work with this driver; give an older libcupti with --cupti, and keep "
             "CUDA's stubs folder out of LD_LIBRARY_PATH."},
        {33, "CUPTI does not support this virtual GPU; record on a physical or passed-through one"},
        {35, "this user may not profile the GPU; ask an administrator to allow it, with the "
             "driver's option NVreg_RestrictProfilingToAdminUsers=0"},
        {39, "another profiler or debugger holds CUPTI; run without nsys, ncu, cuda-gdb and "
             "torch.profiler"},
        {40, "the hypervisor does not allow profiling on this virtual GPU; ask its administrator "
             "to enable that for this machine"},
        {41, "the GPU is in confidential computing mode, which forbids tracing; ask an "
             "administrator for its devtools mode, or use another GPU"},
        {42, "CUPTI does not support mining (CMP) GPUs; use another GPU"},
    };
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        if (refusals[i].result == (int)result)
            return refusals[i].advice;
    static char *text;
    if (asprintf(&text, "CUPTI says %s; give a libcupti that knows this GPU with --cupti",
                 libcupti_result_name(result)) < 0)
        return "CUPTI failed";
    return text;
}

/* Returns NULL, or what is wrong. The first kind that is enabled shows whether CUPTI works. */
static const char *start_cupti(CUpti_SubscriberHandle *subscriber, CUpti_ActivityKind first) {
    CUptiResult result = cupti.Subscribe(subscriber, on_callback, NULL);
    if (result != CUPTI_SUCCESS)
        return explain(result);
    cupti.GetVersion(&cupti.version);
    const char *problem = "this libcupti is from before CUDA 11.2. Give a newer one with --cupti";
    if (cupti.version >= CUPTI_OF_11_2) {
        cupti.SetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
        result = buffers_start();
        if (result == CUPTI_SUCCESS)
            result = cupti.ActivityEnable(first);
        problem = result == CUPTI_SUCCESS ? NULL : explain(result);
    }
    if (problem)
        cupti.Unsubscribe(*subscriber);
    return problem;
}

static void switch_kind(bool on, int kind, enum spool_note_kind kind_of_note, const char *what) {
    if (on)
        enable(kind, kind_of_note, what);
    else
        cupti.ActivityDisable((CUpti_ActivityKind)kind);
}

/* What costs time at every launch. Calls are followed for longer than GPU work, on both sides, so
 * that all work has its call. */
static void set_tracing(enum tracing_state state) {
    bool on = state == TRACING_ON;
    if (on)
        calls_start(tracing.subscriber);
    switch_kind(on, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, SPOOL_GPU_INCOMPLETE, "kernels");
    /* Copies between GPUs come with these, as records of the kind MEMCPY2. That kind must stay off:
     * it brings in the hooks of the serializing KERNEL kind, and JAX's graphs then crash. */
    switch_kind(on, CUPTI_ACTIVITY_KIND_MEMCPY, SPOOL_GPU_INCOMPLETE, "copies");
    switch_kind(on, CUPTI_ACTIVITY_KIND_MEMSET, SPOOL_GPU_INCOMPLETE, "memsets");
    if (session_wants(CAPTURE_WHOLE_GRAPHS))
        switch_kind(on, KIND_GRAPH_TRACE, SPOOL_WARNING, "whole graphs");
    if (!on)
        calls_stop(tracing.subscriber, state == TRACING_OVER);
    tracing.switch_offs += !on;
}

/* CUPTI does not promise to finish the records of work that is under way as it is disabled. */
static bool is_busy(int64_t until_ns) {
    if (calls_are_open(until_ns))
        return true;
    session_begin_batch();
    if (!session_awaits_gpu_work() || spool_now() - until_ns > WORK_PATIENCE_NS)
        return false;
    buffers_flush(false);
    return session_awaits_gpu_work();
}

static bool may_switch(void) {
    if (!session_wants(CAPTURE_WINDOWS) || setting_number(SETTING_KEEP_TRACING) == 1)
        return false;
    if (cupti.version < CUPTI_OF_12_4)
        session_note(SPOOL_INFO, "the program was slowed outside the windows too: a CUPTI from "
                                 "before CUDA 12.4 is not known to be safe to switch off");
    return cupti.version >= CUPTI_OF_12_4;
}

/* What stays on between windows. */
static void enable_rare(CUpti_SubscriberHandle subscriber) {
    enable(CUPTI_ACTIVITY_KIND_CONTEXT, SPOOL_WARNING, "which stream is the default");
    enable(CUPTI_ACTIVITY_KIND_STREAM, SPOOL_INFO, "which streams are non-blocking");
    enable(CUPTI_ACTIVITY_KIND_OVERHEAD, SPOOL_WARNING, "the profiler's overhead");
    if (session_wants(CAPTURE_ALLOCATIONS))
        enable(CUPTI_ACTIVITY_KIND_MEMORY2, SPOOL_WARNING, "allocations");
    if (!session_wants(CAPTURE_WHOLE_GRAPHS))
        graphs_enable(subscriber);
    calls_prepare(subscriber);
    const CUpti_CallbackDomain resource = CUPTI_CB_DOMAIN_RESOURCE;
    cupti.EnableCallback(1, subscriber, resource, CUPTI_CBID_RESOURCE_CU_INIT_FINISHED);
    cupti.EnableCallback(1, subscriber, resource, CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
    cupti.EnableCallback(1, subscriber, resource, CUPTI_CBID_RESOURCE_STREAM_CREATED);
    cupti.EnableCallback(1, subscriber, (CUpti_CallbackDomain)DOMAIN_STATE, STATE_FATAL_ERROR);
    cupti.EnableCallback(1, subscriber, (CUpti_CallbackDomain)DOMAIN_STATE, STATE_ERROR);
}

static void start_tracing(void) {
    char *driver = libcuda_version();
    session_put(&(struct spool_record){SPOOL_DRIVER, spool_now(), {driver}});
    free(driver);
    CUpti_SubscriberHandle subscriber = NULL;
    CUpti_ActivityKind first = session_wants(CAPTURE_WINDOWS)
                                   ? CUPTI_ACTIVITY_KIND_CONTEXT
                                   : CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
    const char *problem = libcupti_load();
    if (problem || (problem = start_cupti(&subscriber, first))) {
        session_note(SPOOL_GPU_NOT_TRACED, "no GPU work was recorded: %s", problem);
        return;
    }
    if (cupti.version >= CUPTI_OF_13_3)
        session_note(SPOOL_INFO, "CUPTI %u is newer than any that this cuview was checked with",
                     cupti.version);
    devices_prepare();
    stacks_prepare();
    tracing.subscriber = subscriber;
    enable_rare(subscriber);
    static const struct gate_client client = {set_tracing, is_busy};
    if (!may_switch() || !gate_attach(&client))
        set_tracing(TRACING_ON);
    session_set_gpu_flush(flush);
    (void)atexit(session_end_gpu);
}

/* The driver calls this inside the program's first cuInit. */
EXPORTED int InitializeInjection(void);

int InitializeInjection(void) {
    int64_t start_ns = spool_now();
    if (tracing.pid || !session_load() || !session_start())
        return 1;
    int saved_errno = errno;
    tracing.pid = getpid();
    tracing.init_tid = session_tid();
    struct disguise saved;
    disguise_begin(&saved, "cuview-cupti");
    start_tracing();
    disguise_end(&saved);
    tracing.init_start_ns = spool_now();
    session_put(&(struct spool_record){
        SPOOL_OVERHEAD,
        start_ns,
        {"cuview: starting CUPTI"},
        .call = {tracing.init_start_ns - start_ns, 0, tracing.init_tid},
    });
    errno = saved_errno;
    return 1;
}

EXPORTED cupti_probe_fn cuview_probe_cupti;

bool cuview_probe_cupti(bool start, const char **text) {
    CUpti_SubscriberHandle subscriber = NULL;
    const char *problem = libcupti_load();
    if (!problem && start)
        problem = start_cupti(&subscriber, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    *text = problem ? problem : cupti.path;
    return !problem;
}
