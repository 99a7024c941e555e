/* A PMPI tool such as a site may preload. It counts reductions, and sums the counts over the ranks
 * with a call of its own. */
#include <mpi.h>
#include <stdio.h>

static int reductions;

int MPI_Allreduce(const void *sent, void *received, int count, MPI_Datatype type, MPI_Op operation,
                  MPI_Comm group) {
    reductions++;
    return PMPI_Allreduce(sent, received, count, type, operation, group);
}

int MPI_Finalize(void) {
    PMPI_Allreduce(MPI_IN_PLACE, &reductions, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("the tool saw %d reductions\n", reductions);
    return PMPI_Finalize();
}
