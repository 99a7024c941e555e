#include "analysis/math/distribution.h"

#include "analysis/math/sums.h"

#include <string.h>

double distribution_mean(const struct distribution *of) {
    return of->count > 0 ? (double)of->total / (double)of->count : 0;
}

bool first_is_slow(const struct distribution *of) {
    if (of->count < 3)
        return false;
    double mean_of_rest = (double)(of->total - of->first) / (double)(of->count - 1);
    return (double)of->first > 3 * fmax(of->median, mean_of_rest);
}

/* Takes each whole number to fill a unit, so that a bin covers [low, high + 1). */
static double count_below(const struct distribution *of, double value) {
    double count = 0;
    for (size_t i = 0; i < of->bin_count && (double)of->bins[i].low < value; i++) {
        const struct bin *bin = &of->bins[i];
        double share = (value - (double)bin->low) / (double)(bin->high - bin->low + 1);
        count += fmin(share, 1) * (double)bin->count;
    }
    return count;
}

double distribution_rank(const struct distribution *of, int64_t value) {
    return of->count > 0 ? count_below(of, (double)value + 0.5) / (double)of->count : 0;
}

/* The value that `share` of the values lie below. Exact to within a bin. */
static int64_t distribution_quantile(const struct distribution *of, double share) {
    double left = share * (double)of->count;
    for (size_t i = 0; i < of->bin_count; i++) {
        const struct bin *bin = &of->bins[i];
        if (left < (double)bin->count)
            return bin->low + round_ns((double)(bin->high - bin->low) * left / (double)bin->count);
        left -= (double)bin->count;
    }
    return of->max;
}

/* Reaches the extremes, unless they lie much further out than the bulk is wide. */
static void widen_axis(struct histogram_axis *axis, const struct distribution *of) {
    if (!of || of->count == 0)
        return;
    int64_t low = distribution_quantile(of, 0.02);
    int64_t high = distribution_quantile(of, 0.95);
    int64_t slack = max_i64(high - low, high / 50);
    axis->low = min_i64(axis->low, max_i64(of->min, low - slack));
    axis->high = max_i64(axis->high, min_i64(of->max, high + slack));
}

struct histogram_axis histogram_axis_of(const struct distribution *a,
                                        const struct distribution *b) {
    struct histogram_axis axis = {.low = SUM_LIMIT, .high = 0};
    widen_axis(&axis, a);
    widen_axis(&axis, b);
    axis.low = min_i64(axis.low, axis.high);
    axis.is_logarithmic = axis.low > 0 && axis.high / axis.low >= 10;
    return axis;
}

static int histogram_column(const struct histogram_axis *axis, int64_t value, int columns) {
    double low = (double)axis->low;
    double end = (double)axis->high + 1;
    double at = (double)clamp_i64(value, axis->low, axis->high) + 0.5;
    double place = axis->is_logarithmic ? log(at / low) / log(end / low) : (at - low) / (end - low);
    return (int)clamp_i64(round_ns(floor(place * columns)), 0, columns - 1);
}

void histogram_fill(const struct distribution *of, const struct histogram_axis *axis,
                    double *shares, int columns) {
    if (columns <= 0)
        return;
    memset(shares, 0, (size_t)columns * sizeof *shares);
    for (size_t i = 0; i < of->bin_count; i++) {
        const struct bin *bin = &of->bins[i];
        int first = histogram_column(axis, bin->low, columns);
        int last = histogram_column(axis, bin->high, columns);
        double share = (double)bin->count / (double)of->count;
        if (bin->count <= 2) { /* its ends are all that it holds */
            shares[first] += share / 2;
            shares[last] += share / 2;
            continue;
        }
        for (int column = first; column <= last; column++)
            shares[column] += share / (last - first + 1);
    }
}
