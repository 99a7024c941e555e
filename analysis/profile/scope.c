#include "analysis/profile/scope.h"

#include "analysis/math/sums.h"
#include "analysis/names/canonical.h"
#include "base/pattern.h"
#include "trace/read/scan.h"

enum answer {
    NOT_ASKED,
    YES,
    NO
};

struct resolved_scope {
    struct trace *trace;
    int64_t from_ns, to_ns;
    bool counts_by_start;
    struct pattern *filter;
    struct names *names, *own_names; /* with `filter`; the second is NULL where they are lent */
    size_t run;
    unsigned char *answers;    /* the filter's, by type */
    bool *opens;               /* by type; NULL without `within` */
    struct stretches *windows; /* by process; NULL without `within` */
    struct stretches *gaps;    /* by process: the time not recorded; NULL if there is none */
};

bool scope_limits_time(const struct scope *scope) {
    return scope->within || scope->has_range || scope->has_steps || scope->window.is_set;
}

/* Tries each spelling that the user may have seen. */
static bool type_matches(struct pattern *pattern, const struct event_type *type) {
    if (pattern_matches(pattern, type->name))
        return true;
    char *other = NULL;
    if (type->domain || type->location)
        other = type->domain ? xasprintf("%s:%s", type->domain, type->name)
                             : xasprintf("%s@%s", type->name, type->location);
    char *canonical = name_canonical(type);
    bool matches =
        pattern_matches(pattern, canonical) || (other && pattern_matches(pattern, other));
    free(canonical);
    free(other);
    return matches;
}

static bool find_openers(struct resolved_scope *resolved, const char *within, struct error *error) {
    struct pattern *pattern = pattern_compile(within, PATTERN_SMART_CASE, error);
    if (!pattern)
        return false;
    uint32_t types = trace_counts(resolved->trace)->types;
    resolved->opens = xcalloc((size_t)types + 1, sizeof *resolved->opens);
    bool any = false;
    for (uint32_t id = 1; id <= types; id++) {
        const struct event_type *type = trace_type_peek(resolved->trace, id);
        resolved->opens[id] = type->kind == EVENT_RANGE && type_matches(pattern, type);
        any = any || resolved->opens[id];
    }
    bool ok = pattern_ok(pattern, error);
    pattern_free(pattern);
    return ok && (any || fail(error, "no range matches '%s'; `cuview stats -r nvtx_sum` lists them",
                              within));
}

static bool find_windows(struct resolved_scope *resolved, const struct progress *progress,
                         struct error *error) {
    struct trace *trace = resolved->trace;
    resolved->windows =
        xcalloc((size_t)trace_counts(trace)->processes + 1, sizeof *resolved->windows);
    struct scan_filter filter = scan_everything();
    filter.lane_kinds = LANE_BIT(LANE_RANGES) | LANE_BIT(LANE_SPANS);
    filter.types = resolved->opens;
    filter.to_ns = min_i64(filter.to_ns, resolved->to_ns);
    struct scan *scan = scan_open(trace, &filter, SCAN_BY_TIME);
    bool ok = true;
    int64_t seen = 0;
    for (const struct event *event; ok && (event = scan_next(scan));) {
        uint32_t process = trace_lane_of(trace, event)->process;
        stretches_add(&resolved->windows[process], event->start_ns, event->end_ns);
        if (++seen % 4096 == 0)
            ok =
                progress_step(progress, "Finding ranges", scan_done(scan), scan_total(scan), error);
    }
    scan_close(scan);
    return ok && trace_ok(trace, error);
}

struct resolved_scope *scope_resolve(struct trace *trace, const struct scope *scope,
                                     const struct progress *progress, struct error *error) {
    struct resolved_scope *resolved = xcalloc(1, sizeof *resolved);
    resolved->trace = trace;
    resolved->from_ns = scope->has_range ? scope->from_ns : -TRACE_MAX_TIME;
    resolved->to_ns = scope->has_range ? scope->to_ns : TRACE_MAX_TIME;
    resolved->counts_by_start = scope->has_steps;
    bool ok = true;
    if (scope_limits_time(scope) && trace_run(trace)->has_no_timeline)
        ok = fail(
            error,
            "it holds durations but no start times, so --range, --within and --steps cannot apply");
    if (ok && scope->filter) {
        resolved->filter = pattern_compile(scope->filter, PATTERN_SMART_CASE, error);
        resolved->answers = xcalloc((size_t)trace_counts(trace)->types + 1, 1);
        resolved->own_names = scope->names ? NULL : names_new(&trace, 1);
        resolved->names = scope->names ? scope->names : resolved->own_names;
        resolved->run = scope->run;
        ok = resolved->filter != NULL;
    }
    if (ok && scope->within)
        ok =
            find_openers(resolved, scope->within, error) && find_windows(resolved, progress, error);
    if (ok)
        return resolved;
    resolved_scope_free(resolved);
    return NULL;
}

void scope_leave_out(struct resolved_scope *resolved, const struct lack_list *lacks) {
    uint32_t count = trace_counts(resolved->trace)->processes;
    struct stretches any = lacks_hidden_time(lacks, UNSEEN_NOT_RECORDED, resolved->trace, 0);
    if (any.count == 0)
        return;
    resolved->gaps = xcalloc((size_t)count + 1, sizeof *resolved->gaps);
    resolved->gaps[0] = any;
    for (uint32_t id = 1; id <= count; id++)
        resolved->gaps[id] = lacks_hidden_time(lacks, UNSEEN_NOT_RECORDED, resolved->trace, id);
}

void resolved_scope_free(struct resolved_scope *resolved) {
    if (!resolved)
        return;
    for (size_t i = 0; resolved->windows && i <= trace_counts(resolved->trace)->processes; i++)
        array_free(&resolved->windows[i]);
    for (size_t i = 0; resolved->gaps && i <= trace_counts(resolved->trace)->processes; i++)
        array_free(&resolved->gaps[i]);
    free(resolved->gaps);
    if (resolved->filter)
        pattern_free(resolved->filter);
    names_free(resolved->own_names);
    free(resolved->windows);
    free(resolved->answers);
    free(resolved->opens);
    free(resolved);
}

bool scope_has_type(struct resolved_scope *resolved, uint32_t type) {
    if (!resolved->filter)
        return true;
    if (resolved->answers[type] == NOT_ASKED) {
        bool matches =
            type_matches(resolved->filter, trace_type_peek(resolved->trace, type)) ||
            pattern_matches(resolved->filter, names_short(resolved->names, resolved->run, type));
        resolved->answers[type] = matches ? YES : NO;
    }
    return resolved->answers[type] == YES;
}

bool scope_ok(const struct resolved_scope *resolved, struct error *error) {
    return !resolved->filter || pattern_ok(resolved->filter, error);
}

bool scope_opens(const struct resolved_scope *resolved, uint32_t type) {
    return resolved->opens && resolved->opens[type];
}

bool scope_has_time(const struct resolved_scope *resolved, uint32_t process, int64_t time_ns) {
    if (!resolved->windows)
        return true;
    const struct kept_stretch *window = stretches_before(&resolved->windows[process], time_ns);
    return window && (time_ns < window->end_ns || time_ns == window->start_ns);
}

static int64_t chosen_time(const struct resolved_scope *resolved, uint32_t process,
                           int64_t start_ns, int64_t end_ns) {
    return resolved->windows ? stretches_overlap(&resolved->windows[process], start_ns, end_ns)
                             : max_i64(end_ns - start_ns, 0);
}

int64_t scope_overlap(const struct resolved_scope *resolved, uint32_t process, int64_t start_ns,
                      int64_t end_ns) {
    start_ns = max_i64(start_ns, resolved->from_ns);
    end_ns = min_i64(end_ns, resolved->to_ns);
    int64_t ns = chosen_time(resolved, process, start_ns, end_ns);
    if (!resolved->gaps)
        return ns;
    const struct stretches *gaps = &resolved->gaps[process];
    const struct kept_stretch *last = stretches_before(gaps, end_ns);
    for (size_t i = last ? (size_t)(last - gaps->items) + 1 : 0;
         i > 0 && gaps->items[i - 1].end_ns > start_ns; i--)
        ns -= chosen_time(resolved, process, max_i64(start_ns, gaps->items[i - 1].start_ns),
                          min_i64(end_ns, gaps->items[i - 1].end_ns));
    return ns;
}

bool scope_is_within(struct resolved_scope *resolved, const struct event *event) {
    if (!resolved->windows || resolved->opens[event->type])
        return true;
    const struct lane *lane = trace_lane_of(resolved->trace, event);
    if (lane->kind == LANE_RANGES ||
        lane->kind == LANE_SPANS) /* not one that merely starts there */
        return scope_has_time(resolved, lane->process, event->start_ns) &&
               stretches_before(&resolved->windows[lane->process], event->start_ns)->end_ns >=
                   event->end_ns;
    struct event call;
    bool is_launched = (lane->kind == LANE_STREAM || lane->kind == LANE_STREAM_SYNC) &&
                       trace_event(resolved->trace, event->link, &call);
    return scope_has_time(resolved, lane->process, (is_launched ? &call : event)->start_ns);
}

bool scope_has_event(struct resolved_scope *resolved, const struct event *event) {
    if (resolved->counts_by_start && event->start_ns < resolved->from_ns)
        return false;
    return scope_has_type(resolved, event->type) && scope_is_within(resolved, event);
}

struct scan_filter scope_scan(const struct scope *scope, uint32_t lane_kinds) {
    struct scan_filter filter = scan_everything();
    filter.lane_kinds = lane_kinds;
    if (scope->has_range) {
        filter.from_ns = scope->from_ns;
        filter.to_ns = scope->to_ns;
    }
    return filter;
}
