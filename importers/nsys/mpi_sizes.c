/* nsys counts a collective as if each block went straight to each rank that needs it, the caller
 * included. With MPI_IN_PLACE it leaves the caller out, and does not say so. Both readings are
 * tried here. This holds from 2023.2, whose exports were the first seen with these tables. */
#include "importers/nsys/mpi_sizes.h"

#include "base/alloc.h"
#include "base/text.h"
#include "importers/common/checked.h"

#include <string.h>
#include <strings.h>

enum mpi_pattern mpi_pattern_of(const char *name) {
    static const struct {
        const char *name;
        enum mpi_pattern pattern;
    } calls[] = {
        {"barrier", PATTERN_BARRIER},
        {"bcast", PATTERN_BROADCAST},
        {"reduce", PATTERN_TO_ROOT},
        {"gather", PATTERN_TO_ROOT},
        {"scatter", PATTERN_FROM_ROOT},
        {"allreduce", PATTERN_ALL},
        {"allgather", PATTERN_ALL},
        {"alltoall", PATTERN_ALL},
        {"reduce_scatter_block", PATTERN_ALL},
        {"scan", PATTERN_SCAN},
        {"exscan", PATTERN_EXCLUSIVE_SCAN},
        {"gatherv", PATTERN_VARYING},
        {"scatterv", PATTERN_VARYING},
        {"alltoallv", PATTERN_VARYING},
        {"alltoallw", PATTERN_VARYING},
        {"allgatherv", PATTERN_VARYING_ALL_GATHER},
        {"reduce_scatter", PATTERN_VARYING_REDUCE_SCATTER},
    };
    if (!text_starts_with(name, "MPI_"))
        return PATTERN_UNKNOWN;
    name += strlen(text_starts_with(name, "MPI_I") ? "MPI_I" : "MPI_");
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (strcasecmp(name, calls[i].name) == 0)
            return calls[i].pattern;
    return PATTERN_UNKNOWN;
}

struct blocks {
    int64_t sent, received;
};

/* `own` is 1 where the caller's block for itself counts, and else 0. */
static struct blocks count_blocks(enum mpi_pattern pattern, const struct mpi_totals *call,
                                  int64_t own) {
    int64_t all = call->group_size - 1 + own;
    int64_t before = call->group_rank, after = call->group_size - 1 - before;
    bool is_root = call->group_rank == call->root;
    switch (pattern) {
    case PATTERN_TO_ROOT:
        return is_root ? (struct blocks){own, all} : (struct blocks){1, 0};
    case PATTERN_FROM_ROOT:
        return is_root ? (struct blocks){all, own} : (struct blocks){0, 1};
    case PATTERN_SCAN:
        return (struct blocks){after + own, before + own};
    case PATTERN_EXCLUSIVE_SCAN:
        return (struct blocks){after, before};
    default:
        return (struct blocks){all, all};
    }
}

static int64_t block_bytes(struct blocks blocks, const struct mpi_totals *call) {
    if (!blocks.sent && !blocks.received)
        return UNKNOWN;
    int64_t bytes = blocks.sent ? call->sent / blocks.sent : call->received / blocks.received;
    bool fits = checked_multiply(bytes, blocks.sent) == call->sent &&
                checked_multiply(bytes, blocks.received) == call->received;
    return fits ? bytes : UNKNOWN;
}

static int64_t equal_block_bytes(enum mpi_pattern pattern, const struct mpi_totals *call) {
    int64_t apart = block_bytes(count_blocks(pattern, call, 1), call);
    int64_t in_place = block_bytes(count_blocks(pattern, call, 0), call);
    if (call->group_size == 1) /* in place, any size counts as nothing */
        return positive_or_unknown(apart);
    if (apart != UNKNOWN && in_place != UNKNOWN && apart != in_place)
        return UNKNOWN;
    return first_known(apart, in_place);
}

/* In place, nsys takes one element of unknown size off what is sent. What is received, the own
 * block from each rank, shows when that is ruled out. */
static int64_t reduce_scatter_bytes(const struct mpi_totals *call) {
    int64_t others = call->group_size - 1;
    bool may_be_in_place = others ? call->received % others == 0 : call->received == 0;
    return may_be_in_place ? UNKNOWN : call->sent;
}

int64_t mpi_collective_bytes(enum mpi_pattern pattern, struct mpi_totals call) {
    call.sent = first_known(call.sent, 0);
    call.received = first_known(call.received, 0);
    if (pattern == PATTERN_UNKNOWN || pattern == PATTERN_BARRIER || call.sent < 0 ||
        call.received < 0)
        return UNKNOWN;
    if (pattern == PATTERN_VARYING)
        return call.sent;
    if (call.group_size == UNKNOWN)
        return UNKNOWN;
    if (pattern == PATTERN_BROADCAST)
        return call.received;
    if (pattern == PATTERN_VARYING_REDUCE_SCATTER)
        return reduce_scatter_bytes(&call);
    if (pattern == PATTERN_VARYING_ALL_GATHER) /* only the sending side has equal blocks */
        call.received = call.sent;
    return equal_block_bytes(pattern, &call);
}
