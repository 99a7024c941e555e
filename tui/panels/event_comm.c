#include "tui/panels/event_comm.h"

#include "analysis/comm/parties.h"
#include "analysis/names/classes.h"
#include "base/units.h"
#include "tui/model/labels.h"
#include "tui/model/matches.h"
#include "tui/panels/sections.h"

struct subject {
    struct viewer *viewer;
    struct sheet *sheet;
    int side;
    const struct comm *comm;
    const struct call *call;
};

/* The line leads to the other call. `before` is the start of its text, and is freed. */
static void add_other(const struct subject *of, const char *label, char *before, uint32_t id) {
    const struct call *other = &of->comm->calls.items[id];
    const struct party *party = call_party(of->comm, other);
    char *who = party_label(of->comm, party);
    bool is_own = party == call_party(of->comm, of->call);
    struct event event;
    if (comm_event_of(of->comm, other, &event))
        sheet_lead_to(of->sheet, (struct target){TARGET_EVENT, of->side, NULL, event.id});
    bool takes_message =
        id == of->call->cause && call_form(of->comm, other)->operation.flow == FLOW_RECEIVE;
    panel_add_fact(of->sheet, label,
                   xasprintf("%s%s%s%s%s", before ? before : "",
                             labels_text(of->viewer, of->side, call_form(of->comm, other)->type),
                             is_own ? "" : " of ", is_own ? "" : who,
                             takes_message ? " to take its message" : ""));
    free(who);
    free(before);
}

static void add_wait(const struct subject *of) {
    const struct call *call = of->call;
    if (call->cause)
        add_other(of, "Waited",
                  xasprintf("%s (%.0f%%), for ", units_duration(call->wait_ns).text,
                            percent_of(call->wait_ns, call_duration(call))),
                  call->cause);
    else if (call->wait_ns == UNKNOWN)
        panel_add_fact(of->sheet, "Waited", xstrdup("not known, as no partner was found"));
    else if (!call_form(of->comm, call)->operation.is_posted)
        panel_add_fact(of->sheet, "Waited", xstrdup("for no other rank"));
}

static void add_transfer(const struct subject *of) {
    const struct call *call = of->call;
    if (call->transfer_ns <= 0)
        return;
    struct buffer text = {0};
    int64_t ns = call->transfer_ns;
    if (!call_form(of->comm, call)
             ->operation.is_posted) /* another member's may be a little longer */
        ns = clamp_i64(call_duration(call) - max_i64(call->wait_ns, 0), 1, ns);
    buffer_add_text(&text, units_duration(ns).text);
    if (call->bytes > 0 && ns == call->transfer_ns)
        buffer_printf(&text, " for %s, at %s", units_bytes(call->bytes).text,
                      units_rate(call->bytes, call->transfer_ns).text);
    panel_add_fact(of->sheet, "Transfer", buffer_take(&text));
}

void event_comm_add_facts(struct viewer *viewer, struct sheet *sheet, int side) {
    const struct event *event = &viewer->viewpoint.events[side];
    if (!type_is_communication(trace_type(viewer->runs[side].trace, event->type)))
        return;
    const struct run_matches *matches = matches_get(viewer, side);
    uint32_t id = matches ? comm_call_of(matches->comm, event) : 0;
    if (!id)
        return;
    const struct subject of = {viewer, sheet, side, matches->comm, &matches->comm->calls.items[id]};
    add_wait(&of);
    add_transfer(&of);
    if (of.call->peer && of.call->peer != of.call->cause &&
        !flow_is_collective(call_form(of.comm, of.call)->operation.flow))
        add_other(&of, "Partner", NULL, of.call->peer);
    if (of.call->done && of.call->done != id)
        add_other(&of, "Ends in", NULL, of.call->done);
}
