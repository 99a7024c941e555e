/* Opens a file, reads and checks its small tables, and closes it. */
#include "trace/read/open.h"

#include "trace/old_notes.h"
#include "trace/read/attributes.h"
#include "trace/read/chunks.h"
#include "trace/read/derived.h"
#include "trace/read/id_column.h"
#include "trace/read/identity.h"
#include "trace/read/lanes.h"
#include "trace/read/records.h"
#include "trace/read/types.h"
#include "trace/sqlite/read_pages.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    AT_APPLICATION_ID = 68, /* in SQLite's header */
    MOST_RECORDS = 1 << 22,
    LEAST_BYTES_A_ROW = 8,
};

bool trace_recognises(const unsigned char *head, size_t size) {
    return size >= AT_APPLICATION_ID + 4 && memcmp(head, "SQLite format 3", 16) == 0 &&
           memcmp(head + AT_APPLICATION_ID, "CUVW", 4) == 0;
}

static bool read_table(struct trace *trace, const struct record_table *table, struct records *out,
                       uint32_t *count) {
    bool ok = records_read(trace, table, 1, MOST_RECORDS, out);
    *count = (uint32_t)out->count;
    return ok;
}

static bool keep_type_count(void *context, sqlite3_value **values) {
    struct trace *trace = context;
    int64_t count = max_i64(0, database_int(values[0]));
    trace->counts.types = (uint32_t)count;
    return count <= TRACE_MAX_TYPES || trace_damaged(trace, "type");
}

static bool keep_frame_count(void *context, sqlite3_value **values) {
    struct trace *trace = context;
    int64_t count = max_i64(0, database_int(values[0]));
    trace->counts.frames = (uint32_t)count;
    return count <= TRACE_MAX_FRAMES || trace_damaged(trace, "frame");
}

static bool count_frames(struct trace *trace) {
    return !schema_has_table(&trace->schema, "frame") ||
           trace_read_rows(trace, STATEMENT_COUNT, "last",
                           "FROM (SELECT max(id) AS last FROM frame)", (int64_t[MOST_ARGUMENTS]){0},
                           keep_frame_count, trace);
}

static bool read_tables(struct trace *trace) {
    struct trace_counts *counts = &trace->counts;
    uint32_t runs;
    return read_table(trace, &run_table, &trace->run, &runs) &&
           read_table(trace, &process_table, &trace->processes, &counts->processes) &&
           read_table(trace, &thread_table, &trace->threads, &counts->threads) &&
           read_table(trace, &device_table, &trace->devices, &counts->devices) &&
           read_table(trace, &lane_table, &trace->lanes, &counts->lanes) &&
           read_table(trace, &track_table, &trace->tracks, &counts->tracks) &&
           read_table(trace, &note_table, &trace->notes, &counts->notes) &&
           trace_read_rows(trace, STATEMENT_COUNT, "last",
                           "FROM (SELECT max(id) AS last FROM type)", (int64_t[MOST_ARGUMENTS]){0},
                           keep_type_count, trace) &&
           ((runs == 1 && trace_run(trace)->wall_ns >= 0) || trace_damaged(trace, "run"));
}

static bool lane_is_valid(const struct trace *trace, const struct lane *lane) {
    const struct trace_counts *counts = &trace->counts;
    bool needs_device = lane_is_on_device(lane->kind);
    bool needs_thread = lane_needs_thread(lane->kind);
    return lane->kind && lane->process && lane->process <= counts->processes &&
           lane->thread <= counts->threads && lane->device <= counts->devices &&
           (lane->device || !needs_device) && (lane->thread || !needs_thread) &&
           lane->track_count && (lane->least_lag_ns == UNKNOWN) == (lane->most_lag_ns == UNKNOWN);
}

static bool check_references(struct trace *trace) {
    for (uint32_t id = 1; id <= trace->counts.threads; id++) {
        uint32_t process = trace_thread(trace, id)->process;
        if (!process || process > trace->counts.processes)
            return trace_damaged(trace, "thread");
    }
    for (uint32_t id = 1; id <= trace->counts.lanes; id++)
        if (!lane_is_valid(trace, trace_lane(trace, id)))
            return trace_damaged(trace, "lane");
    for (uint32_t id = 1; id <= trace->counts.notes; id++)
        if (!trace_note(trace, id)->text)
            return trace_damaged(trace, "note");
    return true;
}

/* A lane's tracks are consecutive, and the tracks' events are numbered without gaps. */
static bool add_track(struct trace *trace, uint32_t id, int64_t most_events, int64_t *next_chunk) {
    struct track *track = (struct track *)trace->tracks.items + id - 1;
    if (!track->lane || track->lane > trace->counts.lanes || track->start_ns == UNKNOWN ||
        track->end_ns < track->start_ns || track->count < 1 || track->count > most_events ||
        track->busy_ns < 0 || track->busy_ns > track->end_ns - track->start_ns)
        return false;
    struct lane *lane = (struct lane *)trace->lanes.items + track->lane - 1;
    if (!lane->track_count)
        lane->first_track = id;
    if (track->depth != lane->track_count++ || lane->first_track + track->depth != id)
        return false;
    if (lane->kind == LANE_GPU_BUSY)
        return track->first_id == 0;
    if (track->first_id != trace->counts.events + 1)
        return false;
    lane->event_count += track->count;
    trace->counts.events += track->count;
    track->first_chunk = *next_chunk;
    *next_chunk += track_chunk_count(track);
    array_push(&trace->tracks_with_events, id);
    return trace->counts.events <= most_events;
}

static bool add_tracks(struct trace *trace) {
    struct stat status;
    int64_t most_events = fstat(trace->fd, &status) == 0 ? status.st_size / LEAST_BYTES_A_ROW : 0;
    int64_t next_chunk = 1;
    for (uint32_t id = 1; id <= trace->counts.tracks; id++)
        if (!add_track(trace, id, most_events, &next_chunk))
            return trace_damaged(trace, "track");
    return trace->counts.types <= most_events || trace_damaged(trace, "type");
}

static bool keep_note_code(void *context, sqlite3_value **values) {
    struct trace *trace = context;
    int64_t id = database_int(values[0]);
    if (id < 1 || id > trace->counts.notes)
        return trace_damaged(trace, "note_code");
    struct note *note = (struct note *)trace->notes.items + id - 1;
    note->code = note_code_or_other(database_int(values[1]));
    note->lack = lack_checked((struct lack){database_int(values[2]), database_int(values[3]),
                                            database_int(values[4]), database_int(values[5])});
    return true;
}

static bool read_note_codes(struct trace *trace) {
    struct note *notes = trace->notes.items;
    for (size_t i = 0; i < trace->notes.count; i++)
        notes[i].lack = lack_of(UNKNOWN);
    if (schema_has_table(&trace->schema, "note_code"))
        return trace_read_rows(trace, STATEMENT_COUNT, "id, code, count, rank, start_ns, end_ns",
                               "FROM note_code WHERE id BETWEEN 1 AND ?",
                               (int64_t[MOST_ARGUMENTS]){trace->counts.notes}, keep_note_code,
                               trace);
    for (size_t i = 0; i < trace->notes.count; i++)
        old_note_complete(&notes[i]);
    return true;
}

static bool keep_stream_kind(void *context, sqlite3_value **values) {
    struct trace *trace = context;
    int64_t id = database_int(values[0]), kind = database_int(values[1]);
    if (id < 1 || id > trace->counts.lanes || kind < 0 || kind >= STREAM_KIND_COUNT)
        return trace_damaged(trace, "stream_kind");
    ((struct lane *)trace->lanes.items)[id - 1].stream_kind = (enum stream_kind)kind;
    return true;
}

static bool read_stream_kinds(struct trace *trace) {
    struct lane *lanes = trace->lanes.items;
    for (size_t i = 0; i < trace->lanes.count; i++)
        if (lanes[i].is_default_stream)
            lanes[i].stream_kind = STREAM_LEGACY_DEFAULT;
    return !schema_has_table(&trace->schema, "stream_kind") ||
           trace_read_rows(trace, STATEMENT_COUNT, "lane, kind", "FROM stream_kind",
                           (int64_t[MOST_ARGUMENTS]){0}, keep_stream_kind, trace);
}

static bool load(struct trace *trace, enum database_mode mode) {
    if (trace->fd < 0)
        return fail(&trace->error, "%s", strerror(errno));
    trace->database = database_open(trace->fd, mode, &trace->error);
    return trace->database && database_is_whole(trace->database, &trace->error) &&
           schema_check(trace->database, &trace->schema, &trace->error) &&
           pages_find_table(trace->database, "event", &trace->event_table, &trace->error) &&
           read_tables(trace) && count_frames(trace) && add_tracks(trace) &&
           check_references(trace) && read_note_codes(trace) && read_stream_kinds(trace);
}

struct trace *trace_open_in_mode(int fd, enum database_mode mode, struct error *error) {
    struct trace *trace = xcalloc(1, sizeof *trace);
    trace->types = type_cache_new();
    trace->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (load(trace, mode)) {
        lanes_index(trace);
        trace->cache = chunk_cache_new(trace);
        trace->identity = identity_new(trace);
        trace->attributes = attribute_cache_new(&trace->schema);
        if (trace->counts.frames)
            trace->stack_ids =
                id_reader_new(&trace->schema, "event_stack", READ_STACK_IDS, trace->counts.frames);
        return trace;
    }
    trace_ok(trace, error);
    trace_close(trace);
    return NULL;
}

struct trace *trace_open_fd(int fd, struct error *error) {
    return trace_open_in_mode(fd, DATABASE_READ, error);
}

struct trace *trace_open(const char *path, struct error *error) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        error_set(error, "%s", strerror(errno));
        return NULL;
    }
    struct trace *trace = trace_open_fd(fd, error);
    close(fd);
    return trace;
}

struct trace *trace_clone(const struct trace *trace, struct error *error) {
    struct trace *clone = trace_open_fd(trace->fd, error);
    if (clone && trace->derived_cache)
        trace_use_cache(clone, trace->derived_cache, trace->derived_key);
    return clone;
}

void trace_close(struct trace *trace) {
    if (!trace)
        return;
    database_close(trace->database);
    if (trace->fd >= 0)
        close(trace->fd);
    struct records *tables[] = {&trace->run,   &trace->processes, &trace->threads, &trace->devices,
                                &trace->lanes, &trace->tracks,    &trace->notes,   &trace->metrics};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        free(tables[i]->items);
    free(trace->graph_edges.items);
    type_cache_free(trace->types);
    array_for_each (block, &trace->frame_blocks)
        free(*block);
    array_free(&trace->frame_blocks);
    free(trace->stack_ids);
    array_free(&trace->tracks_with_events);
    lanes_free_index(trace);
    identity_free(trace->identity);
    chunk_cache_free(trace->cache);
    attribute_cache_free(trace->attributes);
    map_free(&trace->name_blocks);
    array_free(&trace->name_texts);
    interner_free(&trace->texts);
    free(trace->derived_key);
    error_clear(&trace->error);
    free(trace);
}
