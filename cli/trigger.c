/* The command `trigger`: opens a window in a job that is recorded with --on-demand. */
#include "cli/command.h"

#include "base/shell.h"
#include "base/units.h"
#include "capture/trigger.h"
#include "trace/model.h"

#include <stdio.h>

static const struct option_spec trigger_options[] = {
    {"duration", 0, "TIME", NULL, "Record this long, rather than 5s"},
    {0},
};

static int run_trigger(const struct invocation *call) {
    const char *text = option_value(call, "duration");
    int64_t duration_ns = TRIGGER_DEFAULT_NS;
    if (text && (!units_parse_duration(text, &duration_ns) || duration_ns < 1 ||
                 duration_ns >= TRACE_MAX_TIME / 4))
        return command_misused(call, "--duration takes a time such as 30s or 500ms, not '%s'",
                               text);
    struct error error = {0};
    struct trigger_outcome outcome;
    if (!trigger_run(call->operands.items[0], duration_ns, true, &outcome, &error))
        return command_failed(call, &error);
    command_end_progress(call);
    if (outcome.left_ns > duration_ns + 2 * TRIGGER_LEAD_NS)
        printf("A longer window is open already");
    else
        printf("A window of %s opens within a second", units_duration(duration_ns).text);
    if (outcome.ranks > 1)
        printf(", on %s ranks", units_count(outcome.ranks).text);
    struct buffer next = {0};
    buffer_add_text(&next, "cuview summary");
    shell_add_word(&next, call->operands.items[0]);
    printf(".\nIn %s s, read it with: %s --window last\n",
           units_count(outcome.left_ns / 1000000000 + 2).text, next.data);
    buffer_free(&next);
    return EXIT_DONE;
}

const struct command trigger_command = {
    .name = "trigger",
    .operands = "RUN",
    .summary = "Open a window in a job that is being recorded with --on-demand",
    .details = "Run it as the job's owner, on any machine that shares the folder. It returns once "
               "every rank has answered, and may be repeated.",
    .options = {trigger_options},
    .min_operands = 1,
    .max_operands = 1,
    .run = run_trigger,
};
