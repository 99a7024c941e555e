#include "analysis/diff/steps.h"

#include "analysis/diff/align.h"
#include "analysis/diff/times.h"
#include "analysis/math/occupancy.h"
#include "analysis/math/sums.h"
#include "base/units.h"

/* Steps that launch the same kernels this many times as often do different amounts of work. */
#define UNLIKE_WORK 1.4
/* The 99% interval of a normal value, in standard errors. */
#define SURE_ERRORS 2.576

static const struct step_kernel *find_kernel(const struct loop *loop, uint64_t key) {
    array_for_each (kernel, &loop->kernels)
        if (kernel->key == key)
            return kernel;
    return NULL;
}

/* How many times as often B's step launches the kernels that hold most of both steps' kernel time;
 * 1 unless they agree on that. A fusion or a split changes names, and so does not count. */
static double work_ratio(const struct loop *a, const struct loop *b) {
    int64_t ns[2][SIDE_COUNT] = {0}; /* by whether B has more */
    double logs[2] = {0};
    array_for_each (of_a, &a->kernels) {
        const struct step_kernel *of_b = find_kernel(b, of_a->key);
        if (!of_b)
            continue;
        double ratio =
            profile_per_step(b->steady, of_b->count) / profile_per_step(a->steady, of_a->count);
        if (fmax(ratio, 1 / ratio) < UNLIKE_WORK)
            continue;
        sum_add(&ns[ratio > 1][SIDE_A], of_a->total_ns);
        sum_add(&ns[ratio > 1][SIDE_B], of_b->total_ns);
        logs[ratio > 1] += log(ratio) * (double)of_a->total_ns;
    }
    for (int more = 0; more < 2; more++)
        if (ns[more][SIDE_A] > a->steady->kernel_sum_ns / 2 &&
            ns[more][SIDE_B] > b->steady->kernel_sum_ns / 2)
            return exp(logs[more] / (double)ns[more][SIDE_A]);
    return 1;
}

static char *describe_loop(const struct loop *loop) {
    return xasprintf("%s step%s of %s", units_count(loop->step_count).text,
                     plural_s(loop->step_count), units_duration(round_ns(loop->time.median)).text);
}

static char *why_no_step(const struct diff *diff, const struct diff_request *request) {
    const struct loop *a = diff->first[SIDE_A]->loop, *b = diff->first[SIDE_B]->loop;
    char *of_a = a ? describe_loop(a) : NULL, *of_b = b ? describe_loop(b) : NULL, *why = NULL;
    double ratio = a && b && !request->is_within_run ? work_ratio(a, b) : 1;
    if (!a != !b)
        why = xasprintf("Only %c has a loop (%s), so the whole runs are compared.", a ? 'A' : 'B',
                        a ? of_a : of_b);
    else if (ratio != 1)
        why = xasprintf(
            "A has %s and B %s, but %c's step launches the same kernels %.1f times as often. "
            "As they do different amounts of work, the whole runs are compared.",
            of_a, of_b, ratio > 1 ? 'B' : 'A', fmax(ratio, 1 / ratio));
    for (size_t run = 0; a && !why && run < request_runs(request); run++)
        if (!request->profiles[run]->loop)
            why = xasprintf("A repeat of %c has no loop, so the whole runs are compared.",
                            'A' + request_side(request, run));
    free(of_a);
    free(of_b);
    return why;
}

bool step_diff_is_possible(struct diff *diff, const struct diff_request *request) {
    diff->no_step = diff_keep(diff, why_no_step(diff, request));
    return diff->first[SIDE_A]->loop && !diff->no_step;
}

static struct diff_time compare_loops(const struct diff_request *request,
                                      int64_t (*time_of)(const struct loop *)) {
    int64_t *all_ns = xcalloc(request_runs(request), sizeof *all_ns);
    for (size_t run = 0; run < request_runs(request); run++)
        all_ns[run] = time_of(request->profiles[run]->loop);
    struct diff_time time = diff_time_of(request, all_ns);
    free(all_ns);
    return time;
}

static int64_t median_ns(const struct loop *loop) {
    return round_ns(loop->time.median);
}

/* With one run a side, a change must also stand out from the scatter of the steps. */
static void doubt_scatter(struct diff_time *time, double variance) {
    if (verdict_is_change(time->change.verdict) && time->spread_ns == UNKNOWN &&
        (double)llabs(time->delta_ns) <= SURE_ERRORS * sqrt(variance)) {
        time->change.verdict = VERDICT_UNSURE;
        time->change.doubt = "the steps scatter too much";
    }
}

/* Slow steps are as real as the others, but the mean of a few of them is not sure. */
static void judge_steps(struct step_diff *step, const struct diff_request *request) {
    double of_median = 0, of_mean = 0;
    for (int side = 0; side < SIDE_COUNT; side++) {
        const struct distribution *time =
            &request->profiles[side ? request->run_count[SIDE_A] : 0]->loop->time;
        of_median += time->steady.variance;
        of_mean += time->deviation * time->deviation / (double)max_i64(time->count, 1);
    }
    diff_time_doubt_span(&step->median, step->mean);
    doubt_scatter(&step->median, of_median);
    if (step->median.change.verdict != step->mean->active.change.verdict)
        doubt_scatter(&step->mean->active, of_mean);
}

static void compare_set_up(struct step_diff *step, const struct diff_request *request) {
    step->set_up =
        (struct diff_time){{UNKNOWN, UNKNOWN}, UNKNOWN, UNKNOWN, {VERDICT_NONE, NAN, NAN, NAN}};
    step->break_even_steps = UNKNOWN;
    for (size_t run = 0; run < request_runs(request); run++)
        if (request->profiles[run]->run.wall_is_guessed || request->profiles[run]->scope.has_steps)
            return;
    step->set_up = compare_loops(request, loop_set_up_ns);
    diff_time_doubt(&step->set_up, step->set_up.ns, HOST_VARIATION, request->threshold);
    const struct diff_time *each = &step->mean->active;
    if (verdict_is_change(step->set_up.change.verdict) && verdict_is_change(each->change.verdict) &&
        each->delta_ns && (each->delta_ns < 0) != (step->set_up.delta_ns < 0))
        step->break_even_steps = llabs(step->set_up.delta_ns / each->delta_ns) + 1;
}

static int by_change(const void *left, const void *right) {
    const struct diff_class *a = left, *b = right;
    int order =
        compare_i64(llabs(b->ns[SIDE_B] - b->ns[SIDE_A]), llabs(a->ns[SIDE_B] - a->ns[SIDE_A]));
    return order ? order : compare_i64(a->class, b->class);
}

/* Sorting a name takes microseconds, so all beyond the thousands that moved most count as other. */
static void compare_classes(struct step_diff *step) {
    enum {
        MOST_SORTED = 4096
    };
    struct diff_class classes[KERNEL_CLASS_COUNT] = {0};
    int sorted = 0;
    array_for_each (row, &step->mean->rows) {
        if (row->kind != EVENT_KERNEL && row->kind != EVENT_GRAPH)
            continue;
        struct diff_class *of =
            &classes[sorted++ < MOST_SORTED ? kernel_class_of(row->name) : KERNEL_OTHER];
        for (int side = 0; side < SIDE_COUNT; side++) {
            of->calls[side] += row->sides[side].calls;
            sum_add(&of->ns[side], row->sides[side].total_ns);
        }
    }
    for (enum kernel_class class = 0; class < KERNEL_CLASS_COUNT; class ++) {
        classes[class].class = class;
        if (classes[class].calls[SIDE_A] > 0 || classes[class].calls[SIDE_B] > 0)
            array_push(&step->classes, classes[class]);
    }
    array_sort(&step->classes, by_change);
}

static struct align_input input_of(const struct diff_request *request, size_t run) {
    const struct loop *loop = request->profiles[run]->loop;
    return (struct align_input){request->traces[run], loop->launches.items, loop->launches.count};
}

static double threads_of(const struct step_alignment *alignment, int side,
                         const struct step_launch *launch) {
    const struct launch_shape *shape =
        &trace_type(alignment->inputs[side].trace, launch->type)->shape;
    int64_t blocks = shape_volume(shape->grid), threads = shape_volume(shape->block);
    return blocks > 0 && threads > 0 ? (double)blocks * (double)threads : NAN;
}

/* The side on which several kernels, and a quarter of all, have more threads and take longer, while
 * next to none do the reverse; or SIDE_COUNT. */
static int larger_side(const struct step_alignment *alignment) {
    size_t larger[SIDE_COUNT] = {0};
    array_for_each (block, &alignment->blocks) {
        if (block->kind != BLOCK_CHANGED || block->is_renamed || !block->is_reshaped)
            continue;
        int side = block->sides[SIDE_B].ns > block->sides[SIDE_A].ns ? SIDE_B : SIDE_A;
        double ratio = threads_of(alignment, side, block_launches(alignment, block, side)) /
                       threads_of(alignment, !side, block_launches(alignment, block, !side));
        larger[side] += ratio >= UNLIKE_WORK ? block->sides[side].count : 0;
    }
    for (int side = 0; side < SIDE_COUNT; side++)
        if (larger[side] > 1 && 4 * larger[side] >= alignment->inputs[side].count &&
            larger[!side] <= larger[side] / 8)
            return side;
    return SIDE_COUNT;
}

struct step_diff *step_diff_new(const struct diff_request *request, struct diff *mean) {
    struct step_diff *step = xcalloc(1, sizeof *step);
    step->mean = mean;
    step->median = compare_loops(request, median_ns);
    if (!request->is_within_run)
        judge_steps(step, request);
    compare_set_up(step, request);
    compare_classes(step);
    if (request->traces && request->profiles[0]->detail >= PROFILE_ROWS)
        step->alignment =
            alignment_new(input_of(request, 0), input_of(request, request->run_count[SIDE_A]));
    step->larger_side =
        step->alignment && !request->is_within_run ? larger_side(step->alignment) : SIDE_COUNT;
    return step;
}

void step_diff_free(struct step_diff *step) {
    if (step->alignment)
        alignment_free(step->alignment);
    array_free(&step->classes);
    free(step);
}
