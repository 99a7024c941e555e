/* Collects what an importer describes, and sorts its events as they come. */
#include "trace/write/writer.h"

#include "base/relay.h"
#include "trace/schema.h"
#include "trace/write/attributes.h"
#include "trace/write/state.h"

#include <string.h>

enum {
    DEFAULT_MEMORY_BYTES = 160 << 20,
    SORTERS_AT_ONCE = 5,
    MANY_TYPES = 1 << 18, /* from here on, the sorters leave most of their memory to the names */
    MOST_NOTES = 1000,
    MOST_LACKS = 100000, /* each rank of a large job may have several */
    BATCH_EVENTS = 8192,
};
/* Sources give times since 1970, which pass TRACE_MAX_TIME in 2043. */
#define LATEST_SOURCE_TIME (INT64_C(1) << 62)

struct sorter *writer_sorter(const struct writer *writer, size_t record_size) {
    return sorter_new(record_size, writer->sorter_bytes, writer->scratch_folder);
}

void writer_end_sorter(struct writer *writer, struct sorter **sorter) {
    if (*sorter)
        sorter_ok(*sorter, &writer->error);
    sorter_free(*sorter);
    *sorter = NULL;
}

/* A new_event, with what the second thread must know of its lane. */
struct arrival {
    int64_t start_ns, end_ns, correlation, value;
    uint32_t lane, type, extras;
    uint32_t process : 31, on_stream : 1;
};

static void sort_arrival(struct writer *writer, const struct arrival *event) {
    int64_t correlation = event->correlation ? event->correlation : UNKNOWN;
    if (event->on_stream && correlation != UNKNOWN) {
        struct unlinked record = {.key = {correlation, event->start_ns},
                                  .end_ns = event->end_ns,
                                  .value = event->value,
                                  .type = event->type,
                                  .lane = event->lane};
        if (event->extras)
            sorter_add(writer->unlinked, event->process,
                       &(struct unlinked){.key = record.key, .value = event->extras});
        sorter_add(writer->unlinked, event->process, &record);
        return;
    }
    struct pending record = {.order = pending_order(event->start_ns, event->end_ns),
                             .correlation = correlation,
                             .value = event->value,
                             .type = event->type,
                             .extras = event->extras};
    sorter_add(event->on_stream ? writer->device_events : writer->host_events, event->lane,
               &record);
}

static bool sort_arrivals(void *context, const void *records, size_t count) {
    struct writer *writer = context;
    for (size_t i = 0; i < count; i++)
        sort_arrival(writer, (const struct arrival *)records + i);
    return sorter_ok(writer->host_events, &writer->intake_error) &&
           sorter_ok(writer->device_events, &writer->intake_error) &&
           sorter_ok(writer->unlinked, &writer->intake_error);
}

void writer_end_intake(struct writer *writer) {
    if (writer->intake)
        relay_drain(writer->intake);
    relay_free(writer->intake);
    writer->intake = NULL;
    error_pass_on(&writer->error, &writer->intake_error);
}

struct writer *writer_new(const struct writer_options *options) {
    struct writer *writer = xcalloc(1, sizeof *writer);
    size_t memory = options && options->memory_bytes ? options->memory_bytes : DEFAULT_MEMORY_BYTES;
    writer->sorter_bytes = memory / SORTERS_AT_ONCE;
    if (options && options->scratch_folder)
        writer->scratch_folder = xstrdup(options->scratch_folder);
    writer->attribute_ids = id_column_new(writer->scratch_folder);
    writer->stack_ids = id_column_new(writer->scratch_folder);
    writer->run = run_info_unknown();
    writer->origin_ns = UNKNOWN;
    writer->first_ns = INT64_MAX;
    writer->last_ns = INT64_MIN;
    writer->host_events = writer_sorter(writer, sizeof(struct pending));
    writer->device_events = writer_sorter(writer, sizeof(struct pending));
    writer->unlinked = writer_sorter(writer, sizeof(struct unlinked));
    writer->intake = relay_new(sizeof(struct arrival), BATCH_EVENTS, sort_arrivals, writer);
    return writer;
}

void writer_free(struct writer *writer) {
    if (!writer)
        return;
    relay_free(writer->intake);
    error_clear(&writer->intake_error);
    sorter_free(writer->host_events);
    sorter_free(writer->device_events);
    sorter_free(writer->unlinked);
    attribute_store_free(writer->attributes);
    id_column_free(&writer->attribute_ids);
    id_column_free(&writer->stack_ids);
    interner_free(&writer->frames);
    interner_free(&writer->extra_pairs);
    interner_free(&writer->texts);
    interner_free(&writer->thread_keys);
    interner_free(&writer->lane_keys);
    interner_free(&writer->type_keys);
    interner_free(&writer->note_keys);
    map_free(&writer->process_ids);
    map_free(&writer->device_ids);
    array_free(&writer->processes);
    array_free(&writer->threads);
    array_free(&writer->devices);
    array_free(&writer->lanes);
    array_free(&writer->notes);
    array_free(&writer->metrics);
    array_free(&writer->graph_edges);
    buffer_free(&writer->key);
    error_clear(&writer->error);
    free(writer->scratch_folder);
    free(writer);
}

bool writer_ok(struct writer *writer, struct error *error) {
    if (writer->intake && relay_stopped(writer->intake))
        writer_end_intake(writer);
    return error_pass_on(error, &writer->error);
}

int64_t writer_event_count(const struct writer *writer) {
    return writer->event_count;
}

const char *writer_scratch_folder(const struct writer *writer) {
    return writer->scratch_folder;
}

struct run_info *writer_run(struct writer *writer) {
    return &writer->run;
}

static uint32_t text_id(struct writer *writer, const char *text) {
    if (!text)
        return 0;
    size_t size = strnlen(text, TRACE_MAX_NAME_BYTES + 1);
    if (size > TRACE_MAX_NAME_BYTES) {
        error_set(&writer->error, "a name is longer than the limit of %d MiB",
                  TRACE_MAX_NAME_BYTES >> 20);
        size = 0;
    }
    return intern(&writer->texts, text, size, NULL);
}

static const char *text_of(const struct writer *writer, uint32_t id) {
    return id ? interner_key(&writer->texts, id) : NULL;
}

const char *writer_text(struct writer *writer, const char *text) {
    return text_of(writer, text_id(writer, text));
}

static bool is_source_time(int64_t ns) {
    return ns > -LATEST_SOURCE_TIME && ns < LATEST_SOURCE_TIME;
}

void writer_set_origin(struct writer *writer, int64_t origin_ns) {
    writer->origin_ns = is_source_time(origin_ns) ? origin_ns : UNKNOWN;
}

/* Past a limit the writer has failed, and callers get id 1 so that they can carry on to a check. */
static bool has_room(struct writer *writer, size_t count, int limit, const char *things) {
    return count < (size_t)limit ||
           fail(&writer->error, "it has more than the limit of %d %s", limit, things);
}

uint32_t writer_process(struct writer *writer, int64_t key) {
    const int64_t *known = map_find(&writer->process_ids, key);
    if (known)
        return (uint32_t)*known;
    if (!has_room(writer, writer->processes.count, TRACE_MAX_LANES, "processes"))
        return 1;
    array_push(
        &writer->processes,
        (struct process){.pid = key, .rank = UNKNOWN, .start_ns = UNKNOWN, .end_ns = UNKNOWN});
    *map_put(&writer->process_ids, key) = (int64_t)writer->processes.count;
    return (uint32_t)writer->processes.count;
}

uint32_t writer_device(struct writer *writer, int64_t key) {
    const int64_t *known = map_find(&writer->device_ids, key);
    if (known)
        return (uint32_t)*known;
    if (!has_room(writer, writer->devices.count, TRACE_MAX_LANES, "devices"))
        return 1;
    array_push(&writer->devices, device_unknown());
    array_last(&writer->devices)->ordinal = key;
    *map_put(&writer->device_ids, key) = (int64_t)writer->devices.count;
    return (uint32_t)writer->devices.count;
}

uint32_t writer_thread(struct writer *writer, uint32_t process, int64_t tid) {
    int64_t key[] = {process, tid};
    uint32_t known = interner_find(&writer->thread_keys, key, sizeof key);
    if (known)
        return known;
    if (!has_room(writer, writer->threads.count, TRACE_MAX_LANES, "threads"))
        return 1;
    array_push(
        &writer->threads,
        (struct thread){.process = process, .tid = tid, .user_ns = UNKNOWN, .system_ns = UNKNOWN});
    return intern(&writer->thread_keys, key, sizeof key, NULL);
}

static uint32_t lane_id(struct writer *writer, struct lane lane) {
    uint32_t name = text_id(writer, lane.name);
    int64_t key[] = {lane.kind,    lane.process, lane.thread, lane.device,
                     lane.context, lane.stream,  name};
    uint32_t known = interner_find(&writer->lane_keys, key, sizeof key);
    if (known)
        return known;
    if (!has_room(writer, writer->lanes.count, TRACE_MAX_LANES, "lanes"))
        return 1;
    lane.name = text_of(writer, name);
    lane.least_lag_ns = lane.most_lag_ns = UNKNOWN;
    array_push(&writer->lanes, lane);
    return intern(&writer->lane_keys, key, sizeof key, NULL);
}

uint32_t writer_host_lane(struct writer *writer, enum lane_kind kind, uint32_t process,
                          uint32_t thread, const char *name) {
    return lane_id(writer, (struct lane){.kind = kind,
                                         .process = process,
                                         .thread = thread,
                                         .context = UNKNOWN,
                                         .stream = UNKNOWN,
                                         .name = name});
}

uint32_t writer_device_lane(struct writer *writer, enum lane_kind kind, uint32_t process,
                            uint32_t device, int64_t context, int64_t stream, const char *name) {
    return lane_id(writer, (struct lane){.kind = kind,
                                         .process = process,
                                         .device = device,
                                         .context = context,
                                         .stream = stream,
                                         .name = name});
}

/* Once the intake has ended, the sorters are being read, and only new ones can be smaller. */
static void shrink_sorters(struct writer *writer) {
    writer->sorter_bytes /= 4;
    if (!writer->intake)
        return;
    relay_drain(writer->intake);
    sorter_shrink(writer->host_events, writer->sorter_bytes);
    sorter_shrink(writer->device_events, writer->sorter_bytes);
    sorter_shrink(writer->unlinked, writer->sorter_bytes);
}

/* What a packed type that has ended stands for in its further fields. */
static int64_t absent_value(const struct field *field) {
    return field->kind == FIELD_INT ? UNKNOWN : 0;
}

/* A type is kept only as its packed fields, up to the last that says anything: a few bytes. */
static void pack_type(struct writer *writer, const struct event_type *type, struct buffer *key) {
    size_t size = 0;
    buffer_truncate(key, 0);
    for (size_t i = 0; i < type_table.field_count; i++) {
        const struct field *field = &type_table.fields[i];
        const void *member = (const char *)type + field->offset;
        int64_t value = field->kind == FIELD_NAME   ? text_id(writer, *(const char *const *)member)
                        : field->kind == FIELD_ENUM ? *(const uint32_t *)member
                                                    : *(const int64_t *)member;
        pack_int(key, value);
        size = value == absent_value(field) ? size : key->size;
    }
    buffer_truncate(key, size);
}

uint32_t writer_type(struct writer *writer, const struct event_type *type) {
    struct buffer *key = &writer->key;
    pack_type(writer, type, key);
    uint32_t known = interner_find(&writer->type_keys, key->data, key->size);
    if (known)
        return known;
    if (!has_room(writer, interner_count(&writer->type_keys), TRACE_MAX_TYPES,
                  "distinct names and launch shapes"))
        return 1;
    if (interner_count(&writer->type_keys) == MANY_TYPES)
        shrink_sorters(writer);
    return intern(&writer->type_keys, key->data, key->size, NULL);
}

struct event_type writer_get_type(const struct writer *writer, uint32_t id) {
    struct unpacker key = unpacker_of(interner_key(&writer->type_keys, id),
                                      interner_key_size(&writer->type_keys, id));
    struct event_type type = {0};
    for (size_t i = 0; i < type_table.field_count; i++) {
        const struct field *field = &type_table.fields[i];
        void *member = (char *)&type + field->offset;
        int64_t value = key.next < key.end ? unpack_int(&key) : absent_value(field);
        if (field->kind == FIELD_NAME)
            *(const char **)member = text_of(writer, (uint32_t)value);
        else if (field->kind == FIELD_ENUM)
            *(uint32_t *)member = (uint32_t)value;
        else
            *(int64_t *)member = value;
    }
    return type;
}

uint32_t writer_attributes(struct writer *writer, const struct attribute *attributes,
                           size_t count) {
    if (count == 0 || writer->error.message)
        return 0;
    if (!writer->attributes)
        writer->attributes = attribute_store_new(writer->scratch_folder, writer->sorter_bytes);
    return attribute_store_add_set(writer->attributes, attributes, count, &writer->error);
}

_Static_assert(sizeof(struct frame) == 2 * sizeof(uint32_t) + 4 * sizeof(int64_t),
               "a frame is hashed as bytes, so it must have no padding");

uint32_t writer_frame(struct writer *writer, const struct frame *frame) {
    struct frame key = *frame;
    key.function = writer_text(writer, frame->function);
    key.file = writer_text(writer, frame->file);
    key.module = writer_text(writer, frame->module);
    if (interner_count(&writer->frames) < TRACE_MAX_FRAMES)
        return intern(&writer->frames, &key, sizeof key, NULL);
    uint32_t known = interner_find(&writer->frames, &key, sizeof key);
    writer->has_too_many_frames |= !known;
    return known ? known : frame->caller;
}

const struct frame *writer_get_frame(const struct writer *writer, uint32_t id) {
    return (const struct frame *)interner_key(&writer->frames, id);
}

static uint32_t pack_extras(struct writer *writer, const struct new_event *event) {
    if (!event->attributes)
        return event->stack ? EXTRAS_STACK | event->stack : 0;
    writer->has_event_with_attributes = true;
    if (!event->stack)
        return EXTRAS_ATTRIBUTES | event->attributes;
    struct extras both = {event->attributes, event->stack};
    return EXTRAS_ATTRIBUTES | EXTRAS_STACK |
           intern(&writer->extra_pairs, &both, sizeof both, NULL);
}

struct extras writer_get_extras(const struct writer *writer, uint32_t extras) {
    uint32_t id = extras & EXTRAS_ID_MASK;
    if ((extras & EXTRAS_ATTRIBUTES) && (extras & EXTRAS_STACK))
        return *(const struct extras *)interner_key(&writer->extra_pairs, id);
    return extras & EXTRAS_STACK ? (struct extras){.stack = id} : (struct extras){.attributes = id};
}

struct process *writer_edit_process(struct writer *writer, uint32_t id) {
    return &writer->processes.items[id - 1];
}

struct thread *writer_edit_thread(struct writer *writer, uint32_t id) {
    return &writer->threads.items[id - 1];
}

struct device *writer_edit_device(struct writer *writer, uint32_t id) {
    return &writer->devices.items[id - 1];
}

struct lane *writer_edit_lane(struct writer *writer, uint32_t id) {
    return &writer->lanes.items[id - 1];
}

void writer_event(struct writer *writer, const struct new_event *event) {
    if (writer->error.message)
        return;
    if (!is_source_time(event->start_ns) || !is_source_time(event->end_ns) ||
        event->end_ns < event->start_ns || event->end_ns - event->start_ns >= TRACE_MAX_TIME) {
        writer->impossible_count++;
        return;
    }
    writer->first_ns = min_i64(writer->first_ns, event->start_ns);
    writer->last_ns = max_i64(writer->last_ns, event->end_ns);
    writer->event_count++;
    uint32_t extras = pack_extras(writer, event);
    struct lane *lane = &writer->lanes.items[event->lane - 1];
    lane->event_count++;
    bool on_stream = lane->kind == LANE_STREAM || lane->kind == LANE_STREAM_SYNC;
    *(struct arrival *)relay_slot(writer->intake) = (struct arrival){
        event->start_ns, event->end_ns, event->correlation, event->value, event->lane,
        event->type,     extras,        lane->process,      on_stream};
}

void writer_metric(struct writer *writer, const struct metric *metric) {
    struct metric copy = *metric;
    copy.name = writer_text(writer, metric->name);
    copy.unit = writer_text(writer, metric->unit);
    array_push(&writer->metrics, copy);
}

void writer_graph_edge(struct writer *writer, const struct graph_edge *edge) {
    if (writer->has_too_many_edges || edge->to == UNKNOWN)
        return;
    if (writer->graph_edges.count < TRACE_MAX_GRAPH_EDGES) {
        array_push(&writer->graph_edges, *edge);
        return;
    }
    writer->has_too_many_edges = true;
    while (writer->graph_edges.count && array_last(&writer->graph_edges)->to == edge->to)
        writer->graph_edges.count--;
    writer_note(writer, NOTE_INFO,
                "Some CUDA graphs lack their edges: the run has more than the limit of %d.",
                TRACE_MAX_GRAPH_EDGES);
}

/* What stands for the notes past the limit. It is a lack of unknown size if they are lacks. */
static struct note note_of_overflow(enum note_code code) {
    return (struct note){NOTE_WARNING, "There were more notes than can be kept.",
                         code == NOTE_OTHER ? NOTE_OTHER : NOTE_EVENTS_LEFT_OUT, lack_of(UNKNOWN)};
}

void writer_add_note(struct writer *writer, const struct note *note) {
    bool is_lack = note->code != NOTE_OTHER;
    size_t others = writer->notes.count - writer->lack_count;
    bool has_room = is_lack ? writer->lack_count < MOST_LACKS : others < MOST_NOTES;
    struct note kept = has_room ? *note : note_of_overflow(note->code);
    kept.lack = is_lack ? kept.lack : lack_of(UNKNOWN);
    uint32_t text =
        intern(&writer->texts, kept.text, strnlen(kept.text, TRACE_MAX_NAME_BYTES), NULL);
    kept.text = text_of(writer, text);
    int64_t key[] = {text,           kept.code,          kept.lack.count,
                     kept.lack.rank, kept.lack.start_ns, kept.lack.end_ns};
    bool is_new;
    intern(&writer->note_keys, key, sizeof key, &is_new);
    if (!is_new)
        return;
    array_push(&writer->notes, kept);
    writer->lack_count += is_lack;
}

void writer_note(struct writer *writer, enum note_level level, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    writer_add_note(writer, &(struct note){level, text, NOTE_OTHER});
    free(text);
}

void writer_note_part(struct writer *writer, int64_t start_ns, int64_t end_ns, int64_t count) {
    if (start_ns >= end_ns || writer->origin_ns == UNKNOWN)
        return;
    struct lack span = {count, UNKNOWN, writer->origin_ns + start_ns, writer->origin_ns + end_ns};
    writer_add_note(writer,
                    &(struct note){NOTE_INFO,
                                   "Its active span is that of the run that it was cut from.",
                                   NOTE_PART, span});
}

void writer_warn(struct writer *writer, enum note_code code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    writer_add_note(writer, &(struct note){NOTE_WARNING, text, code, lack_of(UNKNOWN)});
    free(text);
}

void writer_lack(struct writer *writer, enum note_code code, struct lack lack, const char *format,
                 ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    writer_add_note(writer, &(struct note){NOTE_WARNING, text, code, lack});
    free(text);
}
