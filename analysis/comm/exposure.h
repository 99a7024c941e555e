/* Cuts one party's time in communication into pieces, no instant twice, and says of each whether a
 * compute kernel of the party ran meanwhile. */
#ifndef ANALYSIS_COMM_EXPOSURE_H
#define ANALYSIS_COMM_EXPOSURE_H

#include "analysis/comm/comm.h"

struct comm_piece {
    const struct call *call; /* of several that are open, the one that began first */
    int64_t start_ns, end_ns;
    bool is_exposed, is_wait;
};

typedef void piece_fn(void *context, const struct comm_piece *piece);

/* Gives the pieces within the range, in order. */
void exposure_sweep(const struct comm *comm, const struct party *party, int64_t from_ns,
                    int64_t to_ns, piece_fn *take, void *context);

#endif
