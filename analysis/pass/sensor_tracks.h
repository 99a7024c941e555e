/* Chooses one track for each sensor of each GPU, as ranks that share a GPU may all have read it. */
#ifndef ANALYSIS_PASS_SENSOR_TRACKS_H
#define ANALYSIS_PASS_SENSOR_TRACKS_H

#include "analysis/names/sensors.h"
#include "trace/read/reader.h"

struct sensor_tracks {
    uint32_t of[SENSED_COUNT]; /* 0 for none */
    bool has_any, has_work;
};

/* By device id: the tracks that cover most of the stretch. The caller frees it. */
NEVER_NULL struct sensor_tracks *sensor_tracks_find(const struct trace *trace, int64_t from_ns,
                                                    int64_t to_ns);

#endif
