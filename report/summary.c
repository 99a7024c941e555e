#include "report/summary.h"

#include "analysis/explain/comm_prose.h"
#include "analysis/explain/gain_prose.h"
#include "analysis/explain/prose.h"
#include "analysis/explain/sensor_prose.h"
#include "analysis/math/sums.h"
#include "base/units.h"
#include "report/summary_data.h"
#include "report/summary_loop.h"

enum {
    CAUSES_A_PART = 2
};

static void print_transfers(struct page *page, const struct report_run *run, size_t top) {
    const struct profile *profile = run->profile;
    if (!section_top(page, table_of_transfers(run), top, 0, NULL) || profile->scope.filter)
        return;
    if (profile->copy_overlap_ns == 0)
        page_prose(page, "", "No copy overlaps a kernel.");
    else
        page_prose(page, "", "Kernels run during %s of the %s of copying (%.0f%%).",
                   units_duration(profile->copy_overlap_ns).text,
                   units_duration(profile->copy_busy_ns).text,
                   percent_of(profile->copy_overlap_ns, profile->copy_busy_ns));
}

static void print_threads(struct page *page, const struct report_run *run, size_t top) {
    size_t own = 0;
    bool spins = false;
    array_for_each (thread, &run->profile->threads) {
        own += !trace_thread(run->trace, thread->thread)->is_helper;
        spins = spins || thread->spinning_ns > 0;
    }
    section_top(page, table_of_threads(run, own < top ? own : top), top, own, "cpu_thread_sum");
    if (spins)
        page_prose(page, "",
                   "Spinning is the CPU time inside those GPU waits: it is not your code's.");
}

static void print_opening(struct page *page, const struct profile *profile, const char *title) {
    section_title(page, "", profile, title);
    section_scope(page, &profile->scope);
    if (profile->scope.filter && profile->rows.count == 0)
        page_prose(page, "", "No name matches it.");
}

static void print_paragraph(struct page *page, const struct report_run *run) {
    const struct profile *profile = run->profile;
    char *paragraph = overview_paragraph(profile);
    char *ranks = profile->loop ? NULL : overview_ranks(profile);
    page_break(page);
    page_prose(page, "", "%s%s%s", paragraph, ranks ? " " : "", ranks ? ranks : "");
    free(paragraph);
    free(ranks);
    if (profile->loop)
        return;
    if (profile->no_loop)
        page_prose(page, "", "No loop was found. %s", profile->no_loop);
    if (peak_memory_bytes(run->trace) != UNKNOWN && !scope_limits_time(&profile->scope))
        page_prose(page, "", "GPU memory peaks at %s.",
                   units_bytes(peak_memory_bytes(run->trace)).text);
    section_sentence(page, sensors_text(profile));
    section_warnings(page, profile);
    section_windows(page, run);
}

static void print_findings(struct page *page, const struct profile *profile) {
    if (profile->findings.count == 0 || profile->loop)
        return;
    page_break(page);
    bool by_gain = findings_have_gains(&profile->findings);
    page_prose(page, "",
               by_gain ? "Findings, by what mending each alone would gain"
                       : "Findings, by the time at stake");
    array_for_each (finding, &profile->findings)
        section_finding(page, profile, finding, by_gain);
}

/* After the report of a loop, it leaves out what that has said. */
static void print_whole_run(struct page *page, const struct stats_input *input, size_t top) {
    const struct report_run *run = &input->run;
    const struct profile *profile = run->profile;
    print_paragraph(page, run);
    print_findings(page, profile);
    if (breakdown_active(&profile->breakdown) > 0)
        section_top(page, table_of_breakdown(profile, CAUSES_A_PART), SIZE_MAX, 0, NULL);
    section_ranks(page, run, "", top);
    section_sentence(page, profile->loop ? NULL : comm_clock_text(profile));
    section_communication(page, profile, top, false);
    section_rows(page, run, KINDS_KERNELS, top, "cuda_gpu_kern_sum");
    if (!profile->loop)
        section_measured(page, input, top);
    if (!profile->loop)
        section_code(page, run, top - top / 2);
    print_transfers(page, run, top);
    if (profile->kernel_count == 0 || profile->scope.filter) {
        section_rows(page, run, KIND_BIT(EVENT_API), top, "cuda_api_sum");
        section_rows(page, run, KIND_BIT(EVENT_RANGE), top, NULL);
    }
    print_threads(page, run, top - top / 2);
    section_rows(page, run, KIND_BIT(EVENT_SAMPLE), top - top / 2, "cpu_function_sum");
}

static void print_text(struct page *page, const struct stats_input *input, const char *title,
                       struct report_length length) {
    const struct profile *profile = input->run.profile;
    if (profile->loop)
        summary_print_loop(page, input, title, length);
    else
        print_opening(page, profile, title);
    if (!profile->loop || length.is_full)
        print_whole_run(page, input, report_rows(length, false));
}

void summary_print(struct page *page, const struct stats_input *input, const char *title,
                   struct report_length length) {
    const struct profile *profile = input->run.profile;
    if (page->format == PAGE_JSON) {
        summary_print_json(page, input);
    } else if (page->format == PAGE_CSV) {
        summary_print_csv(page, profile);
    } else {
        print_text(page, input, title, length);
        if (!page->is_markdown || !profile->loop || length.is_full)
            return;
        length.is_full = true;
        page_fold(page, "The full report");
        print_text(page, input, title, length);
        page_unfold(page);
    }
}
