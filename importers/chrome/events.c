/* Decides what an event of a Chrome trace is: GPU work, a call, a user's range or a plain span. */
#include "importers/chrome/events.h"

#include "base/text.h"
#include "importers/chrome/frames.h"
#include "importers/chrome/gpu_work.h"
#include "importers/chrome/held.h"
#include "importers/chrome/ids.h"
#include "importers/chrome/lookalikes.h"
#include "importers/chrome/reimport.h"
#include "importers/chrome/types.h"

#include <string.h>

enum role {
    ROLE_SPAN,
    ROLE_DEVICE_SPAN, /* not work, though its pid is a GPU's */
    ROLE_OPERATOR,
    ROLE_PYTHON,
    ROLE_ANNOTATION,
    ROLE_CALL,
    ROLE_KERNEL,
    ROLE_COPY,
    ROLE_MEMSET,
    ROLE_SYNC,
    ROLE_EVENT_RECORD,
    ROLE_ONNX_WORK,
    ROLE_PROTON_KERNEL,
    ROLE_OVERHEAD,
    ROLE_NONE,
};

static bool has_cuda_ids(const struct record *record) {
    return record_text(record, "correlation") || record_text(record, "stream") ||
           record_text(record, "device") || record_text(record, "grid") ||
           text_starts_with(record->tid, "stream ");
}

/* Other tools than PyTorch use words such as "kernel" and "runtime", some for other things. */
static enum role role_of_common_word(const struct record *record, enum role role) {
    if (role == ROLE_KERNEL && !record_text(record, "correlation")) {
        if (record_text(record, "grid_x") ||
            (text_equal(record->pid, "-1") && record_text(record, "stream")))
            return ROLE_ONNX_WORK;
        if (record_text(record, "call_stack"))
            return ROLE_PROTON_KERNEL;
    }
    return has_cuda_ids(record) ? role : ROLE_SPAN;
}

/* PyTorch marks its own profilers' time on rows that are no process. */
static bool is_of_the_profiler(const struct record *record) {
    return text_starts_with(record->name, "PyTorch Profiler") ||
           text_ends_with(record->pid, "Spans") || text_ends_with(record->pid, "Traces");
}

static enum role role_of(const struct record *record) {
    static const struct {
        const char *category;
        enum role role;
        bool is_common_word;
    } roles[] = {
        {"cpu_op", ROLE_OPERATOR},          {"python_function", ROLE_PYTHON},
        {"cuda_runtime", ROLE_CALL},        {"kernel", ROLE_KERNEL, true},
        {"cuda_driver", ROLE_CALL},         {"user_annotation", ROLE_ANNOTATION},
        {"gpu_user_annotation", ROLE_NONE}, /* the writer projects the ranges itself */
        {"gpu_memcpy", ROLE_COPY},          {"gpu_memset", ROLE_MEMSET},
        {"cuda_sync", ROLE_SYNC},           {"Operator", ROLE_OPERATOR},
        {"Runtime", ROLE_CALL, true},       {"xpu_runtime", ROLE_CALL},
        {"Kernel", ROLE_KERNEL, true},      {"Memcpy", ROLE_COPY, true},
        {"Memset", ROLE_MEMSET, true},      {"cuda_event", ROLE_EVENT_RECORD},
        {"xpu_driver", ROLE_CALL},          {"cuda_profiler_range", ROLE_DEVICE_SPAN},
    };
    const char *category = record->category;
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (*category == *roles[i].category && strcmp(category, roles[i].category) == 0)
            return roles[i].is_common_word ? role_of_common_word(record, roles[i].role)
                                           : roles[i].role;
    if (text_equal(category, "overhead") && chrome_pid_number(record->pid) == -1)
        return ROLE_OVERHEAD;
    if (text_equal(category, "Trace") && is_of_the_profiler(record))
        return ROLE_NONE;
    if (record_text(record, "correlation_id"))
        return ROLE_CALL;
    int64_t device = record_text(record, "stream") ? record_number(record, "device") : UNKNOWN;
    return device != UNKNOWN && device == chrome_pid_number(record->pid) ? ROLE_DEVICE_SPAN
                                                                         : ROLE_SPAN;
}

static void describe_call(struct chrome *chrome, uint32_t row, const struct record *record,
                          struct new_event *event) {
    event->lane = chrome_call_lane(chrome, row);
    event->type = chrome_named_type(chrome, EVENT_API, cupti_api_style(record->name), record->name);
    event->correlation =
        first_known(record_number(record, "correlation"), record_number(record, "correlation_id"));
    chrome->has_call_after_work |= chrome->has_gpu_work;
    chrome->has_cuda_calls |= *record->name == 'c';
    if (*record->name == 'h' && text_starts_with(record->name, "hip")) {
        chrome->has_hip_calls = true;
        chrome_hold_hip_call(chrome, record, event);
    }
}

static bool describe_on_thread(struct chrome *chrome, uint32_t row, enum role role,
                               const struct record *record, struct new_event *event) {
    /* Before 2022 PyTorch filed its steps among the operators. */
    if (role == ROLE_ANNOTATION || text_starts_with(record->name, "ProfilerStep#")) {
        event->lane = chrome_thread_lane(chrome, row, LANE_RANGES, NULL);
        event->type = chrome_named_type(chrome, EVENT_RANGE, RANGE_PUSH_POP, record->name);
    } else if (role == ROLE_CALL) {
        describe_call(chrome, row, record, event);
        chrome->nests = true;
    } else {
        const char *lane = role == ROLE_OPERATOR ? "Operators" : "Events";
        event->lane =
            chrome_thread_lane(chrome, row, LANE_SPANS, role == ROLE_PYTHON ? "Python" : lane);
        event->type = chrome_named_type(chrome, EVENT_RANGE, RANGE_OPERATOR, record->name);
        event->attributes = role == ROLE_OPERATOR ? chrome_operator_attributes(chrome, record) : 0;
        chrome->nests = role == ROLE_OPERATOR || role == ROLE_PYTHON;
    }
    return true;
}

/* "ts" and "dur" are cut to whole microseconds, and "ts" may count from the start of the run. */
static void take_rocprof_times(const struct record *record, struct new_event *event) {
    int64_t begin_ns = record_number(record, "BeginNs");
    int64_t duration_ns = checked_subtract(record_number(record, "EndNs"), begin_ns);
    if (duration_ns == UNKNOWN)
        return;
    if (begin_ns / 1000 == record->start_ns / 1000)
        event->start_ns = begin_ns;
    event->end_ns = checked_add(event->start_ns, duration_ns);
}

/* The true pid is an argument. */
static bool describe_rocprof(struct chrome *chrome, uint32_t section_row,
                             const struct record *record, struct new_event *event) {
    struct chrome_group section = *chrome_group_of(chrome, section_row);
    bool is_work = section.section == SECTION_KERNELS || section.section == SECTION_COPIES;
    const char *pid = record_text(record, "pid");
    uint32_t row = chrome_row_of(chrome, pid ? pid : "", record->tid);
    row = row ? row : section_row;
    writer_run(chrome->writer)->tool = "rocprof";
    take_rocprof_times(record, event);
    chrome_process(chrome, row);
    if (is_work && chrome_describe_rocprof_work(chrome, row, &section, record, event))
        return true;
    chrome->rows.items[row].gpu_lookalikes += is_work;
    enum role role = section.section == SECTION_RANGES ? ROLE_ANNOTATION : ROLE_SPAN;
    return describe_on_thread(chrome, row, section.section == SECTION_HIP_CALLS ? ROLE_CALL : role,
                              record, event);
}

static bool describe_span(struct chrome *chrome, uint32_t row, const struct record *record,
                          struct new_event *event) {
    struct chrome_group *group = chrome_group_of(chrome, row);
    if (group->section && record_text(record, "BeginNs"))
        return describe_rocprof(chrome, row, record, event);
    if (chrome_describe_xla_work(chrome, row, record, event))
        return true;
    enum role role = role_of(record);
    switch (role) {
    case ROLE_NONE:
        return false;
    case ROLE_KERNEL:
    case ROLE_COPY:
    case ROLE_MEMSET:
        return chrome_describe_pytorch_work(chrome, row, EVENT_KERNEL + (role - ROLE_KERNEL),
                                            record, event);
    case ROLE_SYNC:
        return chrome_describe_pytorch_wait(chrome, row, record, event);
    case ROLE_EVENT_RECORD:
        chrome_hold_pytorch_record(chrome, row, record);
        return false;
    case ROLE_ONNX_WORK:
        chrome_describe_onnx_work(chrome, row, record, event);
        return true;
    case ROLE_PROTON_KERNEL:
        chrome_describe_proton_kernel(chrome, row, record, event);
        return true;
    case ROLE_OVERHEAD:
        event->lane =
            writer_host_lane(chrome->writer, LANE_OVERHEAD, chrome_owner(chrome, row), 0, NULL);
        event->type = chrome_named_type(chrome, EVENT_OVERHEAD, STYLE_NONE, record->name);
        return true;
    case ROLE_DEVICE_SPAN:
    case ROLE_SPAN:
        group->is_device |= role == ROLE_DEVICE_SPAN;
        chrome_examine_span(chrome, row, record);
        break;
    case ROLE_PYTHON: /* PyTorch gives the pid 0 to threads that it did not see start */
        group->is_device |= !group->process && chrome_pid_number(record->pid) == 0;
        break;
    default: /* only a process has operators, ranges and calls, but XLA repeats them on a GPU */
        if (group->gpu == UNKNOWN || group->section)
            chrome_own_process(chrome, row);
    }
    return describe_on_thread(chrome, row, role, record, event);
}

bool chrome_describe(struct chrome *chrome, uint32_t row, const struct record *record,
                     struct new_event *event) {
    struct new_event exported;
    chrome->nests = false;
    if (chrome_describe_exported(chrome, row, record, &exported)) {
        exported.start_ns = event->start_ns;
        exported.end_ns = event->end_ns;
        *event = exported;
        return true;
    }
    if (record->phase == 'X' || record->phase == 'B')
        return describe_span(chrome, row, record, event);
    if (text_equal(record->name, "Record Window End") ||
        text_starts_with(record->name, "Iteration Start: "))
        return false;
    bool is_async = strchr("bSn", record->phase), is_instant = !strchr("bS", record->phase);
    if (!is_instant)
        chrome_examine_span(chrome, row, record);
    if (is_async)
        event->lane = writer_host_lane(chrome->writer, LANE_SPANS, chrome_process(chrome, row), 0,
                                       *record->category ? record->category : "Async");
    else
        event->lane = chrome_thread_lane(chrome, row, LANE_SPANS, "Instants");
    event->type = is_instant ? chrome_named_type(chrome, EVENT_MARK, STYLE_NONE, record->name)
                             : chrome_named_type(chrome, EVENT_RANGE, RANGE_OPERATOR, record->name);
    return true;
}
