#include "report/table.h"

#include "analysis/math/sums.h"
#include "base/units.h"

#include <string.h>

enum {
    ROOMY_NAME_PERCENT = 40, /* of the width: optional columns go before a name is cut below it */
    NEARBY_ROWS = 32,
    NARROWEST_TEXT = 8, /* text is cut no shorter, even if the table is then too wide */
};

struct table *table_new(const struct column *columns, size_t count) {
    struct table *table = xcalloc(1, sizeof *table);
    table_add_columns(table, columns, count);
    return table;
}

void table_add_columns(struct table *table, const struct column *columns, size_t count) {
    for (size_t i = 0; i < count; i++)
        array_push(&table->columns, columns[i]);
}

void table_clear(struct table *table) {
    table->cells.count = table->rows.count = 0;
    interner_free(&table->text);
    table->text = (struct interner){0};
}

void table_free(struct table *table) {
    if (!table)
        return;
    array_free(&table->columns);
    array_free(&table->cells);
    array_free(&table->rows);
    interner_free(&table->text);
    free(table);
}

static void fill_rows(struct table *table) {
    array_extend(&table->cells, table->rows.count * table->columns.count);
}

void table_add_row(struct table *table, struct table_tag tag) {
    fill_rows(table);
    array_push(&table->rows, tag);
}

void table_put_integer(struct table *table, int64_t value) {
    array_push(&table->cells,
               (struct cell){value == UNKNOWN ? CELL_EMPTY : CELL_INTEGER, {.integer = value}});
}

void table_put_real(struct table *table, double value) {
    array_push(&table->cells,
               (struct cell){isfinite(value) ? CELL_REAL : CELL_EMPTY, {.real = value}});
}

void table_put_name(struct table *table, const char *text, const char *brief) {
    array_push(&table->cells, (struct cell){text ? CELL_TEXT : CELL_EMPTY,
                                            {.text = interner_keep(&table->text, text)},
                                            interner_keep(&table->text, brief)});
}

void table_put_text(struct table *table, const char *text) {
    table_put_name(table, text, NULL);
}

void table_put_owned(struct table *table, char *text) {
    table_put_text(table, text);
    free(text);
}

void table_show_as(struct table *table, char *brief) {
    array_last(&table->cells)->brief = interner_keep(&table->text, brief);
    free(brief);
}

void table_set_tone(struct table *table, enum cell_tone tone) {
    array_last(&table->cells)->tone = tone;
}

const struct cell *table_cell(const struct table *table, size_t row, size_t column) {
    static const struct cell empty = {CELL_EMPTY};
    size_t index = row * table->columns.count + column;
    return index < table->cells.count ? &table->cells.items[index] : &empty;
}

double cell_number(const struct cell *cell) {
    return cell->kind == CELL_INTEGER ? (double)cell->integer : cell->real;
}

struct sort_item {
    size_t row;
    int group; /* numbers, then text, then empty cells */
    int direction;
    double number;
    const char *text;
};

static int compare_items(const void *left, const void *right) {
    const struct sort_item *a = left;
    const struct sort_item *b = right;
    if (a->group != b->group)
        return a->group - b->group;
    int order =
        a->text ? strverscmp(a->text, b->text) : (a->number > b->number) - (a->number < b->number);
    return order ? compare_i64(order, 0) * a->direction
                 : compare_i64((int64_t)a->row, (int64_t)b->row);
}

static struct sort_item sort_item_of(const struct table *table, size_t row, size_t column,
                                     bool descending) {
    const struct cell *cell = table_cell(table, row, column);
    struct sort_item item = {.row = row, .direction = descending ? -1 : 1};
    if (cell->kind == CELL_EMPTY) {
        item.group = 2;
    } else if (cell->kind == CELL_TEXT) {
        item.group = 1;
        item.text = cell->brief ? cell->brief : cell->text;
    } else {
        bool by_size = table->columns.items[column].format == COLUMN_DELTA;
        item.number = by_size ? fabs(cell_number(cell)) : cell_number(cell);
    }
    return item;
}

void table_sort(struct table *table, size_t column, bool descending) {
    size_t rows = table->rows.count;
    size_t width = table->columns.count;
    if (rows < 2 || column >= width)
        return;
    fill_rows(table);
    struct sort_item *items = xcalloc(rows, sizeof *items);
    for (size_t row = 0; row < rows; row++)
        items[row] = sort_item_of(table, row, column, descending);
    qsort(items, rows, sizeof *items, compare_items);
    struct cell *cells = xcalloc(table->cells.capacity, sizeof *cells);
    struct table_tag *tags = xcalloc(table->rows.capacity, sizeof *tags);
    for (size_t row = 0; row < rows; row++) {
        memcpy(&cells[row * width], &table->cells.items[items[row].row * width],
               width * sizeof *cells);
        tags[row] = table->rows.items[items[row].row];
    }
    free(table->cells.items);
    free(table->rows.items);
    table->cells.items = cells;
    table->rows.items = tags;
    free(items);
}

static void add_number(struct buffer *out, const struct cell *cell, enum column_format format) {
    double number = cell_number(cell);
    int64_t whole = cell->kind == CELL_INTEGER ? cell->integer : round_ns(number);
    switch (format) {
    case COLUMN_COUNT:
        buffer_add_text(out, units_count(whole).text);
        break;
    case COLUMN_MEAN_COUNT:
        buffer_add_text(out, units_mean_count(number).text);
        break;
    case COLUMN_TIME:
        buffer_printf(out, "%s%lld.%09lld s", whole < 0 ? "-" : "", llabs(whole) / 1000000000,
                      llabs(whole) % 1000000000);
        break;
    case COLUMN_DURATION:
        buffer_add_text(out, whole ? units_duration(whole).text : "0");
        break;
    case COLUMN_DELTA:
        buffer_add_text(out, whole ? units_duration_delta(whole).text : "0");
        break;
    case COLUMN_PERCENT:
        buffer_printf(out, "%.1f%%", number);
        break;
    case COLUMN_DECIMAL:
        buffer_printf(out, "%.2f", number);
        break;
    case COLUMN_BYTES:
    case COLUMN_MEGABYTES:
        buffer_add_text(out, units_bytes(whole).text);
        break;
    case COLUMN_RATE:
        buffer_add_text(out, units_rate(whole, 1000000000).text);
        break;
    default:
        if (cell->kind == CELL_INTEGER)
            buffer_printf(out, "%lld", (long long)whole);
        else
            buffer_printf(out, "%.15g", number);
    }
}

void table_cell_text(const struct table *table, size_t row, size_t column, enum charset charset,
                     struct buffer *out) {
    if (row == TABLE_HEADINGS) {
        const char *heading = table->columns.items[column].heading;
        text_add_safe(out, heading ? heading : "", charset);
        return;
    }
    const struct cell *cell = table_cell(table, row, column);
    if (column == 0)
        buffer_repeat(out, "  ", table->rows.items[row].depth);
    if (cell->brief || cell->kind == CELL_TEXT) {
        text_add_safe(out, cell->brief ? cell->brief : cell->text, charset);
    } else if (cell->kind != CELL_EMPTY) {
        struct buffer number = {0};
        add_number(&number, cell, table->columns.items[column].format);
        text_add_safe(out, buffer_text(&number), charset);
        buffer_free(&number);
    }
}

bool column_is_left_aligned(const struct column *column) {
    return column->format == COLUMN_NAME || column->format == COLUMN_TEXT;
}

/* 0 for a column that has nothing to show. */
static int natural_width(const struct table *table, size_t rows, size_t column,
                         enum charset charset) {
    if (!table->columns.items[column].heading)
        return 0;
    struct buffer text = {0};
    int width = 0;
    for (size_t row = 0; row < rows && row < table->rows.count; row++) {
        buffer_truncate(&text, 0);
        table_cell_text(table, row, column, charset, &text);
        width = (int)max_i64(width, text_width(buffer_text(&text)));
    }
    if (width > 0 || !table->columns.items[column].optional) {
        buffer_truncate(&text, 0);
        table_cell_text(table, TABLE_HEADINGS, column, charset, &text);
        width = (int)max_i64(width, text_width(buffer_text(&text)));
    }
    buffer_free(&text);
    return width;
}

/* With names counted as no wider than `name_limit`. */
static int64_t total_width(const struct table *table, const int *widths, int name_limit) {
    int64_t total = -TABLE_GAP;
    for (size_t i = 0; i < table->columns.count; i++) {
        bool is_name = table->columns.items[i].format == COLUMN_NAME;
        total += widths[i] ? TABLE_GAP + (is_name ? min_i64(widths[i], name_limit) : widths[i]) : 0;
    }
    return total;
}

/* Columns that are equally optional belong together, and go together. */
static bool drop_columns(const struct table *table, int *widths) {
    int highest = 0;
    for (size_t i = 0; i < table->columns.count; i++)
        if (widths[i] && table->columns.items[i].optional > highest)
            highest = table->columns.items[i].optional;
    for (size_t i = 0; highest && i < table->columns.count; i++)
        if (table->columns.items[i].optional == highest)
            widths[i] = 0;
    return highest > 0;
}

/* Lowers one limit on all columns of the format, as little as makes the table fit. */
static void narrow(const struct table *table, enum column_format format, int width, int *widths) {
    for (int limit = width;
         limit >= NARROWEST_TEXT && total_width(table, widths, INT32_MAX) > width; limit--)
        for (size_t i = 0; i < table->columns.count; i++)
            if (table->columns.items[i].format == format && widths[i] > limit)
                widths[i] = limit;
}

void table_layout(const struct table *table, size_t rows, int width, enum charset charset,
                  int *widths) {
    width = (int)max_i64(width, NARROWEST_TEXT);
    for (size_t i = 0; i < table->columns.count; i++)
        widths[i] = natural_width(table, rows, i, charset);
    while (total_width(table, widths, width * ROOMY_NAME_PERCENT / 100) > width &&
           drop_columns(table, widths))
        continue;
    narrow(table, COLUMN_NAME, width, widths);
    narrow(table, COLUMN_TEXT, width, widths);
}

/* Where the part of a name begins that says most: at the first word in which it differs from the
 * like names of nearby rows, or else at its template arguments. Neither is before `head`. */
static size_t telling_part(const struct table *table, size_t row, size_t column, const char *text,
                           size_t head) {
    size_t start = head + strcspn(text + head, "<");
    size_t last = row + NEARBY_ROWS < table->rows.count ? row + NEARBY_ROWS : table->rows.count - 1;
    for (size_t other = row > NEARBY_ROWS ? row - NEARBY_ROWS : 0; other <= last; other++) {
        const struct cell *cell = table_cell(table, other, column);
        const char *rival = cell->brief || cell->kind != CELL_TEXT ? cell->brief : cell->text;
        size_t same = 0;
        while (rival && same < start && text[same] == rival[same])
            same++;
        while (same > head && same < start && !strchr("_<,: ", text[same - 1]))
            same--;
        start = same > head ? same : start;
    }
    return start;
}

/* A name that is too long loses what lies between its start and the part that says most. */
static int add_name(struct buffer *out, const struct table *table, size_t row, size_t column,
                    const char *text, int width, enum charset charset) {
    int whole = text_width(text);
    if (whole <= width || width < 2 * NARROWEST_TEXT || row == TABLE_HEADINGS)
        return text_add_clipped(out, text, width, charset);
    int head_width = width / 3 + 1;
    size_t start = telling_part(table, row, column, text, text_fit(text, head_width));
    if (!text[start] || start < text_fit(text, width) / 2)
        return text_add_clipped(out, text, width, charset);
    head_width = (int)max_i64(head_width, width - text_width(text + start));
    int used = text_add_clipped(out, text, head_width, charset);
    return used + text_add_clipped(out, text + start, width - used, charset);
}

/* A number is never cut: one wider than its column pushes the rest of the line along. */
static void add_cell(struct buffer *out, const struct table *table, size_t row, size_t column,
                     int width, enum charset charset) {
    struct buffer buffer = {0};
    table_cell_text(table, row, column, charset, &buffer);
    const char *text = buffer_text(&buffer);
    enum column_format format = table->columns.items[column].format;
    if (format == COLUMN_NAME) {
        buffer_repeat(out, " ", width - add_name(out, table, row, column, text, width, charset));
    } else if (format == COLUMN_TEXT) {
        buffer_repeat(out, " ", width - text_add_clipped(out, text, width, charset));
    } else {
        buffer_repeat(out, " ", width - text_width(text));
        buffer_add_text(out, text);
    }
    buffer_free(&buffer);
}

void table_line(const struct table *table, size_t row, const int *widths, enum charset charset,
                struct buffer *out) {
    size_t start = out->size;
    bool is_first = true;
    for (size_t i = 0; i < table->columns.count; i++) {
        if (!widths[i])
            continue;
        buffer_repeat(out, " ", is_first ? 0 : TABLE_GAP);
        is_first = false;
        add_cell(out, table, row, i, widths[i], charset);
    }
    size_t end = out->size;
    while (end > start && out->data[end - 1] == ' ')
        end--;
    buffer_truncate(out, end);
}
