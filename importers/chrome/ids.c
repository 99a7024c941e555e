/* Turns the pids and tids of a Chrome trace into processes, threads, devices and lanes. Names may
 * come before or after the events, so they are applied at the end. */
#include "importers/chrome/ids.h"

#include "base/text.h"
#include "importers/chrome/reimport.h"

#include <string.h>

enum {
    MAX_DEVICES = 4096
};

/* UNKNOWN for an id that is a word. */
static int64_t id_number(const char *id) {
    const char *digits = id + (*id == '-');
    return digits[strspn(digits, "0123456789")] ? UNKNOWN : leading_number(id);
}

/* A label such as "[TP01] " or "rank1_" has a number of its own, and comes before the pid's. */
static size_t label_length(const char *pid) {
    size_t length = strlen(pid);
    if (ascii_is_digit(*pid) || length == 0 || !ascii_is_digit(pid[length - 1]))
        return 0;
    while (ascii_is_digit(pid[length - 1]))
        length--;
    if (length > 1 && pid[length - 1] == '-' && !ascii_is_digit(pid[length - 2]))
        length--;
    return strcspn(pid, "0123456789") < length ? length : 0;
}

int64_t chrome_pid_number(const char *pid) {
    return id_number(pid + label_length(pid));
}

uint32_t chrome_row_of(struct chrome *chrome, const char *pid, const char *tid) {
    struct buffer *key = &chrome->key;
    buffer_truncate(key, 0);
    buffer_add(key, pid, strlen(pid) + 1);
    buffer_add_text(key, tid);
    bool added = false;
    uint32_t row = intern(&chrome->row_keys, key->data, key->size, &added);
    if (row > TRACE_MAX_LANES)
        return 0;
    if (!added)
        return row;
    size_t group = intern(&chrome->group_keys, pid, strlen(pid), &added);
    array_extend(&chrome->groups, group + 1);
    if (added) {
        uint32_t family = intern(&chrome->family_keys, pid, label_length(pid), NULL);
        array_extend(&chrome->families, (size_t)family + 1);
        chrome->groups.items[group] = (struct chrome_group){.family = family, .gpu = UNKNOWN};
    }
    array_extend(&chrome->rows, (size_t)row + 1);
    chrome->rows.items[row].group = (uint32_t)group;
    return row;
}

const char *chrome_tid_of(const struct chrome *chrome, uint32_t row) {
    const char *pid = interner_key(&chrome->row_keys, row);
    return pid + strlen(pid) + 1;
}

static struct chrome_family *family_of(struct chrome *chrome, uint32_t row) {
    return &chrome->families.items[chrome_group_of(chrome, row)->family];
}

static uint32_t new_process(struct chrome *chrome) {
    uint32_t id = writer_process(chrome->writer, (int64_t)chrome->processes.count + 1);
    writer_edit_process(chrome->writer, id)->pid = UNKNOWN;
    array_push(&chrome->processes, id);
    return id;
}

uint32_t chrome_own_process(struct chrome *chrome, uint32_t row) {
    struct chrome_group *group = chrome_group_of(chrome, row);
    struct chrome_family *family = family_of(chrome, row);
    if (!group->process) {
        group->process = family->unclaimed ? family->unclaimed : new_process(chrome);
        family->unclaimed = 0;
    }
    family->recent_process = group->process;
    return group->process;
}

uint32_t chrome_owner(struct chrome *chrome, uint32_t row) {
    struct chrome_group *group = chrome_group_of(chrome, row);
    if (group->process)
        return group->process;
    if (!group->owner) {
        struct chrome_family *family = family_of(chrome, row);
        if (!family->recent_process)
            family->recent_process = family->unclaimed = new_process(chrome);
        group->owner = family->caller ? family->caller : family->recent_process;
    }
    return group->owner;
}

uint32_t chrome_process(struct chrome *chrome, uint32_t row) {
    const struct chrome_group *group = chrome_group_of(chrome, row);
    return group->is_device && !group->process ? chrome_owner(chrome, row)
                                               : chrome_own_process(chrome, row);
}

uint32_t chrome_device(struct chrome *chrome, uint32_t row, int64_t ordinal) {
    int64_t key[] = {chrome_group_of(chrome, row)->family, ordinal};
    bool added = false;
    uint32_t index = intern(&chrome->device_keys, key, sizeof key, &added);
    if (added) {
        uint32_t id = writer_device(chrome->writer, index);
        writer_edit_device(chrome->writer, id)->ordinal = ordinal;
        array_extend(&chrome->devices, (size_t)index + 1);
        chrome->devices.items[index] = (struct chrome_device){id, ordinal};
    }
    return chrome->devices.items[index].id;
}

uint32_t chrome_thread_lane(struct chrome *chrome, uint32_t row, enum lane_kind kind,
                            const char *name) {
    uint32_t process = chrome_process(chrome, row);
    int64_t key[] = {(int64_t)kind << 32 | row, (intptr_t)name};
    uint32_t *lane = id_cache_slot(&chrome->lanes, key, sizeof key);
    if (*lane)
        return *lane;
    uint32_t *thread = &chrome->rows.items[row].thread;
    if (!*thread || writer_edit_thread(chrome->writer, *thread)->process != process) {
        *thread = writer_thread(chrome->writer, process, row);
        writer_edit_thread(chrome->writer, *thread)->tid = id_number(chrome_tid_of(chrome, row));
    }
    *lane = writer_host_lane(chrome->writer, kind, process, *thread, name);
    return *lane;
}

uint32_t chrome_call_lane(struct chrome *chrome, uint32_t row) {
    uint32_t lane = chrome_thread_lane(chrome, row, LANE_API, NULL);
    struct chrome_group *group = chrome_group_of(chrome, row);
    struct chrome_family *family = family_of(chrome, row);
    if (group->process) {
        family->caller = group->process;
        family->callers += !group->makes_calls;
        group->makes_calls = true;
    }
    return lane;
}

uint32_t chrome_stream_lane(struct chrome *chrome, uint32_t row, enum lane_kind kind,
                            int64_t ordinal, int64_t context, int64_t stream) {
    uint32_t process = chrome_owner(chrome, row);
    chrome_group_of(chrome, row)->is_device = true;
    chrome->has_gpu_work |= kind == LANE_STREAM;
    int64_t key[] = {(int64_t)kind << 32 | process, ordinal, context, stream};
    uint32_t *lane = id_cache_slot(&chrome->lanes, key, sizeof key);
    if (!*lane)
        *lane = writer_device_lane(chrome->writer, kind, process,
                                   chrome_device(chrome, row, ordinal), context, stream, NULL);
    return *lane;
}

/* PyTorch writes "thread 2439 (python3)". */
static const char *thread_name(struct chrome *chrome, const char *name) {
    const char *inner = strstr(name, " (");
    if (!inner || !text_starts_with(name, "thread ") || !text_ends_with(name, ")"))
        return writer_text(chrome->writer, name);
    char *plain = xstrndup(inner + 2, strlen(inner) - 3);
    const char *kept = writer_text(chrome->writer, plain);
    free(plain);
    return kept;
}

/* N for `prefix` followed by the number N and nothing else, else UNKNOWN. */
static int64_t numbered(const char *name, const char *prefix) {
    return text_starts_with(name, prefix) ? size_or_unknown(id_number(name + strlen(prefix)))
                                          : UNKNOWN;
}

static enum rocprof_section section_named(const char *name) {
    static const struct {
        const char *name;
        enum rocprof_section section;
    } sections[] = {
        {"CPU HIP API", SECTION_HIP_CALLS}, {"Markers and Ranges", SECTION_RANGES},
        {"COPY", SECTION_COPIES},           {"CPU HSA API", SECTION_OTHER},
        {"CPU KFD API", SECTION_OTHER},
    };
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (text_equal(name, sections[i].name))
            return sections[i].section;
    if (numbered(name, "GPU Barriers") != UNKNOWN)
        return SECTION_OTHER;
    return numbered(name, "GPU") != UNKNOWN ? SECTION_KERNELS : SECTION_NONE;
}

static void name_group(struct chrome *chrome, struct chrome_group *group, const char *name) {
    static const char xla_gpu[] = "/device:GPU:";
    const char *gpu = strstr(name, xla_gpu);
    group->name = writer_text(chrome->writer, name);
    group->section = section_named(name);
    if (!group->process) {
        group->gpu =
            gpu ? size_or_unknown(leading_number(gpu + strlen(xla_gpu))) : numbered(name, "GPU");
        group->is_device |= group->gpu != UNKNOWN;
    }
    if (!chrome->is_export && (gpu || strstr(name, "/host:CPU")))
        writer_run(chrome->writer)->tool = "JAX or TensorFlow";
}

void chrome_read_metadata(struct chrome *chrome, uint32_t row, const struct record *record) {
    const char *name = record_text(record, "name"), *labels = record_text(record, "labels");
    struct chrome_group *group = chrome_group_of(chrome, row);
    if (text_starts_with(record->name, "cuview_"))
        chrome_read_exported_metadata(chrome, row, record);
    else if (name && text_equal(record->name, "thread_name"))
        chrome->rows.items[row].name = thread_name(chrome, name);
    else if (name && text_equal(record->name, "process_name"))
        name_group(chrome, group, name);
    else if (labels && text_equal(record->name, "process_labels"))
        group->is_device |= numbered(labels, "GPU ") != UNKNOWN;
}

void chrome_read_device(struct chrome *chrome, const struct record *record) {
    if (chrome->described_devices.count == MAX_DEVICES)
        return;
    struct device device = device_unknown();
    const struct {
        const char *key;
        int64_t *value;
    } limits[] = {
        {"totalGlobalMem", &device.memory_bytes},
        {"numSms", &device.multiprocessors},
        {"warpSize", &device.warp_size},
        {"maxThreadsPerBlock", &device.max_threads_per_block},
        {"maxBlocksPerMultiprocessor", &device.max_blocks_per_sm},
        {"regsPerBlock", &device.registers_per_block},
        {"regsPerMultiprocessor", &device.registers_per_sm},
        {"sharedMemPerBlock", &device.shared_per_block},
        {"sharedMemPerBlockOptin", &device.shared_per_block_opt_in},
        {"sharedMemPerMultiprocessor", &device.shared_per_sm},
        {"memoryBandwidth", &device.memory_bytes_per_second},
        {"clockHz", &device.clock_hz},
    };
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        *limits[i].value = positive_or_unknown(record_number(record, limits[i].key));
    const char *name = record_text(record, "name");
    int64_t threads = record_number(record, "maxThreadsPerMultiprocessor");
    device.ordinal = record_number(record, "id");
    device.name = name && *name ? writer_text(chrome->writer, name) : NULL;
    if (threads > 0 && device.warp_size > 0)
        device.max_warps_per_sm = threads / device.warp_size;
    /* AMD's GPUs, with their wider warps, fill in a compute capability that means another thing. */
    if (device.warp_size == 32 || device.warp_size == UNKNOWN) {
        device.compute_major = positive_or_unknown(record_number(record, "computeMajor"));
        device.compute_minor = size_or_unknown(record_number(record, "computeMinor"));
    }
    cupti_complete_device(&device);
    array_push(&chrome->described_devices, device);
}

static void finish_devices(struct chrome *chrome, const char *host) {
    struct map described = {0};
    for (size_t i = 0; i < chrome->described_devices.count; i++)
        *map_put(&described, chrome->described_devices.items[i].ordinal) = (int64_t)i;
    for (size_t i = 1; i < chrome->devices.count; i++) {
        struct device *device = writer_edit_device(chrome->writer, chrome->devices.items[i].id);
        const int64_t *index = map_find(&described, chrome->devices.items[i].ordinal);
        if (index)
            *device = chrome->described_devices.items[*index];
        device->host = host;
    }
    map_free(&described);
}

static const char *name_or_word(struct chrome *chrome, const char *name, const char *id) {
    return name || !*id || id_number(id) != UNKNOWN ? name : writer_text(chrome->writer, id);
}

/* The rank and the host that a file states are those of the process that made it: the one that
 * uses the GPU, or else the first. Returns 0 for a merged file, in which several do. */
static uint32_t traced_process(const struct chrome *chrome) {
    uint32_t traced = 0;
    array_for_each (group, &chrome->groups) {
        uint32_t process = group->makes_calls ? group->process : group->owner;
        if (process && traced && process != traced)
            return 0;
        traced = process ? process : traced;
    }
    if (traced || chrome->processes.count == 0)
        return traced;
    uint32_t families = 0;
    array_for_each (family, &chrome->families)
        families += family->recent_process != 0;
    return families == 1 ? chrome->processes.items[0] : 0;
}

static void name_processes(struct chrome *chrome) {
    for (uint32_t i = 1; i < chrome->groups.count; i++) {
        const struct chrome_group *group = &chrome->groups.items[i];
        if (!group->process)
            continue;
        const char *pid = interner_key(&chrome->group_keys, i);
        struct process *process = writer_edit_process(chrome->writer, group->process);
        process->pid = id_number(pid);
        process->name = name_or_word(chrome, label_length(pid) ? NULL : group->name, pid);
    }
}

void chrome_finish_ids(struct chrome *chrome) {
    name_processes(chrome);
    for (uint32_t i = 1; i < chrome->rows.count; i++) {
        const struct chrome_row *row = &chrome->rows.items[i];
        if (row->thread)
            writer_edit_thread(chrome->writer, row->thread)->name =
                name_or_word(chrome, row->name, chrome_tid_of(chrome, i));
    }
    uint32_t traced = traced_process(chrome);
    finish_devices(chrome, traced ? chrome->host : NULL);
    if (traced) {
        writer_edit_process(chrome->writer, traced)->rank = chrome->rank;
        importer_note_job_size(chrome->writer, chrome->job_size);
        array_for_each (id, &chrome->processes)
            writer_edit_process(chrome->writer, *id)->host = chrome->host;
    }
    bool is_unclear = false;
    array_for_each (group, &chrome->groups)
        is_unclear |= group->owner && chrome->families.items[group->family].callers > 1;
    if (is_unclear && chrome->has_gpu_work)
        writer_note(chrome->writer, NOTE_WARNING,
                    "several processes launch GPU work, and the file does not say whose each is: "
                    "links from calls to kernels may be wrong");
}
