/* Fits the first findings into the room that the opening panel has for them. */
#include "tui/panels/digest.h"

#include "analysis/diff/align.h"
#include "analysis/explain/gain_prose.h"
#include "analysis/explain/prose.h"
#include "analysis/explain/step_prose.h"
#include "base/units.h"

enum {
    COST_WIDTH = 9,
    FATE_WIDTH = 7,
    DELTA_WIDTH = 9,
    LEAST_TITLES = 2,
    LITTLE_ONE_IN = 10,
    TEXT_FROM = 12, /* rows; with fewer, a finding has only its advice */
};

struct digest {
    struct viewer *viewer;
    struct sheet *sheet;
    int end; /* the first line that it may not take */
};

static int rows_left(const struct digest *digest) {
    return digest->end - digest->sheet->line;
}

static void add_heading(const struct digest *digest, const char *title, enum action more,
                        const char *figures) {
    struct sheet *sheet = digest->sheet;
    sheet_text(sheet, ROLE_HEADING, title);
    sheet_text(sheet, ROLE_FAINT, " (panel ");
    sheet_text(sheet, ROLE_KEY, viewer_key(digest->viewer, more));
    sheet_text(sheet, ROLE_FAINT, ")");
    if (sheet_room(sheet) > text_width(figures))
        sheet_right_aligned(sheet, ROLE_FAINT, sheet_room(sheet), figures);
    sheet_newline(sheet);
}

/* A line that ends in a time, at the right edge. */
static void add_costed(struct sheet *sheet, const char *title, enum role role,
                       struct quantity time) {
    sheet->right -= COST_WIDTH + 1;
    sheet_text(sheet, ROLE_TEXT, title);
    sheet->x = sheet->right + 1;
    sheet->right += COST_WIDTH + 1;
    sheet_right_aligned(sheet, role, COST_WIDTH, time.text);
    sheet_newline(sheet);
}

const char *digest_advice(struct viewer *viewer, const struct finding *finding) {
    if (!text_equal(finding->id, "slow-steps"))
        return viewer_keep_text(viewer, finding_advice_text(finding));
    return viewer_keep_text(viewer,
                            xasprintf("Press %s to see how each differs from a typical step.",
                                      viewer_key(viewer, ACTION_NEXT_SLOW_STEP)));
}

/* Leaves `reserved` rows for what follows. */
static void add_advice(const struct digest *digest, const struct finding *finding, int indent,
                       int reserved, bool with_text) {
    struct sheet *sheet = digest->sheet;
    int columns = sheet_room(sheet) - indent;
    const char *advice = digest_advice(digest->viewer, finding);
    int advice_rows = sheet_lines_of(sheet, advice, columns - text_width("Try: "));
    if (with_text && sheet_lines_of(sheet, finding->text, columns) + advice_rows <=
                         rows_left(digest) - reserved) {
        sheet_tab(sheet, indent);
        sheet_wrap(sheet, ROLE_FAINT, finding->text);
    }
    if (rows_left(digest) - reserved < (int)min_i64(advice_rows, 2))
        return;
    sheet_tab(sheet, indent);
    if (with_text)
        sheet_text(sheet, ROLE_BETTER, "Try: ");
    sheet_wrap_within(sheet, ROLE_FAINT, advice, rows_left(digest) - reserved);
}

/* How many of `count` findings get a line, however much the first ones have to say. */
static int least_titles(const struct digest *digest, size_t count) {
    return (int)min_i64((int64_t)count, max_i64(rows_left(digest) / 3, LEAST_TITLES));
}

/* By the step, those that only set-up has are left to the Findings panel. */
static size_t count_of(const struct finding_list *findings, bool by_step) {
    size_t count = 0;
    while (count < findings->count && (!by_step || findings->items[count].step_cost_ns != UNKNOWN))
        count++;
    return count;
}

static void add_findings(const struct digest *digest, const struct finding_list *findings,
                         bool by_step) {
    size_t count = count_of(findings, by_step);
    if (count == 0)
        return;
    bool by_gain = findings_have_gains(findings);
    add_heading(digest, "What to try", digest->viewer->panel.findings->action,
                by_gain   ? (by_step ? "gain a step" : "gain")
                : by_step ? "time a step"
                          : "at stake");
    bool with_text = rows_left(digest) >= TEXT_FROM;
    int titles = least_titles(digest, count);
    for (size_t i = 0; i < count && rows_left(digest) > 0; i++) {
        const struct finding *finding = &findings->items[i];
        sheet_glyph(digest->sheet, appearance_style(digest->sheet->appearance, ROLE_WARNING),
                    appearance_glyph(digest->sheet->appearance, GLYPH_PIN), 1);
        sheet_tab(digest->sheet, 2);
        add_costed(digest->sheet, finding->title, ROLE_WARNING, finding_figure(finding, by_gain));
        add_advice(digest, finding, 2, (int)max_i64(titles - 1 - (int)i, 0), with_text);
    }
}

static void add_kernels(const struct digest *digest, const struct profile *profile) {
    const struct cause_list *causes = &profile->causes[PART_KERNELS];
    if (causes->count == 0 || rows_left(digest) < 2)
        return;
    /* Kernels that overlap share their time here, where the table of kernels has sums. */
    add_heading(digest, "Kernels", digest->viewer->panel.kernels->action,
                profile->step_count ? "time a step" : "time");
    array_for_each (cause, causes)
        if (cause->kind == CAUSE_GPU_WORK && rows_left(digest) > 0)
            add_costed(digest->sheet, cause->name, ROLE_TEXT,
                       units_duration(profile_per_step_ns(profile, cause->ns)));
}

void digest_add_fate(struct sheet *sheet, const struct diff_finding *finding, int width) {
    static const enum role roles[] = {[FINDING_FIXED] = ROLE_BETTER,
                                      [FINDING_NEW] = ROLE_WORSE,
                                      [FINDING_REMAINS] = ROLE_WARNING};
    sheet_right_aligned(sheet, roles[finding->fate], width, diff_finding_word(finding));
}

static void add_diff_findings(const struct digest *digest, const struct diff *diff) {
    struct sheet *sheet = digest->sheet;
    if (diff->findings.count == 0)
        return;
    add_heading(digest, "Findings", digest->viewer->panel.findings->action, "");
    array_for_each (finding, &diff->findings) {
        if (rows_left(digest) <= 0)
            return;
        const struct finding *of = finding->of[finding->of[SIDE_B] ? SIDE_B : SIDE_A];
        digest_add_fate(sheet, finding, 0);
        sheet->x =
            sheet_room(sheet) < 2 * FATE_WIDTH + 16 ? sheet->x + 1 : sheet->left + FATE_WIDTH + 1;
        bool fits = sheet_lines_of(sheet, finding->text, sheet_room(sheet)) == 1;
        sheet_text(sheet, ROLE_TEXT, fits ? finding->text : of->title);
        sheet_newline(sheet);
    }
}

static void add_straggler(const struct digest *digest, const struct profile *profile) {
    char *text = overview_late_brief(profile) ? overview_ranks(profile) : NULL;
    if (text && rows_left(digest) > 1) {
        add_heading(digest, "Ranks", digest->viewer->panel.ranks->action, "");
        sheet_wrap_within(digest->sheet, ROLE_TEXT, text, rows_left(digest));
    }
    free(text);
}

/* Whether kernels take most of the time, and no finding more than a little. */
static bool is_bound_by_kernels(const struct profile *profile,
                                const struct finding_list *findings) {
    int64_t all_ns = breakdown_wall(&profile->breakdown);
    if (count_of(findings, profile->step_count > 0) == 0)
        return true;
    const struct finding *first = findings->items;
    int64_t cost_ns = profile->step_count ? first->step_cost_ns : first->cost_ns;
    return profile->breakdown.parts[PART_KERNELS] > all_ns / 2 &&
           cost_ns < profile_per_step_ns(profile, all_ns) / LITTLE_ONE_IN;
}

/* It stands before the findings, which are then of little weight. */
static void add_kernel_advice(const struct digest *digest, const struct profile *profile) {
    const struct breakdown *breakdown = &profile->breakdown;
    if (breakdown->parts[PART_KERNELS] <= breakdown_wall(breakdown) / 2 ||
        step_communicates(profile))
        return;
    add_heading(digest, "The kernels are the limit", digest->viewer->panel.kernels->action, "");
    if (rows_left(digest) < TEXT_FROM)
        return;
    sheet_wrap(digest->sheet, ROLE_TEXT,
               "They take most of the time, so faster or fewer kernels gain the most. Their table "
               "has each one's durations, launch shape and occupancy.");
    sheet_gap(digest->sheet);
}

/* With a few rows more than its parts, the split lists the kernels itself. */
static void add_run(const struct digest *digest, const struct results *results, bool by_step) {
    const struct profile *all = results->profiles[SIDE_A];
    const struct profile *profile = results_profile(results, SIDE_A, by_step);
    const struct finding_list *findings = by_step ? profile_findings(all) : &all->findings;
    bool is_low = rows_left(digest) <= (by_step ? PART_COUNT : PART_COUNT + 3);
    add_straggler(digest, profile);
    if ((is_low || (count_of(findings, by_step) == 0 && rows_left(digest) < TEXT_FROM)) &&
        is_bound_by_kernels(profile, findings)) {
        struct digest upper = *digest;
        upper.end -= count_of(findings, by_step) > 0 ? 2 : 0;
        add_kernels(&upper, profile);
    } else if (is_bound_by_kernels(profile, findings)) {
        add_kernel_advice(digest, profile);
    }
    if (rows_left(digest) > 1)
        add_findings(digest, findings, by_step);
}

void digest_add_findings(struct viewer *viewer, struct sheet *sheet, const struct results *results,
                         int rows) {
    struct digest digest = {viewer, sheet, sheet->line + rows};
    int top = sheet->line;
    if (results->diff)
        add_diff_findings(&digest, results->diff);
    else
        add_run(&digest, results, viewer_goes_by_step(viewer));
    if (sheet->line == top)
        sheet_wrap_within(sheet, ROLE_FAINT, "No known way to lose time stands out.", rows);
}

void digest_add_changes(struct sheet *sheet, const struct launch_change_list *changes, size_t limit,
                        bool are_targets) {
    for (size_t i = 0; i < changes->count && i < limit; i++) {
        const struct align_group *group = changes->items[i].group;
        int64_t delta_ns = group->ns[SIDE_B] - group->ns[SIDE_A];
        if (are_targets)
            sheet_lead_to(sheet, (struct target){TARGET_CUSTOM, SIDE_A, group->block, 0});
        sheet_right_aligned(sheet, delta_ns > 0 ? ROLE_WORSE : ROLE_BETTER, DELTA_WIDTH,
                            units_duration_delta(delta_ns).text);
        sheet_tab(sheet, DELTA_WIDTH + 2);
        sheet_wrap(sheet, ROLE_TEXT, changes->items[i].text);
    }
}
