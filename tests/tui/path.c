/* The lit critical path, the walk back along it, and predictions from a row. */
#include "tests/tui/driver.h"

enum {
    US = 1000
};

/* In each step the host prepares, and then `slow` and `quick` run side by side before `join`. */
static struct driver *open_fork(void) {
    struct toy_run run = toy_run_new(1, 7);
    uint32_t main_stream = run.stream;
    uint32_t side_stream =
        writer_device_lane(run.writer, LANE_STREAM, run.process, run.device, 1, 8, NULL);
    struct event_type launch = event_type_of(EVENT_API, "cudaLaunchKernel");
    struct event_type wait = event_type_of(EVENT_API, "cudaDeviceSynchronize");
    for (int64_t at = 1000 * US; at < 21000 * US; at += 1000 * US) {
        static const struct {
            const char *name;
            int64_t start_us, end_us;
        } kernels[] = {{"slow", 206, 806}, {"quick", 211, 611}, {"join", 807, 997}};
        toy_range(&run, "prepare", at, at + 200 * US);
        for (int64_t i = 0; i < 3; i++) {
            struct event_type kernel = event_type_of(EVENT_KERNEL, kernels[i].name);
            writer_event(run.writer,
                         &(struct new_event){run.calls, writer_type(run.writer, &launch),
                                             at + (200 + 5 * i) * US, at + (205 + 5 * i) * US,
                                             ++run.launches});
            writer_event(run.writer,
                         &(struct new_event){i == 1 ? side_stream : main_stream,
                                             writer_type(run.writer, &kernel),
                                             at + kernels[i].start_us * US,
                                             at + kernels[i].end_us * US, run.launches, UNKNOWN});
        }
        writer_event(run.writer,
                     &(struct new_event){run.calls, writer_type(run.writer, &wait), at + 215 * US,
                                         at + 1000 * US, ++run.launches});
    }
    return driver_open(driver_options(finish_in_memory(run.writer), NULL));
}

static void the_path_is_lit_and_the_rest_dimmed_without_colour(void **state) {
    (void)state;
    struct driver *driver = open_fork();
    assert_contains(driver_press(driver, ""), "[quick");
    const char *screen = driver_press(driver, "P");
    assert_contains(screen, "[slow");
    assert_contains(screen, "·quick··");
    assert_line_has(driver, "CUDA API", "══════");
    assert_line_has(driver, "›  slow", "600.0 µs");
    assert_contains(driver_press(driver, "P"), "[quick");
    driver_close(driver);
}

static void an_event_tells_its_slack_and_leads_back(void **state) {
    (void)state;
    struct driver *driver = open_fork();
    driver_press(driver, "/quick<Enter>");
    assert_line_has(driver, "Slack", "386.0 µs later");
    driver_press(driver, "/join<Enter>");
    assert_line_has(driver, "Slack", "on the critical path");
    assert_line_has(driver, "Waited for", "slow, before it in its stream");
    assert_contains(driver_press(driver, "B"), "■ slow");
    assert_contains(driver_press(driver, "B"), "■ cudaLaunchKernel");
    assert_line_has(driver, "Waited for", "200.0 µs of host code since cudaDeviceSynchronize");
    assert_contains(driver_press(driver, "BB"), "■ join");
    driver_close(driver);
}

static void a_row_asks_what_it_would_gain(void **state) {
    (void)state;
    struct driver *driver = open_fork();
    assert_contains(driver_press(driver, "3%"), "predict ^slow$=0.5");
    assert_contains(driver_press(driver, "<Enter>"),
                    "a step would take 700.0 µs instead of 1.00 ms");
    assert_contains(driver_press(driver, "3<Down>%<Enter>"), "no real gain");
    assert_contains(driver_press(driver, ":predict nowhere=2<Enter>"), "matches 'nowhere'");
    assert_contains(driver_press(driver, ":predict faster<Enter>"), "Give NAME=FACTOR");
    assert_contains(driver_press(driver, ":predict slow=0.5 pinned host code=0<Enter>"),
                    "With slow at 50% of its time and without host code,");
    assert_contains(driver_press(driver, ":predict no-waits<Enter>"),
                    "Without the waits, a step would take 792.0 µs");
    driver_close(driver);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_path_is_lit_and_the_rest_dimmed_without_colour),
        cmocka_unit_test(an_event_tells_its_slack_and_leads_back),
        cmocka_unit_test(a_row_asks_what_it_would_gain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
