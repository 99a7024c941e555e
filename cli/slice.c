#include "cli/slice.h"

#include "analysis/analysis.h"
#include "analysis/math/sums.h"
#include "analysis/profile/windows.h"
#include "base/file.h"
#include "base/map.h"
#include "cli/run.h"
#include "importers/merge.h"
#include "trace/read/scan.h"

struct slice {
    struct trace *trace;
    struct resolved_scope *resolved;
    int64_t from_ns, to_ns;
    struct map calls;          /* by event id: whether the work that it launched is kept */
    int64_t host_from_ns;      /* of the first of those */
    ARRAY(struct extent) kept; /* the stretches that count as recorded */
};

static bool overlaps(const struct event *event, int64_t from_ns, int64_t to_ns) {
    return event->start_ns < to_ns && (event->end_ns > from_ns || event->start_ns >= from_ns);
}

static bool is_chosen(struct slice *slice, const struct event *event) {
    return overlaps(event, slice->from_ns, slice->to_ns) && scope_is_within(slice->resolved, event);
}

/* With --within, each range and its work is a stretch of its own. */
static void find_stretches(struct slice *slice, const struct scope *scope) {
    struct scan_filter filter =
        scope_scan(scope, LANE_BIT(LANE_STREAM) | LANE_BIT(LANE_RANGES) | LANE_BIT(LANE_SPANS));
    struct scan *scan = scan_open(slice->trace, &filter, SCAN_BY_TIME);
    struct event call;
    for (const struct event *next; (next = scan_next(scan));) {
        const struct event event = *next;
        bool is_work = trace_lane_of(slice->trace, &event)->kind == LANE_STREAM;
        if (is_work ? !is_chosen(slice, &event)
                    : !scope->within || !scope_opens(slice->resolved, event.type))
            continue;
        bool has_call = is_work && trace_event(slice->trace, event.link, &call);
        if (has_call) {
            *map_put(&slice->calls, call.id) = true;
            slice->host_from_ns = min_i64(slice->host_from_ns, call.start_ns);
        }
        struct extent own = {has_call ? call.start_ns : event.start_ns, event.end_ns};
        for (; slice->kept.count && array_last(&slice->kept)->last_ns >= own.first_ns;
             slice->kept.count--)
            extent_add(&own, array_last(&slice->kept)->first_ns, array_last(&slice->kept)->last_ns);
        array_push(&slice->kept, own);
    }
    scan_close(scan);
    if (scope->within)
        return;
    slice->kept.count = 0;
    array_push(&slice->kept, (struct extent){slice->from_ns, slice->to_ns});
}

/* A call whose work comes after the part would look as if its record had been lost. */
static bool launches_other_work(struct slice *slice, const struct event *call) {
    struct event_list work = {0};
    trace_launched_by(slice->trace, call, &work);
    bool does = false;
    array_for_each (event, &work)
        does |= trace_lane_of(slice->trace, event)->kind == LANE_STREAM;
    array_free(&work);
    return does;
}

static bool keeps(void *context, const struct event *event) {
    struct slice *slice = context;
    enum lane_kind kind = trace_lane_of(slice->trace, event)->kind;
    if (kind == LANE_STREAM)
        return is_chosen(slice, event) || (event->link && map_find(&slice->calls, event->link));
    if (kind == LANE_API && map_find(&slice->calls, event->id))
        return true;
    if (kind == LANE_RANGES || kind == LANE_SPANS)
        return overlaps(event, slice->host_from_ns, slice->to_ns) &&
               scope_is_within(slice->resolved, event);
    return is_chosen(slice, event) && (kind != LANE_API || !launches_other_work(slice, event));
}

/* A part gets notes of its own on how it was cut, which cover the gaps that it does not reach. */
static bool keeps_note(void *context, const struct note *note) {
    const struct slice *slice = context;
    const struct lack *gap = &note->lack;
    if (note->code == NOTE_PART)
        return false;
    if (note->code != NOTE_TIME_NOT_RECORDED || gap->start_ns == UNKNOWN || gap->start_ns < 0 ||
        gap->end_ns == UNKNOWN || gap->end_ns > trace_run(slice->trace)->wall_ns)
        return true;
    array_for_each (kept, &slice->kept)
        if (kept->first_ns < gap->end_ns && gap->start_ns < kept->last_ns)
            return true;
    return false;
}

static void note_rest(struct writer *writer, const struct slice *slice) {
    int64_t from_ns = 0, wall_ns = trace_run(slice->trace)->wall_ns;
    for (size_t i = 0; i <= slice->kept.count; i++) {
        int64_t to_ns = i < slice->kept.count ? slice->kept.items[i].first_ns : wall_ns;
        if (from_ns < to_ns)
            writer_lack(writer, NOTE_TIME_NOT_RECORDED,
                        (struct lack){UNKNOWN, UNKNOWN, from_ns, to_ns},
                        "This file is a part that was cut from a longer run.");
        from_ns = i < slice->kept.count ? slice->kept.items[i].last_ns : wall_ns;
    }
}

static void note_active_span(struct writer *writer, const struct slice *slice,
                             const struct scope *scope) {
    struct extent whole = profile_gpu_extent(slice->trace);
    int64_t count = scope->within      ? (int64_t)slice->kept.count
                    : scope->has_steps ? scope->last_step - scope->first_step + 1
                                       : UNKNOWN;
    writer_note_part(writer, max_i64(slice->kept.items[0].first_ns, whole.first_ns),
                     min_i64(array_last(&slice->kept)->last_ns, whole.last_ns), count);
}

static bool is_recorded(const struct slice *slice, struct error *error) {
    if (slice->from_ns > trace_run(slice->trace)->wall_ns)
        return fail(error, "--range starts after the end of the run");
    struct stretches windows = windows_of(slice->trace);
    bool has_any = false;
    array_for_each (window, &windows)
        has_any |= window->start_ns < slice->to_ns && slice->from_ns <= window->end_ns;
    array_free(&windows);
    return has_any ||
           fail(error, "nothing was recorded in that time; stats -r window_trace lists what was");
}

static bool copy_slice(struct writer *writer, struct trace *trace, const struct scope *scope,
                       const struct progress *progress, struct error *error) {
    struct scope times = *scope;
    if (trace_run(trace)->has_no_timeline)
        return fail(error, "it holds only durations, so no part of it can be chosen");
    if (!analysis_resolve_steps(trace, &times, progress, error))
        return false;
    struct slice slice = {trace, scope_resolve(trace, &times, progress, error),
                          times.has_range ? times.from_ns : -TRACE_MAX_TIME,
                          times.has_range ? times.to_ns : TRACE_MAX_TIME};
    if (!slice.resolved)
        return false;
    slice.host_from_ns = slice.from_ns;
    bool ok = is_recorded(&slice, error);
    if (ok)
        find_stretches(&slice, &times);
    ok =
        ok && (slice.kept.count || fail(error, "no range that --within matches lies in that time"));
    const struct merge_filter filter = {keeps, keeps_note, &slice};
    ok = ok && merge_copy(writer, trace, &filter, progress, error);
    if (ok) {
        note_rest(writer, &slice);
        note_active_span(writer, &slice, &times);
    }
    resolved_scope_free(slice.resolved);
    map_free(&slice.calls);
    array_free(&slice.kept);
    return ok;
}

bool slice_save(const char *path, const struct scope *scope, const char *output, bool replace,
                const struct progress *progress, struct error *error) {
    if (path_is_same_file(path, output))
        return fail(error, "%s is the input too; choose another name for the output", output);
    struct trace *trace = run_open(path, progress, error);
    if (!trace)
        return false;
    char *folder = path_folder(output);
    struct writer *writer = writer_new(&(struct writer_options){folder});
    bool ok = copy_slice(writer, trace, scope, progress, error);
    if (!ok)
        error_prefix(error, path);
    ok = ok && run_save(writer, output, replace, progress, error);
    writer_free(writer);
    free(folder);
    trace_close(trace);
    return ok;
}

struct trace *slice_open(const char *path, const struct scope *scope,
                         const struct progress *progress, struct error *error) {
    struct trace *whole = run_open(path, progress, error), *part = NULL;
    if (!whole || !scope_limits_time(scope))
        return whole;
    struct writer *writer = writer_new(&(struct writer_options){0});
    int fd = file_scratch(NULL, error);
    if (fd >= 0 && copy_slice(writer, whole, scope, progress, error))
        part = writer_finish(writer, fd, progress, error);
    if (!part)
        error_prefix(error, path);
    file_drop_scratch(fd);
    writer_free(writer);
    trace_close(whole);
    return part;
}
