/* Call stacks: names the addresses in them, while the files that they lie in are still there. */
#ifndef IMPORTERS_SPOOL_STACKS_H
#define IMPORTERS_SPOOL_STACKS_H

#include "importers/spool/state.h"

void spool_take_stack(struct spool *spool, const struct spool_item *item);
/* The writer's id for a stack of the file being read, which one more event has; 0 for none. */
uint32_t spool_stack(struct spool *spool, int64_t id);
/* Notes what the stacks lack. */
void spool_finish_stacks(struct spool *spool);
void spool_stacks_free(struct spool_stacks *stacks);

/* The symbols and lines that have been read, for imports that share their texts. */
NEVER_NULL struct spool_modules *spool_modules_new(void);
void spool_modules_free(struct spool_modules *modules);

#endif
