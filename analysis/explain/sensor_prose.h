/* Words the energy and the clock of a run's GPUs. */
#ifndef ANALYSIS_EXPLAIN_SENSOR_PROSE_H
#define ANALYSIS_EXPLAIN_SENSOR_PROSE_H

#include "analysis/profile/profile.h"

/* Of the mean steady step, at the steady steps' mean power; NAN if that is not known. */
double loop_step_joules(const struct loop *loop);
/* Those of the steady steps if there is a loop, and otherwise those of the whole scope. */
NEVER_NULL const struct sensors *profile_sensors(const struct profile *profile);
/* A few sentences, or NULL if the run has no sensors. The caller frees it. */
char *sensors_text(const struct profile *profile);

#endif
