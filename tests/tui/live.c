/* Following a recording, with test doubles for the recorder: one whose every opening holds one more
 * second, and one that writes a spool. */
#include <poll.h>
#include <stdatomic.h>
#include <string.h>

#include "cli/follow.h"
#include "cli/run.h"
#include "tests/support/recording.h"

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

static struct trace *follow(void *follower, int64_t *stretch_from_ns,
                            const struct progress *progress, struct error *error) {
    (void)follower;
    *stretch_from_ns = UNKNOWN;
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

static bool refuse_trigger(const char *path, struct error *error) {
    (void)path;
    error_set(error, "the job takes no triggers");
    return false;
}

static void it_follows_pauses_and_ends(void **state) {
    (void)state;
    seconds_recorded = FIRST_SECONDS;
    struct viewer_options options = driver_options(recording_of(FIRST_SECONDS), NULL);
    options.follow = follow;
    options.trigger = refuse_trigger;
    struct driver *driver = driver_open(options);
    assert_contains(buffer_text(&driver->screen), "LIVE");
    assert_contains(driver_press(driver, "!"), "the job takes no triggers");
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

static struct trace *fail_to_follow(void *follower, int64_t *stretch_from_ns,
                                    const struct progress *progress, struct error *error) {
    (void)follower;
    (void)progress;
    *stretch_from_ns = UNKNOWN;
    error_set(error, "a.db: stale file handle");
    return NULL;
}

static void a_failed_opening_keeps_what_is_shown(void **state) {
    (void)state;
    struct viewer_options options = driver_options(recording_of(FIRST_SECONDS), NULL);
    options.follow = fail_to_follow;
    struct driver *driver = driver_open(options);
    assert_contains(wait_for(driver, "Cannot refresh: a.db: stale file handle"), "[tick20");
    assert_lacks(driver_press(driver, "aaa"), "[tick20");
    assert_contains(driver_press(driver, "F"), "[tick20");
    assert_contains(buffer_text(&driver->screen), "LIVE");
    driver_close(driver);
}

/* Steps take 22 ms, and every 37th twice that. A stretch holds about 100 of them. */
struct long_job {
    char *folder, *path;
    struct recording *recording;
    struct follower *follower;
    struct driver *driver;
};

static struct long_job open_long_job(int steps) {
    struct long_job job = {temp_folder()};
    job.path = xasprintf("%s/run.db", job.folder);
    job.recording = recording_start(job.path, (struct recording_plan){1, 20, 1000000, .seed = 1});
    job.follower = follower_new(job.path, 7000);
    recording_add(job.recording, steps);
    struct error error = {0};
    int64_t from_ns;
    struct trace *trace = follower_open(job.follower, &from_ns, NULL, &error);
    assert_ok(trace, &error);
    struct viewer_options options = driver_options(NULL, NULL);
    options.runs[SIDE_A] = (struct viewer_run){job.path, trace, .follower = job.follower,
                                               .part = run_part_from(from_ns)};
    options.follow = follower_open;
    options.reopen = run_open;
    job.driver = driver_open(options);
    return job;
}

static void close_long_job(struct long_job *job) {
    driver_close(job->driver);
    follower_free(job->follower);
    recording_free(job->recording);
    free(job->path);
    remove_folder(job->folder);
}

static void a_stretch_says_so_and_its_chart_grows(void **state) {
    (void)state;
    struct long_job job = open_long_job(1000);
    const char *screen = driver_press(job.driver, "");
    assert_contains(screen, "LIVE, newest stretch");
    assert_contains(screen, "Figures and step numbers cover only the 2.");
    assert_contains(screen, "W newest stretch 2.");
    assert_line_has(job.driver, " s wide", "21.0 s");
    assert_contains(screen, " 3 slow seen");
    assert_contains(driver_press(job.driver, "W"), "The newest stretch");
    assert_contains(driver_press(job.driver, "3"), "newest stretch (W per step)");
    driver_press(job.driver, "W2");

    recording_add(job.recording, 74);
    assert_contains(wait_for(job.driver, " 5 slow seen"), "as seen from 19.");
    assert_line_has(job.driver, " s wide", "23.0 s");
    close_long_job(&job);
}

static void the_headline_remembers_faster_steps(void **state) {
    (void)state;
    struct long_job job = open_long_job(1000);
    assert_null(strstr(driver_press(job.driver, ""), "at first"));
    recording_set_launch_ns(job.recording, 2000000);
    recording_add(job.recording, 300);
    assert_contains(wait_for(job.driver, " (at first 2"), "steps of 4");
    close_long_job(&job);
}

static void pausing_loads_the_whole_run_in_the_same_place(void **state) {
    (void)state;
    struct long_job job = open_long_job(1000);
    driver_press(job.driver, "www");
    char *ruler = driver_line_with(job.driver, "s wide");
    driver_press(job.driver, "F");
    const char *screen = wait_for(job.driver, "The whole run so far is loaded");
    assert_contains(screen, "PAUSED: F follows");
    assert_contains(screen, "1,000 steps");
    assert_contains(screen, ruler);
    assert_lacks(screen, "newest");
    free(ruler);

    driver_press(job.driver, "F");
    assert_contains(wait_for(job.driver, "LIVE, newest stretch"), " 27 slow seen");
    driver_press(job.driver, "0");
    wait_for(job.driver, "1,000 steps");
    close_long_job(&job);
}

/* Steps 0 to 9, of 20 launches each. */
static void a_range_before_the_stretch_gets_its_figures(void **state) {
    (void)state;
    struct long_job job = open_long_job(1000);
    driver_press(job.driver, ":1ms:221ms<Enter>5");
    wait_for(job.driver, "The whole run so far is loaded");
    assert_line_has(job.driver, "cudaLaunchKernel  ", " 200 ");
    close_long_job(&job);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_follows_pauses_and_ends),
        cmocka_unit_test(a_failed_opening_keeps_what_is_shown),
        cmocka_unit_test(a_stretch_says_so_and_its_chart_grows),
        cmocka_unit_test(the_headline_remembers_faster_steps),
        cmocka_unit_test(pausing_loads_the_whole_run_in_the_same_place),
        cmocka_unit_test(a_range_before_the_stretch_gets_its_figures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
