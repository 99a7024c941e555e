#include "analysis/loop/describe.h"

#include "analysis/loop/finder.h"
#include "analysis/loop/slow_steps.h"
#include "analysis/loop/steadiness.h"
#include "analysis/loop/step_findings.h"
#include "analysis/loop/uneven_findings.h"
#include "analysis/pass/communication.h"
#include "analysis/pass/energy.h"
#include "analysis/pass/findings.h"
#include "analysis/pass/lacks.h"
#include "analysis/pass/sensors.h"
#include "analysis/pass/threads.h"
#include "analysis/pass/time.h"
#include "analysis/pass/totals.h"

enum {
    TYPICAL_WITHIN_ONE_IN = 200, /* of the median */
    KEPT_KERNELS = 16,
};

/* What a steady profile holds besides its rows. */
static const struct collector *const overview[] = {&totals_collector,
                                                   &time_collector,
                                                   &threads_collector,
                                                   &communication_collector,
                                                   &sensors_collector,
                                                   &findings_collector,
                                                   NULL};

static int64_t first_steady(const struct loop *loop) {
    return loop->first_step + loop->warm_up_count;
}

static int64_t last_step(const struct loop *loop) {
    return loop->first_step + loop->step_count - 1;
}

/* Broken steps are not timed. But where most are, as when each window holds one step, all are. */
static bool has_enough_whole_steps(const struct steps *steps, const struct loop *loop) {
    int64_t broken = 0;
    bool has_any =
        steps->hidden[UNSEEN_NOT_RECORDED].count || steps->hidden[UNSEEN_LOST_WORK].count;
    struct step_cursor cursor = steps_from(steps, first_steady(loop));
    for (struct step step; has_any && steps_next(&cursor, &step) && step.number <= last_step(loop);)
        broken += step.is_broken;
    return 2 * broken <= loop_steady_count(loop);
}

static bool time_steps(struct pass *pass, struct loop *loop, struct error *error) {
    struct series_set *set = series_set_new(pass->request.scratch_folder, 0);
    uint32_t group = series_new_group(set), series = series_new(set, group);
    bool only_whole = has_enough_whole_steps(profile_steps(pass->profile), loop);
    struct step_cursor cursor = steps_from(profile_steps(pass->profile), first_steady(loop));
    for (struct step step; steps_next(&cursor, &step) && step.number <= last_step(loop);)
        if (!step.is_broken || !only_whole)
            series_add(set, series, step_duration(&step));
    bool ok = series_set_finish(set, pass->request.progress, error);
    loop->time = series_take(set, group);
    series_set_free(set);
    return ok;
}

/* Of the steps that take about the median time, the one nearest to the middle of the loop; and a
 * whole one that follows no slow one, whose pause would reach into its picture, if any will do. */
static struct step find_typical(const struct steps *steps, const struct loop *loop) {
    int64_t median_ns = round_ns(loop->time.median),
            middle = (first_steady(loop) + last_step(loop)) / 2;
    int64_t least_ns = INT64_MAX;
    struct step best = {0};
    bool follows_slow = false;
    struct step_cursor cursor = steps_from(steps, first_steady(loop));
    for (struct step step; steps_next(&cursor, &step) && step.number <= last_step(loop);) {
        int64_t off_ns =
            max_i64(llabs(step_duration(&step) - median_ns), median_ns / TYPICAL_WITHIN_ONE_IN);
        off_ns += step.kind == STEP_PARTIAL ? median_ns : 0;
        off_ns += follows_slow ? median_ns / 20 : 0;
        follows_slow = step.kind == STEP_SLOW;
        if (off_ns < least_ns ||
            (off_ns == least_ns && llabs(step.number - middle) < llabs(best.number - middle))) {
            best = step;
            least_ns = off_ns;
        }
    }
    return best;
}

struct profile *loop_steady_profile(struct pass *pass, const struct loop *loop,
                                    struct error *error) {
    int64_t events = step_profile_events(pass->trace, loop->steady_start_ns, loop->end_ns);
    int64_t steady = loop_steady_count(loop);
    int64_t count = clamp_i64(
        round_ns((double)steady * STEP_PROFILE_EVENTS / (double)max_i64(events, 1)), 1, steady);
    int64_t first = first_steady(loop) + (steady - count) / 2;
    struct step ends[] = {steps_at(profile_steps(pass->profile), first),
                          steps_at(profile_steps(pass->profile), first + count - 1)};
    const struct found_steps *found = profile_section(pass->profile, &found_steps_section);
    struct pass judged = *pass;
    judged.request.steps =
        (struct periods){&found->steps, first_steady(loop), last_step(loop), found->process};
    return step_profile_new(&judged, &ends[0], &ends[1], overview, error);
}

static bool subtract_time(struct pass *pass, int64_t from_ns, int64_t to_ns,
                          struct breakdown *breakdown, struct error *error) {
    struct scan_filter whole = scope_scan(&pass->request.scope, 0);
    struct pass_request request = pass->request;
    request.scope = (struct scope){.has_range = true,
                                   .from_ns = max_i64(from_ns, whole.from_ns),
                                   .to_ns = min_i64(to_ns, whole.to_ns)};
    if (request.scope.from_ns >= request.scope.to_ns)
        return true;
    request.names = pass->names;
    struct profile *outside = pass_profile(pass->trace, &request, &time_collector, error);
    for (enum part part = 0; outside && part < PART_COUNT; part++)
        breakdown->parts[part] -= outside->breakdown.parts[part];
    for (enum unseen why = 0; outside && why < UNSEEN_COUNT; why++)
        breakdown->unseen[why] -= outside->breakdown.unseen[why];
    profile_free(outside);
    return outside != NULL;
}

/* The share of each part in the steps that were timed is taken to be that in all that was seen. */
static struct breakdown scaled_to(const struct breakdown *all, int64_t total_ns) {
    struct breakdown scaled = {0};
    for (enum part part = 0; part < PART_COUNT; part++)
        scaled.parts[part] =
            round_ns(percent_of(all->parts[part], breakdown_wall(all)) / 100 * (double)total_ns);
    return scaled;
}

/* A step may begin before the run's first GPU work, or end after its last: that is host code. What
 * rounding leaves over goes to the largest part. */
static void split_mean_step(struct loop *loop, struct breakdown all) {
    int64_t count = loop->time.count, left_ns = loop->time.total;
    if (breakdown_unseen(&all) || count < loop_steady_count(loop))
        all = scaled_to(&all, left_ns);
    int64_t mean_ns = (left_ns + count / 2) / count;
    enum part largest = PART_KERNELS;
    for (enum part part = PART_KERNELS; part <= PART_IDLE_HOST; part++) {
        int64_t ns = part == PART_IDLE_HOST ? left_ns : clamp_i64(all.parts[part], 0, left_ns);
        left_ns -= ns;
        loop->breakdown.parts[part] = ns / count;
        largest = loop->breakdown.parts[part] > loop->breakdown.parts[largest] ? part : largest;
    }
    loop->breakdown.parts[largest] += mean_ns - breakdown_active(&loop->breakdown);
}

/* It is of all the steady steps. Where the steady profile has only some, it is the split of the
 * whole run, or window, less that of the time around them, which holds few events. */
static bool split_steps(struct pass *pass, struct loop *loop, struct error *error) {
    bool has_all = loop->steady->step_count == loop_steady_count(loop);
    struct breakdown all = has_all ? loop->steady->breakdown : pass->profile->breakdown;
    bool ok = has_all || pass->request.scope.has_steps ||
              (subtract_time(pass, -TRACE_MAX_TIME, loop->steady_start_ns, &all, error) &&
               subtract_time(pass, loop->end_ns, TRACE_MAX_TIME, &all, error));
    split_mean_step(loop, all);
    return ok;
}

static struct loop *loop_new(struct profile *profile, const struct found_steps *found) {
    const struct steps *steps = &found->steps;
    const struct scope *scope = &profile->scope;
    struct loop *loop = xcalloc(1, sizeof *loop);
    loop->first_step = scope->has_steps ? scope->first_step : 0;
    loop->step_count = scope->has_steps ? scope->last_step - scope->first_step + 1 : steps->count;
    loop->warm_up_count = scope->has_steps ? 0 : steps->warm_up_count;
    loop->start_ns = steps_at(steps, loop->first_step).start_ns;
    loop->steady_start_ns = steps_at(steps, first_steady(loop)).start_ns;
    loop->end_ns = steps_at(steps, last_step(loop)).end_ns;
    loop->method = found->method;
    if (scope->has_steps)
        return loop;
    array_for_each (remark, &found->remarks)
        array_push(&loop->remarks, *remark);
    array_for_each (other, &found->others)
        array_push(&loop->others, *other);
    char *trend = steadiness_trend(steps, &loop->first_ns, &loop->later_ns);
    loop->trend = profile_text(profile, trend);
    free(trend);
    return loop;
}

static bool finish(struct pass *pass, void *state, struct error *error) {
    (void)state;
    struct profile *profile = pass->profile;
    const struct found_steps *found = profile_section(profile, &found_steps_section);
    profile->no_loop = found->no_loop;
    if (found->steps.count == 0)
        return true;
    struct loop *loop = profile->loop = loop_new(profile, found);
    if (!time_steps(pass, loop, error))
        return false;
    loop->typical = find_typical(&found->steps, loop);
    loop->energy = energy_measure(pass, loop->steady_start_ns, loop->end_ns);
    loop->steady = loop_steady_profile(pass, loop, error);
    if (!loop->steady || !split_steps(pass, loop, error) ||
        !slow_steps_find(pass, &found->steps, loop, error) ||
        !uneven_findings_mark(pass, loop, error))
        return false;
    array_for_each (row, &loop->steady->rows)
        if ((row->kind == EVENT_KERNEL || row->kind == EVENT_GRAPH) &&
            loop->kernels.count < KEPT_KERNELS)
            array_push(&loop->kernels,
                       (struct step_kernel){row->keys.loose, row->time.count, row->time.total});
    step_findings_list(profile);
    return true;
}

static void code_time(struct codec *codec, int64_t *time_ns, int64_t earliest_ns) {
    *time_ns = code_number(codec, *time_ns, earliest_ns, TRACE_MAX_TIME);
}

static void code_step(struct codec *codec, struct step *step) {
    code_amount(codec, &step->number);
    code_time(codec, &step->start_ns, -TRACE_MAX_TIME);
    code_time(codec, &step->end_ns, step->start_ns);
    step->kind = (enum step_kind)code_number(codec, step->kind, STEP_WARM_UP, STEP_PARTIAL);
    step->unrecorded_ns = code_number(codec, step->unrecorded_ns, 0, step->end_ns - step->start_ns);
}

static void code_slow_step(struct codec *codec, struct slow_step *slow) {
    code_step(codec, &slow->step);
    code_text(codec, &slow->text);
    code_id(codec, &slow->extra_work, 0, UINT32_MAX);
}

static void code_kernel(struct codec *codec, struct step_kernel *kernel) {
    code_key(codec, &kernel->key);
    kernel->count = code_number(codec, kernel->count, 1, SUM_LIMIT);
    code_amount(codec, &kernel->total_ns);
}

static void code_steady(struct codec *codec, struct loop *loop) {
    struct scope scope =
        loop->steady ? loop->steady->scope : (struct scope){.has_range = true, .has_steps = true};
    code_time(codec, &scope.from_ns, -TRACE_MAX_TIME);
    code_time(codec, &scope.to_ns, scope.from_ns);
    scope.first_step = code_number(codec, scope.first_step, 0, loop->step_count - 1);
    scope.last_step = code_number(codec, scope.last_step, scope.first_step, loop->step_count - 1);
    if (!loop->steady) {
        scope.filter = codec->profile->scope.filter;
        loop->steady = profile_new(codec->trace, &scope);
        lacks_copy(codec->trace, loop->steady, codec->profile);
        loop->steady->step_count = scope.last_step - scope.first_step + 1;
    }
    for (size_t i = 0; overview[i]; i++)
        overview[i]->code(codec, loop->steady);
}

static void code(struct codec *codec, struct profile *profile) {
    code_optional_text(codec, &profile->no_loop);
    if (!code_number(codec, profile->loop != NULL, 0, 1))
        return;
    struct loop *loop = profile->loop = profile->loop ? profile->loop : xcalloc(1, sizeof *loop);
    loop->step_count = code_number(codec, loop->step_count, 1, SUM_LIMIT);
    loop->warm_up_count = code_number(codec, loop->warm_up_count, 0, loop->step_count - 1);
    code_time(codec, &loop->start_ns, -TRACE_MAX_TIME);
    code_time(codec, &loop->steady_start_ns, loop->start_ns);
    code_time(codec, &loop->end_ns, loop->steady_start_ns);
    code_text(codec, &loop->method);
    CODE_LIST(codec, &loop->remarks, code_text)
    CODE_LIST(codec, &loop->others, code_other_loop)
    code_durations(codec, &loop->time);
    code_bins(codec, &loop->time);
    code_breakdown(codec, &loop->breakdown);
    code_step(codec, &loop->typical);
    code_amount(codec, &loop->slow_count);
    code_amount(codec, &loop->slow_excess_ns);
    code_amount(codec, &loop->slow_period);
    CODE_LIST(codec, &loop->slow, code_slow_step)
    code_optional_text(codec, &loop->trend);
    code_amount(codec, &loop->first_ns);
    code_amount(codec, &loop->later_ns);
    code_energy(codec, &loop->energy);
    code_findings(codec, &loop->findings);
    CODE_LIST(codec, &loop->kernels, code_kernel)
    code_steady(codec, loop);
}

const struct collector loop_collector = {
    .name = "loop",
    .version = 8,
    .detail = PROFILE_OVERVIEW,
    .needs = {&steps_collector, &time_collector, &threads_collector, &findings_collector},
    .finish = finish,
    .code = code,
};
