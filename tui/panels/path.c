/* The Path panel: what the critical path is made of, and what a change would make of it. */
#include "tui/panels/path.h"

#include "report/prediction.h"
#include "tui/model/labels.h"
#include "tui/model/path_view.h"
#include "tui/model/prompt.h"
#include "tui/moves/jumps.h"
#include "tui/panels/open.h"
#include "tui/panels/sections.h"
#include "tui/panels/spec.h"

#include <string.h>

enum {
    MOST_ROWS = 200,
};

static void add_words(struct viewer *viewer, const struct prediction *prediction,
                      struct sheet *sheet) {
    int side = viewer->path.side;
    const char *why_unlit = viewer->path.lit[side].why_not;
    sheet_column(sheet, 1, (int)min_i64(sheet->width - 3, WIDEST_TEXT), 0);
    if (viewer->run_count == SIDE_COUNT)
        sheet_printf(sheet, side == SIDE_A ? ROLE_RUN_A : ROLE_RUN_B, "%c ", side_letter(side));
    if (prediction->text)
        sheet_wrap(sheet, ROLE_TEXT, prediction->text);
    else
        sheet_wrapf(sheet, ROLE_FAINT,
                    "Only what is on this path sets the time. %s on a row says what speeding it up "
                    "would gain.",
                    viewer_key(viewer, ACTION_PREDICT));
    array_for_each (note, &prediction->notes)
        sheet_wrap(sheet, ROLE_FAINT, *note);
    if (why_unlit && viewer->path.is_lit)
        sheet_wrapf(sheet, ROLE_WARNING, "The view is not lit. %s", why_unlit);
    sheet_column(sheet, 0, sheet->width, sheet->line);
}

static void fill_path(struct viewer *viewer, const struct results *results, struct sheet *sheet) {
    const struct prediction *prediction = path_prediction(viewer, results);
    if (!prediction) {
        sheet_wrap(sheet, ROLE_FAINT, "Replaying…");
        return;
    }
    add_words(viewer, prediction, sheet);
    if (!viewer->path.table)
        viewer->path.table = table_of_paths(prediction, MOST_ROWS);
    if (viewer->path.table->rows.count > 0)
        panel_add_rows(viewer, sheet, sheet_table_begin(sheet, viewer->path.table), TARGET_CUSTOM,
                       viewer->path.side);
}

static void open_row(struct viewer *viewer, struct target target) {
    const struct path_row *row = target.item;
    const struct evidence *evidence[SIDE_COUNT] = {0};
    const struct evidence longest = {row->longest.from_ns, row->longest.to_ns, row->event};
    evidence[target.side] = &longest;
    jump_to_evidence(viewer, evidence, row->short_name, NULL);
}

/* The name that a prediction for the row would scale; NULL if it has none. */
static const char *name_of(struct viewer *viewer, struct target row, size_t *length) {
    const struct row *rows[SIDE_COUNT];
    const struct event *event = viewer_selected_event(viewer);
    int side = viewer->viewpoint.side;
    const char *name = NULL;
    if (viewer->panel.shown == viewer->panel.path && row.item) {
        const struct path_row *own = row.item;
        name = own->kind <= PATH_HOST ? own->short_name : NULL;
        *length = name ? strcspn(name, own->kind == PATH_LINE ? " " : "") : 0;
        return name;
    }
    if (target_rows(row, rows) && rows[side])
        name = rows[side]->kind == EVENT_RANGE ? rows[side]->name
                                               : labels_text(viewer, side, rows[side]->type);
    else if (event)
        name = labels_text(viewer, side, event->type);
    *length = name ? strlen(name) : 0;
    return name;
}

/* In the name of a family of ranges, # stands for a number. */
void path_ask(struct viewer *viewer, struct target row) {
    size_t length = 0;
    const char *name = name_of(viewer, row, &length);
    struct buffer text = {0};
    buffer_add_text(&text, name ? "predict ^" : "predict ");
    for (size_t i = 0; i < length; i++)
        if (name[i] == '#')
            buffer_add_text(&text, "[#0-9]+");
        else
            buffer_printf(&text, "%s%c", strchr("\\^$.|?*+()[]{}", name[i]) ? "\\" : "", name[i]);
    buffer_add_text(&text, name ? "$=0.5" : "");
    prompt_open(viewer, PROMPT_COMMAND);
    prompt_replace(&viewer->prompt, 0, 0, buffer_text(&text));
    buffer_free(&text);
}

void path_predict(struct viewer *viewer, const char *changes) {
    if (!path_set_changes(viewer, changes))
        return;
    viewer_choose_panel(viewer, viewer->panel.path);
    viewer->panel.path->scroll = viewer->panel.path->cursor = 0;
    viewer->panel.has_focus = true;
}

static bool has_timeline(const struct viewer *viewer) {
    return !viewer->has_no_timeline;
}

static const struct hint hints[] = {
    {{ACTION_PREDICT}, "what if"},     {{ACTION_CAUSE}, "walk back"},
    {{ACTION_OPEN}, "longest"},        {{ACTION_CANCEL}, "light off"},
    {{ACTION_UP, ACTION_DOWN}, "row"}, {{ACTION_MAXIMISE}, "full screen"},
    {{ACTION_FOCUS}, "lanes"},         {{ACTION_NONE}},
};

const struct panel_spec path_panel = {
    .title = "Path",
    .action = {"path", "P", "Light up the critical path, or stop"},
    .needs = PANEL_NEEDS_ROWS,
    .hints = hints,
    .has_content = has_timeline,
    .fill = fill_path,
    .open = open_row,
};
