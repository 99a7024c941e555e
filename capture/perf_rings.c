/* Opens a perf event for each CPU, and reads its ring buffer. */
#include "capture/perf_rings.h"

#include "base/array.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdbool.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* struct perf_event_attr of Linux 4.3, which the headers that we build with may predate. */
struct attributes {
    uint32_t type, size;
    uint64_t config, sample_period, sample_type, read_format, flags;
    uint32_t wakeup_watermark, unused_a;
    uint64_t unused_b[3];
    uint64_t sampled_registers;
    uint32_t sampled_stack_bytes;
    int32_t clock;
    uint64_t unused_d[2];
};

enum {
    TYPE_SOFTWARE = 1,
    CONFIG_CPU_CLOCK = 0,
    CONFIG_DUMMY = 9,
    SAMPLE_IP_TID_TIME = 7,
    SAMPLE_REGISTERS_STACK = 1 << 12 | 1 << 13,
    FLAG_DISABLED = 1 << 0,
    FLAG_INHERIT = 1 << 1,
    FLAG_USER_ONLY = 1 << 5 | 1 << 6,
    FLAG_MMAP = 1 << 8,
    FLAG_COMM = 1 << 9,
    FLAG_ENABLE_ON_EXEC = 1 << 12,
    FLAG_TASK = 1 << 13,
    FLAG_WATERMARK = 1 << 14,
    FLAG_SAMPLE_ID_ALL = 1 << 18,
    FLAG_USE_CLOCK = 1 << 25,
    FLAG_CONTEXT_SWITCH = 1 << 26,
    HEAD_INDEX = 128, /* of the 64-bit words in a ring's first page */
    TAIL_INDEX = 129,
    MAX_CPUS = 8192,
    LARGEST_RING = 256 << 10,
    SMALL_RING = 16 << 10,
    STACK_BYTES = 16 << 10,
    STACKS_A_RING = 32, /* at the least, so that they do not push other records out */
};

#define REQUEST_ENABLE _IO('$', 0)
#define REQUEST_DISABLE _IO('$', 1)
#define REQUEST_SET_OUTPUT _IO('$', 5)

struct ring {
    int fd, cpu;
    int switched_fd; /* a second event that writes to it; or -1 */
    uint64_t *control;
    size_t size; /* of the data, which follows the first page */
};

struct perf_rings {
    ARRAY(struct ring) list;
    int epoll_fd;
    size_t page_size;
    bool is_switched;
    unsigned char record[UINT16_MAX];
};

struct cpus {
    cpu_set_t bound[MAX_CPUS / CPU_SETSIZE];   /* where the program starts out */
    cpu_set_t allowed[MAX_CPUS / CPU_SETSIZE]; /* where it may move itself */
};

/* Asking for every CPU yields those of the job's cpuset. */
static bool find_cpus(struct cpus *cpus) {
    if (sched_getaffinity(0, sizeof cpus->bound, cpus->bound) != 0)
        return false;
    memset(cpus->allowed, 0xff, sizeof cpus->allowed);
    sched_setaffinity(0, sizeof cpus->allowed, cpus->allowed);
    bool found = sched_getaffinity(0, sizeof cpus->allowed, cpus->allowed) == 0;
    sched_setaffinity(0, sizeof cpus->bound, cpus->bound);
    return found;
}

static int open_event(struct attributes attributes, int64_t pid, int cpu) {
    int fd = (int)syscall(SYS_perf_event_open, &attributes, (pid_t)pid, cpu, -1, 0UL);
    if (fd >= 0)
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    return fd;
}

/* An event that is switched off reports nothing, not even new threads. So there are two. */
static struct attributes rare_part(struct attributes attributes) {
    attributes.config = CONFIG_DUMMY;
    attributes.sample_period = attributes.sampled_registers = attributes.sampled_stack_bytes = 0;
    attributes.sample_type = SAMPLE_IP_TID_TIME;
    attributes.flags &= ~(uint64_t)FLAG_CONTEXT_SWITCH;
    return attributes;
}

static bool add_switched_part(struct ring *ring, struct attributes attributes, int64_t pid) {
    attributes.flags &= ~(uint64_t)(FLAG_COMM | FLAG_TASK | FLAG_MMAP | FLAG_ENABLE_ON_EXEC);
    ring->switched_fd = open_event(attributes, pid, ring->cpu);
    return ring->switched_fd >= 0 && ioctl(ring->switched_fd, REQUEST_SET_OUTPUT, ring->fd) == 0;
}

static bool add_ring(struct perf_rings *rings, struct attributes attributes, int64_t pid, int cpu,
                     size_t size) {
    size = size < rings->page_size ? rings->page_size : size;
    if (attributes.sampled_stack_bytes > size / STACKS_A_RING)
        attributes.sampled_stack_bytes = (uint32_t)size / STACKS_A_RING;
    attributes.wakeup_watermark = (uint32_t)size / 4;
    int fd = open_event(rings->is_switched ? rare_part(attributes) : attributes, pid, cpu);
    if (fd < 0)
        return false;
    void *control = mmap(NULL, rings->page_size + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (control == MAP_FAILED) {
        close(fd);
        errno = ENOMEM;
        return false;
    }
    array_push(&rings->list, (struct ring){fd, cpu, -1, control, size});
    if (rings->is_switched && !add_switched_part(array_last(&rings->list), attributes, pid))
        return false;
    /* By edge, as an event whose process has ended stays readable. */
    struct epoll_event wanted = {.events = EPOLLIN | EPOLLET};
    return epoll_ctl(rings->epoll_fd, EPOLL_CTL_ADD, fd, &wanted) == 0;
}

static struct perf_rings *open_with_size(const struct attributes *attributes, int64_t pid,
                                         const struct cpus *cpus, size_t size, bool is_switched) {
    struct perf_rings *rings = xcalloc(1, sizeof *rings);
    rings->page_size = (size_t)sysconf(_SC_PAGESIZE);
    rings->is_switched = is_switched;
    rings->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
        if (!CPU_ISSET_S(cpu, sizeof cpus->allowed, cpus->allowed))
            continue;
        bool is_likely = CPU_ISSET_S(cpu, sizeof cpus->bound, cpus->bound);
        if (!add_ring(rings, *attributes, pid, cpu,
                      is_likely || size < SMALL_RING ? size : SMALL_RING)) {
            int cause = errno;
            perf_rings_close(rings);
            errno = cause;
            return NULL;
        }
    }
    return rings;
}

struct perf_rings *perf_rings_open(int64_t pid, struct perf_options options) {
    int64_t period_ns = options.period_ns;
    struct attributes attributes = {
        .type = TYPE_SOFTWARE,
        .size = sizeof attributes,
        .config = period_ns ? CONFIG_CPU_CLOCK : CONFIG_DUMMY,
        .sample_period = (uint64_t)period_ns,
        .sample_type = SAMPLE_IP_TID_TIME | (options.copies_stacks ? SAMPLE_REGISTERS_STACK : 0),
        .sampled_registers = options.copies_stacks ? SAMPLED_REGISTERS : 0,
        .sampled_stack_bytes = options.copies_stacks ? STACK_BYTES : 0,
        .flags = FLAG_DISABLED | FLAG_INHERIT | FLAG_USER_ONLY | FLAG_COMM | FLAG_ENABLE_ON_EXEC |
                 FLAG_TASK | FLAG_WATERMARK | FLAG_SAMPLE_ID_ALL | FLAG_USE_CLOCK |
                 FLAG_CONTEXT_SWITCH | (period_ns ? FLAG_MMAP : 0),
        .clock = CLOCK_REALTIME,
    };
    struct cpus cpus;
    if (!find_cpus(&cpus))
        return NULL;
    /* A user may lock 516 kB for each CPU in all. Ranks that are not bound must share that. */
    bool is_bound = memcmp(cpus.bound, cpus.allowed, sizeof cpus.bound) != 0;
    size_t size = options.copies_stacks ? 2 * LARGEST_RING : LARGEST_RING;
    size /= options.sharers > 1 && !is_bound ? 4 : 1;
    struct perf_rings *rings = open_with_size(&attributes, pid, &cpus, size, options.is_switched);
    while (!rings && errno == ENOMEM && size > 4096) {
        size /= 2;
        rings = open_with_size(&attributes, pid, &cpus, size, options.is_switched);
    }
    return rings;
}

int perf_rings_fd(const struct perf_rings *rings) {
    return rings->epoll_fd;
}

void perf_rings_switch(struct perf_rings *rings, bool on) {
    array_for_each (ring, &rings->list)
        if (ring->switched_fd >= 0)
            ioctl(ring->switched_fd, on ? REQUEST_ENABLE : REQUEST_DISABLE, 0);
}

static void copy_out(const struct perf_rings *rings, const struct ring *ring, uint64_t position,
                     void *to, size_t size) {
    const unsigned char *data = (const unsigned char *)ring->control + rings->page_size;
    size_t start = position & (ring->size - 1);
    size_t first = size < ring->size - start ? size : ring->size - start;
    memcpy(to, data + start, first);
    memcpy((unsigned char *)to + first, data, size - first);
}

void perf_rings_drain(struct perf_rings *rings, perf_record_fn *take, void *context) {
    struct epoll_event ready[64];
    while (epoll_wait(rings->epoll_fd, ready, COUNT_OF(ready), 0) == COUNT_OF(ready))
        continue;
    array_for_each (ring, &rings->list) {
        uint64_t head = __atomic_load_n(&ring->control[HEAD_INDEX], __ATOMIC_ACQUIRE);
        struct perf_header header;
        for (uint64_t tail = ring->control[TAIL_INDEX]; tail < head; tail += header.size) {
            copy_out(rings, ring, tail, &header, sizeof header);
            if (header.size < sizeof header || header.size > head - tail)
                break;
            copy_out(rings, ring, tail + sizeof header, rings->record, header.size - sizeof header);
            take(context, ring->cpu, &header, rings->record);
        }
        __atomic_store_n(&ring->control[TAIL_INDEX], head, __ATOMIC_RELEASE);
    }
}

void perf_rings_close(struct perf_rings *rings) {
    array_for_each (ring, &rings->list) {
        munmap(ring->control, rings->page_size + ring->size);
        close(ring->fd);
        if (ring->switched_fd >= 0)
            close(ring->switched_fd);
    }
    array_free(&rings->list);
    close(rings->epoll_fd);
    free(rings);
}
