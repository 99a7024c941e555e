/* The layouts of the payloads that NCCL gives its NVTX ranges. The injected library includes it, so
 * it needs libc alone. */
#ifndef IMPORTERS_COMMON_NCCL_SCHEMAS_H
#define IMPORTERS_COMMON_NCCL_SCHEMAS_H

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>

#define NCCL_GROUP_FORMAT "%016" PRIx64 /* a group's name, from its communicator's hash */

enum nccl_schema {
    NCCL_INIT_RANK = 0x1000000,
    NCCL_INIT_ALL,
    NCCL_DESTROY,
    NCCL_ABORT,
    NCCL_ALL_GATHER,
    NCCL_ALL_REDUCE,
    NCCL_BROADCAST,
    NCCL_REDUCE_SCATTER,
    NCCL_REDUCE,
    NCCL_SEND,
    NCCL_RECEIVE,
    NCCL_INIT_CONFIG,
    NCCL_INIT_SCALABLE,
    NCCL_SPLIT,
    NCCL_FINALIZE,
    NCCL_SHRINK,
    NCCL_ALL_TO_ALL,
    NCCL_GATHER,
    NCCL_SCATTER,
};

/* From NCCL 2.25 a payload starts with the communicator's hash. Then come the bytes, and ints. */
enum {
    NCCL_HASH_BYTES = 8,
    NCCL_SIZE_BYTES = 8,
};

/* Without the hash, and with the padding. 0 if it is no operation. */
static inline size_t nccl_operation_bytes(uint64_t schema) {
    if (schema == NCCL_ALL_GATHER || schema == NCCL_ALL_TO_ALL)
        return NCCL_SIZE_BYTES;
    bool has_ints = (schema >= NCCL_ALL_REDUCE && schema <= NCCL_RECEIVE) ||
                    schema == NCCL_GATHER || schema == NCCL_SCATTER;
    return has_ints ? NCCL_SIZE_BYTES + 2 * sizeof(int32_t) : 0;
}

#endif
