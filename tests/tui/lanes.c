/* Which lanes show, and what they say. */
#include "tui/model/labels.h"

#include <string.h>

#include "tests/tui/driver.h"

#define US INT64_C(1000)
#define MS (1000 * US)

static struct driver *open_at(struct trace *a, struct trace *b, int width, int height) {
    struct viewer_options options = driver_options(a, b);
    options.width = width;
    options.height = height;
    return driver_open(options);
}

/* Each rank has one kernel, of 2 ms more than the rank before. */
static struct trace *toy_ranks(int64_t count) {
    struct toy_run run = toy_run_new(1, 7);
    for (int64_t rank = count - 1; rank >= 0; rank--) {
        uint32_t process = writer_process(run.writer, 500 - rank);
        writer_edit_process(run.writer, process)->rank = rank;
        run.calls = writer_host_lane(run.writer, LANE_API, process,
                                     writer_thread(run.writer, process, 500 - rank), NULL);
        run.stream = writer_device_lane(run.writer, LANE_STREAM, process, run.device, 1, 7, NULL);
        toy_kernel(&run, "work", 1000, 2000000 * (rank + 1));
    }
    return finish_in_memory(run.writer);
}

static int count_of(const char *text, const char *part) {
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void ranks_open_as_far_as_they_fit(void **state) {
    (void)state;
    struct driver *driver = open_at(toy_ranks(3), NULL, 120, 24);
    const char *screen = driver_press(driver, "7");
    assert_contains(screen, "▾ rank 0");
    assert_true(strstr(screen, "▸ rank 1") < strstr(screen, "▸ rank 2"));
    assert_int_equal(count_of(screen, "stream 7"), 1);
    assert_line_has(driver, "▸ rank 1", "[work");
    assert_contains(driver_press(driver, "jj<Enter>"), "▾ rank 2"); /* from its row of the table */
    assert_int_equal(count_of(driver_press(driver, "<Resize:120x50>"), "stream 7"), 3);
    driver_close(driver);

    driver = open_at(toy_ranks(40), NULL, 80, 24);
    screen = driver_press(driver, "");
    assert_contains(screen, "GPU 0");
    assert_contains(screen, "main thr");
    assert_contains(screen, "▸ rank 3");
    driver_close(driver);
}

static void add(struct toy_run *run, uint32_t lane, struct event_type type, int64_t start_ns,
                int64_t end_ns, int64_t value) {
    writer_event(run->writer, &(struct new_event){lane, writer_type(run->writer, &type), start_ns,
                                                  end_ns, UNKNOWN, value});
}

static uint32_t lane_of(struct toy_run *run, enum lane_kind kind, int64_t tid, const char *name) {
    return writer_host_lane(run->writer, kind, run->process,
                            writer_thread(run->writer, run->process, tid), name);
}

static void add_state(struct toy_run *run, int64_t tid, enum event_style style, int64_t start_ns,
                      int64_t end_ns) {
    struct event_type type =
        event_type_of(EVENT_THREAD_STATE, style == STATE_RUNNING ? "running" : "sleeping");
    type.style = style;
    add(run, lane_of(run, LANE_STATES, tid, NULL), type, start_ns, end_ns, UNKNOWN);
}

/* A kernel whose call, of 1 µs, is at another time. */
static void launch(struct toy_run *run, const char *name, int64_t call_ns, int64_t start_ns,
                   int64_t end_ns) {
    struct event_type call = event_type_of(EVENT_API, "cudaLaunchKernel");
    struct event_type kernel = event_type_of(EVENT_KERNEL, name);
    run->launches++;
    writer_event(run->writer, &(struct new_event){run->calls, writer_type(run->writer, &call),
                                                  call_ns, call_ns + US, run->launches, 0});
    writer_event(run->writer, &(struct new_event){run->stream, writer_type(run->writer, &kernel),
                                                  start_ns, end_ns, run->launches, UNKNOWN});
}

/* Sets the view without leaving a range selected. */
static const char *look_at(struct driver *driver, const char *times) {
    char *keys = xasprintf(":%s<Enter>q", times);
    const char *screen = driver_press(driver, keys);
    free(keys);
    return screen;
}

/* 200 kernels, 12 ms in which the host sleeps, and 200 more; with 30 sleeping threads. */
static struct trace *toy_with_a_pause(void) {
    struct toy_run run = toy_run_new(100, 7);
    for (int64_t i = 0; i < 400; i++) {
        int64_t start_ns = MS + i * 20 * US + (i < 200 ? 0 : 12 * MS - 5 * US);
        toy_kernel(&run, i % 4 ? "smooth" : "restrict", start_ns, start_ns + 15 * US);
    }
    add_state(&run, 100, STATE_RUNNING, 0, 5 * MS);
    add_state(&run, 100, STATE_SLEEPING, 5 * MS, 16 * MS);
    add_state(&run, 100, STATE_RUNNING, 16 * MS, 22 * MS);
    add(&run, lane_of(&run, LANE_OVERHEAD, 100, NULL),
        event_type_of(EVENT_OVERHEAD, "CUPTI Buffer Request"), 2 * MS, 2 * MS + US, UNKNOWN);
    for (int64_t tid = 101; tid <= 130; tid++) {
        add_state(&run, tid, STATE_RUNNING, 0, 10 * US);
        add_state(&run, tid, STATE_SLEEPING, 10 * US, 22 * MS);
    }
    return finish_in_memory(run.writer);
}

static void idle_threads_and_the_profiler_fold_into_a_line(void **state) {
    (void)state;
    struct driver *driver = open_at(toy_with_a_pause(), NULL, 80, 24);
    const char *screen = look_at(driver, "1ms:21ms");
    assert_line_has(driver, "▸ more", "30 idle threads, the profiler");
    assert_line_has(driver, "▾ main thread", "━━┄┄");
    assert_lacks(screen, "CUPTI");
    assert_lacks(screen, "thread 101");

    screen = driver_press(driver, "/CUPTI<Enter>"); /* brings out only its own lane */
    assert_line_has(driver, " overhead ", "CUPTI Buffer Request");
    assert_lacks(screen, "thread 101");
    assert_contains(driver_press(driver, "<Esc>\\thread 117<Enter>"), "▸ thread 117");

    screen = driver_press(driver, "q<Resize:80x50><PageDown><PageDown> ");
    assert_true(strstr(screen, "▾ more") &&
                strstr(screen, "▾ more") < strstr(screen, "thread 101"));
    driver_close(driver);
}

static void two_runs_fit_a_gpu_and_its_thread(void **state) {
    (void)state;
    struct driver *driver = open_at(toy_with_a_pause(), toy_with_a_pause(), 80, 24);
    assert_line_has(driver, "GPU 0", "% A│");
    assert_line_has(driver, "main thread", "A│");
    assert_lacks(buffer_text(&driver->screen), "B↓");
    driver_close(driver);
}

static void gaps_and_dense_stretches_say_what_they_are(void **state) {
    (void)state;
    struct driver *driver = open_at(toy_with_a_pause(), NULL, 140, 24);
    look_at(driver, "1ms:21ms");
    assert_line_has(driver, "GPU 0", "· idle 12.0 ms: host asleep ·");
    assert_line_has(driver, "stream 7", "← 200 kernels, mostly smooth");
    assert_line_has(driver, "CUDA API", "200 calls");
    assert_line_has(driver, "on the GPU: smooth, restrict", "━ on CPU");
    look_at(driver, "2ms:4ms");
    assert_line_has(driver, "GPU 0", " 75% busy│");
    int underlined = 0; /* the label now lies inside its stretch, which must not seem to pause */
    for (int y = 0; y < driver->viewer->layout.key_y; y++)
        for (int x = 0; x < driver->canvas.width; x++) {
            const struct screen_cell *cell = canvas_at(&driver->canvas, x, y);
            underlined += cell->code == 'k' && (cell->style.attributes & ATTRIBUTE_UNDERLINE);
        }
    assert_true(underlined > 0);
    look_at(driver, "8ms:9ms"); /* the gap's whole length, though its ends are out of sight */
    assert_line_has(driver, "idle 12.0 ms", " 0% busy│");
    driver_close(driver);
}

/* Each rank works for 1 ms of every 10, and communicates for 8 on another stream. */
static struct trace *toy_all_reduce(void) {
    struct toy_run run = toy_run_new(1, 7);
    for (int64_t rank = 0; rank < 8; rank++) {
        run.process = writer_process(run.writer, 10 + rank);
        writer_edit_process(run.writer, run.process)->rank = rank;
        run.calls = lane_of(&run, LANE_API, 10 + rank, NULL);
        for (int64_t at = MS; at < 100 * MS; at += 10 * MS) {
            run.stream =
                writer_device_lane(run.writer, LANE_STREAM, run.process, run.device, 1, 7, NULL);
            toy_kernel(&run, "solve", at, at + MS);
            run.stream =
                writer_device_lane(run.writer, LANE_STREAM, run.process, run.device, 1, 9, NULL);
            toy_kernel(&run, "ncclDevKernel_AllReduce_Sum_f32_RING_LL", at + MS / 2, at + 9 * MS);
            add(&run, run.calls, event_type_of(EVENT_API, "cudaDeviceSynchronize"), at + MS,
                at + 9 * MS, 0);
        }
    }
    return finish_in_memory(run.writer);
}

static void waiting_never_looks_like_work(void **state) {
    (void)state;
    struct driver *driver = open_at(toy_all_reduce(), NULL, 100, 30);
    const char *screen = look_at(driver, "40ms:51ms");
    assert_line_has(driver, "GPU 0", "▒▒▒▒▒▒");
    assert_line_has(driver, "▸ rank 2", "▒▒▒▒▒▒");
    assert_line_has(driver, "▸ rank 2", "█████"); /* also where it overlaps the other */
    assert_line_has(driver, "cudaDeviceSynchronize", "╱╱╱");
    assert_contains(screen, "▒ communication");
    driver_press(driver, "0");
    assert_line_has(driver, "▸ rank 2", " 10%│");
    driver_close(driver);

    struct viewer_options options = driver_options(toy_all_reduce(), NULL);
    options.charset = CHARSET_ASCII;
    driver = driver_open(options);
    look_at(driver, "40ms:51ms");
    assert_line_has(driver, "+ rank 7", "xxxxxx");
    assert_line_has(driver, "x communication", "/ waits for GPU");
    driver_close(driver);
}

static void an_asynchronous_copy_that_blocks_is_a_wait(void **state) {
    (void)state;
    struct toy_run run = toy_run_new(100, 7);
    struct event_type copy = event_type_of(EVENT_API, "cudaMemcpyAsync");
    toy_kernel(&run, "k", 10 * US, 700 * US);
    add(&run, run.calls, copy, 20 * US, 30 * US, 0);
    add(&run, run.calls, copy, 200 * US, 700 * US, 0);
    struct driver *driver = open_at(finish_in_memory(run.writer), NULL, 100, 24);
    assert_line_has(driver, "CUDA API", "╱ cudaMemcpyAsync  500.0 µs ╱");
    assert_lacks(look_at(driver, "15us:35us"), "╱");
    driver_close(driver);
}

static void a_folded_rank_shows_its_mpi_calls(void **state) {
    (void)state;
    struct toy_run run = toy_run_new(1, 7);
    for (int64_t rank = 0; rank < 2; rank++) {
        run.process = writer_process(run.writer, 10 + rank);
        writer_edit_process(run.writer, run.process)->rank = rank;
        run.calls = lane_of(&run, LANE_API, 10 + rank, NULL);
        run.stream =
            writer_device_lane(run.writer, LANE_STREAM, run.process, run.device, 1, 7, NULL);
        struct event_type wait = event_type_of(EVENT_RANGE, "MPI_Waitall");
        wait.style = RANGE_MPI;
        toy_kernel(&run, "relax", MS, 2 * MS);
        add(&run, lane_of(&run, LANE_SPANS, 10 + rank, "MPI"), wait, 2 * MS, 9 * MS, UNKNOWN);
        toy_kernel(&run, "relax", 9 * MS, 10 * MS);
    }
    struct driver *driver = open_at(finish_in_memory(run.writer), NULL, 100, 24);
    assert_line_has(driver, "GPU 0", "idle 7.00 ms: in \"MPI_Waitall\"");
    assert_line_has(driver, "▸ rank 1", "▒▒▒▒▒▒");
    driver_close(driver);
}

/* Twenty frames that never return, then layers behind three wrappers each, then their parts. */
static struct trace *toy_deep_stack(void) {
    struct toy_run run = toy_run_new(100, 7);
    uint32_t python = lane_of(&run, LANE_SPANS, 100, "Python");
    for (int64_t depth = 0; depth < 20; depth++)
        add(&run, python, event_type_of(EVENT_RANGE, depth < 19 ? "_bootstrap" : "train"), depth,
            42 * MS - depth, UNKNOWN);
    for (int64_t at = MS; at < 41 * MS; at += 10 * MS) {
        for (int64_t depth = 0; depth < 4; depth++)
            add(&run, python, event_type_of(EVENT_RANGE, depth ? "_call_impl" : "layer"),
                at + depth, at + 10 * MS - 10 - depth, UNKNOWN);
        add(&run, python, event_type_of(EVENT_RANGE, "attend"), at + US, at + 5 * MS, UNKNOWN);
        add(&run, python, event_type_of(EVENT_RANGE, "mix"), at + 5 * MS, at + 9 * MS, UNKNOWN);
        toy_kernel(&run, "k", at + MS, at + 9 * MS + at / 100);
    }
    return finish_in_memory(run.writer);
}

static void a_deep_stack_shows_the_levels_that_change(void **state) {
    (void)state;
    struct driver *driver = open_at(toy_deep_stack(), NULL, 120, 24);
    const char *screen = look_at(driver, "1ms:41ms");
    assert_contains(screen, "[layer");
    assert_contains(screen, "[attend");
    assert_lacks(screen, "_bootstrap");

    driver_press(driver, "/_bootstrap<Enter>"); /* its level takes a row, and the lane stays low */
    assert_line_has(driver, "›", "▓_bootstrap");
    assert_contains(buffer_text(&driver->screen), "▸ Python");
    assert_contains(driver_press(driver, "/attend<Enter>l"), "■ mix");
    assert_line_has(driver, "›", "▓mix");
    assert_true(count_of(driver_press(driver, " "), "_bootstrap") > 3);
    driver_close(driver);
}

static void a_counter_has_a_scale(void **state) {
    (void)state;
    struct toy_run run = toy_run_new(100, 7);
    uint32_t lane = writer_device_lane(run.writer, LANE_COUNTER, run.process, run.device, UNKNOWN,
                                       UNKNOWN, "memory");
    struct event_type type = event_type_of(EVENT_COUNTER, "memory");
    type.domain = "B";
    toy_kernel(&run, "k", MS, 9 * MS);
    add(&run, lane, type, 0, 5 * MS, INT64_C(1200000000) * 1000);
    add(&run, lane, type, 5 * MS, 9 * MS, INT64_C(2400000000) * 1000);
    struct driver *driver = open_at(finish_in_memory(run.writer), NULL, 80, 24);
    assert_line_has(driver, "   memory", "0 to 2.40 GB");
    assert_line_has(driver, "   memory", "▄▄███");
    driver_close(driver);
}

/* The main thread launches one kernel in a range, and another thread twenty meanwhile. */
static struct driver *open_backward(int64_t other_stream, bool main_is_in_a_call) {
    struct toy_run run = toy_run_new(100, 7);
    toy_range(&run, "backward", MS, 30 * MS);
    toy_kernel(&run, "fill", 2 * MS, 2 * MS + 3 * US);
    if (main_is_in_a_call)
        add(&run, run.calls, event_type_of(EVENT_API, "cudaStreamSynchronize"), 3 * MS, 29 * MS, 0);
    run.calls = lane_of(&run, LANE_API, 101, NULL);
    writer_edit_thread(run.writer, writer_thread(run.writer, run.process, 101))->name = "autograd";
    run.stream =
        writer_device_lane(run.writer, LANE_STREAM, run.process, run.device, 1, other_stream, NULL);
    for (int64_t at = 7 * MS; at < 27 * MS; at += MS) /* a loop, which begins after `fill` */
        toy_kernel(&run, "gradient", at, at + MS);
    struct driver *driver = open_at(finish_in_memory(run.writer), NULL, 100, 30);
    look_at(driver, "0ms:30ms");
    return driver;
}

static void a_range_counts_what_its_helper_launches(void **state) {
    (void)state;
    struct driver *driver = open_backward(7, false);
    assert_contains(buffer_text(&driver->screen), "[backward  25.0 ms─");
    assert_contains(look_at(driver, "15ms:16ms"), "◂backward  25.0 ms─");
    driver_press(driver, "0/backward<Enter>");
    assert_line_has(driver, "GPU work  ",
                    "20.0 ms in 21 operations, over 25.0 ms; 20 launched by autograd");
    driver_press(driver, "c");
    assert_line_has(driver, "Duration", "25,000,000 ns");
    assert_line_has(driver, "›", "▓backward  25.0 ms▓");
    driver_close(driver);
}

static void a_range_leaves_out_a_thread_that_works_for_itself(void **state) {
    (void)state;
    for (int is_concurrent = 0; is_concurrent <= 1; is_concurrent++) {
        struct driver *driver = open_backward(is_concurrent ? 7 : 9, is_concurrent);
        assert_lacks(buffer_text(&driver->screen), "backward  25.0 ms");
        driver_press(driver, "/backward<Enter>");
        assert_line_has(driver, "GPU work  ", "3.00 µs in 1 operation");
        driver_close(driver);
    }
}

static void pytorchs_backward_has_its_kernels(void **state) {
    (void)state;
    struct driver *driver = driver_open_data("train-bf16", NULL, 140, 40);
    driver_press(driver, "/^step 3<Enter>f/^backward<Enter>");
    assert_contains(buffer_text(&driver->screen), "209 launched by");
    assert_line_has(driver, "GPU work  ", "in 210 operations");
    driver_close(driver);
}

/* The line after the one that holds `text`. The caller frees it. */
static char *line_below(const char *screen, const char *text) {
    assert_contains(screen, text);
    const char *start = strchr(strstr(screen, text), '\n') + 1;
    return xstrndup(start, strcspn(start, "\n"));
}

static void steps_that_overlap_keep_their_ranges_below_them(void **state) {
    (void)state;
    static const char *const names[2][3] = {{"even", "load-e", "work-e"},
                                            {"odd", "load-o", "work-o"}};
    struct toy_run run = toy_run_new(100, 7);
    for (int64_t step = 0; step < 4; step++) {
        int64_t host_ns = (step + 1) * 100 * US, gpu_ns = MS + step * 5 * MS;
        run.stream = writer_device_lane(run.writer, LANE_STREAM, run.process, run.device, 1,
                                        7 + step % 2, NULL);
        toy_range(&run, names[step % 2][0], host_ns, host_ns + 90 * US);
        for (int64_t part = 0; part < 2; part++) {
            int64_t call_ns = host_ns + 10 * US + part * 40 * US;
            toy_range(&run, names[step % 2][1 + part], call_ns - US, call_ns + 20 * US);
            launch(&run, "k", call_ns, gpu_ns + part * 4 * MS, gpu_ns + (part + 1) * 4 * MS);
        }
    }
    struct driver *driver = open_at(finish_in_memory(run.writer), NULL, 120, 40);
    const char *screen = look_at(driver, "0ms:25ms");
    for (int band = 0; band < 2; band++) {
        char *start = xasprintf("[%s ", names[band][0]), *below = line_below(screen, start);
        assert_int_equal(count_of(below, names[band][1]), 2);
        assert_int_equal(count_of(below, names[band][2]), 2);
        assert_lacks(below, names[!band][1]);
        free(start);
        free(below);
    }
    assert_contains(driver_press(driver, "/^odd<Enter>cjl"), "GPU work of a range");
    assert_line_has(driver, "›", "▓work-o");
    driver_close(driver);
}

static void a_folded_stream_hides_no_kernel(void **state) {
    (void)state;
    struct toy_run run = toy_run_new(100, 7);
    toy_kernel(&run, "first", MS, 50 * MS);
    toy_kernel(&run, "early", 49 * MS, 59 * MS);
    toy_kernel(&run, "last", 60 * MS, 100 * MS);
    struct driver *driver = open_at(finish_in_memory(run.writer), NULL, 120, 24);
    assert_line_has(driver, "▸ stream 7", "[early");
    driver_close(driver);
}

static uint32_t type_named(struct trace *trace, const char *name) {
    uint32_t type = 1;
    while (strcmp(trace_type(trace, type)->name, name) != 0)
        type++;
    return type;
}

static void many_kernels_share_the_colour_of_their_class(void **state) {
    (void)state;
    for (int others = 0; others <= 20; others += 20) {
        struct toy_run run = toy_run_new(100, 7);
        toy_kernel(&run, "sgemm_small", MS, 2 * MS);
        toy_kernel(&run, "sgemm_large", 2 * MS, 9 * MS);
        for (int i = 0; i < others; i++) {
            char *name = xasprintf("own%d", i);
            toy_kernel(&run, name, 9 * MS + i * US, 9 * MS + i * US + 10);
            free(name);
        }
        struct viewer_options options = driver_options(finish_in_memory(run.writer), NULL);
        options.is_plain = false;
        struct driver *driver = driver_open(options);
        struct trace *trace = driver->viewer->runs[SIDE_A].trace;
        int small = labels_colour(driver->viewer, SIDE_A, type_named(trace, "sgemm_small"));
        int large = labels_colour(driver->viewer, SIDE_A, type_named(trace, "sgemm_large"));
        assert_int_equal(small == large, others > 0);
        assert_contains(buffer_text(&driver->screen),
                        others ? "\n ■ matrix products" : "\n ■ sgemm_large  ■ sgemm_small");
        assert_int_equal(canvas_at(&driver->canvas, 1, driver->viewer->layout.key_y)->style.fore,
                         large);
        driver_close(driver);
    }
}

static struct driver *open_reference(const char *relative, int width, int height) {
    char *path = reference_path(relative);
    struct driver *driver = open_at(open_run(path), NULL, width, height);
    free(path);
    return driver;
}

static void torchrun_folds_and_its_ranks_show_who_waits(void **state) {
    (void)state;
    struct driver *driver = open_reference("apps/ddp.db", 160, 45);
    const char *screen = look_at(driver, "10.949s:10.99s");
    assert_line_has(driver, "▸ more", "the launcher");
    assert_contains(screen, "idle 22.5 ms: host asleep");
    assert_lacks(screen, "pt_elastic");
    screen = driver_press(driver, "<Resize:80x24>");
    assert_line_has(driver, "GPU 0", "▒▒▒▒▒▒");
    assert_contains(screen, "▾ rank 0");
    assert_contains(screen, "▾ rank 1");
    assert_contains(screen, " python3");
    driver_close(driver);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_open_as_far_as_they_fit),
        cmocka_unit_test(idle_threads_and_the_profiler_fold_into_a_line),
        cmocka_unit_test(two_runs_fit_a_gpu_and_its_thread),
        cmocka_unit_test(gaps_and_dense_stretches_say_what_they_are),
        cmocka_unit_test(waiting_never_looks_like_work),
        cmocka_unit_test(an_asynchronous_copy_that_blocks_is_a_wait),
        cmocka_unit_test(a_folded_rank_shows_its_mpi_calls),
        cmocka_unit_test(a_deep_stack_shows_the_levels_that_change),
        cmocka_unit_test(a_counter_has_a_scale),
        cmocka_unit_test(a_range_counts_what_its_helper_launches),
        cmocka_unit_test(a_range_leaves_out_a_thread_that_works_for_itself),
        cmocka_unit_test(pytorchs_backward_has_its_kernels),
        cmocka_unit_test(steps_that_overlap_keep_their_ranges_below_them),
        cmocka_unit_test(a_folded_stream_hides_no_kernel),
        cmocka_unit_test(many_kernels_share_the_colour_of_their_class),
        cmocka_unit_test(torchrun_folds_and_its_ranks_show_who_waits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
