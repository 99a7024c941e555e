/* writer_finish: settles the run's clock, and writes the file table by table. */
#include "trace/write/writer.h"

#include "base/units.h"
#include "trace/dependency.h"
#include "trace/read/open.h"
#include "trace/schema.h"
#include "trace/sqlite/read_pages.h"
#include "trace/views.h"
#include "trace/write/attributes.h"
#include "trace/write/lanes.h"

#include <string.h>

/* Large pages make few reads; small ones keep a small file small. */
enum {
    MOST_EVENTS_FOR_SMALL_PAGES = 100000
};

struct file_job {
    struct writer *writer;
    struct database *database;
    ARRAY(uint32_t) names;        /* the table `name`, as ids of the writer's texts */
    ARRAY(uint32_t) name_of_text; /* the inverse; 0 for a text that is in no row yet */
};

static bool is_stored_time(int64_t ns) {
    return ns > -TRACE_MAX_TIME && ns < TRACE_MAX_TIME;
}

static int64_t since_origin(const struct writer *writer, int64_t ns) {
    int64_t since;
    bool overflows = __builtin_sub_overflow(ns, writer->origin_ns, &since);
    return ns == UNKNOWN || overflows || !is_stored_time(since) ? UNKNOWN : since;
}

static void settle_clock(struct writer *writer) {
    if (writer->origin_ns == UNKNOWN)
        writer->origin_ns = writer->event_count ? writer->first_ns : 0;
    if (!writer->event_count)
        writer->first_ns = writer->last_ns = writer->origin_ns;
    if (since_origin(writer, writer->first_ns) == UNKNOWN ||
        since_origin(writer, writer->last_ns) == UNKNOWN ||
        !is_stored_time(writer->last_ns - writer->first_ns))
        error_set(&writer->error, "its events span more than the limit of 73 years");
    if (writer->run.wall_ns < 0 || !is_stored_time(writer->run.wall_ns)) {
        writer->run.wall_ns = max_i64(0, since_origin(writer, writer->last_ns));
        writer->run.wall_is_guessed = true;
    }
    array_for_each (process, &writer->processes) {
        process->start_ns = since_origin(writer, process->start_ns);
        process->end_ns = since_origin(writer, process->end_ns);
    }
    array_for_each (note, &writer->notes) {
        note->lack.start_ns = since_origin(writer, note->lack.start_ns);
        note->lack.end_ns = since_origin(writer, note->lack.end_ns);
    }
    if (writer->impossible_count)
        writer_lack(writer, NOTE_EVENTS_LEFT_OUT, lack_of(writer->impossible_count),
                    "%s %s left out: impossible start or end time.",
                    units_count(writer->impossible_count).text,
                    writer->impossible_count == 1 ? "event was" : "events were");
}

static uint32_t name_id(struct file_job *job, const char *text) {
    uint32_t id = intern_text(&job->writer->texts, text);
    array_extend(&job->name_of_text, (size_t)id + 1);
    if (!job->name_of_text.items[id]) {
        array_push(&job->names, id);
        job->name_of_text.items[id] = (uint32_t)job->names.count;
    }
    return job->name_of_text.items[id];
}

static void bind_field(struct file_job *job, sqlite3_stmt *insert, int index, enum field_kind kind,
                       const void *member) {
    const char *text =
        kind == FIELD_TEXT || kind == FIELD_NAME ? *(const char *const *)member : NULL;
    switch (kind) {
    case FIELD_INT:
        database_bind_int(insert, index, *(const int64_t *)member);
        break;
    case FIELD_TIME:
        database_bind_int(insert, index,
                          is_stored_time(*(const int64_t *)member) ? *(const int64_t *)member
                                                                   : UNKNOWN);
        break;
    case FIELD_ID:
        database_bind_int(insert, index,
                          *(const uint32_t *)member ? *(const uint32_t *)member : UNKNOWN);
        break;
    case FIELD_ENUM:
        sqlite3_bind_int64(insert, index, *(const uint32_t *)member);
        break;
    case FIELD_FLAG:
        sqlite3_bind_int(insert, index, *(const bool *)member);
        break;
    case FIELD_REAL:
        sqlite3_bind_double(insert, index, *(const double *)member);
        break;
    case FIELD_TEXT:
        sqlite3_bind_text(insert, index, text, -1, SQLITE_STATIC);
        break;
    case FIELD_NAME:
        database_bind_int(insert, index, text ? name_id(job, text) : UNKNOWN);
        break;
    }
}

static sqlite3_stmt *prepare_insert(struct file_job *job, const struct record_table *table) {
    struct buffer sql = {0};
    buffer_printf(&sql, "INSERT INTO %s VALUES (NULL", table->name);
    buffer_repeat(&sql, ",?", (int)table->field_count);
    buffer_add_char(&sql, ')');
    sqlite3_stmt *insert = database_prepare(job->database, sql.data, &job->writer->error);
    buffer_free(&sql);
    return insert;
}

static void insert_record(struct file_job *job, sqlite3_stmt *insert,
                          const struct record_table *table, const void *record) {
    for (size_t i = 0; i < table->field_count; i++)
        bind_field(job, insert, (int)i + 1, table->fields[i].kind,
                   (const char *)record + table->fields[i].offset);
    database_step(job->database, insert, &job->writer->error);
}

static void insert_records(struct file_job *job, const struct record_table *table,
                           const void *records, size_t count) {
    sqlite3_stmt *insert = prepare_insert(job, table);
    for (size_t i = 0; i < count && !job->writer->error.message; i++)
        insert_record(job, insert, table, (const char *)records + i * table->record_size);
    sqlite3_finalize(insert);
}

static void insert_types(struct file_job *job) {
    struct writer *writer = job->writer;
    sqlite3_stmt *insert = prepare_insert(job, &type_table);
    for (uint32_t id = 1; id <= interner_count(&writer->type_keys) && !writer->error.message;
         id++) {
        struct event_type type = writer_get_type(writer, id);
        insert_record(job, insert, &type_table, &type);
    }
    sqlite3_finalize(insert);
}

static void insert_stacks(struct file_job *job) {
    struct writer *writer = job->writer;
    sqlite3_stmt *insert = prepare_insert(job, &frame_table);
    for (uint32_t id = 1; id <= interner_count(&writer->frames) && !writer->error.message; id++)
        insert_record(job, insert, &frame_table, writer_get_frame(writer, id));
    sqlite3_finalize(insert);
    id_column_insert(&writer->stack_ids, job->database, "event_stack", &writer->error);
}

static void insert_attributes(struct file_job *job) {
    struct writer *writer = job->writer;
    attribute_store_insert(writer->attributes, job->database, &writer->error);
    id_column_insert(&writer->attribute_ids, job->database, "event_attribute", &writer->error);
}

static void insert_names(struct file_job *job) {
    struct error *error = &job->writer->error;
    sqlite3_stmt *insert =
        database_prepare(job->database, "INSERT INTO name VALUES (NULL,?)", error);
    for (size_t i = 0; i < job->names.count && !error->message; i++) {
        const char *text = interner_key(&job->writer->texts, job->names.items[i]);
        sqlite3_bind_text(insert, 1, text, -1, SQLITE_STATIC);
        database_step(job->database, insert, error);
    }
    sqlite3_finalize(insert);
}

static void insert_note_codes(struct file_job *job) {
    struct writer *writer = job->writer;
    sqlite3_stmt *insert = database_prepare(
        job->database, "INSERT INTO note_code VALUES (NULL,?,?,?,?,?)", &writer->error);
    for (size_t i = 0; i < writer->notes.count && !writer->error.message; i++) {
        const struct note *note = &writer->notes.items[i];
        const int64_t values[] = {note->code, note->lack.count, note->lack.rank,
                                  note->lack.start_ns, note->lack.end_ns};
        for (size_t column = 0; column < COUNT_OF(values); column++)
            database_bind_int(insert, (int)column + 1, values[column]);
        database_step(job->database, insert, &writer->error);
    }
    sqlite3_finalize(insert);
}

/* The legacy default stream is marked in the table `lane`, which every format has. */
static bool needs_kind_row(const struct lane *lane) {
    return lane->stream_kind != STREAM_UNKNOWN && !lane->is_default_stream;
}

static bool has_dependencies(const struct writer *writer) {
    array_for_each (lane, &writer->lanes)
        if (lane->event_count && needs_kind_row(lane))
            return true;
    return writer->graph_edges.count > 0;
}

static void insert_stream_kinds(struct file_job *job, const struct written_lanes *written) {
    struct error *error = &job->writer->error;
    sqlite3_stmt *insert =
        database_prepare(job->database, "INSERT INTO stream_kind VALUES (?,?)", error);
    for (size_t i = 0; i < written->lanes.count && !error->message; i++) {
        if (!needs_kind_row(&written->lanes.items[i]))
            continue;
        sqlite3_bind_int64(insert, 1, (int64_t)i + 1);
        sqlite3_bind_int(insert, 2, (int)written->lanes.items[i].stream_kind);
        database_step(job->database, insert, error);
    }
    sqlite3_finalize(insert);
}

static void insert_graph_edges(struct file_job *job) {
    struct writer *writer = job->writer;
    array_sort(&writer->graph_edges, graph_edge_compare);
    struct graph_edge *edges = writer->graph_edges.items;
    size_t kept = 0;
    for (size_t i = 0; i < writer->graph_edges.count; i++)
        if (!kept || graph_edge_compare(&edges[kept - 1], &edges[i]) != 0)
            edges[kept++] = edges[i];
    insert_records(job, &graph_edge_table, edges, kept);
}

static int by_type_and_launch(const void *a, const void *b) {
    const struct metric *x = a, *y = b;
    if (x->type != y->type)
        return compare_i64(x->type, y->type);
    return x->launch != y->launch ? compare_i64(x->launch, y->launch) : strcmp(x->name, y->name);
}

static void insert_descriptions(struct file_job *job, const struct written_lanes *written) {
    struct writer *writer = job->writer;
    array_sort(&writer->metrics, by_type_and_launch);
    insert_records(job, &run_table, &writer->run, 1);
    insert_records(job, &process_table, writer->processes.items, writer->processes.count);
    insert_records(job, &thread_table, writer->threads.items, writer->threads.count);
    insert_records(job, &device_table, writer->devices.items, writer->devices.count);
    insert_records(job, &lane_table, written->lanes.items, written->lanes.count);
    insert_records(job, &track_table, written->tracks.items, written->tracks.count);
    insert_records(job, &note_table, writer->notes.items, writer->notes.count);
    insert_note_codes(job);
    insert_types(job);
    insert_records(job, &metric_table, writer->metrics.items, writer->metrics.count);
    if (interner_count(&writer->frames))
        insert_stacks(job);
    if (has_dependencies(writer)) {
        insert_stream_kinds(job, written);
        insert_graph_edges(job);
    }
    insert_names(job);
}

static bool has_code_lane(const struct writer *writer) {
    array_for_each (lane, &writer->lanes)
        if (lane->kind == LANE_CODE)
            return true;
    return false;
}

/* The lowest that holds what the run has, so that older releases open all that they can. */
static int format_needed(const struct writer *writer) {
    if (interner_count(&writer->frames) || has_code_lane(writer))
        return FORMAT_STACKS;
    if (has_dependencies(writer))
        return FORMAT_DEPENDENCIES;
    return writer->has_event_with_attributes ? FORMAT_ATTRIBUTES : FORMAT_FIRST;
}

static bool create_tables(struct writer *writer, int fd, struct table_place *events) {
    struct error *error = &writer->error;
    struct database *database = database_open(fd, DATABASE_WRITE, error);
    char *start = xasprintf("PRAGMA page_size = %d; PRAGMA auto_vacuum = NONE; BEGIN",
                            writer->event_count > MOST_EVENTS_FOR_SMALL_PAGES ? 32768 : 4096);
    bool ok = database && database_run(database, start, error) &&
              schema_create(database, format_needed(writer), error) &&
              views_create(database, format_needed(writer), VIEWS_IN_FILE, error) &&
              database_run(database, "COMMIT", error) &&
              pages_find_table(database, "event", events, error);
    database_close(database);
    free(start);
    return ok;
}

static void fill_other_tables(struct writer *writer, int fd, struct rows *rows,
                              const struct written_lanes *written) {
    struct error *error = &writer->error;
    struct file_job job = {.writer = writer, .database = database_open(fd, DATABASE_WRITE, error)};
    if (job.database && database_run(job.database, "BEGIN", error)) {
        rows_insert_index(rows, job.database);
        if (writer->has_event_with_attributes)
            insert_attributes(&job);
        insert_descriptions(&job, written);
        database_run(job.database, "COMMIT", error);
    }
    array_free(&job.names);
    array_free(&job.name_of_text);
    database_close(job.database);
}

static void write_file(struct writer *writer, int fd, const struct progress *progress) {
    struct table_place events;
    if (!create_tables(writer, fd, &events))
        return;
    struct rows *rows = rows_new(writer, fd, &events);
    struct written_lanes written = {0};
    lanes_write(writer, rows, progress, &written);
    rows_end_events(rows);
    if (!writer->error.message)
        fill_other_tables(writer, fd, rows, &written);
    rows_free(rows);
    array_free(&written.lanes);
    array_free(&written.tracks);
}

struct trace *writer_finish(struct writer *writer, int fd, const struct progress *progress,
                            struct error *error) {
    writer_end_intake(writer);
    settle_clock(writer);
    if (writer->has_too_many_frames)
        writer_note(writer, NOTE_WARNING,
                    "Some call stacks lack their inner frames: the run has more than the limit of "
                    "%s distinct ones.",
                    units_count(TRACE_MAX_FRAMES).text);
    if (writer_ok(writer, error))
        write_file(writer, fd, progress);
    /* The analysis that follows needs their room. */
    interner_free(&writer->type_keys);
    interner_free(&writer->texts);
    return writer_ok(writer, error) ? trace_open_in_mode(fd, DATABASE_WRITE, error) : NULL;
}
