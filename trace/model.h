/* What a run is made of. Ids count from 1, and 0 means none. A number that is not known is
 * UNKNOWN, and a text that is not known is NULL. Enum values are stored: add, never renumber. */
#ifndef TRACE_MODEL_H
#define TRACE_MODEL_H

#include "base/number.h"

#include <stdbool.h>
#include <stddef.h>

/* Limits, far above real use. The writer refuses a run beyond them. */
enum {
    TRACE_MAX_NAME_BYTES = 4 << 20,
    TRACE_MAX_DEPTH = 4096, /* events open at once in one lane */
    TRACE_MAX_LANES = 1 << 17,
    TRACE_MAX_TYPES = 1 << 22,
    TRACE_MAX_FRAMES = 1 << 20,          /* beyond it, stacks are cut short */
    TRACE_MAX_GRAPH_EDGES = 1 << 21,     /* beyond it, nodes are left without theirs */
    TRACE_MAX_ATTRIBUTES = 128,          /* of one event */
    TRACE_MAX_ATTRIBUTE_BYTES = 4 << 20, /* of the names and texts of one event's attributes */
};
/* Every stored time lies within this of 0, so that the difference of two never overflows. */
#define TRACE_MAX_TIME (INT64_C(1) << 61)

/* The comments say what `struct event.value` holds. */
enum event_kind {
    EVENT_KERNEL = 1,        /* graph node id, if launched from a graph */
    EVENT_MEMCPY = 2,        /* bytes */
    EVENT_MEMSET = 3,        /* bytes */
    EVENT_GRAPH = 4,         /* graph id. A whole graph launch recorded as one row */
    EVENT_API = 5,           /* the call's result code */
    EVENT_RANGE = 6,         /* bytes, for a range that moves data */
    EVENT_MARK = 7,          /* nothing. An instant */
    EVENT_PROJECTION = 8,    /* GPU operations. From first to last GPU work of a range */
    EVENT_OS_CALL = 9,       /* nothing */
    EVENT_THREAD_STATE = 10, /* CPU number */
    EVENT_SAMPLE = 11,       /* nanoseconds of CPU time. An instant, named for its function */
    EVENT_OVERHEAD = 12,     /* nothing. Time that the profiler took */
    EVENT_COUNTER = 13,      /* the level in thousandths, which holds from start to end */
    EVENT_RECORD = 14,       /* CUDA event id. cudaEventRecord on a stream */
    EVENT_WAIT = 15,         /* CUDA event id. A stream told to wait for an event */
    EVENT_PAGE_FAULT = 16,   /* faults. Unified memory */
    EVENT_CODE = 17,         /* nothing. Its stack is the Python code that a thread was seen in */
    EVENT_KIND_COUNT
};

/* `struct event_type.style`, for the kinds that the names give. */
enum event_style {
    STYLE_NONE = 0,
    API_RUNTIME = 1,
    API_DRIVER = 2,
    RANGE_PUSH_POP = 3,
    RANGE_START_END = 4,
    RANGE_OPERATOR = 5, /* a framework's operator or function, or any other tool's span */
    RANGE_MPI = 6,
    RANGE_ACC_COMPUTE = 7, /* OpenACC parallel, kernels or serial region */
    RANGE_ACC_DATA = 8,    /* OpenACC enter data, exit data or update */
    RANGE_ACC_UPLOAD = 9,
    RANGE_ACC_DOWNLOAD = 10,
    RANGE_ACC_LAUNCH = 11,
    RANGE_ACC_WAIT = 12,
    RANGE_ACC_OTHER = 13,
    STATE_RUNNING = 14,
    STATE_PREEMPTED = 15,
    STATE_SLEEPING = 16,
    STATE_OFF_CPU = 17, /* the source does not say why */
    EVENT_STYLE_COUNT
};

/* The numbers of both are those of Nsight Systems. */
enum copy_kind {
    COPY_UNKNOWN = 0,
    COPY_HOST_TO_DEVICE = 1,
    COPY_DEVICE_TO_HOST = 2,
    COPY_HOST_TO_ARRAY = 3,
    COPY_ARRAY_TO_HOST = 4,
    COPY_ARRAY_TO_ARRAY = 5,
    COPY_ARRAY_TO_DEVICE = 6,
    COPY_DEVICE_TO_ARRAY = 7,
    COPY_DEVICE_TO_DEVICE = 8,
    COPY_HOST_TO_HOST = 9,
    COPY_PEER_TO_PEER = 10,
    COPY_UNIFIED_HOST_TO_DEVICE = 11,
    COPY_UNIFIED_DEVICE_TO_HOST = 12,
    COPY_UNIFIED_DEVICE_TO_DEVICE = 13,
    COPY_KIND_COUNT
};

enum memory_kind {
    MEMORY_PAGEABLE = 0,
    MEMORY_PINNED = 1,
    MEMORY_DEVICE = 2,
    MEMORY_ARRAY = 3,
    MEMORY_MANAGED = 4,
    MEMORY_DEVICE_STATIC = 5,
    MEMORY_MANAGED_STATIC = 6,
    MEMORY_KIND_COUNT
};

struct launch_shape {
    int64_t grid[3], block[3], cluster[3];
    int64_t registers; /* a thread */
    int64_t static_shared_bytes, dynamic_shared_bytes;
    int64_t shared_executed_bytes; /* the multiprocessor's shared memory as the driver set it */
    int64_t shared_opt_in;         /* 1 if the kernel raised its dynamic shared memory limit */
    int64_t local_bytes;           /* a thread */
};

/* All that many events have in common: a name with one launch shape, or one kind of copy. */
struct event_type {
    enum event_kind kind;
    enum event_style style;
    /* Never NULL. As the source spells it: kernels demangled, calls with any _v3020 suffix. */
    const char *name;
    const char *mangled;
    const char *domain;   /* NVTX domain (NULL for the default), a sample's module, a unit */
    const char *location; /* file:line */
    struct launch_shape shape;
    int64_t copy_kind;                  /* enum copy_kind */
    int64_t source_memory, dest_memory; /* enum memory_kind; a memset has only the second */
};

struct event {
    int64_t id; /* consecutive in time order within a track */
    int64_t start_ns, end_ns;
    int64_t value;       /* see enum event_kind */
    int64_t correlation; /* the source's id for a call and its GPU work; UNKNOWN if none */
    /* An event id, or 0. GPU work: the call that launched it. A call: the innermost range of its
     * thread that holds it. A range: its parent in the lane. A projection: its range. */
    int64_t link;
    uint32_t type;
    uint32_t track;
};

enum attribute_kind {
    ATTRIBUTE_TEXT,
    ATTRIBUTE_INTEGER,
    ATTRIBUTE_REAL,
};

/* A named value that a source gives for one event, such as an operator's input shapes. */
struct attribute {
    const char *name; /* never NULL */
    enum attribute_kind kind;
    union {
        const char *text; /* never NULL */
        int64_t integer;
        double real;
    };
};

enum frame_kind {
    FRAME_NATIVE = 0,
    FRAME_PYTHON = 1,
    FRAME_MODULE = 2,   /* a layer of a PyTorch model */
    FRAME_OPERATOR = 3, /* a framework's */
    FRAME_UNREAD = 4,   /* stands for outer frames that could not be read */
    FRAME_KIND_COUNT
};

/* One level of a call stack. Stacks share their outer frames, so the id of a frame is also that of
 * the stack that ends in it. */
struct frame {
    uint32_t caller; /* a lower id; 0 for the outermost */
    enum frame_kind kind;
    const char *function; /* never NULL. Demangled; "[libfoo.so]" where it has no name */
    const char *file;     /* of the source */
    int64_t line;
    const char *module; /* the path of the executable or library */
};

struct process {
    int64_t pid;
    int64_t rank;
    const char *name;
    const char *host;
    int64_t start_ns, end_ns;
};

struct thread {
    uint32_t process;
    int64_t tid;
    const char *name;
    int64_t user_ns, system_ns; /* CPU time over the whole run */
    bool is_helper;             /* started by the driver or a profiler, not by the program */
};

struct device {
    int64_t ordinal; /* as CUDA numbered it */
    const char *name;
    const char *uuid;
    const char *host;
    int64_t compute_major, compute_minor;
    int64_t multiprocessors;
    int64_t warp_size;
    int64_t max_threads_per_block, max_warps_per_sm, max_blocks_per_sm;
    int64_t registers_per_block, registers_per_sm;
    int64_t shared_per_block, shared_per_block_opt_in, shared_per_sm; /* bytes */
    int64_t shared_reserved_per_block;                                /* bytes */
    int64_t memory_bytes, memory_bytes_per_second;
    int64_t clock_hz;
};

enum lane_kind {
    /* Of a thread. */
    LANE_STATES = 1,
    LANE_RANGES = 2, /* the user's nested ranges and marks: they enclose calls, and are projected */
    LANE_SPANS = 3,  /* other ranges: start/end, operators, MPI. The thread is optional */
    LANE_API = 4,
    LANE_OS_CALLS = 5,
    LANE_SAMPLES = 6,
    LANE_OVERHEAD = 7, /* the thread is optional */
    /* Of a process and a device. */
    LANE_STREAM = 8,      /* GPU work. Unified memory traffic has a name and no stream number */
    LANE_STREAM_SYNC = 9, /* what is not GPU work: event records, waits, page faults */
    LANE_PROJECTED = 10,  /* made by the writer */
    LANE_GPU_BUSY = 11,   /* made by the writer: the union of the streams. Cells, but no events */
    /* Of a process; the device is optional. */
    LANE_COUNTER = 12,
    LANE_CODE = 13, /* of a thread */
    LANE_KIND_COUNT
};

/* The name of the LANE_COUNTER of the bytes that a process has allocated on a device. */
#define DEVICE_MEMORY_LANE "Device memory"

/* How a stream relates to the legacy default stream of its context. Work in that one waits for all
 * earlier work in the blocking streams, and they for it. */
enum stream_kind {
    STREAM_UNKNOWN = 0,
    STREAM_LEGACY_DEFAULT = 1,
    STREAM_BLOCKING = 2, /* a per-thread default stream too */
    STREAM_NON_BLOCKING = 3,
    STREAM_KIND_COUNT
};

struct lane {
    enum lane_kind kind;
    uint32_t process, thread, device;
    int64_t context, stream;
    const char *name; /* an NVTX domain, a stream's given name, a counter; NULL for the usual */
    bool is_default_stream;
    /* Of a LANE_STREAM or LANE_STREAM_SYNC. The reader has STREAM_LEGACY_DEFAULT for each that
     * `is_default_stream`, so an importer need only set that. */
    enum stream_kind stream_kind;
    /* Set by the reader. Overlapping events are stacked into consecutive tracks. */
    uint32_t first_track, track_count;
    int64_t event_count;
    /* From a call's start to that of its event here: negative where the clocks disagree. */
    int64_t least_lag_ns, most_lag_ns;
};

/* One row of a lane. Its events never overlap. */
struct track {
    uint32_t lane;
    uint32_t depth;
    int64_t first_id, count; /* first_id is 0 in a LANE_GPU_BUSY */
    int64_t first_chunk;     /* for the reader's own use */
    int64_t start_ns, end_ns;
    int64_t busy_ns;
    int64_t peak; /* a counter's highest value */
};

/* In each launch of their CUDA graph, the node `to` starts after the node `from` has ended. Both
 * are graph node ids. Nodes without work, such as empty ones, have their edges too. A node
 * that follows none has one edge, from UNKNOWN. So a node that no edge leads to is one of which
 * nothing is known, and then the order of its whole launch is in doubt. */
struct graph_edge {
    uint32_t process;
    int64_t from, to;
};

enum note_level {
    NOTE_INFO = 0,    /* how the run was recorded */
    NOTE_WARNING = 1, /* data is missing or doubtful: show it without being asked */
};

/* What a note means, where code acts on that. Decide by the code, never by the text. A code that
 * this build does not know is read as NOTE_OTHER, so a new one needs no new format. */
enum note_code {
    NOTE_OTHER = 0,
    NOTE_CUT_SHORT = 1,           /* it says why the run's state is RUN_CUT_SHORT */
    NOTE_RECORDS_DROPPED = 2,     /* it accounts for some of the run's `dropped_records` */
    NOTE_GPU_NOT_TRACED = 3,      /* it says why the recorder could not follow GPU work */
    NOTE_EVENTS_LEFT_OUT = 4,     /* the source holds events that could not be placed in time */
    NOTE_LAUNCHES_UNRECORDED = 5, /* calls launched GPU work of which there is no record */
    NOTE_RANKS_MISSING = 6,       /* ranks of the job are absent or unreadable */
    NOTE_TIME_NOT_RECORDED = 7,   /* nothing is known of a stretch of time */
    NOTE_GPU_NOT_UNDERSTOOD = 8,  /* the source has rows like GPU work that are not read so */
    NOTE_TIMES_DOUBTFUL = 9,      /* events have times that contradict each other */
    NOTE_SAMPLES_DROPPED = 10,    /* as NOTE_RECORDS_DROPPED, but only thread states or samples */
    NOTE_JOB_SIZE = 11, /* no lack, at NOTE_INFO: its count is of the ranks of the whole job */
    NOTE_FOLDER = 12,   /* no lack, at NOTE_INFO: what was done with the files of a folder */
    /* No lack, at NOTE_INFO: its stretch lay in the active span of a longer run. Its count is of
     * the whole steps or ranges that were cut out, and UNKNOWN if it was cut by time. */
    NOTE_PART = 13,
    NOTE_CODE_COUNT
};

/* The size and place of what a run lacks. Each field may be UNKNOWN. */
struct lack {
    int64_t count;            /* of records, events, launches or ranks */
    int64_t rank;             /* the one rank that it concerns; UNKNOWN for all or any */
    int64_t start_ns, end_ns; /* the stretch that it lies in */
};

struct note {
    enum note_level level;
    const char *text;
    enum note_code code;
    struct lack lack; /* means nothing under NOTE_OTHER */
};

/* A figure that Nsight Compute measured for one launch. */
struct metric {
    uint32_t type;
    int64_t launch; /* the source's own number for the launch */
    const char *name;
    const char *unit;
    double value;
};

enum run_state {
    RUN_COMPLETE = 0,
    RUN_CUT_SHORT = 1,
    RUN_LIVE = 2,
};

struct run_info {
    const char *tool; /* "cuview", "Nsight Systems", "nvprof", "PyTorch", ... */
    const char *tool_version;
    const char *options; /* what was recorded, where that changes the figures */
    const char *command;
    const char *driver;
    const char *cpu_source; /* where thread states came from */
    int64_t start_utc_ns;   /* the wall clock at time 0 */
    int64_t wall_ns;        /* the run lasts from 0 to this. Never UNKNOWN in a file */
    int64_t exit_status;
    int64_t dropped_records;
    enum run_state state;
    bool wall_is_guessed; /* it spans what was recorded, and is not the program's run time */
    bool has_no_timeline; /* the source gives only durations: the starts mean nothing */
};

/* Each returns a value with all else unknown. */
struct event_type event_type_of(enum event_kind kind, const char *name);
/* These two give the names that nsys prints: "[CUDA memcpy Host-to-Device]", "[CUDA memset]". */
struct event_type event_type_of_copy(int64_t copy_kind, int64_t source_memory, int64_t dest_memory);
struct event_type event_type_of_memset(int64_t dest_memory);
#define RUN_ON_DEMAND "on demand" /* the last of a run's options */
bool run_is_on_demand(const struct run_info *run);

struct frame frame_of(uint32_t caller, enum frame_kind kind, const char *function);
struct frame frame_unread(void);
struct device device_unknown(void);
struct run_info run_info_unknown(void);
struct lack lack_of(int64_t count);
/* The same lack, with UNKNOWN for each figure that cannot be true. */
struct lack lack_checked(struct lack lack);

const char *event_kind_name(enum event_kind kind); /* "kernel", "memcpy", "api", "range", ... */
const char *copy_kind_short_name(int64_t kind);    /* "HtoD" */
const char *memory_kind_name(int64_t kind);        /* "Pageable"; NULL if unknown */

static inline bool event_is_gpu_work(enum event_kind kind) {
    return kind >= EVENT_KERNEL && kind <= EVENT_GRAPH;
}

static inline enum note_code note_code_or_other(int64_t stored) {
    return stored > 0 && stored < NOTE_CODE_COUNT ? (enum note_code)stored : NOTE_OTHER;
}

/* Whether such a lane always belongs to a device. A counter's device is optional. */
static inline bool lane_is_on_device(enum lane_kind kind) {
    return kind == LANE_STREAM || kind == LANE_STREAM_SYNC || kind == LANE_PROJECTED ||
           kind == LANE_GPU_BUSY;
}

/* Whether the `link` of its events leads from the device to a call or a range of the host. */
static inline bool lane_links_to_host(enum lane_kind kind) {
    return kind == LANE_STREAM || kind == LANE_STREAM_SYNC || kind == LANE_PROJECTED;
}

/* Whether such a lane always belongs to one thread. */
static inline bool lane_needs_thread(enum lane_kind kind) {
    return kind == LANE_STATES || kind == LANE_RANGES || kind == LANE_API ||
           kind == LANE_OS_CALLS || kind == LANE_SAMPLES || kind == LANE_CODE;
}

static inline void lane_set_stream_kind(struct lane *lane, enum stream_kind kind) {
    lane->stream_kind = kind;
    lane->is_default_stream = kind == STREAM_LEGACY_DEFAULT;
}

static inline int64_t event_duration(const struct event *event) {
    return event->end_ns - event->start_ns;
}

#endif
