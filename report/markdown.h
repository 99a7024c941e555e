/* Prose and tables as GitHub's Markdown, in which text from a trace stays text. */
#ifndef REPORT_MARKDOWN_H
#define REPORT_MARKDOWN_H

#include "report/table.h"

#include <stdio.h>

/* A paragraph. A `lead` of "- " makes it an item of a list; any other is set in bold. */
void markdown_prose(FILE *out, const char *lead, const char *text);
/* Appends a row, or the headings and the rule below them. Columns of width 0 are left out. */
void markdown_table_line(const struct table *table, size_t row, const int *widths,
                         struct buffer *line);

#endif
