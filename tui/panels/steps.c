/* The Steps panel: every step's time, the slow steps, and two runs' typical steps launch by launch.
 * It is about the whole runs, whatever range is selected. */
#include "analysis/diff/align.h"
#include "analysis/explain/step_prose.h"
#include "base/units.h"
#include "tui/model/whole_run.h"
#include "tui/moves/jumps.h"
#include "tui/moves/loop.h"
#include "tui/panels/digest.h"
#include "tui/panels/sections.h"
#include "tui/panels/spec.h"
#include "tui/panels/step_chart.h"

enum {
    MOST_SLOW_LISTED = 200,
    MOST_WARM_UP_LISTED = 5,
    TALLEST_CHART = 10,
    NUMBER_WIDTH = 12,
    TIME_WIDTH = 9,
};

/* A step's target has no item, and its number as `id`. A launch's has its `struct align_block`, and
 * its place in that. */
static void add_step(const struct viewer *viewer, struct sheet *sheet, int side,
                     const struct step *step, const char *text) {
    sheet_lead_to(sheet, (struct target){TARGET_CUSTOM, side, NULL, step->number});
    if (viewer->run_count == SIDE_COUNT)
        sheet_printf(sheet, side == SIDE_A ? ROLE_RUN_A : ROLE_RUN_B, "%c ", side_letter(side));
    int from = sheet->x;
    sheet_printf(sheet, ROLE_TEXT, "step %lld", (long long)step->number);
    sheet->x = (int)max_i64(sheet->x, from + NUMBER_WIDTH - 3);
    sheet_right_aligned(sheet, step->kind == STEP_SLOW ? ROLE_WORSE : ROLE_TEXT, TIME_WIDTH,
                        units_duration(step_duration(step)).text);
    sheet->x += 2;
    sheet_text(sheet, step->kind == STEP_SLOW ? ROLE_TEXT : ROLE_FAINT, text);
    sheet_newline(sheet);
}

static const struct slow_step *described(const struct loop *loop, int64_t number) {
    array_for_each (slow, &loop->slow)
        if (slow->step.number == number)
            return slow;
    return NULL;
}

/* The slowest few have words, and come first. */
static void add_slow_steps(struct viewer *viewer, struct sheet *sheet, int side) {
    const struct loop *loop = viewer_loop(viewer, side);
    const struct step_index *index = viewer_steps(viewer, side);
    array_for_each (slow, &loop->slow)
        add_step(viewer, sheet, side, &slow->step, slow->text);
    size_t count = index ? index->slow.count : 0;
    for (size_t i = 0; i < count && i < MOST_SLOW_LISTED; i++) {
        struct step step = steps_at(index->steps, index->slow.items[i]);
        if (!described(loop, step.number))
            add_step(viewer, sheet, side, &step, "slow");
    }
    if (count > MOST_SLOW_LISTED)
        sheet_wrapf(sheet, ROLE_FAINT, "%s goes on to the later slow steps.",
                    viewer_key(viewer, ACTION_NEXT_SLOW_STEP));
}

static void add_steps(struct viewer *viewer, struct sheet *sheet, int side) {
    const struct loop *loop = viewer_loop(viewer, side);
    const struct step_index *index = viewer_steps(viewer, side);
    if (!loop)
        return;
    add_slow_steps(viewer, sheet, side);
    add_step(viewer, sheet, side, &loop->typical, "typical");
    for (int64_t i = 0; index && i < min_i64(loop->warm_up_count, MOST_WARM_UP_LISTED); i++) {
        struct step step = steps_at(index->steps, i);
        add_step(viewer, sheet, side, &step, step_kind_name(step.kind));
    }
}

static void add_method(const struct viewer *viewer, struct sheet *sheet, int side) {
    const struct loop *loop = viewer_loop(viewer, side);
    if (!loop)
        return;
    char *method = step_method(loop), *around = step_surroundings(viewer->whole->profiles[side]);
    sheet_gap(sheet);
    if (viewer->run_count == SIDE_COUNT)
        sheet_printf(sheet, side == SIDE_A ? ROLE_RUN_A : ROLE_RUN_B, "%c ", side_letter(side));
    sheet_wrapf(sheet, ROLE_FAINT, "%s%s%s %s", loop->trend ? loop->trend : "",
                loop->trend ? " " : "", around ? around : "", method);
    free(method);
    free(around);
}

static void add_alignment(const struct viewer *viewer, struct sheet *sheet) {
    const struct table *table = viewer->whole->alignment;
    sheet_gap(sheet);
    sheet_text(sheet, ROLE_HEADING, "A typical step, launch by launch");
    for (int side = 0; side < SIDE_COUNT; side++) {
        const struct loop *loop = viewer_loop(viewer, side);
        if (loop->launch_count > (int64_t)loop->launches.count)
            sheet_printf(sheet, ROLE_WARNING, "  %c: the first %s of %s", side_letter(side),
                         units_count((int64_t)loop->launches.count).text,
                         units_count(loop->launch_count).text);
    }
    sheet_newline(sheet);
    sheet_wrap(sheet, ROLE_FAINT, "= same  ~ changed  > fused  < split  - only in A  + only in B");
    const struct sheet_table *view = sheet_table_begin(sheet, table);
    int64_t place = 0;
    for (size_t row = 0; row < table->rows.count; row++) {
        const struct table_tag *tag = &table->rows.items[row];
        place = tag->depth > 0 ? place + 1 : 0;
        sheet_table_row(sheet, view, row, (struct target){TARGET_CUSTOM, SIDE_A, tag->item, place});
    }
}

static void fill_steps(struct viewer *viewer, const struct results *results, struct sheet *sheet) {
    enum {
        CHANGES_ONE_IN = 5 /* rows of the panel */
    };
    (void)results;
    if (!viewer_has_loop(viewer))
        return;
    whole_run_want_rows(viewer);
    const struct results *whole = viewer->whole;
    int height = viewer->layout.panel.height;
    int rows = (int)clamp_i64(whole->diff ? height / 4 : height * 3 / 7, 1, TALLEST_CHART);
    step_chart_add(viewer, sheet, rows);
    sheet->fixed_lines = height > rows ? rows : 0;
    sheet_column(sheet, 1, (int)min_i64(sheet->width - 3, WIDEST_TEXT), rows);
    if (whole->diff && whole->diff->no_step)
        sheet_wrap(sheet, ROLE_FAINT, whole->diff->no_step);
    digest_add_changes(sheet, &whole->changes, (size_t)max_i64(height / CHANGES_ONE_IN, 3), true);
    if (whole->alignment) {
        add_alignment(viewer, sheet);
        sheet_gap(sheet);
    }
    for (int side = 0; side < viewer->run_count; side++)
        add_steps(viewer, sheet, side);
    for (int side = 0; side < viewer->run_count; side++)
        add_method(viewer, sheet, side);
}

/* The block's launches in one run, with the one at `place` or else the last as the event. */
static bool evidence_of(struct viewer *viewer, const struct align_block *block, int side,
                        int64_t place, struct evidence *evidence) {
    const struct step_launch *launches =
        block_launches(viewer->whole->diff->step->alignment, block, side);
    int64_t last = (int64_t)block->sides[side].count - 1;
    struct event ends[2], chosen;
    struct trace *trace = viewer->runs[side].trace;
    if (!launches || !trace_event(trace, launches[0].event, &ends[0]) ||
        !trace_event(trace, launches[last].event, &ends[1]) ||
        !trace_event(trace, launches[min_i64(place, last)].event, &chosen))
        return false;
    struct stretch all = stretch_union(stretch_union(stretch_of(&ends[0]), stretch_of(&ends[1])),
                                       stretch_of(&chosen));
    *evidence = (struct evidence){all.from_ns, all.to_ns, chosen.id};
    return true;
}

static void open_block(struct viewer *viewer, const struct align_block *block, int64_t place) {
    struct evidence found[SIDE_COUNT];
    const struct evidence *evidence[SIDE_COUNT];
    for (int side = 0; side < SIDE_COUNT; side++)
        evidence[side] =
            evidence_of(viewer, block, side, place, &found[side]) ? &found[side] : NULL;
    char *title = xasprintf("Launches %s: %zu in A, %zu in B", block_kind_name(block->kind),
                            block->sides[SIDE_A].count, block->sides[SIDE_B].count);
    jump_to_evidence(viewer, evidence, title, NULL);
    viewer_say(viewer, "%s. %s tells more, %s goes back", title,
               viewer_key(viewer, viewer->panel.event->action),
               viewer_key(viewer, ACTION_VIEW_BACK));
    free(title);
}

static void open_step_or_block(struct viewer *viewer, struct target target) {
    if (target.item) {
        open_block(viewer, target.item, target.id);
        return;
    }
    loop_go_to_step(viewer, target.side, target.id);
    viewer_choose_panel(viewer, viewer->panel.time);
    viewer->panel.has_focus = false;
}

static const struct hint hints[] = {
    {{ACTION_UP, ACTION_DOWN}, "row"},
    {{ACTION_OPEN}, "show"},
    {{ACTION_MAXIMISE}, "full screen"},
    {{ACTION_PREVIOUS_STEP, ACTION_NEXT_STEP}, "step"},
    {{ACTION_FOCUS}, "lanes"},
    {{ACTION_PREVIOUS_SLOW_STEP, ACTION_NEXT_SLOW_STEP}, "slow step", HINT_SLOW_STEPS},
    {{ACTION_COPY}, "copy"},
    {{ACTION_NONE}},
};

const struct panel_spec steps_panel = {
    .title = "Steps",
    .action = {"steps", "e", "Every step, and the slow ones"},
    .needs = PANEL_NEEDS_NOTHING,
    .has_paragraphs = true,
    .hints = hints,
    .has_content = viewer_has_loop,
    .fill = fill_steps,
    .open = open_step_or_block,
};
