/* Finds the ids in each track that a filter lets through. */
#include "trace/read/spans.h"

int64_t seek_start(struct trace *trace, uint32_t track_id, int64_t time_ns) {
    const struct track *track = trace_track(trace, track_id);
    int64_t id = trace_seek(trace, track_id, time_ns);
    struct event event;
    bool straddles = time_ns > track->start_ns && id < track->first_id + track->count &&
                     trace_event(trace, id, &event) && event.start_ns < time_ns;
    return id + straddles;
}

static bool lane_passes(const struct lane *lane, const struct scan_filter *filter) {
    return (filter->lane_kinds & LANE_BIT(lane->kind)) && lane->kind != LANE_GPU_BUSY &&
           (!filter->process || filter->process == lane->process) &&
           (!filter->thread || filter->thread == lane->thread) &&
           (!filter->device || filter->device == lane->device);
}

static void add_span(struct trace *trace, uint32_t id, const struct scan_filter *filter,
                     struct spans *spans) {
    const struct track *track = trace_track(trace, id);
    if (track->start_ns >= filter->to_ns || track->end_ns < filter->from_ns ||
        (filter->track && filter->track != id))
        return;
    struct span span = {id, trace_seek(trace, id, filter->from_ns),
                        seek_start(trace, id, filter->to_ns)};
    if (span.first_id < span.end_id)
        array_push(spans, span);
}

static void add_lane(struct trace *trace, uint32_t id, const struct scan_filter *filter,
                     struct spans *spans) {
    const struct lane *lane = trace_lane(trace, id);
    if (filter->from_ns >= filter->to_ns || !lane_passes(lane, filter))
        return;
    for (uint32_t depth = 0; depth < lane->track_count; depth++)
        add_span(trace, lane->first_track + depth, filter, spans);
}

struct spans spans_of(struct trace *trace, const struct scan_filter *filter) {
    struct spans spans = {0};
    if (filter->lane || filter->track) {
        add_lane(trace, filter->lane ? filter->lane : trace_track(trace, filter->track)->lane,
                 filter, &spans);
        return spans;
    }
    uint32_t process =
        filter->thread ? trace_thread(trace, filter->thread)->process : filter->process;
    array_for_each (lane, trace_lanes_of(trace, process))
        add_lane(trace, *lane, filter, &spans);
    return spans;
}

bool chunk_may_hold(struct trace *trace, uint32_t track, int64_t index, const bool *types) {
    if (!types)
        return true;
    const struct chunk_summary *summary = chunk_summary(trace, track, index);
    return summary && chunk_count_of_types(trace, summary, types) > 0;
}
