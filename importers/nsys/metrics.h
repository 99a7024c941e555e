/* The GPU metrics that Nsight Systems samples, as counters. */
#ifndef IMPORTERS_NSYS_METRICS_H
#define IMPORTERS_NSYS_METRICS_H

#include "importers/nsys/state.h"

/* Call it once the run's span is set: the samples are cut to that, and do not widen it. */
void nsys_read_metrics(struct nsys *nsys);

#endif
