#include "cli/reports.h"
#include "cli/run.h"
#include "cli/screen.h"
#include "tui/session.h"

#include <unistd.h>

static int run_view(const struct invocation *call) {
    if (!isatty(STDOUT_FILENO) || text_equal(getenv("TERM"), "dumb"))
        return reports_print_default(call);
    struct screen_setup setup;
    struct error error = {0};
    int status = screen_set_up(call, &setup);
    if (status == EXIT_DONE) {
        command_end_progress(call);
        setup.options.reopen = run_open;
        if (!session_run(setup.options, &error))
            status = command_failed(call, &error);
    }
    screen_tear_down(&setup);
    return status;
}

const struct command view_command = {
    .name = "view",
    .operands = "RUN [RUN2]",
    .summary = "Show a run as a timeline, or two side by side",
    .details = "In the viewer, ? lists the keys and q quits. A recording in progress is followed. "
               "When the output is no terminal, it prints `summary` or `diff` instead.",
    .options = {screen_options},
    .min_operands = 1,
    .max_operands = 2,
    .run = run_view,
};
