/* `cuview RUN [RUN2]`: opens the viewer, or prints a report where there is no terminal. */
#include "cli/reports.h"
#include "cli/screen.h"
#include "tui/session.h"

#include <unistd.h>

extern const struct command summary_command, diff_command;

/* `summary` of one operand or `diff` of two, as text, with those options that the command has too.
 * Returns the exit status. */
static int print_report(const struct invocation *call) {
    return (call->operands.count == 1 ? &summary_command : &diff_command)->run(call);
}

static int run_view(const struct invocation *call) {
    if (!isatty(STDOUT_FILENO) || text_equal(getenv("TERM"), "dumb"))
        return print_report(call);
    struct screen_setup setup;
    struct error error = {0};
    int status = screen_set_up(call, true, &setup);
    if (status == EXIT_DONE) {
        command_end_progress(call);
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
    .options = {screen_options, scope_options},
    .min_operands = 1,
    .max_operands = 2,
    .run = run_view,
};
