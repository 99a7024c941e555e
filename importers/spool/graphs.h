/* Rebuilds a process's CUDA graphs, and writes the edges of each that it instantiates. */
#ifndef IMPORTERS_SPOOL_GRAPHS_H
#define IMPORTERS_SPOOL_GRAPHS_H

#include "importers/spool/state.h"

void spool_take_graph_step(struct spool *spool, const struct spool_item *item);
/* Gives up the graphs that are being built, as some of their records may be lost. */
void spool_doubt_graphs(struct spool *spool);
void spool_graphs_free(struct spool_graphs *graphs); /* may be NULL */

#endif
