/* What a run would take with some changes, and what would limit it then. */
#ifndef ANALYSIS_PATH_PREDICTION_H
#define ANALYSIS_PATH_PREDICTION_H

#include "analysis/path/model.h"
#include "analysis/path/remedies.h"
#include "analysis/path/scaling.h"

struct what_if {
    ARRAY(struct scaling) scalings;
    bool remedies[REMEDY_COUNT];
};

void what_if_free(struct what_if *what_if);
const char *remedy_name(enum remedy remedy); /* "as-graph" */

/* By outlook. All are UNKNOWN where there is no prediction. */
struct estimate {
    int64_t recorded_ns, ns[OUTLOOK_COUNT];
};

struct prediction {
    struct estimate active, step, mean_step;
    /* The paths are of `step_count` steps, or of the span if that is 0. */
    int64_t step_count;
    struct path_sum before, after;
    bool is_given;
    char *text;          /* the answer, or why there is none; NULL if nothing was to change */
    ARRAY(char *) notes; /* what was scaled, and what is assumed */
};

/* It fails on a bad pattern, on one that matches nothing, and if no change applies. Free
 * the prediction even then. */
bool predict(struct prediction *prediction, const struct model_source *source,
             const struct what_if *what_if, struct error *error);
void prediction_free(struct prediction *prediction);

#endif
