#include "analysis/comm/waits.h"

#include "analysis/comm/clocks.h"

enum {
    /* Each process converts its GPU's times on its own, so even one host's clocks differ a little.
     */
    TOLERANCE_NS = 200000,
    LATER_ONE_IN = 10, /* of a transfer: by that much another partner may come later */
};

#define FOR_EACH_MEMBER(member, comm, first)                                                       \
    for (struct call *member = (first); member;                                                    \
         (member) = &(comm)->calls.items[(member)->peer] == (first)                                \
                        ? NULL                                                                     \
                        : &(comm)->calls.items[(member)->peer])

/* One meeting, whose times are all corrected by the offsets of one moment. */
struct moment {
    const struct comm *comm;
    struct call *first;
};

static int64_t offset_of(struct moment moment, const struct call *call) {
    return comm_offset(moment.comm, call_party(moment.comm, call), moment.first->start_ns);
}

static int64_t start_of(struct moment moment, const struct call *call) {
    return call->start_ns - offset_of(moment, call);
}

static int64_t end_of(struct moment moment, const struct call *call) {
    return call->end_ns - offset_of(moment, call);
}

/* The call in which the operation's time is spent; NULL if that was not recorded. */
static struct call *blocked_in(const struct comm *comm, const struct call *call) {
    return call->done ? &comm->calls.items[call->done] : NULL;
}

static bool is_message(const struct comm *comm, const struct call *first) {
    return call_form(comm, first)->operation.flow == FLOW_SEND;
}

static bool are_one_collective(const struct comm *comm, const struct call *a,
                               const struct call *b) {
    const struct call_form *form = call_form(comm, a);
    bool has_sizes = form->operation.is_uniform && a->bytes != UNKNOWN && b->bytes != UNKNOWN;
    return form->name == call_form(comm, b)->name && (!has_sizes || a->bytes == b->bytes);
}

bool meeting_is_possible(const struct comm *comm, const struct meeting *meeting) {
    struct moment moment = {comm, &comm->calls.items[meeting->first]};
    if (is_message(comm, moment.first)) {
        const struct call *receive = &comm->calls.items[moment.first->peer];
        const struct call *done = blocked_in(comm, receive);
        bool sizes_differ = receive->bytes != UNKNOWN && moment.first->bytes != UNKNOWN &&
                            receive->bytes < moment.first->bytes;
        return !sizes_differ &&
               (!done || start_of(moment, moment.first) <= end_of(moment, done) + TOLERANCE_NS);
    }
    int64_t last_start_ns = INT64_MIN, first_end_ns = INT64_MAX - TOLERANCE_NS;
    FOR_EACH_MEMBER (member, comm, moment.first) {
        if (!are_one_collective(comm, moment.first, member))
            return false;
        last_start_ns = max_i64(last_start_ns, start_of(moment, member));
        if (member->done)
            first_end_ns = min_i64(first_end_ns, end_of(moment, blocked_in(comm, member)));
    }
    return !call_synchronizes(comm, moment.first) || last_start_ns <= first_end_ns + TOLERANCE_NS;
}

/* A call that ended before the partner came did not wait for it. */
static void wait_in(struct moment moment, struct call *blocked, const struct call *partner) {
    int64_t ns = start_of(moment, partner) - start_of(moment, blocked);
    blocked->wait_ns = max_i64(blocked->wait_ns, 0);
    bool is_other =
        call_form(moment.comm, partner)->party != call_form(moment.comm, blocked)->party;
    if (is_other && ns > blocked->wait_ns && ns <= call_duration(blocked)) {
        blocked->wait_ns = ns;
        blocked->cause = (uint32_t)(partner - moment.comm->calls.items);
    }
}

/* A rank may have waited in a probe or a loop of tests just before the call. */
static void wait_in_poll(struct moment moment, struct call *call, const struct call *partner) {
    const struct comm *comm = moment.comm;
    struct call *before = call - 1;
    if (before > comm->calls.items && call_form(comm, before)->operation.is_poll &&
        call_form(comm, before)->track == call_form(comm, call)->track)
        wait_in(moment, before, partner);
}

static void wait_for(struct moment moment, struct call *member, const struct call *partner) {
    struct call *blocked = blocked_in(moment.comm, member);
    wait_in_poll(moment, member, partner);
    if (!blocked)
        return;
    wait_in(moment, blocked, partner);
    wait_in_poll(moment, blocked, partner);
}

/* Most MPIs move data only inside their calls. So a rank that ends soon after its partner has come
 * back to complete a request has waited for that. */
static void wait_for_progress(struct moment moment, struct call *member,
                              const struct call *completion) {
    struct call *blocked = blocked_in(moment.comm, member);
    if (!blocked || !completion)
        return;
    int64_t ns = start_of(moment, completion) - start_of(moment, blocked);
    if (ns > call_duration(blocked) / 2 && ns - max_i64(blocked->wait_ns, 0) > ns / LATER_ONE_IN)
        wait_in(moment, blocked, completion);
}

static void split_message(struct moment moment) {
    const struct comm *comm = moment.comm;
    struct call *send = moment.first, *receive = &comm->calls.items[send->peer];
    const struct call *sent = blocked_in(comm, send), *received = blocked_in(comm, receive);
    wait_for(moment, receive, send);
    wait_for(moment, send, receive);
    wait_for_progress(moment, send, received == receive ? NULL : received);
    wait_for_progress(moment, receive, sent == send ? NULL : sent);
    if (receive->bytes == UNKNOWN)
        receive->bytes = send->bytes;
}

/* The transfer shows only where the receiver waited through nearly all of it, and for hardly
 * anything else. */
static void time_message(struct moment moment) {
    struct call *send = moment.first, *receive = &moment.comm->calls.items[send->peer];
    const struct call *received = blocked_in(moment.comm, receive);
    if (!received)
        return;
    int64_t ns = end_of(moment, received) - start_of(moment, send);
    int64_t after_wait_ns = call_duration(received) - received->wait_ns;
    if (ns > 0 && ns - after_wait_ns <= ns / LATER_ONE_IN)
        send->transfer_ns = receive->transfer_ns = ns;
}

/* The members that came last, to start and to complete. */
struct arrivals {
    const struct call *last, *last_completion, *root;
};

static struct arrivals arrivals_of(struct moment moment) {
    struct arrivals arrivals = {moment.first};
    FOR_EACH_MEMBER (member, moment.comm, moment.first) {
        const struct call *done = blocked_in(moment.comm, member);
        if (start_of(moment, member) > start_of(moment, arrivals.last))
            arrivals.last = member;
        if (done && done != member &&
            (!arrivals.last_completion ||
             start_of(moment, done) > start_of(moment, arrivals.last_completion)))
            arrivals.last_completion = done;
        if (call_form(moment.comm, member)->is_root)
            arrivals.root = member;
    }
    return arrivals;
}

/* Where all need all, the quickest member has not waited. Otherwise some are done early, and the
 * transfer is over with the slowest. */
static void set_transfer(struct moment moment) {
    bool synchronizes = call_synchronizes(moment.comm, moment.first);
    int64_t ns = synchronizes ? INT64_MAX : 0;
    FOR_EACH_MEMBER (member, moment.comm, moment.first)
        ns = synchronizes ? min_i64(ns, call_duration(member))
                          : max_i64(ns, call_duration(member) - max_i64(member->wait_ns, 0));
    FOR_EACH_MEMBER (member, moment.comm, moment.first)
        member->transfer_ns = ns;
}

/* In a tree, a member may also wait for one that passes the data on. That is seen only where this
 * one is the last of all. */
static void split_collective(struct moment moment) {
    const struct call_form *form = call_form(moment.comm, moment.first);
    if (form->operation.flow == FLOW_NEIGHBOURS)
        return;
    struct arrivals arrivals = arrivals_of(moment);
    FOR_EACH_MEMBER (member, moment.comm, moment.first) {
        if (arrivals.root && form->operation.flow == FLOW_FROM_ROOT)
            wait_for(moment, member, arrivals.root);
        wait_for(moment, member, arrivals.last);
        wait_for_progress(moment, member, arrivals.last_completion);
    }
    if (!form->operation.is_posted && !form->is_part)
        set_transfer(moment);
}

void waits_find(struct comm *comm, const struct meeting_list *meetings) {
    array_for_each (meeting, meetings) {
        struct moment moment = {comm, &comm->calls.items[meeting->first]};
        if (moment.first->peer && is_message(comm, moment.first))
            split_message(moment);
        else if (moment.first->peer)
            split_collective(moment);
    }
    array_for_each (meeting, meetings) {
        struct moment moment = {comm, &comm->calls.items[meeting->first]};
        if (moment.first->peer && is_message(comm, moment.first))
            time_message(moment);
    }
    for (struct call *call = comm->calls.items + 1; call <= array_last(&comm->calls); call++) {
        const struct operation *operation = &call_form(comm, call)->operation;
        if (operation->is_posted || operation->flow == FLOW_LOCAL)
            call->wait_ns = 0;
    }
}
