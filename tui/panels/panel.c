/* The area below the lanes: scrolls, sorts and draws whichever panel is shown. */
#include "tui/panels/panel.h"

#include "tui/model/labels.h"
#include "tui/model/range.h"
#include "tui/model/whole_run.h"
#include "tui/panels/help.h"
#include "tui/panels/open.h"
#include "tui/panels/path.h"
#include "tui/panels/row_detail.h"
#include "tui/panels/spec.h"

enum {
    ROW_DETAIL_BESIDE_FROM = 160, /* columns */
    ROW_DETAIL_WIDTH = 56,
    LEAST_ROWS_ABOVE_DETAIL = 4,
};

bool panel_has_content(const struct viewer *viewer, const struct panel_tab *tab) {
    return !tab->spec->has_content || tab->spec->has_content(viewer);
}

static bool shows_rows(const struct viewer *viewer) {
    return !viewer->panel.shows_help && viewer->panel.shown->spec->is_row_table;
}

/* The area for the details of the cursor's row: beside the table, below it, or of height 0. */
static struct rect row_detail_area(const struct viewer *viewer) {
    struct rect area = viewer->layout.panel;
    if (shows_rows(viewer) && area.width >= ROW_DETAIL_BESIDE_FROM + (viewer->run_count - 1) * 20)
        return (struct rect){area.width - ROW_DETAIL_WIDTH, area.y, ROW_DETAIL_WIDTH, area.height};
    int height = (int)min_i64(area.height - LEAST_ROWS_ABOVE_DETAIL, area.height >= 18 ? 10 : 5);
    if (area.height < 12)
        height = viewer->panel.has_focus ? (int)min_i64(height, 3) : 0;
    if (!shows_rows(viewer) || height < 3)
        return (struct rect){0, area.y + area.height, area.width, 0};
    return (struct rect){0, area.y + area.height - height, area.width, height};
}

static struct rect sheet_area(const struct viewer *viewer) {
    struct rect area = viewer->layout.panel, row_detail = row_detail_area(viewer);
    if (row_detail.x > 0)
        area.width = row_detail.x;
    else
        area.height -= row_detail.height;
    return area;
}

static int *scroll_of(struct viewer *viewer) {
    return viewer->panel.shows_help ? &viewer->panel.help_scroll : &viewer->panel.shown->scroll;
}

static bool is_ready(const struct panel_spec *spec, const struct results *results) {
    return spec->needs == PANEL_NEEDS_NOTHING ||
           (results && (results->has_rows || spec->needs == PANEL_NEEDS_OVERVIEW));
}

static void fill_sheet(struct viewer *viewer, struct sheet *sheet) {
    const struct results *results = viewer_shown_results(viewer);
    const struct panel_spec *spec = viewer->panel.shown->spec;
    if (spec->needs == PANEL_NEEDS_ROWS)
        whole_run_want_rows(viewer);
    if (viewer->panel.shows_help)
        help_fill(viewer, sheet);
    else if (is_ready(spec, results))
        spec->fill(viewer, results, sheet);
    else
        sheet_wrap(sheet, ROLE_FAINT, viewer->failure ? viewer->failure : "Adding up…");
}

static struct target target_at(const struct sheet *sheet, int line) {
    bool exists = line >= 0 && (size_t)line < sheet->lines.count;
    return exists ? sheet->lines.items[line].target : (struct target){TARGET_NONE};
}

/* The first line with a target, from `line` on in `direction`; or -1. */
static int next_target(const struct sheet *sheet, int line, int direction) {
    for (; line >= 0 && (size_t)line < sheet->lines.count; line += direction)
        if (target_at(sheet, line).kind != TARGET_NONE)
            return line;
    return -1;
}

static int nearest_target(const struct sheet *sheet, int line, int direction) {
    line = (int)clamp_i64(line, 0, (int64_t)sheet->lines.count - 1);
    int found = next_target(sheet, line, direction);
    return found >= 0 ? found : next_target(sheet, line, -direction);
}

static int scrolling_lines(const struct viewer *viewer) {
    return (int)max_i64(sheet_area(viewer).height - viewer->panel.sheet.fixed_lines, 1);
}

static void clamp_scroll(struct viewer *viewer) {
    const struct sheet *sheet = &viewer->panel.sheet;
    int *scroll = scroll_of(viewer);
    *scroll = (int)clamp_i64(*scroll, sheet->fixed_lines,
                             (int64_t)sheet->lines.count - scrolling_lines(viewer));
}

void panel_refresh(struct viewer *viewer) {
    struct panel *panel = &viewer->panel;
    struct rect area = sheet_area(viewer);
    if (panel->is_stale || panel->sheet.width != area.width ||
        panel->built_height != viewer->layout.panel.height) {
        sheet_begin(&panel->sheet, &viewer->appearance, area.width);
        fill_sheet(viewer, &panel->sheet);
        panel->is_stale = false;
        panel->built_height = viewer->layout.panel.height;
    }
    int cursor = nearest_target(&panel->sheet, viewer->panel.shown->cursor, 1);
    if (cursor >= 0)
        viewer->panel.shown->cursor = cursor;
    clamp_scroll(viewer);
}

/* The line that row `y` of the sheet's area shows. */
static int line_at(struct viewer *viewer, int y) {
    int fixed = viewer->panel.sheet.fixed_lines;
    return y < fixed ? y : *scroll_of(viewer) + y - fixed;
}

static bool line_shows(struct viewer *viewer, int line) {
    return line >= *scroll_of(viewer) && line < *scroll_of(viewer) + scrolling_lines(viewer);
}

void panel_scroll(struct viewer *viewer, int lines) {
    panel_refresh(viewer);
    *scroll_of(viewer) += lines;
    clamp_scroll(viewer);
    int from = lines > 0 ? *scroll_of(viewer) : *scroll_of(viewer) + scrolling_lines(viewer) - 1;
    int nearest = next_target(&viewer->panel.sheet, from, lines > 0 ? 1 : -1);
    if (nearest >= 0 && line_shows(viewer, nearest) &&
        !line_shows(viewer, viewer->panel.shown->cursor))
        viewer->panel.shown->cursor = nearest;
}

/* Moves the cursor, and scrolls so that its line and any paragraph below it are visible. */
static void move_cursor(struct viewer *viewer, int line) {
    const struct sheet *sheet = &viewer->panel.sheet;
    int *scroll = scroll_of(viewer), room = scrolling_lines(viewer), last = line;
    while (viewer->panel.shown->spec->has_paragraphs && (size_t)last + 1 < sheet->lines.count &&
           target_at(sheet, last + 1).kind == TARGET_NONE && last - line < room - 1)
        last++;
    viewer->panel.shown->cursor = line;
    *scroll = (int)clamp_i64(*scroll, last - room + 1, line);
    clamp_scroll(viewer);
}

/* Moves to the next line with a target if it is on the screen or near it; otherwise scrolls by a
 * line. */
static void step(struct viewer *viewer, int direction) {
    int cursor = viewer->panel.shown->cursor, scroll = *scroll_of(viewer);
    int edge = direction > 0 ? scroll + scrolling_lines(viewer) : scroll - 1;
    int next = next_target(&viewer->panel.sheet, cursor + direction, direction);
    bool cursor_is_ahead = !line_shows(viewer, cursor) && (cursor - edge) * direction >= 0;
    int slack = viewer->panel.shown->spec->has_paragraphs ? 6 : 0;
    if (next >= 0 && !cursor_is_ahead && (next - edge) * direction <= slack)
        move_cursor(viewer, next);
    else
        panel_scroll(viewer, direction);
}

static void leap(struct viewer *viewer, int lines) {
    int from = viewer->panel.shown->cursor;
    int to = nearest_target(&viewer->panel.sheet, from + lines, lines > 0 ? -1 : 1);
    if (to >= 0)
        viewer->panel.shown->cursor = to;
    panel_scroll(viewer, lines);
}

static void sort_by(struct viewer *viewer, int column, bool is_reversed) {
    struct panel_tab *tab = viewer->panel.shown;
    tab->cursor = tab->scroll = 0;
    tab->sorted_column = column;
    tab->is_reversed = is_reversed;
    viewer->panel.is_stale = true;
}

static void sort_by_next(struct viewer *viewer, int direction) {
    const struct sheet *sheet = &viewer->panel.sheet;
    if (!shows_rows(viewer) || sheet->tables.count == 0)
        return;
    const struct sheet_table *table = sheet->tables.items[0];
    int count = (int)table->table->columns.count, column = table->sorted_column;
    for (int tries = 0; tries < count; tries++) {
        column = (column + direction + count) % count;
        if (table->widths[column] > 0)
            break;
    }
    sort_by(viewer, column, false);
}

/* Following a line may end a growing range, and one that ends empty takes the sheet's rows with it.
 * So it is ended first. False if the rows are gone. */
static bool keeps_its_rows(struct viewer *viewer) {
    if (!viewer->range.is_growing)
        return true;
    range_finish(viewer);
    return viewer->range.is_set;
}

static void open_target(struct viewer *viewer, struct target target) {
    const struct panel_spec *spec = viewer->panel.shown->spec;
    if (target.kind != TARGET_NONE && spec->open && keeps_its_rows(viewer))
        spec->open(viewer, target);
}

static struct target cursor_target(struct viewer *viewer) {
    return target_at(&viewer->panel.sheet, viewer->panel.shown->cursor);
}

static bool act_with_focus(struct viewer *viewer, enum action action) {
    panel_refresh(viewer);
    int lines = (int)viewer->panel.sheet.lines.count;
    switch (action) {
    case ACTION_UP:
    case ACTION_DOWN:
        step(viewer, action == ACTION_DOWN ? 1 : -1);
        return true;
    case ACTION_PAGE_UP:
    case ACTION_PAGE_DOWN:
        leap(viewer, (action == ACTION_PAGE_DOWN ? 1 : -1) * scrolling_lines(viewer));
        return true;
    case ACTION_FIRST:
    case ACTION_LAST:
        leap(viewer, action == ACTION_LAST ? lines : -lines);
        return true;
    case ACTION_PREVIOUS:
    case ACTION_NEXT:
        if (cursor_target(viewer).kind == TARGET_PART) {
            viewer->panel.part_is_toggled[cursor_target(viewer).id] = action == ACTION_NEXT;
            viewer->panel.is_stale = true;
        }
        sort_by_next(viewer, action == ACTION_NEXT ? 1 : -1);
        return shows_rows(viewer) || cursor_target(viewer).kind == TARGET_PART;
    case ACTION_FOLD:
    case ACTION_OPEN:
        if (action == ACTION_OPEN || cursor_target(viewer).kind == TARGET_PART)
            open_target(viewer, cursor_target(viewer));
        return true;
    case ACTION_SLOWEST:
        if (keeps_its_rows(viewer))
            open_rows(viewer, cursor_target(viewer), true);
        return cursor_target(viewer).kind == TARGET_ROW ||
               cursor_target(viewer).kind == TARGET_DIFF_ROW;
    default:
        return false;
    }
}

/* Choosing a panel gives it the focus. The Event panel is the exception, as the selection is moved
 * in the lanes. */
static void choose_by_key(struct viewer *viewer, struct panel_tab *tab) {
    if (!panel_has_content(viewer, tab)) {
        viewer_say(viewer, "There is nothing for the %s panel to show", tab->spec->title);
        return;
    }
    if (tab == viewer->panel.path) {
        viewer->path.is_lit = !viewer->path.is_lit || viewer->panel.shown != tab;
        viewer->panel.is_stale = true;
    }
    viewer_choose_panel(viewer, tab);
    viewer->panel.has_focus =
        viewer->panel.is_maximised || (tab != viewer->panel.event && !viewer->range.is_growing);
    if (viewer->layout.tabs_y < 0) /* the screen is too small for both */
        viewer->panel.is_maximised = viewer->panel.has_focus = true;
}

static void reverse_sort(struct viewer *viewer) {
    panel_refresh(viewer);
    if (shows_rows(viewer) && viewer->panel.sheet.tables.count > 0)
        sort_by(viewer, viewer->panel.sheet.tables.items[0]->sorted_column,
                !viewer->panel.shown->is_reversed);
}

static bool arrange(struct viewer *viewer, enum action action) {
    struct panel *panel = &viewer->panel;
    if (action == ACTION_FOCUS && !viewer->has_no_timeline) {
        if (viewer->range.is_growing)
            range_finish(viewer);
        panel->has_focus ^= true;
        panel->is_maximised = viewer->layout.tabs_y < 0;
    } else if (action == ACTION_MAXIMISE && !viewer->has_no_timeline) {
        panel->is_maximised ^= true;
        panel->has_focus =
            panel->is_maximised || (panel->has_focus && panel->shown != panel->event);
    } else if (action == ACTION_PANEL_TALLER || action == ACTION_PANEL_SHORTER) {
        int change = action == ACTION_PANEL_TALLER ? 2 : -2;
        panel->chosen_height = (int)max_i64(viewer->layout.panel.height + change, 1);
    } else if (action == ACTION_BY_STEP) {
        panel_toggle_whole_run(viewer);
    } else if (action == ACTION_PREDICT && !viewer->has_no_timeline) {
        panel_refresh(viewer);
        path_ask(viewer, panel->has_focus ? cursor_target(viewer) : (struct target){0});
    } else if (action == ACTION_REVERSE_SORT) {
        reverse_sort(viewer);
    } else if (action >= ACTION_FIRST_PANEL) {
        choose_by_key(viewer, &panel->tabs.items[action - ACTION_FIRST_PANEL]);
    } else {
        return false;
    }
    return true;
}

static bool takes_input(const struct viewer *viewer) {
    return !viewer->panel.shows_help &&
           is_ready(viewer->panel.shown->spec, viewer_shown_results(viewer));
}

/* A key of the Code panel first turns to it. */
static bool act_in_own_way(struct viewer *viewer, enum action action) {
    const struct panel_spec *spec = viewer->panel.shown->spec;
    bool is_for_code = action >= ACTION_CODE_WEIGHT && action <= ACTION_CODE_TABLE;
    if (is_for_code && viewer->panel.shown != viewer->panel.code) {
        choose_by_key(viewer, viewer->panel.code);
        return true;
    }
    return (spec->act && takes_input(viewer) && spec->act(viewer, action)) || is_for_code;
}

bool panel_act(struct viewer *viewer, enum action action) {
    return act_in_own_way(viewer, action) || arrange(viewer, action) ||
           ((viewer->panel.has_focus || viewer->panel.shows_help) &&
            act_with_focus(viewer, action));
}

/* A click on the row that is already chosen opens it. */
void panel_click(struct viewer *viewer, int x, int y) {
    panel_refresh(viewer);
    struct rect area = sheet_area(viewer);
    const struct sheet *sheet = &viewer->panel.sheet;
    int line = line_at(viewer, y - area.y);
    if (viewer->panel.shows_help || !rect_holds(area, x, y) || (size_t)line >= sheet->lines.count)
        return;
    const struct sheet_line *found = &sheet->lines.items[line];
    bool is_again = viewer->panel.has_focus && line == viewer->panel.shown->cursor;
    int column = found->table ? sheet_table_column_at(found->table, x - area.x) : -1;
    viewer->panel.has_focus = true;
    if (viewer->panel.shown->spec->click && takes_input(viewer))
        viewer->panel.shown->spec->click(viewer, x - area.x, line);
    if (shows_rows(viewer) && column >= 0 && found->row == TABLE_HEADINGS) {
        sort_by(viewer, column,
                column == found->table->sorted_column && !viewer->panel.shown->is_reversed);
    } else if (found->target.kind != TARGET_NONE) {
        viewer->panel.shown->cursor = line;
        if (is_again || found->target.kind == TARGET_PART)
            open_target(viewer, found->target);
    }
}

static void draw_swatch(struct viewer *viewer, struct canvas *canvas, struct target target, int y) {
    const struct row *rows[SIDE_COUNT];
    if (!target_rows(target, rows) || viewer->appearance.is_plain)
        return;
    int side = rows[SIDE_A] ? SIDE_A : SIDE_B;
    int colour = labels_colour(viewer, side, rows[side]->type);
    if (colour >= 0)
        canvas_put(canvas, 1, y, appearance_glyph(&viewer->appearance, GLYPH_SWATCH),
                   style_of(colour, COLOUR_UNSET, 0));
}

static void draw_sheet(struct viewer *viewer, struct canvas *canvas, struct rect area) {
    const struct sheet *sheet = &viewer->panel.sheet;
    const struct appearance *appearance = &viewer->appearance;
    for (int y = 0; y < area.height && (size_t)line_at(viewer, y) < sheet->lines.count; y++) {
        int line = line_at(viewer, y);
        struct target target = target_at(sheet, line);
        sheet_draw_line(sheet, (size_t)line, canvas, area.x, area.y + y);
        bool is_cursor = line == viewer->panel.shown->cursor && target.kind != TARGET_NONE;
        if (is_cursor && viewer->panel.has_focus)
            canvas_put(canvas, area.x, area.y + y, appearance_glyph(appearance, GLYPH_POINTER),
                       appearance_style(appearance, ROLE_TEXT));
        if (is_cursor && (viewer->panel.has_focus || row_detail_area(viewer).height > 0))
            canvas_tint(canvas, (struct rect){area.x, area.y + y, sheet->cursor_width, 1},
                        appearance_style(appearance,
                                         viewer->panel.has_focus ? ROLE_CURSOR : ROLE_CURSOR_IDLE));
        draw_swatch(viewer, canvas, target, area.y + y);
    }
    if (*scroll_of(viewer) > sheet->fixed_lines)
        canvas_put(canvas, area.width - 1, area.y + sheet->fixed_lines,
                   appearance_glyph(appearance, GLYPH_MORE_ABOVE),
                   appearance_style(appearance, ROLE_KEY));
    if ((size_t)line_at(viewer, area.height) < sheet->lines.count)
        canvas_put(canvas, area.width - 1, area.y + area.height - 1,
                   appearance_glyph(appearance, GLYPH_MORE_BELOW),
                   appearance_style(appearance, ROLE_KEY));
}

static void draw_row_detail(struct viewer *viewer, struct canvas *canvas, struct rect area) {
    const struct appearance *appearance = &viewer->appearance;
    struct target target = cursor_target(viewer);
    if (target.kind == TARGET_NONE)
        return;
    if (area.x > 0) {
        canvas_fill(canvas, (struct rect){area.x++, area.y, 1, area.height},
                    appearance_glyph(appearance, GLYPH_DIVIDER),
                    appearance_style(appearance, ROLE_BORDER));
        area.width--;
    } else if (area.height > 3) {
        canvas_fill(canvas, (struct rect){1, area.y++, area.width - 2, 1},
                    appearance_glyph(appearance, GLYPH_SLEEPING),
                    appearance_style(appearance, ROLE_BORDER));
        area.height--;
    }
    struct sheet sheet = {0};
    sheet_begin(&sheet, appearance, area.width);
    row_detail_fill(viewer, target, area.height, &sheet);
    for (int y = 0; y < area.height && (size_t)y < sheet.lines.count; y++)
        sheet_draw_line(&sheet, (size_t)y, canvas, area.x, area.y + y);
    sheet_free(&sheet);
}

void panel_draw(struct viewer *viewer, struct canvas *canvas) {
    if (viewer->layout.panel.height <= 0)
        return;
    panel_refresh(viewer);
    draw_sheet(viewer, canvas, sheet_area(viewer));
    struct rect row_detail = row_detail_area(viewer);
    int spare = row_detail.y - viewer->layout.panel.y - (int)viewer->panel.sheet.lines.count;
    if (row_detail.height > 0 && spare > 0) { /* under a short table, it takes the free lines */
        row_detail.y -= spare;
        row_detail.height += spare;
    }
    if (row_detail.height > 0)
        draw_row_detail(viewer, canvas, row_detail);
}
