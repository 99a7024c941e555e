/* Estimates thread states by reading /proc at intervals. */
#include "capture/polling.h"

#include "base/number.h"

#include <dirent.h>

enum {
    INTERVAL_NS = 10000000,
    SEARCH_INTERVAL_NS = 50000000,
    REST_FACTOR = 30, /* polling takes at most about this small a part of one CPU */
};

void polling_start(struct polling *polling, int64_t pid) {
    map_put(&polling->processes, pid);
    polling->last_ns = spool_now();
}

void polling_resume(struct polling *polling) {
    polling->last_ns = spool_now();
    map_free(&polling->strangers); /* their pids may have passed to others */
}

/* The next number in a listing of /proc, or 0. */
static int64_t next_id(DIR *listing) {
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing))
        if (entry->d_name[0] >= '1' && entry->d_name[0] <= '9')
            return strtoll(entry->d_name, NULL, 10);
    return 0;
}

static void search_for_children(struct polling *polling) {
    DIR *listing = opendir("/proc");
    if (!listing)
        return;
    struct map strangers = {0};
    for (int64_t pid = next_id(listing); pid; pid = next_id(listing)) {
        struct task_status status;
        if (map_find(&polling->processes, pid))
            continue;
        bool is_ours = !map_find(&polling->strangers, pid) && task_read_status(pid, pid, &status) &&
                       map_find(&polling->processes, status.parent_pid);
        map_put(is_ours ? &polling->processes : &strangers, pid);
    }
    closedir(listing);
    map_free(&polling->strangers);
    polling->strangers = strangers;
}

/* Gives the whole interval to one state, and carries the error over to the next. */
static enum spool_state judge(struct task *task, const struct task_status *status,
                              int64_t interval_ns) {
    int64_t run_ns = 0;
    int64_t wait_ns = 0;
    if (!task_read_schedule(task->pid, task->tid, &run_ns, &wait_ns))
        return status->state == 'R' ? THREAD_RUNNING : THREAD_SLEEPING;
    if (task->state == UNKNOWN) { /* its time before it was found is not recorded */
        task->counted_run_ns = max_i64(0, run_ns - interval_ns);
        task->counted_wait_ns = max_i64(0, wait_ns - interval_ns);
    }
    int64_t owed_run_ns = run_ns - task->counted_run_ns;
    int64_t owed_wait_ns = wait_ns - task->counted_wait_ns;
    if (max_i64(owed_run_ns, owed_wait_ns) < interval_ns / 2 &&
        (status->state != 'R' || owed_run_ns + owed_wait_ns < 0))
        return THREAD_SLEEPING;
    bool ran = owed_run_ns >= owed_wait_ns;
    *(ran ? &task->counted_run_ns : &task->counted_wait_ns) += interval_ns;
    return ran ? THREAD_RUNNING : THREAD_PREEMPTED;
}

static void poll_thread(const struct polling *polling, struct tasks *tasks, int64_t pid,
                        int64_t tid, int64_t now) {
    struct task_status status;
    if (!task_read_status(pid, tid, &status) || status.state == 'Z')
        return;
    struct task *task = tasks_find(tasks, tid);
    if (!task)
        task = tasks_start(tasks, pid, tid, 0, status.name, polling->last_ns);
    else if (strcmp(task->name, status.name) != 0)
        tasks_rename(tasks, task, status.name, NAMING_KERNEL, now);
    tasks_set_state(tasks, task, judge(task, &status, now - polling->last_ns), UNKNOWN,
                    polling->last_ns);
    task->seen_at_ns = now;
}

static bool poll_process(const struct polling *polling, struct tasks *tasks, int64_t pid,
                         int64_t now) {
    char *path = xasprintf("/proc/%lld/task", (long long)pid);
    DIR *listing = opendir(path);
    free(path);
    if (!listing)
        return false;
    for (int64_t tid = next_id(listing); tid; tid = next_id(listing))
        poll_thread(polling, tasks, pid, tid, now);
    closedir(listing);
    return true;
}

int64_t polling_step(struct polling *polling, struct tasks *tasks) {
    int64_t cpu_start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    int64_t now = spool_now();
    if (llabs(now - polling->last_search_ns) >= SEARCH_INTERVAL_NS) {
        search_for_children(polling);
        polling->last_search_ns = now;
    }
    struct map alive = {0};
    for (size_t i = 0; i < polling->processes.capacity; i++) {
        const struct map_slot *slot = &polling->processes.slots[i];
        if (slot->used && poll_process(polling, tasks, slot->key, now))
            map_put(&alive, slot->key);
    }
    map_free(&polling->processes);
    polling->processes = alive;
    for (size_t i = tasks->list.count; i-- > 0;)
        if (tasks->list.items[i].seen_at_ns != now)
            tasks_end(tasks, &tasks->list.items[i], polling->last_ns);
    polling->last_ns = now;
    int64_t cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_start_ns;
    return clamp_i64(cost_ns * REST_FACTOR, INTERVAL_NS, (int64_t)INTERVAL_NS * 50);
}

void polling_free(struct polling *polling) {
    map_free(&polling->processes);
    map_free(&polling->strangers);
}
