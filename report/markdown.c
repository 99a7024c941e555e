#include "report/markdown.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define WORD_JOINER "\u2060" /* it has no width */

/* Sites turn mentions, issue numbers, addresses and emoji into something else after all escapes are
 * gone. Only a character in between stops that. */
static bool starts_a_reference(const char *text, const char *at) {
    bool word_follows = isalnum((unsigned char)at[1]);
    if (*at == '@' || *at == '#')
        return word_follows;
    if (*at == ':')
        return at[1] == '/' ||
               (word_follows && !isdigit((unsigned char)at[1]) && (at == text || at[-1] != ':'));
    return at - text >= 2 && strncasecmp(at - 2, "www.", 4) == 0;
}

static void add_escaped(struct buffer *out, const char *raw) {
    char *text = text_safe(raw, CHARSET_UTF8);
    const char *start = text + strspn(text, " "), *number_end = start + strspn(start, "0123456789");
    for (const char *at = start; *at; at++) {
        bool opens_block =
            (at == start && strchr("-+=", *at)) ||
            (at == number_end && at > start && strchr(".)", *at) && !isdigit((unsigned char)at[1]));
        bool is_in_word = *at == '_' && at > start && isalnum((unsigned char)at[-1]) &&
                          isalnum((unsigned char)at[1]);
        if (opens_block || (strchr("\\`*_[]<>&|~$#", *at) && !is_in_word))
            buffer_add_char(out, '\\');
        buffer_add_char(out, *at);
        if (starts_a_reference(start, at))
            buffer_add_text(out, WORD_JOINER);
    }
    free(text);
}

void markdown_prose(FILE *out, const char *lead, const char *text) {
    struct buffer line = {0};
    const char *start = lead + strspn(lead, " ");
    size_t length = strlen(start);
    while (length > 0 && start[length - 1] == ' ')
        length--;
    if (text_equal(lead, "- ")) {
        buffer_add_text(&line, lead);
    } else if (length > 0) {
        char *label = xstrndup(start, length);
        buffer_add_text(&line, "**");
        add_escaped(&line, label);
        buffer_add_text(&line, "** ");
        free(label);
    }
    add_escaped(&line, text);
    fprintf(out, "%s\n\n", buffer_text(&line));
    buffer_free(&line);
}

static void add_rule(const struct table *table, const int *widths, struct buffer *line) {
    buffer_add_text(line, "\n|");
    for (size_t i = 0; i < table->columns.count; i++)
        if (widths[i])
            buffer_add_text(line,
                            column_is_left_aligned(&table->columns.items[i]) ? ":--|" : "--:|");
}

void markdown_table_line(const struct table *table, size_t row, const int *widths,
                         struct buffer *line) {
    struct buffer cell = {0};
    buffer_add_char(line, '|');
    for (size_t i = 0; i < table->columns.count; i++) {
        if (!widths[i])
            continue;
        buffer_truncate(&cell, 0);
        if (row == TABLE_HEADINGS)
            buffer_add_text(&cell, table->columns.items[i].heading);
        else
            table_cell_text(table, row, i, CHARSET_UTF8, &cell);
        buffer_add_char(line, ' ');
        add_escaped(line, buffer_text(&cell));
        buffer_add_text(line, " |");
    }
    if (row == TABLE_HEADINGS)
        add_rule(table, widths, line);
    buffer_free(&cell);
}
