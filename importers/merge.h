/* Copies whole runs into one writer, on one clock: the ranks of a job, or a single file anew. */
#ifndef IMPORTERS_MERGE_H
#define IMPORTERS_MERGE_H

#include "importers/survey.h"
#include "trace/write/writer.h"

struct merge_filter {
    bool (*keeps)(void *context, const struct event *event);
    bool (*keeps_note)(void *context, const struct note *note);
    void *context;
};

/* A run's place in the job. */
struct merge_part {
    const char *name; /* it goes before the run's warnings */
    int64_t owner;    /* parts with one owner are windows of the same processes */
    int64_t rank;     /* the processes get it if the run numbers none; it may be UNKNOWN */
    bool has_earlier_window, has_later_window;
    bool is_bystander;                 /* it is beside the ranks, and not one of them */
    const struct survey *survey;       /* the processes that it calls repeats are left out */
    const struct merge_filter *filter; /* NULL to copy every event */
};

NEVER_NULL struct merge *merge_new(struct writer *writer);
bool merge_add(struct merge *merge, struct trace *trace, const struct merge_part *part,
               const struct progress *progress, struct error *error);
/* Settles the whole run's start, length and notes, and frees `merge`. */
void merge_end(struct merge *merge);

/* Copies one run, at its own times. `filter` may be NULL. */
bool merge_copy(struct writer *writer, struct trace *trace, const struct merge_filter *filter,
                const struct progress *progress, struct error *error);

#endif
