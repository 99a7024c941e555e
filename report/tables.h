/* The tables that `summary`, `diff` and the viewer's panels share. The caller frees each. */
#ifndef REPORT_TABLES_H
#define REPORT_TABLES_H

#include "analysis/diff/diff.h"
#include "analysis/explain/launch_latency.h"
#include "report/table.h"

#define KIND_BIT(kind) (UINT32_C(1) << (kind))
#define KINDS_KERNELS (KIND_BIT(EVENT_KERNEL) | KIND_BIT(EVENT_GRAPH))
#define KINDS_COPIES (KIND_BIT(EVENT_MEMCPY) | KIND_BIT(EVENT_MEMSET))

/* One run, with what its tables need. */
struct report_run {
    struct trace *trace;
    const struct profile *profile;
    struct names *names;
    size_t run; /* its index in `names` */
};

/* The parts, each followed by up to `causes` of its causes at depth 1. Items: NULL for a part, and
 * a `struct cause` for a cause. */
NEVER_NULL struct table *table_of_breakdown(const struct profile *profile, size_t causes);
/* The split for each of several GPUs. Items: `struct device_time`. */
NEVER_NULL struct table *table_of_devices(const struct report_run *run);
/* The first `limit` rows of the given KIND_BITs. Items: `struct row`. Of a loop's steady profile,
 * this table and the next give the figures of one step. */
NEVER_NULL struct table *table_of_rows(const struct report_run *run, uint32_t kinds, size_t limit);
/* Copies by direction and memory kind, with bytes and rate. Items: `struct row`. */
NEVER_NULL struct table *table_of_transfers(const struct report_run *run);
/* Items: `struct thread_time`. */
NEVER_NULL struct table *table_of_threads(const struct report_run *run, size_t limit);
/* The stages that took any time, each with a few words, and their sum. No items. */
NEVER_NULL struct table *table_of_story(const struct report_run *run, const struct story *story);

/* The parts, each followed by up to `causes` of its causes at depth 1. Items: a `struct diff_part`
 * at depth 0 and a `struct diff_cause` at depth 1. */
NEVER_NULL struct table *table_of_diff_parts(const struct diff *diff, size_t causes);
/* The first `limit` rows of the given KIND_BITs. Items: `struct diff_row`. */
NEVER_NULL struct table *table_of_diff_rows(const struct diff *diff, struct names *names,
                                            uint32_t kinds, size_t limit);

/* Each adds a row to the table that its name suggests. `item` is the row's tag. */
void table_add_diff_time(struct table *table, const void *item, const char *label,
                         const struct diff_time *time);
void table_add_diff_row(struct table *table, const struct diff_row *row, struct names *names);

/* The most that one process had allocated on one GPU; UNKNOWN if that was not recorded. */
int64_t peak_memory_bytes(struct trace *trace);
const char *kinds_heading(uint32_t kinds); /* "Kernel" */
/* "NVIDIA H200 (0)". The caller frees it. */
NEVER_NULL char *device_label(struct trace *trace, uint32_t device);

#endif
