/* The part of a run that a question is about. */
#ifndef ANALYSIS_PROFILE_SCOPE_H
#define ANALYSIS_PROFILE_SCOPE_H

#include "analysis/profile/lacks.h"
#include "analysis/profile/short_names.h"
#include "base/progress.h"
#include "trace/read/scan.h"

enum {
    LAST_WINDOW = -1
};

/* One window of a recording, which is analysed as a run of its own: its loop is found in it alone,
 * and steps count from its first. */
struct scope_window {
    bool is_set;
    int64_t number;         /* from 0, or LAST_WINDOW */
    int64_t from_ns, to_ns; /* profile_get sets these, the number, and the scope's range */
    bool is_finished;       /* and this: the job goes on, but has written all of this window */
};

/* A zeroed one is the whole run. Patterns are PCRE2, and ignore case unless they hold a capital. */
struct scope {
    const char *filter; /* only rows with a matching name. The split of the wall time stays whole */
    const char *within; /* only what a process launched or did while a matching range was open */
    bool has_range;     /* only events that overlap it. They count whole; the split is clipped */
    int64_t from_ns, to_ns;
    /* `filter` also matches short names. Runs that are shown together give theirs, with the run's
     * index in them, so that a kernel passes in all or in none. NULL means those of the run alone.
     */
    struct names *names;
    size_t run;
    /* Only these steps, the last included. profile_get sets the range to theirs, and then counts
     * the events that start in it. */
    bool has_steps;
    int64_t first_step, last_step;
    const char *step_marker; /* the ranges or kernels that begin a step; NULL to find them */
    struct scope_window window;
    /* Each name of a range gets its own variant and projection, whatever memory that takes. */
    bool lists_every_range;
};

/* Whether the scope leaves out any time, so that stored results cannot serve it. */
bool scope_limits_time(const struct scope *scope);

/* That in which the scope's steps are found: its window, or the whole run. */
static inline struct scope scope_of_loop(const struct scope *scope) {
    return (struct scope){.has_range = scope->window.is_set,
                          .from_ns = scope->window.from_ns,
                          .to_ns = scope->window.to_ns,
                          .step_marker = scope->step_marker,
                          .window = scope->window};
}

/* Whether the lack may lie in the scope's time. */
static inline bool scope_has_lack(const struct scope *scope, const struct run_lack *lack) {
    return !scope->has_range || lack->size.start_ns == UNKNOWN ||
           (lack->size.start_ns < scope->to_ns && lack->size.end_ns > scope->from_ns);
}

/* Passes the events of these LANE_BITs that overlap the scope's range. */
struct scan_filter scope_scan(const struct scope *scope, uint32_t lane_kinds);

/* A scope resolved against one run. It fails on a bad pattern, or one that matches no range. */
struct resolved_scope *scope_resolve(struct trace *trace, const struct scope *scope,
                                     const struct progress *progress, struct error *error);
/* From now on scope_overlap does not count time that was not recorded. Call it once. */
void scope_leave_out(struct resolved_scope *resolved, const struct lack_list *lacks);
void resolved_scope_free(struct resolved_scope *resolved);
/* Whether `filter` lets the type through. */
bool scope_has_type(struct resolved_scope *resolved, uint32_t type);
/* False if `filter` has given up on a name, and so has let too few through. */
bool scope_ok(const struct resolved_scope *resolved, struct error *error);
/* Whether the type is of a range that `within` names. */
bool scope_opens(const struct resolved_scope *resolved, uint32_t type);
/* Whether `within` lets through what the process did or launched at this time. */
bool scope_has_time(const struct resolved_scope *resolved, uint32_t process, int64_t time_ns);
/* How much of an interval of the process lies in the scope's time. */
int64_t scope_overlap(const struct resolved_scope *resolved, uint32_t process, int64_t start_ns,
                      int64_t end_ns);
/* For an event that scope_scan gave: whether `within` lets it through, and whether both do. */
bool scope_is_within(struct resolved_scope *resolved, const struct event *event);
bool scope_has_event(struct resolved_scope *resolved, const struct event *event);

#endif
