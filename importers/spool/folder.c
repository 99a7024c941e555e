/* A spool as a folder on disk: whether someone is still writing to it, and how to empty it. */

#include "importers/spool/folder.h"

#include "base/text.h"
#include "importers/spool/state.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* The recorder writes twice a second. This allows for a slow file server, and for clocks that
 * disagree a little. */
enum {
    HEARTBEAT_PATIENCE_SECONDS = 15,
    START_TIME_FIELD = 22
};

static char *read_line(const char *path) {
    char text[1024];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    ssize_t size = read(fd, text, sizeof text);
    close(fd);
    return size > 0 ? xstrndup(text, (size_t)size - 1) : NULL;
}

/* The same for processes that agree on what a pid means. */
static char *machine_identity(void) {
    char *boot = read_line("/proc/sys/kernel/random/boot_id");
    struct stat space = {0};
    stat("/proc/self/ns/pid", &space);
    char *identity = boot ? xasprintf("%s/%llu/", boot, (unsigned long long)space.st_ino) : NULL;
    free(boot);
    return identity;
}

char *spool_identity(int64_t pid) {
    char *path = xasprintf("/proc/%lld/stat", (long long)pid);
    char *status = read_line(path);
    char *machine = machine_identity();
    const char *field = status ? strrchr(status, ')') : NULL;
    if (field && text_starts_with(field, ") Z"))
        field = NULL;
    for (int number = 2; field && number < START_TIME_FIELD; number++)
        field = strchr(field + 1, ' ');
    char *identity =
        field && machine ? xasprintf("%s%lld", machine, strtoll(field, NULL, 10)) : NULL;
    free(path);
    free(status);
    free(machine);
    return identity;
}

static bool heartbeat_is_fresh(const struct spool *spool) {
    /* The file's time is the server's, in case the recorder's clock and ours differ. */
    char *path = xasprintf("%s/" SPOOL_RECORDER_FILE, spool->folder);
    struct stat status = {0};
    stat(path, &status);
    free(path);
    int64_t now = time(NULL);
    int64_t beat_ns = max_i64(spool->heartbeat_ns, spool->start_ns);
    if (beat_ns == UNKNOWN) /* its program is about to start */
        beat_ns = spool->sources.items[0]->start_ns;
    int64_t beat = beat_ns / 1000000000;
    /* A copy of an old spool has a recent file time, so its last heartbeat must be fairly recent
     * too. */
    bool is_recent = llabs(now - beat) < 600;
    return llabs(now - beat) <= HEARTBEAT_PATIENCE_SECONDS ||
           (is_recent && llabs(now - status.st_mtime) <= HEARTBEAT_PATIENCE_SECONDS);
}

/* On the recorder's own machine the answer is exact and immediate. Elsewhere only the heartbeat
 * can tell. */
bool spool_recorder_is_live(const struct spool *spool) {
    if (spool->recorder_pid <= 0 || spool->recorder_pid > INT32_MAX)
        return false;
    char *machine = machine_identity();
    bool is_here =
        machine && spool->recorder_identity && text_starts_with(spool->recorder_identity, machine);
    free(machine);
    if (is_here && spool->recorder_pid == getpid()) /* it could not write its own end */
        return false;
    bool is_anothers = is_here && kill((pid_t)spool->recorder_pid, 0) != 0 && errno == EPERM;
    if (!is_here || is_anothers) /* /proc may hide other users' processes */
        return heartbeat_is_fresh(spool);
    char *identity = spool_identity(spool->recorder_pid);
    bool is_same = text_equal(identity, spool->recorder_identity);
    free(identity);
    return is_same;
}

void spool_clear(const char *folder) {
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    /* The recorder's file goes first, so that a half-removed spool is not recognised as a
     * recording. */
    unlinkat(dirfd(listing), SPOOL_RECORDER_FILE, 0);
    unlinkat(dirfd(listing), SPOOL_WINDOWS_FILE, 0);
    unlinkat(dirfd(listing), SPOOL_TRIGGERS_FILE, 0);
    unlinkat(dirfd(listing), SPOOL_GPUS_FILE, 0);
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing))
        if (text_starts_with(entry->d_name, SPOOL_PROCESS_PREFIX))
            unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
}
