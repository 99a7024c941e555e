#include "analysis/pass/time.h"

#include "analysis/pass/causes.h"
#include "analysis/pass/costs.h"
#include "analysis/pass/lacks.h"

#include <string.h>

enum {
    SHORT_KERNEL_NS = 20000,   /* a kernel that takes about as long as launching it does */
    SHORT_GAP_NS = 100000,     /* a longer gap is the host's own work, not the cost of launching */
    LAUNCH_LATENCY_NS = 20000, /* from a launch's return until an idle GPU has begun its work */
    TINY_COPY_BYTES = 64000,
    FAULT_NS = 500000, /* the longest that serving a page fault is taken to last */
};

struct device_state {
    struct sweep sweep;
    int64_t kernel_reach_ns, copy_reach_ns, work_reach_ns;
    /* Calls that wait: the one in which the work so far ended, if any, and the latest. */
    struct event waits[2];
    int64_t unstalled_ns; /* when the last kernel began, or the last migration ended */
    /* With several devices: its idle parts when its last work began, and their queued time. */
    int64_t idle_api_ns, idle_host_ns, queued_api_ns, queued_host_ns;
};

struct device_list {
    uint32_t *items;
    size_t count, capacity;
};

const struct section_type time_symptoms_section = {sizeof(struct time_symptoms), NULL};

struct time_state {
    struct pass *pass;
    struct time_symptoms *symptoms;
    struct sweep sweep;
    struct causes *causes;
    struct device_state *devices;        /* by id */
    struct device_list *process_devices; /* by process */
    bool has_several_devices;
    int64_t overhead_reach_ns, work_reach_ns;
    /* Work in scope that has been launched is waited for, though its range may have closed. */
    int64_t next_work; /* its id */
    int64_t queued_ns; /* see queued_from */
    bool awaits_work;
    int64_t awaited_call_ns, awaited_start_ns;
    uint32_t awaited_process;
    size_t next_lack;
    int64_t next_lack_ns;    /* its start */
    int64_t unseen_reach_ns; /* of the stretches that have begun */
};

static struct sweep scoped_sweep(const struct pass *pass, struct extent extent) {
    const struct scope *scope = &pass->request.scope;
    int64_t wall_ns = pass->profile->run.wall_ns;
    return sweep_of(scope->has_range ? clamp_i64(scope->from_ns, 0, wall_ns) : 0,
                    scope->has_range ? min_i64(scope->to_ns, wall_ns) : wall_ns, extent.first_ns,
                    extent.last_ns, scope->within != NULL);
}

/* Start-up ends with the first GPU work, whether or not it has a record. */
static struct extent extent_of_work(const struct profile *profile) {
    struct extent extent = {profile->first_gpu_ns, profile->last_gpu_ns};
    array_for_each (lack, &profile->lacks)
        if (lack_hides(lack) == UNSEEN_LOST_WORK)
            extent_add(&extent, lack->size.start_ns, lack->size.end_ns);
    return extent;
}

static struct device_list *list_devices(struct pass *pass) {
    const struct trace_counts *counts = trace_counts(pass->trace);
    struct device_list *lists = xcalloc((size_t)counts->processes + 1, sizeof *lists);
    for (uint32_t id = 1; id <= counts->lanes; id++) {
        const struct lane *lane = trace_lane(pass->trace, id);
        bool is_new = lane->kind == LANE_STREAM && lane->device;
        array_for_each (device, &lists[lane->process])
            is_new = is_new && *device != lane->device;
        if (is_new)
            array_push(&lists[lane->process], lane->device);
    }
    return lists;
}

static void *begin(struct pass *pass) {
    struct time_state *state = xcalloc(1, sizeof *state);
    state->pass = pass;
    state->symptoms = profile_section(pass->profile, &time_symptoms_section);
    state->sweep = scoped_sweep(pass, extent_of_work(pass->profile));
    state->causes = causes_new(pass, state->symptoms);
    state->overhead_reach_ns = state->work_reach_ns = REACHES_NOTHING;
    state->unseen_reach_ns = REACHES_NOTHING;
    state->next_lack_ns = INT64_MIN;
    state->queued_ns = INT64_MAX;
    uint32_t count = trace_counts(pass->trace)->devices;
    state->devices = xcalloc((size_t)count + 1, sizeof *state->devices);
    int used = 0;
    for (uint32_t id = 0; id <= count; id++) {
        state->devices[id] =
            (struct device_state){.sweep = scoped_sweep(pass, pass->device_extents[id]),
                                  .kernel_reach_ns = REACHES_NOTHING,
                                  .copy_reach_ns = REACHES_NOTHING,
                                  .work_reach_ns = REACHES_NOTHING,
                                  .unstalled_ns = REACHES_NOTHING};
        used += id && pass->device_extents[id].first_ns != UNKNOWN;
    }
    state->has_several_devices = used > 1;
    state->process_devices = list_devices(pass);
    return state;
}

static void release(void *context) {
    struct time_state *state = context;
    for (size_t i = 0; i <= trace_counts(state->pass->trace)->processes; i++)
        array_free(&state->process_devices[i]);
    free(state->process_devices);
    free(state->devices);
    causes_free(state->causes);
    free(state);
}

/* From when on the GPU's idle time before the work is not the host's doing: all of it if the launch
 * had returned when the GPU fell idle, and otherwise what exceeds a launch's latency. */
static int64_t queued_from(const struct visit *work, int64_t idle_from_ns) {
    if (!work || !work->call_facts)
        return INT64_MAX;
    return work->call.end_ns <= idle_from_ns ? idle_from_ns : work->call.end_ns + LAUNCH_LATENCY_NS;
}

static void advance(struct time_state *state, int64_t to_ns) {
    struct part_interval interval;
    struct profile *profile = state->pass->profile;
    while (sweep_next(&state->sweep, min_i64(to_ns, state->queued_ns), &interval))
        causes_explain(state->causes, &interval);
    while (to_ns > state->queued_ns && sweep_next(&state->sweep, to_ns, &interval)) {
        if (interval.part != PART_IDLE_API && interval.part != PART_IDLE_HOST) {
            causes_explain(state->causes, &interval);
            continue;
        }
        causes_explain_queued(state->causes, &interval, state->next_work);
        sum_add(interval.part == PART_IDLE_API ? &profile->queued_api_ns : &profile->queued_host_ns,
                interval.end_ns - interval.start_ns);
    }
}

/* What a process does on the host counts for the whole run and for each device that it uses. */
static void cover_host(struct time_state *state, uint32_t process, enum layer layer,
                       int64_t start_ns, int64_t end_ns) {
    sweep_cover(&state->sweep, layer, start_ns, end_ns);
    if (state->has_several_devices)
        array_for_each (device, &state->process_devices[process])
            sweep_cover(&state->devices[*device].sweep, layer, start_ns, end_ns);
}

static void hide(struct time_state *state, const struct run_lack *lack) {
    const struct pass *pass = state->pass;
    enum layer layer =
        lack_hides(lack) == UNSEEN_NOT_RECORDED ? LAYER_NOT_RECORDED : LAYER_LOST_WORK;
    if (pass->request.process && !lack_concerns(lack, pass->trace, pass->request.process))
        return;
    advance(state, lack->size.start_ns);
    state->unseen_reach_ns = max_i64(state->unseen_reach_ns, lack->size.end_ns);
    for (uint32_t id = 1; id <= trace_counts(pass->trace)->processes; id++)
        if (lack_concerns(lack, pass->trace, id))
            cover_host(state, id, layer, lack->size.start_ns, lack->size.end_ns);
}

/* Takes in the stretches that were not seen, up to those that start at the time. */
static void hide_until(struct time_state *state, int64_t time_ns) {
    const struct lack_list *lacks = &state->pass->profile->lacks;
    for (; state->next_lack < lacks->count; state->next_lack++) {
        const struct run_lack *lack = &lacks->items[state->next_lack];
        state->next_lack_ns = lack->size.start_ns;
        if (state->next_lack_ns > time_ns)
            return;
        if (lack_hides(lack) != UNSEEN_COUNT)
            hide(state, lack);
    }
    state->next_lack_ns = INT64_MAX;
}

/* Notes the GPU work that will end the next idle stretch. */
static void expect(struct time_state *state, const struct visit *next_work) {
    state->next_work = next_work ? next_work->event.id : 0;
    state->awaits_work = false;
    state->queued_ns = queued_from(next_work, state->work_reach_ns);
    if (!next_work || !next_work->call_facts)
        return;
    causes_focus(state->causes, next_work->call_lane->thread);
    state->awaits_work = state->pass->request.scope.within && next_work->in_scope;
    state->awaited_call_ns = next_work->call.start_ns;
    state->awaited_start_ns = next_work->event.start_ns;
    state->awaited_process = next_work->lane->process;
}

static void note_overlap(struct time_state *state, const struct visit *visit, bool is_copy) {
    struct device_state *device = &state->devices[visit->lane->device];
    struct profile *profile = state->pass->profile;
    int64_t start_ns = visit->event.start_ns;
    int64_t end_ns = visit->event.end_ns;
    int64_t from_ns =
        reach_extend(is_copy ? &device->copy_reach_ns : &device->kernel_reach_ns, start_ns, end_ns);
    int64_t other_ns = is_copy ? device->kernel_reach_ns : device->copy_reach_ns;
    sum_add(&profile->copy_overlap_ns, min_i64(end_ns, other_ns) - from_ns);
    if (is_copy)
        sum_add(&profile->copy_busy_ns, end_ns - from_ns);
}

/* A kernel that runs while its memory migrates has been stalled since it faulted. */
static void note_migration(struct time_state *state, const struct visit *visit) {
    struct device_state *device = &state->devices[visit->lane->device];
    const struct event *work = &visit->event;
    if (visit->facts->kind == EVENT_KERNEL)
        reach_extend(&device->unstalled_ns, work->start_ns, work->start_ns);
    if (visit->facts->kind != EVENT_MEMCPY ||
        visit->facts->type->copy_kind < COPY_UNIFIED_HOST_TO_DEVICE)
        return;
    int64_t fault_ns =
        device->kernel_reach_ns > work->start_ns ? work->start_ns - FAULT_NS : work->start_ns;
    symptom_add(&state->symptoms->migrations, 1,
                work->end_ns - reach_extend(&device->unstalled_ns, fault_ns, work->end_ns),
                evidence_of(work));
}

static bool holds(const struct event *wait, int64_t time_ns) {
    return wait->id && wait->start_ns < time_ns && time_ns <= wait->end_ns;
}

/* A wait that returns at once costs nothing. One that drains the GPU leaves it idle until it has
 * returned and the next launch has arrived; host code between the two has its own finding. */
static void note_drain(struct time_state *state, const struct visit *visit, int64_t gap_start_ns) {
    const struct event *waits = state->devices[visit->lane->device].waits;
    const struct event *wait = &waits[!holds(&waits[0], gap_start_ns)];
    if (holds(wait, gap_start_ns) && wait->end_ns <= visit->call.start_ns)
        symptom_add(&state->symptoms->drains, 1,
                    wait->end_ns - gap_start_ns +
                        clamp_i64(min_i64(visit->event.start_ns, queued_from(visit, gap_start_ns)) -
                                      visit->call.start_ns,
                                  0, SHORT_GAP_NS),
                    evidence_of(wait));
}

/* Looks at the idle time that this work ends. */
static void note_gap(struct time_state *state, const struct visit *visit, int64_t gap_start_ns) {
    if (!visit->call_facts)
        return;
    const struct event *work = &visit->event;
    bool was_late = gap_start_ns != REACHES_NOTHING && visit->call.end_ns > gap_start_ns &&
                    state->unseen_reach_ns <= gap_start_ns;
    int64_t gap_ns =
        was_late
            ? max_i64(min_i64(work->start_ns, queued_from(visit, gap_start_ns)) - gap_start_ns, 0)
            : 0;
    if (gap_ns > 0)
        note_drain(state, visit, gap_start_ns);
    if (visit->facts->kind == EVENT_KERNEL && gap_ns > 0 && gap_ns <= SHORT_GAP_NS &&
        event_duration(work) <= SHORT_KERNEL_NS &&
        !strstr(visit->call_facts->type->name, "GraphLaunch"))
        symptom_add(&state->symptoms->launch_gaps, 1, gap_ns,
                    (struct evidence){gap_start_ns, work->end_ns, work->id});
    if (visit->facts->kind == EVENT_MEMCPY && work->value >= 0 && work->value < TINY_COPY_BYTES)
        symptom_add(&state->symptoms->tiny_copies, 1,
                    min_i64(event_duration(work), SUM_LIMIT) +
                        min_i64(min_i64(gap_ns, SHORT_GAP_NS), event_duration(&visit->call)),
                    evidence_of(work));
}

/* Call it once the device's time before the work has been counted. Where only the end of the gap
 * was queued, that is put down to host code first: the launch has returned by then. */
static void note_queued(struct device_state *device, int64_t queued_ns) {
    const int64_t *parts = device->sweep.breakdown.parts;
    int64_t host_ns = clamp_i64(queued_ns, 0, parts[PART_IDLE_HOST] - device->idle_host_ns);
    device->queued_host_ns += host_ns;
    device->queued_api_ns +=
        clamp_i64(queued_ns - host_ns, 0, parts[PART_IDLE_API] - device->idle_api_ns);
    device->idle_api_ns = parts[PART_IDLE_API];
    device->idle_host_ns = parts[PART_IDLE_HOST];
}

static void take_work(struct time_state *state, const struct visit *visit) {
    struct device_state *device = &state->devices[visit->lane->device];
    const struct event *work = &visit->event;
    bool is_copy = visit->facts->kind == EVENT_MEMCPY || visit->facts->kind == EVENT_MEMSET;
    enum layer layer = is_copy ? LAYER_COPY : LAYER_KERNEL;
    if (visit->in_scope) {
        note_overlap(state, visit, is_copy);
        note_migration(state, visit);
        note_gap(state, visit, device->work_reach_ns);
    } else {
        layer = LAYER_OTHER_WORK;
    }
    int64_t queued_ns =
        work->start_ns - min_i64(queued_from(visit, device->work_reach_ns), work->start_ns);
    reach_extend(&device->work_reach_ns, work->start_ns, work->end_ns);
    state->work_reach_ns = max_i64(state->work_reach_ns, work->end_ns);
    sweep_cover(&state->sweep, layer, work->start_ns, work->end_ns);
    if (state->has_several_devices) {
        sweep_cover(&device->sweep, layer, work->start_ns, work->end_ns);
        note_queued(device, queued_ns);
    }
}

static void note_wait(struct time_state *state, const struct visit *visit) {
    array_for_each (id, &state->process_devices[visit->lane->process]) {
        struct device_state *device = &state->devices[*id];
        if (holds(&device->waits[1], device->work_reach_ns))
            device->waits[0] = device->waits[1];
        device->waits[1] = visit->event;
    }
}

static void take_call(struct time_state *state, const struct visit *visit) {
    const struct event *call = &visit->event;
    cover_host(state, visit->lane->process, LAYER_CALL, call->start_ns, call->end_ns);
    int64_t active_ns = min_i64(call->end_ns, state->sweep.last_gpu_ns) -
                        max_i64(call->start_ns, state->sweep.first_gpu_ns);
    if (active_ns <= 0 || !visit->in_scope || visit->is_nested)
        return;
    enum call_class class = visit->call_class;
    if (class == CALL_BLOCKING_COPY)
        state->symptoms->blocking_copies.count++;
    else if (class == CALL_ALLOCATION && !visit->is_setup)
        symptom_add(&state->symptoms->allocations, 1, active_ns, evidence_of(call));
    else if (class == CALL_WAIT)
        note_wait(state, visit);
}

static void take_overhead(struct time_state *state, const struct visit *visit) {
    struct pass *pass = state->pass;
    const struct lane *lane = visit->lane;
    if (visit->facts->overhead_class != OVERHEAD_PROFILER ||
        (lane->thread && trace_thread(pass->trace, lane->thread)->is_helper))
        return;
    int64_t end_ns = min_i64(visit->event.end_ns, pass->profile->run.wall_ns);
    int64_t from_ns =
        reach_extend(&state->overhead_reach_ns, max_i64(visit->event.start_ns, 0), end_ns);
    sum_add(&pass->profile->overhead_ns,
            scope_overlap(pass->resolved, lane->process, from_ns, end_ns));
}

static void take(void *context, const struct visit *visit) {
    struct time_state *state = context;
    if ((visit->next_work ? visit->next_work->event.id : 0) != state->next_work)
        expect(state, visit->next_work);
    const struct event *event = &visit->event;
    if (state->awaits_work && state->awaited_call_ns <= event->start_ns) {
        state->awaits_work = false;
        hide_until(state, state->awaited_call_ns);
        advance(state, state->awaited_call_ns);
        cover_host(state, state->awaited_process, LAYER_WINDOW,
                   max_i64(state->awaited_call_ns, state->sweep.now_ns), state->awaited_start_ns);
    }
    if (state->next_lack_ns <= event->start_ns)
        hide_until(state, event->start_ns);
    advance(state, event->start_ns);
    bool is_sample = visit->facts->kind == EVENT_SAMPLE && event->start_ns < state->queued_ns;
    causes_take(state->causes, visit, is_sample ? sweep_part_now(&state->sweep) : PART_COUNT);
    if (visit->lane->kind == LANE_STREAM)
        take_work(state, visit);
    else if (visit->facts->kind == EVENT_API)
        take_call(state, visit);
    else if (visit->facts->kind == EVENT_OVERHEAD)
        take_overhead(state, visit);
    else if (scope_opens(state->pass->resolved, event->type))
        cover_host(state, visit->lane->process, LAYER_WINDOW, event->start_ns, event->end_ns);
}

static bool finish(struct pass *pass, void *context, struct error *error) {
    (void)error;
    struct time_state *state = context;
    hide_until(state, TRACE_MAX_TIME);
    advance(state, TRACE_MAX_TIME);
    pass->profile->breakdown = state->sweep.breakdown;
    causes_finish(state->causes);
    for (uint32_t id = 1; state->has_several_devices && id <= trace_counts(pass->trace)->devices;
         id++) {
        struct device_state *device = &state->devices[id];
        sweep_cover(&device->sweep, LAYER_CALL, TRACE_MAX_TIME, TRACE_MAX_TIME);
        if (pass->device_extents[id].first_ns != UNKNOWN)
            array_push(&pass->profile->devices,
                       (struct device_time){id, device->sweep.breakdown, device->queued_api_ns,
                                            device->queued_host_ns});
    }
    return true;
}

static void code_cause(struct codec *codec, struct cause *cause) {
    cause->kind = (enum cause_kind)code_number(codec, cause->kind, 0, CAUSE_KIND_COUNT - 1);
    code_key(codec, &cause->key);
    code_text(codec, &cause->name);
    code_amount(codec, &cause->ns);
    code_evidence(codec, &cause->longest);
    code_optional_text(codec, &cause->context);
    cause->has_line_number = code_number(codec, cause->has_line_number, 0, 1);
}

static void code_device(struct codec *codec, struct device_time *device) {
    code_id(codec, &device->device, 1, codec->counts->devices);
    code_breakdown(codec, &device->breakdown);
    code_amount(codec, &device->queued_api_ns);
    code_amount(codec, &device->queued_host_ns);
}

static void code(struct codec *codec, struct profile *profile) {
    code_breakdown(codec, &profile->breakdown);
    for (enum part part = 0; part < PART_COUNT; part++)
        CODE_LIST(codec, &profile->causes[part], code_cause)
    CODE_LIST(codec, &profile->costs, code_cost)
    CODE_LIST(codec, &profile->devices, code_device)
    code_amount(codec, &profile->copy_busy_ns);
    code_amount(codec, &profile->copy_overlap_ns);
    code_amount(codec, &profile->queued_api_ns);
    code_amount(codec, &profile->queued_host_ns);
    code_amount(codec, &profile->overhead_ns);
    struct time_symptoms *all = profile_section(profile, &time_symptoms_section);
    struct symptom *const symptoms[] = {&all->blocking_copies, &all->allocations, &all->drains,
                                        &all->launch_gaps,     &all->tiny_copies, &all->migrations,
                                        &all->overhead};
    for (size_t i = 0; i < COUNT_OF(symptoms); i++)
        code_symptom(codec, symptoms[i]);
}

const struct collector time_collector = {
    .name = "time",
    .version = 6,
    .detail = PROFILE_OVERVIEW,
    .needs = {&lacks_collector},
    .lane_kinds = WALKED_LANES,
    .begin = begin,
    .take = take,
    .finish = finish,
    .free = release,
    .code = code,
};
