/* A diff on a page. */
#ifndef REPORT_COMPARISON_H
#define REPORT_COMPARISON_H

#include "report/page.h"
#include "report/tables.h"

struct comparison_input {
    const struct diff *diff;
    struct report_run runs[SIDE_COUNT]; /* each side's first */
    const char *titles[SIDE_COUNT];
    size_t top; /* the most rows that a text table shows */
};

void comparison_print(struct page *page, const struct comparison_input *input);

/* comparison_data.c */
void comparison_print_json(struct page *page, const struct comparison_input *input);
void comparison_print_csv(struct page *page, const struct diff *diff);

#endif
