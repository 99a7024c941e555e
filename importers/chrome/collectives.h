/* Reads what PyTorch says of the operation that an NCCL kernel carries out. */
#ifndef IMPORTERS_CHROME_COLLECTIVES_H
#define IMPORTERS_CHROME_COLLECTIVES_H

#include "importers/chrome/state.h"

/* For a kernel's `attributes`; 0 for any other kernel. */
uint32_t chrome_collective_attributes(struct chrome *chrome, const struct record *record);

#endif
