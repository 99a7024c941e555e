/* What is known of a run's main loop. It is part of a profile, which holds its text. */
#ifndef ANALYSIS_PROFILE_LOOP_H
#define ANALYSIS_PROFILE_LOOP_H

#include "analysis/math/distribution.h"
#include "analysis/profile/finding.h"
#include "analysis/profile/sensors.h"

enum step_kind {
    STEP_WARM_UP,
    STEP_STEADY,
    STEP_SLOW,    /* a steady step well outside the others' spread */
    STEP_PARTIAL, /* a steady step of which some was not seen: it is never called slow */
};

/* Timed on the GPU's side: from the end of the last step's work to the end of its own. */
struct step {
    int64_t number;
    int64_t start_ns, end_ns;
    enum step_kind kind;
    int64_t unrecorded_ns; /* the time in it that was not recorded, and so does not count */
    /* It may be pieces of several: it spans a gap in the recording, or is partial and overlong. */
    bool is_broken;
};

struct slow_step {
    struct step step;
    const char *text; /* what it has that a typical step lacks: "122 more copies to the host" */
    /* The same for steps with more of the same kinds of launches; 0 for none. */
    uint32_t extra_work;
};

/* One kernel, copy or memset of the typical step. */
struct step_launch {
    int64_t event; /* its id */
    uint32_t type;
    int64_t ns; /* the median at its place, over the steps nearby that launch the same */
};

/* One of the kernels with the most time in a step, by which two steps are told to do like work. */
struct step_kernel {
    uint64_t key;
    int64_t count, total_ns; /* over `steady->step_count` steps */
};

/* A loop before, after or inside the main one. */
struct other_loop {
    int64_t step_count, step_ns; /* the median */
    int64_t start_ns, end_ns;
    const char *kernel; /* the short name of its longest */
    bool is_trial;      /* it looks like an autotuner's */
};

struct loop {
    /* The steps described are `first_step` on, of which the first `warm_up_count` are not steady.
     * They are all of the loop's, unless the profile's scope selects some. */
    int64_t first_step, step_count, warm_up_count;
    int64_t start_ns, steady_start_ns, end_ns;
    const char *method;          /* how they were found: "by the ranges \"step #\"" */
    ARRAY(const char *) remarks; /* sentences: other ways to count, ranks that differ */
    ARRAY(struct other_loop) others;

    /* Of the steady steps, slow ones included. Broken ones are left out, unless most are so. */
    struct distribution time;   /* its median is "the step" */
    struct breakdown breakdown; /* of the mean step: the four middle parts, which sum to it */
    struct step typical;        /* one that takes about the median */
    int64_t slow_count;
    int64_t slow_excess_ns;       /* their time beyond the median, in all */
    int64_t slow_period;          /* in steps, where they recur; else 0 */
    ARRAY(struct slow_step) slow; /* the slowest few, in order of time */
    int64_t first_ns, later_ns;   /* the step before and after the trend */
    const char *trend;            /* a sentence, where steps drift or change level; else NULL */

    struct energy energy; /* of all the steady steps */

    /* Those of the steady steps, the costliest first; then those that only set-up has. */
    struct finding_list findings;

    /* Of the steady steps, or of those in their middle where they hold very many events. Its
     * figures are sums over `steady->step_count` steps: see profile_per_step. It has the detail of
     * the profile that holds it, up to PROFILE_ROWS. */
    struct profile *steady;
    ARRAY(struct step_kernel) kernels;
    /* With PROFILE_ROWS: the typical step in the order of launch, or the first few thousand of its
     * `launch_count`. */
    ARRAY(struct step_launch) launches;
    int64_t launch_count;
};

static inline int64_t step_duration(const struct step *step) {
    return step->end_ns - step->start_ns - step->unrecorded_ns;
}

static inline int64_t loop_steady_count(const struct loop *loop) {
    return loop->step_count - loop->warm_up_count;
}

/* The time before the steady steps, less what the warm-up steps would have taken as steady ones. */
static inline int64_t loop_set_up_ns(const struct loop *loop) {
    double usual_ns = (double)loop->warm_up_count * loop->time.median;
    return usual_ns < (double)loop->steady_start_ns ? loop->steady_start_ns - (int64_t)usual_ns : 0;
}

static inline const char *step_kind_name(enum step_kind kind) {
    static const char *const names[] = {"warm-up", "steady", "slow", "partial"};
    return names[kind];
}

#endif
