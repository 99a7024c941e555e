/* The first screen of a run with a loop, the keys between steps, and the Steps panel. */
#include "tui/model/step_view.h"
#include "tui/model/viewport.h"

#include <string.h>

#include "tests/tui/driver.h"

enum {
    US = 1000,
    SET_UP_NS = 200 * 1000 * US,
    SLOW_STEP = 41,
};

/* 60 steps of 1 ms. Steps 17 and 41 also save, and take 3 ms. */
static struct trace *training(bool is_fused) {
    struct toy_run run = toy_run_new(1, 7);
    toy_kernel(&run, "upload", 10 * US, 20 * US);
    int64_t at = SET_UP_NS;
    for (int step = 0; step < 60; step++) {
        bool saves = step == 17 || step == SLOW_STEP;
        int64_t end = at + (saves ? 3000 : 1000) * US;
        toy_range(&run, "step", at, end);
        toy_kernel(&run, "product", at + 700 * US, at + 800 * US);
        toy_kernel(&run, is_fused ? "fused_norm_gelu" : "layer_norm", at + 810 * US, at + 840 * US);
        if (!is_fused)
            toy_kernel(&run, "gelu", at + 850 * US, at + 880 * US);
        if (saves)
            toy_kernel(&run, "save_weights", at + 900 * US, at + 2500 * US);
        toy_kernel(&run, "tiny", end - 12 * US, end - 10 * US + 17);
        at = end;
    }
    return finish_in_memory(run.writer);
}

static struct driver *open_small(struct trace *a, struct trace *b) {
    struct viewer_options options = driver_options(a, b);
    options.width = 80;
    options.height = 24;
    return driver_open(options);
}

static void assert_headline(const struct driver *driver, const char *wanted) {
    const char *screen = buffer_text(&driver->screen);
    char *headline = xstrndup(screen, strcspn(screen, "\n"));
    assert_contains(headline, wanted);
    assert_lacks(headline, "…");
    free(headline);
}

/* The whole step is in view, and takes most of it. */
static void assert_shows_step(const struct driver *driver, int side, int64_t number) {
    const struct step *step = step_view_current(driver->viewer, side);
    struct stretch view = viewport_stretch(driver->viewer, side);
    assert_non_null(step);
    assert_int_equal(step->number, number);
    assert_true(view.from_ns <= step->start_ns && step->end_ns <= view.to_ns);
    assert_true(side == SIDE_B || step_duration(step) > stretch_length(view) / 2);
}

static void the_first_screen_answers(void **state) {
    (void)state;
    struct driver *driver = open_small(training(false), NULL);
    assert_headline(driver, "60 steps of 1.00 ms");
    assert_shows_step(driver, SIDE_A, viewer_loop(driver->viewer, SIDE_A)->typical.number);
    assert_line_has(driver, " steps   ", "1.00 ms, typical");
    assert_line_has(driver, "A mean step", "What to try");
    assert_line_has(driver, "idle: host code", "%");
    assert_line_has(driver, " whole run   ", "before the steps 200.");
    assert_line_has(driver, "A mean step", "1.07 ms with 2 slow");
    assert_line_has(driver, "▃▃█▃▃", "2 slow");
    assert_line_has(driver, "[2Time]", "e Steps");
    assert_line_has(driver, "</> step", ") slow step  0 whole run");
    assert_contains(driver_press(driver, "W"), "The whole run");
    assert_contains(driver_press(driver, "W"), "A mean step");
    driver_press(driver, "0");
    assert_line_has(driver, " steps   ", "┊!┊");
    driver_close(driver);
}

static void arrows_open_and_close_a_part_of_the_split(void **state) {
    (void)state;
    struct driver *driver = open_small(training(false), NULL);
    assert_lacks(driver_press(driver, "2"), "   tiny ");
    assert_contains(driver_press(driver, "<Right>"), "   tiny ");
    assert_line_has(driver, "kernels running", "›▾");
    assert_lacks(driver_press(driver, "<Left>"), "   tiny ");
    assert_null(viewer_selected_event(driver->viewer));
    driver_close(driver);
}

/* 30 steps of 1 ms that two kernels fill, each inside a range of that name. */
static struct trace *bound_by_kernels(const char *first, const char *second) {
    struct toy_run run = toy_run_new(1, 7);
    for (int64_t at = 0; at < 30 * 1000 * US; at += 1000 * US) {
        toy_range(&run, first, at, at + 600 * US);
        toy_kernel(&run, "assemble", at + US, at + 600 * US);
        toy_range(&run, second, at + 600 * US, at + 1000 * US);
        toy_kernel(&run, "solve", at + 601 * US, at + 1000 * US);
    }
    return finish_in_memory(run.writer);
}

static struct driver *open_large(struct trace *trace) {
    struct viewer_options options = driver_options(trace, NULL);
    options.width = 160;
    options.height = 45;
    return driver_open(options);
}

static void a_busy_gpu_leads_to_its_kernels(void **state) {
    (void)state;
    struct driver *driver = open_large(bound_by_kernels("a", "b"));
    assert_line_has(driver, "A mean step", "The kernels are the limit (panel 3)");
    assert_line_has(driver, "kernels running", "▸");
    assert_line_has(driver, "In a step", "Median");
    assert_line_has(driver, "   assemble  ", "599.0 µs");
    driver_close(driver);
}

static void ranges_lose_their_arguments_and_numbers(void **state) {
    (void)state;
    struct driver *driver = open_large(
        bound_by_kernels("Thunk:#hlo_op=fusion.3,id=7#", "aten::mm, seq = 5, op_id = 812"));
    assert_line_has(driver, "[Thunk fusion.3─", "[aten::mm─");
    driver_close(driver);
}

static void a_runaway_search_is_given_up(void **state) {
    (void)state;
    struct driver *driver =
        open_large(bound_by_kernels("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab", "b"));
    assert_contains(driver_press(driver, "/(a+)+$<Enter>"), "takes too long to match");
    driver_close(driver);
}

static void a_slow_step_says_how_it_differs(void **state) {
    (void)state;
    struct driver *driver = open_small(training(false), NULL);
    assert_contains(driver_press(driver, ")"), "added: save_weights");
    assert_headline(driver, "Step 41 took 3.00 ms");
    assert_shows_step(driver, SIDE_A, SLOW_STEP);
    assert_line_has(driver, " steps   ", "step 41  3.00 ms, slow");
    assert_line_has(driver, "kernels running", "+1.60 ms");
    assert_line_has(driver, "This step:", "1 more kernel, 1.60 ms more in kernels");
    driver_press(driver, ")");
    assert_shows_step(driver, SIDE_A, 17);
    driver_press(driver, ">>");
    assert_headline(driver, "Step 19 took 1.00 ms");
    driver_press(driver, "<lt>(");
    assert_shows_step(driver, SIDE_A, 17);
    driver_press(driver, "q");
    assert_headline(driver, "60 steps");
    assert_contains(driver_press(driver, ":step 60<Enter>"), "from 0 to 59");
    assert_contains(driver_press(driver, ":step 59<Enter>>"), "no later step");
    assert_contains(driver_press(driver, "T"), "1.00 ms, typical");
    assert_headline(driver, "60 steps");
    driver_close(driver);
}

static void the_steps_panel_leads_to_slow_steps(void **state) {
    (void)state;
    struct driver *driver = open_small(training(false), NULL);
    driver_press(driver, "e");
    assert_line_has(driver, "!17", "!41");
    assert_line_has(driver, "›step 17", "3.00 ms");
    assert_contains(driver_press(driver, "<Down><Enter>"), "added: save_weights");
    assert_shows_step(driver, SIDE_A, SLOW_STEP);
    driver_close(driver);
}

static void a_fusion_is_selected_in_both_runs(void **state) {
    (void)state;
    struct driver *driver = open_small(training(false), training(true));
    const struct viewpoint *viewpoint = &driver->viewer->viewpoint;
    for (int side = 0; side < SIDE_COUNT; side++) {
        assert_shows_step(driver, side, viewer_loop(driver->viewer, side)->typical.number);
        assert_int_equal(viewpoint->origins[side], viewpoint->steps[side].start_ns);
    }
    driver_press(driver, "e");
    assert_line_has(driver, "steps A ", "steps B ");
    assert_line_has(driver, "›", "layer_norm");
    assert_contains(buffer_text(&driver->screen), "fused_norm_gelu");
    driver_press(driver, "<Enter>1<Resize:160x40>");
    assert_line_has(driver, "A layer_norm", "B fused_norm_gelu");
    assert_int_equal(stretch_length(driver->viewer->highlight.of[SIDE_A]), 70 * US);
    driver_press(driver, "ez");
    assert_contains(buffer_text(&driver->screen), "launch by launch");
    driver_press(driver, "z&layer_norm<Enter>3");
    assert_contains(buffer_text(&driver->screen), "With its neighbours, became fused_norm_gelu");
    driver_close(driver);
}

static void tables_go_by_the_step(void **state) {
    (void)state;
    struct driver *driver = open_small(training(false), NULL);
    assert_contains(driver_press(driver, "3z"), "per step (W whole run)");
    assert_line_has(driver, "  product ", "100.0 µs");
    assert_lacks(buffer_text(&driver->screen), "upload");
    assert_contains(driver_press(driver, "W"), "upload");
    assert_line_has(driver, "  product ", "6.00 ms");
    assert_contains(driver_press(driver, "WG<Enter>"), "1 tells more");
    assert_contains(driver_press(driver, "1"), "2,017 ns");
    assert_true(viewer_selected_event(driver->viewer)->start_ns >=
                viewer_loop(driver->viewer, SIDE_A)->steady_start_ns);
    driver_press(driver, ":200.5ms:200.9ms<Enter>");
    assert_headline(driver, "In the selected 400.0 µs");
    driver_close(driver);
}

static void many_short_steps(void **state) {
    (void)state;
    struct toy_run run = toy_run_new(1, 7);
    for (int64_t step = 0, at = US; step < 20000;
         step++, at += step == 12345 ? 900 * US : 10 * US) {
        toy_kernel(&run, "kick", at, at + 3 * US);
        toy_kernel(&run, "drift", at + 4 * US, at + 8 * US);
    }
    struct driver *driver = open_small(finish_in_memory(run.writer), NULL);
    assert_in_range(stretch_length(viewport_stretch(driver->viewer, SIDE_A)), 30 * US, 40 * US);
    assert_contains(driver_press(driver, "e"), "!12345");
    driver_press(driver, "0");
    assert_line_has(driver, " steps   ", "┊!┊");
    driver_close(driver);
}

static void a_run_without_a_loop_has_no_steps(void **state) {
    (void)state;
    struct toy_run run = toy_run_new(1, 7);
    toy_kernel(&run, "once", US, 9 * US);
    struct driver *driver = open_small(finish_in_memory(run.writer), NULL);
    assert_lacks(buffer_text(&driver->screen), "e Steps");
    assert_lacks(buffer_text(&driver->screen), "</>");
    assert_contains(driver_press(driver, ">"), "No steps were found");
    driver_close(driver);
}

static void assert_snapshot(const char *arguments, int status, const char *wanted) {
    struct outcome outcome =
        run_shell("cd \"$CUVIEW_SOURCE/examples\" && \"$CUVIEW\" snapshot before.db %s", arguments);
    assert_int_equal(outcome.status, status);
    assert_contains(status ? outcome.err : outcome.out, wanted);
    outcome_free(&outcome);
}

static void options_choose_what_opens(void **state) {
    (void)state;
    assert_snapshot("after.db", 0, "aligned on step");
    assert_snapshot("--steps 7", 0, "Step 7 took");
    assert_snapshot("--size 160x45", 0, " 7 GPU sensors"); /* it ends as their readings begin */
    assert_snapshot("after.db --steps 10:19", 0, "In steps 10 to 19: ");
    assert_snapshot("--range 0.4s:0.5s", 0, "In the selected 100.0 ms: ");
    assert_snapshot("--within compute --keys 4", 0, "within compute");
    assert_snapshot("--step-marker checkpoint --keys ez", 0, "match 'checkpoint'");
    assert_snapshot("--steps 300", 1, "no step 300");
    assert_snapshot("--within nothing", 1, "no range matches");
    assert_snapshot("--step-marker nothing", 1, "--step-marker");
    assert_snapshot("--steps x", 2, "--steps takes");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_screen_answers),
        cmocka_unit_test(arrows_open_and_close_a_part_of_the_split),
        cmocka_unit_test(a_busy_gpu_leads_to_its_kernels),
        cmocka_unit_test(ranges_lose_their_arguments_and_numbers),
        cmocka_unit_test(a_runaway_search_is_given_up),
        cmocka_unit_test(a_slow_step_says_how_it_differs),
        cmocka_unit_test(the_steps_panel_leads_to_slow_steps),
        cmocka_unit_test(a_fusion_is_selected_in_both_runs),
        cmocka_unit_test(tables_go_by_the_step),
        cmocka_unit_test(many_short_steps),
        cmocka_unit_test(a_run_without_a_loop_has_no_steps),
        cmocka_unit_test(options_choose_what_opens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
