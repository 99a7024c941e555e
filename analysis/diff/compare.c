#include "analysis/diff/compare.h"

#include "analysis/diff/causes.h"
#include "analysis/diff/clocks.h"
#include "analysis/diff/communication.h"
#include "analysis/diff/lacks.h"
#include "analysis/diff/notes.h"
#include "analysis/diff/pairings.h"
#include "analysis/diff/prose.h"
#include "analysis/diff/rows.h"
#include "analysis/diff/step_prose.h"
#include "analysis/diff/steps.h"
#include "analysis/diff/times.h"
#include "analysis/math/sums.h"

#include <string.h>

/* Start-up and shutdown vary between identical runs even more than other host times do. */
#define STARTUP_VARIATION 2.0

/* The figures that a run gives once: the parts, and then these. */
enum {
    FIGURE_WALL = PART_COUNT,
    FIGURE_ACTIVE,
    FIGURE_KERNEL_SUM,
    FIGURE_SELECTED
};

/* GPU work if the filter chose any, since calls and ranges hold that time again. */
static int64_t selected_ns(const struct profile *profile) {
    int64_t sums[2] = {0, 0};
    bool has_work = false;
    array_for_each (row, &profile->rows) {
        has_work = has_work || event_is_gpu_work(row->kind);
        sum_add(&sums[event_is_gpu_work(row->kind)], row->time.total);
    }
    return sums[has_work];
}

/* A loop's own split is of all its steady steps, and its steady profile's may be of only some. */
static int64_t figure_of(const struct diff_request *request, size_t run, int figure) {
    const struct profile *profile = request->profiles[run];
    const struct breakdown *breakdown =
        request->loops ? &request->loops[run]->breakdown : &profile->breakdown;
    switch (figure) {
    case FIGURE_WALL:
        return breakdown_wall(breakdown);
    case FIGURE_ACTIVE:
        return breakdown_active(breakdown);
    case FIGURE_KERNEL_SUM:
        return profile_per_step_ns(profile, profile->kernel_sum_ns);
    case FIGURE_SELECTED:
        return profile_per_step_ns(profile, selected_ns(profile));
    default:
        return breakdown->parts[figure];
    }
}

static struct diff_time compare_figure(const struct diff_request *request, int figure) {
    int64_t *all_ns = xcalloc(request_runs(request), sizeof *all_ns);
    for (size_t run = 0; run < request_runs(request); run++)
        all_ns[run] = figure_of(request, run, figure);
    struct diff_time time = diff_time_of(request, all_ns);
    free(all_ns);
    return time;
}

/* Means are rounded, so a whole is set to the sum of its parts. */
static void add_up(const struct diff *diff, struct diff_time *whole, enum part first,
                   enum part last) {
    for (int side = 0; side < SIDE_COUNT; side++) {
        whole->ns[side] = 0;
        for (enum part part = first; part <= last; part++)
            whole->ns[side] += diff->parts[part].time.ns[side];
    }
    whole->delta_ns = whole->ns[SIDE_B] - whole->ns[SIDE_A];
}

static void doubt_host_times(struct diff *diff) {
    int64_t host_ns[SIDE_COUNT];
    for (int side = 0; side < SIDE_COUNT; side++)
        host_ns[side] = diff->wall.ns[side] - diff->parts[PART_KERNELS].time.ns[side] -
                        diff->parts[PART_COPIES].time.ns[side];
    diff_time_doubt_span(&diff->active, diff);
    diff_time_doubt(&diff->wall, host_ns, HOST_VARIATION, diff->threshold);
    for (enum part part = 0; part < PART_COUNT; part++) {
        struct diff_time *time = &diff->parts[part].time;
        bool is_outside = part == PART_STARTUP || part == PART_SHUTDOWN;
        for (int side = 0; side < SIDE_COUNT; side++)
            host_ns[side] = round_ns((double)time->ns[side] *
                                     (is_outside ? 1 : profile_host_share(diff->first[side])));
        if (part != PART_KERNELS && part != PART_COPIES)
            diff_time_doubt(time, host_ns, is_outside ? STARTUP_VARIATION : HOST_VARIATION,
                            diff->threshold);
    }
}

static int compare_causes(const void *left, const void *right) {
    const struct diff_cause *a = left;
    const struct diff_cause *b = right;
    int order = compare_i64(llabs(b->delta_ns), llabs(a->delta_ns));
    order = order ? order : compare_i64(b->ns[SIDE_A], a->ns[SIDE_A]);
    return order ? order : strcmp(a->cause->name, b->cause->name);
}

static struct diff_cause *find_cause(struct diff_part *part, const struct cause *cause) {
    array_for_each (known, &part->causes)
        if (known->cause->kind == cause->kind && known->cause->key == cause->key)
            return known;
    array_push(&part->causes, (struct diff_cause){.cause = cause});
    return array_last(&part->causes);
}

static void compare_part(struct diff *diff, const struct diff_request *request, enum part part) {
    struct diff_part *of = &diff->parts[part];
    of->time = compare_figure(request, (int)part);
    for (size_t run = 0; run < request_runs(request); run++) {
        int side = request_side(request, run);
        array_for_each (cause, &request->profiles[run]->causes[part]) {
            if (cause_is_line(cause->kind)) /* they may have moved, and are compared apart */
                continue;
            struct diff_cause *entry = find_cause(of, cause);
            sum_add(&entry->ns[side], profile_per_step_ns(request->profiles[run], cause->ns));
            if (request->profiles[run] == diff->first[side] && !entry->of[side])
                entry->of[side] = cause;
        }
    }
    array_for_each (entry, &of->causes) {
        for (int side = 0; side < SIDE_COUNT; side++)
            entry->ns[side] /= (int64_t)request->run_count[side];
        entry->delta_ns = entry->ns[SIDE_B] - entry->ns[SIDE_A];
    }
    array_sort(&of->causes, compare_causes);
}

static void keep_if_both_have_some(struct code_rows *rows) {
    bool has_some[SIDE_COUNT] = {false, false};
    array_for_each (row, &rows->list)
        for (int side = 0; side < SIDE_COUNT; side++)
            has_some[side] |= row->name && row->of[side].is_there;
    rows->list.count = has_some[SIDE_A] && has_some[SIDE_B] ? rows->list.count : 0;
}

static void compare_code(struct diff *diff, const struct diff_request *request) {
    struct code_sides sides = code_sides_of(request->stacks[SIDE_A], diff->first[SIDE_A],
                                            request->stacks[SIDE_B], diff->first[SIDE_B]);
    diff->lines = code_rows_by_line(&sides);
    diff->operators = code_rows_by_operator(&sides);
    keep_if_both_have_some(&diff->lines);
    keep_if_both_have_some(&diff->operators);
    code_sides_free(&sides);
}

/* All but the words. */
static struct diff *compare_figures(const struct diff_request *request, struct error *error) {
    struct diff *diff = xcalloc(1, sizeof *diff);
    diff->first[SIDE_A] = request->profiles[0];
    diff->first[SIDE_B] = request->profiles[request->run_count[SIDE_A]];
    memcpy(diff->run_count, request->run_count, sizeof diff->run_count);
    diff->threshold = request->threshold;
    diff->has_timeline = true;
    bool has_rows = true;
    for (size_t run = 0; run < request_runs(request); run++) {
        diff->has_timeline = diff->has_timeline && !request->profiles[run]->run.has_no_timeline;
        has_rows = has_rows && request->profiles[run]->detail >= PROFILE_ROWS;
    }
    for (enum part part = 0; part < PART_COUNT; part++)
        compare_part(diff, request, part);
    diff->wall = compare_figure(request, FIGURE_WALL);
    diff->active = compare_figure(request, FIGURE_ACTIVE);
    diff->kernel_sum = compare_figure(request, FIGURE_KERNEL_SUM);
    diff->selected = compare_figure(request, FIGURE_SELECTED);
    add_up(diff, &diff->wall, PART_STARTUP, PART_SHUTDOWN);
    add_up(diff, &diff->active, PART_KERNELS, PART_IDLE_HOST);
    if (!request->is_within_run)
        doubt_host_times(diff);

    diff_compare_communication(diff, request);
    if (has_rows && request->stacks[SIDE_A])
        compare_code(diff, request);
    if (has_rows && request->names) {
        diff_match_rows(diff, request);
        if (!diff_find_pairings(diff, request, error)) {
            diff_free(diff);
            return NULL;
        }
    }
    diff_remark_on_parts(diff);
    return diff;
}

/* A kernel that --pair names need not run in the steady steps. */
static struct diff *compare_mean_steps(const struct diff_request *request) {
    struct profile **profiles = xcalloc(request_runs(request), sizeof *profiles);
    const struct loop **loops = xcalloc(request_runs(request), sizeof *loops);
    for (size_t run = 0; run < request_runs(request); run++) {
        loops[run] = request->profiles[run]->loop;
        profiles[run] = loops[run]->steady;
    }
    struct diff_request steady = *request;
    steady.profiles = profiles;
    steady.loops = loops;
    if (request->profiles[0]->detail < PROFILE_ROWS)
        steady.names = NULL;
    struct error ignored = {0};
    struct diff *mean = compare_figures(&steady, &ignored);
    steady.pair_count = 0;
    mean = mean ? mean : compare_figures(&steady, &ignored);
    error_clear(&ignored);
    free(profiles);
    free(loops);
    return mean;
}

static struct diff *compare(const struct diff_request *request, struct error *error) {
    struct diff *diff = compare_figures(request, error);
    if (!diff)
        return NULL;
    if (step_diff_is_possible(diff, request))
        diff->step = step_diff_new(request, compare_mean_steps(request));
    diff_weigh_lacks(diff, request);
    diff_compare_findings(diff);
    diff_write_notes(diff, request);
    diff_write_story(diff, request);
    diff_write_step_story(diff, request);
    diff_tell_clocks(diff, request);
    diff_tell_lacks(diff, request);
    return diff;
}

/* One run on both sides has one set of stacks, whose lines have not moved. */
struct diff *diff_new(const struct diff_request *request, struct error *error) {
    struct diff_request own = *request;
    if (request->traces) {
        own.stacks[SIDE_A] = stacks_new(request->traces[0]);
        own.stacks[SIDE_B] = request->is_within_run
                                 ? own.stacks[SIDE_A]
                                 : stacks_new(request->traces[request->run_count[SIDE_A]]);
    }
    struct diff *diff = compare(&own, error);
    if (own.stacks[SIDE_B] != own.stacks[SIDE_A])
        stacks_free(own.stacks[SIDE_B]);
    stacks_free(own.stacks[SIDE_A]);
    return diff;
}

void diff_free(struct diff *diff) {
    if (!diff)
        return;
    if (diff->step) {
        diff_free(diff->step->mean);
        step_diff_free(diff->step);
    }
    for (enum part part = 0; part < PART_COUNT; part++)
        array_free(&diff->parts[part].causes);
    array_for_each (pairing, &diff->pairings)
        for (int side = 0; side < SIDE_COUNT; side++)
            array_free(&pairing->rows[side]);
    array_free(&diff->pairings);
    code_rows_free(&diff->lines);
    code_rows_free(&diff->operators);
    array_free(&diff->sentences);
    array_free(&diff->run_sentences);
    array_free(&diff->notes);
    array_free(&diff->rows);
    array_free(&diff->findings);
    array_free(&diff->communication.rows);
    interner_free(&diff->text);
    free(diff);
}
