/* Call stacks from other tools' files, through an export, and into every report and the viewer. */
#include "cli/run.h"

#include "tests/importers/help.h"

#define QWEN "public/kineto-h100_qwen_shapes_modules.json.gz"
/* Each event's stack as text, outermost first. */
#define STACKS                                                                                     \
    "WITH RECURSIVE path(id, text) AS (SELECT id, function || coalesce(':' || line, '') "          \
    "FROM frames WHERE caller_id IS NULL UNION ALL SELECT f.id, text || ' > ' || function || "     \
    "coalesce(':' || line, '') FROM frames f JOIN path p ON p.id = f.caller_id) "
#define KERNEL_STACKS                                                                              \
    STACKS "SELECT DISTINCT name, text FROM kernels k JOIN stacks s ON s.event_id = k.call_id "    \
           "JOIN path p ON p.id = s.frame_id ORDER BY 1, 2"

enum {
    US = 1000,
    STEPS = 30
};

/* What the command prints for one run or two. The caller frees it. */
static char *printed(const char *command, const char *first, const char *second, const char *rest) {
    struct outcome outcome =
        run_shell("\"$CUVIEW\" %s '%s' %s%s%s %s", command, first, second ? "'" : "",
                  second ? second : "", second ? "'" : "", rest);
    if (outcome.status != 0)
        test_failed("%s ended with %d: %s", command, outcome.status, outcome.err);
    free(outcome.err);
    return outcome.out;
}

/* Frees the text. */
static void assert_has(char *text, const char *part) {
    assert_contains(text, part);
    free(text);
}

struct program {
    struct writer *writer;
    uint32_t calls, stream;
    int64_t launches;
};

static uint32_t line_of(struct program *program, uint32_t caller, const char *function,
                        int64_t line) {
    struct frame frame = frame_of(caller, FRAME_PYTHON, function);
    frame.file = "/nowhere/train.py";
    frame.line = line;
    return writer_frame(program->writer, &frame);
}

static void launch(struct program *program, const char *name, uint32_t stack, int64_t start_ns,
                   int64_t ns) {
    struct event_type call = event_type_of(EVENT_API, "cudaLaunchKernel");
    struct event_type kernel = event_type_of(EVENT_KERNEL, name);
    call.style = API_RUNTIME;
    program->launches++;
    writer_event(program->writer,
                 &(struct new_event){program->calls, writer_type(program->writer, &call),
                                     start_ns - 5 * US, start_ns, program->launches, 0,
                                     .stack = stack});
    writer_event(program->writer,
                 &(struct new_event){program->stream, writer_type(program->writer, &kernel),
                                     start_ns, start_ns + ns, program->launches, UNKNOWN});
}

/* Steps of a product, a sum and an update, and then `host_ns` of host code. `shift` moves the
 * lines of the function `forward`. */
static const char *paced_training(void **state, const char *name, int shift, int64_t product_ns,
                                  int64_t host_ns) {
    struct writer *writer = writer_new(NULL);
    writer_set_origin(writer, 0);
    uint32_t process = writer_process(writer, 1), thread = writer_thread(writer, process, 1);
    struct program program = {
        writer, writer_host_lane(writer, LANE_API, process, thread, NULL),
        writer_device_lane(writer, LANE_STREAM, process, writer_device(writer, 0), 1, 7, NULL)};
    uint32_t forward = line_of(&program, 0, "main", 40);
    int64_t at = 100 * US;
    for (int step = 0; step < STEPS; step++, at += product_ns + 310 * US + host_ns) {
        launch(&program, "product", line_of(&program, forward, "forward", 10 + shift), at,
               product_ns);
        launch(&program, "sum", line_of(&program, forward, "forward", 11 + shift), at + product_ns,
               200 * US);
        launch(&program, "update", line_of(&program, 0, "main", 41), at + product_ns + 200 * US,
               100 * US);
    }
    writer_run(writer)->wall_ns = at;
    struct error error = {0};
    const char *path = in_folder(state, name);
    assert_ok(run_save(writer, path, false, NULL, &error), &error);
    writer_free(writer);
    return path;
}

static const char *training(void **state, const char *name, int shift, int64_t product_ns) {
    return paced_training(state, name, shift, product_ns, 2000 * US);
}

static void lines_have_their_gpu_time_and_their_idle_time(void **state) {
    const char *run = training(state, "a.db", 0, 500 * US);
    char *csv = printed("stats", run, NULL, "-r source_sum --format csv");
    assert_contains(csv, "file,line,function,gpu_ns,idle_ns,idle_before_ns,");
    assert_contains(csv, "/nowhere/train.py,11,forward,6000000,0,0,");
    assert_contains(csv, "/nowhere/train.py,41,main,3000000,0,0,");
    /* 29 gaps of 2,010 µs, of which 5 are in the call. */
    assert_has(csv, "/nowhere/train.py,10,forward,15000000,58290000,58145000,");
    assert_has(printed("summary", run, NULL, ""), "from train.py:41 back to line 10");
    assert_has(printed("export", run, NULL, "--format folded"),
               "train.py:40 main;train.py:11 forward;sum 6000000\n");
    assert_has(printed("export", run, NULL, "--format folded --steps 3"),
               "train.py:41 main;update 100000\n");
}

static void lines_that_moved_are_compared(void **state) {
    const char *a = training(state, "a.db", 0, 500 * US), *b = training(state, "b.db", 1, 900 * US);
    char *text = printed("diff", a, b, "");
    assert_contains(text, "train.py:11");
    assert_contains(text, "was line 10");
    assert_null(strstr(text, "only in"));
    assert_null(strstr(text, "train.py:12"));
    free(text);
}

static void a_line_is_not_blamed_for_the_code_before_it(void **state) {
    const char *a = training(state, "a.db", 0, 500 * US);
    const char *b = paced_training(state, "b.db", 0, 500 * US, 3000 * US);
    assert_has(printed("diff", a, b, ""), "in code before it");
}

static void the_flame_graph_zooms_and_leads_to_events(void **state) {
    const char *run = training(state, "a.db", 0, 500 * US);
    char *screen = printed("snapshot", run, NULL, "--size 80x24 --keys 'C'");
    assert_contains(screen, "GPU idle time (i) by line (o)");
    assert_has(screen, "from train.py:41 back to line 10");
    screen = printed("snapshot", run, NULL, "--size 80x24 --keys 'Ciz'");
    assert_contains(screen, "train.py:10 forward  500.0 µs");
    assert_has(screen, "update");
    screen = printed("snapshot", run, NULL, "--size 80x24 --keys 'Ciz<Right>w'");
    assert_contains(screen, "200.0 µs, 25%  train.py:11 forward");
    assert_null(strstr(screen, "product"));
    free(screen);
    screen = printed("snapshot", run, NULL, "--size 120x40 --keys 'Ci<Right><Enter>1'");
    assert_contains(screen, "train.py:11 in forward");
    assert_has(screen, "train.py:40 main");
    assert_has(printed("snapshot", run, NULL, "--size 80x24 --keys 'Cb'"), "train.py:41  main");
}

static void a_lane_shows_the_code(void **state) {
    const char *run = training(state, "a.db", 0, 500 * US);
    char *screen = printed("snapshot", run, NULL, "--size 120x40");
    const char *lane = strstr(screen, " code ");
    assert_non_null(lane);
    assert_has(xstrndup(lane, strcspn(lane, "\n")), "from train.py:41 back to line 40");
    free(screen);
}

static void two_runs_show_the_change(void **state) {
    const char *a = training(state, "a.db", 0, 500 * US), *b = training(state, "b.db", 1, 900 * US);
    assert_has(printed("snapshot", a, b, "--size 120x40 --keys 'Ci'"),
               "train.py:11 forward  +400.0 µs");
}

static void survive_an_export_and_a_merge(void **state) {
    NEEDS_JSON();
    const char *run = training(state, "a.db", 0, 500 * US);
    struct trace *trace = opened(state, run);
    assert_rows(trace, KERNEL_STACKS,
                "product|main:40 > forward:10;sum|main:40 > forward:11;update|main:41");
    assert_same_rows(trace, opened(state, file_from(state, "\"$CUVIEW\" export '%s' -o -", run)),
                     KERNEL_STACKS);
    const char *copy = in_folder(state, "copy.db");
    char *rest = xasprintf("-o '%s'", copy);
    free(printed("import", run, NULL, rest));
    free(rest);
    assert_same_rows(trace, opened(state, copy), KERNEL_STACKS);
}

static void damage_is_an_error(void **state) {
    static const char *const edits[] = {
        "DROP TABLE frame",
        "UPDATE frame SET caller = id",
        "UPDATE frame SET kind = 99",
        "UPDATE frame SET function = 999",
        "DELETE FROM frame WHERE id = 2",
        "UPDATE event_stack SET ids = replace(ids, '2', '9')",
    };
    const char *run = training(state, "a.db", 0, 500 * US), *copy = in_folder(state, "copy.db");
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        struct outcome outcome = run_shell("cp '%s' '%s' && sqlite3 '%s' \"%s\" && \"$CUVIEW\" "
                                           "stats -r source_sum --steps 0: '%s'",
                                           run, copy, copy, edits[i], copy);
        assert_int_equal(outcome.status, 1);
        assert_contains(outcome.err, "the file is damaged");
        outcome_free(&outcome);
    }
}

/* The launch's chain is number 4, and it names `named`. */
static struct trace *nsys_with_chains(void **state, int named) {
    char *changes =
        xasprintf("INSERT INTO StringIds VALUES (31, 'solve'), (32, '/bin/app'), (33, "
                  "'/lib/libcudart.so.12'), "
                  "(34, 'cudaError cudaLaunchKernel<char>(char const*)'); "
                  "ALTER TABLE CUPTI_ACTIVITY_KIND_RUNTIME ADD callchainId; "
                  "UPDATE CUPTI_ACTIVITY_KIND_RUNTIME SET callchainId = %d WHERE start = 1090; "
                  "CREATE TABLE CUDA_CALLCHAINS(id, symbol, module, unresolved, stackDepth); "
                  "INSERT INTO CUDA_CALLCHAINS VALUES (3, 17, 32, 0, 0), (4, 4, 33, 0, 0), (4, 34, "
                  "32, 0, 1), "
                  "(4, 31, 32, 0, 2), (4, 17, 32, 0, 3), (5, 17, 32, 0, 0); "
                  "ALTER TABLE NVTX_EVENTS ADD int64Value; "
                  "UPDATE NVTX_EVENTS SET int64Value = 42 WHERE text = 'step'",
                  named);
    struct trace *trace = opened(state, database_with(state, "nsys.sql", changes));
    free(changes);
    return trace;
}

static void nsys_gives_its_chains_and_payloads(void **state) {
    struct trace *trace = nsys_with_chains(state, 4);
    assert_rows(trace, KERNEL_STACKS, "void axpy<float>(float *)|main > solve");
    assert_same_rows(trace, nsys_with_chains(state, 3), KERNEL_STACKS);
    assert_rows(trace,
                STACKS "SELECT text FROM samples e JOIN stacks s ON s.event_id = e.id "
                       "JOIN path p ON p.id = s.frame_id ORDER BY start_ns",
                "main;main > [libm.so.6]");
    assert_rows(trace,
                "SELECT r.name, a.name, value FROM ranges r JOIN attributes a ON event_id = id "
                "WHERE style != 'mpi'",
                "step|payload|42");
}

/* The file lists the operators, the Python calls and the CUDA calls apart. */
static void pytorch_gives_operators_shapes_modules_and_lines(void **state) {
    NEEDS_JSON();
    const char *run = file_with(
        state,
        "{\"traceEvents\":["
        "{\"ph\":\"X\",\"cat\":\"cpu_op\",\"name\":\"aten::linear\",\"pid\":1,\"tid\":1,\"ts\":20,"
        "\"dur\":50},"
        "{\"ph\":\"X\",\"cat\":\"cpu_op\",\"name\":\"aten::mm\",\"pid\":1,\"tid\":1,\"ts\":30,"
        "\"dur\":30,"
        "\"args\":{\"Input Dims\":[[8,16],[16,4]],\"Input type\":[\"float\",\"float\"]}},"
        "{\"ph\":\"X\",\"cat\":\"kernel\",\"name\":\"gemm\",\"pid\":0,\"tid\":7,\"ts\":50,\"dur\":"
        "9,"
        "\"args\":{\"device\":0,\"stream\":7,\"correlation\":5}},"
        "{\"ph\":\"X\",\"cat\":\"cuda_runtime\",\"name\":\"cudaLaunchKernel\",\"pid\":1,\"tid\":1,"
        "\"ts\":40,\"dur\":5,\"args\":{\"correlation\":5}},"
        "{\"ph\":\"X\",\"cat\":\"python_function\",\"name\":\"nn.Module: "
        "Net_0\",\"pid\":1,\"tid\":1,"
        "\"ts\":5,\"dur\":90},"
        "{\"ph\":\"X\",\"cat\":\"python_function\",\"name\":\"net.py(12): forward\",\"pid\":1,"
        "\"tid\":1,\"ts\":10,\"dur\":80}]}");
    assert_rows(opened(state, run), KERNEL_STACKS,
                "gemm|Net_0 > forward:12 > aten::linear > aten::mm");
    char *csv = printed("stats", run, NULL, "-r operator_sum --format csv");
    assert_contains(csv, "aten::mm,1,9000,9000,");
    assert_has(csv, "aten::linear,1,0,9000,");
    char *screen = printed("snapshot", run, NULL, "--size 100x50 --keys '/gemm<Enter>'");
    assert_contains(screen, "Line       net.py:12 in forward");
    assert_contains(screen, "Operator   aten::mm");
    assert_contains(screen, "Shapes     [8,16],[16,4]");
    assert_has(screen, "Module     Net_0");
}

/* SQLite joins the file's own JSON on `External id`, which cuview does not read. */
static void gpu_time_by_operator_equals_a_join(void **state) {
    NEEDS_JSON();
    char *path = reference_path(QWEN);
    const char *json = file_from(state, "gzip -dc '%s'", path);
    struct outcome joined = run_shell(
        "sqlite3 -csv :memory: \"CREATE TABLE e AS SELECT json_extract(value, '\\$.cat') cat, "
        "json_extract(value, '\\$.name') name, json_extract(value, '\\$.dur') dur, "
        "json_extract(value, '\\$.args.\\\"External id\\\"') id "
        "FROM json_each(CAST(readfile('%s') AS TEXT), '\\$.traceEvents'); "
        "SELECT o.name, CAST(sum(round(k.dur * 1000)) AS INTEGER) FROM e k JOIN e o USING (id) "
        "WHERE o.cat = 'cpu_op' AND k.cat IN ('kernel', 'gpu_memcpy', 'gpu_memset') GROUP BY 1\" "
        "| tr -d '\\r' | sort",
        json);
    char *ours = printed("stats", path, NULL,
                         "-r operator_sum --format csv | awk -F, 'NR > 1 && $1 != \"\" && $3 > 0 "
                         "{ print $1 \",\" $3 }' | sort");
    assert_contains(joined.out, "aten::mm,");
    assert_string_equal(ours, joined.out);
    free(ours);
    outcome_free(&joined);
    free(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(lines_have_their_gpu_time_and_their_idle_time),
        TEST(lines_that_moved_are_compared),
        TEST(a_line_is_not_blamed_for_the_code_before_it),
        TEST(the_flame_graph_zooms_and_leads_to_events),
        TEST(a_lane_shows_the_code),
        TEST(two_runs_show_the_change),
        TEST(survive_an_export_and_a_merge),
        TEST(damage_is_an_error),
        TEST(nsys_gives_its_chains_and_payloads),
        TEST(pytorch_gives_operators_shapes_modules_and_lines),
        TEST(gpu_time_by_operator_equals_a_join),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
