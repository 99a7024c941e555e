/* Judging by the step: what summary, stats and diff say of loops. */
#include "tests/analysis/program.h"

#define TRAIN "train-bf16.sqlite.gz"
#define SAME "knobs-same1.sqlite.gz"
#define CHANGED "knobs-changed1.sqlite.gz"

/* What varies between the made-up programs. */
struct variation {
    int64_t set_up_ns, first_step_ns, host_ns, kernel_ns;
    int64_t rounds, blocks; /* of a step's kernels */
    int64_t saves_every;    /* steps; 0 for never */
    int64_t slows_at;       /* the step from which kernels take twice as long; 0 for none */
};

static const struct variation usual = {.kernel_ns = 200 * US, .rounds = 1, .blocks = 4096};

static struct trace *run_loop(uint64_t seed, struct variation how) {
    struct program program = program_new(seed);
    program.host_ns += how.set_up_ns;
    for (int64_t step = 0; step < 100; step++) {
        program.host_ns += how.host_ns;
        program_copy(&program, COPY_HOST_TO_DEVICE);
        program.host_ns += step == 0 ? how.first_step_ns : 0;
        int64_t ns = how.kernel_ns * (how.slows_at && step >= how.slows_at ? 2 : 1);
        for (int64_t i = 0; i < 5 * how.rounds; i++)
            program_launch(&program, "stage", i % 5, how.blocks, ns);
        program_launch(&program, "update", 0, 4096, 20 * US);
        for (int i = 0; how.saves_every && (step + 1) % how.saves_every == 0 && i < 3; i++) {
            program.host_ns = program.gpu_ns + MS;
            program_copy(&program, COPY_DEVICE_TO_HOST);
        }
        program_wait(&program);
    }
    return program_finish(&program);
}

static void assert_text_has(const char *text, const char *part, bool has) {
    if ((strstr(text, part) != NULL) != has)
        test_failed("\"%s\" is %s:\n%s", part, has ? "missing from" : "in", text);
}

static void assert_story_has(const struct diff *diff, const char *part, bool has) {
    struct buffer story = {0};
    array_for_each (sentence, &diff->sentences)
        buffer_printf(&story, "%s\n", *sentence);
    assert_text_has(buffer_text(&story), part, has);
    buffer_free(&story);
}

static void warm_up_is_left_out_and_slow_steps_are_explained(void **state) {
    (void)state;
    struct variation how = usual;
    how.first_step_ns = 300 * MS;
    how.saves_every = 20;
    struct trace *trace = run_loop(1, how);
    struct profile *profile = profile_of(trace);
    const struct loop *loop = profile->loop;
    assert_int_equal(loop->step_count, 100);
    assert_int_equal(loop->warm_up_count, 1);
    assert_int_equal(loop->slow_period, 20);
    assert_int_equal(loop->slow.items[0].step.number, 19);
    assert_contains(loop->slow.items[0].text, "3 more copies to the host");
    assert_contains(loop->slow.items[0].text, "more in host code");
    assert_null(loop->trend);
    profile_free(profile);
    trace_close(trace);
}

static void a_slow_step_alone_is_compared_with_a_usual_one(void **state) {
    (void)state;
    struct variation how = usual;
    how.saves_every = 20;
    struct trace *trace = run_loop(1, how);
    struct profile *profile =
        profile_in(trace, (struct scope){.has_steps = true, .first_step = 39, .last_step = 39});
    assert_contains(profile->loop->slow.items[0].text, "3 more copies to the host");
    profile_free(profile);
    trace_close(trace);
}

static void check_idle_finding(struct variation how, const char *words, bool has) {
    struct trace *trace = run_loop(1, how);
    struct profile *profile = profile_of(trace);
    const struct finding *finding = finding_by_id(&profile->loop->findings, "gpu-starved");
    assert_non_null(finding);
    assert_text_has(finding->text, words, has);
    profile_free(profile);
    trace_close(trace);
}

/* Each save leaves the GPU idle for 3 ms. */
static void a_finding_says_when_it_is_mostly_of_slow_steps(void **state) {
    (void)state;
    struct variation how = usual;
    how.saves_every = 60;
    check_idle_finding(how, "Step 59 alone holds", true);
    how.saves_every = 30;
    check_idle_finding(how, "Steps 29, 59 and 89 alone hold", true);
    how.host_ns = 300 * US;
    check_idle_finding(how, " alone hold", false);
}

static void a_change_of_level_is_no_row_of_slow_steps(void **state) {
    (void)state;
    struct variation how = usual;
    how.slows_at = 64;
    struct trace *trace = run_loop(1, how);
    struct profile *profile = profile_of(trace);
    assert_non_null(profile->loop->trend);
    assert_contains(profile->loop->trend, "64");
    assert_in_range(profile->loop->slow_count, 0, 4);
    profile_free(profile);
    trace_close(trace);
}

static void a_faster_step_is_weighed_against_its_set_up(void **state) {
    (void)state;
    struct variation how = usual;
    how.set_up_ns = 5000 * MS;
    how.kernel_ns = 100 * US;
    struct comparison all = compare_two(run_loop(1, usual), run_loop(2, how));
    assert_int_equal(all.diff->step->median.change.verdict, VERDICT_FASTER);
    assert_in_range(all.diff->step->break_even_steps, 9700, 10100);
    assert_story_has(all.diff, "B is ahead only after", true);
    assert_story_has(all.diff, "larger batch", false);
    comparison_free(&all);
}

static void only_a_step_that_the_host_limits_is_allowed_host_noise(void **state) {
    (void)state;
    struct variation slower = usual, waiting = usual, waiting_longer = usual;
    slower.kernel_ns = 212 * US;
    struct comparison all = compare_two(run_loop(1, usual), run_loop(2, slower));
    assert_int_equal(all.diff->step->median.change.verdict, VERDICT_SLOWER);
    comparison_free(&all);
    waiting.host_ns = 10 * MS;
    waiting_longer.host_ns = 10600 * US;
    all = compare_two(run_loop(1, waiting), run_loop(2, waiting_longer));
    assert_story_has(all.diff, "may be noise", true);
    assert_story_has(all.diff, "host limits the step", true);
    assert_story_has(all.diff, "comes from", false);
    comparison_free(&all);
}

static void steps_that_do_more_work_are_not_just_called_slower(void **state) {
    (void)state;
    struct variation more_launches = usual, more_threads = usual;
    more_launches.rounds = 2;
    struct comparison all = compare_two(run_loop(1, usual), run_loop(2, more_launches));
    assert_null(all.diff->step);
    assert_story_has(all.diff, "B's step launches the same kernels 2.0 times as often", true);
    comparison_free(&all);
    more_threads.blocks *= 2;
    more_threads.kernel_ns *= 2;
    all = compare_two(run_loop(1, usual), run_loop(2, more_threads));
    assert_story_has(all.diff, "more threads in B", true);
    comparison_free(&all);
    all = compare_two(run_loop(1, usual), open_data("features.sqlite"));
    assert_null(all.diff->step);
    assert_story_has(all.diff, "Only A has a loop", true);
    comparison_free(&all);
}

static void a_marker_at_the_end_of_a_step_leaves_no_stub(void **state) {
    (void)state;
    struct trace *trace = run_loop(1, usual);
    struct profile *by_last = profile_in(trace, (struct scope){.step_marker = "update"});
    struct profile *by_first = profile_in(trace, (struct scope){.step_marker = "stage_0"});
    assert_int_equal(by_last->loop->step_count, 99);
    assert_int_equal(by_first->loop->step_count, 100);
    assert_true(by_last->loop->time.min > MS);
    assert_contains(by_last->loop->method, "update_0");
    profile_free(by_last);
    profile_free(by_first);
    trace_close(trace);
}

static void work_launched_before_the_recording_is_of_no_step(void **state) {
    (void)state;
    struct builder run = build_run(UNKNOWN);
    add_range(&run, "step 1", 0, 15 * MS);
    for (int64_t i = 0; i < 4; i++) {
        add_call(&run, "cudaLaunchKernel", (i + 1) * 100 * US, 5 * US);
        add_kernel(&run, "own", (14 + i) * MS, MS);
    }
    run.correlation = 99; /* of no call */
    for (int64_t i = 0; i < 13; i++)
        add_kernel(&run, "earlier", (1 + i) * MS, MS);
    struct trace *trace = finish_run(&run);
    struct profile *profile = profile_in(trace, (struct scope){.step_marker = "step"});
    assert_int_equal(profile->loop->time.total, 4 * MS);
    profile_free(profile);
    trace_close(trace);
}

/* With each run of white space as one space, so that wrapping does not matter. `parts` end with
 * NULL, and must come in that order. */
static void assert_run(const char *folder, const char *arguments, int status,
                       const char *const *parts) {
    struct outcome outcome =
        run_shell("cd '%s' && { \"$CUVIEW\" %s 2>&1; echo \"status $?\"; } | tr -s ' \\n' ' '",
                  folder, arguments);
    char *ending = xasprintf("status %d ", status);
    assert_contains(outcome.out, ending);
    for (const char *at = outcome.out; *parts; parts++) {
        at = strstr(at, *parts);
        if (!at)
            test_failed("cuview %s lacks \"%s\":\n%s", arguments, *parts, outcome.out);
    }
    free(ending);
    outcome_free(&outcome);
}

#define SAYS(arguments, status, ...)                                                               \
    assert_run(folder, arguments, status, (const char *[]){__VA_ARGS__, NULL})

static void options_select_mark_and_gate_steps(void **state) {
    (void)state;
    char *folder = source_path("tests/data");
    SAYS("summary " TRAIN, 0, "10 steps of 25.", "by the ranges");
    SAYS("summary --steps 3:6 " TRAIN, 0, "Steps 3 to 6 take");
    SAYS("summary --steps 99 " TRAIN, 1, "--steps");
    SAYS("summary --step-marker no_such_kernel " TRAIN, 1, "--step-marker");
    SAYS("stats -r step_trace --steps 4 --format csv " TRAIN, 0, "step,start_ns,duration_ns,kind",
         " 4,", "steady");
    SAYS("summary --format json " TRAIN, 0, "\"loop\"");
    SAYS("diff --format json " SAME " " CHANGED, 0, "\"step\"");
    SAYS("diff --steps 4 " TRAIN, 0, "Step 4 took", "and a typical step");
    SAYS("diff --gate step --fail-if-slower 1 " SAME " " CHANGED, 3, "the mean steady step rose");
    SAYS("diff --gate step --fail-if-slower 1 " CHANGED " " SAME, 0, "A step fell");
    SAYS("diff --gate step --fail-if-slower 1 " SAME " knobs-same2.sqlite.gz", 0,
         "A step stayed level");
    SAYS("diff --gate step --fail-if-slower 1 " SAME " features.sqlite.gz", 1,
         "--gate step cannot judge");
    SAYS("summary features.sqlite.gz", 0, "No loop was found");
    free(folder);
}

static void real_programs_are_read_rightly(void **state) {
    (void)state;
    char *folder = reference_path("apps");
    SAYS("diff mlp-eager.db mlp-graphs.db", 0, "1.45x faster. Set-up and warm-up grew by 7.9",
         "(element-wise: -169", "shrank Launch-bound loop");
    SAYS("diff --fail-if-slower 5 mlp-eager.db mlp-graphs.db", 3, "--gate step");
    SAYS("diff --fail-if-slower 5 --gate step mlp-eager.db mlp-graphs.db", 0, "faster");
    SAYS("diff mlp-eager.db mlp-compiled.db", 0, "may be noise", "Kernel time in a step fell",
         "but the host limits the step", "fused 5 times", "gelu", "became", "triton_");
    SAYS("summary loader0.db", 0, "steps 17 and 41 took", "122 more copies to the host");
    SAYS("diff --steps 30 loader0.db", 0, "not a slow step");
    SAYS("summary halo-late", 0, "rank 1", "rebuild_mesh");
    SAYS("summary halo-late.sqlite", 0, "Rank 1 is 1.90 ms late in each of 79 steps");
    SAYS("snapshot ddp.db --size 80x24", 0, "Rank 1 is 21.9 ms late in each step");
    SAYS("summary jax.db", 0, "The GPU works for 96% of a step");
    SAYS("summary cupy.db", 0,
         "in a step ≤449.9 µs Grid smaller than the GPU. cupy_max runs 1 block");
    free(folder);
}

static void runs_of_one_build_do_not_differ_by_the_step(void **state) {
    (void)state;
    char *folder = reference_path("own");
    for (int a = 1; a <= 3; a++) {
        for (int b = 1; b <= 3; b++) {
            char *arguments = xasprintf("diff knobs-same%d.sqlite knobs-same%d.sqlite", a, b);
            SAYS(arguments, 0, "A step stayed level");
            free(arguments);
        }
    }
    free(folder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(warm_up_is_left_out_and_slow_steps_are_explained),
        cmocka_unit_test(a_slow_step_alone_is_compared_with_a_usual_one),
        cmocka_unit_test(a_finding_says_when_it_is_mostly_of_slow_steps),
        cmocka_unit_test(a_change_of_level_is_no_row_of_slow_steps),
        cmocka_unit_test(a_faster_step_is_weighed_against_its_set_up),
        cmocka_unit_test(only_a_step_that_the_host_limits_is_allowed_host_noise),
        cmocka_unit_test(steps_that_do_more_work_are_not_just_called_slower),
        cmocka_unit_test(a_marker_at_the_end_of_a_step_leaves_no_stub),
        cmocka_unit_test(work_launched_before_the_recording_is_of_no_step),
        cmocka_unit_test(options_select_mark_and_gate_steps),
        cmocka_unit_test(real_programs_are_read_rightly),
        cmocka_unit_test(runs_of_one_build_do_not_differ_by_the_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
