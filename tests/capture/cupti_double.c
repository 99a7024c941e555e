/* The functions of the test double for libcupti. */
#include "tests/capture/cupti_double.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    RECORD_SIZE = 256,
    NAMES = 24
};

/* The numbers differ from CUPTI's: the injected library must go by name. */
static const char *const names[2][NAMES] = {
    {NULL, "cuLaunchKernel", "cuCtxGetCurrent", "cuDevicePrimaryCtxRetain", "cuEventRecord",
     "cuStreamWaitEvent", "cuProfilerStart", "cuProfilerStop", "cuStreamSynchronize",
     "cuStreamQuery_ptsz", "cuEventSynchronize", "cuCtxSynchronize_v2",
     "cuGraphInstantiateWithFlags", "cuGraphClone", "cuGraphRemoveDependencies_v2"},
    {NULL, "cudaLaunchKernel", "cudaGetDevice", "cudaMalloc", "cudaMemcpy", "cudaEventRecord",
     "cudaDeviceSynchronize", "cudaFuncGetAttributes", "cudaStreamSynchronize", "cudaEventQuery",
     "cudaEventCreateWithFlags", "cudaGraphInstantiate", "cudaGraphLaunch"},
};

static struct {
    pthread_mutex_t lock;
    CUpti_CallbackFunc callback;
    bool wanted[8][32], kinds[128];
    CUpti_BuffersCallbackRequestFunc request;
    CUpti_BuffersCallbackCompleteFunc complete;
    uint8_t *buffer;
    size_t size, used, dropped;
    _Atomic bool is_stuck;
} state = {PTHREAD_MUTEX_INITIALIZER};

static _Thread_local uint64_t call_data[2];
static _Thread_local int call_result;

static long setting(const char *variable, long fallback) {
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : fallback;
}

static void hand_over(void) {
    if (state.buffer)
        state.complete(NULL, 0, state.buffer, state.size, state.used);
    state.buffer = NULL;
    state.size = state.used = 0;
}

static void call(const char *name, CUpti_ApiCallbackSite site, uint32_t correlation,
                 const void *arguments) {
    int is_runtime = strncmp(name, "cuda", 4) == 0;
    CUpti_CallbackDomain domain =
        is_runtime ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API;
    int result = strcmp(name, "cudaMalloc") == 0 ? 2 : call_result;
    CUpti_CallbackData data = {.callbackSite = site,
                               .functionName = name,
                               .functionParams = arguments,
                               .functionReturnValue = &result,
                               .context = (CUcontext)&state,
                               .correlationData = &call_data[is_runtime],
                               .correlationId = state.is_stuck ? 1 : correlation};
    for (uint32_t id = 1; names[is_runtime][id]; id++)
        if (strcmp(names[is_runtime][id], name) == 0 && state.wanted[domain][id])
            state.callback(NULL, domain, id, &data);
}

static void resource(CUpti_CallbackId id, CUstream stream) {
    CUpti_ResourceData data = {(CUcontext)&state, {stream}, NULL};
    if (state.wanted[CUPTI_CB_DOMAIN_RESOURCE][id])
        state.callback(NULL, CUPTI_CB_DOMAIN_RESOURCE, id, &data);
}

static void activity(const void *record, size_t size) {
    CUpti_ActivityKind kind = ((const CUpti_Activity *)record)->kind;
    /* As in CUPTI, copies between GPUs come with the other copies. */
    if (!state.kinds[kind == CUPTI_ACTIVITY_KIND_MEMCPY2 ? CUPTI_ACTIVITY_KIND_MEMCPY : kind])
        return;
    pthread_mutex_lock(&state.lock);
    if (!state.buffer || state.used + RECORD_SIZE > state.size) {
        hand_over();
        size_t most_records = 0;
        state.request(&state.buffer, &state.size, &most_records);
    }
    /* What follows a record is not its own: older versions end sooner. */
    memset(state.buffer + state.used, 0x55, RECORD_SIZE);
    memcpy(state.buffer + state.used, record, size);
    state.used += RECORD_SIZE;
    pthread_mutex_unlock(&state.lock);
}

static void drop(size_t records) {
    __atomic_fetch_add(&state.dropped, records, __ATOMIC_RELAXED);
}

static void graph(CUpti_CallbackId id, CUpti_GraphData data) {
    CUpti_ResourceData envelope = {(CUcontext)&state, {NULL}, &data};
    if (state.wanted[CUPTI_CB_DOMAIN_RESOURCE][id])
        state.callback(NULL, CUPTI_CB_DOMAIN_RESOURCE, id, &envelope);
}

static void set_result(int result) {
    call_result = result;
}

static bool is_tracing(void) {
    return state.kinds[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL];
}

static bool follows_launches(void) {
    return state.wanted[CUPTI_CB_DOMAIN_RUNTIME_API][1] ||
           state.wanted[CUPTI_CB_DOMAIN_DRIVER_API][1];
}

const struct cupti_double cupti_double = {call,  resource,   activity,   drop,
                                          graph, set_result, is_tracing, follows_launches};

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

CUptiResult cuptiGetVersion(uint32_t *version) {
    *version = (uint32_t)setting("CUPTI_DOUBLE_VERSION", 130001);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **text) {
    *text = "CUPTI_ERROR_OF_THE_DOUBLE";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t *timestamp) {
    struct timespec now;
    clock_gettime(getenv("CUPTI_DOUBLE_WSL") ? CLOCK_MONOTONIC_RAW : CLOCK_REALTIME, &now);
    *timestamp = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *data) {
    state.callback = callback;
    return (CUptiResult)setting("CUPTI_DOUBLE_REFUSAL", CUPTI_SUCCESS);
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber) {
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    /* As when a thread is in that call just then, and CUPTI never sees it end. */
    if (!enable && state.wanted[domain][id] && domain == CUPTI_CB_DOMAIN_RUNTIME_API)
        state.is_stuck = true;
    state.wanted[domain][id] = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name) {
    *name = id < NAMES ? names[domain == CUPTI_CB_DOMAIN_RUNTIME_API][id] : NULL;
    return *name ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type) {
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetContextId(CUcontext context, uint32_t *id) {
    *id = DOUBLE_CONTEXT;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *id) {
    *id = DOUBLE_DEVICE;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetStreamIdEx(CUcontext context, CUstream stream, uint8_t per_thread,
                               uint32_t *id) {
    if (stream == CU_STREAM_PER_THREAD || (!stream && per_thread))
        *id = DOUBLE_PER_THREAD_STREAM;
    else if (!stream || stream == CU_STREAM_LEGACY)
        *id = DOUBLE_DEFAULT_STREAM;
    else
        *id = (uint32_t)((uintptr_t)stream / 16);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphId(CUgraph graph, uint32_t *id) {
    *id = (uint32_t)(uintptr_t)graph;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t *id) {
    *id = (uintptr_t)node;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attribute, size_t *size,
                                      void *value) {
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
    state.request = request;
    state.complete = complete;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    /* These change the program: the first serializes kernels, and the second can crash a graph. */
    if (kind == CUPTI_ACTIVITY_KIND_KERNEL || kind == CUPTI_ACTIVITY_KIND_MEMCPY2)
        abort();
    if (setting("CUPTI_DOUBLE_REFUSED_KIND", 0) == kind)
        return CUPTI_ERROR_NOT_SUPPORTED;
    state.kinds[kind] = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
    state.kinds[kind] = false;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flags) {
    pthread_mutex_lock(&state.lock);
    while (getenv("CUPTI_DOUBLE_HANGS"))
        nanosleep(&(struct timespec){1, 0}, NULL);
    hand_over();
    pthread_mutex_unlock(&state.lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t used, CUpti_Activity **record) {
    uint8_t *next = *record ? (uint8_t *)*record + RECORD_SIZE : buffer;
    *record = (CUpti_Activity *)next;
    return next < buffer + used ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *count) {
    *count = __atomic_exchange_n(&state.dropped, 0, __ATOMIC_RELAXED);
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig *counters,
                                           uint32_t count) {
    return CUPTI_SUCCESS;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name,misc-unused-parameters) */
