#include "cli/gate.h"

#include "analysis/diff/leeway.h"
#include "analysis/math/sums.h"
#include "base/units.h"

#include <stdio.h>
#include <string.h>

static const struct diff_time *gated_time(const struct invocation *call, const struct diff *diff,
                                          const char **name) {
    const struct scope *scope = &diff->first[SIDE_A]->scope;
    const char *gate = option_value(call, "gate");
    if (text_equal(gate, "step")) {
        *name = "the mean steady step";
        return diff->step ? &diff->step->mean->active : NULL;
    }
    if (!gate && scope->filter) {
        *name = "the time of what --filter chose";
        return &diff->selected;
    }
    if (!diff->has_timeline) {
        *name = "summed kernel time";
        return &diff->kernel_sum;
    }
    bool has_work = diff->active.ns[SIDE_A] || diff->active.ns[SIDE_B];
    bool is_wall = gate ? strcmp(gate, "wall") == 0 : !has_work;
    *name = is_wall ? "the wall time" : "the active span";
    if (scope_limits_time(scope))
        *name = is_wall ? "the selected time" : "the selected part of the active span";
    return is_wall ? &diff->wall : &diff->active;
}

static const char *noise_of(const struct diff_time *time) {
    return time->is_withheld ? time->noise : time->change.doubt;
}

/* The step's gate goes by the verdict that the report gives. */
static bool step_trips(const struct diff *diff, double limit) {
    const struct diff_time *mean = &diff->step->mean->active;
    return diff_time_exceeds(mean, limit) && !noise_of(mean);
}

static char *describe_rise(const char *name, const struct diff_time *time) {
    return xasprintf("%s rose from %s to %s (%+.1f%%)", name, units_duration(time->ns[SIDE_A]).text,
                     units_duration(time->ns[SIDE_B]).text,
                     percent_of(time->delta_ns, time->ns[SIDE_A]));
}

/* Frees the text. */
static void note(const struct invocation *call, char *text) {
    char *safe = text_safe(text, call->charset);
    fprintf(stderr, "cuview: note: %s\n", safe);
    free(safe);
    free(text);
}

/* Where a gate passes although the step rose by more than it allows. */
static void note_step(const struct invocation *call, double limit, const struct diff *diff,
                      bool gates_step) {
    const struct diff_time *mean = &diff->step->mean->active;
    char *rise = describe_rise("the mean steady step", mean);
    if (gates_step && diff_time_exceeds(mean, limit))
        note(call, xasprintf("%s, but that may be noise (%s); repeated runs with --vs would tell",
                             rise, noise_of(mean)));
    else if (!option_given(call, "gate") && step_trips(diff, limit))
        note(call, xasprintf("the gate passes, but %s; --gate step judges by that", rise));
    free(rise);
}

static int trip(const struct invocation *call, double limit, const struct diff *diff,
                const char *name, const struct diff_time *time) {
    struct error error = {0};
    char *rise = describe_rise(name, time);
    bool disagrees = diff->step && !option_given(call, "gate") && !step_trips(diff, limit);
    error_set(&error, "%s, more than the %g%% allowed%s", rise, 100 * limit,
              disagrees ? "; the steady step would pass, and --gate step judges by that" : "");
    free(rise);
    command_failed(call, &error);
    return EXIT_GATE_TRIPPED;
}

/* Fails where a run lacks its end or a rank, or enough of anything else to change the answer. */
static bool can_judge(const struct invocation *call, double limit, const struct diff_time *time,
                      struct error *error) {
    int side = diff_time_side_in_doubt(time, limit);
    for (int open = 0; open < SIDE_COUNT; open++)
        side = time->leeway[open].is_open ? open : side;
    if (side == SIDE_COUNT)
        return true;
    const struct leeway *leeway = &time->leeway[side];
    if (leeway_is_of_less_work(leeway))
        return fail(error,
                    "--fail-if-slower cannot judge by totals, as %c's window holds less work "
                    "than %c's; --gate step compares their steps",
                    'A' + side, 'A' + !side);
    return fail(error, "%s: --fail-if-slower cannot judge a recording that is incomplete: %s",
                call->operands.items[leeway->run < call->operands.count ? leeway->run : 0],
                leeway->why);
}

/* A run that did nothing, or only part of its work, must not pass for a fast one. */
int gate_apply(const struct invocation *call, double limit, const struct diff *diff) {
    const char *name = NULL;
    const struct diff_time *time = gated_time(call, diff, &name);
    bool gates_step = text_equal(option_value(call, "gate"), "step");
    struct error error = {0};
    if (!time)
        error_set(&error, "--gate step cannot judge. %s To say what a step is, use --step-marker.",
                  diff->no_step ? diff->no_step : "Neither run has a loop in what is selected.");
    else if (can_judge(call, limit, time, &error) &&
             (time->ns[SIDE_A] == 0 || time->ns[SIDE_B] == 0))
        error_set(&error, "--fail-if-slower cannot judge: %s is zero in %s", name,
                  time->ns[SIDE_A] ? "B" : "A");
    if (!time || error.message)
        return command_failed(call, &error);
    if (gates_step ? step_trips(diff, limit) : diff_time_exceeds(time, limit))
        return trip(call, limit, diff, name, time);
    if (diff->step)
        note_step(call, limit, diff, gates_step);
    return EXIT_DONE;
}
