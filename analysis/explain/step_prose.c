#include "analysis/explain/step_prose.h"

#include "analysis/explain/phrases.h"
#include "analysis/explain/prose.h"
#include "analysis/loop/slow_steps.h"
#include "analysis/math/sums.h"
#include "base/units.h"

enum {
    BUSY_PERCENT = 90,          /* the rest is no more than the gaps between kernels may be */
    TOP_KERNEL_PERCENT = 25,    /* of kernel time: with less, no one kernel limits the step */
    WAITING_PERCENT = 33,       /* of the step: from here on the wait is the news */
    COMMUNICATING_PERCENT = 25, /* of kernel time */
    UNEVEN_PERCENT = 10,        /* between the mean and the median */
    CHANGED_PERCENT = 30,       /* from the step at one time to that at another */
    RECURRING_PERCENT = 2,      /* the same, where slow steps are part of the program */
};

/* With several GPUs, the mean of their shares. */
struct use {
    int64_t busy_ns, whole_ns;
    size_t gpus;
};

static struct use use_of(const struct loop *loop) {
    const struct profile *steady = loop->steady;
    if (steady->devices.count < 2)
        return (struct use){loop->breakdown.parts[PART_KERNELS] +
                                loop->breakdown.parts[PART_COPIES],
                            breakdown_active(&loop->breakdown), 1};
    return (struct use){profile_mean_part(steady, PART_KERNELS) +
                            profile_mean_part(steady, PART_COPIES),
                        breakdown_wall(&steady->breakdown), steady->devices.count};
}

/* Otherwise its idle time is mostly gaps between launches that the host has made in good time. */
static bool waits_for_host(const struct profile *steady) {
    return profile_host_share(steady) >= 0.5;
}

static void add_count(struct buffer *text, const struct profile *profile) {
    const struct loop *loop = profile->loop;
    struct quantity step = units_duration(round_ns(loop->time.median));
    if (!profile->scope.has_steps)
        buffer_printf(text, "%s step%s of %s", units_count(loop->step_count).text,
                      plural_s(loop->step_count), step.text);
    else if (loop->step_count == 1)
        buffer_printf(text, "Step %s takes %s", units_count(loop->first_step).text, step.text);
    else
        buffer_printf(text, "Steps %s to %s take %s each", units_count(loop->first_step).text,
                      units_count(loop->first_step + loop->step_count - 1).text, step.text);
}

bool step_communicates(const struct profile *steady) {
    return percent_of(steady->nccl_sum_ns, steady->kernel_sum_ns) >= COMMUNICATING_PERCENT;
}

static bool mostly_copies(const struct loop *loop) {
    return loop->breakdown.parts[PART_COPIES] > loop->breakdown.parts[PART_KERNELS];
}

static void add_top_kernel(struct buffer *text, const struct profile *steady, const char *lead) {
    if (percent_of(steady->top_kernel_ns, steady->kernel_sum_ns) >= TOP_KERNEL_PERCENT)
        phrase_top_kernel(text, steady, lead);
}

/* Only a cause that says more than "host code". */
static void add_named_cause(struct buffer *text, const struct profile *steady) {
    const struct cause *line = profile_idle_line(steady);
    if (late_kind_blames(steady->communication.lateness.kind)) /* it would name those that wait */
        return;
    const struct cause *range = cause_largest(&steady->causes[PART_IDLE_HOST], true);
    bool has_range =
        range && range->kind == CAUSE_RANGE && range->ns > breakdown_idle(&steady->breakdown) / 2;
    /* Without line numbers, the user's own name for that code says more than its function. */
    if (line && (!has_range || line->has_line_number)) {
        buffer_printf(text, ", mostly %s", line->name);
        return;
    }
    for (int adds_up = true; adds_up >= 0; adds_up--) {
        for (enum part part = PART_IDLE_API; part <= PART_IDLE_HOST; part++) {
            const struct cause *cause = cause_largest(&steady->causes[part], adds_up);
            if (!cause || cause->kind == CAUSE_HOST ||
                cause->ns <= breakdown_idle(&steady->breakdown) / 2)
                continue;
            buffer_printf(text,
                          cause->kind == CAUSE_RANGE ? ", mostly inside \"%s\"" : ", mostly in %s",
                          cause->name);
            return;
        }
    }
}

/* For a loop with no GPU work. */
static void add_mpi_share(struct buffer *text, const struct communication *communication) {
    buffer_add_text(text, communication->ranks.count > 1 ? "The average rank" : "It");
    buffer_add_text(text, " is in MPI for ");
    phrase_percent(text, communication->mean.total_ns, communication->span_ns);
    buffer_add_text(text, " of the time");
}

void step_add_change(struct buffer *text, const struct loop *loop, int64_t first_ns,
                     int64_t later_ns) {
    int64_t median_ns = round_ns(loop->time.median);
    bool is_of_first = llabs(first_ns - median_ns) > llabs(later_ns - median_ns);
    int64_t ns = is_of_first ? first_ns : later_ns;
    if (percent_of(llabs(ns - median_ns), min_i64(ns, median_ns)) >= CHANGED_PERCENT)
        buffer_printf(text, " (%s %s)", is_of_first ? "at first" : "later",
                      units_duration(ns).text);
}

char *step_headline(const struct profile *profile) {
    const struct loop *loop = profile->loop;
    const struct profile *steady = loop->steady;
    struct use use = use_of(loop);
    struct buffer text = {0};
    add_count(&text, profile);
    if (loop->trend)
        step_add_change(&text, loop, loop->first_ns, loop->later_ns);
    if (overview_late_brief(profile)) {
        buffer_printf(&text, ". %s", overview_late_brief(profile));
        return buffer_take(&text);
    }
    if (profile->first_gpu_ns == UNKNOWN) {
        buffer_add_text(&text, ". ");
        add_mpi_share(&text, &steady->communication);
        return buffer_take(&text);
    }
    buffer_add_text(&text, use.gpus > 1 ? ". Each GPU " : ". The GPU ");
    if (use.busy_ns < use.whole_ns / 2 && !waits_for_host(steady)) {
        buffer_add_text(&text, "is idle ");
        phrase_percent(&text, use.whole_ns - use.busy_ns, use.whole_ns);
        buffer_add_text(&text, profile_ranks_share_gpus(steady)
                                   ? " of the time, mostly as ranks take turns on it"
                                   : " of the time, mostly with work already queued");
    } else if (percent_of(use.whole_ns - use.busy_ns, use.whole_ns) >= WAITING_PERCENT &&
               waits_for_host(steady)) {
        buffer_add_text(&text, "waits for the host ");
        phrase_percent(&text, use.whole_ns - use.busy_ns, use.whole_ns);
        buffer_add_text(&text, " of the time");
        add_named_cause(&text, steady);
    } else if (step_communicates(steady)) {
        buffer_add_text(&text, "communicates or waits for ranks in ");
        phrase_percent(&text, steady->nccl_sum_ns, steady->kernel_sum_ns);
        buffer_add_text(&text, " of kernel time");
    } else {
        buffer_add_text(&text, "is busy ");
        phrase_percent(&text, use.busy_ns, use.whole_ns);
        buffer_add_text(&text,
                        mostly_copies(loop) ? " of the time, mostly copying" : " of the time");
        if (!mostly_copies(loop))
            add_top_kernel(&text, steady, "; ");
    }
    return buffer_take(&text);
}

char *step_lead(const struct profile *profile) {
    const struct loop *loop = profile->loop;
    const struct profile *steady = loop->steady;
    struct use use = use_of(loop);
    struct buffer text = {0};
    add_count(&text, profile);
    int64_t mean_ns = breakdown_active(&loop->breakdown), median_ns = round_ns(loop->time.median);
    bool is_uneven = percent_of(llabs(mean_ns - median_ns), median_ns) >=
                     (loop->slow_period ? RECURRING_PERCENT : UNEVEN_PERCENT);
    if (is_uneven)
        buffer_printf(&text, " (the mean is %s)", units_duration(mean_ns).text);
    const struct lateness *lateness = &steady->communication.lateness;
    buffer_add_char(&text, '.');
    if (late_kind_blames(lateness->kind))
        buffer_printf(&text, " %s", lateness->text);
    if (profile->first_gpu_ns == UNKNOWN) {
        buffer_add_char(&text, ' ');
        add_mpi_share(&text, &steady->communication);
        buffer_add_text(&text, ", and there is no GPU work.");
        return buffer_take(&text);
    }
    buffer_printf(&text, " %s %s for ", use.gpus > 1 ? "Each GPU" : "The GPU",
                  step_communicates(steady) ? "is busy" : "works");
    phrase_percent(&text, use.busy_ns, use.whole_ns);
    buffer_add_text(&text, loop->step_count == 1 ? " of it"
                           : is_uneven           ? " of a mean step"
                                                 : " of a step");
    if (mostly_copies(loop))
        buffer_add_text(&text, ", mostly copying");
    bool idles = percent_of(use.busy_ns, use.whole_ns) < BUSY_PERCENT;
    if (idles && !waits_for_host(steady)) {
        buffer_printf(
            &text, ". It is idle for the rest, mostly with its next work already queued, as %s",
            profile_ranks_share_gpus(steady) ? "the ranks take turns on it"
                                             : "happens with tiny kernels or on a shared GPU");
    } else if (idles) {
        buffer_add_text(&text, ", and waits for the host the rest");
        add_named_cause(&text, steady);
    }
    if (step_communicates(steady)) {
        buffer_add_text(&text, ". But ");
        phrase_percent(&text, steady->nccl_sum_ns, steady->kernel_sum_ns);
        buffer_add_text(&text,
                        " of kernel time is communication, which includes waiting for other ranks");
    } else if (use.busy_ns >= use.whole_ns / 2 && !mostly_copies(loop)) {
        add_top_kernel(&text, steady, ". ");
    }
    buffer_add_char(&text, '.');
    return buffer_take(&text);
}

/* The window that was chosen, or the whole run. */
static struct scope_window extent_of(const struct profile *profile) {
    return profile->scope.window.is_set
               ? profile->scope.window
               : (struct scope_window){.to_ns = max_i64(profile->run.wall_ns, 0)};
}

struct phases step_phases(const struct profile *profile) {
    const struct loop *loop = profile->loop;
    const struct lack_list *lacks = &profile->lacks;
    struct scope_window whole = extent_of(profile);
    return (struct phases){lacks_recorded_ns(lacks, whole.from_ns, loop->start_ns),
                           lacks_recorded_ns(lacks, loop->start_ns, loop->steady_start_ns),
                           lacks_recorded_ns(lacks, loop->steady_start_ns, loop->end_ns),
                           lacks_recorded_ns(lacks, loop->end_ns, whole.to_ns),
                           whole.to_ns - whole.from_ns -
                               lacks_recorded_ns(lacks, whole.from_ns, whole.to_ns)};
}

static void add_steps_time(struct buffer *text, const struct loop *loop, struct phases phases,
                           bool needs_verb) {
    struct quantity warm_up = units_duration(phases.warm_up_ns);
    if (loop->warm_up_count == 1)
        buffer_printf(text, "a warm-up step %s%s, ", needs_verb ? "takes " : "", warm_up.text);
    else if (loop->warm_up_count)
        buffer_printf(text, "%s warm-up steps %s%s, ", units_count(loop->warm_up_count).text,
                      needs_verb ? "take " : "", warm_up.text);
    bool is_one = loop_steady_count(loop) == 1;
    buffer_printf(text, "the %sstep%s %s%s", loop->warm_up_count ? "other " : "", is_one ? "" : "s",
                  !needs_verb || loop->warm_up_count ? ""
                  : is_one                           ? "takes "
                                                     : "take ",
                  units_duration(phases.steps_ns).text);
}

/* Of a recording that holds only a part of its program, so that "set-up" would be a guess. */
static char *surroundings_in_window(const struct profile *profile, struct phases phases) {
    int64_t recorded_ns =
        extent_of(profile).to_ns - extent_of(profile).from_ns - phases.unrecorded_ns;
    struct buffer text = {0};
    buffer_printf(&text, "Of the %s recorded, ", units_duration(recorded_ns).text);
    add_steps_time(&text, profile->loop, phases, true);
    if (phases.before_ns > recorded_ns / 100)
        buffer_printf(&text, "; %s come before", units_duration(phases.before_ns).text);
    if (phases.after_ns > recorded_ns / 100)
        buffer_printf(&text,
                      phases.before_ns > recorded_ns / 100 ? ", and %s after" : "; %s follow",
                      units_duration(phases.after_ns).text);
    buffer_add_char(&text, '.');
    if (phases.unrecorded_ns && !profile->is_part)
        buffer_printf(&text, " Another %s went unrecorded.",
                      units_duration(phases.unrecorded_ns).text);
    return buffer_take(&text);
}

char *step_surroundings(const struct profile *profile) {
    if (profile->scope.has_steps)
        return NULL;
    const struct run_info *run = &profile->run;
    struct phases phases = step_phases(profile);
    if (run->state != RUN_COMPLETE || run->wall_is_guessed || phases.unrecorded_ns)
        return surroundings_in_window(profile, phases);
    struct buffer text = {0};
    buffer_printf(&text, "Of the %s run, set-up takes %s, ", units_duration(run->wall_ns).text,
                  units_duration(phases.before_ns).text);
    add_steps_time(&text, profile->loop, phases, false);
    bool has_later_work = profile->last_gpu_ns == UNKNOWN ||
                          profile->last_gpu_ns - profile->loop->end_ns > phases.after_ns / 4;
    buffer_printf(&text, ", and %s %s.", has_later_work ? "what follows" : "shutdown",
                  units_duration(phases.after_ns).text);
    return buffer_take(&text);
}

char *step_slow_count(const struct loop *loop) {
    return loop->slow_count ? slow_steps_cost_text(loop) : NULL;
}

char *step_slow_text(const struct loop *loop, const struct slow_step *slow) {
    size_t count = 0, listed = 0;
    const struct slow_step *slowest = slow;
    int64_t least_ns = INT64_MAX;
    array_for_each (other, &loop->slow) {
        if (other->extra_work != slow->extra_work)
            continue;
        if (other < slow)
            return NULL;
        count++;
        least_ns = min_i64(least_ns, step_duration(&other->step));
        slowest = step_duration(&other->step) > step_duration(&slowest->step) ? other : slowest;
    }
    struct buffer text = {0};
    buffer_add_text(&text, count > 1 ? "steps " : "step ");
    array_for_each (other, &loop->slow)
        if (other->extra_work == slow->extra_work && ++listed)
            buffer_printf(&text, "%s%lld",
                          listed == 1       ? ""
                          : listed == count ? " and "
                                            : ", ",
                          (long long)other->step.number);
    struct quantity most = units_duration(step_duration(&slowest->step));
    if (count > 1)
        buffer_printf(&text, " took %s to %s; step %lld has %s", units_duration(least_ns).text,
                      most.text, (long long)slowest->step.number, slowest->text);
    else
        buffer_printf(&text, " took %s: %s", most.text, slowest->text);
    return buffer_take(&text);
}

char *step_method(const struct loop *loop) {
    struct buffer text = {0};
    buffer_printf(&text, "Steps were found %s.", loop->method);
    array_for_each (remark, &loop->remarks)
        buffer_printf(&text, " %s", *remark);
    array_for_each (other, &loop->others) {
        buffer_add_text(&text, other > loop->others.items ? "; "
                               : loop->others.count > 1   ? " Other loops: "
                                                          : " Another loop: ");
        if (other->is_trial)
            buffer_printf(&text, "what seem to be an autotuner's trials, from %s on",
                          units_duration(other->start_ns).text);
        else
            buffer_printf(&text, "%s steps of %s from %s on, with %s",
                          units_count(other->step_count).text, units_duration(other->step_ns).text,
                          units_duration(other->start_ns).text, other->kernel);
    }
    buffer_add_text(&text, loop->others.count ? "." : "");
    if (loop->steady->kernel_count &&
        (loop->steady->ranks.count > 1 || loop->steady->devices.count > 1))
        buffer_printf(&text, " Each kernel's time is summed over all %s.",
                      loop->steady->ranks.count > 1 ? "ranks" : "GPUs");
    if (loop->steady->step_count == 1 && loop_steady_count(loop) > 1)
        buffer_printf(&text, " Kernels and findings are of step %lld.",
                      (long long)loop->steady->scope.first_step);
    else if (loop->steady->step_count < loop_steady_count(loop))
        buffer_printf(&text, " Kernels and findings are of steps %lld to %lld.",
                      (long long)loop->steady->scope.first_step,
                      (long long)loop->steady->scope.last_step);
    return buffer_take(&text);
}
