#include "analysis/names/blocking_copies.h"

#include "trace/read/scan.h"

enum {
    INLINE_BYTES = 64 << 10, /* up to this, the driver sends the data along with the command */
    QUICK_CALL_NS = 100000,  /* such a call is over well before this, unless it waits */
};

struct copy_calls {
    struct trace *trace;
    int64_t from_ns;
    uint64_t *returns_at_once; /* a bit for each event id; NULL if none is set */
};

static bool stays_in_gpu_memory(const struct event_type *type) {
    int64_t kind = type->copy_kind;
    bool is_managed =
        type->source_memory == MEMORY_MANAGED || type->dest_memory == MEMORY_MANAGED ||
        type->source_memory == MEMORY_MANAGED_STATIC || type->dest_memory == MEMORY_MANAGED_STATIC;
    return type->kind == EVENT_MEMCPY && !is_managed &&
           ((kind >= COPY_ARRAY_TO_ARRAY && kind <= COPY_DEVICE_TO_DEVICE) ||
            kind == COPY_PEER_TO_PEER);
}

bool copy_blocks(const struct event_type *copy, enum call_class class) {
    if (class == CALL_BLOCKING_COPY)
        return !stays_in_gpu_memory(copy);
    if (class != CALL_ASYNC_COPY)
        return false;
    if (copy->kind == EVENT_MEMSET)
        return copy->dest_memory == MEMORY_PINNED || copy->dest_memory == MEMORY_MANAGED;
    return copy->kind == EVENT_MEMCPY &&
           (copy->dest_memory == MEMORY_PAGEABLE || copy->copy_kind == COPY_HOST_TO_HOST);
}

bool copy_held_call(const struct event_type *type, const struct event *copy,
                    const struct event *call, enum call_class class) {
    if (copy_blocks(type, class))
        return true;
    return class == CALL_ASYNC_COPY && type->kind == EVENT_MEMCPY &&
           type->source_memory == MEMORY_PAGEABLE && call->end_ns > copy->start_ns &&
           (copy->value > INLINE_BYTES || event_duration(call) > QUICK_CALL_NS);
}

/* The call goes by its name, unless one of its copies says otherwise. */
bool call_blocks_on_copy(struct trace *trace, const struct event *call, enum call_class class) {
    bool by_name = class == CALL_BLOCKING_COPY, blocks = by_name;
    struct event_list launched = {0};
    trace_launched_by(trace, call, &launched);
    array_for_each (work, &launched)
        if (copy_held_call(trace_type(trace, work->type), work, call, class) != by_name)
            blocks = !by_name;
    array_free(&launched);
    return blocks;
}

/* Widens the filter from the times of calls to those of the work that they launch. */
static void allow_for_lag(struct trace *trace, struct scan_filter *filter) {
    int64_t least_ns = 0, most_ns = 0;
    for (uint32_t id = 1; id <= trace_counts(trace)->lanes; id++) {
        const struct lane *lane = trace_lane(trace, id);
        least_ns = min_i64(least_ns, lane->least_lag_ns == UNKNOWN ? 0 : lane->least_lag_ns);
        most_ns = max_i64(most_ns, lane->most_lag_ns);
    }
    filter->from_ns = clamp_i64(filter->from_ns, -TRACE_MAX_TIME, TRACE_MAX_TIME) + least_ns;
    filter->to_ns = clamp_i64(filter->to_ns, -TRACE_MAX_TIME, TRACE_MAX_TIME) + most_ns;
}

static bool mark_calls(struct copy_calls *calls, const struct scan_filter *filter,
                       const struct progress *progress, struct error *error) {
    size_t words = (size_t)trace_counts(calls->trace)->events / 64 + 1;
    calls->returns_at_once = xcalloc(words, sizeof *calls->returns_at_once);
    struct scan *scan = scan_open(calls->trace, filter, SCAN_BY_TRACK);
    bool ok = true;
    int64_t seen = 0;
    for (const struct event *copy; ok && (copy = scan_next(scan));) {
        calls->returns_at_once[copy->link / 64] |= UINT64_C(1) << copy->link % 64;
        if (seen++ % 1024 == 0)
            ok =
                progress_step(progress, "Finding copies", scan_done(scan), scan_total(scan), error);
    }
    scan_close(scan);
    return ok;
}

struct copy_calls *copy_calls_new(struct trace *trace, int64_t from_ns, int64_t to_ns,
                                  const struct progress *progress, struct error *error) {
    struct copy_calls *calls = xmalloc(sizeof *calls);
    *calls = (struct copy_calls){.trace = trace, .from_ns = from_ns};
    uint32_t count = trace_counts(trace)->types;
    bool *types = xcalloc((size_t)count + 1, sizeof *types), has_any = false;
    for (uint32_t id = 1; id <= count; id++)
        has_any |= types[id] = stays_in_gpu_memory(trace_type_outline(trace, id));
    struct scan_filter filter = {
        .lane_kinds = LANE_BIT(LANE_STREAM), .from_ns = from_ns, .to_ns = to_ns, .types = types};
    allow_for_lag(trace, &filter);
    if (has_any && !mark_calls(calls, &filter, progress, error)) {
        copy_calls_free(calls);
        calls = NULL;
    }
    free(types);
    return calls;
}

bool copy_calls_blocks(const struct copy_calls *calls, const struct event *call) {
    if (!calls->returns_at_once)
        return true;
    if (call->start_ns < calls->from_ns)
        return call_blocks_on_copy(calls->trace, call, CALL_BLOCKING_COPY);
    return !(calls->returns_at_once[call->id / 64] >> call->id % 64 & 1);
}

void copy_calls_free(struct copy_calls *calls) {
    if (calls)
        free(calls->returns_at_once);
    free(calls);
}
