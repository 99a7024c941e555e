/* live-view RUN RANKS EVENTS: follows a made-up job that has written that many events,
 * with the viewer but no terminal, and prints a row of bench/live's table. Between refreshes the
 * job writes a second's worth. */
#include "cli/follow.h"
#include "cli/run.h"
#include "tests/support/recording.h"
#include "tui/model/state.h"

#include "tests/tui/driver.h"

#include <poll.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>

enum {
    REFRESHES = 15,
    LAUNCHES = 500,    /* a step */
    LAUNCH_NS = 20000, /* which makes about 100,000 events a second in each rank */
    STEPS_A_SECOND = 100,
};

static int64_t cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* From the first read until the frame is drawn, on all threads. */
static int64_t refresh(struct driver *driver) {
    struct viewer *viewer = driver->viewer;
    int64_t started_ns = cpu_ns();
    viewer->live.due_ns = 0;
    viewer_advance(viewer);
    while (workers_pending(viewer->workers, TASK_REOPEN, NULL)) {
        (void)poll(&(struct pollfd){viewer_wake_fd(viewer), POLLIN, 0}, 1, -1);
        viewer_advance(viewer);
    }
    assert_contains(driver_press(driver, ""), "LIVE, newest stretch");
    return cpu_ns() - started_ns;
}

static int by_size(const void *a, const void *b) {
    return compare_i64(*(const int64_t *)a, *(const int64_t *)b);
}

static struct driver *open_viewer(struct follower *follower) {
    struct error error = {0};
    int64_t from_ns;
    struct trace *trace = follower_open(follower, &from_ns, NULL, &error);
    assert_ok(trace, &error);
    struct viewer_options options = driver_options(trace, NULL);
    options.runs[SIDE_A].follower = follower;
    options.runs[SIDE_A].part = run_part_from(from_ns);
    options.follow = follower_open;
    options.reopen = run_open;
    options.width = 200;
    options.height = 50;
    return driver_open(options);
}

int main(int count, char **arguments) {
    if (count != 4) {
        (void)fputs("usage: live-view RUN RANKS EVENTS\n", stderr);
        return 2;
    }
    int ranks = (int)strtol(arguments[2], NULL, 10);
    struct recording *job = recording_start(
        arguments[1], (struct recording_plan){ranks, LAUNCHES, LAUNCH_NS, .seed = 1});
    while (recording_add(job, STEPS_A_SECOND) < strtoll(arguments[3], NULL, 10))
        continue;
    int64_t started_ns = cpu_ns(), times[REFRESHES];
    struct follower *follower = follower_new(arguments[1], FOLLOWED_RECORDS);
    struct driver *driver = open_viewer(follower);
    int64_t opening_ns = cpu_ns() - started_ns;
    for (int i = 0; i < REFRESHES; i++) {
        recording_add(job, STEPS_A_SECOND);
        times[i] = refresh(driver);
    }
    qsort(times, REFRESHES, sizeof *times, by_size);
    int64_t median_ns = times[REFRESHES / 2];
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    (void)printf("%.1f s | %.0f / %.0f ms | %.0f MB |\n", (double)opening_ns / 1e9,
                 (double)median_ns / 1e6, (double)times[REFRESHES - 1] / 1e6,
                 (double)usage.ru_maxrss * 1024 / 1e6);
    driver_close(driver);
    follower_free(follower);
    recording_free(job);
    return 0;
}
