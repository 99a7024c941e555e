#include "cli/reports.h"

#include "analysis/analysis.h"
#include "base/pattern.h"
#include "base/units.h"
#include "cli/run.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    PIPE_COLUMNS = 100,
    LARGEST_TOP = 100000000
};

const struct option_spec format_options[] = {
    {"format", 0, "FORMAT", "table|csv|json|markdown",
     "CSV and JSON carry full names and nanoseconds"},
    {0},
};

const struct option_spec scope_options[] = {
    {"filter", 0, "REGEX", NULL, "Only names that match"},
    {"within", 0, "REGEX", NULL, "Only work launched inside NVTX ranges that match"},
    {"range", 0, "FROM:TO", NULL, "Only this time of the run, as in 1.2s:1.5s"},
    {"steps", 0, "N|FROM:TO", NULL, "Only these steps, counted from 0, the last included"},
    {"window", 0, "N|last", NULL, "Only this window of the recording, counted from 0"},
    {"step-marker", 0, "REGEX", NULL, "The range or kernel that begins a step"},
    {0},
};

const struct option_spec top_options[] = {
    {"top", 0, "N", NULL, "Rows in each text table (5, or 8 for a whole run)"},
    {"full", 0, NULL, NULL, "All about the step, and the whole run too"},
    {0},
};

const struct option_spec ncu_options[] = {
    {"ncu", 0, "FILE", NULL, "Attach the metrics of an Nsight Compute file"},
    {0},
};

struct page reports_page(const struct invocation *call) {
    const char *name = option_value(call, "format");
    enum page_format format = PAGE_TEXT;
    if (text_equal(name, "csv") || text_equal(name, "json"))
        format = text_equal(name, "csv") ? PAGE_CSV : PAGE_JSON;
    struct winsize size;
    bool has_size = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    struct page page =
        page_on(stdout, format, has_size ? size.ws_col : PIPE_COLUMNS, call->charset);
    return text_equal(name, "markdown") ? page_of_markdown(stdout) : page;
}

static bool update_and_erase(void *context, const char *stage, int64_t done, int64_t total) {
    const struct invocation *call = context;
    bool goes_on = call->progress->update(call->progress->context, stage, done, total);
    command_end_progress(call);
    return goes_on;
}

const struct progress *reports_quiet_progress(const struct invocation *call,
                                              struct progress *quiet) {
    if (!call->progress || !isatty(STDOUT_FILENO))
        return call->progress;
    *quiet = (struct progress){update_and_erase, (void *)call};
    return quiet;
}

/* Either end may be left out. */
static bool parse_range(const char *text, struct scope *scope) {
    const char *colon = strchr(text, ':');
    if (!colon)
        return false;
    char *from = xstrndup(text, (size_t)(colon - text));
    *scope = (struct scope){.has_range = true, .from_ns = -TRACE_MAX_TIME, .to_ns = TRACE_MAX_TIME};
    bool ok = (!*from || units_parse_duration(from, &scope->from_ns)) &&
              (!colon[1] || units_parse_duration(colon + 1, &scope->to_ns));
    free(from);
    scope->from_ns = clamp_i64(scope->from_ns, -TRACE_MAX_TIME, TRACE_MAX_TIME);
    scope->to_ns = clamp_i64(scope->to_ns, -TRACE_MAX_TIME, TRACE_MAX_TIME);
    return ok && scope->from_ns < scope->to_ns;
}

/* Moves `text` past a step's number. If there is none, `number` stays as it is. */
static bool parse_step(const char **text, int64_t *number) {
    if (**text < '0' || **text > '9')
        return false;
    char *end = NULL;
    *number = strtoll(*text, &end, 10);
    *text = end;
    return true;
}

/* Either end may be left out. */
static bool read_steps(const struct invocation *call, struct scope *scope) {
    const char *given = option_value(call, "steps"), *text = given;
    if (!given)
        return true;
    scope->has_steps = true;
    bool has_number = parse_step(&text, &scope->first_step);
    scope->last_step = *text == ':' ? INT64_MAX : scope->first_step;
    if (*text == ':') {
        text++;
        has_number |= parse_step(&text, &scope->last_step);
    }
    if (!has_number || *text || scope->first_step > scope->last_step)
        command_misused(call, "--steps takes N, or FROM:TO in rising order, as in 10:19, not '%s'",
                        given);
    else if (scope->has_range)
        command_misused(call, "--steps and --range both select a time: give one of them");
    else
        return true;
    return false;
}

bool reports_read_window(const struct invocation *call, const char *given, struct scope *scope) {
    const char *text = given;
    scope->window = (struct scope_window){.is_set = given != NULL, .number = LAST_WINDOW};
    if (!given)
        return true;
    if (!text_equal(given, "last") && (!parse_step(&text, &scope->window.number) || *text))
        command_misused(call, "--window takes a number from 0, or last, not '%s'", given);
    else if (scope->has_range)
        command_misused(call, "--window and --range both select a time: give one of them");
    else
        return true;
    return false;
}

static bool read_pattern(const struct invocation *call, const char *name, const char **source) {
    *source = option_value(call, name);
    if (!*source)
        return true;
    struct error error = {0};
    struct pattern *pattern = pattern_compile(*source, PATTERN_SMART_CASE, &error);
    if (pattern)
        pattern_free(pattern);
    else
        command_misused(call, "--%s: %s", name, error.message);
    error_clear(&error);
    return pattern != NULL;
}

static int times_given(const struct invocation *call, const char *name) {
    int count = 0;
    array_for_each (option, &call->options)
        count += text_equal(option->spec->name, name);
    return count;
}

/* Someone who gives one twice means one for each side. */
static bool check_repeats(const struct invocation *call) {
    if (times_given(call, "window") > 1 && !text_equal(call->command->name, "diff")) {
        command_misused(call,
                        "only diff takes --window twice: cuview diff RUN --window A --window B");
        return false;
    }
    static const char *const names[] = {"range", "steps"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (times_given(call, names[i]) > 1)
            fprintf(stderr,
                    "cuview: warning: only the last --%s counts. To compare two parts of a run, "
                    "save each with cuview import\n",
                    names[i]);
    return true;
}

bool reports_read_options(const struct invocation *call, struct report_options *options) {
    *options = (struct report_options){.length.is_full = option_given(call, "full")};
    const char *range = option_value(call, "range");
    if (range && !parse_range(range, &options->scope)) {
        command_misused(call, "--range takes FROM:TO in rising order, as in 1.2s:1.5s, not '%s'",
                        range);
        return false;
    }
    const char *top = option_value(call, "top");
    char *end = NULL;
    long count = top ? strtol(top, &end, 10) : 0;
    if (top && (*end || count < 1)) {
        command_misused(call, "--top takes a number of rows, not '%s'", top);
        return false;
    }
    options->length.top = (size_t)min_i64(count, LARGEST_TOP);
    return check_repeats(call) && read_steps(call, &options->scope) &&
           reports_read_window(call, option_value(call, "window"), &options->scope) &&
           read_pattern(call, "step-marker", &options->scope.step_marker) &&
           read_pattern(call, "filter", &options->scope.filter) &&
           read_pattern(call, "within", &options->scope.within);
}

struct profile *reports_profile(const struct invocation *call, const char *path,
                                struct trace *trace, const struct scope *scope,
                                enum profile_detail detail, struct error *error) {
    return reports_profile_with(call, path, trace, scope, detail, NULL, error);
}

struct profile *reports_profile_with(const struct invocation *call, const char *path,
                                     struct trace *trace, const struct scope *scope,
                                     enum profile_detail detail, const struct collector *extra,
                                     struct error *error) {
    const struct run_info *run = trace_run(trace);
    struct profile *profile = NULL;
    if (scope->has_range && scope->from_ns > run->wall_ns && !run->has_no_timeline)
        error_set(error, "--range starts at %s, but the run ends at %s",
                  units_duration(scope->from_ns).text, units_duration(run->wall_ns).text);
    else
        profile = profile_get_with(trace, scope, detail, extra, call->progress, error);
    if (!profile)
        error_prefix(error, path);
    return profile;
}

static void say(const struct invocation *call, const char *level, const char *name,
                const char *text) {
    char *line = xasprintf("%s%s%s", name ? name : "", name ? ": " : "", text);
    char *safe = text_safe(line, call->charset);
    command_end_progress(call);
    fflush(stdout);
    fprintf(stderr, "cuview: %s: %s\n", level, safe);
    free(safe);
    free(line);
}

void reports_note(const struct invocation *call, const char *text) {
    say(call, "note", NULL, text);
}

void reports_warn(const struct invocation *call, const struct profile *profile, const char *name) {
    array_for_each (warning, &profile->warnings)
        say(call, "warning", name, *warning);
}

/* Where the events cannot be read, what the notes say is still told. */
void reports_warn_of_trace(const struct invocation *call, struct trace *trace, const char *name) {
    struct error error = {0};
    struct profile *profile = profile_get_lacks(trace, call->progress, &error);
    profile = profile ? profile : profile_new(trace, &(struct scope){0});
    array_for_each (remark, &profile->folder_notes)
        say(call, "note", name, *remark);
    reports_warn(call, profile, name);
    if (error.message)
        say(call, "warning", name, error.message);
    error_clear(&error);
    profile_free(profile);
}

struct measurements *reports_open_ncu(const struct invocation *call, const char *path,
                                      struct error *error) {
    struct trace *trace = run_open(path, call->progress, error);
    if (!trace)
        return NULL;
    struct measurements *measurements = measurements_new(trace, error);
    if (!measurements)
        error_prefix(error, path);
    trace_close(trace);
    return measurements;
}

bool reports_open(const struct invocation *call, struct opened_run *run, struct error *error) {
    *run = (struct opened_run){.trace = run_open(call->operands.items[0], call->progress, error)};
    if (!run->trace)
        return false;
    run->names = names_new(&run->trace, 1);
    const char *ncu = option_value(call, "ncu");
    if (ncu) {
        run->ncu = reports_open_ncu(call, ncu, error);
    } else if (trace_run(run->trace)->has_no_timeline) { /* it has metrics of its own */
        run->ncu = measurements_new(run->trace, error);
        error_clear(error);
    }
    run->input = (struct stats_input){{run->trace, NULL, run->names, 0}, run->ncu};
    return !ncu || run->ncu;
}

void reports_close(struct opened_run *run) {
    measurements_free(run->ncu);
    names_free(run->names);
    profile_free(run->profile);
    if (run->trace)
        trace_close(run->trace);
}
