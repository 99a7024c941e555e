/* A run's MPI calls and communication kernels, matched across ranks: who waited, for how long and
 * for whom. docs/communication.md gives the rules. */
#ifndef ANALYSIS_COMM_COMM_H
#define ANALYSIS_COMM_COMM_H

#include "analysis/math/sums.h"
#include "analysis/names/operations.h"
#include "analysis/profile/communication.h"
#include "base/intern.h"
#include "trace/read/scan.h"

/* One rank: a process, or one GPU of a process that communicates from several. */
struct party {
    uint32_t process;
    uint32_t device; /* 0 for all of the process's */
    uint32_t host;   /* from 0. One of its own where the host is not known */
    uint32_t clock;  /* parties with one clock are never shifted against each other */
    uint32_t first_call, call_count;
    bool saw_init;       /* so its MPI calls are recorded from the first */
    bool has_unresolved; /* a receive whose sender is not known */
};

/* What many calls of one party have in common. */
struct call_form {
    uint32_t party, track, type;
    uint32_t name, group; /* in the comm's `texts`; `group` may be 0 */
    int64_t group_size;
    struct operation operation;
    bool is_kernel, is_root;
    /* One of several operations of the call before it, which alone takes time. */
    bool is_part;
};

/* Calls are numbered from 1, by party and then by start. Times are by the party's own clock. */
struct call {
    int64_t start_ns, end_ns;
    int64_t bytes;
    int64_t wait_ns;     /* at its start, for another party; UNKNOWN if it was not matched */
    int64_t transfer_ns; /* of its data, where that was seen without any waiting; or UNKNOWN */
    uint32_t form;
    uint32_t done;  /* the call that completes it, which may be itself; 0 if none was recorded */
    uint32_t peer;  /* the next in the ring of those that were matched with it; 0 if none were */
    uint32_t cause; /* the call for whose start it waited */
};

/* How far each clock is ahead, in each piece of the run. */
struct clock_offsets {
    uint32_t clocks, pieces;
    int64_t start_ns, piece_ns;
    int64_t *ns; /* by piece, then by clock */
};

struct comm {
    struct trace *trace;
    ARRAY(struct party) parties; /* by rank */
    ARRAY(struct call_form) forms;
    ARRAY(struct call) calls; /* the first is unused */
    struct interner texts;
    uint32_t hosts;
    bool *compute_types; /* by id: kernels that do not communicate */
    struct clock_offsets offsets;
    struct matching matching;
    struct extent extent; /* of the calls */
    /* No MPI call was recorded. Each "call" is a sample inside MPI, and counts as waiting. */
    bool is_sampled;
    bool is_too_large; /* for memory. It then has no calls */
};

/* Keeps the calls that overlap the range. NULL if cancelled. The trace must outlive it. */
struct comm *comm_new(struct trace *trace, int64_t from_ns, int64_t to_ns,
                      const struct progress *progress, struct error *error);
void comm_free(struct comm *comm); /* it may be NULL */

/* The call of an event, or 0; and back. */
uint32_t comm_call_of(const struct comm *comm, const struct event *event);
bool comm_event_of(const struct comm *comm, const struct call *call, struct event *event);

static inline const struct call_form *call_form(const struct comm *comm, const struct call *call) {
    return &comm->forms.items[call->form];
}

static inline const struct party *call_party(const struct comm *comm, const struct call *call) {
    return &comm->parties.items[call_form(comm, call)->party];
}

static inline int64_t call_duration(const struct call *call) {
    return call->end_ns - call->start_ns;
}

/* How far the party's clock is ahead at about that time. */
static inline int64_t comm_offset(const struct comm *comm, const struct party *party,
                                  int64_t time_ns) {
    const struct clock_offsets *offsets = &comm->offsets;
    if (!offsets->ns)
        return 0;
    int64_t piece =
        clamp_i64((time_ns - offsets->start_ns) / offsets->piece_ns, 0, offsets->pieces - 1);
    return offsets->ns[piece * offsets->clocks + party->clock];
}

#endif
