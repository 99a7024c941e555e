#include "report/page.h"

#include "base/shell.h"
#include "report/markdown.h"

#include <math.h>
#include <string.h>

enum {
    UNLIMITED_COLUMNS = 1 << 20,
    MARKDOWN_COLUMNS = 120 /* for reports that choose their words by the width */
};

enum {
    BATCH_ROWS = 4096
};

struct page page_on(FILE *out, enum page_format format, int width, enum charset charset) {
    return (struct page){
        .out = out, .format = format, .width = width, .charset = charset, .json = {.out = out}};
}

void page_break(struct page *page) {
    if (page->has_content && page->format != PAGE_JSON && !page->is_markdown)
        fputc('\n', page->out);
    page->has_content = false;
}

/* A line does not end between a number and its unit. */
static bool can_break_at(const char *text, size_t at) {
    static const char *const units[] = {"ns", "µs", "us", "ms", "s", "min",
                                        "h",  "B",  "kB", "MB", "GB"};
    if (text[at] != ' ')
        return false;
    if (text[at - 1] < '0' || text[at - 1] > '9')
        return true;
    size_t length = strcspn(text + at + 1, " .,:;)/");
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (length == strlen(units[i]) && strncmp(text + at + 1, units[i], length) == 0)
            return false;
    return true;
}

static size_t line_length(const char *text, int columns) {
    size_t most = text_fit(text, columns);
    size_t length = most;
    while (text[most] && length > 0 && !can_break_at(text, length))
        length--;
    return length ? length : most;
}

void page_prose(struct page *page, const char *lead, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *raw = xvasprintf(format, arguments);
    va_end(arguments);
    if (page->is_markdown) {
        markdown_prose(page->out, lead, raw);
        page->has_content = true;
        free(raw);
        return;
    }
    char *safe = text_safe(raw, page->charset);
    int indent = text_width(lead);
    int columns = page->width - indent > 10 ? page->width - indent : 10;
    for (const char *rest = safe; *rest; lead = "") {
        size_t length = line_length(rest, columns);
        fprintf(page->out, "%*s%.*s\n", indent, lead, (int)length, rest);
        rest += length + strspn(rest + length, " ");
    }
    page->has_content = true;
    free(safe);
    free(raw);
}

/* Halves round away from zero, as in nsys. */
static void add_plain_number(struct buffer *out, const struct cell *cell,
                             enum column_format format) {
    double number = cell_number(cell);
    if (format == COLUMN_MEGABYTES || format == COLUMN_RATE)
        buffer_printf(out, "%.3f", number / 1e6);
    else if (cell->kind == CELL_INTEGER)
        buffer_printf(out, "%lld", (long long)cell->integer);
    else if (format == COLUMN_PLAIN || format == COLUMN_NAME || format == COLUMN_TEXT ||
             format == COLUMN_MEAN_COUNT)
        buffer_printf(out, "%.15g", number);
    else if (format == COLUMN_DECIMAL)
        buffer_printf(out, "%.2f", number);
    else
        buffer_printf(out, "%.1Lf", roundl((long double)number * 10) / 10 + 0.0L);
}

/* A spreadsheet would run a name that starts like a formula. */
static void add_csv_text(struct buffer *line, const char *text) {
    char *safe = text_safe(text, CHARSET_UTF8);
    bool is_quoted = strpbrk(safe, ",\"") != NULL;
    buffer_add_text(line, is_quoted ? "\"" : "");
    buffer_add_text(line, *safe && strchr("=+-@", *safe) ? "'" : "");
    for (const char *rest = safe; *rest;) {
        size_t length = strcspn(rest, "\"");
        buffer_add(line, rest, length);
        buffer_add_text(line, rest[length] ? "\"\"" : "");
        rest += length + (rest[length] != '\0');
    }
    buffer_add_text(line, is_quoted ? "\"" : "");
    free(safe);
}

static void add_csv_line(struct buffer *line, const struct table *table, size_t row) {
    const char *comma = "";
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column *column = &table->columns.items[i];
        if (!column->key)
            continue;
        buffer_add_text(line, comma);
        comma = ",";
        const struct cell *cell = row == TABLE_HEADINGS ? NULL : table_cell(table, row, i);
        if (!cell || cell->kind == CELL_TEXT)
            add_csv_text(line, cell ? cell->text : column->key);
        else if (cell->kind != CELL_EMPTY)
            add_plain_number(line, cell, column->format);
    }
}

static void print_json_row(struct json *json, const struct table *table, size_t row,
                           struct buffer *number) {
    json_open_flat(json, NULL, '{');
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column *column = &table->columns.items[i];
        const struct cell *cell = table_cell(table, row, i);
        if (!column->key)
            continue;
        if (cell->kind == CELL_EMPTY || cell->kind == CELL_TEXT) {
            json_text(json, column->key, cell->kind == CELL_TEXT ? cell->text : NULL);
        } else {
            buffer_truncate(number, 0);
            add_plain_number(number, cell, column->format);
            json_literal(json, column->key, buffer_text(number));
        }
    }
    json_close(json, '}');
}

static void print_row(struct page *page, const struct table *table, size_t row,
                      struct buffer *line) {
    buffer_truncate(line, 0);
    if (page->format == PAGE_JSON) {
        print_json_row(&page->json, table, row, line);
        return;
    }
    if (page->format == PAGE_CSV)
        add_csv_line(line, table, row);
    else if (page->is_markdown)
        markdown_table_line(table, row, page->widths, line);
    else
        table_line(table, row, page->widths, page->charset, line);
    buffer_add_char(line, '\n');
    fwrite(line->data, 1, line->size, page->out);
}

static void print_rows(struct page *page, const char *key, const struct table *table) {
    struct buffer line = {0};
    if (!page->is_in_table && page->format == PAGE_TEXT) {
        page->widths = xcalloc(table->columns.count + 1, sizeof *page->widths);
        table_layout(table, table->rows.count, page->is_markdown ? UNLIMITED_COLUMNS : page->width,
                     page->charset, page->widths);
    }
    if (!page->is_in_table && page->format == PAGE_JSON)
        json_open(&page->json, key, '[');
    else if (!page->is_in_table)
        print_row(page, table, TABLE_HEADINGS, &line);
    page->is_in_table = page->has_content = true;
    for (size_t row = 0; row < table->rows.count; row++)
        print_row(page, table, row, &line);
    buffer_free(&line);
}

void page_stream(struct page *page, const char *key, struct table *table) {
    if (table->rows.count < BATCH_ROWS)
        return;
    print_rows(page, key, table);
    table_clear(table);
}

void page_table(struct page *page, const char *key, const struct table *table) {
    print_rows(page, key, table);
    if (page->format == PAGE_JSON)
        json_close(&page->json, ']');
    if (page->is_markdown)
        fputc('\n', page->out);
    page->is_in_table = false;
    free(page->widths);
    page->widths = NULL;
}

void page_table_once(struct page *page, const char *key, struct table *table) {
    page_table(page, key, table);
    table_free(table);
}

struct page page_of_markdown(FILE *out) {
    struct page page = page_on(out, PAGE_TEXT, MARKDOWN_COLUMNS, CHARSET_UTF8);
    page.is_markdown = true;
    return page;
}

void page_command(struct page *page, int indent, const char *command) {
    char *safe = text_safe(command, page->charset);
    const char *rest = safe;
    if (page->is_markdown)
        fprintf(page->out, "```\n%s\n```\n\n", safe);
    for (char *line; !page->is_markdown && (line = shell_next_line(&rest, page->width - indent));) {
        fprintf(page->out, "%*s%s\n", indent, "", line);
        free(line);
    }
    free(safe);
}

void page_fold(struct page *page, const char *title) {
    fprintf(page->out, "<details><summary>%s</summary>\n\n", title);
}

void page_unfold(struct page *page) {
    fputs("</details>\n", page->out);
}
