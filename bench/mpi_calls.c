/* mpi_calls ROW CALLS: prints the nanoseconds of one MPI call. A single rank talks to itself, so
 * that no other rank's delays enter. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double sent, received;

static int reduce(void) {
    MPI_Allreduce(&sent, &received, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return 1;
}

static int exchange(void) {
    MPI_Sendrecv(&sent, 1, MPI_DOUBLE, 0, 1, &received, 1, MPI_DOUBLE, MPI_ANY_SOURCE, 1,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return 1;
}

static int post_and_wait(void) {
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Irecv(&received, 1, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(&sent, 1, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, statuses);
    return 3;
}

static int poll_in_vain(void) {
    int flag = 0;
    MPI_Iprobe(0, 1, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
    return 1;
}

static const struct row {
    const char *name;
    int (*run)(void); /* returns how many calls it made */
} rows[] = {
    {"allreduce", reduce},
    {"sendrecv", exchange},
    {"requests", post_and_wait},
    {"polls", poll_in_vain},
    {0},
};

int main(int argc, char **argv) {
    const struct row *row = rows;
    while (row->name && (argc != 3 || strcmp(row->name, argv[1]) != 0))
        row++;
    if (!row->name)
        return 2;
    long wanted = strtol(argv[2], NULL, 10), calls = 0;
    MPI_Init(&argc, &argv);
    double start = MPI_Wtime();
    while (calls < wanted)
        calls += row->run();
    printf("%.1f ns/call\n", (MPI_Wtime() - start) * 1e9 / (double)calls);
    return MPI_Finalize();
}
