/* Takes a spool's records of the run as a whole, and at the end describes it. */
#ifndef IMPORTERS_SPOOL_RUN_H
#define IMPORTERS_SPOOL_RUN_H

#include "importers/spool/state.h"

/* For a spool without a writer: takes only what tells whether it is live, and until when. */
void spool_watch_run(struct spool *spool, const struct spool_item *item);
void spool_take_run(struct spool *spool, const struct spool_item *item);
void spool_describe_run(struct spool *spool);

#endif
