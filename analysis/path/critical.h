/* The critical path: from the end, back each time to what came last. */
#ifndef ANALYSIS_PATH_CRITICAL_H
#define ANALYSIS_PATH_CRITICAL_H

#include "analysis/code/stacks.h"
#include "analysis/path/replay.h"
#include "analysis/profile/short_names.h"
#include "base/map.h"

/* The delay before a node, or the part of it that lies in the span. */
struct segment {
    int64_t from_ns, to_ns;
    uint32_t node;
};

/* The latest first. Together they are exactly the span. */
struct segment_list {
    struct segment *items;
    size_t count, capacity;
};

/* The path of that length which ends in the node `end`, or at `to_ns` if that is earlier. */
struct segment_list critical_path(const struct timing *timing, uint32_t end, int64_t to_ns,
                                  int64_t length_ns);
struct segment_list critical_path_recorded(const struct graph *graph);

enum path_kind {
    PATH_KERNEL,
    PATH_COPY,
    PATH_MEMSET,
    PATH_GRAPH,
    PATH_CALL,
    PATH_MPI,
    /* Host code, by what is best known of it. */
    PATH_LINE,
    PATH_FUNCTION,
    PATH_RANGE,
    PATH_HOST,
    PATH_PROFILER,
    PATH_GAP,
    PATH_UNEXPLAINED,
    PATH_KIND_COUNT
};

struct path_row {
    enum path_kind kind;
    const char *name, *short_name;
    int64_t ns;
    int64_t
        own_ns; /* of the same name in the span, on the path or not; UNKNOWN unless it is work */
    struct segment longest;
    int64_t event; /* of that; or 0 */
};

struct path_sum {
    ARRAY(struct path_row) rows; /* the most time first. They sum to `ns` */
    int64_t ns, unexplained_ns;
    struct map by_name; /* by name_key: the time of work and calls, and all that inside a range */
    struct interner text;
};

struct path_sum path_sum_of(const struct graph *graph, const struct segment_list *path,
                            struct names *names, size_t run, struct stacks *stacks);
void path_sum_free(struct path_sum *sum);
const char *path_kind_name(enum path_kind kind); /* "kernel" */

#endif
