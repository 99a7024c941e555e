/* Reads and appends the edges of a spool's capture windows. The injected library uses it too. */
#ifndef IMPORTERS_SPOOL_WINDOWS_H
#define IMPORTERS_SPOOL_WINDOWS_H

#include "importers/spool/format.h"

enum {
    /* How long before a planned window tracing is switched on. A process looks twice in it. */
    SPOOL_WINDOW_LEAD_NS = 500000000
};

struct spool_window {
    int64_t from_ns, to_ns; /* `to_ns` is INT64_MAX while it is open */
};

struct spool_windows {
    bool wanted; /* false: the whole run counts */
    bool no_more;
    struct spool_window *items; /* in order, and apart */
    size_t count, capacity;
    int64_t depth;
    int64_t bytes_read;
};

/* Reads any new edges from the file at `path`. Free `items` when done. */
void spool_windows_update(struct spool_windows *windows, const char *path);
bool spool_windows_append(const char *path, int64_t edge);
/* Adds a few bytes, in one piece, to any file that is there. */
bool spool_append(const char *path, const void *bytes, size_t size);
/* The index of the first window that ends at or after the time; `count` if there is none. */
size_t spool_windows_find(const struct spool_windows *windows, int64_t time_ns);
bool spool_windows_hold(const struct spool_windows *windows, int64_t time_ns);
/* Whether a window has a moment in common with the stretch. */
bool spool_windows_touch(const struct spool_windows *windows, int64_t from_ns, int64_t to_ns);
bool spool_windows_are_past(const struct spool_windows *windows, int64_t time_ns);

#endif
