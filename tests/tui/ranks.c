/* The Ranks panel, and the way from a wait to the rank that it waited for. */
#include "tests/support/job.h"

#include "tests/tui/driver.h"

static int64_t rank_517_is_late_from_step_10(int rank, int step) {
    return rank == 517 && step >= 10 ? 2000000 : 0;
}

static int64_t rank_5_is_late(int rank, int step) {
    (void)step;
    return rank == 5 ? 2000000 : 0;
}

static struct trace *trace_of(struct job job) {
    struct writer *writer = writer_new(&(struct writer_options){0});
    job_write(&job, 0, job.ranks, writer);
    return finish_in_memory(writer);
}

static struct driver *open_small(struct trace *a, struct trace *b) {
    struct viewer_options options = driver_options(a, b);
    options.width = 80;
    options.height = 24;
    return driver_open(options);
}

static void a_thousand_ranks_fit_one_screen(void **state) {
    (void)state;
    struct driver *driver = open_small(
        trace_of((struct job){1000, 20, .extra_ns = rank_517_is_late_from_step_10}), NULL);
    assert_line_has(driver, "▾ rank 517", "▾");
    const char *screen = driver_press(driver, "Rz");
    assert_contains(screen, "rank 0-");
    assert_contains(screen, "-999");
    driver_press(driver, "<Right><Right><Right><Right><Right><Right><Right><Right><Right><Right>");
    assert_line_has(driver, "›", "rank 517: 2.00 ms late");
    driver_press(driver,
                 "<Left><Left><Left><Left><Left><Left><Left><Left><Left><Left><Left><Left>");
    assert_line_has(driver, "›", "waits");
    driver_press(driver, "<Right><Right><Right><Right><Right><Enter>");
    assert_line_has(driver, "›", "rank 517");
    driver_close(driver);
}

static void a_wait_leads_to_the_rank_that_it_waited_for(void **state) {
    (void)state;
    for (int has_no_gpu = 0; has_no_gpu < 2; has_no_gpu++) {
        struct driver *driver =
            open_small(trace_of((struct job){8, 20, has_no_gpu, rank_5_is_late}), NULL);
        driver_press(driver, "/MPI_Waitall<Enter>S");
        assert_line_has(driver, "Waited", "for MPI_Isend of rank 5");
        assert_contains(driver_press(driver, "c"), "for rank 5 to get here");
        assert_line_has(driver, "■ MPI_Isend", "of rank 5");
        assert_line_has(driver, "Partner", "MPI_Irecv of rank 6");
        driver_press(driver, "c");
        assert_line_has(driver, "■ MPI_Irecv", "of rank 6");
        driver_close(driver);
    }
}

static void two_runs_have_a_map_each(void **state) {
    (void)state;
    struct driver *driver = driver_open(driver_options(
        trace_of((struct job){8, 20, .extra_ns = rank_5_is_late}), trace_of((struct job){8, 20})));
    const char *screen = driver_press(driver, "Rz");
    assert_contains(screen, "A Rank 5 is 2.00 ms late");
    assert_contains(screen, "B None of the 8 ranks is late");
    assert_line_has(driver, "MPI_Allreduce", "-1.42 ms");
    driver_close(driver);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thousand_ranks_fit_one_screen),
        cmocka_unit_test(a_wait_leads_to_the_rank_that_it_waited_for),
        cmocka_unit_test(two_runs_have_a_map_each),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
