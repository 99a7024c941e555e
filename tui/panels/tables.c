/* The panels that are tables: Kernels, Copies, API and Ranges. */
#include "base/units.h"
#include "tui/panels/open.h"
#include "tui/panels/sections.h"
#include "tui/panels/spec.h"

/* The column by which the rows arrive sorted: the first change in time, or else the first duration.
 */
static int ranking_column(const struct table *table) {
    static const enum column_format formats[] = {COLUMN_DELTA, COLUMN_DURATION};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        for (size_t column = 0; column < table->columns.count; column++)
            if (table->columns.items[column].heading &&
                table->columns.items[column].format == formats[i])
                return (int)column;
    return 0;
}

static void add_pairings(const struct diff *diff, struct sheet *sheet) {
    array_for_each (pairing, &diff->pairings) {
        sheet_gap(sheet);
        sheet_tab(sheet, TABLE_MARGIN - 1);
        sheet_wrap(sheet, ROLE_TEXT, pairing->text);
    }
}

static void fill_rows(struct viewer *viewer, const struct results *results, enum row_table which,
                      struct sheet *sheet) {
    static const char *const nouns[] = {"kernels", "copies or memsets", "CUDA calls", "ranges"};
    const struct panel_tab *tab = viewer->panel.shown;
    bool by_step = viewer_goes_by_step(viewer);
    struct table *table = by_step ? results->step_rows[which] : results->rows[which];
    if (table->rows.count == 0) {
        sheet_wrapf(sheet, ROLE_FAINT, "There are no %s%s.", nouns[which],
                    viewer->range.is_set ? " in this range"
                    : by_step            ? " in a steady step"
                                         : "");
        return;
    }
    int column = tab->sorted_column >= 0 ? tab->sorted_column : ranking_column(table);
    bool is_descending = column_is_left_aligned(&table->columns.items[column]) == tab->is_reversed;
    if (tab->sorted_column >= 0)
        table_sort(table, (size_t)column, is_descending);
    struct sheet_table *view = sheet_table_begin(sheet, table);
    view->sorted_column = column;
    view->is_descending = is_descending;
    sheet->fixed_lines = 1;
    if (panel_add_rows(viewer, sheet, view, results->diff ? TARGET_DIFF_ROW : TARGET_ROW, SIDE_A) ==
        0)
        sheet_wrapf(sheet, ROLE_FAINT, "No %s match the filter.", nouns[which]);
    else if (results->diff && which == ROWS_KERNELS)
        add_pairings(results_diff(results, by_step), sheet);
}

static const struct hint table_hints[] = {
    {{ACTION_UP, ACTION_DOWN}, "row"},
    {{ACTION_OPEN}, "typical"},
    {{ACTION_SLOWEST}, "slowest"},
    {{ACTION_PREVIOUS, ACTION_NEXT}, "sort"},
    {{ACTION_PREDICT}, "what if"},
    {{ACTION_MAXIMISE}, "full screen"},
    {{ACTION_FOCUS}, "lanes"},
    {{ACTION_FILTER}, "filter"},

    {{ACTION_REVERSE_SORT}, "reverse"},
    {{ACTION_COPY}, "copy"},
    {{ACTION_NONE}},
};

static void fill_kernels(struct viewer *viewer, const struct results *results,
                         struct sheet *sheet) {
    fill_rows(viewer, results, ROWS_KERNELS, sheet);
}

const struct panel_spec kernels_panel = {
    .title = "Kernels",
    .short_title = "Kern",
    .action = {"kernels", "3", "Kernels"},
    .needs = PANEL_NEEDS_ROWS,
    .is_row_table = true,
    .goes_by_step = true,
    .hints = table_hints,
    .fill = fill_kernels,
    .open = open_typical,
};

static void fill_copies(struct viewer *viewer, const struct results *results, struct sheet *sheet) {
    fill_rows(viewer, results, ROWS_COPIES, sheet);
}

const struct panel_spec copies_panel = {
    .title = "Copies",
    .short_title = "Copy",
    .action = {"copies", "4", "Copies and memsets"},
    .needs = PANEL_NEEDS_ROWS,
    .is_row_table = true,
    .goes_by_step = true,
    .hints = table_hints,
    .fill = fill_copies,
    .open = open_typical,
};

static void fill_api(struct viewer *viewer, const struct results *results, struct sheet *sheet) {
    fill_rows(viewer, results, ROWS_CALLS, sheet);
}

const struct panel_spec api_panel = {
    .title = "API",
    .action = {"api", "5", "CUDA calls"},
    .needs = PANEL_NEEDS_ROWS,
    .is_row_table = true,
    .goes_by_step = true,
    .hints = table_hints,
    .fill = fill_api,
    .open = open_typical,
};

static void fill_ranges(struct viewer *viewer, const struct results *results, struct sheet *sheet) {
    fill_rows(viewer, results, ROWS_RANGES, sheet);
}

const struct panel_spec ranges_panel = {
    .title = "Ranges",
    .short_title = "Range",
    .action = {"ranges", "6", "NVTX and other ranges"},
    .needs = PANEL_NEEDS_ROWS,
    .is_row_table = true,
    .goes_by_step = true,
    .hints = table_hints,
    .fill = fill_ranges,
    .open = open_typical,
};
