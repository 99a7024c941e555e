/* Reads an export's MPI calls. */
#ifndef IMPORTERS_NSYS_MPI_H
#define IMPORTERS_NSYS_MPI_H

#include "importers/nsys/state.h"

void nsys_read_mpi(struct nsys *nsys);

#endif
