#include "trace/write_rows.h"

#include "base/relay.h"
#include "base/spill.h"
#include "trace/schema.h"

enum {
    EVENT_COLUMNS = 7,
    ROWS_A_STATEMENT = 128,
    BATCH_EVENTS = 64 * ROWS_A_STATEMENT
};

/* A row of `chunk` or `tile`, with its blob in the spill. */
struct index_row {
    struct sort_key order;
    int64_t columns[4];
    int64_t blob_offset, blob_size;
};

struct open_chunk {
    uint32_t track;
    int64_t count, start_ns, reach_ns, least_correlation, most_correlation;
    ARRAY(uint32_t) types;
    ARRAY(uint32_t) count_of_type;
};

struct rows {
    struct writer *writer;
    struct relay *relay;
    /* The inserting thread's, until the relay is drained. */
    struct database *database;
    sqlite3_stmt *insert_one, *insert_many;
    struct error insert_error;
    /* The index. Both sorters have a group for each track. */
    struct open_chunk chunk;
    struct sorter *chunks, *tiles;
    struct spill blobs;
    struct buffer bytes;
};

static sqlite3_stmt *prepare_insert(struct rows *rows, int count) {
    struct buffer sql = {0};
    buffer_add_text(&sql, "INSERT OR FAIL INTO event(track, start_ns, duration_ns, type, "
                          "correlation, link, value) VALUES (?,?,?,?,?,?,?)");
    buffer_repeat(&sql, ",(?,?,?,?,?,?,?)", count - 1);
    sqlite3_stmt *statement = database_prepare(rows->database, sql.data, &rows->writer->error);
    buffer_free(&sql);
    return statement;
}

static void bind_event(sqlite3_stmt *statement, int first, const struct event *event) {
    sqlite3_bind_int64(statement, first, event->track);
    sqlite3_bind_int64(statement, first + 1, event->start_ns);
    sqlite3_bind_int64(statement, first + 2, event_duration(event));
    sqlite3_bind_int64(statement, first + 3, event->type);
    database_bind_int(statement, first + 4, event->correlation);
    database_bind_int(statement, first + 5, event->link ? event->link : UNKNOWN);
    database_bind_int(statement, first + 6, event->value);
}

/* SQLite numbers the rows of an empty table from 1, as the writer does its events. */
static bool insert_events(void *context, const void *records, size_t count) {
    struct rows *rows = context;
    const struct event *events = records;
    for (size_t done = 0; done < count;) {
        int step = count - done >= ROWS_A_STATEMENT ? ROWS_A_STATEMENT : 1;
        sqlite3_stmt *statement = step > 1 ? rows->insert_many : rows->insert_one;
        if (!statement)
            return false;
        for (int i = 0; i < step; i++)
            bind_event(statement, 1 + i * EVENT_COLUMNS, &events[done++]);
        if (!database_step(rows->database, statement, &rows->insert_error))
            return false;
    }
    return true;
}

struct rows *rows_new(struct writer *writer, struct database *database) {
    struct rows *rows = xcalloc(1, sizeof *rows);
    rows->writer = writer;
    rows->database = database;
    rows->insert_one = prepare_insert(rows, 1);
    rows->insert_many = prepare_insert(rows, ROWS_A_STATEMENT);
    rows->relay = relay_new(sizeof(struct event), BATCH_EVENTS, insert_events, rows);
    rows->chunks = writer_sorter(writer, sizeof(struct index_row));
    rows->tiles = writer_sorter(writer, sizeof(struct index_row));
    rows->blobs = spill_new(writer->scratch_folder);
    return rows;
}

static void set_aside(struct rows *rows, struct sorter *sorter, uint32_t track,
                      struct index_row row, const struct buffer *blob) {
    row.blob_offset = spill_add(&rows->blobs, blob->data, blob->size);
    row.blob_size = (int64_t)blob->size;
    sorter_add(sorter, track, &row);
}

static int by_type(const void *a, const void *b) {
    return compare_i64(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* The blob lists the chunk's types in rising order: the step from the last, then a count. */
static void close_chunk(struct rows *rows) {
    struct open_chunk *chunk = &rows->chunk;
    array_sort(&chunk->types, by_type);
    buffer_truncate(&rows->bytes, 0);
    uint32_t last_type = 0;
    array_for_each (type, &chunk->types) {
        pack_int(&rows->bytes, *type - last_type);
        pack_int(&rows->bytes, chunk->count_of_type.items[*type]);
        chunk->count_of_type.items[*type] = 0;
        last_type = *type;
    }
    int64_t least = chunk->most_correlation == UNKNOWN ? UNKNOWN : chunk->least_correlation;
    struct index_row row = {
        .columns = {chunk->start_ns, chunk->reach_ns, least, chunk->most_correlation}};
    set_aside(rows, rows->chunks, chunk->track, row, &rows->bytes);
    chunk->types.count = 0;
    chunk->count = 0;
}

static void add_to_chunk(struct open_chunk *chunk, const struct event *event) {
    if (chunk->count++ == 0) {
        chunk->track = event->track;
        chunk->start_ns = event->start_ns;
        chunk->least_correlation = INT64_MAX;
        chunk->most_correlation = UNKNOWN;
    }
    chunk->reach_ns = event_reach(event);
    if (event->correlation != UNKNOWN) {
        chunk->least_correlation = min_i64(chunk->least_correlation, event->correlation);
        chunk->most_correlation = max_i64(chunk->most_correlation, event->correlation);
    }
    array_extend(&chunk->count_of_type, (size_t)event->type + 1);
    if (chunk->count_of_type.items[event->type]++ == 0)
        array_push(&chunk->types, event->type);
}

void rows_add_event(struct rows *rows, const struct event *event) {
    *(struct event *)relay_slot(rows->relay) = *event;
    add_to_chunk(&rows->chunk, event);
    if (rows->chunk.count == CHUNK_EVENTS)
        close_chunk(rows);
}

void rows_end_track(struct rows *rows) {
    if (rows->chunk.count)
        close_chunk(rows);
}

void rows_add_tile(struct rows *rows, uint32_t track, int level, int64_t number,
                   const struct buffer *buckets) {
    struct index_row row = {.order = {level, number}, .columns = {level, number}};
    set_aside(rows, rows->tiles, track, row, buckets);
}

bool rows_failed(const struct rows *rows) {
    return relay_stopped(rows->relay);
}

/* The statement takes the track, some of the row's columns, and the blob. */
static bool insert_index_row(struct rows *rows, sqlite3_stmt *insert, uint32_t track,
                             const struct index_row *row) {
    struct error *error = &rows->writer->error;
    if (!spill_read(&rows->blobs, row->blob_offset, (size_t)row->blob_size, &rows->bytes, error))
        return false;
    int last = sqlite3_bind_parameter_count(insert);
    sqlite3_bind_int64(insert, 1, track);
    for (int i = 2; i < last; i++)
        database_bind_int(insert, i, row->columns[i - 2]);
    sqlite3_bind_blob(insert, last, rows->bytes.data, (int)rows->bytes.size, SQLITE_STATIC);
    return database_step(rows->database, insert, error);
}

static void insert_index(struct rows *rows, struct sorter *sorter, uint32_t track_count,
                         const char *sql) {
    struct error *error = &rows->writer->error;
    sqlite3_stmt *insert = error->message ? NULL : database_prepare(rows->database, sql, error);
    for (uint32_t track = 1; track <= track_count && !error->message; track++) {
        struct sorted *cursor = sorted_open(sorter, &track, 1);
        const struct index_row *row;
        while ((row = sorted_next(cursor)) && insert_index_row(rows, insert, track, row))
            continue;
        sorted_close(cursor);
    }
    sqlite3_finalize(insert);
}

void rows_finish(struct rows *rows, uint32_t track_count) {
    struct writer *writer = rows->writer;
    if (!writer->error.message)
        relay_drain(rows->relay);
    relay_free(rows->relay);
    if (rows->insert_error.message)
        error_set(&writer->error, "%s", rows->insert_error.message);
    insert_index(rows, rows->chunks, track_count, "INSERT INTO chunk VALUES (NULL,?,?,?,?,?,?)");
    insert_index(rows, rows->tiles, track_count, "INSERT INTO tile VALUES (NULL,?,?,?,?)");
    sqlite3_finalize(rows->insert_one);
    sqlite3_finalize(rows->insert_many);
    writer_end_sorter(writer, &rows->chunks);
    writer_end_sorter(writer, &rows->tiles);
    spill_free(&rows->blobs);
    buffer_free(&rows->bytes);
    array_free(&rows->chunk.types);
    array_free(&rows->chunk.count_of_type);
    error_clear(&rows->insert_error);
    free(rows);
}
