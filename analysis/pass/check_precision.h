/* The finding about single precision that leaves tensor cores unused. */
#ifndef ANALYSIS_PASS_CHECK_PRECISION_H
#define ANALYSIS_PASS_CHECK_PRECISION_H

#include "analysis/pass/collector.h"

void check_precision(struct pass *pass);

#endif
