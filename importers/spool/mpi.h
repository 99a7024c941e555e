/* Makes each MPI call one range, with the facts of trace/message.h. */
#ifndef IMPORTERS_SPOOL_MPI_H
#define IMPORTERS_SPOOL_MPI_H

#include "importers/spool/state.h"

void spool_take_mpi(struct spool *spool, const struct spool_item *item);
/* Of the file being read: adds the calls and requests that never ended. */
void spool_finish_mpi(struct spool *spool);
void spool_mpi_free(struct spool_mpi_calls *mpi);

#endif
