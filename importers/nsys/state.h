/* What the parts of the Nsight Systems importer share. */
#ifndef IMPORTERS_NSYS_STATE_H
#define IMPORTERS_NSYS_STATE_H

#include "importers/common/checked.h"
#include "importers/common/cupti.h"
#include "importers/common/deferred_rows.h"
#include "importers/common/id_cache.h"

struct nsys_gpu {
    int64_t id;  /* the export's own number */
    int64_t pid; /* the one process that numbers it so, or UNKNOWN for all */
    struct device device;
};

/* A GPU as one process sees it. Under MIG that is an instance, with a part of the GPU. */
struct nsys_view {
    int64_t gpu_id, multiprocessors;
    const char *uuid;
};

struct nsys {
    struct tables tables;
    struct writer *writer;
    const char *host;
    int64_t origin_ns, end_ns; /* of the run; the end is UNKNOWN where the file does not say */
    int64_t shift_ns;          /* of --ts-shift, which is part of the origin */
    int64_t sample_ns;         /* the CPU time that one sample stands for */

    /* Read first, and applied to the things that turn out to have events. */
    struct map process_names, thread_names; /* by pid and by thread key, to an id in `labels` */
    struct map stream_names, domain_names;  /* by nsys_pair of pid and stream, or domain */
    struct interner labels;
    struct map ranks;          /* by pid */
    struct map stream_kinds;   /* by nsys_pair(pid, stream) */
    struct map view_ids;       /* by nsys_pair(pid, CUDA's ordinal), to a place in `views` */
    struct map green_contexts; /* by nsys_pair(pid, context), their multiprocessors */
    ARRAY(struct nsys_view) views;
    ARRAY(struct nsys_gpu) gpus;

    struct map processes, threads, devices; /* the writer's ids */
    struct map first_ordinals;              /* by pid: the first GPU that it used */
    struct map shares; /* by the writer's device: the multiprocessors that its kernels had */
    /* By the export's number for a GPU: the writer's first process on it << 32 | its device. */
    struct map gpu_users;
    struct id_cache lanes, types;
    int64_t allocated_bytes; /* on the device whose allocations are being walked */
};

/* Rows that must be put in order, or joined to another table's, before they are events. */
enum nsys_group {
    GROUP_SWITCHES,
    GROUP_SAMPLE_FUNCTIONS,
    GROUP_SAMPLES,
    GROUP_ALLOCATIONS,
};

/* A global id packs the thread into bits 0-23 and the process into bits 24-47. */
static inline int64_t nsys_thread_key(int64_t global_id) {
    return global_id & ((INT64_C(1) << 48) - 1);
}

static inline int64_t nsys_pid(int64_t global_id) {
    return nsys_thread_key(global_id) >> 24;
}

static inline int64_t nsys_pair(int64_t pid, int64_t id) {
    return (pid & 0xffffff) << 32 | (id & UINT32_MAX);
}

uint32_t nsys_named_type(struct nsys *nsys, enum event_kind kind, enum event_style style,
                         int64_t name_id);
/* Where things that were never closed end. */
int64_t nsys_last_moment(const struct nsys *nsys);

#endif
