/* Gives NVTX ranges and marks their payloads and categories, and NCCL's ranges their messages. */
#ifndef IMPORTERS_SPOOL_PAYLOADS_H
#define IMPORTERS_SPOOL_PAYLOADS_H

#include "importers/spool/state.h"

void spool_take_payload(struct spool *spool, const struct spool_item *item);
/* `record` starts or ends the range. Nothing happens if no payload came with it. */
void spool_apply_payload(struct spool *spool, const struct spool_record *record,
                         struct open_range *range);
void spool_add_nccl_range(struct spool *spool, const struct new_event *event, uint32_t message);

#endif
