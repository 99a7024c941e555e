#include "analysis/diff/times.h"

#include "analysis/math/sums.h"

struct diff_time diff_time_of(const struct diff_request *request, const int64_t *all_ns) {
    const size_t *counts = request->run_count;
    double *values = xcalloc(request_runs(request), sizeof *values);
    long double sums[SIDE_COUNT] = {0, 0};
    for (size_t run = 0; run < request_runs(request); run++) {
        int64_t ns = all_ns[run];
        values[run] = (double)ns;
        sums[request_side(request, run)] += (long double)ns;
    }
    struct diff_time time = {0};
    for (int side = 0; side < SIDE_COUNT; side++)
        time.ns[side] = llroundl(sums[side] / (long double)counts[side]);
    time.delta_ns = time.ns[SIDE_B] - time.ns[SIDE_A];
    const double *b = values + counts[SIDE_A];
    double spread = spread_between_runs(values, counts[SIDE_A], b, counts[SIDE_B]);
    time.spread_ns = isnan(spread) ? UNKNOWN : round_ns(spread);
    time.change = verdict_of_totals(values, counts[SIDE_A], b, counts[SIDE_B], request->threshold);
    free(values);
    return time;
}

void diff_time_doubt(struct diff_time *time, const int64_t host_ns[SIDE_COUNT], double variation,
                     double threshold) {
    enum verdict verdict = time->change.verdict;
    if (time->spread_ns != UNKNOWN || !verdict_is_change(verdict))
        return;
    double host_delta = (double)(host_ns[SIDE_B] - host_ns[SIDE_A]);
    double noise = (double)min_i64(host_ns[SIDE_A], host_ns[SIDE_B]) * (variation - 1);
    double rest = (double)time->delta_ns - fmax(-noise, fmin(host_delta, noise));
    double sure = verdict == VERDICT_SLOWER ? rest : -rest;
    if (sure > threshold * (double)time->ns[SIDE_A])
        return;
    time->change.verdict = VERDICT_UNSURE;
    time->change.doubt = "host times vary between runs";
}

/* Small noise in a GPU-bound run must not hide a change that the kernels themselves show. */
void diff_time_doubt_span(struct diff_time *span, const struct diff *diff) {
    int64_t idle_ns[SIDE_COUNT];
    for (int side = 0; side < SIDE_COUNT; side++) {
        int64_t busy_ns =
            diff->parts[PART_KERNELS].time.ns[side] + diff->parts[PART_COPIES].time.ns[side];
        idle_ns[side] = round_ns((double)max_i64(span->ns[side] - busy_ns, 0) *
                                 profile_host_share(diff->first[side]));
    }
    int64_t busy_delta = span->delta_ns - (idle_ns[SIDE_B] - idle_ns[SIDE_A]);
    if ((span->delta_ns < 0 ? -busy_delta : busy_delta) < llabs(span->delta_ns) / 4 * 3)
        diff_time_doubt(span, idle_ns, HOST_VARIATION, diff->threshold);
}
