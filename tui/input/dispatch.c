/* Carries out each action. */
#include "tui/input/dispatch.h"

#include "tui/input/copy_save.h"
#include "tui/model/layout.h"
#include "tui/model/matcher.h"
#include "tui/model/prompt.h"
#include "tui/model/range.h"
#include "tui/model/select.h"
#include "tui/model/viewport.h"
#include "tui/moves/cause.h"
#include "tui/moves/history.h"
#include "tui/moves/jumps.h"
#include "tui/moves/live.h"
#include "tui/moves/loop.h"
#include "tui/moves/partner.h"
#include "tui/moves/search.h"
#include "tui/moves/step.h"
#include "tui/panels/panel.h"

enum {
    ZOOM_STEPS = 4, /* twofold */
    PANS_PER_SCREEN = 5,
    RANGE_STEPS_PER_SCREEN = 25,
};

static bool zooms_or_pans(enum action action) {
    return action >= ACTION_ZOOM_IN && action <= ACTION_PAN_RIGHT;
}

static void move_range_end(struct viewer *viewer, int direction) {
    int side = viewer->viewpoint.side;
    struct zoom_grid grid = viewport_grid(viewer, side);
    int64_t end_ns = viewer->range.free_end_ns +
                     direction * (grid.columns / RANGE_STEPS_PER_SCREEN + 1) * grid.cell_ns;
    range_extend(viewer, end_ns);
    viewer->viewpoint.cursor_ns = viewer->range.free_end_ns;
    viewport_bring_in(viewer, side,
                      (struct stretch){viewer->viewpoint.cursor_ns, viewer->viewpoint.cursor_ns});
}

static void pan(struct viewer *viewer, int direction) {
    if (viewer->range.is_growing)
        move_range_end(viewer, direction);
    else
        viewport_pan(viewer, viewer->viewpoint.side,
                     direction * (viewer->layout.track_width / PANS_PER_SCREEN + 1));
}

/* Consecutive zooms and pans make one entry in the history. */
static bool act_on_view(struct viewer *viewer, enum action action) {
    if (action >= ACTION_ZOOM_IN && action <= ACTION_GPU_WORK &&
        !(zooms_or_pans(action) && zooms_or_pans(viewer->last_action)))
        history_remember(viewer);
    switch (action) {
    case ACTION_ZOOM_IN:
    case ACTION_ZOOM_OUT:
        viewport_zoom(viewer, action == ACTION_ZOOM_IN ? -ZOOM_STEPS : ZOOM_STEPS);
        return true;
    case ACTION_PAN_LEFT:
    case ACTION_PAN_RIGHT:
        pan(viewer, action == ACTION_PAN_LEFT ? -1 : 1);
        return true;
    case ACTION_FIT:
        viewport_fit_selection(viewer);
        return true;
    case ACTION_WHOLE_RUN:
        viewport_whole_run(viewer);
        return true;
    case ACTION_GPU_WORK:
        viewport_gpu_work(viewer, false);
        return true;
    case ACTION_VIEW_BACK:
    case ACTION_VIEW_FORWARD:
        history_travel(viewer, action == ACTION_VIEW_BACK ? -1 : 1);
        return true;
    case ACTION_TRIGGER:
        live_trigger(viewer);
        return true;
    case ACTION_FOLLOW:
        live_toggle_following(viewer);
        return true;
    default:
        return false;
    }
}

static bool act_on_steps(struct viewer *viewer, enum action action) {
    if (action == ACTION_TYPICAL_STEP)
        loop_go_to_typical(viewer);
    else if (action == ACTION_PREVIOUS_STEP || action == ACTION_NEXT_STEP)
        loop_go_to_next(viewer, action == ACTION_NEXT_STEP ? 1 : -1, false);
    else if (action == ACTION_PREVIOUS_SLOW_STEP || action == ACTION_NEXT_SLOW_STEP)
        loop_go_to_next(viewer, action == ACTION_NEXT_SLOW_STEP ? 1 : -1, true);
    else
        return false;
    return true;
}

static void fold(struct viewer *viewer) {
    if (viewer->row < 0)
        return;
    int node = lanes_toggle_fold(&viewer->lanes, viewer->lanes.rows.items[viewer->row].node);
    viewer->viewpoint.row =
        (struct row_key){viewer->lanes.nodes.items[node].key, 0, viewer->viewpoint.side};
    layout_rows(viewer);
}

static void pin(struct viewer *viewer) {
    if (viewer->row < 0)
        return;
    viewer->viewpoint.row = lanes_row_key(&viewer->lanes, viewer->row);
    viewer->lanes.nodes.items[viewer->lanes.rows.items[viewer->row].node].is_pinned ^= true;
    layout_rows(viewer);
}

static void open_in_lanes(struct viewer *viewer) {
    const struct lanes *lanes = &viewer->lanes;
    if (viewer->range.is_growing) {
        range_finish(viewer);
        viewer->panel.has_focus = viewer->range.is_set;
    } else if (viewer_selected_event(viewer)) {
        dispatch_action(viewer, ACTION_FIT);
        viewer_choose_panel(viewer, viewer->panel.event);
    } else if (viewer->row >= 0 &&
               lanes->nodes.items[lanes->rows.items[viewer->row].node].is_folded) {
        fold(viewer);
    } else {
        step_along_lane(viewer, 1);
    }
}

static bool act_on_lanes(struct viewer *viewer, enum action action) {
    int page = (int)max_i64(layout_scrolling_rows(viewer) - 1, 1);
    switch (action) {
    case ACTION_PREVIOUS:
    case ACTION_NEXT:
        step_along_lane(viewer, action == ACTION_NEXT ? 1 : -1);
        return true;
    case ACTION_UP:
    case ACTION_DOWN:
        select_move(viewer, action == ACTION_DOWN ? 1 : -1);
        return true;
    case ACTION_PAGE_UP:
    case ACTION_PAGE_DOWN:
        select_move(viewer, action == ACTION_PAGE_DOWN ? page : -page);
        return true;
    case ACTION_FIRST:
    case ACTION_LAST:
        step_to_end_of_lane(viewer, action == ACTION_LAST ? 1 : -1);
        return true;
    case ACTION_OPEN:
        open_in_lanes(viewer);
        return true;
    case ACTION_RANGE:
        range_toggle(viewer);
        return true;
    case ACTION_FOLD:
        fold(viewer);
        return true;
    case ACTION_FOLD_ALL:
        lanes_toggle_all(&viewer->lanes);
        layout_rows(viewer);
        return true;
    case ACTION_PIN:
        pin(viewer);
        return true;
    default:
        return false;
    }
}

static bool act_on_finding(struct viewer *viewer, enum action action) {
    switch (action) {
    case ACTION_NEXT_MATCH:
    case ACTION_PREVIOUS_MATCH:
        search_again(viewer, action == ACTION_NEXT_MATCH ? 1 : -1);
        return true;
    case ACTION_LINK:
        partner_or_link(viewer);
        return true;
    case ACTION_CAUSE:
        cause_go_back(viewer);
        return true;
    case ACTION_SLOWEST:
        jump_to_slowest(viewer);
        return true;
    case ACTION_PREVIOUS_GAP:
    case ACTION_NEXT_GAP:
        jump_to_gap(viewer, action == ACTION_NEXT_GAP ? 1 : -1);
        return true;
    case ACTION_SET_MARK:
    case ACTION_VISIT_MARK:
        prompt_open(viewer, action == ACTION_SET_MARK ? PROMPT_SET_MARK : PROMPT_VISIT_MARK);
        return true;
    case ACTION_FILTER_LANES:
        prompt_open(viewer, PROMPT_LANES);
        return true;
    default:
        return false;
    }
}

static bool act_on_two_runs(struct viewer *viewer, enum action action) {
    if (action < ACTION_LAYOUT || action > ACTION_OTHER_RUN)
        return false;
    if (viewer->run_count < SIDE_COUNT)
        viewer_say(viewer, "That needs two runs: cuview RUN RUN2");
    else if (action == ACTION_LAYOUT)
        viewer->layout_choice = viewer->layout.is_stacked ? LAYOUT_SIDE_BY_SIDE : LAYOUT_STACKED;
    else if (action == ACTION_ALIGN)
        jump_align(viewer);
    else if (action == ACTION_LOCK)
        viewport_toggle_lock(viewer);
    else if (action == ACTION_OTHER_RUN)
        jump_other_run(viewer);
    else
        jump_realign(viewer, action);
    return true;
}

bool dispatch_cancel_work(struct viewer *viewer) {
    static const enum task_kind kinds[] = {TASK_JUMP, TASK_RANGE_RESULTS, TASK_FILTERED_TRACKS};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!workers_pending(viewer->workers, kinds[i], NULL))
            continue;
        workers_cancel(viewer->workers, kinds[i]);
        if (kinds[i] == TASK_RANGE_RESULTS)
            range_clear(viewer);
        if (kinds[i] == TASK_FILTERED_TRACKS)
            filter_clear(viewer);
        viewer_say(viewer, "Cancelled");
        return true;
    }
    return false;
}

static void go_back(struct viewer *viewer) {
    if (viewer->panel.shows_help)
        viewer->panel.shows_help = false;
    else if (viewer->panel.is_maximised && !viewer->has_no_timeline)
        viewer->panel.is_maximised = false;
    else if (viewer->range.is_set)
        range_clear(viewer);
    else if (viewer->filter.source)
        filter_clear(viewer);
    else
        filter_lanes(viewer, "");
    viewer->panel.is_stale = true;
}

static void clear_selection(struct viewer *viewer) {
    select_nothing(viewer);
    viewer_clear_highlight(viewer);
    matcher_clear(&viewer->search);
    workers_cancel(viewer->workers, TASK_MATCH_COUNT);
    viewer->selects_on_moving = false;
    viewer->viewpoint.cursor_ns = UNKNOWN;
    viewer->panel.has_focus = viewer->has_no_timeline;
    viewer->path.is_lit = false;
    if (viewer->panel.shown == viewer->panel.event || viewer->panel.shown == viewer->panel.path)
        viewer_choose_panel(viewer, viewer->panel.time);
}

static void back_out(struct viewer *viewer, enum action action) {
    if (!viewer->panel.shows_help && dispatch_cancel_work(viewer))
        return;
    if (viewer_can_go_back(viewer))
        go_back(viewer);
    else if (action == ACTION_CANCEL)
        clear_selection(viewer);
    else
        viewer->requests.quit = true;
}

static void next_theme(struct viewer *viewer) {
    const struct theme_list *themes = &viewer->settings->themes;
    if (viewer->colours < 8) {
        viewer_say(viewer, "This terminal has no colours");
        return;
    }
    viewer_use_theme(viewer, (viewer->theme + 1) % (int)themes->count);
    viewer_say(viewer, "Theme: %s", themes->items[viewer->theme].name);
}

/* The actions that need no timeline. */
static bool act_anywhere(struct viewer *viewer, enum action action) {
    switch (action) {
    case ACTION_SEARCH:
    case ACTION_FILTER:
        prompt_open(viewer, action == ACTION_SEARCH ? PROMPT_SEARCH : PROMPT_FILTER);
        return true;
    case ACTION_COMMAND:
    case ACTION_SAVE:
        prompt_open(viewer, action == ACTION_SAVE ? PROMPT_SAVE : PROMPT_COMMAND);
        return true;
    case ACTION_COPY:
        copy_to_clipboard(viewer);
        return true;
    case ACTION_THEME:
        next_theme(viewer);
        return true;
    case ACTION_MOUSE:
        viewer->requests.mouse ^= true;
        viewer_say(viewer, "The mouse now %s",
                   viewer->requests.mouse ? "works in cuview" : "selects text in the terminal");
        return true;
    case ACTION_REDRAW:
        viewer->requests.repaint = true;
        return true;
    case ACTION_HELP:
        viewer->panel.shows_help ^= true;
        viewer->panel.help_scroll = 0;
        viewer->panel.is_stale = true;
        return true;
    case ACTION_CANCEL:
    case ACTION_BACK:
        back_out(viewer, action);
        return true;
    case ACTION_QUIT:
        viewer->requests.quit = true;
        return true;
    default:
        return false;
    }
}

static void act_on_timeline(struct viewer *viewer, enum action action) {
    if (viewer->has_no_timeline) {
        viewer_say(viewer, "This file holds durations only, so there is no timeline");
        return;
    }
    viewer->panel.is_maximised = false;
    layout_update(viewer);
    if (!act_on_view(viewer, action) && !act_on_steps(viewer, action) &&
        !act_on_lanes(viewer, action) && !act_on_finding(viewer, action))
        act_on_two_runs(viewer, action);
}

void dispatch_action(struct viewer *viewer, enum action action) {
    bool scrolls = action >= ACTION_UP && action <= ACTION_LAST;
    bool is_general = action >= ACTION_COPY && action <= ACTION_QUIT;
    if (viewer->panel.shows_help && !scrolls && !is_general) {
        viewer->panel.shows_help = false;
        viewer->panel.is_stale = true;
        layout_update(viewer);
    }
    if (!act_anywhere(viewer, action) && !panel_act(viewer, action))
        act_on_timeline(viewer, action);
    viewer->last_action = action;
}
