#include "importers/chrome/held.h"

#include "base/text.h"
#include "importers/chrome/types.h"

#include <string.h>

enum {
    HELD_AT_ZERO,
    HELD_KERNELS, /* the event's type is an id in `held_kernels` */
    HELD_CALLS,   /* the event's value is the first number of the call's own grid */
};
enum {
    EVENTS_PER_STEP = 65536
};

struct held_event {
    struct sort_key key; /* the process and the correlation */
    struct new_event event;
};

struct sorter *chrome_held_new(const struct writer *writer) {
    return sorter_new(sizeof(struct held_event), IMPORT_SORT_BYTES, writer_scratch_folder(writer));
}

void chrome_saw_time(struct chrome *chrome, int64_t start_ns, int64_t end_ns) {
    if (start_ns <= -TRACE_MAX_TIME || end_ns >= TRACE_MAX_TIME || end_ns < start_ns)
        return;
    if (start_ns == 0) {
        chrome->latest_from_zero_ns = max_i64(chrome->latest_from_zero_ns, end_ns);
        return;
    }
    if (chrome->earliest_ns == UNKNOWN || start_ns < chrome->earliest_ns)
        chrome->earliest_ns = start_ns;
    chrome->latest_ns = max_i64(chrome->latest_ns, end_ns);
}

int64_t chrome_last_moment(const struct chrome *chrome) {
    return max_i64(chrome->latest_ns, chrome->latest_from_zero_ns);
}

void chrome_add_event(struct chrome *chrome, const struct new_event *event) {
    if (event->start_ns == 0 && !chrome->is_export)
        sorter_add(chrome->held, HELD_AT_ZERO, &(struct held_event){.event = *event});
    else
        writer_event(chrome->writer, event);
}

/* Profilers write 0 for a time that they did not take. That shows where the rest of the trace lies
 * hours later, unless the event is a span that could well last until then. */
static bool lacks_its_time(const struct chrome *chrome, const struct new_event *event) {
    const int64_t hour_ns = INT64_C(3600) * 1000000000, gap_ns = chrome->earliest_ns;
    if (event->start_ns != 0 || gap_ns <= hour_ns || gap_ns <= chrome->latest_ns - gap_ns)
        return false;
    return gap_ns > 24 * hour_ns || event->end_ns < gap_ns || event->correlation != UNKNOWN;
}

static void release(struct chrome *chrome, struct new_event event) {
    if (lacks_its_time(chrome, &event))
        event.start_ns = UNKNOWN; /* the writer counts it, and reports the count */
    chrome->starts_at_zero |= event.start_ns == 0 && event.end_ns >= 0;
    writer_event(chrome->writer, &event);
}

static void hold_by_correlation(struct chrome *chrome, uint32_t group, struct new_event event) {
    uint32_t process = writer_edit_lane(chrome->writer, event.lane)->process;
    sorter_add(chrome->held, group, &(struct held_event){{process, event.correlation}, event});
}

bool chrome_hold_kernel(struct chrome *chrome, const struct record *record,
                        const struct launch_shape *shape, const struct new_event *event) {
    if (record->phase != 'X' || event->correlation == UNKNOWN || shape->grid[0] == UNKNOWN ||
        interner_count(&chrome->held_kernels) >= TRACE_MAX_TYPES)
        return false;
    buffer_truncate(&chrome->key, 0);
    buffer_add(&chrome->key, shape, sizeof *shape);
    buffer_add_text(&chrome->key, record->name);
    struct new_event held = *event;
    held.type = intern(&chrome->held_kernels, chrome->key.data, chrome->key.size, NULL);
    hold_by_correlation(chrome, HELD_KERNELS, held);
    chrome_saw_time(chrome, event->start_ns, event->end_ns);
    return true;
}

void chrome_hold_hip_call(struct chrome *chrome, const struct record *record,
                          const struct new_event *event) {
    if (!text_equal(record->name, "hipExtModuleLaunchKernel") &&
        !text_equal(record->name, "hipHccModuleLaunchKernel"))
        return;
    struct new_event held = *event;
    held.value = record_number(record, "grid");
    hold_by_correlation(chrome, HELD_CALLS, held);
}

/* The last block of an axis may be partly empty. */
static void count_in_blocks(struct launch_shape *shape) {
    for (int axis = 0; axis < 3; axis++) {
        int64_t threads = shape->grid[axis], block = shape->block[axis];
        shape->grid[axis] = threads > 0 && block > 0 ? (threads - 1) / block + 1 : UNKNOWN;
    }
}

/* A kernel whose grid differs from its call's has one of its own, which is in blocks. */
static void add_kernel(struct chrome *chrome, struct new_event kernel,
                       const struct new_event *call) {
    const char *key = interner_key(&chrome->held_kernels, kernel.type);
    struct launch_shape shape;
    memcpy(&shape, key, sizeof shape);
    if (call && (call->value == UNKNOWN || call->value == shape.grid[0]))
        count_in_blocks(&shape);
    kernel.type = chrome_kernel_type(chrome, key + sizeof shape, &shape);
    release(chrome, kernel);
}

static bool release_kernels(struct chrome *chrome, const struct progress *progress) {
    struct sorter *held = chrome->held;
    struct sorted *kernels = sorted_open(held, (const uint32_t[]){HELD_KERNELS}, 1);
    struct sorted *calls = sorted_open(held, (const uint32_t[]){HELD_CALLS}, 1);
    const struct held_event *kernel, *call = sorted_next(calls);
    int64_t total = sorter_count(held, HELD_KERNELS);
    bool ok = true;
    for (int64_t done = 1; ok && (kernel = sorted_next(kernels)); done++) {
        while (call && sort_key_compare(&call->key, &kernel->key) < 0)
            call = sorted_next(calls);
        bool is_its_call = call && sort_key_compare(&call->key, &kernel->key) == 0;
        add_kernel(chrome, kernel->event, is_its_call ? &call->event : NULL);
        ok = done % EVENTS_PER_STEP != 0 ||
             progress_step(progress, "pairing", done, total, chrome->error);
    }
    sorted_close(kernels);
    sorted_close(calls);
    return ok;
}

static void release_at_zero(struct chrome *chrome) {
    struct sorted *cursor = sorted_open(chrome->held, (const uint32_t[]){HELD_AT_ZERO}, 1);
    for (const struct held_event *held; (held = sorted_next(cursor));)
        release(chrome, held->event);
    sorted_close(cursor);
}

static void add_released(void *chrome, const struct new_event *event) {
    chrome_add_event(chrome, event);
}

bool chrome_release_held(struct chrome *chrome, const struct progress *progress) {
    bool ok = waits_release(chrome->waits, add_released, chrome, progress, chrome->error) &&
              release_kernels(chrome, progress);
    if (ok)
        release_at_zero(chrome);
    return ok && sorter_ok(chrome->held, chrome->error);
}
