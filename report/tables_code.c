#include "report/tables_code.h"

#include "analysis/code/source.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

enum {
    MOST_WITH_SOURCE = 40, /* rows: each opens a file */
    LONGEST_FILE = 24,     /* columns: generated code has names far longer */
};

const char *const advice_on_lines = "Compile with -g to see the lines of these functions.";

static const char no_line[] = "(no line known)", no_operator[] = "(in no operator)";

/* People are not shown a 0. */
static void put_time(struct table *table, int64_t ns) {
    table_put_integer(table, ns);
    if (ns == 0)
        table_show_as(table, xstrdup(""));
}

static bool any_has(const struct code_rows *rows, enum weight weight) {
    array_for_each (row, &rows->list)
        if (row->of[0].times[weight].ns || row->of[1].times[weight].ns)
            return true;
    return false;
}

/* A function without lines is its own place, and is not named twice. */
static void put_place(struct table *table, const struct code_row *row,
                      const struct code_figures *figures) {
    table_put_text(table, row->name ? figures->place : no_line);
    const char *line = figures->file && row->name ? strrchr(figures->place, ':') : NULL;
    if (line && line - figures->place > LONGEST_FILE + LONGEST_FILE / 2) {
        char *file = text_safe(figures->place, CHARSET_UTF8);
        table_show_as(table, xasprintf("%.*s…%s", (int)text_fit(file, LONGEST_FILE), file, line));
        free(file);
    }
    table_put_text(table, text_equal(figures->place, row->short_name) ? NULL : row->short_name);
    table_put_text(table, figures->file);
    table_put_integer(table, figures->line);
    table_put_text(table, row->name);
}

static void add_place_columns(struct table *table, const struct code_rows *rows) {
    const struct column columns[] = {
        {NULL, rows->lacks_lines ? "Function" : "Line", COLUMN_NAME},
        {NULL, "Function", COLUMN_NAME, 3},
        {"file", NULL, COLUMN_TEXT},
        {"line", NULL, COLUMN_PLAIN},
        {"function", NULL, COLUMN_TEXT},
    };
    table_add_columns(table, columns, COUNT_OF(columns));
}

static void put_count(struct table *table, double count) {
    if (count == floor(count) && count < (double)TRACE_MAX_TIME)
        table_put_integer(table, (int64_t)count);
    else
        table_put_real(table, count);
    if (count == 0)
        table_show_as(table, xstrdup(""));
}

struct table *table_of_lines(const struct code_rows *rows, const struct run_info *run) {
    bool has_before = false, has_cpu = any_has(rows, WEIGHT_CPU);
    array_for_each (row, &rows->list)
        has_before |= row->of[0].before_ns > 0;
    const struct column columns[] = {
        {"gpu_ns", "GPU time", COLUMN_DURATION},
        {"idle_ns", "GPU idle", COLUMN_DURATION},
        {"idle_before_ns", has_before ? "Before it" : NULL, COLUMN_DURATION, 1},
        {"cpu_ns", has_cpu ? "CPU time" : NULL, COLUMN_DURATION, 2},
        {"operations", "Launches", COLUMN_MEAN_COUNT, 5},
        {NULL, "Source", COLUMN_NAME, 4},
    };
    struct table *table = table_new(NULL, 0);
    add_place_columns(table, rows);
    table_add_columns(table, columns, COUNT_OF(columns));
    array_for_each (row, &rows->list) {
        const struct code_figures *of = &row->of[0];
        table_add_row(table, (struct table_tag){row});
        put_place(table, row, of);
        put_time(table, of->times[WEIGHT_GPU].ns);
        put_time(table, of->times[WEIGHT_IDLE].ns);
        put_time(table, of->before_ns);
        put_time(table, has_cpu ? of->times[WEIGHT_CPU].ns : UNKNOWN);
        put_count(table, of->count);
        table_put_owned(table, table->rows.count <= MOST_WITH_SOURCE
                                   ? source_line(run, of->file, of->line)
                                   : NULL);
    }
    return table;
}

struct table *table_of_operators(const struct code_rows *rows) {
    static const struct column columns[] = {
        {"name", "Operator", COLUMN_NAME},
        {"count", "Calls", COLUMN_MEAN_COUNT, 1},
        {"gpu_ns", "GPU time", COLUMN_DURATION},
        {"gpu_total_ns", "With inner", COLUMN_DURATION, 2},
        {"idle_ns", "GPU idle", COLUMN_DURATION},
        {"cpu_ns", "CPU time", COLUMN_DURATION, 3},
    };
    struct table *table = table_new(columns, COUNT_OF(columns));
    array_for_each (row, &rows->list) {
        const struct code_figures *of = &row->of[0];
        table_add_row(table, (struct table_tag){row});
        table_put_name(table, row->name, row->name ? row->short_name : no_operator);
        put_count(table, of->count);
        put_time(table, of->times[WEIGHT_GPU].ns);
        put_time(table, of->gpu_total_ns);
        put_time(table, of->times[WEIGHT_IDLE].ns);
        put_time(table, of->times[WEIGHT_CPU].ns);
    }
    return table;
}

static struct code_rows rows_of_run(const struct report_run *run,
                                    struct code_rows (*make)(const struct code_sides *)) {
    struct stacks *stacks = stacks_new(run->trace);
    struct code_sides sides = code_sides_of(stacks, run->profile, NULL, NULL);
    struct code_rows rows = make(&sides);
    code_sides_free(&sides);
    stacks_free(stacks);
    return rows;
}

static struct table *without_rows(struct table *table, struct code_rows *rows) {
    array_for_each (tag, &table->rows)
        tag->item = NULL;
    code_rows_free(rows);
    return table;
}

struct table *table_of_run_lines(const struct report_run *run, bool *lacks_lines) {
    struct code_rows rows = rows_of_run(run, code_rows_by_line);
    if (lacks_lines)
        *lacks_lines = rows.lacks_lines;
    return without_rows(table_of_lines(&rows, &run->profile->run), &rows);
}

struct table *table_of_run_operators(const struct report_run *run) {
    struct code_rows rows = rows_of_run(run, code_rows_by_operator);
    return without_rows(table_of_operators(&rows), &rows);
}

static void add_change_columns(struct table *table, const struct code_rows *rows) {
    bool has_cpu = any_has(rows, WEIGHT_CPU);
    const struct column columns[] = {
        {"delta_ns", "Change", COLUMN_DELTA},
        {"a_gpu_ns", "GPU A", COLUMN_DURATION},
        {"b_gpu_ns", "GPU B", COLUMN_DURATION},
        {"a_idle_ns", "Idle A", COLUMN_DURATION, 1},
        {"b_idle_ns", "Idle B", COLUMN_DURATION, 1},
        {"a_cpu_ns", has_cpu ? "CPU A" : NULL, COLUMN_DURATION, 5},
        {"b_cpu_ns", has_cpu ? "CPU B" : NULL, COLUMN_DURATION, 5},
        {"a_count", NULL, COLUMN_MEAN_COUNT},
        {"b_count", NULL, COLUMN_MEAN_COUNT},
    };
    table_add_columns(table, columns, COUNT_OF(columns));
}

static void put_change(struct table *table, const struct code_row *row) {
    table_put_integer(table, code_row_change_ns(row));
    for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++)
        for (int side = 0; side < CODE_SIDES; side++)
            put_time(table, row->of[side].times[weight].ns);
    for (int side = 0; side < CODE_SIDES; side++)
        put_count(table, row->of[side].count);
}

/* A line that launches nothing may merely not have been seen in the other run. */
static char *note_on_line(const struct code_row *row) {
    const struct code_figures *a = &row->of[0], *b = &row->of[1];
    if (code_row_changed_before(row))
        return xstrdup("in code before it");
    if (a->is_there && b->is_there)
        return a->line != b->line ? xasprintf("was line %lld", (long long)a->line) : NULL;
    return a->count + b->count > 0 ? xasprintf("only in %c", a->is_there ? 'A' : 'B') : NULL;
}

struct table *table_of_diff_lines(const struct code_rows *rows, int64_t least_ns, size_t limit) {
    static const struct column last[] = {{"a_line", NULL, COLUMN_PLAIN},
                                         {"note", "", COLUMN_TEXT, 2}};
    struct table *table = table_new(NULL, 0);
    add_place_columns(table, rows);
    add_change_columns(table, rows);
    table_add_columns(table, last, COUNT_OF(last));
    array_for_each (row, &rows->list) {
        if (llabs(code_row_change_ns(row)) < least_ns || table->rows.count == limit)
            break;
        const struct code_figures *a = &row->of[0], *b = &row->of[1];
        table_add_row(table, (struct table_tag){row});
        put_place(table, row, b->is_there ? b : a);
        put_change(table, row);
        table_put_integer(table, a->is_there ? a->line : UNKNOWN);
        table_put_owned(table, note_on_line(row));
    }
    return table;
}

struct table *table_of_diff_operators(const struct code_rows *rows, int64_t least_ns,
                                      size_t limit) {
    struct table *table = table_new(&(struct column){"name", "Operator", COLUMN_NAME}, 1);
    add_change_columns(table, rows);
    table_add_columns(table, &(struct column){NULL, "Calls", COLUMN_TEXT, 2}, 1);
    array_for_each (row, &rows->list) {
        if (llabs(code_row_change_ns(row)) < least_ns || table->rows.count == limit)
            break;
        table_add_row(table, (struct table_tag){row});
        table_put_name(table, row->name, row->name ? row->short_name : no_operator);
        put_change(table, row);
        struct quantity a = units_mean_count(row->of[0].count);
        struct quantity b = units_mean_count(row->of[1].count);
        if (text_equal(a.text, b.text))
            table_put_text(table, row->name ? a.text : NULL);
        else
            table_put_owned(table, xasprintf("%s→%s", a.text, b.text));
    }
    return table;
}
