/* Sums what happens between capture windows and matters inside them only by its total: operations
 * of MPI and NCCL, whose numbers match them across ranks, and allocations. */
#ifndef CAPTURE_INJECT_TALLY_H
#define CAPTURE_INJECT_TALLY_H

#include "capture/inject/output.h"
#include "importers/spool/windows.h"

/* A zeroed one is empty. */
struct tally {
    struct tally_slot *slots;
    size_t count;
};

/* The record is a SPOOL_TALLY or a SPOOL_ALLOCATION from outside the windows. Its first field is
 * added to that of an earlier one that is otherwise the same, and precedes the same window. Where
 * there is no room, the sums so far are written. */
void tally_add(struct tally *tally, const struct spool_windows *windows,
               const struct spool_record *record, struct spool_output *output);
/* Writes the sums, and forgets them. */
void tally_write(struct tally *tally, struct spool_output *output);

#endif
