#include "report/summary_loop.h"

#include "analysis/explain/comm_prose.h"
#include "analysis/explain/gain_prose.h"
#include "analysis/explain/prose.h"
#include "analysis/explain/sensor_prose.h"
#include "analysis/explain/step_prose.h"
#include "analysis/math/sums.h"
#include "base/units.h"
#include "report/tables_comm.h"
#include "report/tables_step.h"

#include <string.h>

enum {
    SHOWN_FINDINGS = 2,
};

/* A few stalls that cost next to nothing are left to the full report. */
static void print_slow_steps(struct page *page, const struct loop *loop, bool is_full) {
    if (loop->slow_count == 0 || !(is_full || finding_by_id(&loop->findings, "slow-steps")))
        return;
    char *lead = step_slow_count(loop);
    page_prose(page, "", "%s%s", lead,
               (int64_t)loop->slow.count < loop->slow_count ? ". The slowest:" : ":");
    free(lead);
    array_for_each (slow, &loop->slow) {
        char *text = step_slow_text(loop, slow);
        if (text)
            page_prose(page, "- ", "%s", text);
        free(text);
    }
}

static void print_answer(struct page *page, const struct profile *profile, bool is_full) {
    const struct loop *loop = profile->loop;
    section_sentence(page, overview_hang(profile));
    section_sentence(page, step_lead(profile));
    if (!late_kind_blames(profile_communication(profile)->lateness.kind))
        section_sentence(page, overview_ranks(profile));
    section_sentence(page, step_surroundings(profile));
    if (loop->trend)
        page_prose(page, "", "%s", loop->trend);
    print_slow_steps(page, loop, is_full);
    section_warnings(page, profile);
}

static void add_title(struct buffer *list, const struct finding *finding, bool by_gain) {
    buffer_printf(list, "%s%s (%s)", list->size ? "; " : "", finding->title,
                  finding_figure(finding, by_gain).text);
}

/* The slow steps and the time of set-up have been told above. */
static void print_findings(struct page *page, const struct profile *profile, bool is_full) {
    const struct loop *loop = profile->loop;
    struct buffer lesser = {0}, set_up = {0};
    size_t shown = 0;
    bool is_in_set_up = false;
    array_for_each (finding, &loop->findings) {
        bool is_of_steps = finding->step_cost_ns != UNKNOWN;
        bool by_gain = is_of_steps && findings_have_gains(&loop->findings);
        if (strcmp(finding->id, "slow-steps") == 0 ||
            (!is_full && strcmp(finding->id, "startup") == 0))
            continue;
        if (!is_full && (!is_of_steps || shown == SHOWN_FINDINGS)) {
            add_title(is_of_steps ? &lesser : &set_up, finding, by_gain);
            continue;
        }
        if (shown++ == 0 || is_in_set_up == is_of_steps) {
            page_break(page);
            page_prose(page, "",
                       by_gain ? "Findings, by what mending each alone would gain in a step"
                       : is_of_steps
                           ? "Findings, by the time at stake in each step (they may overlap)"
                           : "Findings outside the steady steps");
        }
        is_in_set_up = !is_of_steps;
        section_finding(page, profile, finding, by_gain);
    }
    if (lesser.size)
        page_prose(page, "Also: ", "%s.", lesser.data);
    if (set_up.size)
        page_prose(page, "", "Outside the steady steps: %s.", set_up.data);
    buffer_free(&lesser);
    buffer_free(&set_up);
}

static void print_tables(struct page *page, const struct stats_input *input,
                         struct report_length length) {
    const struct profile *profile = input->run.profile;
    const struct report_run steady = {input->run.trace, profile->loop->steady, input->run.names,
                                      input->run.run};
    size_t top = report_rows(length, !length.is_full);
    if (profile->first_gpu_ns != UNKNOWN)
        section_top(page, table_of_step(profile->loop), SIZE_MAX, 0, NULL);
    else
        section_top(page, table_of_rank_time(&steady.profile, 1), SIZE_MAX, 0, NULL);
    section_communication(page, steady.profile, top, !length.is_full);
    section_top(page, table_of_rows(&steady, KINDS_KERNELS, top), top, 0, NULL);
    section_measured(page, input, top);
    if (!length.is_full && !profile->scope.filter)
        return;
    section_code(page, &steady, top);
    section_top(page, table_of_transfers(&steady), top, 0, NULL);
    section_rows(page, &steady, KIND_BIT(EVENT_API), top, NULL);
    section_rows(page, &steady, KIND_BIT(EVENT_RANGE), top, NULL);
    section_rows(page, &steady, KIND_BIT(EVENT_SAMPLE), top - top / 2, NULL);
}

static void print_footer(struct page *page, const struct report_run *run, const char *title,
                         bool is_full) {
    const struct profile *profile = run->profile;
    page_break(page);
    section_title(page, "", profile, title);
    section_window(page, &profile->scope);
    if (profile->scope.filter)
        section_scope(page, &(struct scope){.filter = profile->scope.filter});
    if (profile->scope.filter && profile->rows.count == 0)
        page_prose(page, "", "No name matches it.");
    struct buffer text = {0};
    char *method = step_method(profile->loop);
    buffer_add_text(&text, method);
    free(method);
    char *clocks =
        is_full || profile->communication.matching.clocks ? comm_clock_text(profile) : NULL;
    if (clocks)
        buffer_printf(&text, " %s", clocks);
    free(clocks);
    if (peak_memory_bytes(run->trace) != UNKNOWN)
        buffer_printf(&text, " GPU memory peaks at %s.",
                      units_bytes(peak_memory_bytes(run->trace)).text);
    char *sensors = sensors_text(profile);
    if (sensors)
        buffer_printf(&text, " %s", sensors);
    free(sensors);
    if (!is_full && !page->is_markdown)
        buffer_add_text(&text, " For more, add --full.");
    section_sentence(page, buffer_take(&text));
}

void summary_print_loop(struct page *page, const struct stats_input *input, const char *title,
                        struct report_length length) {
    print_answer(page, input->run.profile, length.is_full);
    section_windows(page, &input->run);
    print_findings(page, input->run.profile, length.is_full);
    section_sentence(page, host_code_text(input->run.profile));
    print_tables(page, input, length);
    print_footer(page, &input->run, title, length.is_full);
}
