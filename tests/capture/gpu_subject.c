/* Plays a CUDA program against the test doubles for libcuda and libcupti: `gpu-subject SCENARIO`.
 * With PRELOADED_CUPTI set, it first loads that copy of its own, as PyTorch does. */
#include "tests/capture/cupti_double.h"

#include <nvtx3/nvToolsExtCuda.h>

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define STREAM ((CUstream)(13 * 16))
#define ADD(type, ...) cupti->activity(&(type){__VA_ARGS__}, sizeof(type))
#define PLACE(duration)                                                                            \
    .start = start, .end = start + (duration), .deviceId = DOUBLE_DEVICE, .contextId = context,    \
    .correlationId = correlation

static const struct cupti_double *cupti;
static CUptiResult (*get_timestamp)(uint64_t *);
static uint32_t correlation, context = DOUBLE_CONTEXT;

static uint64_t now(void) {
    uint64_t time = 0;
    get_timestamp(&time);
    return time;
}

/* Either may be NULL. */
static void call(const char *runtime, const char *driver, const void *arguments) {
    correlation++;
    if (runtime)
        cupti->call(runtime, CUPTI_API_ENTER, correlation, arguments);
    if (driver) {
        cupti->call(driver, CUPTI_API_ENTER, correlation, arguments);
        cupti->call(driver, CUPTI_API_EXIT, correlation, arguments);
    }
    if (runtime)
        cupti->call(runtime, CUPTI_API_EXIT, correlation, arguments);
}

static void add_kernel(const char *name, uint64_t start, uint64_t duration) {
    struct {
        CUpti_ActivityKernel6 head;
        uint32_t channel[2], cluster[3]; /* as CUDA 11.8 appends them */
    } kernel = {{.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                 PLACE(duration),
                 .streamId = 13,
                 .name = name,
                 .gridX = 2,
                 .gridY = 3,
                 .gridZ = 4,
                 .blockX = 32,
                 .blockY = 6,
                 .blockZ = 1,
                 .registersPerThread = 40,
                 .staticSharedMemory = 100,
                 .dynamicSharedMemory = 200,
                 .localMemoryPerThread = 8},
                .cluster = {2, 1, 1}};
    cupti->activity(&kernel, getenv("CUPTI_DOUBLE_VERSION") ? sizeof kernel.head : sizeof kernel);
}

static void launch(const char *name, uint64_t delay) {
    call("cudaLaunchKernel", "cuLaunchKernel", NULL);
    add_kernel(name, now() + delay, 704);
}

static void copies(void) {
    call("cudaMemcpy", NULL, NULL);
    uint64_t start = now();
    ADD(CUpti_ActivityMemcpy4, CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD,
        CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, PLACE(10),
        .streamId = DOUBLE_DEFAULT_STREAM, .bytes = UINT64_C(5000000000));
    ADD(CUpti_ActivityMemcpyPtoP3, CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_MEMCPY_KIND_PTOP,
        CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, PLACE(20),
        .streamId = 13, .bytes = 64, .srcDeviceId = 5);
    ADD(CUpti_ActivityMemset3, CUPTI_ACTIVITY_KIND_MEMSET, PLACE(30), .streamId = 13, .bytes = 4,
        .memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_MANAGED);
    ADD(CUpti_ActivityUnifiedMemoryCounter2, CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER,
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD, 4096, start, start + 40,
        .dstId = DOUBLE_DEVICE);
    /* The release comes first: records are in no order. */
    ADD(CUpti_ActivityMemory2, CUPTI_ACTIVITY_KIND_MEMORY2,
        CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
        .bytes = 300, .timestamp = start + 50, .deviceId = DOUBLE_DEVICE);
    ADD(CUpti_ActivityMemory2, CUPTI_ACTIVITY_KIND_MEMORY2,
        CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
        .bytes = 1000, .timestamp = start, .deviceId = DOUBLE_DEVICE);
    ADD(CUpti_ActivityOverhead, CUPTI_ACTIVITY_KIND_OVERHEAD,
        CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER, CUPTI_ACTIVITY_OBJECT_PROCESS, .start = start,
        .end = start + 60);
}

static void everything(void) {
    call("cudaMalloc", "cuDevicePrimaryCtxRetain", NULL);
    call("cudaGetDevice", "cuCtxGetCurrent", NULL);
    nvtxNameCuStreamA(STREAM, "compute");
    nvtxRangePushA("step");
    launch("_Z5scalePfi", 0);
    nvtxRangePop();
    call(NULL, "cuLaunchKernel", NULL);
    add_kernel("plain", now(), 32);
    copies();
    static char event;
    call("cudaEventRecord", "cuEventRecord", (void *[]){&event, STREAM});
    call(NULL, "cuStreamWaitEvent", (void *[]){NULL, &event});
}

static void windows(void) {
    launch("before", 0);
    call(NULL, "cuProfilerStart", NULL);
    launch("late", 30000000);
    call(NULL, "cuProfilerStop", NULL);
    usleep(1000);
    launch("after", 0);
}

static void append(const char *path, const char *text) {
    FILE *file = fopen(path, "ae");
    if (!file || fputs(text, file) < 0 || fclose(file) != 0)
        exit(1);
}

static void *do_nothing(void *unused) {
    return unused;
}

static void log_change(const char *path, bool *was_on, bool is_on) {
    if (is_on != *was_on)
        append(path, is_on ? "on\n" : "off\n");
    *was_on = is_on;
}

/* A long job. It adds its pid to the file "gpu-pids", a byte for each round to "rounds", and a line
 * to "switches" when tracing goes on or off, as to "callbacks" when those do. */
static void until_stopped(void) {
    char text[32];
    nvtxRangePushA("whole job");
    (void)snprintf(text, sizeof text, "%d\n", (int)getpid());
    append("rounds", "");
    append("gpu-pids", text);
    bool was_tracing = false, was_following = false;
    for (int round = 1; access("stop", F_OK) != 0; round++) {
        (void)snprintf(text, sizeof text, "round %d", round);
        nvtxRangePushA(text);
        nvtxRangeEnd(nvtxRangeStartA("started"));
        launch("kernel", 0);
        ADD(CUpti_ActivityMemory2, CUPTI_ACTIVITY_KIND_MEMORY2,
            CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
            .bytes = 1, .timestamp = now(), .deviceId = DOUBLE_DEVICE);
        pthread_t thread;
        if (pthread_create(&thread, NULL, do_nothing, NULL) == 0)
            pthread_join(thread, NULL);
        usleep(1000);
        nvtxRangePop();
        append("rounds", ".");
        log_change("switches", &was_tracing, cupti->is_tracing());
        log_change("callbacks", &was_following, cupti->follows_launches());
    }
}

static void many_names(void) {
    for (int i = 0; i < 200000; i++) {
        char name[128];
        (void)snprintf(name, sizeof name, "%0100d", i);
        nvtxMarkA(name);
    }
}

static void losses(void) {
    launch("kept", 0);
    add_kernel("unfinished", 0, 0);
    cupti->drop(41);
}

static void unfinished_outside(void) {
    call(NULL, "cuProfilerStart", NULL);
    call("cudaLaunchKernel", "cuLaunchKernel", NULL);
    add_kernel("wanted", 0, 0);
    call(NULL, "cuProfilerStop", NULL);
    usleep(1000);
    call("cudaLaunchKernel", "cuLaunchKernel", NULL);
    add_kernel("unwanted", 0, 0);
}

static void green(void) {
    copies(); /* which need no multiprocessors */
    context = DOUBLE_CONTEXT + 1;
    call("cudaFuncGetAttributes", NULL, NULL);
    launch("green", 0);
    struct {
        uint32_t kind, context, device;
        uint16_t api, null_stream;
        uint32_t parent;
        uint8_t is_green;
        uint16_t multiprocessors;
    } record = {CUPTI_ACTIVITY_KIND_CONTEXT, context, DOUBLE_DEVICE, 1, 0, DOUBLE_CONTEXT, 1, 16};
    cupti->activity(&record, sizeof record);
}

static void green_and_whole(void) {
    launch("whole", 0);
    green();
}

static void hang(void) {
    launch("kept", 0);
    cupti->call("cudaDeviceSynchronize", CUPTI_API_ENTER, ++correlation, NULL);
    sleep(100);
}

static void storm_and_fork(void) {
    for (int i = 0; i < 20000; i++) {
        launch("tick", 0);
        if (i == 10001 && fork() == 0)
            exit(0); /* with the parent's records and exit handlers */
    }
    wait(NULL);
}

static void taken_over(void) {
    launch("kept", 0);
    for (int i = 0; i < 100; i++)
        call("cudaLaunchKernel", NULL, NULL);
}

static void stuck_ids(void) {
    launch("first", 0);
    correlation--;
    launch("second", 0);
}

static void add_stream(uint32_t id, CUpti_ActivityStreamFlag flag) {
    uint64_t start = now();
    ADD(CUpti_ActivityMemset3, CUPTI_ACTIVITY_KIND_MEMSET, PLACE(1), .streamId = id);
    if (flag)
        ADD(CUpti_ActivityStream, CUPTI_ACTIVITY_KIND_STREAM, context, id, .flag = flag);
}

static void streams(void) {
    add_stream(DOUBLE_DEFAULT_STREAM, CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NULL);
    add_stream(13, CUPTI_ACTIVITY_STREAM_CREATE_FLAG_DEFAULT);
    add_stream(14, CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING);
    add_stream(15, CUPTI_ACTIVITY_STREAM_CREATE_FLAG_UNKNOWN);
}

static void waits(void) {
    static char first, second;
    call("cudaStreamSynchronize", "cuStreamSynchronize", (void *[]){STREAM});
    call(NULL, "cuStreamSynchronize", (void *[]){NULL});
    call(NULL, "cuStreamSynchronize", (void *[]){&first}); /* a stream that was never made */
    call(NULL, "cuStreamQuery_ptsz", (void *[]){NULL});
    call("cudaDeviceSynchronize", "cuCtxSynchronize_v2", NULL);
    call(NULL, "cuCtxSynchronize_v2", (void *[]){NULL});
    call("cudaEventRecord", "cuEventRecord", (void *[]){&first, STREAM});
    call("cudaEventRecord", "cuEventRecord", (void *[]){&second, STREAM});
    call(NULL, "cuEventSynchronize", (void *[]){&second});
    cupti->set_result(CUDA_ERROR_NOT_READY);
    call("cudaEventQuery", NULL, (void *[]){&first});
    cupti->set_result(CUDA_ERROR_INVALID_HANDLE);
    call("cudaEventQuery", NULL, (void *[]){&first});
}

/* Each new event gets the handle of the last. */
static void new_events(void) {
    static char handle;
    void *event = &handle;
    for (int i = 0; i < 1000; i++) {
        call("cudaEventCreateWithFlags", NULL, (void *[]){&event});
        call(NULL, "cuStreamWaitEvent", (void *[]){NULL, event});
        call("cudaEventRecord", "cuEventRecord", (void *[]){event, STREAM});
        call(NULL, "cuEventSynchronize", (void *[]){event});
    }
}

static uint64_t node_id(uint64_t graph, uint64_t number) {
    return graph << 32 | number;
}

static void *handle_of(uint64_t id) {
    return (void *)(uintptr_t)id; /* NOLINT(performance-no-int-to-ptr) */
}

/* `before` has a digit for each node that it follows. */
static void add_node(uint64_t graph, uint64_t number, const char *before) {
    CUpti_GraphData data = {handle_of(graph), .node = handle_of(node_id(graph, number))};
    for (; *before; before++) {
        data.dependency = handle_of(node_id(graph, (uint64_t)(*before - '0')));
        cupti->graph(CUPTI_CBID_RESOURCE_GRAPHNODE_DEPENDENCY_CREATED, data);
    }
    cupti->graph(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, data);
}

/* `numbers` has a digit for each node of the original: its number in the clone. */
static void clone_graph(const char *name, uint64_t graph, uint64_t original, const char *numbers) {
    cupti->call(name, CUPTI_API_ENTER, ++correlation, NULL);
    for (uint64_t i = 0; numbers[i]; i++) {
        uint64_t number = (uint64_t)(numbers[i] - '0');
        add_node(graph, number, "");
        cupti->graph(CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED,
                     (CUpti_GraphData){handle_of(graph), handle_of(original),
                                       handle_of(node_id(graph, number)),
                                       handle_of(node_id(original, i))});
    }
    cupti->call(name, CUPTI_API_EXIT, correlation, NULL);
}

/* A fork and a join, with nodes that are no work at the start and in the middle. */
static void graph(void) {
    add_node(1, 0, "");
    add_node(1, 1, "0");
    add_node(1, 2, "1");
    add_node(1, 3, "1");
    add_node(1, 4, "23");
    add_node(1, 5, "43");
    clone_graph("cuGraphClone", 2, 1, "012345");
    cupti->graph(CUPTI_CBID_RESOURCE_GRAPH_DESTROY_STARTING, (CUpti_GraphData){handle_of(1)});
    add_node(2, 6, "5");
    clone_graph("cudaGraphInstantiate", 3, 2, "0123456");
    call(NULL, "cuProfilerStart", NULL);
    call("cudaGraphLaunch", NULL, NULL);
    uint64_t start = now();
    ADD(CUpti_ActivityMemset3, CUPTI_ACTIVITY_KIND_MEMSET, PLACE(1), .graphNodeId = node_id(3, 1));
    ADD(CUpti_ActivityMemcpy4, CUPTI_ACTIVITY_KIND_MEMCPY, PLACE(2), .graphNodeId = node_id(3, 6));
}

static void add_pair(uint64_t graph, const char *before) {
    add_node(graph, 0, "");
    add_node(graph, 1, before);
}

/* Only the last can be known. */
static void doubtful_graphs(void) {
    const char *instantiate = "cuGraphInstantiateWithFlags";
    add_pair(3, "0");
    clone_graph(instantiate, 4, 3, "10");
    cupti->set_result(CUDA_ERROR_OUT_OF_MEMORY);
    clone_graph(instantiate, 5, 3, "01");
    cupti->set_result(CUDA_SUCCESS);
    call(NULL, "cuGraphRemoveDependencies_v2", NULL);
    clone_graph(instantiate, 6, 3, "01");
    add_pair(7, "");
    clone_graph(instantiate, 8, 7, "01");
    add_pair(9, "02");
    clone_graph(instantiate, 10, 9, "012");
    add_pair(11, "0");
    clone_graph(instantiate, 12, 11, "01");
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"everything", everything},
                     {"windows", windows},
                     {"until-stopped", until_stopped},
                     {"many-names", many_names},
                     {"losses", losses},
                     {"hang", hang},
                     {"storm", storm_and_fork},
                     {"taken-over", taken_over},
                     {"stuck-ids", stuck_ids},
                     {"green", green},
                     {"streams", streams},
                     {"waits", waits},
                     {"new-events", new_events},
                     {"graph", graph},
                     {"doubtful-graphs", doubtful_graphs},
                     {"green-and-whole", green_and_whole},
                     {"unfinished-outside", unfinished_outside}};
    if (getenv("PRELOADED_CUPTI"))
        dlopen(getenv("PRELOADED_CUPTI"), RTLD_NOW);
    cuInit(0);
    void *library = dlopen("libcupti.so.12", RTLD_NOW | RTLD_NOLOAD);
    cupti = library ? dlsym(library, "cupti_double") : NULL;
    if (!cupti)
        return puts("ran without CUPTI") < 0;
    *(void **)&get_timestamp = dlsym(library, "cuptiGetTimestamp");
    cupti->resource(CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, NULL);
    cupti->resource(CUPTI_CBID_RESOURCE_CONTEXT_CREATED, NULL);
    cupti->resource(CUPTI_CBID_RESOURCE_STREAM_CREATED, STREAM);
    struct {
        CUpti_ActivityContext head;
        uint32_t parent, is_green; /* as CUDA 12.4 appends them */
    } whole = {{CUPTI_ACTIVITY_KIND_CONTEXT, DOUBLE_CONTEXT, DOUBLE_DEVICE,
                .nullStreamId = DOUBLE_DEFAULT_STREAM}};
    cupti->activity(&whole, getenv("CUPTI_DOUBLE_VERSION") ? sizeof whole.head : sizeof whole);
    for (size_t i = 0; count > 1 && i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(scenarios[i].name, arguments[1]) == 0)
            scenarios[i].run();
    return 0;
}
