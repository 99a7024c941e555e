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
    assert_prints(state, "summary a.db", "of 3 windows together", "");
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
    assert_prints(state, "diff a.db --window 0 --window 2 --fail-if-slower 5", "",
                  "B's window holds less work than A's; --gate step compares");
}

static void fewer_ranks_are_not_told_as_less_work(void **state) {
    const struct files *files = *state;
    for (int ranks = 1; ranks <= 2; ranks++) {
        struct made_run run = {.wall_ns = HOUR, .is_of_windows = true, .has_ranks = true};
        for (int rank = 0; rank < ranks; rank++)
            add_window(&run, rank, 0, 0, 5 * MS, 0);
        add_gap(&run, UNKNOWN, WINDOW, HOUR);
        saved(run, ranks == 2 ? files->a : files->b);
    }
    assert_prints(state, "diff a.db b.db --window 0 --fail-if-slower 5", "", "fewer ranks");
}

/* Each rank is known to have recorded nothing for so long after the last window. Saving ends a
 * live run, so its state is set afterwards. */
static void save_job_in_progress(void **state, int64_t rest_of_0_ns, int64_t rest_of_1_ns) {
    const struct files *files = *state;
    struct made_run run = {.wall_ns = HOUR + WINDOW, .has_ranks = true};
    const int64_t rests_ns[] = {rest_of_0_ns, rest_of_1_ns};
    for (int rank = 0; rank < 2; rank++) {
        add_window(&run, rank, 0, 0, 5 * MS, 0);
        add_window(&run, rank, HOUR, 0, 8 * MS, 0);
        add_gap(&run, rank, WINDOW, HOUR);
        add_gap(&run, rank, run.wall_ns, run.wall_ns + rests_ns[rank]);
    }
    saved(run, files->a);
    struct outcome outcome =
        run_shell("sqlite3 '%s' 'update run set state = %d'", files->a, RUN_LIVE);
    assert_int_equal(outcome.status, 0);
    outcome_free(&outcome);
}

static void a_closed_window_of_a_running_job_is_complete(void **state) {
    save_job_in_progress(state, 500 * MS, 700 * MS);
    assert_prints(state, "diff a.db --window 0 --window last | head -n 1", "30.0% slower", "");
    assert_omits(state, "diff a.db --window 0 --window last 2>&1", "in progress");
    assert_prints(state, "summary a.db", "in progress", "");

    save_job_in_progress(state, 500 * MS, 100 * MS);
    assert_omits(state, "summary a.db --window 0 2>&1", "in progress");
    assert_prints(state, "diff a.db --window 0 --window last", "B is incomplete", "");
}

/* What the job did from `cut_ns` on is missing; with UNKNOWN, something is missing at any time. */
static void save_killed_job(void **state, int64_t cut_ns) {
    const struct files *files = *state;
    struct made_run run = three_windows();
    run.state = RUN_CUT_SHORT;
    made_lack(&run, NOTE_CUT_SHORT, (struct lack){UNKNOWN, UNKNOWN, cut_ns, UNKNOWN});
    saved(run, files->a);
}

static void a_window_that_closed_before_a_kill_is_complete(void **state) {
    const struct files *files = *state;
    save_killed_job(state, 2 * HOUR + WINDOW - MS);
    assert_prints(state, "diff a.db --window 0 --window 1 --format json | grep headline",
                  "10.0 ms to 10.0 ms. Kernels", "");
    assert_prints(state, "diff a.db --window 0 --window 2 --format json | grep headline",
                  "but B is incomplete", "");
    assert_int_equal(gate_of(files->a, files->a, "--window 0"), 0);
}

static void a_window_is_as_complete_when_it_is_saved(void **state) {
    const struct files *files = *state;
    save_killed_job(state, 2 * HOUR + WINDOW - MS);
    assert_prints(state, "import a.db --window 0 -o b.db", "", "");
    assert_prints(state, "import a.db --window 2 -o c.db", "", "");
    assert_int_equal(gate_of(files->b, files->b, "--gate step"), 0);
    assert_prints(state, "diff b.db b.db --format json | grep headline",
                  "10.0 ms to 10.0 ms. Kernels", "");
    assert_int_equal(gate_of(files->b, files->c, "--gate step"), 1);
}

#define GAPS "select 'gaps: ' || count(*) from notes where text = 'what the source says'"

static void a_saved_part_tells_only_of_the_gaps_in_it(void **state) {
    const struct files *files = *state;
    saved(three_windows(), files->a);
    assert_prints(state, "import a.db --window 1 -o b.db", "", "");
    assert_prints(state, "import a.db --range 0s:3601s -o c.db", "", "");
    assert_prints(state, "query b.db \"" GAPS "\"", "gaps: 0", "");
    assert_prints(state, "query c.db \"" GAPS "\"", "gaps: 2", "");
    assert_prints(state, "import a.db --range 0s:1s -o c.db --force", "", "");
    assert_prints(state, "query c.db \"" GAPS "\"", "gaps: 1", "");
}

static void a_loss_with_no_known_time_may_lie_in_any_window(void **state) {
    const struct files *files = *state;
    save_killed_job(state, UNKNOWN);
    assert_int_equal(gate_of(files->a, files->a, "--window 0"), 1);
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

/* The part of it that the window from `from_ns` holds. */
static void add_mpi(struct made_run *run, int rank, const char *name, int64_t from_ns,
                    int64_t start_ns, int64_t end_ns) {
    start_ns = max_i64(start_ns, from_ns);
    end_ns = min_i64(end_ns, from_ns + WINDOW);
    if (start_ns < end_ns)
        array_push(&run->events, (struct made_event){EVENT_RANGE, name, rank, start_ns, end_ns,
                                                     UNKNOWN, UNKNOWN});
}

/* Three ranks without a GPU. Two windows cut their 45 ms steps in mid-call, and in a third rank 1
 * has stopped. */
static struct made_run job_that_hangs(void) {
    struct made_run run = {.wall_ns = 2 * HOUR + WINDOW, .is_of_windows = true, .has_ranks = true};
    for (int rank = 0; rank < 3; rank++) {
        for (int64_t from_ns = 0; from_ns <= HOUR; from_ns += HOUR) {
            for (int64_t ns = from_ns - 20 * MS; ns < from_ns + WINDOW; ns += 45 * MS) {
                add_mpi(&run, rank, "MPI_Sendrecv", from_ns, ns + 15 * MS, ns + 44 * MS);
                add_mpi(&run, rank, "MPI_Allreduce", from_ns, ns + 44 * MS + US, ns + 45 * MS);
            }
        }
        if (rank != 1)
            add_mpi(&run, rank, "MPI_Sendrecv", 2 * HOUR, 0, 3 * HOUR);
    }
    add_gap(&run, UNKNOWN, WINDOW, HOUR);
    add_gap(&run, UNKNOWN, HOUR + WINDOW, 2 * HOUR);
    return run;
}

static void a_call_that_an_edge_cuts_makes_no_step(void **state) {
    const struct files *files = *state;
    saved(job_that_hangs(), files->a);
    assert_prints(
        state, "stats a.db -r step_trace --window 1 --format csv | cut -d, -f3 | sort -u | xargs",
        "45000000 duration_ns\n", "");
    assert_omits(state, "stats a.db -r step_trace", "slow");
}

static void a_hang_is_told_and_is_not_faster(void **state) {
    const struct files *files = *state;
    saved(job_that_hangs(), files->a);
    assert_prints(state, "summary a.db --window last | xargs",
                  "rank 0 and rank 2 wait in one call throughout. Look at rank 1,", "");
    assert_omits(state, "summary a.db --window last", "Advice");
    assert_prints(state, "diff a.db --window 0 --window last | xargs",
                  "steps of 45.0 ms, and B makes none", "");
    assert_prints(state,
                  "diff a.db --window 0 --window last --gate wall --fail-if-slower 5 >/dev/null "
                  "2>&1; echo $?",
                  "1\n", "");
}

static void ranks_that_were_never_asked_have_no_window(void **state) {
    const struct files *files = *state;
    struct made_run run = {.wall_ns = WINDOW, .is_of_windows = true};
    add_gap(&run, UNKNOWN, 5 * MS, WINDOW - 5 * MS);
    saved(run, files->a);
    assert_prints(state, "summary a.db --window last", "", "nothing was recorded");
}

static void mistakes_are_refused(void **state) {
    const struct files *files = *state;
    saved(three_windows(), files->a);
    assert_prints(state, "summary a.db --window 3", "", "no window 3; the last is 2");
    assert_prints(state, "stats a.db --window -1", "", "--window takes a number");
    assert_prints(state, "summary a.db --window 1 --range 1s:2s", "", "give one of them");
    assert_prints(state, "diff a.db --window 1", "", "--window twice");
    assert_prints(state, "snapshot a.db --window 0 --window 1", "",
                  "only diff takes --window twice");
    assert_prints(state, "summary a.db --range 0:1s --range 0:2s", "",
                  "only the last --range counts");
    assert_prints(state, "diff a.db --window x --window 1", "", "not 'x'");
    assert_prints(state, "diff a.db --window 0 --window 1 --window 2", "", "for A and for B");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(they_are_listed_with_their_steps),
        TEST(one_is_a_run_of_its_own),
        TEST(two_are_compared_by_the_step),
        TEST(fewer_ranks_are_not_told_as_less_work),
        TEST(a_closed_window_of_a_running_job_is_complete),
        TEST(a_window_that_closed_before_a_kill_is_complete),
        TEST(a_window_is_as_complete_when_it_is_saved),
        TEST(a_saved_part_tells_only_of_the_gaps_in_it),
        TEST(a_loss_with_no_known_time_may_lie_in_any_window),
        TEST(a_window_lasts_while_any_rank_records),
        TEST(a_step_range_that_an_edge_cuts_is_left_out),
        TEST(a_step_that_outlasts_its_window_skews_no_mean),
        TEST(a_call_that_an_edge_cuts_makes_no_step),
        TEST(a_hang_is_told_and_is_not_faster),
        TEST(ranks_that_were_never_asked_have_no_window),
        TEST(mistakes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
