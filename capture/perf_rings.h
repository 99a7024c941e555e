/* Opens the perf events that an ordinary user may have on a process and all that it starts, and
 * reads their ring buffers: one for each CPU. */
#ifndef CAPTURE_PERF_RINGS_H
#define CAPTURE_PERF_RINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The kernel's record types and flags. Old headers lack the newer ones. */
enum {
    RECORD_MMAP = 1,
    RECORD_LOST = 2,
    RECORD_COMM = 3,
    RECORD_EXIT = 4,
    RECORD_FORK = 7,
    RECORD_SAMPLE = 9,
    RECORD_SWITCH = 14,
    MISC_COMM_EXEC = 1 << 13,
    MISC_SWITCH_OUT = 1 << 13,
    MISC_SWITCH_OUT_PREEMPT = 1 << 14,
};

struct perf_header {
    uint32_t type;
    uint16_t misc, size;
};

/* The registers that come with a sample's stack, in the kernel's numbering and order: the frame
 * pointer, the stack pointer, and between them the link register where there is one. */
#if defined(__aarch64__)
#define SAMPLED_REGISTERS (UINT64_C(7) << 29)
#else
#define SAMPLED_REGISTERS (UINT64_C(3) << 6)
#endif

/* A sample's body is its address, pid, tid and time, and then any registers and stack. All others
 * end in pid, tid and time. */
typedef void perf_record_fn(void *context, int cpu, const struct perf_header *header,
                            const unsigned char *body);

struct perf_options {
    int64_t period_ns; /* 0 for no samples */
    bool copies_stacks;
    int64_t sharers;  /* how many recorders may share this user's locked memory */
    bool is_switched; /* context switches and samples come only after perf_rings_switch */
};

/* The events start when `pid` next calls exec. NULL with errno. */
struct perf_rings *perf_rings_open(int64_t pid, struct perf_options options);
/* Readable when a ring is filling up. */
int perf_rings_fd(const struct perf_rings *rings);
/* Threads, their names and their mappings are reported either way. */
void perf_rings_switch(struct perf_rings *rings, bool on);
void perf_rings_drain(struct perf_rings *rings, perf_record_fn *take, void *context);
void perf_rings_close(struct perf_rings *rings);

#endif
