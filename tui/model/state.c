/* Small questions about the viewer's state, and changes to it, that all its parts need. */
#include "tui/model/state.h"

static void set_message(struct viewer *viewer, char *text, bool is_warning) {
    free(viewer->message);
    viewer->message = text;
    viewer->message_is_warning = is_warning;
}

void viewer_say(struct viewer *viewer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set_message(viewer, xvasprintf(format, arguments), false);
    va_end(arguments);
}

void viewer_warn(struct viewer *viewer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set_message(viewer, xvasprintf(format, arguments), true);
    va_end(arguments);
}

void viewer_note_failure(struct viewer *viewer, const char *message) {
    if (!viewer->failure)
        viewer->failure = xstrdup(message);
}

const char *viewer_keep_text(struct viewer *viewer, char *text) {
    return interner_take(&viewer->text, text);
}

const char *viewer_key(struct viewer *viewer, enum action action) {
    struct buffer name = {0};
    keymap_describe(&viewer->settings->keymap, action, 1, viewer->appearance.charset, &name);
    return viewer_keep_text(viewer, buffer_take(&name));
}

void viewer_use_theme(struct viewer *viewer, int theme) {
    viewer->theme = theme;
    appearance_set_theme(&viewer->appearance, &viewer->settings->themes.items[theme].theme,
                         viewer->colours);
    viewer->panel.is_stale = true;
}

const struct event *viewer_selected_event(const struct viewer *viewer) {
    const struct event *event = &viewer->viewpoint.events[viewer->viewpoint.side];
    return event->id ? event : NULL;
}

uint32_t viewer_track_at(const struct viewer *viewer, int row, int side) {
    if (row < 0)
        return 0;
    const struct lane_row *found = &viewer->lanes.rows.items[row];
    const struct lane_node *node = &viewer->lanes.nodes.items[found->node];
    if (node->kind != NODE_LANE || found->place >= node->tracks[side] ||
        (found->side != BOTH_SIDES && found->side != side))
        return 0;
    const struct trace *trace = viewer->runs[side].trace;
    const struct lane *lane = trace_lane(trace, node->lane[side]);
    /* A projected lane may have more rows than tracks. */
    uint32_t track = lane->first_track + (uint32_t)min_i64(lanes_depth(&viewer->lanes, found, side),
                                                           lane->track_count - 1);
    return trace_track(trace, track)->first_id ? track : 0;
}

static int64_t distance_to(const struct event *event, int64_t time_ns) {
    return llabs(clamp_i64(time_ns, event->start_ns, event->end_ns) - time_ns);
}

bool viewer_nearest_event(struct viewer *viewer, int row, int side, int64_t time_ns,
                          struct event *found) {
    enum {
        MOST_HIDDEN = 512
    }; /* the most filtered-out events that it skips */
    uint32_t id = viewer_track_at(viewer, row, side);
    if (!id)
        return false;
    struct trace *trace = viewer->runs[side].trace;
    const struct track *track = trace_track(trace, id);
    const bool *types = viewer->filter.types[side];
    *found = (struct event){0};
    const struct projected_rows *rows =
        projected_list_find(&viewer->projected.known, side, track->lane, time_ns, time_ns);
    if (rows) {
        int depth = lanes_depth(&viewer->lanes, &viewer->lanes.rows.items[row], side);
        const struct event *nearest = projected_rows_nearest(rows, depth, time_ns);
        if (nearest && (!types || types[nearest->type]))
            *found = *nearest;
        return found->id != 0;
    }
    int64_t next = trace_seek(trace, id, time_ns);
    for (int direction = 1; direction >= -1; direction -= 2) {
        struct event event;
        for (int64_t at = next - (direction < 0), tries = 0;
             tries < MOST_HIDDEN && at >= track->first_id && at < track->first_id + track->count &&
             trace_event(trace, at, &event);
             at += direction, tries++) {
            if (types && !types[event.type])
                continue;
            if (!found->id || distance_to(&event, time_ns) < distance_to(found, time_ns))
                *found = event;
            break;
        }
    }
    return found->id != 0;
}

void viewer_clear_highlight(struct viewer *viewer) {
    free(viewer->highlight.title);
    free(viewer->highlight.text);
    viewer->highlight = (struct highlight){0};
    viewer->panel.is_stale |= viewer->panel.shown == viewer->panel.event;
}

void viewer_choose_panel(struct viewer *viewer, struct panel_tab *tab) {
    viewer->panel.is_stale |= tab != viewer->panel.shown;
    viewer->panel.shown = tab;
}

struct results *viewer_shown_results(const struct viewer *viewer) {
    return viewer->range.is_set ? viewer->ranged : viewer->whole;
}

bool viewer_goes_by_step(const struct viewer *viewer) {
    const struct results *results = viewer_shown_results(viewer);
    return results && results_have_step(results) &&
           (viewer->range.is_set || !viewer->panel.shows_whole_run);
}

const struct loop *viewer_loop(const struct viewer *viewer, int side) {
    bool is_known = viewer->whole && side < viewer->run_count && !viewer->has_no_timeline;
    return is_known ? viewer->whole->profiles[side]->loop : NULL;
}

const struct step_index *viewer_steps(const struct viewer *viewer, int side) {
    return viewer_loop(viewer, side) && viewer->whole->steps[side].steps
               ? &viewer->whole->steps[side]
               : NULL;
}

const struct lack_list *viewer_lacks(const struct viewer *viewer, int side) {
    static const struct lack_list none;
    return viewer->whole ? &viewer->whole->profiles[side]->lacks : &none;
}

bool viewer_has_loop(const struct viewer *viewer) {
    return viewer_loop(viewer, SIDE_A) || viewer_loop(viewer, SIDE_B);
}

size_t viewer_warning_count(const struct viewer *viewer) {
    size_t count = viewer->failure != NULL;
    for (int side = 0; viewer->whole && side < viewer->run_count; side++)
        count += viewer->whole->profiles[side]->warnings.count;
    return count;
}

bool viewer_can_go_back(const struct viewer *viewer) {
    return viewer->panel.shows_help || (viewer->panel.is_maximised && !viewer->has_no_timeline) ||
           viewer->range.is_set || viewer->filter.source || viewer->lane_filter;
}

bool shown_run_is_live(const struct shown_run *run) {
    return trace_run(run->trace)->state == RUN_LIVE;
}

int viewer_live_side(const struct viewer *viewer) {
    for (int side = 0; viewer->live.follow && side < viewer->run_count; side++)
        if (shown_run_is_live(&viewer->runs[side]))
            return side;
    return -1;
}

bool viewer_is_live(const struct viewer *viewer) {
    return viewer_live_side(viewer) >= 0;
}

bool viewer_shows_stretch(const struct viewer *viewer) {
    return viewer->runs[SIDE_A].part.is_stretch || viewer->runs[SIDE_B].part.is_stretch;
}

char *viewer_live_state(struct viewer *viewer) {
    const char *part = viewer_shows_stretch(viewer) ? ", newest stretch" : "";
    return viewer->live.is_following
               ? xasprintf(" LIVE%s ", part)
               : xasprintf(" PAUSED%s: %s follows ", part, viewer_key(viewer, ACTION_FOLLOW));
}

const char *viewer_coverage(const struct viewer *viewer) {
    return viewer_shows_stretch(viewer) ? "newest stretch" : "whole run";
}
