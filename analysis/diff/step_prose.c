#include "analysis/diff/step_prose.h"

#include "analysis/diff/communication.h"
#include "analysis/diff/prose.h"
#include "analysis/math/sums.h"
#include "base/units.h"

enum {
    HOST_BOUND_PERCENT = 50 /* of a step, for which the GPU is idle */
};

/* Of its time, by which a step that is not a slow one may differ from the typical. */
#define ORDINARY_CHANGE 0.1

static void say(struct diff *diff, struct buffer *text) {
    buffer_add_char(text, '.');
    array_push(&diff->sentences, diff_keep(diff, buffer_take(text)));
}

static bool has_changed(const struct diff_time *time) {
    return verdict_is_change(time->change.verdict);
}

static void add_judged(struct buffer *text, const struct diff_time *time) {
    diff_add_movement(text, time);
    if (time->is_withheld) {
        buffer_printf(text, ", but %s", time->change.doubt);
    } else if (time->change.doubt) {
        buffer_printf(text, ", which may be noise (%s)", time->change.doubt);
    } else if (has_changed(time)) {
        buffer_add_text(text, ": ");
        diff_add_ratio(text, time, true);
    }
    if (has_changed(time) && time->spread_ns != UNKNOWN)
        buffer_printf(text, " (give or take %s)", units_duration(time->spread_ns).text);
}

/* Whether the selection is one step that differs from the typical one no more than any may. */
static bool is_ordinary_step(const struct diff *diff) {
    const struct loop *own = diff->first[SIDE_B]->loop;
    return own->step_count == 1 && own->slow_count == 0 &&
           fabs(diff->step->mean->active.change.size) < ORDINARY_CHANGE;
}

static void add_selected_steps(struct buffer *text, const struct diff *diff) {
    const struct loop *own = diff->first[SIDE_B]->loop;
    const struct diff_time *time = &diff->step->mean->active;
    if (own->step_count == 1)
        buffer_printf(text, "Step %lld took %s", (long long)own->first_step,
                      units_duration(time->ns[SIDE_B]).text);
    else
        buffer_printf(text, "Steps %lld to %lld took %s on average", (long long)own->first_step,
                      (long long)(own->first_step + own->step_count - 1),
                      units_duration(time->ns[SIDE_B]).text);
    buffer_printf(text, ", and a typical step %s", units_duration(time->ns[SIDE_A]).text);
    if (is_ordinary_step(diff)) {
        buffer_add_text(text, ": not a slow step");
    } else if (has_changed(time)) {
        buffer_add_text(text, ": ");
        diff_add_ratio(text, time, true);
    }
}

/* The gate looks at the mean, so where that tells another story than the median, it is told. */
static void say_step(struct diff *diff, const struct diff_request *request) {
    const struct diff_time *median = &diff->step->median, *mean = &diff->step->mean->active;
    struct buffer text = {0};
    if (request->is_within_run) {
        add_selected_steps(&text, diff);
        say(diff, &text);
        return;
    }
    const struct loop *own = diff->first[SIDE_A]->loop;
    if (diff->first[SIDE_A]->scope.has_steps && own->step_count == 1)
        buffer_printf(&text, "Step %lld ", (long long)own->first_step);
    else
        buffer_add_text(&text, "A step ");
    add_judged(&text, median);
    bool differs =
        has_changed(mean) != has_changed(median) ||
        (has_changed(mean) && fabs(log1p(mean->change.size) - log1p(median->change.size)) > 0.1);
    if (differs) {
        buffer_add_text(&text, own->slow_count || diff->first[SIDE_B]->loop->slow_count
                                   ? ". The mean step, which counts the slow ones, "
                                   : ". The mean step ");
        add_judged(&text, mean);
    }
    say(diff, &text);
}

/* To two digits, as it comes from two uncertain figures. */
static int64_t roughly(int64_t count) {
    int64_t unit = 1;
    while (count / unit >= 100)
        unit *= 10;
    return (count + unit / 2) / unit * unit;
}

static void say_set_up(struct diff *diff) {
    const struct step_diff *step = diff->step;
    const struct diff_time *time = &step->set_up;
    if (time->ns[SIDE_A] == UNKNOWN)
        return;
    struct buffer text = {0};
    struct quantity a = units_duration(time->ns[SIDE_A]), b = units_duration(time->ns[SIDE_B]);
    if (has_changed(time))
        buffer_printf(&text, "Set-up and warm-up %s by %s, to %s",
                      time->delta_ns > 0 ? "grew" : "shrank",
                      units_duration(llabs(time->delta_ns)).text, b.text);
    else
        buffer_printf(&text, "Set-up and warm-up took %s in A and %s in B%s", a.text, b.text,
                      time->change.doubt ? ", which is within its usual noise" : "");
    if (step->break_even_steps != UNKNOWN)
        buffer_printf(&text,
                      time->delta_ns > 0 ? ", so B is ahead only after %s steps"
                                         : ", so B is ahead for the first %s steps",
                      units_count(roughly(step->break_even_steps)).text);
    say(diff, &text);
}

/* Of the step. */
static double idle_percent(const struct diff *mean, int side) {
    return percent_of(mean->parts[PART_IDLE_API].time.ns[side] +
                          mean->parts[PART_IDLE_HOST].time.ns[side],
                      mean->active.ns[side]);
}

static bool is_host_bound(const struct diff *mean, int side) {
    return profile_host_share(mean->first[side]) * idle_percent(mean, side) >= HOST_BOUND_PERCENT;
}

static void add_limit(struct buffer *text, const struct diff *mean) {
    bool in_a = is_host_bound(mean, SIDE_A), in_b = is_host_bound(mean, SIDE_B);
    if (!in_a && !in_b)
        return;
    bool is_wasted = mean->parts[PART_KERNELS].time.change.verdict == VERDICT_FASTER &&
                     mean->active.change.verdict != VERDICT_FASTER;
    if (in_b)
        buffer_printf(text, "%s host %slimits the step: the GPU is",
                      is_wasted ? ", but the" : ". The", in_a ? "" : "now ");
    else if (idle_percent(mean, SIDE_B) < HOST_BOUND_PERCENT)
        buffer_add_text(text, ". The host no longer limits the step: the GPU is");
    else
        buffer_add_text(text, ". The GPU waits less for the host, but is still");
    buffer_printf(text, " idle for %.0f%% of B's mean step, and %.0f%% of A's",
                  idle_percent(mean, SIDE_B), idle_percent(mean, SIDE_A));
}

/* Whether much of the kernel time is under names that only one run has. */
static bool kernels_are_renamed(const struct diff *mean) {
    int64_t ns[2] = {0}; /* by whether both runs have the name */
    array_for_each (row, &mean->rows)
        for (int side = 0; row->kind == EVENT_KERNEL && side < SIDE_COUNT; side++)
            sum_add(&ns[row->sides[!side].calls > 0], row->sides[side].total_ns);
    return ns[false] > ns[true] / 2;
}

/* The class that holds most of a change in kernel time. */
static void add_class(struct buffer *text, const struct step_diff *step) {
    const struct diff_time *kernels = &step->mean->parts[PART_KERNELS].time;
    if (!has_changed(kernels) || step->classes.count < 2)
        return;
    const struct diff_class *first = step->classes.items;
    int64_t delta_ns = first->ns[SIDE_B] - first->ns[SIDE_A];
    if (first->class != KERNEL_OTHER && (delta_ns < 0) == (kernels->delta_ns < 0) &&
        llabs(delta_ns) > llabs(kernels->delta_ns) / 2)
        buffer_printf(text, " (%s: %s)", kernel_class_label(first->class),
                      units_duration_delta(delta_ns).text);
}

static void say_limit(struct diff *diff, const struct diff_request *request) {
    const struct diff *mean = diff->step->mean;
    struct buffer text = {0};
    buffer_add_text(&text, "Kernel time in a step ");
    diff_add_movement(&text, &mean->parts[PART_KERNELS].time);
    add_class(&text, diff->step);
    if (!request->is_within_run)
        add_limit(&text, mean);
    say(diff, &text);
}

/* A step that is slower on more data is no regression. */
static void say_larger_work(struct diff *diff) {
    int side = diff->step->larger_side;
    if (side == SIDE_COUNT)
        return;
    struct buffer text = {0};
    buffer_printf(&text,
                  "Many kernels run on more threads in %c, and take longer, so its step may do "
                  "more work, as with a larger batch",
                  'A' + side);
    say(diff, &text);
}

static void say_whole_runs(struct diff *diff) {
    const struct profile *a = diff->first[SIDE_A], *b = diff->first[SIDE_B];
    if (a->scope.has_steps)
        return;
    bool are_whole = !a->run.wall_is_guessed && !b->run.wall_is_guessed &&
                     a->run.state == RUN_COMPLETE && b->run.state == RUN_COMPLETE;
    struct buffer text = {0};
    buffer_printf(&text, "%s %s for %s step%s in A, and %s for %s in B",
                  are_whole                ? "The whole run took"
                  : a->scope.window.is_set ? "The windows cover"
                                           : "The recordings cover",
                  units_duration(diff->wall.ns[SIDE_A]).text, units_count(a->loop->step_count).text,
                  plural_s(a->loop->step_count), units_duration(diff->wall.ns[SIDE_B]).text,
                  units_count(b->loop->step_count).text);
    say(diff, &text);
}

static char *headline_of(const struct diff *diff, const struct diff_request *request,
                         bool is_short) {
    const struct diff_time *time = &diff->step->median,
                           *kernels = &diff->step->mean->parts[PART_KERNELS].time;
    struct buffer text = {0};
    if (request->is_within_run) {
        add_selected_steps(&text, diff);
        return buffer_take(&text);
    }
    buffer_add_text(&text, time->change.doubt ? "B's step may be " : "B's step is ");
    if (time->change.verdict == VERDICT_SAME)
        buffer_add_text(&text, "level with A's");
    else
        diff_add_ratio(&text, time, true);
    buffer_printf(&text, ": %s to %s", units_duration(time->ns[SIDE_A]).text,
                  units_duration(time->ns[SIDE_B]).text);
    for (int side = 0; side < SIDE_COUNT; side++) {
        if (diff->first[side]->run.state != RUN_COMPLETE && time->leeway[side].is_open) {
            buffer_printf(&text, ", but %c is incomplete", 'A' + side);
            return buffer_take(&text);
        }
    }
    char *late = has_changed(time) ? diff_late_headline(diff->step->mean) : NULL;
    if (late) {
        buffer_printf(&text, ". %s", late);
        free(late);
        return buffer_take(&text);
    }
    if (!is_short)
        buffer_printf(&text, ". Kernels %s",
                      kernels->change.verdict == VERDICT_SAME
                          ? "level"
                          : units_duration_delta(kernels->delta_ns).text);
    int64_t idle_ns = diff->step->mean->parts[PART_IDLE_API].time.delta_ns +
                      diff->step->mean->parts[PART_IDLE_HOST].time.delta_ns;
    if (!is_short && has_changed(time) && llabs(idle_ns) > llabs(time->delta_ns) / 10)
        buffer_printf(&text, ", GPU idle %s", units_duration_delta(idle_ns).text);
    if (has_changed(&diff->step->set_up))
        buffer_printf(&text, "%s %s", is_short ? ". Set-up" : "; set-up",
                      units_duration_delta(diff->step->set_up.delta_ns).text);
    return buffer_take(&text);
}

void diff_write_step_story(struct diff *diff, const struct diff_request *request) {
    if (!diff->step)
        return;
    struct diff *mean = diff->step->mean;
    array_for_each (sentence, &diff->sentences)
        array_push(&diff->run_sentences, *sentence);
    diff->sentences.count = 0;
    diff->headline = diff_keep(diff, headline_of(diff, request, false));
    diff->short_headline = diff_keep(diff, headline_of(diff, request, true));
    say_step(diff, request);
    diff_tell_communication(mean, diff);
    say_set_up(diff);
    say_larger_work(diff);
    if (diff->first[SIDE_A]->scope.filter && mean->rows.count) {
        struct buffer text = {0};
        buffer_add_text(&text, "In a step, the summed time of what the filter chose ");
        add_judged(&text, &mean->selected);
        say(diff, &text);
    }
    if (diff_has_gpu_work(diff))
        say_limit(diff, request);
    if (diff_has_gpu_work(diff) && (!request->is_within_run || !is_ordinary_step(diff)))
        diff_tell_causes(
            mean, request->is_within_run || kernels_are_renamed(mean) ? NULL : request->names);
    array_for_each (sentence, &mean->sentences)
        array_push(&diff->sentences, *sentence);
    say_whole_runs(diff);
}
