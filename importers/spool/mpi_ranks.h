/* Which processes are ranks of the MPI job, and which ranks show no calls. */
#ifndef IMPORTERS_SPOOL_MPI_RANKS_H
#define IMPORTERS_SPOOL_MPI_RANKS_H

#include "importers/spool/state.h"

void spool_take_world(struct spool *spool, const struct spool_item *item);
void spool_report_ranks(struct spool *spool);

#endif
