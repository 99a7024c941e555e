/* Reads another tool's tables by column name, with their strings, also from a cut-off file. */
#include "importers/common/sqlite_tables.h"

#include "base/buffer.h"
#include "base/text.h"
#include "base/units.h"
#include "importers/common/cupti.h"
#include "importers/common/deferred_rows.h"
#include "trace/sqlite/plain_rows.h"

#include <assert.h>
#include <string.h>

enum {
    MAX_COLUMNS = 32,
    ROWS_PER_STEP = 8192
};

bool tables_fail_cut_off(const struct database *database, struct error *error) {
    return fail(error, "cut off: the last %s are missing, and no events can be read; copy it again",
                units_bytes(database_missing_bytes(database)).text);
}

bool tables_include(struct database *database, const char *table) {
    return sqlite3_table_column_metadata(database_sqlite(database), "main", table, NULL, NULL, NULL,
                                         NULL, NULL, NULL) == SQLITE_OK;
}

bool tables_have_rows_in(struct database *database, const char *table) {
    if (!tables_include(database, table))
        return false;
    char *sql = xasprintf("SELECT 1 FROM \"%s\" LIMIT 1", table);
    sqlite3_stmt *query = NULL;
    sqlite3_prepare_v2(database_sqlite(database), sql, -1, &query, NULL);
    bool found = query && sqlite3_step(query) == SQLITE_ROW;
    sqlite3_finalize(query);
    free(sql);
    return found;
}

/* Adds the table's columns to `names`, and returns the id of the one that is its key, or 0.
 * table_info leaves out generated columns, so the file's own expressions never run. */
static uint32_t list_columns(struct database *database, const char *table, struct interner *names) {
    enum {
        INFO_NAME = 1,
        INFO_KEY = 5
    };
    char *sql = xasprintf("PRAGMA table_info(\"%s\")", table);
    sqlite3_stmt *query = NULL;
    sqlite3_prepare_v2(database_sqlite(database), sql, -1, &query, NULL);
    uint32_t key = 0;
    while (query && sqlite3_step(query) == SQLITE_ROW) {
        const char *name = (const char *)sqlite3_column_text(query, INFO_NAME);
        uint32_t id = intern_text(names, name ? name : "");
        key = sqlite3_column_int(query, INFO_KEY) == 1 ? id : key;
    }
    sqlite3_finalize(query);
    free(sql);
    return key;
}

/* As in SQL, case does not matter. Returns the id in `names`, or 0. */
static uint32_t find_column(const struct interner *names, const char *name, size_t length) {
    for (uint32_t id = 1; id <= interner_count(names); id++)
        if (interner_key_size(names, id) == length &&
            strncasecmp(interner_key(names, id), name, length) == 0)
            return id;
    return 0;
}

/* Returns its place in the table, or -1. */
static int select_column(struct buffer *list, const struct interner *names, const char *choices) {
    for (;;) {
        size_t length = strcspn(choices, "| ");
        uint32_t id = find_column(names, choices, length);
        if (id) {
            buffer_add_char(list, '"');
            buffer_add(list, choices, length);
            buffer_add_char(list, '"');
            return (int)id - 1;
        }
        if (choices[length] != '|')
            break;
        choices += length + 1;
    }
    buffer_add_text(list, "NULL");
    return -1;
}

static struct interner list_views(struct database *database) {
    struct interner views = {0};
    sqlite3_stmt *query = NULL;
    sqlite3_prepare_v2(database_sqlite(database),
                       "SELECT name FROM sqlite_master WHERE type = 'view'", -1, &query, NULL);
    while (query && sqlite3_step(query) == SQLITE_ROW) {
        const char *name = (const char *)sqlite3_column_text(query, 0);
        intern_text(&views, name ? name : "");
    }
    sqlite3_finalize(query);
    return views;
}

struct tables tables_begin(const struct source *source, struct writer *writer,
                           const struct progress *progress, struct error *error) {
    return (struct tables){.source = source,
                           .writer = writer,
                           .progress = progress,
                           .error = error,
                           .views = list_views(source->database),
                           .deferred = sorter_new(sizeof(struct deferred_row), IMPORT_SORT_BYTES,
                                                  writer_scratch_folder(writer)),
                           .earliest_ns = UNKNOWN,
                           .latest_ns = UNKNOWN,
                           .waits = waits_new(writer),
                           .whole_until_ns = INT64_MAX};
}

static bool show_progress(const struct tables *tables) {
    int64_t reads, bytes, size = tables->source->size;
    database_read_costs(tables->source->database, &reads, &bytes);
    return progress_step(tables->progress, "reading", min_i64(bytes, size), size, tables->error);
}

bool tables_step(struct tables *tables) {
    tables->failed =
        tables->failed || !writer_ok(tables->writer, tables->error) || !show_progress(tables);
    return !tables->failed;
}

/* In a cut-off file a read past the end fails. The import then goes on without those rows. */
static void read_failed(struct tables *tables, const char *table, struct error *cause) {
    if (database_missing_bytes(tables->source->database) == 0) {
        error_set(tables->error, "table %s: %s", table, cause->message);
        tables->failed = true;
    }
    error_clear(cause);
}

struct reading {
    struct tables *tables;
    sql_row_fn *row;
    void *context;
    size_t columns;
    int places[MAX_COLUMNS]; /* of the columns in the table */
    int64_t rows;            /* passed on */
    int64_t rows_to_skip;    /* that SQLite will read again */
};

/* The type costs a further call, so it is asked only for a 0, which may be a NULL or a text. */
static int64_t number_of(sqlite3_value *value) {
    int64_t number = sqlite3_value_int64(value);
    return number != 0 || sqlite3_value_type(value) <= SQLITE_FLOAT ? number : UNKNOWN;
}

static bool pass_row(struct reading *reading, const struct sql_row *row) {
    reading->row(reading->context, row);
    return ++reading->rows % ROWS_PER_STEP != 0 || tables_step(reading->tables);
}

static bool pass_numbers(void *context, const int64_t *numbers) {
    return pass_row(context, &(struct sql_row){numbers, NULL});
}

static bool pass_values(void *context, sqlite3_value **values) {
    struct reading *reading = context;
    if (reading->rows_to_skip > 0)
        return --reading->rows_to_skip % ROWS_PER_STEP != 0 || tables_step(reading->tables);
    int64_t numbers[MAX_COLUMNS];
    for (size_t i = 0; i < reading->columns; i++)
        numbers[i] = number_of(values[i]);
    return pass_row(reading, &(struct sql_row){numbers, values});
}

const char *sql_row_text(const struct sql_row *row, int column) {
    if (!row->values || sqlite3_value_type(row->values[column]) != SQLITE_TEXT)
        return NULL;
    return (const char *)sqlite3_value_text(row->values[column]);
}

static void warn_if_view(struct tables *tables, const char *table) {
    if (interner_find(&tables->views, table, strlen(table)))
        writer_lack(tables->writer, NOTE_EVENTS_LEFT_OUT, lack_of(UNKNOWN),
                    "%s is a view and not a table, so it was not read", table);
}

/* Appends the columns to select, and counts them. False if there is nothing to read. */
static bool select_columns(struct reading *reading, const char *table, const char *columns,
                           struct buffer *list) {
    struct database *database = reading->tables->source->database;
    if (reading->tables->failed)
        return false;
    if (!tables_include(database, table)) {
        warn_if_view(reading->tables, table);
        return false;
    }
    struct interner names = {0};
    list_columns(database, table, &names);
    for (const char *next = columns; *next; next += *next == ' ') {
        assert(reading->columns < MAX_COLUMNS);
        buffer_add_text(list, reading->columns ? ", " : "");
        reading->places[reading->columns++] = select_column(list, &names, next);
        next += strcspn(next, " ");
    }
    interner_free(&names);
    return true;
}

static void note_reach(struct tables *tables) {
    bool has_events = tables->reached_ns != -TRACE_MAX_TIME;
    tables->whole_until_ns =
        min_i64(tables->whole_until_ns, has_events ? tables->reached_ns : UNKNOWN);
}

static void scan(struct reading *reading, const char *table, const char *list,
                 const char *condition) {
    struct database *database = reading->tables->source->database;
    struct plain_scan plain = {table, reading->places, reading->columns, pass_numbers, reading};
    reading->tables->reached_ns = -TRACE_MAX_TIME;
    if (!condition && plain_rows_scan(database, &plain))
        return;
    reading->rows_to_skip = reading->rows;
    int first_size = condition ? (int)strcspn(list, ",") : 0;
    char *from = xasprintf("FROM \"%s\" NOT INDEXED WHERE %.*s %s", table, first_size, list,
                           condition ? condition : "1");
    struct error cause = {0};
    bool ok = database_each_row(database, list, from, pass_values, reading, &cause);
    if (!ok)
        read_failed(reading->tables, table, &cause);
    if (!ok && text_starts_with(table, CUPTI_TABLE("")))
        note_reach(reading->tables);
    free(from);
}

void tables_read(struct tables *tables, const char *table, const char *columns, sql_row_fn *row,
                 void *context) {
    tables_read_where(tables, table, columns, NULL, row, context);
}

void tables_read_where(struct tables *tables, const char *table, const char *columns,
                       const char *condition, sql_row_fn *row, void *context) {
    struct reading reading = {.tables = tables, .row = row, .context = context};
    struct buffer list = {0};
    if (select_columns(&reading, table, columns, &list))
        scan(&reading, table, buffer_text(&list), condition);
    buffer_free(&list);
}

static void load_string(void *context, const struct sql_row *row) {
    struct tables *tables = context;
    const char *text = sql_row_text(row, 1);
    if (text)
        *map_put(&tables->string_ids, row->number[0]) = intern_text(&tables->strings, text);
}

void tables_use_strings(struct tables *tables, const char *table, const char *id_column) {
    struct interner names = {0};
    uint32_t key = list_columns(tables->source->database, table, &names);
    bool has_key = key && key == find_column(&names, id_column, strlen(id_column)) &&
                   find_column(&names, "value", strlen("value"));
    interner_free(&names);
    if (has_key) {
        char *sql = xasprintf("SELECT value FROM \"%s\" WHERE \"%s\" = ?", table, id_column);
        sqlite3_prepare_v2(database_sqlite(tables->source->database), sql, -1,
                           &tables->string_query, NULL);
        free(sql);
        return;
    }
    /* With no key, each look-up would read the whole table. */
    char *columns = xasprintf("%s value", id_column);
    tables_read(tables, table, columns, load_string, tables);
    free(columns);
}

static int64_t fetch_string(struct tables *tables, int64_t id) {
    sqlite3_stmt *query = tables->string_query;
    if (!query)
        return -1;
    sqlite3_bind_int64(query, 1, id);
    int result = sqlite3_step(query);
    const char *text = result == SQLITE_ROW ? (const char *)sqlite3_column_text(query, 0) : NULL;
    int64_t found = text ? (int64_t)intern_text(&tables->strings, text) : -1;
    if (result != SQLITE_ROW && result != SQLITE_DONE) {
        struct error cause = {0};
        database_fail(tables->source->database, &cause);
        read_failed(tables, "of names", &cause);
    }
    sqlite3_reset(query);
    return found;
}

const char *tables_string(struct tables *tables, int64_t id) {
    if (id == UNKNOWN)
        return NULL;
    int64_t *known = map_put(&tables->string_ids, id);
    if (*known == 0)
        *known = fetch_string(tables, id);
    return *known > 0 ? interner_key(&tables->strings, (uint32_t)*known) : NULL;
}

const char *tables_name(struct tables *tables, int64_t id) {
    const char *name = tables_string(tables, id);
    if (name)
        return name;
    /* The id keeps different events apart in the statistics. */
    tables->nameless++;
    char *stand_in = id == UNKNOWN ? xstrdup("(unnamed)") : xasprintf("(name %lld)", (long long)id);
    return interner_take(&tables->strings, stand_in);
}

/* Where the profiler failed to take a time it wrote 0, which lies decades from the other events. */
static bool has_possible_times(const struct new_event *event) {
    return event->start_ns > -YEAR_NS && event->end_ns < TRACE_MAX_TIME &&
           event->end_ns >= event->start_ns && event->end_ns - event->start_ns < YEAR_NS;
}

void tables_event(struct tables *tables, const struct new_event *event) {
    if (!has_possible_times(event)) {
        /* The writer counts it, and reports the count. */
        writer_event(tables->writer, &(struct new_event){.start_ns = UNKNOWN, .end_ns = UNKNOWN});
        return;
    }
    writer_event(tables->writer, event);
    if (tables->events++ == 0 || event->start_ns < tables->earliest_ns)
        tables->earliest_ns = event->start_ns;
    tables->latest_ns = max_i64(tables->latest_ns, event->end_ns);
    bool is_in_order = tables->reached_ns != UNKNOWN && event->start_ns >= tables->reached_ns;
    tables->reached_ns = is_in_order ? event->start_ns : UNKNOWN;
}

static void add_released(void *tables, const struct new_event *event) {
    tables_event(tables, event);
}

void tables_release_waits(struct tables *tables) {
    tables->failed = tables->failed || !waits_release(tables->waits, add_released, tables,
                                                      tables->progress, tables->error);
    waits_free(tables->waits);
    tables->waits = NULL;
}

static void report_cut(const struct tables *tables, int64_t missing_bytes) {
    struct lack lack = lack_of(UNKNOWN);
    bool is_placed = tables->whole_until_ns != UNKNOWN && tables->whole_until_ns != INT64_MAX;
    lack.start_ns = is_placed ? tables->whole_until_ns : UNKNOWN;
    char *when = is_placed ? xasprintf("CUDA events are lost from %s after the first event",
                                       units_duration(lack.start_ns - tables->earliest_ns).text)
                           : xstrdup("events may be lost from any time");
    writer_run(tables->writer)->state = RUN_CUT_SHORT;
    writer_lack(tables->writer, NOTE_CUT_SHORT, lack,
                "partial trace: the file is cut off, and its last %s are missing; %s",
                units_bytes(missing_bytes).text, when);
    free(when);
}

bool tables_end(struct tables *tables) {
    sqlite3_finalize(tables->string_query);
    map_free(&tables->string_ids);
    interner_free(&tables->strings);
    interner_free(&tables->views);
    bool ok = !tables->failed && sorter_ok(tables->deferred, tables->error);
    sorter_free(tables->deferred);
    waits_free(tables->waits);
    if (!ok)
        return false;
    if (tables->nameless > 0)
        writer_note(tables->writer, NOTE_WARNING, "the names of some events are not in the file");
    int64_t missing = database_missing_bytes(tables->source->database);
    if (missing == 0)
        return true;
    if (tables->events == 0)
        return tables_fail_cut_off(tables->source->database, tables->error);
    report_cut(tables, missing);
    return true;
}
