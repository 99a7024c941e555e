#include "analysis/loop/steadiness.h"

#include "analysis/math/median.h"
#include "analysis/math/sums.h"
#include "base/units.h"

enum {
    SAMPLED_STEPS = 255,
    MOST_WARM_UP = 32,
    WARM_UP_LOOK_AHEAD =
        3, /* a later step may still pay for a first use, such as a graph's capture */
    FEWEST_FOR_SPREAD = 6,
    SHORTEST_BLOCK = 12,
    MOST_BLOCKS = 64,
    FEWEST_TREND_BLOCKS = 4,
    SLOW_DEVIATIONS = 5,
    SLOW_PERCENT = 25, /* beyond the median, at the least */
    TREND_PERCENT = 10,
};

struct level {
    int64_t median_ns;
    int64_t deviation_ns; /* from each step to the next, so that a drift does not count */
};

/* Of the steps from `first` up to `end`, or of an even sample of them. */
static struct level level_of(const struct steps *steps, int64_t first, int64_t end) {
    int64_t durations[SAMPLED_STEPS], changes[SAMPLED_STEPS];
    size_t count = (size_t)min_i64(end - first, SAMPLED_STEPS), pairs = 0;
    for (size_t i = 0; i < count; i++) {
        struct step_cursor cursor =
            steps_from(steps, first + (end - first) * (int64_t)i / (int64_t)count);
        struct step step = {0}, next;
        steps_next(&cursor, &step);
        durations[i] = step_duration(&step);
        if (step.number + 1 < end && steps_next(&cursor, &next))
            changes[pairs++] = llabs(step_duration(&next) - durations[i]);
    }
    /* The median difference of two normal values is about their standard deviation. */
    return (struct level){median_of(durations, count),
                          count >= FEWEST_FOR_SPREAD ? median_of(changes, pairs) : 0};
}

static int64_t slow_above(int64_t median_ns, int64_t deviation_ns) {
    return round_ns((double)median_ns + fmax(SLOW_DEVIATIONS * (double)deviation_ns,
                                             (double)median_ns * SLOW_PERCENT / 100));
}

static int64_t count_warm_up(const struct steps *steps) {
    if (steps->count < 2)
        return 0;
    struct level level = level_of(steps, 1, min_i64(steps->count, 2 * MOST_WARM_UP));
    int64_t limit_ns = slow_above(level.median_ns, level.deviation_ns);
    int64_t most = min_i64(steps->count / 2, MOST_WARM_UP), count = 0;
    struct step_cursor cursor = steps_from(steps, 0);
    for (struct step step; steps_next(&cursor, &step) && step.number < most;) {
        if (step.number >= count + (count ? WARM_UP_LOOK_AHEAD : 2))
            break;
        count = step_duration(&step) > limit_ns ? step.number + 1 : count;
    }
    return count;
}

static int64_t block_start(const struct steps *steps, size_t block) {
    return block < steps->blocks.count ? steps->warm_up_count + (int64_t)block * steps->block_length
                                       : steps->count;
}

void steadiness_judge(struct steps *steps) {
    int64_t warm_up_count = count_warm_up(steps);
    int64_t steady = steps->count - warm_up_count;
    size_t count = (size_t)clamp_i64(steady / SHORTEST_BLOCK, 1, MOST_BLOCKS);
    steps->warm_up_count = warm_up_count;
    steps->block_length = steady / (int64_t)count;
    array_extend(&steps->blocks, count);
    struct step_block *blocks = steps->blocks.items;
    int64_t deviation_ns = level_of(steps, warm_up_count, steps->count).deviation_ns;
    for (size_t i = 0; i < count; i++)
        blocks[i].median_ns =
            level_of(steps, block_start(steps, i), block_start(steps, i + 1)).median_ns;
    for (size_t i = 0; i < count; i++) {
        int64_t around_ns =
            max_i64(blocks[i ? i - 1 : i].median_ns, blocks[i + 1 < count ? i + 1 : i].median_ns);
        blocks[i].slow_above_ns = slow_above(max_i64(blocks[i].median_ns, around_ns), deviation_ns);
    }
}

/* The step near the border of two blocks that best divides two levels. */
static int64_t find_change(const struct steps *steps, size_t block, int64_t before_ns,
                           int64_t after_ns) {
    int64_t best = block_start(steps, block - 1), votes = 0, most = 0;
    struct step_cursor cursor = steps_from(steps, best);
    for (struct step step;
         steps_next(&cursor, &step) && step.number < block_start(steps, block + 1);) {
        int64_t ns = step_duration(&step);
        votes += llabs(ns - before_ns) < llabs(ns - after_ns) ? 1 : -1;
        best = votes > most ? step.number + 1 : best;
        most = max_i64(votes, most);
    }
    return best;
}

/* The summed squares of the blocks' medians about their mean, from `first` up to `end`. */
static double scatter_of(const struct step_block *blocks, size_t first, size_t end, double *mean) {
    double sum = 0, squares = 0;
    for (size_t i = first; i < end; i++)
        sum += (double)blocks[i].median_ns;
    *mean = sum / (double)(end - first);
    for (size_t i = first; i < end; i++)
        squares += pow((double)blocks[i].median_ns - *mean, 2);
    return squares;
}

/* The same about the straight line that fits them best. */
static double scatter_about_line(const struct step_block *blocks, size_t count) {
    double mean = 0, product = 0, spread = 0;
    double scatter = scatter_of(blocks, 0, count, &mean);
    for (size_t i = 0; i < count; i++) {
        double offset = (double)i - (double)(count - 1) / 2;
        product += offset * ((double)blocks[i].median_ns - mean);
        spread += offset * offset;
    }
    return scatter - product * product / spread;
}

/* Whether two levels differ by enough, and by more than the scatter of single steps explains. */
static bool levels_differ(const struct steps *steps, int64_t a_ns, int64_t b_ns) {
    double deviation = (double)level_of(steps, steps->warm_up_count, steps->count).deviation_ns;
    double error = 1.8 * deviation / sqrt((double)min_i64(steps->block_length, SAMPLED_STEPS));
    return percent_of(llabs(b_ns - a_ns), min_i64(a_ns, b_ns)) >= TREND_PERCENT &&
           (double)llabs(b_ns - a_ns) > 3 * error;
}

/* A line and a jump are both fitted to the blocks. The better one must explain most of their
 * scatter. */
char *steadiness_trend(const struct steps *steps, int64_t *first_ns, int64_t *later_ns) {
    const struct step_block *blocks = steps->blocks.items;
    size_t count = steps->blocks.count, jump = 1;
    if (count < FEWEST_TREND_BLOCKS)
        return NULL;
    double mean = 0, by_jump = INFINITY;
    for (size_t i = 1; i < count; i++) {
        double scatter = scatter_of(blocks, 0, i, &mean) + scatter_of(blocks, i, count, &mean);
        jump = scatter < by_jump ? i : jump;
        by_jump = fmin(scatter, by_jump);
    }
    double by_line = scatter_about_line(blocks, count);
    if (fmin(by_line, by_jump) > scatter_of(blocks, 0, count, &mean) / 4)
        return NULL;
    bool drifts = by_line < by_jump;
    int64_t border = block_start(steps, jump);
    *first_ns =
        drifts ? blocks[0].median_ns : level_of(steps, steps->warm_up_count, border).median_ns;
    *later_ns =
        drifts ? blocks[count - 1].median_ns : level_of(steps, border, steps->count).median_ns;
    if (!levels_differ(steps, *first_ns, *later_ns))
        return NULL;
    struct quantity first = units_duration(*first_ns), later = units_duration(*later_ns);
    if (drifts)
        return xasprintf("Steps drift from %s at the start to %s at the end.", first.text,
                         later.text);
    int64_t change = find_change(steps, jump, *first_ns, *later_ns);
    return xasprintf("Steps change level at step %s, from %s to %s; --steps %lld:%lld judges the "
                     "later ones alone.",
                     units_count(change).text, first.text, later.text, (long long)change,
                     (long long)steps->count - 1);
}
