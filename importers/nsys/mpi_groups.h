/* The MPI communicators of an export, under names that all their members agree on. */
#ifndef IMPORTERS_NSYS_MPI_GROUPS_H
#define IMPORTERS_NSYS_MPI_GROUPS_H

#include "importers/nsys/state.h"

struct mpi_group {
    int64_t world_rank, handle, made_ns; /* a handle is one rank's, and is used again once freed */
    int64_t uid;                         /* nsys's, which the duplicates of one parent share */
    const char *name;                    /* the writer's; NULL where it is not certain */
    int64_t size, rank;
};

struct mpi_groups {
    ARRAY(struct mpi_group) all; /* by rank, handle and time */
};

struct mpi_groups mpi_groups_read(struct nsys *nsys);
/* What a call at that time means by the handle, or NULL. nsys does not describe MPI_COMM_SELF and
 * intercommunicators. */
const struct mpi_group *mpi_groups_find(const struct mpi_groups *groups, int64_t world_rank,
                                        int64_t handle, int64_t time_ns);
void mpi_groups_free(struct mpi_groups *groups);

#endif
