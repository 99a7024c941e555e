/* The collector of what each finding would gain, and of each name's time on the critical path. */
#ifndef ANALYSIS_PATH_GAINS_H
#define ANALYSIS_PATH_GAINS_H

#include "analysis/pass/collector.h"

extern const struct collector gains_collector;

#endif
