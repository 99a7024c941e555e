/* Makes the model's records with their fields unknown, and names its kinds. */
#include "trace/model.h"

#include "base/alloc.h"
#include "base/text.h"

static const struct {
    const char *full, *brief;
} copy_names[COPY_KIND_COUNT] = {
    [COPY_UNKNOWN] = {"[CUDA memcpy Unknown]", "copy"},
    [COPY_HOST_TO_DEVICE] = {"[CUDA memcpy Host-to-Device]", "HtoD"},
    [COPY_DEVICE_TO_HOST] = {"[CUDA memcpy Device-to-Host]", "DtoH"},
    [COPY_HOST_TO_ARRAY] = {"[CUDA memcpy Host-to-Array]", "HtoA"},
    [COPY_ARRAY_TO_HOST] = {"[CUDA memcpy Array-to-Host]", "AtoH"},
    [COPY_ARRAY_TO_ARRAY] = {"[CUDA memcpy Array-to-Array]", "AtoA"},
    [COPY_ARRAY_TO_DEVICE] = {"[CUDA memcpy Array-to-Device]", "AtoD"},
    [COPY_DEVICE_TO_ARRAY] = {"[CUDA memcpy Device-to-Array]", "DtoA"},
    [COPY_DEVICE_TO_DEVICE] = {"[CUDA memcpy Device-to-Device]", "DtoD"},
    [COPY_HOST_TO_HOST] = {"[CUDA memcpy Host-to-Host]", "HtoH"},
    [COPY_PEER_TO_PEER] = {"[CUDA memcpy Peer-to-Peer]", "PtoP"},
    [COPY_UNIFIED_HOST_TO_DEVICE] = {"[CUDA memcpy Unified Host-to-Device]", "unified HtoD"},
    [COPY_UNIFIED_DEVICE_TO_HOST] = {"[CUDA memcpy Unified Device-to-Host]", "unified DtoH"},
    [COPY_UNIFIED_DEVICE_TO_DEVICE] = {"[CUDA memcpy Unified Device-to-Device]", "unified DtoD"},
};

static int64_t valid_copy_kind(int64_t kind) {
    return kind >= 0 && kind < COPY_KIND_COUNT ? kind : COPY_UNKNOWN;
}

static int64_t valid_memory_kind(int64_t kind) {
    return kind >= 0 && kind < MEMORY_KIND_COUNT ? kind : UNKNOWN;
}

struct event_type event_type_of(enum event_kind kind, const char *name) {
    return (struct event_type){
        .kind = kind,
        .name = name ? name : "",
        .shape = {.grid = {UNKNOWN, UNKNOWN, UNKNOWN},
                  .block = {UNKNOWN, UNKNOWN, UNKNOWN},
                  .cluster = {UNKNOWN, UNKNOWN, UNKNOWN},
                  .registers = UNKNOWN,
                  .static_shared_bytes = UNKNOWN,
                  .dynamic_shared_bytes = UNKNOWN,
                  .shared_executed_bytes = UNKNOWN,
                  .shared_opt_in = UNKNOWN,
                  .local_bytes = UNKNOWN},
        .copy_kind = UNKNOWN,
        .source_memory = UNKNOWN,
        .dest_memory = UNKNOWN,
    };
}

struct event_type event_type_of_copy(int64_t copy_kind, int64_t source_memory,
                                     int64_t dest_memory) {
    copy_kind = valid_copy_kind(copy_kind);
    struct event_type type = event_type_of(EVENT_MEMCPY, copy_names[copy_kind].full);
    type.copy_kind = copy_kind;
    type.source_memory = valid_memory_kind(source_memory);
    type.dest_memory = valid_memory_kind(dest_memory);
    return type;
}

struct event_type event_type_of_memset(int64_t dest_memory) {
    struct event_type type = event_type_of(EVENT_MEMSET, "[CUDA memset]");
    type.dest_memory = valid_memory_kind(dest_memory);
    return type;
}

bool run_is_on_demand(const struct run_info *run) {
    return run->options && text_ends_with(run->options, RUN_ON_DEMAND);
}

struct frame frame_of(uint32_t caller, enum frame_kind kind, const char *function) {
    return (struct frame){caller, kind, function ? function : "", .line = UNKNOWN};
}

struct frame frame_unread(void) {
    return frame_of(0, FRAME_UNREAD, "[callers not read]");
}

struct device device_unknown(void) {
    return (struct device){
        .ordinal = UNKNOWN,
        .compute_major = UNKNOWN,
        .compute_minor = UNKNOWN,
        .multiprocessors = UNKNOWN,
        .warp_size = UNKNOWN,
        .max_threads_per_block = UNKNOWN,
        .max_warps_per_sm = UNKNOWN,
        .max_blocks_per_sm = UNKNOWN,
        .registers_per_block = UNKNOWN,
        .registers_per_sm = UNKNOWN,
        .shared_per_block = UNKNOWN,
        .shared_per_block_opt_in = UNKNOWN,
        .shared_per_sm = UNKNOWN,
        .shared_reserved_per_block = UNKNOWN,
        .memory_bytes = UNKNOWN,
        .memory_bytes_per_second = UNKNOWN,
        .clock_hz = UNKNOWN,
    };
}

static int64_t stored_time_or_unknown(int64_t ns) {
    return ns > -TRACE_MAX_TIME && ns < TRACE_MAX_TIME ? ns : UNKNOWN;
}

struct lack lack_checked(struct lack lack) {
    lack.count = lack.count <= 0 ? UNKNOWN : lack.count;
    lack.rank = lack.rank < 0 ? UNKNOWN : lack.rank;
    lack.start_ns = stored_time_or_unknown(lack.start_ns);
    lack.end_ns = stored_time_or_unknown(lack.end_ns);
    if (lack.end_ns != UNKNOWN && lack.end_ns < lack.start_ns)
        lack.start_ns = lack.end_ns = UNKNOWN;
    return lack;
}

struct lack lack_of(int64_t count) {
    return (struct lack){.count = count, .rank = UNKNOWN, .start_ns = UNKNOWN, .end_ns = UNKNOWN};
}

struct run_info run_info_unknown(void) {
    return (struct run_info){
        .start_utc_ns = UNKNOWN,
        .wall_ns = UNKNOWN,
        .exit_status = UNKNOWN,
        .dropped_records = UNKNOWN,
    };
}

const char *event_kind_name(enum event_kind kind) {
    static const char *const names[EVENT_KIND_COUNT] = {
        [EVENT_KERNEL] = "kernel",   [EVENT_MEMCPY] = "memcpy",
        [EVENT_MEMSET] = "memset",   [EVENT_GRAPH] = "graph",
        [EVENT_API] = "api",         [EVENT_RANGE] = "range",
        [EVENT_MARK] = "mark",       [EVENT_PROJECTION] = "projection",
        [EVENT_OS_CALL] = "os_call", [EVENT_THREAD_STATE] = "thread_state",
        [EVENT_SAMPLE] = "sample",   [EVENT_OVERHEAD] = "overhead",
        [EVENT_COUNTER] = "counter", [EVENT_RECORD] = "event_record",
        [EVENT_WAIT] = "event_wait", [EVENT_PAGE_FAULT] = "page_fault",
        [EVENT_CODE] = "code",
    };
    return kind >= EVENT_KERNEL && kind < EVENT_KIND_COUNT ? names[kind] : "event";
}

const char *copy_kind_short_name(int64_t kind) {
    return copy_names[valid_copy_kind(kind)].brief;
}

const char *memory_kind_name(int64_t kind) {
    static const char *const names[MEMORY_KIND_COUNT] = {
        "Pageable", "Pinned", "Device", "Array", "Managed", "Device Static", "Managed Static",
    };
    return valid_memory_kind(kind) == UNKNOWN ? NULL : names[kind];
}
