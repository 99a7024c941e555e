/* The Code panel: where in the program the time goes, as a flame graph or as a table. */
#include "analysis/code/source.h"
#include "analysis/math/sums.h"
#include "base/units.h"
#include "report/tables_code.h"
#include "tui/model/code_view.h"
#include "tui/moves/jumps.h"
#include "tui/panels/flame.h"
#include "tui/panels/spec.h"

enum {
    HEADING_LINES = 2
};

static bool has_stacks(const struct viewer *viewer) {
    for (int side = 0; side < viewer->run_count; side++)
        if (trace_counts(viewer->runs[side].trace)->frames > 0)
            return true;
    return false;
}

static void add_choice(struct viewer *viewer, struct sheet *sheet, const char *label,
                       enum action action) {
    sheet_text(sheet, ROLE_HEADING, label);
    sheet_text(sheet, ROLE_FAINT, " (");
    sheet_text(sheet, ROLE_KEY, viewer_key(viewer, action));
    sheet_text(sheet, ROLE_FAINT, ") ");
}

static void add_choices(struct viewer *viewer, struct sheet *sheet) {
    static const char *const groupings[GROUPING_COUNT] = {"by line", "by operator",
                                                          "by every frame"};
    const struct code_view *view = &viewer->code;
    bool is_by_line = view->shows_table && view->grouping == GROUP_BY_FRAME;
    if (!view->shows_table || viewer->run_count == 1)
        add_choice(viewer, sheet, weight_label(view->weight), ACTION_CODE_WEIGHT);
    add_choice(viewer, sheet, groupings[is_by_line ? GROUP_BY_LINE : view->grouping],
               ACTION_CODE_GROUPING);
    add_choice(viewer, sheet, view->shows_table ? "as a table" : "as a flame graph",
               ACTION_CODE_TABLE);
    if (viewer->run_count == SIDE_COUNT && !view->shows_table &&
        appearance_has_colours(sheet->appearance)) {
        sheet_text(sheet, ROLE_BETTER, " ■ less");
        sheet_text(sheet, ROLE_WORSE, " ■ more");
        sheet_text(sheet, ROLE_FAINT, " in B");
    }
    if (view->shows_table && view->grouping != GROUP_BY_OPERATOR)
        sheet_text(sheet, ROLE_FAINT, " own time");
    if (view->profile->rank_count > 1 && view->weight != WEIGHT_IDLE)
        sheet_text(sheet, ROLE_FAINT, " summed over ranks");
    sheet_newline(sheet);
}

/* The line's source; or else what more there is to say of a frame. */
static char *describe_frame(const struct viewer *viewer, const struct code_node *node) {
    struct trace *trace = viewer->runs[node->side].trace;
    if (node->kind != CODE_FRAME)
        return NULL;
    const struct frame *frame = trace_frame(trace, node->frame);
    char *source = source_line(trace_run(trace), frame->file, frame->line);
    if (source || frame->file || !frame->module)
        return source ? source : xstrdup(frame->file ? frame->file : "");
    bool is_users = stacks_facts(viewer->runs[node->side].stacks, node->frame)->owner == OWNER_USER;
    return xstrdup(is_users ? "compile with -g to see its lines" : frame->module);
}

static void add_cursor(struct viewer *viewer, struct sheet *sheet) {
    const struct code_node *node = flame_cursor(viewer);
    const struct code_time *times = node->times;
    if (viewer->run_count == SIDE_COUNT) {
        sheet_printf(sheet, ROLE_RUN_A, "A %s  ", units_duration(times[SIDE_A].ns).text);
        sheet_printf(sheet, ROLE_RUN_B, "B %s  ", units_duration(times[SIDE_B].ns).text);
    } else {
        sheet_printf(sheet, ROLE_TEXT, "%s, %.0f%%  ", units_duration(times[SIDE_A].ns).text,
                     percent_of(times[SIDE_A].ns, viewer->code.tree.nodes.items[0].width_ns));
    }
    char *label = flame_label(viewer, node), *more = describe_frame(viewer, node);
    sheet_text(sheet, ROLE_HEADING, label);
    if (more)
        sheet_printf(sheet, ROLE_FAINT, "  %s", more);
    sheet_newline(sheet);
    free(label);
    free(more);
}

static void fill_flame(struct viewer *viewer, struct sheet *sheet) {
    if (viewer->code.tree.nodes.items[0].width_ns == 0) {
        sheet_wrapf(sheet, ROLE_FAINT, "There is no %s with a call stack here.",
                    weight_label(viewer->code.weight));
        return;
    }
    add_cursor(viewer, sheet);
    flame_fill(viewer, sheet, (int)max_i64(viewer->layout.panel.height - HEADING_LINES, 1));
}

static int column_with_key(const struct table *table, const char *key) {
    array_for_each (column, &table->columns)
        if (text_equal(column->key, key))
            return (int)(column - table->columns.items);
    return 0;
}

static void fill_table(struct viewer *viewer, struct sheet *sheet) {
    static const char *const keys[WEIGHT_COUNT] = {"gpu_ns", "idle_ns", "cpu_ns"};
    struct table *table = viewer->code.table;
    if (table->rows.count == 0) {
        sheet_wrap(sheet, ROLE_FAINT, "None of the time here has a line or an operator.");
        return;
    }
    int column = column_with_key(
        table, viewer->run_count == SIDE_COUNT ? "delta_ns" : keys[viewer->code.weight]);
    table_sort(table, (size_t)column, true);
    struct sheet_table *shown = sheet_table_begin(sheet, table);
    shown->sorted_column = column;
    shown->is_descending = true;
    sheet->fixed_lines = HEADING_LINES;
    for (size_t row = 0; row < table->rows.count; row++)
        sheet_table_row(sheet, shown, row,
                        (struct target){TARGET_CUSTOM, SIDE_A, table->rows.items[row].item});
    if (viewer->code.rows.lacks_lines)
        sheet_wrap(sheet, ROLE_FAINT, advice_on_lines);
}

static void fill_code(struct viewer *viewer, const struct results *results, struct sheet *sheet) {
    (void)results;
    code_view_update(viewer);
    add_choices(viewer, sheet);
    if (viewer->code.shows_table)
        fill_table(viewer, sheet);
    else
        fill_flame(viewer, sheet);
}

static void jump_to_longest(struct viewer *viewer, const struct code_time *const *times,
                            const char *name) {
    const struct evidence *evidence[SIDE_COUNT];
    for (int side = 0; side < SIDE_COUNT; side++)
        evidence[side] = times[side]->ns > 0 ? &times[side]->longest : NULL;
    char *title = xasprintf("The longest %s of %s", weight_label(viewer->code.weight), name);
    jump_to_evidence(viewer, evidence, title, NULL);
    free(title);
}

/* A row without the chosen kind of time leads to the kind that it has most of. */
static void open_row(struct viewer *viewer, struct target target) {
    const struct code_row *row = target.item;
    const struct code_time *times[SIDE_COUNT];
    for (int side = 0; side < SIDE_COUNT; side++) {
        const struct code_time *all = row->of[side].times, *chosen = &all[viewer->code.weight];
        times[side] = chosen;
        for (enum weight weight = 0; chosen->ns == 0 && weight < WEIGHT_COUNT; weight++)
            times[side] = all[weight].ns > times[side]->ns ? &all[weight] : times[side];
    }
    const char *place = row->of[row->of[SIDE_B].is_there].place;
    jump_to_longest(viewer, times, place ? place : "the rest");
}

static void open_frame(struct viewer *viewer) {
    const struct code_node *node = flame_cursor(viewer);
    char *label = flame_label(viewer, node);
    jump_to_longest(
        viewer, (const struct code_time *[]){&node->times[SIDE_A], &node->times[SIDE_B]}, label);
    free(label);
}

static bool choose(struct viewer *viewer, enum action action) {
    if (action == ACTION_CODE_WEIGHT && !code_view_next_weight(viewer)) {
        viewer_say(viewer, "No other kind of time has call stacks here");
    } else if (action == ACTION_CODE_GROUPING && !code_view_next_grouping(viewer)) {
        viewer_say(viewer, "There is nothing else to group this time by");
    } else if (action == ACTION_CODE_TABLE) {
        viewer->code.shows_table ^= true;
        code_view_forget(viewer);
    }
    return action >= ACTION_CODE_WEIGHT && action <= ACTION_CODE_TABLE;
}

static bool act_on_code(struct viewer *viewer, enum action action) {
    code_view_update(viewer);
    if (choose(viewer, action)) {
        viewer->panel.shown->cursor = viewer->panel.shown->scroll = 0;
        return true;
    }
    if (!viewer->panel.has_focus || viewer->code.shows_table)
        return false;
    if (action == ACTION_OPEN)
        open_frame(viewer);
    return action == ACTION_OPEN || flame_act(viewer, action);
}

static void click_code(struct viewer *viewer, int x, int line) {
    code_view_update(viewer);
    if (!viewer->code.shows_table && line >= HEADING_LINES && flame_click(viewer, x, line))
        flame_act(viewer, ACTION_ZOOM_IN);
}

static const struct hint flame_hints[] = {
    {{ACTION_OPEN}, "longest"},
    {{ACTION_ZOOM_IN, ACTION_ZOOM_OUT}, "zoom", HINT_FLAME},
    {{ACTION_MAXIMISE}, "full screen"},
    {{ACTION_UP, ACTION_DOWN}, "level", HINT_FLAME},
    {{ACTION_PREVIOUS, ACTION_NEXT}, "frame", HINT_FLAME},
    {{ACTION_FOCUS}, "lanes"},
    {{ACTION_COPY}, "copy"},
    {{ACTION_NONE}},
};

const struct panel_spec code_panel = {
    .title = "Code",
    .action = {"code", "C", "Time by line of code, or by operator"},
    .needs = PANEL_NEEDS_OVERVIEW,
    .goes_by_step = true,
    .hints = flame_hints,
    .has_content = has_stacks,
    .fill = fill_code,
    .open = open_row,
    .act = act_on_code,
    .click = click_code,
};
