/* Time by line of the user's code, or by operator, in one run or two. */
#ifndef ANALYSIS_CODE_ROWS_H
#define ANALYSIS_CODE_ROWS_H

#include "analysis/code/sides.h"

/* Of a profile of steps, the figures are those of one step. */
struct code_figures {
    bool is_there;
    const char *file; /* or NULL */
    int64_t line;
    const char *place; /* "apps.py:44"; where there is no line, the short name */
    struct code_time times[WEIGHT_COUNT];
    int64_t before_ns;    /* of the idle time: somewhere in the code that led up to the line */
    int64_t gpu_total_ns; /* of an operator: with the work of those inside it */
    double count;         /* of a line, its GPU operations; of an operator, its calls */
};

struct code_row {
    const char *name; /* of the function or operator, in full; NULL for what has none */
    const char *short_name;
    struct code_figures of[CODE_SIDES];
};

/* It owns its text. A zeroed one is empty. */
struct code_rows {
    ARRAY(struct code_row)
    list; /* the most GPU and idle time first; of two runs, the most change */
    int sides;
    bool lacks_lines; /* it names native functions of the user's, but no line of any */
    struct interner text;
};

/* Both give only the rows that the scope's filter matches by name or file. Where nothing has a
 * line, or an operator, they give none; otherwise one row has all the GPU work without. */
struct code_rows code_rows_by_line(const struct code_sides *sides);
struct code_rows code_rows_by_operator(const struct code_sides *sides);
void code_rows_free(struct code_rows *rows);
/* The second run's GPU and idle time, less the first's. */
int64_t code_row_change_ns(const struct code_row *row);
/* Whether most of that change is idle time somewhere in the code that led up to the line. */
bool code_row_changed_before(const struct code_row *row);

#endif
