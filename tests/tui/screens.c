/* The main views, and the tasks that a user does in them. */
#include "tui/panels/spec.h"

#include <string.h>

#include "tests/tui/driver.h"

static struct trace *toy_steps(int64_t pid, int64_t stream, int64_t start_ns, int64_t kernel_ns) {
    struct toy_run run = toy_run_new(pid, stream);
    for (int64_t at = start_ns; at < start_ns + 3000; at += 1000) {
        toy_range(&run, "step", at - 100, at + 900);
        toy_kernel(&run, "solve", at, at + kernel_ns);
        toy_kernel(&run, "tiny", at + 800, at + 803);
    }
    return finish_in_memory(run.writer);
}

static struct driver *open_toys(bool both, int width) {
    struct viewer_options options =
        driver_options(toy_steps(10, 7, 5000, 600), both ? toy_steps(99, 21, 9000, 300) : NULL);
    options.width = width;
    options.height = 24;
    return driver_open(options);
}

static void one_run(void **state) {
    (void)state;
    struct driver *driver = open_toys(false, 80);
    assert_contains(
        driver_press(driver, "9/solve<Enter>n"),
        " whole run     │······· before the steps 5.00 µs ·····[·▅████▁▁·▅████▂▁·▄████▂▁]\n"
        " 3.07 µs wide  │         ▏-0.5 µs  ▏0        ▏0.5 µs    ▏1.0 µs   ▏1.5 µs    ▏\n"
        " steps         │   [step 0 803 ns──][step 1 1.00 µs────][ step 2  1.00 µs ──]\n"
        " ▾ GPU 0    60%│  ▁████████████▃   ▁   ▃████████████▁   ▁   ▄████████████    ▁\n"
        "    NVTX       │   [step  803 ns───]    [step  803 ns──]     [step  803 ns──]\n"
        "›   stream 7   │   [solve─────]    │    ▓solve▓▓▓▓▓▓    │    [solve─────]    │\n"
        " ▾ main thread │\n"
        "    NVTX       │ [step  1.00 µs──────][step  1.00 µs─────][step  1.00 µs──────]\n"
        "    CUDA API   │  │cudaLaunchKern… │   ░cudaLaunchKern… │   │cudaLaunchKern… │\n"
        " on the GPU: solve\n"
        "─[1Event]2Time 3Kernels 4Copies 5API 6Ranges 7Threads 8Findings e Steps P Path ─\n"
        " ■ solve  #2 of 3  kernel on GPU 0, stream 7\n"
        "   Duration   600 ns; median 600 ns\n"
        "   From       6,000 ns to 6,600 ns\n"
        "   Call       cudaLaunchKernel, 1 ns on thread 10\n"
        "   Inside     step\n");
    driver_close(driver);
}

/* PyTorch's traces do not say which stream is the default one. */
static void an_unmarked_default_stream_pairs_by_its_number(void **state) {
    (void)state;
    struct toy_run marked = toy_run_new(10, 7), unmarked = toy_run_new(99, 7);
    writer_edit_lane(marked.writer, marked.stream)->is_default_stream = true;
    toy_kernel(&marked, "solve", 1000, 2000);
    toy_kernel(&unmarked, "solve", 1000, 2000);
    struct driver *driver = driver_open(
        driver_options(finish_in_memory(marked.writer), finish_in_memory(unmarked.writer)));
    assert_lacks(driver_press(driver, ""), "stream 7");
    assert_line_has(driver, "default", "solve");
    driver_close(driver);
}

static void two_runs_in_both_layouts(void **state) {
    (void)state;
    struct driver *driver = open_toys(true, 80);
    assert_contains(
        driver_press(driver, "K9"),
        "[A] a.db         │························[▁▇██▁▁▆██▃▁▄██▅▁·]\n"
        " B  b.db         │·········· before the steps 9.00 µs ·········[▁█▄··▁▇▅··▁▆▇··]\n"
        " 2.98 µs wide    │ ▏0         ▏0.5 µs   ▏1.0 µs    ▏1.5 µs   ▏2.0 µs   ▏2.5 µs\n"
        " steps          A│  [step 0 803 ns──][step 1 1.00 µs────][ step 2  1.00 µs ──]\n"
        " steps          B│  [step 0 803 ns──][step 1 1.00 µs────][ step 2  1.00 µs ──]\n"
        "›▾ GPU 0    61% A│ ▁▇▇▇▇▇▇▇▇▇▇▇▇▃   ▁   ▃▇▇▇▇▇▇▇▇▇▇▇▇▁   ▁   ▄▇▇▇▇▇▇▇▇▇▇▇▇    ▁\n"
        "            31% B│ ▁▇▇▇▇▇▇▁ 500 ns ·▁   ▃▇▇▇▇▇▇· 500 ns ·▁   ▄▇▇▇▇▇▆· 500 ns ·▁\n"
        "    NVTX        A│  [step  803 ns───]    [step  803 ns──]     [step  803 ns──]\n"
        "                B│  [step  803 ns───]    [step  803 ns──]     [step  803 ns──]\n"
        "    stream 7/21 A│  [solve─────]    │    [solve─────]    │    [solve─────]    │\n"
        "                B│  [sol…]          │    [sol…]          │    [sol…]          │\n");
    assert_lacks(driver_press(driver, "<Resize:110x24>"), " B│");
    assert_line_has(driver, "[A] a.db", "B  b.db");
    assert_line_has(driver, "stream 7/21", "[solve");
    assert_contains(driver_press(driver, "|"), " B│");
    driver_close(driver);
}

static void alignments_and_the_lock(void **state) {
    (void)state;
    struct driver *driver = open_toys(true, 120);
    assert_contains(driver_press(driver, "K9"), "aligned on the first kernel");
    assert_contains(driver_press(driver, "^"), "aligned on the start");
    assert_lacks(driver_press(driver, "/solve<Enter>f"), "░solve"); /* B starts its work later */
    assert_contains(driver_press(driver, "K"), "░solve");
    driver_press(driver, "<Esc>9");
    assert_contains(driver_press(driver, "/tiny<Enter>n="), "aligned on tiny #2");
    assert_line_has(driver, "6,800 ns to 6,803 ns", "10,800 ns to 10,803 ns");
    assert_contains(driver_press(driver, "L"), "unlocked");
    assert_contains(driver_press(driver, "x"), "[B] b.db");
    assert_contains(driver_press(driver, "dL"), "aligned on your own offset");
    assert_contains(driver_press(driver, "K"), "aligned on the first kernel");
    driver_close(driver);
}

static void history_marks_and_times(void **state) {
    (void)state;
    struct driver *driver = open_toys(false, 100);
    char *first = driver_line_with(driver, " wide");
    driver_press(driver, "wwwd");
    char *zoomed = driver_line_with(driver, " wide");
    assert_string_not_equal(first, zoomed);
    assert_contains(driver_press(driver, "u"), first);
    assert_contains(driver_press(driver, "U"), zoomed);
    zoomed[strcspn(zoomed, "w")] = '\0';
    assert_lacks(driver_press(driver, "ma0"), zoomed);
    assert_contains(driver_press(driver, "'a"), zoomed);
    assert_contains(driver_press(driver, "'b"), "There is no mark b");
    assert_contains(driver_press(driver, ":7.3us<Enter>l"), "7,000 ns to 7,600 ns");
    assert_contains(driver_press(driver, ":1s<Enter>"), "outside the run");
    assert_contains(driver_press(driver, ":whole<Tab><Enter>"), "▏0");
    assert_contains(driver_press(driver, "wwwwwwwwwwww"), "1 ns a cell");
    free(first);
    free(zoomed);
    driver_close(driver);
}

static void folding_pinning_and_filters(void **state) {
    (void)state;
    struct driver *driver = open_toys(false, 100);
    assert_lacks(driver_press(driver, " "), "stream 7");
    assert_contains(driver_press(driver, "/tiny<Enter>"), "stream 7");
    const char *screen = driver_press(driver, "jjjp");
    assert_true(strstr(screen, "• CUDA API") &&
                strstr(screen, "• CUDA API") < strstr(screen, "▾ GPU 0"));
    screen = driver_press(driver, "p<Esc>&tiny<Enter>3");
    assert_lacks(strchr(screen, '\n'), "solve"); /* below the headline */
    assert_lacks(screen, "CUDA API");
    assert_contains(screen, "only tiny");
    assert_contains(driver_press(driver, "q"), "[solve");
    assert_lacks(driver_press(driver, "\\api<Enter>"), "stream 7");
    assert_contains(driver_press(driver, "q/nope<Enter>"), "No match for /nope");
    assert_contains(driver_press(driver, "/(<Enter>"), "parenthesis");
    assert_false(viewer_take_requests(driver->viewer).quit);
    driver_press(driver, "q");
    assert_true(viewer_take_requests(driver->viewer).quit);
    driver_close(driver);
}

static void a_filter_finds_a_rare_name_in_a_dense_lane(void **state) {
    (void)state;
    struct toy_run run = toy_run_new(1, 7);
    for (int64_t i = 1; i <= 30000; i++)
        toy_kernel(&run, i == 12345 ? "needle" : "hay", i * 100, i * 100 + 90);
    struct driver *driver = driver_open(driver_options(finish_in_memory(run.writer), NULL));
    driver_press(driver, "9");
    assert_line_has(driver, "stream 7", "operations, led by hay");
    driver_press(driver, "&needle<Enter>");
    assert_line_has(driver, "stream 7", "│needle");
    assert_contains(driver_press(driver, "l"), "1,234,500 ns to 1,234,590 ns");
    assert_contains(driver_press(driver, "q/hay<Enter>"), "12,345 of 29,999 matches");
    driver_close(driver);
}

static void the_view_opens_past_a_long_pause_of_set_up(void **state) {
    (void)state;
    struct toy_run run = toy_run_new(1, 7);
    toy_kernel(&run, "upload", 1000, 11000);
    for (int64_t at = 800000; at < 1000000; at += 2000) {
        char *name = xasprintf("stage%lld", (long long)at); /* no loop */
        toy_kernel(&run, name, at, at + 100);
        free(name);
    }
    struct driver *driver = driver_open(driver_options(finish_in_memory(run.writer), NULL));
    assert_line_has(driver, " wide ", "208.9 µs wide");
    driver_close(driver);
}

static void the_mouse(void **state) {
    (void)state;
    struct driver *driver = open_toys(false, 300);
    assert_contains(driver_press(driver, "9<Click:240,7>"), "7,000 ns to 7,600 ns");
    char *before = driver_line_with(driver, " wide");
    assert_lacks(driver_press(driver, "<WheelUp:240,7>"), before);
    assert_contains(driver_press(driver, "u"), before);
    assert_lacks(driver_press(driver, "<Press:200,7><Drag:150,7><Release:150,7>"), before);
    driver_press(driver, "u<Press:30,3><Drag:200,3><Release:200,3>");
    assert_line_has(driver, "   solve ", "1.20 µs");
    assert_lacks(driver_press(driver, "q<Click:5,5>"), "stream 7");
    free(before);
    driver_close(driver);
}

static void typing_ahead_waits_for_a_search(void **state) {
    (void)state;
    struct driver *driver = open_toys(false, 100);
    for (const char *key = "/tiny\rnnc"; *key; key++)
        viewer_input(driver->viewer, (struct input){*key});
    assert_contains(driver_press(driver, ""), "7,799 ns to 7,800 ns");
    driver_close(driver);
}

static void the_slowest_residual_and_its_call(void **state) {
    (void)state;
    struct driver *driver = driver_open_data("solver-before", NULL, 120, 40);
    driver_press(driver, "W9");
    assert_line_has(driver, "GPU idle, in host code", "363.1 ms");
    assert_contains(driver_press(driver, "/residual<Enter>"), "1 of 300 matches");
    const char *screen = driver_press(driver, "nnS");
    assert_contains(screen, "60,800 ns, the slowest");
    assert_contains(screen, "132 multiprocessors");
    assert_contains(screen, "The story of this launch");
    assert_line_has(driver, "Inside", "step > compute");
    driver_press(driver, "c");
    assert_line_has(driver, "Launched", "residual, 60.8 µs");
    assert_contains(driver_press(driver, "c"), "60,800 ns");
    driver_press(driver, "<Esc>:1s<Enter>]");
    assert_line_has(driver, "Cause", "exchange");
    driver_close(driver);
}

static void tables_lead_to_both_runs(void **state) {
    (void)state;
    struct driver *driver = driver_open_data("solver-before", "solver-after", 132, 40);
    assert_contains(buffer_text(&driver->screen), "x faster");
    driver_press(driver, "W");
    assert_line_has(driver, "GPU idle, in host code", "-340.9 ms");
    driver_press(driver, "3");
    assert_line_has(driver, "›  update_all", "only in A");
    assert_contains(driver_press(driver, "<Enter>"), "aligned on update_all #");
    driver_press(driver, "1");
    assert_line_has(driver, "A update_all", "B update_half");
    assert_contains(driver_press(driver, "3h"), "›  apply_boundary");
    assert_contains(driver_press(driver, "r"), "›  update_half<1>");
    assert_contains(driver_press(driver, "4"), "memcpy DtoH");
    assert_contains(driver_press(driver, "5"), "cudaStreamSynchronize");
    assert_contains(driver_press(driver, "6z"), "checkpoint");
    assert_contains(driver_press(driver, "7"), "B Threads");
    assert_contains(driver_press(driver, "8"), "fixed");
    assert_contains(driver_press(driver, "<Enter>"), "u goes back");
    driver_close(driver);
}

static void a_range_covers_twin_steps(void **state) {
    (void)state;
    struct driver *driver = driver_open_data("solver-before", "solver-after", 132, 40);
    driver_press(driver, "/^step<Enter>nnnnnvll<Enter>5");
    assert_line_has(driver, "  cudaLaunchKernel ", "9→12");
    driver_press(driver, "qW");
    assert_line_has(driver, "  cudaLaunchKernel ", "900→1,200");
    driver_close(driver);
}

static void from_a_graph_launch_to_its_kernels(void **state) {
    (void)state;
    struct driver *driver = driver_open_data("features", NULL, 120, 40);
    driver_press(driver, "/cudaGraphLaunch<Enter>");
    assert_line_has(driver, "Launched", "in_graph");
    assert_contains(driver_press(driver, "c"), "first of 4 operations");
    assert_contains(driver_press(driver, "l"), "in_graph  #2 of 12");
    assert_contains(driver_press(driver, "c<Tab>jjj<Enter>"), "■ memcpy DtoH");
    driver_close(driver);
}

static void assert_harmless(const char *screen) {
    static const char *const dangers[] = {"\033", "\r", "\b", "\a", "\t", "\xe2\x80\xae", "\xff"};
    for (size_t i = 0; i < COUNT_OF(dangers); i++)
        assert_null(strstr(screen, dangers[i]));
    int lines = 0;
    for (const char *at = screen; *at; at += strcspn(at, "\n") + 1, lines++) {
        char *line = xstrndup(at, strcspn(at, "\n"));
        assert_true(text_width(line) <= 120);
        free(line);
    }
    assert_int_equal(lines, 40);
}

static void hostile_names_leave_the_screen_whole(void **state) {
    (void)state;
    struct buffer huge = {0};
    buffer_add_text(&huge, "void huge<");
    buffer_repeat(&huge, "Pair<a,b>,", 52428);
    buffer_add_text(&huge, "TheEnd>()");
    struct toy_run run = toy_run_new(1, 7);
    toy_kernel(&run, huge.data, 100, 5000);
    toy_range(&run, "日本語の範囲 e\xcc\x81", 0, 2500);
    toy_range(&run, "\033[2J\r\n\b\a\t%s%n\xe2\x80\xae\xff", 2500, 5000);
    struct driver *driver = driver_open(driver_options(finish_in_memory(run.writer), NULL));
    assert_contains(buffer_text(&driver->screen), "日本語の範囲 e\xcc\x81");
    assert_contains(buffer_text(&driver->screen), "\\x1b[2J");
    static const char *const steps[] = {"3", "6", "j<Enter>1", "/huge<Enter>", "ww", "d", "z"};
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        assert_harmless(driver_press(driver, steps[i]));
    assert_contains(driver_press(driver, "G"), "()");
    driver_close(driver);
    buffer_free(&huge);

    driver = driver_open_data("features", NULL, 120, 40);
    assert_contains(driver_press(driver, "6z"), "\\x1b");
    for (int row = 0; row < 10; row++)
        assert_harmless(driver_press(driver, "6j<Enter>1"));
    driver_close(driver);
}

static void warnings_show_unasked(void **state) {
    (void)state;
    struct toy_run run = toy_run_new(1, 7);
    toy_kernel(&run, "k", 10, 20);
    writer_run(run.writer)->state = RUN_CUT_SHORT;
    writer_run(run.writer)->dropped_records = 1234;
    struct driver *driver = driver_open(driver_options(finish_in_memory(run.writer), NULL));
    assert_line_has(driver, "a.db", "cut short");
    assert_contains(buffer_text(&driver->screen), "\n ! ");
    assert_contains(driver_press(driver, "8"), "1,234");
    driver_close(driver);
}

static void copying_and_saving(void **state) {
    (void)state;
    struct driver *driver = open_toys(false, 100);
    char *folder = temp_folder(), *path = xasprintf("%s/out.txt", folder);
    char *save = xasprintf("Y<C-u>%s<Enter>", path);
    driver_press(driver, "3y");
    char *copied = viewer_take_requests(driver->viewer).clipboard;
    assert_contains(copied, "tiny");
    assert_lacks(copied, "stream 7");
    assert_contains(driver_press(driver, save), "Saved the panel");
    char *saved = read_file(path, NULL);
    assert_string_equal(saved, copied);
    assert_contains(driver_press(driver, save), "exists already");
    free(saved);
    free(copied);
    free(save);
    free(path);
    remove_folder(folder);
    driver_close(driver);
}

static void assert_snapshot(const char *arguments, int status, const char *wanted) {
    struct outcome outcome =
        run_shell("cd \"$CUVIEW_SOURCE/tests/data\" && \"$CUVIEW\" snapshot %s", arguments);
    assert_int_equal(outcome.status, status);
    assert_contains(strstr(outcome.err, wanted) ? outcome.err : outcome.out, wanted);
    assert_lacks(outcome.out, "\033");
    outcome_free(&outcome);
}

static void the_snapshot_command(void **state) {
    (void)state;
    assert_snapshot("solver-before.sqlite.gz --ncu ncu-details.csv.gz --keys '/residual<Enter>z'",
                    0, "achieved occupancy");
    assert_snapshot("ncu-details.csv.gz", 0, "Nsight Compute: ");
    assert_snapshot("ncu-details.csv.gz --keys w", 0, "no timeline");
    assert_snapshot("solver-before.sqlite.gz --ascii --size 80x24", 0, ">- GPU 0");
    assert_snapshot("solver-before.sqlite.gz --timings --keys w", 0, "\nframe w ms=");
    assert_snapshot("solver-before.sqlite.gz --size 80", 2, "--size takes");
    assert_snapshot("solver-before.sqlite.gz --keys '<Click>'", 2, "needs two numbers");
    assert_snapshot("solver-before.sqlite.gz missing.db", 1, "missing.db");
    assert_snapshot("solver-before.sqlite.gz --ncu rank0.sqlite.gz", 1, "rank0.sqlite.gz");
}

static bool has_two_runs(const struct viewer *viewer) {
    return viewer->run_count == SIDE_COUNT;
}

/* The Findings panel, as if only two runs had anything for it. */
static void assert_optional_tab(const char *second_run, bool shows) {
    struct driver *driver = driver_open_data("solver-before", second_run, 120, 40);
    struct panel_spec spec = *driver->viewer->panel.findings->spec;
    spec.has_content = has_two_runs;
    driver->viewer->panel.findings->spec = &spec;
    assert_int_equal(strstr(driver_press(driver, ""), "Findings ") != NULL, shows);
    assert_contains(driver_press(driver, "8"),
                    shows ? "Findings]" : "nothing for the Findings panel");
    driver_close(driver);
}

static void a_panel_with_nothing_to_show_has_no_tab(void **state) {
    (void)state;
    assert_optional_tab(NULL, false);
    assert_optional_tab("solver-after", true);
}

static int colour_of_first(const struct driver *driver, const char *word) {
    const struct canvas *canvas = &driver->canvas;
    for (int y = driver->viewer->layout.panel.y; y < canvas->height; y++) {
        for (int x = 0, matched = 0; x < canvas->width; x++) {
            matched = canvas_at(canvas, x, y)->code == word[matched] ? matched + 1 : 0;
            if (!word[matched])
                return canvas_at(canvas, x, y)->style.fore;
        }
    }
    fail_msg("the panel lacks '%s'", word);
    return 0;
}

static void verdicts_are_coloured_by_their_tone(void **state) {
    (void)state;
    struct trace *runs[SIDE_COUNT];
    for (int side = 0; side < SIDE_COUNT; side++) {
        struct toy_run run = toy_run_new(100, 7);
        for (int64_t i = 0; i < 200; i++) {
            int64_t start_ns = 1000000 * (i + 1);
            toy_kernel(&run, "grows", start_ns, start_ns + (side ? 200000 : 100000) + i);
            toy_kernel(&run, "shrinks", start_ns + 500000, start_ns + (side ? 550000 : 600000) + i);
        }
        runs[side] = finish_in_memory(run.writer);
    }
    struct driver *driver = driver_open(driver_options(runs[SIDE_A], runs[SIDE_B]));
    const struct appearance *appearance = &driver->viewer->appearance;
    driver_press(driver, "3zG"); /* the cursor recolours its row, so it goes to the other */
    assert_int_equal(colour_of_first(driver, "slower +"),
                     appearance_style(appearance, ROLE_WORSE).fore);
    driver_press(driver, "g");
    assert_int_equal(colour_of_first(driver, "faster -"),
                     appearance_style(appearance, ROLE_BETTER).fore);
    driver_close(driver);
}

static void the_event_panel_lists_any_attributes(void **state) {
    (void)state;
    const struct attribute attributes[] = {
        {"Input Dims", ATTRIBUTE_TEXT, {.text = "[[64, 128]]\033[2J"}},
        {"sequence", ATTRIBUTE_INTEGER, {.integer = -9007199254740993}},
        {"loss", ATTRIBUTE_REAL, {.real = 0.125}},
    };
    struct toy_run run = toy_run_new(100, 7);
    toy_kernel(&run, "plain", 1000, 2000);
    struct event_type type = event_type_of(EVENT_RANGE, "annotated");
    writer_event(run.writer,
                 &(struct new_event){.lane = run.ranges,
                                     .type = writer_type(run.writer, &type),
                                     .start_ns = 500,
                                     .end_ns = 2500,
                                     .value = UNKNOWN,
                                     .attributes = writer_attributes(run.writer, attributes,
                                                                     COUNT_OF(attributes))});
    struct driver *driver = driver_open(driver_options(finish_in_memory(run.writer), NULL));
    const char *screen = driver_press(driver, "/annotated<Enter>");
    assert_contains(screen, "Shapes     [[64, 128]]");
    assert_contains(screen, " sequence: -9007199254740993\n");
    assert_contains(screen, " loss: 0.125\n");
    assert_lacks(screen, "\033");
    assert_lacks(driver_press(driver, "/plain<Enter>"), "Attributes");
    driver_close(driver);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_run),
        cmocka_unit_test(an_unmarked_default_stream_pairs_by_its_number),
        cmocka_unit_test(two_runs_in_both_layouts),
        cmocka_unit_test(alignments_and_the_lock),
        cmocka_unit_test(history_marks_and_times),
        cmocka_unit_test(folding_pinning_and_filters),
        cmocka_unit_test(a_filter_finds_a_rare_name_in_a_dense_lane),
        cmocka_unit_test(the_view_opens_past_a_long_pause_of_set_up),
        cmocka_unit_test(the_mouse),
        cmocka_unit_test(typing_ahead_waits_for_a_search),
        cmocka_unit_test(the_slowest_residual_and_its_call),
        cmocka_unit_test(tables_lead_to_both_runs),
        cmocka_unit_test(a_range_covers_twin_steps),
        cmocka_unit_test(from_a_graph_launch_to_its_kernels),
        cmocka_unit_test(hostile_names_leave_the_screen_whole),
        cmocka_unit_test(warnings_show_unasked),
        cmocka_unit_test(the_event_panel_lists_any_attributes),
        cmocka_unit_test(verdicts_are_coloured_by_their_tone),
        cmocka_unit_test(a_panel_with_nothing_to_show_has_no_tab),
        cmocka_unit_test(copying_and_saving),
        cmocka_unit_test(the_snapshot_command),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
