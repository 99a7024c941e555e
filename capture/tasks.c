/* Keeps the table of the program's threads, and reads what /proc says of each. */
#include "capture/tasks.h"

#include "base/number.h"

#include <fcntl.h>
#include <unistd.h>

struct task *tasks_find(const struct tasks *tasks, int64_t tid) {
    const int64_t *place = map_find(&tasks->places, tid);
    return place ? &tasks->list.items[*place] : NULL;
}

static void copy_name(char *to, const char *name, size_t length) {
    memset(to, 0, TASK_NAME_SIZE);
    memcpy(to, name, strnlen(name, length < TASK_NAME_SIZE ? length : TASK_NAME_SIZE - 1));
}

static void write_start(const struct tasks *tasks, struct task *task) {
    task->is_written = true;
    spool_output_put(tasks->output,
                     &(struct spool_record){SPOOL_THREAD_START,
                                            task->start_ns,
                                            {*task->name ? task->name : NULL},
                                            .thread = {task->pid, task->tid, task->creator_tid}});
}

struct task *tasks_start(struct tasks *tasks, int64_t pid, int64_t tid, int64_t creator_tid,
                         const char *name, int64_t time_ns) {
    struct task task = {pid, tid, creator_tid, time_ns, .state = UNKNOWN};
    copy_name(task.name, name, TASK_NAME_SIZE);
    struct task *earlier = tasks_find(tasks, tid);
    if (earlier)
        tasks_end(tasks, earlier, time_ns);
    *map_put(&tasks->places, tid) = (int64_t)tasks->list.count;
    array_push(&tasks->list, task);
    if (!tasks->is_resting || pid == tid)
        write_start(tasks, array_last(&tasks->list));
    return array_last(&tasks->list);
}

void tasks_rename(struct tasks *tasks, struct task *task, const char *name,
                  enum spool_naming naming, int64_t time_ns) {
    copy_name(task->name, name, TASK_NAME_SIZE);
    if (task->is_written)
        spool_output_put(tasks->output,
                         &(struct spool_record){SPOOL_THREAD_NAME,
                                                time_ns,
                                                {task->name},
                                                .thread = {task->pid, task->tid, naming}});
}

void tasks_set_state(struct tasks *tasks, struct task *task, enum spool_state state, int64_t cpu,
                     int64_t time_ns) {
    task->has_run = task->has_run || state == THREAD_RUNNING;
    if (tasks->is_resting || (task->state == state && cpu == UNKNOWN))
        return;
    task->state = state;
    spool_output_put(tasks->output,
                     &(struct spool_record){SPOOL_THREAD_STATE, time_ns,
                                            .state = {task->pid, task->tid, state, cpu}});
}

void tasks_end(struct tasks *tasks, struct task *task, int64_t time_ns) {
    int64_t tid = task->tid;
    if (task->is_written)
        spool_output_put(tasks->output, &(struct spool_record){SPOOL_THREAD_END, time_ns,
                                                               .thread = {task->pid, tid}});
    *task = tasks->list.items[--tasks->list.count];
    *map_put(&tasks->places, task->tid) = task - tasks->list.items;
    map_remove(&tasks->places, tid);
}

void tasks_read_times(struct tasks *tasks) {
    int64_t tick_ns = 1000000000 / max_i64(sysconf(_SC_CLK_TCK), 1);
    array_for_each (task, &tasks->list) {
        struct task_status status;
        if (!task->has_run || !task_read_status(task->pid, task->tid, &status))
            continue;
        task->has_run = task->state == THREAD_RUNNING;
        int64_t user_ns = (status.user_ticks - task->user_ticks) * tick_ns;
        int64_t system_ns = (status.system_ticks - task->system_ticks) * tick_ns;
        task->user_ticks = status.user_ticks;
        task->system_ticks = status.system_ticks;
        if (user_ns || system_ns)
            spool_output_put(tasks->output, &(struct spool_record){SPOOL_THREAD_TIME, spool_now(),
                                                                   .times = {task->pid, task->tid,
                                                                             user_ns, system_ns}});
    }
}

void tasks_rest(struct tasks *tasks, int64_t time_ns) {
    array_for_each (task, &tasks->list) {
        tasks_set_state(tasks, task, THREAD_UNWATCHED, UNKNOWN, time_ns);
        task->state = UNKNOWN;
    }
    tasks->is_resting = true;
}

void tasks_resume(struct tasks *tasks, bool reads_states, int64_t time_ns) {
    tasks->is_resting = false;
    array_for_each (task, &tasks->list) {
        struct task_status status;
        if (!task->is_written)
            write_start(tasks, task);
        if (!task_read_status(task->pid, task->tid, &status))
            continue;
        task->user_ticks = status.user_ticks;
        task->system_ticks = status.system_ticks;
        if (reads_states)
            tasks_set_state(tasks, task, status.state == 'R' ? THREAD_RUNNING : THREAD_SLEEPING,
                            UNKNOWN, time_ns);
    }
}

void tasks_free(struct tasks *tasks) {
    array_free(&tasks->list);
    map_free(&tasks->places);
}

static bool read_proc(int64_t pid, int64_t tid, const char *file, char *text, size_t size) {
    char *path = xasprintf("/proc/%lld/task/%lld/%s", (long long)pid, (long long)tid, file);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    if (fd < 0)
        return false;
    ssize_t got = read(fd, text, size - 1);
    close(fd);
    text[got > 0 ? got : 0] = '\0';
    return got > 0;
}

bool task_read_status(int64_t pid, int64_t tid, struct task_status *status) {
    enum {
        PARENT = 4,
        USER = 14,
        SYSTEM = 15
    }; /* fields, as proc(5) numbers them */
    char text[512];
    if (!read_proc(pid, tid, "stat", text, sizeof text))
        return false;
    const char *name = strchr(text, '(');
    char *next = strrchr(text, ')'); /* a name may hold anything */
    if (!name || !next || next < name || strlen(next) < 4)
        return false;
    copy_name(status->name, name + 1, (size_t)(next - name - 1));
    status->state = next[2];
    next += 3;
    int64_t fields[SYSTEM + 1] = {0};
    for (int i = PARENT; i <= SYSTEM; i++)
        fields[i] = strtoll(next, &next, 10);
    status->parent_pid = fields[PARENT];
    status->user_ticks = fields[USER];
    status->system_ticks = fields[SYSTEM];
    return true;
}

bool task_read_schedule(int64_t pid, int64_t tid, int64_t *run_ns, int64_t *wait_ns) {
    char text[128];
    if (!read_proc(pid, tid, "schedstat", text, sizeof text))
        return false;
    char *next = text;
    *run_ns = strtoll(next, &next, 10);
    *wait_ns = strtoll(next, &next, 10);
    return *run_ns > 0;
}
