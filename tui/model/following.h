/* How the viewer gets a recording in progress again. Both functions run on another thread. */
#ifndef TUI_MODEL_FOLLOWING_H
#define TUI_MODEL_FOLLOWING_H

#include "base/progress.h"
#include "trace/read/reader.h"

/* How much of a run a trace holds. A zeroed one is all of it. */
struct run_part {
    bool is_stretch;
    int64_t from_ns; /* the trace's time 0, in the whole run */
};

/* Opens all of it. */
typedef struct trace *reopen_fn(const char *path, const struct progress *progress,
                                struct error *error);
/* Opens all of it, and sets `*stretch_from_ns` to UNKNOWN; or only its newest stretch. */
typedef struct trace *follow_fn(void *follower, int64_t *stretch_from_ns,
                                const struct progress *progress, struct error *error);

static inline struct run_part run_part_from(int64_t stretch_from_ns) {
    return (struct run_part){stretch_from_ns != UNKNOWN, max_i64(stretch_from_ns, 0)};
}

#endif
