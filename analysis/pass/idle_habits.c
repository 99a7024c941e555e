#include "analysis/pass/idle_habits.h"

enum {
    MUCH_PERCENT = 33,
    MOST_PERCENT = 50,
    MOST_STACKS = 1000,       /* that are read: those with this fraction of the time or more */
    MOST_WORK = 20000,        /* operations whose gaps are measured */
    DISPATCH_NS = 200 * 1000, /* the longest that a framework takes over one operator */
    BATCH_BYTES = 4096,       /* less is a scalar or a few indices */
};

static bool is_in_loader(struct trace *trace, uint32_t stack) {
    for (; stack; stack = trace_frame(trace, stack)->caller)
        if (frame_is_data_loader(trace_frame(trace, stack)))
            return true;
    return false;
}

/* Stacks and ranges show the same time. */
static int64_t loader_ns(struct pass *pass, const struct cause_list *causes, int64_t idle_ns) {
    int64_t by_stacks_ns = 0, by_ranges_ns = 0;
    array_for_each (cost, &pass->profile->costs)
        if (cost->kind == COST_IN_CODE && cost->part == PART_IDLE_HOST &&
            cost->ns > idle_ns / MOST_STACKS && is_in_loader(pass->trace, cost->stack))
            sum_add(&by_stacks_ns, cost->ns);
    array_for_each (cause, causes)
        if (cause->kind == CAUSE_RANGE && range_is_data_loader(cause->name))
            sum_add(&by_ranges_ns, cause->ns);
    return max_i64(by_stacks_ns, by_ranges_ns);
}

/* The idle time between one GPU's operations, by what kind of gap it lies in. */
struct gaps {
    int64_t all_ns, short_ns, before_uploads_ns;
};

static void add_gap(struct gaps *gaps, int64_t ns, const struct event_type *next, int64_t bytes) {
    sum_add(&gaps->all_ns, ns);
    if (ns <= DISPATCH_NS)
        sum_add(&gaps->short_ns, ns);
    else if (next->copy_kind == COPY_HOST_TO_DEVICE && bytes >= BATCH_BYTES)
        sum_add(&gaps->before_uploads_ns, ns);
}

/* The first steps stand for all. The start of any other stretch does not: then it gives zeros. */
static struct gaps measure_gaps(struct pass *pass) {
    const struct profile *profile = pass->profile;
    struct scan_filter filter = scope_scan(&pass->request.scope, LANE_BIT(LANE_STREAM));
    filter.device = profile->devices.count ? profile->devices.items[0].device : 0;
    struct scan *scan = scan_open(pass->trace, &filter, SCAN_BY_TIME);
    bool is_telling =
        !pass->request.scope.within && (profile->step_count || scan_total(scan) <= MOST_WORK);
    struct gaps gaps = {0};
    int64_t reach_ns = INT64_MIN;
    const struct event *work = NULL;
    for (int seen = 0; is_telling && seen < MOST_WORK && (work = scan_next(scan)); seen++) {
        if (seen && work->start_ns > reach_ns)
            add_gap(&gaps, work->start_ns - reach_ns, trace_type(pass->trace, work->type),
                    work->value);
        reach_ns = max_i64(reach_ns, work->end_ns);
    }
    scan_close(scan);
    return gaps;
}

enum topic idle_habit(struct pass *pass, const struct cause_list *causes, int64_t idle_ns) {
    if (percent_of(loader_ns(pass, causes, idle_ns), idle_ns) >= MUCH_PERCENT)
        return TOPIC_DATA_LOADER;
    struct gaps gaps = measure_gaps(pass);
    if (percent_of(gaps.short_ns, gaps.all_ns) > MOST_PERCENT)
        return TOPIC_DISPATCH;
    return percent_of(gaps.before_uploads_ns, gaps.all_ns) >= MUCH_PERCENT ? TOPIC_BEFORE_UPLOADS
                                                                           : TOPIC_COUNT;
}
