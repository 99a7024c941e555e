/* `cuview diff`: compares two runs, or repeats of them, and applies the gate. */
#include "analysis/diff/compare.h"
#include "analysis/math/sums.h"
#include "cli/gate.h"
#include "cli/reports.h"
#include "cli/run.h"
#include "report/comparison.h"

#include <string.h>

struct job {
    struct report_options options;
    struct diff_request request;
    double gate; /* a fraction; NAN for none */
    ARRAY(const char *) pairs;
    ARRAY(const char *) windows; /* as given: one for both sides, or one for each */
    struct scope scopes[SIDE_COUNT];
    ARRAY(struct trace *) traces;
    ARRAY(struct profile *) profiles;
};

/* Leaves `fraction` alone if the option is not given. */
static bool read_percent(const struct invocation *call, const char *name, double *fraction) {
    const char *text = option_value(call, name);
    if (!text)
        return true;
    char *end = NULL;
    *fraction = strtod(text, &end) / 100;
    if (end > text && (!*end || strcmp(end, "%") == 0) && isfinite(*fraction) && *fraction >= 0)
        return true;
    command_misused(call, "--%s takes a percentage, as in 5, not '%s'", name, text);
    return false;
}

static bool read_sides(const struct invocation *call, struct job *job) {
    size_t all = call->operands.count;
    array_for_each (option, &call->options)
        if (strcmp(option->spec->name, "window") == 0)
            array_push(&job->windows, option->value);
    bool is_of_windows = all == 1 && job->windows.count > 1;
    job->request.is_within_run = all == 1 && !is_of_windows && option_given(call, "steps");
    all += job->request.is_within_run || is_of_windows;
    size_t of_a = all == 2 ? 1 : 0;
    int dividers = 0;
    array_for_each (option, &call->options) {
        if (strcmp(option->spec->name, "vs") == 0)
            of_a = dividers++ ? 0 : option->operands_before;
        else if (strcmp(option->spec->name, "pair") == 0)
            array_push(&job->pairs, option->value);
    }
    job->request.run_count[SIDE_A] = of_a;
    job->request.run_count[SIDE_B] = all - of_a;
    if (of_a == 0 || of_a == all)
        command_misused(call, "give two runs, repeated runs as A1 A2... --vs B1 B2..., or one run "
                              "with --steps or with --window twice");
    return of_a > 0 && of_a < all;
}

static bool read_scopes(const struct invocation *call, struct job *job) {
    job->scopes[SIDE_A] = job->scopes[SIDE_B] = job->options.scope;
    if (job->windows.count <= SIDE_COUNT)
        return job->windows.count < SIDE_COUNT ||
               reports_read_window(call, job->windows.items[SIDE_A], &job->scopes[SIDE_A]);
    command_misused(call, "give --window once for both sides, or twice: for A and for B");
    return false;
}

static bool read_job(const struct invocation *call, struct job *job) {
    job->gate = NAN;
    job->request.threshold = DIFF_DEFAULT_THRESHOLD;
    if (!read_sides(call, job) || !reports_read_options(call, &job->options) ||
        !read_scopes(call, job) || !read_percent(call, "threshold", &job->request.threshold) ||
        !read_percent(call, "fail-if-slower", &job->gate))
        return false;
    array_for_each (pair, &job->pairs) {
        if (!strchr(*pair, '=')) {
            command_misused(call, "--pair takes REGEX=REGEX, not '%s'", *pair);
            return false;
        }
    }
    bool has_idle_gate = option_given(call, "gate") && isnan(job->gate);
    if (has_idle_gate)
        command_misused(call, "--gate chooses what --fail-if-slower looks at, so give that too");
    return !has_idle_gate;
}

/* With one run, both sides are of it. */
static const char *path_of(const struct invocation *call, size_t run) {
    return call->operands.items[run < call->operands.count ? run : 0];
}

static bool select_typical_step(const struct invocation *call, struct trace *trace,
                                struct scope *scope, struct error *error) {
    struct profile *whole =
        reports_profile(call, path_of(call, 0), trace,
                        &(struct scope){.step_marker = scope->step_marker, .window = scope->window},
                        PROFILE_OVERVIEW, error);
    if (whole && whole->loop)
        scope->first_step = scope->last_step = whole->loop->typical.number;
    profile_free(whole);
    return whole != NULL;
}

static struct diff *compare(const struct invocation *call, struct job *job, struct error *error) {
    for (size_t run = 0; run < request_runs(&job->request); run++) {
        struct trace *trace = run < call->operands.count
                                  ? run_open(path_of(call, run), call->progress, error)
                                  : trace_clone(job->traces.items[0], error);
        if (!trace)
            return NULL;
        array_push(&job->traces, trace);
    }
    job->request.names = names_new(job->traces.items, job->traces.count);
    for (size_t run = 0; run < job->traces.count; run++) {
        struct trace *trace = job->traces.items[run];
        struct scope scope = job->scopes[request_side(&job->request, run)];
        scope.names = job->request.names;
        scope.run = run;
        if (job->request.is_within_run && run == 0 &&
            !select_typical_step(call, trace, &scope, error))
            return NULL;
        struct profile *profile =
            reports_profile(call, path_of(call, run), trace, &scope, PROFILE_ROWS, error);
        if (!profile)
            return NULL;
        array_push(&job->profiles, profile);
    }
    job->request.profiles = job->profiles.items;
    job->request.traces = job->traces.items;
    job->request.pairs = job->pairs.items;
    job->request.pair_count = job->pairs.count;
    return diff_new(&job->request, error);
}

static char *runs_title(const struct invocation *call, const struct job *job, const char *path,
                        size_t first, size_t count) {
    const struct scope *scope = &job->profiles.items[first]->scope;
    if (job->request.is_within_run && first == 0)
        return xasprintf("the typical step %lld of %s", (long long)scope->first_step, path);
    if (job->request.is_within_run)
        return xasprintf("step%s %s of %s", scope->last_step > scope->first_step ? "s" : "",
                         option_value(call, "steps"), path);
    return count == 1 ? xstrdup(path) : xasprintf("%s and %zu more", path, count - 1);
}

static char *side_title(const struct invocation *call, const struct job *job, size_t first,
                        size_t count) {
    const struct scope_window *window = &job->profiles.items[first]->scope.window;
    char *run = window->is_set ? xasprintf("window %lld of %s", (long long)window->number,
                                           path_of(call, first))
                               : xstrdup(path_of(call, first));
    char *title = runs_title(call, job, run, first, count);
    free(run);
    return title;
}

static void print_diff(const struct invocation *call, const struct job *job,
                       const struct diff *diff) {
    struct comparison_input input = {.diff = diff,
                                     .length = job->options.length,
                                     .is_within_run = job->request.is_within_run,
                                     .has_pairs = job->pairs.count > 0};
    char *titles[SIDE_COUNT];
    for (int side = 0; side < SIDE_COUNT; side++) {
        size_t first = side == SIDE_A ? 0 : diff->run_count[SIDE_A];
        input.titles[side] = titles[side] = side_title(call, job, first, diff->run_count[side]);
        input.runs[side] = (struct report_run){job->traces.items[first], diff->first[side],
                                               job->request.names, first};
    }
    struct page page = reports_page(call);
    command_end_progress(call);
    comparison_print(&page, &input);
    fflush(stdout);
    for (size_t run = 0; page.format == PAGE_CSV && run < call->operands.count; run++)
        reports_warn(call, job->profiles.items[run], path_of(call, run));
    free(titles[SIDE_A]);
    free(titles[SIDE_B]);
}

static int run_job(const struct invocation *call, struct job *job) {
    struct error error = {0};
    struct diff *diff = compare(call, job, &error);
    if (!diff)
        return command_failed(call, &error);
    print_diff(call, job, diff);
    int status = isnan(job->gate) ? EXIT_DONE : gate_apply(call, job->gate, diff);
    diff_free(diff);
    return status;
}

static int run_diff(const struct invocation *call) {
    struct job job = {0};
    int status = read_job(call, &job) ? run_job(call, &job) : EXIT_USAGE;
    names_free(job.request.names);
    array_for_each (profile, &job.profiles)
        profile_free(*profile);
    array_for_each (trace, &job.traces)
        trace_close(*trace);
    array_free(&job.profiles);
    array_free(&job.traces);
    array_free(&job.pairs);
    array_free(&job.windows);
    return status;
}

static const struct option_spec options[] = {
    {"vs", 0, NULL, NULL, "Divides repeated runs of A from those of B"},
    {"threshold", 0, "PERCENT", NULL, "The smallest change that counts (2)"},
    {"pair", 0, "REGEX=REGEX", NULL, "Say which kernels of A became which of B; may repeat"},
    {"fail-if-slower", 0, "PERCENT", NULL, "Exit with 3 if B is this much slower"},
    {"gate", 0, "WHAT", "active|wall|step", "What --fail-if-slower looks at"},
    {0},
};

const struct command diff_command = {
    .name = "diff",
    .operands = "A B | A1 A2... --vs B1 B2... | RUN",
    .summary = "Say what changed between two runs, and what is only noise",
    .details = "Where both runs have a loop, it leads with the step. With one run and --steps, it "
               "compares those steps with a typical one. With --window twice, A is the first "
               "window and B the second. A change is slower, faster, same or "
               "unsure. With repeated runs, the spread between them decides.\n\n"
               "--fail-if-slower looks at the active span, from first to last GPU work, or at what "
               "--filter, --range, --within, --window or --steps selects. With --gate step it "
               "looks at the "
               "mean steady step, and passes what may be noise.",
    .options = {options, format_options, scope_options, top_options},
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run_diff,
};
