#include "tests/support/recording.h"

#include "base/file.h"
#include "capture/inject/output.h"
#include "importers/spool/folder.h"
#include "importers/spool/windows.h"

#include "tests/support/support.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    KERNEL_NAMES = 40,
    LAUNCHES_A_LAYER = 10,
    SLOW_EVERY = 37, /* steps */
    HEARTBEAT_NS = 500000000,
    NCCL_ALL_REDUCE = 0x1000005,
    PERSISTENT_REQUEST = 1,
};

struct rank {
    int number;
    struct spool_output *recorder, *process;
    char *windows_path;
    int64_t now_ns, correlation, request;
};

struct recording {
    struct recording_plan plan;
    struct rank *ranks;
    char *kernel_names[KERNEL_NAMES];
    int64_t pid, step, now_ns, heartbeat_ns, events;
};

static void put(struct rank *rank, struct spool_record record) {
    spool_output_put(rank->process, &record);
}

static void put_range(const struct recording *job, struct rank *rank, enum spool_kind kind,
                      const char *name, int64_t key) {
    put(rank,
        (struct spool_record){
            kind, rank->now_ns += 20, {name}, .range = {job->pid, key, SPOOL_NVTX, SPOOL_UNKNOWN}});
}

static void put_state(const struct recording *job, struct rank *rank, enum spool_state state) {
    spool_output_put(rank->recorder, &(struct spool_record){SPOOL_THREAD_STATE, rank->now_ns,
                                                            .state = {job->pid, job->pid, state}});
}

static struct spool_record mpi_call(const struct recording *job, struct rank *rank,
                                    const char *name, enum spool_role role) {
    struct spool_record call = spool_mpi_call(name, job->pid);
    call.time_ns = rank->now_ns + 10;
    call.text[1] = "world";
    call.mpi.role = role;
    call.mpi.duration_ns = 200;
    call.mpi.group_size = job->plan.ranks;
    call.mpi.group_rank = rank->number;
    rank->now_ns += 300;
    return call;
}

static int64_t next_rank(const struct recording *job, const struct rank *rank, int by) {
    return (rank->number + job->plan.ranks + by) % job->plan.ranks;
}

static void describe_program(const struct recording *job, struct rank *rank) {
    char *uuid = xasprintf("GPU-%d", rank->number);
    put(rank, (struct spool_record){SPOOL_DEVICE, job->now_ns, {"Made-up GPU", uuid}});
    free(uuid);
    put(rank, (struct spool_record){SPOOL_MPI_WORLD, .world = {rank->number, job->plan.ranks}});
    for (int64_t id = 1; id <= KERNEL_NAMES; id++)
        put(rank, (struct spool_record){SPOOL_FRAME,
                                        job->now_ns,
                                        {"train", "train.py"},
                                        .frame = {id, id > 1, SPOOL_PYTHON_FRAME, 0, id}});
    put_range(job, rank, SPOOL_PUSH, "training", 0);
    struct spool_record call = mpi_call(job, rank, "MPI_Send_init", SPOOL_AS_SEND);
    call.mpi.request = call.mpi.is_persistent = rank->request = PERSISTENT_REQUEST;
    call.mpi.to = next_rank(job, rank, 1);
    call.mpi.tag = 2;
    put(rank, call);
}

static struct spool_output *create(const char *folder, const char *name) {
    char *path = xasprintf("%s/%s", folder, name);
    struct spool_output *output = spool_output_create(path);
    assert_non_null(output);
    free(path);
    return output;
}

static void start_rank(const struct recording *job, struct rank *rank, const char *folder) {
    assert_true(path_make_folders(folder));
    rank->now_ns = job->now_ns;
    rank->recorder = create(folder, SPOOL_RECORDER_FILE);
    rank->process = create(folder, SPOOL_PROCESS_PREFIX "1");
    rank->windows_path = xasprintf("%s/" SPOOL_WINDOWS_FILE, folder);
    if (job->plan.window_steps)
        write_file(rank->windows_path, "", 0);
    char *identity = spool_identity(getppid());
    spool_output_put(
        rank->recorder,
        &(struct spool_record){SPOOL_RECORDER, job->now_ns, {identity}, .number = getppid()});
    spool_output_put(rank->recorder,
                     &(struct spool_record){SPOOL_RUN, job->now_ns, {"train"}, .number = job->pid});
    free(identity);
    describe_program(job, rank);
}

static void set_number(const char *variable, int number) {
    char *text = xasprintf("%d", number);
    setenv(variable, text, 1);
    free(text);
}

struct recording *recording_start(const char *path, struct recording_plan plan) {
    struct recording *job = xmalloc(sizeof *job);
    *job = (struct recording){plan, xcalloc((size_t)plan.ranks, sizeof *job->ranks),
                              .pid = getpid(), .now_ns = spool_now()};
    for (int i = 0; i < KERNEL_NAMES; i++)
        job->kernel_names[i] = xasprintf("kernel_%c%c", 'a' + i / 26, 'a' + i % 26);
    for (int i = 0; i < plan.ranks; i++) {
        char *folder = plan.ranks > 1 ? xasprintf("%s/rank%d.db" SPOOL_SUFFIX, path, i)
                                      : xasprintf("%s" SPOOL_SUFFIX, path);
        set_number("OMPI_COMM_WORLD_RANK", job->ranks[i].number = i);
        set_number("OMPI_COMM_WORLD_SIZE", plan.ranks);
        start_rank(job, &job->ranks[i], folder);
        free(folder);
    }
    unsetenv("OMPI_COMM_WORLD_RANK");
    unsetenv("OMPI_COMM_WORLD_SIZE");
    job->now_ns += 1000000;
    return job;
}

static void put_call(struct recording *job, struct rank *rank, const char *name, int64_t ns,
                     int64_t stack) {
    put(rank, (struct spool_record){SPOOL_CALL,
                                    rank->now_ns + 10,
                                    {name},
                                    .call = {ns, ++rank->correlation, job->pid, .stack = stack}});
    rank->now_ns += ns + 20;
}

/* Launches take half as long as their kernels, which so fall behind. */
static void put_gpu_work(struct recording *job, struct rank *rank) {
    int64_t gpu_ns = rank->now_ns, usual_ns = job->plan.launch_ns;
    for (int i = 0; i < job->plan.launches; i++) {
        if (i % LAUNCHES_A_LAYER == 0)
            put_range(job, rank, SPOOL_PUSH, "layer", 2);
        put_call(job, rank, "cudaLaunchKernel", usual_ns / 2, 1 + i % KERNEL_NAMES);
        int64_t ns = usual_ns - 1000 - random_below(&job->plan.seed, usual_ns / 4);
        gpu_ns = max_i64(gpu_ns, rank->now_ns) + 500;
        put(rank, (struct spool_record){SPOOL_KERNEL,
                                        gpu_ns,
                                        {job->kernel_names[i * i % 97 % KERNEL_NAMES]},
                                        .kernel = {{ns, rank->correlation, SPOOL_UNKNOWN, 7, 0, 1},
                                                   {132, 1, 1},
                                                   {256, 1, 1}}});
        gpu_ns += ns;
        if (i % LAUNCHES_A_LAYER == LAUNCHES_A_LAYER - 1)
            put_range(job, rank, SPOOL_POP, NULL, 2);
    }
    put_state(job, rank, THREAD_SLEEPING);
    put_call(job, rank, "cudaMemcpy", gpu_ns + 3000 - rank->now_ns, 1);
    put(rank, (struct spool_record){SPOOL_COPY, gpu_ns + 500,
                                    .copy = {{2000, rank->correlation, 4096, 7, 0, 1},
                                             COPY_DEVICE_TO_HOST,
                                             MEMORY_DEVICE,
                                             MEMORY_PINNED}});
    put_state(job, rank, THREAD_RUNNING);
    job->events += 2 * job->plan.launches + job->plan.launches / LAUNCHES_A_LAYER + 4;
}

static void put_request(const struct recording *job, struct rank *rank,
                        enum spool_request_step step, int64_t id, int64_t from) {
    put(rank, (struct spool_record){SPOOL_MPI_REQUEST, rank->now_ns += 100,
                                    .request = {step, id, 0, from, 1, RECORDING_BYTES + job->step,
                                                PERSISTENT_REQUEST, job->pid}});
}

/* A receive with a wildcard, a persistent send, and a blocking partner for each. */
static void put_messages(const struct recording *job, struct rank *rank) {
    int64_t bytes = RECORDING_BYTES + job->step, left = next_rank(job, rank, -1);
    struct spool_record call = mpi_call(job, rank, "MPI_Irecv", SPOOL_AS_RECEIVE);
    int64_t receive = call.mpi.request = ++rank->request, send = ++rank->request;
    call.mpi.has_wildcard = true;
    put(rank, call);
    put_request(job, rank, SPOOL_STARTED, send, -1);
    call = mpi_call(job, rank, "MPI_Send", SPOOL_AS_SEND);
    call.mpi.to = next_rank(job, rank, 1);
    call.mpi.tag = 1;
    call.mpi.bytes = bytes;
    put(rank, call);
    call = mpi_call(job, rank, "MPI_Recv", SPOOL_AS_RECEIVE);
    call.mpi.from = left;
    call.mpi.receive_tag = 2;
    call.mpi.receive_bytes = bytes;
    put(rank, call);
    put_request(job, rank, SPOOL_COMPLETED, receive, left);
    put_request(job, rank, SPOOL_COMPLETED, send, -1);
}

static void put_collectives(const struct recording *job, struct rank *rank, int64_t end_ns) {
    put(rank,
        (struct spool_record){
            SPOOL_PAYLOAD, rank->now_ns + 20,
            .payload = {
                job->pid, 0, SPOOL_STRUCTURE, NCCL_ALL_REDUCE, 24, {0xfeed, RECORDING_BYTES}}});
    put_range(job, rank, SPOOL_PUSH, "ncclAllReduce", 2);
    put_range(job, rank, SPOOL_POP, NULL, 2);
    struct spool_record call = mpi_call(job, rank, "MPI_Allreduce", SPOOL_AS_COLLECTIVE);
    call.mpi.bytes = RECORDING_BYTES + job->step;
    call.mpi.duration_ns = end_ns - call.time_ns;
    put(rank, call);
    rank->now_ns = end_ns;
}

static void put_clock(const struct recording *job, struct rank *rank, int64_t length_ns) {
    int64_t clock = 1500000 + job->step % 7 * 1000; /* kHz */
    spool_output_put(rank->recorder, &(struct spool_record){
                                         SPOOL_SENSOR, job->now_ns,
                                         .sensor = {length_ns, job->pid, 0, SPOOL_CLOCK, clock}});
}

static void put_step(struct recording *job, struct rank *rank, int64_t length_ns) {
    int turns = job->plan.window_steps;
    bool is_recorded = !turns || job->step / turns % 2 == 0;
    rank->now_ns = job->now_ns;
    if (turns && job->step % turns == 0)
        assert_true(
            spool_windows_append(rank->windows_path, is_recorded ? job->now_ns : -job->now_ns));
    put_range(job, rank, SPOOL_PUSH, "step", 1);
    put_range(job, rank, SPOOL_START, "prefetch", job->step + 3);
    put_range(job, rank, SPOOL_STOP, NULL, job->step);
    put_range(job, rank, SPOOL_MARK, "batch", 0);
    put(rank, (struct spool_record){SPOOL_ALLOCATION, rank->now_ns,
                                    .allocation = {job->step % 3 ? 4096 : 512, MEMORY_DEVICE}});
    if (is_recorded) {
        put_gpu_work(job, rank);
        put_clock(job, rank, length_ns);
    }
    rank->now_ns = job->now_ns + length_ns - 10000;
    put_messages(job, rank);
    put_collectives(job, rank, job->now_ns + length_ns - 100);
    put_range(job, rank, SPOOL_POP, NULL, 1);
    job->events += is_recorded ? 4 + RECORDING_CHANNELS : 0;
}

int64_t recording_add(struct recording *job, int steps) {
    for (int64_t end = job->step + steps; job->step < end; job->step++) {
        int64_t length_ns = (job->plan.launches + 2) * job->plan.launch_ns + 20000;
        length_ns *= job->step % SLOW_EVERY == SLOW_EVERY - 1 ? 2 : 1;
        for (int i = 0; i < job->plan.ranks; i++)
            put_step(job, &job->ranks[i], length_ns);
        job->now_ns += length_ns;
        if (job->now_ns - job->heartbeat_ns < HEARTBEAT_NS && job->step + 1 < end)
            continue;
        job->heartbeat_ns = job->now_ns;
        for (int i = 0; i < job->plan.ranks; i++) {
            spool_output_put(
                job->ranks[i].recorder,
                &(struct spool_record){SPOOL_HEARTBEAT, job->now_ns, .number = job->now_ns});
            assert_true(spool_output_flush(job->ranks[i].recorder));
            assert_true(spool_output_flush(job->ranks[i].process));
        }
    }
    return job->events;
}

void recording_set_launch_ns(struct recording *job, int64_t ns) {
    job->plan.launch_ns = ns;
}

void recording_free(struct recording *job) {
    for (int i = 0; i < job->plan.ranks; i++) {
        spool_output_free(job->ranks[i].recorder);
        spool_output_free(job->ranks[i].process);
        free(job->ranks[i].windows_path);
    }
    for (int i = 0; i < KERNEL_NAMES; i++)
        free(job->kernel_names[i]);
    free(job->ranks);
    free(job);
}
