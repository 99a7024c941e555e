/* `cuview summary`: prints one run on one page. */
#include "report/summary.h"

#include "cli/reports.h"

static int run_summary(const struct invocation *call) {
    struct report_options options;
    if (!reports_read_options(call, &options))
        return EXIT_USAGE;
    const char *path = call->operands.items[0];
    struct error error = {0};
    struct opened_run run;
    if (reports_open(call, &run, &error))
        run.input.run.profile = run.profile =
            reports_profile(call, path, run.trace, &options.scope, PROFILE_ROWS, &error);
    if (run.profile) {
        command_end_progress(call);
        struct page page = reports_page(call);
        summary_print(&page, &run.input, path, options.length);
    }
    bool ok = run.profile && trace_ok(run.trace, &error);
    reports_close(&run);
    return ok ? EXIT_DONE : command_failed(call, &error);
}

const struct command summary_command = {
    .name = "summary",
    .operands = "RUN",
    .summary = "Say on one page where the time went, and what to do about it",
    .details =
        "It finds the program's loop, and leads with its step. Findings are ranked by what "
        "mending them would gain in a step, and those under 1% are left out. A run with no loop is "
        "judged by its active span, from the first GPU work to the last.",
    .options = {format_options, scope_options, top_options, ncu_options},
    .min_operands = 1,
    .max_operands = 1,
    .run = run_summary,
};
