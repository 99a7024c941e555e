#include "analysis/pass/threads.h"

#include "analysis/pass/ranks.h"
#include "base/map.h"

struct thread_state {
    struct thread_time time;
    int64_t call_reach_ns, wait_reach_ns, running_reach_ns, os_reach_ns;
    int64_t last_call, ran_before_call_ns; /* the last async copy, which may turn out to block */
    bool has_states, has_reasons, has_os_calls;
    int64_t function_ns;
    uint32_t function_row; /* plus 1 */
};

struct threads_state {
    struct pass *pass;
    struct thread_state *threads; /* by id */
    struct ranks *ranks;
    struct map function_ns; /* by thread and row */
};

static void *begin(struct pass *pass) {
    const struct trace_counts *counts = trace_counts(pass->trace);
    struct threads_state *state = xcalloc(1, sizeof *state);
    state->pass = pass;
    state->threads = xcalloc((size_t)counts->threads + 1, sizeof *state->threads);
    state->ranks = ranks_new(pass);
    for (uint32_t id = 0; id <= counts->threads; id++) {
        struct thread_state *thread = &state->threads[id];
        thread->call_reach_ns = thread->wait_reach_ns = REACHES_NOTHING;
        thread->running_reach_ns = thread->os_reach_ns = REACHES_NOTHING;
    }
    return state;
}

static void release(void *context) {
    struct threads_state *state = context;
    map_free(&state->function_ns);
    free(state->threads);
    ranks_free(state->ranks);
    free(state);
}

/* Adds the part of [from_ns, to_ns) that is in scope. */
static void add_time(const struct pass *pass, const struct visit *visit, int64_t *sum,
                     int64_t from_ns, int64_t to_ns) {
    if (from_ns < to_ns)
        sum_add(sum, scope_overlap(pass->resolved, visit->lane->process, from_ns, to_ns));
}

/* Adds what the visit's event adds to a union, and returns where that begins. */
static int64_t add_to_union(const struct pass *pass, const struct visit *visit, int64_t *sum,
                            int64_t *reach_ns) {
    int64_t from_ns = reach_extend(reach_ns, visit->event.start_ns, visit->event.end_ns);
    add_time(pass, visit, sum, from_ns, visit->event.end_ns);
    return from_ns;
}

/* Its time on the CPU before a moment that is not before the start of its latest state. */
static int64_t ran_before(const struct pass *pass, const struct visit *visit,
                          const struct thread_state *thread, int64_t time_ns) {
    int64_t after_ns = 0;
    add_time(pass, visit, &after_ns, time_ns, thread->running_reach_ns);
    return thread->time.running_ns - after_ns;
}

/* That the call was a wait shows only once its copy has begun. */
static void take_blocking_copy(struct threads_state *state, const struct visit *visit) {
    struct pass *pass = state->pass;
    const struct event *call = &visit->call;
    struct thread_state *thread = &state->threads[visit->call_lane->thread];
    if (thread->last_call != call->id)
        return;
    thread->last_call = 0;
    add_time(pass, visit, &thread->time.waiting_ns,
             reach_extend(&thread->wait_reach_ns, call->start_ns, call->end_ns), call->end_ns);
    sum_add(&thread->time.spinning_ns,
            min_i64(ran_before(pass, visit, thread, call->end_ns) - thread->ran_before_call_ns,
                    event_duration(call)));
}

static void take_call(struct pass *pass, const struct visit *visit, struct thread_state *thread) {
    thread->time.calls += visit->in_scope;
    add_to_union(pass, visit, &thread->time.cuda_ns, &thread->call_reach_ns);
    if (visit->call_class == CALL_ASYNC_COPY && !visit->is_nested) {
        thread->last_call = visit->event.id;
        thread->ran_before_call_ns = ran_before(pass, visit, thread, visit->event.start_ns);
    }
    if (!call_waits(visit->call_class))
        return;
    int64_t from_ns = add_to_union(pass, visit, &thread->time.waiting_ns, &thread->wait_reach_ns);
    add_time(pass, visit, &thread->time.spinning_ns, from_ns,
             min_i64(visit->event.end_ns, thread->running_reach_ns));
}

static void take_state(struct pass *pass, const struct visit *visit, struct thread_state *thread) {
    const struct event *event = &visit->event;
    enum event_style style = visit->facts->type->style;
    thread->has_states = true;
    if (style == STATE_RUNNING) {
        int64_t from_ns =
            add_to_union(pass, visit, &thread->time.running_ns, &thread->running_reach_ns);
        add_time(pass, visit, &thread->time.spinning_ns, from_ns,
                 min_i64(event->end_ns, thread->wait_reach_ns));
        return;
    }
    add_time(pass, visit, &thread->time.off_cpu_ns, event->start_ns, event->end_ns);
    if (style == STATE_PREEMPTED || style == STATE_SLEEPING) {
        thread->has_reasons = true;
        add_time(pass, visit,
                 style == STATE_PREEMPTED ? &thread->time.preempted_ns : &thread->time.sleeping_ns,
                 event->start_ns, event->end_ns);
    }
}

static void take_sample(struct threads_state *state, const struct visit *visit,
                        struct thread_state *thread) {
    int64_t *ns =
        map_put(&state->function_ns, (int64_t)visit->facts->row << 32 | visit->lane->thread);
    sum_add(ns, visit->event.value);
    if (*ns > thread->function_ns) {
        thread->function_ns = *ns;
        thread->function_row = visit->facts->row + 1;
    }
}

static void take(void *context, const struct visit *visit) {
    struct threads_state *state = context;
    struct pass *pass = state->pass;
    struct thread_state *thread = &state->threads[visit->lane->thread];
    enum event_kind kind = visit->facts->kind;
    if (kind == EVENT_API) {
        take_call(pass, visit, thread);
    } else if (visit->blocks_async_call) {
        take_blocking_copy(state, visit);
    } else if (kind == EVENT_THREAD_STATE) {
        take_state(pass, visit, thread);
    } else if (kind == EVENT_OS_CALL) {
        thread->has_os_calls = true;
        add_to_union(pass, visit, &thread->time.os_ns, &thread->os_reach_ns);
    } else if (kind == EVENT_SAMPLE && visit->in_scope) {
        take_sample(state, visit, thread);
        if (thread->time.calls)
            ranks_take(state->ranks, visit);
    } else if (kind == EVENT_KERNEL || kind == EVENT_GRAPH || kind == EVENT_RANGE) {
        ranks_take(state->ranks, visit);
    }
}

static int64_t cpu_time(const struct thread_time *time) {
    return max_i64(time->running_ns, max_i64(time->user_ns, 0) + max_i64(time->system_ns, 0));
}

static int compare_threads(const void *left, const void *right) {
    const struct thread_time *a = left;
    const struct thread_time *b = right;
    int order = compare_i64(max_i64(cpu_time(b), b->cuda_ns), max_i64(cpu_time(a), a->cuda_ns));
    return order ? order : compare_i64(a->thread, b->thread);
}

static int64_t known_time(int64_t ns, bool is_whole) {
    return is_whole && ns >= 0 ? min_i64(ns, SUM_LIMIT) : UNKNOWN;
}

static void list_thread(struct threads_state *state, uint32_t id) {
    struct pass *pass = state->pass;
    const struct thread_state *own = &state->threads[id];
    const struct thread *thread = trace_thread(pass->trace, id);
    struct thread_time time = own->time;
    bool is_whole = !scope_limits_time(&pass->request.scope);
    time.thread = id;
    time.user_ns = known_time(thread->user_ns, is_whole);
    time.system_ns = known_time(thread->system_ns, is_whole);
    if (!own->has_states)
        time.running_ns = time.off_cpu_ns = time.spinning_ns = UNKNOWN;
    if (!own->has_reasons)
        time.preempted_ns = time.sleeping_ns = UNKNOWN;
    if (!own->has_os_calls)
        time.os_ns = UNKNOWN;
    if (own->function_row)
        time.function = catalog_short_name(pass->catalog, own->function_row - 1);
    if (cpu_time(&time) > 0 || time.off_cpu_ns > 0 || time.calls || time.os_ns > 0 || time.function)
        array_push(&pass->profile->threads, time);
}

static bool finish(struct pass *pass, void *context, struct error *error) {
    (void)error;
    struct threads_state *state = context;
    for (uint32_t id = 1; id <= trace_counts(pass->trace)->threads; id++)
        list_thread(state, id);
    array_sort(&pass->profile->threads, compare_threads);
    ranks_finish(state->ranks);
    return true;
}

static void code_thread(struct codec *codec, struct thread_time *thread) {
    code_id(codec, &thread->thread, 1, codec->counts->threads);
    int64_t *const figures[] = {&thread->user_ns,    &thread->system_ns,    &thread->running_ns,
                                &thread->off_cpu_ns, &thread->preempted_ns, &thread->sleeping_ns,
                                &thread->cuda_ns,    &thread->waiting_ns,   &thread->spinning_ns,
                                &thread->os_ns,      &thread->calls};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        code_maybe(codec, figures[i]);
    code_optional_text(codec, &thread->function);
}

static void code(struct codec *codec, struct profile *profile) {
    CODE_LIST(codec, &profile->threads, code_thread)
    ranks_code(codec, profile);
}

const struct collector threads_collector = {
    .name = "threads",
    .version = 6,
    .detail = PROFILE_OVERVIEW,
    .lane_kinds = WALKED_LANES,
    .begin = begin,
    .take = take,
    .finish = finish,
    .free = release,
    .code = code,
};
