/* MPI jobs that make known calls, one for each first argument. Each rank prints a sum of all that
 * it received, which must be the same with and without cuview. */
#include <errno.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

enum {
    ROOM = 4096,
    THREADS = 3,
    MANY = 40,
};

static int rank, size;
static int out[ROOM], in[ROOM];
static unsigned long sum;

static void note(long value) {
    sum = sum * 31 + (unsigned long)value;
}

static void note_received(void) {
    for (int i = 0; i < ROOM; i++)
        note(in[i]);
}

static void spin(double seconds) {
    for (double until = MPI_Wtime() + seconds; MPI_Wtime() < until;)
        continue;
}

/* Two ranks. A message with tag N has N ints. */
static void send_messages(void) {
    MPI_Request request;
    MPI_Datatype triple;
    MPI_Type_contiguous(3, MPI_INT, &triple);
    MPI_Type_commit(&triple);
    MPI_Send(out, 1, MPI_INT, 1, 1, WORLD);
    MPI_Ssend(out, 2, MPI_INT, 1, 2, WORLD);
    MPI_Isend(out, 1, triple, 1, 3, WORLD, &request);
    MPI_Type_free(&triple);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int tag = 4; tag <= 6; tag++)
        MPI_Send(out, tag, MPI_INT, 1, tag, WORLD);
    MPI_Send(out, 9, MPI_INT, MPI_PROC_NULL, 9, WORLD);
}

static void receive_messages(void) {
    MPI_Request request;
    MPI_Message message;
    MPI_Status status;
    MPI_Recv(in, 100, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(in + 100, 100, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    note(status.MPI_SOURCE + status.MPI_TAG);
    MPI_Irecv(in + 200, 100, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Probe(MPI_ANY_SOURCE, 4, WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(in + 300, 100, MPI_INT, 0, 4, WORLD, MPI_STATUS_IGNORE);
    MPI_Mprobe(0, MPI_ANY_TAG, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in + 400, 100, MPI_INT, &message, MPI_STATUS_IGNORE);
    MPI_Mprobe(0, 6, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(in + 500, 100, MPI_INT, &message, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Irecv(in + 600, 100, MPI_INT, 0, 99, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Recv(in + 700, 100, MPI_INT, MPI_PROC_NULL, 9, WORLD, MPI_STATUS_IGNORE);
}

static void messages(void) {
    if (rank == 0)
        send_messages();
    else
        receive_messages();
    MPI_Sendrecv(out, 7 + rank, MPI_INT, !rank, 7 + rank, in + 800, 100, MPI_INT, MPI_ANY_SOURCE,
                 MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
}

/* Two ranks. Each way of completing gets MANY messages, whose tags count on. */
static void requests(void) {
    for (int way = 0; way < 6; way++) {
        MPI_Request list[MANY];
        for (int i = 0; i < MANY; i++) {
            int tag = way * MANY + i;
            if (rank == 0)
                MPI_Isend(out, 1 + i, MPI_INT, 1, tag, WORLD, &list[i]);
            else
                MPI_Irecv(in + 100 * i, 100, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &list[i]);
        }
        int flag = 0, count = 0, indices[MANY];
        if (way == 0 || rank == 0)
            MPI_Waitall(MANY, list, MPI_STATUSES_IGNORE);
        while (rank == 1 && way == 1 && !flag)
            MPI_Testall(MANY, list, &flag, MPI_STATUSES_IGNORE);
        for (int i = 0; rank == 1 && way == 2 && i < MANY; i++)
            MPI_Waitany(MANY, list, indices, MPI_STATUS_IGNORE);
        for (int done = 0; rank == 1 && way == 3 && done < MANY; done += flag)
            MPI_Testany(MANY, list, indices, &flag, MPI_STATUS_IGNORE);
        for (int done = 0; rank == 1 && way >= 4 && done < MANY; done += count)
            (way == 4 ? MPI_Waitsome : MPI_Testsome)(MANY, list, &count, indices,
                                                     MPI_STATUSES_IGNORE);
        note_received();
    }
}

static void persistent(void) {
    MPI_Request list[2];
    MPI_Recv_init(in, 100, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, &list[0]);
    MPI_Send_init(out, 5, MPI_INT, !rank, 1, WORLD, &list[1]);
    for (int i = 0; i < 3; i++) {
        MPI_Startall(2, list);
        MPI_Waitall(2, list, MPI_STATUSES_IGNORE);
    }
    MPI_Request_free(&list[0]);
    MPI_Request_free(&list[1]);
}

/* Three ranks. What MPI ignores is given as nonsense. */
static void collectives(void) {
    const MPI_Datatype none = MPI_DATATYPE_NULL, types[] = {MPI_INT, MPI_INT, MPI_INT};
    const int counts[] = {1, 2, 3}, places[] = {0, 16, 32}, twos[] = {2, 2, 2};
    int is_root = rank == 1;
    MPI_Request request;
    MPI_Barrier(WORLD);
    MPI_Bcast(is_root ? out : in, 2, MPI_INT, 1, WORLD);
    MPI_Reduce(is_root ? MPI_IN_PLACE : out, in, 3, MPI_INT, MPI_SUM, 1, WORLD);
    MPI_Allreduce(MPI_IN_PLACE, in, 4, MPI_INT, MPI_SUM, WORLD);
    MPI_Gather(is_root ? MPI_IN_PLACE : out, is_root ? -1 : 5, is_root ? none : MPI_INT, in,
               is_root ? 5 : -1, is_root ? MPI_INT : none, 1, WORLD);
    MPI_Scatter(out, is_root ? 6 : -1, is_root ? MPI_INT : none, is_root ? MPI_IN_PLACE : in,
                is_root ? -1 : 6, is_root ? none : MPI_INT, 1, WORLD);
    MPI_Allgather(MPI_IN_PLACE, 0, none, in, 7, MPI_INT, WORLD);
    MPI_Alltoall(MPI_IN_PLACE, 0, none, in, 8, MPI_INT, WORLD);
    MPI_Gatherv(out, counts[rank], MPI_INT, in, is_root ? counts : NULL, is_root ? places : NULL,
                is_root ? MPI_INT : none, 1, WORLD);
    MPI_Scatterv(out, is_root ? counts : NULL, is_root ? places : NULL, is_root ? MPI_INT : none,
                 in, counts[rank], MPI_INT, 1, WORLD);
    MPI_Allgatherv(MPI_IN_PLACE, 0, none, in, counts, places, MPI_INT, WORLD);
    MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, none, in, twos, places, MPI_INT, WORLD);
    MPI_Alltoallw(out, twos, places, types, in + 100, twos, places, types, WORLD);
    MPI_Reduce_scatter(out, in + 200, counts, MPI_INT, MPI_SUM, WORLD);
    MPI_Reduce_scatter_block(out, in + 300, 9, MPI_INT, MPI_SUM, WORLD);
    MPI_Scan(out, in + 400, 10, MPI_INT, MPI_SUM, WORLD);
    MPI_Iallreduce(out, in + 500, 11, MPI_INT, MPI_SUM, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Those of MPI 4. */
static void newer_calls(void) {
#if MPI_VERSION >= 4
    MPI_Request request;
    const MPI_Count counts[] = {1, 2};
    const MPI_Aint places[] = {0, 16};
    MPI_Allgatherv_c(out, counts[rank], MPI_INT, in, counts, places, MPI_INT, WORLD);
    MPI_Allreduce_init(out, in + 100, 3, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
    for (int i = 0; i < 2; i++) {
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
#endif
}

static void broadcast_in(MPI_Comm group, int count) {
    if (group != MPI_COMM_NULL)
        MPI_Bcast(out, count, MPI_INT, 0, group);
}

/* Four ranks. Each communicator is known by the size of its broadcast. */
static void groups(void) {
    MPI_Comm half, copy, other, inter;
    MPI_Request request;
    MPI_Comm_split(WORLD, rank % 2, rank, &half);
    broadcast_in(half, 1);
    MPI_Comm_dup(WORLD, &copy);
    broadcast_in(copy, 2);
    MPI_Comm_free(&copy);
    MPI_Comm_idup(WORLD, &copy, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    broadcast_in(copy, 3);
    MPI_Comm_split(copy, rank == 0 ? MPI_UNDEFINED : 0, -rank, &other);
    broadcast_in(other, 4);
    broadcast_in(MPI_COMM_SELF, 5);
    MPI_Intercomm_create(half, 0, WORLD, !(rank % 2), 7, &inter);
    MPI_Barrier(inter);
    MPI_Intercomm_merge(inter, rank % 2, &other);
    broadcast_in(other, 6);
}

/* Two ranks. Rank 1 polls 1,000 times in a row, 20 times with work between, then to the end. */
static void polling(void) {
    MPI_Request request;
    int flag = 0;
    if (rank == 0) {
        MPI_Barrier(WORLD);
        MPI_Send(out, 1, MPI_INT, 1, 1, WORLD);
        return;
    }
    MPI_Irecv(in, 1, MPI_INT, 0, 1, WORLD, &request);
    for (int i = 0; i < 1000; i++)
        MPI_Iprobe(0, 2, WORLD, &flag, MPI_STATUS_IGNORE);
    for (int i = 0; i < 20; i++) {
        spin(0.0002);
        MPI_Testall(1, &request, &flag, MPI_STATUSES_IGNORE);
    }
    MPI_Barrier(WORLD);
    while (!flag)
        MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
}

static void note_error(int result) {
    int error_class = 0;
    MPI_Error_class(result, &error_class);
    note(error_class);
}

/* Two ranks. Only the copy returns errors, so a bad question of cuview's would end the job. */
static void errors(void) {
    MPI_Comm copy;
    MPI_Comm_dup(WORLD, &copy);
    MPI_Comm_set_errhandler(copy, MPI_ERRORS_RETURN);
    note_error(MPI_Send(out, 1, MPI_DATATYPE_NULL, !rank, 1, copy));
    note_error(MPI_Send(out, 1, MPI_INT, size, 1, copy));
    note_error(MPI_Bcast(out, 1, MPI_DATATYPE_NULL, 0, copy));
    if (rank == 0)
        MPI_Send(out, 10, MPI_INT, 1, 2, copy);
    else
        note_error(MPI_Recv(in, 5, MPI_INT, 0, 2, copy, MPI_STATUS_IGNORE));
    memset(in, 0, sizeof in);
    errno = EDOM;
    MPI_Send(out, 1, MPI_INT, MPI_PROC_NULL, 1, copy);
    note(errno);
    pid_t child = fork();
    if (child == 0)
        _exit(7);
    int status = 0;
    waitpid(child, &status, 0);
    note(status);
    MPI_Barrier(copy);
}

static MPI_Comm thread_groups[THREADS];

static void *exchange_in_thread(void *argument) {
    MPI_Comm *parent = argument, own;
    int count = 1 + (int)(parent - thread_groups);
    MPI_Comm_dup(*parent, &own);
    for (int i = 0; i < 50; i++) {
        MPI_Request list[2];
        MPI_Irecv(in + 100 * count, 100, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, own, &list[0]);
        MPI_Isend(out, count, MPI_INT, !rank, count, own, &list[1]);
        MPI_Waitall(2, list, MPI_STATUSES_IGNORE);
    }
    MPI_Comm_free(&own);
    return NULL;
}

/* Two ranks, which start their threads in opposite orders. */
static void threads(void) {
    pthread_t ids[THREADS];
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(WORLD, &thread_groups[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&ids[i], NULL, exchange_in_thread,
                       &thread_groups[rank ? i : THREADS - 1 - i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(ids[i], NULL);
}

static void one_sided_and_files(void) {
    MPI_Win window;
    MPI_File file;
    int *memory = NULL;
    MPI_Win_allocate(64, sizeof(int), MPI_INFO_NULL, WORLD, &memory, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, 3, MPI_INT, !rank, 0, 3, MPI_INT, window);
    MPI_Win_fence(0, window);
    note(memory[2]);
    MPI_Win_free(&window);
    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, 40 * rank, out, 10, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_at(file, 40 * rank, in, 10, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

/* Two ranks. The Nth message and the Nth collective have N + 1 bytes. Each pair of wildcard
 * receives is completed in reverse. */
static void steps(void) {
    for (int step = 0; step < 600; step++) {
        MPI_Request list[2];
        usleep(2000);
        for (int i = 0; i < 2; i++)
            MPI_Irecv(in + i * ROOM / 2, ROOM, MPI_BYTE, MPI_ANY_SOURCE, 1, WORLD, &list[i]);
        for (int i = 0; i < 2; i++)
            MPI_Send(out, 2 * step + i + 1, MPI_BYTE, !rank, 1, WORLD);
        MPI_Wait(&list[1], MPI_STATUS_IGNORE);
        MPI_Wait(&list[0], MPI_STATUS_IGNORE);
        MPI_Sendrecv(out, step + 1, MPI_BYTE, !rank, 2, in, ROOM, MPI_BYTE, !rank, 2, WORLD,
                     MPI_STATUS_IGNORE);
        MPI_Bcast(out, step + 1, MPI_BYTE, 0, WORLD);
    }
}

/* As `steps`, with persistent and cancelled requests too, until the file "stop" exists. Each step
 * adds a byte to the file "steps". */
static void until_stopped(void) {
    MPI_Request lasting, list[2];
    MPI_Recv_init(in, ROOM, MPI_BYTE, MPI_ANY_SOURCE, 3, WORLD, &lasting);
    FILE *progress = fopen("steps", "a");
    for (int step = 0, goes_on = 1; goes_on; step++) {
        usleep(2000);
        MPI_Irecv(in + ROOM / 2, 1, MPI_BYTE, !rank, 1, WORLD, &list[0]);
        MPI_Cancel(&list[0]);
        MPI_Wait(&list[0], MPI_STATUS_IGNORE);
        int bytes = step % ROOM + 1;
        out[0] = access("stop", F_OK) != 0 ? -1 : 0;
        MPI_Allreduce(MPI_IN_PLACE, out, bytes, MPI_BYTE, MPI_BAND, WORLD);
        goes_on = *(const char *)out;
        MPI_Start(&lasting);
        MPI_Irecv(in + ROOM / 2, ROOM, MPI_BYTE, MPI_ANY_SOURCE, 1, WORLD, &list[0]);
        MPI_Isend(out, bytes, MPI_BYTE, !rank, 1, WORLD, &list[1]);
        MPI_Send(out, bytes, MPI_BYTE, !rank, 3, WORLD);
        MPI_Waitall(2, list, MPI_STATUSES_IGNORE);
        MPI_Wait(&lasting, MPI_STATUS_IGNORE);
        if (rank == 0 && (fputc('.', progress) < 0 || fflush(progress) != 0))
            abort();
    }
    MPI_Request_free(&lasting);
    (void)fclose(progress);
}

/* Two ranks, which wait for each other for ever. */
static void hang(void) {
    if (rank == 0)
        MPI_Recv(in, 1, MPI_INT, 1, 5, WORLD, MPI_STATUS_IGNORE); /* the hanging receive */
    else
        MPI_Barrier(WORLD);
}

static const struct job {
    const char *name;
    void (*run)(void);
} jobs[] = {
    {"messages", messages},
    {"requests", requests},
    {"persistent", persistent},
    {"collectives", collectives},
    {"newer", newer_calls},
    {"groups", groups},
    {"polling", polling},
    {"errors", errors},
    {"threads", threads},
    {"others", one_sided_and_files},
    {"steps", steps},
    {"until-stopped", until_stopped},
    {"hang", hang},
    {0},
};

int main(int argc, char **argv) {
    const struct job *job = jobs;
    while (job->name && (argc < 2 || strcmp(job->name, argv[1]) != 0))
        job++;
    if (!job->name)
        return 2;
    int provided = 0;
    MPI_Init_thread(&argc, &argv, job->run == threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                    &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    for (int i = 0; i < ROOM; i++)
        out[i] = 1000 * rank + i;
    job->run();
    note_received();
    printf("rank %d received %lx\n", rank, sum);
    return MPI_Finalize();
}
