#include "capture/schedule.h"

#include "base/file.h"
#include "base/number.h"
#include "base/progress.h"
#include "capture/inject/output.h"
#include "capture/trigger.h"
#include "trace/model.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LOOK_PERIOD_NS = 250000000,
    LEAST_LEAD_NS = 350000000, /* in which every process learns of a window */
    LINGER_NS = 500000000,
};

static bool make_file(const char *path, mode_t mode, struct stat *status) {
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0)
        return false;
    bool ok = fstat(fd, status) == 0;
    return close(fd) == 0 && ok;
}

static bool plan_by_clock(const char *path, struct window_options options, int64_t start_ns) {
    int64_t from_ns = start_ns + max_i64(options.delay_ns, 0);
    return spool_windows_append(path, from_ns) &&
           (options.duration_ns == UNKNOWN ||
            spool_windows_append(path, -(from_ns + options.duration_ns))) &&
           spool_windows_append(path, SPOOL_LAST_EDGE);
}

/* The program runs on this machine, so this works on a network file system too. */
static int ask_for_notice(const char *path) {
    int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (fd >= 0 && inotify_add_watch(fd, path, IN_MODIFY) < 0) {
        close(fd);
        return -1;
    }
    return fd;
}

bool schedule_start(struct schedule *schedule, const char *spool, struct window_options options,
                    int64_t start_ns) {
    *schedule = (struct schedule){options.source, .notice_fd = -1};
    if (options.source == WINDOWS_NONE)
        return true;
    schedule->windows_path = xasprintf("%s/" SPOOL_WINDOWS_FILE, spool);
    struct stat status = {0};
    bool ok = make_file(schedule->windows_path, 0644, &status);
    if (ok && options.source == WINDOWS_BY_CLOCK) {
        ok = plan_by_clock(schedule->windows_path, options, start_ns);
    } else if (ok && options.source == WINDOWS_BY_PROGRAM) {
        schedule->notice_fd = ask_for_notice(schedule->windows_path);
    } else if (ok) {
        schedule->triggers_path = xasprintf("%s/" SPOOL_TRIGGERS_FILE, spool);
        ok = make_file(schedule->triggers_path, 0600, &status);
        schedule->owner = status.st_uid;
    }
    spool_windows_update(&schedule->windows, schedule->windows_path);
    return ok;
}

int schedule_fd(const struct schedule *schedule) {
    return schedule->source == WINDOWS_BY_PROGRAM ? schedule->notice_fd : -1;
}

/* The sender's time is taken only where it is plausible: its clock may be off. A request during a
 * window may lengthen that, but never shortens it. */
static void grant(struct schedule *schedule, const struct trigger_request *request) {
    int64_t now_ns = spool_now();
    int64_t from_ns = clamp_i64(request->from_ns, now_ns + LEAST_LEAD_NS, now_ns + TRIGGER_LEAD_NS);
    int64_t to_ns = from_ns + request->duration_ns;
    const struct spool_windows *windows = &schedule->windows;
    if (windows->count > 0)
        to_ns = max_i64(to_ns, windows->items[windows->count - 1].to_ns);
    const int64_t edges[] = {from_ns, -to_ns};
    spool_append(schedule->windows_path, edges, sizeof edges); /* the sender notices a failure */
    spool_windows_update(&schedule->windows, schedule->windows_path);
}

static bool is_valid(const struct trigger_request *request) {
    return request->checksum == trigger_checksum(request) && request->duration_ns > 0 &&
           request->duration_ns < TRACE_MAX_TIME / 4;
}

/* In a folder that a group may write to, another user could have replaced the file. After a torn
 * request, the next one is found byte by byte. */
static void take_triggers(struct schedule *schedule) {
    int fd = open(schedule->triggers_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    if (fd < 0)
        return;
    struct stat status;
    bool is_ours = fstat(fd, &status) == 0 && status.st_uid == schedule->owner;
    struct trigger_request request;
    while (is_ours && file_read_at(fd, &request, sizeof request, schedule->triggers_read) ==
                          (ssize_t)sizeof request) {
        if (is_valid(&request))
            grant(schedule, &request);
        schedule->triggers_read += is_valid(&request) ? (int64_t)sizeof request : 1;
    }
    close(fd);
}

static void take_edges(struct schedule *schedule) {
    char notices[16 * sizeof(struct inotify_event)];
    while (schedule->notice_fd >= 0 && read(schedule->notice_fd, notices, sizeof notices) > 0)
        continue;
    spool_windows_update(&schedule->windows, schedule->windows_path);
}

int64_t schedule_step(struct schedule *schedule, bool at_once) {
    if (schedule->source == WINDOWS_NONE)
        return INT64_MAX;
    if (!at_once && monotonic_ns() < schedule->next_look_ns)
        return schedule->next_look_ns;
    if (schedule->triggers_path)
        take_triggers(schedule);
    else if (schedule->source == WINDOWS_BY_PROGRAM)
        take_edges(schedule);
    schedule->next_look_ns = monotonic_ns() + LOOK_PERIOD_NS;
    return schedule->next_look_ns;
}

bool schedule_is_near_window(const struct schedule *schedule, int64_t now_ns) {
    if (schedule->source == WINDOWS_BY_PROGRAM && schedule->notice_fd < 0)
        return true; /* a window could begin unnoticed at any time */
    return spool_windows_touch(&schedule->windows, now_ns - LINGER_NS,
                               now_ns + SPOOL_WINDOW_LEAD_NS);
}

void schedule_free(struct schedule *schedule) {
    if (schedule->triggers_path)
        unlink(schedule->triggers_path);
    if (schedule_fd(schedule) >= 0)
        close(schedule->notice_fd);
    free(schedule->windows.items);
    free(schedule->windows_path);
    free(schedule->triggers_path);
    *schedule = (struct schedule){0};
}
