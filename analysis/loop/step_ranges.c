#include "analysis/loop/step_ranges.h"

#include "analysis/loop/cut.h"

#include <string.h>

/* The outermost ranges of one canonical name that hold any launch. */
struct family {
    int64_t count, launches;
    int64_t first, end; /* the launches from the start of the first to the end of the last */
    int64_t reach_ns;
    bool is_library; /* in a named domain */
};

struct family_list {
    struct family *items; /* by row */
    size_t count, capacity;
};

static struct scan *scan_ranges(struct pass *pass, uint32_t process, const bool *types) {
    const struct scope whole = scope_of_loop(&pass->request.scope);
    struct scan_filter filter = scope_scan(&whole, LANE_BIT(LANE_RANGES) | LANE_BIT(LANE_SPANS));
    filter.process = process;
    filter.types = types;
    return scan_open(pass->trace, &filter, SCAN_BY_TIME);
}

static struct family_list gather_families(struct pass *pass, struct sequence *sequence) {
    uint32_t count = trace_counts(pass->trace)->types;
    bool *types = xcalloc((size_t)count + 1, sizeof *types);
    for (uint32_t id = 1; id <= count; id++) {
        const struct event_type *type = trace_type_outline(pass->trace, id);
        types[id] = type->kind == EVENT_RANGE &&
                    (type->style == RANGE_PUSH_POP || type->style == RANGE_START_END);
    }
    struct family_list families = {0};
    struct scan *scan = scan_ranges(pass, sequence->process, types);
    int64_t first = 0;
    for (const struct event *range; (range = scan_next(scan));) {
        const struct type_facts *facts = catalog_facts(pass->catalog, range->type);
        array_extend(&families, (size_t)facts->row + 1);
        struct family *family = &families.items[facts->row];
        if (family->count && range->start_ns < family->reach_ns)
            continue;
        first = sequence_seek(sequence, first, range->start_ns);
        int64_t end = sequence_seek(sequence, first, range->end_ns);
        if (end == first)
            continue;
        family->first = family->count++ ? family->first : first;
        family->end = end;
        family->launches += end - first;
        family->reach_ns = range->end_ns;
        family->is_library = facts->type->domain != NULL;
    }
    scan_close(scan);
    free(types);
    return families;
}

/* As "step 7", "ProfilerStep#7" and "train_iteration" do, and "Optimizer.step" seems to. */
static bool says_step(const char *name) {
    return strcasestr(name, "step") || strcasestr(name, "iter");
}

/* The share of the loop's launches that lie from the family's first range to its last. */
static double share_of_loop(const struct family *family, const struct sequence *sequence,
                            const struct repeat *loop) {
    int64_t first = loop ? loop->first : 0, end = loop ? loop->last + 1 : sequence->count;
    return percent_of(min_i64(end, family->end) - max_i64(first, family->first), end - first) / 100;
}

/* How well the family serves as steps; 0 if it does not. */
static int rank_of(const struct family *family, const char *name, const struct sequence *sequence,
                   const struct found_loop *loop) {
    const struct repeat *step = loop->step;
    double held = percent_of(family->launches, family->end - family->first) / 100;
    if (family->count == 0 || held <= 0.5 || share_of_loop(family, sequence, step) <= 0.5)
        return 0;
    double period = (double)(family->end - family->first) / (double)family->count;
    double steps_in_each = step ? period / repeat_period(step) : 1;
    bool is_numbered = strchr(name, '#') != NULL;
    if (says_step(name) && (is_numbered || family->count > 1))
        return steps_in_each > 0.67 && steps_in_each < 1.5 ? 4 : 3;
    if (held < 0.8 || family->is_library || steps_in_each < 0.67)
        return 0; /* a phase of each step, a library's call, or a layer */
    if (step && steps_in_each < 1.5)
        return 2;
    bool holds_whole_steps = step && !repeat_is_plain(step) && steps_in_each >= 10; /* an epoch */
    return family->count >= (step ? 3 : 2) && !holds_whole_steps;
}

bool step_ranges_choose(struct pass *pass, struct sequence *sequence, const struct found_loop *loop,
                        uint32_t *row) {
    struct family_list families = gather_families(pass, sequence);
    int best_rank = 0;
    for (uint32_t i = 0; i < families.count; i++) {
        const struct family *family = &families.items[i], *best = &families.items[*row];
        int rank = rank_of(family, pass->catalog->rows.items[i].name, sequence, loop);
        bool is_better = rank > best_rank ||
                         (rank && rank == best_rank &&
                          (family->launches > best->launches ||
                           (family->launches == best->launches && family->count > best->count)));
        *row = is_better ? i : *row;
        best_rank = is_better ? rank : best_rank;
    }
    array_free(&families);
    return best_rank > 0;
}

/* Where the GPU keeps up, a step begins with its range; where it lags, when it has done the last.
 */
static int64_t start_time(struct sequence *sequence, int64_t previous, int64_t first,
                          int64_t range_ns) {
    int64_t start_ns = max_i64(range_ns, cut_reach_of(sequence, previous, first));
    int64_t last_ns = cut_reach_of(sequence, max_i64(previous, first - 1), first);
    return first < sequence->count
               ? max_i64(min_i64(start_ns, sequence_at(sequence, first).start_ns), last_ns)
               : start_ns;
}

/* A recording may begin with work that was launched before it. That has no call, and so has its own
 * start as the time of one. It is of no range, unless no work has a call. */
static int64_t first_with_call(struct sequence *sequence) {
    for (int64_t index = 0; index < sequence->count; index++) {
        struct launch launch = sequence_at(sequence, index);
        if (launch.call_ns != launch.start_ns)
            return index;
    }
    return 0;
}

/* Only by the ranges that lie clear of the ends of `inside`, if that is set. */
static void cut_inside(struct pass *pass, struct sequence *sequence, const bool *types,
                       const struct scope_window *inside, struct steps *steps) {
    struct scan *scan = scan_ranges(pass, sequence->process, types);
    int64_t first = -1, end = first_with_call(sequence),
            reach_ns = REACHES_NOTHING; /* of the step at hand */
    for (const struct event *range; (range = scan_next(scan));) {
        if (range->start_ns < reach_ns || (inside->is_set && (range->start_ns <= inside->from_ns ||
                                                              range->end_ns >= inside->to_ns)))
            continue;
        int64_t next = sequence_seek(sequence, end, range->start_ns);
        int64_t next_end = sequence_seek(sequence, next, range->end_ns);
        /* Where the GPU lags, the last range's work may lie beyond the window. */
        if (next_end == next || (inside->is_set && next_end == sequence->count && first >= 0))
            continue;
        if (first < 0)
            steps_begin(steps, start_time(sequence, next - 1, next, range->start_ns));
        else
            steps_add(steps, start_time(sequence, first, next, range->start_ns));
        first = next;
        end = next_end;
        reach_ns = range->end_ns;
    }
    if (first >= 0)
        steps_add(steps, max_i64(reach_ns, cut_reach_of(sequence, first, end)));
    scan_close(scan);
}

/* A range at a window's edge may be a piece of a step. But where there are no others, it is what
 * opened the window. */
void step_ranges_cut(struct pass *pass, struct sequence *sequence, const bool *types,
                     struct steps *steps) {
    struct scope_window window = sequence_window(pass);
    cut_inside(pass, sequence, types, &window, steps);
    if (window.is_set && steps->count == 0)
        cut_inside(pass, sequence, types, &(struct scope_window){0}, steps);
}
