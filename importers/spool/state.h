/* What the parts of the spool's importer share. */
#ifndef IMPORTERS_SPOOL_STATE_H
#define IMPORTERS_SPOOL_STATE_H

#include "base/map.h"
#include "importers/common/id_cache.h"
#include "importers/common/messages.h"
#include "importers/spool/decode.h"
#include "importers/spool/windows.h"
#include "trace/write/writer.h"

struct open_range {
    int64_t start_ns, key, bytes;
    uint32_t name, detail; /* text ids */
    uint32_t thread, tid;  /* the writer's id, and the system's */
    enum event_style style;
    uint32_t attributes;
    uint32_t message; /* of NCCL's: its id in the spool's `nccl_messages`; else 0 */
};

/* The pushed ranges of one thread and domain. */
struct range_stack {
    ARRAY(struct open_range) ranges;
};

struct spool_thread {
    uint32_t process, id; /* the writer's */
    int64_t tid, creator_tid;
    int64_t start_ns, end_ns;
    const char *name;
    uint32_t api_lane, state_lane, mpi_lane;
    int64_t state, state_since_ns, cpu; /* the first is UNKNOWN while it has none */
    int64_t running_ns, user_ns, system_ns;
    int started_count; /* its open start/end ranges */
};

/* A long call, inside which the driver may have started threads. */
struct slow_call {
    int64_t tid, start_ns, end_ns;
};

struct named_stream {
    struct spool_stream stream;
    const char *name;
};

struct stream_lane {
    uint32_t lane;
    int64_t context, stream;
};

/* One file, and so one process. */
struct spool_source {
    char *name;
    size_t place; /* in the spool's `sources` */
    struct spool_file file;
    int64_t size;
    bool is_recorder, has_header, has_ended;
    enum spool_ending ending;
    int64_t version; /* of the spool format */
    int64_t pid, rank, ranks, start_ns, last_ns;
    uint32_t host; /* a text id */
    uint32_t process;

    struct id_cache stack_numbers;
    ARRAY(struct range_stack) stacks;
    struct map started_places; /* from a start/end range's id to its place in `started` */
    ARRAY(struct open_range) started;

    ARRAY(struct spool_item) open_calls; /* at most one a thread */
    ARRAY(struct slow_call) slow_calls;
    ARRAY(struct spool_item) devices;
    ARRAY(struct spool_item) waiting; /* for their device to be described */
    struct map stream_places;         /* from a handle to the latest stream that had it, plus 1 */
    ARRAY(struct named_stream) streams;
    ARRAY(struct stream_lane) stream_lanes;
    struct map stream_kinds; /* by context and stream */
    struct map event_ids;    /* by handle; negated from a new event's making to its first record */
    struct spool_graphs *graphs;                         /* NULL until there are any */
    struct map used_devices;                             /* from an ordinal to the writer's id */
    int64_t last_launch, last_runtime_launch, last_work; /* correlation ids */
    int64_t last_work_ns;                                /* when its GPU work last ended */
    struct map green_sizes;                              /* from a context to its multiprocessors */
    struct map module_ids, stack_places; /* from the file's ids to those of `stacks` */

    struct spool_mpi_calls *mpi; /* NULL until there are any */
    bool is_in_later_job;        /* its groups would have the names of another MPI job's */
    int64_t lost_from_ns;        /* when its first record was dropped; 0 for never */
    struct nccl_groups nccl_groups;
    ARRAY(struct spool_record) payloads; /* waiting for their ranges; at most one a thread */
};

struct memory_pool {
    struct spool_source *source;
    int64_t device, memory;
};

/* The part of a recording that a live view imports: see tail.h. */
struct spool_stretch {
    int64_t from_ns, to_ns;
    const struct spool_windows *windows; /* the recording's own */
    struct spool_modules *modules;       /* which outlive the import */
    bool is_live;
};

struct spool {
    char *folder, *windows_path, *scratch_folder;
    struct writer *writer;
    struct spool_unpacker unpacker;
    struct spool_windows windows;        /* with a `stretch`, those inside it */
    const struct spool_stretch *stretch; /* or NULL */
    int64_t more_like_it; /* further operations that the record being taken stands for */
    spool_item_fn *take;  /* gets each record that is read */
    void *take_context;
    struct interner source_names;
    ARRAY(struct spool_source *) sources;
    struct spool_source *source; /* being read */
    int64_t newest_version;

    struct id_cache lanes, types;
    uint32_t lane_count;
    struct map kernel_lanes; /* those that ran a kernel or a graph */
    uint32_t last_kernel_lane;
    size_t graph_parts;       /* the nodes and edges that all sources hold */
    struct map process_ids;   /* from host and pid */
    struct map thread_places; /* from process and tid to the place in `threads`, plus 1 */
    ARRAY(struct spool_thread) threads;
    struct map given_names; /* from process and tid to the text id of an NVTX name */
    struct map exec_times;  /* from a process to the time of its last exec */
    struct id_cache pool_numbers;
    ARRAY(struct memory_pool) pools;
    struct sorter *allocations;
    struct spool_stacks *stacks; /* NULL until there are any */
    struct message_cache messages;
    struct interner nccl_messages;       /* each a struct message */
    struct spool_operations *operations; /* NULL unless some wait to be numbered */
    struct mpi_job {
        bool is_expected, has_calls, has_successor;
        int64_t size;     /* 0 until known */
        struct map ranks; /* those that were seen */
    } job;

    /* From the recorder's file. UNKNOWN until seen. */
    int64_t start_ns, exit_ns, exit_signal, heartbeat_ns, clock_offset_ns, recorder_pid;
    int64_t program_pid, largest_clock_step_ns;
    const char *recorder_identity, *recorder_version;

    int64_t last_event_ns;
    struct spool_losses lost[LOSS_COUNT];
    struct spool_losses left_out; /* beyond the limits on lanes and nesting */
};

#endif
