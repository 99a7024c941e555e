#include "analysis/pass/sensors.h"

#include "analysis/pass/energy.h"
#include "analysis/pass/sensor_tracks.h"
#include "trace/read/identity.h"

enum {
    /* A level that holds this long has been read again: equal readings are one event. */
    READ_AGAIN_NS = 500000000,
};

/* Follows one track forward in time. */
struct gauge {
    uint32_t track;
    bool has_ended;
    struct event event; /* the first that ends after the time last asked for; its id is 0 before */
};

struct gpu_state {
    struct gpu_sensors found;
    struct gauge clock, throttle, others;
    int64_t reach_ns;
    double cycles, throttled_cycles; /* in MHz times ns */
    bool has_clock_setting;
};

struct sensors_state {
    struct pass *pass;
    struct scan_filter time;
    struct sensor_tracks *tracks; /* by device */
    struct gpu_state *gpus;       /* by device */
};

static void *begin(struct pass *pass) {
    struct sensors_state *state = xcalloc(1, sizeof *state);
    uint32_t devices = trace_counts(pass->trace)->devices;
    state->pass = pass;
    state->time = scope_scan(&pass->request.scope, 0);
    state->time.from_ns = max_i64(state->time.from_ns, -TRACE_MAX_TIME);
    state->time.to_ns = min_i64(state->time.to_ns, TRACE_MAX_TIME);
    state->tracks = sensor_tracks_find(pass->trace, state->time.from_ns, state->time.to_ns);
    state->gpus = xcalloc((size_t)devices + 1, sizeof *state->gpus);
    for (uint32_t id = 1; id <= devices; id++) {
        const uint32_t *of = state->tracks[id].of;
        state->gpus[id] = (struct gpu_state){
            {id}, {of[SENSED_CLOCK]}, {of[SENSED_THROTTLE]}, {of[SENSED_OTHERS]}, REACHES_NOTHING};
    }
    return state;
}

static void release(void *context) {
    struct sensors_state *state = context;
    free(state->tracks);
    free(state->gpus);
    free(state);
}

/* The reading that holds at the time, or NULL. It lowers `until_ns` to where that may change. */
static const struct event *gauge_at(struct trace *trace, struct gauge *gauge, int64_t time_ns,
                                    int64_t *until_ns) {
    struct event *event = &gauge->event;
    while (gauge->track && !gauge->has_ended && (!event->id || event->end_ns <= time_ns)) {
        int64_t id = event->id ? event->id + 1 : trace_seek(trace, gauge->track, time_ns);
        gauge->has_ended = !trace_event(trace, id, event) || event->track != gauge->track;
    }
    if (!gauge->track || gauge->has_ended)
        return NULL;
    bool holds = event->start_ns <= time_ns;
    *until_ns = min_i64(*until_ns, holds ? event->end_ns : event->start_ns);
    return holds && event->value >= 0 ? event : NULL;
}

static void add_sensed(struct sensed_time *time, int64_t ns, const struct event *reading) {
    sum_add(&time->ns, ns);
    if (event_duration(reading) > time->evidence.end_ns - time->evidence.start_ns)
        time->evidence = evidence_of(reading);
}

/* A GPU rests at a low clock, and a reading from then lingers into the work that follows. */
static bool is_of_work(const struct event *clock, int64_t reasons, int64_t first_work_ns) {
    return !(reasons & THROTTLE_IDLE) &&
           (clock->start_ns >= first_work_ns || clock->end_ns - first_work_ns >= READ_AGAIN_NS);
}

/* Takes kernel time for as long as no sensor changes, and returns how far that is. */
static int64_t take_stretch(const struct pass *pass, struct gpu_state *gpu, int64_t from_ns,
                            int64_t to_ns) {
    const struct event *clock = gauge_at(pass->trace, &gpu->clock, from_ns, &to_ns);
    const struct event *throttle = gauge_at(pass->trace, &gpu->throttle, from_ns, &to_ns);
    const struct event *others = gauge_at(pass->trace, &gpu->others, from_ns, &to_ns);
    struct gpu_sensors *found = &gpu->found;
    int64_t ns = to_ns - from_ns, reasons = throttle ? throttle_reasons(throttle->value) : 0;
    sum_add(&found->kernel_ns, ns);
    found->shared.is_sensed |= others != NULL;
    if (others && others->value >= 1000) {
        add_sensed(&found->shared, ns, others);
        found->most_others = max_i64(found->most_others, others->value / 1000);
    }
    if (!clock || !is_of_work(clock, reasons, pass->device_extents[found->device].first_ns))
        return to_ns;
    double cycles = (double)clock->value / 1000 * (double)ns;
    sum_add(&found->clocked_ns, ns);
    gpu->cycles += cycles;
    gpu->has_clock_setting |= (reasons & THROTTLE_CLOCK_SETTING) != 0;
    found->throttled.is_sensed |= throttle != NULL;
    if (throttle && throttle_slowing(reasons)) {
        add_sensed(&found->throttled, ns, throttle);
        gpu->throttled_cycles += cycles;
        found->reasons |= throttle_slowing(reasons);
    }
    return to_ns;
}

static void take(void *context, const struct visit *visit) {
    struct sensors_state *state = context;
    bool is_kernel = visit->facts->kind == EVENT_KERNEL || visit->facts->kind == EVENT_GRAPH;
    if (!state->tracks[visit->lane->device].has_any || !is_kernel || !visit->in_scope)
        return;
    struct gpu_state *gpu = &state->gpus[visit->lane->device];
    bool is_alone = gpu->reach_ns == REACHES_NOTHING || gpu->found.process == visit->lane->process;
    gpu->found.process = is_alone ? visit->lane->process : 0;
    int64_t to_ns = min_i64(visit->event.end_ns, state->time.to_ns);
    int64_t from_ns =
        reach_extend(&gpu->reach_ns, max_i64(visit->event.start_ns, state->time.from_ns), to_ns);
    while (from_ns < to_ns)
        from_ns = take_stretch(state->pass, gpu, from_ns, to_ns);
}

/* A GPU that is throttled from first to last never shows its full clock, so its rating counts too;
 * but not where somebody has chosen a lower clock. */
static double top_mhz(const struct trace *trace, const struct gpu_state *gpu) {
    int64_t peak = gpu->clock.track ? trace_track(trace, gpu->clock.track)->peak : 0;
    int64_t rated_hz =
        gpu->has_clock_setting ? 0 : trace_device(trace, gpu->found.device)->clock_hz;
    return fmax((double)max_i64(peak, 0) / 1000, (double)rated_hz / 1e6);
}

static int64_t highest_reading(const struct sensors_state *state, uint32_t track) {
    struct trace *trace = state->pass->trace;
    int64_t highest = UNKNOWN;
    struct event event;
    for (int64_t id = track ? trace_seek(trace, track, state->time.from_ns) : 0;
         trace_event(trace, id, &event) && event.track == track &&
         event.start_ns < state->time.to_ns;
         id++)
        highest = max_i64(highest, event.value);
    return highest == UNKNOWN ? UNKNOWN : clamp_i64(highest, -SUM_LIMIT, SUM_LIMIT);
}

static struct gpu_sensors describe(const struct sensors_state *state, uint32_t device) {
    const struct pass *pass = state->pass;
    const struct gpu_state *gpu = &state->gpus[device];
    struct gpu_sensors found = gpu->found;
    char *label = gpu_label(pass->trace, device);
    found.label = profile_text(pass->profile, label);
    free(label);
    found.mean_mhz = gpu->cycles / (double)max_i64(found.clocked_ns, 1);
    found.throttled_mhz = gpu->throttled_cycles / (double)max_i64(found.throttled.ns, 1);
    found.top_mhz = top_mhz(pass->trace, gpu);
    found.hottest = highest_reading(state, state->tracks[device].of[SENSED_TEMPERATURE]);
    return found;
}

static bool finish(struct pass *pass, void *context, struct error *error) {
    (void)error;
    const struct sensors_state *state = context;
    struct sensors *sensors = &pass->profile->sensors;
    for (uint32_t device = 1; device <= trace_counts(pass->trace)->devices; device++)
        if (state->tracks[device].has_any && state->tracks[device].has_work)
            array_push(&sensors->gpus, describe(state, device));
    sensors->energy = energy_measure(pass, state->time.from_ns, state->time.to_ns);
    return true;
}

static void code_sensed(struct codec *codec, struct sensed_time *time) {
    time->is_sensed = code_number(codec, time->is_sensed, 0, 1);
    code_amount(codec, &time->ns);
    code_evidence(codec, &time->evidence);
}

static void code_gpu(struct codec *codec, struct gpu_sensors *gpu) {
    code_id(codec, &gpu->device, 1, codec->counts->devices);
    code_id(codec, &gpu->process, 0, codec->counts->processes);
    code_text(codec, &gpu->label);
    code_amount(codec, &gpu->kernel_ns);
    code_amount(codec, &gpu->clocked_ns);
    code_real(codec, &gpu->mean_mhz);
    code_real(codec, &gpu->top_mhz);
    code_sensed(codec, &gpu->throttled);
    code_real(codec, &gpu->throttled_mhz);
    code_amount(codec, &gpu->reasons);
    code_sensed(codec, &gpu->shared);
    code_amount(codec, &gpu->most_others);
    code_maybe(codec, &gpu->hottest);
}

static void code(struct codec *codec, struct profile *profile) {
    CODE_LIST(codec, &profile->sensors.gpus, code_gpu)
    code_energy(codec, &profile->sensors.energy);
}

const struct collector sensors_collector = {
    .name = "sensors",
    .version = 1,
    .detail = PROFILE_OVERVIEW,
    .lane_kinds = LANE_BIT(LANE_STREAM),
    .begin = begin,
    .take = take,
    .finish = finish,
    .free = release,
    .code = code,
};
