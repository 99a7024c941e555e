/* NVTX's and NCCL's payloads, and the numbers of operations that follow a gap in the recording. */
#include "capture/inject/output.h"

#include "tests/capture/harness.h"

#include <sys/stat.h>
#include <unistd.h>

#define FACTS "(select group_concat(name || '=' || value, ' ') from attributes where event_id = id)"
#define NUMBER "(select value from attributes where event_id = id and name = 'number')"
#define GROUP "group=feed0000c0ffee01 group_size=4 group_rank=1"

static void need_double(void) {
    skip_unless(succeeds("nccl-double"), "NVTX's payload extension");
}

static void nccl_ranges_have_their_messages(void **state) {
    (void)state;
    need_double();
    expect_command(RECORD "nccl-double", 0, NULL);
    expect_answer("run.db",
                  "select name, bytes, " FACTS " from ranges where domain = 'NCCL' "
                  "and ifnull(bytes % 100, 5) = 5 order by start_ns",
                  "ncclCommInitRank,," GROUP ";ncclAllReduce,105," GROUP ";ncclBroadcast,205," GROUP
                  " root=3;ncclSend,305," GROUP " to=2;ncclRecv,405," GROUP " from=0");
    expect_answer("run.db", "select count(*) from attributes where name = 'number'", "0");
}

static void plain_payloads_are_attributes(void **state) {
    (void)state;
    need_double();
    expect_command(RECORD "nccl-double", 0, NULL);
    expect_answer("run.db",
                  "select name, " FACTS " from (select id, name from ranges union all "
                  "select id, name from marks) where name in ('integer', 'bare', 'real', 'large') "
                  "order by 1",
                  "bare,;integer,payload=-7 category=3;large,payload=1099511627776;"
                  "real,payload=0.5");
}

static void each_window_numbers_its_first_operations(void **state) {
    (void)state;
    need_double();
    expect_command(RECORD "--nvtx-range wanted nccl-double", 0, NULL);
    expect_answer("run.db",
                  "select bytes, " NUMBER " from ranges where domain = 'NCCL' order by start_ns",
                  "102,4;202,;302,2;402,2;103,;203,;303,;403,;105,10;205,;305,5;405,5");
    expect_answer("run.db", "select count(*) from attributes where name = 'group_size'", "12");
}

static int64_t start_ns; /* of a made-up program */

static struct spool_output *begin_spool(void) {
    start_ns = spool_now();
    mkdir("run.db.spool", 0700);
    struct spool_output *output = spool_output_create("run.db.spool/recorder");
    assert_non_null(output);
    spool_output_put(output, &(struct spool_record){SPOOL_RUN, start_ns, .number = getpid()});
    spool_output_put(output, &(struct spool_record){SPOOL_EXIT, start_ns + 1000});
    assert_true(spool_output_flush(output));
    spool_output_free(output);
    output = spool_output_create("run.db.spool/process-1");
    assert_non_null(output);
    return output;
}

static void end_spool(struct spool_output *output) {
    assert_true(spool_output_flush(output));
    spool_output_free(output);
}

static struct spool_record call_at(int64_t time_ns, const char *name, enum spool_role role) {
    struct spool_record call = spool_mpi_call(name, 1);
    call.time_ns = start_ns + time_ns;
    call.text[1] = "world";
    call.mpi.role = role;
    call.mpi.to = call.mpi.tag = role == SPOOL_AS_SEND ? 1 : -1;
    call.mpi.from = call.mpi.receive_tag = role == SPOOL_AS_RECEIVE ? 1 : -1;
    return call;
}

static void put_three_calls(struct spool_output *output, int64_t time_ns) {
    const struct spool_record calls[] = {
        call_at(time_ns, "MPI_Barrier", SPOOL_AS_COLLECTIVE),
        call_at(time_ns + 1, "MPI_Send", SPOOL_AS_SEND),
        call_at(time_ns + 2, "MPI_Recv", SPOOL_AS_RECEIVE),
    };
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        spool_output_put(output, &calls[i]);
}

static void dropped_records_lose_the_numbers(void **state) {
    (void)state;
    struct spool_output *output = begin_spool();
    put_three_calls(output, 10);
    struct spool_record loss =
        spool_lost(LOSS_QUEUE, (struct spool_losses){1, start_ns + 20, start_ns + 20});
    spool_output_put(output, &loss);
    put_three_calls(output, 30);
    end_spool(output);
    expect_answer("run.db", "select ifnull(" NUMBER ", 'none') from ranges order by start_ns",
                  "none;none;none;-1;-1;-1");
}

static void freed_wildcard_loses_the_numbers_of_receives(void **state) {
    (void)state;
    struct spool_output *output = begin_spool();
    struct spool_record post = call_at(10, "MPI_Irecv", SPOOL_AS_RECEIVE);
    post.mpi.receive_tag = -1;
    post.mpi.has_wildcard = post.mpi.request = 1;
    spool_output_put(output, &post);
    spool_output_put(output, &(struct spool_record){SPOOL_MPI_REQUEST, start_ns + 20,
                                                    .request = {SPOOL_FREED, 1, .from = -1}});
    put_three_calls(output, 30);
    end_spool(output);
    expect_answer("run.db", "select " FACTS " from ranges order by start_ns",
                  "group=world;group=world;group=world to=1 tag=1;"
                  "group=world from=1 tag=1 number=-1");
    expect_answer("run.db", "select count(*) from notes where text like '%wildcard%: 1'", "1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(nccl_ranges_have_their_messages),
        IN_FOLDER(plain_payloads_are_attributes),
        IN_FOLDER(each_window_numbers_its_first_operations),
        IN_FOLDER(dropped_records_lose_the_numbers),
        IN_FOLDER(freed_wildcard_loses_the_numbers_of_receives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
