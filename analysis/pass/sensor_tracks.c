#include "analysis/pass/sensor_tracks.h"

static int64_t overlap_ns(const struct trace *trace, uint32_t id, int64_t from_ns, int64_t to_ns) {
    const struct track *track = trace_track(trace, id);
    return min_i64(track->end_ns, to_ns) - max_i64(track->start_ns, from_ns);
}

struct sensor_tracks *sensor_tracks_find(const struct trace *trace, int64_t from_ns,
                                         int64_t to_ns) {
    const struct trace_counts *counts = trace_counts(trace);
    struct sensor_tracks *all = xcalloc((size_t)counts->devices + 1, sizeof *all);
    for (uint32_t id = 1; id <= counts->tracks; id++) {
        const struct lane *lane = trace_lane(trace, trace_track(trace, id)->lane);
        struct sensor_tracks *tracks = &all[lane->device];
        enum sensor sensor = sensor_of_lane(lane);
        tracks->has_work |= lane->kind == LANE_STREAM;
        if (!sensor)
            continue;
        uint32_t *best = &tracks->of[sensor];
        tracks->has_any = true;
        if (!*best ||
            overlap_ns(trace, id, from_ns, to_ns) > overlap_ns(trace, *best, from_ns, to_ns))
            *best = id;
    }
    return all;
}
