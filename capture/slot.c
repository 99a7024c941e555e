/* Claims and clears spools. It uses mkdir alone, which is atomic where file locks are missing. */
#include "capture/slot.h"

#include "config.h"
#include "importers/spool/folder.h"
#include "importers/spool/import.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* A folder inside the spool. Whoever makes it may judge the spool's files and replace them. It
 * stays until the new recorder's file says who that is, so a new spool never passes for dead. */
#define LOCK_NAME "lock"

enum {
    LOCK_PAUSE_MS = 5,
    LOCK_PATIENCE_MS = 10000, /* after which its holder must have been killed */
    MOST_TRIES = 100,
};

/* False with errno, which is ENOENT if the spool is gone. */
static bool lock(const char *spool) {
    char *path = xasprintf("%s/" LOCK_NAME, spool);
    int cause = 0;
    for (int waited_ms = 0; waited_ms < LOCK_PATIENCE_MS; waited_ms += LOCK_PAUSE_MS) {
        cause = mkdir(path, 0777) == 0 ? 0 : errno;
        if (cause != EEXIST)
            break;
        usleep(LOCK_PAUSE_MS * 1000);
    }
    free(path);
    errno = cause;
    return cause == 0 || cause == EEXIST;
}

/* A spool that is left empty goes too. */
static void unlock(const char *spool) {
    char *path = xasprintf("%s/" LOCK_NAME, spool);
    rmdir(path);
    rmdir(spool);
    free(path);
}

void slot_make_folders(const char *path) {
    char *copy = xstrdup(path);
    for (char *slash = strchr(copy + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(copy, 0777);
        *slash = '/';
    }
    free(copy);
}

static bool may_write_file(const char *path, bool replace, struct error *error) {
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return fail(error, "%s: is a folder; end the name with / to record into it", path);
    if (lstat(path, &status) != 0)
        return true;
    if (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode))
        return fail(error, "%s: not a regular file; choose another name with -o", path);
    return replace || fail(error, "%s: already exists; replace it with --force", path);
}

static enum claim refuse_spool(const struct slot *slot, bool is_live, struct error *error) {
    if (is_live)
        error_set(error, "%s: another recording is writing to it; choose another name with -o",
                  slot->path);
    else
        error_set(error,
                  "%s" SPOOL_SUFFIX ": holds a recording that was cut short; replace it "
                  "with --force",
                  slot->path);
    return CLAIM_TAKEN;
}

static enum claim fail_claim(const struct slot *slot, struct error *error) {
    error_set_system(error, errno, "%s", slot->path);
    return CLAIM_FAILED;
}

/* False with errno. */
static bool write_identity(struct slot *slot) {
    char *absolute = realpath(slot->spool, NULL);
    if (!absolute)
        return false;
    free(slot->spool);
    slot->spool = absolute;
    char *path = xasprintf("%s/" SPOOL_RECORDER_FILE, slot->spool);
    slot->output = spool_output_create(path);
    free(path);
    if (!slot->output)
        return false;
    char *identity = spool_identity(getpid());
    spool_output_put(slot->output, &(struct spool_record){SPOOL_RECORDER,
                                                          spool_now(),
                                                          {identity, CUVIEW_VERSION},
                                                          .number = getpid()});
    free(identity);
    return spool_output_flush(slot->output);
}

static enum claim claim_locked(struct slot *slot, bool replace, struct error *error) {
    if (spool_is_live(slot->spool))
        return refuse_spool(slot, true, error);
    if (!may_write_file(slot->path, replace, error)) /* a recording may have just been saved */
        return CLAIM_TAKEN;
    if (replace)
        spool_clear(slot->spool);
    if (write_identity(slot))
        return CLAIM_WON;
    if (errno == EEXIST && !replace)
        return refuse_spool(slot, false, error);
    enum claim outcome = fail_claim(slot, error);
    spool_clear(slot->spool);
    return outcome;
}

static enum claim claim_spool(struct slot *slot, bool replace, struct error *error) {
    slot_make_folders(slot->spool);
    for (int i = 0; i < MOST_TRIES; i++) {
        bool is_new = mkdir(slot->spool, 0777) == 0;
        if (!is_new && errno != EEXIST)
            break;
        if (!is_new && !replace)
            return refuse_spool(slot, spool_is_live(slot->spool), error);
        if (lock(slot->spool)) {
            enum claim outcome = claim_locked(slot, replace, error);
            unlock(slot->spool);
            return outcome;
        }
        if (errno != ENOENT) /* else its recorder has just removed it */
            break;
    }
    return fail_claim(slot, error);
}

enum claim slot_claim(struct slot *slot, const char *path, bool replace, struct error *error) {
    *slot = (struct slot){xstrdup(path), xasprintf("%s" SPOOL_SUFFIX, path)};
    enum claim outcome =
        may_write_file(path, replace, error) ? claim_spool(slot, replace, error) : CLAIM_TAKEN;
    if (outcome != CLAIM_WON)
        slot_free(slot);
    return outcome;
}

void slot_release(const struct slot *slot) {
    lock(slot->spool); /* a full disk may refuse it, and then refuses other recorders too */
    spool_clear(slot->spool);
    unlock(slot->spool);
}

void slot_free(struct slot *slot) {
    free(slot->path);
    free(slot->spool);
    spool_output_free(slot->output);
    *slot = (struct slot){0};
}

bool slot_is_used(const char *path) {
    /* The spool first: it goes only once the file is there. */
    char *spool = xasprintf("%s" SPOOL_SUFFIX, path);
    struct stat status;
    bool is_used = lstat(spool, &status) == 0 || lstat(path, &status) == 0;
    free(spool);
    return is_used;
}

bool slot_is_live(const char *path) {
    char *spool = xasprintf("%s" SPOOL_SUFFIX, path);
    bool is_live = access(spool, F_OK) == 0 && spool_is_live(spool);
    free(spool);
    return is_live;
}

void slot_remove_unless_live(const char *path) {
    char *spool = xasprintf("%s" SPOOL_SUFFIX, path);
    bool has_spool = lock(spool);
    if (!has_spool || !spool_is_live(spool)) {
        unlink(path);
        if (has_spool)
            spool_clear(spool);
    }
    if (has_spool)
        unlock(spool);
    free(spool);
}
