/* Following a recording, with a test double for the recorder: each opening holds one more second.
 */
#include <poll.h>
#include <stdatomic.h>
#include <string.h>

#include "tests/tui/driver.h"

enum {
    FIRST_SECONDS = 20,
    LAST_SECONDS = 24
};

static atomic_int seconds_recorded;

/* A lane that appears late comes first in the file, so that every id changes. */
static struct trace *recording_of(int seconds) {
    struct toy_run run = toy_run_new(1, 7);
    for (int64_t second = 1; second <= seconds; second++) {
        char *name = xasprintf("tick%d", (int)second);
        toy_kernel(&run, name, second * 1000000000 - 900000000, second * 1000000000);
        if (second > FIRST_SECONDS)
            toy_range(&run, "late", second * 1000000000 - 10, second * 1000000000);
        free(name);
    }
    writer_run(run.writer)->state = seconds < LAST_SECONDS ? RUN_LIVE : RUN_COMPLETE;
    return finish_in_memory(run.writer);
}

static struct trace *reopen(const char *path, const struct progress *progress,
                            struct error *error) {
    (void)path;
    (void)progress;
    (void)error;
    return recording_of(++seconds_recorded);
}

static const char *wait_for(struct driver *driver, const char *text) {
    for (int tries = 0; tries < 200 && !strstr(driver_press(driver, ""), text); tries++) {
        struct pollfd wake = {viewer_wake_fd(driver->viewer), POLLIN, 0};
        int timeout_ms = viewer_timeout_ms(driver->viewer);
        (void)poll(&wake, 1, timeout_ms < 0 ? 1000 : timeout_ms);
    }
    assert_contains(buffer_text(&driver->screen), text);
    return buffer_text(&driver->screen);
}

static void it_follows_pauses_and_ends(void **state) {
    (void)state;
    seconds_recorded = FIRST_SECONDS;
    struct viewer_options options = driver_options(recording_of(FIRST_SECONDS), NULL);
    options.reopen = reopen;
    struct driver *driver = driver_open(options);
    assert_contains(buffer_text(&driver->screen), "LIVE");
    wait_for(driver, "[tick21");

    assert_contains(driver_press(driver, "aaa"), "PAUSED");
    driver_press(driver, "/tick9$<Enter>");
    char *lane = driver_line_with(driver, "stream 7");
    const char *screen = wait_for(driver, "The recording has ended");
    assert_contains(screen, lane);
    assert_contains(screen, "8,100,000,000 ns to 9,000,000,000 ns");
    assert_lacks(screen, "PAUSED");
    assert_contains(driver_press(driver, "/tick24<Enter>"), "1 of 1 match");
    assert_int_equal(viewer_timeout_ms(driver->viewer), -1);
    free(lane);
    driver_close(driver);
}

static struct trace *fail_to_reopen(const char *path, const struct progress *progress,
                                    struct error *error) {
    (void)progress;
    error_set(error, "%s: stale file handle", path);
    return NULL;
}

static void a_failed_opening_keeps_what_is_shown(void **state) {
    (void)state;
    struct viewer_options options = driver_options(recording_of(FIRST_SECONDS), NULL);
    options.reopen = fail_to_reopen;
    struct driver *driver = driver_open(options);
    assert_contains(wait_for(driver, "Cannot refresh: a.db: stale file handle"), "[tick20");
    assert_lacks(driver_press(driver, "aaa"), "[tick20");
    assert_contains(driver_press(driver, "F"), "[tick20");
    assert_contains(buffer_text(&driver->screen), "LIVE");
    driver_close(driver);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_follows_pauses_and_ends),
        cmocka_unit_test(a_failed_opening_keeps_what_is_shown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
