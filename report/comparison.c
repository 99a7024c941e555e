#include "report/comparison.h"

#include "base/units.h"
#include "report/summary.h"

enum {
    CAUSES_A_PART = 2,
    NEGLIGIBLE_ONE_IN = 1000, /* of the active span: host rows that moved less are left out */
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
    return row->per_call.verdict == VERDICT_SLOWER || row->per_call.verdict == VERDICT_FASTER;
}

static bool is_negligible(const struct diff *diff, const struct diff_row *row) {
    return !event_is_gpu_work(row->kind) && !diff->first[SIDE_A]->scope.filter &&
           llabs(row->delta_ns) <= diff->active.ns[SIDE_A] / NEGLIGIBLE_ONE_IN;
}

/* The rows that moved most; and a kernel that changed is shown even if it is small. */
static void print_rows(struct page *page, const struct diff *diff, struct names *names,
                       uint32_t kinds, size_t top) {
    struct table *table = table_of_diff_rows(diff, names, kinds, 0);
    array_last(&table->columns)->heading = NULL; /* the notes follow in full */
    size_t left_out = 0;
    size_t changed_left_out = 0;
    array_for_each (row, &diff->rows) {
        if (!(kinds & KIND_BIT(row->kind)))
            continue;
        size_t most = row->kind == EVENT_KERNEL && has_changed(row) ? 3 * top : top;
        if (table->rows.count < most && !is_negligible(diff, row)) {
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
    else if (table->rows.count && left_out)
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

static void print_findings(struct page *page, const struct diff *diff) {
    static const char *const leads[] = {[FINDING_FIXED] = "  fixed    ",
                                        [FINDING_NEW] = "  new      ",
                                        [FINDING_REMAINS] = "  remains  "};
    if (diff->findings.count == 0)
        return;
    page_break(page);
    page_prose(page, "", "Findings, with the time at stake in A and in B");
    array_for_each (finding, &diff->findings) {
        const struct finding *now = finding->of[SIDE_B];
        if (finding->fate == FINDING_NEW && now)
            page_prose(page, leads[finding->fate], "%s. %s", finding->text, now->text);
        else
            page_prose(page, leads[finding->fate], "%s", finding->text);
    }
}

static void print_text(struct page *page, const struct comparison_input *input) {
    const struct diff *diff = input->diff;
    struct names *names = input->runs[SIDE_A].names;
    size_t top = input->top;
    summary_print_title(page, "A: ", diff->first[SIDE_A], input->titles[SIDE_A]);
    summary_print_title(page, "B: ", diff->first[SIDE_B], input->titles[SIDE_B]);
    summary_print_scope(page, &diff->first[SIDE_A]->scope);
    if (diff->first[SIDE_A]->scope.filter && diff->rows.count == 0)
        page_prose(page, "", "No name matches it.");
    page_break(page);
    array_for_each (sentence, &diff->sentences)
        page_prose(page, "", "%s", *sentence);
    print_parts(page, diff);
    summary_print_ranks(page, &input->runs[SIDE_A], " of A", top);
    summary_print_ranks(page, &input->runs[SIDE_B], " of B", top);
    print_rows(page, diff, names, KINDS_KERNELS, top);
    print_pairings(page, diff, top);
    static const uint32_t others[] = {KINDS_COPIES, KIND_BIT(EVENT_API), KIND_BIT(EVENT_RANGE),
                                      KIND_BIT(EVENT_SAMPLE)};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        print_rows(page, diff, names, others[i], top - top / 2);
    print_findings(page, diff);
    page_break(page);
    array_for_each (note, &diff->notes)
        page_prose(page, "Note: ", "%s", *note);
}

void comparison_print(struct page *page, const struct comparison_input *input) {
    if (page->format == PAGE_JSON)
        comparison_print_json(page, input);
    else if (page->format == PAGE_CSV)
        comparison_print_csv(page, input->diff);
    else
        print_text(page, input);
}
