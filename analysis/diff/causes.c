#include "analysis/diff/causes.h"

#include "base/units.h"

/* The cause that moved most the way that its part did, if that is much of the change. */
static const struct diff_cause *main_cause(const struct diff_part *part, bool adds_up) {
    array_for_each (entry, &part->causes) {
        enum cause_kind kind = entry->cause->kind;
        if (cause_adds_up(kind) != adds_up || (entry->delta_ns < 0) != (part->time.delta_ns < 0))
            continue;
        bool says_much = kind != CAUSE_HOST && kind != CAUSE_REST;
        return says_much && llabs(entry->delta_ns) > llabs(part->time.delta_ns) / 3 ? entry : NULL;
    }
    return NULL;
}

const struct diff_cause *diff_main_cause(const struct diff_part *part) {
    return main_cause(part, true);
}

/* The line at which much of an idle part's change lies. */
struct main_line {
    const char *place; /* NULL if there is none */
    bool is_most, is_before;
};

/* The time in the code before a line is in no CUDA call. */
static int64_t idle_ns_of(const struct code_figures *figures, enum part part) {
    return figures->times[WEIGHT_IDLE].ns - (part == PART_IDLE_API ? figures->before_ns : 0);
}

/* Lines have the idle time of both idle parts together, so only what the other part cannot hold
 * counts. */
static struct main_line main_line(const struct diff *diff, enum part part) {
    struct main_line line = {0};
    if (part != PART_IDLE_API && part != PART_IDLE_HOST)
        return line;
    int64_t delta_ns = diff->parts[part].time.delta_ns, sign = delta_ns < 0 ? -1 : 1;
    enum part other = part == PART_IDLE_API ? PART_IDLE_HOST : PART_IDLE_API;
    int64_t other_ns = max_i64(sign * diff->parts[other].time.delta_ns, 0);
    int64_t most_ns = llabs(delta_ns) / 3;
    array_for_each (row, &diff->lines.list) {
        const struct code_figures *a = &row->of[SIDE_A], *b = &row->of[SIDE_B];
        const struct code_figures *shown = b->is_there ? b : a;
        int64_t ns = sign * (idle_ns_of(b, part) - idle_ns_of(a, part)) - other_ns;
        if (!shown->file || ns <= most_ns)
            continue;
        most_ns = ns;
        line = (struct main_line){shown->place, ns > llabs(delta_ns) / 2,
                                  part == PART_IDLE_HOST && code_row_changed_before(row)};
    }
    return line;
}

/* A line says more than a sampled function, which is often the interpreter's or has no name. But
 * the function says more than that the time lies before a line. */
static bool line_says_more(struct main_line line, const struct diff_cause *detail) {
    return line.place && (!detail || (detail->cause->kind == CAUSE_FUNCTION && !line.is_before));
}

static char *describe_line(struct main_line line) {
    return xasprintf("%s %s", line.is_before ? "in code before" : "at", line.place);
}

/* A kernel that was replaced explains nothing by its absence. */
static bool is_replaced(const struct diff_cause *entry) {
    return entry->cause->kind == CAUSE_GPU_WORK && (!entry->ns[SIDE_A] || !entry->ns[SIDE_B]);
}

static char *remark_on(const struct diff *diff, enum part part) {
    const struct diff_part *of = &diff->parts[part];
    if (part == PART_KERNELS && diff->pairings.count == 1 &&
        of->time.change.verdict == VERDICT_SAME) {
        size_t before = diff->pairings.items[0].rows[SIDE_A].count;
        size_t after = diff->pairings.items[0].rows[SIDE_B].count;
        if (before != after)
            return xasprintf("%zu kernel%s became %zu", before, plural_s(before), after);
    }
    if (of->time.change.verdict == VERDICT_SAME)
        return NULL;
    if (of->time.change.doubt)
        return xstrdup("may be noise");
    const struct diff_cause *entry = main_cause(of, true);
    const struct diff_cause *detail = main_cause(of, false);
    struct main_line line = main_line(diff, part);
    if (!entry && line_says_more(line, detail))
        return describe_line(line);
    entry = entry ? entry : detail;
    return entry && !is_replaced(entry) ? cause_describe(entry->cause) : NULL;
}

void diff_add_causes(struct buffer *text, const struct diff *diff, enum part part) {
    const struct diff_part *of = &diff->parts[part];
    const struct diff_cause *entry = main_cause(of, true);
    const struct diff_cause *detail = main_cause(of, false);
    if (entry && !is_replaced(entry)) {
        char *words = cause_describe(entry->cause);
        bool is_most = llabs(entry->delta_ns) > llabs(of->time.delta_ns) / 2;
        bool is_queued = entry->cause->kind == CAUSE_QUEUED;
        buffer_printf(text, ", %s %s%s", is_most ? "mostly" : "much of it",
                      entry->cause->kind == CAUSE_RANGE || is_queued ? "" : "in ",
                      is_queued ? "with work queued but not started" : words);
        free(words);
    }
    struct main_line line = main_line(diff, part);
    if (line_says_more(line, detail)) {
        char *words = describe_line(line);
        buffer_printf(text, ", %s%s", !line.is_most ? "partly " : entry ? "" : "mostly ", words);
        free(words);
    } else if (detail) {
        char *words = cause_describe(detail->cause);
        bool is_most = llabs(detail->delta_ns) > llabs(of->time.delta_ns) / 2;
        buffer_printf(text, ", %sin %s", is_most ? "" : "partly ", words);
        free(words);
    }
}

void diff_remark_on_parts(struct diff *diff) {
    for (enum part part = 0; part < PART_COUNT; part++)
        diff->parts[part].remark = diff_keep(diff, remark_on(diff, part));
}
