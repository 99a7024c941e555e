#include "analysis/pass/check_host.h"

#include "analysis/names/frames.h"
#include "analysis/pass/draft.h"
#include "analysis/pass/idle_habits.h"

enum {
    FEWEST_SAMPLES = 5, /* a function with fewer may have been hit by chance */
    QUICKEST_CONTEXT_NS = 1000000,
};

/* A cause also counts idle time with work already queued, so it may exceed `whole_ns`. */
static void add_cause(const struct pass *pass, struct buffer *text, const char *lead,
                      const struct cause *cause, int64_t whole_ns) {
    char *words = cause_describe(cause);
    buffer_printf(
        text, "%s%s (%s)", lead, words,
        units_duration(profile_per_step_ns(pass->profile, min_i64(cause->ns, whole_ns))).text);
    free(words);
}

static bool has_row_of(const struct profile *profile, enum event_kind kind) {
    array_for_each (row, &profile->rows)
        if (row->kind == kind)
            return true;
    return false;
}

/* No program reaches its first GPU work without making a context, which is slow. */
static bool start_is_unseen(const struct profile *profile) {
    int64_t cuda_ns = 0;
    array_for_each (cause, &profile->causes[PART_STARTUP])
        if (cause->kind == CAUSE_CALL || cause->kind == CAUSE_SETUP ||
            cause->kind == CAUSE_OVERHEAD)
            sum_add(&cuda_ns, cause->ns);
    return cuda_ns < QUICKEST_CONTEXT_NS && has_row_of(profile, EVENT_API) &&
           !scope_limits_time(&profile->scope);
}

static void check_startup(struct pass *pass) {
    const struct profile *profile = pass->profile;
    int64_t ns = profile->breakdown.parts[PART_STARTUP];
    if (profile->run.wall_is_guessed)
        return;
    struct buffer text = {0};
    buffer_printf(&text, "%s, %.0f%% of the run, passes before the first GPU work",
                  units_duration(ns).text, percent_of(ns, breakdown_wall(&profile->breakdown)));
    int named = 0;
    bool is_unseen = start_is_unseen(profile);
    array_for_each (cause, &profile->causes[PART_STARTUP])
        if (cause_adds_up(cause->kind) && cause->ns >= ns / 10 && named < 3 && !is_unseen)
            add_cause(pass, &text, named++ ? ", " : ": ", cause, ns);
    buffer_add_text(&text, is_unseen ? " that was recorded. CUDA's own set-up is not in it, so the "
                                       "recording may lack that stretch."
                                     : ".");
    draft_report(
        pass,
        &(struct draft){"startup",
                        "Start-up dominates",
                        "Judge changes by the active span, or give each run more work to do.",
                        {.ns = ns, .evidence = {0, max_i64(profile->first_gpu_ns, 0), 0}},
                        .is_of_wall_time = true},
        buffer_take(&text));
}

/* The GPU's idle time in host code, and what that code was. */
struct host_time {
    int64_t ns;
    struct cause_list causes; /* owned; the largest first */
};

static void merge_cause(struct cause_list *causes, const struct cause *cause) {
    array_for_each (known, causes) {
        if (known->kind == cause->kind && known->key == cause->key) {
            sum_add(&known->ns, cause->ns);
            return;
        }
    }
    array_push(causes, *cause);
}

static int largest_first(const void *left, const void *right) {
    const struct cause *a = left, *b = right;
    return a->ns != b->ns ? compare_i64(b->ns, a->ns) : strcmp(a->name, b->name);
}

/* A step may begin before the run's first GPU work or end after its last, and its split counts that
 * as host code too. */
static struct host_time host_time_of(const struct profile *profile) {
    struct host_time time = {profile_starved_ns(profile, PART_IDLE_HOST)};
    array_for_each (cause, &profile->causes[PART_IDLE_HOST])
        array_push(&time.causes, *cause);
    static const enum part ends[] = {PART_STARTUP, PART_SHUTDOWN};
    for (size_t i = 0; profile->step_count && i < COUNT_OF(ends); i++) {
        array_for_each (cause, &profile->causes[ends[i]]) {
            if (cause->kind != CAUSE_RANGE && cause->kind != CAUSE_HOST)
                continue;
            sum_add(&time.ns, cause->ns);
            merge_cause(&time.causes, cause);
        }
    }
    array_sort(&time.causes, largest_first);
    return time;
}

static bool is_chance(const struct profile *profile, const struct cause *cause) {
    const struct row *row =
        cause->kind == CAUSE_FUNCTION ? profile_find_row(profile, cause->key) : NULL;
    return row && (double)cause->ns < FEWEST_SAMPLES * row->time.median;
}

/* Drops the causes that are not to be blamed, and returns how much of the time is in MPI. Its calls
 * and the samples inside them are the same time. */
static int64_t weed_causes(struct pass *pass, struct cause_list *causes) {
    int64_t mpi_ns[2] = {0, 0};
    size_t kept = 0;
    array_for_each (cause, causes) {
        if (draft_facts_of(pass, cause)->is_communication)
            sum_add(&mpi_ns[cause_adds_up(cause->kind)], cause->ns);
        else if (!is_chance(pass->profile, cause))
            causes->items[kept++] = *cause;
    }
    causes->count = kept;
    return max_i64(mpi_ns[0], mpi_ns[1]);
}

/* A function adds nothing to a line if the line's words name it, or if it is the interpreter's. */
static bool adds_to_line(struct pass *pass, const struct cause *detail, const struct cause *line) {
    const struct event_type *type = draft_facts_of(pass, detail)->type;
    return !(line->context && strstr(line->context, detail->name)) &&
           !(type && type->kind == EVENT_SAMPLE && module_is_interpreter(type->domain));
}

/* These four end the text's first sentence or add another, and return the advice. */
static const char *blame_mpi(struct pass *pass, struct buffer *text, int64_t mpi_ns) {
    buffer_printf(text, ", mostly in MPI (%s).",
                  units_duration(profile_per_step_ns(pass->profile, mpi_ns)).text);
    return "Record MPI's calls, as `cuview record` does, to tell sending from waiting for a late "
           "rank.";
}

static const char *blame_line(struct pass *pass, struct buffer *text, const struct host_time *time,
                              const struct cause *line, const struct cause *detail) {
    add_cause(pass, text, line->ns >= time->ns / 2 ? ", mostly " : ", partly ", line, time->ns);
    if (line->context)
        buffer_printf(text, " %s", line->context);
    if (detail && adds_to_line(pass, detail, line))
        add_cause(pass, text, ". Much of the time is in ", detail, time->ns);
    buffer_add_char(text, '.');
    return line->kind == CAUSE_BETWEEN && !has_row_of(pass->profile, EVENT_SAMPLE)
               ? "See what runs there with `cuview record --sample`, and overlap it with GPU work."
               : "Do less of that work, or queue the next GPU work before it so that the two "
                 "overlap.";
}

static const char *blame_code(struct pass *pass, struct buffer *text,
                              const struct host_time *time) {
    const struct cause *largest = cause_largest(&time->causes, true);
    const struct cause *detail = cause_largest(&time->causes, false);
    const struct cause *line = cause_largest_line(&time->causes);
    bool has_line = line && line->ns >= time->ns / 5;
    bool has_range = largest && largest->kind == CAUSE_RANGE && largest->ns >= time->ns / 10;
    bool has_detail = detail && detail->ns >= time->ns / 10;
    if (has_line && (!has_range || line->ns >= largest->ns / 2))
        return blame_line(pass, text, time, line, has_detail ? detail : NULL);
    if (has_range)
        add_cause(pass, text, largest->ns >= time->ns / 2 ? ", mostly " : ", partly ", largest,
                  time->ns);
    if (has_detail)
        add_cause(pass, text, has_range || detail->ns >= time->ns / 2 ? ", in " : ", partly in ",
                  detail, time->ns);
    buffer_add_char(text, '.');
    if (has_range || has_detail)
        return "Do less of that work, or queue the next GPU work before it so that the two "
               "overlap.";
    if (line)
        return "No one line stands out: launch fewer and larger kernels, or queue work further "
               "ahead.";
    if (largest && largest->kind == CAUSE_RANGE)
        return "No one range stands out: launch fewer and larger kernels, or queue work further "
               "ahead.";
    return has_row_of(pass->profile, EVENT_SAMPLE)
               ? "Mark the parts of that code with NVTX ranges, and overlap it with GPU work."
               : "Find that code with NVTX ranges or `cuview record --sample`, and overlap it with "
                 "GPU work.";
}

/* NULL unless one pause is most of the active span. In a loop, that makes a slow step. */
static const char *blame_pause(const struct profile *profile, struct buffer *text,
                               const struct host_time *time) {
    const struct cause *largest = cause_largest(&time->causes, true);
    if (!largest || profile->step_count ||
        !breakdown_one_long_pause(&profile->breakdown, &time->causes))
        return NULL;
    buffer_printf(text, " One pause, at %s, is %s of that.",
                  units_duration(largest->longest.start_ns).text,
                  units_duration(largest->longest.end_ns - largest->longest.start_ns).text);
    return "If that pause is set-up, judge the rest alone with --range or --within.";
}

/* Plain CUDA has no such lines, and is spared the look at its gaps. */
static const char *advice_on_code(struct pass *pass, const struct host_time *time,
                                  struct evidence evidence, const char *general) {
    if (usage_framework_at(pass, evidence.event) == FRAMEWORK_CUDA)
        return general;
    return advice_on(pass, idle_habit(pass, &time->causes, time->ns), evidence, general);
}

static void check_starved(struct pass *pass) {
    const struct profile *profile = pass->profile;
    struct host_time time = host_time_of(profile);
    const struct cause *largest = cause_largest(&time.causes, true);
    struct evidence evidence =
        largest ? largest->longest
                : (struct evidence){profile->first_gpu_ns, profile->last_gpu_ns, 0};
    struct buffer text = {0};
    buffer_printf(&text, "%s is idle for %s (%.0f%%) while host code runs", draft_gpu(pass),
                  draft_cost(pass, time.ns).text, percent_of(time.ns, draft_span_ns(pass)));
    int64_t mpi_ns = min_i64(weed_causes(pass, &time.causes), time.ns);
    const char *advice = mpi_ns > time.ns / 2 ? blame_mpi(pass, &text, mpi_ns)
                                              : advice_on_code(pass, &time, evidence,
                                                               blame_code(pass, &text, &time));
    const char *pause_advice = blame_pause(profile, &text, &time);
    int64_t together_ns = profile->breakdown.parts[PART_IDLE_HOST];
    if (profile->devices.count && together_ns < time.ns - time.ns / 20)
        buffer_printf(&text, " All GPUs are idle in host code at once for %s.",
                      draft_cost(pass, together_ns).text);
    draft_report(pass,
                 &(struct draft){"gpu-starved",
                                 "GPU idle in host code",
                                 pause_advice ? pause_advice : advice,
                                 {.ns = time.ns, .evidence = evidence},
                                 .is_told_otherwise =
                                     mpi_ns > time.ns / 2 && profile->communication.rows.count,
                                 .names_its_code = true},
                 buffer_take(&text));
    array_free(&time.causes);
}

static void check_overhead(struct pass *pass) {
    const struct symptom *symptom = &draft_symptoms(pass)->overhead;
    draft_report(
        pass,
        &(struct draft){
            "profiler-overhead", "Profiler overhead",
            "That time is not the program's own. Record less, or time it without the profiler.",
            *symptom},
        xasprintf("The GPU is idle for %s while the profiler holds up the thread that feeds it.",
                  draft_cost(pass, symptom->ns).text));
}

void check_host(struct pass *pass) {
    if (pass->profile->first_gpu_ns == UNKNOWN)
        return;
    check_startup(pass);
    check_starved(pass);
    check_overhead(pass);
}
