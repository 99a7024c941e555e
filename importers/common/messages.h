/* What importers share about MPI and NCCL operations: their attributes, and NCCL's NVTX payloads.
 */
#ifndef IMPORTERS_COMMON_MESSAGES_H
#define IMPORTERS_COMMON_MESSAGES_H

#include "base/map.h"
#include "importers/common/id_cache.h"
#include "trace/message.h"
#include "trace/write/writer.h"

/* For `new_event.attributes`. It hashes them all. */
uint32_t message_attributes(struct writer *writer, const struct message *message);

/* A zeroed one is empty. */
struct message_cache {
    struct id_cache ids;
};

/* The same but faster, for messages whose texts each stay at one address. */
uint32_t message_cache_get(struct message_cache *cache, struct writer *writer,
                           const struct message *message);
void message_cache_free(struct message_cache *cache);

/* The NCCL communicators that one process has made. A zeroed one has none. */
struct nccl_groups {
    struct map places; /* by the communicator's hash: its size and the process's rank in it */
};

/* Reads the payload of one of NCCL's ranges, as NCCL 2.16 and later write it. Give a process's
 * payloads in their order, since only those that make or end a communicator tell its size. Returns
 * the operation's bytes, or UNKNOWN. A payload that is not understood gives nothing. */
int64_t nccl_read_payload(struct nccl_groups *groups, struct writer *writer, uint64_t schema,
                          const void *payload, size_t size, struct message *message);
void nccl_groups_free(struct nccl_groups *groups);

#endif
