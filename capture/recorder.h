/* Runs a program and fills a spool, which it converts into a writer meanwhile. */
#ifndef CAPTURE_RECORDER_H
#define CAPTURE_RECORDER_H

#include "capture/inject/settings.h"
#include "capture/injection.h"
#include "capture/last_resort.h"
#include "capture/schedule.h"
#include "capture/target.h"
#include "importers/spool/import.h"

enum cpu_method {
    CPU_AUTO, /* perf events, else polling */
    CPU_POLL,
    CPU_NONE,
};

struct recorder_options {
    char *const *arguments; /* the program, its arguments and a NULL */
    enum cpu_method cpu;
    int64_t sample_period_ns; /* 0 for no samples */
    struct window_options windows;
    bool reads_sensors;
    const char *out_of_memory; /* the line to print before exiting for that reason */
    struct injection_options injection;
    struct placement placement;
};

struct recorder_outcome {
    int start_error; /* the errno with which the program could not be started, or 0 */
    int wait_status;
    struct last_resort *last_resort; /* still armed, for the saving; NULL if nothing started */
};

bool recorder_is_mpi_launcher(const char *program); /* by its name, without the folder */

/* Returns when the program has ended. False if it never started. `spool` has then been read as far
 * as time allowed: read the rest, and finish it. */
bool recorder_run(const struct recorder_options *options, const struct target *target,
                  struct spool *spool, struct recorder_outcome *outcome, struct error *error);

#endif
