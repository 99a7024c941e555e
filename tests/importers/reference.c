/* The reference traces, which are not in the repository. */
#include "tests/importers/help.h"

static struct trace *reference(void **state, const char *relative) {
    char *path = reference_path(relative);
    struct trace *trace = opened(state, path);
    free(path);
    return trace;
}

static void gives_the_kernel_totals_of_every_trace(void **state) {
    NEEDS_JSON();
    char *path = reference_path("expected/kernel_totals.csv"), *text = read_file(path, NULL), *rest;
    int traces = 0;
    strtok_r(text, "\r\n", &rest);
    for (char *line; (line = strtok_r(NULL, "\r\n", &rest)); traces++) {
        char *totals = strchr(line, ',');
        *totals++ = 0;
        print_message("%s\n", line);
        assert_rows(reference(state, line),
                    "SELECT count(*) || ',' || coalesce(sum(duration_ns), 0) FROM kernels", totals);
    }
    assert_true(traces >= 31);
    free(text);
    free(path);
}

static void reads_the_traces_without_kernels(void **state) {
    NEEDS_JSON();
    assert_rows(reference(state, "public/chrome-speedscope_unterminated_BE.json"),
                "SELECT name, duration_ns FROM ranges ORDER BY start_ns",
                "alpha|14000;beta|12000;gamma|5000;epsilon|4000");
    assert_rows(reference(state, "public/chrome-catapult_counters.json"),
                "SELECT value FROM counters WHERE name = 'counter 123' ORDER BY start_ns LIMIT 3",
                "2;10;5");
    assert_rows(reference(state, "public/chrome-catapult_nestable_async.json"),
                "SELECT duration_ns FROM ranges WHERE name = 'REQUEST_BAR'", "90000");
    assert_rows(reference(state, "public/chrome-tf2_profiler_small.trace.json.gz"),
                "SELECT DISTINCT process_name FROM threads", "/host:CPU");
}

static void reads_what_only_public_files_have(void **state) {
    NEEDS_JSON();
    assert_rows(reference(state, "public/ncu-details_thousands_rules.csv"),
                "SELECT duration_ns FROM kernels", "21058944");
    assert_rows(reference(state, "public/kineto-amd_vllm_graph_launch.json.gz"),
                "SELECT count(*) FROM kernels GROUP BY call_id ORDER BY 1 DESC LIMIT 1", "421");
    assert_rows(reference(state, "public/nvprof-v12_pytorch_nvtx_markers.sql"),
                "SELECT count(*) FROM ranges", "683");
    assert_rows(reference(state, "public/nsys-2020.3_cudf_groupby_nvtx.sqlite"),
                "SELECT name, multiprocessors, clock_hz FROM devices",
                "Quadro RTX 8000|72|1770000000");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(gives_the_kernel_totals_of_every_trace),
        TEST(reads_the_traces_without_kernels),
        TEST(reads_what_only_public_files_have),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
