/* Each profiler lays out its GPU rows in its own way. */
#include "importers/chrome/gpu_work.h"

#include "base/text.h"
#include "importers/chrome/collectives.h"
#include "importers/chrome/held.h"
#include "importers/chrome/ids.h"
#include "importers/chrome/types.h"

#include <string.h>

/* Reads "4,2,1" into three numbers. */
static void read_triple(const char *text, int64_t triple[3]) {
    for (int axis = 0; text && axis < 3; axis++) {
        triple[axis] = positive_or_unknown(leading_number(text));
        text += strcspn(text, ", ");
        text = *text == ',' ? text + 1 : "1";
    }
}

static const char *after(const char *text, const char *label) {
    const char *found = text ? strstr(text, label) : NULL;
    return found ? found + strlen(label) : NULL;
}

static struct launch_shape unknown_shape(void) {
    return event_type_of(EVENT_KERNEL, "").shape;
}

static int64_t pytorch_ordinal(const struct record *record) {
    return max_i64(first_known(record_number(record, "device"), chrome_pid_number(record->pid)), 0);
}

static uint32_t pytorch_stream(struct chrome *chrome, uint32_t row, enum lane_kind kind,
                               const struct record *record) {
    const char *number = after(record->tid, "stream ");
    int64_t stream =
        first_known(record_number(record, "stream"), leading_number(number ? number : record->tid));
    return chrome_stream_lane(chrome, row, kind, pytorch_ordinal(record),
                              record_number(record, "context"), max_i64(stream, 0));
}

static struct launch_shape pytorch_shape(struct chrome *chrome, const struct record *record) {
    enum {
        SHARED_WITHOUT_OPT_IN = 48 << 10
    };
    struct launch_shape shape = unknown_shape();
    read_triple(record_text(record, "grid"), shape.grid);
    read_triple(record_text(record, "block"), shape.block);
    shape.registers = size_or_unknown(record_number(record, "registers per thread"));
    int64_t shared_bytes = record_number(record, "shared memory");
    if (shared_bytes >= 0) {
        shape.static_shared_bytes = 0;
        shape.dynamic_shared_bytes = shared_bytes;
        shape.shared_opt_in = shared_bytes > SHARED_WITHOUT_OPT_IN;
        chrome->has_summed_shared_memory |= shared_bytes > 0;
    }
    return shape;
}

/* Only PyTorch for CUDA gives a kernel's registers. */
static bool may_be_from_hip(const struct chrome *chrome, const struct launch_shape *shape) {
    return chrome->has_hip_calls || (!chrome->has_cuda_calls && shape->registers == UNKNOWN);
}

static bool describe_pytorch_kernel(struct chrome *chrome, const struct record *record,
                                    struct new_event *event) {
    struct launch_shape shape = pytorch_shape(chrome, record);
    event->value = positive_or_unknown(record_number(record, "graph node id"));
    event->attributes = chrome_collective_attributes(chrome, record);
    if (may_be_from_hip(chrome, &shape) && chrome_hold_kernel(chrome, record, &shape, event))
        return false;
    event->type = chrome_kernel_type(chrome, record->name, &shape);
    return true;
}

/* Copies are named as in "Memcpy HtoD (Pageable -> Device)" and "Memset (Device)". */
bool chrome_describe_pytorch_work(struct chrome *chrome, uint32_t row, enum event_kind kind,
                                  const struct record *record, struct new_event *event) {
    event->lane = pytorch_stream(chrome, row, LANE_STREAM, record);
    event->correlation = record_number(record, "correlation");
    if (kind == EVENT_KERNEL)
        return describe_pytorch_kernel(chrome, record, event);
    const char *first = after(record->name, "(");
    event->type = chrome_transfer_type(chrome, kind, record->name, first,
                                       kind == EVENT_MEMSET ? first : after(first, "-> "));
    event->value = size_or_unknown(record_number(record, "bytes"));
    event->attributes =
        cupti_node_attributes(chrome->writer, record_number(record, "graph node id"));
    return true;
}

/* The CUDA event that a row waits for, or UNKNOWN. Early versions name only the call that recorded
 * it, which then stands for it, above the ids of CUPTI. */
static int64_t awaited_event(const struct record *record) {
    int64_t call = positive_or_unknown(record_number(record, "wait_on_cuda_event_record_corr_id"));
    return first_known(size_or_unknown(record_number(record, "wait_on_cuda_event_id")),
                       checked_add(call, INT64_C(1) << 32));
}

/* PyTorch looks for the record in the wait's own context. */
static void add_implied_record(struct chrome *chrome, uint32_t row, const struct record *record) {
    int64_t stream = record_number(record, "wait_on_stream");
    int64_t call = record_number(record, "wait_on_cuda_event_record_corr_id");
    if (!cupti_id_is_given(stream) || !cupti_id_is_given(call))
        return;
    struct new_event implied = {
        .lane = chrome_stream_lane(chrome, row, LANE_STREAM_SYNC, pytorch_ordinal(record),
                                   record_number(record, "context"), stream),
        .type = chrome_named_type(chrome, EVENT_RECORD, STYLE_NONE, RECORD_NAME),
        .start_ns = UNKNOWN,
        .correlation = call,
        .value = awaited_event(record)};
    waits_add_record(chrome->waits, &implied);
}

static void add_target(struct chrome *chrome, uint32_t row, const struct record *record) {
    bool names_event = text_equal(record->name, "Event Sync");
    bool names_stream = text_equal(record->name, "Stream Sync");
    int64_t event = names_event ? awaited_event(record) : UNKNOWN;
    int64_t stream = names_stream ? record_number(record, "stream") : UNKNOWN;
    if (event != UNKNOWN || cupti_id_is_given(stream) || text_equal(record->name, "Context Sync"))
        waits_add_target(chrome->waits, chrome_owner(chrome, row),
                         record_number(record, "correlation"), record_number(record, "context"),
                         stream, event);
}

/* Only a stream's wait is an event. The other rows say what a call of the host waits for. */
bool chrome_describe_pytorch_wait(struct chrome *chrome, uint32_t row, const struct record *record,
                                  struct new_event *event) {
    add_implied_record(chrome, row, record);
    if (!text_equal(record->name, "Stream Wait Event")) {
        add_target(chrome, row, record);
        return false;
    }
    event->lane = pytorch_stream(chrome, row, LANE_STREAM_SYNC, record);
    event->type = chrome_named_type(chrome, EVENT_WAIT, STYLE_NONE, WAIT_NAME);
    event->correlation = record_number(record, "correlation");
    event->value = awaited_event(record);
    return true;
}

/* Unless CUPTI was asked to time them, records stand at 0. */
void chrome_hold_pytorch_record(struct chrome *chrome, uint32_t row, const struct record *record) {
    struct new_event event = {.lane = pytorch_stream(chrome, row, LANE_STREAM_SYNC, record),
                              .type =
                                  chrome_named_type(chrome, EVENT_RECORD, STYLE_NONE, RECORD_NAME),
                              .start_ns = record->start_ns ? record->start_ns : UNKNOWN,
                              .correlation = record_number(record, "correlation"),
                              .value = size_or_unknown(record_number(record, "event_id"))};
    waits_add_record(chrome->waits, &event);
    chrome_saw_time(chrome, event.start_ns, event.start_ns);
}

static uint32_t xla_kernel_type(struct chrome *chrome, const char *name, const char *details) {
    struct launch_shape shape = unknown_shape();
    read_triple(after(details, "grid:"), shape.grid);
    read_triple(after(details, "block:"), shape.block);
    shape.registers = size_or_unknown(leading_number(after(details, "regs:")));
    shape.static_shared_bytes = size_or_unknown(leading_number(after(details, "static_shared:")));
    shape.dynamic_shared_bytes = size_or_unknown(leading_number(after(details, "dynamic_shared:")));
    return chrome_kernel_type(chrome, name, &shape);
}

/* XLA calls its rows "Stream #13(Compute)", and packs each figure as "name:value" into one text. */
bool chrome_describe_xla_work(struct chrome *chrome, uint32_t row, const struct record *record,
                              struct new_event *event) {
    const struct chrome_row *place = &chrome->rows.items[row];
    int64_t ordinal = chrome->groups.items[place->group].gpu;
    int64_t stream = leading_number(after(place->name, "Stream #"));
    if ((ordinal == UNKNOWN || stream == UNKNOWN) && !record_text(record, "kernel_details"))
        return false;
    ordinal = max_i64(ordinal, 0);
    stream = max_i64(first_known(stream, leading_number(record->tid)), 0);
    const char *copy = record_text(record, "memcpy_details");
    const char *fill = record_text(record, "Memset_details");
    if (copy || text_starts_with(record->name, "Memcpy")) {
        event->type = chrome_transfer_type(chrome, EVENT_MEMCPY, record->name,
                                           after(copy, "kind_src:"), after(copy, "kind_dst:"));
        event->value = size_or_unknown(leading_number(after(copy, "size:")));
    } else if (fill || text_starts_with(record->name, "Memset")) {
        event->type = chrome_transfer_type(chrome, EVENT_MEMSET, "", NULL, after(fill, "kind:"));
        event->value = size_or_unknown(leading_number(after(fill, "num_bytes:")));
    } else {
        event->type = xla_kernel_type(chrome, record->name, record_text(record, "kernel_details"));
    }
    event->lane = chrome_stream_lane(chrome, row, LANE_STREAM, ordinal, UNKNOWN, stream);
    event->correlation = record_number(record, "correlation_id");
    return true;
}

static uint32_t stream_of_any_gpu(struct chrome *chrome, uint32_t row, int64_t stream) {
    chrome->has_work_without_gpu = true;
    return chrome_stream_lane(chrome, row, LANE_STREAM, 0, UNKNOWN, max_i64(stream, 0));
}

/* On AMD's GPUs a stream is named by its address. */
static int64_t onnx_stream(const struct record *record) {
    const char *text = record_text(record, "stream");
    return text && text_starts_with(text, "0x") ? strtoll(text, NULL, 16) : leading_number(text);
}

/* ONNX Runtime files all work under "Kernel". What is not one has no grid, or one of -1. */
void chrome_describe_onnx_work(struct chrome *chrome, uint32_t row, const struct record *record,
                               struct new_event *event) {
    static const char *const keys[3][2] = {
        {"grid_x", "block_x"}, {"grid_y", "block_y"}, {"grid_z", "block_z"}};
    struct launch_shape shape = unknown_shape();
    for (int axis = 0; axis < 3; axis++) {
        shape.grid[axis] = positive_or_unknown(record_number(record, keys[axis][0]));
        shape.block[axis] = positive_or_unknown(record_number(record, keys[axis][1]));
    }
    writer_run(chrome->writer)->tool = "ONNX Runtime";
    event->lane = stream_of_any_gpu(chrome, row, onnx_stream(record));
    bool is_memset = strstr(record->name, "Memset");
    bool is_copy = strstr(record->name, "Memcpy") || record_number(record, "grid_x") == -1;
    if (shape.grid[0] != UNKNOWN || !(is_memset || is_copy)) {
        event->type = chrome_kernel_type(chrome, record->name, &shape);
        return;
    }
    event->type = chrome_transfer_type(chrome, is_memset ? EVENT_MEMSET : EVENT_MEMCPY,
                                       record->name, NULL, NULL);
    event->value = size_or_unknown(record_number(record, "size"));
}

/* Proton's tid is the stream, until its later versions name the row "GPU Stream 7". */
void chrome_describe_proton_kernel(struct chrome *chrome, uint32_t row, const struct record *record,
                                   struct new_event *event) {
    const char *named = after(chrome->rows.items[row].name, "Stream ");
    struct launch_shape shape = unknown_shape();
    writer_run(chrome->writer)->tool = "Triton Proton";
    event->lane = stream_of_any_gpu(chrome, row, leading_number(named ? named : record->tid));
    event->type = chrome_kernel_type(chrome, record->name, &shape);
}

/* rocprof lists kernels in two ways: from its counters, with "KernelName", and from its trace of
 * HIP. Those of a file with both may be the same ones, so only the first are read. */
static bool describe_rocprof_kernel(struct chrome *chrome, const struct record *record,
                                    struct new_event *event) {
    bool is_from_counters = record_text(record, "KernelName");
    if (!is_from_counters && chrome->has_rocprof_counter_rows)
        return false;
    chrome->has_rocprof_counter_rows |= is_from_counters;
    struct launch_shape shape = unknown_shape();
    event->type = chrome_kernel_type(chrome, record->name, &shape);
    return true;
}

bool chrome_describe_rocprof_work(struct chrome *chrome, uint32_t row,
                                  const struct chrome_group *section, const struct record *record,
                                  struct new_event *event) {
    int64_t ordinal = section->gpu;
    if (section->section == SECTION_COPIES) {
        enum event_kind kind = strstr(record->name, "Fill") ? EVENT_MEMSET : EVENT_MEMCPY;
        event->type = chrome_transfer_type(chrome, kind, record->name, NULL, NULL);
        ordinal = first_known(record_number(record, "dev-id"), chrome->rocprof_gpu);
    } else if (describe_rocprof_kernel(chrome, record, event)) {
        chrome->rocprof_gpu = ordinal;
    } else {
        return false;
    }
    int64_t stream =
        first_known(record_number(record, "stream-id"), record_number(record, "queue-id"));
    event->lane = chrome_stream_lane(chrome, row, LANE_STREAM, max_i64(ordinal, 0), UNKNOWN,
                                     max_i64(stream, 0));
    return true;
}
