/* The CUDA calls of an Nsight Systems export, and what they made the GPU do. */
#include "importers/nsys/gpu.h"

#include "importers/nsys/ids.h"
#include "importers/nsys/stacks.h"

/* Every table of GPU work is read with these columns first. */
#define WORK_COLUMNS "start|timestamp end globalPid deviceId contextId streamId correlationId "
enum {
    START,
    END,
    GLOBAL_PID,
    DEVICE,
    CONTEXT,
    STREAM,
    CORRELATION,
    OWN_COLUMNS
};

static uint32_t stream_lane(struct nsys *nsys, enum lane_kind kind, const int64_t *number) {
    return nsys_device_lane(nsys, kind, nsys_pid(number[GLOBAL_PID]), number[DEVICE],
                            number[CONTEXT], max_i64(number[STREAM], 0));
}

static uint32_t unified_lane(struct nsys *nsys, enum lane_kind kind, const int64_t *number) {
    return nsys_device_lane(nsys, kind, nsys_pid(number[GLOBAL_PID]), number[DEVICE], UNKNOWN,
                            UNKNOWN);
}

static void add_work(struct nsys *nsys, const int64_t *number, uint32_t lane, uint32_t type,
                     int64_t value) {
    tables_event(&nsys->tables, &(struct new_event){lane, type, number[START], number[END],
                                                    number[CORRELATION], value});
}

/* `name` is a literal. */
static uint32_t fixed_type(struct nsys *nsys, enum event_kind kind, const char *name) {
    uint32_t *id = id_cache_slot(&nsys->types, (const void *)&name, sizeof name);
    if (!*id) {
        struct event_type type = event_type_of(kind, name);
        *id = writer_type(nsys->writer, &type);
    }
    return *id;
}

static const char kernel_columns[] =
    WORK_COLUMNS "graphNodeId greenContextId demangledName|shortName mangledName " SHAPE_COLUMNS;

static void read_kernel(void *context, const struct sql_row *row) {
    enum {
        NODE = OWN_COLUMNS,
        GREEN_CONTEXT,
        NAME,
        MANGLED,
        SHAPE
    };
    struct nsys *nsys = context;
    const int64_t *number = row->number;
    uint32_t *id =
        id_cache_slot(&nsys->types, number + NAME, (2 + SHAPE_COLUMN_COUNT) * sizeof *number);
    if (!*id) {
        struct event_type type =
            event_type_of(EVENT_KERNEL, tables_name(&nsys->tables, number[NAME]));
        type.mangled = tables_string(&nsys->tables, number[MANGLED]);
        type.shape = cupti_shape(number + SHAPE);
        *id = writer_type(nsys->writer, &type);
    }
    uint32_t lane = stream_lane(nsys, LANE_STREAM, number);
    add_work(nsys, number, lane, *id, positive_or_unknown(number[NODE]));
    if (nsys->green_contexts.count > 0 || number[GREEN_CONTEXT] > 0)
        nsys_saw_kernel(nsys, lane, nsys_pid(number[GLOBAL_PID]), number[CONTEXT],
                        number[GREEN_CONTEXT]);
}

static uint32_t transfer_type(struct nsys *nsys, enum event_kind kind, int64_t copy_kind,
                              int64_t source, int64_t dest) {
    int64_t key[] = {kind, copy_kind, source, dest};
    uint32_t *id = id_cache_slot(&nsys->types, key, sizeof key);
    if (!*id) {
        struct event_type type = kind == EVENT_MEMSET ? event_type_of_memset(dest)
                                                      : event_type_of_copy(copy_kind, source, dest);
        *id = writer_type(nsys->writer, &type);
    }
    return *id;
}

static void add_transfer(struct nsys *nsys, const int64_t *number, uint32_t lane, uint32_t type,
                         int64_t bytes, int64_t node) {
    tables_event(&nsys->tables, &(struct new_event){lane, type, number[START], number[END],
                                                    number[CORRELATION], size_or_unknown(bytes),
                                                    cupti_node_attributes(nsys->writer, node)});
}

static void read_copy(void *context, const struct sql_row *row) {
    enum {
        BYTES = OWN_COLUMNS,
        KIND,
        SOURCE,
        DEST,
        NODE
    };
    struct nsys *nsys = context;
    const int64_t *number = row->number;
    int64_t kind = number[KIND] > 0 && number[KIND] < COPY_KIND_COUNT ? number[KIND] : COPY_UNKNOWN;
    uint32_t lane = kind >= COPY_UNIFIED_HOST_TO_DEVICE ? unified_lane(nsys, LANE_STREAM, number)
                                                        : stream_lane(nsys, LANE_STREAM, number);
    add_transfer(nsys, number, lane,
                 transfer_type(nsys, EVENT_MEMCPY, kind, number[SOURCE], number[DEST]),
                 number[BYTES], number[NODE]);
}

static void read_memset(void *context, const struct sql_row *row) {
    enum {
        BYTES = OWN_COLUMNS,
        DEST,
        NODE
    };
    struct nsys *nsys = context;
    const int64_t *number = row->number;
    uint32_t lane = stream_lane(nsys, LANE_STREAM, number);
    add_transfer(nsys, number, lane, transfer_type(nsys, EVENT_MEMSET, 0, 0, number[DEST]),
                 number[BYTES], number[NODE]);
}

static void read_graph(void *context, const struct sql_row *row) {
    struct nsys *nsys = context;
    uint32_t lane = stream_lane(nsys, LANE_STREAM, row->number);
    add_work(nsys, row->number, lane, fixed_type(nsys, EVENT_GRAPH, "[CUDA graph]"),
             row->number[OWN_COLUMNS]);
}

/* syncType changes meaning between versions. Only a stream's wait has both a stream and an event;
 * the other rows say what a call of the host waits for. */
static void read_wait(void *context, const struct sql_row *row) {
    struct nsys *nsys = context;
    const int64_t *number = row->number;
    int64_t event = cupti_id_is_given(number[OWN_COLUMNS]) ? number[OWN_COLUMNS] : UNKNOWN;
    const int64_t *process = map_find(&nsys->processes, nsys_pid(number[GLOBAL_PID]));
    if (cupti_id_is_given(number[STREAM]) && event != UNKNOWN)
        add_work(nsys, number, stream_lane(nsys, LANE_STREAM_SYNC, number),
                 fixed_type(nsys, EVENT_WAIT, WAIT_NAME), event);
    else if (process)
        waits_add_target(nsys->tables.waits, (uint32_t)*process, number[CORRELATION],
                         number[CONTEXT], number[STREAM], event);
}

/* Few exports say when the GPU reached the event. */
static void read_record(void *context, const struct sql_row *row) {
    struct nsys *nsys = context;
    const int64_t *number = row->number;
    struct new_event record = {.lane = stream_lane(nsys, LANE_STREAM_SYNC, number),
                               .type = fixed_type(nsys, EVENT_RECORD, RECORD_NAME),
                               .start_ns =
                                   number[START] > nsys->origin_ns ? number[START] : UNKNOWN,
                               .correlation = number[CORRELATION],
                               .value = number[OWN_COLUMNS]};
    waits_add_record(nsys->tables.waits, &record);
}

static void read_gpu_faults(void *context, const struct sql_row *row) {
    struct nsys *nsys = context;
    uint32_t lane = unified_lane(nsys, LANE_STREAM_SYNC, row->number);
    add_work(nsys, row->number, lane, fixed_type(nsys, EVENT_PAGE_FAULT, GPU_FAULT_NAME),
             size_or_unknown(row->number[OWN_COLUMNS]));
}

/* The row names no device, so it is shown on the first device that its process used. */
static void read_cpu_fault(void *context, const struct sql_row *row) {
    struct nsys *nsys = context;
    int64_t time_ns = row->number[0], pid = nsys_pid(row->number[1]);
    const int64_t *ordinal = map_find(&nsys->first_ordinals, pid);
    uint32_t lane =
        nsys_device_lane(nsys, LANE_STREAM_SYNC, pid, ordinal ? *ordinal : 0, UNKNOWN, UNKNOWN);
    uint32_t type = fixed_type(nsys, EVENT_PAGE_FAULT, CPU_FAULT_NAME);
    tables_event(&nsys->tables, &(struct new_event){lane, type, time_ns, time_ns, 0, 1});
}

struct calls {
    struct nsys *nsys;
    struct map types; /* by name id: the type, negated for a call that is held in `waits` */
    struct map stacks;
};

static int64_t call_type(struct calls *calls, int64_t name_id) {
    int64_t *known = map_put(&calls->types, name_id);
    if (!*known) {
        const char *name = tables_name(&calls->nsys->tables, name_id);
        int64_t type = nsys_named_type(calls->nsys, EVENT_API, cupti_api_style(name), name_id);
        *known = waits_concern(name) ? -type : type;
    }
    return *known;
}

static void read_call(void *context, const struct sql_row *row) {
    enum {
        THREAD = END + 1,
        CLASS,
        NAME,
        CALL_ID,
        RESULT
    };
    enum {
        CLASS_BACKTRACE = 67
    }; /* a second row around the call's own */
    struct calls *calls = context;
    struct nsys *nsys = calls->nsys;
    const int64_t *number = row->number;
    if (number[CLASS] == CLASS_BACKTRACE)
        return;
    int64_t type = call_type(calls, number[NAME]);
    const int64_t *stack =
        calls->stacks.count
            ? map_find(&calls->stacks, nsys_pair(nsys_pid(number[THREAD]), number[CALL_ID]))
            : NULL;
    struct new_event call = {nsys_host_lane(nsys, LANE_API, number[THREAD], NULL),
                             (uint32_t)llabs(type),
                             number[START],
                             number[END],
                             number[CALL_ID],
                             number[RESULT],
                             .stack = stack ? (uint32_t)*stack : 0};
    if (type < 0)
        waits_hold_call(nsys->tables.waits, &call);
    else
        tables_event(&nsys->tables, &call);
}

void nsys_read_cuda(struct nsys *nsys) {
    struct tables *tables = &nsys->tables;
    struct calls calls = {.nsys = nsys, .stacks = nsys_read_call_stacks(nsys)};
    tables_read(tables, CUPTI_TABLE("RUNTIME"),
                "start end globalTid eventClass nameId correlationId returnValue", read_call,
                &calls);
    map_free(&calls.types);
    map_free(&calls.stacks);
    tables_read(tables, CUPTI_TABLE("KERNEL"), kernel_columns, read_kernel, nsys);
    tables_read(tables, CUPTI_TABLE("MEMCPY"),
                WORK_COLUMNS "bytes copyKind srcKind dstKind graphNodeId", read_copy, nsys);
    tables_read(tables, CUPTI_TABLE("MEMSET"), WORK_COLUMNS "bytes memKind graphNodeId",
                read_memset, nsys);
    tables_read(tables, CUPTI_TABLE("GRAPH_TRACE"), WORK_COLUMNS "graphId", read_graph, nsys);
    tables_read(tables, CUPTI_TABLE("SYNCHRONIZATION"), WORK_COLUMNS "eventId", read_wait, nsys);
    tables_read(tables, CUPTI_TABLE("CUDA_EVENT"), WORK_COLUMNS "eventId", read_record, nsys);
    tables_release_waits(tables);
    tables_read(tables, "CUDA_UM_GPU_PAGE_FAULT_EVENTS", WORK_COLUMNS "numberOfPageFaults",
                read_gpu_faults, nsys);
    tables_read(tables, "CUDA_UM_CPU_PAGE_FAULT_EVENTS", "start globalPid", read_cpu_fault, nsys);
}

static void read_allocation(void *context, const struct sql_row *row) {
    enum {
        BYTES = OWN_COLUMNS,
        KIND,
        OPERATION,
        FREED = 1
    };
    struct nsys *nsys = context;
    const int64_t *number = row->number;
    bool on_device = number[KIND] == MEMORY_DEVICE || number[KIND] == MEMORY_ARRAY;
    if (!on_device || number[BYTES] < 0)
        return;
    const char *name = DEVICE_MEMORY_LANE;
    int64_t pid = nsys_pid(number[GLOBAL_PID]);
    uint32_t process = nsys_process(nsys, pid), device = nsys_device(nsys, pid, number[DEVICE]);
    uint32_t lane =
        writer_device_lane(nsys->writer, LANE_COUNTER, process, device, UNKNOWN, UNKNOWN, name);
    struct deferred_row change = {
        .key = {lane, number[START]},
        .value = number[OPERATION] == FREED ? -number[BYTES] : number[BYTES],
        .lane = lane,
    };
    deferred_add(&nsys->tables, GROUP_ALLOCATIONS, &change);
}

static void add_memory_level(void *context, const struct deferred_row *change,
                             const struct deferred_row *next) {
    struct nsys *nsys = context;
    struct event_type type = event_type_of(EVENT_COUNTER, "Device memory");
    type.domain = "B";
    /* What was allocated before the recording began can be freed inside it. */
    nsys->allocated_bytes = max_i64(checked_add(nsys->allocated_bytes, change->value), 0);
    int64_t start_ns = change->key.minor;
    int64_t end_ns = next ? next->key.minor : max_i64(start_ns, nsys_last_moment(nsys));
    tables_event(&nsys->tables,
                 &(struct new_event){change->lane, writer_type(nsys->writer, &type), start_ns,
                                     end_ns, 0, checked_multiply(nsys->allocated_bytes, 1000)});
    if (!next)
        nsys->allocated_bytes = 0;
}

void nsys_read_memory_use(struct nsys *nsys) {
    tables_read(&nsys->tables, "CUDA_GPU_MEMORY_USAGE_EVENTS",
                WORK_COLUMNS "bytes memKind memoryOperationType", read_allocation, nsys);
    deferred_walk(&nsys->tables, GROUP_ALLOCATIONS, add_memory_level, nsys);
}
