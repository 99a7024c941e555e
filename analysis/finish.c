#include "analysis/finish.h"

bool analysis_finish(struct trace *trace, const char *scratch_folder,
                     const struct progress *progress, struct error *error) {
    (void)scratch_folder, (void)progress;
    return trace_ok(trace, error);
}
