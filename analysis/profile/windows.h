/* The windows of a recording: the stretches between the times that were not recorded. */
#ifndef ANALYSIS_PROFILE_WINDOWS_H
#define ANALYSIS_PROFILE_WINDOWS_H

#include "analysis/profile/scope.h"

/* In order. A window lasts while any rank records, and a run with no gap is one window. Free it
 * with array_free. */
struct stretches windows_of(const struct trace *trace);
/* If the scope names a window, sets its times and the scope's range. It fails where the run has no
 * such window. */
bool windows_resolve(const struct trace *trace, struct scope *scope, struct error *error);

/* Whether it is recorded by windows, and has had none. The moments by which its ranks start and end
 * apart do not count. */
bool windows_are_none(const struct trace *trace);

#endif
