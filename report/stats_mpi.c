/* The reports on MPI calls: their times and their sizes, by name. */
#include "report/stats.h"

#include "base/text.h"
#include "report/stats_cells.h"
#include "trace/message.h"

#include <string.h>

static bool has_any(const char *name, const char *const *parts) {
    while (*parts && !strstr(name, *parts))
        parts++;
    return *parts != NULL;
}

/* The table in which nsys keeps such calls. Some words lack their first letter, whose case varies.
 */
static const char *source_of(const char *name) {
    static const char *const waits[] = {"MPI_Start", "MPI_Wait", "MPI_Test", NULL};
    static const char *const messages[] = {"Send", "send", "Recv", "recv", "Probe", "probe", NULL};
    static const char *const collectives[] = {"arrier", "cast", "educe", "ather", "catter",
                                              "toall",  "Scan", "scan",  NULL};
    if (has_any(name, waits))
        return "start-wait";
    if (has_any(name, messages))
        return "p2p";
    return has_any(name, collectives) ? "collectives" : "other";
}

static const struct column source_and_name[] = {
    {"Source", "Source", COLUMN_TEXT, 5},
    {"Name", "Name", COLUMN_NAME},
};

struct table *stats_mpi_calls(const struct stats_input *input) {
    struct table *table = stats_sum_table("Instances", source_and_name, COUNT_OF(source_and_name));
    array_for_each (row, &input->run.profile->rows) {
        array_for_each (variant, &row->variants) {
            if (variant->style != RANGE_MPI || text_starts_with(variant->name, STARTED_PREFIX))
                continue;
            stats_start_sum(table, &variant->time);
            table_put_text(table, source_of(variant->name));
            stats_put_name(table, &input->run, variant->type);
        }
    }
    return stats_finish_sums(table);
}

struct table *stats_mpi_sizes(const struct stats_input *input) {
    enum {
        COUNT_COLUMN = 1
    };
    static const struct column columns[] = {
        {"Total Message Volume", "Total", COLUMN_BYTES},
        {"Instances", "Calls", COLUMN_COUNT},
        {"Avg", "Mean", COLUMN_BYTES, 2},
        {"Med", "Median", COLUMN_BYTES},
        {"Min", "Min", COLUMN_BYTES, 3},
        {"Max", "Max", COLUMN_BYTES, 1},
        {"StdDev", "StdDev", COLUMN_BYTES, 4},
    };
    struct table *table = table_new(columns, COUNT_OF(columns));
    table_add_columns(table, source_and_name, COUNT_OF(source_and_name));
    array_for_each (row, &input->run.profile->rows) {
        if (row->kind != EVENT_RANGE || row->bytes.count == 0)
            continue;
        table_add_row(table, (struct table_tag){0});
        table_put_integer(table, row->bytes.total);
        table_put_integer(table, row->bytes.count);
        stats_put_spread(table, &row->bytes);
        table_put_text(table, source_of(row->name));
        stats_put_name(table, &input->run, row->type);
    }
    table_sort(table, COUNT_COLUMN, true); /* as nsys does */
    return table;
}
