/* Gives a run's profile: from stored results where they serve, and otherwise from its events. */
#ifndef ANALYSIS_ANALYSIS_H
#define ANALYSIS_ANALYSIS_H

#include "analysis/profile/profile.h"

struct collector;

/* Runs every listed collector and stores its results, in a trace that writer_finish gave. */
bool analysis_finish(struct trace *trace, const char *scratch_folder,
                     const struct progress *progress, struct error *error);

/* With a scope (which may be NULL) that limits time, it reads the events in scope. Otherwise it
 * computes only the collectors whose results are missing or stale, and keeps those in the trace's
 * cache. */
struct profile *profile_get(struct trace *trace, const struct scope *scope,
                            enum profile_detail detail, const struct progress *progress,
                            struct error *error);
/* The same with one more collector, which need not be listed: it then costs an import nothing. */
struct profile *profile_get_with(struct trace *trace, const struct scope *scope,
                                 enum profile_detail detail, const struct collector *extra,
                                 const struct progress *progress, struct error *error);

/* One that holds only the lacks and the warnings. */
struct profile *profile_get_lacks(struct trace *trace, const struct progress *progress,
                                  struct error *error);

/* For a reader of events: if the scope has steps or a window, sets its range to theirs. It fails
 * where the run has no such steps or window. */
bool analysis_resolve_steps(struct trace *trace, struct scope *scope,
                            const struct progress *progress, struct error *error);

#endif
