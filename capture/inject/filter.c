/* Decides whether a record lies inside a capture window. */
#include "capture/inject/filter.h"

#include "importers/spool/windows.h"

enum {
    REPORT_NS = 500000000 /* two flushes */
};

/* Ids wrap around, so all arithmetic on them is unsigned. */
static void remember_call(struct filter *filter, const struct spool_record *record) {
    size_t window = spool_windows_find(&filter->windows, record->time_ns);
    uint32_t id = (uint32_t)record->call.correlation;
    struct correlation_span *span = &filter->spans[(filter->span_count - 1) % FILTER_SPANS];
    if (filter->span_count == 0 || span->window != window) {
        filter->spans[filter->span_count++ % FILTER_SPANS] =
            (struct correlation_span){window, id, 1};
    } else if (id - span->first > UINT32_MAX - (1 << 24)) { /* another thread's, begun earlier */
        span->count += span->first - id;
        span->first = id;
    } else if (id - span->first >= span->count) {
        span->count = id - span->first + 1;
    }
}

static bool was_launched_inside(const struct filter *filter, uint32_t id) {
    for (size_t age = 1; age <= filter->span_count && age <= FILTER_SPANS; age++) {
        const struct correlation_span *span =
            &filter->spans[(filter->span_count - age) % FILTER_SPANS];
        if (id - span->first < span->count)
            return true;
    }
    return false;
}

static bool is_later(uint32_t id, uint32_t other) {
    return id != other && id - other < UINT32_MAX / 2;
}

bool filter_awaits_work(const struct filter *filter) {
    return filter->last_launch && is_later(filter->last_launch, filter->last_work);
}

static void note_launch(struct filter *filter, const struct spool_record *call) {
    const char *name = call->text[0] ? call->text[0] : "";
    if (call->call.result == 0 && (strstr(name, "LaunchKernel") || strstr(name, "GraphLaunch") ||
                                   strstr(name, "Memcpy") || strstr(name, "Memset")))
        filter->last_launch = (uint32_t)call->call.correlation;
}

static bool passes(struct filter *filter, const struct spool_record *record) {
    bool is_inside = spool_windows_hold(&filter->windows, record->time_ns);
    switch (record->kind) {
    case SPOOL_CALL:
    case SPOOL_NAMING_CALL:
        if (is_inside && record->call.correlation) {
            remember_call(filter, record);
            note_launch(filter, record);
        }
        return is_inside;
    case SPOOL_KERNEL:
    case SPOOL_COPY:
    case SPOOL_MEMSET:
    case SPOOL_GRAPH:
        if (record->work.correlation &&
            (!filter->last_work || is_later((uint32_t)record->work.correlation, filter->last_work)))
            filter->last_work = (uint32_t)record->work.correlation;
        return is_inside || was_launched_inside(filter, (uint32_t)record->work.correlation);
    case SPOOL_LOST:
        return !record->lost.correlation ||
               was_launched_inside(filter, (uint32_t)record->lost.correlation);
    case SPOOL_OPEN_CALL:
    case SPOOL_OVERHEAD:
    case SPOOL_PAGE_FAULT:
    case SPOOL_CUDA_EVENT:
        return is_inside;
    case SPOOL_CODE:
        return is_inside ||
               spool_windows_hold(&filter->windows, record->time_ns + record->call.duration_ns);
    case SPOOL_MPI_OPEN_CALL:
        /* A call that hangs is reported again and again. Once after a window is enough. */
        return spool_windows_touch(&filter->windows,
                                   record->time_ns + record->mpi.duration_ns - REPORT_NS,
                                   record->time_ns + record->mpi.duration_ns) &&
               spool_windows_touch(&filter->windows, record->time_ns,
                                   record->time_ns + record->mpi.duration_ns);
    case SPOOL_GRAPH_STEP:
        return !spool_windows_are_past(&filter->windows, record->time_ns);
    default:
        return true;
    }
}

void filter_catch_up(struct filter *filter, int64_t time_ns, struct spool_output *output) {
    if (!filter->held_since_ns || time_ns < filter->held_since_ns ||
        !spool_windows_touch(&filter->windows, filter->held_since_ns, time_ns))
        return;
    held_ranges_write(&filter->ranges, output);
    held_calls_write(&filter->calls, output);
    tally_write(&filter->tally, output);
    filter->held_since_ns = 0;
}

/* False for a kind of record that is never held. */
static bool take_or_hold(struct filter *filter, const struct spool_record *record,
                         struct spool_output *output) {
    const struct spool_windows *windows = &filter->windows;
    if (record->kind == SPOOL_PAYLOAD || (record->kind >= SPOOL_PUSH && record->kind <= SPOOL_MARK))
        held_ranges_take(&filter->ranges, record, windows, &filter->tally, output);
    else if (record->kind == SPOOL_MPI_CALL || record->kind == SPOOL_MPI_REQUEST)
        held_calls_take(&filter->calls, record, windows, &filter->tally, output);
    else if (record->kind == SPOOL_ALLOCATION && !spool_windows_hold(windows, record->time_ns))
        tally_add(&filter->tally, windows, record, output);
    else
        return false;
    return true;
}

void filter_take(struct filter *filter, const struct spool_record *record,
                 struct spool_output *output) {
    if (!filter->windows.wanted) {
        spool_output_put(output, record);
        return;
    }
    filter_catch_up(filter, record->time_ns, output);
    if (!take_or_hold(filter, record, output)) {
        if (passes(filter, record))
            spool_output_put(output, record);
    } else if ((filter->ranges.count || filter->calls.open.count || filter->tally.count) &&
               (!filter->held_since_ns || record->time_ns < filter->held_since_ns)) {
        filter->held_since_ns = record->time_ns;
    }
}
