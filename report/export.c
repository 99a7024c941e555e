/* Events carry PyTorch's categories and arguments, which other tools know. Metadata events named
 * cuview_* carry the run's own records, so that importing the file gives the run back.
 *
 * A viewer needs the events of one tid to nest, so a lane gets a tid for each row that it needs.
 * A pid stands for a process, or for one GPU as that process used it. */
#include "report/export.h"

#include "base/map.h"
#include "report/export_output.h"
#include "trace/read/identity.h"
#include "trace/read/scan.h"
#include "trace/schema.h"

enum {
    FLUSH_BYTES = 1 << 20
};

struct row {
    ARRAY(int64_t) open_ends; /* of the events that enclose the next one, outermost first */
};

struct exporter {
    struct trace *trace;
    struct export_output output;
    struct buffer *out;
    const struct progress *progress;
    struct error *error;
    int64_t done;
    struct map pids; /* by process and device */
    bool *described_types, *described_tracks;
    ARRAY(struct row) rows; /* of the lane being written */
};

static void add_field(struct buffer *out, const struct field *field, const void *record) {
    const void *member = (const char *)record + field->offset;
    const char *text = NULL;
    int64_t number = UNKNOWN;
    if (field->kind == FIELD_TEXT || field->kind == FIELD_NAME)
        text = *(const char *const *)member;
    else if (field->kind == FIELD_INT || field->kind == FIELD_TIME)
        number = *(const int64_t *)member;
    else if (field->kind == FIELD_ID || field->kind == FIELD_ENUM)
        number = *(const uint32_t *)member;
    else if (field->kind == FIELD_FLAG)
        number = *(const bool *)member;
    if (text || number != UNKNOWN)
        export_add_string(out, ",", field->column);
    if (text)
        export_add_string(out, ":", text);
    else if (number != UNKNOWN)
        export_add_int(out, ":", number);
}

struct place {
    int64_t pid, tid;
};

static void begin_event(struct buffer *out, char phase, const char *name, struct place place) {
    buffer_add_text(out, ",\n{\"ph\":\"");
    buffer_add_char(out, phase);
    export_add_string(out, "\",\"name\":", name);
    export_add_int(out, ",\"pid\":", place.pid);
    export_add_int(out, ",\"tid\":", place.tid);
}

/* Leaves its arguments open. */
static void begin_record(struct buffer *out, const char *name, const struct record_table *table,
                         int64_t id, const void *record, struct place place) {
    begin_event(out, 'M', name, place);
    export_add_int(out, ",\"args\":{\"id\":", id);
    for (size_t i = 0; i < table->field_count; i++)
        add_field(out, &table->fields[i], record);
}

static void add_record(struct buffer *out, const char *name, const struct record_table *table,
                       int64_t id, const void *record, struct place place) {
    begin_record(out, name, table, id, record, place);
    buffer_add_text(out, "}}");
}

static void add_note(struct buffer *out, uint32_t id, const struct note *note, struct place place) {
    begin_record(out, "cuview_note", &note_table, id, note, place);
    export_add_int(out, ",\"code\":", note->code);
    for (size_t i = 0; i < lack_columns.field_count; i++)
        add_field(out, &lack_columns.fields[i], &note->lack);
    buffer_add_text(out, "}}");
}

/* Frees `label`. */
static void add_label(struct buffer *out, const char *of, const char *order, struct buffer *label,
                      struct place place, int64_t index) {
    begin_event(out, 'M', of, place);
    export_add_string(out, ",\"args\":{\"name\":", buffer_text(label));
    buffer_add_text(out, "}}");
    begin_event(out, 'M', order, place);
    export_add_int(out, ",\"args\":{\"sort_index\":", index);
    buffer_add_text(out, "}}");
    buffer_free(label);
}

static void add_part(struct buffer *label, const char *text, int64_t number) {
    if (text)
        buffer_printf(label, "%s%s", label->size ? " " : "", text);
    if (number != UNKNOWN)
        export_add_int(label, label->size ? " " : "", number);
}

static int64_t pid_of(struct exporter *exporter, const struct lane *lane) {
    int64_t *pid = map_put(&exporter->pids, (int64_t)lane->process << 32 | lane->device);
    if (*pid)
        return *pid;
    *pid = (int64_t)exporter->pids.count;
    const struct process *process = trace_process(exporter->trace, lane->process);
    struct buffer label = {0};
    if (process_rank(exporter->trace, lane->process) != UNKNOWN)
        add_part(&label, "rank", process->rank);
    add_part(&label, process->name ? process->name : "process", process->pid);
    if (lane->device) {
        const struct device *device = trace_device(exporter->trace, lane->device);
        add_part(&label, "GPU", device->ordinal);
        add_part(&label, device->name, UNKNOWN);
    }
    add_label(exporter->out, "process_name", "process_sort_index", &label, (struct place){*pid, 0},
              *pid);
    return *pid;
}

static void describe_row(struct exporter *exporter, uint32_t lane_id, struct place place) {
    static const char *const titles[LANE_KIND_COUNT] = {
        [LANE_STATES] = "CPU",         [LANE_RANGES] = "ranges",    [LANE_API] = "CUDA API",
        [LANE_OS_CALLS] = "OS calls",  [LANE_SAMPLES] = "samples",  [LANE_OVERHEAD] = "overhead",
        [LANE_STREAM_SYNC] = "events", [LANE_PROJECTED] = "ranges", [LANE_CODE] = "Python"};
    const struct lane *lane = trace_lane(exporter->trace, lane_id);
    struct buffer label = {0};
    if (lane->thread) {
        const struct thread *thread = trace_thread(exporter->trace, lane->thread);
        add_part(&label, thread->name ? thread->name : "thread", thread->tid);
    }
    if (lane->stream != UNKNOWN)
        add_part(&label, "stream", lane->stream);
    add_part(&label, lane->name, UNKNOWN);
    add_part(&label, lane->kind == LANE_SPANS && !lane->name ? "spans" : titles[lane->kind],
             UNKNOWN);
    add_label(exporter->out, "thread_name", "thread_sort_index", &label, place, place.tid);
    begin_record(exporter->out, "cuview_lane", &lane_table, lane_id, lane, place);
    if (lane->stream_kind != STREAM_UNKNOWN)
        export_add_int(exporter->out, ",\"stream_kind\":", lane->stream_kind);
    buffer_add_text(exporter->out, "}}");
}

/* Tids are track ids past the pids, since a viewer takes tid = pid for the main thread. */
static int64_t tid_of(const struct exporter *exporter, uint32_t track) {
    return (int64_t)trace_counts(exporter->trace)->lanes + track;
}

/* Ranges share the first row in which they nest. Other events keep to their tracks. */
static uint32_t track_for(struct exporter *exporter, const struct lane *lane,
                          const struct event *event) {
    if (lane->kind != LANE_RANGES && lane->kind != LANE_SPANS && lane->kind != LANE_PROJECTED)
        return event->track;
    for (uint32_t index = 0;; index++) {
        array_extend(&exporter->rows, (size_t)index + 1);
        struct row *row = &exporter->rows.items[index];
        while (row->open_ends.count > 0 && *array_last(&row->open_ends) <= event->start_ns)
            row->open_ends.count--;
        if (row->open_ends.count == 0 || event->end_ns <= *array_last(&row->open_ends) ||
            index + 1 >= lane->track_count) {
            array_push(&row->open_ends, event->end_ns);
            return lane->first_track + index;
        }
    }
}

static const char *category_of(const struct event_type *type) {
    switch (type->kind) {
    case EVENT_MEMCPY:
        return "gpu_memcpy";
    case EVENT_MEMSET:
        return "gpu_memset";
    case EVENT_API:
        return type->style == API_DRIVER ? "cuda_driver" : "cuda_runtime";
    case EVENT_RANGE:
        return type->style == RANGE_OPERATOR ? "cpu_op" : "user_annotation";
    case EVENT_PROJECTION:
        return "gpu_user_annotation";
    default:
        return event_kind_name(type->kind);
    }
}

static void add_known(struct buffer *out, const char *before, int64_t value) {
    if (value != UNKNOWN)
        export_add_int(out, before, value);
}

static void add_triple(struct buffer *out, const char *before, const int64_t triple[3]) {
    if (triple[0] == UNKNOWN || triple[1] == UNKNOWN || triple[2] == UNKNOWN)
        return;
    for (int axis = 0; axis < 3; axis++)
        export_add_int(out, axis ? "," : before, triple[axis]);
    buffer_add_char(out, ']');
}

/* As further members of an object that already has one. */
static void add_attributes(struct exporter *exporter, const struct event *event) {
    struct buffer *out = exporter->out;
    size_t count;
    const struct attribute *attributes = trace_attributes(exporter->trace, event->id, &count);
    for (size_t i = 0; i < count; i++) {
        char *key = xasprintf(EXPORTED_ATTRIBUTE_PREFIX "%s", attributes[i].name);
        export_add_string(out, ",", key);
        free(key);
        if (attributes[i].kind == ATTRIBUTE_TEXT)
            export_add_string(out, ":", attributes[i].text);
        else if (attributes[i].kind == ATTRIBUTE_INTEGER)
            export_add_int(out, ":", attributes[i].integer);
        else
            export_add_real(out, ":", attributes[i].real);
    }
}

static void add_arguments(struct exporter *exporter, const struct lane *lane,
                          const struct event *event, const struct event_type *type) {
    struct buffer *out = exporter->out;
    const struct launch_shape *shape = &type->shape;
    bool moves_bytes =
        type->kind == EVENT_MEMCPY || type->kind == EVENT_MEMSET || type->kind == EVENT_RANGE;
    export_add_int(out, ",\"args\":{\"type\":", event->type);
    add_known(out, ",\"correlation\":", event->correlation);
    add_known(out, moves_bytes ? ",\"bytes\":" : ",\"value\":", event->value);
    if (lane->device)
        add_known(out, ",\"device\":", trace_device(exporter->trace, lane->device)->ordinal);
    add_known(out, ",\"stream\":", lane->stream);
    add_triple(out, ",\"grid\":[", shape->grid);
    add_triple(out, ",\"block\":[", shape->block);
    add_known(out, ",\"registers per thread\":", shape->registers);
    int64_t shared;
    if (shape->static_shared_bytes >= 0 && shape->dynamic_shared_bytes >= 0 &&
        !__builtin_add_overflow(shape->static_shared_bytes, shape->dynamic_shared_bytes, &shared))
        export_add_int(out, ",\"shared memory\":", shared);
    if (type->domain)
        export_add_string(out, ",\"domain\":", type->domain);
    if (type->location)
        export_add_string(out, ",\"location\":", type->location);
    if (trace_stack(exporter->trace, event->id))
        export_add_int(out, ",\"stack\":", trace_stack(exporter->trace, event->id));
    add_attributes(exporter, event);
    buffer_add_text(out, "}}");
}

static void add_flow_end(struct buffer *out, char phase, struct place place, int64_t time_ns,
                         int64_t id) {
    begin_event(out, phase, "ac2g", place);
    export_add_thousandths(out, ",\"cat\":\"ac2g\",\"ts\":", time_ns);
    export_add_int(out, ",\"id\":", id);
    buffer_add_text(out, phase == 'f' ? ",\"bp\":\"e\"}" : "}");
}

/* A flow joins two events, so a graph launch starts one for each of its kernels. */
static void add_flow(struct exporter *exporter, const struct event *work, struct place place) {
    struct event call;
    if (!trace_event(exporter->trace, work->link, &call))
        return;
    struct place origin = {pid_of(exporter, trace_lane_of(exporter->trace, &call)),
                           tid_of(exporter, call.track)};
    add_flow_end(exporter->out, 's', origin, call.start_ns, work->id);
    add_flow_end(exporter->out, 'f', place, work->start_ns, work->id);
}

/* A viewer takes each argument of a counter for a series, so its attributes go before it. */
static void add_level(struct exporter *exporter, const struct event *event,
                      const struct event_type *type, struct place place) {
    struct buffer *out = exporter->out;
    if (event->value == UNKNOWN)
        return;
    if (trace_attribute_set(exporter->trace, event->id)) {
        begin_event(out, 'M', "cuview_level", place);
        export_add_int(out, ",\"args\":{\"id\":", event->id);
        add_attributes(exporter, event);
        buffer_add_text(out, "}}");
    }
    begin_event(out, 'C', type->name, place);
    export_add_thousandths(out, ",\"ts\":", event->start_ns);
    export_add_string(out, ",\"args\":{", type->domain ? type->domain : "value");
    export_add_thousandths(out, ":", event->value);
    buffer_add_text(out, "}}");
}

static void add_event(struct exporter *exporter, const struct lane *lane, const struct event *event,
                      struct place place) {
    struct buffer *out = exporter->out;
    const struct event_type *type = trace_type(exporter->trace, event->type);
    if (lane->kind == LANE_COUNTER) {
        add_level(exporter, event, type, place);
        return;
    }
    if (!exporter->described_types[event->type])
        add_record(out, "cuview_type", &type_table, event->type, type, place);
    exporter->described_types[event->type] = true;
    bool is_instant = event->end_ns == event->start_ns &&
                      (type->kind == EVENT_MARK || type->kind == EVENT_SAMPLE);
    begin_event(out, is_instant ? 'i' : 'X', type->name, place);
    export_add_string(out, ",\"cat\":", category_of(type));
    export_add_thousandths(out, ",\"ts\":", event->start_ns);
    if (is_instant)
        buffer_add_text(out, ",\"s\":\"t\"");
    else
        export_add_thousandths(out, ",\"dur\":", event_duration(event));
    add_arguments(exporter, lane, event, type);
    if (lane->kind == LANE_STREAM)
        add_flow(exporter, event, place);
}

static bool keep_up(struct exporter *exporter) {
    return exporter->out->size < FLUSH_BYTES ||
           (export_output_flush(&exporter->output, exporter->error) &&
            progress_step(exporter->progress, "exporting", exporter->done,
                          trace_counts(exporter->trace)->events, exporter->error));
}

static int compare_outer_first(const void *left, const void *right) {
    const struct event *a = left, *b = right;
    return a->end_ns != b->end_ns ? compare_i64(b->end_ns, a->end_ns) : compare_i64(a->id, b->id);
}

/* Writes events that start together. Their order is all that says which encloses which. */
static void add_batch(struct exporter *exporter, uint32_t lane_id, struct event_list *batch) {
    const struct lane *lane = trace_lane(exporter->trace, lane_id);
    array_sort(batch, compare_outer_first);
    array_for_each (event, batch) {
        uint32_t track = track_for(exporter, lane, event);
        struct place place = {pid_of(exporter, lane), tid_of(exporter, track)};
        if (!exporter->described_tracks[track])
            describe_row(exporter, lane_id, place);
        exporter->described_tracks[track] = true;
        add_event(exporter, lane, event, place);
    }
    exporter->done += (int64_t)batch->count;
    batch->count = 0;
}

static bool add_lane(struct exporter *exporter, uint32_t lane_id) {
    struct scan_filter filter = scan_everything();
    filter.lane = lane_id;
    struct scan *scan = scan_open(exporter->trace, &filter, SCAN_BY_TIME);
    struct event_list batch = {0};
    bool ok = true;
    array_for_each (row, &exporter->rows)
        row->open_ends.count = 0;
    for (const struct event *next; ok && (next = scan_next(scan));) {
        struct event event = *next;
        if (batch.count == TRACE_MAX_DEPTH ||
            (batch.count > 0 && batch.items[0].start_ns != event.start_ns))
            add_batch(exporter, lane_id, &batch);
        array_push(&batch, event);
        ok = keep_up(exporter);
    }
    add_batch(exporter, lane_id, &batch);
    array_free(&batch);
    scan_close(scan);
    return ok;
}

static void add_head(struct exporter *exporter) {
    struct buffer *out = exporter->out;
    const struct trace *trace = exporter->trace;
    const struct trace_counts *counts = trace_counts(trace);
    struct place nowhere = {1, 0};
    buffer_add_text(out, "{\"displayTimeUnit\":\"ns\"");
    add_known(out, ",\"baseTimeNanoseconds\":", trace_run(trace)->start_utc_ns);
    buffer_add_text(out, ",\"traceEvents\":[");
    size_t first_comma = out->size;
    add_record(out, "cuview_run", &run_table, 1, trace_run(trace), nowhere);
    out->data[first_comma] = ' ';
    for (uint32_t id = 1; id <= counts->processes; id++)
        add_record(out, "cuview_process", &process_table, id, trace_process(trace, id), nowhere);
    for (uint32_t id = 1; id <= counts->threads; id++)
        add_record(out, "cuview_thread", &thread_table, id, trace_thread(trace, id), nowhere);
    for (uint32_t id = 1; id <= counts->devices; id++)
        add_record(out, "cuview_device", &device_table, id, trace_device(trace, id), nowhere);
    for (uint32_t id = 1; id <= counts->notes; id++)
        add_note(out, id, trace_note(trace, id), nowhere);
}

/* An event's argument "stack" is the id of one of these. */
static bool add_frames(struct exporter *exporter) {
    bool ok = true;
    for (uint32_t id = 1; ok && id <= trace_counts(exporter->trace)->frames; id++) {
        add_record(exporter->out, "cuview_frame", &frame_table, id,
                   trace_frame(exporter->trace, id), (struct place){1, 0});
        ok = keep_up(exporter);
    }
    return ok;
}

static bool add_graph_edges(struct exporter *exporter) {
    size_t count;
    const struct graph_edge *edges = trace_graph_edges(exporter->trace, &count);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        add_record(exporter->out, "cuview_graph_edge", &graph_edge_table, (int64_t)i + 1, &edges[i],
                   (struct place){1, 0});
        ok = keep_up(exporter);
    }
    return ok;
}

bool export_chrome(struct trace *trace, int fd, bool gzip, const struct progress *progress,
                   struct error *error) {
    if (trace_run(trace)->has_no_timeline)
        return fail(error, "it has durations but no start times, so there is no timeline to "
                           "export; `cuview stats --format csv` gives its tables");
    struct exporter exporter = {.trace = trace, .progress = progress, .error = error};
    if (!export_output_open(&exporter.output, fd, gzip, error))
        return false;
    exporter.out = &exporter.output.text;
    exporter.described_types = xcalloc((size_t)trace_counts(trace)->types + 1, sizeof(bool));
    exporter.described_tracks = xcalloc((size_t)trace_counts(trace)->tracks + 1, sizeof(bool));
    add_head(&exporter);
    bool ok = add_frames(&exporter) && add_graph_edges(&exporter);
    for (uint32_t id = 1; ok && id <= trace_counts(trace)->lanes; id++)
        ok = trace_lane(trace, id)->kind == LANE_GPU_BUSY || add_lane(&exporter, id);
    /* An export that failed must not look whole to the reader of a pipe. */
    ok = ok && trace_ok(trace, error);
    buffer_add_text(exporter.out, ok ? "\n]}\n" : "");
    ok = export_output_close(&exporter.output, error) && ok;
    array_for_each (row, &exporter.rows)
        array_free(&row->open_ends);
    array_free(&exporter.rows);
    map_free(&exporter.pids);
    free(exporter.described_types);
    free(exporter.described_tracks);
    return ok;
}
