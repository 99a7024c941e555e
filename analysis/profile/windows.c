#include "analysis/profile/windows.h"

#include "analysis/math/sums.h"
#include "base/map.h"
#include "base/units.h"

enum {
    /* A process writes its records four times a second, and its recorder vouches for the half
     * second after a window. */
    WRITTEN_AFTER_NS = 400000000
};

/* A time at which some ranks stop recording, or start again. */
struct edge {
    int64_t time_ns;
    int64_t stopped; /* negative where they start */
};

struct edge_list {
    struct edge *items;
    size_t count, capacity;
};

/* Gaps that touch are one, so those that begin come first. */
static int by_time(const void *left, const void *right) {
    const struct edge *a = left, *b = right;
    return a->time_ns != b->time_ns ? compare_i64(a->time_ns, b->time_ns)
                                    : compare_i64(b->stopped, a->stopped);
}

/* By rank: how far its gaps reach so far. */
static struct map ranks_of(const struct trace *trace) {
    struct map ranks = {0};
    for (uint32_t id = 1; id <= trace_counts(trace)->processes; id++)
        if (trace_process(trace, id)->rank != UNKNOWN)
            *map_put(&ranks, trace_process(trace, id)->rank) = REACHES_NOTHING;
    return ranks;
}

/* `all` is what a gap of every rank counts for. */
static struct edge_list edges_of(const struct trace *trace, struct map *ranks, int64_t all) {
    struct interner text = {0};
    struct lack_list lacks = {0};
    struct edge_list edges = {0};
    lacks_of_notes(trace, true, &text, &lacks);
    array_for_each (lack, &lacks) {
        bool is_of_all = lack->size.rank == UNKNOWN || ranks->count == 0;
        if (lack_hides(lack) != UNSEEN_NOT_RECORDED ||
            (!is_of_all && !map_find(ranks, lack->size.rank)))
            continue;
        int64_t start_ns = lack->size.start_ns, end_ns = lack->size.end_ns;
        if (!is_of_all)
            start_ns = reach_extend(map_put(ranks, lack->size.rank), start_ns, end_ns);
        array_push(&edges, (struct edge){start_ns, is_of_all ? all : 1});
        array_push(&edges, (struct edge){end_ns, is_of_all ? -all : -1});
    }
    array_sort(&edges, by_time);
    array_free(&lacks);
    interner_free(&text);
    return edges;
}

static void add_window(struct stretches *windows, int64_t start_ns, int64_t end_ns) {
    if (start_ns < end_ns)
        stretches_add(windows, start_ns, end_ns);
}

bool windows_are_none(const struct trace *trace) {
    for (uint32_t id = 1; !trace_counts(trace)->events && id <= trace_counts(trace)->notes; id++)
        if (trace_note(trace, id)->code == NOTE_TIME_NOT_RECORDED)
            return true;
    return false;
}

/* `rested_ns` becomes the latest time at which no rank is known to have recorded, if any is. */
static struct stretches find_windows(const struct trace *trace, int64_t *rested_ns) {
    if (windows_are_none(trace))
        return (struct stretches){0};
    struct map ranks = ranks_of(trace);
    int64_t all = max_i64((int64_t)ranks.count, 1), wall_ns = trace_run(trace)->wall_ns;
    struct edge_list edges = edges_of(trace, &ranks, all);
    struct stretches windows = {0};
    int64_t stopped = 0, start_ns = 0;
    array_for_each (edge, &edges) {
        bool was_open = stopped < all;
        stopped += edge->stopped;
        if (was_open && stopped >= all)
            add_window(&windows, start_ns, min_i64(edge->time_ns, wall_ns));
        else if (!was_open && stopped < all)
            start_ns = *rested_ns = max_i64(edge->time_ns, 0);
    }
    add_window(&windows, start_ns, wall_ns);
    array_free(&edges);
    map_free(&ranks);
    return windows;
}

struct stretches windows_of(const struct trace *trace) {
    int64_t rested_ns = 0;
    return find_windows(trace, &rested_ns);
}

static bool choose(const struct stretches *windows, bool is_live, struct scope *scope,
                   struct error *error) {
    int64_t count = (int64_t)windows->count;
    int64_t number = scope->window.number == LAST_WINDOW ? count - 1 : scope->window.number;
    if (count == 0)
        return fail(error, "--window: %s",
                    is_live ? "nothing has been recorded yet; a window "
                              "shows about a second after it opens"
                            : "nothing was recorded");
    if (number >= count)
        return fail(error, "--window: there is no window %s; the %s is %s",
                    units_count(number).text, count == 1 ? "only one" : "last",
                    units_count(count - 1).text);
    const struct kept_stretch *window = &windows->items[number];
    scope->window = (struct scope_window){true, number, window->start_ns, window->end_ns};
    scope->has_range = true;
    scope->from_ns = window->start_ns;
    scope->to_ns = window->end_ns;
    return true;
}

bool windows_resolve(const struct trace *trace, struct scope *scope, struct error *error) {
    if (!scope->window.is_set)
        return true;
    if (trace_run(trace)->has_no_timeline)
        return fail(error, "it holds durations but no start times, so --window cannot apply");
    int64_t rested_ns = 0;
    struct stretches windows = find_windows(trace, &rested_ns);
    bool is_live = trace_run(trace)->state == RUN_LIVE;
    bool ok = choose(&windows, is_live, scope, error);
    scope->window.is_finished =
        ok && is_live && rested_ns - scope->window.to_ns >= WRITTEN_AFTER_NS;
    array_free(&windows);
    return ok;
}
