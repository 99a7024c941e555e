/* The searches of scan.h: they go by the chunks' summaries, and read few events. */
#include "trace/read/scan.h"

#include "trace/read/spans.h"

static int by_start_and_id(const void *a, const void *b) {
    const struct event *x = a, *y = b;
    return x->start_ns != y->start_ns ? compare_i64(x->start_ns, y->start_ns)
                                      : compare_i64(x->id, y->id);
}

/* The first id of the span that is not before the place in the order of (start, id). */
static int64_t first_from(struct trace *trace, const struct span *span, int64_t start_ns,
                          int64_t id) {
    start_ns = clamp_i64(start_ns, -TRACE_MAX_TIME, TRACE_MAX_TIME);
    int64_t first = seek_start(trace, span->track, start_ns);
    if (id > first)
        first = min_i64(id, seek_start(trace, span->track, start_ns + 1));
    return clamp_i64(first, span->first_id, span->end_id);
}

struct search {
    struct trace *trace;
    const bool *types;
    int direction;
    const struct progress *progress;
    int64_t chunks_seen, chunks_expected; /* the second is 0 where the end cannot be foreseen */
    bool cancelled, has_best;
    struct event best;
};

/* Whether nothing from this chunk onward can beat the best so far. */
static bool is_beaten(struct search *search, uint32_t track, int64_t index) {
    if (!search->has_best)
        return false;
    const struct chunk_summary *summary = chunk_summary(search->trace, track, index);
    return !summary || (search->direction > 0 ? summary->start_ns > search->best.start_ns
                                              : summary->reach_ns <= search->best.start_ns);
}

static bool is_cancelled(struct search *search) {
    struct error ignored = {0};
    if (search->chunks_seen++ % 1024 == 0 &&
        !progress_step(search->progress, "searching", search->chunks_seen, search->chunks_expected,
                       &ignored))
        search->cancelled = true;
    error_clear(&ignored);
    return search->cancelled || search->trace->error.message;
}

static void offer(struct search *search, const struct event *event) {
    if (!search->has_best || by_start_and_id(event, &search->best) * search->direction < 0)
        search->best = *event;
    search->has_best = true;
}

static void search_span(struct search *search, const struct span *span, int64_t id) {
    const struct track *track = trace_track(search->trace, span->track);
    while (id >= span->first_id && id < span->end_id && !is_cancelled(search)) {
        int64_t index = chunk_index_of(track, id), base = chunk_first_id(track, index);
        int64_t beyond = search->direction > 0 ? min_i64(base + CHUNK_EVENTS, span->end_id)
                                               : max_i64(base, span->first_id) - 1;
        if (is_beaten(search, span->track, index))
            return;
        if (!chunk_may_hold(search->trace, span->track, index, search->types))
            id = beyond;
        for (struct event event; id != beyond; id += search->direction) {
            if (trace_event(search->trace, id, &event) &&
                (!search->types || search->types[event.type])) {
                offer(search, &event);
                return;
            }
        }
    }
}

bool scan_find(struct trace *trace, const struct scan_filter *filter, int64_t start_ns, int64_t id,
               int direction, const struct progress *progress, struct event *found) {
    struct search search = {.trace = trace,
                            .types = filter->types,
                            .direction = direction > 0 ? 1 : -1,
                            .progress = progress};
    struct spans spans = spans_of(trace, filter);
    id = clamp_i64(id, 0, trace->counts.events + 1);
    array_for_each (span, &spans) {
        int64_t from = first_from(trace, span, start_ns, direction > 0 ? id + 1 : id);
        search_span(&search, span, direction > 0 ? from : from - 1);
    }
    array_free(&spans);
    if (!search.has_best || search.cancelled || trace->error.message)
        return false;
    *found = search.best;
    return true;
}

static struct search counting(struct trace *trace, const struct scan_filter *filter,
                              const struct spans *spans, const struct progress *progress) {
    struct search search = {.trace = trace, .types = filter->types, .progress = progress};
    array_for_each (span, spans)
        search.chunks_expected += (span->end_id - span->first_id) / CHUNK_EVENTS + 1;
    return search;
}

static int64_t count_in_span(struct search *search, struct span span) {
    struct trace *trace = search->trace;
    const bool *types = search->types;
    if (!types)
        return span.end_id - span.first_id;
    const struct track *track = trace_track(trace, span.track);
    int64_t count = 0;
    for (int64_t id = span.first_id; id < span.end_id && !is_cancelled(search);) {
        int64_t index = chunk_index_of(track, id), base = chunk_first_id(track, index);
        int64_t chunk_end = min_i64(base + CHUNK_EVENTS, track->first_id + track->count);
        const struct chunk_summary *summary = chunk_summary(trace, span.track, index);
        if (!summary)
            break;
        int64_t in_chunk = chunk_count_of_types(trace, summary, types);
        if (!in_chunk || (id == base && chunk_end <= span.end_id)) {
            count += in_chunk;
            id = chunk_end;
        }
        for (struct event event; id < min_i64(chunk_end, span.end_id); id++)
            count += trace_event(trace, id, &event) && types[event.type];
    }
    return count;
}

/* Frees the spans. */
static int64_t count_in_spans(struct trace *trace, const struct scan_filter *filter,
                              struct spans *spans, const struct progress *progress) {
    struct search search = counting(trace, filter, spans, progress);
    int64_t count = 0;
    array_for_each (span, spans)
        count += count_in_span(&search, *span);
    array_free(spans);
    return search.cancelled ? UNKNOWN : count;
}

int64_t scan_count(struct trace *trace, const struct scan_filter *filter,
                   const struct progress *progress) {
    struct spans spans = spans_of(trace, filter);
    return count_in_spans(trace, filter, &spans, progress);
}

int64_t scan_count_before(struct trace *trace, const struct scan_filter *filter,
                          const struct event *event, const struct progress *progress) {
    struct spans spans = spans_of(trace, filter);
    array_for_each (span, &spans)
        span->end_id = first_from(trace, span, event->start_ns, event->id);
    return count_in_spans(trace, filter, &spans, progress);
}

/* Narrows the spans to the side of `time_ns` that holds passing event number `*index`, and counts
 * that number afresh from the new start. Returns whether it is the earlier side. */
static bool keep_side(struct search *search, struct spans *spans, int64_t time_ns, int64_t *index) {
    int64_t *splits = xcalloc(spans->count, sizeof *splits), before = 0;
    for (size_t i = 0; i < spans->count; i++) {
        struct span earlier = spans->items[i];
        splits[i] = earlier.end_id = first_from(search->trace, &earlier, time_ns, 0);
        before += count_in_span(search, earlier);
    }
    bool is_earlier = *index < before;
    size_t kept = 0;
    for (size_t i = 0; i < spans->count; i++) {
        struct span span = spans->items[i];
        *(is_earlier ? &span.end_id : &span.first_id) = splits[i];
        if (span.first_id < span.end_id)
            spans->items[kept++] = span;
    }
    spans->count = kept;
    *index -= is_earlier ? 0 : before;
    free(splits);
    return is_earlier;
}

/* Halves the time until one nanosecond is left, in which the order is that of the ids. Each step
 * counts only within what is left, so all of them together pass over the summaries about once. */
bool scan_nth(struct trace *trace, const struct scan_filter *filter, int64_t index,
              const struct progress *progress, struct event *found) {
    struct spans spans = index >= 0 ? spans_of(trace, filter) : (struct spans){0};
    struct search search = counting(trace, filter, &spans, progress);
    int64_t low = TRACE_MAX_TIME, high = -TRACE_MAX_TIME;
    array_for_each (span, &spans) {
        low = min_i64(low, trace_track(trace, span->track)->start_ns);
        high = max_i64(high, trace_track(trace, span->track)->end_ns + 1);
    }
    while (spans.count && high - low > 1 && !search.cancelled) {
        int64_t middle = low + (high - low) / 2;
        *(keep_side(&search, &spans, middle, &index) ? &high : &low) = middle;
    }
    bool has_found = false;
    array_for_each (span, &spans)
        for (int64_t id = span->first_id; !has_found && !search.cancelled && id < span->end_id;
             id++)
            has_found = trace_event(trace, id, found) &&
                        (!filter->types || filter->types[found->type]) && index-- == 0;
    array_free(&spans);
    return has_found;
}

static void add_launched(struct trace *trace, const struct span *span, const struct event *call,
                         struct event_list *out) {
    const struct track *track = trace_track(trace, span->track);
    int64_t last_index = chunk_index_of(track, span->end_id - 1);
    for (int64_t index = chunk_index_of(track, span->first_id); index <= last_index; index++) {
        const struct chunk_summary *summary = chunk_summary(trace, span->track, index);
        if (!summary || call->correlation < summary->least_correlation ||
            call->correlation > summary->most_correlation)
            continue;
        struct chunk *chunk = chunk_hold(trace, span->track, index);
        for (int i = 0; chunk && i < chunk->count; i++)
            if (chunk->events[i].link == call->id)
                array_push(out, chunk->events[i]);
        chunk_release(chunk);
    }
}

void trace_launched_by(struct trace *trace, const struct event *call, struct event_list *out) {
    size_t first = out->count;
    struct scan_filter filter = scan_everything();
    filter.process = trace_lane_of(trace, call)->process;
    array_for_each (id, trace_lanes_of(trace, filter.process)) {
        const struct lane *lane = trace_lane(trace, *id);
        if (call->correlation == UNKNOWN || lane->most_lag_ns == UNKNOWN)
            continue;
        filter.lane = *id;
        filter.from_ns = call->start_ns + lane->least_lag_ns;
        filter.to_ns = call->start_ns + lane->most_lag_ns + 1;
        struct spans spans = spans_of(trace, &filter);
        array_for_each (span, &spans)
            add_launched(trace, span, call, out);
        array_free(&spans);
    }
    if (out->count > first)
        qsort(out->items + first, out->count - first, sizeof *out->items, by_start_and_id);
}
