/* The file's tables, described once for the writer, the reader and the JSON export. */
#ifndef TRACE_SCHEMA_H
#define TRACE_SCHEMA_H

#include "base/buffer.h"
#include "base/intern.h"
#include "trace/model.h"
#include "trace/sqlite/database.h"

enum {
    FORMAT_APPLICATION_ID = 0x43555657, /* "CUVW" */
    FORMAT_FIRST = 1,
    FORMAT_ATTRIBUTES = 2,
    FORMAT_STACKS = 2,
    FORMAT_DEPENDENCIES = 2,
    FORMAT_NEWEST = 2,
    CHUNK_EVENTS = 256, /* in every chunk of a track but its last */
};

/* A row for each event would add a third to the file. So the tables that give events a number have
 * row N for the events from N * ID_COLUMN_EVENTS on: their numbers as one text, each padded to the
 * row's `digits`, with 0 for none. Plain SQL can take that apart. */
enum {
    ID_COLUMN_EVENTS = 64,
    ID_COLUMN_MOST_DIGITS = 10,
};

/* In an export, an argument whose key starts with this is an attribute, named by the rest. */
#define EXPORTED_ATTRIBUTE_PREFIX "attribute:"

enum field_kind {
    FIELD_INT,  /* int64_t; UNKNOWN is NULL */
    FIELD_TIME, /* the same, within TRACE_MAX_TIME */
    FIELD_ID,   /* uint32_t; 0 is NULL */
    FIELD_ENUM, /* an enum or uint32_t below `limit` */
    FIELD_FLAG, /* bool */
    FIELD_REAL, /* double */
    FIELD_TEXT, /* const char * */
    FIELD_NAME, /* const char *, stored as an id in the table `name` */
};

struct field {
    const char *column;
    enum field_kind kind;
    size_t offset;
    uint32_t limit;
};

/* A table whose rows are one of the structs of model.h, under ids that count from 1. */
struct record_table {
    const char *name;
    const struct field *fields;
    size_t field_count;
    size_t record_size;
    int since; /* the format that brought it */
};

extern const struct record_table run_table, process_table, thread_table, device_table, lane_table,
    track_table, type_table, note_table, metric_table, frame_table, graph_edge_table;
/* The columns of the table `note_code` that follow the code. */
extern const struct record_table lack_columns;

/* Which of this build's tables one file has. */
struct schema {
    int format;
    uint64_t present; /* a bit for each definition */
};

/* Makes the tables of `format` and of all before it. */
bool schema_create(struct database *database, int format, struct error *error);
/* That the file is of a known format, and that the tables up to that format are as defined. */
bool schema_check(struct database *database, struct schema *schema, struct error *error);
/* A table that the file lacks is to be taken as empty. One of the same name that a user added does
 * not count. */
bool schema_has_table(const struct schema *schema, const char *table);

/* Appends ", column" for each field. */
void schema_list_columns(const struct record_table *table, struct buffer *out);

/* An event's reach is the first time at which it is wholly past; an instant lasts 1 ns for this.
 * Within a track, reaches never decrease. */
static inline int64_t event_reach(const struct event *event) {
    return max_i64(event->end_ns, event->start_ns + 1);
}

static inline int64_t track_chunk_count(const struct track *track) {
    return track->first_id ? (track->count + CHUNK_EVENTS - 1) / CHUNK_EVENTS : 0;
}

#endif
