/* `cuview predict`: replays a run with some changes. */
#include "analysis/analysis.h"
#include "analysis/loop/finder.h"
#include "cli/reports.h"
#include "report/prediction.h"

#include <string.h>

static const struct option_spec change_options[] = {
    {"scale", 0, "REGEX=FACTOR", NULL, "What matches takes FACTOR times as long; may be repeated"},
    {"as-graph", 0, NULL, NULL, "The launches are replayed as a CUDA graph"},
    {"pinned", 0, NULL, NULL, "Pageable copies use pinned memory"},
    {"no-waits", 0, NULL, NULL, "No synchronisation or copy holds the host"},
    {"balanced", 0, NULL, NULL, "The ranks share their work evenly"},
    {"no-profiler", 0, NULL, NULL, "The program runs without the profiler"},
    {0},
};

static bool read_changes(const struct invocation *call, struct what_if *what_if,
                         struct error *error) {
    bool has_any = false;
    for (enum remedy remedy = 0; remedy < REMEDY_COUNT; remedy++)
        has_any |= what_if->remedies[remedy] = option_given(call, remedy_name(remedy));
    array_for_each (option, &call->options) {
        struct scaling scaling;
        if (option->spec != change_options)
            continue;
        if (!scaling_parse(option->value, &scaling, error))
            return false;
        array_push(&what_if->scalings, scaling);
    }
    return has_any || what_if->scalings.count ||
           fail(error, "say what changes, as in --scale 'gemm=0.5' or --as-graph");
}

static bool print_prediction(const struct invocation *call, struct opened_run *run,
                             const struct report_options *options, const struct what_if *what_if,
                             struct error *error) {
    struct model_source source = {run->profile,           run->names, 0,
                                  stacks_new(run->trace), NULL,       call->progress};
    struct prediction prediction;
    bool ok = predict(&prediction, &source, what_if, error) && trace_ok(run->trace, error);
    command_end_progress(call);
    struct page page = reports_page(call);
    if (ok)
        prediction_print(&page, &prediction, run->profile, options->length);
    if (ok && page.format != PAGE_TEXT)
        reports_warn(call, run->profile, NULL);
    prediction_free(&prediction);
    stacks_free(source.stacks);
    return ok;
}

static int run_predict(const struct invocation *call) {
    struct report_options options;
    struct what_if what_if = {0};
    struct error error = {0};
    if (!reports_read_options(call, &options))
        return EXIT_USAGE;
    if (!read_changes(call, &what_if, &error)) {
        int status = command_misused(call, "%s", error.message);
        error_clear(&error);
        what_if_free(&what_if);
        return status;
    }
    struct opened_run run;
    if (reports_open(call, &run, &error))
        run.profile = reports_profile_with(
            call, call->operands.items[0], run.trace, &options.scope, PROFILE_OVERVIEW,
            options.scope.has_range ? NULL : &steps_collector, &error);
    bool ok = run.profile && print_prediction(call, &run, &options, &what_if, &error);
    reports_close(&run);
    what_if_free(&what_if);
    return ok ? EXIT_DONE : command_failed(call, &error);
}

const struct command predict_command = {
    .name = "predict",
    .operands = "RUN",
    .summary = "Say what a change would gain, before you make it",
    .details = "It replays the run by what waited for what, and gives the new step time and what "
               "limits it then.\n\n"
               "--scale matches kernels, copies, calls and ranges; and where none of those "
               "matches, functions and lines such as "
               "train.py:55. A range or a function is scaled with the GPU work that it launches. "
               "0.5 is twice as fast, and 0 "
               "takes a thing away, a wait included.",
    .options = {change_options, format_options, TIME_OPTIONS, top_options},
    .min_operands = 1,
    .max_operands = 1,
    .run = run_predict,
};
