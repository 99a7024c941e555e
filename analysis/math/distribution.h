/* What is kept of many durations or sizes: exact statistics, and bins to draw them from. */
#ifndef ANALYSIS_MATH_DISTRIBUTION_H
#define ANALYSIS_MATH_DISTRIBUTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* `count` values lie from `low` to `high`, both of which occur. */
struct bin {
    int64_t low, high, count;
};

/* The mean of the middle 60% of all values but the first: neither warm-up nor a few outliers move
 * it, and unlike a median it does not jump by whole steps of the clock. */
struct trimmed_mean {
    double mean;
    double variance; /* of that mean: its squared standard error */
    int64_t kept;    /* values in the middle */
};

struct distribution {
    int64_t count, total, min, max;
    int64_t first; /* the value that came first in time */
    double median, deviation;
    struct trimmed_mean steady;
    struct bin *bins; /* owned; in rising order. Only the durations of rows have them */
    size_t bin_count;
};

double distribution_mean(const struct distribution *of);
/* Whether the first value stands far above the usual one, and above most of the others. */
bool first_is_slow(const struct distribution *of);
/* The share, 0 to 1, of the values that lie below `value`; equal ones count half. */
double distribution_rank(const struct distribution *of, int64_t value);

struct histogram_axis {
    int64_t low, high; /* both included */
    bool is_logarithmic;
};

/* One axis for one or two distributions (either may be NULL). It leaves out far outliers. */
struct histogram_axis histogram_axis_of(const struct distribution *a, const struct distribution *b);
/* Fills `shares[0..columns)`, which sum to 1. Values beyond the axis fall into its end columns. */
void histogram_fill(const struct distribution *of, const struct histogram_axis *axis,
                    double *shares, int columns);

#endif
