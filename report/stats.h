/* The reports of `cuview stats`. Those that nsys has keep its names and CSV columns. */
#ifndef REPORT_STATS_H
#define REPORT_STATS_H

#include "analysis/explain/ncu_metrics.h"
#include "report/page.h"
#include "report/tables.h"

struct stats_input {
    struct report_run run;
    const struct measurements *ncu; /* or NULL */
};

/* Where a report of single events sends its rows. */
struct stats_stream {
    struct page *page;
    const char *key;
    const struct scope *scope;
    const struct progress *progress;
    struct buffer *remarks; /* a sentence for the user, which is no part of the report */
};

struct stats_report {
    const char *name;
    const char *alias; /* its name in older versions of nsys; or NULL */
    const char *title;
    bool is_default;
    enum profile_detail detail;
    /* One of these is set. The second reads events, and needs no profile. */
    struct table *(*make)(const struct stats_input *input);
    bool (*stream)(const struct report_run *run, const struct stats_stream *to,
                   struct error *error);
    bool lists_every_range; /* see struct scope */
};

const struct stats_report *stats_report_at(size_t index);        /* NULL past the last */
const struct stats_report *stats_report_named(const char *name); /* or NULL */

/* stats_sums.c */
struct table *stats_kernels(const struct stats_input *input);
struct table *stats_kernel_shapes(const struct stats_input *input);
struct table *stats_calls(const struct stats_input *input);
struct table *stats_copy_times(const struct stats_input *input);
struct table *stats_copy_sizes(const struct stats_input *input);
struct table *stats_gpu_work(const struct stats_input *input);
struct table *stats_ranges(const struct stats_input *input);
struct table *stats_os_calls(const struct stats_input *input);
struct table *stats_openacc(const struct stats_input *input);
struct table *stats_functions(const struct stats_input *input);

/* stats_launches.c */
struct table *stats_timings(const struct stats_input *input);
struct table *stats_projections(const struct stats_input *input);
struct table *stats_occupancy(const struct stats_input *input);
struct table *stats_measured(const struct stats_input *input);

/* stats_mpi.c */
struct table *stats_mpi_calls(const struct stats_input *input);
struct table *stats_mpi_sizes(const struct stats_input *input);

/* stats_path.c */
bool stats_critical_path(const struct report_run *run, const struct stats_stream *to,
                         struct error *error);

/* stats_traces.c */
bool stats_gpu_trace(const struct report_run *run, const struct stats_stream *to,
                     struct error *error);
bool stats_call_trace(const struct report_run *run, const struct stats_stream *to,
                      struct error *error);
bool stats_record_trace(const struct report_run *run, const struct stats_stream *to,
                        struct error *error);

#endif
