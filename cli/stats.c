/* `cuview stats`: prints the chosen reports of one run. */
#include "analysis/analysis.h"
#include "cli/reports.h"

#include <string.h>

struct choice {
    ARRAY(const struct stats_report *) reports;
    bool is_default;
};

static int refuse_report(const struct invocation *call, const char *name) {
    struct buffer names = {0};
    for (size_t i = 0; stats_report_at(i); i++)
        buffer_printf(&names, "%s%s", i ? ", " : "", stats_report_at(i)->name);
    int status = command_misused(call, "no report is called '%s'; choose from %s", name,
                                 buffer_text(&names));
    buffer_free(&names);
    return status;
}

static void choose(struct choice *choice, const struct stats_report *report) {
    array_for_each (chosen, &choice->reports)
        if (*chosen == report)
            return;
    array_push(&choice->reports, report);
}

static int choose_listed(const struct invocation *call, const char *list, struct choice *choice) {
    int status = EXIT_DONE;
    do {
        size_t length = strcspn(list, ",");
        char *name = xstrndup(list, length);
        const struct stats_report *report = stats_report_named(name);
        if (report)
            choose(choice, report);
        else
            status = refuse_report(call, name);
        free(name);
        list += length;
    } while (status == EXIT_DONE && *list++);
    return status;
}

static int choose_reports(const struct invocation *call, struct choice *choice) {
    int status = EXIT_DONE;
    array_for_each (option, &call->options)
        if (status == EXIT_DONE && strcmp(option->spec->name, "report") == 0)
            status = choose_listed(call, option->value, choice);
    choice->is_default = choice->reports.count == 0;
    for (size_t i = 0; choice->is_default && stats_report_at(i); i++)
        if (stats_report_at(i)->is_default)
            choose(choice, stats_report_at(i));
    return status;
}

static void print_heading(struct page *page, const struct stats_report *report) {
    page_break(page);
    if (page->format == PAGE_TEXT)
        page_prose(page, "", "%s (%s)", report->title, report->name);
}

static void print_table(struct page *page, const struct stats_report *report,
                        const struct stats_input *input, const char *key, bool even_if_empty) {
    struct table *table = report->make(input);
    if (table->rows.count || even_if_empty) {
        print_heading(page, report);
        if (table->rows.count || page->format != PAGE_TEXT)
            page_table(page, key, table);
        else
            page_prose(page, "", "Nothing to show.");
    }
    if (table->rows.count && report->make == stats_measured && page->format == PAGE_TEXT)
        page_prose(page, "", "%s", measured_caveat);
    table_free(table);
}

/* In JSON one report is an array of rows, as from nsys, and several are an object of such arrays.
 */
static bool print_reports(const struct invocation *call, const struct choice *choice,
                          const struct opened_run *run, const struct scope *scope,
                          struct error *error) {
    struct page page = reports_page(call);
    struct stats_input input = run->input;
    if (page.format != PAGE_TEXT)
        input.run.names = NULL; /* no short names are shown */
    bool is_object = page.format == PAGE_JSON && choice->reports.count > 1;
    if (is_object)
        json_open(&page.json, NULL, '{');
    struct progress quiet;
    struct buffer remarks = {0};
    struct stats_stream stream = {&page, NULL, scope, reports_quiet_progress(call, &quiet),
                                  &remarks};
    bool ok = true;
    for (size_t i = 0; ok && i < choice->reports.count; i++) {
        const struct stats_report *report = choice->reports.items[i];
        stream.key = is_object ? report->name : NULL;
        if (report->make) {
            print_table(&page, report, &input, stream.key, !choice->is_default);
        } else {
            print_heading(&page, report);
            ok = report->stream(&input.run, &stream, error);
        }
    }
    if (is_object)
        json_close(&page.json, '}');
    if (!page.has_content && page.format == PAGE_TEXT)
        page_prose(&page, "", "Nothing to show: no kernel, copy, call or NVTX range%s.",
                   scope->filter || scope_limits_time(scope) ? " was selected" : " was recorded");
    if (remarks.size)
        reports_note(call, buffer_text(&remarks));
    buffer_free(&remarks);
    return ok;
}

static bool load_and_print(const struct invocation *call, const struct choice *choice,
                           const struct scope *scope, struct opened_run *run, struct error *error) {
    enum profile_detail detail = PROFILE_OVERVIEW;
    bool only_streams = true;
    struct scope wanted = *scope;
    array_for_each (report, &choice->reports) {
        detail = (*report)->detail > detail ? (*report)->detail : detail;
        only_streams = only_streams && !(*report)->make;
        wanted.lists_every_range |= (*report)->lists_every_range;
    }
    const char *path = call->operands.items[0];
    struct scope resolved = *scope;
    if (!analysis_resolve_steps(run->trace, &resolved, call->progress, error)) {
        error_prefix(error, path);
        return false;
    }
    run->profile = reports_profile(call, path, run->trace,
                                   only_streams ? &(struct scope){0} : &wanted, detail, error);
    if (!run->profile)
        return false;
    run->input.run.profile = run->profile;
    command_end_progress(call);
    if (!print_reports(call, choice, run, &resolved, error) || !trace_ok(run->trace, error)) {
        error_prefix(error, path);
        return false;
    }
    command_end_progress(call);
    reports_warn(call, run->profile, NULL);
    return true;
}

static int run_stats(const struct invocation *call) {
    struct report_options options;
    if (!reports_read_options(call, &options))
        return EXIT_USAGE;
    struct choice choice = {0};
    int status = choose_reports(call, &choice);
    if (status == EXIT_DONE) {
        struct error error = {0};
        struct opened_run run;
        if (!reports_open(call, &run, &error) ||
            !load_and_print(call, &choice, &options.scope, &run, &error))
            status = command_failed(call, &error);
        reports_close(&run);
    }
    array_free(&choice.reports);
    return status;
}

static const struct option_spec options[] = {
    {"report", 'r', "REPORT,...", NULL, "The reports to print"},
    {0},
};

const struct command stats_command = {
    .name = "stats",
    .operands = "RUN",
    .summary = "Print tables under the names and CSV columns of `nsys stats`",
    .details =
        "By default it prints those of these that have rows: nvtx_sum, osrt_sum, openacc_sum, "
        "cuda_api_sum, cuda_gpu_kern_sum, cuda_gpu_mem_time_sum, cuda_gpu_mem_size_sum, "
        "comm_sum, cpu_function_sum, ncu_sum.\n\n"
        "On request: step_trace, window_trace, critical_path_sum, source_sum, operator_sum, "
        "cuda_gpu_kern_gb_sum, cuda_gpu_sum, "
        "cuda_kern_exec_sum, nvtx_gpu_proj_sum, mpi_event_sum, mpi_msg_size_sum, "
        "cuda_gpu_occupancy_sum, cpu_thread_sum, rank_sum, cuda_gpu_trace, cuda_api_trace, "
        "cuda_event_trace. Old names such as gpukernsum and cudaapisum work too.",
    .options = {options, format_options, scope_options, ncu_options},
    .min_operands = 1,
    .max_operands = 1,
    .run = run_stats,
};
