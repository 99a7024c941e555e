/* Measures the energy that a run's GPUs used in a stretch of time. */
#ifndef ANALYSIS_PASS_ENERGY_H
#define ANALYSIS_PASS_ENERGY_H

#include "analysis/pass/collector.h"

/* Only what lies in the pass's scope counts, and so no time that was not recorded. */
struct energy energy_measure(const struct pass *pass, int64_t from_ns, int64_t to_ns);
void code_energy(struct codec *codec, struct energy *energy);

#endif
