/* Which work waits for which: from each tool's file, and through a merge, an export and damage. */
#include "cli/run.h"
#include "trace/dependency.h"

#include <sqlite3.h>
#include <sys/stat.h>

#include "tests/importers/help.h"

#define TARGETS                                                                                    \
    "SELECT c.name, c.result, (SELECT group_concat(name || '=' || value, ' ') FROM attributes "    \
    "WHERE event_id = c.id) FROM api_calls c WHERE name REGEXP 'Synchronize|Query' "               \
    "ORDER BY start_ns"
#define KINDS "SELECT stream, kind FROM streams ORDER BY pid, stream"
#define NODES "SELECT value FROM attributes WHERE name = 'graph_node' ORDER BY 1"
#define EDGES "SELECT pid, from_node, to_node FROM graph_edges ORDER BY 1, 3, 2"
/* Each record and wait: its kind, stream, event, and the start of its call. */
#define STREAM_EVENTS                                                                              \
    "SELECT t.kind, l.stream, e.value, c.start_ns FROM event e JOIN type t ON t.id = e.type "      \
    "JOIN track k ON k.id = e.track JOIN lane l ON l.id = k.lane "                                 \
    "LEFT JOIN api_calls c ON c.id = e.link WHERE t.kind IN (14, 15) ORDER BY e.start_ns"

static void nsys_says_what_calls_wait_for(void **state) {
    const char *changes = "INSERT INTO StringIds VALUES (31, 'cudaStreamSynchronize_v3020'), "
                          "(32, 'cudaEventQuery_v3020'), (33, 'cudaDeviceSynchronize_v3020');"
                          "INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (3190, 3310, 0, "
                          "281476654432356, 13, 31, 0),"
                          "(3390, 3510, 0, 281476654432356, 14, 32, 600), (3600, 3700, 0, "
                          "281476654432356, 15, 33, 0),"
                          "(3800, 3900, 0, 281478332154056, 13, 33, 0);" /* another process's 13 */
                          "INSERT INTO CUPTI_ACTIVITY_KIND_SYNCHRONIZATION VALUES "
                          "(3610, 3690, 0, 1, 4294967295, 15, 281476654432256, 4294967295)";
    struct trace *trace = opened(state, database_with(state, "nsys.sql", changes));
    assert_rows(trace, TARGETS,
                "cudaStreamSynchronize|0|context=1 stream=13;cudaEventQuery|600|event=1;"
                "cudaDeviceSynchronize|0|context=1;cudaDeviceSynchronize|0|");
    assert_rows(trace, STREAM_EVENTS, "14|7|1|3000;15|13|1|3100");
}

static void nsys_gives_kinds_and_nodes(void **state) {
    const char *changes =
        "CREATE TABLE TARGET_INFO_CUDA_STREAM(streamId, processId, flag);"
        "INSERT INTO TARGET_INFO_CUDA_STREAM VALUES (7, 100, 0), (13, 100, 2), (13, 200, 1);"
        "ALTER TABLE CUPTI_ACTIVITY_KIND_MEMSET ADD COLUMN graphNodeId DEFAULT 8589934593;"
        "ALTER TABLE CUPTI_ACTIVITY_KIND_MEMCPY ADD COLUMN graphNodeId;"
        "UPDATE CUPTI_ACTIVITY_KIND_MEMCPY SET graphNodeId = 8589934594 * (streamId = 13)";
    struct trace *trace = opened(state, database_with(state, "nsys.sql", changes));
    assert_rows(trace, KINDS, "7|legacy default;13|non-blocking;7|legacy default");
    assert_rows(trace, NODES, "8589934593;8589934594");
    assert_rows(opened(state, database_with(state, "nsys.sql", "")), KINDS,
                "7|legacy default;13|;7|legacy default");
}

static void reads_a_real_export(void **state) {
    struct trace *trace = opened(state, in_source(state, "tests/data/features.sqlite.gz"));
    assert_rows(trace, "SELECT DISTINCT stream, kind FROM streams WHERE stream < 15 ORDER BY 1",
                "7|legacy default;13|blocking;14|blocking");
    assert_rows(trace,
                "SELECT c.name, a.name, value FROM attributes a JOIN api_calls c ON id = event_id",
                "cudaStreamSynchronize|context|1;cudaStreamSynchronize|stream|14");
}

static void nvprof_gives_targets_and_kinds(void **state) {
    const char *changes =
        "INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES "
        "(165, 1600000000000000651, 1600000000000000661, 100, -2, 6, 0),"
        "(131, 1600000000000000671, 1600000000000000681, 100, -2, 20, 0),"
        "(137, 1600000000000000691, 1600000000000000699, 100, -2, 21, 0);"
        "INSERT INTO CUPTI_ACTIVITY_KIND_SYNCHRONIZATION VALUES (1, 1, 20, 1, 13, -1), "
        "(1, 1, 21, 1, -1, 25);"
        "CREATE TABLE CUPTI_ACTIVITY_KIND_STREAM(streamId, flag);"
        "INSERT INTO CUPTI_ACTIVITY_KIND_STREAM VALUES (7, 3), (13, 1)";
    struct trace *trace = opened(state, database_with(state, "nvprof.sql", changes));
    assert_rows(trace, TARGETS,
                "cudaDeviceSynchronize|0|context=1;cudaStreamSynchronize|0|context=1 stream=13;"
                "cudaEventSynchronize|0|event=25");
    assert_rows(trace, KINDS, "7|legacy default;13|blocking");
}

static void add_call(struct buffer *json, const char *name, int correlation) {
    buffer_printf(json,
                  "{\"ph\":\"X\",\"cat\":\"cuda_runtime\",\"name\":\"%s\",\"pid\":50,\"tid\":50,"
                  "\"ts\":%d,\"dur\":5,\"args\":{\"correlation\":%d}},",
                  name, 10 * correlation, correlation);
}

static void add_gpu_row(struct buffer *json, const char *category, const char *name, int start_us,
                        int correlation, int stream, const char *more) {
    buffer_printf(json,
                  "{\"ph\":\"X\",\"cat\":\"%s\",\"name\":\"%s\",\"pid\":0,\"tid\":%d,\"ts\":%d,"
                  "\"dur\":1,\"args\":{\"device\":0,\"context\":1,\"stream\":%d,"
                  "\"correlation\":%d%s}},",
                  category, name, stream, start_us, stream, correlation, more);
}

/* As PyTorch writes them: the row first. */
static void add_sync(struct buffer *json, const char *call, const char *name, int correlation,
                     int stream, const char *more) {
    add_gpu_row(json, "cuda_sync", name, 10 * correlation + 1, correlation, stream, more);
    add_call(json, call, correlation);
}

static struct trace *opened_json(void **state, struct buffer *json) {
    json->data[json->size - 1] = ']';
    const char *path = file_with(state, json->data);
    buffer_free(json);
    return opened(state, path);
}

#define RECORDED_BY(call) ",\"wait_on_stream\":20,\"wait_on_cuda_event_record_corr_id\":" #call
#define EVENT(id) ",\"wait_on_cuda_event_id\":" #id

static void pytorch_waits_imply_their_records(void **state) {
    NEEDS_JSON();
    struct buffer json = {0};
    buffer_add_char(&json, '[');
    add_call(&json, "cudaEventRecord", 1);
    add_sync(&json, "cudaStreamWaitEvent", "Stream Wait Event", 2, 24, RECORDED_BY(1) EVENT(9));
    add_sync(&json, "cudaEventQuery", "Event Sync", 3, -1, RECORDED_BY(1) EVENT(9));
    add_sync(&json, "cudaEventSynchronize", "Event Sync", 4, -1, RECORDED_BY(-1) EVENT(8));
    add_sync(&json, "cudaStreamSynchronize", "Stream Sync", 5, 24, "");
    add_sync(&json, "cudaDeviceSynchronize", "Context Sync", 6, -1, "");
    add_call(&json, "cudaEventRecord", 7);
    add_sync(&json, "cudaStreamWaitEvent", "Stream Wait Event", 8, 24, RECORDED_BY(7));
    add_sync(&json, "cudaStreamWaitEvent", "Stream Wait Event", 9, 24, RECORDED_BY(77) EVENT(7));
    add_gpu_row(&json, "gpu_memset", "Memset (Device)", 100, 10, 24, ",\"graph node id\":5");
    struct trace *trace = opened_json(state, &json);
    assert_rows(trace, TARGETS,
                "cudaEventQuery||event=9;cudaEventSynchronize||event=8;"
                "cudaStreamSynchronize||context=1 stream=24;cudaDeviceSynchronize||context=1");
    assert_rows(trace, STREAM_EVENTS,
                "14|20|9|0;15|24|9|10000;14|20|4294967303|60000;15|24|4294967303|70000;"
                "15|24|7|80000");
    assert_rows(trace, NODES, "5");
}

static void pytorch_record_counts_once(void **state) {
    NEEDS_JSON();
    struct buffer json = {0};
    buffer_add_char(&json, '[');
    add_call(&json, "cudaEventRecord", 1);
    add_sync(&json, "cudaEventQuery", "Event Sync", 2, -1, RECORDED_BY(1) EVENT(9));
    add_gpu_row(&json, "cuda_event", "CUDA_EVENT", 17, 1, 20, ",\"event_id\":9");
    add_call(&json, "cudaEventRecord", 3);
    add_gpu_row(&json, "cuda_event", "CUDA_EVENT", 0, 3, 20, ",\"event_id\":9");
    assert_rows(opened_json(state, &json),
                "SELECT start_ns FROM event e JOIN type t ON t.id = "
                "e.type WHERE t.kind = 14 ORDER BY 1",
                "7000;20000");
}

/* A process with a stream of each kind up to `last_kind`, numbered by its kind. */
static struct writer *begin_run(int64_t pid, enum stream_kind last_kind) {
    struct writer *writer = writer_new(NULL);
    uint32_t process = writer_process(writer, pid), device = writer_device(writer, 0);
    writer_edit_process(writer, process)->rank = pid - 1;
    struct event_type type = event_type_of(EVENT_KERNEL, "k");
    for (enum stream_kind kind = STREAM_UNKNOWN; kind <= last_kind; kind++) {
        uint32_t lane = writer_device_lane(writer, LANE_STREAM, process, device, 1, kind, NULL);
        lane_set_stream_kind(writer_edit_lane(writer, lane), kind);
        writer_event(writer, &(struct new_event){lane, writer_type(writer, &type), 1, 9, 0, 10});
    }
    return writer;
}

static const char *save(void **state, struct writer *writer, const char *name) {
    struct error error = {0};
    const char *path = in_folder(state, name);
    assert_ok(run_save(writer, path, false, NULL, &error), &error);
    writer_free(writer);
    return path;
}

static const char *save_sample(void **state, int64_t pid, const char *name) {
    struct writer *writer = begin_run(pid, STREAM_NON_BLOCKING);
    const struct graph_edge edges[] = {
        {1, 11, 12 + pid}, {1, 10, 12 + pid}, {1, UNKNOWN, 10}, {1, 10, 11}, {1, 10, 11}};
    for (size_t i = 0; i < COUNT_OF(edges); i++)
        writer_graph_edge(writer, &edges[i]);
    return save(state, writer, name);
}

#define SAMPLE_KINDS "0|;1|legacy default;2|blocking;3|non-blocking"
#define SAMPLE_EDGES "1||10;1|10|11;1|10|13;1|11|13"

static void reader_gives_kinds_and_edges(void **state) {
    struct trace *trace = opened(state, save_sample(state, 1, "run.db"));
    for (uint32_t id = 1; id <= trace_counts(trace)->lanes; id++)
        if (trace_lane(trace, id)->kind == LANE_STREAM)
            assert_int_equal(trace_lane(trace, id)->stream_kind, trace_lane(trace, id)->stream);
    size_t count;
    const struct graph_edge *edges = trace_graph_edges_into(trace, 1, 13, &count);
    assert_int_equal(count, 2);
    assert_true(edges[0].from == 10 && edges[1].from == 11);
    edges = trace_graph_edges_into(trace, 1, 10, &count);
    assert_true(count == 1 && edges[0].from == UNKNOWN);
    assert_null(trace_graph_edges_into(trace, 1, 12, &count));
    assert_null(trace_graph_edges_into(trace, 2, 13, &count));
}

static void default_stream_alone_needs_no_new_format(void **state) {
    const char *path = save(state, begin_run(1, STREAM_LEGACY_DEFAULT), "run.db");
    char *header = read_file(path, NULL);
    assert_int_equal(header[63], 1); /* the last byte of user_version */
    free(header);
    struct trace *trace = opened(state, path);
    assert_int_equal(trace_lane(trace, 2)->stream_kind, STREAM_LEGACY_DEFAULT);
    assert_rows(trace, KINDS, "0|;1|legacy default");
    assert_rows(trace, EDGES, "");
}

static void survives_a_merge(void **state) {
    assert_int_equal(mkdir(in_folder(state, "job"), 0700), 0);
    save_sample(state, 1, "job/a.db");
    save_sample(state, 2, "job/b.db");
    struct trace *trace = opened(state, in_folder(state, "job"));
    assert_rows(trace, KINDS, SAMPLE_KINDS ";" SAMPLE_KINDS);
    assert_rows(trace, EDGES, SAMPLE_EDGES ";2||10;2|10|11;2|10|14;2|11|14");
}

static void survives_an_export(void **state) {
    NEEDS_JSON();
    const char *run = save_sample(state, 1, "run.db");
    struct trace *trace = opened(state, file_from(state, "\"$CUVIEW\" export '%s' -o -", run));
    assert_rows(trace, KINDS, SAMPLE_KINDS);
    assert_rows(trace, EDGES, SAMPLE_EDGES);
}

static void node_at_the_limit_keeps_no_edges(void **state) {
    struct writer *writer = begin_run(1, STREAM_UNKNOWN);
    writer_graph_edge(writer, &(struct graph_edge){1, UNKNOWN, 1});
    for (int64_t from = 0; from < TRACE_MAX_GRAPH_EDGES; from++)
        writer_graph_edge(writer, &(struct graph_edge){1, from, 2});
    writer_graph_edge(writer, &(struct graph_edge){1, -1, 2});
    struct trace *trace = opened(state, save(state, writer, "run.db"));
    assert_rows(trace, EDGES, "1||1");
    assert_note(trace, NOTE_INFO, "lack their edges");
}

static const char *edited(void **state, const char *name, const char *sql) {
    const char *path = save_sample(state, 1, name);
    sqlite3 *database;
    assert_int_equal(sqlite3_open(path, &database), SQLITE_OK);
    assert_int_equal(sqlite3_exec(database, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(database);
    return path;
}

static void damage_is_reported(void **state) {
    assert_refused(edited(state, "a.db", "UPDATE stream_kind SET kind = 4"), "stream_kind");
    assert_refused(edited(state, "b.db", "UPDATE stream_kind SET lane = lane + 99"), "stream_kind");
    struct trace *trace = opened(state, edited(state, "c.db", "UPDATE graph_edge SET process = 2"));
    struct error error = {0};
    size_t count;
    trace_graph_edges(trace, &count);
    assert_int_equal(count, 0);
    assert_false(trace_ok(trace, &error));
    assert_contains(error.message, "graph_edge");
    error_clear(&error);
}

static void target_comes_back_from_its_attributes(void **state) {
    (void)state;
    struct attribute attributes[1 + WAIT_TARGET_ATTRIBUTES] = {
        {"event", ATTRIBUTE_TEXT, .text = "of another meaning"}};
    struct wait_target target = {.context = 1, .stream = 7, .event = UNKNOWN};
    size_t count = 1 + wait_target_to_attributes(&target, attributes + 1);
    target = wait_target_from_attributes(attributes, count);
    assert_true(target.context == 1 && target.stream == 7 && target.event == UNKNOWN);
    assert_true(graph_node_from_attributes(attributes, count) == UNKNOWN);
    attributes[count] = graph_node_to_attribute(5);
    assert_int_equal(graph_node_from_attributes(attributes, count + 1), 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(nsys_says_what_calls_wait_for),
        TEST(nsys_gives_kinds_and_nodes),
        TEST(reads_a_real_export),
        TEST(nvprof_gives_targets_and_kinds),
        TEST(pytorch_waits_imply_their_records),
        TEST(pytorch_record_counts_once),
        TEST(reader_gives_kinds_and_edges),
        TEST(default_stream_alone_needs_no_new_format),
        TEST(survives_a_merge),
        TEST(survives_an_export),
        TEST(node_at_the_limit_keeps_no_edges),
        TEST(damage_is_reported),
        TEST(target_comes_back_from_its_attributes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
