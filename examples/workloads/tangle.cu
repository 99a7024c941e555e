// Loops with dependencies of every kind, and parts whose time can be scaled, to test predictions.
//   tangle default|events|graph|queue|threads [NAME=FACTOR...]   NAME is one, two, three or host
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <thread>
#include <vector>

__device__ void spin(long cycles) { for (long start = clock64(); clock64() - start < cycles;) {} }
__global__ void one(long cycles) { spin(cycles); }
__global__ void two(long cycles) { spin(cycles); }
__global__ void three(long cycles) { spin(cycles); }

static char **arguments;
static cudaStream_t left, right;
static cudaEvent_t events[2];
static char *device;

static double factor(const char *name) {
  size_t length = strlen(name);
  for (char **at = arguments; *at; at++)
    if (!strncmp(*at, name, length) && (*at)[length] == '=') return atof(*at + length + 1);
  return 1;
}

#define RUN(kernel, microseconds, stream) kernel<<<8, 64, 0, stream>>>((microseconds) * 2000 * factor(#kernel))

static void host(double microseconds) {
  nvtxRangePushA("host");
  auto end = std::chrono::steady_clock::now() + std::chrono::duration<double, std::micro>(microseconds * factor("host"));
  while (std::chrono::steady_clock::now() < end) {}
  nvtxRangePop();
}

// The legacy default stream joins two blocking ones, and a pageable copy holds the host.
static void default_stream() {
  std::vector<char> result(1 << 20);
  for (int step = 0; step < 100; step++) {
    RUN(one, 900, left);
    RUN(two, 700, right);
    RUN(three, 300, 0);
    host(500);
    cudaMemcpy(result.data(), device, result.size(), cudaMemcpyDeviceToHost);
    host(200);
  }
}

// Two buffers: the host waits for the step before last, and then polls for a side job.
static void double_buffer() {
  for (int step = 0; step < 100; step++) {
    cudaEventSynchronize(events[step % 2]);
    host(600);
    RUN(one, 800, left);
    RUN(three, 200, left);
    cudaEventRecord(events[step % 2], left);
    RUN(two, 150, right);
    while (cudaStreamQuery(right) == cudaErrorNotReady) {}
  }
}

static void graph() {
  cudaGraph_t captured;
  cudaGraphExec_t ready;
  cudaStreamBeginCapture(left, cudaStreamCaptureModeGlobal);
  RUN(three, 100, left);
  cudaEventRecord(events[0], left);
  cudaStreamWaitEvent(right, events[0]);
  RUN(one, 900, left);
  RUN(two, 650, right);
  cudaEventRecord(events[1], right);
  cudaStreamWaitEvent(left, events[1]);
  RUN(three, 100, left);
  cudaStreamEndCapture(left, &captured);
  cudaGraphInstantiateWithFlags(&ready, captured, 0);
  for (int step = 0; step < 100; step++) {
    cudaGraphLaunch(ready, left);
    host(600);
    cudaStreamSynchronize(left);
  }
}

// No wait at all: only the full queue holds the host.
static void full_queue() {
  for (int step = 0; step < 3000; step++) {
    RUN(one, 60, left);
    RUN(two, 30, left);
    RUN(three, 10, left);
    host(30);
  }
}

// A second thread launches half of each step while the first sleeps.
static void hand_over() {
  std::mutex lock;
  std::condition_variable changed;
  bool is_helpers_turn = false;
  auto take_turns = [&](bool is_helper) {
    for (int step = 0; step < 100; step++) {
      std::unique_lock<std::mutex> held(lock);
      changed.wait(held, [&] { return is_helpers_turn == is_helper; });
      for (int i = 0; i < 5; i++) {
        host(is_helper ? 150 : 50);
        if (is_helper) RUN(two, 60, left); else RUN(one, 80, left);
      }
      is_helpers_turn = !is_helper;
      changed.notify_one();
    }
  };
  std::thread helper(take_turns, true);
  take_turns(false);
  helper.join();
}

int main(int argc, char **argv) {
  const struct { const char *name; void (*run)(); } modes[] = {
      {"default", default_stream}, {"events", double_buffer}, {"graph", graph}, {"queue", full_queue}, {"threads", hand_over}};
  arguments = argv;
  cudaMalloc(&device, 1 << 20);
  for (auto *stream : {&left, &right}) cudaStreamCreate(stream);
  for (auto &event : events) cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  cudaFuncAttributes loaded;
  for (auto kernel : {one, two, three}) cudaFuncGetAttributes(&loaded, kernel);
  for (auto &mode : modes)
    if (argc > 1 && !strcmp(argv[1], mode.name)) mode.run();
  return cudaDeviceSynchronize() != cudaSuccess;
}
