/* Follows the process's communicators, and names each alike on all its members, without a message
 * between them. From any thread. */
#ifndef CAPTURE_INJECT_MPI_GROUPS_H
#define CAPTURE_INJECT_MPI_GROUPS_H

#include "capture/inject/mpi/abi.h"

#include <stdatomic.h>

/* An intracommunicator. */
struct group {
    int size, rank;
    char *name;    /* NULL if it has members outside MPI_COMM_WORLD */
    char *members; /* their world ranks, as text; NULL likewise */
    word handle;
    atomic_int users;
    struct group *next;
};

/* After MPI_Init. Returns MPI_COMM_WORLD, or NULL if memory is short. */
const struct group *groups_start(void);
/* NULL for an intercommunicator, and for one whose making was not seen. Any handle may be given.
 * Release the result. */
struct group *groups_find(word handle);
void group_release(struct group *group);

/* Both take a communicator that was just made, and the one that it was made from, or NULL. A copy
 * is not asked about, as MPI_Comm_idup may still be at work on it. */
void groups_add(word handle, const struct group *parent);
void groups_add_copy(word handle, const struct group *parent);
void groups_remove(word handle);

#endif
