/* One run as JSON and as CSV. */
#ifndef REPORT_SUMMARY_DATA_H
#define REPORT_SUMMARY_DATA_H

#include "report/stats.h"

void summary_print_json(struct page *page, const struct stats_input *input);
void summary_print_csv(struct page *page, const struct profile *profile);

/* What a diff writes too. */
/* Writes `wall_ns`, `active_ns`, `breakdown` and `kernel_sum_ns` into an open object. */
void summary_json_times(struct json *json, const struct breakdown *breakdown,
                        int64_t kernel_sum_ns);
void summary_json_communication(struct page *page, const struct report_run *run);
void summary_json_lacks(struct json *json, const struct profile *profile);
void summary_json_finding(struct json *json, const char *key, const struct profile *profile,
                          const struct finding *finding);

#endif
