#include "analysis/names/sensors.h"

#include "base/buffer.h"
#include "base/text.h"

enum sensor sensor_of_lane(const struct lane *lane) {
    static const char *const names[SENSED_COUNT] = {
        [SENSED_THROTTLE] = SENSOR_THROTTLE,
        [SENSED_OTHERS] = SENSOR_OTHERS,
        [SENSED_CLOCK] = SENSOR_CLOCK,
        [SENSED_POWER] = SENSOR_POWER,
        [SENSED_TEMPERATURE] = SENSOR_TEMPERATURE,
        [SENSED_MEMORY] = SENSOR_MEMORY,
        [SENSED_ENERGY] = SENSOR_ENERGY,
    };
    if (lane->kind != LANE_COUNTER || !lane->device)
        return SENSED_NOTHING;
    for (enum sensor sensor = SENSED_NOTHING + 1; sensor < SENSED_COUNT; sensor++)
        if (text_equal(lane->name, names[sensor]))
            return sensor;
    return SENSED_NOTHING;
}

char *throttle_words(int64_t reasons) {
    static const struct {
        int64_t bits;
        const char *words;
    } known[] = {
        {THROTTLE_IDLE, "idle"},
        {THROTTLE_POWER_CAP, "power cap"},
        {THROTTLE_BY_HEAT, "heat"},
        {THROTTLE_POWER_BRAKE, "power brake"},
        {THROTTLE_HARDWARE, "hardware slowdown"},
        {THROTTLE_SYNC_BOOST, "sync with another GPU"},
        {THROTTLE_CLOCK_SETTING, "clock setting"},
        {THROTTLE_DISPLAY_SETTING, "display setting"},
        {~(2 * (int64_t)THROTTLE_DISPLAY_SETTING - 1), "unknown reason"},
    };
    if (reasons & (THROTTLE_HARDWARE_HEAT | THROTTLE_POWER_BRAKE)) /* these say which slowdown */
        reasons &= ~(int64_t)THROTTLE_HARDWARE;
    struct buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (!(reasons & known[i].bits))
            continue;
        reasons &= ~known[i].bits;
        buffer_printf(&text, "%s%s", !text.size ? "" : reasons ? ", " : " and ", known[i].words);
    }
    return text.size ? buffer_take(&text) : xstrdup("");
}
