#include "analysis/loop/slow_steps.h"

#include "analysis/code/rows.h"
#include "base/map.h"
#include "base/units.h"

enum {
    NAMED_STEPS = 8,
    NEARBY_STEPS = 64,
    MOST_INTERVALS = 1024, /* distinct ones between slow steps */
    FEWEST_RECURRENCES = 3,
    SMALLEST_PART_ONE_IN = 5, /* of the extra time */
};

/* What is counted in a step. */
enum deed {
    DEED_KERNEL,
    DEED_TO_HOST,
    DEED_TO_GPU,
    DEED_OTHER_COPY,
    DEED_ALLOCATION,
    DEED_COUNT
};

static const char *const deed_words[DEED_COUNT][2] = {
    {"kernel", "kernels"},
    {"copy to the host", "copies to the host"},
    {"copy to the GPU", "copies to the GPU"},
    {"other copy", "other copies"},
    {"call to allocate or free", "calls to allocate or free"}};

static enum deed deed_of(const struct event_type *type) {
    if (type->kind == EVENT_KERNEL || type->kind == EVENT_GRAPH)
        return DEED_KERNEL;
    if (type->kind == EVENT_API && call_class_of(type->name) == CALL_ALLOCATION)
        return DEED_ALLOCATION;
    if (type->kind != EVENT_MEMCPY)
        return DEED_COUNT;
    if (type->copy_kind == COPY_DEVICE_TO_HOST || type->copy_kind == COPY_UNIFIED_DEVICE_TO_HOST)
        return DEED_TO_HOST;
    bool goes_to_gpu =
        type->copy_kind == COPY_HOST_TO_DEVICE || type->copy_kind == COPY_UNIFIED_HOST_TO_DEVICE;
    return goes_to_gpu ? DEED_TO_GPU : DEED_OTHER_COPY;
}

static void count_deeds(struct trace *trace, const struct profile *profile,
                        int64_t counts[DEED_COUNT + 1]) {
    array_for_each (row, &profile->rows)
        counts[deed_of(trace_type(trace, row->type))] += row->time.count;
}

static struct buffer *next_clause(struct buffer *text) {
    buffer_add_text(text, text->size ? ", " : "");
    return text;
}

/* A few launches more or less are a step's border, where streams or ranks overlap. */
static uint32_t add_deeds(struct buffer *text, struct trace *trace, const struct profile *slow,
                          const struct profile *typical) {
    int64_t own[DEED_COUNT + 1] = {0}, usual[DEED_COUNT + 1] = {0};
    count_deeds(trace, slow, own);
    count_deeds(trace, typical, usual);
    uint32_t kinds = 0;
    for (enum deed deed = 0; deed < DEED_COUNT; deed++) {
        int64_t more = own[deed] - usual[deed];
        if (more <= usual[deed] / 50)
            continue;
        buffer_printf(next_clause(text), "%s more %s", units_count(more).text,
                      deed_words[deed][more > 1]);
        kinds |= UINT32_C(1) << deed;
    }
    return kinds;
}

/* The cause that grew by more than half of what its part did; or NULL. */
static const struct cause *grown_cause(const struct cause_list *own, const struct cause_list *usual,
                                       int64_t more_ns) {
    for (int adds_up = true; adds_up >= 0; adds_up--) {
        array_for_each (cause, own) {
            int64_t usual_ns = 0;
            array_for_each (other, usual)
                usual_ns += other->kind == cause->kind && other->key == cause->key ? other->ns : 0;
            bool says_much = cause->kind != CAUSE_HOST && cause->kind != CAUSE_REST &&
                             !cause_is_line(cause->kind);
            if (says_much && cause_adds_up(cause->kind) == adds_up &&
                cause->ns - usual_ns > more_ns / 2)
                return cause;
        }
    }
    return NULL;
}

static void add_part(struct buffer *text, enum part part, const struct profile *slow,
                     const struct profile *typical, int64_t more_ns) {
    static const char *const words[PART_COUNT] = {[PART_KERNELS] = "kernels",
                                                  [PART_COPIES] = "copies",
                                                  [PART_IDLE_API] = "CUDA calls",
                                                  [PART_IDLE_HOST] = "host code"};
    buffer_printf(next_clause(text), "%s more in %s", units_duration(more_ns).text, words[part]);
    const struct cause *cause = grown_cause(&slow->causes[part], &typical->causes[part], more_ns);
    if (cause && part != PART_COPIES) {
        char *name = cause_describe(cause);
        buffer_printf(text, " (%s)", name);
        free(name);
    }
}

/* The line at which over half of the extra time is spent, if there is one. */
static void add_line(struct buffer *text, struct pass *pass, const struct profile *slow,
                     const struct profile *typical, int64_t extra_ns) {
    struct code_sides sides = code_sides_of(pass->stacks, typical, pass->stacks, slow);
    struct code_rows rows = code_rows_by_line(&sides);
    const struct code_row *row = rows.list.count ? rows.list.items : NULL;
    int64_t more_ns = row && row->name ? code_row_change_ns(row) : 0;
    if (more_ns > 0 && more_ns > extra_ns / 2) {
        const struct code_figures *own = &row->of[1];
        bool is_before = own->before_ns - row->of[0].before_ns > more_ns / 2;
        buffer_printf(text, "; mostly %s %s",
                      is_before              ? "in code before"
                      : own->line != UNKNOWN ? "at"
                                             : "in",
                      own->place);
    }
    code_rows_free(&rows);
    code_sides_free(&sides);
}

static void describe(struct pass *pass, const struct profile *slow, const struct profile *typical,
                     struct slow_step *step) {
    struct buffer text = {0};
    step->extra_work = add_deeds(&text, pass->trace, slow, typical);
    buffer_add_text(&text, step->extra_work                ? ""
                           : slow->first_gpu_ns == UNKNOWN ? "more time on the host"
                                                           : "the usual launches");
    int64_t extra_ns = breakdown_wall(&slow->breakdown) - breakdown_wall(&typical->breakdown);
    for (enum part part = PART_KERNELS; part <= PART_IDLE_HOST; part++) {
        int64_t more_ns = slow->breakdown.parts[part] - typical->breakdown.parts[part];
        if (more_ns > 0 && more_ns >= extra_ns / SMALLEST_PART_ONE_IN)
            add_part(&text, part, slow, typical, more_ns);
    }
    add_line(&text, pass, slow, typical, extra_ns);
    step->text = profile_text(pass->profile, text.data);
    buffer_free(&text);
}

static int slowest_first(const void *left, const void *right) {
    const struct step *a = &((const struct slow_step *)left)->step;
    const struct step *b = &((const struct slow_step *)right)->step;
    int order = compare_i64(step_duration(b), step_duration(a));
    return order ? order : compare_i64(a->number, b->number);
}

static int earliest_first(const void *left, const void *right) {
    return compare_i64(((const struct slow_step *)left)->step.number,
                       ((const struct slow_step *)right)->step.number);
}

static void keep_if_among_slowest(struct loop *loop, const struct step *step) {
    if (loop->slow.count == NAMED_STEPS &&
        step_duration(step) <= step_duration(&array_last(&loop->slow)->step))
        return;
    loop->slow.count -= loop->slow.count == NAMED_STEPS;
    array_push(&loop->slow, (struct slow_step){*step});
    array_sort(&loop->slow, slowest_first);
}

/* The interval at which most slow steps follow the last or the last but one, so that a few other
 * slow steps do not hide it; or 0. Neighbours are one slow stretch. */
static int64_t period_of(const struct map *intervals, int64_t slow_count, int64_t steady_count) {
    int64_t period = 0, most = 0;
    for (size_t i = 0; i < intervals->capacity; i++) {
        const struct map_slot *slot = &intervals->slots[i];
        if (slot->used && slot->key > 1 &&
            (slot->value > most || (slot->value == most && slot->key < period))) {
            period = slot->key;
            most = slot->value;
        }
    }
    bool recurs = most + 1 >= FEWEST_RECURRENCES && 2 * (most + 1) > slow_count &&
                  2 * (most + 1) * period > steady_count;
    return recurs ? period : 0;
}

static void list_slow_steps(const struct steps *steps, struct loop *loop) {
    struct map intervals = {0};
    int64_t earlier[2] = {-1, -1}, end = loop->first_step + loop->step_count;
    struct step_cursor cursor = steps_from(steps, loop->first_step + loop->warm_up_count);
    for (struct step step; steps_next(&cursor, &step) && step.number < end;) {
        if (step.kind != STEP_SLOW)
            continue;
        loop->slow_count++;
        sum_add(&loop->slow_excess_ns,
                step_duration(&step) -
                    steps->blocks.items[steps_block_of(steps, step.number)].median_ns);
        keep_if_among_slowest(loop, &step);
        for (size_t i = 0; i < COUNT_OF(earlier); i++)
            if (earlier[i] >= 0 && (intervals.count < MOST_INTERVALS ||
                                    map_find(&intervals, step.number - earlier[i])))
                ++*map_put(&intervals, step.number - earlier[i]);
        earlier[1] = earlier[0];
        earlier[0] = step.number;
    }
    loop->slow_period = period_of(&intervals, loop->slow_count, loop_steady_count(loop));
    map_free(&intervals);
}

/* Of a few selected steps, the typical one may itself be slow. Then it is the steady step nearby
 * that is closest to the median there. */
static struct step usual_step(const struct steps *steps, const struct loop *loop) {
    struct step best = loop->typical;
    if (best.kind != STEP_SLOW)
        return best;
    int64_t median_ns = steps->blocks.items[steps_block_of(steps, best.number)].median_ns;
    struct step_cursor cursor = steps_from(steps, max_i64(best.number - NEARBY_STEPS, 0));
    for (struct step step;
         steps_next(&cursor, &step) && step.number <= loop->typical.number + NEARBY_STEPS;)
        if (step.kind == STEP_STEADY &&
            llabs(step_duration(&step) - median_ns) < llabs(step_duration(&best) - median_ns))
            best = step;
    return best;
}

/* The slowest are looked into first, for as many events as a loop's profile may walk. */
bool slow_steps_find(struct pass *pass, const struct steps *steps, struct loop *loop,
                     struct error *error) {
    static const struct collector *const no_more[] = {NULL};
    list_slow_steps(steps, loop);
    if (loop->slow.count == 0)
        return true;
    const struct step usual = usual_step(steps, loop);
    struct profile *typical = step_profile_new(pass, &usual, &usual, no_more, error);
    bool ok = typical != NULL;
    int64_t events = 0;
    array_for_each (slow, &loop->slow) {
        slow->text = "too many events to look into here: see diff --steps";
        slow->extra_work = UINT32_C(1) << DEED_COUNT;
        if (!ok || events > STEP_PROFILE_EVENTS)
            continue;
        events += step_profile_events(pass->trace, slow->step.start_ns, slow->step.end_ns);
        struct profile *own = step_profile_new(pass, &slow->step, &slow->step, no_more, error);
        ok = own != NULL;
        if (own)
            describe(pass, own, typical, slow);
        profile_free(own);
    }
    profile_free(typical);
    array_sort(&loop->slow, earliest_first);
    return ok;
}

char *slow_steps_cost_text(const struct loop *loop) {
    if (loop->step_count == 1)
        return xasprintf("It takes %s more than the steps around it",
                         units_duration(loop->slow_excess_ns).text);
    struct buffer text = {0};
    buffer_printf(&text, "%s slow step%s", units_count(loop->slow_count).text,
                  plural_s(loop->slow_count));
    if (loop->slow_period)
        buffer_printf(&text, ", most of them %s steps apart,", units_count(loop->slow_period).text);
    buffer_printf(&text, " add%s %s to the mean step", loop->slow_count == 1 ? "s" : "",
                  units_duration(loop->slow_excess_ns / loop_steady_count(loop)).text);
    return buffer_take(&text);
}
