/* What the parts of the Chrome Trace Event importer share. */
#ifndef IMPORTERS_CHROME_STATE_H
#define IMPORTERS_CHROME_STATE_H

#include "base/buffer.h"
#include "base/map.h"
#include "base/sorter.h"
#include "importers/chrome/record.h"
#include "importers/common/checked.h"
#include "importers/common/cupti.h"
#include "importers/common/id_cache.h"
#include "importers/common/waits.h"

/* The pids of one trace. A merged file puts a label before those of each, as in "[TP01] 501". */
struct chrome_family {
    uint32_t recent_process; /* of the last host event: GPU work does not say whose it is */
    uint32_t caller;         /* the process that last called the GPU's API */
    uint32_t unclaimed;      /* a process made for GPU work that came before any host event */
    int callers;
};

/* rocprof's pids only number these sections. */
enum rocprof_section {
    SECTION_NONE,
    SECTION_HIP_CALLS,
    SECTION_RANGES,
    SECTION_COPIES,
    SECTION_KERNELS,
    SECTION_OTHER,
};

/* A "pid" of the file. It may stand for a GPU, and may be a word. */
struct chrome_group {
    const char *name;
    uint32_t family;
    uint32_t process; /* 0 until it has an event of its own */
    uint32_t owner;   /* the process whose GPU work it shows */
    int64_t gpu;      /* N, for a group called /device:GPU:N or GPUN */
    enum rocprof_section section;
    bool is_device; /* it is no process, so whatever it shows is its owner's */
    bool makes_calls;
};

/* A "tid" of one group. */
struct chrome_row {
    uint32_t group;
    const char *name;
    uint32_t thread; /* 0 until it has an event */
    uint32_t lane;   /* in a file that cuview exported, the lane that it came from */
    /* Spans of no known kind: all, those that mention a GPU, and those that look like its work. */
    int64_t plain_spans, gpu_mentions, gpu_lookalikes;
};

/* A GPU as one family numbers it. */
struct chrome_device {
    uint32_t id; /* the writer's */
    int64_t ordinal;
};

struct chrome {
    struct writer *writer;
    struct error *error;
    /* The arrays are indexed by the interners' ids, so they have an unused first item. */
    struct interner family_keys, group_keys, row_keys, device_keys;
    ARRAY(struct chrome_family) families;
    ARRAY(struct chrome_group) groups;
    ARRAY(struct chrome_row) rows;
    ARRAY(struct chrome_device) devices;
    ARRAY(uint32_t) processes; /* the writer's ids */
    ARRAY(struct device) described_devices;
    struct map exported;       /* the writer's ids for the records of cuview's own export */
    uint32_t level_attributes; /* that an export gave for its next counter level */
    struct id_cache lanes, types;
    struct buffer key;

    struct sorter *edges;         /* see pairing.h */
    struct sorter *held;          /* see held.h */
    struct interner held_kernels; /* their launch shapes and names */
    struct waits *waits;

    struct sorter *nested;   /* see stacks.h */
    struct interner frames;  /* see frames.h */
    struct map frame_ids;    /* by type */
    struct id_cache callers; /* by the text of a whole stack */

    /* Of the events that do not start at 0; UNKNOWN before the first. */
    int64_t earliest_ns, latest_ns;
    int64_t latest_from_zero_ns; /* the last end of those that do */
    bool starts_at_zero;         /* one of those was kept */
    /* Of the last event in the file, while all came in the order of their starts. */
    int64_t last_start_ns;
    bool is_out_of_order, has_call_after_work;

    const char *host;
    int64_t base_ns, rank, job_size;
    int64_t rocprof_gpu;             /* of its last kernel: some of its copies name no GPU */
    int64_t by_thread_clock, unread; /* counts of events */
    bool nests; /* the event that was described last is an operator, a Python call or a CUDA call */
    bool is_export, has_summed_shared_memory;
    bool has_gpu_work, has_work_without_gpu, has_rocprof_counter_rows;
    bool has_cuda_calls, has_hip_calls;
};

#endif
