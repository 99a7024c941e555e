/* The Findings panel: warnings, findings with their evidence, and how each run was recorded. */
#include "analysis/explain/gain_prose.h"
#include "analysis/profile/ncu_command.h"
#include "tui/moves/jumps.h"
#include "tui/panels/digest.h"
#include "tui/panels/sections.h"
#include "tui/panels/spec.h"

enum {
    INDENT = 11,
};

static void add_advice(struct viewer *viewer, struct sheet *sheet, int side,
                       const struct finding *finding) {
    sheet_tab(sheet, INDENT);
    sheet_wrap(sheet, ROLE_TEXT, finding->text);
    sheet_tab(sheet, INDENT);
    sheet_text(sheet, ROLE_BETTER, "Try: ");
    sheet_wrap(sheet, ROLE_FAINT, digest_advice(viewer, finding));
    if (!finding->ncu_command)
        return;
    sheet_tab(sheet, INDENT);
    panel_add_command(sheet, finding->ncu_command);
    const char *caveat = viewer->whole ? ncu_command_caveat(viewer->whole->profiles[side]) : NULL;
    if (caveat) {
        sheet_tab(sheet, INDENT);
        sheet_wrap(sheet, ROLE_FAINT, caveat);
    }
}

static void add_finding(struct viewer *viewer, struct sheet *sheet, const struct finding *finding,
                        bool by_gain) {
    sheet_lead_to(sheet, (struct target){TARGET_FINDING, SIDE_A, finding, 0});
    sheet_right_aligned(sheet, ROLE_WARNING, INDENT - 2, finding_figure(finding, by_gain).text);
    sheet_tab(sheet, INDENT);
    sheet_wrap(sheet, ROLE_HEADING, finding->title);
    add_advice(viewer, sheet, SIDE_A, finding);
}

static void add_findings(struct viewer *viewer, struct sheet *sheet, const struct profile *profile,
                         bool by_step) {
    const struct finding_list *findings = by_step ? profile_findings(profile) : &profile->findings;
    array_for_each (finding, findings) {
        bool is_of_steps = finding->step_cost_ns != UNKNOWN;
        bool is_first = finding == findings->items;
        bool by_gain = (is_of_steps || !by_step) && findings_have_gains(findings);
        if (by_gain && is_first)
            sheet_wrapf(sheet, ROLE_FAINT, "What mending each alone would gain%s",
                        by_step ? " in a step" : "");
        else if (by_step && (is_first || is_of_steps != (finding[-1].step_cost_ns != UNKNOWN)))
            sheet_wrap(sheet, ROLE_FAINT,
                       is_of_steps ? "At stake in each step (these may overlap)"
                                   : "Only outside the steady steps");
        add_finding(viewer, sheet, finding, by_gain);
    }
    char *code = by_step ? host_code_text(profile) : NULL;
    if (code)
        sheet_wrap(sheet, ROLE_TEXT, code);
    free(code);
}

static void add_diff_finding(struct viewer *viewer, struct sheet *sheet,
                             const struct diff_finding *finding) {
    sheet_lead_to(sheet, (struct target){TARGET_DIFF_FINDING, SIDE_A, finding, 0});
    digest_add_fate(sheet, finding, INDENT - 2);
    sheet_tab(sheet, INDENT);
    sheet_wrap(sheet, ROLE_HEADING, finding->text);
    if (finding->fate != FINDING_FIXED && finding->of[SIDE_B])
        add_advice(viewer, sheet, SIDE_B, finding->of[SIDE_B]);
}

static void add_warnings(const struct viewer *viewer, struct sheet *sheet) {
    if (viewer->failure)
        sheet_wrapf(sheet, ROLE_WARNING, "! %s", viewer->failure);
    for (int side = 0; viewer->whole && side < viewer->run_count; side++) {
        array_for_each (warning, &viewer->whole->profiles[side]->warnings) {
            sheet_text(sheet, ROLE_WARNING, "! ");
            if (viewer->run_count == SIDE_COUNT)
                sheet_printf(sheet, ROLE_WARNING, "%c: ", side_letter(side));
            sheet_wrap(sheet, ROLE_WARNING, *warning);
        }
    }
}

static void add_fact(struct sheet *sheet, const char *label, const char *text, const char *more) {
    if (!text)
        return;
    sheet_right_aligned(sheet, ROLE_FAINT, INDENT - 2, label);
    sheet_tab(sheet, INDENT);
    sheet_wrapf(sheet, ROLE_TEXT, "%s %s", text, more ? more : "");
}

static void add_run_notes(struct viewer *viewer, const struct profile *profile, struct sheet *sheet,
                          int side) {
    const struct trace *trace = viewer->runs[side].trace;
    const struct run_info *run = trace_run(trace);
    panel_add_heading(viewer, sheet, side, viewer->runs[side].path);
    add_fact(sheet, "tool", run->tool, run->tool_version);
    add_fact(sheet, "options", run->options, NULL);
    add_fact(sheet, "command", run->command, NULL);
    add_fact(sheet, "GPU", profile->gpus, NULL);
    add_fact(sheet, "driver", run->driver, NULL);
    add_fact(sheet, "events", units_count(trace_counts(trace)->events).text, NULL);
    if (run->exit_status != UNKNOWN)
        add_fact(sheet, "exit", units_count(run->exit_status).text, NULL);
    for (uint32_t id = 1; id <= trace_counts(trace)->notes; id++)
        if (trace_note(trace, id)->level == NOTE_INFO)
            add_fact(sheet, "note", trace_note(trace, id)->text, NULL);
}

static void fill_findings(struct viewer *viewer, const struct results *results,
                          struct sheet *sheet) {
    sheet_column(sheet, 1, (int)min_i64(sheet->width - 2, WIDEST_TEXT), 0);
    add_warnings(viewer, sheet);
    sheet_gap(sheet);
    int first_line = sheet->line;
    if (results->diff) {
        if (results->diff->step && results->diff->findings.count > 0 &&
            !viewer_goes_by_step(viewer))
            sheet_wrap(sheet, ROLE_FAINT, "The findings of two loops are compared by the step.");
        array_for_each (finding, &results->diff->findings)
            add_diff_finding(viewer, sheet, finding);
    } else {
        add_findings(viewer, sheet, results->profiles[SIDE_A], viewer_goes_by_step(viewer));
    }
    if (sheet->line == first_line)
        sheet_wrap(sheet, ROLE_FAINT, "Nothing stands out.");
    for (int side = 0; side < viewer->run_count; side++)
        add_run_notes(viewer, results->profiles[side], sheet, side);
}

static void open_findings(struct viewer *viewer, struct target target) {
    const struct finding *findings[SIDE_COUNT] = {0};
    const struct evidence *evidence[SIDE_COUNT] = {0};
    if (target.kind == TARGET_FINDING)
        findings[target.side] = target.item;
    for (int side = 0; side < SIDE_COUNT; side++) {
        if (target.kind == TARGET_DIFF_FINDING)
            findings[side] = ((const struct diff_finding *)target.item)->of[side];
        evidence[side] = findings[side] ? &findings[side]->evidence : NULL;
    }
    const struct finding *finding = findings[SIDE_A] ? findings[SIDE_A] : findings[SIDE_B];
    if (finding)
        jump_to_evidence(viewer, evidence, finding->title, digest_advice(viewer, finding));
}

const struct panel_spec findings_panel = {
    .title = "Findings",
    .short_title = "Find",
    .action = {"findings", "8", "Findings and notes"},
    .needs = PANEL_NEEDS_OVERVIEW,
    .goes_by_step = true,
    .has_paragraphs = true,
    .fill = fill_findings,
    .open = open_findings,
};
