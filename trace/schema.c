/* Defines each table with the format that brought it, and creates and checks them. */
#include "trace/schema.h"

#include <inttypes.h>
#include <string.h>

#define FIELD_AS(type, member, column, kind)                                                       \
    { column, kind, offsetof(struct type, member), 0 }
#define FIELD(type, member, kind) FIELD_AS(type, member, #member, kind)
#define ENUM_FIELD(type, member, limit)                                                            \
    { #member, FIELD_ENUM, offsetof(struct type, member), limit }
#define RECORD_TABLE(name, type, fields, since)                                                    \
    { name, fields, COUNT_OF(fields), sizeof(struct type), since }

static const struct field run_fields[] = {
    FIELD(run_info, tool, FIELD_TEXT),
    FIELD(run_info, tool_version, FIELD_TEXT),
    FIELD(run_info, options, FIELD_TEXT),
    FIELD(run_info, command, FIELD_TEXT),
    FIELD(run_info, driver, FIELD_TEXT),
    FIELD(run_info, cpu_source, FIELD_TEXT),
    FIELD(run_info, start_utc_ns, FIELD_INT),
    FIELD(run_info, wall_ns, FIELD_TIME),
    FIELD(run_info, exit_status, FIELD_INT),
    FIELD(run_info, dropped_records, FIELD_INT),
    ENUM_FIELD(run_info, state, RUN_LIVE + 1),
    FIELD(run_info, wall_is_guessed, FIELD_FLAG),
    FIELD(run_info, has_no_timeline, FIELD_FLAG),
};

static const struct field process_fields[] = {
    FIELD(process, pid, FIELD_INT),       FIELD(process, rank, FIELD_INT),
    FIELD(process, name, FIELD_TEXT),     FIELD(process, host, FIELD_TEXT),
    FIELD(process, start_ns, FIELD_TIME), FIELD(process, end_ns, FIELD_TIME),
};

static const struct field thread_fields[] = {
    FIELD(thread, process, FIELD_ID),     FIELD(thread, tid, FIELD_INT),
    FIELD(thread, name, FIELD_TEXT),      FIELD(thread, user_ns, FIELD_TIME),
    FIELD(thread, system_ns, FIELD_TIME), FIELD(thread, is_helper, FIELD_FLAG),
};

static const struct field device_fields[] = {
    FIELD(device, ordinal, FIELD_INT),
    FIELD(device, name, FIELD_TEXT),
    FIELD(device, uuid, FIELD_TEXT),
    FIELD(device, host, FIELD_TEXT),
    FIELD(device, compute_major, FIELD_INT),
    FIELD(device, compute_minor, FIELD_INT),
    FIELD(device, multiprocessors, FIELD_INT),
    FIELD(device, warp_size, FIELD_INT),
    FIELD(device, max_threads_per_block, FIELD_INT),
    FIELD(device, max_warps_per_sm, FIELD_INT),
    FIELD(device, max_blocks_per_sm, FIELD_INT),
    FIELD(device, registers_per_block, FIELD_INT),
    FIELD(device, registers_per_sm, FIELD_INT),
    FIELD(device, shared_per_block, FIELD_INT),
    FIELD(device, shared_per_block_opt_in, FIELD_INT),
    FIELD(device, shared_per_sm, FIELD_INT),
    FIELD(device, shared_reserved_per_block, FIELD_INT),
    FIELD(device, memory_bytes, FIELD_INT),
    FIELD(device, memory_bytes_per_second, FIELD_INT),
    FIELD(device, clock_hz, FIELD_INT),
};

static const struct field lane_fields[] = {
    ENUM_FIELD(lane, kind, LANE_KIND_COUNT), FIELD(lane, process, FIELD_ID),
    FIELD(lane, thread, FIELD_ID),           FIELD(lane, device, FIELD_ID),
    FIELD(lane, context, FIELD_INT),         FIELD(lane, stream, FIELD_INT),
    FIELD(lane, name, FIELD_TEXT),           FIELD(lane, is_default_stream, FIELD_FLAG),
    FIELD(lane, least_lag_ns, FIELD_TIME),   FIELD(lane, most_lag_ns, FIELD_TIME),
};

static const struct field track_fields[] = {
    FIELD(track, lane, FIELD_ID),       ENUM_FIELD(track, depth, TRACE_MAX_DEPTH),
    FIELD(track, first_id, FIELD_INT),  FIELD(track, count, FIELD_INT),
    FIELD(track, start_ns, FIELD_TIME), FIELD(track, end_ns, FIELD_TIME),
    FIELD(track, busy_ns, FIELD_INT),   FIELD(track, peak, FIELD_INT),
};

static const struct field type_fields[] = {
    ENUM_FIELD(event_type, kind, EVENT_KIND_COUNT),
    ENUM_FIELD(event_type, style, EVENT_STYLE_COUNT),
    FIELD(event_type, name, FIELD_NAME),
    FIELD(event_type, mangled, FIELD_NAME),
    FIELD(event_type, domain, FIELD_NAME),
    FIELD(event_type, location, FIELD_NAME),
    FIELD_AS(event_type, shape.grid[0], "grid_x", FIELD_INT),
    FIELD_AS(event_type, shape.grid[1], "grid_y", FIELD_INT),
    FIELD_AS(event_type, shape.grid[2], "grid_z", FIELD_INT),
    FIELD_AS(event_type, shape.block[0], "block_x", FIELD_INT),
    FIELD_AS(event_type, shape.block[1], "block_y", FIELD_INT),
    FIELD_AS(event_type, shape.block[2], "block_z", FIELD_INT),
    FIELD_AS(event_type, shape.cluster[0], "cluster_x", FIELD_INT),
    FIELD_AS(event_type, shape.cluster[1], "cluster_y", FIELD_INT),
    FIELD_AS(event_type, shape.cluster[2], "cluster_z", FIELD_INT),
    FIELD_AS(event_type, shape.registers, "registers", FIELD_INT),
    FIELD_AS(event_type, shape.static_shared_bytes, "static_shared_bytes", FIELD_INT),
    FIELD_AS(event_type, shape.dynamic_shared_bytes, "dynamic_shared_bytes", FIELD_INT),
    FIELD_AS(event_type, shape.shared_executed_bytes, "shared_executed_bytes", FIELD_INT),
    FIELD_AS(event_type, shape.shared_opt_in, "shared_opt_in", FIELD_INT),
    FIELD_AS(event_type, shape.local_bytes, "local_bytes", FIELD_INT),
    FIELD(event_type, copy_kind, FIELD_INT),
    FIELD(event_type, source_memory, FIELD_INT),
    FIELD(event_type, dest_memory, FIELD_INT),
};

static const struct field note_fields[] = {
    ENUM_FIELD(note, level, NOTE_WARNING + 1),
    FIELD(note, text, FIELD_TEXT),
};

static const struct field lack_fields[] = {
    FIELD(lack, count, FIELD_INT),
    FIELD(lack, rank, FIELD_INT),
    FIELD(lack, start_ns, FIELD_TIME),
    FIELD(lack, end_ns, FIELD_TIME),
};

static const struct field metric_fields[] = {
    FIELD(metric, type, FIELD_ID),    FIELD(metric, launch, FIELD_INT),
    FIELD(metric, name, FIELD_NAME),  FIELD(metric, unit, FIELD_NAME),
    FIELD(metric, value, FIELD_REAL),
};

static const struct field frame_fields[] = {
    FIELD(frame, caller, FIELD_ID),     ENUM_FIELD(frame, kind, FRAME_KIND_COUNT),
    FIELD(frame, function, FIELD_NAME), FIELD(frame, file, FIELD_NAME),
    FIELD(frame, line, FIELD_INT),      FIELD(frame, module, FIELD_NAME),
};

static const struct field graph_edge_fields[] = {
    FIELD(graph_edge, process, FIELD_ID),
    FIELD_AS(graph_edge, from, "from_node", FIELD_INT),
    FIELD_AS(graph_edge, to, "to_node", FIELD_INT),
};

const struct record_table run_table = RECORD_TABLE("run", run_info, run_fields, 1);
const struct record_table process_table = RECORD_TABLE("process", process, process_fields, 1);
const struct record_table thread_table = RECORD_TABLE("thread", thread, thread_fields, 1);
const struct record_table device_table = RECORD_TABLE("device", device, device_fields, 1);
const struct record_table lane_table = RECORD_TABLE("lane", lane, lane_fields, 1);
const struct record_table track_table = RECORD_TABLE("track", track, track_fields, 1);
const struct record_table type_table = RECORD_TABLE("type", event_type, type_fields, 1);
const struct record_table note_table = RECORD_TABLE("note", note, note_fields, 1);
const struct record_table metric_table = RECORD_TABLE("metric", metric, metric_fields, 1);
const struct record_table frame_table = RECORD_TABLE("frame", frame, frame_fields, FORMAT_STACKS);
const struct record_table graph_edge_table =
    RECORD_TABLE("graph_edge", graph_edge, graph_edge_fields, FORMAT_DEPENDENCIES);
const struct record_table lack_columns = RECORD_TABLE("note_code", lack, lack_fields, 1);

static const struct record_table *const record_tables[] = {
    &run_table,  &process_table, &thread_table, &device_table, &lane_table,       &track_table,
    &note_table, &type_table,    &metric_table, &frame_table,  &graph_edge_table,
};

/* A released definition never changes: add a table beside it, with a new format as its `since`. */
static const struct definition {
    const char *name;
    int since;
    const char *sql;  /* NULL for a record table */
    bool is_optional; /* a file is read rightly without it, so it needed no new format */
} other_definitions[] = {
    {"name", 1, "CREATE TABLE name(id INTEGER PRIMARY KEY, text TEXT)"},
    {"derived", 1, "CREATE TABLE derived(name TEXT PRIMARY KEY, version INTEGER, bytes BLOB)"},
    {"chunk", 1,
     "CREATE TABLE chunk(id INTEGER PRIMARY KEY, track INTEGER, start_ns INTEGER, "
     "reach_ns INTEGER, least_correlation INTEGER, most_correlation INTEGER, types BLOB)"},
    {"chunk_by_time", 1, "CREATE INDEX chunk_by_time ON chunk(track, reach_ns)"},
    {"tile", 1,
     "CREATE TABLE tile(id INTEGER PRIMARY KEY, track INTEGER, level INTEGER, number INTEGER, "
     "buckets BLOB)"},
    {"tile_by_place", 1, "CREATE INDEX tile_by_place ON tile(track, level, number)"},
    {"event", 1,
     "CREATE TABLE event(id INTEGER PRIMARY KEY, track INTEGER, start_ns INTEGER, "
     "duration_ns INTEGER, type INTEGER, correlation INTEGER, link INTEGER, value INTEGER)"},
    {"note_code", 1,
     "CREATE TABLE note_code(id INTEGER PRIMARY KEY, code INTEGER, count INTEGER, rank INTEGER, "
     "start_ns INTEGER, end_ns INTEGER)",
     .is_optional = true},
    {"attribute_set", FORMAT_ATTRIBUTES,
     "CREATE TABLE attribute_set(id INTEGER, position INTEGER, name TEXT, value, "
     "PRIMARY KEY(id, position)) WITHOUT ROWID"},
    {"event_attribute", FORMAT_ATTRIBUTES,
     "CREATE TABLE event_attribute(id INTEGER PRIMARY KEY, digits INTEGER, ids TEXT)"},
    {"event_stack", FORMAT_STACKS,
     "CREATE TABLE event_stack(id INTEGER PRIMARY KEY, digits INTEGER, ids TEXT)"},
    {"stream_kind", FORMAT_DEPENDENCIES,
     "CREATE TABLE stream_kind(lane INTEGER PRIMARY KEY, kind INTEGER)"},
};

enum {
    DEFINITION_COUNT = COUNT_OF(record_tables) + COUNT_OF(other_definitions)
};
_Static_assert(DEFINITION_COUNT <= 64, "struct schema has a bit for each definition");

static struct definition definition_at(size_t index) {
    if (index >= COUNT_OF(record_tables))
        return other_definitions[index - COUNT_OF(record_tables)];
    return (struct definition){record_tables[index]->name, record_tables[index]->since};
}

/* The caller frees it. */
static char *definition_sql(size_t index) {
    if (index >= COUNT_OF(record_tables))
        return xstrdup(definition_at(index).sql);
    const struct record_table *table = record_tables[index];
    struct buffer sql = {0};
    buffer_printf(&sql, "CREATE TABLE %s(id INTEGER PRIMARY KEY", table->name);
    for (size_t i = 0; i < table->field_count; i++) {
        enum field_kind kind = table->fields[i].kind;
        const char *type = kind == FIELD_TEXT ? "TEXT" : kind == FIELD_REAL ? "REAL" : "INTEGER";
        buffer_printf(&sql, ", %s %s", table->fields[i].column, type);
    }
    buffer_add_char(&sql, ')');
    return buffer_take(&sql);
}

/* So that what was computed from rows does not outlast them when someone edits the file. */
static void add_triggers(struct buffer *sql) {
    static const char *const tables[] = {"event", "type", "name"}, *const edits[] = {"DELETE",
                                                                                     "UPDATE"};
    for (size_t table = 0; table < COUNT_OF(tables); table++)
        for (size_t edit = 0; edit < COUNT_OF(edits); edit++)
            buffer_printf(
                sql, "CREATE TRIGGER after_%s_%s AFTER %s ON %s BEGIN DELETE FROM derived; END;",
                tables[table], edits[edit], edits[edit], tables[table]);
}

bool schema_create(struct database *database, int format, struct error *error) {
    struct buffer sql = {0};
    buffer_printf(&sql, "PRAGMA application_id = %d; PRAGMA user_version = %d;",
                  FORMAT_APPLICATION_ID, format);
    for (size_t i = 0; i < DEFINITION_COUNT; i++) {
        if (definition_at(i).since > format)
            continue;
        char *statement = definition_sql(i);
        buffer_printf(&sql, "%s;", statement);
        free(statement);
    }
    add_triggers(&sql);
    bool ok = database_run(database, sql.data, error);
    buffer_free(&sql);
    return ok;
}

static bool read_format(struct database *database, int *format, struct error *error) {
    int64_t application, version;
    if (!database_pragma(database, "application_id", &application, error) ||
        !database_pragma(database, "user_version", &version, error))
        return false;
    if (application != FORMAT_APPLICATION_ID || version < FORMAT_FIRST)
        return fail(error, "not a cuview file");
    if (version > FORMAT_NEWEST)
        return fail(error,
                    "written by a newer cuview (format %" PRId64
                    "; this one reads up to %d); upgrade cuview",
                    version, FORMAT_NEWEST);
    *format = (int)version;
    return true;
}

static bool keep_definition(void *context, sqlite3_value **values) {
    const char *sql = (const char *)sqlite3_value_text(values[0]);
    if (sql)
        intern_text(context, sql);
    return true;
}

/* A table redefined with computed columns, or a lost index, could make any read endless. */
bool schema_check(struct database *database, struct schema *schema, struct error *error) {
    struct interner found = {0};
    *schema = (struct schema){0};
    bool ok =
        read_format(database, &schema->format, error) &&
        database_each_row(database, "sql", "FROM sqlite_schema", keep_definition, &found, error);
    for (size_t i = 0; ok && i < DEFINITION_COUNT; i++) {
        struct definition definition = definition_at(i);
        if (definition.since > schema->format)
            continue;
        char *expected = definition_sql(i);
        if (interner_find(&found, expected, strlen(expected)))
            schema->present |= UINT64_C(1) << i;
        else if (!definition.is_optional)
            ok =
                fail(error, "the file is damaged: '%s' is missing or was altered", definition.name);
        free(expected);
    }
    interner_free(&found);
    return ok;
}

bool schema_has_table(const struct schema *schema, const char *table) {
    for (size_t i = 0; i < DEFINITION_COUNT; i++)
        if (strcmp(definition_at(i).name, table) == 0)
            return schema->present >> i & 1;
    return false;
}

void schema_list_columns(const struct record_table *table, struct buffer *out) {
    for (size_t i = 0; i < table->field_count; i++)
        buffer_printf(out, ", %s", table->fields[i].column);
}
