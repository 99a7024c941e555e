/* Sets up a run's painter, and reads the tracks that it draws. */
#include "tui/screen/pane.h"

#include "trace/message.h"
#include "tui/model/labels.h"
#include "tui/model/viewport.h"
#include "tui/widgets/bars.h"

static struct type_appearance appearance_of_type(void *context, uint32_t type) {
    const struct pane *pane = context;
    struct viewer *viewer = pane->viewer;
    const bool *matches = viewer->search.types[pane->side];
    if (pane->is_faded || !viewer->labels)
        return (struct type_appearance){"",
                                        appearance_style(&viewer->appearance, ROLE_SLEEPING).fore};
    struct type_appearance seen = labels_appearance(viewer, pane->side, type);
    seen.is_match = matches && matches[type];
    return seen;
}

/* Whether `link` leads to the host: from GPU work to its call, or from a projection to its range.
 */
static bool links_to_host(const struct pane *pane, const struct event *event) {
    return event->link && lane_links_to_host(trace_lane_of(pane->trace, event)->kind);
}

static enum emphasis emphasis_of_event(void *context, const struct event *event) {
    const struct pane *pane = context;
    const struct viewpoint *viewpoint = &pane->viewer->viewpoint;
    const struct event *chosen = &viewpoint->events[pane->side];
    if (!chosen->id)
        return EMPHASIS_NONE;
    if (event->id == chosen->id)
        return pane->side == viewpoint->side ? EMPHASIS_SELECTED : EMPHASIS_LINKED;
    bool is_linked = (event->link == chosen->id && links_to_host(pane, event)) ||
                     (chosen->link == event->id && links_to_host(pane, chosen));
    return is_linked && pane->side == viewpoint->side ? EMPHASIS_LINKED : EMPHASIS_NONE;
}

/* A dense track is drawn from summaries of cells, so the selected event and its links are drawn on
 * top. */
void pane_draw_emphasised(struct pane *pane, uint32_t track) {
    const struct viewer *viewer = pane->viewer;
    const struct event *chosen = &viewer->viewpoint.events[pane->side];
    struct event host;
    if (!chosen->id)
        return;
    if (pane->side == viewer->viewpoint.side) {
        array_for_each (work, &viewer->details[pane->side].launched)
            if (work->track == track)
                bars_draw_over(&pane->painter, work, EMPHASIS_LINKED);
        if (links_to_host(pane, chosen) && trace_event(pane->trace, chosen->link, &host) &&
            host.track == track)
            bars_draw_over(&pane->painter, &host, EMPHASIS_LINKED);
    }
    if (chosen->track == track)
        bars_draw_over(&pane->painter, chosen, emphasis_of_event(pane, chosen));
}

void pane_open(struct pane *pane, struct viewer *viewer, struct canvas *canvas, int side) {
    pane->viewer = viewer;
    pane->side = side;
    pane->trace = viewer->runs[side].trace;
    pane->painter = (struct bar_painter){.canvas = canvas,
                                         .appearance = &viewer->appearance,
                                         .x = viewer->layout.track_x[side],
                                         .grid = viewport_grid(viewer, side),
                                         .appearance_of = appearance_of_type,
                                         .emphasis_of = emphasis_of_event,
                                         .context = pane};
}

struct track_window pane_window(struct pane *pane, uint32_t track) {
    struct cached_window entry = {pane->side, track, pane->painter.grid};
    struct cached_window *old =
        window_cache_find(&pane->viewer->drawn, pane->side, track, &entry.grid);
    if (old)
        return old->window;
    old = window_cache_find(pane->before, pane->side, track, &entry.grid);
    enum lane_kind kind = trace_lane(pane->trace, trace_track(pane->trace, track)->lane)->kind;
    if (old) {
        entry = *old;
        *old = (struct cached_window){0};
    } else if (kind == LANE_STATES || kind == LANE_COUNTER || kind == LANE_GPU_BUSY) {
        track_window_read_cells(&entry.window, pane->trace, track, &entry.grid);
    } else {
        track_window_read(&entry.window, pane->trace, track, &entry.grid);
    }
    array_push(&pane->viewer->drawn, entry);
    return entry.window;
}

void pane_put(const struct pane *pane, int column, int32_t code, enum role role) {
    canvas_put(pane->painter.canvas, pane->painter.x + column, pane->painter.y, code,
               appearance_style(pane->painter.appearance, role));
}

uint32_t pane_mpi_track(const struct pane *pane, int thread) {
    const struct lane_node *nodes = pane->viewer->lanes.nodes.items;
    for (int i = nodes[thread].first_child; i != NO_NODE; i = nodes[i].next_sibling) {
        uint32_t id = nodes[i].lane[pane->side];
        const struct lane *lane = id ? trace_lane(pane->trace, id) : NULL;
        if (lane && lane->kind == LANE_SPANS && lane->thread && text_equal(lane->name, MPI_LANE))
            return lane->first_track;
    }
    return 0;
}
