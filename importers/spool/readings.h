/* Turns the readings of a GPU's sensors into counter lanes. */
#ifndef IMPORTERS_SPOOL_READINGS_H
#define IMPORTERS_SPOOL_READINGS_H

#include "importers/spool/state.h"

void spool_take_reading(struct spool *spool, const struct spool_item *item);

#endif
