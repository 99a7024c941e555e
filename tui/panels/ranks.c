/* The Ranks panel: who is late, the map of ranks by steps, and the communication by operation. The
 * map is of the whole runs, whatever range is selected. */
#include "analysis/explain/comm_prose.h"
#include "analysis/explain/prose.h"
#include "tui/model/matches.h"
#include "tui/moves/jumps.h"
#include "tui/panels/rank_map.h"
#include "tui/panels/sections.h"
#include "tui/panels/spec.h"

enum {
    FEWEST_BANDS = 3,
};

static void add_sentence(struct sheet *sheet, enum role role, char *text) {
    if (text)
        sheet_wrap(sheet, role, text);
    free(text);
}

static void begin_text(const struct viewer *viewer, struct sheet *sheet, int side) {
    sheet_column(sheet, 1, (int)min_i64(sheet->width - 3, WIDEST_TEXT), sheet->line);
    if (viewer->run_count == SIDE_COUNT)
        sheet_printf(sheet, side == SIDE_A ? ROLE_RUN_A : ROLE_RUN_B, "%c ", side_letter(side));
}

static void end_text(struct sheet *sheet) {
    sheet_column(sheet, 0, sheet->width, sheet->line);
}

/* It takes the run's share of the panel, but for the map's axis and key. */
static bool add_run(struct viewer *viewer, const struct results *results, struct sheet *sheet,
                    int side) {
    int top = sheet->line, height = viewer->layout.panel.height;
    char *verdict = overview_ranks(results->profiles[side]);
    if (!verdict)
        return false;
    begin_text(viewer, sheet, side);
    add_sentence(sheet, ROLE_TEXT, verdict);
    end_text(sheet);
    const struct run_matches *matches = matches_get(viewer, side);
    if (!matches || matches->grid.columns.count == 0)
        return false;
    int rows = (height - 1) / viewer->run_count - (sheet->line - top) - 1;
    int bands = matches->map.bands;
    int line = rank_map_add(viewer, sheet, side, (int)max_i64(rows, FEWEST_BANDS));
    if (matches->map.bands != bands && side == SIDE_A) /* its lines stand for other ranks now */
        viewer->panel.shown->cursor = line;
    return true;
}

static void add_remarks(const struct viewer *viewer, const struct results *results,
                        struct sheet *sheet, int side) {
    const struct profile *profile = results_profile(results, side, viewer_goes_by_step(viewer));
    const char *slow_link = profile->communication.slow_link;
    char *texts[] = {comm_time_text(profile), slow_link ? xstrdup(slow_link) : NULL,
                     comm_matching_text(&profile->communication),
                     comm_clock_text(results->profiles[side])};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (texts[i])
            begin_text(viewer, sheet, side);
        add_sentence(sheet, i < 2 ? ROLE_TEXT : ROLE_FAINT, texts[i]);
    }
}

static void fill_ranks(struct viewer *viewer, const struct results *results, struct sheet *sheet) {
    bool has_map = false;
    for (int side = 0; side < viewer->run_count; side++)
        has_map |= add_run(viewer, results, sheet, side);
    if (has_map)
        rank_map_add_key(sheet);
    const struct table *table = results->communication[viewer_goes_by_step(viewer)];
    int cursor_width = sheet->cursor_width;
    if (table->rows.count > 0) {
        sheet_gap(sheet);
        panel_add_rows(viewer, sheet, sheet_table_begin(sheet, table), TARGET_CUSTOM, SIDE_A);
    }
    sheet->cursor_width = has_map ? cursor_width : sheet->cursor_width;
    sheet_gap(sheet);
    for (int side = 0; side < viewer->run_count; side++)
        add_remarks(viewer, results, sheet, side);
}

static void open_row(struct viewer *viewer, const void *item) {
    const struct evidence *evidence[SIDE_COUNT] = {0};
    const struct comm_row *row = item;
    for (int side = 0; viewer->run_count == SIDE_COUNT && side < SIDE_COUNT; side++) {
        const struct comm_row *own = ((const struct comm_diff_row *)item)->sides[side].row;
        evidence[side] = own ? &own->longest : NULL;
        row = own ? own : row;
    }
    if (viewer->run_count == 1)
        evidence[SIDE_A] = &row->longest;
    char *title = xasprintf("The longest %s", row->name);
    jump_to_evidence(viewer, evidence, title, NULL);
    free(title);
}

static void open_band_or_row(struct viewer *viewer, struct target target) {
    if (target.item)
        open_row(viewer, target.item);
    else
        rank_map_open(viewer, target);
}

/* The run whose map has that line; -1 if it is no line of a map. */
static int side_of_line(const struct viewer *viewer, int line) {
    const struct sheet *sheet = &viewer->panel.sheet;
    if (line < 0 || (size_t)line >= sheet->lines.count)
        return -1;
    struct target target = sheet->lines.items[line].target;
    bool is_band = target.kind == TARGET_CUSTOM && !target.item;
    return is_band && viewer->matches[target.side].map.bands ? target.side : -1;
}

static bool act_on_map(struct viewer *viewer, enum action action) {
    int side = side_of_line(viewer, viewer->panel.shown->cursor);
    if (!viewer->panel.has_focus || side < 0 ||
        (action != ACTION_PREVIOUS && action != ACTION_NEXT))
        return false;
    rank_map_move(viewer, side, action == ACTION_NEXT ? 1 : -1);
    return true;
}

static void click_map(struct viewer *viewer, int x, int line) {
    if (side_of_line(viewer, line) >= 0)
        rank_map_click(viewer, side_of_line(viewer, line), x);
}

static const struct hint hints[] = {
    {{ACTION_UP, ACTION_DOWN}, "rank"},
    {{ACTION_PREVIOUS, ACTION_NEXT}, "step"},
    {{ACTION_OPEN}, "show"},
    {{ACTION_MAXIMISE}, "full screen"},
    {{ACTION_FOCUS}, "lanes"},
    {{ACTION_COPY}, "copy"},
    {{ACTION_NONE}},
};

const struct panel_spec ranks_panel = {
    .title = "Ranks",
    .action = {"ranks", "R", "Late ranks, and communication"},
    .needs = PANEL_NEEDS_ROWS,
    .goes_by_step = true,
    .hints = hints,
    .has_content = matches_exist,
    .fill = fill_ranks,
    .open = open_band_or_row,
    .act = act_on_map,
    .click = click_map,
};
