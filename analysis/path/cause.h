/* The critical path near one event or in one stretch, in plain terms that outlive the graph. */
#ifndef ANALYSIS_PATH_CAUSE_H
#define ANALYSIS_PATH_CAUSE_H

#include "analysis/path/model.h"

/* What came last before some GPU work could start, or before a call could start or return. */
struct event_cause {
    bool is_known;
    int64_t event;          /* 0 if none lies near */
    enum edge_kind kind;    /* the most telling on the way from there */
    int64_t host_ns;        /* of host code between the two */
    int64_t unexplained_ns; /* between the two */
    int64_t slack_ns;       /* UNKNOWN if nothing within `horizon_ns` depends on it */
    int64_t horizon_ns;
};

bool event_cause_of(struct event_cause *cause, const struct model_source *source,
                    const struct event *event, struct error *error);
/* To follow the name of what was waited for: ", through an event". */
const char *edge_kind_words(enum edge_kind kind);

/* By the clock of its own lane's process. */
struct lit_segment {
    int64_t from_ns, to_ns;
    int64_t event; /* or 0 */
    uint32_t lane;
};

struct lit_path {
    ARRAY(struct lit_segment) segments; /* the latest first */
    char *why_not;                      /* a sentence, where it cannot be found; else NULL */
};

/* The path that passes through the stretch on its way to later work. */
bool lit_path_of(struct lit_path *path, const struct model_source *source, int64_t from_ns,
                 int64_t to_ns, struct error *error);
void lit_path_free(struct lit_path *path);

#endif
