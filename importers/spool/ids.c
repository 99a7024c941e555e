/* Finds the writer's process, thread, device, lane and type for a record. */
#include "importers/spool/ids.h"

#include "importers/common/checked.h"
#include "importers/spool/lacks.h"
#include "importers/spool/windows.h"

/* The writer refuses a run with too many lanes, so those past this limit are left out instead. The
 * limit leaves room for the lanes that the writer makes itself. */
enum {
    MAX_LANES = TRACE_MAX_LANES / 2
};

static int64_t process_key(const struct spool *spool, int64_t pid) {
    return (int64_t)spool->source->host << 32 | (uint32_t)pid;
}

uint32_t spool_process(struct spool *spool, int64_t pid) {
    int64_t *id = map_put(&spool->process_ids, process_key(spool, pid));
    if (!*id) {
        *id = writer_process(spool->writer, process_key(spool, pid));
        struct process *process = writer_edit_process(spool->writer, (uint32_t)*id);
        process->pid = (uint32_t)pid;
        process->rank = spool->source->rank;
        process->host = writer_text(spool->writer, spool_text(spool, spool->source->host));
    }
    return (uint32_t)*id;
}

bool spool_knows_thread(const struct spool *spool, int64_t pid, int64_t tid) {
    const int64_t *process = map_find(&spool->process_ids, process_key(spool, pid));
    return process && map_find(&spool->thread_places, spool_thread_key((uint32_t)*process, tid));
}

int64_t spool_thread_key(uint32_t process, int64_t tid) {
    return (int64_t)process << 32 | (uint32_t)tid;
}

struct spool_thread *spool_thread(struct spool *spool, uint32_t process, int64_t tid) {
    int64_t *place = map_put(&spool->thread_places, spool_thread_key(process, tid));
    if (!*place) {
        array_push(&spool->threads, (struct spool_thread){
                                        .process = process,
                                        .id = writer_thread(spool->writer, process, (uint32_t)tid),
                                        .tid = (uint32_t)tid,
                                        .start_ns = UNKNOWN,
                                        .end_ns = UNKNOWN,
                                        .state = UNKNOWN,
                                    });
        *place = (int64_t)spool->threads.count;
    }
    return &spool->threads.items[*place - 1];
}

/* Where the lane's id is kept; NULL for a new lane beyond the limit. */
static uint32_t *lane_slot(struct spool *spool, const int64_t *key, size_t size) {
    if (spool->lane_count >= MAX_LANES && !interner_find(&spool->lanes.keys, key, size))
        return NULL;
    uint32_t *slot = id_cache_slot(&spool->lanes, key, size);
    spool->lane_count += *slot == 0;
    return slot;
}

/* Names are constants or interned, so their addresses serve as keys. */
uint32_t spool_host_lane(struct spool *spool, enum lane_kind kind, uint32_t process,
                         uint32_t thread, const char *name) {
    int64_t key[] = {kind, process, thread, (intptr_t)name};
    uint32_t *lane = lane_slot(spool, key, sizeof key);
    if (lane && !*lane)
        *lane = writer_host_lane(spool->writer, kind, process, thread, name);
    return lane ? *lane : 0;
}

const struct spool_item *spool_find_device(const struct spool_source *source, int64_t ordinal) {
    array_for_each (item, &source->devices)
        if (item->record.device.ordinal == ordinal)
            return item;
    return NULL;
}

static void describe_device(struct spool *spool, struct device *device,
                            const struct spool_record *record) {
    device->name = writer_text(spool->writer, record->text[0]);
    device->uuid = writer_text(spool->writer, record->text[1]);
    device->compute_major = record->device.major;
    device->compute_minor = record->device.minor;
    device->multiprocessors = record->device.multiprocessors;
    device->warp_size = record->device.warp_size;
    device->max_threads_per_block = record->device.threads_per_block;
    if (record->device.warp_size > 0 && record->device.threads_per_sm > 0)
        device->max_warps_per_sm = record->device.threads_per_sm / record->device.warp_size;
    device->max_blocks_per_sm = record->device.blocks_per_sm;
    device->registers_per_block = record->device.registers_per_block;
    device->registers_per_sm = record->device.registers_per_sm;
    device->shared_per_block = record->device.shared_per_block;
    device->shared_per_block_opt_in = record->device.shared_opt_in;
    device->shared_per_sm = record->device.shared_per_sm;
    device->shared_reserved_per_block = record->device.shared_reserved;
    device->memory_bytes = record->device.memory_bytes;
    device->clock_hz = checked_multiply(record->device.clock_khz, 1000);
    /* Two transfers a cycle. */
    device->memory_bytes_per_second = positive_or_unknown(checked_multiply(
        checked_multiply(record->device.memory_clock_khz, record->device.memory_bus_bits),
        2 * 1000 / 8));
}

/* Processes that see one GPU under different numbers share it by its UUID. */
static uint32_t device_of(struct spool *spool, int64_t ordinal) {
    if (ordinal == UNKNOWN)
        return 0;
    struct spool_source *source = spool->source;
    int64_t *id = map_put(&source->used_devices, ordinal);
    if (*id)
        return (uint32_t)*id;
    const struct spool_item *item = spool_find_device(source, ordinal);
    int64_t key = item && item->text_id[1] ? -(int64_t)item->text_id[1]
                                           : (int64_t)source->host << 32 | (uint32_t)ordinal;
    *id = writer_device(spool->writer, key);
    struct device *device = writer_edit_device(spool->writer, (uint32_t)*id);
    if (!device->host) {
        device->ordinal = (uint32_t)ordinal;
        device->host = writer_text(spool->writer, spool_text(spool, source->host));
    }
    if (item)
        describe_device(spool, device, &item->record);
    return (uint32_t)*id;
}

uint32_t spool_device_lane(struct spool *spool, enum lane_kind kind, int64_t ordinal,
                           int64_t context, int64_t stream, const char *name) {
    struct spool_source *source = spool->source;
    int64_t key[] = {kind, (intptr_t)source, ordinal, context, stream, (intptr_t)name};
    uint32_t *lane = lane_slot(spool, key, sizeof key);
    if (lane && !*lane) {
        *lane = writer_device_lane(spool->writer, kind, source->process, device_of(spool, ordinal),
                                   context, stream, name);
        if (stream != UNKNOWN)
            array_push(&source->stream_lanes, (struct stream_lane){*lane, context, stream});
    }
    return lane ? *lane : 0;
}

uint32_t spool_type(struct spool *spool, enum event_kind kind, enum event_style style,
                    const char *name, uint32_t detail) {
    int64_t key[] = {(int64_t)detail << 32 | kind << 16 | style, (intptr_t)name};
    uint32_t *id = id_cache_slot(&spool->types, key, sizeof key);
    if (!*id) {
        struct event_type type = event_type_of(kind, name ? name : "[no name]");
        type.style = style;
        bool is_openacc = style >= RANGE_ACC_COMPUTE && style <= RANGE_ACC_OTHER;
        *(is_openacc ? &type.location : &type.domain) = spool_text(spool, detail);
        *id = writer_type(spool->writer, &type);
    }
    return *id;
}

const char *spool_text(const struct spool *spool, uint32_t id) {
    return id ? interner_key(&spool->unpacker.texts, id) : NULL;
}

int64_t spool_end_of(int64_t start_ns, int64_t duration_ns) {
    return duration_ns < 0 || duration_ns > SPOOL_MAX_TIME - start_ns ? UNKNOWN
                                                                      : start_ns + duration_ns;
}

const struct spool_windows *spool_own_windows(const struct spool *spool) {
    return spool->stretch ? spool->stretch->windows : &spool->windows;
}

static bool is_outside(const struct spool_stretch *stretch, const struct new_event *event) {
    return max_i64(event->start_ns, event->end_ns) < stretch->from_ns ||
           event->start_ns >= stretch->to_ns;
}

void spool_add(struct spool *spool, const struct new_event *event) {
    if (spool->stretch && is_outside(spool->stretch, event))
        return;
    if (!event->lane) {
        spool_leave_out(spool, event->start_ns);
        return;
    }
    spool->last_event_ns = max_i64(spool->last_event_ns, event->end_ns);
    writer_event(spool->writer, event);
}

void spool_add_clipped(struct spool *spool, struct new_event event) {
    const struct spool_windows *windows = spool_own_windows(spool);
    if (windows->wanted) {
        size_t first = spool_windows_find(windows, event.start_ns);
        if (first == windows->count || windows->items[first].from_ns > event.end_ns)
            return;
        size_t last = spool_windows_find(windows, event.end_ns);
        if (last > first && (last == windows->count || windows->items[last].from_ns > event.end_ns))
            event.end_ns = windows->items[last - 1].to_ns;
        event.start_ns = max_i64(event.start_ns, windows->items[first].from_ns);
    }
    spool_add(spool, &event);
}
