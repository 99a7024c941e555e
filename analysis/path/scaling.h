/* "What if these took FACTOR times as long?" */
#ifndef ANALYSIS_PATH_SCALING_H
#define ANALYSIS_PATH_SCALING_H

#include "analysis/code/stacks.h"
#include "analysis/path/replay.h"
#include "analysis/profile/short_names.h"

struct scaling {
    const char *pattern;
    double factor;
};

/* Reads "REGEX=FACTOR". The caller frees the pattern. */
bool scaling_parse(const char *text, struct scaling *scaling, struct error *error);

/* What a pattern matched. */
struct scaled {
    struct interner names; /* short ones */
    bool has_functions;    /* they are of functions or lines, as no other name matched */
};

/* A kernel, a copy or a call is scaled itself, and a wait that is scaled by 0 is left out. A range,
 * a function or a line is scaled with all the host's time in it and the GPU work that it launches.
 * It fails on a bad pattern. */
bool scaling_apply(struct plan *plan, const struct scaling *scaling, struct names *names,
                   size_t run, struct stacks *stacks, struct scaled *scaled, struct error *error);

#endif
