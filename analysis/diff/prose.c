#include "analysis/diff/prose.h"

#include "analysis/diff/causes.h"
#include "analysis/diff/communication.h"
#include "analysis/explain/prose.h"
#include "analysis/math/sums.h"
#include "base/units.h"

enum {
    NAMED_KERNELS = 3,
    NEWS_PERCENT = 5, /* of the wall time: a change in start-up or shutdown worth a sentence */
};

static const char *const part_words[PART_COUNT] = {"Start-up",
                                                   "time with a kernel running",
                                                   "time in copies alone",
                                                   "GPU idle time in CUDA calls",
                                                   "GPU idle time in host code",
                                                   "Shutdown"};
static const char *const part_tags[PART_COUNT] = {"start-up",   "kernels",   "copies",
                                                  "CUDA calls", "host code", "shutdown"};

static void say(struct diff *diff, struct buffer *text) {
    array_push(&diff->sentences, diff_keep(diff, buffer_take(text)));
}

/* More or fewer kernels that take about as long each: a split or a fusion changes their length. */
static bool amounts_differ(const struct diff *diff) {
    const struct profile *a = diff->first[SIDE_A];
    const struct profile *b = diff->first[SIDE_B];
    if (!a->kernel_count || !b->kernel_count || !a->kernel_sum_ns || !b->kernel_sum_ns ||
        percent_of(llabs(b->kernel_count - a->kernel_count), a->kernel_count) < NEWS_PERCENT)
        return false;
    double counts = log((double)b->kernel_count / (double)a->kernel_count);
    double sums = log((double)b->kernel_sum_ns / (double)a->kernel_sum_ns);
    return fabs(sums - counts) < fabs(counts) / 4;
}

static bool is_incomplete(const struct diff *diff, int side) {
    return diff->first[side]->run.state != RUN_COMPLETE &&
           !scope_limits_time(&diff->first[side]->scope);
}

/* A run that does less, or stops early, is shorter without being any faster. */
static bool work_is_unlike(const struct diff *diff) {
    return amounts_differ(diff) || is_incomplete(diff, SIDE_A) || is_incomplete(diff, SIDE_B);
}

static bool wall_is_guessed(const struct diff *diff) {
    return diff->first[SIDE_A]->run.wall_is_guessed || diff->first[SIDE_B]->run.wall_is_guessed;
}

void diff_add_ratio(struct buffer *text, const struct diff_time *time, bool is_speed) {
    double a = (double)time->ns[SIDE_A];
    double b = (double)time->ns[SIDE_B];
    double ratio = fmax(a, b) / fmax(fmin(a, b), 1);
    static const char *const ways[2][2] = {{"longer", "shorter"}, {"slower", "faster"}};
    const char *way = ways[is_speed][b < a];
    if (ratio >= 1.5)
        buffer_printf(text, "%.*fx %s", ratio < 10, ratio, way);
    else if (is_speed && b < a)
        buffer_printf(text, "%.*fx %s", ratio < 1.02 ? 3 : 2, ratio, way);
    else
        buffer_printf(text, "%.1f%% %s", fabs(percent_of(time->delta_ns, time->ns[SIDE_A])), way);
}

void diff_add_movement(struct buffer *text, const struct diff_time *time) {
    struct quantity a = units_duration(time->ns[SIDE_A]);
    struct quantity b = units_duration(time->ns[SIDE_B]);
    const char *verb = time->delta_ns < 0 ? "fell" : "rose";
    if (time->change.verdict == VERDICT_SAME)
        buffer_printf(text, "stayed level (%s to %s)", a.text, b.text);
    else
        buffer_printf(text, "%s from %s to %s", time->change.doubt ? "went" : verb, a.text, b.text);
}

static void add_verdict(struct buffer *text, const struct diff_time *time, bool is_speed) {
    if (time->change.verdict == VERDICT_SAME)
        return;
    if (time->change.doubt) {
        buffer_printf(text, ", which may be noise (%s)", time->change.doubt);
        return;
    }
    buffer_add_text(text, ": B is ");
    diff_add_ratio(text, time, is_speed);
    if (time->spread_ns != UNKNOWN)
        buffer_printf(text, " (give or take %s)", units_duration(time->spread_ns).text);
}

static void add_part(struct buffer *text, const struct diff *diff, enum part part) {
    int64_t delta_ns = diff->parts[part].time.delta_ns;
    buffer_printf(text, "%s %s (%s)", delta_ns < 0 ? "less" : "more", part_words[part],
                  units_duration_delta(delta_ns).text);
    diff_add_causes(text, diff, part);
}

/* The middle part that moved most the way that the active span did, other than `taken`. */
static enum part largest_part(const struct diff *diff, enum part taken) {
    enum part largest = PART_COUNT;
    int64_t most = 0;
    for (enum part part = PART_KERNELS; part <= PART_IDLE_HOST; part++) {
        int64_t delta = diff->parts[part].time.delta_ns;
        int64_t along = diff->active.delta_ns < 0 ? -delta : delta;
        if (part != taken && along > most) {
            most = along;
            largest = part;
        }
    }
    return most >= llabs(diff->active.delta_ns) / 10 ? largest : PART_COUNT;
}

/* A level span hides a change where the kernels' time clearly moved. */
static bool hides_change(const struct diff *diff) {
    const struct diff_time *kernels = &diff->parts[PART_KERNELS].time;
    return diff->active.change.verdict == VERDICT_SAME && kernels->change.verdict != VERDICT_SAME &&
           !kernels->change.doubt &&
           (double)llabs(kernels->delta_ns) > diff->threshold * (double)diff->active.ns[SIDE_A];
}

/* The middle part that undid most of the change, if that is much of it; or PART_COUNT. */
static enum part offsetting_part(const struct diff *diff) {
    int64_t change_ns =
        hides_change(diff) ? diff->parts[PART_KERNELS].time.delta_ns : diff->active.delta_ns;
    if (diff->active.change.verdict == VERDICT_SAME && !hides_change(diff))
        return PART_COUNT;
    enum part largest = PART_COUNT;
    int64_t most = llabs(change_ns) / 4;
    for (enum part part = PART_KERNELS; part <= PART_IDLE_HOST; part++) {
        int64_t delta = diff->parts[part].time.delta_ns;
        int64_t against = change_ns < 0 ? delta : -delta;
        if (against > most) {
            most = against;
            largest = part;
        }
    }
    return largest;
}

static void say_offset(struct diff *diff) {
    enum part part = offsetting_part(diff);
    if (part == PART_COUNT)
        return;
    struct buffer text = {0};
    buffer_add_text(&text, "But there is ");
    add_part(&text, diff, part);
    buffer_add_char(&text, '.');
    say(diff, &text);
}

/* Time that a kernel gave up beside other work only turns into idle time. */
static void add_doubt_of_kernel(struct buffer *text, const struct diff *diff) {
    const struct diff_cause *entry = diff_main_cause(&diff->parts[PART_KERNELS]);
    const struct profile *a = diff->first[SIDE_A];
    const struct row *row =
        entry && diff->active.delta_ns < 0 ? profile_find_row(a, entry->cause->key) : NULL;
    if (!row)
        return;
    double on_path_ns = profile_path_percent(a, row) / 100 * (double)diff->active.ns[SIDE_A];
    if (on_path_ns < (double)-diff->active.delta_ns / 10)
        buffer_printf(
            text,
            " But %s was hardly on A's critical path, so look for a change in what ran beside it.",
            entry->cause->name);
}

static void say_where(struct diff *diff) {
    enum part first = largest_part(diff, PART_COUNT);
    if (diff->active.change.verdict == VERDICT_SAME || first == PART_COUNT)
        return;
    enum part second = largest_part(diff, first);
    const char *what = diff->active.delta_ns < 0 ? "gain" : "loss";
    struct buffer text = {0};
    buffer_printf(&text, "The %s comes from ", diff->active.change.doubt ? "difference" : what);
    add_part(&text, diff, first);
    if (second != PART_COUNT &&
        (!diff->parts[second].time.change.doubt || diff->active.change.doubt)) {
        buffer_add_text(&text, "; then ");
        add_part(&text, diff, second);
    }
    buffer_add_char(&text, '.');
    if (first == PART_KERNELS)
        add_doubt_of_kernel(&text, diff);
    say(diff, &text);
}

static void say_kernel_time(struct diff *diff) {
    const struct diff_time *running = &diff->parts[PART_KERNELS].time;
    const struct diff_time *sum = &diff->kernel_sum;
    if (!running->ns[SIDE_A] && !running->ns[SIDE_B])
        return;
    struct buffer text = {0};
    buffer_add_text(&text, "Time with a kernel running ");
    diff_add_movement(&text, running);
    /* As a share: less work with the same overlap has less overlapped time too. */
    double more_overlap = percent_of(sum->ns[SIDE_B], running->ns[SIDE_B]) -
                          percent_of(sum->ns[SIDE_A], running->ns[SIDE_A]);
    if (running->ns[SIDE_A] && running->ns[SIDE_B] && fabs(more_overlap) > 100 * diff->threshold) {
        buffer_add_text(&text, ", while summed kernel time ");
        diff_add_movement(&text, sum);
        buffer_printf(&text, ": kernels overlap %s in B", more_overlap > 0 ? "more" : "less");
    }
    buffer_add_char(&text, '.');
    say(diff, &text);
}

struct kernel_tally {
    size_t verdicts[VERDICT_UNSURE + 1];
    size_t recounted;
};

static struct kernel_tally tally_kernels(const struct diff *diff) {
    struct kernel_tally tally = {0};
    array_for_each (row, &diff->rows) {
        if (row->kind != EVENT_KERNEL)
            continue;
        tally.verdicts[row->per_call.verdict]++;
        tally.recounted += row->per_call.verdict != VERDICT_NONE && diff_row_is_recounted(row);
    }
    return tally;
}

static void add_changed_kernels(struct buffer *text, const struct diff *diff, struct names *names,
                                size_t changed) {
    size_t named = 0;
    array_for_each (row, &diff->rows) {
        enum verdict verdict = row->per_call.verdict;
        if (row->kind != EVENT_KERNEL || !verdict_is_change(verdict))
            continue;
        if (named == NAMED_KERNELS) {
            buffer_printf(text, ", and %zu more changed", changed - named);
            return;
        }
        struct diff_time time = {.ns = {1000000, round_ns(1000000 * (1 + row->per_call.size))}};
        time.delta_ns = time.ns[SIDE_B] - time.ns[SIDE_A];
        buffer_printf(text, "%s%s is ", named++ ? ", " : "Per call, ",
                      diff_row_short_name(row, names));
        diff_add_ratio(text, &time, true);
    }
}

static void say_kernels(struct diff *diff, struct names *names) {
    struct kernel_tally tally = tally_kernels(diff);
    size_t changed = tally.verdicts[VERDICT_SLOWER] + tally.verdicts[VERDICT_FASTER];
    size_t unsure = tally.verdicts[VERDICT_UNSURE];
    if (changed + unsure + tally.verdicts[VERDICT_SAME] == 0)
        return;
    struct buffer text = {0};
    if (changed)
        add_changed_kernels(&text, diff, names, changed);
    else
        buffer_printf(&text, "Per call, no kernel%s %s",
                      tally.verdicts[VERDICT_NONE] ? " common to both runs" : "",
                      unsure ? "clearly changed" : "changed");
    if (unsure)
        buffer_printf(&text, "; %zu cannot be judged", unsure);
    if (tally.recounted)
        buffer_printf(&text, "; %zu ran a different number of times", tally.recounted);
    buffer_add_char(&text, '.');
    say(diff, &text);
}

static void say_work_differs(struct diff *diff) {
    struct kernel_tally tally = tally_kernels(diff);
    size_t common = 0;
    for (enum verdict verdict = VERDICT_SAME; verdict <= VERDICT_UNSURE; verdict++)
        common += tally.verdicts[verdict];
    int64_t a = diff->first[SIDE_A]->kernel_count;
    int64_t b = diff->first[SIDE_B]->kernel_count;
    bool are_recounted =
        tally.recounted > common / 2 && percent_of(llabs(b - a), a) >= NEWS_PERCENT;
    if (!are_recounted && !amounts_differ(diff))
        return;
    struct buffer text = {0};
    buffer_printf(
        &text, "B launched %s kernels and A %s, so they may not have done the same amount of work.",
        units_count(b).text, units_count(a).text);
    say(diff, &text);
}

/* Set-up after a first small copy makes the active span a poor measure of the work that follows. */
static void say_long_pause(struct diff *diff) {
    int64_t ns[SIDE_COUNT];
    for (int side = 0; side < SIDE_COUNT; side++)
        ns[side] = breakdown_one_long_pause(&diff->first[side]->breakdown,
                                            &diff->first[side]->causes[PART_IDLE_HOST]);
    if (!ns[SIDE_A] && !ns[SIDE_B])
        return;
    struct buffer text = {0};
    buffer_add_text(&text, "Most of the active span is one pause in host code:");
    for (int side = 0; side < SIDE_COUNT; side++)
        if (ns[side])
            buffer_printf(&text, "%s %s in %c", side && ns[SIDE_A] ? "," : "",
                          units_duration(ns[side]).text, 'A' + side);
    buffer_add_text(&text, ". If that is set-up, compare the rest alone with --within or --range.");
    say(diff, &text);
}

static void say_wall(struct diff *diff) {
    if (scope_limits_time(&diff->first[SIDE_A]->scope))
        return;
    bool is_known =
        !wall_is_guessed(diff) && !is_incomplete(diff, SIDE_A) && !is_incomplete(diff, SIDE_B);
    struct buffer text = {0};
    buffer_printf(&text,
                  is_known ? "Wall time, with start-up and shutdown, went from %s to %s."
                           : "The recordings cover %s and %s, which are not both whole runs.",
                  units_duration(diff->wall.ns[SIDE_A]).text,
                  units_duration(diff->wall.ns[SIDE_B]).text);
    say(diff, &text);
}

/* What a recording did not see is no change. */
static void say_ends(struct diff *diff) {
    static const enum part ends[] = {PART_STARTUP, PART_SHUTDOWN};
    size_t seen = is_incomplete(diff, SIDE_A) || is_incomplete(diff, SIDE_B) ? 1 : COUNT_OF(ends);
    for (size_t i = 0; i < seen && !wall_is_guessed(diff); i++) {
        const struct diff_part *part = &diff->parts[ends[i]];
        const struct diff_time *time = &part->time;
        if (percent_of(llabs(time->delta_ns), diff->wall.ns[SIDE_A]) < NEWS_PERCENT)
            continue;
        struct buffer text = {0};
        buffer_printf(&text, "%s is %s %s in B", part_words[ends[i]],
                      units_duration(llabs(time->delta_ns)).text,
                      time->delta_ns < 0 ? "shorter" : "longer");
        if (time->change.doubt)
            buffer_add_text(&text, time->spread_ns == UNKNOWN
                                       ? ", but it often varies this much from run to run"
                                       : ", within the spread between runs");
        else if (part->remark)
            buffer_printf(&text, " (%s)", part->remark);
        buffer_add_char(&text, '.');
        say(diff, &text);
    }
}

static void say_ranks(struct diff *diff) {
    for (int side = 0; side < SIDE_COUNT; side++) {
        char *words = overview_ranks(diff->first[side]);
        struct buffer text = {0};
        if (words) {
            buffer_printf(&text, "%c: %s", 'A' + side, words);
            say(diff, &text);
        }
        free(words);
    }
}

static void say_figure(struct diff *diff, const char *subject, const struct diff_time *time) {
    struct buffer text = {0};
    buffer_printf(&text, "%s ", subject);
    diff_add_movement(&text, time);
    if (time->ns[SIDE_A] && time->ns[SIDE_B])
        add_verdict(&text, time, !work_is_unlike(diff));
    buffer_add_char(&text, '.');
    say(diff, &text);
}

static void add_lead(struct buffer *text, const struct diff *diff, const struct diff_time *time,
                     const char *measure) {
    if (time->change.verdict == VERDICT_SAME) {
        buffer_printf(text, "A and B are level %s", measure);
        return;
    }
    buffer_add_text(text, time->change.doubt ? "B may be " : "B is ");
    diff_add_ratio(text, time, !work_is_unlike(diff));
    buffer_printf(text, " %s", measure);
}

static void add_unlike_work(struct buffer *text, const struct diff *diff) {
    if (is_incomplete(diff, SIDE_A) || is_incomplete(diff, SIDE_B))
        buffer_printf(text, ", but %c is incomplete", is_incomplete(diff, SIDE_A) ? 'A' : 'B');
    else
        buffer_printf(text, ", but ran %s kernels to A's %s",
                      units_count(diff->first[SIDE_B]->kernel_count).text,
                      units_count(diff->first[SIDE_A]->kernel_count).text);
}

static char *active_headline(const struct diff *diff, const char *measure) {
    struct buffer text = {0};
    add_lead(&text, diff, &diff->active, measure);
    if (work_is_unlike(diff)) {
        add_unlike_work(&text, diff);
        return buffer_take(&text);
    }
    enum part largest = largest_part(diff, PART_COUNT);
    const struct diff_time *kernels = &diff->parts[PART_KERNELS].time;
    bool names_part = diff->active.change.verdict != VERDICT_SAME && largest != PART_COUNT &&
                      largest != PART_KERNELS;
    buffer_add_text(&text, ": ");
    if (names_part)
        buffer_printf(&text, "%s %s, ", part_tags[largest],
                      units_duration_delta(diff->parts[largest].time.delta_ns).text);
    buffer_printf(&text, "kernels %s",
                  kernels->change.verdict == VERDICT_SAME
                      ? "level"
                      : units_duration_delta(kernels->delta_ns).text);
    enum part offset = offsetting_part(diff);
    if (!names_part && offset != PART_COUNT && offset != PART_KERNELS)
        buffer_printf(&text, ", %s %s", part_tags[offset],
                      units_duration_delta(diff->parts[offset].time.delta_ns).text);
    return buffer_take(&text);
}

static void tell_active_span(struct diff *diff, struct names *names) {
    const struct scope *scope = &diff->first[SIDE_A]->scope;
    diff->headline = diff_keep(diff, active_headline(diff, "from first to last GPU work"));
    diff->short_headline = diff_keep(diff, active_headline(diff, "in active span"));
    if (diff->no_step)
        array_push(&diff->sentences, diff->no_step);
    say_figure(diff,
               scope_limits_time(scope) ? "The selected part of the active span"
                                        : "The active span, from first to last GPU work,",
               &diff->active);
    say_work_differs(diff);
    say_kernel_time(diff);
    say_where(diff);
    say_offset(diff);
    if (!diff->step)
        say_long_pause(diff);
    say_kernels(diff, names);
    say_wall(diff);
    say_ends(diff);
    say_ranks(diff);
}

static void tell_without_gpu_work(struct diff *diff) {
    const char *one = diff->active.ns[SIDE_A] ? "B has no GPU work" : "A has no GPU work";
    const char *which =
        diff->active.ns[SIDE_A] || diff->active.ns[SIDE_B] ? one : "Neither run has GPU work";
    const char *where = scope_limits_time(&diff->first[SIDE_A]->scope) ? " in the selection" : "";
    struct buffer text = {0};
    buffer_printf(&text, "%s%s", which, where);
    if (diff->wall.ns[SIDE_A] && diff->wall.ns[SIDE_B]) {
        buffer_add_text(&text, "; ");
        add_lead(&text, diff, &diff->wall, "in wall time");
    }
    diff->headline = diff_keep(diff, buffer_take(&text));
    buffer_printf(&text, "%s%s.", which, where);
    say(diff, &text);
    say_figure(diff, "Wall time", &diff->wall);
}

/* Nsight Compute profiles some of the launches, so its sums mean little. */
static void tell_durations(struct diff *diff, struct names *names) {
    struct kernel_tally tally = tally_kernels(diff);
    diff->headline =
        diff->rows.count == 0
            ? "Durations only: kernels compare call by call"
            : diff_keep(diff,
                        xasprintf("Durations only: per call, %zu kernels slower, %zu faster, %zu "
                                  "the same, %zu unsure",
                                  tally.verdicts[VERDICT_SLOWER], tally.verdicts[VERDICT_FASTER],
                                  tally.verdicts[VERDICT_SAME], tally.verdicts[VERDICT_UNSURE]));
    array_push(
        &diff->sentences,
        "Nsight Compute gives durations but no timeline, so only kernels compare, call by call.");
    say_kernels(diff, names);
}

void diff_tell_causes(struct diff *diff, struct names *names) {
    if (!diff->active.change.doubt) {
        say_where(diff);
        if (offsetting_part(diff) != PART_KERNELS)
            say_offset(diff);
    }
    if (names)
        say_kernels(diff, names);
}

void diff_write_story(struct diff *diff, const struct diff_request *request) {
    if (diff->first[SIDE_A]->scope.filter && diff->rows.count)
        say_figure(diff, "The summed time of what the filter chose", &diff->selected);
    if (!diff->has_timeline)
        tell_durations(diff, request->names);
    else if (diff->active.ns[SIDE_A] && diff->active.ns[SIDE_B])
        tell_active_span(diff, request->names);
    else
        tell_without_gpu_work(diff);
    if (!diff->step)
        diff_tell_communication(diff, diff);
}
