/* Moves the cursor between lanes and runs, and selects events. */
#include "tui/model/select.h"

#include "base/units.h"
#include "tui/model/detail.h"
#include "tui/model/layout.h"
#include "tui/model/levels.h"
#include "tui/model/range.h"
#include "tui/model/viewport.h"

void select_side(struct viewer *viewer, int side) {
    struct viewpoint *viewpoint = &viewer->viewpoint;
    if (side == viewpoint->side)
        return;
    if (viewer->range.is_growing)
        range_finish(viewer);
    if (viewpoint->cursor_ns != UNKNOWN)
        viewpoint->cursor_ns = viewport_translate(viewer, viewpoint->side, viewpoint->cursor_ns);
    select_nothing(viewer);
    viewpoint->side = side;
}

void select_row(struct viewer *viewer, int row) {
    if (row < 0)
        return;
    viewer->row = row;
    viewer->viewpoint.row = lanes_row_key(&viewer->lanes, row);
    if (viewer->viewpoint.row.side != BOTH_SIDES)
        select_side(viewer, viewer->viewpoint.row.side);
    layout_show_cursor(viewer);
}

void select_lane(struct viewer *viewer, int node, int place, int side) {
    viewer->viewpoint.row = (struct row_key){viewer->lanes.nodes.items[node].key, place, side};
    if (lanes_reveal(&viewer->lanes, node, place))
        layout_rows(viewer);
    viewer->row = lanes_find_row(&viewer->lanes, viewer->viewpoint.row);
    layout_show_cursor(viewer);
}

void select_node(struct viewer *viewer, int node, int side) {
    select_side(viewer, side);
    select_nothing(viewer);
    viewer->lanes.nodes.items[node].is_folded = false;
    select_lane(viewer, node, 0, side);
    layout_rows(viewer);
    layout_scroll(viewer, viewer->row - viewer->scroll);
}

bool select_process(struct viewer *viewer, int side, uint32_t process) {
    int node = lanes_node_of_process(&viewer->lanes, side, process);
    if (node != NO_NODE)
        select_node(viewer, node, side);
    return node != NO_NODE;
}

void select_nothing(struct viewer *viewer) {
    viewer->viewpoint.events[SIDE_A] = viewer->viewpoint.events[SIDE_B] = (struct event){0};
    viewer->match_index = UNKNOWN;
    detail_start(viewer);
}

/* A lane of code selects the calls that it is drawn from. */
static bool is_on_code_of(const struct viewer *viewer, int side, uint32_t lane) {
    if (viewer->row < 0)
        return false;
    const struct lane_row *row = &viewer->lanes.rows.items[viewer->row];
    const struct lane_node *node = &viewer->lanes.nodes.items[row->node];
    return node->lane_kind == LANE_CODE && node->lane[side] == lane &&
           (row->side == BOTH_SIDES || row->side == side);
}

void select_event(struct viewer *viewer, int side, const struct event *event,
                  const struct event *twin) {
    struct event chosen = *event, other = twin ? *twin : (struct event){0};
    select_side(viewer, side);
    viewer_clear_highlight(viewer);
    viewer->viewpoint.events[side] = chosen;
    viewer->viewpoint.events[other_side(side)] = other;
    viewer->viewpoint.cursor_ns = chosen.start_ns + event_duration(&chosen) / 2;
    viewer->selects_on_moving = true;
    viewer->match_index = UNKNOWN;
    viewer->live.is_following = false;
    viewer->panel.event->scroll = viewer->panel.event->cursor = 0;
    const struct track *track = trace_track(viewer->runs[side].trace, chosen.track);
    int node = viewer->lanes.node_of_lane[side][track->lane];
    if (node != NO_NODE && !is_on_code_of(viewer, side, track->lane))
        select_lane(
            viewer, node,
            lanes_place_of(&viewer->lanes, node, side, levels_selected_depth(viewer, node, side)),
            side);
    detail_start(viewer);
}

void select_and_show(struct viewer *viewer, int side, const struct event *event) {
    select_event(viewer, side, event, NULL);
    viewport_bring_in(viewer, side, stretch_of(event));
    struct stretch view = viewport_stretch(viewer, side);
    int64_t from = max_i64(event->start_ns, view.from_ns), to = min_i64(event->end_ns, view.to_ns);
    viewer->viewpoint.cursor_ns = from + (to - from) / 2;
    if (viewer->range.is_growing) {
        bool is_later = event->end_ns >= viewer->range.anchor.to_ns;
        range_extend(viewer, is_later ? event->end_ns : event->start_ns);
        return;
    }
    viewer->panel.has_focus = viewer->panel.is_maximised = false;
    viewer_choose_panel(viewer, viewer->panel.event);
}

void select_move(struct viewer *viewer, int rows) {
    if (viewer->row < 0)
        return;
    select_row(viewer,
               (int)clamp_i64(viewer->row + rows, 0, (int64_t)viewer->lanes.rows.count - 1));
    if (!viewer->selects_on_moving || viewer->range.is_growing)
        return;
    int64_t cursor_ns = viewport_cursor_ns(viewer);
    struct event event;
    if (viewer_nearest_event(viewer, viewer->row, viewer->viewpoint.side, cursor_ns, &event) &&
        viewport_shows_event(viewer, &event)) {
        select_event(viewer, viewer->viewpoint.side, &event, NULL);
        viewer_choose_panel(viewer, viewer->panel.event);
    } else {
        select_nothing(viewer);
    }
    viewer->viewpoint.cursor_ns = cursor_ns;
}
