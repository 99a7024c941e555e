/* Copies a part of a run, so that it can travel as a small file. */
#ifndef CLI_SLICE_H
#define CLI_SLICE_H

#include "analysis/profile/scope.h"

/* The part keeps its times, and the rest reads as not recorded. GPU work brings along the calls
 * that launched it, and the ranges around those. Errors name the path. */
bool slice_save(const char *path, const struct scope *scope, const char *output, bool replace,
                const struct progress *progress, struct error *error);
/* The same without a file. It is the whole run if the scope leaves out no time. */
struct trace *slice_open(const char *path, const struct scope *scope,
                         const struct progress *progress, struct error *error);

#endif
