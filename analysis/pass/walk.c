#include "analysis/pass/walk.h"

#include "analysis/names/blocking_copies.h"
#include "analysis/pass/lacks.h"

enum {
    /* Nothing but making a context holds a process's first call this long. */
    CONTEXT_CREATION_NS = 10000000,
};

struct taker {
    void (*take)(void *state, const struct visit *visit);
    void *state;
};

struct walk {
    struct pass *pass;
    uint32_t lane_kinds;
    ARRAY(struct taker) takers[LANE_KIND_COUNT];
    struct copy_calls *copy_calls; /* made when first needed */
    int64_t *call_reach_ns;        /* by thread */
    bool *has_context;             /* by process */
};

bool collector_list_has(const struct collector_list *list, const struct collector *collector) {
    array_for_each (item, list)
        if (*item == collector)
            return true;
    return false;
}

void collector_list_add(struct collector_list *list, const struct collector *collector) {
    if (collector_list_has(list, collector))
        return;
    for (size_t i = 0; i < MOST_NEEDS && collector->needs[i]; i++)
        collector_list_add(list, collector->needs[i]);
    array_push(list, collector);
}

static struct extent *extents_new(uint32_t count) {
    struct extent *extents = xcalloc((size_t)count + 1, sizeof *extents);
    for (size_t i = 0; i <= count; i++)
        extents[i] = (struct extent){UNKNOWN, UNKNOWN};
    return extents;
}

static void find_extents(struct pass *pass) {
    const struct trace_counts *counts = trace_counts(pass->trace);
    pass->process_extents = extents_new(counts->processes);
    pass->device_extents = extents_new(counts->devices);
    for (uint32_t id = 1; id <= counts->tracks; id++) {
        const struct track *track = trace_track(pass->trace, id);
        const struct lane *lane = trace_lane(pass->trace, track->lane);
        if (lane->kind != LANE_STREAM)
            continue;
        extent_add(&pass->process_extents[lane->process], track->start_ns, track->end_ns);
        extent_add(&pass->device_extents[lane->device], track->start_ns, track->end_ns);
    }
}

static bool is_setup(struct walk *walk, const struct visit *visit) {
    enum call_class class = visit->call_class;
    if (class == CALL_CONTEXT || class == CALL_MODULE)
        return true;
    bool *has_context = &walk->has_context[visit->lane->process];
    if (*has_context)
        return false;
    int64_t first_work_ns = walk->pass->process_extents[visit->lane->process].first_ns;
    bool is_early = first_work_ns == UNKNOWN || visit->event.start_ns < first_work_ns;
    *has_context = class != CALL_OTHER || !is_early;
    return is_early && event_duration(&visit->event) >= CONTEXT_CREATION_NS;
}

/* Settles whether a copy's call blocks. False if cancelled. */
static bool classify_copy_call(struct walk *walk, struct visit *visit, struct error *error) {
    const struct pass *pass = walk->pass;
    if (!walk->copy_calls) {
        struct scan_filter scope = scope_scan(&pass->request.scope, 0);
        walk->copy_calls =
            copy_calls_new(pass->trace, scope.from_ns, scope.to_ns, pass->request.progress, error);
    }
    if (walk->copy_calls && !copy_calls_blocks(walk->copy_calls, &visit->event))
        visit->call_class = CALL_ASYNC_COPY;
    return walk->copy_calls != NULL;
}

/* Fills in what depends on the calls before this one. False if cancelled. */
static bool describe_call(struct walk *walk, struct visit *visit, struct error *error) {
    if (visit->call_class == CALL_BLOCKING_COPY && !classify_copy_call(walk, visit, error))
        return false;
    int64_t *reach_ns = &walk->call_reach_ns[visit->lane->thread];
    visit->is_nested = visit->event.start_ns < *reach_ns;
    *reach_ns = max_i64(*reach_ns, visit->event.end_ns);
    visit->is_setup = is_setup(walk, visit);
    return true;
}

/* Fills the visit from the scan's next event. False at the end. */
static bool read_visit(struct pass *pass, struct scan *scan, struct visit *visit) {
    const struct event *event = scan_next(scan);
    if (!event)
        return false;
    visit->event = *event;
    pass_correct_end(pass, &visit->event);
    visit->lane = trace_lane_of(pass->trace, &visit->event);
    visit->facts = catalog_facts(pass->catalog, visit->event.type);
    visit->in_scope = !pass->request.scope.within || scope_is_within(pass->resolved, &visit->event);
    visit->is_counted = visit->in_scope && (!pass->request.scope.has_steps ||
                                            visit->event.start_ns >= pass->request.scope.from_ns);
    visit->call_facts = NULL;
    visit->is_nested = visit->is_setup = visit->blocks_call = visit->blocks_async_call = false;
    visit->call_class = visit->facts->call_class;
    if (visit->lane->kind == LANE_STREAM &&
        trace_event(pass->trace, visit->event.link, &visit->call)) {
        visit->call_lane = trace_lane_of(pass->trace, &visit->call);
        visit->call_facts = catalog_facts(pass->catalog, visit->call.type);
        enum call_class class = visit->call_facts->call_class;
        visit->blocks_call = copy_held_call(visit->facts->type, &visit->event, &visit->call, class);
        visit->blocks_async_call = visit->blocks_call && class == CALL_ASYNC_COPY;
    }
    return true;
}

static void hand_over(const struct walk *walk, const struct visit *visit) {
    array_for_each (taker, &walk->takers[visit->lane->kind])
        taker->take(taker->state, visit);
}

/* GPU work is scanned apart, so that what will end an idle stretch is known as it begins. */
static bool visit_all(struct walk *walk, struct error *error) {
    struct pass *pass = walk->pass;
    const struct scope *scope = &pass->request.scope;
    struct scan_filter host_filter = scope_scan(scope, walk->lane_kinds & HOST_LANES);
    struct scan_filter work_filter = scope_scan(scope, walk->lane_kinds & LANE_BIT(LANE_STREAM));
    work_filter.device = pass->request.device;
    work_filter.process = host_filter.process = pass->request.process;
    struct scan *host_scan = scan_open(pass->trace, &host_filter, SCAN_BY_TIME);
    struct scan *work_scan = scan_open(pass->trace, &work_filter, SCAN_BY_TIME);
    struct visit work = {.next_work = &work};
    struct visit host = {0};
    bool has_host = read_visit(pass, host_scan, &host);
    bool has_work = read_visit(pass, work_scan, &work);
    bool ok = true;
    for (int64_t visits = 1; ok && (has_host || has_work); visits++) {
        if (has_host && (!has_work || host.event.start_ns <= work.event.start_ns)) {
            ok = host.facts->kind != EVENT_API || describe_call(walk, &host, error);
            host.next_work = has_work ? &work : NULL;
            hand_over(walk, &host);
            has_host = read_visit(pass, host_scan, &host);
        } else {
            hand_over(walk, &work);
            has_work = read_visit(pass, work_scan, &work);
        }
        if (ok && visits % 8192 == 0)
            ok = progress_step(pass->request.progress, "Analysing",
                               scan_done(host_scan) + scan_done(work_scan),
                               scan_total(host_scan) + scan_total(work_scan), error);
    }
    scan_close(host_scan);
    scan_close(work_scan);
    return ok;
}

static bool walk_events(struct pass *pass, const struct collector_list *collectors,
                        void *const *states, struct error *error) {
    const struct trace_counts *counts = trace_counts(pass->trace);
    struct walk walk = {.pass = pass,
                        .call_reach_ns = xcalloc((size_t)counts->threads + 1, sizeof(int64_t)),
                        .has_context = xcalloc((size_t)counts->processes + 1, sizeof(bool))};
    for (size_t thread = 0; thread <= counts->threads; thread++)
        walk.call_reach_ns[thread] = REACHES_NOTHING;
    for (size_t i = 0; i < collectors->count; i++) {
        const struct collector *collector = collectors->items[i];
        walk.lane_kinds |= collector->lane_kinds;
        for (enum lane_kind kind = LANE_STATES; kind < LANE_KIND_COUNT; kind++)
            if (collector->lane_kinds & LANE_BIT(kind))
                array_push(&walk.takers[kind], (struct taker){collector->take, states[i]});
    }
    bool ok = visit_all(&walk, error);
    for (enum lane_kind kind = 0; kind < LANE_KIND_COUNT; kind++)
        array_free(&walk.takers[kind]);
    copy_calls_free(walk.copy_calls);
    free(walk.call_reach_ns);
    free(walk.has_context);
    return ok;
}

static bool collect(struct pass *pass, const struct collector_list *collectors,
                    struct error *error) {
    void **states = xcalloc(collectors->count + 1, sizeof *states);
    for (size_t i = 0; i < collectors->count; i++)
        if (collectors->items[i]->begin)
            states[i] = collectors->items[i]->begin(pass);
    bool ok = walk_events(pass, collectors, states, error) && trace_ok(pass->trace, error) &&
              series_set_finish(pass->series, pass->request.progress, error);
    for (size_t i = 0; i < collectors->count; i++) {
        const struct collector *collector = collectors->items[i];
        ok = ok && collector->finish(pass, states[i], error);
        if (collector->free)
            collector->free(states[i]);
    }
    free(states);
    return ok && trace_ok(pass->trace, error);
}

bool pass_run(struct trace *trace, const struct pass_request *request,
              const struct collector_list *collectors, struct profile *profile,
              struct error *error) {
    struct pass pass = {.trace = trace, .profile = profile, .request = *request};
    if (request->known)
        lacks_copy(trace, profile, request->known);
    if (!lacks_attach(trace, profile, request->progress, error))
        return false;
    pass.request.known = profile; /* for the walks that its collectors start */
    pass.resolved = scope_resolve(trace, &request->scope, request->progress, error);
    if (!pass.resolved)
        return false;
    scope_leave_out(pass.resolved, &profile->lacks);
    pass.series = series_set_new(request->scratch_folder, 0);
    pass.names = request->names ? request->names : names_new(&trace, 1);
    pass.stacks = pass.request.stacks = request->stacks ? request->stacks : stacks_new(trace);
    struct comm *comm = NULL;
    pass.request.comm = request->comm ? request->comm : &comm;
    pass.catalog = catalog_new(trace, profile, pass.resolved, pass.names);
    pass.catalog->lists_every_range = request->scope.lists_every_range;
    find_extents(&pass);
    array_for_each (lack, &profile->lacks)
        if (lack->event)
            *map_put(&pass.true_ends, lack->event) = lack->size.start_ns;

    bool ok = collect(&pass, collectors, error);

    comm_free(comm);
    map_free(&pass.true_ends);
    free(pass.process_extents);
    free(pass.device_extents);
    catalog_free(pass.catalog);
    if (!request->names)
        names_free(pass.names);
    if (!request->stacks)
        stacks_free(pass.stacks);
    series_set_free(pass.series);
    resolved_scope_free(pass.resolved);
    return ok;
}

struct profile *pass_profile(struct trace *trace, const struct pass_request *request,
                             const struct collector *collector, struct error *error) {
    struct collector_list collectors = {0};
    collector_list_add(&collectors, collector);
    struct profile *profile = profile_new(trace, &request->scope);
    bool ok = pass_run(trace, request, &collectors, profile, error);
    array_free(&collectors);
    if (ok)
        return profile;
    profile_free(profile);
    return NULL;
}
