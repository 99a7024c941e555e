/* What a run lacks is found and shown, and no share, step, verdict or gate rests on it. */
#include "tests/cli/made_up.h"

/* A launch every millisecond from `start_ns` on. */
static void add_launches(struct made_run *run, int rank, int64_t start_ns, int count,
                         int64_t kernel_ns) {
    for (int i = 0; i < count; i++) {
        made_call(run, rank, "cudaLaunchKernel", start_ns + i * MS, 5 * US);
        made_kernel(run, rank, "work", start_ns + i * MS + 10 * US, kernel_ns);
    }
}

static struct made_run launches(int count) {
    struct made_run run = {0};
    add_launches(&run, 0, 0, count, 900 * US);
    return run;
}

static struct made_run losing(int count, int first_lost, int lost) {
    struct made_run run = launches(count);
    for (int i = first_lost; i < first_lost + lost; i++)
        run.events.items[2 * i + 1].is_lost = true;
    return run;
}

static struct made_run lacking(int count, enum note_code code, struct lack lack) {
    struct made_run run = launches(count);
    made_lack(&run, code, lack);
    return run;
}

static void assert_no_lack(struct made_run run, const char *path) {
    struct profile *profile = profile_of(saved(run, path));
    assert_int_equal(profile->lacks.count, 0);
    assert_int_equal(breakdown_unseen(&profile->breakdown), 0);
    profile_free(profile);
}

static void assert_gates(const char *a, const char *b, int status) {
    assert_int_equal(gate_of(a, b, ""), status);
    assert_int_equal(gate_of(a, b, "--gate step"), status);
}

static void lost_launches_have_a_size_and_a_place(void **state) {
    const struct files *files = *state;
    struct profile *profile = profile_of(saved(losing(40, 10, 8), files->a));
    assert_int_equal(profile->lacks.count, 1);
    const struct run_lack *lack = lacks_find(&profile->lacks, NOTE_LAUNCHES_UNRECORDED);
    assert_non_null(lack);
    assert_int_equal(lack->size.count, 8);
    assert_int_equal(lack->size.start_ns, 10 * MS);
    assert_in_range(lack->size.end_ns, 17910 * US, 18010 * US);
    assert_int_equal(profile->warnings.count, 1);
    /* The whole run is idle for 39 times 100 us. */
    assert_in_range(breakdown_idle(&profile->breakdown), 3000 * US, 3900 * US);
    assert_in_range(profile->breakdown.unseen[UNSEEN_LOST_WORK], 7200 * US, 8100 * US);
    assert_int_equal(profile->loop->slow_count, 0);
    assert_in_range(breakdown_active(&profile->loop->breakdown), 990 * US, 1000 * US);
    profile_free(profile);
}

static void launches_that_rightly_have_no_record_are_no_lack(void **state) {
    const struct files *files = *state;
    const char *const calls[][4] = {
        {"cudaStreamBeginCapture", "cudaLaunchKernel", "cuLaunchKernel", "cudaStreamEndCapture"},
        {"cudaLaunchKernel", "cudaLaunchKernel", "cudaGraphInstantiate"},
        {"cudaMemcpyAsync", "cudaMemcpy", "cudaMemsetAsync"},
        {"cudaLaunchHostFunc", "cuLaunchHostFunc"},
    };
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        struct made_run run = launches(20);
        for (int at = 0; at < 4 && calls[i][at]; at++)
            made_call(&run, 0, calls[i][at], 10100 * US + at * 10 * US, 5 * US);
        assert_no_lack(run, files->a);
    }
    struct made_run failed = launches(20);
    made_call(&failed, 0, "cudaLaunchKernel", 10100 * US, 5 * US)->value = 9;
    assert_no_lack(failed, files->a);

    struct made_run nested = launches(20);
    made_call(&nested, 0, "cuLaunchKernel", 10001 * US, US);
    made_call(&nested, 0, "cudaLaunchKernel", 10920 * US, 5 * US);
    made_call(&nested, 0, "cuLaunchKernel", 10921 * US, US);
    made_kernel(&nested, 0, "work", 10930 * US, 10 * US);
    assert_no_lack(nested, files->a);

    struct made_run unlinked = launches(20);
    array_for_each (event, &unlinked.events)
        event->correlation = event->kind == EVENT_KERNEL ? UNKNOWN : event->correlation;
    assert_no_lack(unlinked, files->a);
}

static void many_losses_make_a_short_list_with_the_right_count(void **state) {
    const struct files *files = *state;
    struct made_run run = launches(15000);
    for (int i = 1; i < 15000; i += 3)
        run.events.items[2 * i + 1].is_lost = true;
    struct profile *profile = profile_of(saved(run, files->a));
    int64_t count = 0;
    array_for_each (lack, &profile->lacks)
        count += lack->size.count;
    assert_int_equal(count, 5000);
    assert_in_range(profile->lacks.count, 1, 2048);
    profile_free(profile);
}

static void launches_in_flight_at_an_edge_are_normal(void **state) {
    const struct files *files = *state;
    struct profile *profile = profile_of(saved(losing(22, 20, 2), files->b));
    assert_int_equal(profile->lacks.count, 1);
    assert_true(profile->lacks.items[0].is_normal);
    assert_int_equal(profile->warnings.count, 0);
    profile_free(profile);
    assert_gates(files->b, files->b, 0);
    assert_gates(saved(launches(20), files->a), files->b, 0);
    assert_gates(saved(launches(22), files->a), files->b, 0);
}

static void a_wait_shows_that_a_last_long_kernel_was_lost(void **state) {
    const struct files *files = *state;
    struct made_run run = losing(101, 100, 1);
    made_call(&run, 0, "cudaDeviceSynchronize", 100010 * US, 80 * MS);
    saved(run, files->b);
    assert_int_equal(gate_of(saved(launches(101), files->a), files->b, ""), 1);
}

static void the_gate_refuses_only_what_could_change_its_answer(void **state) {
    const struct files *files = *state;
    saved(launches(20), files->a);
    for (int first = 0; first <= 12; first += 6) {
        saved(losing(20, first, 8), files->b);
        assert_gates(files->a, files->b, 1);
    }
    assert_int_equal(gate_of(files->b, files->a, ""), 1);
    assert_gates(files->a, saved(lacking(10, NOTE_EVENTS_LEFT_OUT, lack_of(10)), files->b), 1);

    saved(launches(1000), files->a);
    assert_gates(files->a, saved(losing(1000, 500, 2), files->b), 0);
    assert_gates(files->a, saved(lacking(1000, NOTE_RECORDS_DROPPED, lack_of(3)), files->b), 0);
    assert_int_equal(gate_of(saved(launches(800), files->c), files->b, ""), 3);
    assert_gates(files->a, saved(lacking(1000, NOTE_SAMPLES_DROPPED, lack_of(9000)), files->b), 0);
    assert_gates(files->a, saved(lacking(1000, NOTE_RECORDS_DROPPED, lack_of(UNKNOWN)), files->b),
                 1);
}

static void a_selection_is_judged_by_the_lacks_in_it(void **state) {
    const struct files *files = *state;
    saved(launches(40), files->a);
    saved(losing(40, 25, 10), files->b);
    assert_int_equal(gate_of(files->a, files->b, "--range 0:20ms"), 0);
    assert_int_equal(gate_of(files->a, files->b, "--range 20ms:40ms"), 1);
    assert_int_equal(gate_of(files->a, files->b, "--filter work"), 1);
    saved(launches(40), files->b);
    assert_prints(state, "summary b.db --range 5002us:9007us --format json", "\"lacks\": []", "");
    assert_prints(state, "summary b.db --filter Launch --format json", "\"lacks\": []", "");
}

static void neither_side_may_be_cut_short_or_lack_a_rank(void **state) {
    const struct files *files = *state;
    struct made_run killed = launches(10);
    killed.state = RUN_CUT_SHORT;
    saved(killed, files->b);
    saved(launches(30), files->a);
    assert_gates(files->a, files->b, 1);
    assert_gates(files->b, files->a, 1);
    saved(lacking(30, NOTE_RANKS_MISSING, lack_of(1)), files->b);
    assert_gates(files->a, files->b, 1);
    assert_gates(files->b, files->a, 1);
}

static void a_hang_is_still_shown_as_one(void **state) {
    const struct files *files = *state;
    struct made_run run = losing(21, 20, 1);
    made_call(&run, 0, "cudaDeviceSynchronize", 20010 * US, 5000 * MS);
    run.state = RUN_CUT_SHORT;
    saved(run, files->a);
    assert_prints(state, "summary a.db", "Cut short after a call of cudaDeviceSynchronize", "");
}

static void time_that_was_not_seen_is_not_called_idle_or_set_up(void **state) {
    const struct files *files = *state;
    struct made_run run = launches(10);
    add_launches(&run, 0, 1000 * MS, 10, 900 * US);
    made_lack(&run, NOTE_TIME_NOT_RECORDED, (struct lack){UNKNOWN, UNKNOWN, 10 * MS, 1000 * MS});
    saved(run, files->a);
    assert_prints(state, "summary a.db", "the steps take 19.9 ms. Another 990.0 ms went", "");
    assert_prints(state, "snapshot a.db --keys 0 | grep 'GPU 0'", "   not recorded   ", "");
    assert_prints(state, "snapshot a.db --keys 0 | grep 'GPU 0'", " 90%", "");
    assert_prints(state, "snapshot a.db --keys 0]", "No GPU work on record for 990.1 ms", "");
    saved(losing(30, 10, 8), files->b);
    assert_prints(state, "snapshot b.db --keys 0 | grep 'GPU 0'", " records lost ", "");
    assert_prints(state, "snapshot b.db --keys 0 | grep 'GPU 0' | grep -c %", "0", "");
}

static struct made_run job_of(int ranks) {
    struct made_run run = {.has_ranks = true};
    for (int rank = 0; rank < ranks; rank++)
        add_launches(&run, rank, 0, 20, 900 * US);
    return run;
}

static void fewer_ranks_pass_only_if_the_job_had_no_more(void **state) {
    const struct files *files = *state;
    assert_gates(saved(job_of(3), files->a), saved(job_of(2), files->b), 1);
    assert_int_equal(gate_of(files->b, files->a, ""), 0);
    struct made_run whole = job_of(2);
    made_lack(&whole, NOTE_JOB_SIZE, lack_of(2));
    assert_int_equal(gate_of(files->a, saved(whole, files->b), ""), 0);
}

static void a_diff_leads_with_the_lack_and_withholds_its_verdict(void **state) {
    const struct files *files = *state;
    saved(launches(20), files->a);
    saved(losing(20, 0, 8), files->b);
    assert_prints(state, "diff a.db b.db | head -1", "B is incomplete: 8 launches have no record",
                  "");
    assert_prints(state, "diff a.db b.db --format json",
                  "\"headline\": \"No verdict: B is incomplete\"", "");
    assert_prints(state, "diff a.db b.db --format csv | grep time,active", ",unsure,", "");
    saved(launches(1000), files->a);
    saved(losing(1000, 500, 1), files->b);
    assert_prints(state, "diff a.db b.db | head -1", "B is incomplete: 1 launch has no record", "");
    assert_prints(state, "diff a.db b.db --format csv | grep time,active", ",same,", "");
}

static void every_command_tells_of_a_lack(void **state) {
    const struct files *files = *state;
    const char *words = "8 launches have no record";
    saved(losing(20, 5, 8), files->a);
    assert_prints(state, "summary a.db", words, "");
    assert_prints(state, "summary a.db --format csv", words, "");
    assert_prints(
        state, "summary a.db --format json",
        "{\"code\": \"launches_unrecorded\", \"count\": 8, \"rank\": null, \"start_ns\": 5000000",
        "");
    assert_prints(state, "stats a.db", "", words);
    assert_prints(state, "stats a.db -r cuda_gpu_trace", "", words);
    assert_prints(state, "diff a.db a.db --format csv", "", words);
    assert_prints(state, "diff a.db a.db --format json", "\"code\": \"launches_unrecorded\"", "");
    assert_prints(state, "query a.db 'select count(*) from kernels'", "12", words);
    assert_prints(state, "export a.db -o -", "traceEvents", words);
    assert_prints(state, "summary a.db --range 0:3ms", words, "");
    /* As in a file from before they were stored. */
    assert_prints(state,
                  "--version && sqlite3 a.db 'DELETE FROM derived; DROP TABLE note_code' && "
                  "\"$CUVIEW\" summary a.db",
                  words, "");
}

static struct made_run two_windows(int kernels) {
    struct made_run run = {0};
    add_launches(&run, 0, 0, 10, 990 * US);
    add_launches(&run, 0, 1000 * MS, kernels, 990 * US);
    made_lack(&run, NOTE_TIME_NOT_RECORDED, (struct lack){UNKNOWN, UNKNOWN, 10 * MS, 1000 * MS});
    return run;
}

static void time_between_windows_is_neither_idle_nor_a_slow_step(void **state) {
    const struct files *files = *state;
    struct profile *profile = profile_of(saved(two_windows(10), files->a));
    assert_int_equal(profile->breakdown.unseen[UNSEEN_NOT_RECORDED], 990 * MS);
    assert_int_equal(breakdown_wall(&profile->breakdown), 20 * MS);
    assert_int_equal(breakdown_idle(&profile->breakdown), 19 * 10 * US);
    assert_int_equal(profile->loop->slow_count, 0);
    assert_in_range(breakdown_active(&profile->loop->breakdown), 995 * US, 1000 * US);
    assert_null(finding_by_id(profile_findings(profile), "slow-steps"));
    profile_free(profile);
    assert_prints(state, "stats a.db -r step_trace --format csv", "1000000,partial", "");
    assert_gates(files->a, files->a, 0);
    saved(two_windows(3), files->b);
    assert_int_equal(gate_of(files->a, files->b, ""), 1);
    assert_int_equal(gate_of(files->a, files->b, "--gate step"), 0);
}

static void time_around_a_window_is_neither_start_up_nor_shutdown(void **state) {
    const struct files *files = *state;
    struct made_run run = {.wall_ns = 9000 * MS};
    add_launches(&run, 0, 6000 * MS, 200, 900 * US);
    made_lack(&run, NOTE_TIME_NOT_RECORDED, (struct lack){UNKNOWN, UNKNOWN, UNKNOWN, 6000 * MS});
    made_lack(&run, NOTE_TIME_NOT_RECORDED, (struct lack){UNKNOWN, UNKNOWN, 6200 * MS, UNKNOWN});
    struct profile *profile = profile_of(saved(run, files->a));
    assert_int_equal(profile->breakdown.parts[PART_STARTUP], 10 * US);
    assert_int_equal(profile->breakdown.parts[PART_SHUTDOWN], 90 * US);
    assert_null(finding_by_id(&profile->findings, "startup"));
    assert_int_equal(profile->warnings.count, 1);
    profile_free(profile);
    assert_prints(state, "summary a.db --range 1s:2s", "is not known", "");
}

static void no_gpu_work_is_said_only_when_true(void **state) {
    const struct files *files = *state;
    struct made_run run = {.wall_ns = 20 * MS};
    made_call(&run, 0, "cudaMalloc", 0, MS);
    saved(run, files->a);
    assert_prints(state, "summary a.db", "No GPU work in 20.0 ms", "");
    run = (struct made_run){.wall_ns = 20 * MS};
    made_call(&run, 0, "cudaMalloc", 0, MS);
    made_lack(&run, NOTE_GPU_NOT_UNDERSTOOD, lack_of(6));
    saved(run, files->a);
    assert_prints(state, "summary a.db", "is not known: the file's GPU rows were not understood",
                  "");
    run = losing(20, 0, 20);
    run.wall_ns = 20 * MS;
    saved(run, files->a);
    assert_prints(state, "summary a.db", "is not known: the GPU was not traced", "");
    assert_prints(state, "diff a.db a.db", "The GPU was not seen; wall time stayed level", "");
    assert_int_equal(gate_of(files->a, files->a, ""), 0);
}

static void a_kernel_that_covers_its_stream_is_doubted(void **state) {
    const struct files *files = *state;
    struct made_run run = launches(20);
    run.events.items[2 * 2 + 1].end_ns = 17 * MS;
    struct profile *profile = profile_of(saved(run, files->a));
    const struct run_lack *lack = lacks_find(&profile->lacks, NOTE_TIMES_DOUBTFUL);
    assert_non_null(lack);
    assert_int_equal(lack->size.count, 14);
    assert_int_equal(profile->kernel_sum_ns, 18100 * US);
    assert_int_equal(profile->loop->slow_count, 0);
    profile_free(profile);

    struct made_run dependent = {0};
    add_launches(&dependent, 0, 0, 20, 1100 * US);
    assert_no_lack(dependent, files->a);
    struct made_run graph = {0};
    made_call(&graph, 0, "cudaGraphLaunch", 0, 5 * US);
    for (int i = 0; i < 9; i++)
        made_kernel(&graph, 0, "node", (10 + i * 100) * US, i ? 50 * US : MS);
    assert_no_lack(graph, files->a);
}

static void edited_rows_are_not_summed_as_they_were(void **state) {
    const struct files *files = *state;
    saved(launches(20), files->a);
    struct outcome outcome = run_shell("sqlite3 '%s' 'DELETE FROM event WHERE id IN (SELECT id "
                                       "FROM kernels LIMIT 5)' && \"$CUVIEW\" stats '%s'",
                                       files->a, files->a);
    assert_int_equal(outcome.status, 1);
    assert_string_equal(outcome.out, "");
    assert_contains(outcome.err, "deleted or altered");
    outcome_free(&outcome);
    assert_prints(state, "query a.db 'select count(*) from kernels'", "15", "deleted or altered");
}

/* Each kernel starts a millisecond after the one before it ends, though all were launched at once
 * or, with `is_late`, each as that one ends. */
static struct made_run queued_job(int ranks, bool is_late) {
    struct made_run run = {.has_ranks = true};
    for (int rank = 0; rank < ranks; rank++) {
        for (int i = 0; i < 20; i++) {
            int64_t start_ns = MS + i * 1100 * US;
            made_call(&run, rank, "cudaLaunchKernel", is_late ? start_ns - MS : i * 10 * US,
                      5 * US);
            made_kernel(&run, rank, "work", start_ns, 100 * US);
        }
        if (!is_late)
            made_call(&run, rank, "cudaMemcpy", MS, 10 * MS);
    }
    return run;
}

static void idle_time_before_queued_work_is_not_the_hosts(void **state) {
    const struct files *files = *state;
    for (int ranks = 1; ranks <= 2; ranks++) {
        struct profile *profile = profile_of(saved(queued_job(ranks, false), files->a));
        assert_int_equal(profile->queued_api_ns + profile->queued_host_ns, 19 * MS);
        for (enum part part = PART_IDLE_API; part <= PART_IDLE_HOST; part++) {
            assert_int_equal(profile_starved_ns(profile, part), 0);
            assert_int_equal(profile->causes[part].count, 1);
            assert_string_equal(profile->causes[part].items[0].name, "queued, not started");
        }
        assert_null(finding_by_id(&profile->minor_findings, "gpu-starved"));
        assert_int_equal(profile_findings(profile)->count, 0);
        profile_free(profile);
        assert_prints(state, "summary a.db", "100% queued, not started", "");
        profile = profile_of(saved(queued_job(ranks, true), files->a));
        assert_int_equal(profile_starved_ns(profile, PART_IDLE_HOST), 19 * 20 * US);
        profile_free(profile);
    }
}

static void a_pattern_that_gives_up_is_an_error(void **state) {
    const struct files *files = *state;
    struct made_run run = launches(2);
    run.events.items[1].name = "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab";
    saved(run, files->a);
    assert_prints(state, "stats a.db --filter '(a+)+$'; echo status $?", "status 1", "");
    assert_prints(state,
                  "query a.db \"select 1 from kernels where name regexp '(a+)+$'\"; echo status $?",
                  "status 1", "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(lost_launches_have_a_size_and_a_place),
        TEST(launches_that_rightly_have_no_record_are_no_lack),
        TEST(many_losses_make_a_short_list_with_the_right_count),
        TEST(launches_in_flight_at_an_edge_are_normal),
        TEST(a_wait_shows_that_a_last_long_kernel_was_lost),
        TEST(the_gate_refuses_only_what_could_change_its_answer),
        TEST(a_selection_is_judged_by_the_lacks_in_it),
        TEST(neither_side_may_be_cut_short_or_lack_a_rank),
        TEST(a_hang_is_still_shown_as_one),
        TEST(time_that_was_not_seen_is_not_called_idle_or_set_up),
        TEST(fewer_ranks_pass_only_if_the_job_had_no_more),
        TEST(a_diff_leads_with_the_lack_and_withholds_its_verdict),
        TEST(every_command_tells_of_a_lack),
        TEST(time_between_windows_is_neither_idle_nor_a_slow_step),
        TEST(time_around_a_window_is_neither_start_up_nor_shutdown),
        TEST(no_gpu_work_is_said_only_when_true),
        TEST(a_kernel_that_covers_its_stream_is_doubted),
        TEST(edited_rows_are_not_summed_as_they_were),
        TEST(idle_time_before_queued_work_is_not_the_hosts),
        TEST(a_pattern_that_gives_up_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
