/* A collector computes one part of a profile, most often from the walk over the run's events. Its
 * results are stored under its own name and version, so that it can be computed again alone. */
#ifndef ANALYSIS_PASS_COLLECTOR_H
#define ANALYSIS_PASS_COLLECTOR_H

#include "analysis/code/stacks.h"
#include "analysis/comm/grid.h"
#include "analysis/math/series.h"
#include "analysis/math/sums.h"
#include "analysis/pass/catalog.h"
#include "analysis/profile/codec.h"
#include "base/map.h"

#define HOST_LANES                                                                                 \
    (LANE_BIT(LANE_STATES) | LANE_BIT(LANE_RANGES) | LANE_BIT(LANE_SPANS) | LANE_BIT(LANE_API) |   \
     LANE_BIT(LANE_OS_CALLS) | LANE_BIT(LANE_SAMPLES) | LANE_BIT(LANE_OVERHEAD) |                  \
     LANE_BIT(LANE_STREAM_SYNC) | LANE_BIT(LANE_CODE))
#define WALKED_LANES (HOST_LANES | LANE_BIT(LANE_STREAM))

/* One event, with what is known about it. */
struct visit {
    struct event event;
    const struct lane *lane;
    const struct type_facts *facts;
    bool in_scope;
    bool is_counted; /* in scope, and not one that only runs on into the scope's steps */
    /* Of GPU work, the call that launched it. `call_facts` is NULL where there is none. */
    struct event call;
    const struct lane *call_lane;
    const struct type_facts *call_facts;
    bool blocks_call, blocks_async_call;
    /* Of a call. A copy within GPU memory has CALL_ASYNC_COPY, whatever its name. */
    enum call_class call_class;
    bool is_nested; /* inside another call of its thread */
    bool is_setup;  /* it makes a context or loads code */
    /* The first GPU work that has not been visited, or this visit if it is GPU work; or NULL. */
    const struct visit *next_work;
};

struct pass_request {
    struct scope scope;
    uint32_t device;  /* looks only at this one's work; 0 for all */
    uint32_t process; /* looks only at this one's events; 0 for all */
    const char *scratch_folder;
    const struct progress *progress;
    struct names *names;         /* of the trace alone, where the caller has them; else NULL */
    struct stacks *stacks;       /* the same */
    const struct profile *known; /* of the same run, to take its lacks from; or NULL */
    struct comm **comm;   /* where pass_comm keeps the matches; NULL for a place of its own */
    struct periods steps; /* those in which to look for late ranks, if any */
};

/* What the collectors of one walk share. */
struct pass {
    struct trace *trace;
    struct profile *profile;
    struct pass_request request;
    struct resolved_scope *resolved;
    struct catalog *catalog;
    struct series_set *series; /* finished before any collector is */
    struct names *names;
    struct stacks *stacks;
    struct extent *process_extents, *device_extents; /* of their GPU work, by id */
    struct map true_ends; /* by event id: of the kernels whose recorded ends cannot be true */
};

enum {
    MOST_NEEDS = 8
};

struct collector {
    const char *name;           /* of its row in the table `derived` */
    int version;                /* raise it when what it computes, words or stores changes */
    enum profile_detail detail; /* the least that holds its results */
    /* Those whose results `finish` reads from the profile. It is stale whenever one of them is. */
    const struct collector *needs[MOST_NEEDS];
    uint32_t lane_kinds; /* LANE_BITs of WALKED_LANES: the events that `take` gets, by time */

    /* One that takes no events needs only `finish` and `code`. */
    void *(*begin)(struct pass *pass); /* returns its state */
    void (*take)(void *state, const struct visit *visit);
    bool (*finish)(struct pass *pass, void *state, struct error *error);
    void (*free)(void *state);
    void (*code)(struct codec *codec, struct profile *profile);
};

static inline void pass_correct_end(const struct pass *pass, struct event *work) {
    const int64_t *end_ns = pass->true_ends.count ? map_find(&pass->true_ends, work->id) : NULL;
    if (end_ns)
        work->end_ns = clamp_i64(*end_ns, work->start_ns, work->end_ns);
}

static inline struct evidence evidence_of(const struct event *event) {
    return (struct evidence){event->start_ns, event->end_ns, event->id};
}

#endif
