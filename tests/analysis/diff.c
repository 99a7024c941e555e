#include "base/text.h"

#include "tests/analysis/runs.h"

static bool is_changed(const struct diff_row *row) {
    return row->per_call.verdict == VERDICT_SLOWER || row->per_call.verdict == VERDICT_FASTER;
}

static int changed_rows(const struct diff *diff) {
    int count = 0;
    array_for_each (row, &diff->rows)
        count += is_changed(row) && row->kind != EVENT_OS_CALL && row->kind != EVENT_OVERHEAD;
    return count;
}

static char *story_text(const struct diff *diff) {
    struct buffer text = {0};
    array_for_each (sentence, &diff->sentences)
        buffer_printf(&text, "%s ", *sentence);
    array_for_each (note, &diff->notes)
        buffer_printf(&text, "%s ", *note);
    return buffer_take(&text);
}

static void assert_says(const struct diff *diff, const char *words) {
    char *text = story_text(diff);
    assert_contains(text, words);
    free(text);
}

static enum finding_fate fate_of(const struct diff *diff, const char *id) {
    array_for_each (finding, &diff->findings)
        if (strcmp(finding->of[finding->of[SIDE_A] ? SIDE_A : SIDE_B]->id, id) == 0)
            return finding->fate;
    test_failed("the diff has no finding %s", id);
}

static void the_solver_gain_is_put_down_to_host_code(void **state) {
    (void)state;
    struct comparison all =
        compare_spans(open_data("solver-before.sqlite"), open_data("solver-after.sqlite"));
    const struct diff *diff = all.diff;
    assert_string_equal(
        diff->headline,
        "B is 5.7x faster from first to last GPU work: host code -340.9 ms, kernels level");
    assert_contains(diff->sentences.items[0], "fell from 479.9 ms to 83.6 ms");
    assert_contains(diff->sentences.items[1], "Time with a kernel running stayed level");
    assert_contains(diff->sentences.items[2], "The gain comes from less GPU idle time in host code "
                                              "(-340.9 ms), mostly inside \"exchange\"");
    assert_int_equal(diff->pairings.count, 1);
    assert_string_equal(diff->pairings.items[0].how, "split");
    assert_contains(diff->pairings.items[0].text,
                    "update_all seems to have become update_half<0> + update_half<1>");
    assert_contains(diff->pairings.items[0].text, "The larger sum is overlap");
    assert_string_equal(diff_row_named(&all, "residual")->name,
                        "residual(float const*, float const*, float*)");
    assert_int_equal(fate_of(diff, "loop-allocation"), FINDING_FIXED);
    assert_int_equal(fate_of(diff, "blocking-copies"), FINDING_FIXED);
    assert_int_equal(fate_of(diff, "small-grid"), FINDING_REMAINS);
    assert_says(diff, "The runs differ in command line");
    comparison_free(&all);

    all = compare_spans(open_data("solver-after.sqlite"), open_data("solver-before.sqlite"));
    assert_string_equal(all.diff->pairings.items[0].how, "fused");
    assert_int_equal(fate_of(all.diff, "loop-allocation"), FINDING_NEW);
    comparison_free(&all);
}

static void assert_planted_changes(const struct comparison *all) {
    assert_int_equal(changed_rows(all->diff), 3);
    assert_int_equal(diff_row_named(all, "stage<7>")->per_call.verdict, VERDICT_SLOWER);
    assert_int_equal(diff_row_named(all, "stage<13>")->per_call.verdict, VERDICT_FASTER);
    assert_int_equal(diff_row_named(all, "stage<22>")->per_call.verdict, VERDICT_SLOWER);
    assert_near(diff_row_named(all, "stage<7>")->per_call.size, 0.05, 0.003);
    assert_true(all->diff->wall.delta_ns < 0 && all->diff->active.delta_ns > 0);
    assert_null(strstr(all->diff->headline, "faster"));
}

static void exactly_the_planted_changes_are_found(void **state) {
    (void)state;
    struct comparison all =
        compare_two(open_data("knobs-same1.sqlite"), open_data("knobs-changed1.sqlite"));
    assert_planted_changes(&all);
    comparison_free(&all);
    struct trace *repeats[] = {open_data("knobs-same1.sqlite"), open_data("knobs-same2.sqlite"),
                               open_data("knobs-changed1.sqlite")};
    all = compare_runs(repeats, 2, 1, NULL);
    assert_planted_changes(&all);
    comparison_free(&all);
}

static void assert_all_same(struct trace *a, struct trace *b) {
    struct comparison all = compare_two(a, b);
    assert_int_equal(changed_rows(all.diff), 0);
    array_for_each (row, &all.diff->rows)
        assert_true(row->kind != EVENT_KERNEL || row->per_call.verdict == VERDICT_SAME);
    assert_int_equal(all.diff->active.change.verdict, VERDICT_SAME);
    comparison_free(&all);
}

static void identical_runs_show_no_change(void **state) {
    (void)state;
    assert_all_same(open_data("knobs-same1.sqlite"), open_data("knobs-same2.sqlite"));
    assert_all_same(open_data("knobs-same2.sqlite"), open_data("knobs-same1.sqlite"));
}

static void nor_does_a_third(void **state) {
    (void)state;
    char *third = reference_path("own/knobs-same3.sqlite");
    assert_all_same(open_data("knobs-same1.sqlite"), open_run(third));
    assert_all_same(open_run(third), open_data("knobs-same2.sqlite"));
    /* Even the fewest repeats leave room to find a change of 4% in any kernel. */
    struct trace *repeats[] = {open_data("knobs-same1.sqlite"), open_run(third),
                               open_data("knobs-changed1.sqlite")};
    struct comparison all = compare_runs(repeats, 2, 1, NULL);
    assert_planted_changes(&all);
    array_for_each (row, &all.diff->rows)
        assert_true(row->kind != EVENT_KERNEL || row->per_call.size - row->per_call.low < 0.02);
    comparison_free(&all);
    free(third);
}

/* One kernel, launched `count` times for each shape. */
struct made_up_loop {
    int64_t ns, count;
    int64_t first_ns;              /* 0 for the usual */
    int64_t scatter;               /* percent, either way */
    int64_t step_ns;               /* 0 for 32 */
    int64_t large_ns, large_count; /* a second shape; or 0 */
    int64_t tail_ns;               /* every eighth launch; 0 for the usual */
    uint64_t seed;
};

static struct trace *loop_run(struct made_up_loop loop) {
    struct builder run = build_run(UNKNOWN);
    int64_t step_ns = loop.step_ns ? loop.step_ns : 32;
    int64_t now_ns = 0;
    for (int64_t i = 0; i < loop.count + loop.large_count; i++) {
        int64_t ns = i < loop.count ? loop.ns : loop.large_ns;
        ns = i % 8 == 7 && loop.tail_ns ? loop.tail_ns : ns;
        ns += ns * loop.scatter * (random_below(&loop.seed, 2001) - 1000) / 100000;
        ns = (ns + random_below(&loop.seed, step_ns)) / step_ns * step_ns;
        ns = i == 0 && loop.first_ns ? loop.first_ns : ns;
        add_work(&run, kernel_of("work", i < loop.count ? 1000 : 9000, 256), now_ns, ns, UNKNOWN);
        now_ns += ns;
    }
    return finish_run(&run);
}

static struct change change_between(struct made_up_loop a, struct made_up_loop b) {
    b.seed = a.seed + 1000;
    struct comparison all = compare_two(loop_run(a), loop_run(b));
    struct change change = diff_row_named(&all, "work")->per_call;
    comparison_free(&all);
    return change;
}

static void four_percent_is_found_and_drift_is_not(void **state) {
    (void)state;
    static const int64_t lengths[] = {4300, 8700, 52000, 202000};
    for (uint64_t seed = 0; seed < 40; seed++) {
        struct made_up_loop a = {lengths[seed % COUNT_OF(lengths)], 150, .scatter = 3,
                                 .seed = seed};
        struct made_up_loop b = a;
        b.ns = a.ns * 104 / 100;
        assert_int_equal(change_between(a, b).verdict, VERDICT_SLOWER);
        b.ns = a.ns * 96 / 100;
        assert_int_equal(change_between(a, b).verdict, VERDICT_FASTER);
        b.ns = a.ns * 1008 / 1000;
        a.scatter = b.scatter = 1;
        assert_int_equal(change_between(a, b).verdict, VERDICT_SAME);
    }
}

static void scatter_and_few_calls_are_never_taken_for_a_change(void **state) {
    (void)state;
    int unsure = 0;
    for (uint64_t seed = 0; seed < 120; seed++) {
        struct made_up_loop loop = {50000, 1 + (int64_t)seed % 30, .scatter = 30, .seed = seed};
        unsure += change_between(loop, loop).verdict == VERDICT_UNSURE;
    }
    assert_in_range(unsure, 118, 120); /* the interval is one of 99% */
    assert_string_equal(
        change_between((struct made_up_loop){1000, 1}, (struct made_up_loop){9000, 1}).doubt,
        "too few calls");
}

static void a_step_of_the_clock_is_no_change(void **state) {
    (void)state;
    assert_int_equal(
        change_between((struct made_up_loop){672, 300}, (struct made_up_loop){680, 300}).verdict,
        VERDICT_SAME);
    assert_int_not_equal(
        change_between((struct made_up_loop){672, 300}, (struct made_up_loop){704, 300}).verdict,
        VERDICT_SLOWER);
    assert_int_equal(
        change_between((struct made_up_loop){672, 300}, (struct made_up_loop){768, 300}).verdict,
        VERDICT_SLOWER);
    struct made_up_loop coarse = {5000, 300, .step_ns = 1000};
    assert_int_not_equal(
        change_between(coarse, (struct made_up_loop){6000, 300, .step_ns = 1000}).verdict,
        VERDICT_SLOWER);
}

static void a_gain_in_speed_is_a_ratio_and_a_loss_a_share_of_time(void **state) {
    (void)state;
    const struct made_up_loop slow = {5000 * US, 60}, fast = {4000 * US, 60};
    struct comparison all = compare_spans(loop_run(slow), loop_run(fast));
    assert_contains(all.diff->headline, "B is 1.25x faster");
    comparison_free(&all);
    all = compare_spans(loop_run(fast), loop_run(slow));
    assert_contains(all.diff->headline, "% slower");
    comparison_free(&all);
}

static void fewer_calls_are_not_faster_calls(void **state) {
    (void)state;
    struct comparison all = compare_spans(loop_run((struct made_up_loop){4005 * US, 68}),
                                          loop_run((struct made_up_loop){4013 * US, 60}));
    const struct diff_row *row = diff_row_named(&all, "work");
    assert_int_equal(row->per_call.verdict, VERDICT_SAME);
    assert_near((double)row->count_effect_ns, -8 * 4005e3, 500);
    assert_near((double)row->per_call_effect_ns, 60 * 8e3, 2000);
    assert_says(all.diff, "B launched 60 kernels and A 68");
    assert_string_equal(
        all.diff->headline,
        "B is 11.6% shorter from first to last GPU work, but ran 60 kernels to A's 68");
    comparison_free(&all);
}

/* 100 steps, with one kernel in each. */
static struct trace *paced_run(int64_t kernel_ns, int64_t step_ns, enum run_state state) {
    struct builder run = build_run(100 * step_ns);
    writer_run(run.writer)->state = state;
    for (int64_t i = 0; i < 100; i++)
        add_kernel(&run, "work", i * step_ns, kernel_ns);
    return finish_run(&run);
}

static void a_gain_that_idle_time_undoes_is_told(void **state) {
    (void)state;
    struct comparison all =
        compare_spans(paced_run(800 * US, MS, RUN_COMPLETE), paced_run(200 * US, MS, RUN_COMPLETE));
    assert_string_equal(
        all.diff->headline,
        "A and B are level from first to last GPU work: kernels -60.0 ms, host code +59.4 ms");
    assert_says(all.diff, "But there is more GPU idle time in host code (+59.4 ms)");
    comparison_free(&all);
}

/* The host launches a kernel, and works on without waiting for it. */
static struct trace *unwaited_run(int64_t kernel_ns, int64_t step_ns) {
    struct builder run = build_run(100 * step_ns);
    for (int64_t i = 0; i < 100; i++) {
        add_call(&run, "cudaLaunchKernel", i * step_ns, 5 * US);
        add_kernel(&run, "work", i * step_ns + 10 * US, kernel_ns);
    }
    return finish_run(&run);
}

static void a_kernel_beside_host_code_is_not_given_the_gain(void **state) {
    (void)state;
    struct comparison all =
        compare_two(unwaited_run(700 * US, MS), unwaited_run(100 * US, 400 * US));
    assert_says(all.diff, "was hardly on A's critical path");
    comparison_free(&all);
}

/* Two streams, whose kernels overlap by `overlap_ns` in each step. */
static struct trace *overlapping_run(int64_t steps, int64_t overlap_ns) {
    struct builder run = build_run(UNKNOWN);
    for (int64_t i = 0; i < 2 * steps; i++) {
        run.stream = 7 + i % 2;
        add_kernel(&run, "work", i / 2 * MS + i % 2 * (400 * US - overlap_ns), 400 * US);
    }
    return finish_run(&run);
}

static void overlap_is_judged_as_a_share(void **state) {
    (void)state;
    struct comparison all =
        compare_spans(overlapping_run(100, 100 * US), overlapping_run(20, 200 * US));
    assert_says(all.diff, "kernels overlap more in B");
    comparison_free(&all);
}

static void a_run_that_is_cut_short_or_empty_is_not_called_faster(void **state) {
    (void)state;
    struct comparison all =
        compare_spans(paced_run(MS, MS, RUN_COMPLETE), paced_run(MS / 2, MS / 2, RUN_CUT_SHORT));
    assert_string_equal(all.diff->headline, "No verdict: B is incomplete");
    assert_says(all.diff, "so there is no verdict");
    comparison_free(&all);

    struct builder empty = build_run(0);
    all = compare_spans(finish_run(&empty), paced_run(MS, MS, RUN_COMPLETE));
    assert_string_equal(all.diff->headline, "A has no GPU work");
    comparison_free(&all);
}

static void a_slow_first_call_is_shown_apart(void **state) {
    (void)state;
    struct comparison all =
        compare_two(loop_run((struct made_up_loop){100 * US, 5}),
                    loop_run((struct made_up_loop){100 * US, 5, .first_ns = 9 * MS}));
    assert_int_equal(diff_row_named(&all, "work")->per_call.verdict, VERDICT_SAME);
    assert_contains(diff_row_named(&all, "work")->note, "9.00 ms in B");
    comparison_free(&all);
}

static void shapes_are_compared_one_by_one(void **state) {
    (void)state;
    struct made_up_loop a = {10 * US, 100, .large_ns = 90 * US, .large_count = 20};
    struct made_up_loop b = {10 * US, 20, .large_ns = 90 * US, .large_count = 100};
    assert_int_equal(change_between(a, b).verdict, VERDICT_SAME);
    b.large_count = 0;
    assert_int_equal(change_between(a, b).verdict, VERDICT_SAME);
    b = (struct made_up_loop){10 * US, 100, .large_ns = 99 * US, .large_count = 20};
    assert_int_equal(change_between(a, b).verdict, VERDICT_SLOWER);

    struct comparison all =
        compare_two(loop_run((struct made_up_loop){10 * US, 50}),
                    loop_run((struct made_up_loop){.large_ns = 5 * US, .large_count = 50}));
    assert_int_equal(diff_row_named(&all, "work")->per_call.verdict, VERDICT_FASTER);
    assert_string_equal(diff_row_named(&all, "work")->note, "grid 1000 became 9000");
    comparison_free(&all);
}

static void a_change_in_the_slowest_calls_is_not_called_the_same(void **state) {
    (void)state;
    struct change change = change_between((struct made_up_loop){10 * US, 800, .tail_ns = 100 * US},
                                          (struct made_up_loop){10 * US, 800, .tail_ns = 400 * US});
    assert_string_equal(change.doubt, "only its slowest calls changed");
}

static enum verdict verdict_of_repeats(const int64_t microseconds[6], bool *trips) {
    struct trace *traces[6];
    for (size_t i = 0; i < COUNT_OF(traces); i++)
        traces[i] = loop_run((struct made_up_loop){microseconds[i] * US, 100, .seed = i});
    struct comparison all = compare_runs(traces, 3, 3, NULL);
    enum verdict verdict = diff_row_named(&all, "work")->per_call.verdict;
    assert_int_equal(all.diff->active.change.verdict, verdict);
    *trips = diff_time_exceeds(&all.diff->active, 0.03);
    comparison_free(&all);
    return verdict;
}

static void the_spread_between_runs_sets_the_interval(void **state) {
    (void)state;
    bool trips = false;
    assert_int_equal(verdict_of_repeats((int64_t[]){1000, 1003, 997, 1050, 1053, 1047}, &trips),
                     VERDICT_SLOWER);
    assert_true(trips);
    assert_int_equal(verdict_of_repeats((int64_t[]){1000, 1080, 920, 1050, 1130, 970}, &trips),
                     VERDICT_UNSURE);
    assert_false(trips);
}

static struct trace *sequence_run(const char *const *kernels) {
    struct builder run = build_run(UNKNOWN);
    int64_t now_ns = 0;
    for (int step = 0; step < 20; step++)
        for (const char *const *name = kernels; *name; name++, now_ns += 10 * US)
            add_kernel(&run, *name, now_ns, 9 * US);
    return finish_run(&run);
}

static void renames_are_proposed_from_the_place_in_the_sequence(void **state) {
    (void)state;
    const char *const before[] = {"load", "naive", "sum", "zip", "store", "check", NULL};
    const char *const after[] = {"load", "tiled", "sum", "store", "check", "quux", NULL};
    struct comparison all = compare_two(sequence_run(before), sequence_run(after));
    assert_int_equal(all.diff->pairings.count, 1);
    assert_contains(all.diff->pairings.items[0].text, "naive seems to have become tiled");
    assert_int_equal(all.diff->pairings.items[0].per_call.verdict, VERDICT_SAME);
    comparison_free(&all);

    all = compare_runs((struct trace *[]){sequence_run(before), sequence_run(after)}, 1, 1,
                       "^(?=n)naive|zip=quux");
    assert_int_equal(all.diff->pairings.count, 1);
    assert_contains(all.diff->pairings.items[0].text, "naive + zip against quux");
    comparison_free(&all);
}

static void kernels_pair_across_tools(void **state) {
    (void)state;
    struct comparison all =
        compare_two(open_data("train-bf16.sqlite"), open_data("train-bf16.pt.trace.json"));
    struct interner names = {0};
    array_for_each (row, &all.diff->rows) {
        if (row->kind != EVENT_KERNEL)
            continue;
        assert_true(row->sides[SIDE_A].row && row->sides[SIDE_B].row);
        const char *name = names_of_row(all.names, 1, row->sides[SIDE_B].row);
        assert_string_equal(diff_row_short_name(row, all.names), name);
        intern_text(&names, name);
    }
    assert_int_equal(interner_count(&names), 45);
    assert_int_equal(diff_row_named(&all, "cudaLaunchKernel")->sides[SIDE_B].count, 928);
    assert_says(all.diff, "The runs differ in recording tool");
    assert_says(all.diff, "is not the program's run time");
    interner_free(&names);
    comparison_free(&all);
}

static void tables_of_nsight_compute_diff_by_kernel(void **state) {
    (void)state;
    struct comparison all =
        compare_two(open_data("solver-before.sqlite"), open_data("ncu-details.csv"));
    assert_false(all.diff->has_timeline);
    assert_int_equal(all.diff->rows.count, 3);
    array_for_each (row, &all.diff->rows)
        assert_true(row->sides[SIDE_A].count == 300 && row->sides[SIDE_B].count == 2);
    assert_says(all.diff, "locks the clocks");
    comparison_free(&all);
}

/* 64 ranges of `ns`, each holding `depth` - 1 more of its name; and others on a second thread. */
static struct trace *nested_run(int64_t ns, int64_t depth) {
    struct builder run = build_run(64 * MS);
    uint32_t threads[] = {run.thread, writer_thread(run.writer, run.process, 101)};
    for (int64_t at = 0; at < 64 * MS; at += MS) {
        run.thread = threads[0];
        for (int64_t level = 0; level < depth; level++)
            add_range(&run, "linear", at + level * US, ns - 2 * level * US);
        add_range(&run, "shared", at + 500 * US, 100 * US);
        add_kernel(&run, "work", at, 10 * US);
        run.thread = threads[1];
        add_range(&run, "shared", at + 510 * US, 10 * US);
    }
    return finish_run(&run);
}

static void a_range_inside_its_namesake_counts_once(void **state) {
    (void)state;
    struct comparison all = compare_spans(nested_run(200 * US, 1), nested_run(300 * US, 3));
    const struct diff_row *row = diff_row_named(&all, "linear");
    assert_int_equal(row->sides[SIDE_A].count, 64);
    assert_int_equal(row->sides[SIDE_B].count, 64);
    assert_int_equal(row->delta_ns, 64 * (100 * US));
    assert_int_equal(row_named(all.profiles[1], "shared")->time.count, 128);
    const struct distribution *as_nsys = &row->sides[SIDE_B].row->variants.items[0].time;
    assert_int_equal(as_nsys->count, 3 * 64);
    assert_int_equal(as_nsys->total, 64 * ((300 + 298 + 296) * US));
    comparison_free(&all);
}

/* Four long casts, and many short ones. */
static struct trace *casting_run(int64_t short_casts) {
    struct builder run = build_run(40 * MS);
    for (int64_t i = 0; i < 4 + short_casts; i++)
        add_kernel(&run, "cast", i < 4 ? i * 2 * MS : 8 * MS + i * 50 * US,
                   i < 4 ? 2 * MS : 30 * US);
    return finish_run(&run);
}

static void the_split_by_count_and_speed_stays_within_the_runs(void **state) {
    (void)state;
    for (int64_t sign = -1; sign <= 1; sign += 2) {
        struct comparison all =
            compare_spans(casting_run(sign > 0 ? 0 : 396), casting_run(sign > 0 ? 396 : 0));
        const struct diff_row *row = diff_row_named(&all, "cast");
        assert_int_equal(row->delta_ns, sign * 396 * 30 * US);
        assert_int_equal(row->count_effect_ns, sign * 396 * 49700); /* the mean of the 400 */
        assert_int_equal(row->per_call_effect_ns, sign * 4 * (49700 - 2 * MS));
        comparison_free(&all);
    }
}

/* A run of 1 s whose GPU is busy but for `copy_ns` of pageable copying. */
static struct trace *pageable_run(int64_t copy_ns) {
    struct builder run = build_run(1000 * MS);
    add_kernel(&run, "work", 0, 1000 * MS - copy_ns);
    if (copy_ns)
        add_work(&run, event_type_of_copy(COPY_DEVICE_TO_HOST, MEMORY_DEVICE, MEMORY_PAGEABLE),
                 1000 * MS - copy_ns, copy_ns, 1 << 20);
    return finish_run(&run);
}

static void assert_word(int64_t a_ns, int64_t b_ns, const char *word) {
    struct comparison all = compare_two(pageable_run(a_ns), pageable_run(b_ns));
    assert_int_equal(all.diff->findings.count, 1);
    assert_string_equal(diff_finding_word(&all.diff->findings.items[0]), word);
    comparison_free(&all);
}

static void a_finding_that_was_there_before_is_not_new(void **state) {
    (void)state;
    assert_word(0, 30 * MS, "new");
    assert_word(8 * MS, 30 * MS, "grew");
    assert_word(30 * MS, 8 * MS, "shrank");
    assert_word(30 * MS, MS, "fixed");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_solver_gain_is_put_down_to_host_code),
        cmocka_unit_test(exactly_the_planted_changes_are_found),
        cmocka_unit_test(identical_runs_show_no_change),
        cmocka_unit_test(nor_does_a_third),
        cmocka_unit_test(four_percent_is_found_and_drift_is_not),
        cmocka_unit_test(scatter_and_few_calls_are_never_taken_for_a_change),
        cmocka_unit_test(a_step_of_the_clock_is_no_change),
        cmocka_unit_test(a_gain_in_speed_is_a_ratio_and_a_loss_a_share_of_time),
        cmocka_unit_test(fewer_calls_are_not_faster_calls),
        cmocka_unit_test(a_range_inside_its_namesake_counts_once),
        cmocka_unit_test(the_split_by_count_and_speed_stays_within_the_runs),
        cmocka_unit_test(a_finding_that_was_there_before_is_not_new),
        cmocka_unit_test(a_kernel_beside_host_code_is_not_given_the_gain),
        cmocka_unit_test(overlap_is_judged_as_a_share),
        cmocka_unit_test(a_gain_that_idle_time_undoes_is_told),
        cmocka_unit_test(a_run_that_is_cut_short_or_empty_is_not_called_faster),
        cmocka_unit_test(a_slow_first_call_is_shown_apart),
        cmocka_unit_test(shapes_are_compared_one_by_one),
        cmocka_unit_test(a_change_in_the_slowest_calls_is_not_called_the_same),
        cmocka_unit_test(the_spread_between_runs_sets_the_interval),
        cmocka_unit_test(renames_are_proposed_from_the_place_in_the_sequence),
        cmocka_unit_test(kernels_pair_across_tools),
        cmocka_unit_test(tables_of_nsight_compute_diff_by_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
