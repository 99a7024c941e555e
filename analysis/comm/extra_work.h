/* Finds what a late rank did that a typical one did not. */
#ifndef ANALYSIS_COMM_EXTRA_WORK_H
#define ANALYSIS_COMM_EXTRA_WORK_H

#include "analysis/code/stacks.h"
#include "analysis/comm/comm.h"
#include "analysis/profile/short_names.h"

struct work_question {
    const struct comm *comm;
    struct names *names;
    struct stacks *stacks;
    const struct party *late, *typical;
    int64_t from_ns, to_ns;
    int64_t late_ns; /* in that time */
};

struct extra_work {
    /* To follow "late": "in rebuild_mesh (halo.cu:15)". NULL if nothing holds half of the time. The
     * caller frees it. */
    char *words;
    bool is_in_gap; /* they name only the calls on either side */
};

struct extra_work extra_work_find(const struct work_question *question);

#endif
