/* One known way to lose time that a run shows. */
#ifndef ANALYSIS_PROFILE_FINDING_H
#define ANALYSIS_PROFILE_FINDING_H

#include "analysis/profile/breakdown.h"
#include "base/number.h"

#include <string.h>

/* What following the advice would gain, in one step or else in the span. */
struct gain {
    bool is_known;
    bool is_bound; /* it is what the time's going away altogether would gain */
    int64_t ns, least_ns, most_ns;
    int64_t of_ns; /* the length of that step or span */
};

struct finding {
    const char *id;     /* "gpu-starved": the same in every run */
    const char *title;  /* a few words */
    const char *text;   /* one or two sentences */
    const char *advice; /* one line */
    int64_t cost_ns;    /* the time at stake. Findings overlap, so these do not add up */
    int64_t count;      /* the calls, copies or launches behind it; UNKNOWN if it has none */
    struct evidence evidence;
    int64_t step_cost_ns;    /* of `cost_ns`, for each steady step; UNKNOWN if it is not of steps */
    int64_t rank;            /* the one that it blames, or UNKNOWN */
    const char *ncu_command; /* measures the kernel that it is about, or NULL */
    struct gain gain;
};

struct finding_list {
    struct finding *items;
    size_t count, capacity;
};

/* The order for qsort: the costliest first. */
static inline int finding_compare(const void *left, const void *right) {
    const struct finding *a = left;
    const struct finding *b = right;
    return a->cost_ns != b->cost_ns ? compare_i64(b->cost_ns, a->cost_ns) : strcmp(a->id, b->id);
}

/* In one step, if it is of steps. */
static inline int64_t finding_stake_ns(const struct finding *finding) {
    return finding->step_cost_ns == UNKNOWN ? finding->cost_ns : finding->step_cost_ns;
}

/* The same by the gain, where that is known. */
static inline int finding_compare_gains(const void *left, const void *right) {
    const struct finding *a = left, *b = right;
    int order = compare_i64(b->gain.is_known ? b->gain.ns : finding_stake_ns(b),
                            a->gain.is_known ? a->gain.ns : finding_stake_ns(a));
    return order ? order : finding_compare(a, b);
}

/* Sorts those of the steady steps, if it has any. Those of set-up stay after them. */
static inline void findings_sort(struct finding_list *findings,
                                 int (*compare)(const void *, const void *)) {
    size_t count = 0;
    while (count < findings->count && findings->items[count].step_cost_ns != UNKNOWN)
        count++;
    if (findings->count > 1)
        qsort(findings->items, count ? count : findings->count, sizeof *findings->items, compare);
}

/* NULL if the list has none with this id. */
static inline const struct finding *finding_by_id(const struct finding_list *list, const char *id) {
    array_for_each (finding, list)
        if (strcmp(finding->id, id) == 0)
            return finding;
    return NULL;
}

#endif
