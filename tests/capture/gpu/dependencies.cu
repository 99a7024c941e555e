// Work that waits for other work, in each way that the recorder follows.  dependencies CASE
#include <cuda.h>
#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(call) do { if (int status = (call)) { fprintf(stderr, "%s: %d\n", #call, status); exit(1); } } while (0)
#define KERNEL(name) extern "C" __global__ void name() {}

// What cudaStreamSynchronize stands for under --default-stream per-thread.
extern "C" cudaError_t cudaStreamSynchronize_ptsz(cudaStream_t stream);

KERNEL(legacy)
KERNEL(blocking)
KERNEL(non_blocking)
KERNEL(per_thread)
KERNEL(first)
KERNEL(left)
KERNEL(right)
KERNEL(last)

static cudaStream_t new_stream(unsigned flags) {
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, flags));
    return stream;
}

static cudaEvent_t recorded_on(cudaStream_t stream) {
    cudaEvent_t event;
    CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    CHECK(cudaEventRecord(event, stream));
    return event;
}

static void waits() {
    cudaStream_t plain = new_stream(cudaStreamDefault), apart = new_stream(cudaStreamNonBlocking);
    legacy<<<1, 1>>>();
    blocking<<<1, 1, 0, plain>>>();
    non_blocking<<<1, 1, 0, apart>>>();
    per_thread<<<1, 1, 0, cudaStreamPerThread>>>();
    cudaEvent_t one = recorded_on(plain), two = recorded_on(apart);
    CHECK(cudaStreamWaitEvent(plain, two, 0));
    (void)cudaStreamQuery(apart);
    (void)cudaEventQuery(one);
    CHECK(cudaEventSynchronize(two));
    CHECK(cudaStreamSynchronize(plain));
    CHECK(cudaStreamSynchronize(0));
    CHECK(cudaStreamSynchronize(cudaStreamLegacy));
    CHECK(cudaStreamSynchronize(cudaStreamPerThread));
    CHECK(cudaStreamSynchronize_ptsz(0));
    CHECK(cuStreamSynchronize(apart));
    CHECK(cudaDeviceSynchronize());
}

// A memset, a kernel, a fork, a join and a copy.
static cudaGraph_t captured() {
    const size_t bytes = 1 << 20;
    void *device, *host;
    CHECK(cudaMalloc(&device, bytes));
    CHECK(cudaMallocHost(&host, bytes));
    cudaStream_t trunk = new_stream(cudaStreamNonBlocking), branch = new_stream(cudaStreamNonBlocking);
    CHECK(cudaStreamBeginCapture(trunk, cudaStreamCaptureModeGlobal));
    CHECK(cudaMemsetAsync(device, 0, bytes, trunk));
    first<<<1, 1, 0, trunk>>>();
    CHECK(cudaStreamWaitEvent(branch, recorded_on(trunk), 0));
    left<<<1, 1, 0, trunk>>>();
    right<<<1, 1, 0, branch>>>();
    CHECK(cudaStreamWaitEvent(trunk, recorded_on(branch), 0));
    last<<<1, 1, 0, trunk>>>();
    CHECK(cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, trunk));
    cudaGraph_t graph;
    CHECK(cudaStreamEndCapture(trunk, &graph));
    return graph;
}

static cudaGraph_t cloned() {
    cudaGraph_t original = captured(), graph;
    CHECK(cudaGraphClone(&graph, original));
    CHECK(cudaGraphDestroy(original));
    return graph;
}

static cudaGraphNode_t add_kernel(cudaGraph_t graph, void (*kernel)(), const cudaGraphNode_t *before) {
    cudaKernelNodeParams parameters = {(void *)kernel, dim3(1), dim3(1)};
    cudaGraphNode_t node;
    CHECK(cudaGraphAddKernelNode(&node, graph, before, before ? 1 : 0, &parameters));
    return node;
}

// The node that is made first runs last, after an empty one that joins two others.
static cudaGraph_t built() {
    cudaGraph_t graph;
    CHECK(cudaGraphCreate(&graph, 0));
    cudaGraphNode_t end = add_kernel(graph, first, NULL), start = add_kernel(graph, last, NULL), join;
    cudaGraphNode_t sides[] = {add_kernel(graph, left, &start), add_kernel(graph, right, &start)};
    CHECK(cudaGraphAddEmptyNode(&join, graph, sides, 2));
#if CUDART_VERSION >= 13000
    CHECK(cudaGraphAddDependencies(graph, &join, &end, NULL, 1));
#else
    CHECK(cudaGraphAddDependencies(graph, &join, &end, 1));
#endif
    return graph;
}

static cudaGraph_t nested() {
    cudaGraph_t graph;
    CHECK(cudaGraphCreate(&graph, 0));
    cudaGraphNode_t start = add_kernel(graph, legacy, NULL), child;
    CHECK(cudaGraphAddChildGraphNode(&child, graph, &start, 1, built()));
    return graph;
}

static void launch(cudaGraph_t graph) {
    cudaGraphExec_t executable;
    CHECK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    CHECK(cudaGraphDestroy(graph));
    for (int i = 0; i < 3; i++) CHECK(cudaGraphLaunch(executable, 0));
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaGraphExecDestroy(executable));
}

int main(int count, char **arguments) {
    const char *name = count > 1 ? arguments[1] : "";
    if (!strcmp(name, "waits")) waits();
    else if (!strcmp(name, "captured")) launch(captured());
    else if (!strcmp(name, "cloned")) launch(cloned());
    else if (!strcmp(name, "built")) launch(built());
    else if (!strcmp(name, "nested")) launch(nested());
    else return 2;
}
