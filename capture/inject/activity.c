/* Turns CUPTI's activity records into the spool's. Each is read through its layout in CUDA 11.2:
 * later versions only append to those. */
#include "capture/inject/activity.h"

/* What the headers of CUDA 11.2 lack. */
enum {
    KIND_GRAPH_TRACE = 51,
    CLUSTER_OFFSET = 176, /* in a kernel's record, from 11.8 */
};

struct graph_trace {
    uint32_t kind, correlationId;
    uint64_t start, end;
    uint32_t deviceId, graphId, contextId, streamId;
};

/* A context's record, from CUDA 12.4. */
struct context_record {
    uint32_t kind, contextId, deviceId;
    uint16_t computeApiKind, nullStreamId;
    uint32_t parentContextId;
    uint8_t isGreenContext, padding;
    uint16_t numMultiprocessors;
};

/* The spool's numbers for copies within unified memory. */
enum {
    UNIFIED_TO_DEVICE = 11,
    UNIFIED_TO_HOST = 12,
    UNIFIED_BETWEEN_DEVICES = 13
};

/* The records of all GPU work name these fields alike. */
#define WORK_OF(activity, value)                                                                   \
    {                                                                                              \
        (int64_t)((activity)->end - (activity)->start), (activity)->correlationId, (value),        \
            (activity)->streamId, (activity)->deviceId, (activity)->contextId                      \
    }

static int64_t memory_kind(unsigned kind) {
    bool is_known = kind >= CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE &&
                    kind <= CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC;
    return is_known ? (int64_t)kind - CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE : SPOOL_UNKNOWN;
}

static int64_t cluster_of(const CUpti_ActivityKernel6 *kernel) {
    uint32_t size[3] = {0};
    if (cupti.version >= CUPTI_OF_11_8)
        memcpy(size, (const char *)kernel + CLUSTER_OFFSET, sizeof size);
    return (int64_t)(size[0] & 0xffff) | (int64_t)(size[1] & 0xffff) << 16 |
           (int64_t)(size[2] & 0xffff) << 32;
}

static struct spool_record decode_kernel(const CUpti_ActivityKernel6 *kernel) {
    int64_t node = kernel->graphNodeId ? (int64_t)kernel->graphNodeId : SPOOL_UNKNOWN;
    return (struct spool_record){
        SPOOL_KERNEL,
        (int64_t)kernel->start,
        {kernel->name},
        .kernel =
            {
                .work = WORK_OF(kernel, node),
                .grid = {kernel->gridX, kernel->gridY, kernel->gridZ},
                .block = {kernel->blockX, kernel->blockY, kernel->blockZ},
                .registers = kernel->registersPerThread,
                .static_shared = kernel->staticSharedMemory,
                .dynamic_shared = kernel->dynamicSharedMemory,
                .shared_executed = kernel->sharedMemoryExecuted,
                .shared_opt_in = kernel->shmemLimitConfig == CUPTI_FUNC_SHMEM_LIMIT_OPTIN,
                .local_bytes = kernel->localMemoryPerThread,
                .cluster = cluster_of(kernel),
            },
    };
}

static struct spool_record decode_copy(const CUpti_ActivityMemcpy4 *copy) {
    return (struct spool_record){SPOOL_COPY, (int64_t)copy->start,
                                 .copy = {WORK_OF(copy, (int64_t)copy->bytes), copy->copyKind,
                                          memory_kind(copy->srcKind), memory_kind(copy->dstKind),
                                          (int64_t)copy->graphNodeId}};
}

static struct spool_record decode_peer_copy(const CUpti_ActivityMemcpyPtoP3 *copy) {
    return (struct spool_record){SPOOL_COPY, (int64_t)copy->start,
                                 .copy = {WORK_OF(copy, (int64_t)copy->bytes), copy->copyKind,
                                          memory_kind(copy->srcKind), memory_kind(copy->dstKind),
                                          (int64_t)copy->graphNodeId}};
}

static struct spool_record decode_memset(const CUpti_ActivityMemset3 *set) {
    return (struct spool_record){SPOOL_MEMSET, (int64_t)set->start,
                                 .copy = {WORK_OF(set, (int64_t)set->bytes),
                                          .destination = memory_kind(set->memoryKind),
                                          .node = (int64_t)set->graphNodeId}};
}

static struct spool_record decode_graph(const struct graph_trace *graph) {
    return (struct spool_record){SPOOL_GRAPH, (int64_t)graph->start,
                                 .work = WORK_OF(graph, graph->graphId)};
}

static struct spool_record decode_context(const CUpti_ActivityContext *context) {
    return (struct spool_record){
        SPOOL_STREAM,
        .stream = {0, context->nullStreamId, context->deviceId, context->contextId, true}};
}

static struct spool_record decode_stream(const CUpti_ActivityStream *stream) {
    return (struct spool_record){SPOOL_STREAM_FLAG,
                                 .stream_flag = {stream->contextId, stream->streamId,
                                                 stream->flag & CUPTI_ACTIVITY_STREAM_CREATE_MASK}};
}

static void write_if_green(const struct context_record *context) {
    if (cupti.version >= CUPTI_OF_12_4 && context->isGreenContext)
        session_write(&(struct spool_record){
            SPOOL_GREEN_CONTEXT, .green = {context->contextId, context->numMultiprocessors}});
}

static struct spool_record decode_allocation(const CUpti_ActivityMemory2 *memory) {
    bool frees = memory->memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE;
    int64_t bytes = (int64_t)(memory->bytes & INT64_MAX);
    return (struct spool_record){
        SPOOL_ALLOCATION, (int64_t)memory->timestamp,
        .allocation = {frees ? -bytes : bytes, memory_kind(memory->memoryKind), memory->deviceId}};
}

/* CUPTI counts the driver's own delays as overhead too. Analysis tells them apart by name. */
static struct spool_record decode_overhead(const CUpti_ActivityOverhead *overhead) {
    static const struct {
        int cause;
        const char *name;
    } causes[] = {
        {CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER, "Driver Compiler"},
        {CUPTI_ACTIVITY_OVERHEAD_CUPTI_INSTRUMENTATION, "CUPTI Instrumentation"},
        {CUPTI_ACTIVITY_OVERHEAD_CUPTI_RESOURCE, "CUPTI Resource"},
        {4 << 16, "Runtime Triggered Module Loading"},
        {5 << 16, "Lazy Function Loading"},
        {6 << 16, "Command Buffer Full"},
        {7 << 16, "CUPTI Buffer Request"},
        {8 << 16, "CUPTI Unified Memory Set-up"},
    };
    bool is_of_thread = overhead->objectKind == CUPTI_ACTIVITY_OBJECT_THREAD;
    int64_t tid = is_of_thread ? overhead->objectId.pt.threadId : 0;
    /* Work on CUPTI's own thread, such as a flush, does not delay the program. */
    if (tid == session_tid() || !overhead->start || overhead->end < overhead->start)
        return (struct spool_record){0};
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (causes[i].cause == (int)overhead->overheadKind)
            return (struct spool_record){
                SPOOL_OVERHEAD,
                (int64_t)overhead->start,
                {causes[i].name},
                .call = {(int64_t)(overhead->end - overhead->start), 0, tid}};
    return (struct spool_record){0};
}

static struct spool_record decode_unified(const CUpti_ActivityUnifiedMemoryCounter2 *counter) {
    struct spool_record record = {
        SPOOL_COPY, (int64_t)counter->start,
        .copy = {{(int64_t)(counter->end - counter->start), 0, (int64_t)counter->value,
                  SPOOL_UNKNOWN, counter->srcId, SPOOL_UNKNOWN},
                 UNIFIED_TO_HOST,
                 SPOOL_UNKNOWN,
                 SPOOL_UNKNOWN}};
    switch (counter->counterKind) {
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH:
        return record;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD:
        record.copy.direction = UNIFIED_TO_DEVICE;
        record.work.device = counter->dstId;
        return record;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD:
        record.copy.direction = UNIFIED_BETWEEN_DEVICES;
        return record;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT:
        record.kind = SPOOL_PAGE_FAULT;
        record.text[0] = "[GPU page faults]";
        return record;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT:
        record.kind = SPOOL_PAGE_FAULT;
        record.text[0] = "[CPU page fault]";
        record.work = (struct spool_work){0, 0, 1, SPOOL_UNKNOWN, SPOOL_UNKNOWN, SPOOL_UNKNOWN};
        return record;
    default:
        return (struct spool_record){0};
    }
}

/* A record of kind 0 stands for none. */
static struct spool_record decode(const CUpti_Activity *activity) {
    const void *bytes = activity;
    switch ((int)activity->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        return decode_kernel(bytes);
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        return decode_copy(bytes);
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        return decode_peer_copy(bytes);
    case CUPTI_ACTIVITY_KIND_MEMSET:
        return decode_memset(bytes);
    case KIND_GRAPH_TRACE:
        return decode_graph(bytes);
    case CUPTI_ACTIVITY_KIND_CONTEXT:
        return decode_context(bytes);
    case CUPTI_ACTIVITY_KIND_STREAM:
        return decode_stream(bytes);
    case CUPTI_ACTIVITY_KIND_MEMORY2:
        return decode_allocation(bytes);
    case CUPTI_ACTIVITY_KIND_OVERHEAD:
        return decode_overhead(bytes);
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
        return decode_unified(bytes);
    default:
        return (struct spool_record){0};
    }
}

void activity_decode(const CUpti_Activity *activity, int64_t clock_shift_ns) {
    struct spool_record record = decode(activity);
    bool is_work = record.kind >= SPOOL_KERNEL && record.kind <= SPOOL_GRAPH;
    if (is_work && (record.time_ns <= 0 || record.work.duration_ns < 0))
        record = (struct spool_record){
            SPOOL_LOST, .lost = {1, LOSS_UNFINISHED, .correlation = record.work.correlation}};
    else if (record.time_ns > 0)
        record.time_ns += clock_shift_ns;
    if (record.kind)
        session_write(&record);
    if (activity->kind == CUPTI_ACTIVITY_KIND_CONTEXT)
        write_if_green((const void *)activity);
}
