/* What the sensors of a run's GPUs say. It is part of a profile, which holds its text. */
#ifndef ANALYSIS_PROFILE_SENSORS_H
#define ANALYSIS_PROFILE_SENSORS_H

#include "analysis/profile/breakdown.h"
#include "base/array.h"

#include <math.h>

/* Of whole GPUs, each counted once, over the time that lies between readings. Nothing is known
 * unless `gpus` is above 0. */
struct energy {
    int64_t gpus, all_gpus; /* those that were read for long enough, of those with work */
    int64_t sensed_gpus;    /* those that have a meter or a power sensor at all */
    double joules, watts;   /* sums over `gpus` */
    int64_t measured_ns;    /* for the mean GPU */
    double error;           /* the fraction by which the timing of readings could put it off */
    bool is_of_power;       /* some GPU had no meter, so its readings of power were summed */
};

/* The time in which a GPU ran kernels in some state, and the longest stretch of that state. */
struct sensed_time {
    bool is_sensed; /* some reading could have shown the state */
    int64_t ns;
    struct evidence evidence;
};

/* One GPU with sensors. Its figures are of the time in which it ran kernels. */
struct gpu_sensors {
    uint32_t device;
    uint32_t process; /* the only one that ran kernels on it, or 0 */
    const char *label;
    int64_t kernel_ns;
    int64_t clocked_ns; /* of that, with a reading of the clock that can be trusted */
    double mean_mhz;    /* over `clocked_ns` */
    double top_mhz;     /* what it runs at when nothing holds it back */
    struct sensed_time throttled;
    double throttled_mhz;
    int64_t reasons;           /* a set of enum throttle_reason */
    struct sensed_time shared; /* with another job */
    int64_t most_others;
    int64_t hottest; /* in thousandths of a degree Celsius, or UNKNOWN */
};

struct sensors {
    ARRAY(struct gpu_sensors) gpus;
    struct energy energy;
};

/* NAN unless readings cover most of its kernels' time. */
static inline double gpu_clock_mhz(const struct gpu_sensors *gpu) {
    return gpu->clocked_ns > gpu->kernel_ns / 2 ? gpu->mean_mhz : NAN;
}

/* The mean of the GPUs for which it is known, or NAN. */
static inline double sensors_clock_mhz(const struct sensors *sensors) {
    double sum = 0, count = 0;
    array_for_each (gpu, &sensors->gpus) {
        sum += isnan(gpu_clock_mhz(gpu)) ? 0 : gpu->mean_mhz;
        count += !isnan(gpu_clock_mhz(gpu));
    }
    return count > 0 ? sum / count : NAN;
}

#endif
