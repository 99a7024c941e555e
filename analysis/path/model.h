/* The graph of a run's steady steps or of its active span, and what a plan does to their length. */
#ifndef ANALYSIS_PATH_MODEL_H
#define ANALYSIS_PATH_MODEL_H

#include "analysis/comm/comm.h"
#include "analysis/path/critical.h"
#include "analysis/profile/profile.h"

/* What models are made from. The profile must have been got with steps_collector. */
struct model_source {
    const struct profile *profile;
    struct names *names; /* NULL where no short names are needed */
    size_t run;          /* in the names */
    struct stacks *stacks;
    const struct comm *comm; /* of the whole run, if the caller has it; else NULL */
    const struct progress *progress;
};

struct model {
    struct graph *graph; /* NULL where there is none */
    char *why_not; /* then a sentence. Also where it has a path, but cannot support a prediction */
    int64_t first_step, step_count; /* 0 steps for a span */
    ARRAY(int64_t) step_times_ns;
    ARRAY(uint32_t) step_ends; /* nodes */
    struct timing unchanged;
    struct path_sum path; /* as recorded */
};

/* Of the steady steps in the middle of the loop, as many as hold about that many events, and at
 * least one; and of the scope's part of the active span. False only for an error. */
bool model_of_steps(struct model *model, const struct model_source *source, int64_t events,
                    struct error *error);
bool model_of_span(struct model *model, const struct model_source *source, int64_t events,
                   struct error *error);
/* Of any stretch, by the clock of that process. */
bool model_of_stretch(struct model *model, const struct model_source *source, struct path_span span,
                      int64_t events, struct error *error);
void model_free(struct model *model);

static inline int64_t model_span_ns(const struct model *model) {
    return model->graph->span.to_ns - model->graph->span.from_ns;
}

/* What a replay makes of the whole span, and of the median step. */
int64_t model_change_ns(const struct model *model, const struct timing *timing);
int64_t model_median_change_ns(const struct model *model, const struct timing *timing);
/* The path of the replay. */
struct path_sum model_path_of(const struct model *model, const struct timing *timing,
                              const struct model_source *source);
/* Whether some of the waiting between ranks is not known, and so replays as it was. */
bool profile_hides_waiting(const struct profile *profile);

/* Whether a rank is late in only some steps, or the straggler moves. Evening out the ranks' sums
 * then says nothing of what balance would gain. */
bool profile_is_late_at_times(const struct profile *profile);

#endif
