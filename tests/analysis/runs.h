/* Small runs that a test builds by hand, and ways to look at them. Include it last. */
#ifndef TESTS_ANALYSIS_RUNS_H
#define TESTS_ANALYSIS_RUNS_H

#include "analysis/analysis.h"
#include "analysis/diff/diff.h"

#include "analysis/diff/compare.h"
#include "tests/support/support.h"

#include <math.h>
#include <string.h>

#define US INT64_C(1000)
#define MS INT64_C(1000000)

/* New events go to this process, thread, device and stream. */
struct builder {
    struct writer *writer;
    uint32_t process, thread, device;
    int64_t stream;
    int64_t correlation; /* of the last call */
};

static inline void build_process(struct builder *run, int64_t pid) {
    run->process = writer_process(run->writer, pid);
    run->thread = writer_thread(run->writer, run->process, pid);
}

/* An H200. */
static inline struct device test_device(void) {
    struct device device = device_unknown();
    device.ordinal = 0;
    device.compute_major = 9;
    device.compute_minor = 0;
    device.multiprocessors = 132;
    device.max_warps_per_sm = 64;
    device.registers_per_block = device.registers_per_sm = 65536;
    device.shared_per_sm = 233472;
    return device;
}

static inline struct builder build_run(int64_t wall_ns) {
    struct builder run = {.writer = writer_new(&(struct writer_options){0}), .stream = 7};
    writer_set_origin(run.writer, 0);
    writer_run(run.writer)->wall_ns = wall_ns;
    build_process(&run, 100);
    run.device = writer_device(run.writer, 0);
    *writer_edit_device(run.writer, run.device) = test_device();
    return run;
}

static inline void add_with_stack(struct builder *run, enum lane_kind lane, struct event_type type,
                                  struct new_event event) {
    event.lane = writer_host_lane(run->writer, lane, run->process, run->thread, NULL);
    event.type = writer_type(run->writer, &type);
    writer_event(run->writer, &event);
}

static inline void add_host(struct builder *run, enum lane_kind lane, struct event_type type,
                            int64_t start_ns, int64_t ns, int64_t value) {
    int64_t correlation = type.kind == EVENT_API ? ++run->correlation : UNKNOWN;
    add_with_stack(run, lane, type,
                   (struct new_event){0, 0, start_ns, start_ns + ns, correlation, value});
}

static inline struct event_type styled(enum event_kind kind, enum event_style style,
                                       const char *name) {
    struct event_type type = event_type_of(kind, name);
    type.style = style;
    return type;
}

static inline void add_call(struct builder *run, const char *name, int64_t start_ns, int64_t ns) {
    add_host(run, LANE_API, styled(EVENT_API, API_RUNTIME, name), start_ns, ns, 0);
}

static inline void add_range(struct builder *run, const char *name, int64_t start_ns, int64_t ns) {
    add_host(run, LANE_RANGES, styled(EVENT_RANGE, RANGE_PUSH_POP, name), start_ns, ns, UNKNOWN);
}

/* It belongs to the last call. */
static inline void add_work(struct builder *run, struct event_type type, int64_t start_ns,
                            int64_t ns, int64_t value) {
    enum lane_kind kind = event_is_gpu_work(type.kind) ? LANE_STREAM : LANE_STREAM_SYNC;
    uint32_t lane =
        writer_device_lane(run->writer, kind, run->process, run->device, 1, run->stream, NULL);
    writer_event(run->writer, &(struct new_event){lane, writer_type(run->writer, &type), start_ns,
                                                  start_ns + ns, run->correlation, value});
}

static inline struct event_type kernel_of(const char *name, int64_t blocks, int64_t threads) {
    struct event_type type = event_type_of(EVENT_KERNEL, name);
    for (int i = 0; i < 3; i++) {
        type.shape.grid[i] = i ? 1 : blocks;
        type.shape.block[i] = i ? 1 : threads;
    }
    type.shape.registers = 32;
    type.shape.static_shared_bytes = type.shape.dynamic_shared_bytes = 0;
    return type;
}

static inline void add_kernel(struct builder *run, const char *name, int64_t start_ns, int64_t ns) {
    add_work(run, kernel_of(name, 4096, 256), start_ns, ns, UNKNOWN);
}

/* Frees the writer. */
static inline struct trace *finish_run(struct builder *run) {
    struct trace *trace = finish_in_memory(run->writer);
    struct error error = {0};
    assert_ok(analysis_finish(trace, NULL, NULL, &error), &error);
    return trace;
}

static inline struct trace *open_data(const char *name) {
    char *relative = xasprintf("tests/data/%s.gz", name);
    char *path = source_path(relative);
    struct trace *trace = open_run(path);
    free(path);
    free(relative);
    return trace;
}

static inline struct profile *profile_in(struct trace *trace, struct scope scope) {
    struct error error = {0};
    struct profile *profile = profile_get(trace, &scope, PROFILE_ALL, NULL, &error);
    if (!profile)
        test_failed("%s", error.message);
    return profile;
}

static inline struct profile *profile_of(struct trace *trace) {
    return profile_in(trace, (struct scope){0});
}

static inline const struct row *row_named(const struct profile *profile, const char *name) {
    array_for_each (row, &profile->rows)
        if (strcmp(row->name, name) == 0)
            return row;
    test_failed("no row is called %s", name);
}

static inline void assert_near(double value, double expected, double tolerance) {
    if (!(fabs(value - expected) <= tolerance))
        test_failed("%.10g is not within %g of %.10g", value, tolerance, expected);
}

enum {
    MOST_RUNS = 8
};

/* A diff with all that it points into. */
struct comparison {
    struct trace *traces[MOST_RUNS];
    struct profile *profiles[MOST_RUNS];
    size_t count;
    struct names *names;
    struct diff *diff;
};

/* Takes the traces: A's, then B's. `pair` may be NULL. */
static inline struct comparison compare_runs(struct trace *const *traces, size_t a_count,
                                             size_t b_count, const char *pair) {
    struct comparison all = {.count = a_count + b_count,
                             .names = names_new(traces, a_count + b_count)};
    for (size_t i = 0; i < all.count; i++) {
        all.traces[i] = traces[i];
        all.profiles[i] = profile_of(traces[i]);
    }
    struct error error = {0};
    all.diff = diff_new(&(struct diff_request){all.profiles,
                                               {a_count, b_count},
                                               all.names,
                                               DIFF_DEFAULT_THRESHOLD,
                                               &pair,
                                               pair != NULL,
                                               traces},
                        &error);
    if (!all.diff)
        test_failed("%s", error.message);
    return all;
}

static inline struct comparison compare_two(struct trace *a, struct trace *b) {
    return compare_runs((struct trace *[]){a, b}, 1, 1, NULL);
}

/* As if neither run had a loop. */
static inline struct comparison compare_spans(struct trace *a, struct trace *b) {
    struct comparison all = compare_two(a, b);
    diff_free(all.diff);
    for (size_t i = 0; i < all.count; i++) {
        struct profile *holder = profile_new(all.traces[i], &(struct scope){0});
        holder->loop = all.profiles[i]->loop;
        all.profiles[i]->loop = NULL;
        profile_free(holder);
    }
    all.diff =
        diff_new(&(struct diff_request){all.profiles, {1, 1}, all.names, DIFF_DEFAULT_THRESHOLD},
                 &(struct error){0});
    return all;
}

static inline void comparison_free(struct comparison *all) {
    diff_free(all->diff);
    names_free(all->names);
    for (size_t i = 0; i < all->count; i++) {
        profile_free(all->profiles[i]);
        trace_close(all->traces[i]);
    }
}

/* By its short name. */
static inline const struct diff_row *diff_row_named(const struct comparison *all,
                                                    const char *name) {
    array_for_each (row, &all->diff->rows)
        if (strcmp(diff_row_short_name(row, all->names), name) == 0)
            return row;
    test_failed("no row of the diff is called %s", name);
}

#endif
