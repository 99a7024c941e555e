/* The importer of Nsight Systems exports. */
#include "tests/importers/help.h"

#define EVENTS_OF_KIND                                                                             \
    "SELECT n.text, start_ns, duration_ns, value, link IS NOT NULL FROM event e JOIN type t ON "   \
    "t.id = e.type JOIN name n ON n.id = t.name WHERE t.kind "

#define EXPORTED_WITH(key, value)                                                                  \
    "INSERT INTO META_DATA_EXPORT VALUES ('EXPORT_PARAM_" key "', '" value "');"
#define CAPTURED_WITH(key, value) "INSERT INTO META_DATA_CAPTURE VALUES ('" key "', '" value "');"
#define DIAGNOSED(severity, text) "INSERT INTO DIAGNOSTIC_EVENT VALUES (" severity ", '" text "');"

static struct trace *fixture(void **state, const char *changes) {
    return opened(state, database_with(state, "nsys.sql", changes));
}

static void describes_the_run(void **state) {
    struct trace *trace = fixture(state, "");
    assert_rows(trace,
                "SELECT tool, tool_version, command, driver, start_utc_ns, wall_ns, "
                "wall_is_guessed FROM run",
                "Nsight Systems|2026.1.0.0|mpirun ./jacobi|580.1.2|1700000000000000000|10000|0");
    assert_rows(trace, "SELECT pid, rank, name, host FROM process ORDER BY pid",
                "100|0|./jacobi|node01;200|1|./jacobi|node01");
    assert_rows(trace, "SELECT tid, name, is_helper FROM threads ORDER BY tid",
                "100|driver|0;101|CUPTI worker thread|1;200||0");
}

static void links_by_process_and_correlation(void **state) {
    assert_rows(
        fixture(state, ""),
        "SELECT k.pid, k.start_ns, k.duration_ns, c.versioned_name, c.api, c.result "
        "FROM kernels k JOIN api_calls c ON c.id = k.call_id ORDER BY 1",
        "100|1300|400|cudaLaunchKernel_v7000|runtime|0;200|2200|700|cuLaunchKernel|driver|701");
}

static void counts_a_call_with_a_backtrace_once(void **state) {
    assert_rows(fixture(state, ""),
                "SELECT count(*), sum(duration_ns) FROM api_calls WHERE name = 'cudaLaunchKernel'",
                "1|100");
}

static void keeps_launch_shapes(void **state) {
    assert_rows(fixture(state, ""),
                "SELECT mangled_name, grid_x, grid_y, block_x, cluster_x, registers, "
                "static_shared_bytes, dynamic_shared_bytes, local_bytes FROM kernels ORDER BY pid",
                "_Z4axpyIfEvPT_|64|2|128|2|24|16|2048|;_Z4axpyIfEvPT_|64|2|128||24|16|2048|");
}

static void finds_the_gpu_that_each_process_called_0(void **state) {
    const char *sql = "SELECT k.pid, d.ordinal, d.name, d.multiprocessors FROM kernels k "
                      "JOIN device d ON d.id = k.device_id ORDER BY 1";
    assert_rows(fixture(state, ""), sql, "100|2|Large GPU|132;200|1|Small GPU|40");
    assert_rows(fixture(state, "DROP TABLE TARGET_INFO_CUDA_DEVICE;"
                               "UPDATE TARGET_INFO_GPU SET cuDevice = 2 - id"),
                sql, "100|0|Large GPU|132;200|0|Large GPU|132");
}

static void names_streams_and_unified_memory(void **state) {
    struct trace *trace = fixture(state, "");
    assert_rows(
        trace,
        "SELECT DISTINCT stream, name, is_default_stream FROM lane WHERE kind = 8 ORDER BY 1",
        "|Unified memory|0;7||1;13|halo|0");
    assert_rows(
        trace, "SELECT name, bytes, source_memory FROM memcpys ORDER BY start_ns",
        "[CUDA memcpy Peer-to-Peer]|4096|device;[CUDA memcpy Unified Host-to-Device]|65536|");
    assert_rows(trace, "SELECT duration_ns, graph FROM graphs", "200|3");
    assert_rows(trace, "SELECT start_ns, duration_ns, value FROM counters ORDER BY 1",
                "500|400|100;900|9100|70");
}

static void keeps_event_records_waits_and_faults(void **state) {
    assert_rows(fixture(state, ""), EVENTS_OF_KIND ">= 14 ORDER BY 2",
                "[CUDA event record]|3000|0|1|1;[CUDA stream wait]|3102|6|1|1;"
                "[GPU page faults]|4190|70|6|0;[CPU page fault]|4700|0|1|0");
}

static void reads_every_kind_of_range(void **state) {
    struct trace *trace = fixture(state, "");
    assert_rows(trace,
                "SELECT name, style, duration_ns, bytes, domain, location FROM ranges "
                "ORDER BY start_ns",
                "step|push/pop|250|||;registered|start/end|500||physics|;"
                "Compute Construct|openacc|900|||jacobi.c:42;"
                "Enqueue Upload|openacc|30|512||jacobi.c:42;MPI_Sendrecv|mpi|400|128||;"
                "MPI_Waitall|mpi|100|||;MPI_Allreduce|mpi|300|||;cublasSgemm_v2|operator|100|||;"
                "open|push/pop|1000|||");
    assert_rows(trace, "SELECT name, start_ns FROM marks", "halfway|3050");
}

static void reads_mpi_as_old_exports_held_it(void **state) {
    struct trace *trace =
        fixture(state, "DROP TABLE MPI_RANKS; UPDATE NVTX_EVENTS SET text = 'MPI' WHERE eventType "
                       "= 75; UPDATE NVTX_EVENTS SET text = 'MPI Rank 5' WHERE eventType = 39");
    assert_rows(trace, "SELECT style FROM ranges WHERE name = 'registered'", "mpi");
    assert_rows(trace, "SELECT rank FROM process ORDER BY pid", "5;");
}

static void pairs_context_switches(void **state) {
    const char *sql = "SELECT name, start_ns, duration_ns, cpu FROM thread_states ORDER BY 2";
    assert_rows(fixture(state, ""), sql,
                "running|100|200|3;sleeping|300|50|;running|350|50|4;preempted|400|20|;"
                "running|420|80|4;off CPU|500|10|;running|510|90|4");
    assert_rows(fixture(state, "ALTER TABLE SCHED_EVENTS DROP COLUMN threadState"),
                "SELECT name, sum(duration_ns) FROM thread_states GROUP BY 1",
                "off CPU|80;running|420");
}

static void names_samples_for_their_leaf(void **state) {
    const char *sql = "SELECT name, module, start_ns, cpu_ns FROM samples ORDER BY start_ns";
    assert_rows(fixture(state, ""), sql, "main|libm.so.6|150|500;[libm.so.6]|libm.so.6|250|500");
    /* A period in processor cycles is no time. */
    struct trace *by_cycles = fixture(state, "DELETE FROM DIAGNOSTIC_EVENT");
    assert_rows(by_cycles, "SELECT DISTINCT cpu_ns FROM samples", "100");
    assert_note(by_cycles, NOTE_INFO, "median gap");
}

static void warns_only_of_what_matters(void **state) {
    struct trace *trace = fixture(state, "");
    assert_note(trace, NOTE_WARNING, "Not all CUDA events");
    assert_note(trace, NOTE_WARNING, "impossible start or end");
    assert_rows(trace, "SELECT text LIKE '%2 %' FROM note WHERE text LIKE '%impossible%'", "1");
    assert_int_equal(count_warnings(trace), 2);
    assert_int_equal(
        count_warnings(opened(state, in_source(state, "tests/data/features.sqlite.gz"))), 0);
}

static void spans_the_events_where_the_length_is_missing(void **state) {
    assert_rows(fixture(state, "DROP TABLE ANALYSIS_DETAILS; DELETE FROM NVTX_EVENTS"),
                "SELECT start_utc_ns, wall_ns, wall_is_guessed FROM run",
                "1700000000000000020|7180|1");
}

static void undoes_a_shift_of_all_times(void **state) {
    assert_rows(fixture(state, "UPDATE META_DATA_EXPORT SET value = '20' WHERE value = '0'"),
                "SELECT min(start_ns), (SELECT wall_ns FROM run) FROM kernels", "1280|10000");
}

static void places_a_shifted_rank_where_it_was_put(void **state) {
    struct trace *trace =
        fixture(state, "UPDATE META_DATA_EXPORT SET value = '20' WHERE value = '0';" EXPORTED_WITH(
                           "TIME_SHIFT", "20"));
    assert_rows(trace, "SELECT start_utc_ns + min(start_ns) FROM kernels, run",
                "1700000000000001300");
}

static void reports_the_times_that_were_not_exported(void **state) {
    assert_lacks(fixture(state, EXPORTED_WITH("TIMES_TO_EXPORT", "[6000,6200]")),
                 NOTE_TIME_NOT_RECORDED, "|0|6000;|6200|10000");
    assert_lacks(
        fixture(state,
                EXPORTED_WITH("TIMES_TO_EXPORT",
                              "[700,9223372036854775807| |-9223372036854775808,300] [100,200]")),
        NOTE_TIME_NOT_RECORDED, "|300|700");
    assert_lacks(
        fixture(state, "UPDATE META_DATA_EXPORT SET value = '20' WHERE value = '0';" EXPORTED_WITH(
                           "TIMES_TO_EXPORT", "[520,99999]")),
        NOTE_TIME_NOT_RECORDED, "|0|500");
    assert_lacks(fixture(state, EXPORTED_WITH("TIMES_TO_EXPORT", "")), NOTE_TIME_NOT_RECORDED, "");
}

static void knows_a_recording_of_a_part_of_the_program(void **state) {
    const struct {
        const char *changes;
        bool is_part;
    } cases[] = {
        {CAPTURED_WITH("START_TRIGGER", "Immediate"), false},
        {CAPTURED_WITH("START_TRIGGER", "Manual"), true},
        {DIAGNOSED("1",
                   "Profiling started due to cudaProfilerStart API invoked in the application."),
         true},
        {"UPDATE ANALYSIS_DETAILS SET duration = 2000200000;" CAPTURED_WITH("RUN_DURATION_MS",
                                                                            "2000"),
         true},
        {"UPDATE ANALYSIS_DETAILS SET duration = 1999200000;" CAPTURED_WITH("RUN_DURATION_MS",
                                                                            "2000"),
         false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(trace_run(fixture(state, cases[i].changes))->wall_is_guessed,
                         cases[i].is_part);
}

static void counts_the_records_that_were_dropped(void **state) {
    assert_lacks(fixture(state, ""), NOTE_RECORDS_DROPPED, "");
    struct trace *trace = fixture(
        state,
        DIAGNOSED("2", "Number of incomplete CUPTI events dropped: 4.")
            DIAGNOSED("2", "Number of incomplete CUPTI events dropped: 4.")
                DIAGNOSED("3", "CUPTI dropped 30 records. Some CUPTI events might be missing."));
    assert_lacks(trace, NOTE_RECORDS_DROPPED, "38||");
    assert_int_equal(trace_run(trace)->dropped_records, 38);
    assert_lacks(fixture(state, DIAGNOSED("2", "Cannot allocate CUPTI buffer.")),
                 NOTE_RECORDS_DROPPED, "||");
}

static struct trace *without_events(void **state, const char *changes) {
    char *sql =
        xasprintf("CREATE TABLE StringIds(id, value); CREATE TABLE META_DATA_CAPTURE(name, value);"
                  "CREATE TABLE META_DATA_EXPORT(name, value);"
                  "CREATE TABLE DIAGNOSTIC_EVENT(severity, text); %s",
                  changes);
    const char *path = database_with(state, NULL, sql);
    free(sql);
    return opened(state, path);
}

static void says_why_it_has_no_gpu_work(void **state) {
    assert_int_equal(
        count_warnings(without_events(state, CAPTURED_WITH("CAPTURE_EVENT_TYPE", "Cuda"))), 0);
    assert_lacks(without_events(state, CAPTURED_WITH("CAPTURE_EVENT_TYPE", "OSRuntime")),
                 NOTE_GPU_NOT_TRACED, "||");
    assert_lacks(without_events(state, DIAGNOSED("3", "CUDA injection initialization failed.")),
                 NOTE_GPU_NOT_TRACED, "||");
    assert_lacks(without_events(state, EXPORTED_WITH("TABLES_TO_EXPORT", "META String")),
                 NOTE_EVENTS_LEFT_OUT, "||");
    assert_lacks(
        without_events(state, "CREATE TABLE VULKAN_WORKLOAD AS SELECT 1 AS start UNION SELECT 2"),
        NOTE_GPU_NOT_UNDERSTOOD, "2||");
}

static void keeps_mig_instances_apart(void **state) {
    const char *sql = "SELECT k.pid, d.id, d.uuid, d.multiprocessors FROM kernels k "
                      "JOIN device d ON d.id = k.device_id ORDER BY 1";
    assert_rows(fixture(state, "UPDATE TARGET_INFO_CUDA_DEVICE SET gpuId = 2, uuid = 'a-' || pid, "
                               "numMultiprocessors = 16"),
                sql, "100|1|a-100|16;200|2|a-200|16");
    assert_rows(fixture(state, "UPDATE TARGET_INFO_CUDA_DEVICE SET gpuId = 2, uuid = 'a', "
                               "numMultiprocessors = 132"),
                sql, "100|1|a|132;200|1|a|132");
}

#define GREEN_CONTEXT "INSERT INTO TARGET_INFO_CUDA_CONTEXT_INFO VALUES (9, 200, 3, 1, 8);"

static void gives_a_green_context_its_own_multiprocessors(void **state) {
    const char *sql = "SELECT DISTINCT k.pid, d.multiprocessors FROM kernels k "
                      "JOIN device d ON d.id = k.device_id ORDER BY 1";
    assert_rows(fixture(state, GREEN_CONTEXT), sql, "100|132;200|40");
    assert_rows(fixture(state,
                        GREEN_CONTEXT "UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET greenContextId = 3 "
                                      "WHERE start = 2200"),
                sql, "100|132;200|8");
    assert_rows(fixture(state, GREEN_CONTEXT
                        "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL(start, end, deviceId, "
                        "contextId, globalPid) VALUES (8000, 8100, 0, 3, 281478332153856)"),
                sql, "100|132;200|");
}

static void gives_the_size_of_an_mpi_job(void **state) {
    assert_lacks(fixture(state, ""), NOTE_JOB_SIZE, "4||");
}

/* The kernels are written last, so they are what a cut takes. */
static void says_from_when_a_cut_off_export_lacks_events(void **state) {
    const char *whole =
        database_with(state, NULL,
                      "CREATE TABLE StringIds(id, value); INSERT INTO StringIds VALUES (4, 'k');"
                      "CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL(shortName, start, end);"
                      "WITH RECURSIVE counter(n) AS (SELECT 1 UNION SELECT n + 1 FROM counter "
                      "WHERE n < 5000) INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL "
                      "SELECT 4, 10 * n, 10 * n + 5 FROM counter");
    struct trace *trace = opened(state, file_from(state, "head -c 40960 '%s'", whole));
    char *last =
        rows_of(trace, "SELECT NULL, max(start_ns), NULL FROM kernels HAVING count(*) < 5000");
    assert_lacks(trace, NOTE_CUT_SHORT, last);
    free(last);
}

static void leaves_out_times_that_are_decades_away(void **state) {
    struct trace *trace =
        fixture(state, "UPDATE CUPTI_ACTIVITY_KIND_MEMSET SET start = -1700000000000000000;"
                       "UPDATE CUPTI_ACTIVITY_KIND_GRAPH_TRACE SET end = 1700000000000000000");
    assert_note(trace, NOTE_WARNING, "4 events were left out");
    assert_int_equal(trace_run(trace)->wall_ns, 10000);
}

static void knows_times_since_1970_without_being_told(void **state) {
    const char *path = database_with(
        state, NULL,
        "CREATE TABLE StringIds(id, value); CREATE TABLE ANALYSIS_DETAILS AS SELECT 900 AS "
        "duration;"
        "CREATE TABLE TARGET_INFO_SESSION_START_TIME AS SELECT 1700000000000000000 AS utcEpochNs;"
        "CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL AS SELECT 1700000000000000100 AS start, "
        "1700000000000000150 AS end");
    assert_rows(opened(state, path), "SELECT start_ns, wall_ns, start_utc_ns FROM kernels, run",
                "100|900|1700000000000000000");
}

static void does_without_tables_and_columns(void **state) {
    struct trace *trace = opened(
        state,
        database_with(state, NULL,
                      "CREATE TABLE StringIds(id, value); INSERT INTO StringIds VALUES (4, "
                      "'k'); CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL(shortName, end, start);"
                      "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (4, 30, 10), (5, 45, 40)"));
    assert_rows(trace, "SELECT name, duration_ns, grid_x FROM kernels ORDER BY start_ns",
                "k|20|;(name 5)|5|");
    assert_note(trace, NOTE_WARNING, "names of some events");
}

/* Plain rows take a short cut, which hands over to SQLite at the first odd one. */
static void reads_each_row_once_around_an_odd_one(void **state) {
    struct trace *trace = opened(
        state,
        database_with(state, NULL,
                      "CREATE TABLE StringIds(id, value); INSERT INTO StringIds VALUES (4, 'k');"
                      "CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL(shortName, start, end);"
                      "WITH RECURSIVE counter(n) AS (SELECT 1 UNION SELECT n + 1 FROM counter "
                      "WHERE n < 20000) INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL "
                      "SELECT 4, 10 * n, iif(n = 15000, '150007', 10 * n + 5) FROM counter"));
    assert_rows(trace, "SELECT count(*), count(DISTINCT start_ns), sum(duration_ns) FROM kernels",
                "20000|20000|100002");
}

/* The fixture's GPU 2 is that of process 100, and GPU 0 has no work. */
#define METRICS(titles, samples)                                                                   \
    "CREATE TABLE TARGET_INFO_GPU_METRICS(typeId, metricId, metricName);"                          \
    "CREATE TABLE GPU_METRICS(timestamp, typeId, metricId, value);"                                \
    "INSERT INTO TARGET_INFO_GPU_METRICS VALUES " titles ";"                                       \
    "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 99999) "             \
    "INSERT INTO GPU_METRICS " samples ";"

static void reads_gpu_metrics(void **state) {
    struct trace *trace = fixture(
        state,
        METRICS(
            "(258, 0, 'GPC Clock Frequency [MHz]'), (258, 1, 'SMs Active [Throughput %]'), "
            "(258, 2, 'Pixel Warps [Throughput %]'), (258, 3, 'Warps [Avg]'), "
            "(256, 1, 'SMs Active [Throughput %]')",
            "VALUES (-900, 258, 1, 7), (1000, 258, 0, 1980000000), (2000, 258, 0, -1794967296), "
            "(1000, 258, 1, 40), (2000, 258, 1, 40), (3000, 258, 1, 0), (2500, 258, 1, 9), "
            "(1000, 258, 2, 0), (2000, 258, 2, 0), (1000, 258, 3, 5), (2000, 258, 3, 5), "
            "(1000, 256, 1, 5), (2000, 256, 1, 5)"));
    assert_rows(trace,
                "SELECT name, pid, device, start_ns, min(start_ns + duration_ns, 3500), "
                "round(value), unit FROM counters "
                "WHERE name <> 'Device memory' ORDER BY name, start_ns",
                "SM clock|100|2|1000|2000|1980|MHz;SM clock|100|2|2000|3000|2500|MHz;"
                "SMs Active|100|2|1000|3000|40|%;SMs Active|100|2|3000|3500|0|%");
    assert_note(trace, NOTE_INFO, "GPUs that have no recorded work");
    assert_note(trace, NOTE_INFO, "out of order");
}

static void averages_many_gpu_metrics(void **state) {
    struct trace *trace = fixture(
        state, "UPDATE ANALYSIS_DETAILS SET duration = 1000000;" METRICS(
                   "(2, 0, 'SM Issue [Throughput %]')", "SELECT 10 * i, 2, 0, i % 5 * 10 FROM n"));
    assert_rows(trace,
                "SELECT count(*), sum(duration_ns), CAST(sum(value * duration_ns) AS INTEGER) FROM "
                "counters "
                "WHERE name = 'SM Issue'",
                "25000|1000000|20000000");
    assert_note(trace, NOTE_INFO, "means of up to 4 samples");
}

static void reads_a_real_export(void **state) {
    struct trace *trace = opened(state, in_source(state, "tests/data/features.sqlite.gz"));
    assert_rows(trace, "SELECT count(*), sum(duration_ns), count(call_id) FROM kernels",
                "37|890272|37");
    assert_rows(trace,
                "SELECT (SELECT count(*) FROM api_calls), (SELECT count(*) FROM memcpys), (SELECT "
                "count(*) FROM os_calls), (SELECT sum(cpu_ns) FROM samples), wall_ns FROM run",
                "96|49|1720|280000000|1202003877");
    assert_rows(trace, "SELECT name, multiprocessors, max_warps_per_sm, shared_per_sm FROM devices",
                "NVIDIA H200|132|64|233472");
    assert_rows(opened(state, in_source(state, "tests/data/features-graph.sqlite.gz")),
                "SELECT count(*), count(call_id) FROM graphs", "4|4");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(describes_the_run),
        TEST(links_by_process_and_correlation),
        TEST(counts_a_call_with_a_backtrace_once),
        TEST(keeps_launch_shapes),
        TEST(finds_the_gpu_that_each_process_called_0),
        TEST(names_streams_and_unified_memory),
        TEST(keeps_event_records_waits_and_faults),
        TEST(reads_every_kind_of_range),
        TEST(reads_mpi_as_old_exports_held_it),
        TEST(pairs_context_switches),
        TEST(names_samples_for_their_leaf),
        TEST(warns_only_of_what_matters),
        TEST(spans_the_events_where_the_length_is_missing),
        TEST(undoes_a_shift_of_all_times),
        TEST(places_a_shifted_rank_where_it_was_put),
        TEST(reports_the_times_that_were_not_exported),
        TEST(knows_a_recording_of_a_part_of_the_program),
        TEST(counts_the_records_that_were_dropped),
        TEST(says_why_it_has_no_gpu_work),
        TEST(keeps_mig_instances_apart),
        TEST(gives_a_green_context_its_own_multiprocessors),
        TEST(gives_the_size_of_an_mpi_job),
        TEST(says_from_when_a_cut_off_export_lacks_events),
        TEST(leaves_out_times_that_are_decades_away),
        TEST(knows_times_since_1970_without_being_told),
        TEST(does_without_tables_and_columns),
        TEST(reads_each_row_once_around_an_odd_one),
        TEST(reads_gpu_metrics),
        TEST(averages_many_gpu_metrics),
        TEST(reads_a_real_export),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
