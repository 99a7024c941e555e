/* Fills the cells that several reports share, as nsys spells them. */
#include "report/stats_cells.h"

#include "analysis/math/occupancy.h"
#include "analysis/math/sums.h"
#include <math.h>
#include <string.h>

enum {
    SHARE_COLUMN,
    TOTAL_COLUMN
};

struct table *stats_sum_table(const char *count_key, const struct column *rest, size_t rest_count) {
    const struct column columns[] = {
        {"Time (%)", "Share", COLUMN_PERCENT},   {"Total Time (ns)", "Total", COLUMN_DURATION},
        {count_key, "Calls", COLUMN_COUNT},      {"Avg (ns)", "Mean", COLUMN_DURATION, 2},
        {"Med (ns)", "Median", COLUMN_DURATION}, {"Min (ns)", "Min", COLUMN_DURATION, 3},
        {"Max (ns)", "Max", COLUMN_DURATION, 1}, {"StdDev (ns)", "StdDev", COLUMN_DURATION, 4},
    };
    struct table *table = table_new(columns, COUNT_OF(columns));
    table_add_columns(table, rest, rest_count);
    return table;
}

void stats_start_sum(struct table *table, const struct distribution *time) {
    table_add_row(table, (struct table_tag){0});
    table_put_real(table, 0);
    table_put_integer(table, time->total);
    table_put_integer(table, time->count);
    stats_put_spread(table, time);
}

struct table *stats_finish_sums(struct table *table) {
    int64_t all_ns = 0;
    for (size_t row = 0; row < table->rows.count; row++)
        sum_add(&all_ns, table_cell(table, row, TOTAL_COLUMN)->integer);
    for (size_t row = 0; row < table->rows.count; row++)
        table->cells.items[row * table->columns.count + SHARE_COLUMN].real =
            percent_of(table_cell(table, row, TOTAL_COLUMN)->integer, all_ns);
    table_sort(table, TOTAL_COLUMN, true);
    return table;
}

void stats_put_spread(struct table *table, const struct distribution *of) {
    table_put_real(table, of->count ? distribution_mean(of) : NAN);
    table_put_real(table, of->count ? of->median : NAN);
    table_put_integer(table, of->count ? of->min : UNKNOWN);
    table_put_integer(table, of->count ? of->max : UNKNOWN);
    table_put_real(table, of->deviation);
}

const char *stats_style_name(enum event_style style) {
    if (style == RANGE_PUSH_POP)
        return "PushPop";
    return style == RANGE_START_END ? "StartEnd" : NULL;
}

static char *nsys_name(const struct event_type *type) {
    size_t length = strlen(type->name);
    if (type->kind == EVENT_API && length > 6 && strncmp(type->name + length - 6, "_v", 2) == 0)
        return xstrndup(type->name, length - 6);
    if (type->kind == EVENT_RANGE && stats_style_name(type->style))
        return xasprintf("%s:%s", type->domain ? type->domain : "", type->name);
    if (type->kind == EVENT_RANGE && type->location)
        return xasprintf("%s@%s", type->name, type->location);
    return xstrdup(type->name);
}

void stats_put_name(struct table *table, const struct report_run *run, uint32_t type) {
    const struct event_type *of = trace_type(run->trace, type);
    char *name = nsys_name(of);
    bool shows_domain = of->kind == EVENT_RANGE && of->domain;
    table_put_name(table, name,
                   shows_domain || !run->names ? NULL : names_short(run->names, run->run, type));
    free(name);
}

void stats_put_size(struct table *table, const int64_t size[3]) {
    if (shape_volume(size) == UNKNOWN) {
        table_put_text(table, NULL);
        return;
    }
    table_put_owned(table, xasprintf("%4lld %4lld %4lld", (long long)size[0], (long long)size[1],
                                     (long long)size[2]));
    table_show_as(table, shape_text(size));
}
