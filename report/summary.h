/* One run on one page. */
#ifndef REPORT_SUMMARY_H
#define REPORT_SUMMARY_H

#include "report/stats.h"

/* `title` names the run, and `top` is the most rows that a text table shows. */
void summary_print(struct page *page, const struct stats_input *input, const char *title,
                   size_t top);

/* What a diff prints for each of its sides too. */
/* "before.db: NVIDIA H200, recorded by Nsight Systems" */
void summary_print_title(struct page *page, const char *lead, const struct profile *profile,
                         const char *title);
void summary_print_scope(struct page *page, const struct scope *scope);
/* The tables of GPUs and ranks, where there are several. `side` follows their headings. */
void summary_print_ranks(struct page *page, const struct report_run *run, const char *side,
                         size_t top);
/* Writes `wall_ns`, `active_ns`, `breakdown` and `kernel_sum_ns` into an open object. */
void summary_json_times(struct json *json, const struct breakdown *breakdown,
                        int64_t kernel_sum_ns);
void summary_json_finding(struct json *json, const char *key, const struct finding *finding);

#endif
