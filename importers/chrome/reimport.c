/* Reads back what `cuview export` adds to the common format: metadata events that hold the run's
 * own records field by field, so that nothing has to be guessed from names and categories. */
#include "importers/chrome/reimport.h"

#include "base/text.h"
#include "importers/chrome/frames.h"
#include "trace/old_notes.h"
#include "trace/schema.h"

#include <string.h>

/* Exports are untrusted like any file. Ids of other records are left to the caller. */
static void read_fields(struct chrome *chrome, const struct record_table *table,
                        const struct record *record, void *target) {
    memset(target, 0, table->record_size);
    for (size_t i = 0; i < table->field_count; i++) {
        const struct field *field = &table->fields[i];
        void *member = (char *)target + field->offset;
        int64_t number = leading_number(record_text(record, field->column));
        if (field->kind == FIELD_TEXT || field->kind == FIELD_NAME)
            *(const char **)member =
                writer_text(chrome->writer, record_text(record, field->column));
        else if (field->kind == FIELD_INT)
            *(int64_t *)member = number;
        else if (field->kind == FIELD_TIME)
            *(int64_t *)member =
                number > -TRACE_MAX_TIME && number < TRACE_MAX_TIME ? number : UNKNOWN;
        else if (field->kind == FIELD_ENUM && number >= 0 && number < field->limit)
            *(uint32_t *)member = (uint32_t)number;
        else if (field->kind == FIELD_FLAG)
            *(bool *)member = number == 1;
    }
}

enum exported_kind {
    EXPORTED_PROCESS,
    EXPORTED_THREAD,
    EXPORTED_DEVICE,
    EXPORTED_TYPE,
    EXPORTED_FRAME,
};

/* The key of the record whose id is the argument `name`. It is negative, unlike the other keys
 * that this importer gives the writer. */
static int64_t key_of(enum exported_kind kind, const struct record *record, const char *name) {
    return -1 - ((int64_t)kind << 32 | (record_number(record, name) & UINT32_MAX));
}

static uint32_t id_of(struct chrome *chrome, enum exported_kind kind, const struct record *record,
                      const char *name) {
    const int64_t *id = map_find(&chrome->exported, key_of(kind, record, name));
    return id ? (uint32_t)*id : 0;
}

static void read_run(struct chrome *chrome, const struct record *record) {
    struct run_info *run = writer_run(chrome->writer);
    read_fields(chrome, &run_table, record, run);
    run->wall_ns = size_or_unknown(run->wall_ns);
    run->state = run->state == RUN_COMPLETE ? RUN_COMPLETE : RUN_CUT_SHORT;
    writer_set_origin(chrome->writer, 0);
    chrome->is_export = true;
}

static void read_process(struct chrome *chrome, const struct record *record) {
    int64_t key = key_of(EXPORTED_PROCESS, record, "id");
    uint32_t id = writer_process(chrome->writer, key);
    read_fields(chrome, &process_table, record, writer_edit_process(chrome->writer, id));
    *map_put(&chrome->exported, key) = id;
}

static void read_thread(struct chrome *chrome, const struct record *record) {
    uint32_t process = id_of(chrome, EXPORTED_PROCESS, record, "process");
    int64_t key = key_of(EXPORTED_THREAD, record, "id");
    if (!process || map_find(&chrome->exported, key))
        return;
    uint32_t id = writer_thread(chrome->writer, process, key);
    struct thread *thread = writer_edit_thread(chrome->writer, id);
    read_fields(chrome, &thread_table, record, thread);
    thread->process = process;
    *map_put(&chrome->exported, key) = id;
}

static void read_device(struct chrome *chrome, const struct record *record) {
    int64_t key = key_of(EXPORTED_DEVICE, record, "id");
    uint32_t id = writer_device(chrome->writer, key);
    read_fields(chrome, &device_table, record, writer_edit_device(chrome->writer, id));
    *map_put(&chrome->exported, key) = id;
}

static void read_type(struct chrome *chrome, const struct record *record) {
    struct event_type type;
    read_fields(chrome, &type_table, record, &type);
    if (type.kind && type.name && is_below_or_unknown(type.copy_kind, COPY_KIND_COUNT) &&
        is_below_or_unknown(type.source_memory, MEMORY_KIND_COUNT) &&
        is_below_or_unknown(type.dest_memory, MEMORY_KIND_COUNT))
        *map_put(&chrome->exported, key_of(EXPORTED_TYPE, record, "id")) =
            writer_type(chrome->writer, &type);
}

static void read_frame(struct chrome *chrome, const struct record *record) {
    struct frame frame;
    read_fields(chrome, &frame_table, record, &frame);
    frame.caller = id_of(chrome, EXPORTED_FRAME, record, "caller");
    if (frame.function)
        *map_put(&chrome->exported, key_of(EXPORTED_FRAME, record, "id")) =
            writer_frame(chrome->writer, &frame);
}

static void read_graph_edge(struct chrome *chrome, const struct record *record) {
    struct graph_edge edge;
    read_fields(chrome, &graph_edge_table, record, &edge);
    edge.process = id_of(chrome, EXPORTED_PROCESS, record, "process");
    if (edge.process)
        writer_graph_edge(chrome->writer, &edge);
}

/* A lane that lacks what its kind needs is left to the common reading. */
static uint32_t read_lane(struct chrome *chrome, const struct record *record) {
    struct lane lane;
    read_fields(chrome, &lane_table, record, &lane);
    uint32_t process = id_of(chrome, EXPORTED_PROCESS, record, "process");
    uint32_t thread = id_of(chrome, EXPORTED_THREAD, record, "thread");
    uint32_t device = id_of(chrome, EXPORTED_DEVICE, record, "device");
    bool on_stream = lane.kind == LANE_STREAM || lane.kind == LANE_STREAM_SYNC;
    bool may_lack_thread =
        lane.kind == LANE_SPANS || lane.kind == LANE_OVERHEAD || lane.kind == LANE_COUNTER;
    if (!process || (thread && writer_edit_thread(chrome->writer, thread)->process != process))
        return 0;
    if (device && (on_stream || lane.kind == LANE_COUNTER)) {
        uint32_t id = writer_device_lane(chrome->writer, lane.kind, process, device, lane.context,
                                         lane.stream, lane.name);
        writer_edit_lane(chrome->writer, id)->is_default_stream = lane.is_default_stream;
        int64_t kind = record_number(record, "stream_kind");
        if (on_stream && kind > 0 && kind < STREAM_KIND_COUNT)
            writer_edit_lane(chrome->writer, id)->stream_kind = (enum stream_kind)kind;
        return id;
    }
    if (may_lack_thread || (thread && lane_needs_thread(lane.kind)))
        return writer_host_lane(chrome->writer, lane.kind, process, thread, lane.name);
    return 0;
}

static void read_note(struct chrome *chrome, const struct record *record) {
    struct note note;
    read_fields(chrome, &note_table, record, &note);
    if (!note.text)
        return;
    int64_t code = record_number(record, "code");
    note.code = note_code_or_other(code);
    read_fields(chrome, &lack_columns, record, &note.lack);
    if (code == UNKNOWN)
        old_note_complete(&note);
    writer_add_note(chrome->writer, &note);
}

static uint32_t read_attributes(struct chrome *chrome, const struct record *record) {
    ARRAY(struct attribute) attributes = {0};
    for (size_t i = 0; i < record->arg_count; i++)
        if (text_starts_with(record->args[i].key, EXPORTED_ATTRIBUTE_PREFIX))
            array_push(&attributes,
                       chrome_attribute(record->args[i].key + strlen(EXPORTED_ATTRIBUTE_PREFIX),
                                        &record->args[i]));
    uint32_t id = writer_attributes(chrome->writer, attributes.items, attributes.count);
    array_free(&attributes);
    return id;
}

static void read_level(struct chrome *chrome, const struct record *record) {
    chrome->level_attributes = read_attributes(chrome, record);
}

void chrome_read_exported_metadata(struct chrome *chrome, uint32_t row,
                                   const struct record *record) {
    static const struct {
        const char *name;
        void (*read)(struct chrome *chrome, const struct record *record);
    } readers[] = {
        {"cuview_type", read_type},
        {"cuview_run", read_run},
        {"cuview_process", read_process},
        {"cuview_thread", read_thread},
        {"cuview_device", read_device},
        {"cuview_note", read_note},
        {"cuview_level", read_level},
        {"cuview_frame", read_frame},
        {"cuview_graph_edge", read_graph_edge},
    };
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (text_equal(record->name, readers[i].name))
            readers[i].read(chrome, record);
    if (text_equal(record->name, "cuview_lane"))
        chrome->rows.items[row].lane = read_lane(chrome, record);
}

bool chrome_describe_exported(struct chrome *chrome, uint32_t row, const struct record *record,
                              struct new_event *event) {
    uint32_t lane = chrome->rows.items[row].lane;
    uint32_t type = lane ? id_of(chrome, EXPORTED_TYPE, record, "type") : 0;
    if (!type)
        return false;
    int64_t bytes = record_number(record, "bytes");
    *event = (struct new_event){.lane = lane,
                                .type = type,
                                .correlation = record_number(record, "correlation"),
                                .value = bytes != UNKNOWN ? bytes : record_number(record, "value"),
                                .attributes = read_attributes(chrome, record),
                                .stack = id_of(chrome, EXPORTED_FRAME, record, "stack")};
    return true;
}
