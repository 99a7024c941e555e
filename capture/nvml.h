/* Reads a GPU's sensors through NVML, which comes with the driver and is loaded when needed. */
#ifndef CAPTURE_NVML_H
#define CAPTURE_NVML_H

#include "base/error.h"
#include "importers/spool/format.h"

enum {
    NVML_MOST_PROCESSES = 256
};

struct nvml;
struct nvml_gpu;

/* It stays loaded until the process ends. NULL on failure. */
struct nvml *nvml_open(struct error *error);
/* `uuid` is without a prefix. NULL on failure. */
struct nvml_gpu *nvml_find(const struct nvml *nvml, const char *uuid, struct error *error);
/* In thousandths of the sensor's unit in trace/sensors.h. SPOOL_UNKNOWN if the GPU does not tell,
 * and for SPOOL_OTHER_JOBS, which NVML cannot know. */
int64_t nvml_read(const struct nvml *nvml, struct nvml_gpu *gpu, enum spool_sensor sensor);
/* The driver's pids of those with a context on the GPU. Returns their number, or -1. */
int nvml_processes(const struct nvml *nvml, struct nvml_gpu *gpu,
                   int64_t pids[NVML_MOST_PROCESSES]);
void nvml_close(struct nvml *nvml);

#endif
