/* What the refreshes of a recording in progress have shown of it: how busy it was, and its steps.
 * It outlasts the stretches, in a fixed size. Times are the whole run's. */
#ifndef TUI_MODEL_SIGHTINGS_H
#define TUI_MODEL_SIGHTINGS_H

#include "analysis/profile/steps.h"

enum {
    SIGHTING_BINS = 4096
};

/* Of some time. A step counts where it ends. */
struct sighting {
    int64_t seen_ns, busy_ns;
    int64_t step_count, steps_ns;
    int64_t slow_count, slowest_ns; /* of the steps that were slow in their own stretch */
};

/* A zeroed one has seen nothing. */
struct sightings {
    int64_t bin_ns; /* doubles as the run grows */
    int64_t busy_until_ns, steps_until_ns;
    struct sighting bins[SIGHTING_BINS];
};

/* These pass over what lies before the end of that which they were last given. */
void sightings_add_busy(struct sightings *sightings, int64_t from_ns, int64_t to_ns,
                        int64_t busy_ns);
/* The steps' time 0 is `offset_ns`. Those of a stretch lose their first, which its edge may cut. */
void sightings_add_steps(struct sightings *sightings, const struct steps *steps, int64_t offset_ns,
                         bool is_stretch);
/* Where the first bin with a step starts. */
int64_t sightings_first_step_ns(const struct sightings *sightings);
/* The usual step among the first that were seen; 0 if there are none. */
int64_t sightings_early_step_ns(const struct sightings *sightings);
/* The sum of the bins that start in that time; or the one around it, if there are none. */
struct sighting sightings_between(const struct sightings *sightings, int64_t from_ns,
                                  int64_t to_ns);

#endif
