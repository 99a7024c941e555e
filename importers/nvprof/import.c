/* nvprof's databases, which are CUPTI's records as they came. A file holds one process. */
#include "importers/nvprof/import.h"

#include "base/demangle.h"
#include "importers/common/checked.h"
#include "importers/common/cupti.h"
#include "importers/common/deferred_rows.h"
#include "importers/common/id_cache.h"
#include "importers/nvprof/calls.h"

#include <string.h>

struct nvprof {
    struct tables tables;
    struct writer *writer;
    uint32_t process;
    struct map context_devices;            /* by context: its device's ordinal */
    struct map stream_kinds;               /* by stream */
    struct map stream_names, thread_names; /* to string ids */
    struct map devices;                    /* by ordinal: the writer's id */
    struct map held_types;                 /* the set of calls that are held in `waits` */
    struct id_cache lanes, types;
    enum event_style api; /* of the table of calls being read */
};

enum {
    GROUP_RANGE_STARTS,
    GROUP_RANGE_ENDS
};
enum {
    OBJECT_PROCESS = 1,
    OBJECT_THREAD = 2,
    OBJECT_STREAM = 5
};

/* An object's id is a blob of little-endian words: pid and thread, or device, context, stream. */
static int64_t object_word(const struct sql_row *row, int column, size_t index) {
    const unsigned char *bytes = row->values ? sqlite3_value_blob(row->values[column]) : NULL;
    if (!bytes || (size_t)sqlite3_value_bytes(row->values[column]) < 4 * (index + 1))
        return 0;
    bytes += 4 * index;
    return (int64_t)bytes[3] << 24 | bytes[2] << 16 | bytes[1] << 8 | bytes[0];
}

/* String 0 is a placeholder. */
static const char *string_of(struct nvprof *nvprof, int64_t id) {
    return id > 0 ? tables_string(&nvprof->tables, id) : NULL;
}

static const char *given_name(struct nvprof *nvprof, const struct map *names, int64_t key) {
    const int64_t *id = map_find(names, key);
    return id ? string_of(nvprof, *id) : NULL;
}

/* A thread's id is the low half of a pthread_t, stored with a sign. 0 is the whole process. */
static uint32_t host_lane(struct nvprof *nvprof, enum lane_kind kind, int64_t tid,
                          const char *name) {
    tid &= UINT32_MAX;
    int64_t key[] = {kind, tid, (intptr_t)name};
    uint32_t *id = id_cache_slot(&nvprof->lanes, key, sizeof key);
    if (*id)
        return *id;
    uint32_t thread = 0;
    if (tid || (kind != LANE_SPANS && kind != LANE_OVERHEAD)) {
        thread = writer_thread(nvprof->writer, nvprof->process, tid);
        writer_edit_thread(nvprof->writer, thread)->name =
            writer_text(nvprof->writer, given_name(nvprof, &nvprof->thread_names, tid));
    }
    return *id = writer_host_lane(nvprof->writer, kind, nvprof->process, thread, name);
}

/* A `stream` of UNKNOWN is the device's lane for unified memory. */
static uint32_t device_lane(struct nvprof *nvprof, enum lane_kind kind, int64_t ordinal,
                            int64_t context, int64_t stream) {
    ordinal = max_i64(ordinal, 0);
    int64_t key[] = {kind, ordinal, context, stream};
    uint32_t *id = id_cache_slot(&nvprof->lanes, key, sizeof key);
    if (*id)
        return *id;
    uint32_t device = writer_device(nvprof->writer, ordinal);
    *map_put(&nvprof->devices, ordinal) = device;
    const char *name =
        stream == UNKNOWN ? UNIFIED_MEMORY_LANE : given_name(nvprof, &nvprof->stream_names, stream);
    *id = writer_device_lane(nvprof->writer, kind, nvprof->process, device, context, stream, name);
    const int64_t *known = stream == UNKNOWN ? NULL : map_find(&nvprof->stream_kinds, stream);
    if (known)
        lane_set_stream_kind(writer_edit_lane(nvprof->writer, *id), (enum stream_kind)(*known));
    return *id;
}

static uint32_t named_type(struct nvprof *nvprof, enum event_kind kind, const char *name) {
    struct event_type type = event_type_of(kind, name);
    return writer_type(nvprof->writer, &type);
}

static void read_version(void *context, const struct sql_row *row) {
    struct nvprof *nvprof = context;
    char *version = xasprintf("format %lld", (long long)row->number[0]);
    writer_run(nvprof->writer)->tool_version = writer_text(nvprof->writer, version);
    free(version);
}

static void read_context(void *context, const struct sql_row *row) {
    struct nvprof *nvprof = context;
    *map_put(&nvprof->context_devices, row->number[0]) = row->number[1];
    *map_put(&nvprof->stream_kinds, row->number[2]) = STREAM_LEGACY_DEFAULT;
}

static void read_stream(void *context, const struct sql_row *row) {
    struct nvprof *nvprof = context;
    *map_put(&nvprof->stream_kinds, row->number[0]) = cupti_stream_kind(row->number[1]);
}

static void read_name(void *context, const struct sql_row *row) {
    enum {
        KIND,
        OBJECT,
        NAME
    };
    struct nvprof *nvprof = context;
    const int64_t *number = row->number;
    if (number[KIND] == OBJECT_THREAD)
        *map_put(&nvprof->thread_names, object_word(row, OBJECT, 1)) = number[NAME];
    if (number[KIND] == OBJECT_STREAM)
        *map_put(&nvprof->stream_names, object_word(row, OBJECT, 2)) = number[NAME];
    const char *command = number[KIND] == OBJECT_PROCESS ? string_of(nvprof, number[NAME]) : NULL;
    if (command) {
        char *program = xstrndup(command, strcspn(command, " "));
        struct process *process = writer_edit_process(nvprof->writer, nvprof->process);
        process->pid = positive_or_unknown(object_word(row, OBJECT, 0));
        process->name = writer_text(nvprof->writer, program);
        writer_run(nvprof->writer)->command = writer_text(nvprof->writer, command);
        free(program);
    }
}

static void read_call(void *context, const struct sql_row *row) {
    enum {
        START,
        END,
        PID,
        THREAD,
        CALL,
        CALL_ID,
        RESULT
    };
    struct nvprof *nvprof = context;
    const int64_t *number = row->number;
    int64_t key[] = {nvprof->api, number[CALL]};
    uint32_t *id = id_cache_slot(&nvprof->types, key, sizeof key);
    if (!*id) {
        char *name = nvprof_call_name(nvprof->api, number[CALL]);
        struct event_type type = event_type_of(EVENT_API, name);
        type.style = nvprof->api;
        *id = writer_type(nvprof->writer, &type);
        if (waits_concern(name))
            map_put(&nvprof->held_types, *id);
        writer_edit_process(nvprof->writer, nvprof->process)->pid = number[PID];
        free(name);
    }
    struct new_event call = {host_lane(nvprof, LANE_API, number[THREAD], NULL),
                             *id,
                             number[START],
                             number[END],
                             number[CALL_ID],
                             number[RESULT]};
    if (map_find(&nvprof->held_types, *id))
        waits_hold_call(nvprof->tables.waits, &call);
    else
        tables_event(&nvprof->tables, &call);
}

/* Every table of GPU work is read with these columns first. */
#define WORK_COLUMNS "start end deviceId contextId streamId correlationId runtimeCorrelationId "
enum {
    START,
    END,
    DEVICE,
    CONTEXT,
    STREAM,
    CORRELATION,
    RUNTIME_CORRELATION,
    OWN_COLUMNS
};

static uint32_t stream_lane(struct nvprof *nvprof, enum lane_kind kind, const int64_t *number) {
    const int64_t *of_context = map_find(&nvprof->context_devices, number[CONTEXT]);
    int64_t ordinal = number[DEVICE] == UNKNOWN && of_context ? *of_context : number[DEVICE];
    return device_lane(nvprof, kind, ordinal, number[CONTEXT], max_i64(number[STREAM], 0));
}

static void add_work(struct nvprof *nvprof, enum lane_kind kind, const int64_t *number,
                     uint32_t type, int64_t value, uint32_t attributes) {
    int64_t call =
        number[RUNTIME_CORRELATION] > 0 ? number[RUNTIME_CORRELATION] : number[CORRELATION];
    /* CUPTI writes 0 for the times that it could not take. */
    tables_event(&nvprof->tables, &(struct new_event){stream_lane(nvprof, kind, number), type,
                                                      positive_or_unknown(number[START]),
                                                      number[END], call, value, attributes});
}

static void read_kernel(void *context, const struct sql_row *row) {
    enum {
        NODE = OWN_COLUMNS,
        NAME,
        SHAPE
    };
    struct nvprof *nvprof = context;
    const int64_t *number = row->number;
    uint32_t *id =
        id_cache_slot(&nvprof->types, number + NAME, (1 + SHAPE_COLUMN_COUNT) * sizeof *number);
    if (!*id) {
        const char *symbol = tables_name(&nvprof->tables, number[NAME]);
        char *name = demangle(symbol);
        struct event_type type = event_type_of(EVENT_KERNEL, name);
        type.mangled = symbol;
        type.shape = cupti_shape(number + SHAPE);
        *id = writer_type(nvprof->writer, &type);
        free(name);
    }
    add_work(nvprof, LANE_STREAM, number, *id, positive_or_unknown(number[NODE]), 0);
}

/* CUPTI counts memory kinds from 1. */
static int64_t memory_kind(int64_t kind) {
    return kind >= 1 && kind <= MEMORY_KIND_COUNT ? kind - 1 : UNKNOWN;
}

static void read_copy(void *context, const struct sql_row *row) {
    enum {
        BYTES = OWN_COLUMNS,
        KIND,
        SOURCE,
        DEST,
        NODE
    };
    struct nvprof *nvprof = context;
    const int64_t *number = row->number;
    int64_t kind = number[KIND] > 0 && number[KIND] <= COPY_PEER_TO_PEER ? number[KIND] : 0;
    struct event_type type =
        event_type_of_copy(kind, memory_kind(number[SOURCE]), memory_kind(number[DEST]));
    add_work(nvprof, LANE_STREAM, number, writer_type(nvprof->writer, &type),
             size_or_unknown(number[BYTES]), cupti_node_attributes(nvprof->writer, number[NODE]));
}

static void read_memset(void *context, const struct sql_row *row) {
    enum {
        BYTES = OWN_COLUMNS,
        DEST,
        NODE
    };
    struct nvprof *nvprof = context;
    struct event_type type = event_type_of_memset(memory_kind(row->number[DEST]));
    add_work(nvprof, LANE_STREAM, row->number, writer_type(nvprof->writer, &type),
             size_or_unknown(row->number[BYTES]),
             cupti_node_attributes(nvprof->writer, row->number[NODE]));
}

/* Only a stream's wait has both a stream and an event. */
static void read_wait(void *context, const struct sql_row *row) {
    struct nvprof *nvprof = context;
    const int64_t *number = row->number;
    int64_t event = cupti_id_is_given(number[OWN_COLUMNS]) ? number[OWN_COLUMNS] : UNKNOWN;
    if (cupti_id_is_given(number[STREAM]) && event != UNKNOWN)
        add_work(nvprof, LANE_STREAM_SYNC, number, named_type(nvprof, EVENT_WAIT, WAIT_NAME), event,
                 0);
    else
        waits_add_target(nvprof->tables.waits, nvprof->process, number[CORRELATION],
                         number[CONTEXT], number[STREAM], event);
}

static void read_record(void *context, const struct sql_row *row) {
    struct nvprof *nvprof = context;
    struct new_event record = {.lane = stream_lane(nvprof, LANE_STREAM_SYNC, row->number),
                               .type = named_type(nvprof, EVENT_RECORD, RECORD_NAME),
                               .start_ns = UNKNOWN,
                               .correlation = row->number[CORRELATION],
                               .value = row->number[OWN_COLUMNS]};
    waits_add_record(nvprof->tables.waits, &record);
}

static void read_unified_memory(void *context, const struct sql_row *row) {
    enum {
        KIND = END + 1,
        VALUE,
        SOURCE,
        DEST
    };
    enum {
        TO_DEVICE = 1,
        TO_HOST = 2,
        CPU_FAULT = 3,
        GPU_FAULTS = 4,
        BETWEEN_DEVICES = 8
    };
    struct nvprof *nvprof = context;
    const int64_t *number = row->number;
    int64_t kind = number[KIND], ordinal = number[kind == TO_DEVICE ? DEST : SOURCE];
    struct new_event event = {0, 0, number[START], number[END], 0, size_or_unknown(number[VALUE])};
    struct event_type type;
    if (kind == TO_DEVICE || kind == TO_HOST)
        type = event_type_of_copy(COPY_UNIFIED_HOST_TO_DEVICE + kind - TO_DEVICE, UNKNOWN, UNKNOWN);
    else if (kind == BETWEEN_DEVICES)
        type = event_type_of_copy(COPY_UNIFIED_DEVICE_TO_DEVICE, UNKNOWN, UNKNOWN);
    else if (kind == GPU_FAULTS || kind == CPU_FAULT)
        type = event_type_of(EVENT_PAGE_FAULT, kind == CPU_FAULT ? CPU_FAULT_NAME : GPU_FAULT_NAME);
    else
        return;
    if (kind == CPU_FAULT) { /* it has no end, and its value is an address */
        event.end_ns = event.start_ns;
        event.value = 1;
    }
    enum lane_kind lane = type.kind == EVENT_MEMCPY ? LANE_STREAM : LANE_STREAM_SYNC;
    event.lane = device_lane(nvprof, lane, ordinal, UNKNOWN, UNKNOWN);
    event.type = writer_type(nvprof->writer, &type);
    tables_event(&nvprof->tables, &event);
}

static void read_overhead(void *context, const struct sql_row *row) {
    enum {
        KIND = END + 1,
        OBJECT_KIND,
        OBJECT
    };
    static const char *const names[] = {"Driver Compiler", "CUPTI Buffer flush",
                                        "CUPTI Instrumentation", "CUPTI Resource Management"};
    struct nvprof *nvprof = context;
    const int64_t *number = row->number;
    int64_t index = number[KIND] > 0 ? number[KIND] >> 16 : -1;
    const char *name = index >= 0 && index < (int64_t)COUNT_OF(names) ? names[index] : "Unknown";
    int64_t tid = number[OBJECT_KIND] == OBJECT_THREAD ? object_word(row, OBJECT, 1) : 0;
    tables_event(&nvprof->tables,
                 &(struct new_event){host_lane(nvprof, LANE_OVERHEAD, tid, NULL),
                                     named_type(nvprof, EVENT_OVERHEAD, name),
                                     positive_or_unknown(number[START]), number[END], 0, UNKNOWN});
}

static void read_openacc(void *context, const struct sql_row *row) {
    enum {
        THREAD = END + 1,
        KIND,
        FILE_NAME,
        LINE,
        BYTES
    };
    struct nvprof *nvprof = context;
    const int64_t *number = row->number;
    struct event_type type = event_type_of(EVENT_RANGE, cupti_openacc_name(number[KIND]));
    char *location = cupti_location(string_of(nvprof, number[FILE_NAME]), number[LINE]);
    type.style = cupti_openacc_style(number[KIND]);
    type.location = location;
    tables_event(&nvprof->tables,
                 &(struct new_event){host_lane(nvprof, LANE_RANGES, number[THREAD], "OpenACC"),
                                     writer_type(nvprof->writer, &type), number[START], number[END],
                                     0, size_or_unknown(number[BYTES])});
    free(location);
}

/* An NVTX range is two rows with one id, of which only the first has the name. */
static void read_marker(void *context, const struct sql_row *row) {
    enum {
        TIME,
        ID,
        FLAGS,
        OBJECT_KIND,
        OBJECT,
        NAME,
        DOMAIN_NAME
    };
    enum {
        INSTANT = 1,
        ENDS = 4
    };
    struct nvprof *nvprof = context;
    const int64_t *number = row->number;
    struct deferred_row edge = {.key = {number[ID], 0}, .time_ns = number[TIME]};
    if (number[FLAGS] & ENDS) {
        deferred_add(&nvprof->tables, GROUP_RANGE_ENDS, &edge);
        return;
    }
    bool is_mark = number[FLAGS] & INSTANT, on_thread = number[OBJECT_KIND] == OBJECT_THREAD;
    const char *name = string_of(nvprof, number[NAME]);
    struct event_type type = event_type_of(is_mark ? EVENT_MARK : EVENT_RANGE, name ? name : "");
    if (!is_mark)
        type.style = on_thread ? RANGE_PUSH_POP : RANGE_START_END;
    type.domain = string_of(nvprof, number[DOMAIN_NAME]);
    edge.type = writer_type(nvprof->writer, &type);
    edge.lane = on_thread ? host_lane(nvprof, LANE_RANGES, object_word(row, OBJECT, 1), type.domain)
                          : host_lane(nvprof, LANE_SPANS, 0, type.domain);
    if (is_mark)
        tables_event(&nvprof->tables, &(struct new_event){edge.lane, edge.type, edge.time_ns,
                                                          edge.time_ns, 0, UNKNOWN});
    else
        deferred_add(&nvprof->tables, GROUP_RANGE_STARTS, &edge);
}

static void add_range(void *context, const struct deferred_row *start,
                      const struct deferred_row *end) {
    struct nvprof *nvprof = context;
    int64_t end_ns = end ? end->time_ns : max_i64(start->time_ns, nvprof->tables.latest_ns);
    tables_event(&nvprof->tables,
                 &(struct new_event){start->lane, start->type, start->time_ns, end_ns, 0, UNKNOWN});
}

static const char device_columns[] =
    "id name computeCapabilityMajor computeCapabilityMinor coreClockRate globalMemoryBandwidth "
    "globalMemorySize numMultiprocessors numThreadsPerWarp maxThreadsPerBlock "
    "maxWarpsPerMultiprocessor maxBlocksPerMultiprocessor maxRegistersPerBlock "
    "maxRegistersPerMultiprocessor maxSharedMemoryPerBlock maxSharedMemoryPerMultiprocessor";

static void read_device(void *context, const struct sql_row *row) {
    enum {
        ORDINAL,
        NAME,
        MAJOR,
        MINOR,
        KILOHERTZ,
        KILOBYTES_PER_SECOND,
        FIRST_LIMIT
    };
    struct nvprof *nvprof = context;
    const int64_t *number = row->number, *id = map_find(&nvprof->devices, number[ORDINAL]);
    if (!id)
        return;
    struct device *device = writer_edit_device(nvprof->writer, (uint32_t)*id);
    int64_t *limits[] = {&device->memory_bytes,        &device->multiprocessors,
                         &device->warp_size,           &device->max_threads_per_block,
                         &device->max_warps_per_sm,    &device->max_blocks_per_sm,
                         &device->registers_per_block, &device->registers_per_sm,
                         &device->shared_per_block,    &device->shared_per_sm};
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        *limits[i] = positive_or_unknown(number[FIRST_LIMIT + i]);
    device->name = writer_text(nvprof->writer, string_of(nvprof, number[NAME]));
    device->compute_major = positive_or_unknown(number[MAJOR]);
    device->compute_minor = size_or_unknown(number[MINOR]);
    device->clock_hz = positive_or_unknown(checked_multiply(number[KILOHERTZ], 1000));
    device->memory_bytes_per_second =
        positive_or_unknown(checked_multiply(number[KILOBYTES_PER_SECOND], 1000));
    cupti_complete_device(device);
}

static void read_all(struct nvprof *nvprof) {
    static const char calls[] = "start end processId threadId cbid correlationId returnValue";
    static const char kernels[] = WORK_COLUMNS "graphNodeId name " SHAPE_COLUMNS;
    static const char copies[] = WORK_COLUMNS "bytes copyKind srcKind dstKind graphNodeId";
    static const char openacc[] = "start end cuThreadId eventKind srcFile lineNo bytes";
    static const struct {
        const char *table, *columns;
        sql_row_fn *row;
        enum event_style api;
    } parts[] = {
        {"Version", "version", read_version},
        {CUPTI_TABLE("STREAM"), "streamId flag", read_stream},
        {CUPTI_TABLE("CONTEXT"), "contextId deviceId nullStreamId", read_context},
        {CUPTI_TABLE("NAME"), "objectKind objectId name", read_name},
        {CUPTI_TABLE("RUNTIME"), calls, read_call, API_RUNTIME},
        {CUPTI_TABLE("DRIVER"), calls, read_call, API_DRIVER},
        {CUPTI_TABLE("CONCURRENT_KERNEL"), kernels, read_kernel},
        {CUPTI_TABLE("KERNEL"), kernels, read_kernel},
        {CUPTI_TABLE("CDP_KERNEL"), kernels, read_kernel},
        {CUPTI_TABLE("MEMCPY"), copies, read_copy},
        {CUPTI_TABLE("MEMCPY2"), copies, read_copy},
        {CUPTI_TABLE("MEMSET"), WORK_COLUMNS "bytes memoryKind graphNodeId", read_memset},
        {CUPTI_TABLE("SYNCHRONIZATION"), WORK_COLUMNS "cudaEventId", read_wait},
        {CUPTI_TABLE("CUDA_EVENT"), WORK_COLUMNS "eventId", read_record},
        {CUPTI_TABLE("UNIFIED_MEMORY_COUNTER"), "start end counterKind value srcId dstId",
         read_unified_memory},
        {CUPTI_TABLE("OVERHEAD"), "start end overheadKind objectKind objectId", read_overhead},
        {CUPTI_TABLE("OPENACC_OTHER"), openacc, read_openacc},
        {CUPTI_TABLE("OPENACC_DATA"), openacc, read_openacc},
        {CUPTI_TABLE("OPENACC_LAUNCH"), openacc, read_openacc},
        {CUPTI_TABLE("MARKER"), "timestamp id flags objectKind objectId name domain", read_marker},
        {CUPTI_TABLE("DEVICE"), device_columns, read_device},
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        nvprof->api = parts[i].api;
        tables_read(&nvprof->tables, parts[i].table, parts[i].columns, parts[i].row, nvprof);
    }
    tables_release_waits(&nvprof->tables);
    deferred_join(&nvprof->tables, GROUP_RANGE_STARTS, GROUP_RANGE_ENDS, add_range, nvprof);
}

static bool recognises(const struct source *source) {
    return source->database && tables_include(source->database, "StringTable") &&
           tables_include(source->database, "Version");
}

static bool import(const struct source *source, struct writer *writer,
                   const struct progress *progress, struct error *error) {
    struct nvprof nvprof = {.tables = tables_begin(source, writer, progress, error),
                            .writer = writer,
                            .process = writer_process(writer, 0)};
    writer_edit_process(writer, nvprof.process)->pid = UNKNOWN;
    writer_run(writer)->tool = "nvprof";
    tables_use_strings(&nvprof.tables, "StringTable", "_id_");
    read_all(&nvprof);
    if (nvprof.tables.events > 0) {
        writer_set_origin(writer, nvprof.tables.earliest_ns);
        writer_run(writer)->start_utc_ns = nvprof.tables.earliest_ns;
    }
    if (tables_have_rows_in(source->database, CUPTI_TABLE("METRIC")) ||
        tables_have_rows_in(source->database, CUPTI_TABLE("EVENT")))
        writer_note(writer, NOTE_WARNING,
                    "nvprof collected metrics, which are not shown; it ran the kernels one at a "
                    "time for them, so this timeline is not the program's own");
    struct map *maps[] = {&nvprof.context_devices, &nvprof.stream_kinds, &nvprof.stream_names,
                          &nvprof.thread_names,    &nvprof.devices,      &nvprof.held_types};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
    id_cache_free(&nvprof.lanes);
    id_cache_free(&nvprof.types);
    return tables_end(&nvprof.tables);
}

const struct importer nvprof_importer = {"nvprof", recognises, import};
