/* Turns perf records into thread states and samples. */
#include "capture/perf.h"

#include "base/number.h"
#include "capture/perf_inbox.h"
#include "capture/sample_stacks.h"

#include <errno.h>
#include <stdio.h>
#include <sys/utsname.h>

enum {
    REGISTERS_OF_64_BITS = 2
};

struct happening {
    int64_t time_ns, order;
    uint32_t type;
    uint16_t misc;
    int cpu;
    uint32_t pid, tid, parent_pid, parent_tid;
    uint64_t address, size, offset; /* `size` also counts lost records */
    char *text; /* a thread's name or a file's path; a sample's stack, of `size` bytes */
    struct registers registers; /* zeroed where a sample has no stack */
};

struct perf {
    struct perf_rings *rings;
    struct perf_inbox *inbox;
    struct symbols *symbols; /* NULL without samples */
    struct sample_stacks stacks;
    int64_t period_ns, order;
    bool tells_preemption;
    ARRAY(struct happening) pending;
};

static bool kernel_tells_preemption(void) {
    struct utsname system = {0};
    uname(&system);
    char *rest = NULL;
    long major = strtol(system.release, &rest, 10);
    return major > 4 || (major == 4 && *rest && strtol(rest + 1, NULL, 10) >= 17);
}

struct perf *perf_open(int64_t pid, struct perf_options options) {
    struct perf_rings *rings = perf_rings_open(pid, options);
    if (!rings)
        return NULL;
    struct perf_inbox *inbox = perf_inbox_start(rings);
    if (!inbox) {
        int cause = errno;
        perf_rings_close(rings);
        errno = cause;
        return NULL;
    }
    struct perf *perf = xcalloc(1, sizeof *perf);
    perf->rings = rings;
    perf->inbox = inbox;
    perf->symbols = options.period_ns ? symbols_new() : NULL;
    perf->period_ns = options.period_ns;
    perf->tells_preemption = kernel_tells_preemption();
    return perf;
}

int perf_fd(const struct perf *perf) {
    return perf_inbox_fd(perf->inbox);
}

void perf_switch(struct perf *perf, bool on) {
    perf_rings_switch(perf->rings, on);
}

static uint32_t word_at(const unsigned char *body, size_t offset) {
    uint32_t value;
    memcpy(&value, body + offset, sizeof value);
    return value;
}

static uint64_t long_at(const unsigned char *body, size_t offset) {
    uint64_t value;
    memcpy(&value, body + offset, sizeof value);
    return value;
}

/* The kind of registers, they, the size of the copy, it, and how much of it is filled. */
static void keep_stack(struct happening *sample, const unsigned char *body, size_t size) {
    const size_t word = sizeof(uint64_t), count = (size_t)__builtin_popcountll(SAMPLED_REGISTERS);
    size_t copy_at = (count + 2) * word;
    if (size < copy_at + word || long_at(body, 0) != REGISTERS_OF_64_BITS ||
        long_at(body, copy_at - word) != size - copy_at - word ||
        long_at(body, size - word) > size - copy_at - word)
        return;
    sample->registers = (struct registers){.pc = sample->address,
                                           .frame = long_at(body, word),
                                           .link = count > 2 ? long_at(body, 2 * word) : 0,
                                           .stack = long_at(body, count * word)};
    sample->size = long_at(body, size - word);
    sample->text = memcpy(xmalloc(sample->size + 1), body + copy_at, sample->size);
}

/* The layouts are those of perf_event_open(2). */
static void keep_record(void *context, int cpu, const struct perf_header *header,
                        const unsigned char *body) {
    struct perf *perf = context;
    size_t size = header->size - sizeof *header;
    if (size < 16)
        return;
    struct happening happening = {
        .time_ns = (int64_t)long_at(body, size - 8),
        .order = perf->order++,
        .type = header->type,
        .misc = header->misc,
        .cpu = cpu,
        .pid = word_at(body, 0),
        .tid = word_at(body, 4),
    };
    if (header->type == RECORD_SAMPLE && size >= 24) {
        happening.address = long_at(body, 0);
        happening.pid = word_at(body, 8);
        happening.tid = word_at(body, 12);
        happening.time_ns = (int64_t)long_at(body, 16);
        keep_stack(&happening, body + 24, size - 24);
    } else if (header->type == RECORD_FORK || header->type == RECORD_EXIT) {
        happening.parent_pid = word_at(body, 4);
        happening.tid = word_at(body, 8);
        happening.parent_tid = word_at(body, 12);
    } else if (header->type == RECORD_COMM) {
        happening.text = xstrndup((const char *)body + 8, size - 8);
    } else if (header->type == RECORD_MMAP && size > 32) {
        happening.address = long_at(body, 8);
        happening.size = long_at(body, 16);
        happening.offset = long_at(body, 24);
        happening.text = xstrndup((const char *)body + 32, size - 32);
    } else if (header->type == RECORD_LOST) {
        happening.size = long_at(body, 8);
    } else if (header->type != RECORD_SWITCH) {
        return;
    }
    array_push(&perf->pending, happening);
}

static int compare_happenings(const void *a, const void *b) {
    const struct happening *first = a;
    const struct happening *second = b;
    int by_time = compare_i64(first->time_ns, second->time_ns);
    return by_time ? by_time : compare_i64(first->order, second->order);
}

static void take_fork(struct perf *perf, struct tasks *tasks, const struct happening *fork) {
    const struct task *creator = tasks_find(tasks, fork->parent_tid);
    struct task *task = tasks_start(tasks, fork->pid, fork->tid, fork->parent_tid,
                                    creator ? creator->name : "", fork->time_ns);
    tasks_set_state(tasks, task, THREAD_PREEMPTED, UNKNOWN, fork->time_ns);
    if (perf->symbols && fork->pid != fork->parent_pid)
        symbols_fork(perf->symbols, fork->parent_pid, fork->pid);
}

static void take_exit(struct perf *perf, struct tasks *tasks, const struct happening *exit) {
    struct task *task = tasks_find(tasks, exit->tid);
    if (task)
        tasks_end(tasks, task, exit->time_ns);
    if (!perf->symbols)
        return;
    array_for_each (other, &tasks->list)
        if (other->pid == exit->pid)
            return;
    symbols_forget(perf->symbols, exit->pid);
}

static void take_switch(const struct perf *perf, struct tasks *tasks, struct task *task,
                        const struct happening *change) {
    enum spool_state state = THREAD_RUNNING;
    if (change->misc & MISC_SWITCH_OUT_PREEMPT)
        state = THREAD_PREEMPTED;
    else if (change->misc & MISC_SWITCH_OUT)
        state = perf->tells_preemption ? THREAD_SLEEPING : THREAD_OFF_CPU;
    tasks_set_state(tasks, task, state, state == THREAD_RUNNING ? change->cpu : UNKNOWN,
                    change->time_ns);
}

static void take_sample(struct perf *perf, struct spool_output *output, const struct task *task,
                        const struct happening *sample) {
    struct stack_copy copy = {(unsigned char *)sample->text, sample->registers.stack, sample->size};
    int64_t stack = sample->text ? sample_stacks_add(&perf->stacks, perf->symbols, task->pid,
                                                     sample->registers, &copy, output)
                                 : 0;
    struct symbol symbol = symbols_find(perf->symbols, task->pid, sample->address);
    spool_output_put(
        output, &(struct spool_record){SPOOL_SAMPLE,
                                       sample->time_ns,
                                       {symbol.function, symbol.module},
                                       .sample = {task->pid, task->tid, perf->period_ns, stack}});
}

static void take_for_task(struct perf *perf, struct tasks *tasks,
                          const struct happening *happening) {
    int64_t time_ns = happening->time_ns;
    struct task *task = tasks_find(tasks, happening->tid);
    if (!task)
        task = tasks_start(tasks, happening->pid, happening->tid, 0, "", time_ns);
    if (happening->type == RECORD_SWITCH) {
        take_switch(perf, tasks, task, happening);
    } else if (happening->type == RECORD_COMM) {
        bool is_exec = happening->misc & MISC_COMM_EXEC;
        tasks_rename(tasks, task, happening->text, is_exec ? NAMING_EXEC : NAMING_KERNEL, time_ns);
        if (is_exec && task->state != THREAD_RUNNING)
            tasks_set_state(tasks, task, THREAD_RUNNING, happening->cpu, time_ns);
        if (is_exec && perf->symbols)
            symbols_forget(perf->symbols, task->pid);
    } else if (perf->symbols) {
        take_sample(perf, tasks->output, task, happening);
    }
}

static void take(struct perf *perf, struct tasks *tasks, const struct happening *happening) {
    if (happening->type == RECORD_LOST)
        spool_output_put(
            tasks->output,
            &(struct spool_record){SPOOL_LOST, .lost = {(int64_t)happening->size, LOSS_CPU}});
    else if (happening->tid == 0 || happening->tid > INT32_MAX)
        return; /* the kernel's stand-in for a thread that is being taken down */
    else if (happening->type == RECORD_FORK)
        take_fork(perf, tasks, happening);
    else if (happening->type == RECORD_EXIT)
        take_exit(perf, tasks, happening);
    else if (happening->type != RECORD_MMAP)
        take_for_task(perf, tasks, happening);
    else if (perf->symbols)
        symbols_map(perf->symbols, happening->pid,
                    (struct mapping){happening->address, happening->size, happening->offset},
                    happening->text);
}

void perf_step(struct perf *perf, struct tasks *tasks, int64_t until_ns) {
    perf_inbox_take(perf->inbox, keep_record, perf);
    array_sort(&perf->pending, compare_happenings);
    size_t kept = 0;
    array_for_each (happening, &perf->pending) {
        if (happening->time_ns > until_ns) {
            perf->pending.items[kept++] = *happening;
        } else {
            take(perf, tasks, happening);
            free(happening->text);
        }
    }
    perf->pending.count = kept;
}

void perf_close(struct perf *perf) {
    if (!perf)
        return;
    perf_inbox_stop(perf->inbox);
    perf_rings_close(perf->rings);
    symbols_free(perf->symbols);
    sample_stacks_free(&perf->stacks);
    array_for_each (happening, &perf->pending)
        free(happening->text);
    array_free(&perf->pending);
    free(perf);
}

static long paranoid_level(void) {
    char text[16] = "";
    FILE *file = fopen("/proc/sys/kernel/perf_event_paranoid", "re");
    if (!file)
        return 0;
    bool was_read = fgets(text, sizeof text, file) != NULL;
    (void)fclose(file);
    return was_read ? strtol(text, NULL, 10) : 0;
}

char *perf_explain(int cause) {
    bool is_denied = cause == EACCES || cause == EPERM;
    if (is_denied && paranoid_level() > 2)
        return xasprintf("kernel.perf_event_paranoid is %ld; ask an administrator for 2",
                         paranoid_level());
    if (is_denied)
        return xstrdup("perf events are denied here; in a container, allow perf_event_open");
    if (cause == ENOMEM)
        return xstrdup("too little memory may be locked for perf events; raise ulimit -l");
    if (cause == EMFILE)
        return xstrdup("perf events need an open file for each CPU; raise ulimit -n");
    if (cause == EAGAIN)
        return xstrdup("no further thread may be started; raise ulimit -u");
    return xasprintf("this kernel has no context-switch events (%s); they need Linux 4.3",
                     strerror(cause));
}
