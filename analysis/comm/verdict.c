#include "analysis/comm/verdict.h"

#include "base/map.h"

enum {
    LATE_PERCENT = 5,    /* of the span; like GPUs differ by a few percent */
    MOVING_PERCENT = 10, /* some rank is always the last, by chance */
    UNKNOWN_PERCENT = 5, /* of the span: that much unmatched time could hide a late rank */
    TIMES_TYPICAL = 3,
    SAMPLING_DEVIATIONS = 3,
};

struct ranked {
    int64_t late_ns;
    size_t party;
};

static int latest_first(const void *left, const void *right) {
    const struct ranked *a = left, *b = right;
    return a->late_ns != b->late_ns ? compare_i64(b->late_ns, a->late_ns)
                                    : compare_i64((int64_t)a->party, (int64_t)b->party);
}

static size_t latest_in(const struct grid *grid, size_t column) {
    size_t latest = 0;
    for (size_t party = 1; party < grid->parties; party++)
        if (grid_at(grid, party, column)->late_ns > grid_at(grid, latest, column)->late_ns)
            latest = party;
    return latest;
}

/* A party is late in a column if by at least half of what it is on average. */
static void count_late(const struct grid *grid, struct late_verdict *verdict, bool moves) {
    int64_t sum_ns = 0;
    struct map parties = {0};
    for (size_t at = 0; at < grid->columns.count; at++) {
        const struct grid_column *column = &grid->columns.items[at];
        size_t party = moves ? latest_in(grid, at) : verdict->latest;
        int64_t ns = grid_at(grid, party, at)->late_ns;
        if (ns == 0 || 2 * (double)ns < (double)verdict->lost_ns / (double)grid->columns.count)
            continue;
        sum_add(&sum_ns, ns);
        verdict->late_steps += column->step_count;
        map_put(&parties, (int64_t)party);
    }
    verdict->usual_ns = sum_ns / max_i64(verdict->late_steps, 1);
    verdict->late_parties = (int64_t)parties.count;
    map_free(&parties);
}

/* Whether they are most of one host's ranks, and it is not the only host. */
static bool are_one_host(const struct comm *comm, const struct late_verdict *verdict) {
    const struct party *first = &comm->parties.items[verdict->latest];
    size_t on_host = 0;
    array_for_each (party, &comm->parties)
        on_host += party->host == first->host;
    array_for_each (late, &verdict->late)
        if (comm->parties.items[*late].host != first->host)
            return false;
    return comm->hosts > 1 && trace_process(comm->trace, first->process)->host &&
           4 * verdict->late.count >= 3 * on_host;
}

/* A count of samples scatters by its square root. */
static int64_t sampling_noise_ns(const struct comm *comm, const struct grid *grid, size_t typical) {
    int64_t period_ns = comm->is_sampled ? call_duration(array_last(&comm->calls)) : 0;
    return round_ns(SAMPLING_DEVIATIONS *
                    sqrt(2 * (double)grid->rows[typical].exposed_ns * (double)period_ns));
}

/* A late party holds half of all that is lost, and others did wait for one of them. */
static void list_late(const struct comm *comm, const struct grid *grid, const struct ranked *order,
                      struct late_verdict *verdict) {
    int64_t least_ns = max_i64(grid->span_ns / 100 * LATE_PERCENT, verdict->lost_ns / 2);
    least_ns = max_i64(least_ns, sampling_noise_ns(comm, grid, verdict->typical));
    int64_t caused_ns = 0;
    for (size_t i = 0; i < grid->parties && order[i].late_ns > least_ns &&
                       order[i].late_ns / TIMES_TYPICAL >= grid->rows[verdict->typical].late_ns;
         i++) {
        array_push(&verdict->late, order[i].party);
        sum_add(&caused_ns, grid->rows[order[i].party].caused_ns);
    }
    if (!comm->is_sampled && caused_ns < order[0].late_ns / 2)
        verdict->late.count = 0;
}

static enum late_kind kind_without_late(const struct comm *comm, const struct grid *grid,
                                        int64_t lost_ns) {
    int64_t unknown_ns = 0;
    for (size_t party = 0; party < grid->parties; party++)
        sum_add(&unknown_ns, grid->rows[party].unknown_ns);
    if (percent_of(lost_ns, grid->span_ns) >= MOVING_PERCENT)
        return LATE_MOVING;
    bool could_hide = percent_of(unknown_ns / max_i64((int64_t)grid->parties, 1), grid->span_ns) >=
                      UNKNOWN_PERCENT;
    return could_hide || comm->matching.matched == 0 ? LATE_UNKNOWN : LATE_NONE;
}

struct late_verdict late_verdict_of(const struct comm *comm, const struct grid *grid) {
    struct ranked *order = xmalloc(grid->parties * sizeof *order);
    for (size_t party = 0; party < grid->parties; party++)
        order[party] = (struct ranked){grid->rows[party].late_ns, party};
    qsort(order, grid->parties, sizeof *order, latest_first);
    struct late_verdict verdict = {.latest = order[0].party,
                                   .typical = order[grid->parties / 2].party};
    for (size_t column = 0; column < grid->columns.count; column++)
        sum_add(&verdict.lost_ns, grid_at(grid, latest_in(grid, column), column)->late_ns);
    list_late(comm, grid, order, &verdict);
    if (verdict.late.count) {
        verdict.lost_ns = order[0].late_ns;
        verdict.kind = verdict.late.count == 1        ? LATE_RANK
                       : are_one_host(comm, &verdict) ? LATE_HOST
                                                      : LATE_SEVERAL;
    } else {
        verdict.kind = kind_without_late(comm, grid, verdict.lost_ns);
    }
    count_late(grid, &verdict, verdict.late.count == 0);
    free(order);
    return verdict;
}
