/* A diff on a page. */
#ifndef REPORT_COMPARISON_H
#define REPORT_COMPARISON_H

#include "report/page.h"
#include "report/tables.h"

/* `titles` name the sides, and `top` is the most rows that a text table shows. */
void comparison_print(struct page *page, const struct diff *diff, struct names *names,
                      const char *const titles[SIDE_COUNT], size_t top);

/* comparison_data.c */
void comparison_print_json(struct page *page, const struct diff *diff);
void comparison_print_csv(struct page *page, const struct diff *diff);

#endif
