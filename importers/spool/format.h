/* The spool: what a recording leaves in `run.db.spool/` while the program runs. The injected
 * library includes it, so it needs libc alone.
 *
 * The folder holds the file "recorder", a file "process-*" for each process that loaded the
 * injected library, and "windows" where only part of the run is wanted; "triggers" and "gpus"
 * are for the recorder alone. Each of the first two
 * kinds is a series of chunks, only ever appended to: a header, then packed records. A file cut at
 * any byte is therefore good up to its last whole chunk.
 *
 * A record is its kind, a mask of the values that differ from those of the chunk's previous record
 * of that kind, and the differences, all as varints. Its values are its time, the ids of its two
 * texts, and its fields. All times are CLOCK_REALTIME nanoseconds, as CUPTI's are. */
#ifndef IMPORTERS_SPOOL_FORMAT_H
#define IMPORTERS_SPOOL_FORMAT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define SPOOL_SUFFIX ".spool"
#define SPOOL_RECORDER_FILE "recorder"
#define SPOOL_PROCESS_PREFIX "process-"
#define SPOOL_WINDOWS_FILE "windows"
#define SPOOL_TRIGGERS_FILE "triggers"       /* see capture/trigger.h */
#define SPOOL_GPUS_FILE "gpus"               /* a series of struct spool_gpu */
#define SPOOL_WATCHER_THREAD "cuview-python" /* which wakes too often for its states to be kept */
#define SPOOL_UNKNOWN INT64_MIN
#define SPOOL_MAGIC UINT32_C(0x70537643)

enum {
    /* A killed job's spool may outlive an upgrade, so all from the oldest on are read. */
    SPOOL_OLDEST_VERSION = 1,
    SPOOL_VERSION_OF_NOTE_KINDS = 2, /* before it, a note was only a warning or not */
    SPOOL_VERSION = 2,
    SPOOL_MAX_TEXT = 1 << 20, /* longer texts are cut */
    SPOOL_MAX_CHUNK = 3 << 20,
    SPOOL_MAX_FIELDS = 20,
    SPOOL_HEAD_VALUES = 3, /* the time and the two texts */
    SPOOL_PAYLOAD_WORDS = 8,
};

struct spool_chunk_header {
    uint32_t magic;
    uint32_t size; /* of the records that follow */
    uint64_t checksum;
};

/* Each comment gives the member of `struct spool_record` that the kind uses, then its texts.
 * The numbers are stored. A new kind takes the next one, a line in spool_field_count and one in
 * the handlers of import.c. It raises SPOOL_VERSION, as does a new field, which goes last. */
enum spool_kind {
    SPOOL_TEXT = 0,   /* not a record: a length and bytes, which get the next id */
    SPOOL_FORGET = 1, /* not a record: text ids start again from 1 */

    SPOOL_SOURCE = 2,    /* source; host, process name. The first record of a file */
    SPOOL_END = 3,       /* number: enum spool_ending. Nothing more will be written */
    SPOOL_NOTE = 4,      /* number: enum spool_note_kind; text */
    SPOOL_LOST = 5,      /* lost */
    SPOOL_HEARTBEAT = 6, /* number: CLOCK_MONOTONIC */

    SPOOL_RUN = 7,        /* number: the program's pid; command, options */
    SPOOL_RECORDER = 8,   /* number: its pid; spool_identity, its cuview's version */
    SPOOL_CPU_SOURCE = 9, /* text */
    SPOOL_EXIT = 10,      /* exit */

    SPOOL_THREAD_START = 11, /* thread, with the tid of its creator; name */
    SPOOL_THREAD_NAME = 12,  /* thread, with enum spool_naming; name */
    SPOOL_THREAD_STATE = 13, /* state. It holds until the thread's next */
    SPOOL_THREAD_TIME = 14,  /* times, since the thread's last such record */
    SPOOL_THREAD_END = 15,   /* thread */
    SPOOL_SAMPLE = 16,       /* sample; function, module */

    SPOOL_PUSH = 17,  /* range; name, and the NVTX domain or OpenACC location */
    SPOOL_POP = 18,   /* range; none, the NVTX domain */
    SPOOL_START = 19, /* range; name, domain */
    SPOOL_STOP = 20,  /* range */
    SPOOL_MARK = 21,  /* range; name, domain */

    SPOOL_DRIVER = 22,        /* version */
    SPOOL_DEVICE = 23,        /* device; name, UUID */
    SPOOL_STREAM = 24,        /* stream */
    SPOOL_STREAM_NAME = 25,   /* number: its handle; name */
    SPOOL_CALL = 26,          /* call; name */
    SPOOL_OPEN_CALL = 27,     /* call; name. It has lasted this long so far */
    SPOOL_OVERHEAD = 28,      /* call; name */
    SPOOL_KERNEL = 29,        /* kernel; mangled name */
    SPOOL_COPY = 30,          /* copy */
    SPOOL_MEMSET = 31,        /* copy */
    SPOOL_GRAPH = 32,         /* work */
    SPOOL_PAGE_FAULT = 33,    /* work; name */
    SPOOL_CUDA_EVENT = 34,    /* cuda_event */
    SPOOL_ALLOCATION = 35,    /* allocation */
    SPOOL_GREEN_CONTEXT = 36, /* green */

    /* Their ids are those of one file, and each is written before its first use. */
    SPOOL_MODULE = 37, /* module; path */
    SPOOL_FRAME = 38,  /* frame; a Python frame's function, and its file */
    SPOOL_CODE = 39,   /* call: the thread was seen in this Python stack for this long */

    /* world. With a rank of -1 it says that the process has called MPI, or in the recorder's file,
     * that MPI's launcher runs the program. */
    SPOOL_MPI_WORLD = 40,
    SPOOL_MPI_CALL = 41,      /* mpi; function, group */
    SPOOL_MPI_OPEN_CALL = 42, /* the same. It has lasted this long so far */
    SPOOL_MPI_REQUEST = 43,   /* request. Its time is the start of the call */
    SPOOL_PAYLOAD = 44,       /* payload. Of the thread's next range record, which has its time */

    SPOOL_NAMING_CALL = 45, /* naming; name. A SPOOL_CALL that says what it is about */
    SPOOL_STREAM_FLAG = 46, /* stream_flag */
    SPOOL_GRAPH_STEP = 47,  /* graph_step */

    SPOOL_TALLY = 48,  /* tally; group. So many like operations came between two windows */
    SPOOL_SENSOR = 49, /* sensor; the GPU's UUID */
    SPOOL_KIND_COUNT
};

enum spool_named {
    SPOOL_NAMES_NOTHING,
    SPOOL_NAMES_STREAM,
    SPOOL_NAMES_CONTEXT, /* that of the record's `stream` */
    SPOOL_NAMES_EVENT,
    SPOOL_NAMES_NEW_EVENT, /* which it has made, maybe with the handle of an earlier one */
};

/* The comments give the record's `id` and `other`. */
enum spool_graph_step {
    SPOOL_NODE_MADE,          /* the node */
    SPOOL_EDGE_MADE,          /* a node, and one that it follows */
    SPOOL_GRAPH_CLONED,       /* the new graph, and its original. Nodes keep their numbers */
    SPOOL_GRAPH_INSTANTIATED, /* the same, for the clone that is launched */
    SPOOL_GRAPH_DESTROYED,    /* the graph */
    SPOOL_GRAPH_CUT,          /* nothing. Some graph has lost nodes or edges */
};

/* CUPTI's id of a node is that of its graph, and below it a number within the graph. */
static inline int64_t spool_graph_of(int64_t node) {
    return (int64_t)((uint64_t)node >> 32);
}

static inline uint32_t spool_node_number(int64_t node) {
    return (uint32_t)node;
}

static inline int64_t spool_node_id(int64_t graph, uint32_t number) {
    return (int64_t)((uint64_t)graph << 32 | number);
}

enum spool_frame_kind {
    SPOOL_NATIVE_FRAME,
    SPOOL_PYTHON_FRAME,
    SPOOL_UNREAD_FRAME, /* stands for the outer frames of a stack that was cut short */
};

enum spool_note_kind {
    SPOOL_INFO = 0,
    SPOOL_WARNING = 1,
    SPOOL_GPU_NOT_TRACED = 2, /* a warning that says why no GPU work can be recorded */
    SPOOL_GPU_INCOMPLETE = 3, /* a warning that GPU work may be missing from its time on */
};
enum spool_ending {
    ENDING_EXIT,
    ENDING_NO_HANDLERS,
    ENDING_SIGNAL
};
enum spool_loss {
    LOSS_QUEUE,
    LOSS_DISK,
    LOSS_CUPTI,
    LOSS_UNFINISHED,
    LOSS_CPU,
    LOSS_COUNT
};
enum spool_naming {
    NAMING_KERNEL,
    NAMING_EXEC,
    NAMING_NVTX
};
enum spool_state {
    THREAD_RUNNING,
    THREAD_PREEMPTED,
    THREAD_SLEEPING,
    THREAD_OFF_CPU,
    THREAD_UNWATCHED, /* between windows */
};
enum spool_sensor {
    SPOOL_CLOCK,
    SPOOL_POWER,
    SPOOL_TEMPERATURE,
    SPOOL_MEMORY_USED,
    SPOOL_THROTTLE,
    SPOOL_ENERGY, /* those from here on are read less often */
    SPOOL_OTHER_JOBS,
    SPOOL_SENSOR_COUNT
};
enum spool_range_style {
    SPOOL_NVTX,
    SPOOL_ACC_COMPUTE,
    SPOOL_ACC_DATA,
    SPOOL_ACC_UPLOAD,
    SPOOL_ACC_DOWNLOAD,
    SPOOL_ACC_LAUNCH,
    SPOOL_ACC_WAIT,
    SPOOL_ACC_OTHER,
};

/* An operation's part in the order by which ranks are matched. */
enum spool_role {
    SPOOL_AS_OTHER,
    SPOOL_AS_COLLECTIVE,
    SPOOL_AS_SEND,
    SPOOL_AS_RECEIVE,
    SPOOL_AS_EXCHANGE, /* sends and receives */
    SPOOL_AS_PEEK,
};
enum spool_request_step {
    SPOOL_STARTED,
    SPOOL_COMPLETED,
    SPOOL_CANCELLED,
    SPOOL_FREED,
};
enum spool_payload_kind {
    SPOOL_NO_PAYLOAD,
    SPOOL_INTEGER,
    SPOOL_UNSIGNED,
    SPOOL_REAL,      /* the bits of a double */
    SPOOL_STRUCTURE, /* one of NCCL's */
};

/* Here and in a request, ranks, tags and bytes are -1 where not known, which packs smaller than
 * SPOOL_UNKNOWN. Ids and correlations are those of one file, and 0 for none. */
struct spool_mpi {
    int64_t duration_ns, tid, stack, role, correlation;
    int64_t request, is_persistent; /* that it made */
    int64_t to, tag, bytes;
    int64_t from, receive_tag, receive_bytes, has_wildcard;
    int64_t root, group_size, group_rank;
    int64_t calls; /* that it stands for */
};

/* `value` is a graph node id, bytes, a graph id or a count of faults. */
struct spool_work {
    int64_t duration_ns, correlation, value, stream, device, context;
};

/* A stream is known by its CUstream handle, or by its ids where that is 0. */
struct spool_stream {
    int64_t handle, id, device, context, is_default;
};

struct spool_call {
    int64_t duration_ns, correlation, tid, is_driver, result;
    int64_t stack; /* its innermost frame; 0 for none */
};

struct spool_record {
    enum spool_kind kind;
    int64_t time_ns;
    const char *text[2]; /* either may be NULL */
    union {
        int64_t fields[SPOOL_MAX_FIELDS];
        int64_t number;
        struct {
            int64_t version, pid, rank, ranks;
        } source;
        struct {
            int64_t records, cause; /* enum spool_loss */
            int64_t from_ns, to_ns; /* the times that they lay between; 0 where not known */
            int64_t correlation;    /* of a single one; else 0 */
        } lost;
        struct {
            int64_t status, signal;
        } exit;
        struct {
            int64_t pid, tid, value;
        } thread;
        struct {
            int64_t pid, tid, state, cpu;
        } state;
        struct {
            int64_t pid, tid, user_ns, system_ns;
        } times;
        struct {
            int64_t tid, key, style, bytes; /* `key` is the nesting level, or the range's id */
        } range;
        struct spool_call call;
        struct {
            struct spool_call call;
            int64_t what;  /* enum spool_named */
            int64_t event; /* its handle */
            struct spool_stream stream;
        } naming;
        struct {
            int64_t pid, tid, cpu_ns, stack;
        } sample;
        struct {
            int64_t id, is_program;
            int64_t build_id; /* its spool_checksum; 0 for none */
        } module;
        struct {
            int64_t id, caller, kind; /* enum spool_frame_kind */
            int64_t module;           /* 0 for none */
            int64_t place; /* a Python line; or an address inside the call, as it was linked */
        } frame;
        struct {
            int64_t rank, size;
        } world;
        struct spool_mpi mpi;
        struct {
            int64_t step, id, correlation;
            int64_t from, tag, bytes; /* of what was received */
            int64_t persistent, tid;  /* a start has an id of its own, and is of this request */
        } request;
        struct {
            int64_t tid, category, kind, schema, size; /* the last two are a structure's */
            int64_t words[SPOOL_PAYLOAD_WORDS];
        } payload;
        struct {
            int64_t count, role, to, tag, from, receive_tag, is_nccl;
        } tally;
        struct {
            int64_t duration_ns;  /* for which the value holds */
            int64_t pid, ordinal; /* the first process that used the GPU, and its number there */
            int64_t sensor, thousandths; /* enum spool_sensor, and its value */
        } sensor;
        struct spool_work work;
        struct {
            struct spool_work work;
            int64_t grid[3], block[3], registers, static_shared, dynamic_shared, shared_executed;
            int64_t shared_opt_in, local_bytes;
            int64_t cluster; /* x, y and z in 16 bits each; 0 for none */
        } kernel;
        struct {
            struct spool_work work;
            int64_t direction, source, destination; /* enum copy_kind, enum memory_kind */
            int64_t node;                           /* of a graph; 0 for none */
        } copy;
        struct spool_stream stream;
        struct {
            int64_t context, id, flag; /* CUpti_ActivityStreamFlag */
        } stream_flag;
        struct {
            int64_t step, id, other; /* enum spool_graph_step */
        } graph_step;
        struct {
            int64_t correlation, event, is_wait;
            struct spool_stream stream;
        } cuda_event;
        struct {
            int64_t bytes, memory, device; /* bytes are negative when freed */
        } allocation;
        struct {
            int64_t context, multiprocessors;
        } green;
        struct {
            int64_t ordinal, major, minor, multiprocessors, warp_size, threads_per_block;
            int64_t threads_per_sm, blocks_per_sm, registers_per_block, registers_per_sm;
            int64_t shared_per_block, shared_opt_in, shared_per_sm, shared_reserved;
            int64_t clock_khz, memory_clock_khz, memory_bus_bits, memory_bytes;
        } device;
    };
};

#define SPOOL_FIELDS_OF(member) (sizeof(((struct spool_record *)0)->member) / sizeof(int64_t))

static inline size_t spool_field_count(enum spool_kind kind) {
    static const unsigned char counts[SPOOL_KIND_COUNT] = {
        [SPOOL_SOURCE] = SPOOL_FIELDS_OF(source),
        [SPOOL_END] = 1,
        [SPOOL_NOTE] = 1,
        [SPOOL_LOST] = SPOOL_FIELDS_OF(lost),
        [SPOOL_HEARTBEAT] = 1,
        [SPOOL_RUN] = 1,
        [SPOOL_RECORDER] = 1,
        [SPOOL_EXIT] = SPOOL_FIELDS_OF(exit),
        [SPOOL_THREAD_START] = SPOOL_FIELDS_OF(thread),
        [SPOOL_THREAD_NAME] = SPOOL_FIELDS_OF(thread),
        [SPOOL_THREAD_STATE] = SPOOL_FIELDS_OF(state),
        [SPOOL_THREAD_TIME] = SPOOL_FIELDS_OF(times),
        [SPOOL_THREAD_END] = SPOOL_FIELDS_OF(thread),
        [SPOOL_SAMPLE] = SPOOL_FIELDS_OF(sample),
        [SPOOL_PUSH] = SPOOL_FIELDS_OF(range),
        [SPOOL_POP] = SPOOL_FIELDS_OF(range),
        [SPOOL_START] = SPOOL_FIELDS_OF(range),
        [SPOOL_STOP] = SPOOL_FIELDS_OF(range),
        [SPOOL_MARK] = SPOOL_FIELDS_OF(range),
        [SPOOL_DEVICE] = SPOOL_FIELDS_OF(device),
        [SPOOL_STREAM] = SPOOL_FIELDS_OF(stream),
        [SPOOL_STREAM_NAME] = 1,
        [SPOOL_CALL] = SPOOL_FIELDS_OF(call),
        [SPOOL_OPEN_CALL] = SPOOL_FIELDS_OF(call),
        [SPOOL_OVERHEAD] = SPOOL_FIELDS_OF(call),
        [SPOOL_KERNEL] = SPOOL_FIELDS_OF(kernel),
        [SPOOL_COPY] = SPOOL_FIELDS_OF(copy),
        [SPOOL_MEMSET] = SPOOL_FIELDS_OF(copy),
        [SPOOL_GRAPH] = SPOOL_FIELDS_OF(work),
        [SPOOL_PAGE_FAULT] = SPOOL_FIELDS_OF(work),
        [SPOOL_CUDA_EVENT] = SPOOL_FIELDS_OF(cuda_event),
        [SPOOL_ALLOCATION] = SPOOL_FIELDS_OF(allocation),
        [SPOOL_GREEN_CONTEXT] = SPOOL_FIELDS_OF(green),
        [SPOOL_MODULE] = SPOOL_FIELDS_OF(module),
        [SPOOL_FRAME] = SPOOL_FIELDS_OF(frame),
        [SPOOL_CODE] = SPOOL_FIELDS_OF(call),
        [SPOOL_MPI_WORLD] = SPOOL_FIELDS_OF(world),
        [SPOOL_MPI_CALL] = SPOOL_FIELDS_OF(mpi),
        [SPOOL_MPI_OPEN_CALL] = SPOOL_FIELDS_OF(mpi),
        [SPOOL_MPI_REQUEST] = SPOOL_FIELDS_OF(request),
        [SPOOL_PAYLOAD] = SPOOL_FIELDS_OF(payload),
        [SPOOL_NAMING_CALL] = SPOOL_FIELDS_OF(naming),
        [SPOOL_STREAM_FLAG] = SPOOL_FIELDS_OF(stream_flag),
        [SPOOL_GRAPH_STEP] = SPOOL_FIELDS_OF(graph_step),
        [SPOOL_TALLY] = SPOOL_FIELDS_OF(tally),
        [SPOOL_SENSOR] = SPOOL_FIELDS_OF(sensor),
    };
    return counts[kind];
}

/* A call of which nothing else is known yet. */
static inline struct spool_record spool_mpi_call(const char *function, int64_t tid) {
    return (struct spool_record){SPOOL_MPI_CALL,
                                 0,
                                 {function},
                                 .mpi = {.tid = tid,
                                         .to = -1,
                                         .tag = -1,
                                         .bytes = -1,
                                         .from = -1,
                                         .receive_tag = -1,
                                         .receive_bytes = -1,
                                         .root = -1,
                                         .group_size = -1,
                                         .group_rank = -1,
                                         .calls = 1}};
}

/* Records that were lost, or would be with a chunk. */
struct spool_losses {
    int64_t records;
    int64_t from_ns, to_ns; /* the times that they lay between */
};

/* For the side that writes, where a time of 0 is none. */
static inline void spool_losses_add(struct spool_losses *sum, struct spool_losses more) {
    if (more.records > 0 && __builtin_add_overflow(sum->records, more.records, &sum->records))
        sum->records = INT64_MAX;
    if (more.from_ns > 0 && (!sum->from_ns || more.from_ns < sum->from_ns))
        sum->from_ns = more.from_ns;
    if (more.to_ns > sum->to_ns)
        sum->to_ns = more.to_ns;
}

static inline struct spool_record spool_lost(enum spool_loss cause, struct spool_losses losses) {
    return (struct spool_record){SPOOL_LOST,
                                 .lost = {losses.records, cause, losses.from_ns, losses.to_ns}};
}

/* The previous record of each kind. Both ends zero it at the start of a chunk. */
struct spool_history {
    uint64_t values[SPOOL_KIND_COUNT][SPOOL_HEAD_VALUES + SPOOL_MAX_FIELDS];
};

static inline uint64_t spool_checksum(const void *bytes, size_t size) {
    const unsigned char *next = bytes;
    uint64_t sum = size;
    for (; size > 0; next += sizeof(uint64_t)) {
        uint64_t piece = 0;
        if (size >= sizeof piece) {
            memcpy(&piece, next, sizeof piece);
            size -= sizeof piece;
        } else {
            while (size > 0)
                piece = piece << 8 | next[--size];
        }
        sum = (sum ^ piece) * UINT64_C(0x9e3779b97f4a7c15);
        sum ^= sum >> 29;
    }
    return sum;
}

/* Each process tells the recorder which GPUs it uses, and so whose sensors to read. */
struct spool_gpu {
    int64_t pid, ordinal;
    char uuid[40]; /* in the usual groups, and padded with NULs */
};

/* The windows file is a series of 64-bit edges: a time where a window opens, minus the time where
 * one closes, and SPOOL_LAST_EDGE once no more will open. Any process may append one. A window
 * lasts while more have opened than closed. */
enum {
    SPOOL_LAST_EDGE = 0
};

#endif
