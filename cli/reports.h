/* What `summary`, `stats`, `diff` and `query` share. */
#ifndef CLI_REPORTS_H
#define CLI_REPORTS_H

#include "analysis/analysis.h"
#include "cli/command.h"
#include "report/sections.h"

extern const struct option_spec format_options[]; /* --format */
extern const struct option_spec scope_options[];  /* --filter, and those that select a time */
#define PART_OPTIONS (&scope_options[1])          /* --within, and the next */
#define TIME_OPTIONS (&scope_options[2])          /* --range, --steps, --window, --step-marker */
extern const struct option_spec top_options[];    /* --top, --full */
extern const struct option_spec ncu_options[];    /* --ncu */

/* Standard output, in the chosen format. */
struct page reports_page(const struct invocation *call);
/* The progress to report while printing to it: none is drawn where it would mix with the output. */
const struct progress *reports_quiet_progress(const struct invocation *call,
                                              struct progress *quiet);

struct report_options {
    struct scope scope;
    struct report_length length;
};

/* False after it has printed why the usage is wrong. */
bool reports_read_options(const struct invocation *call, struct report_options *options);
/* The same for one value of --window, which may be NULL. */
bool reports_read_window(const struct invocation *call, const char *given, struct scope *scope);

/* One RUN, opened for a report. */
struct opened_run {
    struct trace *trace;
    struct profile *profile;
    struct names *names;
    struct measurements *ncu;
    struct stats_input input;
};

/* The file of --ncu. Its errors name the path. */
struct measurements *reports_open_ncu(const struct invocation *call, const char *path,
                                      struct error *error);
/* Opens the first operand and any --ncu file, with no profile yet. Close it even if this fails. */
bool reports_open(const struct invocation *call, struct opened_run *run, struct error *error);
void reports_close(struct opened_run *run);
/* These print on stderr, where they do not spoil what a script reads. `name` tells one run of
 * several, and may be NULL. The second is for a command that needs no profile; it also says what
 * was done with a folder's files. */
void reports_warn(const struct invocation *call, const struct profile *profile, const char *name);
void reports_warn_of_trace(const struct invocation *call, struct trace *trace, const char *name);
void reports_note(const struct invocation *call, const char *text);

/* Its errors name the path. It refuses a range that lies outside the run. */
struct profile *reports_profile(const struct invocation *call, const char *path,
                                struct trace *trace, const struct scope *scope,
                                enum profile_detail detail, struct error *error);
/* The same with one more collector, which may be NULL. */
struct profile *reports_profile_with(const struct invocation *call, const char *path,
                                     struct trace *trace, const struct scope *scope,
                                     enum profile_detail detail, const struct collector *extra,
                                     struct error *error);

#endif
