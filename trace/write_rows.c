#include "trace/write_rows.h"

#include "base/relay.h"
#include "base/spill.h"
#include "trace/schema.h"

enum {
    BATCH_EVENTS = 8192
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

/* The rows of one table of the index, waiting for their turn. */
struct waiting_rows {
    struct sorter *rows; /* by track */
    struct spill blobs;
};

struct rows {
    struct writer *writer;
    struct relay *relay;
    struct waiting_rows tiles;
    /* The second thread's, until the relay is drained. */
    struct page_writer *pages;
    struct error error;
    struct open_chunk chunk;
    struct waiting_rows chunks;
    struct buffer bytes;
};

static struct waiting_rows waiting_rows_new(const struct writer *writer) {
    return (struct waiting_rows){writer_sorter(writer, sizeof(struct index_row)),
                                 spill_new(writer->scratch_folder)};
}

static void set_aside(struct waiting_rows *waiting, uint32_t track, struct index_row row,
                      const struct buffer *blob) {
    row.blob_offset = spill_add(&waiting->blobs, blob->data, blob->size);
    row.blob_size = (int64_t)blob->size;
    sorter_add(waiting->rows, track, &row);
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
    set_aside(&rows->chunks, chunk->track, row, &rows->bytes);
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

static bool write_events(void *context, const void *records, size_t count) {
    struct rows *rows = context;
    const struct event *events = records;
    for (const struct event *event = events; event < events + count; event++) {
        if (rows->chunk.count == CHUNK_EVENTS ||
            (rows->chunk.count && rows->chunk.track != event->track))
            close_chunk(rows);
        add_to_chunk(&rows->chunk, event);
        if (!page_writer_add(rows->pages, event, &rows->error))
            return false;
    }
    return true;
}

struct rows *rows_new(struct writer *writer, int fd, const struct table_place *place) {
    struct rows *rows = xcalloc(1, sizeof *rows);
    rows->writer = writer;
    rows->relay = relay_new(sizeof(struct event), BATCH_EVENTS, write_events, rows);
    rows->pages = page_writer_new(fd, place);
    rows->chunks = waiting_rows_new(writer);
    rows->tiles = waiting_rows_new(writer);
    return rows;
}

void rows_add_event(struct rows *rows, const struct event *event) {
    *(struct event *)relay_slot(rows->relay) = *event;
}

void rows_add_tile(struct rows *rows, uint32_t track, int level, int64_t number,
                   const struct buffer *buckets) {
    struct index_row row = {.order = {level, number}, .columns = {level, number}};
    set_aside(&rows->tiles, track, row, buckets);
}

bool rows_failed(const struct rows *rows) {
    return relay_stopped(rows->relay);
}

void rows_end_events(struct rows *rows) {
    relay_drain(rows->relay);
    if (rows->chunk.count)
        close_chunk(rows);
    if (rows->error.message || !page_writer_finish(rows->pages, &rows->error))
        error_set(&rows->writer->error, "%s", rows->error.message);
}

/* The statement takes the track, some of the row's columns, and the blob. */
static void bind_index_row(sqlite3_stmt *insert, uint32_t track, const struct index_row *row,
                           const struct buffer *blob) {
    int last = sqlite3_bind_parameter_count(insert);
    sqlite3_bind_int64(insert, 1, track);
    for (int i = 2; i < last; i++)
        database_bind_int(insert, i, row->columns[i - 2]);
    sqlite3_bind_blob(insert, last, blob->data, (int)blob->size, SQLITE_STATIC);
}

static void insert_waiting(struct rows *rows, struct waiting_rows *waiting,
                           struct database *database, uint32_t track_count, const char *sql) {
    struct error *error = &rows->writer->error;
    sqlite3_stmt *insert = database_prepare(database, sql, error);
    for (uint32_t track = 1; track <= track_count && !error->message; track++) {
        struct sorted *cursor = sorted_open(waiting->rows, &track, 1);
        for (const struct index_row *row; !error->message && (row = sorted_next(cursor));) {
            if (!spill_read(&waiting->blobs, row->blob_offset, (size_t)row->blob_size, &rows->bytes,
                            error))
                break;
            bind_index_row(insert, track, row, &rows->bytes);
            database_step(database, insert, error);
        }
        sorted_close(cursor);
    }
    sqlite3_finalize(insert);
    sorter_ok(waiting->rows, error);
}

void rows_insert_index(struct rows *rows, struct database *database, uint32_t track_count) {
    insert_waiting(rows, &rows->chunks, database, track_count,
                   "INSERT INTO chunk VALUES (NULL,?,?,?,?,?,?)");
    insert_waiting(rows, &rows->tiles, database, track_count,
                   "INSERT INTO tile VALUES (NULL,?,?,?,?)");
}

void rows_free(struct rows *rows) {
    relay_free(rows->relay);
    page_writer_free(rows->pages);
    sorter_free(rows->chunks.rows);
    sorter_free(rows->tiles.rows);
    spill_free(&rows->chunks.blobs);
    spill_free(&rows->tiles.blobs);
    buffer_free(&rows->bytes);
    array_free(&rows->chunk.types);
    array_free(&rows->chunk.count_of_type);
    error_clear(&rows->error);
    free(rows);
}
