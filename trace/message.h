/* What is known of one MPI or NCCL operation, and the attributes under which a file keeps it.
 * docs/communication.md describes them to users. */
#ifndef TRACE_MESSAGE_H
#define TRACE_MESSAGE_H

#include "trace/model.h"

/* The name of a thread's LANE_SPANS of MPI calls, and the NVTX domain of NCCL's calls. */
#define MPI_LANE "MPI"
#define NCCL_DOMAIN "NCCL"
/* Each persistent request that a call starts is a range of no length at that call's start. Its
 * name is this and the call that made the request: "started MPI_Send_init". */
#define STARTED_PREFIX "started "
#define WORLD_GROUP "world"

/* A range's `value` is its bytes: one rank's message, or its share of a gather, a scatter or an
 * all-to-all. A call that posts a request and the call that completes it have the same
 * `correlation`, which no other call of their process completes. */
struct message {
    /* The communicator, by a name that is the same on all its members and on no other's. Without
     * it nothing is matched. */
    const char *group;
    int64_t group_size;
    int64_t group_rank; /* the caller's. `root`, `to` and `from` count within the group too */
    int64_t root;
    int64_t to, from; /* with wildcards resolved. UNKNOWN too for MPI_PROC_NULL */
    int64_t tag;
    /* How many came before it: collectives of the group, or messages with the same group, sender,
     * receiver and tag. It is given only where that is not one more than for the last such event
     * in the file (or 0 for the first), so that events can share their attributes. From a
     * NUMBER_LOST on it is not known. */
    int64_t number;
    /* Of the receiving half of a call that also sends. */
    int64_t receive_tag, receive_number, receive_bytes;
    int64_t calls;      /* that the event stands for: a polling loop is one event */
    int64_t unfinished; /* 1 if the call had not returned: its end is when it was last seen */
    /* Of a kernel, where the source describes it and not the call that launched it. */
    const char *operation; /* "ncclAllReduce" */
    int64_t bytes;
};

enum {
    NUMBER_LOST = -1,
    MESSAGE_ATTRIBUTES = 15, /* at most */
};

struct message message_unknown(void);
/* Lists what is known, and returns the count. The texts stay the message's. */
size_t message_to_attributes(const struct message *message,
                             struct attribute attributes[MESSAGE_ATTRIBUTES]);
/* Other attributes are ignored. The texts stay the attributes'. */
struct message message_from_attributes(const struct attribute *attributes, size_t count);

#endif
