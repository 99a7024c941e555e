#include "importers/common/messages.h"

#include "base/alloc.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

uint32_t message_attributes(struct writer *writer, const struct message *message) {
    struct attribute attributes[MESSAGE_ATTRIBUTES];
    return writer_attributes(writer, attributes, message_to_attributes(message, attributes));
}

uint32_t message_cache_get(struct message_cache *cache, struct writer *writer,
                           const struct message *message) {
    enum {
        MOST_CACHED = 1 << 16 /* a program may give each message a tag of its own */
    };
    if (cache->ids.ids.count > MOST_CACHED)
        message_cache_free(cache);
    uint32_t *id = id_cache_slot(&cache->ids, message, sizeof *message);
    if (!*id)
        *id = message_attributes(writer, message);
    return *id;
}

void message_cache_free(struct message_cache *cache) {
    id_cache_free(&cache->ids);
}

enum nccl_schema {
    FIRST_SCHEMA = 0x1000000,
    INIT_RANK = FIRST_SCHEMA,
    INIT_ALL,
    DESTROY,
    ABORT,
    ALL_GATHER,
    ALL_REDUCE,
    BROADCAST,
    REDUCE_SCATTER,
    REDUCE,
    SEND,
    RECEIVE,
    INIT_CONFIG,
    INIT_SCALABLE,
    SPLIT,
    FINALIZE,
    SHRINK,
    ALL_TO_ALL,
    GATHER,
    SCATTER,
};

/* From NCCL 2.25 a payload starts with the communicator's hash. Then come the bytes, and ints. */
enum {
    HASH_BYTES = 8,
    SIZE_BYTES = 8,
    PLACE_BYTES = 12, /* of a communicator: its size, the own rank and the device */
    SEVERAL_RANKS = INT32_MAX,
};

static int64_t wide_at(const char *payload) {
    int64_t value;
    memcpy(&value, payload, sizeof value);
    return value;
}

static int64_t rank_at(const char *payload) {
    int32_t value;
    memcpy(&value, payload, sizeof value);
    return value >= 0 ? value : UNKNOWN;
}

/* The hash is 0 for no communicator, and for one that is still being made in the background. */
static void name_group(struct nccl_groups *groups, struct writer *writer, int64_t hash,
                       struct message *message) {
    if (hash == 0)
        return;
    char *name = xasprintf("%016" PRIx64, (uint64_t)hash);
    message->group = writer_text(writer, name);
    free(name);
    const int64_t *place = map_find(&groups->places, hash);
    if (place) {
        int64_t rank = *place & INT32_MAX;
        message->group_size = *place >> 32;
        message->group_rank = rank != SEVERAL_RANKS ? rank : UNKNOWN;
    }
}

/* A process that drives several GPUs is several ranks, and an operation does not say which. */
static void keep_place(struct nccl_groups *groups, int64_t hash, int64_t size, int64_t rank) {
    int64_t *place = map_put(&groups->places, hash), new = size << 32 | rank;
    *place = *place == 0 || *place == new ? new : size << 32 | SEVERAL_RANKS;
}

/* Where the communicator's size is in a payload that tells it, or 0. The own rank comes next.
 * Before NCCL 2.25 each of these was shorter, and had no hash. */
static size_t place_offset(uint64_t schema, size_t size) {
    bool is_plain = schema == INIT_RANK || schema == INIT_CONFIG || schema == INIT_SCALABLE ||
                    schema == SHRINK || schema == DESTROY || schema == ABORT;
    size_t offset = schema == SPLIT ? 2 * HASH_BYTES : HASH_BYTES;
    return (is_plain || schema == SPLIT) && size >= offset + PLACE_BYTES ? offset : 0;
}

static void read_group(struct nccl_groups *groups, struct writer *writer, uint64_t schema,
                       const char *payload, size_t size, struct message *message) {
    size_t offset = place_offset(schema, size);
    int64_t ranks = UNKNOWN, rank = UNKNOWN;
    if (offset) {
        ranks = rank_at(payload + offset);
        rank = rank_at(payload + offset + sizeof(int32_t));
    } else if (schema == INIT_ALL && size >= HASH_BYTES + sizeof(int32_t)) {
        ranks = rank_at(payload + HASH_BYTES);
        rank = 0;
    }
    if (rank == UNKNOWN || rank >= ranks)
        return;
    keep_place(groups, wide_at(payload), ranks,
               schema == INIT_ALL && ranks > 1 ? SEVERAL_RANKS : rank);
    name_group(groups, writer, wide_at(payload), message);
}

/* Without the hash, and with the padding. 0 if it is no operation. */
static size_t operation_bytes(uint64_t schema) {
    if (schema == ALL_GATHER || schema == ALL_TO_ALL)
        return SIZE_BYTES;
    bool has_ints =
        (schema >= ALL_REDUCE && schema <= RECEIVE) || schema == GATHER || schema == SCATTER;
    return has_ints ? SIZE_BYTES + 2 * sizeof(int32_t) : 0;
}

static int64_t read_operation(uint64_t schema, const char *fields, struct message *message) {
    if (schema == SEND)
        message->to = rank_at(fields + SIZE_BYTES);
    else if (schema == RECEIVE)
        message->from = rank_at(fields + SIZE_BYTES);
    else if (schema == BROADCAST || schema == REDUCE || schema == GATHER || schema == SCATTER)
        message->root = rank_at(fields + SIZE_BYTES);
    return wide_at(fields) >= 0 ? wide_at(fields) : UNKNOWN;
}

int64_t nccl_read_payload(struct nccl_groups *groups, struct writer *writer, uint64_t schema,
                          const void *payload, size_t size, struct message *message) {
    const char *bytes = payload;
    *message = message_unknown();
    read_group(groups, writer, schema, bytes, size, message);
    size_t plain = operation_bytes(schema);
    if (!plain || (size != plain && size != plain + HASH_BYTES))
        return UNKNOWN;
    if (size > plain)
        name_group(groups, writer, wide_at(bytes), message);
    return read_operation(schema, bytes + size - plain, message);
}

void nccl_groups_free(struct nccl_groups *groups) {
    map_free(&groups->places);
}
