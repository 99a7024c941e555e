#include "capture/inject/mpi/sizes.h"

#include "capture/inject/mpi/groups.h"

/* The two arguments that describe what is sent, or what is received. */
struct side {
    enum argument count, type;
};

static const struct side sent = {ARG_COUNT, ARG_TYPE};
static const struct side received = {ARG_RECEIVE_COUNT, ARG_RECEIVE_TYPE};

static int64_t block(const struct call *call, struct side side) {
    int64_t count = call->function->has_large_counts ? (int64_t)call_word(call, side.count)
                                                     : call_int(call, side.count);
    return abi_bytes(count, call_word(call, side.type));
}

static int64_t count_for(const struct call *call, struct side side, int rank) {
    const void *counts = call_pointer(call, side.count);
    return call->function->has_large_counts ? ((const int64_t *)counts)[rank]
                                            : ((const int *)counts)[rank];
}

static int64_t own_block(const struct call *call, struct side side) {
    return abi_bytes(count_for(call, side, call->group->rank), call_word(call, side.type));
}

static int64_t all_blocks(const struct call *call, struct side side) {
    uint64_t count = 0;
    for (int rank = 0; rank < call->group->size; rank++)
        count += (uint64_t)count_for(call, side, rank);
    return abi_bytes((int64_t)count, call_word(call, side.type));
}

static int64_t all_typed_blocks(const struct call *call, struct side side) {
    int64_t sum = 0;
    for (int rank = 0; rank < call->group->size; rank++) {
        word type = abi_handle_at(call_pointer(call, side.type), (size_t)rank);
        int64_t bytes = abi_bytes(count_for(call, side, rank), type);
        if (bytes == NONE || __builtin_add_overflow(sum, bytes, &sum))
            return NONE;
    }
    return sum;
}

int64_t sizes_of_block(const struct call *call) {
    return block(call, sent);
}

int64_t sizes_of_collective(const struct call *call) {
    if (!call->group)
        return NONE;
    bool is_in_place = call_has(call, ARG_BUFFER) && call_word(call, ARG_BUFFER) == abi.in_place;
    bool is_root = call_number(call, ARG_ROOT) == call->group->rank;
    switch (call->function->kind) {
    case CALL_ONE_BLOCK:
        return block(call, sent);
    case CALL_GATHER:
        return block(call, is_root ? received : sent);
    case CALL_SCATTER:
        return block(call, is_root ? sent : received);
    case CALL_GATHER_V:
        return is_root ? own_block(call, received) : block(call, sent);
    case CALL_SCATTER_V:
        return is_root ? own_block(call, sent) : block(call, received);
    case CALL_OWN_BLOCK:
        return own_block(call, received);
    case CALL_ALL_TO_ALL_V:
        return all_blocks(call, is_in_place ? received : sent);
    case CALL_ALL_TO_ALL_W:
        return all_typed_blocks(call, is_in_place ? received : sent);
    default:
        return NONE;
    }
}
