#include "tests/support/job.h"

#include "base/array.h"
#include "base/text.h"
#include "trace/message.h"

enum {
    SET_UP_NS = 50000000,
    CALL_NS = 1000,
};

/* By the true clock. */
struct step_times {
    int64_t start_ns, post_ns, received_ns, last_ns; /* the last is the same for all ranks */
};

struct rank {
    const struct job *job;
    struct writer *writer;
    int number;
    uint32_t calls, mpi, ranges, stream;
    int64_t correlation;
};

static bool is_on_second_host(int rank) {
    return rank / JOB_RANKS_A_HOST == 1;
}

static int64_t extra_ns(const struct job *job, int rank, int step) {
    return job->extra_ns ? job->extra_ns(rank, step) : 0;
}

static int64_t post_ns(const struct job *job, int rank, int step, int64_t start_ns) {
    return start_ns + JOB_WORK_NS + extra_ns(job, rank, step) +
           (int64_t)(rank * 7 + step * 3) % 11 * 100;
}

static int64_t received_ns(const struct job *job, int rank, int step, int64_t start_ns) {
    int sender = (rank + job->ranks - 1) % job->ranks;
    bool is_slow = is_on_second_host(rank) || is_on_second_host(sender);
    int64_t sent_ns = post_ns(job, sender, step, start_ns) + CALL_NS;
    return max_i64(sent_ns, post_ns(job, rank, step, start_ns) + 2 * CALL_NS) + JOB_TRANSFER_NS +
           (is_slow ? job->slower_transfer_ns : 0);
}

static void add(const struct rank *rank, struct event_type type, struct new_event event,
                const struct message *message) {
    struct attribute attributes[MESSAGE_ATTRIBUTES];
    int64_t ahead_ns = is_on_second_host(rank->number) ? rank->job->clock_ahead_ns : 0;
    event.type = writer_type(rank->writer, &type);
    event.start_ns += ahead_ns;
    event.end_ns += ahead_ns;
    if (message)
        event.attributes =
            writer_attributes(rank->writer, attributes, message_to_attributes(message, attributes));
    writer_event(rank->writer, &event);
}

static struct event_type type_of(enum event_kind kind, enum event_style style, const char *name) {
    struct event_type type = event_type_of(kind, name);
    type.style = style;
    return type;
}

static void add_mpi(const struct rank *rank, const char *name, int64_t start_ns, int64_t end_ns,
                    int64_t bytes, const struct message *message) {
    add(rank, type_of(EVENT_RANGE, RANGE_MPI, name),
        (struct new_event){rank->mpi, 0, start_ns, end_ns, rank->correlation, bytes}, message);
}

static void add_work(struct rank *rank, int step, int64_t start_ns) {
    int64_t end_ns = start_ns + JOB_WORK_NS, extra = extra_ns(rank->job, rank->number, step);
    if (extra)
        add(rank, type_of(EVENT_RANGE, RANGE_PUSH_POP, "rebuild"),
            (struct new_event){rank->ranges, 0, end_ns, end_ns + extra, UNKNOWN, UNKNOWN}, NULL);
    if (rank->job->has_no_gpu)
        return;
    add(rank, type_of(EVENT_API, API_RUNTIME, "cudaLaunchKernel"),
        (struct new_event){rank->calls, 0, start_ns, start_ns + CALL_NS, ++rank->correlation},
        NULL);
    add(rank, event_type_of(EVENT_KERNEL, "relax"),
        (struct new_event){rank->stream, 0, start_ns + CALL_NS, end_ns - CALL_NS, rank->correlation,
                           UNKNOWN},
        NULL);
    add(rank, type_of(EVENT_API, API_RUNTIME, "cudaDeviceSynchronize"),
        (struct new_event){rank->calls, 0, start_ns + CALL_NS, end_ns, ++rank->correlation}, NULL);
}

static void add_communication(struct rank *rank, const struct step_times *times) {
    int ranks = rank->job->ranks;
    struct message world = message_unknown();
    world.group = WORLD_GROUP;
    world.group_size = ranks;
    world.group_rank = rank->number;
    struct message in = world, out = world;
    in.from = (rank->number + ranks - 1) % ranks;
    out.to = (rank->number + 1) % ranks;
    in.tag = out.tag = 0;
    int64_t at = times->post_ns;
    rank->correlation++;
    add_mpi(rank, "MPI_Irecv", at, at + CALL_NS, JOB_MESSAGE_BYTES, &in);
    add_mpi(rank, "MPI_Isend", at + CALL_NS, at + 2 * CALL_NS, JOB_MESSAGE_BYTES, &out);
    add_mpi(rank, "MPI_Waitall", at + 2 * CALL_NS, times->received_ns, UNKNOWN, NULL);
    rank->correlation++;
    add_mpi(rank, "MPI_Allreduce", times->received_ns, times->last_ns + JOB_REDUCTION_NS, 8,
            &world);
}

static struct rank begin_rank(const struct job *job, int number, struct writer *writer) {
    uint32_t process = writer_process(writer, 1000 + number);
    uint32_t thread = writer_thread(writer, process, 1000 + number);
    char *host = xasprintf("node%d", number / JOB_RANKS_A_HOST);
    writer_edit_process(writer, process)->rank = number;
    writer_edit_process(writer, process)->host = writer_text(writer, host);
    free(host);
    struct rank rank = {job,
                        writer,
                        number,
                        writer_host_lane(writer, LANE_API, process, thread, NULL),
                        writer_host_lane(writer, LANE_SPANS, process, thread, MPI_LANE),
                        writer_host_lane(writer, LANE_RANGES, process, thread, NULL)};
    if (!job->has_no_gpu)
        rank.stream = writer_device_lane(writer, LANE_STREAM, process,
                                         writer_device(writer, number), 1, 7, NULL);
    add_mpi(&rank, "MPI_Init", SET_UP_NS / 2, SET_UP_NS - CALL_NS, UNKNOWN, NULL);
    return rank;
}

void job_write(const struct job *job, int first, int end, struct writer *writer) {
    ARRAY(struct step_times) steps = {0};
    int64_t start_ns = SET_UP_NS;
    for (int step = 0; step < job->steps; step++) {
        int64_t last_ns = 0;
        for (int rank = 0; rank < job->ranks; rank++)
            last_ns = max_i64(last_ns, received_ns(job, rank, step, start_ns));
        array_push(&steps, (struct step_times){start_ns, .last_ns = last_ns});
        start_ns = last_ns + JOB_REDUCTION_NS + CALL_NS;
    }
    writer_set_origin(writer, 0);
    writer_run(writer)->wall_ns = start_ns + SET_UP_NS;
    for (int number = first; number < end; number++) {
        struct rank rank = begin_rank(job, number, writer);
        for (int step = 0; step < job->steps; step++) {
            struct step_times *times = &steps.items[step];
            times->post_ns = post_ns(job, number, step, times->start_ns);
            times->received_ns = received_ns(job, number, step, times->start_ns);
            add_work(&rank, step, times->start_ns);
            add_communication(&rank, times);
        }
    }
    array_free(&steps);
}
