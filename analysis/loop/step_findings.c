#include "analysis/loop/step_findings.h"

#include "analysis/loop/slow_steps.h"
#include "analysis/math/sums.h"
#include "analysis/names/spelling.h"
#include "base/units.h"

enum {
    SHOWN_PERCENT = 1,  /* of the steady steps' time */
    SET_UP_PERCENT = 5, /* of the wall time */
};

/* The steady profile may be of only some of the steady steps. */
static struct finding for_all_steps(const struct loop *loop, struct finding finding) {
    double factor = (double)loop_steady_count(loop) / (double)loop->steady->step_count;
    finding.cost_ns = round_ns((double)finding.cost_ns * factor);
    finding.count = finding.count == UNKNOWN ? UNKNOWN : round_ns((double)finding.count * factor);
    return finding;
}

static void add_slow_steps(struct profile *profile) {
    struct loop *loop = profile->loop;
    if (loop->slow.count == 0 || loop->step_count == 1 ||
        percent_of(loop->slow_excess_ns, loop->time.total) < SHOWN_PERCENT)
        return;
    const struct slow_step *worst = loop->slow.items;
    array_for_each (slow, &loop->slow)
        worst = step_duration(&slow->step) > step_duration(&worst->step) ? slow : worst;
    int64_t each_ns = loop->slow_excess_ns / loop_steady_count(loop);
    char *cost = slow_steps_cost_text(loop);
    char *text = xasprintf("%s. Step %s took %s: %s.", cost, units_count(worst->step.number).text,
                           units_duration(step_duration(&worst->step)).text, worst->text);
    const struct scope_window *window = &profile->scope.window;
    char *option = window->is_set ? xasprintf(" --window %lld", (long long)window->number) : NULL;
    char *advice =
        xasprintf("See how it differs from a typical step with `cuview diff RUN%s --steps %lld`.",
                  option ? option : "", (long long)worst->step.number);
    free(option);
    array_push(&loop->findings, (struct finding){"slow-steps",
                                                 "Slow steps",
                                                 profile_text(profile, text),
                                                 profile_text(profile, advice),
                                                 loop->slow_excess_ns,
                                                 loop->slow_count,
                                                 {worst->step.start_ns, worst->step.end_ns, 0},
                                                 each_ns,
                                                 UNKNOWN});
    free(cost);
    free(text);
    free(advice);
}

/* That the GPU idles while a program imports and compiles is no news, nor that ranks then wait for
 * each other. */
static bool is_worth_saying_of_set_up(const struct profile *profile,
                                      const struct finding *finding) {
    return !finding_by_id(&profile->loop->findings, finding->id) &&
           !span_matches(span_of(finding->id), "gpu-starved late-rank exposed-communication") &&
           percent_of(finding->cost_ns, breakdown_wall(&profile->breakdown)) >= SET_UP_PERCENT;
}

void step_findings_list(struct profile *profile) {
    struct loop *loop = profile->loop;
    array_for_each (finding, &loop->steady->findings)
        array_push(&loop->findings, for_all_steps(loop, *finding));
    add_slow_steps(profile);
    array_sort(&loop->findings, finding_compare);
    array_for_each (finding, &profile->findings) {
        if (profile->scope.has_steps || !is_worth_saying_of_set_up(profile, finding))
            continue;
        array_push(&loop->findings, *finding);
        if (strcmp(finding->id, "startup") == 0)
            array_last(&loop->findings)->advice = "It is paid once. Judge changes by the step.";
    }
}
