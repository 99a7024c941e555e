/* The command `query`: runs a user's SQL over a run, and prints the rows. */
#include "trace/read/query.h"

#include "cli/reports.h"
#include "cli/run.h"

struct printer {
    struct page page;
    struct table *table;   /* NULL until the columns are known */
    struct interner names; /* of the columns */
};

static bool take_columns(void *context, const char *const *names, size_t count) {
    struct printer *printer = context;
    printer->table = table_new(NULL, 0);
    for (size_t i = 0; i < count; i++) {
        const char *name = interner_keep(&printer->names, names[i]);
        table_add_columns(printer->table, &(struct column){name, name, COLUMN_PLAIN}, 1);
    }
    return true;
}

/* For people, a column with text is aligned and cut as names are. */
static void put_value(struct printer *printer, struct column *column,
                      const struct query_value *value) {
    struct table *table = printer->table;
    if (value->kind == QUERY_INTEGER)
        table_put_integer(table, value->integer);
    else if (value->kind == QUERY_REAL)
        table_put_real(table, value->real);
    else
        table_put_text(table, value->kind == QUERY_TEXT ? value->text : NULL);
    if (value->kind == QUERY_TEXT && !printer->page.is_in_table)
        column->format = COLUMN_NAME;
}

static bool take_row(void *context, const struct query_value *values, size_t count) {
    struct printer *printer = context;
    table_add_row(printer->table, (struct table_tag){0});
    for (size_t i = 0; i < count; i++)
        put_value(printer, &printer->table->columns.items[i], &values[i]);
    page_stream(&printer->page, NULL, printer->table);
    return !ferror(stdout);
}

static int run_query(const struct invocation *call) {
    struct error error = {0};
    struct trace *trace = run_open(call->operands.items[0], call->progress, &error);
    if (!trace)
        return command_failed(call, &error);
    struct printer printer = {.page = reports_page(call)};
    struct query_sink sink = {take_columns, take_row, &printer};
    struct progress quiet;
    command_end_progress(call);
    bool ok = trace_query(trace, call->operands.items[1], &sink,
                          reports_quiet_progress(call, &quiet), &error);
    command_end_progress(call);
    if (printer.table && (ok || printer.page.is_in_table))
        page_table(&printer.page, NULL, printer.table);
    table_free(printer.table);
    interner_free(&printer.names);
    if (ok)
        reports_warn_of_trace(call, trace, NULL);
    trace_close(trace);
    return ok ? EXIT_DONE : command_failed(call, &error);
}

const struct command query_command = {
    .name = "query",
    .operands = "RUN SQL",
    .summary = "Run read-only SQL over a run",
    .details =
        "The views are kernels, memcpys, memsets, api_calls, ranges and thread_states, each with "
        "name, start_ns and duration_ns; and threads and devices. REGEXP is PCRE2.\n\n"
        "Example: cuview query run.db \"select name, count(*), sum(duration_ns) from kernels "
        "where name regexp 'gemm' group by 1\"",
    .options = {format_options},
    .min_operands = 2,
    .max_operands = 2,
    .run = run_query,
};
