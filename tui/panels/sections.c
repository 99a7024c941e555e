/* What several panels write: the heading of one run's section, a fact, and the rows of a table. */
#include "tui/panels/sections.h"

#include "base/shell.h"
#include "tui/panels/open.h"

void panel_add_heading(const struct viewer *viewer, struct sheet *sheet, int side,
                       const char *text) {
    sheet_gap(sheet);
    if (viewer->run_count == SIDE_COUNT)
        sheet_printf(sheet, side == SIDE_A ? ROLE_RUN_A : ROLE_RUN_B, "%c ", side_letter(side));
    sheet_text(sheet, ROLE_HEADING, text);
    sheet_newline(sheet);
}

void panel_begin_fact(struct sheet *sheet, const char *label) {
    enum {
        LABEL_WIDTH = 11
    };
    sheet_tab(sheet, 2);
    sheet_text(sheet, ROLE_FAINT, label);
    sheet_tab(sheet, 2 + LABEL_WIDTH);
}

void panel_add_command(struct sheet *sheet, const char *command) {
    int x = sheet->x, columns = sheet_room(sheet);
    for (char *line; (line = shell_next_line(&command, columns)); free(line)) {
        sheet->x = x;
        sheet_wrap(sheet, ROLE_TEXT, line);
    }
}

void panel_add_fact(struct sheet *sheet, const char *label, char *text) {
    if (text && *text) {
        panel_begin_fact(sheet, label);
        sheet_wrap(sheet, ROLE_TEXT, text);
    }
    free(text);
}

static bool passes_filter(const struct viewer *viewer, struct target target) {
    const struct row *rows[SIDE_COUNT];
    if (!viewer->filter.source || !target_rows(target, rows))
        return true;
    for (int side = 0; side < viewer->run_count; side++) {
        if (!rows[side])
            continue;
        const bool *types = viewer->filter.types[side];
        if (types[rows[side]->type])
            return true;
        array_for_each (variant, &rows[side]->variants)
            if (types[variant->type])
                return true;
        array_for_each (type, &rows[side]->folded_types)
            if (types[*type])
                return true;
    }
    return false;
}

size_t panel_add_rows(const struct viewer *viewer, struct sheet *sheet,
                      const struct sheet_table *view, enum target_kind kind, int side) {
    size_t count = 0;
    for (size_t row = 0; row < view->table->rows.count; row++) {
        const void *item = view->table->rows.items[row].item;
        struct target target = {item ? kind : TARGET_NONE, side, item, 0};
        if (passes_filter(viewer, target)) {
            sheet_table_row(sheet, view, row, target);
            count++;
        }
    }
    return count;
}
