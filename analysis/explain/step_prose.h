/* A run's loop in plain sentences. The profile has a loop, and the caller frees each text. */
#ifndef ANALYSIS_EXPLAIN_STEP_PROSE_H
#define ANALYSIS_EXPLAIN_STEP_PROSE_H

#include "analysis/profile/profile.h"

#include "base/buffer.h"
/* One line: "60 steps of 19.0 ms. The GPU waits for the host 79% of the time". */
NEVER_NULL char *step_headline(const struct profile *profile);
/* The steps, and what limits one. */
NEVER_NULL char *step_lead(const struct profile *profile);
/* Set-up, warm-up and shutdown; NULL where the scope selects steps. */
char *step_surroundings(const struct profile *profile);
/* How many steps are slow, and what they add; NULL if none is. It has no full stop. */
char *step_slow_count(const struct loop *loop);
/* For the first of the slow steps with the same kinds of extra work, "steps 17 and 41 took up to
 * 61.0 ms: 122 more copies to the host"; NULL for the others. */
char *step_slow_text(const struct loop *loop, const struct slow_step *slow);
/* How the steps were found, what else could be called a step, and the other loops. */
NEVER_NULL char *step_method(const struct loop *loop);

/* Whether communication, which includes waiting for other ranks, is much of the kernel time. */
bool step_communicates(const struct profile *steady);

/* The recorded time of each phase of a run that has a loop, and the time that was not recorded. */
struct phases {
    int64_t before_ns, warm_up_ns, steps_ns, after_ns, unrecorded_ns;
};

struct phases step_phases(const struct profile *profile);

/* " (at first 1.17 ms)" or " (later 3.96 ms)", if one of them is far from the loop's median. */
void step_add_change(struct buffer *text, const struct loop *loop, int64_t first_ns,
                     int64_t later_ns);

#endif
