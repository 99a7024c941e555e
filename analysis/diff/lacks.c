#include "analysis/diff/lacks.h"

#include "analysis/diff/leeway.h"
#include "analysis/diff/prose.h"
#include "analysis/math/sums.h"
#include "base/text.h"
#include "base/units.h"

#include <string.h>

static const char *const doubts[SIDE_COUNT] = {"A is incomplete", "B is incomplete"};

static int64_t weight_of(const struct leeway *leeway) {
    return leeway->is_open ? INT64_MAX : leeway->high_ns - leeway->low_ns;
}

/* That of the mean of the side's runs. */
static struct leeway leeway_of_side(const struct diff *diff, const struct diff_request *request,
                                    int side, enum measure measure) {
    struct leeway all = {0};
    int64_t gravest = -1, runs = (int64_t)request->run_count[side];
    for (size_t run = 0; run < request_runs(request); run++) {
        if (request_side(request, run) != side)
            continue;
        struct leeway one = leeway_of(request->profiles[run], diff->first[!side], measure);
        all.low_ns += one.low_ns / runs;
        all.high_ns += one.high_ns / runs;
        all.is_open |= one.is_open;
        if (one.why && weight_of(&one) > gravest) {
            gravest = weight_of(&one);
            all.why = one.why;
            all.run = run;
        }
    }
    return all;
}

static int side_in_doubt(const struct diff_time *time, double threshold) {
    int side = diff_time_side_in_doubt(time, threshold);
    return side < SIDE_COUNT ? side : diff_time_side_in_doubt(time, -threshold);
}

static void withhold(struct diff_time *time, const char *doubt) {
    time->is_withheld = true;
    time->noise = time->change.doubt;
    time->change.verdict = VERDICT_UNSURE;
    time->change.doubt = doubt;
}

static void weigh(const struct diff *diff, const struct diff_request *request,
                  struct diff_time *time, enum measure measure) {
    for (int side = 0; side < SIDE_COUNT; side++)
        time->leeway[side] = leeway_of_side(diff, request, side, measure);
    int side = side_in_doubt(time, diff->threshold);
    if (side < SIDE_COUNT)
        withhold(time, doubts[side]);
}

static void withhold_parts(struct diff *diff) {
    for (enum part part = 0; diff->active.is_withheld && part < PART_COUNT; part++) {
        withhold(&diff->parts[part].time, diff->active.change.doubt);
        diff->parts[part].remark = NULL;
    }
}

void diff_weigh_lacks(struct diff *diff, const struct diff_request *request) {
    weigh(diff, request, &diff->wall, MEASURE_WALL);
    weigh(diff, request, &diff->active, MEASURE_ACTIVE);
    weigh(diff, request, &diff->kernel_sum, MEASURE_KERNEL_SUM);
    weigh(diff, request, &diff->selected, MEASURE_SELECTED);
    withhold_parts(diff);
    if (!diff->step)
        return;
    weigh(diff, request, &diff->step->median, MEASURE_MEDIAN_STEP);
    weigh(diff, request, &diff->step->mean->active, MEASURE_MEAN_STEP);
    withhold_parts(diff->step->mean);
}

/* The figure that the headline is about. */
static const struct diff_time *leading_time(const struct diff *diff, const char **name) {
    bool has_work = diff->active.ns[SIDE_A] || diff->active.ns[SIDE_B];
    *name = diff->step ? "a step" : has_work ? "the active span" : "the wall time";
    return diff->step ? &diff->step->median : has_work ? &diff->active : &diff->wall;
}

static const char *as_recorded(struct diff *diff, const char *name, const struct diff_time *time) {
    return diff_keep(diff, xasprintf("That could change the answer, so there is no verdict. As far "
                                     "as it was recorded, %s is %s in A and %s in B.",
                                     name, units_duration(time->ns[SIDE_A]).text,
                                     units_duration(time->ns[SIDE_B]).text));
}

/* What is not there cannot be said to be fixed, or new. */
static void keep_remaining_findings(struct diff *diff) {
    size_t kept = 0;
    array_for_each (finding, &diff->findings)
        if (finding->fate == FINDING_REMAINS)
            diff->findings.items[kept++] = *finding;
    diff->findings.count = kept;
}

/* A window in which a loop has come to a stop is the news, whatever the totals are. */
static void tell_lone_loop(struct diff *diff) {
    int side = diff->first[SIDE_A]->loop ? SIDE_A : SIDE_B;
    const struct loop *loop = diff->first[side]->loop;
    if (loop && !diff->first[!side]->loop && diff->first[!side]->scope.window.is_set)
        array_push(
            &diff->sentences,
            diff_keep(diff,
                      xasprintf("%c makes %s step%s of %s, and %c makes none that can be seen.",
                                'A' + side, units_count(loop->step_count).text,
                                plural_s(loop->step_count),
                                units_duration(round_ns(loop->time.median)).text, 'A' + !side)));
}

static void replace_story(struct diff *diff, const struct diff_request *request, const char *name,
                          const struct diff_time *time) {
    diff->headline = diff_keep(diff, xasprintf("No verdict: %s", time->change.doubt));
    diff->short_headline = NULL;
    diff->sentences.count = 0;
    array_push(&diff->sentences, as_recorded(diff, name, time));
    tell_lone_loop(diff);
    if (diff->active.is_withheld)
        diff_tell_causes(diff, request->names); /* only the kernels, call by call */
    keep_remaining_findings(diff);
}

static bool gpu_is_unseen(const struct profile *profile) {
    return profile_why_no_gpu_work(profile) && breakdown_active(&profile->breakdown) == 0;
}

static void tell_wall_alone(struct diff *diff) {
    struct buffer text = {0};
    buffer_add_text(&text, "The GPU was not seen; wall time ");
    diff_add_movement(&text, &diff->wall);
    diff->headline = diff_keep(diff, xstrdup(text.data));
    buffer_add_text(&text, diff->wall.change.doubt ? ", which may be noise." : ".");
    diff->sentences.count = 0;
    array_push(&diff->sentences, diff_keep(diff, buffer_take(&text)));
}

/* The sentence on the side's gravest lack, if it is worth a warning or keeps back the verdict. */
static const char *lack_to_tell(const struct diff *diff, const struct diff_request *request,
                                const struct diff_time *leading, int side) {
    if (leading->is_withheld && leading->change.doubt == doubts[side])
        return leading->leeway[side].why;
    const struct leeway *leeway = &diff->active.leeway[side];
    array_for_each (warning, &request->profiles[leeway->run]->warnings)
        if (*warning == leeway->why && !request->is_within_run)
            return leeway->why;
    return NULL;
}

void diff_tell_lacks(struct diff *diff, const struct diff_request *request) {
    const char *name = NULL;
    const struct diff_time *leading = leading_time(diff, &name);
    if (leading->is_withheld && diff->has_timeline)
        replace_story(diff, request, name, leading);
    else if (leading == &diff->wall && diff->has_timeline &&
             (gpu_is_unseen(diff->first[SIDE_A]) || gpu_is_unseen(diff->first[SIDE_B])))
        tell_wall_alone(diff);
    if (diff->step && diff->active.is_withheld) {
        diff->run_sentences.count = 0;
        array_push(&diff->run_sentences,
                   diff_keep(diff, xasprintf("The whole runs get no verdict, as %s.",
                                             diff->active.change.doubt)));
    }
    for (int side = SIDE_B; side >= SIDE_A; side--) {
        const char *why = lack_to_tell(diff, request, leading, side);
        if (!why)
            continue;
        array_push(&diff->sentences, NULL);
        memmove(diff->sentences.items + 1, diff->sentences.items,
                (diff->sentences.count - 1) * sizeof *diff->sentences.items);
        diff->sentences.items[0] =
            diff_keep(diff, xasprintf("%c is incomplete: %s%s", 'A' + side, why,
                                      text_ends_with(why, ".") ? "" : "."));
    }
}
