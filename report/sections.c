#include "report/sections.h"

#include "analysis/explain/comm_prose.h"
#include "analysis/explain/gain_prose.h"
#include "analysis/profile/ncu_command.h"
#include "analysis/profile/windows.h"
#include "base/units.h"
#include "report/tables_code.h"
#include "report/tables_comm.h"

void section_title(struct page *page, const char *lead, const struct profile *profile,
                   const char *title) {
    struct buffer text = {0};
    buffer_add_text(&text, title);
    if (profile->gpus)
        buffer_printf(&text, ", on %s", profile->gpus);
    if (profile->run.tool)
        buffer_printf(&text, ", from %s", profile->run.tool);
    page_prose(page, lead, "%s", buffer_text(&text));
    buffer_free(&text);
}

void section_window(struct page *page, const struct scope *scope) {
    const struct scope_window *window = &scope->window;
    if (window->is_set)
        page_prose(page, "", "Only window %lld, the %s from %s on.", (long long)window->number,
                   units_duration(window->to_ns - window->from_ns).text,
                   units_duration(window->from_ns).text);
}

void section_windows(struct page *page, const struct report_run *run) {
    struct stretches windows = windows_of(run->trace);
    if (windows.count > 1 && !scope_limits_time(&run->profile->scope))
        page_prose(
            page, "",
            "These figures are of %s windows together. `stats -r window_trace` lists them, and "
            "--window N chooses one.",
            units_count((int64_t)windows.count).text);
    array_free(&windows);
}

void section_scope(struct page *page, const struct scope *scope) {
    bool has_range = scope->has_range && !scope->window.is_set;
    section_window(page, scope);
    if (scope->has_steps && scope->first_step == scope->last_step)
        page_prose(page, "", "Only step %lld.", (long long)scope->first_step);
    else if (scope->has_steps)
        page_prose(page, "", "Only steps %lld to %lld.", (long long)scope->first_step,
                   (long long)scope->last_step);
    else if (has_range && scope->to_ns >= TRACE_MAX_TIME)
        page_prose(page, "", "Only the time from %s on.",
                   units_duration(max_i64(scope->from_ns, 0)).text);
    else if (has_range)
        page_prose(page, "", "Only the time from %s to %s.",
                   units_duration(max_i64(scope->from_ns, 0)).text,
                   units_duration(scope->to_ns).text);
    if (scope->within)
        page_prose(page, "", "Only what was launched or done inside ranges that match '%s'.",
                   scope->within);
    if (scope->filter)
        page_prose(page, "", "Tables of names show only those that match '%s'.", scope->filter);
}

void section_warnings(struct page *page, const struct profile *profile) {
    array_for_each (warning, &profile->warnings)
        page_prose(page, "Warning: ", "%s", *warning);
    array_for_each (note, &profile->folder_notes)
        page_prose(page, "Note: ", "%s", *note);
}

bool section_top(struct page *page, struct table *table, size_t top, size_t all,
                 const char *report) {
    bool has_rows = table->rows.count > 0;
    all = all ? all : table->rows.count;
    table->rows.count = table->rows.count > top ? top : table->rows.count;
    if (has_rows) {
        page_break(page);
        page_table(page, NULL, table);
    }
    if (all > top)
        page_prose(page, "", "and %s more: see %s%s", units_count((int64_t)(all - top)).text,
                   report ? "stats -r " : "--top", report ? report : "");
    table_free(table);
    return has_rows;
}

void section_rows(struct page *page, const struct report_run *run, uint32_t kinds, size_t top,
                  const char *report) {
    size_t all = 0;
    array_for_each (row, &run->profile->rows)
        all += (kinds & KIND_BIT(row->kind)) != 0;
    section_top(page, table_of_rows(run, kinds, top), top, all, report);
}

void section_code(struct page *page, const struct report_run *run, size_t top) {
    bool lacks_lines = false;
    section_top(page, table_of_run_lines(run, &lacks_lines), top, 0, "source_sum");
    if (lacks_lines)
        page_prose(page, "", "%s", advice_on_lines);
    section_top(page, table_of_run_operators(run), top, 0, "operator_sum");
}

void section_measured(struct page *page, const struct stats_input *input, size_t top) {
    if (!input->ncu)
        return;
    if (section_top(page, stats_measured(input), top, 0, "ncu_sum")) {
        page_prose(page, "", "%s", measured_caveat);
    } else {
        page_break(page);
        page_prose(page, "", "Nsight Compute measured none of these kernels.");
    }
}

void section_ranks(struct page *page, const struct report_run *run, const char *side, size_t top) {
    struct table *devices = table_of_devices(run);
    struct table *ranks = table_of_ranks(run, run->profile->ranks.count > top);
    char *headings[] = {xasprintf("GPU%s", side), xasprintf("Rank%s", side)};
    devices->columns.items[0].heading = headings[0];
    ranks->columns.items[0].heading = headings[1];
    section_top(page, devices, top, 0, NULL);
    section_top(page, ranks, top, 0, NULL);
    free(headings[0]);
    free(headings[1]);
}

void section_communication(struct page *page, const struct profile *profile, size_t top,
                           bool is_short) {
    const struct communication *communication = &profile->communication;
    struct table *table = table_of_communication(profile);
    size_t worth = 0;
    array_for_each (row, &communication->rows)
        worth += row->total_ns >= communication->rows.items[0].total_ns / 100;
    table->rows.count = is_short ? worth : table->rows.count;
    if (!section_top(page, table, top, 0, "comm_sum"))
        return;
    section_sentence(page, comm_time_text(profile));
    if (!is_short || matching_unmatched(&communication->matching))
        section_sentence(page, comm_matching_text(communication));
}

void section_item(struct page *page, const char *figure, const char *text) {
    char *safe = text_safe(figure, page->charset);
    char *lead = xasprintf("%*s%s  ", 10 - text_width(safe), "", safe);
    page_prose(page, lead, "%s", text);
    free(lead);
    free(safe);
}

void section_finding(struct page *page, const struct profile *profile,
                     const struct finding *finding, bool by_gain) {
    char *text = xasprintf("%s. %s", finding->title, finding->text);
    char *advice = finding_advice_text(finding);
    section_item(page, finding_figure(finding, by_gain).text, text);
    page_prose(page, "            ", "Advice: %s", advice);
    if (finding->ncu_command) {
        const char *caveat = ncu_command_caveat(profile);
        page_command(page, 12, finding->ncu_command);
        if (caveat)
            page_prose(page, "            ", "%s", caveat);
    }
    free(text);
    free(advice);
}

void section_sentence(struct page *page, char *text) {
    if (text)
        page_prose(page, "", "%s", text);
    free(text);
}
