/* The one table type. It prints as text, CSV or JSON, and the viewer draws it. */
#ifndef REPORT_TABLE_H
#define REPORT_TABLE_H

#include "base/intern.h"
#include "base/text.h"

/* How people see a column. CSV and JSON get the plain number. */
enum column_format {
    COLUMN_NAME, /* text, which is what shrinks to fit */
    COLUMN_TEXT,
    COLUMN_PLAIN, /* a number or text, as it is */
    COLUMN_COUNT,
    COLUMN_MEAN_COUNT, /* it may have a fraction */
    COLUMN_TIME,       /* a point in the run, in nanoseconds */
    COLUMN_DURATION,   /* nanoseconds */
    COLUMN_DELTA,      /* the same, signed */
    COLUMN_PERCENT,
    COLUMN_DECIMAL, /* two places */
    COLUMN_BYTES,
    COLUMN_MEGABYTES, /* holds bytes; CSV and JSON get MB, as from nsys */
    COLUMN_RATE,      /* holds bytes a second; CSV and JSON get MB/s */
};

struct column {
    const char *key;     /* its name in CSV and JSON; NULL keeps it out of them */
    const char *heading; /* for people; NULL keeps it from them */
    enum column_format format;
    int optional; /* where room is short the highest goes first, and 0 never */
};

enum cell_kind {
    CELL_EMPTY,
    CELL_INTEGER,
    CELL_REAL,
    CELL_TEXT
};

/* The judgement that a cell expresses, for where it can be shown in colour. */
enum cell_tone {
    TONE_PLAIN,
    TONE_BETTER,
    TONE_WORSE,
    TONE_FAINT, /* it says little, or is in doubt */
};

struct cell {
    enum cell_kind kind;
    union {
        int64_t integer;
        double real;
        const char *text;
    };
    const char *brief; /* what people see instead; or NULL */
    enum cell_tone tone;
};

/* What a row stands for, so that the viewer can colour it and jump from it. */
struct table_tag {
    const void *item; /* each maker of a table says what this is */
    uint64_t key;     /* a name_key, or 0 */
    int depth;        /* 1 for a row that belongs to the one above */
};

struct table {
    ARRAY(struct column) columns;
    ARRAY(struct cell) cells; /* row by row */
    ARRAY(struct table_tag) rows;
    struct interner text;
};

NEVER_NULL struct table *table_new(const struct column *columns, size_t count);
void table_add_columns(struct table *table, const struct column *columns, size_t count);
void table_free(struct table *table);
void table_clear(struct table *table); /* removes the rows */

/* Starts a row, whose cells are then put from left to right. Text is copied. UNKNOWN, NAN and NULL
 * make an empty cell. */
void table_add_row(struct table *table, struct table_tag tag);
void table_put_integer(struct table *table, int64_t value);
void table_put_real(struct table *table, double value);
void table_put_text(struct table *table, const char *text);
void table_put_name(struct table *table, const char *text, const char *brief);
void table_put_owned(struct table *table, char *text); /* and frees it */
/* Says what people see in place of the cell just put, and frees that. */
void table_show_as(struct table *table, char *brief);
void table_set_tone(struct table *table, enum cell_tone tone); /* of the cell just put */

double cell_number(const struct cell *cell); /* of a CELL_INTEGER or a CELL_REAL */
NEVER_NULL const struct cell *table_cell(const struct table *table, size_t row, size_t column);
/* Stable. A COLUMN_DELTA sorts by size, whatever its sign. Empty cells come last. */
void table_sort(struct table *table, size_t column, bool descending);

/* Appends a cell as people see it, made safe. */
void table_cell_text(const struct table *table, size_t row, size_t column, enum charset charset,
                     struct buffer *out);
bool column_is_left_aligned(const struct column *column);

enum {
    TABLE_GAP = 2
}; /* between columns */

/* Fills `widths` so that the columns and gaps fit `width`, judging by the first `rows` rows. A
 * column that is hidden, empty or dropped gets 0. */
void table_layout(const struct table *table, size_t rows, int width, enum charset charset,
                  int *widths);
/* Appends one line of that layout, with no newline. TABLE_HEADINGS is the row of headings. */
#define TABLE_HEADINGS SIZE_MAX
void table_line(const struct table *table, size_t row, const int *widths, enum charset charset,
                struct buffer *out);

#endif
