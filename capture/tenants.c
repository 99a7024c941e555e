#include "capture/tenants.h"

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "capture/inject/settings.h"
#include "capture/tasks.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>

enum kinship {
    STRANGER,
    KIN,
    IN_DOUBT,
};

static bool is_of_job(const struct tenants *tenants, const char *spool) {
    size_t folder_length = (size_t)(path_name(tenants->spool) - tenants->spool);
    return tenants->is_job ? strncmp(spool, tenants->spool, folder_length) == 0
                           : text_equal(spool, tenants->spool);
}

/* Every recorded process was started with its spool's name. Another user's cannot be read, and is
 * no part of the job. One that is ending has nothing to read. */
static enum kinship judge_by_spool(const struct tenants *tenants, int64_t pid) {
    char *path = xasprintf("/proc/%lld/environ", (long long)pid);
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return kill((pid_t)pid, 0) != 0 && errno == EPERM ? STRANGER : IN_DOUBT;
    static const char prefix[] = SETTING_SPOOL "=";
    enum kinship kinship = IN_DOUBT;
    char *entry = NULL;
    for (size_t size = 0; kinship != KIN && getdelim(&entry, &size, '\0', file) > 0;)
        kinship = text_starts_with(entry, prefix) && is_of_job(tenants, entry + strlen(prefix))
                      ? KIN
                      : STRANGER;
    free(entry);
    (void)fclose(file);
    return kinship;
}

static bool is_stranger(struct tenants *tenants, int64_t pid) {
    if (pid <= 0 || map_find(&tenants->own, pid) || map_find(&tenants->kin, pid))
        return false;
    struct task_status status;
    bool is_mps =
        task_read_status(pid, pid, &status) && text_starts_with(status.name, "nvidia-cuda-mps");
    enum kinship kinship = is_mps ? KIN : judge_by_spool(tenants, pid);
    if (kinship == KIN)
        map_put(&tenants->kin, pid);
    return kinship == STRANGER;
}

/* In a container the driver's pids are the host's, and only their number says anything. A process
 * tells of itself a moment after it has made its context, so an excess must be seen twice. */
static int64_t count_excess(struct tenants *tenants, size_t count) {
    int64_t before = tenants->last_excess;
    tenants->last_excess = max_i64((int64_t)count - (int64_t)tenants->own.count, 0);
    return tenants->is_job ? UNKNOWN : min_i64(before, tenants->last_excess);
}

int64_t tenants_count_others(struct tenants *tenants, const int64_t *pids, size_t count) {
    bool are_pids_ours = false;
    for (size_t i = 0; i < count; i++)
        are_pids_ours = are_pids_ours || map_find(&tenants->own, pids[i]);
    if (!are_pids_ours)
        return count_excess(tenants, count);
    int64_t others = 0;
    for (size_t i = 0; i < count; i++)
        others += is_stranger(tenants, pids[i]);
    return others;
}

void tenants_free(struct tenants *tenants) {
    map_free(&tenants->own);
    map_free(&tenants->kin);
}
