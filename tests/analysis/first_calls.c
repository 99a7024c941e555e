/* A first call is slow only beside its peers. Each run has a first of 20 ms, and later ones of 0.1.
 */
#include "tests/analysis/runs.h"

enum {
    LATER = 6
};

static void launch(struct builder *run, const char *kernel, int64_t start_ns, int64_t ns) {
    add_call(run, "cudaLaunchKernel", start_ns, 5 * US);
    add_kernel(run, kernel, start_ns + 5 * US, ns);
}

/* The first begins at 1 ms, and the later ones at 30 ms, a millisecond apart. */
static struct builder begin_run(void) {
    struct builder run = build_run(70 * MS);
    launch(&run, "edge", 0, 5 * US);
    launch(&run, "edge", 69 * MS, 5 * US);
    return run;
}

static int64_t start_of(int64_t index) {
    return index ? (29 + index) * MS : MS;
}

static int64_t length_of(int64_t index) {
    return index ? 100 * US : 20 * MS;
}

static void add_operator(struct builder *run, const char *name, int64_t start_ns, int64_t ns) {
    add_host(run, LANE_SPANS, styled(EVENT_RANGE, RANGE_OPERATOR, name), start_ns, ns, UNKNOWN);
}

static struct builder operator_run(const char *name) {
    struct builder run = begin_run();
    for (int64_t i = 0; i <= LATER; i++)
        add_operator(&run, name, start_of(i), length_of(i));
    return run;
}

static int64_t cost_found(struct builder run) {
    struct trace *trace = finish_run(&run);
    struct profile *profile = profile_of(trace);
    const struct finding *finding = finding_by_id(&profile->findings, "slow-first-calls");
    int64_t ns = finding ? finding->cost_ns : 0;
    profile_free(profile);
    trace_close(trace);
    return ns;
}

static void an_operator_has_peers_and_a_python_function_has_none(void **state) {
    (void)state;
    assert_int_equal(cost_found(operator_run("aten::conv2d")), 19900 * US);
    assert_int_equal(cost_found(operator_run("module.py(10): _call_impl")), 0);
}

static void a_range_is_not_compared_with_those_inside_it(void **state) {
    (void)state;
    struct builder run = begin_run();
    add_range(&run, "solve", MS, 60 * MS);
    for (int64_t i = 1; i <= LATER; i++)
        add_range(&run, "solve", start_of(i), length_of(i));
    assert_int_equal(cost_found(run), 0);
}

static void a_range_that_waits_is_not_slow(void **state) {
    (void)state;
    struct builder run = operator_run("aten::item");
    launch(&run, "long", 900 * US, 20 * MS);
    add_call(&run, "cudaStreamSynchronize", 1010 * US, 19900 * US);
    assert_int_equal(cost_found(run), 0);
    run = operator_run("exchange");
    add_host(&run, LANE_SPANS, styled(EVENT_RANGE, RANGE_MPI, "MPI_Barrier"), 1010 * US, 19900 * US,
             UNKNOWN);
    assert_int_equal(cost_found(run), 0);
}

static void a_range_that_does_more_or_is_slow_again_is_no_first_use(void **state) {
    (void)state;
    struct builder run = operator_run("generate");
    for (int64_t at = 2 * MS; at < 20 * MS; at += MS)
        launch(&run, "layer", at, 5 * US);
    assert_int_equal(cost_found(run), 0);
    run = operator_run("log");
    add_operator(&run, "log", 40 * MS, 15 * MS);
    assert_int_equal(cost_found(run), 0);
}

static struct builder kernel_run(const char *name) {
    struct builder run = begin_run();
    for (int64_t i = 0; i <= LATER; i++)
        launch(&run, name, start_of(i), length_of(i));
    return run;
}

static void a_large_first_collective_is_not_slow(void **state) {
    (void)state;
    assert_int_equal(cost_found(kernel_run("touch")), 19900 * US);
    assert_int_equal(cost_found(kernel_run("ncclDevKernel_Broadcast_RING_LL")), 0);
    assert_int_equal(cost_found(kernel_run("multimem_all_reduce_kernel")), 0);
}

static struct builder call_run(const char *name) {
    struct builder run = begin_run();
    for (int64_t i = 0; i <= LATER; i++)
        add_call(&run, name, start_of(i), length_of(i));
    return run;
}

static void a_call_that_loads_code_is_slow_and_one_that_waits_is_not(void **state) {
    (void)state;
    assert_int_equal(cost_found(call_run("cudaFuncGetAttributes")), 19900 * US);
    assert_int_equal(cost_found(call_run("cudaMemcpyAsync")), 0);
    assert_int_equal(cost_found(call_run("cudaHostAlloc")), 0);
    struct builder run = call_run("cudaStreamDestroy");
    launch(&run, "long", 900 * US, 20 * MS);
    assert_int_equal(cost_found(run), 0);
}

static void the_rest_of_a_call_that_is_nearly_all_the_profiler_s_is_not_judged(void **state) {
    (void)state;
    for (int64_t profiler_ms = 10; profiler_ms <= 19; profiler_ms += 9) {
        struct builder run = call_run("cudaFuncGetAttributes");
        add_host(&run, LANE_OVERHEAD, event_type_of(EVENT_OVERHEAD, "Instrumentation"), MS,
                 profiler_ms * MS, UNKNOWN);
        assert_int_equal(cost_found(run), profiler_ms == 10 ? 9900 * US : 0);
    }
}

static void nothing_is_first_where_the_start_was_not_recorded(void **state) {
    (void)state;
    struct builder run = kernel_run("touch");
    writer_lack(run.writer, NOTE_TIME_NOT_RECORDED, (struct lack){UNKNOWN, UNKNOWN, 0, US},
                "the start was left out");
    assert_int_equal(cost_found(run), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_operator_has_peers_and_a_python_function_has_none),
        cmocka_unit_test(a_range_is_not_compared_with_those_inside_it),
        cmocka_unit_test(a_range_that_waits_is_not_slow),
        cmocka_unit_test(a_range_that_does_more_or_is_slow_again_is_no_first_use),
        cmocka_unit_test(a_large_first_collective_is_not_slow),
        cmocka_unit_test(a_call_that_loads_code_is_slow_and_one_that_waits_is_not),
        cmocka_unit_test(the_rest_of_a_call_that_is_nearly_all_the_profiler_s_is_not_judged),
        cmocka_unit_test(nothing_is_first_where_the_start_was_not_recorded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
