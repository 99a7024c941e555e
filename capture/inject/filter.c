/* Decides whether a record lies inside a capture window. */
#include "capture/inject/filter.h"

#include "importers/spool/windows.h"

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

static bool touches_window(const struct spool_windows *windows, const struct spool_record *call) {
    size_t next = spool_windows_find(windows, call->time_ns);
    return next < windows->count &&
           windows->items[next].from_ns <= call->time_ns + call->mpi.duration_ns;
}

/* Messages and collectives before a window are counted, so that those inside it can be matched.
 * What a receive got is known only at its end, which may come after the last window. */
static bool mpi_passes(struct filter *filter, const struct spool_record *record) {
    bool is_call = record->kind == SPOOL_MPI_CALL;
    int64_t request = is_call ? record->mpi.request : record->request.id;
    if (spool_windows_are_past(&filter->windows, record->time_ns))
        return !is_call && request <= filter->last_request;
    if (request > filter->last_request)
        filter->last_request = request;
    return request || record->mpi.role != SPOOL_AS_OTHER ||
           touches_window(&filter->windows, record);
}

bool filter_passes(struct filter *filter, const struct spool_record *record) {
    if (!filter->windows.wanted)
        return true;
    bool is_inside = spool_windows_hold(&filter->windows, record->time_ns);
    switch (record->kind) {
    case SPOOL_CALL:
    case SPOOL_NAMING_CALL:
        if (is_inside && record->call.correlation)
            remember_call(filter, record);
        return is_inside;
    case SPOOL_KERNEL:
    case SPOOL_COPY:
    case SPOOL_MEMSET:
    case SPOOL_GRAPH:
        return is_inside || was_launched_inside(filter, (uint32_t)record->work.correlation);
    case SPOOL_LOST:
        return !record->lost.correlation ||
               was_launched_inside(filter, (uint32_t)record->lost.correlation);
    case SPOOL_OPEN_CALL:
    case SPOOL_OVERHEAD:
    case SPOOL_PAGE_FAULT:
    case SPOOL_CUDA_EVENT:
    case SPOOL_MARK:
        return is_inside;
    case SPOOL_CODE:
        return is_inside ||
               spool_windows_hold(&filter->windows, record->time_ns + record->call.duration_ns);
    case SPOOL_MPI_CALL:
    case SPOOL_MPI_REQUEST:
        return mpi_passes(filter, record);
    case SPOOL_MPI_OPEN_CALL:
        return touches_window(&filter->windows, record);
    case SPOOL_PUSH: /* a range from before a window may reach into it */
    case SPOOL_POP:
    case SPOOL_START:
    case SPOOL_STOP:
    case SPOOL_PAYLOAD:
    case SPOOL_ALLOCATION:
    case SPOOL_GRAPH_STEP:
        return !spool_windows_are_past(&filter->windows, record->time_ns);
    default:
        return true;
    }
}
