/* Whether a difference between two runs is a change or noise. */
#ifndef ANALYSIS_DIFF_VERDICT_H
#define ANALYSIS_DIFF_VERDICT_H

#include "analysis/profile/profile.h"

enum verdict {
    VERDICT_NONE, /* there is nothing to compare with */
    VERDICT_SAME,
    VERDICT_SLOWER,
    VERDICT_FASTER,
    VERDICT_UNSURE,
};

/* Fractions of A: 0.05 is 5% slower. They are NAN where they cannot be had. */
struct change {
    enum verdict verdict;
    double size, low, high;
    const char *doubt; /* why it is unsure, in a few static words; else NULL */
};

const char *verdict_name(enum verdict verdict); /* "slower"; NULL for VERDICT_NONE */

static inline bool verdict_is_change(enum verdict verdict) {
    return verdict == VERDICT_SLOWER || verdict == VERDICT_FASTER;
}

/* Times taken on the CPU differ by up to this factor between identical runs. It stands in for the
 * spread between runs where there are no repeats to show it. */
#define HOST_VARIATION 1.3

/* What a change must exceed. */
struct margin {
    double threshold; /* a fraction */
    int64_t step_ns;  /* of the clock */
    bool is_host;     /* timed on the CPU, which varies far more from run to run */
    /* How much most kernels vary between repeated runs, as a fraction; NAN if not known. */
    double usual_deviation;
};

/* One row in each run of a side that has it. */
struct row_runs {
    const struct row **items;
    size_t count, capacity;
};

/* How the launch shapes of a kernel compare. */
struct shape_match {
    size_t matched;        /* shapes that both sides have */
    size_t slower, faster; /* of those */
    bool by_shape;         /* they hold most of the time, so the verdict is theirs */
};

/* The time that one call takes. Neither side is empty. */
struct change verdict_of_rows(const struct row_runs *a, const struct row_runs *b,
                              const struct margin *margin, struct shape_match *shapes);
/* The standard deviation of runs about their own side's mean; NAN with one run a side. */
double deviation_between_runs(const double *a, size_t a_count, const double *b, size_t b_count);
/* Half the 95% interval of the difference between the sides' means; NAN with one run a side. */
double spread_between_runs(const double *a, size_t a_count, const double *b, size_t b_count);
/* A figure that each run gives once. With one run a side it has no interval. */
struct change verdict_of_totals(const double *a, size_t a_count, const double *b, size_t b_count,
                                double threshold);

#endif
