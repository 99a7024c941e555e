/* Adds the ranges of MPI and NCCL operations, and numbers those that follow a gap in the recording,
 * so that a capture window or a dropped record cannot shift their matching. */
#ifndef IMPORTERS_SPOOL_OPERATIONS_H
#define IMPORTERS_SPOOL_OPERATIONS_H

#include "importers/spool/state.h"

struct operation {
    struct new_event event; /* its attributes are made from the message */
    struct message message; /* its group's text must stay at one address */
    int64_t role;           /* enum spool_role */
};

/* Of the file being read, in any order. Give it those outside the windows too. */
void spool_add_operation(struct spool *spool, struct operation *operation);
/* For those between two windows, which the program has counted itself. */
void spool_take_tally(struct spool *spool, const struct spool_item *item);
/* Marks what it receives as having no known place in its order. */
void operation_lose_receive_number(struct operation *operation);
bool spool_finish_operations(struct spool *spool, struct error *error);
void spool_operations_free(struct spool_operations *operations);

#endif
