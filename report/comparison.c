#include "report/comparison.h"

#include "base/units.h"
#include "report/sections.h"
#include "report/tables_code.h"
#include "report/tables_comm.h"
#include "report/tables_step.h"

enum {
    CAUSES_A_PART = 2,
    NEGLIGIBLE_ONE_IN = 1000,     /* of the active span: host rows that moved less are left out */
    SHORT_NEGLIGIBLE_ONE_IN = 10, /* of the step, in the short report */
    NEGLIGIBLE_CODE_ONE_IN = 50,  /* of either, for lines and operators */
};

static void print_parts(struct page *page, const struct diff *diff) {
    if (!diff->has_timeline)
        return;
    struct table *table = table_of_diff_parts(diff, CAUSES_A_PART);
    table_add_row(table, (struct table_tag){0});
    table_add_diff_time(table, NULL, "wall time", &diff->wall);
    table_add_diff_time(table, NULL, "active span", &diff->active);
    table_add_diff_time(table, NULL, "summed kernel time", &diff->kernel_sum);
    page_break(page);
    page_table_once(page, NULL, table);
}

static bool has_changed(const struct diff_row *row) {
    return verdict_is_change(row->per_call.verdict);
}

/* The short report also leaves out small copies, and host times that may be noise. */
static bool is_negligible(const struct diff *diff, const struct diff_row *row, int one_in) {
    bool is_short = one_in == SHORT_NEGLIGIBLE_ONE_IN;
    if (diff->first[SIDE_A]->scope.filter || (event_is_gpu_work(row->kind) && !is_short))
        return false;
    bool is_sure =
        has_changed(row) || diff_row_is_recounted(row) || row->per_call.verdict == VERDICT_NONE;
    return llabs(row->delta_ns) <= diff->active.ns[SIDE_A] / one_in ||
           (is_short && (!is_sure || row->kind == EVENT_SAMPLE));
}

/* The rows that moved most; and a kernel that changed is shown even if it is small. */
static void print_changes(struct page *page, const struct diff *diff, struct names *names,
                          uint32_t kinds, size_t top, int one_in) {
    struct table *table = table_of_diff_rows(diff, names, kinds, 0);
    array_last(&table->columns)->heading = NULL; /* the notes follow in full */
    size_t left_out = 0;
    size_t changed_left_out = 0;
    array_for_each (row, &diff->rows) {
        bool has_own_table = row->kind == EVENT_RANGE && diff->communication.rows.count &&
                             text_starts_with(diff_row_short_name(row, names), "MPI_");
        if (!(kinds & KIND_BIT(row->kind)) || (has_own_table && one_in == SHORT_NEGLIGIBLE_ONE_IN))
            continue;
        size_t most = row->kind == EVENT_KERNEL && has_changed(row) ? 3 * top : top;
        if (table->rows.count < most && !is_negligible(diff, row, one_in)) {
            table_add_diff_row(table, row, names);
        } else {
            left_out++;
            changed_left_out += row->kind == EVENT_KERNEL && has_changed(row);
        }
    }
    if (table->rows.count) {
        page_break(page);
        page_table(page, NULL, table);
    }
    if (table->rows.count && changed_left_out)
        page_prose(page, "", "and %s more, of which %zu changed per call: see --top",
                   units_count((int64_t)left_out).text, changed_left_out);
    else if (table->rows.count && left_out && one_in != SHORT_NEGLIGIBLE_ONE_IN)
        page_prose(page, "", "and %s more that moved less", units_count((int64_t)left_out).text);
    array_for_each (tag, &table->rows) {
        const struct diff_row *row = tag->item;
        if (row->note)
            page_prose(page, "- ", "%s: %s.", diff_row_short_name(row, names), row->note);
    }
    table_free(table);
}

static void print_pairings(struct page *page, const struct diff *diff, size_t top) {
    for (size_t i = 0; i < diff->pairings.count && i < top; i++)
        page_prose(page, "- ", "%s", diff->pairings.items[i].text);
    if (diff->pairings.count > top)
        page_prose(page, "- ", "%zu more such proposals: see --top.", diff->pairings.count - top);
}

/* The short report leaves out set-up, which its second sentence has told of. */
static void print_findings(struct page *page, const struct diff *diff, size_t top, bool is_short) {
    size_t shown = 0;
    array_for_each (finding, &diff->findings) {
        if (is_short && (!diff_finding_is_of_steps(finding) || shown == top))
            continue;
        if (shown++ == 0) {
            page_break(page);
            page_prose(page, "", "Findings, with the time at stake in A and in B");
        }
        const struct finding *now = finding->of[SIDE_B];
        char *lead = xasprintf("  %-9s", diff_finding_word(finding));
        if (finding->fate == FINDING_NEW && now && !is_short)
            page_prose(page, lead, "%s. %s", finding->text, now->text);
        else
            page_prose(page, lead, "%s", finding->text);
        free(lead);
    }
}

static void print_titles(struct page *page, const struct comparison_input *input) {
    const struct diff *diff = input->diff;
    section_title(page, "A: ", diff->first[SIDE_A], input->titles[SIDE_A]);
    section_title(page, "B: ", diff->first[SIDE_B], input->titles[SIDE_B]);
    struct scope scope = diff->first[SIDE_A]->scope;
    scope.has_range &= !scope.window.is_set;
    scope.window.is_set = false; /* the titles name it */
    section_scope(page, input->is_within_run ? &(struct scope){.filter = scope.filter} : &scope);
    if (scope.filter && diff->rows.count == 0)
        page_prose(page, "", "No name matches it.");
}

static void print_other_rows(struct page *page, const struct diff *diff, struct names *names,
                             size_t top, int one_in) {
    static const uint32_t others[] = {KINDS_COPIES, KIND_BIT(EVENT_API), KIND_BIT(EVENT_RANGE),
                                      KIND_BIT(EVENT_SAMPLE)};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        print_changes(page, diff, names, others[i], top - top / 2, one_in);
}

/* Operators keep their names where the kernels change, so they say more than lines do. The short
 * report has room for one of the two. */
static bool print_code(struct page *page, const struct diff *diff, size_t top, bool is_short) {
    int64_t least_ns = max_i64(diff->active.ns[SIDE_A] / NEGLIGIBLE_CODE_ONE_IN, 1);
    least_ns = diff->first[SIDE_A]->scope.filter ? 0 : least_ns;
    bool has_operators =
        section_top(page, table_of_diff_operators(&diff->operators, least_ns, top), top, 0, NULL);
    if (!is_short || !has_operators)
        section_top(page, table_of_diff_lines(&diff->lines, least_ns, top), top, 0, NULL);
    return has_operators;
}

static void print_communication(struct page *page, const struct diff *diff, size_t top) {
    const struct profile *a = diff->first[SIDE_A];
    int64_t least_ns = profile_per_step_ns(a, a->communication.span_ns) / NEGLIGIBLE_CODE_ONE_IN;
    section_top(page, table_of_diff_communication(diff, a->scope.filter ? 0 : least_ns), top, 0,
                NULL);
}

static void print_whole_runs(struct page *page, const struct comparison_input *input) {
    const struct diff *diff = input->diff;
    struct names *names = input->runs[SIDE_A].names;
    size_t top = report_rows(input->length, false);
    print_parts(page, diff);
    section_ranks(page, &input->runs[SIDE_A], " of A", top);
    section_ranks(page, &input->runs[SIDE_B], " of B", top);
    print_communication(page, diff, top);
    print_code(page, diff, top, false);
    print_changes(page, diff, names, KINDS_KERNELS, top, NEGLIGIBLE_ONE_IN);
    print_pairings(page, diff, top);
    print_other_rows(page, diff, names, top, NEGLIGIBLE_ONE_IN);
}

static void print_step_parts(struct page *page, const struct diff *mean, bool is_short) {
    struct table *table = table_of_diff_parts(mean, is_short ? 0 : CAUSES_A_PART);
    table_add_diff_time(table, NULL, "in all", &mean->active);
    table_put_text(table, mean->active.is_withheld    ? mean->active.change.doubt
                          : mean->active.change.doubt ? "may be noise"
                                                      : NULL);
    page_break(page);
    page_table_once(page, NULL, table);
}

/* Whether any launch was added, removed, renamed or fused, and not just timed differently. */
static bool changes_launches(const struct step_alignment *alignment) {
    array_for_each (block, &alignment->blocks)
        if (block->kind != BLOCK_SAME && !block->is_moved &&
            (block->kind != BLOCK_CHANGED || block->is_renamed))
            return true;
    return false;
}

/* As sentences, since a table would cut the names short. */
static void print_changed_launches(struct page *page, const struct report_alignment *report,
                                   size_t top) {
    const struct step_alignment *alignment = report->alignment;
    page_prose(page, "", "One step of each, launch by launch");
    int64_t rest_ns = alignment->same_ns[SIDE_B] - alignment->same_ns[SIDE_A];
    array_for_each (group, &alignment->groups) {
        int64_t delta_ns = group->ns[SIDE_B] - group->ns[SIDE_A];
        if ((size_t)(group - alignment->groups.items) >= top) {
            rest_ns += delta_ns;
            continue;
        }
        char *text = align_group_text(report, group);
        section_item(page, units_duration_delta(delta_ns).text, text);
        free(text);
    }
    if (alignment->groups.count > top)
        section_item(page, units_duration_delta(rest_ns).text, "all other launches");
}

static void print_alignment(struct page *page, const struct comparison_input *input, size_t top) {
    const struct report_alignment report = comparison_alignment(input);
    page_break(page);
    if (input->length.is_full)
        page_table_once(page, NULL, table_of_alignment(&report));
    else
        print_changed_launches(page, &report, top - top / 2);
    for (int side = 0; side < SIDE_COUNT; side++) {
        const struct loop *loop = input->diff->first[side]->loop;
        if (loop->launch_count > (int64_t)loop->launches.count)
            page_prose(page, "", "Only the first %s of %c's %s launches are aligned.",
                       units_count((int64_t)loop->launches.count).text, 'A' + side,
                       units_count(loop->launch_count).text);
    }
}

static bool kernels_moved(const struct diff *diff) {
    array_for_each (row, &diff->rows)
        if (row->kind == EVENT_KERNEL && (has_changed(row) || diff_row_is_recounted(row)))
            return true;
    return diff->parts[PART_KERNELS].time.change.verdict != VERDICT_SAME;
}

/* The short report shows the aligned launches where they changed, and otherwise the kernels. */
static void print_step(struct page *page, const struct comparison_input *input) {
    const struct step_diff *step = input->diff->step;
    struct names *names = input->runs[SIDE_A].names;
    bool is_short = !input->length.is_full, is_filtered = input->diff->first[SIDE_A]->scope.filter;
    size_t top = report_rows(input->length, is_short);
    bool aligns =
        step->alignment && (!is_short || (changes_launches(step->alignment) && !is_filtered));
    if (diff_has_gpu_work(input->diff))
        print_step_parts(page, step->mean, is_short);
    else
        section_top(page, table_of_rank_time(step->mean->first, SIDE_COUNT), SIZE_MAX, 0, NULL);
    print_communication(page, step->mean, top);
    enum verdict verdict = step->mean->active.change.verdict;
    bool has_moved = verdict_is_change(verdict) || kernels_moved(step->mean);
    bool has_operators = (has_moved || !is_short) && print_code(page, step->mean, top, is_short);
    if (step->classes.count > 1 && aligns && !input->is_within_run && !(is_short && has_operators))
        section_top(page, table_of_classes(step), SIZE_MAX, 0, NULL);
    if (aligns)
        print_alignment(page, input, top);
    if (!is_short || is_filtered || (!aligns && kernels_moved(step->mean)))
        print_changes(page, step->mean, names, KINDS_KERNELS, top, NEGLIGIBLE_ONE_IN);
    if (!aligns || !is_short || step->mean->pairings.count <= 1 || input->has_pairs)
        print_pairings(page, step->mean, top);
    print_other_rows(page, step->mean, names, top,
                     is_short ? SHORT_NEGLIGIBLE_ONE_IN : NEGLIGIBLE_ONE_IN);
    print_findings(page, input->diff, top - top / 2, is_short);
}

static void print_text(struct page *page, const struct comparison_input *input) {
    const struct diff *diff = input->diff;
    if (!diff->step) {
        print_titles(page, input);
        page_break(page);
    }
    array_for_each (sentence, &diff->sentences)
        page_prose(page, "", "%s", *sentence);
    if (diff->step) {
        print_step(page, input);
    } else {
        print_whole_runs(page, input);
        print_findings(page, diff, 0, false);
    }
    if (diff->step && input->length.is_full && !diff->first[SIDE_A]->scope.has_steps) {
        page_break(page);
        array_for_each (sentence, &diff->run_sentences)
            page_prose(page, "", "%s", *sentence);
        print_whole_runs(page, input);
    }
    page_break(page);
    if (diff->step)
        print_titles(page, input);
    array_for_each (note, &diff->notes)
        page_prose(page, "Note: ", "%s", *note);
    if (diff->step && !input->length.is_full && !page->is_markdown)
        page_prose(page, "", "For every launch of a step, and the whole runs, add --full.");
}

static void print_markdown(struct page *page, const struct comparison_input *input) {
    print_text(page, input);
    if (!input->diff->step || input->length.is_full)
        return;
    struct comparison_input full = *input;
    full.length.is_full = true;
    page_fold(page, "The full report");
    print_text(page, &full);
    page_unfold(page);
}

void comparison_print(struct page *page, const struct comparison_input *input) {
    if (page->format == PAGE_JSON)
        comparison_print_json(page, input);
    else if (page->format == PAGE_CSV)
        comparison_print_csv(page, input->diff);
    else if (page->is_markdown)
        print_markdown(page, input);
    else
        print_text(page, input);
}
