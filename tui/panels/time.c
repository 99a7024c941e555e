/* The Time panel, on which the viewer opens: where the time of a step or of the whole run went, or
 * how that changed, with the first findings beside it. */
#include "analysis/explain/prose.h"
#include "analysis/explain/step_prose.h"
#include "base/units.h"
#include "tui/model/range.h"
#include "tui/model/whole_run.h"
#include "tui/panels/digest.h"
#include "tui/panels/open.h"
#include "tui/panels/sections.h"
#include "tui/panels/spec.h"
#include "tui/panels/split.h"
#include "tui/panels/step_chart.h"

enum {
    MOST_TYPES_UNASKED =
        16384, /* the rows of more take too much memory to load for a spare corner */
    GAP = 2,
    NARROWEST_WORDS = 28,
    WIDEST_WORDS = 90,
    WIDEST_SPLIT = 100,
    WIDE_FROM = 120, /* columns: the words then have the right of the panel to themselves */
    TALL_FROM = 14,  /* rows */
    TALLEST_CHART = 6,
    STEP_SPLIT_ROWS = 5,
    SHORT_SPLIT_ROWS = 8,
    CHANGES_SHOWN = 3,
    LEAST_KERNEL_ROWS = 2,
    ROWS_WORTH_A_TABLE = 6,
};

static struct split split_of(const struct viewer *viewer, const struct results *results) {
    bool by_step = viewer_goes_by_step(viewer);
    struct split split = {.is_of_step = by_step,
                          .profile = results_profile(results, SIDE_A, by_step),
                          .diff = results_diff(results, by_step),
                          .headings = {"A", "B"},
                          .only_side = BOTH_SIDES};
    split.breakdown =
        by_step ? &results->profiles[SIDE_A]->loop->breakdown : &split.profile->breakdown;
    if (by_step && !split.diff && results->profiles[SIDE_A]->loop->step_count > 1)
        split.mean_of = results->profiles[SIDE_A]->loop;
    if (by_step)
        split.title =
            results->profiles[SIDE_A]->loop->step_count == 1 ? "This step" : "A mean step";
    else
        split.title = viewer->range.is_set           ? "The selection"
                      : viewer_shows_stretch(viewer) ? "The newest stretch"
                                                     : "The whole run";
    if (!results->contrast.diff)
        return split;
    return (struct split){"Where it differs", .is_of_step = true,
                          .diff = results->contrast.diff->step->mean,
                          .headings = {"typical", "this"}, .only_side = results->contrast.side};
}

/* Frees the text, which may be NULL. */
static void add_paragraph(struct sheet *sheet, enum role role, char *text) {
    if (text) {
        sheet_gap(sheet);
        sheet_wrap(sheet, role, text);
    }
    free(text);
}

static void add_point(struct sheet *sheet, const char *sentence) {
    sheet_glyph(sheet, appearance_style(sheet->appearance, ROLE_FAINT),
                appearance_glyph(sheet->appearance, GLYPH_PIN), 1);
    sheet->x++;
    sheet_wrap(sheet, ROLE_TEXT, sentence);
}

static void add_diff_words(const struct viewer *viewer, const struct results *results,
                           struct sheet *sheet) {
    const struct diff *diff = results->diff;
    bool has_run_story = diff->step && !viewer_goes_by_step(viewer);
    size_t count = has_run_story ? diff->run_sentences.count : diff->sentences.count;
    if (!has_run_story && results->changes.count > 0) {
        sheet_gap(sheet);
        sheet_wrap(sheet, ROLE_HEADING, "Launches that changed");
        digest_add_changes(sheet, &results->changes, CHANGES_SHOWN, false);
    }
    sheet_gap(sheet);
    for (size_t i = 0; i < count; i++)
        add_point(sheet, has_run_story ? diff->run_sentences.items[i] : diff->sentences.items[i]);
    if (diff->notes.count > 0)
        sheet_gap(sheet);
    array_for_each (note, &diff->notes)
        sheet_wrap(sheet, ROLE_FAINT, *note);
}

static void add_step_words(const struct profile *profile, struct sheet *sheet) {
    const struct loop *loop = profile->loop;
    add_paragraph(sheet, ROLE_TEXT, step_lead(profile));
    if (loop->trend)
        sheet_wrap(sheet, ROLE_TEXT, loop->trend);
}

static void add_words(const struct viewer *viewer, const struct results *results,
                      struct sheet *sheet) {
    const struct profile *profile = results->profiles[SIDE_A];
    if (results->diff) {
        add_diff_words(viewer, results, sheet);
        return;
    }
    if (viewer_goes_by_step(viewer))
        add_step_words(profile, sheet);
    else
        add_paragraph(sheet, ROLE_TEXT, overview_paragraph(profile));
    if (profile->no_loop)
        sheet_wrap(sheet, ROLE_FAINT, profile->no_loop);
}

/* Says in one sentence what a slow step did that a typical one does not, if it is among those that
 * were looked into. */
static void add_slow_step(const struct viewer *viewer, int side, struct sheet *sheet) {
    const struct loop *loop = viewer_loop(viewer, side);
    for (size_t i = 0; loop && i < loop->slow.count; i++) {
        if (loop->slow.items[i].step.number != viewer->range.scopes[side].first_step)
            continue;
        sheet_text(sheet, ROLE_HEADING, "This step: ");
        sheet_wrapf(sheet, ROLE_TEXT, "%s.", loop->slow.items[i].text);
    }
}

/* The sentences go from the last, which names the cause. The first is the headline. */
static void add_contrast_words(const struct viewer *viewer, const struct step_contrast *contrast,
                               struct sheet *sheet) {
    if (range_is_one_step(viewer))
        add_slow_step(viewer, contrast->side, sheet);
    digest_add_changes(sheet, &contrast->changes, CHANGES_SHOWN, false);
    for (size_t i = contrast->diff->sentences.count; i-- > 1;)
        add_point(sheet, contrast->diff->sentences.items[i]);
}

static void add_devices(struct viewer *viewer, const struct results *results, struct sheet *sheet) {
    for (int side = 0; results->has_rows && side < viewer->run_count; side++) {
        const struct table *table = results->of_run[side][RUN_TABLE_DEVICES];
        if (table->rows.count == 0)
            continue;
        panel_add_heading(viewer, sheet, side,
                          viewer->range.is_set || viewer_shows_stretch(viewer)
                              ? "For each GPU"
                              : "For each GPU, in the whole run");
        sheet_table_text(sheet, table, true);
    }
}

/* It is left out unless all of it fits. */
static void add_phase(struct sheet *sheet, const char *label, int64_t ns) {
    char *text = xasprintf("%s %s", label, units_duration(max_i64(ns, 0)).text);
    if (canvas_measure(sheet->appearance->charset, text, sheet_room(sheet)) <= sheet_room(sheet))
        sheet_text(sheet, ROLE_FAINT, text);
    free(text);
}

/* What lies around the steps, and the key that shows the split of it all. */
static void add_whole_run(struct viewer *viewer, struct sheet *sheet) {
    bool are_two = viewer->run_count == SIDE_COUNT;
    sheet_lead_to(sheet, (struct target){TARGET_CUSTOM});
    sheet_text(sheet, ROLE_KEY, viewer_key(viewer, ACTION_BY_STEP));
    sheet_printf(sheet, ROLE_TEXT, " %s", viewer_coverage(viewer));
    for (int side = 0; side < viewer->run_count; side++) {
        const struct run_info *run = &viewer->whole->profiles[side]->run;
        const struct loop *loop = viewer_loop(viewer, side);
        if (are_two)
            sheet_printf(sheet, side == SIDE_A ? ROLE_RUN_A : ROLE_RUN_B, "  %c",
                         side_letter(side));
        sheet_printf(sheet, ROLE_TEXT, " %s", units_duration(run->wall_ns).text);
        if (loop && are_two && !run->wall_is_guessed)
            add_phase(sheet, sheet->width >= WIDE_FROM ? ", set-up and warm-up" : ", set-up",
                      loop_set_up_ns(loop));
        if (!loop || are_two)
            continue;
        struct phases phases = step_phases(viewer->whole->profiles[side]);
        add_phase(sheet, run->wall_is_guessed || phases.unrecorded_ns ? ": before" : ": set-up",
                  phases.before_ns);
        if (loop->warm_up_count > 0)
            add_phase(sheet, ", warm-up", phases.warm_up_ns);
        add_phase(sheet, ", steps", phases.steps_ns);
        if (phases.unrecorded_ns)
            add_phase(sheet, ", not recorded", phases.unrecorded_ns);
        if (phases.after_ns)
            add_phase(sheet, ", after them", phases.after_ns);
    }
    sheet_newline(sheet);
}

static bool has_steps_to_chart(const struct viewer *viewer) {
    for (int side = 0; side < viewer->run_count; side++)
        if (viewer_loop(viewer, side) && viewer_loop(viewer, side)->step_count > 1)
            return true;
    return false;
}

/* The rows of the chart and the line on the whole run, with a gap above them in a tall panel. */
static int loop_rows(const struct viewer *viewer) {
    int height = viewer->layout.panel.height;
    if (!viewer_goes_by_step(viewer) || !viewer->whole)
        return 0;
    if (!has_steps_to_chart(viewer))
        return 1;
    return height < TALL_FROM ? 2 : 2 + (int)min_i64(height / 4, TALLEST_CHART);
}

/* It takes up any rows that the split has left. */
static void add_loop(struct viewer *viewer, struct sheet *sheet) {
    int rows = loop_rows(viewer);
    if (rows == 0)
        return;
    rows = (int)clamp_i64(viewer->layout.panel.height - sheet->line, rows, TALLEST_CHART + 2);
    if (rows > 4)
        sheet_newline(sheet);
    if (has_steps_to_chart(viewer))
        step_chart_add(viewer, sheet, rows - 1 - (rows > 4));
    add_whole_run(viewer, sheet);
}

static void fill_wide(struct viewer *viewer, const struct results *results, struct sheet *sheet,
                      struct split split) {
    int height = viewer->layout.panel.height;
    int left = (int)min_i64(sheet->width * (split.diff ? 55 : 50) / 100, WIDEST_SPLIT);
    sheet->cursor_width = left + 1;
    sheet_column(sheet, left + 2 * GAP,
                 (int)min_i64(sheet->width - left - 2 * GAP - 2, WIDEST_WORDS), 0);
    if (results->contrast.diff) {
        add_contrast_words(viewer, &results->contrast, sheet);
    } else {
        digest_add_findings(viewer, sheet, results, results->diff ? height / 3 + 1 : height);
        add_words(viewer, results, sheet);
    }
    /* Few words leave rows for the table of kernels, which then need not be in the split too. */
    int upper = (int)max_i64(sheet->line, SHORT_SPLIT_ROWS + loop_rows(viewer));
    split.keeps_kernels_closed =
        upper + ROWS_WORTH_A_TABLE + 2 <= height && !results->contrast.diff;
    sheet_column(sheet, 1, left, 0);
    split_add(viewer, sheet, &split,
              (split.keeps_kernels_closed ? upper : height) - loop_rows(viewer));
    add_loop(viewer, sheet);
}

/* Whether all the words on one run fit in that many rows of the column. */
static bool lead_fits(const struct viewer *viewer, const struct results *results,
                      const struct sheet *sheet, int rows) {
    const struct profile *profile = results->profiles[SIDE_A];
    if (results->diff)
        return false;
    bool by_step = viewer_goes_by_step(viewer);
    char *lead = by_step ? step_lead(profile) : overview_paragraph(profile);
    const char *more = by_step ? profile->loop->trend : profile->no_loop;
    int lines = sheet_lines_of(sheet, lead, sheet_room(sheet)) +
                (more ? sheet_lines_of(sheet, more, sheet_room(sheet)) : 0);
    free(lead);
    return lines <= rows;
}

/* The findings stand beside the split, and all else below them both. */
static void fill_narrow(struct viewer *viewer, const struct results *results, struct sheet *sheet,
                        const struct split *split) {
    int width = sheet_room(sheet), least = split_least_width(split);
    int rows = viewer->layout.panel.height - loop_rows(viewer);
    int spare = width - least - GAP - NARROWEST_WORDS;
    bool is_beside = spare >= 0 && !results->contrast.diff;
    int left = is_beside ? least + (int)max_i64(spare - 8, 0) / 2 : width;
    sheet->cursor_width = left + 1;
    sheet_column(sheet, 1, left, 0);
    split_add(viewer, sheet, split, results->contrast.diff ? rows - CHANGES_SHOWN : rows);
    int bottom = sheet->line;
    bool has_words = results->contrast.diff != NULL;
    if (is_beside) {
        sheet_column(sheet, 1 + left + GAP, width - left - GAP, 0);
        digest_add_findings(viewer, sheet, results, (int)max_i64(rows, STEP_SPLIT_ROWS));
        has_words = lead_fits(viewer, results, sheet, rows - sheet->line - 1);
        if (has_words)
            add_words(viewer, results, sheet);
    }
    sheet_column(sheet, 1, width, (int)max_i64(bottom, sheet->line));
    if (results->contrast.diff)
        add_contrast_words(viewer, &results->contrast, sheet);
    add_loop(viewer, sheet);
    if (!has_words)
        add_words(viewer, results, sheet);
}

/* Rows that nothing else needs go to the start of the table of kernels. */
static void add_kernels(struct viewer *viewer, const struct results *results, struct sheet *sheet) {
    int rows = viewer->layout.panel.height - sheet->line - 2;
    if (rows >= ROWS_WORTH_A_TABLE &&
        trace_counts(viewer->runs[SIDE_A].trace)->types <= MOST_TYPES_UNASKED)
        whole_run_want_rows(viewer);
    if (!results->has_rows || rows < LEAST_KERNEL_ROWS || results->contrast.diff)
        return;
    const struct table *table =
        (viewer_goes_by_step(viewer) ? results->step_rows : results->rows)[ROWS_KERNELS];
    if (table->rows.count == 0)
        return;
    sheet_gap(sheet);
    const struct sheet_table *view = sheet_table_begin(sheet, table);
    for (size_t row = 0; row < table->rows.count && row < (size_t)rows; row++) {
        const void *item = table->rows.items[row].item;
        enum target_kind kind = results->diff ? TARGET_DIFF_ROW : TARGET_ROW;
        sheet_table_row(sheet, view, row, (struct target){item ? kind : TARGET_NONE, SIDE_A, item});
    }
}

static void fill_time(struct viewer *viewer, const struct results *results, struct sheet *sheet) {
    struct split split = split_of(viewer, results);
    if (viewer->has_no_timeline)
        add_words(viewer, results, sheet);
    else if (sheet->width >= WIDE_FROM)
        fill_wide(viewer, results, sheet, split);
    else
        fill_narrow(viewer, results, sheet, &split);
    sheet_column(sheet, 1, sheet->width - 2, (int)sheet->lines.count);
    add_devices(viewer, results, sheet);
    add_kernels(viewer, results, sheet);
}

static void open_time(struct viewer *viewer, struct target target) {
    if (target.kind == TARGET_CUSTOM)
        panel_toggle_whole_run(viewer);
    else if (target.kind == TARGET_ROW || target.kind == TARGET_DIFF_ROW)
        open_typical(viewer, target);
    else
        split_open(viewer, target);
}

const struct panel_spec time_panel = {
    .title = "Time",
    .action = {"time", "2", "Where the time went, and what to try"},
    .needs = PANEL_NEEDS_OVERVIEW,
    .goes_by_step = true,
    .fill = fill_time,
    .open = open_time,
};
