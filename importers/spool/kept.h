/* The records of one file that a live view still holds, packed, in the file's order. */
#ifndef IMPORTERS_SPOOL_KEPT_H
#define IMPORTERS_SPOOL_KEPT_H

#include "importers/spool/decode.h"

/* What decides whether a stretch of time needs a record. */
enum kept_class {
    KEPT_ALWAYS,     /* it describes something, such as a thread or a frame */
    KEPT_EVENT,      /* a whole event, which the capture windows do not cut */
    KEPT_IN_WINDOWS, /* the same, where they do */
    KEPT_LEVEL,      /* it holds until the next of its thread, or the next heartbeat */
    KEPT_RANGE,
    KEPT_PAYLOAD,
    KEPT_MPI,
    KEPT_ALLOCATION,
    KEPT_NO_LONGER,
};

struct kept_record {
    int64_t time_ns, end_ns;
    /* An allocation's bytes. Otherwise the number of like operations that it ends: 1, until older
     * ones are folded into it. */
    int64_t amount;
    size_t offset; /* into `bytes` */
    enum spool_kind kind;
    enum kept_class class;
};

/* A zeroed one is empty. */
struct kept_records {
    ARRAY(struct kept_record) list;
    struct buffer bytes;
    int slow_calls;      /* that are kept for the threads that they may have started */
    bool has_lost_count; /* operations were dropped without being counted */
};

void kept_add(struct kept_records *kept, const struct spool_item *item);
/* With the ids of its texts, but not the texts. */
void kept_unpack(const struct kept_records *kept, const struct kept_record *record,
                 struct spool_item *item);
/* Removes those of KEPT_NO_LONGER. */
void kept_compact(struct kept_records *kept);
void kept_free(struct kept_records *kept);

#endif
