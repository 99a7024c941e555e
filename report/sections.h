/* The pieces of text reports that several of them print. */
#ifndef REPORT_SECTIONS_H
#define REPORT_SECTIONS_H

#include "report/stats.h"

struct report_length {
    size_t top;   /* the most rows that a text table shows; 0 for the report's own number */
    bool is_full; /* with a loop: all about the step, and then the whole run */
};

static inline size_t report_rows(struct report_length length, bool is_short) {
    return length.top ? length.top : is_short ? 5 : 8;
}

/* "before.db, on NVIDIA H200, from Nsight Systems" */
void section_title(struct page *page, const char *lead, const struct profile *profile,
                   const char *title);
void section_window(struct page *page, const struct scope *scope); /* the chosen one, if any */
/* Says how to choose a window, where a whole run has several. */
void section_windows(struct page *page, const struct report_run *run);
void section_scope(struct page *page, const struct scope *scope);
/* The warnings, and what was done with a folder's files. */
void section_warnings(struct page *page, const struct profile *profile);
/* Prints the text, which may be NULL, and frees it. */
void section_sentence(struct page *page, char *text);
/* Text that wraps beside a figure. */
void section_item(struct page *page, const char *figure, const char *text);
void section_finding(struct page *page, const struct profile *profile,
                     const struct finding *finding, bool by_gain);
/* Prints at most `top` of the table's rows, and frees it. False if it has none. It says how many of
 * `all` (or 0 for its own) are left out, and names the `report` of `stats` that has them, if any.
 */
bool section_top(struct page *page, struct table *table, size_t top, size_t all,
                 const char *report);
void section_rows(struct page *page, const struct report_run *run, uint32_t kinds, size_t top,
                  const char *report);
/* The lines and the operators that hold most time, where the run has stacks. */
void section_code(struct page *page, const struct report_run *run, size_t top);
/* What Nsight Compute measured, where its file is attached. */
void section_measured(struct page *page, const struct stats_input *input, size_t top);
/* The tables of GPUs and ranks, where there are several. `side` follows their headings. */
/* The operations, how much of them is exposed, and what was not matched. */
void section_communication(struct page *page, const struct profile *profile, size_t top,
                           bool is_short);
void section_ranks(struct page *page, const struct report_run *run, const char *side, size_t top);

#endif
