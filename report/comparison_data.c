/* A diff as JSON and as CSV. */
#include "report/comparison.h"

#include "analysis/math/sums.h"
#include "report/summary_data.h"
#include "report/tables_code.h"
#include "report/tables_comm.h"
#include "report/tables_step.h"

static const char *const side_keys[SIDE_COUNT] = {"a", "b"};

/* NULL for the kinds that `rows` does not hold. A graph recorded as one row counts as a kernel. */
static const char *row_kind(enum event_kind kind) {
    if (kind == EVENT_GRAPH)
        return event_kind_name(EVENT_KERNEL);
    return event_is_gpu_work(kind) || kind == EVENT_API || kind == EVENT_RANGE
               ? event_kind_name(kind)
               : NULL;
}

static double percent(double fraction) {
    return round(1e5 * fraction) / 1e3 + 0.0;
}

static void write_change(struct json *json, const char *key, const struct change *change) {
    json_text(json, key, verdict_name(change->verdict));
    json_real(json, "change_percent", percent(change->size));
    json_real(json, "low_percent", percent(change->low));
    json_real(json, "high_percent", percent(change->high));
    json_text(json, "doubt", change->doubt);
}

static void write_time(struct json *json, const struct diff_time *time) {
    json_integer(json, "a_ns", time->ns[SIDE_A]);
    json_integer(json, "b_ns", time->ns[SIDE_B]);
    json_integer(json, "delta_ns", time->delta_ns);
    json_integer(json, "spread_ns", time->spread_ns);
    write_change(json, "verdict", &time->change);
}

static void write_figure(struct json *json, const char *key, const struct diff_time *time,
                         bool is_known) {
    if (!is_known) {
        json_text(json, key, NULL);
        return;
    }
    json_open_flat(json, key, '{');
    write_time(json, time);
    json_close(json, '}');
}

static void write_side(struct page *page, const struct comparison_input *input, int side) {
    struct json *json = &page->json;
    const struct diff *diff = input->diff;
    struct breakdown breakdown = {0};
    for (enum part part = 0; part < PART_COUNT; part++)
        breakdown.parts[part] = diff->parts[part].time.ns[side];
    json_open(json, side_keys[side], '{');
    summary_json_times(json, diff->first[side]->run.has_no_timeline ? NULL : &breakdown,
                       diff->kernel_sum.ns[side]);
    json_integer(json, "runs", (int64_t)diff->run_count[side]);
    summary_json_lacks(json, diff->first[side]);
    page_table_once(page, "devices", table_of_devices(&input->runs[side]));
    page_table_once(page, "ranks", table_of_ranks(&input->runs[side], false));
    summary_json_communication(page, &input->runs[side]);
    json_close(json, '}');
}

static void write_parts(struct json *json, const struct diff *diff) {
    json_open(json, "parts", '[');
    for (enum part part = 0; part < PART_COUNT && diff->has_timeline; part++) {
        if (diff->first[SIDE_A]->step_count && (part == PART_STARTUP || part == PART_SHUTDOWN))
            continue;
        json_open(json, NULL, '{');
        json_text(json, "part", part_key(part));
        write_time(json, &diff->parts[part].time);
        json_open(json, "causes", '[');
        array_for_each (entry, &diff->parts[part].causes) {
            json_open_flat(json, NULL, '{');
            json_text(json, "kind", cause_kind_name(entry->cause->kind));
            json_text(json, "name", entry->cause->name);
            json_integer(json, "a_ns", entry->ns[SIDE_A]);
            json_integer(json, "b_ns", entry->ns[SIDE_B]);
            json_integer(json, "delta_ns", entry->delta_ns);
            json_close(json, '}');
        }
        json_close(json, ']');
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_row(struct json *json, const char *kind, const struct diff_row *row) {
    json_open_flat(json, NULL, '{');
    json_text(json, "kind", kind);
    json_text(json, "name", row->name);
    for (int side = 0; side < SIDE_COUNT; side++) {
        const struct diff_side *of = &row->sides[side];
        if (!of->row) {
            json_text(json, side_keys[side], NULL);
            continue;
        }
        json_open(json, side_keys[side], '{');
        if (of->calls == (double)of->count)
            json_integer(json, "count", of->count);
        else
            json_real(json, "count", of->calls);
        json_integer(json, "total_ns", of->total_ns);
        json_real(json, "median_ns", of->median_ns);
        json_integer(json, "first_ns", of->row->time.first);
        json_close(json, '}');
    }
    json_integer(json, "delta_ns", row->delta_ns);
    json_integer(json, "count_effect_ns", row->count_effect_ns);
    json_integer(json, "per_call_effect_ns", row->per_call_effect_ns);
    write_change(json, "per_call", &row->per_call);
    json_text(json, "note", row->note);
    json_close(json, '}');
}

static void write_rows(struct json *json, const struct diff *diff) {
    json_open(json, "rows", '[');
    array_for_each (row, &diff->rows)
        if (row_kind(row->kind))
            write_row(json, row_kind(row->kind), row);
    json_close(json, ']');
    json_open(json, "functions", '[');
    array_for_each (row, &diff->rows)
        if (row->kind == EVENT_SAMPLE)
            write_row(json, "function", row);
    json_close(json, ']');
}

static void write_pairings(struct json *json, const struct diff *diff) {
    json_open(json, "pairings", '[');
    array_for_each (pairing, &diff->pairings) {
        json_open_flat(json, NULL, '{');
        for (int side = 0; side < SIDE_COUNT; side++) {
            json_open(json, side_keys[side], '[');
            array_for_each (member, &pairing->rows[side])
                json_text(json, NULL, (*member)->name);
            json_close(json, ']');
        }
        json_integer(json, "delta_ns", pairing->delta_ns);
        json_integer(json, "busy_delta_ns", pairing->busy_delta_ns);
        json_text(json, "how", pairing->how);
        write_change(json, "per_call", &pairing->per_call);
        json_text(json, "text", pairing->text);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_findings(struct json *json, const struct diff *diff) {
    static const char *const fates[] = {
        [FINDING_FIXED] = "fixed", [FINDING_NEW] = "new", [FINDING_REMAINS] = "remains"};
    json_open(json, "findings", '[');
    array_for_each (finding, &diff->findings) {
        json_open_flat(json, NULL, '{');
        json_text(json, "id", finding->of[finding->of[SIDE_A] ? SIDE_A : SIDE_B]->id);
        json_text(json, "fate", fates[finding->fate]);
        json_text(json, "text", finding->text);
        for (int side = 0; side < SIDE_COUNT; side++)
            summary_json_finding(json, side_keys[side], diff->first[side], finding->of[side]);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_texts(struct json *json, const char *key, const char *const *texts,
                        size_t count) {
    json_open(json, key, '[');
    for (size_t i = 0; i < count; i++)
        json_text(json, NULL, texts[i]);
    json_close(json, ']');
}

static void write_tables(struct page *page, const struct diff *diff) {
    page_table_once(page, "communication", table_of_diff_communication(diff, 0));
    page_table_once(page, "lines", table_of_diff_lines(&diff->lines, 0, SIZE_MAX));
    page_table_once(page, "operators", table_of_diff_operators(&diff->operators, 0, SIZE_MAX));
}

/* Its parts, rows and pairings are those of a mean steady step. */
static void write_step(struct page *page, const struct comparison_input *input) {
    struct json *json = &page->json;
    const struct step_diff *step = input->diff->step;
    json_text(json, "no_step", input->diff->no_step);
    if (!step) {
        json_text(json, "step", NULL);
        return;
    }
    json_open(json, "step", '{');
    write_time(json, &step->median);
    json_integer(json, "a_steps", input->diff->first[SIDE_A]->loop->step_count);
    json_integer(json, "b_steps", input->diff->first[SIDE_B]->loop->step_count);
    write_figure(json, "mean", &step->mean->active, true);
    write_figure(json, "set_up", &step->set_up, step->set_up.ns[SIDE_A] != UNKNOWN);
    json_integer(json, "break_even_steps", step->break_even_steps);
    write_parts(json, step->mean);
    write_rows(json, step->mean);
    write_pairings(json, step->mean);
    write_tables(page, step->mean);
    page_table_once(page, "classes", table_of_classes(step));
    const struct report_alignment report = comparison_alignment(input);
    if (step->alignment)
        page_table_once(page, "alignment", table_of_alignment(&report));
    json_close(json, '}');
}

void comparison_print_json(struct page *page, const struct comparison_input *input) {
    const struct diff *diff = input->diff;
    struct json *json = &page->json;
    json_open(json, NULL, '{');
    json_integer(json, "schema", 1);
    json_text(json, "headline", diff->headline);
    write_texts(json, "sentences", diff->sentences.items, diff->sentences.count);
    write_step(page, input);
    write_side(page, input, SIDE_A);
    write_side(page, input, SIDE_B);
    write_figure(json, "active", &diff->active, diff->has_timeline);
    write_figure(json, "wall", &diff->wall, diff->has_timeline);
    write_figure(json, "selected", &diff->selected, diff->first[SIDE_A]->scope.filter != NULL);
    json_real(json, "a_clock_mhz", diff->clock_mhz[SIDE_A]);
    json_real(json, "b_clock_mhz", diff->clock_mhz[SIDE_B]);
    write_parts(json, diff);
    write_rows(json, diff);
    write_pairings(json, diff);
    write_tables(page, diff);
    write_findings(json, diff);
    write_texts(json, "notes", diff->notes.items, diff->notes.count);
    json_close(json, '}');
}

static void put_change(struct table *table, const struct change *change, const char *note) {
    table_put_text(table, verdict_name(change->verdict));
    table_put_real(table, percent(change->size));
    table_put_real(table, percent(change->low));
    table_put_real(table, percent(change->high));
    table_put_text(table, note ? note : change->doubt);
}

static void put_row(struct table *table, const char *kind, const struct diff_row *row) {
    table_add_row(table, (struct table_tag){0});
    table_put_text(table, kind);
    table_put_text(table, row->name);
    for (int side = 0; side < SIDE_COUNT; side++) {
        const struct diff_side *of = &row->sides[side];
        table_put_integer(table, of->row ? of->count : UNKNOWN);
        table_put_integer(table, of->row ? of->total_ns : UNKNOWN);
        table_put_real(table, of->row ? of->median_ns : NAN);
    }
    table_put_integer(table, row->delta_ns);
    table_put_integer(table, row->count_effect_ns);
    table_put_integer(table, row->per_call_effect_ns);
    put_change(table, &row->per_call, row->note);
}

static void put_time(struct table *table, const char *kind, const char *name,
                     const struct diff_time *time) {
    table_add_row(table, (struct table_tag){0});
    table_put_text(table, kind);
    table_put_text(table, name);
    const int64_t figures[] = {UNKNOWN, time->ns[SIDE_A], UNKNOWN, UNKNOWN, time->ns[SIDE_B],
                               UNKNOWN, time->delta_ns,   UNKNOWN, UNKNOWN};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        table_put_integer(table, figures[i]);
    put_change(table, &time->change, NULL);
}

void comparison_print_csv(struct page *page, const struct diff *diff) {
    static const struct column columns[] = {
        {"kind", NULL, COLUMN_TEXT},
        {"name", NULL, COLUMN_TEXT},
        {"a_count", NULL, COLUMN_COUNT},
        {"a_total_ns", NULL, COLUMN_DURATION},
        {"a_median_ns", NULL, COLUMN_DURATION},
        {"b_count", NULL, COLUMN_COUNT},
        {"b_total_ns", NULL, COLUMN_DURATION},
        {"b_median_ns", NULL, COLUMN_DURATION},
        {"delta_ns", NULL, COLUMN_DELTA},
        {"count_effect_ns", NULL, COLUMN_DELTA},
        {"per_call_effect_ns", NULL, COLUMN_DELTA},
        {"per_call", NULL, COLUMN_TEXT},
        {"change_percent", NULL, COLUMN_DECIMAL},
        {"low_percent", NULL, COLUMN_DECIMAL},
        {"high_percent", NULL, COLUMN_DECIMAL},
        {"note", NULL, COLUMN_TEXT},
    };
    struct table *table = table_new(columns, COUNT_OF(columns));
    array_for_each (row, &diff->rows)
        if (row_kind(row->kind) || row->kind == EVENT_SAMPLE)
            put_row(table, row_kind(row->kind) ? row_kind(row->kind) : "function", row);
    if (diff->has_timeline) {
        for (enum part part = 0; part < PART_COUNT; part++)
            put_time(table, "part", part_key(part), &diff->parts[part].time);
        put_time(table, "time", "wall", &diff->wall);
        put_time(table, "time", "active", &diff->active);
    }
    if (diff->step) {
        put_time(table, "step", "median", &diff->step->median);
        put_time(table, "step", "mean", &diff->step->mean->active);
        for (enum part part = PART_KERNELS; part <= PART_IDLE_HOST; part++)
            put_time(table, "step_part", part_key(part), &diff->step->mean->parts[part].time);
    }
    page_table_once(page, NULL, table);
}
