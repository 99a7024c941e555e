#include "analysis/diff/communication.h"

#include "analysis/math/sums.h"
#include "base/text.h"
#include "base/units.h"

#include <string.h>

enum {
    NEWS_PERCENT = 5, /* of the span */
};

/* What a sum over one run's ranks is divided by. */
static double divisor_of(const struct diff_request *request, size_t run) {
    const struct profile *profile = request->profiles[run];
    return (double)max_i64((int64_t)profile->communication.ranks.count, 1) *
           (double)max_i64(profile->step_count, 1) *
           (double)request->run_count[request_side(request, run)];
}

static struct comm_diff_row *row_for(struct comm_diff *diff, struct interner *keys,
                                     const struct comm_row *row) {
    const int64_t key[] = {(int64_t)hash_bytes(row->name, strlen(row->name)), row->group_size,
                           row->least_bytes, row->most_bytes};
    uint32_t id = intern(keys, key, sizeof key, NULL);
    array_extend(&diff->rows, id);
    return &diff->rows.items[id - 1];
}

static void add_run(struct comm_diff *diff, struct interner *keys,
                    const struct diff_request *request, size_t run) {
    const struct communication *own = &request->profiles[run]->communication;
    int side = request_side(request, run);
    double divisor = divisor_of(request, run), ranks = (double)own->ranks.count;
    sum_add(&diff->total_ns[side], round_ns((double)own->mean.total_ns * ranks / divisor));
    sum_add(&diff->exposed_ns[side], round_ns((double)own->mean.exposed_ns * ranks / divisor));
    sum_add(&diff->wait_ns[side], round_ns((double)own->mean.wait_ns * ranks / divisor));
    sum_add(&diff->unknown_ns[side], round_ns((double)own->mean.unknown_ns * ranks / divisor));
    diff->lacks_waits[side] |= own->mean.unknown_ns > own->mean.exposed_ns / 2;
    array_for_each (row, &own->rows) {
        struct comm_diff_side *of = &row_for(diff, keys, row)->sides[side];
        of->row = of->row ? of->row : row;
        of->calls += (double)row->count / divisor;
        sum_add(&of->total_ns, round_ns((double)row->total_ns / divisor));
        sum_add(&of->wait_ns, round_ns((double)max_i64(row->wait_ns, 0) / divisor));
        sum_add(&of->exposed_ns, round_ns((double)row->exposed_ns / divisor));
    }
}

/* The one row of that name which only this side has; else NULL. */
static struct comm_diff_row *only_on(struct comm_diff *diff, int side, const char *name) {
    struct comm_diff_row *found = NULL;
    array_for_each (row, &diff->rows) {
        if (!row->sides[side].row || row->sides[!side].row ||
            strcmp(row->sides[side].row->name, name) != 0)
            continue;
        if (found)
            return NULL;
        found = row;
    }
    return found;
}

/* With other numbers of ranks, one operation has another group and mostly another size. */
static void pair_resized(struct comm_diff *diff) {
    array_for_each (row, &diff->rows) {
        const struct comm_row *a = row->sides[SIDE_A].row;
        struct comm_diff_row *b =
            a && only_on(diff, SIDE_A, a->name) == row ? only_on(diff, SIDE_B, a->name) : NULL;
        if (b) {
            row->sides[SIDE_B] = b->sides[SIDE_B];
            b->sides[SIDE_B].row = NULL;
        }
    }
    size_t kept = 0;
    array_for_each (row, &diff->rows)
        if (row->sides[SIDE_A].row || row->sides[SIDE_B].row)
            diff->rows.items[kept++] = *row;
    diff->rows.count = kept;
}

static int largest_change_first(const void *left, const void *right) {
    const struct comm_diff_row *a = left, *b = right;
    int by_change = compare_i64(llabs(comm_diff_delta_ns(b)), llabs(comm_diff_delta_ns(a)));
    return by_change ? by_change : strcmp(comm_diff_any(a)->name, comm_diff_any(b)->name);
}

/* A side without calls may only have been recorded without them. */
void diff_compare_communication(struct diff *diff, const struct diff_request *request) {
    for (size_t run = 0; run < request_runs(request); run++)
        if (request->profiles[run]->communication.ranks.count == 0)
            return;
    struct interner keys = {0};
    for (size_t run = 0; run < request_runs(request); run++)
        add_run(&diff->communication, &keys, request, run);
    interner_free(&keys);
    pair_resized(&diff->communication);
    array_sort(&diff->communication.rows, largest_change_first);
}

static const struct lateness *lateness_of(const struct diff *diff, int side) {
    return &diff->first[side]->communication.lateness;
}

static void add_lateness(struct buffer *text, const struct diff *diff, int side) {
    const struct lateness *lateness = lateness_of(diff, side);
    const struct profile *profile = diff->first[side];
    if (!late_kind_blames(lateness->kind)) {
        bool is_known = lateness->kind == LATE_NONE || lateness->kind == LATE_SHARED_GPU;
        buffer_add_text(text, is_known ? "no rank is late" : "it is not known whether one is late");
        return;
    }
    int64_t ns = profile_per_step_ns(profile, communication_lost_ns(&profile->communication));
    buffer_printf(text, "a typical rank waits %s%s for %s", units_duration(ns).text,
                  profile->step_count ? " a step" : "", lateness->who);
    if (lateness->where && !lateness->is_in_gap)
        buffer_printf(text, ", late %s", lateness->where);
}

static void tell_lateness(const struct diff *diff, struct diff *story) {
    if (!late_kind_blames(lateness_of(diff, SIDE_A)->kind) &&
        !late_kind_blames(lateness_of(diff, SIDE_B)->kind))
        return;
    struct buffer text = {0};
    for (int side = 0; side < SIDE_COUNT; side++) {
        buffer_printf(&text, "%sIn %c, ", side ? " " : "", 'A' + side);
        add_lateness(&text, diff, side);
        buffer_add_char(&text, '.');
    }
    array_push(&story->sentences, diff_keep(story, buffer_take(&text)));
}

static void tell_exposure(const struct diff *diff, struct diff *story) {
    const struct comm_diff *change = &diff->communication;
    const struct profile *a = diff->first[SIDE_A];
    int64_t delta_ns = change->exposed_ns[SIDE_B] - change->exposed_ns[SIDE_A];
    if (percent_of(llabs(delta_ns), profile_per_step_ns(a, a->communication.span_ns)) <
        NEWS_PERCENT)
        return;
    struct buffer text = {0};
    buffer_printf(&text, "The average rank's exposed communication went from %s to %s%s",
                  units_duration(change->exposed_ns[SIDE_A]).text,
                  units_duration(change->exposed_ns[SIDE_B]).text, a->step_count ? " a step" : "");
    int64_t wait_ns = change->wait_ns[SIDE_B] - change->wait_ns[SIDE_A];
    int64_t unknown_ns = change->unknown_ns[SIDE_B] - change->unknown_ns[SIDE_A];
    bool is_split = !change->lacks_waits[SIDE_A] && !change->lacks_waits[SIDE_B];
    if (is_split)
        buffer_printf(&text, ": waiting %s, transfer %s", units_duration_delta(wait_ns).text,
                      units_duration_delta(delta_ns - wait_ns - unknown_ns).text);
    if (is_split && percent_of(llabs(unknown_ns), llabs(delta_ns)) >= NEWS_PERCENT)
        buffer_printf(&text, ", unmatched calls %s", units_duration_delta(unknown_ns).text);
    buffer_add_char(&text, '.');
    array_push(&story->sentences, diff_keep(story, buffer_take(&text)));
}

void diff_tell_communication(const struct diff *diff, struct diff *story) {
    tell_lateness(diff, story);
    tell_exposure(diff, story);
}

char *diff_late_headline(const struct diff *diff) {
    const struct lateness *a = lateness_of(diff, SIDE_A), *b = lateness_of(diff, SIDE_B);
    if (text_equal(a->who, b->who) || a->kind < LATE_NONE || b->kind < LATE_NONE)
        return NULL;
    return b->who ? xasprintf("B waits for %s", b->who)
                  : xasprintf("B no longer waits for %s", a->who);
}
