#include "importers/common/messages.h"

#include "base/alloc.h"
#include "importers/common/nccl_schemas.h"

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

enum {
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
    char *name = xasprintf(NCCL_GROUP_FORMAT, (uint64_t)hash);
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
    bool is_plain = schema == NCCL_INIT_RANK || schema == NCCL_INIT_CONFIG ||
                    schema == NCCL_INIT_SCALABLE || schema == NCCL_SHRINK ||
                    schema == NCCL_DESTROY || schema == NCCL_ABORT;
    size_t offset = schema == NCCL_SPLIT ? 2 * NCCL_HASH_BYTES : NCCL_HASH_BYTES;
    return (is_plain || schema == NCCL_SPLIT) && size >= offset + PLACE_BYTES ? offset : 0;
}

static void read_group(struct nccl_groups *groups, struct writer *writer, uint64_t schema,
                       const char *payload, size_t size, struct message *message) {
    size_t offset = place_offset(schema, size);
    int64_t ranks = UNKNOWN, rank = UNKNOWN;
    if (offset) {
        ranks = rank_at(payload + offset);
        rank = rank_at(payload + offset + sizeof(int32_t));
    } else if (schema == NCCL_INIT_ALL && size >= NCCL_HASH_BYTES + sizeof(int32_t)) {
        ranks = rank_at(payload + NCCL_HASH_BYTES);
        rank = 0;
    }
    if (rank == UNKNOWN || rank >= ranks)
        return;
    keep_place(groups, wide_at(payload), ranks,
               schema == NCCL_INIT_ALL && ranks > 1 ? SEVERAL_RANKS : rank);
    name_group(groups, writer, wide_at(payload), message);
}

static int64_t read_operation(uint64_t schema, const char *fields, struct message *message) {
    if (schema == NCCL_SEND)
        message->to = rank_at(fields + NCCL_SIZE_BYTES);
    else if (schema == NCCL_RECEIVE)
        message->from = rank_at(fields + NCCL_SIZE_BYTES);
    else if (schema == NCCL_BROADCAST || schema == NCCL_REDUCE || schema == NCCL_GATHER ||
             schema == NCCL_SCATTER)
        message->root = rank_at(fields + NCCL_SIZE_BYTES);
    return wide_at(fields) >= 0 ? wide_at(fields) : UNKNOWN;
}

int64_t nccl_read_payload(struct nccl_groups *groups, struct writer *writer, uint64_t schema,
                          const void *payload, size_t size, struct message *message) {
    const char *bytes = payload;
    *message = message_unknown();
    read_group(groups, writer, schema, bytes, size, message);
    size_t plain = nccl_operation_bytes(schema);
    if (!plain || (size != plain && size != plain + NCCL_HASH_BYTES))
        return UNKNOWN;
    if (size > plain)
        name_group(groups, writer, wide_at(bytes), message);
    return read_operation(schema, bytes + size - plain, message);
}

void nccl_groups_free(struct nccl_groups *groups) {
    map_free(&groups->places);
}
