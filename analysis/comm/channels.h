/* Pairs operations across ranks. Within a channel, such as the collectives of one group or the
 * messages with one sender, receiver and tag, the n-th of each party belong together. */
#ifndef ANALYSIS_COMM_CHANNELS_H
#define ANALYSIS_COMM_CHANNELS_H

#include "analysis/comm/comm.h"

enum channel_kind {
    CHANNEL_MESSAGES,
    CHANNEL_COLLECTIVES,
    CHANNEL_BY_NAME, /* all parties' kernels of one name */
};

struct channel_key {
    int64_t kind;
    int64_t text; /* the group or the name */
    int64_t sender, receiver, tag;
};

/* One party's side of an operation. */
struct channel_end {
    struct channel_key key;
    int64_t members;
    uint32_t party;
    bool receives;
    bool is_mpi;
    int64_t number; /* as in struct message */
    uint32_t call;  /* 0 if it is only counted */
};

/* Calls that belong together: the ring of `peer` from `first`, which is a message's send. */
struct meeting {
    uint32_t first, channel;
};

struct meeting_list {
    struct meeting *items; /* those of a channel are together */
    size_t count, capacity;
};

NEVER_NULL struct channels *channels_new(struct comm *comm);
void channels_free(struct channels *channels);
/* Give the ends of one party after another's, each party's in their order. */
void channels_add(struct channels *channels, const struct channel_end *end);
/* Sets every `peer`, and the counts in the comm's `matching`. Call it once. */
struct meeting_list channels_match(struct channels *channels);
bool channels_is_by_name(const struct channels *channels, uint32_t channel);
/* Takes a meeting apart, as contradicted. */
void channels_dissolve(struct channels *channels, const struct meeting *meeting);

#endif
