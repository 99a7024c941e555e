/* Where a report is printed: tables as text, CSV or JSON, and prose as text. */
#ifndef REPORT_PAGE_H
#define REPORT_PAGE_H

#include "report/json.h"
#include "report/table.h"

enum page_format {
    PAGE_TEXT,
    PAGE_CSV,
    PAGE_JSON
};

struct page {
    FILE *out;
    enum page_format format;
    bool is_markdown; /* of PAGE_TEXT: nothing is then wrapped or dropped */
    int width;        /* of text */
    enum charset charset;
    struct json json;
    bool has_content;
    bool is_in_table;
    int *widths; /* of the text table in progress */
};

struct page page_on(FILE *out, enum page_format format, int width, enum charset charset);
struct page page_of_markdown(FILE *out);

/* Text is made safe and wrapped. `lead` starts the first line, and the others are indented to
 * match. */
PRINTF_LIKE(3, 4) void page_prose(struct page *page, const char *lead, const char *format, ...);
/* A command for a shell, which can be pasted as it is printed. */
void page_command(struct page *page, int indent, const char *command);
/* A blank line, unless nothing has been printed yet. */
void page_break(struct page *page);

/* In Markdown, what follows is folded under the title until page_unfold. */
void page_fold(struct page *page, const char *title);
void page_unfold(struct page *page);

/* `key` names the table in an enclosing JSON object; otherwise it is NULL. */
void page_table(struct page *page, const char *key, const struct table *table);
/* The same, and frees it. */
void page_table_once(struct page *page, const char *key, struct table *table);
/* For a table that is printed as it is made: call this after each row, and it prints and clears
 * them in batches. Text takes its layout from the first batch. */
void page_stream(struct page *page, const char *key, struct table *table);

#endif
