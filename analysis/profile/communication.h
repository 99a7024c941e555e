/* What is known of a run's MPI calls and communication kernels. It is part of a profile, which
 * holds its text. */
#ifndef ANALYSIS_PROFILE_COMMUNICATION_H
#define ANALYSIS_PROFILE_COMMUNICATION_H

#include "analysis/names/operations.h"
#include "analysis/profile/breakdown.h"

/* Why an operation has no partner. */
enum unmatched {
    UNMATCHED_NO_FACTS,
    UNMATCHED_NO_PARTNER,
    UNMATCHED_COUNTS,
    UNMATCHED_CONTRADICTED,
    UNMATCHED_COUNT
};

/* Of the whole run, whatever the scope. It counts sends, receives and each member's collectives. */
struct matching {
    int64_t matched;
    int64_t by_name; /* of those: kernels with no group, paired by their name and order */
    int64_t unmatched[UNMATCHED_COUNT];
    int64_t clocks;          /* that matches tie to another; 0 if all ranks have one */
    int64_t offset_ns;       /* the most that two of them were shifted against each other */
    int64_t error_ns;        /* how far that may be off; UNKNOWN if matches bound only one side */
    bool has_process_clocks; /* the processes of one host contradicted each other */
};

/* The calls or kernels of one name, size of group and size of message. Times are sums over ranks.
 */
struct comm_row {
    const char *name;
    uint32_t type;
    enum volume volume;
    int64_t group_size;
    int64_t least_bytes, most_bytes; /* of one call; they differ only for names with many sizes */
    int64_t count, bytes, total_ns;
    int64_t wait_ns; /* UNKNOWN if none of its calls was matched */
    int64_t exposed_ns;
    int64_t unmatched; /* calls whose wait is not known */
    /* Medians, or UNKNOWN. The rate is of one rank's bytes, in a second. */
    int64_t transfer_ns, rate;
    bool transfer_has_waits; /* it is the whole of unmatched calls, so the rate is a lower bound */
    struct evidence longest;
};

/* No instant counts twice. */
struct comm_time {
    int64_t total_ns;
    int64_t exposed_ns; /* no other kernel of the rank runs meanwhile */
    int64_t wait_ns;    /* of the exposed time: until the last partner came */
    int64_t unknown_ns; /* of the exposed time: in calls that were not matched */
};

struct comm_rank {
    uint32_t process, device;
    struct comm_time time;
    int64_t late_ns; /* in all of the lateness's span */
    bool is_late;
};

enum late_kind {
    LATE_NOT_RECORDED,
    LATE_UNKNOWN, /* too little was matched */
    LATE_NONE,
    LATE_RANK,
    LATE_HOST,
    LATE_SEVERAL,
    LATE_MOVING,
    LATE_SHARED_GPU, /* the ranks take turns on it */
    LATE_STALLED,    /* some ranks spend all the time in one call, whose partners are not known */
    LATE_KIND_COUNT
};

#define LATE_FOR_A_CPU "in line for a CPU" /* a `where` */
#define LATE_ASLEEP "asleep"               /* the start of one */

/* Who holds the others up. In a loop it is of all steady steps, however few the profile is of. */
struct lateness {
    enum late_kind kind;
    const char *text; /* one or two sentences; NULL where there are no ranks to compare */
    int64_t span_ns;

    /* The rest is set only where someone is blamed. */
    const char *brief;  /* "Rank 1 is 2.0 ms late in each step" */
    const char *who;    /* "rank 1" */
    const char *where;  /* it spends that time: "in rebuild_mesh (halo.cu:15)"; or NULL */
    int64_t lost_ns;    /* of the span, to a typical rank */
    int64_t late_steps; /* UNKNOWN without a loop */
    uint32_t late_process, typical_process; /* or 0 */
    bool is_in_gap;                         /* only the calls around its extra work are known */
    struct evidence evidence;               /* a wait for it */
};

struct communication {
    ARRAY(struct comm_row) rows;   /* the most time first */
    ARRAY(struct comm_rank) ranks; /* those that communicate */
    struct comm_time mean;         /* of those */
    int64_t span_ns;               /* what shares are of */
    struct matching matching;
    struct lateness lateness;
    const char *slow_link; /* a sentence, if one host's messages are much slower; or NULL */
    bool is_too_large;     /* to match, so that all else is empty */
};

/* What lateness costs within `span_ns`, which may be only some of the steps that it is of. */
int64_t communication_lost_ns(const struct communication *communication);
/* Bytes a second, or UNKNOWN. See volume_factor. */
int64_t comm_row_bandwidth(const struct comm_row *row);
int64_t comm_row_bus_bandwidth(const struct comm_row *row);
/* The caller frees these. "262 kB" or "1.02 kB to 4.09 kB"; NULL if the size is not known. */
char *comm_row_size(const struct comm_row *row);
/* "ncclAllReduce of 16.8 MB". */
NEVER_NULL char *comm_row_title(const struct comm_row *row);

static inline bool late_kind_blames(enum late_kind kind) {
    return kind >= LATE_RANK && kind <= LATE_MOVING;
}

static inline const char *late_kind_name(enum late_kind kind) {
    static const char *const names[] = {"not_recorded", "unknown", "none",       "rank",   "host",
                                        "several",      "moving",  "shared_gpu", "stalled"};
    return names[kind];
}

static inline int64_t matching_unmatched(const struct matching *matching) {
    int64_t count = 0;
    for (enum unmatched why = 0; why < UNMATCHED_COUNT; why++)
        count += matching->unmatched[why];
    return count;
}

#endif
