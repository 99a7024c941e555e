/* Finds a collective call's bytes from the totals that Nsight Systems gives for it. */
#ifndef IMPORTERS_NSYS_MPI_SIZES_H
#define IMPORTERS_NSYS_MPI_SIZES_H

#include <stdbool.h>
#include <stdint.h>

enum mpi_pattern {
    PATTERN_UNKNOWN,
    PATTERN_BARRIER,
    PATTERN_BROADCAST,
    PATTERN_TO_ROOT,
    PATTERN_FROM_ROOT,
    PATTERN_ALL,
    PATTERN_SCAN,
    PATTERN_EXCLUSIVE_SCAN,
    PATTERN_VARYING, /* blocks of different sizes */
    PATTERN_VARYING_ALL_GATHER,
    PATTERN_VARYING_REDUCE_SCATTER,
};

/* For a call's name. PATTERN_UNKNOWN too for neighbour collectives. */
enum mpi_pattern mpi_pattern_of(const char *name);

struct mpi_totals {
    int64_t sent, received; /* bytes; UNKNOWN is how nsys writes 0 */
    int64_t group_size, group_rank, root;
};

/* The bytes as trace/message.h defines them. UNKNOWN where the totals fit no size, or two. */
int64_t mpi_collective_bytes(enum mpi_pattern pattern, struct mpi_totals call);

#endif
