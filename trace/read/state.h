/* What the reader's files share. Internal to trace/. */
#ifndef TRACE_READ_STATE_H
#define TRACE_READ_STATE_H

#include "base/map.h"
#include "trace/read/reader.h"
#include "trace/schema.h"
#include "trace/sqlite/pages.h"

/* The rows of a record table, or of a stretch of one. */
struct records {
    void *items;
    size_t count, capacity;
};

enum statement {
    READ_SUMMARIES,
    READ_NAMES,
    READ_NAME,
    READ_TYPES,
    READ_TILES,
    READ_PIECES,
    FIND_CHUNK,
    READ_SET_IDS,
    READ_ATTRIBUTES,
    READ_STACK_IDS,
    STATEMENT_COUNT
};

struct trace {
    struct database *database;
    int fd;
    struct schema schema;
    struct table_place event_table;
    struct error error;
    struct trace_counts counts;
    struct records run, processes, threads, devices, lanes, tracks, notes, metrics;
    struct records graph_edges;
    bool has_read_metrics, has_read_graph_edges;
    struct interner texts;
    sqlite3_stmt *statements[STATEMENT_COUNT];

    /* Types and names come in blocks, as they are needed. */
    struct type_cache *types;
    struct map name_blocks;     /* from a block's first id to its place in the next */
    ARRAY(uint32_t) name_texts; /* ids in `texts`, or 0 */
    ARRAY(struct frame *) frame_blocks;

    ARRAY(uint32_t) tracks_with_events; /* in order of id */
    struct lane_ids *process_lanes;     /* by process; at 0, all lanes */
    struct chunk_cache *cache;
    struct identity *identity;
    const struct derived_cache *derived_cache; /* or NULL */
    char *derived_key;
    struct attribute_cache *attributes; /* NULL where the file has no attributes */
    struct id_reader *stack_ids;        /* NULL where it has no stacks */
};

/* Remembers that the file contradicts itself, and returns false. */
bool trace_damaged(struct trace *trace, const char *what);
enum {
    MOST_ARGUMENTS = 4
};
/* Runs "SELECT columns rest" with the arguments bound in order; `which` keeps it prepared, and
 * the two texts are then read only the first time. */
bool trace_read_rows(struct trace *trace, enum statement which, const char *columns,
                     const char *rest, const int64_t arguments[MOST_ARGUMENTS],
                     database_row_fn *row, void *context);

#endif
