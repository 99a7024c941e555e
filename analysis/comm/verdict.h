/* Tells one late rank from a late host, from several, from one that moves, and from none. */
#ifndef ANALYSIS_COMM_VERDICT_H
#define ANALYSIS_COMM_VERDICT_H

#include "analysis/comm/grid.h"

struct late_verdict {
    enum late_kind kind;
    ARRAY(size_t) late; /* parties, the latest first; empty unless the same ones are late */
    size_t latest, typical;
    int64_t lost_ns;
    /* Of the latest party; or, if lateness moves, of whichever is the latest in a column. */
    int64_t late_steps;
    int64_t usual_ns;     /* the mean of those steps */
    int64_t late_parties; /* that are the latest in any of them */
};

/* The grid has at least two parties. Free `late` with array_free. */
struct late_verdict late_verdict_of(const struct comm *comm, const struct grid *grid);

#endif
