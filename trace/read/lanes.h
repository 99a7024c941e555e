/* Makes and frees the lists behind trace_lanes_of. Internal to trace/read/. */
#ifndef TRACE_READ_LANES_H
#define TRACE_READ_LANES_H

#include "trace/read/reader.h"

void lanes_index(struct trace *trace); /* once its lanes have been checked */
void lanes_free_index(struct trace *trace);

#endif
