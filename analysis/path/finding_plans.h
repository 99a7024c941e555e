/* What following a finding's advice would change. */
#ifndef ANALYSIS_PATH_FINDING_PLANS_H
#define ANALYSIS_PATH_FINDING_PLANS_H

#include "analysis/path/remedies.h"
#include "analysis/profile/finding.h"

enum finding_plan {
    PLAN_NONE,    /* it cannot be replayed */
    PLAN_AT_MOST, /* the time goes away altogether, in any outlook: advice may gain less */
    PLAN_LIKELY,
    PLAN_AT_BEST, /* the advice is what the best outlook stands for */
};

/* `stake_ns` is the finding's time in the plan's span. */
enum finding_plan plan_for_finding(struct plan *plan, const struct finding *finding,
                                   int64_t stake_ns, enum outlook outlook, struct stacks *stacks);

#endif
