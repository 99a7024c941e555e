#include "report/tables.h"

#include "analysis/math/occupancy.h"
#include "analysis/math/sums.h"
#include "base/units.h"
#include "trace/read/identity.h"

enum {
    SMALLEST_CAUSE_ONE_IN = 50
}; /* of its part */

static void put_cause(struct table *table, enum part part, const struct cause *cause,
                      int64_t wall_ns) {
    char *words = cause_describe(cause);
    char *label = xasprintf(cause_adds_up(cause->kind) ? "%s" : "(%s)", words);
    table_add_row(table, (struct table_tag){cause, cause->key, 1});
    table_put_name(table, part_key(part), label);
    table_put_text(table, cause_kind_name(cause->kind));
    table_put_text(table, cause->name);
    table_put_integer(table, cause->ns);
    table_put_real(table, percent_of(cause->ns, wall_ns));
    free(label);
    free(words);
}

struct table *table_of_breakdown(const struct profile *profile, size_t causes) {
    static const struct column columns[] = {
        {"part", "Where the wall time went", COLUMN_NAME},
        {"cause_kind", NULL, COLUMN_TEXT},
        {"cause", NULL, COLUMN_TEXT},
        {"ns", "Time", COLUMN_DURATION},
        {"percent_of_wall", "Of wall", COLUMN_PERCENT},
        {"percent_of_active", "Of active span", COLUMN_PERCENT, 1},
    };
    struct table *table = table_new(columns, COUNT_OF(columns));
    int64_t wall_ns = breakdown_wall(&profile->breakdown);
    int64_t active_ns = breakdown_active(&profile->breakdown);
    for (enum part part = 0; part < PART_COUNT && !profile->run.has_no_timeline; part++) {
        int64_t ns = profile->breakdown.parts[part];
        bool is_active = active_ns && part != PART_STARTUP && part != PART_SHUTDOWN;
        table_add_row(table, (struct table_tag){0});
        table_put_name(table, part_key(part), part_label(part));
        table_put_text(table, NULL);
        table_put_text(table, NULL);
        table_put_integer(table, ns);
        table_put_real(table, percent_of(ns, wall_ns));
        table_put_real(table, is_active ? percent_of(ns, active_ns) : NAN);
        size_t shown = 0;
        array_for_each (cause, &profile->causes[part]) {
            if (causes != SIZE_MAX && (shown++ >= causes || cause->ns < ns / SMALLEST_CAUSE_ONE_IN))
                break;
            if (causes != SIZE_MAX && cause->kind == CAUSE_HOST &&
                (part == PART_IDLE_HOST || cause->ns > ns / 10 * 9))
                continue; /* it would only repeat its part */
            put_cause(table, part, cause, wall_ns);
            table_put_real(table, is_active ? percent_of(cause->ns, active_ns) : NAN);
        }
    }
    return table;
}

int64_t peak_memory_bytes(struct trace *trace) {
    int64_t peak = UNKNOWN;
    for (uint32_t id = 1; id <= trace_counts(trace)->tracks; id++) {
        const struct track *track = trace_track(trace, id);
        const struct lane *lane = trace_lane(trace, track->lane);
        if (lane->kind == LANE_COUNTER && lane->device &&
            text_equal(lane->name, DEVICE_MEMORY_LANE))
            peak = max_i64(peak, track->peak);
    }
    return peak > 0 ? peak / 1000 : UNKNOWN;
}

char *device_label(struct trace *trace, uint32_t device) {
    const struct device *of = device ? trace_device(trace, device) : NULL;
    const char *name = of && of->name ? of->name : "GPU";
    return of && of->ordinal != UNKNOWN ? xasprintf("%s (%lld)", name, (long long)of->ordinal)
                                        : xstrdup(name);
}

static int64_t first_rank_on(struct trace *trace, uint32_t device) {
    for (uint32_t id = 1; id <= trace_counts(trace)->lanes; id++) {
        const struct lane *lane = trace_lane(trace, id);
        if (lane->kind == LANE_STREAM && lane->device == device && lane->process)
            return process_rank(trace, lane->process);
    }
    return UNKNOWN;
}

struct table *table_of_devices(const struct report_run *run) {
    static const struct column columns[] = {
        {"device", "GPU", COLUMN_NAME},
        {"first_rank", "Rank", COLUMN_PLAIN, 1},
        {"host", "Host", COLUMN_NAME, 3},
        {"startup_ns", "Start-up", COLUMN_DURATION, 2},
        {"kernels_ns", "Kernels", COLUMN_DURATION},
        {"copies_ns", "Copies", COLUMN_DURATION},
        {"idle_api_ns", "Idle, call", COLUMN_DURATION},
        {"idle_host_ns", "Idle, host", COLUMN_DURATION},
        {"shutdown_ns", "Shutdown", COLUMN_DURATION, 2},
    };
    struct table *table = table_new(columns, COUNT_OF(columns));
    array_for_each (device, &run->profile->devices) {
        table_add_row(table, (struct table_tag){device});
        table_put_owned(table, device_label(run->trace, device->device));
        table_show_as(table, gpu_label(run->trace, device->device));
        table_put_integer(table, first_rank_on(run->trace, device->device));
        table_put_text(table, trace_device(run->trace, device->device)->host);
        for (enum part part = 0; part < PART_COUNT; part++)
            table_put_integer(table, device->breakdown.parts[part]);
    }
    return table;
}

const char *kinds_heading(uint32_t kinds) {
    static const char *const headings[EVENT_KIND_COUNT] = {
        [EVENT_KERNEL] = "Kernel", [EVENT_MEMCPY] = "Copy",     [EVENT_API] = "CUDA call",
        [EVENT_RANGE] = "Range",   [EVENT_OS_CALL] = "OS call", [EVENT_SAMPLE] = "Function"};
    for (int kind = 0; kind < EVENT_KIND_COUNT; kind++)
        if ((kinds & KIND_BIT(kind)) && headings[kind])
            return headings[kind];
    return "Name";
}

static char *launch_text(const struct row *row) {
    const struct variant *main = &row->variants.items[0];
    if (shape_volume(main->grid) == UNKNOWN)
        return NULL;
    if (row->variants.count > 1)
        return xasprintf("%zu shapes", row->variants.count);
    char *grid = shape_text(main->grid);
    char *block = shape_text(main->block);
    char *text = xasprintf("%s / %s", grid, block);
    free(grid);
    free(block);
    return text;
}

static void put_count(struct table *table, const struct profile *profile, int64_t count) {
    if (profile->step_count)
        table_put_real(table, profile_per_step(profile, count));
    else
        table_put_integer(table, count);
}

struct table *table_of_rows(const struct report_run *run, uint32_t kinds, size_t limit) {
    bool is_of_steps = run->profile->step_count > 0;
    bool are_samples = kinds == KIND_BIT(EVENT_SAMPLE);
    const struct column columns[] = {
        {"name", kinds_heading(kinds), COLUMN_NAME},
        {"total_ns",
         is_of_steps   ? "In a step"
         : are_samples ? "CPU time"
                       : "Total",
         COLUMN_DURATION},
        {"percent", "Share", COLUMN_PERCENT, 1},
        {NULL, "On path", COLUMN_PERCENT, 1},
        {"count", are_samples ? "Samples" : "Calls",
         is_of_steps ? COLUMN_MEAN_COUNT : COLUMN_COUNT},
        {"median_ns", are_samples ? NULL : "Median", COLUMN_DURATION},
        {"min_ns", are_samples ? NULL : "Min", COLUMN_DURATION, 4},
        {"max_ns", are_samples ? NULL : "Max", COLUMN_DURATION, 2},
        {NULL, "Grid / block", COLUMN_TEXT, 3},
        {"path_percent", NULL, COLUMN_PERCENT},
    };
    struct table *table = table_new(columns, COUNT_OF(columns));
    bool has_path =
        !(kinds & (KIND_BIT(EVENT_SAMPLE) | KIND_BIT(EVENT_OS_CALL) | KIND_BIT(EVENT_OVERHEAD)));
    int64_t all_ns = 0;
    array_for_each (row, &run->profile->rows)
        sum_add(&all_ns, kinds & KIND_BIT(row->kind) ? row->time.total : 0);
    array_for_each (row, &run->profile->rows) {
        if (!(kinds & KIND_BIT(row->kind)) || table->rows.count >= limit)
            continue;
        table_add_row(table, (struct table_tag){row, row->keys.exact});
        table_put_name(table, row_title(row), names_of_row(run->names, run->run, row));
        table_put_integer(table, profile_per_step_ns(run->profile, row->time.total));
        double path_percent = has_path ? profile_path_percent(run->profile, row) : NAN;
        table_put_real(table, percent_of(row->time.total, all_ns));
        table_put_real(table, path_percent);
        put_count(table, run->profile, row->time.count);
        table_put_real(table, row->time.median);
        table_put_integer(table, row->time.min);
        table_put_integer(table, row->time.max);
        table_put_owned(table, launch_text(row));
        table_put_real(table, path_percent);
    }
    return table;
}

struct table *table_of_transfers(const struct report_run *run) {
    bool is_of_steps = run->profile->step_count > 0;
    enum column_format counts = is_of_steps ? COLUMN_MEAN_COUNT : COLUMN_COUNT;
    const struct column columns[] = {
        {"name", "Copy", COLUMN_NAME},
        {"host_memory", "Host memory", COLUMN_TEXT, 1},
        {"total_ns", is_of_steps ? "In a step" : "Total", COLUMN_DURATION},
        {"count", "Calls", counts},
        {"blocking", "Blocking", counts, 2},
        {"bytes", "Bytes", COLUMN_BYTES},
        {"megabytes_per_second", "Rate", COLUMN_RATE},
        {"median_ns", "Median", COLUMN_DURATION, 3},
        {"path_percent", "On path", COLUMN_PERCENT, 1},
    };
    struct table *table = table_new(columns, COUNT_OF(columns));
    array_for_each (row, &run->profile->rows) {
        for (size_t i = 0; (KINDS_COPIES & KIND_BIT(row->kind)) && i < row->variants.count; i++) {
            const struct variant *variant = &row->variants.items[i];
            bool has_rate = variant->bytes != UNKNOWN && variant->time.total > 0;
            table_add_row(table, (struct table_tag){row, row->keys.exact});
            table_put_name(table, row->name, names_of_row(run->names, run->run, row));
            table_put_text(table, variant_host_memory(variant));
            table_put_integer(table, profile_per_step_ns(run->profile, variant->time.total));
            put_count(table, run->profile, variant->time.count);
            put_count(table, run->profile, variant->blocking);
            table_put_integer(table, variant->bytes == UNKNOWN
                                         ? UNKNOWN
                                         : profile_per_step_ns(run->profile, variant->bytes));
            table_put_real(
                table, has_rate ? 1e9 * (double)variant->bytes / (double)variant->time.total : NAN);
            table_put_real(table, variant->time.median);
            table_put_real(table, i == 0 ? profile_path_percent(run->profile, row) : NAN);
        }
    }
    table_sort(table, 2, true);
    return table;
}

/* "writer (1291)", "rank 2: solver". The caller frees it. */
static char *thread_label(struct trace *trace, uint32_t thread) {
    const struct thread *of = trace_thread(trace, thread);
    int64_t rank = of->process ? process_rank(trace, of->process) : UNKNOWN;
    struct buffer text = {0};
    if (rank != UNKNOWN && trace_counts(trace)->processes > 1)
        buffer_printf(&text, "rank %lld: ", (long long)rank);
    buffer_add_text(&text, of->name ? of->name : "thread");
    if (of->tid != UNKNOWN)
        buffer_printf(&text, of->name ? " (%lld)" : " %lld", (long long)of->tid);
    return buffer_take(&text);
}

struct table *table_of_threads(const struct report_run *run, size_t limit) {
    static const struct column columns[] = {
        {"thread", "Thread", COLUMN_NAME},
        {"running_ns", "On CPU", COLUMN_DURATION, 5},
        {"user_ns", "User", COLUMN_DURATION, 1},
        {"system_ns", "System", COLUMN_DURATION, 1},
        {"off_cpu_ns", "Off CPU", COLUMN_DURATION, 1},
        {"preempted_ns", "Preempted", COLUMN_DURATION, 7},
        {"sleeping_ns", NULL, COLUMN_DURATION},
        {"cuda_ns", "In CUDA", COLUMN_DURATION, 3},
        {"waiting_ns", "GPU waits", COLUMN_DURATION},
        {"spinning_ns", "Spinning", COLUMN_DURATION, 2},
        {"os_ns", "OS calls", COLUMN_DURATION, 6},
        {"function", "Most sampled", COLUMN_NAME, 4},
    };
    struct table *table = table_new(columns, COUNT_OF(columns));
    bool has_user_time = false;
    array_for_each (thread, &run->profile->threads)
        has_user_time = has_user_time || thread->user_ns != UNKNOWN;
    if (!has_user_time) /* then only On CPU tells who computed */
        table->columns.items[1].optional = 0;
    for (int helpers = 0; helpers < 2; helpers++) { /* the program's own threads come first */
        array_for_each (thread, &run->profile->threads) {
            if (trace_thread(run->trace, thread->thread)->is_helper != helpers ||
                table->rows.count >= limit)
                continue;
            const int64_t figures[] = {
                thread->running_ns,   thread->user_ns,     thread->system_ns, thread->off_cpu_ns,
                thread->preempted_ns, thread->sleeping_ns, thread->cuda_ns,   thread->waiting_ns,
                thread->spinning_ns,  thread->os_ns};
            table_add_row(table, (struct table_tag){thread});
            table_put_owned(table, thread_label(run->trace, thread->thread));
            for (size_t i = 0; i < COUNT_OF(figures); i++)
                table_put_integer(table, figures[i]);
            table_put_text(table, thread->function);
        }
    }
    return table;
}

static const char *event_name(const struct report_run *run, const struct event *event) {
    return names_short(run->names, run->run, event->type);
}

static char *describe_queue(const struct report_run *run, const struct story *story) {
    if (!story->behind.id)
        return xstrdup("on its way to an idle GPU");
    const char *name = event_name(run, &story->behind);
    if (story->ahead_count > 1)
        return xasprintf("behind %s and %s more", name, units_count(story->ahead_count - 1).text);
    bool is_own =
        trace_lane_of(run->trace, &story->behind) == trace_lane_of(run->trace, &story->work);
    return xasprintf("%s %s%s", is_own ? "behind" : "while", name,
                     is_own ? "" : " ran on another stream");
}

static char *describe_stage(const struct report_run *run, const struct story *story,
                            enum stage stage) {
    switch (stage) {
    case STAGE_SETUP:
        return xstrdup(story->setup_is_estimated ? "first launch: its time beyond the usual"
                                                 : "first use: loading code or making the context");
    case STAGE_CALL:
        return xstrdup(event_name(run, &story->call));
    case STAGE_QUEUE:
        return describe_queue(run, story);
    case STAGE_RUN:
        return xasprintf("%s on the GPU", event_name(run, &story->work));
    case STAGE_LATER:
        return xstrdup(story->work.end_ns + story->stages[STAGE_LATER] == story->wait.start_ns
                           ? "host code, until the wait begins"
                           : "later GPU work, during the wait");
    default:
        return xasprintf("until %s returns", event_name(run, &story->wait));
    }
}

struct table *table_of_story(const struct report_run *run, const struct story *story) {
    static const struct column columns[] = {
        {"stage", "Launch", COLUMN_TEXT},
        {"ns", "Time", COLUMN_DURATION},
        {"what", "", COLUMN_NAME},
    };
    struct table *table = table_new(columns, COUNT_OF(columns));
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        if (story->stages[stage] == 0 && stage != STAGE_RUN)
            continue;
        table_add_row(table, (struct table_tag){0});
        table_put_text(table, stage_label(stage));
        table_put_integer(table, story->stages[stage]);
        table_put_owned(table, describe_stage(run, story, stage));
    }
    table_add_row(table, (struct table_tag){0});
    table_put_text(table, "in all");
    table_put_integer(table, story->total_ns);
    table_put_text(table, story->wait.id ? "what a CPU timer around both would read"
                                         : "no wait of this thread follows");
    return table;
}
