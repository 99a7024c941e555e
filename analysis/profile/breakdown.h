/* Where the wall time went: each nanosecond of a run that was seen belongs to exactly one part. */
#ifndef ANALYSIS_PROFILE_BREAKDOWN_H
#define ANALYSIS_PROFILE_BREAKDOWN_H

#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>

enum part {
    PART_STARTUP,   /* until the first GPU operation */
    PART_KERNELS,   /* at least one kernel runs */
    PART_COPIES,    /* a copy or memset runs, and no kernel */
    PART_IDLE_API,  /* no GPU work, and some thread is in a CUDA call */
    PART_IDLE_HOST, /* no GPU work, and no thread is in a CUDA call */
    PART_SHUTDOWN,  /* after the last GPU operation */
    PART_COUNT
};

/* Why time with no GPU work on record is in no part: the GPU may well have worked then. */
enum unseen {
    UNSEEN_NOT_RECORDED,
    UNSEEN_LOST_WORK, /* work was launched that has no record */
    UNSEEN_COUNT
};

struct breakdown {
    int64_t parts[PART_COUNT]; /* nanoseconds */
    int64_t unseen[UNSEEN_COUNT];
};

int64_t breakdown_wall(const struct breakdown *breakdown);
/* From the first GPU operation to the last: the four middle parts. */
int64_t breakdown_active(const struct breakdown *breakdown);
int64_t breakdown_idle(const struct breakdown *breakdown); /* the two idle parts */
int64_t breakdown_unseen(const struct breakdown *breakdown);
const char *part_key(enum part part);   /* "idle_host" */
const char *part_label(enum part part); /* "GPU idle, in host code" */

/* Where to look: a stretch of time, and an event if `event` is not 0. Empty if all are 0. */
struct evidence {
    int64_t start_ns, end_ns;
    int64_t event;
};

enum cause_kind {
    /* The causes of these kinds sum to their part. */
    CAUSE_GPU_WORK, /* a kernel or a copy */
    CAUSE_CALL,     /* a CUDA call */
    CAUSE_SETUP,    /* first use: creating a context, loading modules */
    CAUSE_OVERHEAD, /* the profiler */
    CAUSE_RANGE,    /* host code, by the innermost range of the thread that the GPU waits for */
    CAUSE_HOST,     /* host code in no range */
    CAUSE_QUEUED,   /* the next work's launch had returned: not the host's doing */
    CAUSE_REST,     /* all those too small to keep */
    /* These say what that thread ran meanwhile, and so overlap the others. */
    CAUSE_FUNCTION, /* from samples */
    CAUSE_OS_CALL,
    /* These say where it was in the user's code, in names that go after "mostly". */
    CAUSE_LINE,    /* "at apps.py:44" */
    CAUSE_BETWEEN, /* "between halo.cu:49 and 52" */
    CAUSE_KIND_COUNT
};

struct cause {
    enum cause_kind kind;
    uint64_t key;     /* the same in every run; a row's key, where it is one */
    const char *name; /* short; never NULL */
    int64_t ns;
    struct evidence longest; /* its longest stretch */
    const char *context;     /* of a line: "in load, called at apps.py:44"; or NULL */
    bool has_line_number;    /* of a line: if not, its name is only that of a function */
};

struct cause_list {
    struct cause *items; /* the largest first */
    size_t count, capacity;
};

static inline bool cause_adds_up(enum cause_kind kind) {
    return kind < CAUSE_FUNCTION;
}

static inline bool cause_is_line(enum cause_kind kind) {
    return kind >= CAUSE_LINE;
}

const char *cause_kind_name(enum cause_kind kind); /* "call", "range", ... */
/* As in `inside "exchange"`, `cudaMemcpy`, `function spin`. The caller frees it. */
NEVER_NULL char *cause_describe(const struct cause *cause);
/* The largest cause that adds up, or the largest that does not; never a line, nor CAUSE_QUEUED,
 * for which no code is to blame. NULL if there is none. */
const struct cause *cause_largest(const struct cause_list *causes, bool adds_up);
const struct cause *cause_largest_line(const struct cause_list *causes); /* or NULL */
/* The length of the one stretch of idle host code that is over half of the active span, or 0.
 * `causes` are those of PART_IDLE_HOST. */
int64_t breakdown_one_long_pause(const struct breakdown *breakdown,
                                 const struct cause_list *causes);

#endif
