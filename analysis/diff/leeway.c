#include "analysis/diff/leeway.h"

#include "analysis/math/sums.h"

enum {
    SAFETY = 2,         /* work with no record is taken to cost this many times the usual */
    MEDIAN_ONE_IN = 10, /* of the work: a median step is not moved by the loss of less */
};

static const char less_work[] =
    "Its window holds less work than the other, so their totals do not compare.";

/* Some GPU work of a run. */
struct work {
    int64_t count, sum_ns, longest_ns;
    int64_t span_ns; /* the time that it takes together with the pauses between */
};

struct weighing {
    const struct profile *own, *other;
    enum measure measure;
    struct work own_work, other_work;
    /* Operations that were launched or recorded but are not there; and those in flight at an edge.
     */
    int64_t lost, unplaced, in_flight;
    struct leeway leeway;
    int64_t gravest; /* the weight of `leeway.why` */
};

static bool is_of_steps(enum measure measure) {
    return measure == MEASURE_MEAN_STEP || measure == MEASURE_MEDIAN_STEP;
}

static bool is_sum(enum measure measure) {
    return measure == MEASURE_KERNEL_SUM || measure == MEASURE_SELECTED;
}

/* For a filter, what it chose. */
static struct work work_of(const struct profile *profile, enum measure measure) {
    struct work work = {profile->work_count, profile->work_sum_ns, profile->longest_work_ns,
                        is_sum(measure) ? 0 : breakdown_active(&profile->breakdown)};
    if (measure != MEASURE_SELECTED)
        return work;
    work = (struct work){0};
    array_for_each (row, &profile->rows) {
        if (!event_is_gpu_work(row->kind))
            continue;
        sum_add(&work.count, row->time.count);
        sum_add(&work.sum_ns, row->time.total);
        work.longest_ns = max_i64(work.longest_ns, row->time.max);
    }
    return work;
}

static double usual_ns(const struct work *work, bool with_pauses) {
    return (double)max_i64(work->sum_ns, with_pauses ? work->span_ns : 0) /
           (double)max_i64(work->count, 1);
}

/* They may be usual ones, or the very ones that make the other run's work take longer. */
static int64_t cost_of(const struct weighing *of, int64_t count, bool with_pauses) {
    const struct work *own = &of->own_work, *other = &of->other_work;
    double as_usual =
        (double)count * fmax(usual_ns(own, with_pauses), usual_ns(other, with_pauses));
    double as_longest =
        fmin((double)count * (double)other->longest_ns, (double)(other->sum_ns - own->sum_ns));
    return round_ns(fmax(as_usual, as_longest));
}

static void blame(struct weighing *of, const char *why, int64_t weight) {
    if (weight <= of->gravest)
        return;
    of->gravest = weight;
    of->leeway.why = why;
}

/* A whole run's figure has no upper bound then. That of a step, or of a time before the cut, has.
 */
static void take_open(struct weighing *of, const struct run_lack *lack) {
    const struct scope *scope = &of->own->scope;
    bool is_before_cut =
        lack->code == NOTE_CUT_SHORT &&
        (is_of_steps(of->measure) || (scope->has_range && scope->to_ns <= of->own->run.wall_ns));
    of->leeway.is_open = true;
    blame(of, lack->text, INT64_MAX);
    if (!is_before_cut)
        of->leeway.high_ns = SUM_LIMIT;
    if (lack->code == NOTE_TIMES_DOUBTFUL || lack->code == NOTE_TIME_NOT_RECORDED)
        of->leeway.low_ns = -SUM_LIMIT;
}

static void take_doubtful(struct weighing *of, const struct run_lack *lack) {
    int64_t ns = lack->size.start_ns != UNKNOWN ? lack->size.end_ns - lack->size.start_ns
                                                : cost_of(of, lack->size.count, true);
    ns = min_i64(ns, SUM_LIMIT);
    sum_add(&of->leeway.high_ns, ns);
    if (!lack->event) /* else the stretch has been taken off already */
        of->leeway.low_ns = max_i64(of->leeway.low_ns - ns, -SUM_LIMIT);
    blame(of, lack->text, ns);
}

/* Whether its time was cut out of a longer run, wherever the work then stood. */
static bool has_windows(const struct profile *profile) {
    if (profile->scope.window.is_set && !profile->scope.has_steps && profile->run.wall_is_guessed)
        return true;
    array_for_each (lack, &profile->lacks)
        if (lack_hides(lack) == UNSEEN_NOT_RECORDED && scope_has_lack(&profile->scope, lack))
            return true;
    return false;
}

/* Whether the last window had closed, for good, before the cut. */
static bool comes_after_windows(const struct profile *profile, const struct run_lack *cut) {
    if (cut->size.start_ns > profile->run.wall_ns)
        return has_windows(profile);
    array_for_each (gap, &profile->lacks)
        if (lack_hides(gap) == UNSEEN_NOT_RECORDED && gap->size.rank == UNKNOWN &&
            gap->size.start_ns < cut->size.start_ns && gap->size.end_ns >= profile->run.wall_ns)
            return true;
    return false;
}

/* Whether it can touch the measure at all. The wall time does not depend on the GPU's records. */
static bool matters(const struct weighing *of, const struct run_lack *lack) {
    bool is_wall = of->measure == MEASURE_WALL;
    if (lack->code == NOTE_SAMPLES_DROPPED || !scope_has_lack(&of->own->scope, lack))
        return false;
    if (lack->code == NOTE_CUT_SHORT && comes_after_windows(of->own, lack))
        return false;
    if (lack->code == NOTE_GPU_NOT_TRACED || lack->code == NOTE_GPU_NOT_UNDERSTOOD)
        return !is_wall;
    bool is_of_records = lack->code == NOTE_RECORDS_DROPPED || lack->code == NOTE_EVENTS_LEFT_OUT ||
                         lack->code == NOTE_LAUNCHES_UNRECORDED;
    return !is_of_records || !is_wall || of->own->run.wall_is_guessed;
}

static bool has_launches_placed(const struct profile *profile) {
    array_for_each (lack, &profile->lacks)
        if (lack->code == NOTE_LAUNCHES_UNRECORDED && lack->process)
            return true;
    return false;
}

static void take(struct weighing *of, const struct run_lack *lack) {
    bool is_placed = lack->size.start_ns != UNKNOWN, is_counted = lack->size.count != UNKNOWN;
    if (lack->code == NOTE_TIME_NOT_RECORDED && is_placed) {
        blame(of, lack->text, 1);
    } else if (lack->code == NOTE_TIMES_DOUBTFUL && (is_placed || is_counted)) {
        take_doubtful(of, lack);
    } else if (lack->code == NOTE_LAUNCHES_UNRECORDED && lack->process) {
        sum_add(lack->is_normal ? &of->in_flight : &of->lost, lack->size.count);
        blame(of, lack->text, lack->is_normal ? 1 : max_i64(cost_of(of, of->lost, false), 2));
    } else if (lack->code == NOTE_LAUNCHES_UNRECORDED && has_launches_placed(of->own)) {
        return; /* the events give the size of what the note tells of */
    } else if (is_counted && lack->code != NOTE_CUT_SHORT && lack->code != NOTE_RANKS_MISSING &&
               lack->code != NOTE_GPU_NOT_TRACED && lack->code != NOTE_TIME_NOT_RECORDED) {
        sum_add(&of->unplaced, lack->size.count);
        blame(of, lack->text, max_i64(cost_of(of, lack->size.count, true), 2));
    } else {
        take_open(of, lack);
    }
}

static int64_t unrecorded_in_loop(const struct profile *profile) {
    int64_t from_ns = profile->loop->steady_start_ns, to_ns = profile->loop->end_ns;
    return to_ns - from_ns - lacks_recorded_ns(&profile->lacks, from_ns, to_ns);
}

/* Windows are a fair sample if both runs have them, and if they hold the same work: as steps do.
 * Likewise launches in flight count only as far as they leave the run with less than the other. */
static int64_t cost_of_edges(const struct weighing *of) {
    bool is_alone = !has_windows(of->other);
    if (is_of_steps(of->measure))
        return is_alone && of->measure == MEASURE_MEAN_STEP ? unrecorded_in_loop(of->own) : 0;
    int64_t fewer = max_i64(of->other_work.count - of->own_work.count, 0);
    if (!has_windows(of->own))
        return cost_of(of, min_i64(fewer, of->in_flight), true);
    int64_t ns = round_ns(SAFETY * (double)cost_of(of, fewer, true));
    sum_add(&ns,
            is_alone && !is_sum(of->measure) ? of->own->breakdown.unseen[UNSEEN_NOT_RECORDED] : 0);
    return ns;
}

/* Of those that a filter would have chosen: their share, or as many as the other run has more. */
static int64_t chosen_of(const struct weighing *of, int64_t count) {
    if (of->measure != MEASURE_SELECTED)
        return count;
    double share = percent_of(of->own_work.count, of->own->work_count) / 100;
    return max_i64(round_ns(share * (double)count),
                   min_i64(count, of->other_work.count - of->own_work.count));
}

static int64_t cost_of_records(const struct weighing *of) {
    if (of->measure == MEASURE_MEDIAN_STEP &&
        of->lost + of->unplaced <= of->own_work.count / MEDIAN_ONE_IN)
        return 0;
    int64_t ns = round_ns(SAFETY * ((double)cost_of(of, chosen_of(of, of->lost), false) +
                                    (double)cost_of(of, chosen_of(of, of->unplaced), true)));
    sum_add(&ns, is_sum(of->measure) ? 0 : of->own->breakdown.unseen[UNSEEN_LOST_WORK]);
    return ns;
}

/* What is lost also moves the cuts between steps, either way. And a step that was not timed for
 * being overlong may really have been slow. */
static void spread_over_steps(struct weighing *of) {
    const struct loop *loop = of->own->loop;
    struct leeway *leeway = &of->leeway;
    int64_t steps = loop_steady_count(loop);
    if (of->measure == MEASURE_MEAN_STEP && of->lost && loop->time.count < steps) {
        int64_t all_ns = loop->end_ns - loop->steady_start_ns - unrecorded_in_loop(of->own);
        sum_add(&leeway->high_ns,
                all_ns - round_ns((double)steps * (double)breakdown_active(&loop->breakdown)));
    }
    leeway->low_ns = min_i64(leeway->low_ns, -cost_of_records(of)) / steps;
    leeway->high_ns /= steps;
}

/* A job's last ranks leave no trace when their files are lost. */
static bool may_lack_ranks(const struct profile *own, const struct profile *other) {
    return own->rank_count > 0 && own->rank_count < other->rank_count &&
           own->job_size != own->rank_count;
}

struct leeway leeway_of(const struct profile *own, const struct profile *other,
                        enum measure measure) {
    struct weighing of = {own, other, measure, work_of(own, measure), work_of(other, measure)};
    array_for_each (lack, &own->lacks)
        if (matters(&of, lack))
            take(&of, lack);
    struct leeway *leeway = &of.leeway;
    sum_add(&leeway->high_ns, cost_of_records(&of));
    int64_t edges_ns = cost_of_edges(&of);
    sum_add(&leeway->high_ns, edges_ns);
    if (!leeway->why && own->scope.window.is_set && edges_ns)
        leeway->why = less_work;
    if (!leeway->why && leeway->high_ns)
        leeway->why = "Some launches have no record on the GPU, so some of its time was not seen.";
    if (measure == MEASURE_WALL && has_windows(own) && !own->work_count && !other->work_count) {
        *leeway = (struct leeway){.low_ns = -SUM_LIMIT, .high_ns = SUM_LIMIT};
        leeway->why = "Its length is that of its window, which says nothing of its speed.";
    }
    if (is_of_steps(measure))
        spread_over_steps(&of);
    if (may_lack_ranks(own, other) && !leeway->is_open) {
        leeway->high_ns = SUM_LIMIT;
        leeway->why =
            "it has fewer ranks than the other run, and nothing says that its job had no more";
    }
    return *leeway;
}

bool leeway_is_of_less_work(const struct leeway *leeway) {
    return leeway->why == less_work;
}
