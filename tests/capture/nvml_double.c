/* A test double for libnvidia-ml. It knows the GPU that the double for libcuda describes, and gives
 * it made-up readings, so it shows how they are stored and nothing about a real GPU.
 *
 * NVML_DOUBLE_REFUSAL is the result of nvmlInit_v2. NVML_DOUBLE_HANGS makes a reading hang. The
 * file "gpu-pids" lists the processes on the GPU. Each start adds a line to "nvml-starts". */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum {
    NOT_SUPPORTED = 3,
    NOT_FOUND = 6,
    WATTS = 250,
};

int nvmlInit_v2(void) {
    FILE *log = fopen("nvml-starts", "ae");
    if (log && (fputs("started\n", log) < 0 || fclose(log) != 0))
        abort();
    const char *refusal = getenv("NVML_DOUBLE_REFUSAL");
    return refusal ? (int)strtol(refusal, NULL, 10) : 0;
}

const char *nvmlErrorString(void) {
    return "an error of the test double";
}

int nvmlDeviceGetHandleByUUID(const char *uuid, const void **gpu) {
    *gpu = "gpu";
    return strcmp(uuid, "GPU-a1a1a1a1-a1a1-a1a1-a1a1-a1a1a1a1a1a1") == 0 ? 0 : NOT_FOUND;
}

int nvmlDeviceGetClockInfo(const void *gpu, int which, uint32_t *mhz) {
    while (getenv("NVML_DOUBLE_HANGS"))
        pause();
    *mhz = gpu && which == 1 ? 1980 : 1;
    return 0;
}

int nvmlDeviceGetPowerUsage(const void *gpu, uint32_t *milliwatts) {
    *milliwatts = gpu ? WATTS * 1000 : 0;
    return 0;
}

int nvmlDeviceGetTemperature(void) {
    return NOT_SUPPORTED;
}

int nvmlDeviceGetMemoryInfo(const void *gpu, uint64_t total_free_used[3]) {
    total_free_used[2] = gpu ? UINT64_C(5000000000) : 0;
    return 0;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(const void *gpu, uint64_t *reasons) {
    *reasons = gpu ? 0x24 : 0;
    return 0;
}

int nvmlDeviceGetTotalEnergyConsumption(const void *gpu, uint64_t *millijoules) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    *millijoules = gpu ? WATTS * (uint64_t)(now.tv_sec * 1000 + now.tv_nsec / 1000000) : 0;
    return 0;
}

struct process {
    uint32_t pid;
    uint64_t bytes;
};

int nvmlDeviceGetComputeRunningProcesses(const void *gpu, uint32_t *count, struct process *list) {
    FILE *file = gpu ? fopen("gpu-pids", "re") : NULL;
    if (!file)
        return NOT_SUPPORTED;
    uint32_t room = *count;
    char line[32];
    for (*count = 0; *count < room && fgets(line, sizeof line, file); ++*count)
        list[*count].pid = (uint32_t)strtol(line, NULL, 10);
    return fclose(file);
}
