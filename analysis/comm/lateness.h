/* Says who holds the other ranks up, and with what. */
#ifndef ANALYSIS_COMM_LATENESS_H
#define ANALYSIS_COMM_LATENESS_H

#include "analysis/code/stacks.h"
#include "analysis/comm/grid.h"
#include "analysis/profile/profile.h"

struct late_question {
    const struct comm *comm; /* with at least two parties */
    struct periods periods;
    const struct resolved_scope *resolved; /* NULL where the periods are steps */
    struct names *names;
    struct stacks *stacks;
};

/* Fills the lateness of the profile's `communication`, and that of its ranks if it has them. */
void lateness_find(const struct late_question *question, struct profile *profile);

#endif
