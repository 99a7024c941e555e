#include "analysis/explain/jump_targets.h"

#include "analysis/math/sums.h"
#include "analysis/pass/time.h"
#include "analysis/pass/walk.h"

bool *find_types(struct trace *trace, enum event_kind kind, uint64_t key) {
    uint32_t count = trace_counts(trace)->types;
    bool *types = xcalloc((size_t)count + 1, sizeof *types);
    for (uint32_t id = 1; id <= count; id++) {
        const struct event_type *type = trace_type_peek(trace, id);
        types[id] = type->kind == kind && name_key(type) == key;
    }
    return types;
}

/* Only a family of ranges or calls needs its keys worked out: other types share their name. */
static bool *types_of_row(struct trace *trace, const struct row *row) {
    if (row->kind != EVENT_KERNEL)
        return find_types(trace, row->kind, row->keys.exact);
    uint32_t count = trace_counts(trace)->types;
    bool *types = xcalloc((size_t)count + 1, sizeof *types);
    const char *name = trace_type(trace, row->type)->name;
    for (uint32_t id = 1; id <= count; id++)
        types[id] = trace_type_outline(trace, id)->kind == EVENT_KERNEL &&
                    trace_type(trace, id)->name == name;
    return types;
}

/* False, with its error dropped, once the user has cancelled. */
static bool goes_on(const struct progress *progress, const struct scan *scan, int64_t seen) {
    struct error error = {0};
    bool ok = seen % 4096 != 0 ||
              progress_step(progress, "Searching", scan_done(scan), scan_total(scan), &error);
    error_clear(&error);
    return ok;
}

bool find_typical(struct trace *trace, const struct profile *profile, const struct row *row,
                  const struct progress *progress, struct event *found) {
    enum {
        CLOSE_ONE_IN = 200,
        ENOUGH_SEEN = 200000
    };
    struct error error = {0};
    struct resolved_scope *resolved = scope_resolve(trace, &profile->scope, progress, &error);
    error_clear(&error);
    if (!resolved)
        return false;
    bool *types = types_of_row(trace, row);
    struct scan_filter filter = scope_scan(&profile->scope, ~LANE_BIT(LANE_PROJECTED));
    filter.types = types;
    struct scan *scan = scan_open(trace, &filter, SCAN_BY_TIME);
    double best = INFINITY;
    bool ok = true;
    int64_t seen = 0;
    for (const struct event *event; ok && best > row->time.median / CLOSE_ONE_IN &&
                                    seen < ENOUGH_SEEN && (event = scan_next(scan));) {
        struct event candidate = *event;
        ok = goes_on(progress, scan, ++seen);
        double ns =
            (double)(row->kind == EVENT_SAMPLE ? candidate.value : event_duration(&candidate));
        bool is_warm_up = candidate.id == row->first_event && row->time.count > 2;
        if (!is_warm_up && fabs(ns - row->time.median) < best &&
            scope_has_event(resolved, &candidate)) {
            best = fabs(ns - row->time.median);
            *found = candidate;
        }
    }
    scan_close(scan);
    free(types);
    resolved_scope_free(resolved);
    return ok && (best < INFINITY || trace_event(trace, row->first_event, found));
}

struct gap_search {
    struct trace *trace;
    uint32_t device;
    int64_t min_ns;
    const struct progress *progress;
    bool cancelled;
};

/* The first or last gap that starts in [from_ns, to_ns). */
static bool search_gaps(struct gap_search *search, int64_t from_ns, int64_t to_ns, bool wants_last,
                        struct gap *gap) {
    struct scan_filter filter = scan_everything();
    filter.lane_kinds = LANE_BIT(LANE_STREAM);
    filter.device = search->device;
    filter.from_ns = from_ns - 1; /* with the work that ends just there */
    struct scan *scan = scan_open(search->trace, &filter, SCAN_BY_TIME);
    int64_t reach_ns = REACHES_NOTHING;
    int64_t seen = 0;
    bool found = false;
    for (const struct event *work; reach_ns < to_ns && (wants_last || !found) &&
                                   !search->cancelled && (work = scan_next(scan));) {
        if (seen && reach_ns >= from_ns && work->start_ns - reach_ns >= search->min_ns) {
            *gap = (struct gap){reach_ns, work->start_ns, work->id};
            found = true;
        }
        reach_ns = max_i64(reach_ns, work->end_ns);
        search->cancelled = !goes_on(search->progress, scan, ++seen);
    }
    scan_close(scan);
    return found && !search->cancelled;
}

bool find_gap(struct trace *trace, uint32_t device, int64_t time_ns, int direction, int64_t min_ns,
              const struct progress *progress, struct gap *gap) {
    struct gap_search search = {trace, device, max_i64(min_ns, 1), progress, false};
    time_ns = clamp_i64(time_ns, -TRACE_MAX_TIME, TRACE_MAX_TIME);
    if (direction > 0)
        return search_gaps(&search, time_ns + 1, TRACE_MAX_TIME, false, gap);
    /* Scans run forward, so look in ever longer stretches further back. */
    for (int64_t length = 1 << 20; time_ns > -TRACE_MAX_TIME && !search.cancelled;) {
        int64_t from_ns = time_ns > length ? time_ns - length : -TRACE_MAX_TIME;
        if (search_gaps(&search, from_ns, time_ns, true, gap))
            return true;
        time_ns = from_ns;
        length = min_i64(length * 2, TRACE_MAX_TIME);
    }
    return false;
}

static void add_gap_cause(struct buffer *text, const struct cause *cause, int64_t gap_ns) {
    if (!cause || cause->ns < gap_ns / 5)
        return;
    char *words = cause_describe(cause);
    buffer_printf(text, "%s%s%s (%.0f%%)", text->size ? ", " : "",
                  cause->kind == CAUSE_RANGE ? "host code " : "", words,
                  fmin(percent_of(cause->ns, gap_ns), 100));
    free(words);
}

static int compare_causes(const void *left, const void *right) {
    const struct cause *a = left;
    const struct cause *b = right;
    int order = cause_adds_up(b->kind) - cause_adds_up(a->kind);
    return order ? order : compare_i64(b->ns, a->ns);
}

/* A profile whose causes of PART_IDLE_HOST are all those of the gap, sorted. NULL if cancelled. */
static struct profile *profile_of_gap(struct trace *trace, uint32_t process, uint32_t device,
                                      const struct gap *gap, const struct progress *progress) {
    /* One nanosecond more takes in the work that ends the gap, and so its thread. */
    struct pass_request request = {
        .scope = {.has_range = true, .from_ns = gap->start_ns, .to_ns = gap->end_ns + 1},
        .device = device,
        .process = process,
        .progress = progress};
    struct error error = {0};
    struct profile *profile = pass_profile(trace, &request, &time_collector, &error);
    error_clear(&error);
    if (!profile)
        return NULL;
    struct cause_list *causes = &profile->causes[PART_IDLE_HOST];
    array_for_each (cause, &profile->causes[PART_IDLE_API])
        array_push(causes, *cause);
    array_sort(causes, compare_causes);
    return profile;
}

char *gap_describe(struct trace *trace, uint32_t device, const struct gap *gap,
                   const struct progress *progress) {
    struct profile *profile = profile_of_gap(trace, 0, device, gap, progress);
    if (!profile)
        return NULL;
    struct buffer text = {0};
    array_for_each (cause, &profile->causes[PART_IDLE_HOST])
        add_gap_cause(&text, cause, gap->end_ns - gap->start_ns);
    if (text.size == 0)
        buffer_add_text(&text, "many short calls and ranges");
    profile_free(profile);
    return buffer_take(&text);
}

/* Narrows the gap to one track's events. False if one of them runs at that time. */
static bool narrow_gap(struct trace *trace, uint32_t track, int64_t time_ns, struct gap *gap) {
    int64_t id = trace_seek(trace, track, time_ns);
    struct event event;
    if (trace_event(trace, id - 1, &event) && event.track == track)
        gap->start_ns =
            gap->start_ns == UNKNOWN ? event.end_ns : max_i64(gap->start_ns, event.end_ns);
    if (!trace_event(trace, id, &event) || event.track != track)
        return true;
    if (gap->end_ns == UNKNOWN || event.start_ns < gap->end_ns) {
        gap->end_ns = event.start_ns;
        gap->next_event = event.id;
    }
    return event.start_ns > time_ns;
}

bool gap_around(struct trace *trace, uint32_t process, uint32_t device, int64_t time_ns,
                struct gap *gap) {
    *gap = (struct gap){UNKNOWN, UNKNOWN, 0};
    for (uint32_t id = 1; id <= trace_counts(trace)->tracks; id++) {
        const struct lane *lane = trace_lane(trace, trace_track(trace, id)->lane);
        if (lane->kind == LANE_STREAM && lane->process == process && lane->device == device &&
            !narrow_gap(trace, id, time_ns, gap))
            return false;
    }
    return true;
}

/* How long a thread sleeps in the gap. */
static int64_t sleep_in(struct trace *trace, uint32_t thread, const struct gap *gap,
                        const struct progress *progress) {
    struct scan_filter filter = scan_everything();
    filter.lane_kinds = LANE_BIT(LANE_STATES);
    filter.thread = thread;
    filter.from_ns = gap->start_ns;
    filter.to_ns = gap->end_ns;
    struct scan *scan = scan_open(trace, &filter, SCAN_BY_TRACK);
    int64_t ns = 0, seen = 0;
    for (const struct event *state; (state = scan_next(scan)) && goes_on(progress, scan, ++seen);)
        if (trace_type(trace, state->type)->style == STATE_SLEEPING)
            sum_add(&ns,
                    min_i64(state->end_ns, gap->end_ns) - max_i64(state->start_ns, gap->start_ns));
    scan_close(scan);
    return ns;
}

/* A cause is named from half of the gap on, and with "partly" from a quarter. */
static char *word_cause(const struct cause_list *causes, int64_t gap_ns, bool host_sleeps) {
    const struct cause *chief = cause_largest(causes, true), *detail = cause_largest(causes, false);
    const struct cause *line = cause_largest_line(causes);
    if (line && line->ns >= gap_ns / 2)
        return chief && chief->kind == CAUSE_CALL && chief->ns >= gap_ns / 2
                   ? xasprintf("in %s %s", chief->name, line->name)
                   : xstrdup(line->name);
    if (!chief || chief->ns < gap_ns / 4)
        return xstrdup("");
    struct buffer text = {0};
    buffer_add_text(&text, chief->ns < gap_ns / 2 ? "partly " : "");
    bool has_detail = (chief->kind == CAUSE_HOST || chief->kind == CAUSE_RANGE) && detail &&
                      detail->ns >= gap_ns / 2;
    if (chief->kind == CAUSE_HOST && has_detail)
        buffer_printf(&text, "in %s", detail->name);
    else if (chief->kind == CAUSE_HOST)
        buffer_add_text(&text, host_sleeps ? "host asleep" : "host code");
    else if (chief->kind == CAUSE_RANGE)
        buffer_printf(&text, "in \"%s\"%s%s", chief->name, has_detail ? ", " : "",
                      has_detail ? detail->name : "");
    else
        buffer_printf(&text, "%s%s", chief->kind == CAUSE_CALL ? "in " : "", chief->name);
    return buffer_take(&text);
}

char *gap_cause(struct trace *trace, const struct gap *gap, const struct progress *progress) {
    struct event work, call;
    if (gap->start_ns == UNKNOWN || !trace_event(trace, gap->next_event, &work))
        return xstrdup("");
    const struct lane *lane = trace_lane_of(trace, &work);
    bool has_call = trace_event(trace, work.link, &call);
    int64_t gap_ns = gap->end_ns - gap->start_ns;
    if (has_call && call.end_ns - gap->start_ns < gap_ns / 4)
        return xstrdup("queued, not started");
    struct profile *profile = profile_of_gap(trace, lane->process, lane->device, gap, progress);
    if (!profile)
        return NULL;
    bool host_sleeps = has_call && sleep_in(trace, trace_lane_of(trace, &call)->thread, gap,
                                            progress) >= gap_ns / 4 * 3;
    char *words = word_cause(&profile->causes[PART_IDLE_HOST], gap_ns, host_sleeps);
    profile_free(profile);
    return words;
}
