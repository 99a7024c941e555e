/* Reads another tool's SQLite tables, whose columns come and go between its versions. */
#ifndef IMPORTERS_COMMON_SQLITE_TABLES_H
#define IMPORTERS_COMMON_SQLITE_TABLES_H

#include "base/intern.h"
#include "base/map.h"
#include "importers/common/waits.h"
#include "importers/importer.h"
#include "trace/sqlite/database.h"

bool tables_fail_cut_off(const struct database *database, struct error *error);
/* Only ordinary tables count: no views, no virtual tables. */
bool tables_include(struct database *database, const char *table);
bool tables_have_rows_in(struct database *database, const char *table);

/* One import's reading. After a failure the calls below do nothing, and tables_end reports it. */
struct tables {
    const struct source *source;
    struct writer *writer;
    const struct progress *progress;
    struct error *error;
    bool failed;
    int64_t events, earliest_ns, latest_ns; /* of the events with possible times */
    /* The start of the last event of the table being read; UNKNOWN unless all came in order. */
    int64_t reached_ns;
    int64_t whole_until_ns; /* what a cut has left of CUPTI's tables; UNKNOWN if not known */

    sqlite3_stmt *string_query; /* NULL where all strings were loaded at once */
    struct map string_ids;      /* the source's id to that in `strings`; -1 if it has none */
    struct interner strings;
    int64_t nameless;
    struct interner views;   /* the names of the file's */
    struct sorter *deferred; /* see deferred_rows.h */
    struct waits *waits;
};

struct sql_row {
    const int64_t *number;  /* by column; UNKNOWN for a missing column, a NULL or a word */
    sqlite3_value **values; /* NULL if all are integers or NULL */
};

typedef void sql_row_fn(void *context, const struct sql_row *row);
const char *sql_row_text(const struct sql_row *row, int column); /* NULL unless the value is text */

struct tables tables_begin(const struct source *source, struct writer *writer,
                           const struct progress *progress, struct error *error);
/* `columns` are separated by spaces; "a|b" is the first of those that the table has. A missing
 * table has no rows. Of a cut-off file, the rows that are there are read. */
void tables_read(struct tables *tables, const char *table, const char *columns, sql_row_fn *row,
                 void *context);
/* The same for the rows whose first column meets a condition, such as "IN (1, 2)". */
void tables_read_where(struct tables *tables, const char *table, const char *columns,
                       const char *condition, sql_row_fn *row, void *context);
/* For long work between reads. False once the import has failed or was cancelled. */
bool tables_step(struct tables *tables);

/* Strings are fetched as events ask for them: the rest hold the program's environment. */
void tables_use_strings(struct tables *tables, const char *table, const char *id_column);
const char *tables_string(struct tables *tables, int64_t id); /* or NULL; holds until the end */
/* The same for an event's name: a missing one gets a stand-in, and is reported. */
NEVER_NULL const char *tables_name(struct tables *tables, int64_t id);

void tables_event(struct tables *tables, const struct new_event *event);
/* Adds the events that `waits` holds. */
void tables_release_waits(struct tables *tables);
/* Notes that a cut-off file is partial, and frees all. */
bool tables_end(struct tables *tables);

#endif
