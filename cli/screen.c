/* The options, settings and runs that `view` and `snapshot` both set up. */
#include "cli/screen.h"

#include "analysis/analysis.h"
#include "base/file.h"
#include "base/units.h"
#include "capture/trigger.h"
#include "cli/follow.h"
#include "cli/reports.h"
#include "cli/run.h"

#include "tui/panels/list.h"
#include <string.h>

const struct option_spec screen_options[] = {
    {"theme", 0, "NAME", NULL,
     "One of dark, light, colour-blind-safe, 16-colour and mono, or your own"},
    {"ascii", 0, NULL, NULL, "Draw with ASCII characters only"},
    {"ncu", 0, "FILE", NULL, "Show Nsight Compute's figures; give it twice for one file a run"},
    {NULL},
};

static int load_settings(const struct invocation *call, struct settings *settings) {
    struct error error = {0};
    char *folder = path_user_folder("XDG_CONFIG_HOME", ".config");
    bool ok = settings_load(settings, panel_list_action, folder, &error);
    free(folder);
    if (!ok)
        return command_failed(call, &error);
    settings->ascii |= option_given(call, "ascii");
    const char *theme = option_value(call, "theme");
    if (theme)
        settings->theme = themes_find(&settings->themes, theme, &error);
    if (!theme || settings->theme >= 0)
        return EXIT_DONE;
    if (strchr(theme, '/') || text_ends_with(theme, ".ini"))
        return command_failed(call, &error);
    int status = command_misused(call, "%s", error.message);
    error_clear(&error);
    return status;
}

static int load_measurements(const struct invocation *call, struct screen_setup *setup) {
    size_t count = 0;
    array_for_each (option, &call->options) {
        if (strcmp(option->spec->name, "ncu") != 0)
            continue;
        if (count == call->operands.count)
            return command_misused(call, "--ncu is given more often than there are runs");
        struct error error = {0};
        setup->measurements[count] = reports_open_ncu(call, option->value, &error);
        if (!setup->measurements[count++])
            return command_failed(call, &error);
    }
    return EXIT_DONE;
}

/* Sets the times of the scope's steps. What the run cannot serve is refused before the screen
 * opens.
 */
static bool resolve_scope(const struct invocation *call, struct trace *trace, struct scope *scope,
                          struct error *error) {
    const struct run_info *run = trace_run(trace);
    if (scope->has_range && scope->from_ns > run->wall_ns && !run->has_no_timeline)
        return fail(error, "--range starts at %s, but the run ends at %s",
                    units_duration(scope->from_ns).text, units_duration(run->wall_ns).text);
    struct scope marked = {.has_steps = true, .step_marker = scope->step_marker};
    bool checks_marker = scope->step_marker && !scope->has_steps;
    if ((checks_marker && !analysis_resolve_steps(trace, &marked, call->progress, error)) ||
        !analysis_resolve_steps(trace, scope, call->progress, error))
        return false;
    /* The viewer numbers steps through the whole run, so what a window selects is just a time. */
    if (scope->window.is_set)
        scope->has_steps = scope->window.is_set = false;
    if (!scope_limits_time(scope))
        return true;
    struct resolved_scope *resolved = scope_resolve(trace, scope, call->progress, error);
    resolved_scope_free(resolved);
    return resolved != NULL;
}

/* Times, steps and their marker are looked for in the whole run. */
static bool open_in_scope(const struct invocation *call, struct viewer_run *run,
                          struct error *error) {
    int64_t from_ns = UNKNOWN;
    run->trace = run->follower && !scope_limits_time(&run->scope) && !run->scope.step_marker
                     ? follower_open(run->follower, &from_ns, call->progress, error)
                     : run_open(run->path, call->progress, error);
    run->part = run_part_from(from_ns);
    if (!run->trace || resolve_scope(call, run->trace, &run->scope, error))
        return run->trace != NULL;
    error_prefix(error, run->path);
    trace_close(run->trace);
    return false;
}

static int open_runs(const struct invocation *call, const struct scope *given,
                     struct screen_setup *setup) {
    struct viewer_options *options = &setup->options;
    for (size_t side = 0; side < call->operands.count; side++) {
        struct error error = {0};
        const char *path = call->operands.items[side];
        const struct measurements *own = setup->measurements[side];
        setup->followers[side] = options->follow ? follower_new(path, FOLLOWED_RECORDS) : NULL;
        struct viewer_run run = {path, NULL, own ? own : setup->measurements[SIDE_A], *given,
                                 setup->followers[side]};
        if (!open_in_scope(call, &run, &error)) {
            while (options->run_count > 0)
                trace_close(options->runs[--options->run_count].trace);
            return command_failed(call, &error);
        }
        options->runs[options->run_count++] = run;
    }
    return EXIT_DONE;
}

static bool trigger(const char *path, struct error *error) {
    return trigger_run(path, TRIGGER_DEFAULT_NS, false, &(struct trigger_outcome){0}, error);
}

int screen_set_up(const struct invocation *call, bool follows, struct screen_setup *setup) {
    *setup =
        (struct screen_setup){.options = {.settings = &setup->settings, .charset = call->charset}};
    setup->options.reopen = follows ? run_open : NULL;
    setup->options.follow = follows ? follower_open : NULL;
    setup->options.trigger = follows ? trigger : NULL;
    struct report_options given;
    if (!reports_read_options(call, &given))
        return EXIT_USAGE;
    int status = load_settings(call, &setup->settings);
    if (status == EXIT_DONE)
        status = load_measurements(call, setup);
    return status == EXIT_DONE ? open_runs(call, &given.scope, setup) : status;
}

void screen_tear_down(struct screen_setup *setup) {
    for (int side = 0; side < SIDE_COUNT; side++) {
        if (setup->measurements[side])
            measurements_free(setup->measurements[side]);
        follower_free(setup->followers[side]);
    }
    settings_free(&setup->settings);
}
