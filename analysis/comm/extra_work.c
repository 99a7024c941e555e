#include "analysis/comm/extra_work.h"

#include "analysis/code/neighbours.h"
#include "analysis/names/classes.h"
#include "analysis/names/frames.h"
#include "base/map.h"

#include <string.h>

/* In the order in which they explain a delay: a host that waits for a slow kernel is not its cause,
 * and a line says more than the range around it. */
enum source {
    SOURCE_KERNEL,
    SOURCE_ALL_KERNELS,
    SOURCE_PYTHON,
    SOURCE_SAMPLE,
    SOURCE_PREEMPTED,
    SOURCE_CALL,
    SOURCE_RANGE,
    SOURCE_GAP,
    SOURCE_COUNT
};

enum {
    LATE,
    TYPICAL
};

/* An event's name, and the user's line that it came from or 0. */
struct mark {
    uint32_t type, site;
};

/* One thing that both ranks may spend time on. */
struct activity {
    enum source source;
    int64_t ns[2];
    struct mark mark, earlier; /* of the late rank's longest; a gap lies between the two */
    int64_t longest_ns;
};

struct search {
    const struct work_question *question;
    struct trace *trace;
    int side;
    struct interner keys;
    ARRAY(struct activity) activities;
    struct map classes;  /* by type: an enum type_class */
    struct map lines_ns; /* of the late rank's samples, by activity and site */
    bool *calling_threads;
    /* The process's last call that launched, copied, waited or communicated. */
    struct mark last_call;
    int64_t last_call_end_ns;
    int64_t asleep_ns[2]; /* outside calls */
};

enum type_class {
    TYPE_PLAIN = 1,
    TYPE_COMMUNICATES,
    TYPE_HAS_SITE,
};

static enum type_class class_of(struct search *search, uint32_t id) {
    int64_t *class = map_put(&search->classes, id);
    if (!*class) {
        const struct event_type *type = trace_type(search->trace, id);
        *class = type_is_communication(type)                      ? TYPE_COMMUNICATES
                 : type->kind == EVENT_API && call_has_site(type) ? TYPE_HAS_SITE
                                                                  : TYPE_PLAIN;
    }
    return (enum type_class) * class;
}

static size_t charge(struct search *search, struct activity new, uint64_t key, int64_t ns) {
    const uint64_t whole_key[] = {new.source, key};
    bool is_new = false;
    size_t index = intern(&search->keys, whole_key, sizeof whole_key, &is_new) - 1;
    if (is_new)
        array_push(&search->activities, new);
    struct activity *activity = &search->activities.items[index];
    sum_add(&activity->ns[search->side], ns);
    if (search->side == LATE && ns > activity->longest_ns) {
        activity->longest_ns = ns;
        activity->mark = new.mark;
        activity->earlier = new.earlier;
    }
    return index;
}

/* An MPI call may have a stack on one rank and none on another, so its line is no part of it. */
static uint64_t key_of(struct search *search, struct mark mark) {
    struct stacks *stacks = search->question->stacks;
    bool has_line = class_of(search, mark.type) == TYPE_HAS_SITE;
    return stacks_type_key(stacks, mark.type) + (has_line ? stacks_line_key(stacks, mark.site) : 0);
}

static void take_call(struct search *search, const struct event *call, struct mark mark) {
    if (search->last_call.type && call->start_ns > search->last_call_end_ns)
        charge(search, (struct activity){SOURCE_GAP, .mark = mark, .earlier = search->last_call},
               key_of(search, mark) * 31 + key_of(search, search->last_call),
               call->start_ns - search->last_call_end_ns);
    if (call->end_ns >= search->last_call_end_ns) {
        search->last_call = mark;
        search->last_call_end_ns = call->end_ns;
    }
}

/* By the user's function, whatever it calls. */
static void take_sample(struct search *search, const struct event *sample, struct mark mark) {
    struct stacks *stacks = search->question->stacks;
    uint64_t key = mark.site ? stacks_facts(stacks, mark.site)->function_key
                             : stacks_type_key(stacks, mark.type);
    size_t index =
        charge(search, (struct activity){SOURCE_SAMPLE, .mark = mark}, key, sample->value);
    if (search->side == LATE)
        sum_add(map_put(&search->lines_ns, (int64_t)index << 32 | mark.site), sample->value);
}

static void take_host_event(struct search *search, const struct event *event, int64_t ns) {
    struct stacks *stacks = search->question->stacks;
    enum event_kind kind = trace_type(search->trace, event->type)->kind;
    enum type_class class = class_of(search, event->type);
    struct mark mark = {event->type,
                        stacks_facts(stacks, trace_stack(search->trace, event->id))->site};
    if (trace_type(search->trace, event->type)->style == STATE_PREEMPTED &&
        event->start_ns >= search->last_call_end_ns)
        charge(search, (struct activity){SOURCE_PREEMPTED}, 0, ns);
    else if (trace_type(search->trace, event->type)->style == STATE_SLEEPING &&
             event->start_ns >= search->last_call_end_ns)
        sum_add(&search->asleep_ns[search->side], ns);
    else if (kind == EVENT_SAMPLE && class == TYPE_PLAIN)
        take_sample(search, event, mark);
    else if (kind == EVENT_CODE && mark.site)
        charge(search, (struct activity){SOURCE_PYTHON, .mark = mark},
               stacks_line_key(stacks, mark.site), ns);
    else if (kind == EVENT_API || (kind == EVENT_RANGE && class == TYPE_PLAIN))
        charge(search,
               (struct activity){kind == EVENT_API ? SOURCE_CALL : SOURCE_RANGE, .mark = mark},
               key_of(search, mark), ns);
    if (class != TYPE_PLAIN && kind != EVENT_SAMPLE)
        take_call(search, event, mark);
}

static void take_work(struct search *search, const struct event *work, int64_t ns) {
    const bool *compute_types = search->question->comm->compute_types;
    if (!compute_types || !compute_types[work->type])
        return;
    struct mark mark = {work->type};
    charge(search, (struct activity){SOURCE_KERNEL, .mark = mark}, key_of(search, mark), ns);
    charge(search, (struct activity){SOURCE_ALL_KERNELS}, 0, ns);
}

static void walk(struct search *search, int side, const struct party *party) {
    const struct work_question *question = search->question;
    int64_t ahead_ns = comm_offset(question->comm, party, question->from_ns) -
                       comm_offset(question->comm, question->typical, question->from_ns);
    const struct scan_filter filter = {
        LANE_BIT(LANE_STREAM) | LANE_BIT(LANE_RANGES) | LANE_BIT(LANE_SPANS) | LANE_BIT(LANE_API) |
            LANE_BIT(LANE_SAMPLES) | LANE_BIT(LANE_CODE) | LANE_BIT(LANE_STATES),
        party->process, .from_ns = question->from_ns + ahead_ns,
        .to_ns = question->to_ns + ahead_ns};
    search->side = side;
    search->last_call = (struct mark){0};
    search->last_call_end_ns = REACHES_NOTHING;
    struct scan *scan = scan_open(search->trace, &filter, SCAN_BY_TIME);
    for (const struct event *next; (next = scan_next(scan));) {
        const struct event event = *next;
        const struct lane *lane = trace_lane_of(search->trace, &event);
        int64_t ns = min_i64(event.end_ns, filter.to_ns) - max_i64(event.start_ns, filter.from_ns);
        if (lane->kind == LANE_STREAM && (!party->device || party->device == lane->device))
            take_work(search, &event, ns);
        else if (lane->kind != LANE_STREAM && search->calling_threads[lane->thread])
            take_host_event(search, &event, ns);
    }
    scan_close(scan);
}

static int64_t extra_ns(const struct activity *activity) {
    return activity->ns[LATE] - activity->ns[TYPICAL];
}

/* Of ranges, which nest, the narrowest. */
static bool explains_better(const struct activity *a, const struct activity *b) {
    return a->source != b->source      ? a->source < b->source
           : a->source == SOURCE_RANGE ? a->ns[LATE] < b->ns[LATE]
                                       : extra_ns(a) > extra_ns(b);
}

static uint32_t busiest_site(const struct search *search, const struct activity *activity) {
    const struct map_slot *best = NULL;
    for (size_t i = 0; i < search->lines_ns.capacity; i++) {
        const struct map_slot *slot = &search->lines_ns.slots[i];
        if (slot->used && slot->key >> 32 == activity - search->activities.items &&
            (!best || slot->value > best->value ||
             (slot->value == best->value && slot->key < best->key)))
            best = slot;
    }
    return best ? (uint32_t)best->key : 0;
}

static bool has_line(const struct search *search, uint32_t site) {
    return site && trace_frame(search->trace, site)->line > 0;
}

/* "name (file.c:12)". The caller frees it. */
static char *with_line(const struct search *search, const char *name, uint32_t site) {
    return has_line(search, site)
               ? xasprintf("%s (%s)", name, stacks_place(search->question->stacks, site))
               : xstrdup(name);
}

static char *words_of_gap(const struct search *search, const struct activity *gap) {
    struct names *names = search->question->names;
    char *earlier = with_line(search, names_short(names, 0, gap->earlier.type), gap->earlier.site);
    char *later = with_line(search, names_short(names, 0, gap->mark.type), gap->mark.site);
    bool sleeps = search->asleep_ns[LATE] - search->asleep_ns[TYPICAL] > extra_ns(gap) / 4 * 3;
    char *words =
        xasprintf("%s between %s and %s", sleeps ? LATE_ASLEEP : "in host code", earlier, later);
    free(earlier);
    free(later);
    return words;
}

static char *words_of(const struct search *search, const struct activity *activity) {
    const struct work_question *question = search->question;
    if (activity->source == SOURCE_ALL_KERNELS)
        return xasprintf("in its kernels, which take %.0f%% longer in all",
                         percent_of(extra_ns(activity), activity->ns[TYPICAL]));
    if (activity->source == SOURCE_PREEMPTED)
        return xstrdup(LATE_FOR_A_CPU);
    if (activity->source == SOURCE_GAP)
        return words_of_gap(search, activity);
    if (activity->source == SOURCE_PYTHON)
        return xstrdup(stacks_at(question->stacks, activity->mark.site));
    const char *name = names_short(question->names, 0, activity->mark.type);
    if (activity->source == SOURCE_KERNEL)
        return xasprintf("in the kernel %s", name);
    if (activity->source == SOURCE_RANGE)
        return xasprintf("inside \"%s\"", name);
    uint32_t site = activity->mark.site;
    if (activity->source == SOURCE_SAMPLE && (site = busiest_site(search, activity)))
        name = stacks_facts(question->stacks, site)->name;
    char *place = with_line(search, name, site);
    char *words = xasprintf("in %s", place);
    free(place);
    return words;
}

/* Other threads do not hold a rank up. A range may have no thread. */
static bool *find_calling_threads(const struct trace *trace) {
    bool *calls = xcalloc((size_t)trace_counts(trace)->threads + 1, sizeof *calls);
    calls[0] = true;
    for (uint32_t id = 1; id <= trace_counts(trace)->lanes; id++) {
        const struct lane *lane = trace_lane(trace, id);
        calls[lane->thread] |=
            lane->kind == LANE_API || lane->kind == LANE_SPANS || lane->kind == LANE_RANGES;
    }
    return calls;
}

/* Samples count only time on the CPU, so they need not explain the time in line for one. */
static int64_t least_extra_ns(const struct search *search, enum source source) {
    int64_t late_ns = search->question->late_ns, preempted_ns = 0;
    array_for_each (activity, &search->activities)
        if (activity->source == SOURCE_PREEMPTED && source == SOURCE_SAMPLE)
            preempted_ns = clamp_i64(extra_ns(activity), 0, late_ns - late_ns / 5);
    return (late_ns - preempted_ns) / 2;
}

struct extra_work extra_work_find(const struct work_question *question) {
    struct search search = {question, question->comm->trace};
    search.calling_threads = find_calling_threads(search.trace);
    walk(&search, LATE, question->late);
    walk(&search, TYPICAL, question->typical);
    const struct activity *best = NULL;
    int64_t least_ns[SOURCE_COUNT];
    for (enum source source = 0; source < SOURCE_COUNT; source++)
        least_ns[source] = least_extra_ns(&search, source);
    array_for_each (activity, &search.activities) {
        bool is_own = question->late->process != question->typical->process ||
                      activity->source <= SOURCE_ALL_KERNELS;
        bool has_base = activity->source != SOURCE_ALL_KERNELS || activity->ns[TYPICAL] > 0;
        if (is_own && has_base && extra_ns(activity) > least_ns[activity->source] &&
            (!best || explains_better(activity, best)))
            best = activity;
    }
    struct extra_work work = {best ? words_of(&search, best) : NULL,
                              best && best->source == SOURCE_GAP};
    interner_free(&search.keys);
    array_free(&search.activities);
    map_free(&search.classes);
    map_free(&search.lines_ns);
    free(search.calling_threads);
    return work;
}
