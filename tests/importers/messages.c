/* MPI and NCCL operations from Nsight Systems and PyTorch, through an export, and in the reports.
 */
#include "importers/common/messages.h"
#include "importers/nsys/mpi_sizes.h"

#include "tests/importers/help.h"

#define FACTS_OF(id)                                                                               \
    "(SELECT group_concat(name || '=' || value, ' ') FROM attributes WHERE event_id = " id ")"
#define RANGE_FACTS "SELECT name, bytes, " FACTS_OF("r.id") " FROM ranges r ORDER BY start_ns, 1"
#define KERNEL_FACTS "SELECT " FACTS_OF("k.id") " FROM kernels k ORDER BY start_ns"
#define GROUPS                                                                                     \
    "SELECT " FACTS_OF("r.id") " FROM ranges r WHERE name = 'MPI_Barrier' ORDER BY start_ns, rank"
/* The start of each posting event, and that of the call that completes it. */
#define COMPLETIONS                                                                                \
    "WITH c AS (SELECT r.*, correlation, name GLOB 'MPI_[WT]*' AS ends FROM ranges r JOIN event "  \
    "USING (id)) SELECT a.start_ns, b.start_ns FROM c a LEFT JOIN c b ON b.ends AND b.rank = "     \
    "a.rank AND b.correlation = a.correlation WHERE a.name GLOB 'MPI_I*' OR a.name GLOB "          \
    "'started *' ORDER BY 1, 2"

#define WORLD_0 "group=world group_size=4 group_rank=0"
#define NO UNKNOWN

static const char *export_with(void **state, const char *changes) {
    return database_with(state, "nsys_messages.sql", changes);
}

static struct trace *fixture(void **state, const char *changes) {
    return opened(state, export_with(state, changes));
}

#define BARRIERS(rows)                                                                             \
    "WITH b(rank, start, handle) AS (VALUES " rows ") INSERT INTO collective(rank, start, name, "  \
    "handle) SELECT rank, start, 'MPI_Barrier', handle FROM b;"

static void names_a_communicator_alike_on_its_members(void **state) {
    assert_rows(fixture(state, BARRIERS("(0, 10, 10), (2, 10, 20), (0, 20, 11), (2, 20, 21), "
                                        "(0, 30, 13), (2, 30, 23)")),
                GROUPS,
                WORLD_0 ";group=world group_size=4 group_rank=2;"
                        "group=comm 2.0 group_size=2 group_rank=1;"
                        "group=comm 2.0 group_size=2 group_rank=0;"
                        "group=comm 2.0/1 group_size=2 group_rank=1;"
                        "group=comm 2.0/1 group_size=2 group_rank=0");
}

static void tells_apart_the_communicators_of_one_handle(void **state) {
    assert_rows(
        fixture(
            state,
            BARRIERS(
                "(0, 10, 12), (0, 600, 12), (0, 700, 12), (0, 800, 99)") "UPDATE "
                                                                         "MPI_COLLECTIVES_EVENTS "
                                                                         "SET commUid = NULL "
                                                                         "WHERE start = 700"),
        GROUPS,
        "group=world/1 group_size=4 group_rank=0;group=world/2 group_size=4 group_rank=0;;");
}

static void names_communicators_by_their_members(void **state) {
    assert_rows(
        fixture(state, "INSERT INTO MPI_COMMUNICATORS(rank, timestamp, commHandle, parentHandle, "
                       "localRank, size, members) VALUES (0, 5, 14, 10, 1, 2, '2,0'), "
                       "(0, 6, 15, 10, 1, 2, '2,0');" BARRIERS("(0, 10, 14), (0, 20, 15)")),
        GROUPS, "group=2,0 #1 group_size=2 group_rank=1;group=2,0 #2 group_size=2 group_rank=1");
}

static void names_no_communicator_among_several_jobs(void **state) {
    struct trace *trace = fixture(
        state, "INSERT INTO MPI_COMMUNICATORS(rank, timestamp, commHandle, parentHandle, "
               "localRank, size) VALUES (0, 5, 30, 0, 0, 4);" BARRIERS("(0, 10, 10), (2, 10, 20)"));
    assert_rows(trace, GROUPS, ";");
    assert_note(trace, NOTE_INFO, "several MPI jobs");
}

#define MESSAGES                                                                                   \
    "INSERT INTO p2p VALUES (0, 10, 11, 'MPI_Ssend', 11, 3, 0, 5, NULL),"                          \
    "(0, 20, 21, 'MPI_Recv', 10, 4, 2, 6, NULL), (0, 30, 31, 'MPI_Irecv', 10, NULL, -1, 99, 1),"   \
    "(0, 40, 41, 'MPI_Mrecv', NULL, 3, 1, 7, NULL);"

static void reads_messages(void **state) {
    struct trace *trace = fixture(state, MESSAGES);
    assert_rows(trace, RANGE_FACTS,
                "MPI_Ssend|5|group=comm 2.0 group_size=2 group_rank=1 to=0 tag=3;"
                "MPI_Recv|6|" WORLD_0 " from=2 tag=4;MPI_Irecv||" WORLD_0 ";MPI_Mrecv|7|");
    assert_note(trace, NOTE_INFO, "only the size of their buffers");
}

/* Another rank's row comes between the halves. The last two calls have halves that agree. */
#define EXCHANGES                                                                                  \
    "INSERT INTO p2p VALUES (0, 50, 50, 'MPI_Sendrecv', 10, 1, 1, 8, NULL),"                       \
    "(2, 70, 75, 'MPI_Sendrecv', 20, 5, 0, 4, NULL), (0, 50, 55, 'MPI_Sendrecv', 10, 2, 3, 9, "    \
    "NULL), (0, 60, 65, 'MPI_Sendrecv', 10, 5, 2, 4, NULL);"

static void makes_one_event_of_a_sendrecv(void **state) {
    struct trace *trace = fixture(state, EXCHANGES);
    assert_rows(trace, RANGE_FACTS,
                "MPI_Sendrecv|8|" WORLD_0 " to=1 from=3 tag=1 receive_tag=2 receive_bytes=9;"
                "MPI_Sendrecv|4|" WORLD_0 " to=2 from=2 tag=5 receive_tag=5 receive_bytes=4;"
                "MPI_Sendrecv|4|group=world group_size=4 group_rank=2 to=0 from=0 tag=5 "
                "receive_tag=5 receive_bytes=4");
    assert_rows(trace, "SELECT DISTINCT duration_ns FROM ranges", "5");
}

/* Handle 1 is used again, also by another rank; 2 stands for two sends; 3 is freed unseen once. */
static void ties_requests_to_their_completion(void **state) {
    assert_rows(
        fixture(state,
                "WITH s(rank, start, request) AS (VALUES (0, 10, 1), (2, 12, 1), (0, 30, 1), "
                "(0, 32, 2), (0, 34, 2), (0, 50, 3), (0, 52, 3)) INSERT INTO p2p "
                "SELECT rank, start, start + 1, 'MPI_Isend', 10, 0, 1, 8, request FROM s;"
                "INSERT INTO collective VALUES (0, 70, 'MPI_Ibarrier', 10, NULL, NULL, NULL, 1);"
                "INSERT INTO wait VALUES (0, 20, 'MPI_Wait', 1), (0, 40, 'MPI_Waitall', 1),"
                "(2, 40, 'MPI_Wait', 1), (0, 40, 'MPI_Waitall', 2), (0, 40, 'MPI_Waitall', 2),"
                "(0, 60, 'MPI_Wait', 3), (0, 80, 'MPI_Test', 1)"),
        COMPLETIONS, "10|20;12|40;30|40;32|40;34|40;50|;52|60;70|80");
}

#define PERSISTENT                                                                                 \
    "INSERT INTO p2p VALUES (0, 100, 101, 'MPI_Send_init', 10, 6, 1, 17, 5),"                      \
    "(0, 102, 103, 'MPI_Recv_init', 10, 6, 3, 99, 6);"                                             \
    "INSERT INTO wait VALUES (0, 110, 'MPI_Startall', 5), (0, 110, 'MPI_Startall', 6),"            \
    "(0, 120, 'MPI_Wait', 5), (0, 125, 'MPI_Wait', 6), (0, 130, 'MPI_Start', 5),"                  \
    "(0, 140, 'MPI_Wait', 5), (0, 150, 'MPI_Start', 7);"

static void gives_each_start_of_a_persistent_request_a_range(void **state) {
    struct trace *trace = fixture(state, PERSISTENT);
    assert_rows(trace, RANGE_FACTS,
                "MPI_Send_init||;MPI_Recv_init||;MPI_Startall||;"
                "started MPI_Recv_init||" WORLD_0 " from=3 tag=6;"
                "started MPI_Send_init|17|" WORLD_0 " to=1 tag=6;MPI_Wait||;MPI_Wait||;MPI_Start||;"
                "started MPI_Send_init|17|" WORLD_0 " to=1 tag=6;MPI_Wait||;MPI_Start||");
    assert_rows(trace, COMPLETIONS, "110|120;110|125;130|140");
    assert_note(trace, NOTE_INFO, "made outside the recording: 1");
}

/* The totals are those that nsys gave on four ranks, with rank 1 as the root. */
static void finds_the_message_in_a_collectives_totals(void **state) {
    (void)state;
    static const struct {
        const char *name;
        int64_t rank, sent, received, bytes;
    } calls[] = {
        {"MPI_Barrier", 0, NO, NO, NO},
        {"MPI_Bcast", 0, NO, 100, 100},
        {"MPI_Ibcast", 1, 400, 100, 100},
        {"MPI_Bcast", 1, NO, NO, 0},
        {"MPI_Reduce", 0, 100, NO, 100},
        {"MPI_Reduce", 1, 100, 400, 100},
        {"MPI_Gather", 1, NO, 300, 100},
        {"MPI_Scatter", 1, 400, 100, 100},
        {"MPI_Scatter", 1, 300, NO, 100},
        {"MPI_Scatter", 2, NO, 100, 100},
        {"MPI_Allreduce", 0, 400, 400, 100},
        {"MPI_Allreduce", 0, 303, 303, 101},
        {"MPI_Allreduce", 0, 300, 300, NO}, /* 75, or 100 in place */
        {"MPI_Allreduce", 0, 7, 7, NO},
        {"MPI_Ialltoall", 3, 400, 400, 100},
        {"MPI_Reduce_scatter_block", 3, 400, 400, 100},
        {"MPI_Scan", 1, 300, 200, 100},
        {"MPI_Scan", 1, 200, 100, 100},
        {"MPI_Exscan", 3, NO, 300, 100},
        {"MPI_Gatherv", 1, 101, 406, 101},
        {"MPI_Alltoallw", 1, 806, 1004, 806},
        {"MPI_Allgatherv", 1, 404, 406, 101},
        {"MPI_Allgatherv", 1, 303, 305, 101},
        {"MPI_Reduce_scatter", 1, 406, 404, 406},
        {"MPI_Reduce_scatter", 1, 405, 303, NO},
        {"MPI_Neighbor_allgather", 1, 8, 8, NO},
        {"MPI_Scan", 0, INT64_MAX, -1, NO},
        {"MPI_Reduce", 1, INT64_MAX, INT64_MAX, NO},
    };
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        struct mpi_totals totals = {calls[i].sent, calls[i].received, 4, calls[i].rank, 1};
        int64_t bytes = mpi_collective_bytes(mpi_pattern_of(calls[i].name), totals);
        if (bytes != calls[i].bytes)
            test_failed("case %zu, %s: %lld", i, calls[i].name, (long long)bytes);
    }
    assert_true(mpi_collective_bytes(PATTERN_ALL, (struct mpi_totals){NO, NO, 1, 0, NO}) == NO);
}

#define COLLECTIVES                                                                                \
    "INSERT INTO collective VALUES (0, 200, 'MPI_Bcast', 11, 1, 14, 7, NULL),"                     \
    "(0, 210, 'MPI_Allreduce', 10, NULL, 32, 32, NULL),"                                           \
    "(0, 220, 'MPI_Allreduce', 10, NULL, 24, 24, NULL),"                                           \
    "(0, 230, 'MPI_Neighbor_alltoall', 10, NULL, 8, 8, NULL);"

static void counts_the_collectives_of_unclear_size(void **state) {
    struct trace *trace = fixture(state, COLLECTIVES);
    assert_rows(trace, RANGE_FACTS,
                "MPI_Bcast|7|group=comm 2.0 group_size=2 group_rank=1 root=1;"
                "MPI_Allreduce|8|" WORLD_0 ";MPI_Allreduce||" WORLD_0 ";MPI_Neighbor_alltoall||");
    assert_note(trace, NOTE_INFO, "MPI_IN_PLACE and the communicator: 2");
}

static void survives_any_number_in_the_tables(void **state) {
    const char *changes =
        "CREATE TEMP TABLE n(v); INSERT INTO n VALUES (NULL), (-1), (0), (10), (1 << 31),"
        "(9223372036854775807), (-9223372036854775807);"
        "INSERT INTO MPI_COMMUNICATORS SELECT 0, a.v, a.v, b.v, c.v, b.v, 1, c.v, a.v, 1 "
        "FROM n a, n b, n c;"
        "INSERT INTO collective SELECT 0, 300, 'MPI_Scan', a.v, b.v, b.v, c.v, c.v "
        "FROM n a, n b, n c;"
        "INSERT INTO p2p SELECT 0, a.v, b.v, 'MPI_Isend', c.v, a.v, b.v, c.v, a.v FROM n a, n b, n "
        "c;"
        "INSERT INTO wait SELECT 0, a.v, 'MPI_Start', b.v FROM n a, n b";
    assert_rows(fixture(state, changes), "SELECT count(*) FROM ranges WHERE name = 'MPI_Scan'",
                "343");
}

/* A blob with one payload. Numbers are hexadecimal, with the lowest byte first. */
#define BLOB(schema, size, payload)                                                                \
    "x'0100000000000000" schema "00000100000000" size "000000000000002000000000000000" payload "'"
#define HASH "EFCDAB0000000000"
#define BYTES_100 "6400000000000000"
#define NCCL_RANGE(start, name, blob)                                                              \
    "INSERT INTO NVTX_EVENTS VALUES (" start ", " start " + 1, 59, '" name                         \
    "', 100 << 24 | 100, 1, " blob ");"
#define NCCL_DOMAIN_ROW                                                                            \
    "INSERT INTO NVTX_EVENTS VALUES (0, NULL, 75, 'NCCL', 100 << 24 | 100, 1, NULL);"
#define SEND_BLOB BLOB("09", "18", HASH BYTES_100 "030000001A1A1A1A")
#define DESTROY_BLOB BLOB("02", "18", HASH "04000000020000000000000000000000")
#define NCCL_CALLS                                                                                 \
    NCCL_DOMAIN_ROW NCCL_RANGE("300", "ncclSend", SEND_BLOB)                                       \
        NCCL_RANGE("310", "ncclCommDestroy", DESTROY_BLOB)
#define NCCL_GROUP "group=0000000000abcdef group_size=4 group_rank=2"

static void reads_nccl_payloads_from_an_export(void **state) {
    struct trace *trace = fixture(state, NCCL_CALLS);
    assert_rows(trace, RANGE_FACTS,
                "ncclSend|100|" NCCL_GROUP " to=3;ncclCommDestroy||" NCCL_GROUP);
    assert_rows(trace, "SELECT count(*) FROM notes WHERE text LIKE '%--include-blobs%'", "0");
    assert_rows(fixture(state, NCCL_CALLS "UPDATE NVTX_EVENTS SET text = 'own' WHERE start = 0"),
                RANGE_FACTS, "ncclSend||;ncclCommDestroy||");
}

static void passes_over_a_damaged_blob(void **state) {
    assert_rows(fixture(state, NCCL_DOMAIN_ROW NCCL_RANGE("1", "short", BLOB("09", "18", HASH))
                                   NCCL_RANGE("2", "empty", "x''") NCCL_RANGE("3", "text", "'a'")),
                RANGE_FACTS, "short||;empty||;text||");
}

static void says_how_to_get_nccl_sizes(void **state) {
    assert_note(fixture(state, NCCL_DOMAIN_ROW NCCL_RANGE("1", "ncclSend", "NULL")), NOTE_INFO,
                "--include-blobs");
}

struct decoder {
    struct nccl_groups groups;
    struct writer *writer;
    struct message message;
};

/* A 64-bit field is two of the `count` ints. */
static int64_t decode(struct decoder *decoder, uint64_t schema, const int32_t *ints, size_t count) {
    return nccl_read_payload(&decoder->groups, decoder->writer, 0x1000000 + schema, ints,
                             count * sizeof *ints, &decoder->message);
}
#define DECODE(decoder, schema, ...)                                                               \
    decode(decoder, schema, (const int32_t[]){__VA_ARGS__},                                        \
           sizeof(const int32_t[]){__VA_ARGS__} / sizeof(int32_t))

static void free_decoder(struct decoder *decoder) {
    nccl_groups_free(&decoder->groups);
    writer_free(decoder->writer);
}

static void decodes_nccl_operations(void **state) {
    (void)state;
    struct decoder decoder = {.writer = writer_new(NULL)};
    const struct message *message = &decoder.message;
    assert_int_equal(DECODE(&decoder, 4, 10, 0, 100, 0), 100); /* AllGather */
    assert_string_equal(message->group, "000000000000000a");
    assert_int_equal(DECODE(&decoder, 5, 10, 0, 100, 0, 2, -1), 100); /* AllReduce */
    assert_true(message->root == UNKNOWN && message->group_size == UNKNOWN);
    assert_int_equal(DECODE(&decoder, 8, 10, 0, 100, 0, 1, 2), 100); /* Reduce */
    assert_int_equal(message->root, 1);
    assert_int_equal(DECODE(&decoder, 10, 100, 0, 3, -1), 100); /* Recv before 2.25 */
    assert_true(message->from == 3 && !message->group);
    assert_int_equal(DECODE(&decoder, 16, 0, 0, 100, 0), 100); /* AlltoAll on no communicator */
    assert_null(message->group);
    assert_true(DECODE(&decoder, 5, 10, 0, 100) == UNKNOWN);
    assert_true(DECODE(&decoder, 4, 10, 0, 0, -1) == UNKNOWN);
    assert_true(DECODE(&decoder, 99, 10, 0, 100, 0) == UNKNOWN);
    free_decoder(&decoder);
}

static void assert_place(struct decoder *decoder, int32_t hash, int64_t size, int64_t rank) {
    DECODE(decoder, 4, hash, 0, 100, 0);
    assert_int_equal(decoder->message.group_size, size);
    assert_int_equal(decoder->message.group_rank, rank);
}

static void learns_the_places_in_nccl_groups(void **state) {
    (void)state;
    struct decoder decoder = {.writer = writer_new(NULL)};
    DECODE(&decoder, 11, 1, 0, 8, 5, 0, 0); /* InitRankConfig */
    assert_place(&decoder, 1, 8, 5);
    DECODE(&decoder, 13, 2, 0, 1, 0, 4, 3, 0, 0, 0, 0); /* Split */
    assert_place(&decoder, 2, 4, 3);
    DECODE(&decoder, 15, 3, 0, 7, 4, 0, 1); /* Shrink */
    assert_place(&decoder, 3, 7, 4);
    DECODE(&decoder, 1, 4, 0, 2, 0); /* InitAll */
    assert_place(&decoder, 4, 2, UNKNOWN);
    DECODE(&decoder, 0, 1, 0, 8, 6, 1, 0); /* a second rank of the first group */
    assert_place(&decoder, 1, 8, UNKNOWN);
    DECODE(&decoder, 13, 5, 0, 4, 1, 0); /* Split before 2.25 */
    assert_place(&decoder, 5, UNKNOWN, UNKNOWN);
    free_decoder(&decoder);
}

#define PYTORCH "tests/fuzz/corpus/json/pytorch-nccl.json"
#define WORLD_5 "group=world group_size=8 group_rank=5"
#define ODD_RANKS "group=3@1 group_size=4 group_rank=2"

static void reads_pytorchs_collectives(void **state) {
    NEEDS_JSON();
    assert_rows(opened(state, in_source(state, PYTORCH)), KERNEL_FACTS,
                "operation=ncclAllReduce bytes=40 " WORLD_5 ";"
                "operation=ncclAllGather bytes=20 " ODD_RANKS ";"
                "operation=ncclReduceScatter bytes=80 " ODD_RANKS ";"
                "operation=ncclAlltoAll bytes=10 " ODD_RANKS ";"
                "operation=ncclAlltoAll " ODD_RANKS ";"
                "operation=ncclSend bytes=24 " ODD_RANKS " to=3;"
                "operation=ncclRecv " ODD_RANKS " from=0;"
                "operation=ncclAllReduce " WORLD_5 ";"
                "operation=ncclBroadcast group=3@0 group_size=64;;;");
}

static struct trace *reimported(void **state, const char *run) {
    return opened(state, file_from(state, "\"$CUVIEW\" export '%s' -o -", run));
}

static void keeps_it_all_through_an_export(void **state) {
    NEEDS_JSON();
    const char *mpi = export_with(state, MESSAGES EXCHANGES PERSISTENT COLLECTIVES NCCL_CALLS);
    assert_same_rows(opened(state, mpi), reimported(state, mpi), RANGE_FACTS);
    assert_same_rows(opened(state, mpi), reimported(state, mpi), COMPLETIONS);
    const char *pytorch = in_source(state, PYTORCH);
    assert_same_rows(opened(state, pytorch), reimported(state, pytorch), KERNEL_FACTS);
}

static void assert_report(const char *run, const char *report, const char *expected) {
    struct outcome outcome = run_shell("\"$CUVIEW\" stats -r %s --format csv '%s'", report, run);
    assert_int_equal(outcome.status, 0);
    assert_string_equal(outcome.out, expected);
    outcome_free(&outcome);
}

static void sums_up_calls_and_sizes(void **state) {
    const char *run = export_with(
        state,
        "INSERT INTO p2p VALUES (0, 10, 20, 'MPI_Send', 10, 0, 1, 10, NULL),"
        "(2, 10, 40, 'MPI_Send', 20, 0, 1, 30, NULL), (0, 50, 57, 'MPI_Send_init', 10, 0, 1, "
        "5, 1); INSERT INTO wait VALUES (0, 60, 'MPI_Start', 1), (0, 62, 'MPI_Start', 1), "
        "(0, 64, 'MPI_Start', 1);" NCCL_CALLS);
    assert_report(run, "mpi_event_sum",
                  "Time (%),Total Time (ns),Instances,Avg (ns),Med (ns),Min (ns),Max (ns),"
                  "StdDev (ns),Source,Name\n"
                  "80.0,40,2,20.0,20.0,10,30,14.1,p2p,MPI_Send\n"
                  "14.0,7,1,7.0,7.0,7,7,0.0,p2p,MPI_Send_init\n"
                  "6.0,3,3,1.0,1.0,1,1,0.0,start-wait,MPI_Start\n");
    assert_report(run, "mpi_msg_size_sum",
                  "Total Message Volume,Instances,Avg,Med,Min,Max,StdDev,Source,Name\n"
                  "15,3,5.0,5.0,5,5,0.0,p2p,started MPI_Send_init\n"
                  "40,2,20.0,20.0,10,30,14.1,p2p,MPI_Send\n");
    assert_report(run, "cuda_gpu_mem_size_sum",
                  "Total (MB),Count,Avg (MB),Med (MB),Min (MB),Max (MB),StdDev (MB),Operation\n");
}

static void agrees_with_nsys_on_a_real_job(void **state) {
    char *run = reference_path("apps/halo-late.sqlite");
    char *path = reference_path("apps/halo-late.mpi_event_sum.csv"), *csv = read_file(path, NULL);
    assert_report(run, "mpi_event_sum", csv);
    assert_rows(
        opened(state, run),
        "SELECT name, bytes, count(*), count(correlation) FROM ranges JOIN event USING (id) "
        "WHERE bytes > 0 GROUP BY 1, 2",
        "MPI_Allreduce|8|240|0;MPI_Isend|262144|240|240");
    free(csv);
    free(path);
    free(run);
}

static void reads_the_sizes_of_a_real_pytorch_trace(void **state) {
    NEEDS_JSON();
    char *run = reference_path("public/kineto-hta_nccl_sizes.json.gz");
    assert_rows(opened(state, run),
                "SELECT count(*), sum(value) FROM attributes WHERE name = 'bytes'", "21|307323096");
    free(run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(names_a_communicator_alike_on_its_members),
        TEST(tells_apart_the_communicators_of_one_handle),
        TEST(names_communicators_by_their_members),
        TEST(names_no_communicator_among_several_jobs),
        TEST(reads_messages),
        TEST(makes_one_event_of_a_sendrecv),
        TEST(ties_requests_to_their_completion),
        TEST(gives_each_start_of_a_persistent_request_a_range),
        TEST(finds_the_message_in_a_collectives_totals),
        TEST(counts_the_collectives_of_unclear_size),
        TEST(survives_any_number_in_the_tables),
        TEST(reads_nccl_payloads_from_an_export),
        TEST(passes_over_a_damaged_blob),
        TEST(says_how_to_get_nccl_sizes),
        TEST(decodes_nccl_operations),
        TEST(learns_the_places_in_nccl_groups),
        TEST(reads_pytorchs_collectives),
        TEST(keeps_it_all_through_an_export),
        TEST(sums_up_calls_and_sizes),
        TEST(agrees_with_nsys_on_a_real_job),
        TEST(reads_the_sizes_of_a_real_pytorch_trace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
