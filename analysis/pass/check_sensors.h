/* The findings that a GPU's sensors give: it was throttled, or another job was on it. */
#ifndef ANALYSIS_PASS_CHECK_SENSORS_H
#define ANALYSIS_PASS_CHECK_SENSORS_H

#include "analysis/pass/collector.h"

void check_sensors(struct pass *pass);

#endif
