#include "tui/moves/partner.h"

#include "analysis/comm/parties.h"
#include "analysis/names/classes.h"
#include "base/units.h"
#include "tui/model/matches.h"
#include "tui/model/select.h"
#include "tui/model/viewport.h"
#include "tui/moves/history.h"
#include "tui/moves/jumps.h"

enum {
    WAIT_ONE_IN = 10, /* a kernel that waited for less of its time leads to its launch */
    LANDING_PERCENT = 60,
};

static uint32_t goal_of(const struct comm *comm, uint32_t id) {
    const struct call *call = &comm->calls.items[id];
    if (call_form(comm, call)->is_kernel)
        return call->wait_ns > call_duration(call) / WAIT_ONE_IN ? call->cause : 0;
    if (call->cause || call->peer)
        return call->cause ? call->cause : call->peer;
    return call->done != id ? call->done : 0;
}

static void go_to(struct viewer *viewer, const struct event *from, const struct event *to) {
    int side = viewer->viewpoint.side;
    struct stretch both = stretch_union(stretch_of(from), stretch_of(to));
    struct stretch view = viewport_stretch(viewer, side);
    history_remember(viewer);
    if (both.from_ns < view.from_ns || both.to_ns > view.to_ns)
        viewport_fit(viewer, side, both, LANDING_PERCENT);
    select_and_show(viewer, side, to);
}

static void follow(struct viewer *viewer) {
    const struct event *selected = viewer_selected_event(viewer);
    const struct comm *comm = viewer->matches[viewer->viewpoint.side].comm;
    uint32_t id = selected ? comm_call_of(comm, selected) : 0, goal = id ? goal_of(comm, id) : 0;
    const struct call *call = &comm->calls.items[id];
    struct event found;
    if (!goal || !comm_event_of(comm, &comm->calls.items[goal], &found)) {
        if (id && !call_form(comm, call)->is_kernel)
            viewer_say(viewer, call->wait_ns == UNKNOWN ? "No partner of this call was found"
                                                        : "This call waited for no other rank");
        else
            jump_link(viewer);
        return;
    }
    go_to(viewer, &(struct event){.start_ns = selected->start_ns, .end_ns = selected->end_ns},
          &found);
    if (goal != call->cause)
        return;
    char *who = party_label(comm, call_party(comm, &comm->calls.items[goal]));
    viewer_say(viewer, "It waited %s for %s to get here. %s goes back",
               units_duration(call->wait_ns).text, who, viewer_key(viewer, ACTION_VIEW_BACK));
    free(who);
}

void partner_or_link(struct viewer *viewer) {
    const struct event *event = viewer_selected_event(viewer);
    struct trace *trace = viewer->runs[viewer->viewpoint.side].trace;
    if (event && matches_exist(viewer) && type_is_communication(trace_type(trace, event->type)))
        matches_await(viewer, follow);
    else
        jump_link(viewer);
}
