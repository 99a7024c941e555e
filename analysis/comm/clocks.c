#include "analysis/comm/clocks.h"

#include "analysis/math/median.h"
#include "base/map.h"

#include <string.h>

enum {
    PIECE_NS = 1000000000, /* clocks drift by up to tens of microseconds in it */
    MOST_OFFSETS = 1 << 16,
    KEPT_ENDS = 15,
    MOST_SWEEPS = 64,
};

#define UNBOUNDED (SUM_LIMIT / 2)

/* What one piece of the run says of how far clock `b` is ahead of clock `a`, which is the lower. */
struct link {
    uint32_t piece, a, b;
    uint32_t end_count;
    int64_t least_ns, most_ns;
    int64_t ends_ns[KEPT_ENDS]; /* the same for the ends of collectives, which nearly coincide */
};

struct links {
    struct link *items;
    size_t count, capacity;
};

struct fit {
    struct comm *comm;
    struct map indexes; /* by piece and clocks, plus 1 */
    struct links links;
};

bool call_synchronizes(const struct comm *comm, const struct call *call) {
    const struct call_form *form = call_form(comm, call);
    return form->operation.flow == FLOW_ALL &&
           (form->is_kernel || (form->operation.is_uniform && call->bytes != 0));
}

static int64_t bounded(int64_t ns) {
    return clamp_i64(ns, -UNBOUNDED, UNBOUNDED);
}

/* Says that the clock of `second` is ahead of that of `first` by that much. `ends_ns` may be
 * UNKNOWN. */
static void add_bounds(struct fit *fit, const struct call *first, const struct call *second,
                       int64_t least_ns, int64_t most_ns, int64_t ends_ns) {
    const struct clock_offsets *offsets = &fit->comm->offsets;
    uint32_t a = call_party(fit->comm, first)->clock, b = call_party(fit->comm, second)->clock;
    if (a == b)
        return;
    struct link new = {
        (uint32_t)clamp_i64((first->start_ns - offsets->start_ns) / offsets->piece_ns, 0,
                            offsets->pieces - 1),
        a < b ? a : b,
        a < b ? b : a,
        0,
        -UNBOUNDED,
        UNBOUNDED};
    int64_t *index =
        map_put(&fit->indexes, (int64_t) new.piece << 40 | (int64_t) new.a << 20 | new.b);
    if (!*index) {
        array_push(&fit->links, new);
        *index = (int64_t)fit->links.count;
    }
    struct link *link = &fit->links.items[*index - 1];
    link->least_ns = max_i64(link->least_ns, bounded(a < b ? least_ns : -most_ns));
    link->most_ns = min_i64(link->most_ns, bounded(a < b ? most_ns : -least_ns));
    if (ends_ns != UNKNOWN && link->end_count < KEPT_ENDS)
        link->ends_ns[link->end_count++] = bounded(a < b ? ends_ns : -ends_ns);
}

static void add_meeting(struct fit *fit, const struct meeting *meeting) {
    const struct call *calls = fit->comm->calls.items, *first = &calls[meeting->first];
    if (call_form(fit->comm, first)->operation.flow == FLOW_SEND) {
        const struct call *receive = &calls[first->peer];
        if (receive->done)
            add_bounds(fit, first, receive, -UNBOUNDED,
                       calls[receive->done].end_ns - first->start_ns, UNKNOWN);
        return;
    }
    if (!call_synchronizes(fit->comm, first) || !first->done)
        return;
    bool blocks = !call_form(fit->comm, first)->operation.is_posted;
    int64_t end_ns = calls[first->done].end_ns;
    for (const struct call *other = &calls[first->peer]; other != first;
         other = &calls[other->peer])
        if (other->done)
            add_bounds(fit, first, other, other->start_ns - end_ns,
                       calls[other->done].end_ns - first->start_ns,
                       blocks ? other->end_ns - end_ns : UNKNOWN);
}

static int compare_links(const void *left, const void *right) {
    const struct link *a = left, *b = right;
    return a->piece != b->piece ? compare_i64(a->piece, b->piece)
           : a->a != b->a       ? compare_i64(a->a, b->a)
                                : compare_i64(a->b, b->b);
}

static bool lower(int64_t *ns, int64_t from_ns, int64_t step_ns) {
    if (from_ns >= UNBOUNDED || step_ns >= UNBOUNDED || bounded(from_ns + step_ns) >= *ns)
        return false;
    *ns = bounded(from_ns + step_ns);
    return true;
}

/* Lowers offsets until all bounds hold (Bellman and Ford), in sweeps of alternating direction. With
 * `is_mirrored` the values are the offsets' negatives. False if the bounds contradict each other.
 */
static bool relax(struct links links, int64_t *ns, int64_t slack_ns, bool is_mirrored) {
    bool changed = true;
    for (int sweep = 0; changed && sweep < MOST_SWEEPS; sweep++) {
        changed = false;
        for (size_t i = 0; i < links.count; i++) {
            const struct link *link = &links.items[sweep % 2 ? links.count - 1 - i : i];
            int64_t *a = &ns[is_mirrored ? link->b : link->a];
            int64_t *b = &ns[is_mirrored ? link->a : link->b];
            changed |= lower(b, *a, link->most_ns + slack_ns);
            changed |= lower(a, *b, slack_ns - link->least_ns);
        }
    }
    return !changed;
}

/* Each clock follows the lowest with which it shares collectives. */
static void follow_ends(struct links links, int64_t *ns, uint32_t clocks) {
    bool *is_set = xcalloc(clocks, sizeof *is_set);
    array_for_each (link, &links) {
        if (link->end_count == 0 || (is_set[link->a] && is_set[link->b]))
            continue;
        int64_t ahead_ns = median_of(link->ends_ns, link->end_count);
        if (link->least_ns <= link->most_ns)
            ahead_ns = clamp_i64(ahead_ns, link->least_ns, link->most_ns);
        if (is_set[link->b])
            ns[link->a] = bounded(ns[link->b] - ahead_ns);
        else
            ns[link->b] = bounded(ns[link->a] + ahead_ns);
        is_set[link->a] = is_set[link->b] = true;
    }
    free(is_set);
}

/* `ns` comes with the offsets of the piece next to it. Returns the slack that was needed. */
static int64_t fit_piece(struct links links, int64_t *ns, uint32_t clocks) {
    static const int64_t slacks_ns[] = {0, 20000, 200000};
    follow_ends(links, ns, clocks);
    int64_t *trial = xmalloc(clocks * sizeof *trial);
    int64_t slack_ns = UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(slacks_ns) && slack_ns == UNKNOWN; i++) {
        memcpy(trial, ns, clocks * sizeof *ns);
        slack_ns = relax(links, trial, slacks_ns[i], false) ? slacks_ns[i] : UNKNOWN;
    }
    for (uint32_t clock = 0; slack_ns != UNKNOWN && clock < clocks; clock++)
        ns[clock] = bounded(trial[clock] - trial[0]);
    free(trial);
    return slack_ns;
}

/* How far any offset could be moved against that of the first clock which has a link. */
static int64_t error_of(struct links links, const int64_t *ns, uint32_t clocks, int64_t slack_ns) {
    int64_t *reach_ns = xmalloc(clocks * sizeof *reach_ns);
    uint32_t base = links.items[0].a;
    int64_t error_ns = 0;
    for (int is_mirrored = 0; is_mirrored < 2; is_mirrored++) {
        for (uint32_t clock = 0; clock < clocks; clock++)
            reach_ns[clock] = clock == base ? 0 : UNBOUNDED;
        relax(links, reach_ns, slack_ns, is_mirrored);
        array_for_each (link, &links)
            for (int end = 0; end < 2; end++) {
                uint32_t clock = end ? link->b : link->a;
                int64_t ahead_ns = is_mirrored ? ns[base] - ns[clock] : ns[clock] - ns[base];
                error_ns = reach_ns[clock] >= UNBOUNDED
                               ? UNBOUNDED
                               : max_i64(error_ns, bounded(reach_ns[clock] - ahead_ns));
            }
    }
    free(reach_ns);
    return error_ns;
}

static struct links links_of_piece(const struct links *all, size_t *next, uint32_t piece) {
    struct links links = {all->items + *next};
    for (; *next < all->count && all->items[*next].piece == piece; ++*next)
        links.count++;
    return links;
}

static int64_t spread_of(const int64_t *ns, uint32_t clocks) {
    struct extent spread = {UNKNOWN, UNKNOWN};
    for (uint32_t clock = 0; clock < clocks; clock++)
        extent_add(&spread, ns[clock], ns[clock]);
    return spread.last_ns - spread.first_ns;
}

/* The first round only finds where the second starts from, for pieces that say nothing of a clock.
 * The error is that of a typical piece: one with a single match has wide bounds, and few waits. */
static void fit_pieces(struct fit *fit) {
    struct clock_offsets *offsets = &fit->comm->offsets;
    struct matching *matching = &fit->comm->matching;
    int64_t *ns = xcalloc(offsets->clocks, sizeof *ns);
    ARRAY(int64_t) errors_ns = {0};
    for (int round = 0; round < 2; round++) {
        size_t next = 0;
        for (uint32_t piece = 0; piece < offsets->pieces; piece++) {
            struct links links = links_of_piece(&fit->links, &next, piece);
            int64_t slack_ns = fit_piece(links, ns, offsets->clocks);
            memcpy(&offsets->ns[(size_t)piece * offsets->clocks], ns, offsets->clocks * sizeof *ns);
            if (round == 0 || links.count == 0)
                continue;
            matching->offset_ns = max_i64(matching->offset_ns, spread_of(ns, offsets->clocks));
            array_push(&errors_ns, slack_ns == UNKNOWN
                                       ? UNBOUNDED
                                       : error_of(links, ns, offsets->clocks, slack_ns));
        }
    }
    int64_t error_ns = median_of(errors_ns.items, errors_ns.count);
    matching->error_ns = error_ns >= UNBOUNDED ? UNKNOWN : error_ns;
    array_free(&errors_ns);
    free(ns);
}

static uint32_t assign_clocks(struct comm *comm, bool by_process) {
    uint32_t processes = 0;
    array_for_each (party, &comm->parties) {
        processes += party == comm->parties.items || party[-1].process != party->process;
        party->clock = by_process ? processes - 1 : party->host;
    }
    return by_process ? processes : comm->hosts;
}

void clocks_fit(struct comm *comm, const struct meeting_list *meetings, bool by_process) {
    struct clock_offsets *offsets = &comm->offsets;
    free(offsets->ns);
    *offsets = (struct clock_offsets){assign_clocks(comm, by_process)};
    comm->matching.clocks = comm->matching.offset_ns = comm->matching.error_ns = 0;
    comm->matching.has_process_clocks = by_process;
    if (offsets->clocks < 2 || meetings->count == 0)
        return;
    int64_t span_ns = comm->extent.last_ns - comm->extent.first_ns;
    offsets->pieces =
        (uint32_t)max_i64(min_i64(span_ns / PIECE_NS, MOST_OFFSETS / offsets->clocks), 1);
    offsets->start_ns = comm->extent.first_ns;
    offsets->piece_ns = span_ns / offsets->pieces + 1;
    struct fit fit = {comm};
    array_for_each (meeting, meetings)
        add_meeting(&fit, meeting);
    map_free(&fit.indexes);
    if (fit.links.count) {
        array_sort(&fit.links, compare_links);
        offsets->ns = xcalloc((size_t)offsets->pieces * offsets->clocks, sizeof *offsets->ns);
        comm->matching.clocks = offsets->clocks;
        fit_pieces(&fit);
    }
    array_free(&fit.links);
}
