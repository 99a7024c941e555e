#include "analysis/comm/exposure.h"

struct sweep {
    struct scan *kernels;     /* NULL if the run has none */
    const struct event *next; /* the first that has not begun */
    int64_t busy_until_ns;
    piece_fn *take;
    void *context;
};

static void split(struct sweep *sweep, struct comm_piece rest) {
    while (rest.start_ns < rest.end_ns) {
        for (; sweep->next && sweep->next->start_ns <= rest.start_ns;
             sweep->next = scan_next(sweep->kernels))
            sweep->busy_until_ns = max_i64(sweep->busy_until_ns, sweep->next->end_ns);
        struct comm_piece piece = rest;
        piece.is_exposed = sweep->busy_until_ns <= rest.start_ns;
        if (!piece.is_exposed)
            piece.end_ns = min_i64(rest.end_ns, sweep->busy_until_ns);
        else if (sweep->next)
            piece.end_ns = min_i64(rest.end_ns, sweep->next->start_ns);
        sweep->take(sweep->context, &piece);
        rest.start_ns = piece.end_ns;
    }
}

void exposure_sweep(const struct comm *comm, const struct party *party, int64_t from_ns,
                    int64_t to_ns, piece_fn *take, void *context) {
    struct sweep sweep = {.busy_until_ns = REACHES_NOTHING, .take = take, .context = context};
    if (comm->compute_types && !comm->is_sampled) {
        const struct scan_filter filter = {LANE_BIT(LANE_STREAM),   party->process,
                                           .device = party->device, .from_ns = from_ns,
                                           .to_ns = to_ns,          .types = comm->compute_types};
        sweep.kernels = scan_open(comm->trace, &filter, SCAN_BY_TIME);
        sweep.next = scan_next(sweep.kernels);
    }
    int64_t reach_ns = from_ns;
    const struct call *call = &comm->calls.items[party->first_call];
    for (const struct call *end = call + party->call_count; call < end && call->start_ns < to_ns;
         call++) {
        int64_t end_ns = min_i64(call->end_ns, to_ns);
        int64_t start_ns = reach_extend(&reach_ns, call->start_ns, end_ns);
        int64_t arrival_ns =
            clamp_i64(call->start_ns + max_i64(call->wait_ns, 0), start_ns, end_ns);
        split(&sweep, (struct comm_piece){call, start_ns, arrival_ns, .is_wait = true});
        split(&sweep, (struct comm_piece){call, arrival_ns, end_ns});
    }
    if (sweep.kernels)
        scan_close(sweep.kernels);
}
