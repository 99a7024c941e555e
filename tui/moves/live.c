/* Follows a recording in progress, as a rule within a fifth of a core. A long
 * one comes by its newest stretch while it is followed, and whole once it is paused. */
#include "tui/moves/live.h"

#include "tui/model/detail.h"
#include "tui/model/matcher.h"
#include "tui/model/overview.h"
#include "tui/model/range.h"
#include "tui/model/select.h"
#include "tui/model/viewport.h"
#include "tui/moves/runs.h"
#include <string.h>

#define SECOND_NS INT64_C(1000000000)

enum {
    REST_PER_WORK = 4,
    LONGEST_STRETCH_REST_S = 3,
    LONGEST_IDLE_PAUSE_S = 8,
    WIDEST_GROWTH_S = 10, /* a view of the whole run widens up to this, then scrolls */
};

struct reopen_task {
    struct task task;
    struct live live;
    const char *paths[SIDE_COUNT]; /* NULL for a run that is not live */
    void *followers[SIDE_COUNT];
    struct trace *traces[SIDE_COUNT];
    struct run_part parts[SIDE_COUNT];
    struct results_request request;
    struct results *results;
    struct matcher filter;
    struct error problem; /* not the task's error: a later try may succeed */
    int64_t took_ns;
};

/* With `fits`, the view held all of the last stretch. */
static void show_the_end(struct viewer *viewer, int side, bool fits) {
    const struct shown_run *run = &viewer->runs[side];
    struct stretch all = shown_run_loaded(run);
    int64_t reach_ns = stretch_length(viewport_stretch(viewer, side)) / 20 * 19;
    struct axis axis = viewer->viewpoint.axes[side];
    bool shows_start = run->part.is_stretch ? fits || reach_ns > all.to_ns
                                            : viewport_stretch(viewer, side).from_ns <= all.from_ns;
    if (shows_start && stretch_length(all) <= WIDEST_GROWTH_S * SECOND_NS) {
        viewport_fit(viewer, side, all, 95);
        return;
    }
    axis.start_ns = all.to_ns - reach_ns;
    viewport_set(viewer, side, axis);
}

/* `steps` is NULL where there are none, or not yet. A whole run replaces all that was seen. */
static void sight(struct shown_run *run, struct trace *trace, struct run_part part,
                  const struct steps *steps) {
    if (!part.is_stretch || !run->sightings) {
        free(run->sightings);
        run->sightings = xcalloc(1, sizeof *run->sightings);
    }
    overview_sight(run->sightings, trace, part);
    if (steps)
        sightings_add_steps(run->sightings, steps, part.from_ns, part.is_stretch);
}

static void sight_shown_runs(struct viewer *viewer) {
    for (int side = 0; side < viewer->run_count; side++) {
        struct shown_run *run = &viewer->runs[side];
        if (shown_run_is_live(run))
            sight(run, run->trace, run->part,
                  viewer->whole ? viewer->whole->steps[side].steps : NULL);
    }
    viewer->live.has_sighted_first = viewer->whole != NULL;
    viewer->panel.is_stale = true;
}

void live_begin(struct viewer *viewer) {
    int side = viewer_live_side(viewer);
    if (side < 0)
        return;
    sight_shown_runs(viewer);
    struct stretch all = shown_run_loaded(&viewer->runs[side]);
    all.from_ns = max_i64(all.from_ns, all.to_ns - WIDEST_GROWTH_S * SECOND_NS);
    viewer->viewpoint.side = side;
    viewport_fit(viewer, side, all, 95);
    viewer->live.is_following = true;
    viewer->live.pause_ns = SECOND_NS;
    viewer->live.due_ns = monotonic_ns() + SECOND_NS;
}

static const char asked[] = "Asked for a window, which opens within a second";

static void await_window(struct viewer *viewer) {
    viewer_say(viewer, "%s", asked);
    viewer->live.pause_ns = SECOND_NS;
    viewer->live.due_ns = monotonic_ns() + 2 * SECOND_NS;
}

void live_trigger(struct viewer *viewer) {
    int side = viewer_live_side(viewer);
    struct error error = {0};
    if (side < 0 || !viewer->live.trigger)
        viewer_say(viewer, "This is not a recording in progress");
    else if (viewer->live.trigger(viewer->runs[side].path, &error))
        await_window(viewer);
    else
        viewer_warn(viewer, "%s", error.message);
    error_clear(&error);
}

void live_toggle_following(struct viewer *viewer) {
    int side = viewer_live_side(viewer);
    if (side < 0) {
        viewer_say(viewer, "This is not a recording in progress");
        return;
    }
    viewer->live.is_following ^= true;
    if (!viewer->live.is_following)
        return;
    if (viewer->live.is_loading_whole)
        workers_cancel(viewer->workers, TASK_REOPEN);
    viewer->live.has_asked_for_whole = viewer->live.is_loading_whole = false;
    viewer->live.due_ns = min_i64(viewer->live.due_ns, monotonic_ns() + SECOND_NS);
    if (viewer->range.is_set)
        range_clear(viewer);
    select_nothing(viewer);
    show_the_end(viewer, side, false);
}

/* Whether the view reaches well before what is at hand. */
static bool looks_back(const struct shown_run *run, struct stretch view) {
    return run->part.from_ns > 0 && view.from_ns < -run->extent.to_ns / 2;
}

void live_notice_move(struct viewer *viewer) {
    int side = viewer_live_side(viewer);
    if (side < 0 || viewport_stretch(viewer, side).to_ns < viewer->runs[side].extent.to_ns ||
        looks_back(&viewer->runs[side], viewport_stretch(viewer, side)))
        viewer->live.is_following = false;
}

static void open_again(struct reopen_task *work, int side, const struct progress *progress) {
    int64_t from_ns = UNKNOWN;
    work->traces[side] =
        work->live.is_loading_whole
            ? work->live.reopen(work->paths[side], progress, &work->problem)
            : work->live.follow(work->followers[side], &from_ns, progress, &work->problem);
    work->parts[side] = run_part_from(from_ns);
}

static void run_reopen(struct task *task, struct workspace *workspace) {
    struct reopen_task *work = (struct reopen_task *)task;
    int64_t started_ns = monotonic_ns();
    struct workspace fresh = {.run_count = workspace->run_count, .progress = workspace->progress};
    for (int side = 0; side < fresh.run_count && !work->problem.message; side++) {
        if (work->paths[side])
            open_again(work, side, fresh.progress);
        fresh.traces[side] = work->paths[side] ? work->traces[side] : workspace->traces[side];
    }
    if (!work->problem.message) {
        fresh.names = names_new(fresh.traces, (size_t)fresh.run_count);
        results_compute(work->results, &fresh, &work->request, &work->problem);
        if (work->filter.source)
            matcher_find_lanes(&fresh, &work->filter, &work->problem);
        names_free(fresh.names);
    }
    work->took_ns = monotonic_ns() - started_ns;
}

static void move_viewpoint(struct viewpoint *viewpoint, int side, int64_t by_ns) {
    viewpoint->axes[side].start_ns += by_ns;
    viewpoint->origins[side] += by_ns;
    viewpoint->events[side].start_ns += by_ns;
    viewpoint->events[side].end_ns += by_ns;
    viewpoint->steps[side] = (struct step){0};
    if (viewpoint->side == side && viewpoint->cursor_ns != UNKNOWN)
        viewpoint->cursor_ns += by_ns;
}

static void move_range(struct time_range *range, int side, bool is_active, int64_t by_ns) {
    struct stretch *anchor = is_active ? &range->anchor : &range->other_anchor;
    *anchor = stretch_moved(*anchor, by_ns);
    range->free_end_ns += is_active ? by_ns : 0;
    range->of[side] = stretch_moved(range->of[side], by_ns);
    range->scopes[side].from_ns += by_ns;
    range->scopes[side].to_ns += by_ns;
}

/* Keeps every remembered place at its moment of the run, as the run's time 0 moves. */
static void move_places(struct viewer *viewer, int side, int64_t by_ns) {
    array_for_each (viewpoint, &viewer->past)
        move_viewpoint(viewpoint, side, by_ns);
    array_for_each (viewpoint, &viewer->future)
        move_viewpoint(viewpoint, side, by_ns);
    for (int mark = 0; mark < MARK_COUNT; mark++)
        if (viewer->marks[mark])
            move_viewpoint(viewer->marks[mark], side, by_ns);
    move_viewpoint(&viewer->viewpoint, side, by_ns);
    viewer->highlight.of[side] = stretch_moved(viewer->highlight.of[side], by_ns);
    if (viewer->range.is_set)
        move_range(&viewer->range, side, side == viewer->viewpoint.side, by_ns);
}

static void forget_events(struct viewpoint *viewpoint) {
    viewpoint->events[SIDE_A] = viewpoint->events[SIDE_B] = (struct event){0};
}

/* Event ids change at each opening, so the selection is found again by its lane and time. */
static void find_selection_again(struct viewer *viewer, struct event was) {
    array_for_each (viewpoint, &viewer->past)
        forget_events(viewpoint);
    array_for_each (viewpoint, &viewer->future)
        forget_events(viewpoint);
    for (int mark = 0; mark < MARK_COUNT; mark++)
        if (viewer->marks[mark])
            forget_events(viewer->marks[mark]);
    forget_events(&viewer->viewpoint);
    struct event now;
    int side = viewer->viewpoint.side;
    if (was.id &&
        viewer_nearest_event(viewer, viewer->row, side, was.start_ns + event_duration(&was) / 2,
                             &now) &&
        now.start_ns == was.start_ns) {
        viewer->viewpoint.events[side] = now;
        detail_start(viewer);
    }
}

static bool is_aligned_on_first_work(const struct viewpoint *viewpoint) {
    return viewpoint->alignment == ALIGNED_ON_FIRST_KERNEL ||
           viewpoint->alignment == ALIGNED_ON_FIRST_GPU_WORK;
}

static void swap_runs(struct viewer *viewer, struct reopen_task *work) {
    int followed = viewer_live_side(viewer);
    bool follows = viewer->live.is_following;
    bool fits = viewport_stretch(viewer, followed).from_ns <= 0;
    runs_detach(viewer);
    for (int side = 0; side < viewer->run_count; side++) {
        if (!work->traces[side])
            continue;
        struct shown_run *run = &viewer->runs[side];
        if (run->part.from_ns != work->parts[side].from_ns)
            move_places(viewer, side, run->part.from_ns - work->parts[side].from_ns);
        trace_close(run->trace);
        run->trace = work->traces[side];
        run->part = work->parts[side];
        work->traces[side] = NULL;
    }
    struct matcher search = {.source = viewer->search.source};
    viewer->search.source = NULL;
    matcher_move(&viewer->search, &search);
    matcher_move(&viewer->filter, &work->filter);
    viewer->match_index = viewer->match_counts[SIDE_A] = viewer->match_counts[SIDE_B] = UNKNOWN;
    results_release(viewer->whole);
    viewer->whole = results_hold(work->results);
    viewer->panel.is_stale = true;
    runs_attach(viewer);
    if (viewer->range.is_set)
        range_restart(viewer);
    find_selection_again(viewer, viewer->viewpoint.events[viewer->viewpoint.side]);
    if (viewer->run_count == SIDE_COUNT && viewer->viewpoint.is_locked &&
        is_aligned_on_first_work(&viewer->viewpoint))
        viewport_align_on_kernels(viewer);
    if (follows)
        show_the_end(viewer, followed, fits);
    live_notice_move(viewer);
    if (!viewer_is_live(viewer))
        viewer_say(viewer, "The recording has ended");
    else if (work->live.is_loading_whole)
        viewer_say(viewer, "The whole run so far is loaded");
}

static bool has_news(const struct viewer *viewer, const struct reopen_task *work) {
    for (int side = 0; side < viewer->run_count; side++) {
        const struct trace *old = viewer->runs[side].trace, *fresh = work->traces[side];
        if (fresh && (trace_counts(fresh)->events != trace_counts(old)->events ||
                      trace_run(fresh)->wall_ns != trace_run(old)->wall_ns ||
                      work->parts[side].is_stretch != viewer->runs[side].part.is_stretch ||
                      work->parts[side].from_ns != viewer->runs[side].part.from_ns ||
                      trace_run(fresh)->state != RUN_LIVE))
            return true;
    }
    return false;
}

/* Whether to put off a refresh, which would cancel a running jump and drop a range's results. A
 * range of times may reach beyond a stretch, and so needs the whole run; steps are the stretch's
 * own. */
static bool must_hold_still(struct viewer *viewer) {
    const struct time_range *range = &viewer->range;
    bool needs_whole = viewer_shows_stretch(viewer) && !range->scopes[SIDE_A].has_steps &&
                       !range->scopes[SIDE_B].has_steps;
    return (range->is_set && !needs_whole) || workers_pending(viewer->workers, TASK_JUMP, NULL);
}

static void sight_news(struct viewer *viewer, const struct reopen_task *work) {
    for (int side = 0; side < viewer->run_count; side++)
        if (work->traces[side] && trace_run(work->traces[side])->state == RUN_LIVE)
            sight(&viewer->runs[side], work->traces[side], work->parts[side],
                  work->results->steps[side].steps);
}

static bool has_stretch(const struct reopen_task *work) {
    return work->parts[SIDE_A].is_stretch || work->parts[SIDE_B].is_stretch;
}

/* The work for a stretch grows with the time since the last, so a rest in proportion to it could
 * grow without end. */
static int64_t rest_after(const struct reopen_task *work) {
    int64_t rest_ns = work->live.is_loading_whole ? 0 : work->took_ns * REST_PER_WORK;
    return has_stretch(work) ? min_i64(rest_ns, LONGEST_STRETCH_REST_S * SECOND_NS) : rest_ns;
}

/* While it is paused, a stretch only adds to the sightings. */
static bool may_swap(struct viewer *viewer, const struct reopen_task *work) {
    return (viewer->live.is_following || !has_stretch(work)) && !must_hold_still(viewer) &&
           text_equal(work->filter.source, viewer->filter.source);
}

static void finish_reopen(struct task *task, struct viewer *viewer) {
    struct reopen_task *work = (struct reopen_task *)task;
    struct live *live = &viewer->live;
    bool is_new = !work->problem.message && has_news(viewer, work);
    live->pause_ns =
        is_new ? SECOND_NS : min_i64(live->pause_ns * 2, LONGEST_IDLE_PAUSE_S * SECOND_NS);
    live->due_ns = monotonic_ns() + max_i64(live->pause_ns, rest_after(work));
    live->is_loading_whole = false;
    if (work->problem.message)
        viewer_warn(viewer, "Cannot refresh: %s", work->problem.message);
    if (!is_new)
        return;
    if (text_equal(viewer->message, asked)) {
        free(viewer->message);
        viewer->message = NULL;
    }
    sight_news(viewer, work);
    if (may_swap(viewer, work))
        swap_runs(viewer, work);
    else if (work->live.is_loading_whole)
        live->has_asked_for_whole = false;
}

static void clean_reopen(struct task *task) {
    struct reopen_task *work = (struct reopen_task *)task;
    for (int side = 0; side < SIDE_COUNT; side++)
        if (work->traces[side])
            trace_close(work->traces[side]);
    results_release(work->results);
    matcher_clear(&work->filter);
    error_clear(&work->problem);
}

static bool wants_whole(const struct viewer *viewer) {
    return viewer_shows_stretch(viewer) && !viewer->live.is_following &&
           !viewer->live.has_asked_for_whole;
}

int live_timeout_ms(struct viewer *viewer) {
    if (!viewer_is_live(viewer) || must_hold_still(viewer) ||
        workers_pending(viewer->workers, TASK_REOPEN, NULL))
        return -1;
    if (wants_whole(viewer))
        return 0;
    return (int)clamp_i64((viewer->live.due_ns - monotonic_ns() + 999999) / 1000000, 0, INT32_MAX);
}

void live_poll(struct viewer *viewer) {
    if (viewer_is_live(viewer) && viewer->whole && !viewer->live.has_sighted_first)
        sight_shown_runs(viewer);
    if (live_timeout_ms(viewer) != 0)
        return;
    viewer->live.is_loading_whole = wants_whole(viewer);
    viewer->live.has_asked_for_whole |= viewer->live.is_loading_whole;
    if (viewer->live.is_loading_whole)
        viewer_say(viewer, "Loading the whole run. %s follows again",
                   viewer_key(viewer, ACTION_FOLLOW));
    viewer->live.due_ns = monotonic_ns() + viewer->live.pause_ns; /* in case the task fails */
    struct reopen_task *work = xcalloc(1, sizeof *work);
    work->task = (struct task){TASK_REOPEN, "Refreshing", run_reopen, finish_reopen, clean_reopen};
    work->live = viewer->live;
    for (int side = 0; side < viewer->run_count; side++) {
        work->paths[side] = shown_run_is_live(&viewer->runs[side]) ? viewer->runs[side].path : NULL;
        work->followers[side] = viewer->runs[side].follower;
    }
    work->request = results_request_of(viewer->step_marker);
    work->results = results_new(true);
    work->filter.source = viewer->filter.source ? xstrdup(viewer->filter.source) : NULL;
    workers_start(viewer->workers, &work->task);
}
