/* What the recorder keeps of which work waits for which, against a test double for libcupti. What
 * needs the real one is `gpu/check dependencies`. */
#include "capture/inject/output.h"

#include "tests/capture/harness.h"

#include <sys/stat.h>
#include <unistd.h>

#define WITH_DOUBLE RECORD "--cupti \"$CUPTI_DOUBLE\" "
#define FACTS "(select group_concat(name || '=' || value, ' ') from attributes where event_id = id)"
#define NODE(id) "(" id " >> 32) || '.' || (" id " & 255)"
#define EDGES                                                                                      \
    "select " NODE("from_node") ", " NODE("to_node") " from graph_edges order by to_node, 1"
#define STREAM_EVENTS                                                                              \
    "select t.kind, e.value, count(*) from event e join type t on t.id = e.type "                  \
    "where t.kind in (14, 15) group by 1, 2"

static void streams_have_their_kinds(void **state) {
    (void)state;
    const char *kinds = "select stream, kind from streams order by 1";
    expect_command(WITH_DOUBLE "gpu-subject streams", 0, NULL);
    expect_answer("run.db", kinds, "7,legacy default;13,blocking;14,non-blocking;15,");
    expect_command("CUPTI_DOUBLE_REFUSED_KIND=37 " WITH_DOUBLE "-f gpu-subject streams", 0, NULL);
    expect_answer("run.db", kinds, "7,legacy default;13,;14,;15,");
    expect_answer("run.db", WARNINGS, "");
}

static void calls_say_what_they_wait_for(void **state) {
    (void)state;
    expect_command(WITH_DOUBLE "gpu-subject waits", 0, NULL);
    expect_answer("run.db",
                  "select name, result, " FACTS " from api_calls "
                  "where name regexp 'Synchronize|Query' order by correlation",
                  "cudaStreamSynchronize,0,context=3 stream=13;"
                  "cuStreamSynchronize,0,context=3 stream=7;cuStreamSynchronize,0,;"
                  "cuStreamQuery_ptsz,0,context=3 stream=9;cudaDeviceSynchronize,0,context=3;"
                  "cuCtxSynchronize_v2,0,context=3;cuEventSynchronize,0,event=2;"
                  "cudaEventQuery,600,event=1;cudaEventQuery,400,");
    expect_answer("run.db", STREAM_EVENTS, "14,1,1;14,2,1");
}

static void new_event_is_not_taken_for_the_last_with_its_handle(void **state) {
    (void)state;
    expect_command(WITH_DOUBLE "gpu-subject new-events", 0, NULL);
    expect_answer("run.db", STREAM_EVENTS, "14,1,1000;15,0,999;15,1,1");
    expect_answer("run.db", "select name, value, count(*) from attributes", "event,1,1000");
    expect_answer("run.db", "select count(*) from attribute_set", "1");
}

static void graph_has_its_edges(void **state) {
    (void)state;
    const char *edges = ",3.0;3.0,3.1;3.1,3.2;3.1,3.3;3.2,3.4;3.3,3.4;3.3,3.5;3.4,3.5;3.5,3.6";
    expect_command(WITH_DOUBLE "gpu-subject graph", 0, NULL);
    expect_answer("run.db", EDGES, edges);
    expect_answer("run.db",
                  "select event_id in (select id from memsets), " NODE(
                      "value") " from attributes where name = 'graph_node' order by value",
                  "1,3.1;0,3.6");
    expect_command(WITH_DOUBLE "-f --profiler-api gpu-subject graph", 0, NULL);
    expect_answer("run.db", EDGES, edges);
}

static void doubtful_graph_has_no_edges(void **state) {
    (void)state;
    expect_command(WITH_DOUBLE "gpu-subject doubtful-graphs", 0, NULL);
    expect_answer("run.db", EDGES, ",12.0;12.0,12.1");
}

static void put_step(struct spool_output *output, enum spool_graph_step step, int64_t id,
                     int64_t other) {
    spool_output_put(output, &(struct spool_record){SPOOL_GRAPH_STEP, spool_now(),
                                                    .graph_step = {step, id, other}});
}

static void put_pair(struct spool_output *output, int64_t graph) {
    put_step(output, SPOOL_NODE_MADE, spool_node_id(graph, 0), 0);
    put_step(output, SPOOL_NODE_MADE, spool_node_id(graph, 1), 0);
    put_step(output, SPOOL_EDGE_MADE, spool_node_id(graph, 1), spool_node_id(graph, 0));
}

static void end_file(struct spool_output *output) {
    assert_true(spool_output_flush(output));
    spool_output_free(output);
}

static struct spool_output *begin_process(void) {
    mkdir("run.db.spool", 0700);
    struct spool_output *output = spool_output_create("run.db.spool/recorder");
    assert_non_null(output);
    spool_output_put(output, &(struct spool_record){SPOOL_RUN, spool_now(), .number = getpid()});
    spool_output_put(output, &(struct spool_record){SPOOL_EXIT, spool_now()});
    end_file(output);
    output = spool_output_create("run.db.spool/process-1");
    assert_non_null(output);
    return output;
}

static void lost_records_leave_a_graph_unknown(void **state) {
    (void)state;
    struct spool_output *output = begin_process();
    put_pair(output, 1);
    struct spool_record loss = spool_lost(LOSS_QUEUE, (struct spool_losses){1});
    spool_output_put(output, &loss);
    put_step(output, SPOOL_GRAPH_INSTANTIATED, 2, 1);
    put_pair(output, 3);
    put_step(output, SPOOL_GRAPH_INSTANTIATED, 4, 3);
    end_file(output);
    expect_answer("run.db", EDGES, ",4.0;4.0,4.1");
}

/* More than could be held at once. */
static void destroyed_graphs_make_room(void **state) {
    (void)state;
    struct spool_output *output = begin_process();
    put_pair(output, 1);
    for (int64_t graph = 2; graph < 70000; graph++) {
        put_pair(output, graph);
        put_step(output, SPOOL_GRAPH_DESTROYED, graph, 0);
    }
    put_step(output, SPOOL_GRAPH_INSTANTIATED, 70000, 1);
    end_file(output);
    expect_answer("run.db", EDGES, ",70000.0;70000.0,70000.1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(streams_have_their_kinds),
        IN_FOLDER(calls_say_what_they_wait_for),
        IN_FOLDER(new_event_is_not_taken_for_the_last_with_its_handle),
        IN_FOLDER(graph_has_its_edges),
        IN_FOLDER(doubtful_graph_has_no_edges),
        IN_FOLDER(lost_records_leave_a_graph_unknown),
        IN_FOLDER(destroyed_graphs_make_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
