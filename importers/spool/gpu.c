/* CUDA calls, the work that they launch, and the streams that it runs on. */
#include "importers/spool/gpu.h"

#include "base/demangle.h"
#include "importers/common/cupti.h"
#include "importers/spool/contexts.h"
#include "importers/spool/ids.h"
#include "importers/spool/lacks.h"
#include "importers/spool/stacks.h"
#include "importers/spool/waits.h"

enum {
    MAX_DEVICES = 256,
    MAX_WAITING = 1 << 18,
    MAX_STREAMS = TRACE_MAX_LANES,
};

static void add_call(struct spool *spool, const struct spool_record *record) {
    struct spool_thread *thread = spool_thread(spool, spool->source->process, record->call.tid);
    if (!thread->api_lane)
        thread->api_lane = spool_host_lane(spool, LANE_API, thread->process, thread->id, NULL);
    enum event_style style = record->call.is_driver ? API_DRIVER : API_RUNTIME;
    spool_add(spool, &(struct new_event){
                         thread->api_lane,
                         spool_type(spool, EVENT_API, style, record->text[0], 0),
                         record->time_ns,
                         spool_end_of(record->time_ns, record->call.duration_ns),
                         record->call.correlation,
                         record->call.result,
                         record->kind == SPOOL_NAMING_CALL ? spool_take_named(spool, record) : 0,
                         .stack = spool_stack(spool, record->call.stack),
                     });
}

/* Forgets the thread's open call if that is this one, or an earlier one. */
static void close_open_call(struct spool_source *source, const struct spool_record *record) {
    array_for_each (open, &source->open_calls) {
        if (open->record.call.tid == record->call.tid &&
            (record->kind == SPOOL_OPEN_CALL || open->record.time_ns == record->time_ns)) {
            *open = source->open_calls.items[--source->open_calls.count];
            return;
        }
    }
}

static void take_launch(struct spool *spool, const struct spool_record *record) {
    struct spool_source *source = spool->source;
    /* CUPTI 11.8 stops counting at the first launch through the runtime of CUDA 13. */
    if (!record->call.is_driver && record->call.correlation > 0 &&
        record->call.correlation == source->last_runtime_launch)
        writer_note(spool->writer, NOTE_WARNING,
                    "GPU work is linked to the wrong calls, because this libcupti is too old for "
                    "the program's CUDA runtime; give a newer one with --cupti");
    if (!record->call.is_driver)
        source->last_runtime_launch = record->call.correlation;
    source->last_launch = max_i64(source->last_launch, record->call.correlation);
}

static void take_call(struct spool *spool, const struct spool_record *record) {
    struct spool_source *source = spool->source;
    add_call(spool, record);
    if (record->call.duration_ns >= SLOW_CALL_NS) {
        close_open_call(source, record);
        if (source->slow_calls.count < MAX_SLOW_CALLS)
            array_push(&source->slow_calls,
                       (struct slow_call){record->call.tid, record->time_ns,
                                          spool_end_of(record->time_ns, record->call.duration_ns)});
    }
    if (record->call.result == 0 && record->text[0] && strstr(record->text[0], "LaunchKernel"))
        take_launch(spool, record);
}

static void take_overhead(struct spool *spool, const struct spool_record *record) {
    uint32_t process = spool->source->process;
    /* Before CUDA 12.4 this is no tid, but half of a pthread_t. */
    bool has_thread = record->call.tid > 0 && record->call.tid <= 1 << 22;
    uint32_t thread = has_thread ? spool_thread(spool, process, record->call.tid)->id : 0;
    spool_add(spool, &(struct new_event){
                         spool_host_lane(spool, LANE_OVERHEAD, process, thread, NULL),
                         spool_type(spool, EVENT_OVERHEAD, STYLE_NONE, record->text[0], 0),
                         record->time_ns,
                         spool_end_of(record->time_ns, record->call.duration_ns),
                         0,
                         UNKNOWN,
                     });
}

static uint32_t add_kernel_type(struct spool *spool, const struct spool_record *record) {
    char *name = demangle(record->text[0] ? record->text[0] : "[no name]");
    struct event_type type = event_type_of(EVENT_KERNEL, name);
    type.mangled = record->text[0];
    for (int i = 0; i < 3; i++) {
        type.shape.grid[i] = record->kernel.grid[i];
        type.shape.block[i] = record->kernel.block[i];
        if (record->kernel.cluster > 0)
            type.shape.cluster[i] = record->kernel.cluster >> (16 * i) & 0xffff;
    }
    type.shape.registers = record->kernel.registers;
    type.shape.static_shared_bytes = record->kernel.static_shared;
    type.shape.dynamic_shared_bytes = record->kernel.dynamic_shared;
    type.shape.shared_executed_bytes = record->kernel.shared_executed;
    type.shape.shared_opt_in = record->kernel.shared_opt_in;
    type.shape.local_bytes = record->kernel.local_bytes;
    uint32_t id = writer_type(spool->writer, &type);
    free(name);
    return id;
}

static int64_t known_below(int64_t value, int64_t count) {
    return value >= 0 && value < count ? value : UNKNOWN;
}

static uint32_t add_work_type(struct spool *spool, const struct spool_record *record) {
    if (record->kind == SPOOL_KERNEL)
        return add_kernel_type(spool, record);
    int64_t destination = known_below(record->copy.destination, MEMORY_KIND_COUNT);
    struct event_type type = event_type_of(EVENT_GRAPH, "[CUDA graph]");
    if (record->kind == SPOOL_COPY)
        type = event_type_of_copy(known_below(record->copy.direction, COPY_KIND_COUNT),
                                  known_below(record->copy.source, MEMORY_KIND_COUNT), destination);
    else if (record->kind == SPOOL_MEMSET)
        type = event_type_of_memset(destination);
    else if (record->kind == SPOOL_PAGE_FAULT)
        type = event_type_of(EVENT_PAGE_FAULT, record->text[0] ? record->text[0] : "[page fault]");
    return writer_type(spool->writer, &type);
}

static bool is_transfer(const struct spool_record *record) {
    return record->kind == SPOOL_COPY || record->kind == SPOOL_MEMSET;
}

/* The fields after `work` are all that the type depends on, but for a transfer's last, its node. */
static uint32_t work_type(struct spool *spool, const struct spool_item *item) {
    size_t count =
        spool_field_count(item->record.kind) - SPOOL_FIELDS_OF(work) - is_transfer(&item->record);
    int64_t key[3 + SPOOL_MAX_FIELDS] = {item->record.kind, item->text_id[0]};
    memcpy(key + 3, item->record.fields + SPOOL_FIELDS_OF(work), count * sizeof *key);
    uint32_t *id = id_cache_slot(&spool->types, key, (3 + count) * sizeof *key);
    if (!*id)
        *id = add_work_type(spool, &item->record);
    return *id;
}

/* A fault on the CPU belongs to no device. It is shown on the process's first device. */
static int64_t device_for(const struct spool_source *source, int64_t ordinal) {
    if (ordinal != UNKNOWN)
        return ordinal;
    return source->devices.count > 0 ? source->devices.items[0].record.device.ordinal : 0;
}

static void add_work(struct spool *spool, const struct spool_item *item) {
    const struct spool_work *work = &item->record.work;
    enum lane_kind kind = item->record.kind == SPOOL_PAGE_FAULT ? LANE_STREAM_SYNC : LANE_STREAM;
    uint32_t lane =
        spool_device_lane(spool, kind, device_for(spool->source, work->device), work->context,
                          work->stream, work->stream == UNKNOWN ? UNIFIED_MEMORY_LANE : NULL);
    int64_t end_ns = spool_end_of(item->record.time_ns, work->duration_ns);
    spool->source->last_work = max_i64(spool->source->last_work, work->correlation);
    spool->source->last_work_ns = max_i64(spool->source->last_work_ns, end_ns);
    if (lane != spool->last_kernel_lane &&
        (item->record.kind == SPOOL_KERNEL || item->record.kind == SPOOL_GRAPH)) {
        spool->last_kernel_lane = lane;
        *map_put(&spool->kernel_lanes, lane) = true;
    }
    uint32_t attributes = is_transfer(&item->record)
                              ? cupti_node_attributes(spool->writer, item->record.copy.node)
                              : 0;
    spool_add(spool, &(struct new_event){lane, work_type(spool, item), item->record.time_ns, end_ns,
                                         work->correlation, work->value, attributes});
}

static void take_stream(struct spool_source *source, const struct spool_stream *stream) {
    if (source->streams.count >= MAX_STREAMS) {
        map_remove(&source->stream_places, stream->handle);
        return;
    }
    array_push(&source->streams, (struct named_stream){*stream, NULL});
    if (stream->handle)
        *map_put(&source->stream_places, stream->handle) = (int64_t)source->streams.count;
}

static int64_t stream_key(int64_t context, int64_t stream) {
    return (int64_t)((uint64_t)context << 32 | (uint32_t)stream);
}

static void take_stream_flag(struct spool_source *source, const struct spool_record *record) {
    int64_t key = stream_key(record->stream_flag.context, record->stream_flag.id);
    if (source->stream_kinds.count < MAX_STREAMS)
        *map_put(&source->stream_kinds, key) = cupti_stream_kind(record->stream_flag.flag);
}

/* The record's `event` is an id by now, and no handle. */
static void add_cuda_event(struct spool *spool, const struct spool_record *record) {
    struct spool_source *source = spool->source;
    const struct spool_stream *stream = &record->cuda_event.stream;
    uint32_t type = record->cuda_event.is_wait
                        ? spool_type(spool, EVENT_WAIT, STYLE_NONE, "[CUDA stream wait]", 0)
                        : spool_type(spool, EVENT_RECORD, STYLE_NONE, "[CUDA event record]", 0);
    uint32_t lane = spool_device_lane(spool, LANE_STREAM_SYNC, device_for(source, stream->device),
                                      stream->context, stream->id, NULL);
    spool_add(spool, &(struct new_event){lane, type, record->time_ns, record->time_ns,
                                         record->cuda_event.correlation, record->cuda_event.event});
}

static void add_on_device(struct spool *spool, const struct spool_item *item) {
    if (item->record.kind == SPOOL_CUDA_EVENT)
        add_cuda_event(spool, &item->record);
    else
        add_work(spool, item);
}

/* A GPU is described up to one flush after its first work, which has to wait for that: only its
 * UUID tells whether another process has used it too. */
static void take_on_device(struct spool *spool, const struct spool_item *item) {
    struct spool_source *source = spool->source;
    const struct spool_record *record = &item->record;
    int64_t ordinal =
        device_for(source, record->kind == SPOOL_CUDA_EVENT ? record->cuda_event.stream.device
                                                            : record->work.device);
    if (spool_find_device(source, ordinal) || source->waiting.count >= MAX_WAITING)
        add_on_device(spool, item);
    else
        array_push(&source->waiting, *item);
}

/* Gives the waiting items to `take`, which may put them back on the list. */
static void release_waiting(struct spool *spool,
                            void (*take)(struct spool *, const struct spool_item *)) {
    struct spool_source *source = spool->source;
    struct spool_item *items = source->waiting.items;
    size_t count = source->waiting.count;
    memset(&source->waiting, 0, sizeof source->waiting);
    for (size_t i = 0; i < count; i++)
        take(spool, &items[i]);
    free(items);
}

static void take_cuda_event(struct spool *spool, struct spool_item item) {
    struct spool_stream *stream = &item.record.cuda_event.stream;
    const struct named_stream *known = spool_stream_with_handle(spool->source, stream->handle);
    item.record.cuda_event.event = spool_event_id(spool->source, item.record.cuda_event.event,
                                                  !item.record.cuda_event.is_wait);
    if (stream->handle && !known) {
        spool_leave_out(spool, item.record.time_ns);
        return;
    }
    if (known)
        *stream = known->stream;
    take_on_device(spool, &item);
}

void spool_take_gpu(struct spool *spool, const struct spool_item *item) {
    const struct spool_record *record = &item->record;
    struct spool_source *source = spool->source;
    struct named_stream *stream = NULL;
    switch (record->kind) {
    case SPOOL_DRIVER:
        writer_run(spool->writer)->driver = writer_text(spool->writer, record->text[0]);
        break;
    case SPOOL_DEVICE:
        if (source->devices.count < MAX_DEVICES && record->device.ordinal != UNKNOWN) {
            array_push(&source->devices, *item);
            release_waiting(spool, take_on_device);
        }
        break;
    case SPOOL_GREEN_CONTEXT:
        spool_take_green_context(source, record);
        break;
    case SPOOL_STREAM:
        take_stream(source, &record->stream);
        break;
    case SPOOL_STREAM_NAME:
        stream = spool_stream_with_handle(source, record->number);
        if (stream)
            stream->name = record->text[0];
        break;
    case SPOOL_STREAM_FLAG:
        take_stream_flag(source, record);
        break;
    case SPOOL_CALL:
    case SPOOL_NAMING_CALL:
        take_call(spool, record);
        break;
    case SPOOL_OPEN_CALL:
        close_open_call(source, record);
        if (source->open_calls.count < MAX_SLOW_CALLS)
            array_push(&source->open_calls, *item);
        break;
    case SPOOL_OVERHEAD:
        take_overhead(spool, record);
        break;
    case SPOOL_CUDA_EVENT:
        take_cuda_event(spool, *item);
        break;
    default:
        take_on_device(spool, item);
    }
}

static void describe_streams(struct spool *spool) {
    struct spool_source *source = spool->source;
    struct id_cache places = {0};
    array_for_each (known, &source->streams) {
        int64_t key[] = {known->stream.context, known->stream.id};
        if (known->name || known->stream.is_default)
            *id_cache_slot(&places, key, sizeof key) =
                (uint32_t)(known - source->streams.items) + 1;
    }
    array_for_each (used, &source->stream_lanes) {
        int64_t key[] = {used->context, used->stream};
        uint32_t place = *id_cache_slot(&places, key, sizeof key);
        struct lane *lane = writer_edit_lane(spool->writer, used->lane);
        const int64_t *kind =
            map_find(&source->stream_kinds, stream_key(used->context, used->stream));
        if (kind && *kind != STREAM_LEGACY_DEFAULT) /* which one that is, only its context tells */
            lane->stream_kind = (enum stream_kind)(*kind);
        if (!place)
            continue;
        lane->name = writer_text(spool->writer, source->streams.items[place - 1].name);
        lane->is_default_stream = source->streams.items[place - 1].stream.is_default != 0;
    }
    id_cache_free(&places);
}

/* Not every thread of the driver's has a name, but each is started inside a CUDA call. */
static void mark_driver_threads(struct spool *spool) {
    const struct spool_source *source = spool->source;
    array_for_each (thread, &spool->threads) {
        if (thread->process != source->process)
            continue;
        array_for_each (call, &source->slow_calls)
            if (call->tid == thread->creator_tid && call->start_ns <= thread->start_ns &&
                thread->start_ns <= call->end_ns)
                writer_edit_thread(spool->writer, thread->id)->is_helper = true;
    }
}

void spool_finish_gpu(struct spool *spool) {
    release_waiting(spool, add_on_device);
    array_for_each (open, &spool->source->open_calls)
        add_call(spool, &open->record);
    describe_streams(spool);
    if (spool->source->slow_calls.count > 0)
        mark_driver_threads(spool);
}
