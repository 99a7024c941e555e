/* The windows of a recording are listed, chosen and compared, each as a run of its own. */
#include "analysis/profile/windows.h"

#include "tests/cli/made_up.h"

#define HOUR (3600000 * MS)
#define WINDOW (500 * MS)

/* What a window sees of a loop that began `phase_ns` before it. Step 20 may be slow. */
static void add_window(struct made_run *run, int rank, int64_t from_ns, int64_t phase_ns,
                       int64_t backward_ns, int64_t stall_ns) {
    const char *const names[] = {"load", "forward", "backward", "update"};
    const int64_t lengths_ns[] = {MS, 2 * MS, backward_ns, MS};
    int64_t ns = from_ns - phase_ns;
    for (int i = 0; ns + lengths_ns[i % 4] + MS < from_ns + WINDOW; i++) {
        int64_t length_ns = lengths_ns[i % 4] + (i == 81 ? stall_ns : 0);
        if (ns >= from_ns) {
            made_call(run, rank, "cudaLaunchKernel", ns, 5 * US);
            made_kernel(run, rank, names[i % 4], ns + 10 * US, length_ns - 10 * US);
        }
        ns += length_ns + (i % 4 == 3 ? MS : 0);
    }
}

static void add_gap(struct made_run *run, int64_t rank, int64_t from_ns, int64_t to_ns) {
    made_lack(run, NOTE_TIME_NOT_RECORDED, (struct lack){UNKNOWN, rank, from_ns, to_ns});
}

/* Steps of 10, 10 and 13 ms. */
static struct made_run three_windows(void) {
    struct made_run run = {.wall_ns = 2 * HOUR + WINDOW};
    add_window(&run, 0, 0, 0, 5 * MS, 0);
    add_window(&run, 0, HOUR, 2 * MS, 5 * MS, 40 * MS);
    add_window(&run, 0, 2 * HOUR, 500 * US, 8 * MS, 0);
    add_gap(&run, UNKNOWN, WINDOW, HOUR);
    add_gap(&run, UNKNOWN, HOUR + WINDOW, 2 * HOUR);
    return run;
}

static void they_are_listed_with_their_steps(void **state) {
    const struct files *files = *state;
    saved(three_windows(), files->a);
    assert_prints(state, "stats a.db -r window_trace --format csv | cut -d, -f1,2,4,6",
                  "window,start_ns,duration_ns,step_ns\n0,0,500000000,10000000\n"
                  "1,3600000000000,500000000,10000000\n2,7200000000000,500000000,13000000\n",
                  "");
    assert_prints(state, "summary a.db", "all 3 windows together", "");
}

static void one_is_a_run_of_its_own(void **state) {
    const struct files *files = *state;
    saved(three_windows(), files->a);
    assert_prints(state, "summary a.db --window last", "steps of 13.0 ms", "");
    assert_prints(state, "summary a.db --window 2", "Of the 500.0 ms recorded", "");
    assert_omits(state, "summary a.db --window 2", "Warning");
    assert_prints(state, "stats a.db --window 2 -r cuda_gpu_kern_sum --format csv | grep backward",
                  ",38,7990000", "");
    assert_prints(state, "stats a.db --window 2 -r step_trace --format csv | sed -n 2p", "0,72000",
                  "");
    assert_prints(state, "summary a.db --window 1 --format json", "RUN --window 1 --steps 19`", "");
    assert_prints(state, "diff a.db --window 1 --steps 19", "+40.0 ms", "");
    assert_prints(state, "predict a.db --window 2 --scale backward=0.5", "instead of 13.0 ms", "");
    assert_prints(state, "snapshot a.db --window 2", "backward", "");
}

static void two_are_compared_by_the_step(void **state) {
    const struct files *files = *state;
    saved(three_windows(), files->a);
    assert_prints(state, "diff a.db --window 0 --window 2", "from 10.0 ms to 13.0 ms", "");
    /* Each window cuts into a step at another place, which must not show as a change. */
    assert_omits(state, "diff a.db --window 0 --window 2", "different number of times");
    assert_omits(state, "diff a.db --window 0 --window 1 --full", "moved");
    assert_prints(state, "diff a.db --window 0 --window last", "B: window 2 of a.db", "");
    assert_prints(state, "diff a.db --window 0 --window 2 --gate step --fail-if-slower 5", "",
                  "more than the 5% allowed");
    assert_int_equal(gate_of(files->a, files->a, "--gate step --window 2 --window 0"), 0);
    /* Both last as long, but B holds less work: their spans must not pass for the same. */
    assert_int_equal(gate_of(files->a, files->a, "--window 0 --window 2"), 1);
}

static void a_step_range_that_an_edge_cuts_is_left_out(void **state) {
    const struct files *files = *state;
    struct made_run run = {.wall_ns = HOUR + 10 * MS};
    const int64_t ranges_ns[][2] = {{0, 4 * MS},
                                    {4 * MS, 14 * MS},
                                    {14 * MS, 24 * MS},
                                    {24 * MS, 27 * MS},
                                    {HOUR, HOUR + 10 * MS}};
    for (size_t i = 0; i < COUNT_OF(ranges_ns); i++) {
        const int64_t *ns = ranges_ns[i];
        array_push(&run.events,
                   (struct made_event){EVENT_RANGE, "step 1", 0, ns[0], ns[1], 0, UNKNOWN});
        made_call(&run, 0, "cudaLaunchKernel", ns[0] + US, 5 * US);
        made_kernel(&run, 0, "work", ns[0] + 10 * US, 2 * MS);
    }
    add_gap(&run, UNKNOWN, 27 * MS, HOUR);
    saved(run, files->a);
    assert_prints(state, "stats a.db -r window_trace --format csv | cut -d, -f1,5,6",
                  "0,2,10000000\n1,1,10000000\n", "");
}

static void a_step_that_outlasts_its_window_skews_no_mean(void **state) {
    const struct files *files = *state;
    struct made_run run = {.wall_ns = HOUR};
    add_window(&run, 0, 0, 0, 5 * MS, 0);
    add_gap(&run, UNKNOWN, 488500 * US, HOUR); /* in the last kernel of step 48 */
    array_for_each (event, &run.events)
        event->is_lost = event->start_ns > 488500 * US;
    saved(run, files->a);
    assert_prints(state, "summary a.db --window 0", "48 steps of 10.0 ms", "");
    struct profile *whole = profile_of(files->a);
    assert_in_range(whole->loop->breakdown.parts[PART_KERNELS], 8900 * US, 9000 * US);
    profile_free(whole);
}

static void a_window_lasts_while_any_rank_records(void **state) {
    const struct files *files = *state;
    struct made_run run = {.has_ranks = true, .wall_ns = 2 * HOUR + WINDOW};
    add_window(&run, 0, 0, 0, 5 * MS, 0);
    add_window(&run, 1, 0, 0, 5 * MS, 0);
    add_gap(&run, 0, WINDOW, HOUR);
    add_gap(&run, 0, HOUR + WINDOW, 2 * HOUR);
    add_gap(&run, 1, WINDOW + MS, 2 * HOUR - MS);
    struct trace *trace = open_run(saved(run, files->a));
    struct stretches windows = windows_of(trace);
    assert_int_equal(windows.count, 3);
    assert_int_equal(windows.items[0].end_ns, WINDOW + MS);
    assert_int_equal(windows.items[1].start_ns, HOUR);
    assert_int_equal(windows.items[2].start_ns, 2 * HOUR - MS);
    array_free(&windows);
    trace_close(trace);
}

static void mistakes_are_refused(void **state) {
    const struct files *files = *state;
    saved(three_windows(), files->a);
    assert_prints(state, "summary a.db --window 3", "", "no window 3; the last is 2");
    assert_prints(state, "stats a.db --window -1", "", "--window takes a number");
    assert_prints(state, "summary a.db --window 1 --range 1s:2s", "", "give one of them");
    assert_prints(state, "diff a.db --window 1", "", "--window twice");
    assert_prints(state, "diff a.db --window x --window 1", "", "not 'x'");
    assert_prints(state, "diff a.db --window 0 --window 1 --window 2", "", "for A and for B");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(they_are_listed_with_their_steps),
        TEST(one_is_a_run_of_its_own),
        TEST(two_are_compared_by_the_step),
        TEST(a_window_lasts_while_any_rank_records),
        TEST(a_step_range_that_an_edge_cuts_is_left_out),
        TEST(a_step_that_outlasts_its_window_skews_no_mean),
        TEST(mistakes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
