/* Which of a GPU's sensors a lane holds, and what the reasons for throttling are called. */
#ifndef ANALYSIS_NAMES_SENSORS_H
#define ANALYSIS_NAMES_SENSORS_H

#include "base/alloc.h"
#include "trace/model.h"
#include "trace/sensors.h"

enum sensor {
    SENSED_NOTHING,
    SENSED_THROTTLE,
    SENSED_OTHERS,
    SENSED_CLOCK,
    SENSED_POWER,
    SENSED_TEMPERATURE,
    SENSED_MEMORY,
    SENSED_ENERGY,
    SENSED_COUNT
};

enum {
    THROTTLE_BY_HEAT = THROTTLE_HEAT | THROTTLE_HARDWARE_HEAT,
    /* The reasons that hold a working GPU below the clock that it was set to. */
    THROTTLE_SLOWING = THROTTLE_POWER_CAP | THROTTLE_HARDWARE | THROTTLE_SYNC_BOOST |
                       THROTTLE_BY_HEAT | THROTTLE_POWER_BRAKE,
};

enum sensor sensor_of_lane(const struct lane *lane);

/* The set of `enum throttle_reason` in an event's value, which may be UNKNOWN. */
static inline int64_t throttle_reasons(int64_t value) {
    return value > 0 ? value / 1000 : 0;
}

/* Those of the reasons that slow work down. An idle GPU has none, whatever else it says. */
static inline int64_t throttle_slowing(int64_t reasons) {
    return reasons & THROTTLE_IDLE ? 0 : reasons & THROTTLE_SLOWING;
}

/* "power cap and heat", "idle", or "" for none. The caller frees it. */
NEVER_NULL char *throttle_words(int64_t reasons);

#endif
