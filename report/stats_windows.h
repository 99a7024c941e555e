/* The report that lists the windows of a recording. */
#ifndef REPORT_STATS_WINDOWS_H
#define REPORT_STATS_WINDOWS_H

#include "report/stats.h"

bool stats_window_trace(const struct report_run *run, const struct stats_stream *to,
                        struct error *error);

#endif
