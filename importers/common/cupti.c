/* Translates CUPTI's numbers and columns into cuview's model. */
#include "importers/common/cupti.h"

#include "base/text.h"
#include "importers/common/checked.h"

struct launch_shape cupti_shape(const int64_t *columns) {
    enum {
        GRID = 0,
        BLOCK = 3,
        CLUSTER = 6,
        REGISTERS = 9,
        STATIC,
        DYNAMIC,
        EXECUTED,
        OPT_IN,
        LOCAL
    };
    struct launch_shape shape = {
        .registers = size_or_unknown(columns[REGISTERS]),
        .static_shared_bytes = size_or_unknown(columns[STATIC]),
        .dynamic_shared_bytes = size_or_unknown(columns[DYNAMIC]),
        .shared_executed_bytes = size_or_unknown(columns[EXECUTED]),
        .shared_opt_in = size_or_unknown(columns[OPT_IN]),
        .local_bytes = size_or_unknown(columns[LOCAL]),
    };
    for (int axis = 0; axis < 3; axis++) {
        shape.grid[axis] = positive_or_unknown(columns[GRID + axis]);
        shape.block[axis] = positive_or_unknown(columns[BLOCK + axis]);
        shape.cluster[axis] = positive_or_unknown(columns[CLUSTER + axis]);
    }
    return shape;
}

bool cupti_id_is_given(int64_t id) {
    return id > 0 && id != UINT32_MAX;
}

enum stream_kind cupti_stream_kind(int64_t flag) {
    static const enum stream_kind kinds[] = {STREAM_UNKNOWN, STREAM_BLOCKING, STREAM_NON_BLOCKING,
                                             STREAM_LEGACY_DEFAULT};
    return flag > 0 && flag < (int64_t)COUNT_OF(kinds) ? kinds[flag] : STREAM_UNKNOWN;
}

uint32_t cupti_target_attributes(struct writer *writer, const struct wait_target *target) {
    struct attribute attributes[WAIT_TARGET_ATTRIBUTES];
    return writer_attributes(writer, attributes, wait_target_to_attributes(target, attributes));
}

uint32_t cupti_node_attributes(struct writer *writer, int64_t node) {
    struct attribute attribute = graph_node_to_attribute(node);
    return node > 0 ? writer_attributes(writer, &attribute, 1) : 0;
}

static const struct openacc_kind {
    const char *name;
    enum event_style style;
} openacc_kinds[] = {
    {"OpenACC", RANGE_ACC_OTHER},
    {"Device Init", RANGE_ACC_OTHER},
    {"Device Shutdown", RANGE_ACC_OTHER},
    {"Runtime Shutdown", RANGE_ACC_OTHER},
    {"Enqueue Launch", RANGE_ACC_LAUNCH},
    {"Enqueue Upload", RANGE_ACC_UPLOAD},
    {"Enqueue Download", RANGE_ACC_DOWNLOAD},
    {"Wait", RANGE_ACC_WAIT},
    {"Implicit Wait", RANGE_ACC_WAIT},
    {"Compute Construct", RANGE_ACC_COMPUTE},
    {"Update", RANGE_ACC_DATA},
    {"Enter Data", RANGE_ACC_DATA},
    {"Exit Data", RANGE_ACC_DATA},
    {"Create", RANGE_ACC_OTHER},
    {"Delete", RANGE_ACC_OTHER},
    {"Alloc", RANGE_ACC_OTHER},
    {"Free", RANGE_ACC_OTHER},
};

static const struct openacc_kind *openacc_kind(int64_t kind) {
    return &openacc_kinds[kind > 0 && kind < (int64_t)COUNT_OF(openacc_kinds) ? kind : 0];
}

enum event_style cupti_openacc_style(int64_t kind) {
    return openacc_kind(kind)->style;
}

const char *cupti_openacc_name(int64_t kind) {
    return openacc_kind(kind)->name;
}

char *cupti_location(const char *file, int64_t line) {
    if (!file || !*file)
        return NULL;
    return line > 0 ? xasprintf("%s:%lld", file, (long long)line) : xstrdup(file);
}

enum event_style cupti_api_style(const char *name) {
    bool is_driver = text_starts_with(name, "cu") && name[2] >= 'A' && name[2] <= 'Z';
    return is_driver ? API_DRIVER : API_RUNTIME;
}

void cupti_complete_device(struct device *device) {
    if (device->shared_reserved_per_block == UNKNOWN && device->compute_major != UNKNOWN)
        device->shared_reserved_per_block = device->compute_major >= 8 ? 1024 : 0;
}
