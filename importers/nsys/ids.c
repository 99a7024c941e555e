/* The processes, threads, devices and lanes of an Nsight Systems export. An export describes all
 * that the machine had; only what events refer to reaches the writer. */
#include "importers/nsys/ids.h"

#include "base/text.h"

#include <string.h>

enum {
    MAX_GPUS = 4096
};

void nsys_set_label(struct nsys *nsys, struct map *labels, int64_t key, const char *text) {
    if (text && *text)
        *map_put(labels, key) = intern_text(&nsys->labels, text);
}

const char *nsys_label(const struct nsys *nsys, const struct map *labels, int64_t key) {
    const int64_t *id = map_find(labels, key);
    return id ? interner_key(&nsys->labels, (uint32_t)*id) : NULL;
}

static void read_process(void *context, const struct sql_row *row) {
    struct nsys *nsys = context;
    nsys_set_label(nsys, &nsys->process_names, nsys_pid(row->number[0]), sql_row_text(row, 1));
}

static void read_thread_name(void *context, const struct sql_row *row) {
    struct nsys *nsys = context;
    nsys_set_label(nsys, &nsys->thread_names, nsys_thread_key(row->number[0]),
                   tables_string(&nsys->tables, row->number[1]));
}

static void read_rank(void *context, const struct sql_row *row) {
    struct nsys *nsys = context;
    *map_put(&nsys->ranks, nsys_pid(row->number[0])) = size_or_unknown(row->number[1]);
}

static void read_stream_name(void *context, const struct sql_row *row) {
    struct nsys *nsys = context;
    nsys_set_label(nsys, &nsys->stream_names, nsys_pair(row->number[0], row->number[1]),
                   sql_row_text(row, 2));
}

static void read_default_stream(void *context, const struct sql_row *row) {
    struct nsys *nsys = context;
    *map_put(&nsys->stream_kinds, nsys_pair(row->number[0], row->number[1])) =
        STREAM_LEGACY_DEFAULT;
}

static void read_stream_flag(void *context, const struct sql_row *row) {
    struct nsys *nsys = context;
    *map_put(&nsys->stream_kinds, nsys_pair(row->number[0], row->number[1])) =
        cupti_stream_kind(row->number[2]);
}

static bool is_uuid(const char *text) {
    return text && strpbrk(text, "123456789abcdefABCDEF");
}

static void read_view(void *context, const struct sql_row *row) {
    enum {
        PID,
        ORDINAL,
        GPU_ID,
        MULTIPROCESSORS,
        UUID
    };
    struct nsys *nsys = context;
    const int64_t *number = row->number;
    const char *uuid = sql_row_text(row, UUID);
    *map_put(&nsys->view_ids, nsys_pair(number[PID], number[ORDINAL])) = (int64_t)nsys->views.count;
    array_push(&nsys->views,
               (struct nsys_view){size_or_unknown(number[GPU_ID]),
                                  positive_or_unknown(number[MULTIPROCESSORS]),
                                  is_uuid(uuid) ? writer_text(nsys->writer, uuid) : NULL});
}

static void read_context(void *context, const struct sql_row *row) {
    enum {
        PID,
        DEFAULT_STREAM,
        CONTEXT,
        IS_GREEN,
        MULTIPROCESSORS
    };
    struct nsys *nsys = context;
    const int64_t *number = row->number;
    *map_put(&nsys->stream_kinds, nsys_pair(number[PID], number[DEFAULT_STREAM])) =
        STREAM_LEGACY_DEFAULT;
    if (number[IS_GREEN] > 0)
        *map_put(&nsys->green_contexts, nsys_pair(number[PID], number[CONTEXT])) =
            positive_or_unknown(number[MULTIPROCESSORS]);
}

/* TARGET_INFO_GPU's columns, each with its name in the TARGET_INFO_CUDA_GPU of old exports. */
static const char gpu_columns[] =
    "id|deviceId pid cuDevice name uuid computeMajor|computeCapabilityMajor "
    "computeMinor|computeCapabilityMinor smCount|numMultiprocessors "
    "threadsPerWarp|numThreadsPerWarp maxThreadsPerBlock maxWarpsPerSm|maxWarpsPerMultiprocessor "
    "maxBlocksPerSm|maxBlocksPerMultiprocessor maxRegistersPerBlock "
    "maxRegistersPerSm|maxRegistersPerMultiprocessor maxShmemPerBlock|maxSharedMemoryPerBlock "
    "maxShmemPerBlockOptin maxShmemPerSm|maxSharedMemoryPerMultiprocessor totalMemory "
    "memoryBandwidth clockRate globalMemorySize coreClockRate busLocation";

/* Where an export has no UUID, or one of zeros, the GPU's place tells it from the others. */
static const char *gpu_identity(struct nsys *nsys, const char *uuid, const char *bus) {
    if (is_uuid(uuid))
        return writer_text(nsys->writer, uuid);
    char *place = nsys->host && bus && *bus ? xasprintf("%s/%s", nsys->host, bus) : NULL;
    const char *identity = writer_text(nsys->writer, place);
    free(place);
    return identity;
}

static void read_gpu(void *context, const struct sql_row *row) {
    enum {
        ID,
        PID,
        ORDINAL,
        NAME,
        UUID,
        MAJOR,
        MINOR,
        FIRST_LIMIT,
        OLD_MIB = 20,
        OLD_KHZ,
        BUS
    };
    struct nsys *nsys = context;
    const int64_t *number = row->number;
    if (nsys->gpus.count == MAX_GPUS)
        return;
    struct device device = device_unknown();
    int64_t *limits[] = {
        &device.multiprocessors,  &device.warp_size,         &device.max_threads_per_block,
        &device.max_warps_per_sm, &device.max_blocks_per_sm, &device.registers_per_block,
        &device.registers_per_sm, &device.shared_per_block,  &device.shared_per_block_opt_in,
        &device.shared_per_sm,    &device.memory_bytes,      &device.memory_bytes_per_second,
        &device.clock_hz};
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        *limits[i] = positive_or_unknown(number[FIRST_LIMIT + i]);
    if (number[OLD_MIB] > 0)
        device.memory_bytes = checked_multiply(number[OLD_MIB], 1 << 20);
    if (number[OLD_KHZ] > 0)
        device.clock_hz = checked_multiply(number[OLD_KHZ], 1000);
    if (number[MAJOR] > 0) {
        device.compute_major = number[MAJOR];
        device.compute_minor = size_or_unknown(number[MINOR]);
    }
    device.ordinal = number[ORDINAL] != UNKNOWN ? number[ORDINAL] : number[ID];
    device.name = writer_text(nsys->writer, sql_row_text(row, NAME));
    device.uuid = gpu_identity(nsys, sql_row_text(row, UUID), sql_row_text(row, BUS));
    cupti_complete_device(&device);
    array_push(&nsys->gpus, (struct nsys_gpu){number[ID], number[PID], device});
}

void nsys_read_ids(struct nsys *nsys) {
    struct tables *tables = &nsys->tables;
    tables_read(tables, "PROCESSES", "globalPid name", read_process, nsys);
    tables_read(tables, "ThreadNames", "globalTid nameId", read_thread_name, nsys);
    tables_read(tables, "MPI_RANKS", "globalTid rank", read_rank, nsys);
    tables_read(tables, "TARGET_INFO_NVTX_CUDA_STREAM", "processId streamId name", read_stream_name,
                nsys);
    tables_read(tables, "TARGET_INFO_CUDA_STREAM", "processId streamId flag", read_stream_flag,
                nsys);
    tables_read(tables, "TARGET_INFO_CUDA_NULL_STREAM", "processId streamId", read_default_stream,
                nsys);
    tables_read(tables, "TARGET_INFO_CUDA_CONTEXT_INFO",
                "processId nullStreamId contextId isGreenContext numMultiprocessors", read_context,
                nsys);
    tables_read(tables, "TARGET_INFO_CUDA_DEVICE", "pid cudaId gpuId numMultiprocessors uuid",
                read_view, nsys);
    tables_read(tables, "TARGET_INFO_CUDA_GPU", gpu_columns, read_gpu, nsys);
    tables_read(tables, "TARGET_INFO_GPU", gpu_columns, read_gpu, nsys);
}

uint32_t nsys_process(struct nsys *nsys, int64_t pid) {
    int64_t *id = map_put(&nsys->processes, pid);
    if (*id)
        return (uint32_t)*id;
    *id = writer_process(nsys->writer, pid);
    const char *name = nsys_label(nsys, &nsys->process_names, pid);
    const int64_t *rank = map_find(&nsys->ranks, pid);
    name = name ? name : nsys_label(nsys, &nsys->thread_names, pid << 24 | pid);
    struct process *process = writer_edit_process(nsys->writer, (uint32_t)*id);
    process->name = writer_text(nsys->writer, name);
    process->host = nsys->host;
    process->rank = rank ? *rank : UNKNOWN;
    return (uint32_t)*id;
}

static bool is_helper_thread(const char *name) {
    return name && (text_starts_with(name, "[NSys") || text_starts_with(name, "CUPTI ") ||
                    text_starts_with(name, "cuda-Evt") || text_starts_with(name, "cuda00") ||
                    strstr(name, "CommsProcesso") || text_equal(name, "nvidia-modprobe"));
}

static uint32_t thread_of(struct nsys *nsys, int64_t key) {
    int64_t *id = map_put(&nsys->threads, key);
    if (*id)
        return (uint32_t)*id;
    *id = writer_thread(nsys->writer, nsys_process(nsys, nsys_pid(key)), key & 0xffffff);
    const char *name = nsys_label(nsys, &nsys->thread_names, key);
    struct thread *thread = writer_edit_thread(nsys->writer, (uint32_t)*id);
    thread->name = writer_text(nsys->writer, name);
    thread->is_helper = is_helper_thread(name);
    return (uint32_t)*id;
}

uint32_t nsys_host_lane(struct nsys *nsys, enum lane_kind kind, int64_t global_tid,
                        const char *name) {
    int64_t thread_key = nsys_thread_key(global_tid);
    int64_t key[] = {(int64_t)kind << 48 | thread_key, (intptr_t)name};
    uint32_t *id = id_cache_slot(&nsys->lanes, key, sizeof key);
    if (!*id) {
        bool threadless = !(thread_key & 0xffffff) && (kind == LANE_SPANS || kind == LANE_OVERHEAD);
        uint32_t process = nsys_process(nsys, nsys_pid(global_tid));
        *id = writer_host_lane(nsys->writer, kind, process,
                               threadless ? 0 : thread_of(nsys, thread_key), name);
    }
    return *id;
}

/* Events give the ordinal as their process saw it, after CUDA_VISIBLE_DEVICES. */
static struct nsys_view find_view(const struct nsys *nsys, int64_t pid, int64_t ordinal) {
    const int64_t *place = map_find(&nsys->view_ids, nsys_pair(pid, ordinal));
    return place ? nsys->views.items[*place] : (struct nsys_view){UNKNOWN, UNKNOWN, NULL};
}

static const struct nsys_gpu *find_gpu(struct nsys *nsys, int64_t pid, int64_t ordinal,
                                       int64_t id) {
    const struct nsys_gpu *same_number = NULL;
    array_for_each (gpu, &nsys->gpus) {
        bool matches = id != UNKNOWN ? gpu->id == id : gpu->device.ordinal == ordinal;
        if (matches && (gpu->pid == UNKNOWN || gpu->pid == pid))
            return gpu;
        if (id == UNKNOWN && !same_number && gpu->id == ordinal)
            same_number = gpu;
    }
    return same_number;
}

/* Narrows a GPU to what the process saw. Returns a number that tells its instances apart. */
static uint32_t apply_view(struct nsys *nsys, struct device *device, const struct nsys_view *view) {
    bool is_part =
        view->multiprocessors != UNKNOWN && view->multiprocessors < device->multiprocessors;
    if (is_part) { /* the export gives these only for the whole GPU */
        device->memory_bytes = device->memory_bytes_per_second = UNKNOWN;
        device->uuid = NULL;
    }
    device->multiprocessors = first_known(view->multiprocessors, device->multiprocessors);
    if (!view->uuid)
        return is_part ? intern(&nsys->labels, &view->multiprocessors, sizeof(int64_t), NULL) : 0;
    bool is_the_gpu = text_equal(view->uuid, device->uuid);
    device->uuid = view->uuid;
    return is_the_gpu ? 0 : intern_text(&nsys->labels, view->uuid);
}

uint32_t nsys_device(struct nsys *nsys, int64_t pid, int64_t ordinal) {
    ordinal = max_i64(ordinal, 0);
    if (!map_find(&nsys->first_ordinals, pid))
        *map_put(&nsys->first_ordinals, pid) = ordinal;
    struct nsys_view view = find_view(nsys, pid, ordinal);
    const struct nsys_gpu *gpu = find_gpu(nsys, pid, ordinal, view.gpu_id);
    struct device device = gpu ? gpu->device : device_unknown();
    int64_t number = first_known(view.gpu_id, gpu && gpu->id >= 0 ? gpu->id : ordinal);
    int64_t key = nsys_pair(apply_view(nsys, &device, &view), number);
    int64_t *id = map_put(&nsys->devices, key);
    if (!*id) {
        *id = writer_device(nsys->writer, key);
        device.ordinal = ordinal;
        device.host = nsys->host;
        *writer_edit_device(nsys->writer, (uint32_t)*id) = device;
        if (!map_find(&nsys->gpu_users, number))
            *map_put(&nsys->gpu_users, number) = (int64_t)nsys_process(nsys, pid) << 32 | *id;
    }
    return (uint32_t)*id;
}

void nsys_saw_kernel(struct nsys *nsys, uint32_t lane, int64_t pid, int64_t context,
                     int64_t green_context) {
    uint32_t device = writer_edit_lane(nsys->writer, lane)->device;
    const int64_t *green = map_find(&nsys->green_contexts,
                                    nsys_pair(pid, green_context > 0 ? green_context : context));
    int64_t count =
        green_context > 0 ? UNKNOWN : writer_edit_device(nsys->writer, device)->multiprocessors;
    count = green ? *green : count;
    int64_t *share = map_put(&nsys->shares, device);
    *share = *share == 0 || *share == count ? count : UNKNOWN;
}

/* A device has one count of multiprocessors, by which its kernels' grids are judged. */
static void settle_shares(struct nsys *nsys) {
    for (size_t i = 0; i < nsys->shares.capacity; i++) {
        if (!nsys->shares.slots[i].used)
            continue;
        struct device *device =
            writer_edit_device(nsys->writer, (uint32_t)nsys->shares.slots[i].key);
        int64_t share = nsys->shares.slots[i].value;
        if (share != device->multiprocessors)
            writer_note(nsys->writer, NOTE_INFO, "kernels ran in green contexts, %s",
                        share == UNKNOWN
                            ? "with no one count of multiprocessors to judge their grids by"
                            : "so the multiprocessors shown are those of the context");
        device->multiprocessors = share;
    }
}

/* Where each rank saw its own GPU as number 0, the machine's numbers tell them apart. */
static void settle_ordinals(struct nsys *nsys) {
    const struct map *devices = &nsys->devices;
    struct map ordinals = {0};
    for (size_t i = 0; i < devices->capacity; i++)
        if (devices->slots[i].used)
            map_put(&ordinals,
                    writer_edit_device(nsys->writer, (uint32_t)devices->slots[i].value)->ordinal);
    for (size_t i = 0; ordinals.count < devices->count && i < devices->capacity; i++)
        if (devices->slots[i].used)
            writer_edit_device(nsys->writer, (uint32_t)devices->slots[i].value)->ordinal =
                devices->slots[i].key & UINT32_MAX;
    map_free(&ordinals);
}

void nsys_settle_devices(struct nsys *nsys) {
    settle_shares(nsys);
    settle_ordinals(nsys);
}

uint32_t nsys_device_lane(struct nsys *nsys, enum lane_kind kind, int64_t pid, int64_t ordinal,
                          int64_t context, int64_t stream) {
    int64_t key[] = {(int64_t)kind << 48 | pid, ordinal, context, stream};
    uint32_t *id = id_cache_slot(&nsys->lanes, key, sizeof key);
    if (*id)
        return *id;
    int64_t pair = nsys_pair(pid, stream);
    const char *name =
        stream == UNKNOWN ? UNIFIED_MEMORY_LANE : nsys_label(nsys, &nsys->stream_names, pair);
    uint32_t process = nsys_process(nsys, pid);
    *id = writer_device_lane(nsys->writer, kind, process, nsys_device(nsys, pid, ordinal), context,
                             stream, name);
    const int64_t *known = stream == UNKNOWN ? NULL : map_find(&nsys->stream_kinds, pair);
    if (known)
        lane_set_stream_kind(writer_edit_lane(nsys->writer, *id), (enum stream_kind)(*known));
    return *id;
}
