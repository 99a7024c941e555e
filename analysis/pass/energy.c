#include "analysis/pass/energy.h"

#include "analysis/pass/sensor_tracks.h"

enum {
    /* A GPU updates its meter and its power about this often, so a reading may be this old. */
    STALE_NS = 100000000,
    MOST_ERROR_PERCENT = 10,
};

/* Of one GPU. */
struct tally {
    double joules;
    int64_t ns;
    int64_t stretches; /* of readings without a break: each has its own two stale ends */
    int64_t reach_ns;
};

struct stretch_of_track {
    const struct pass *pass;
    uint32_t track;
    int64_t from_ns, to_ns;
};

static void tally_add(struct tally *tally, int64_t start_ns, int64_t end_ns, int64_t ns,
                      double joules) {
    tally->stretches += tally->ns == 0 || start_ns > tally->reach_ns;
    tally->reach_ns = end_ns;
    tally->joules += joules;
    sum_add(&tally->ns, ns);
}

static int64_t counted_ns(const struct stretch_of_track *of, int64_t start_ns, int64_t end_ns) {
    struct trace *trace = of->pass->trace;
    return scope_overlap(of->pass->resolved,
                         trace_lane(trace, trace_track(trace, of->track)->lane)->process,
                         max_i64(start_ns, of->from_ns), min_i64(end_ns, of->to_ns));
}

/* False past the stretch. */
static bool read_event(const struct stretch_of_track *of, int64_t id, struct event *event) {
    return trace_event(of->pass->trace, id, event) && event->track == of->track &&
           event->start_ns <= of->to_ns;
}

/* The meter does not say when between two readings the energy went, so only pairs count that lie
 * wholly in the scope. A meter that stands still or falls was not updated, or was reset. */
static struct tally read_meter(const struct stretch_of_track *of) {
    struct tally tally = {0};
    struct event last = {.value = UNKNOWN}, event;
    for (int64_t id = trace_seek(of->pass->trace, of->track, of->from_ns);
         read_event(of, id, &event); id++, last = event) {
        int64_t ns = event.start_ns - last.start_ns;
        if (last.value >= 0 && event.value >= last.value && ns > 0 &&
            counted_ns(of, last.start_ns, event.start_ns) == ns)
            tally_add(&tally, last.start_ns, event.start_ns, ns,
                      (double)(event.value - last.value) / 1000);
    }
    return tally;
}

static struct tally sum_power(const struct stretch_of_track *of) {
    struct tally tally = {0};
    struct event event;
    for (int64_t id = trace_seek(of->pass->trace, of->track, of->from_ns);
         read_event(of, id, &event); id++) {
        int64_t ns = counted_ns(of, event.start_ns, event.end_ns);
        if (event.value >= 0 && ns > 0)
            tally_add(&tally, event.start_ns, event.end_ns, ns,
                      (double)event.value / 1000 * (double)ns / 1e9);
    }
    return tally;
}

static void add_gpu(struct energy *energy, const struct tally *tally, bool is_of_power) {
    double error = (double)tally->stretches * STALE_NS / (double)max_i64(tally->ns, 1);
    if (tally->joules <= 0 || 100 * error > MOST_ERROR_PERCENT)
        return;
    energy->gpus++;
    energy->joules += tally->joules;
    energy->watts += tally->joules / ((double)tally->ns / 1e9);
    energy->error = fmax(energy->error, error);
    energy->is_of_power |= is_of_power;
    sum_add(&energy->measured_ns, tally->ns);
}

struct energy energy_measure(const struct pass *pass, int64_t from_ns, int64_t to_ns) {
    struct sensor_tracks *all = sensor_tracks_find(pass->trace, from_ns, to_ns);
    struct energy energy = {0};
    for (uint32_t device = 1; device <= trace_counts(pass->trace)->devices; device++) {
        uint32_t meter = all[device].of[SENSED_ENERGY], power = all[device].of[SENSED_POWER];
        energy.all_gpus += all[device].has_work;
        if (!all[device].has_work || (!meter && !power))
            continue;
        const struct stretch_of_track of = {pass, meter ? meter : power, from_ns, to_ns};
        struct tally tally = meter ? read_meter(&of) : sum_power(&of);
        energy.sensed_gpus++;
        add_gpu(&energy, &tally, !meter);
    }
    energy.measured_ns /= max_i64(energy.gpus, 1);
    free(all);
    return energy;
}

void code_energy(struct codec *codec, struct energy *energy) {
    code_amount(codec, &energy->gpus);
    code_amount(codec, &energy->all_gpus);
    code_amount(codec, &energy->sensed_gpus);
    code_real(codec, &energy->joules);
    code_real(codec, &energy->watts);
    code_amount(codec, &energy->measured_ns);
    code_real(codec, &energy->error);
    energy->is_of_power = code_number(codec, energy->is_of_power, 0, 1);
}
