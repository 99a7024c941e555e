/* Sets each GPU's sensors against the time in which it ran kernels, and measures the energy. */
#ifndef ANALYSIS_PASS_SENSORS_H
#define ANALYSIS_PASS_SENSORS_H

#include "analysis/pass/collector.h"

extern const struct collector sensors_collector;

#endif
