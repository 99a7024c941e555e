#include "importers/common/messages.h"

#include "base/alloc.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

uint32_t message_attributes(struct writer *writer, const struct message *message) {
    struct attribute attributes[MESSAGE_ATTRIBUTES];
    return writer_attributes(writer, attributes, message_to_attributes(message, attributes));
}

enum nccl_schema {
    FIRST_SCHEMA = 0x1000000,
    INIT_RANK = FIRST_SCHEMA,
    ALL_GATHER = FIRST_SCHEMA + 4,
    ALL_REDUCE,
    BROADCAST,
    REDUCE_SCATTER,
    REDUCE,
    SEND,
    RECEIVE,
    INIT_CONFIG,
    INIT_SCALABLE,
    SPLIT,
    ALL_TO_ALL = FIRST_SCHEMA + 16,
    GATHER,
    SCATTER,
};

/* From NCCL 2.25 a payload starts with the communicator's hash. Then come the bytes, and ints. */
enum {
    HASH_BYTES = 8,
    SIZE_BYTES = 8,
    PLACE_BYTES = 12, /* of a new communicator: its size, the own rank and the device */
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

static void name_group(struct nccl_groups *groups, struct writer *writer, int64_t hash,
                       struct message *message) {
    char *name = xasprintf("%016" PRIx64, (uint64_t)hash);
    message->group = writer_text(writer, name);
    free(name);
    const int64_t *place = map_find(&groups->places, hash);
    if (place) {
        message->group_size = *place >> 32;
        message->group_rank = *place & INT32_MAX;
    }
}

static void read_new_group(struct nccl_groups *groups, struct writer *writer, const char *payload,
                           const char *place, struct message *message) {
    int64_t size = rank_at(place), rank = rank_at(place + sizeof(int32_t));
    if (rank == UNKNOWN || rank >= size)
        return;
    *map_put(&groups->places, wide_at(payload)) = size << 32 | rank;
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
    bool is_init = schema == INIT_RANK || schema == INIT_CONFIG || schema == INIT_SCALABLE;
    size_t hashes = schema == SPLIT ? 2 * HASH_BYTES : HASH_BYTES;
    /* Before 2.25 a split had five ints, and no hash. */
    size_t least = hashes + PLACE_BYTES + (schema == SPLIT ? 2 * sizeof(int32_t) : 0);
    if ((is_init || schema == SPLIT) && size >= least)
        read_new_group(groups, writer, bytes, bytes + hashes, message);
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
