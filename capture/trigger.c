#include "capture/trigger.h"

#include "base/array.h"
#include "base/text.h"
#include "capture/inject/output.h"
#include "importers/spool/import.h"
#include "importers/spool/windows.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define ANSWER_PATIENCE_NS INT64_C(3000000000)

enum {
    ANSWER_PAUSE_US = 50000
};

struct recipient {
    char *spool;
    int64_t windows_size; /* before the request */
    int cause;            /* the errno with which it could not be asked; or 0 */
    bool has_answered;
};

struct recipients {
    struct recipient *items;
    size_t count, capacity;
};

uint64_t trigger_checksum(const struct trigger_request *request) {
    return spool_checksum(request, offsetof(struct trigger_request, checksum));
}

/* Takes over `path`. */
static void add_if_folder(struct recipients *recipients, char *path) {
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        array_push(recipients, (struct recipient){path});
    else
        free(path);
}

static void find_spools(struct recipients *recipients, const char *run) {
    size_t length = strlen(run);
    while (length > 1 && run[length - 1] == '/')
        length--;
    char *name = xstrndup(run, length);
    add_if_folder(recipients,
                  xasprintf("%s%s", name, text_ends_with(name, SPOOL_SUFFIX) ? "" : SPOOL_SUFFIX));
    DIR *listing = recipients->count == 0 ? opendir(name) : NULL;
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (text_ends_with(entry->d_name, SPOOL_SUFFIX))
            array_push(recipients, (struct recipient){xasprintf("%s/%s", name, entry->d_name)});
    if (listing)
        closedir(listing);
    free(name);
}

/* -1 if it is gone. */
static int64_t windows_size(const char *spool) {
    char *path = xasprintf("%s/" SPOOL_WINDOWS_FILE, spool);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    free(path);
    if (fd < 0)
        return -1;
    int64_t size = lseek(fd, 0, SEEK_END);
    close(fd);
    return size;
}

static void ask(struct recipient *recipient, const struct trigger_request *request) {
    recipient->windows_size = windows_size(recipient->spool);
    char *path = xasprintf("%s/" SPOOL_TRIGGERS_FILE, recipient->spool);
    errno = 0;
    if (!spool_append(path, request, sizeof *request))
        recipient->cause = errno ? errno : EFBIG;
    free(path);
}

static void await_answers(struct recipients *recipients) {
    int64_t limit_ns = clock_ns(CLOCK_MONOTONIC) + ANSWER_PATIENCE_NS;
    array_for_each (recipient, recipients) {
        while (!recipient->cause) {
            recipient->has_answered = windows_size(recipient->spool) > recipient->windows_size;
            if (recipient->has_answered || clock_ns(CLOCK_MONOTONIC) > limit_ns)
                break;
            usleep(ANSWER_PAUSE_US);
        }
    }
}

static const char *explain(const struct recipient *recipient) {
    if (recipient->cause == EACCES || recipient->cause == EPERM)
        return "only the job's owner can open a window";
    if (recipient->cause && recipient->cause != ENOENT)
        return strerror(recipient->cause);
    if (!spool_is_live(recipient->spool))
        return "the job has ended";
    return recipient->cause ? "the job is not waiting for triggers; record it with --on-demand"
                            : "the recorder does not answer; if the job is suspended, the window "
                              "opens when it goes on";
}

static bool judge(const struct recipients *recipients, const char *run, bool waits,
                  struct error *error) {
    const struct recipient *first = NULL;
    size_t failures = 0;
    array_for_each (recipient, recipients) {
        if (recipient->cause || (waits && !recipient->has_answered)) {
            first = first ? first : recipient;
            failures++;
        }
    }
    if (!first)
        return true;
    if (failures == recipients->count)
        return fail(error, "%s: %s", run, explain(first));
    return fail(error, "a window opens on only %zu of %zu ranks; %s: %s",
                recipients->count - failures, recipients->count, first->spool, explain(first));
}

static int64_t closing_time(const char *spool) {
    struct spool_windows windows = {0};
    char *path = xasprintf("%s/" SPOOL_WINDOWS_FILE, spool);
    spool_windows_update(&windows, path);
    int64_t ns = windows.count ? windows.items[windows.count - 1].to_ns : 0;
    free(windows.items);
    free(path);
    return ns;
}

bool trigger_run(const char *run, int64_t duration_ns, bool waits, struct trigger_outcome *outcome,
                 struct error *error) {
    struct recipients recipients = {0};
    find_spools(&recipients, run);
    if (recipients.count == 0)
        return access(run, F_OK) == 0
                   ? fail(error, "%s: no job is recording to it; if one was, the job has ended",
                          run)
                   : fail_system(error, errno, "%s", run);
    struct trigger_request request = {spool_now() + TRIGGER_LEAD_NS, duration_ns};
    request.checksum = trigger_checksum(&request);
    array_for_each (recipient, &recipients)
        ask(recipient, &request);
    if (waits)
        await_answers(&recipients);
    *outcome =
        (struct trigger_outcome){(int64_t)recipients.count,
                                 max_i64(closing_time(recipients.items[0].spool) - spool_now(), 0)};
    bool ok = judge(&recipients, run, waits, error);
    array_for_each (recipient, &recipients)
        free(recipient->spool);
    array_free(&recipients);
    return ok;
}
