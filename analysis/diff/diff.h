/* What changed from A to B. A side is one run, or repeats of it, whose figures are averaged. A diff
 * points into its profiles, which must outlive it. Its text is untrusted. */
#ifndef ANALYSIS_DIFF_DIFF_H
#define ANALYSIS_DIFF_DIFF_H

#include "analysis/code/rows.h"
#include "analysis/diff/verdict.h"
#include "analysis/names/kernel_classes.h"
#include "analysis/profile/short_names.h"

enum {
    SIDE_A,
    SIDE_B,
    SIDE_COUNT
};

#define DIFF_DEFAULT_THRESHOLD 0.02
struct diff_request {
    /* A's runs, then B's. With PROFILE_OVERVIEW alone there are no rows and no pairings. */
    struct profile *const *profiles;
    size_t run_count[SIDE_COUNT];
    struct names *names;      /* of the same runs in the same order; may be NULL without rows */
    double threshold;         /* a fraction, usually DIFF_DEFAULT_THRESHOLD */
    const char *const *pairs; /* "REGEX=REGEX": kernels of A that became kernels of B */
    size_t pair_count;
    struct trace *const *traces; /* in the same order; without them, steps are not aligned */
    /* A is a run's typical step and B other steps of the same run, so no noise lies between runs.
     */
    bool is_within_run;
    /* For the diff's own use: the loops whose steady profiles `profiles` are; else NULL. */
    const struct loop *const *loops;
    struct stacks *stacks[SIDE_COUNT]; /* also for its own use: of the first runs; or NULL */
};

/* How far a side's figure may be from the truth, for what its runs lack. */
struct leeway {
    int64_t low_ns, high_ns; /* the truth lies between the figure plus each */
    bool is_open;            /* a run lacks more than can be measured, such as its end or a rank */
    const char *why;         /* a sentence on the gravest lack; NULL if there is none */
    size_t run;              /* that has it, as an index into the request's profiles */
};

/* One figure of both sides. */
struct diff_time {
    int64_t ns[SIDE_COUNT];
    int64_t delta_ns;
    int64_t spread_ns; /* the change's interval is this much either way; UNKNOWN without repeats */
    struct change change;
    struct leeway leeway[SIDE_COUNT];
    const char *noise; /* the doubt that it had before it was withheld, or NULL */
    bool is_withheld;  /* the lacks could change the verdict, which is therefore VERDICT_UNSURE */
};

struct diff_cause {
    const struct cause *cause;          /* of either side, for its kind and name */
    const struct cause *of[SIDE_COUNT]; /* for evidence: in the side's first run; or NULL */
    int64_t ns[SIDE_COUNT], delta_ns;
};

struct diff_part {
    struct diff_time time;
    ARRAY(struct diff_cause) causes; /* the largest change first */
    const char *remark;              /* a few words on the change: `inside "exchange"`; or NULL */
};

struct diff_side {
    const struct row *row;   /* in the first run that has it; NULL if none does */
    size_t run;              /* that run, as an index into the request's profiles */
    int64_t count, total_ns; /* for a mean run, or for a mean step */
    double calls;            /* `count`, but for a step it is not rounded */
    double median_ns;        /* with repeats, the median of the runs' medians */
};

struct diff_row {
    enum event_kind kind;
    const char *name; /* in full */
    struct diff_side sides[SIDE_COUNT];
    int64_t delta_ns, count_effect_ns, per_call_effect_ns;
    struct change per_call;
    const char *note; /* a changed launch shape, a slow first call, ...; or NULL */
};

/* A proposal that some kernels of A became some kernels of B. */
struct pairing {
    const char *how; /* "renamed", "split", "fused" or "paired" */
    ARRAY(const struct diff_row *) rows[SIDE_COUNT];
    int64_t total_ns[SIDE_COUNT], delta_ns;
    int64_t busy_delta_ns;  /* the same, with time that kernels overlap counted once */
    struct change per_call; /* for one kernel a side */
    const char *text;       /* a sentence or two */
};

enum finding_fate {
    FINDING_FIXED,
    FINDING_NEW,
    FINDING_REMAINS
};

struct diff_finding {
    enum finding_fate fate;
    const struct finding *of[SIDE_COUNT]; /* in the side's first run; a minor one, or NULL */
    const char *text;                     /* "Blocking copies in a loop: 45 ms, now 12 µs" */
};

struct diff_class {
    enum kernel_class class;
    double calls[SIDE_COUNT]; /* in a step */
    int64_t ns[SIDE_COUNT];
};

/* For the average rank of a mean run, or of a mean step. */
struct comm_diff_side {
    const struct comm_row *row; /* in the first run that has it; NULL if none does */
    double calls;
    int64_t total_ns, wait_ns, exposed_ns;
};

struct comm_diff_row {
    struct comm_diff_side sides[SIDE_COUNT];
};

/* Empty unless all runs have communication on record. Times are as in struct comm_time. */
struct comm_diff {
    ARRAY(struct comm_diff_row) rows; /* the largest change first */
    int64_t total_ns[SIDE_COUNT], exposed_ns[SIDE_COUNT], wait_ns[SIDE_COUNT],
        unknown_ns[SIDE_COUNT];
    bool lacks_waits[SIDE_COUNT]; /* most of it was not matched */
};

static inline const struct comm_row *comm_diff_any(const struct comm_diff_row *row) {
    return row->sides[row->sides[SIDE_A].row ? SIDE_A : SIDE_B].row;
}

static inline int64_t comm_diff_delta_ns(const struct comm_diff_row *row) {
    return row->sides[SIDE_B].total_ns - row->sides[SIDE_A].total_ns;
}

/* Two loops, compared by the step. */
struct step_diff {
    struct diff_time median; /* "the step" */
    /* The mean steady steps. Its `active` is the mean step, and its parts, rows and pairings are
     * for one step. It has no story, notes or findings of its own. */
    struct diff *mean;
    /* Its `ns` are UNKNOWN unless both runs were recorded from the start. */
    struct diff_time set_up;
    int64_t break_even_steps; /* where set-up and the step moved opposite ways; else UNKNOWN */
    ARRAY(struct diff_class) classes; /* with rows: the largest change first */
    /* Of the first runs' typical steps; NULL without rows or traces. */
    struct step_alignment *alignment;
    int larger_side; /* whose step seems to work on more data; SIDE_COUNT if neither's does */
};

struct diff {
    const struct profile *first[SIDE_COUNT]; /* each side's first run */
    size_t run_count[SIDE_COUNT];
    double threshold;
    bool has_timeline; /* false if a side has only durations: then only kernels compare */
    struct diff_time wall, active, kernel_sum;
    struct diff_time selected;    /* the summed time of the rows that a filter chose */
    double clock_mhz[SIDE_COUNT]; /* of the kernels, in the steps if there is a `step`; or NAN */
    struct diff_part parts[PART_COUNT];
    struct step_diff *step;        /* NULL unless all runs have loops whose steps do like work */
    const char *no_step;           /* then why, if any run has a loop; else NULL */
    const char *headline;          /* one line */
    const char *short_headline;    /* the same in fewer words; or NULL */
    ARRAY(const char *) sentences; /* the story, which does not need the headline */
    ARRAY(const char *) run_sentences; /* with a `step`, the story of the whole runs */
    ARRAY(const char *) notes;         /* how the runs are unlike, and what cannot be known */
    ARRAY(struct diff_row) rows;       /* the largest change first, kinds mixed */
    ARRAY(struct pairing) pairings;
    /* Of the first runs; empty without rows and traces, or unless both runs have them. */
    struct code_rows lines, operators;
    struct comm_diff communication;
    ARRAY(struct diff_finding) findings;
    struct interner text;
};

NEVER_NULL const char *diff_row_short_name(const struct diff_row *row, struct names *names);
/* Whether both sides have it, but not equally often. */
bool diff_row_is_recounted(const struct diff_row *row);
/* Whether the figure grew by more than `fraction` and, with repeats, by more than their spread. */
bool diff_time_exceeds(const struct diff_time *time, double fraction);

/* The side whose lacks could put the change on the other side of `fraction`; else SIDE_COUNT. */
int diff_time_side_in_doubt(const struct diff_time *time, double fraction);

/* Keeps the text as long as the diff, and frees it. NULL stays NULL. */
const char *diff_keep(struct diff *diff, char *text);

static inline bool diff_finding_is_of_steps(const struct diff_finding *finding) {
    return finding->of[finding->of[SIDE_A] ? SIDE_A : SIDE_B]->step_cost_ns != UNKNOWN;
}

/* "fixed", "new" or "remains"; or "shrank" or "grew" where its time changed more than twofold. */
static inline const char *diff_finding_word(const struct diff_finding *finding) {
    const struct finding *a = finding->of[SIDE_A], *b = finding->of[SIDE_B];
    if (finding->fate != FINDING_REMAINS || !a || !b)
        return finding->fate == FINDING_NEW ? "new" : "fixed";
    int64_t a_ns = diff_finding_is_of_steps(finding) ? a->step_cost_ns : a->cost_ns;
    int64_t b_ns = diff_finding_is_of_steps(finding) ? b->step_cost_ns : b->cost_ns;
    if (min_i64(a_ns, b_ns) >= max_i64(a_ns, b_ns) / 2)
        return "remains";
    return b_ns < a_ns ? "shrank" : "grew";
}

static inline size_t request_runs(const struct diff_request *request) {
    return request->run_count[SIDE_A] + request->run_count[SIDE_B];
}

static inline int request_side(const struct diff_request *request, size_t run) {
    return run < request->run_count[SIDE_A] ? SIDE_A : SIDE_B;
}

static inline bool diff_has_gpu_work(const struct diff *diff) {
    return diff->first[SIDE_A]->first_gpu_ns != UNKNOWN ||
           diff->first[SIDE_B]->first_gpu_ns != UNKNOWN;
}

#endif
