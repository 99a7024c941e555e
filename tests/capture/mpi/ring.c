/* A small MPI job without a GPU: each step computes, exchanges halos around a ring, and reduces.
 *
 *     ring [STEPS [LATE_RANK [LATE_MS]]]
 *
 * LATE_RANK spends LATE_MS more in each step, in rebuild_mesh. If that is negative, it sleeps. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    CELLS = 4096,
    HALO = 128,
    SWEEPS = 50,
    TAG_RIGHT = 1,
    TAG_LEFT = 2,
};

static double field[HALO + CELLS + HALO];

__attribute__((noinline)) static double relax(void) {
    double sum = 0;
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (int i = HALO; i < HALO + CELLS; i++)
            field[i] = (field[i - 1] + field[i] + field[i + 1]) / 3;
    for (int i = HALO; i < HALO + CELLS; i++)
        sum += field[i];
    return sum;
}

/* It stays in its own code, so that samples name it. */
__attribute__((noinline)) static void rebuild_mesh(double seconds) {
    if (seconds < 0)
        usleep((useconds_t)(-seconds * 1e6));
    for (double until = MPI_Wtime() + seconds; MPI_Wtime() < until;)
        for (volatile int i = 0; i < 10000; i++)
            continue;
}

__attribute__((noinline)) static void exchange_halos(int left, int right) {
    MPI_Request requests[4];
    MPI_Status statuses[4];
    MPI_Irecv(field, HALO, MPI_DOUBLE, left, TAG_RIGHT, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(field + HALO + CELLS, HALO, MPI_DOUBLE, right, TAG_LEFT, MPI_COMM_WORLD,
              &requests[1]);
    MPI_Isend(field + CELLS, HALO, MPI_DOUBLE, right, TAG_RIGHT, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(field + HALO, HALO, MPI_DOUBLE, left, TAG_LEFT, MPI_COMM_WORLD, &requests[3]);
    MPI_Waitall(4, requests, statuses);
}

static int argument(int argc, char **argv, int index, int otherwise) {
    return index < argc ? (int)strtol(argv[index], NULL, 10) : otherwise;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank = 0, size = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int steps = argument(argc, argv, 1, 20), late_rank = argument(argc, argv, 2, -1);
    int late_ms = argument(argc, argv, 3, 2);
    for (int i = 0; i < CELLS; i++)
        field[HALO + i] = rank + i % 7;
    double total = 0;
    for (int step = 0; step < steps; step++) {
        total = relax();
        if (rank == late_rank)
            rebuild_mesh(late_ms / 1000.0);
        exchange_halos((rank + size - 1) % size, (rank + 1) % size);
        MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("total %.6f\n", total);
    return MPI_Finalize();
}
