/* The few types and numbers of nvml.h are repeated here, so that building needs no header. Each
 * function is the oldest of its versions that serves, as those keep their layouts. */
#include "capture/nvml.h"

#include "base/alloc.h"

#include <dlfcn.h>
#include <stdlib.h>

#define NVML_LIBRARY "libnvidia-ml.so.1"

enum {
    SUCCESS = 0,
    CLOCK_OF_SM = 1,
    TEMPERATURE_OF_DIE = 0,
    FIELD_POWER_INSTANT = 186,
    TYPE_UNSIGNED_INT = 1,
};

struct field {
    uint32_t id, scope;
    int64_t timestamp, latency;
    int32_t type, result;
    union {
        uint32_t small;
        uint64_t large;
    } value;
};

struct memory {
    uint64_t total, free, used;
};

/* Its `used` leaves out what the driver reserves, as that of nvidia-smi does. */
struct memory_v2 {
    uint32_t version;
    uint64_t total, reserved, free, used;
};

struct process {
    uint32_t pid;
    uint64_t bytes;
};

/* Any but the first three may be NULL. */
struct nvml {
    int (*start)(void);
    const char *(*explain)(int result);
    int (*find)(const char *uuid, struct nvml_gpu **gpu);
    int (*stop)(void);
    int (*clock)(struct nvml_gpu *gpu, int which, uint32_t *mhz);
    int (*fields)(struct nvml_gpu *gpu, int count, struct field *fields);
    int (*power)(struct nvml_gpu *gpu, uint32_t *milliwatts);
    int (*temperature)(struct nvml_gpu *gpu, int which, uint32_t *celsius);
    int (*memory)(struct nvml_gpu *gpu, struct memory *memory);
    int (*memory_v2)(struct nvml_gpu *gpu, struct memory_v2 *memory);
    int (*reasons)(struct nvml_gpu *gpu, uint64_t *reasons);
    int (*energy)(struct nvml_gpu *gpu, uint64_t *millijoules);
    int (*processes)(struct nvml_gpu *gpu, uint32_t *count, struct process *processes);
};

static void find_functions(struct nvml *nvml, void *library) {
    *(void **)&nvml->start = dlsym(library, "nvmlInit_v2");
    *(void **)&nvml->explain = dlsym(library, "nvmlErrorString");
    *(void **)&nvml->find = dlsym(library, "nvmlDeviceGetHandleByUUID");
    *(void **)&nvml->stop = dlsym(library, "nvmlShutdown");
    *(void **)&nvml->clock = dlsym(library, "nvmlDeviceGetClockInfo");
    *(void **)&nvml->fields = dlsym(library, "nvmlDeviceGetFieldValues");
    *(void **)&nvml->power = dlsym(library, "nvmlDeviceGetPowerUsage");
    *(void **)&nvml->temperature = dlsym(library, "nvmlDeviceGetTemperature");
    *(void **)&nvml->memory = dlsym(library, "nvmlDeviceGetMemoryInfo");
    *(void **)&nvml->memory_v2 = dlsym(library, "nvmlDeviceGetMemoryInfo_v2");
    *(void **)&nvml->reasons = dlsym(library, "nvmlDeviceGetCurrentClocksEventReasons");
    if (!nvml->reasons)
        *(void **)&nvml->reasons = dlsym(library, "nvmlDeviceGetCurrentClocksThrottleReasons");
    *(void **)&nvml->energy = dlsym(library, "nvmlDeviceGetTotalEnergyConsumption");
    *(void **)&nvml->processes = dlsym(library, "nvmlDeviceGetComputeRunningProcesses");
}

struct nvml *nvml_open(struct error *error) {
    void *library = dlopen(NVML_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    struct nvml found = {0};
    if (library)
        find_functions(&found, library);
    if (!found.start || !found.explain || !found.find) {
        error_set(error, "the driver's " NVML_LIBRARY " could not be loaded");
        return NULL;
    }
    int result = found.start();
    if (result != SUCCESS) {
        error_set(error, "NVML says: %s", found.explain(result));
        return NULL;
    }
    return memcpy(xmalloc(sizeof found), &found, sizeof found);
}

struct nvml_gpu *nvml_find(const struct nvml *nvml, const char *uuid, struct error *error) {
    char *name = xasprintf("GPU-%s", uuid);
    struct nvml_gpu *gpu = NULL;
    int result = nvml->find(name, &gpu);
    free(name);
    if (result == SUCCESS)
        return gpu;
    error_set(error, "NVML does not find the GPU, as with a MIG instance: %s",
              nvml->explain(result));
    return NULL;
}

static int64_t scaled(bool is_read, const uint64_t *value, int64_t factor) {
    return is_read && *value <= (uint64_t)(INT64_MAX / factor) ? (int64_t)*value * factor
                                                               : SPOOL_UNKNOWN;
}

/* The plain function gives an average over a second on most recent GPUs. */
static int64_t read_power(const struct nvml *nvml, struct nvml_gpu *gpu) {
    struct field field = {FIELD_POWER_INSTANT};
    if (nvml->fields && nvml->fields(gpu, 1, &field) == SUCCESS && field.result == SUCCESS &&
        field.type == TYPE_UNSIGNED_INT)
        return field.value.small;
    uint32_t milliwatts = 0;
    return nvml->power && nvml->power(gpu, &milliwatts) == SUCCESS ? milliwatts : SPOOL_UNKNOWN;
}

static int64_t read_memory(const struct nvml *nvml, struct nvml_gpu *gpu) {
    struct memory_v2 newer = {sizeof newer | 2 << 24};
    if (nvml->memory_v2 && nvml->memory_v2(gpu, &newer) == SUCCESS)
        return scaled(true, &newer.used, 1000);
    struct memory older = {0};
    return scaled(nvml->memory && nvml->memory(gpu, &older) == SUCCESS, &older.used, 1000);
}

static int64_t read_small(int (*function)(struct nvml_gpu *, int, uint32_t *), struct nvml_gpu *gpu,
                          int which) {
    uint32_t value = 0;
    return function && function(gpu, which, &value) == SUCCESS ? value * INT64_C(1000)
                                                               : SPOOL_UNKNOWN;
}

int64_t nvml_read(const struct nvml *nvml, struct nvml_gpu *gpu, enum spool_sensor sensor) {
    uint64_t value = 0;
    switch (sensor) {
    case SPOOL_CLOCK:
        return read_small(nvml->clock, gpu, CLOCK_OF_SM);
    case SPOOL_POWER:
        return read_power(nvml, gpu);
    case SPOOL_TEMPERATURE:
        return read_small(nvml->temperature, gpu, TEMPERATURE_OF_DIE);
    case SPOOL_MEMORY_USED:
        return read_memory(nvml, gpu);
    case SPOOL_THROTTLE:
        return scaled(nvml->reasons && nvml->reasons(gpu, &value) == SUCCESS, &value, 1000);
    case SPOOL_ENERGY:
        return scaled(nvml->energy && nvml->energy(gpu, &value) == SUCCESS, &value, 1);
    default:
        return SPOOL_UNKNOWN;
    }
}

int nvml_processes(const struct nvml *nvml, struct nvml_gpu *gpu,
                   int64_t pids[NVML_MOST_PROCESSES]) {
    struct process processes[NVML_MOST_PROCESSES];
    uint32_t count = NVML_MOST_PROCESSES;
    if (!nvml->processes || nvml->processes(gpu, &count, processes) != SUCCESS ||
        count > NVML_MOST_PROCESSES)
        return -1;
    for (uint32_t i = 0; i < count; i++)
        pids[i] = processes[i].pid;
    return (int)count;
}

void nvml_close(struct nvml *nvml) {
    if (nvml && nvml->stop)
        nvml->stop();
    free(nvml);
}
