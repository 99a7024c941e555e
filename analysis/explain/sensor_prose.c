#include "analysis/explain/sensor_prose.h"

#include "analysis/math/sums.h"
#include "base/units.h"

double loop_step_joules(const struct loop *loop) {
    return loop->energy.gpus ? loop->energy.watts * (double)breakdown_active(&loop->breakdown) / 1e9
                             : NAN;
}

const struct sensors *profile_sensors(const struct profile *profile) {
    return profile->loop ? &profile->loop->steady->sensors : &profile->sensors;
}

/* Two digits are all that the sensors are good for. */
static void add_rounded(struct buffer *text, double value, const char *unit) {
    static const char *const prefixes[] = {"µ", "m", "", "k", "M", "G"};
    size_t prefix = 0;
    for (value *= 1e6; value >= 995 && prefix + 1 < COUNT_OF(prefixes); prefix++)
        value /= 1000;
    buffer_printf(text, "%.*f %s%s", value < 9.95, value >= 100 ? 10 * round(value / 10) : value,
                  prefixes[prefix], unit);
}

static void add_gpus(struct buffer *text, const struct energy *energy) {
    if (energy->all_gpus == 1)
        buffer_add_text(text, "the GPU");
    else if (energy->gpus == energy->all_gpus)
        buffer_printf(text, "%s GPUs", units_count(energy->gpus).text);
    else
        buffer_printf(text, "%s of the %s GPUs", units_count(energy->gpus).text,
                      units_count(energy->all_gpus).text);
}

static void add_energy(struct buffer *text, const struct profile *profile) {
    const struct energy *energy = &profile->sensors.energy;
    const struct loop *loop = profile->loop;
    if (!energy->gpus) {
        buffer_add_text(text, "Energy is unknown: it takes a second of readings without a break.");
        return;
    }
    buffer_printf(text, "In the %s measured, ", units_duration(energy->measured_ns).text);
    add_gpus(text, energy);
    buffer_add_text(text, " used about ");
    add_rounded(text, energy->joules, "J");
    buffer_add_text(text, energy->is_of_power ? ", going by samples of power" : "");
    if (loop && loop->energy.gpus == energy->gpus) {
        buffer_add_text(text, "; a step takes ");
        add_rounded(text, loop_step_joules(loop), "J");
        energy = &loop->energy;
    }
    buffer_add_text(text, " at ");
    add_rounded(text, energy->watts, "W");
    buffer_add_text(text, loop && energy != &loop->energy
                              ? ". The steps hold too few readings for a figure of their own."
                              : ".");
}

static bool is_throttled(const struct sensors *sensors) {
    int64_t kernel_ns = 0, throttled_ns = 0;
    array_for_each (gpu, &sensors->gpus) {
        sum_add(&kernel_ns, gpu->kernel_ns);
        sum_add(&throttled_ns, gpu->throttled.ns);
    }
    return throttled_ns > kernel_ns / 2;
}

char *sensors_text(const struct profile *profile) {
    struct buffer text = {0};
    if (profile->sensors.energy.sensed_gpus)
        add_energy(&text, profile);
    double mhz = sensors_clock_mhz(profile_sensors(profile));
    if (!isnan(mhz))
        buffer_printf(&text, "%sKernels ran at %s MHz%s.", text.size ? " " : "",
                      units_count(round_ns(mhz)).text,
                      is_throttled(profile_sensors(profile))
                          ? ", mostly while the driver said that it throttled the GPU"
                          : "");
    return text.size ? buffer_take(&text) : NULL;
}
