#include "analysis/diff/clocks.h"

#include "analysis/math/sums.h"
#include "base/text.h"
#include "base/units.h"

enum {
    /* A step shorter than this may hold no reading of its own. */
    SHORTEST_SENSED_NS = 200000000,
};

static double clock_of(const struct diff *diff, const struct diff_request *request, size_t run) {
    const struct profile *profile = request->profiles[run];
    if (request->is_within_run &&
        profile->scope.to_ns - profile->scope.from_ns < SHORTEST_SENSED_NS)
        return NAN;
    return sensors_clock_mhz(diff->step ? &profile->loop->steady->sensors : &profile->sensors);
}

void diff_tell_clocks(struct diff *diff, const struct diff_request *request) {
    double *mhz = diff->clock_mhz;
    for (size_t run = 0; run < request_runs(request); run++) {
        int side = request_side(request, run);
        mhz[side] += clock_of(diff, request, run) / (double)request->run_count[side];
    }
    int slower = mhz[SIDE_B] < mhz[SIDE_A] ? SIDE_B : SIDE_A;
    double longer = mhz[!slower] / mhz[slower] - 1;
    /* Another model of GPU has a note of its own, and its clock says little. */
    if (!isfinite(longer) || longer <= fmax(diff->threshold, DIFF_DEFAULT_THRESHOLD) ||
        !text_equal(diff->first[SIDE_A]->gpus, diff->first[SIDE_B]->gpus))
        return;
    char *text = xasprintf("The GPU's clock differed: %s MHz in A, %s in B. That alone can make "
                           "any kernel take up to %.0f%% longer in %c.",
                           units_count(round_ns(mhz[SIDE_A])).text,
                           units_count(round_ns(mhz[SIDE_B])).text, 100 * longer, 'A' + slower);
    array_push(&diff->sentences, diff_keep(diff, text));
}
