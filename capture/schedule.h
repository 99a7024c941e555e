/* The recorder's side of the capture windows: it plans those that go by the clock, answers
 * triggers, and learns of those that the program opens. */
#ifndef CAPTURE_SCHEDULE_H
#define CAPTURE_SCHEDULE_H

#include "importers/spool/windows.h"

#include <sys/types.h>

enum window_source {
    WINDOWS_NONE, /* the whole run is wanted */
    WINDOWS_BY_CLOCK,
    WINDOWS_BY_PROGRAM,
    WINDOWS_ON_DEMAND,
};

struct window_options {
    enum window_source source;
    int64_t delay_ns, duration_ns; /* UNKNOWN where not given */
};

/* A zeroed one has no windows, and wants everything. */
struct schedule {
    enum window_source source;
    struct spool_windows windows;
    char *windows_path, *triggers_path;
    uid_t owner; /* of the triggers, as the file system sees this user */
    int64_t triggers_read;
    int notice_fd;        /* with WINDOWS_BY_PROGRAM; -1 where the kernel has none to give */
    int64_t next_look_ns; /* on the monotonic clock */
};

/* Makes the files in the spool. False with errno. */
bool schedule_start(struct schedule *schedule, const char *spool, struct window_options options,
                    int64_t start_ns);
/* Readable when the program has opened a window; or -1. */
int schedule_fd(const struct schedule *schedule);
/* Looks for news, if that is due or `at_once`. Returns the monotonic time of the next look. */
int64_t schedule_step(struct schedule *schedule, bool at_once);
/* Whether a window is open, about to open or just closed. */
bool schedule_is_near_window(const struct schedule *schedule, int64_t now_ns);
/* Takes no more triggers. */
void schedule_free(struct schedule *schedule);

#endif
