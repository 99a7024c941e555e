/* Creates the viewer, queues its input, and takes in the results of its workers. */
#include "tui/viewer.h"

#include "base/file.h"
#include "tui/model/state.h"

#include "tui/input/input.h"
#include "tui/model/lane_tree.h"
#include "tui/model/layout.h"
#include "tui/model/matcher.h"
#include "tui/model/prompt.h"
#include "tui/model/range.h"
#include "tui/model/viewport.h"
#include "tui/moves/live.h"
#include "tui/moves/runs.h"
#include "tui/moves/search.h"
#include "tui/panels/list.h"
#include "tui/screen/draw.h"
#include <poll.h>
#include <string.h>

enum {
    PROGRESS_EVERY_MS = 120,
    /* A repeated key that has waited this long is dropped, so that letting go of a key stops it. */
    STALE_REPEAT_NS = 250 * 1000 * 1000,
};

/* The last `parts` parts of a path. The caller frees it. */
static char *path_end(const char *path, int parts) {
    size_t end = strlen(path);
    while (end > 1 && path[end - 1] == '/')
        end--;
    size_t start = end;
    while (start > 0 && (path[start - 1] != '/' || --parts > 0))
        start--;
    return xstrndup(path + start, end - start);
}

static void take_runs(struct viewer *viewer, const struct viewer_options *options) {
    viewer->run_count = options->run_count;
    for (int side = 0; side < viewer->run_count; side++) {
        const struct viewer_run *run = &options->runs[side];
        viewer->runs[side] = (struct shown_run){.path = run->path,
                                                .name = path_end(run->path, 1),
                                                .trace = run->trace,
                                                .follower = run->follower,
                                                .part = run->part,
                                                .measurements = run->measurements};
        viewer->has_no_timeline |= trace_run(run->trace)->has_no_timeline;
    }
    if (!text_equal(viewer->runs[SIDE_A].name, viewer->runs[SIDE_B].name))
        return;
    for (int side = 0; side < viewer->run_count; side++) {
        free(viewer->runs[side].name);
        viewer->runs[side].name = path_end(viewer->runs[side].path, 2);
    }
}

static void open_first_view(struct viewer *viewer) {
    viewer->viewpoint.cursor_ns = UNKNOWN;
    viewer->match_index = UNKNOWN;
    panel_list_make_tabs(&viewer->panel);
    viewer->panel.shown = viewer->has_no_timeline ? viewer->panel.kernels : viewer->panel.time;
    viewer->panel.has_focus = viewer->panel.is_maximised = viewer->has_no_timeline;
    runs_attach(viewer);
    if (viewer->run_count == SIDE_COUNT)
        viewport_align_on_kernels(viewer);
    viewport_gpu_work(viewer, true);
    live_begin(viewer);
}

/* Selects and shows what the command line names. */
static void open_on_scopes(struct viewer *viewer, const struct viewer_options *options) {
    struct scope scopes[SIDE_COUNT] = {options->runs[SIDE_A].scope, options->runs[SIDE_B].scope};
    if (scopes[SIDE_A].filter)
        filter_start(viewer, scopes[SIDE_A].filter);
    if (!scope_limits_time(&scopes[SIDE_A]))
        return;
    scopes[SIDE_A].filter = scopes[SIDE_B].filter = NULL;
    range_select(viewer, scopes);
    if (!scopes[SIDE_A].has_range)
        return;
    int64_t origins[SIDE_COUNT] = {0};
    for (int side = 0; scopes[SIDE_A].has_steps && side < viewer->run_count; side++)
        origins[side] = scopes[side].from_ns;
    for (int side = 0; range_is_one_step(viewer) && side < viewer->run_count; side++)
        viewer->viewpoint.steps[side] =
            (struct step){scopes[side].first_step, scopes[side].from_ns, scopes[side].to_ns};
    if (viewer->run_count == SIDE_COUNT)
        viewport_align(viewer, origins,
                       scopes[SIDE_A].has_steps ? ALIGNED_ON_EVENT : ALIGNED_ON_START,
                       "the first step selected");
    viewport_fit_both(viewer, viewer->range.of, 94);
}

struct viewer *viewer_new(const struct viewer_options *options, struct error *error) {
    struct viewer *viewer = xcalloc(1, sizeof *viewer);
    take_runs(viewer, options);
    viewer->workers = workers_new(error);
    if (!viewer->workers) {
        viewer_free(viewer);
        return NULL;
    }
    viewer->settings = options->settings;
    viewer->colours = options->colours;
    viewer->live.reopen = options->reopen;
    viewer->live.follow = options->follow;
    viewer->live.trigger = options->trigger;
    viewer->appearance.charset = options->settings->ascii ? CHARSET_ASCII : options->charset;
    viewer->appearance.is_plain = options->is_plain;
    viewer->layout_choice = options->settings->layout;
    viewer->layout.width = (int)clamp_i64(options->width, 1, CANVAS_MAX_SIDE);
    viewer->layout.height = (int)clamp_i64(options->height, 1, CANVAS_MAX_SIDE);
    viewer->requests.mouse = options->settings->mouse;
    viewer_use_theme(viewer, settings_first_theme(options->settings, options->colours));
    viewer->step_marker = options->runs[SIDE_A].scope.step_marker;
    open_first_view(viewer);
    open_on_scopes(viewer, options);
    return viewer;
}

void viewer_free(struct viewer *viewer) {
    if (viewer->workers) {
        runs_detach(viewer);
        workers_free(viewer->workers);
    }
    for (int side = 0; side < viewer->run_count; side++) {
        trace_close(viewer->runs[side].trace);
        free(viewer->runs[side].name);
        free(viewer->runs[side].sightings);
    }
    for (int mark = 0; mark < MARK_COUNT; mark++)
        free(viewer->marks[mark]);
    results_release(viewer->whole);
    results_release(viewer->ranged);
    viewer_clear_highlight(viewer);
    matcher_clear(&viewer->search);
    matcher_clear(&viewer->filter);
    lane_tree_free(&viewer->lanes);
    sheet_free(&viewer->panel.sheet);
    array_free(&viewer->panel.tabs);
    prompt_free(&viewer->prompt);
    appearance_free(&viewer->appearance);
    interner_free(&viewer->text);
    array_free(&viewer->past);
    array_free(&viewer->future);
    array_free(&viewer->hotspots);
    array_free(&viewer->queue);
    free(viewer->lane_filter);
    free(viewer->message);
    free(viewer->failure);
    free(viewer->requests.clipboard);
    free(viewer);
}

static bool asks_to_cancel(const struct viewer *viewer, struct input input) {
    enum action action = keymap_find(&viewer->settings->keymap, input.key);
    return input.key == INPUT_INTERRUPT || action == ACTION_CANCEL || action == ACTION_BACK ||
           action == ACTION_QUIT;
}

/* Keys are queued while a jump runs, so that typing ahead works. Once the jump is slow enough to
 * show its progress, a key that cancels or quits acts at once. */
void viewer_input(struct viewer *viewer, struct input input) {
    struct task_status jump;
    if (input.key == INPUT_RESIZE && workers_pending(viewer->workers, TASK_JUMP, NULL)) {
        input_handle(viewer, input);
        return;
    }
    if (workers_pending(viewer->workers, TASK_JUMP, &jump) && jump.age_ns > STALE_REPEAT_NS &&
        asks_to_cancel(viewer, input)) {
        viewer->queue.count = 0;
        input_handle(viewer, input);
        return;
    }
    array_push(&viewer->queue, (struct queued_input){input, monotonic_ns()});
}

static void collect_tasks(struct viewer *viewer) {
    for (struct task *task; (task = workers_collect(viewer->workers));) {
        if (task->error.code == ERROR_SLOW_PATTERN && task->kind == TASK_JUMP)
            viewer_warn(viewer, "%s", task->error.message);
        else if (task->error.message)
            viewer_note_failure(viewer, task->error.message);
        else
            task->finish(task, viewer);
        if (task->kind == TASK_JUMP)
            live_notice_move(viewer);
        viewer->panel.is_stale |= task->error.message != NULL;
        task_free(task);
        layout_update(viewer);
    }
}

static bool is_stale_repeat(const struct viewer *viewer, const struct queued_input *queued) {
    return queued->input.key == viewer->last_input.key && viewer->prompt.kind == PROMPT_NONE &&
           queued->input.key != INPUT_RESIZE && queued->input.key != INPUT_DRAG &&
           monotonic_ns() - queued->arrived_ns > STALE_REPEAT_NS;
}

void viewer_advance(struct viewer *viewer) {
    collect_tasks(viewer);
    size_t taken = 0;
    while (taken < viewer->queue.count && !viewer->requests.quit &&
           !workers_pending(viewer->workers, TASK_JUMP, NULL)) {
        const struct queued_input *queued = &viewer->queue.items[taken++];
        if (!is_stale_repeat(viewer, queued))
            input_handle(viewer, queued->input);
        viewer->last_input = queued->input;
    }
    viewer->queue.count -= taken;
    if (taken > 0)
        memmove(viewer->queue.items, viewer->queue.items + taken,
                viewer->queue.count * sizeof *viewer->queue.items);
    live_poll(viewer);
}

struct viewer_requests viewer_take_requests(struct viewer *viewer) {
    struct viewer_requests requests = viewer->requests;
    viewer->requests.quit = viewer->requests.repaint = false;
    viewer->requests.clipboard = NULL;
    return requests;
}

int viewer_wake_fd(const struct viewer *viewer) {
    return workers_wake_fd(viewer->workers);
}

static bool is_working(struct viewer *viewer) {
    for (int kind = 0; kind < TASK_KIND_COUNT; kind++)
        if (kind != TASK_REOPEN && workers_pending(viewer->workers, (enum task_kind)kind, NULL))
            return true;
    return false;
}

int viewer_timeout_ms(struct viewer *viewer) {
    return is_working(viewer) ? PROGRESS_EVERY_MS : live_timeout_ms(viewer);
}

static void wait_for_task(struct viewer *viewer, int limit_ms) {
    struct pollfd wake = {viewer_wake_fd(viewer), POLLIN, 0};
    (void)poll(&wake, 1, limit_ms);
    viewer_advance(viewer);
}

/* Whether a task that changes the frame began less than `limit_ns` ago. */
static bool has_young_work(struct viewer *viewer, int64_t limit_ns) {
    for (int kind = 0; kind < TASK_KIND_COUNT; kind++) {
        struct task_status status;
        bool is_urgent = kind != TASK_REOPEN && kind != TASK_LABELS &&
                         (kind != TASK_WHOLE_RESULTS || !viewer->whole);
        if (is_urgent && workers_pending(viewer->workers, (enum task_kind)kind, &status) &&
            status.age_ns < limit_ns)
            return true;
    }
    return false;
}

void viewer_linger(struct viewer *viewer, int limit_ms) {
    int64_t limit_ns = (int64_t)limit_ms * 1000000, end_ns = monotonic_ns() + limit_ns;
    while (has_young_work(viewer, limit_ns) && monotonic_ns() < end_ns)
        wait_for_task(viewer, 1);
}

bool viewer_settle(struct viewer *viewer, struct canvas *canvas, const struct progress *progress,
                   struct error *error) {
    viewer_advance(viewer);
    do {
        while (is_working(viewer)) {
            if (!progress_step(progress, "Reading events", 0, 0, error))
                return false;
            wait_for_task(viewer, PROGRESS_EVERY_MS);
        }
        viewer_draw(viewer, canvas);
    } while (is_working(viewer));
    return !viewer->failure || fail(error, "%s", viewer->failure);
}

struct read_costs viewer_read_costs(const struct viewer *viewer) {
    struct read_costs sum = {0};
    for (int side = 0; side < viewer->run_count; side++) {
        struct read_costs costs = trace_read_costs(viewer->runs[side].trace);
        sum.reads += costs.reads;
        sum.bytes += costs.bytes;
    }
    return sum;
}
