/* What several panels write: the heading of one run's section, a fact, and the rows of a table. */
#ifndef TUI_PANELS_SECTIONS_H
#define TUI_PANELS_SECTIONS_H

#include "tui/model/state.h"

void panel_add_heading(const struct viewer *viewer, struct sheet *sheet, int side,
                       const char *text);
/* A fact is a label and a text beside it. The second frees `text`, and adds no line if that is NULL
 * or empty. */
void panel_begin_fact(struct sheet *sheet, const char *label);
void panel_add_fact(struct sheet *sheet, const char *label, char *text);
/* A command for a shell, from the cursor's column, broken so that it can be pasted. */
void panel_add_command(struct sheet *sheet, const char *command);
/* Adds the rows that the filter lets through, each with a target of `kind`. Returns how many. */
size_t panel_add_rows(const struct viewer *viewer, struct sheet *sheet,
                      const struct sheet_table *view, enum target_kind kind, int side);

#endif
