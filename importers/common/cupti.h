/* What the importers of NVIDIA's tools have in common. */
#ifndef IMPORTERS_COMMON_CUPTI_H
#define IMPORTERS_COMMON_CUPTI_H

#include "trace/dependency.h"
#include "trace/write/writer.h"

#define CUPTI_TABLE(name) "CUPTI_ACTIVITY_KIND_" name
#define UNIFIED_MEMORY_LANE "Unified memory"
#define WAIT_NAME "[CUDA stream wait]"
#define RECORD_NAME "[CUDA event record]"
#define GPU_FAULT_NAME "[GPU page faults]"
#define CPU_FAULT_NAME "[CPU page fault]"
#define YEAR_NS (INT64_C(365) * 24 * 3600 * 1000000000)
/* For each sorter that an importer holds beside the writer's. */
#define IMPORT_SORT_BYTES ((size_t)32 << 20)

/* The columns of a kernel's row that cupti_shape takes, for tables_read. */
#define SHAPE_COLUMNS                                                                              \
    "gridX gridY gridZ blockX blockY blockZ clusterX clusterY clusterZ registersPerThread "        \
    "staticSharedMemory dynamicSharedMemory sharedMemoryExecuted "                                 \
    "sharedMemoryLimitConfig|shmemLimitConfig localMemoryPerThread"
#define SHAPE_COLUMN_COUNT 15
struct launch_shape cupti_shape(const int64_t *columns);

/* Whether a stream or event id names one: CUPTI writes 2^32 - 1 for none. */
bool cupti_id_is_given(int64_t id);
/* From a CUpti_ActivityStreamFlag. */
enum stream_kind cupti_stream_kind(int64_t flag);
/* The attributes of a call that waits, and those of a copy or memset with this graphNodeId. */
uint32_t cupti_target_attributes(struct writer *writer, const struct wait_target *target);
uint32_t cupti_node_attributes(struct writer *writer, int64_t node);
/* The style of an OpenACC event, from its CUpti_OpenAccEventKind, and its usual name. */
enum event_style cupti_openacc_style(int64_t kind);
NEVER_NULL const char *cupti_openacc_name(int64_t kind);
/* "file:line", or NULL without a file. The caller frees it. */
char *cupti_location(const char *file, int64_t line);
/* API_DRIVER for cuLaunchKernel, API_RUNTIME for cudaLaunchKernel and anything else. */
enum event_style cupti_api_style(const char *name);
/* Shared memory that the driver keeps for each block, which no other tool's file states. */
void cupti_complete_device(struct device *device);

#endif
