#include "tui/model/sightings.h"

#include "analysis/math/median.h"
enum {
    FINEST_BIN_NS = 1 << 20
};

static struct sighting sum_of(struct sighting a, struct sighting b) {
    return (struct sighting){a.seen_ns + b.seen_ns,       a.busy_ns + b.busy_ns,
                             a.step_count + b.step_count, a.steps_ns + b.steps_ns,
                             a.slow_count + b.slow_count, max_i64(a.slowest_ns, b.slowest_ns)};
}

static void reach(struct sightings *sightings, int64_t time_ns) {
    struct sighting *bins = sightings->bins;
    sightings->bin_ns = max_i64(sightings->bin_ns, FINEST_BIN_NS);
    for (; time_ns / sightings->bin_ns >= SIGHTING_BINS; sightings->bin_ns *= 2)
        for (int i = 0; i < SIGHTING_BINS; i++)
            bins[i] =
                i < SIGHTING_BINS / 2 ? sum_of(bins[2 * i], bins[2 * i + 1]) : (struct sighting){0};
}

void sightings_add_busy(struct sightings *sightings, int64_t from_ns, int64_t to_ns,
                        int64_t busy_ns) {
    double share = (double)busy_ns / (double)max_i64(to_ns - from_ns, 1);
    reach(sightings, to_ns);
    for (int64_t at_ns = max_i64(from_ns, sightings->busy_until_ns); at_ns < to_ns;) {
        int64_t bin = at_ns / sightings->bin_ns;
        int64_t end_ns = min_i64(to_ns, (bin + 1) * sightings->bin_ns);
        sightings->bins[bin].seen_ns += end_ns - at_ns;
        sightings->bins[bin].busy_ns += (int64_t)(share * (double)(end_ns - at_ns));
        sightings->busy_until_ns = at_ns = end_ns;
    }
}

static void add_step(struct sightings *sightings, const struct step *step, int64_t end_ns) {
    int64_t ns = step_duration(step);
    bool is_slow = step->kind == STEP_SLOW;
    reach(sightings, end_ns);
    struct sighting *bin = &sightings->bins[end_ns / sightings->bin_ns];
    *bin = sum_of(*bin, (struct sighting){0, 0, 1, ns, is_slow, is_slow ? ns : 0});
    sightings->steps_until_ns = end_ns;
}

/* The last step may not be over. Two stretches may cut the loop at different launches, so a step is
 * new if most of it is. */
void sightings_add_steps(struct sightings *sightings, const struct steps *steps, int64_t offset_ns,
                         bool is_stretch) {
    if (steps->count < 2)
        return;
    struct step_cursor cursor = steps_from(steps, is_stretch);
    for (struct step step; steps_next(&cursor, &step) && step.number < steps->count - 1;) {
        int64_t middle_ns = offset_ns + step.start_ns + (step.end_ns - step.start_ns) / 2;
        if (middle_ns > sightings->steps_until_ns && !step.is_broken && step.kind != STEP_PARTIAL)
            add_step(sightings, &step, offset_ns + step.end_ns);
    }
}

int64_t sightings_first_step_ns(const struct sightings *sightings) {
    for (int bin = 0; bin < SIGHTING_BINS; bin++)
        if (sightings->bins[bin].step_count > 0)
            return bin * sightings->bin_ns;
    return 0;
}

int64_t sightings_early_step_ns(const struct sightings *sightings) {
    enum {
        EARLY_BINS = 31
    };
    int64_t means_ns[EARLY_BINS];
    size_t count = 0;
    for (int bin = 0; bin < SIGHTING_BINS && count < EARLY_BINS; bin++)
        if (sightings->bins[bin].step_count > 0)
            means_ns[count++] = sightings->bins[bin].steps_ns / sightings->bins[bin].step_count;
    return count ? median_of(means_ns, count) : 0;
}

struct sighting sightings_between(const struct sightings *sightings, int64_t from_ns,
                                  int64_t to_ns) {
    struct sighting sum = {0};
    int64_t bin_ns = sightings->bin_ns;
    if (bin_ns == 0 || to_ns <= 0)
        return sum;
    int64_t end = (to_ns - 1) / bin_ns + 1;
    for (int64_t bin = min_i64((max_i64(from_ns, 0) + bin_ns - 1) / bin_ns, end - 1);
         bin < min_i64(end, SIGHTING_BINS); bin++)
        sum = sum_of(sum, sightings->bins[bin]);
    return sum;
}
