#include "report/summary_data.h"

#include "analysis/explain/prose.h"
#include "analysis/explain/sensor_prose.h"
#include "analysis/explain/step_prose.h"
#include "analysis/math/sums.h"
#include "analysis/names/sensors.h"
#include "analysis/profile/ncu_command.h"
#include "analysis/profile/windows.h"
#include "report/tables_code.h"
#include "report/tables_comm.h"
#include "report/tables_step.h"

/* `breakdown` is NULL for a file that has no timeline. */
void summary_json_times(struct json *json, const struct breakdown *breakdown,
                        int64_t kernel_sum_ns) {
    json_integer(json, "wall_ns", breakdown ? breakdown_wall(breakdown) : UNKNOWN);
    json_integer(json, "active_ns", breakdown ? breakdown_active(breakdown) : UNKNOWN);
    json_open_flat(json, "breakdown", '{');
    for (enum part part = 0; part < PART_COUNT; part++) {
        char *key = xasprintf("%s_ns", part_key(part));
        json_integer(json, key, breakdown ? breakdown->parts[part] : UNKNOWN);
        free(key);
    }
    json_close(json, '}');
    json_integer(json, "kernel_sum_ns", kernel_sum_ns);
}

void summary_json_lacks(struct json *json, const struct profile *profile) {
    json_open(json, "lacks", '[');
    array_for_each (lack, &profile->lacks) {
        json_open_flat(json, NULL, '{');
        json_text(json, "code", lack_key(lack->code));
        json_integer(json, "count", lack->size.count);
        json_integer(json, "rank", lack->size.rank);
        json_integer(json, "start_ns", lack->size.start_ns);
        json_integer(json, "end_ns", lack->size.end_ns);
        json_boolean(json, "is_normal", lack->is_normal);
        json_text(json, "text", lack->text);
        json_close(json, '}');
    }
    json_close(json, ']');
}

void summary_json_finding(struct json *json, const char *key, const struct profile *profile,
                          const struct finding *finding) {
    if (!finding) {
        json_text(json, key, NULL);
        return;
    }
    json_open_flat(json, key, '{');
    json_text(json, "id", finding->id);
    json_text(json, "title", finding->title);
    json_text(json, "text", finding->text);
    json_text(json, "advice", finding->advice);
    json_text(json, "ncu_command", finding->ncu_command);
    json_text(json, "ncu_caveat", finding->ncu_command ? ncu_command_caveat(profile) : NULL);
    json_integer(json, "cost_ns", finding->cost_ns);
    json_integer(json, "step_cost_ns", finding->step_cost_ns);
    const struct gain *gain = &finding->gain;
    json_integer(json, "gain_ns", gain->is_known ? gain->ns : UNKNOWN);
    json_integer(json, "least_gain_ns", gain->is_known ? gain->least_ns : UNKNOWN);
    json_integer(json, "most_gain_ns", gain->is_known ? gain->most_ns : UNKNOWN);
    json_integer(json, "count", finding->count);
    json_integer(json, "rank", finding->rank);
    json_integer(json, "evidence_start_ns", finding->evidence.start_ns);
    json_integer(json, "evidence_end_ns", finding->evidence.end_ns);
    json_close(json, '}');
}

void summary_json_communication(struct page *page, const struct report_run *run) {
    if (run->profile->communication.ranks.count == 0) {
        json_text(&page->json, "communication", NULL);
        return;
    }
    json_open(&page->json, "communication", '{');
    json_communication(&page->json, run);
    page_table_once(page, "operations", table_of_communication(run->profile));
    json_close(&page->json, '}');
}

static void print_json_facts(struct json *json, const struct profile *profile) {
    json_integer(json, "schema", 1);
    summary_json_times(json, profile->run.has_no_timeline ? NULL : &profile->breakdown,
                       profile->kernel_sum_ns);
    json_boolean(json, "wall_is_run_time",
                 !profile->run.wall_is_guessed && !profile->run.has_no_timeline &&
                     profile->run.state == RUN_COMPLETE && !scope_limits_time(&profile->scope) &&
                     !breakdown_unseen(&profile->breakdown));
    json_integer(json, "unseen_ns", breakdown_unseen(&profile->breakdown));
    json_integer(json, "queued_ns", profile->queued_api_ns + profile->queued_host_ns);
    json_integer(json, "nccl_sum_ns", profile->nccl_sum_ns);
    json_integer(json, "copy_busy_ns", profile->copy_busy_ns);
    json_integer(json, "copy_overlap_ns", profile->copy_overlap_ns);
    json_integer(json, "profiler_overhead_ns", profile->overhead_ns);
    json_text(json, "tool", profile->run.tool);
    json_text(json, "gpus", profile->gpus);
    char *paragraph = profile->loop ? step_lead(profile) : overview_paragraph(profile);
    json_text(json, "text", paragraph);
    free(paragraph);
    json_open(json, "notes", '[');
    array_for_each (warning, &profile->warnings)
        json_text(json, NULL, *warning);
    array_for_each (note, &profile->folder_notes)
        json_text(json, NULL, *note);
    json_close(json, ']');
    summary_json_lacks(json, profile);
    json_open(json, "findings", '[');
    array_for_each (finding, profile_findings(profile))
        summary_json_finding(json, NULL, profile, finding);
    json_close(json, ']');
}

/* `loop` is NULL for the energy of the whole scope. */
static void print_json_energy(struct json *json, const struct energy *energy,
                              const struct loop *loop) {
    if (!energy->gpus) {
        json_text(json, "energy", NULL);
        return;
    }
    json_open_flat(json, "energy", '{');
    if (loop)
        json_real(json, "step_joules", loop_step_joules(loop));
    json_real(json, "joules", energy->joules);
    json_real(json, "watts", energy->watts);
    json_integer(json, "measured_ns", energy->measured_ns);
    json_integer(json, "gpus", energy->gpus);
    json_real(json, "timing_error_percent", 100 * energy->error);
    json_text(json, "source", energy->is_of_power ? "power" : "meter");
    json_close(json, '}');
}

static void print_json_sensors(struct json *json, const struct sensors *sensors) {
    json_open(json, "sensors", '[');
    array_for_each (gpu, &sensors->gpus) {
        char *reasons = throttle_words(gpu->reasons);
        json_open_flat(json, NULL, '{');
        json_text(json, "gpu", gpu->label);
        json_integer(json, "kernel_ns", gpu->kernel_ns);
        json_real(json, "clock_mhz", gpu_clock_mhz(gpu));
        json_integer(json, "throttled_ns", gpu->throttled.is_sensed ? gpu->throttled.ns : UNKNOWN);
        json_text(json, "throttle_reasons", *reasons ? reasons : NULL);
        json_integer(json, "shared_ns", gpu->shared.is_sensed ? gpu->shared.ns : UNKNOWN);
        json_real(json, "peak_celsius",
                  gpu->hottest == UNKNOWN ? NAN : (double)gpu->hottest / 1000);
        json_close(json, '}');
        free(reasons);
    }
    json_close(json, ']');
}

static void print_json_windows(struct json *json, const struct report_run *run) {
    const struct scope_window *chosen = &run->profile->scope.window;
    struct stretches windows = windows_of(run->trace);
    json_integer(json, "window", chosen->is_set ? chosen->number : UNKNOWN);
    json_integer(json, "windows",
                 run->profile->run.has_no_timeline ? UNKNOWN : (int64_t)windows.count);
    array_free(&windows);
}

static void print_json_step(struct json *json, const struct loop *loop) {
    json_integer(json, "steps", loop->step_count);
    json_integer(json, "steady_steps", loop_steady_count(loop));
    json_integer(json, "step_ns", round_ns(loop->time.median));
    json_integer(json, "mean_step_ns", breakdown_active(&loop->breakdown));
    json_integer(json, "start_ns", loop->start_ns);
    json_integer(json, "steady_start_ns", loop->steady_start_ns);
    json_integer(json, "end_ns", loop->end_ns);
    json_open_flat(json, "breakdown", '{');
    for (enum part part = PART_KERNELS; part <= PART_IDLE_HOST; part++) {
        char *key = xasprintf("%s_ns", part_key(part));
        json_integer(json, key, loop->breakdown.parts[part]);
        free(key);
    }
    json_close(json, '}');
}

static void print_json_code(struct page *page, const struct report_run *run) {
    page_table_once(page, "lines", table_of_run_lines(run, NULL));
    page_table_once(page, "operators", table_of_run_operators(run));
}

static void print_json_loop(struct page *page, const struct report_run *run) {
    struct json *json = &page->json;
    const struct loop *loop = run->profile->loop;
    json_text(json, "no_loop", run->profile->no_loop);
    if (!loop) {
        json_text(json, "loop", NULL);
        return;
    }
    const struct report_run steady = {run->trace, loop->steady, run->names, run->run};
    json_open(json, "loop", '{');
    print_json_step(json, loop);
    json_integer(json, "first_step", loop->first_step);
    json_integer(json, "typical_step", loop->typical.number);
    char *method = step_method(loop);
    json_text(json, "method", method);
    free(method);
    json_text(json, "trend", loop->trend);
    json_integer(json, "slow_steps", loop->slow_count);
    json_integer(json, "slow_excess_ns", loop->slow_excess_ns);
    json_integer(json, "slow_period", loop->slow_period ? loop->slow_period : UNKNOWN);
    print_json_energy(json, &loop->energy, loop);
    print_json_sensors(json, &loop->steady->sensors);
    page_table_once(page, "slow", table_of_slow_steps(loop));
    page_table_once(page, "other_loops", table_of_other_loops(loop));
    page_table_once(page, "kernels", table_of_rows(&steady, KINDS_KERNELS, SIZE_MAX));
    page_table_once(page, "transfers", table_of_transfers(&steady));
    summary_json_communication(page, &steady);
    print_json_code(page, &steady);
    json_close(json, '}');
}

void summary_print_json(struct page *page, const struct stats_input *input) {
    const struct report_run *run = &input->run;
    json_open(&page->json, NULL, '{');
    print_json_facts(&page->json, run->profile);
    json_integer(&page->json, "peak_memory_bytes", peak_memory_bytes(run->trace));
    print_json_energy(&page->json, &run->profile->sensors.energy, NULL);
    print_json_sensors(&page->json, &run->profile->sensors);
    print_json_windows(&page->json, run);
    print_json_loop(page, run);
    page_table_once(page, "causes", table_of_breakdown(run->profile, SIZE_MAX));
    page_table_once(page, "devices", table_of_devices(run));
    page_table_once(page, "ranks", table_of_ranks(run, false));
    summary_json_communication(page, run);
    page_table_once(page, "kernels", table_of_rows(run, KINDS_KERNELS, SIZE_MAX));
    page_table_once(page, "transfers", table_of_transfers(run));
    page_table_once(page, "threads", table_of_threads(run, SIZE_MAX));
    page_table_once(page, "functions", table_of_rows(run, KIND_BIT(EVENT_SAMPLE), SIZE_MAX));
    print_json_code(page, run);
    page_table_once(page, "ncu", stats_measured(input));
    json_close(&page->json, '}');
}

static void put_line(struct table *table, const char *section, const char *name, int64_t ns,
                     int64_t count, int64_t bytes, const char *detail) {
    table_add_row(table, (struct table_tag){0});
    table_put_text(table, section);
    table_put_text(table, name);
    table_put_integer(table, ns);
    table_put_integer(table, count);
    table_put_integer(table, bytes);
    table_put_text(table, detail);
}

static void put_times(struct table *table, const struct profile *profile) {
    put_line(table, "time", "wall", breakdown_wall(&profile->breakdown), UNKNOWN, UNKNOWN, NULL);
    put_line(table, "time", "active", breakdown_active(&profile->breakdown), UNKNOWN, UNKNOWN,
             NULL);
    for (enum part part = 0; part < PART_COUNT; part++)
        put_line(table, "part", part_key(part), profile->breakdown.parts[part], UNKNOWN, UNKNOWN,
                 NULL);
    for (enum part part = 0; part < PART_COUNT; part++)
        array_for_each (cause, &profile->causes[part])
            put_line(table, cause_adds_up(cause->kind) ? "cause" : "meanwhile", cause->name,
                     cause->ns, UNKNOWN, UNKNOWN, part_key(part));
}

static void put_loop(struct table *table, const struct loop *loop) {
    put_line(table, "step", "median", round_ns(loop->time.median), loop->step_count, UNKNOWN, NULL);
    put_line(table, "step", "mean", breakdown_active(&loop->breakdown), loop_steady_count(loop),
             UNKNOWN, NULL);
    for (enum part part = PART_KERNELS; part <= PART_IDLE_HOST; part++)
        put_line(table, "step_part", part_key(part), loop->breakdown.parts[part], UNKNOWN, UNKNOWN,
                 NULL);
}

/* One table, so that any CSV reader takes it. */
void summary_print_csv(struct page *page, const struct profile *profile) {
    static const struct column columns[] = {
        {"section", NULL, COLUMN_TEXT}, {"name", NULL, COLUMN_TEXT},
        {"ns", NULL, COLUMN_DURATION},  {"count", NULL, COLUMN_COUNT},
        {"bytes", NULL, COLUMN_BYTES},  {"detail", NULL, COLUMN_TEXT},
    };
    struct table *table = table_new(columns, COUNT_OF(columns));
    if (!profile->run.has_no_timeline)
        put_times(table, profile);
    array_for_each (finding, profile_findings(profile))
        put_line(table, "finding", finding->id, finding->cost_ns, finding->count, UNKNOWN,
                 finding->text);
    array_for_each (row, &profile->rows) {
        if (KINDS_KERNELS & KIND_BIT(row->kind))
            put_line(table, "kernel", row->name, row->time.total, row->time.count, UNKNOWN, NULL);
        array_for_each (variant, &row->variants)
            if (KINDS_COPIES & KIND_BIT(row->kind))
                put_line(table, "transfer", row->name, variant->time.total, variant->time.count,
                         variant->bytes, variant_host_memory(variant));
    }
    if (profile->loop)
        put_loop(table, profile->loop);
    array_for_each (warning, &profile->warnings)
        put_line(table, "note", NULL, UNKNOWN, UNKNOWN, UNKNOWN, *warning);
    array_for_each (note, &profile->folder_notes)
        put_line(table, "note", NULL, UNKNOWN, UNKNOWN, UNKNOWN, *note);
    page_table_once(page, NULL, table);
}
