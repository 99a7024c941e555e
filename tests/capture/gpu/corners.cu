// Situations that a recorder must get right on a real GPU.  corners CASE
#include <cuda.h>
#include <cuda_profiler_api.h>
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(call) do { if (int status = (call)) { fprintf(stderr, "%s: %d\n", #call, status); exit(1); } } while (0)

extern "C" __global__ void outside() {}
extern "C" __global__ void inside() {}
extern "C" __global__ void lasts(long long ns) {
    long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    while (now - start < ns);
}

static void launch_ten() {
    for (int i = 0; i < 10; i++) inside<<<1, 32>>>();
    CHECK(cudaDeviceSynchronize());
}

// It is nearly always inside a call.
static void waiting() {
    while (access("stop-waiting", F_OK) != 0) {
        lasts<<<1, 1>>>(1000000);
        CHECK(cudaDeviceSynchronize());
    }
}

// The GPU's queue is never empty. Each finished kernel prints a line.
static void busy() {
    cudaEvent_t done[2];
    for (auto &event : done) CHECK(cudaEventCreate(&event));
    for (int i = 0; i < 1500; i++) {
        lasts<<<1, 1>>>(20000000);
        CHECK(cudaEventRecord(done[i % 2]));
        if (i) CHECK(cudaEventSynchronize(done[1 - i % 2]));
        puts("finished");
        fflush(stdout);
    }
}

static void hang() {
    launch_ten();
    usleep(600000);
    lasts<<<1, 1>>>(4000000000);
    alarm(2);
    CHECK(cudaDeviceSynchronize());
}

// Flushes happen while a capture in the strictest mode is open.
static void slow_capture() {
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    CHECK(cudaStreamCreate(&stream));
    outside<<<1, 32, 0, stream>>>();
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < 10; i++, usleep(70000)) inside<<<1, 32, 0, stream>>>();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiateWithFlags(&runnable, graph, 0));
    CHECK(cudaGraphLaunch(runnable, stream));
    CHECK(cudaStreamSynchronize(stream));
}

static void through_driver() {
    cudaFunction_t function;
    CHECK(cudaFree(nullptr));
    CHECK(cudaGetFuncBySymbol(&function, (const void *)inside));
    for (int i = 0; i < 10; i++) CHECK(cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, CU_STREAM_PER_THREAD, nullptr, nullptr));
    CHECK(cuCtxSynchronize());
}

// Says "unsupported" where the toolkit or the GPU has no clusters.
static void cluster() {
#if CUDART_VERSION >= 11080
    cudaLaunchAttribute attribute = {};
    attribute.id = cudaLaunchAttributeClusterDimension;
    attribute.val.clusterDim = {2, 1, 1};
    cudaLaunchConfig_t launch = {dim3(4), dim3(32), 0, nullptr, &attribute, 1};
    if (!cudaLaunchKernelEx(&launch, inside) && !cudaDeviceSynchronize()) return;
#endif
    puts("unsupported");
}

// Launches in a green context, and prints its multiprocessors or "unsupported".
static void green() {
#if CUDA_VERSION >= 12050
    CUdevResource whole, part;
    CUdevResourceDesc description;
    CUgreenCtx share;
    CUcontext context;
    CUstream stream;
    unsigned parts = 1;
    CHECK(cudaFree(nullptr));
    if (!cuDeviceGetDevResource(0, &whole, CU_DEV_RESOURCE_TYPE_SM) &&
        !cuDevSmResourceSplitByCount(&part, &parts, &whole, nullptr, 0, 16)) {
        CHECK(cuDevResourceGenerateDesc(&description, &part, 1));
        CHECK(cuGreenCtxCreate(&share, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
        CHECK(cuGreenCtxStreamCreate(&stream, share, CU_STREAM_NON_BLOCKING, 0));
        for (int i = 0; i < 5; i++) inside<<<1, 32, 0, stream>>>();
        CHECK(cudaStreamSynchronize(stream));
        CHECK(cuCtxFromGreenCtx(&context, share));
        CHECK(cuCtxSetCurrent(context));
        for (int i = 0; i < 5; i++) inside<<<1, 32>>>();
        CHECK(cudaStreamSynchronize(nullptr));
        printf("%u\n", part.sm.smCount);
        return;
    }
#endif
    puts("unsupported");
}

// The query loads the kernel.
static void query_first() {
    cudaFuncAttributes attributes;
    CHECK(cudaFuncGetAttributes(&attributes, inside));
    launch_ten();
}

// The work runs long after the window that launched it has closed.
static void windows() {
    outside<<<1, 32>>>();
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaProfilerStart());
    nvtxRangePushA("wanted");
    lasts<<<1, 1>>>(50000000);
    lasts<<<1, 1>>>(50000000);
    nvtxRangePop();
    CHECK(cudaProfilerStop());
    outside<<<1, 32>>>();
    CHECK(cudaDeviceSynchronize());
}

int main(int argc, char **argv) {
    auto is = [&](const char *name) { return argc > 1 && !strcmp(argv[1], name); };
    if (is("busy")) busy();
    else if (is("waiting")) waiting();
    else if (is("hang")) hang();
    else if (is("capture")) slow_capture();
    else if (is("driver")) through_driver();
    else if (is("windows")) windows();
    else if (is("cluster")) cluster();
    else if (is("green")) green();
    else if (is("green+whole")) { launch_ten(); green(); }
    else if (is("query")) query_first();
    else if (is("reset")) { launch_ten(); CHECK(cudaDeviceReset()); launch_ten(); CHECK(cudaDeviceReset()); }
    else if (is("_exit")) { launch_ten(); _exit(7); }
    else if (is("crash")) { launch_ten(); raise(SIGSEGV); }
    else if (is("unfinished")) { launch_ten(); lasts<<<1, 1>>>(500000000); }
    else return 2;
    return 0;
}
