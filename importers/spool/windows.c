/* Turns the edges in a spool's windows file into windows. The injected library has this file too,
 * so it uses libc alone. */
#include "importers/spool/windows.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static void open_window(struct spool_windows *windows, int64_t time_ns) {
    if (windows->count > 0 && windows->items[windows->count - 1].to_ns >= time_ns) {
        windows->items[windows->count - 1].to_ns = INT64_MAX;
        return;
    }
    if (windows->count == windows->capacity) {
        size_t capacity = 2 * windows->capacity + 16;
        struct spool_window *items = realloc(windows->items, capacity * sizeof *items);
        if (!items)
            return;
        windows->items = items;
        windows->capacity = capacity;
    }
    windows->items[windows->count++] = (struct spool_window){time_ns, INT64_MAX};
}

static void add_edge(struct spool_windows *windows, int64_t edge) {
    if (edge == SPOOL_LAST_EDGE) {
        windows->no_more = true;
    } else if (edge > 0) {
        if (windows->depth++ == 0)
            open_window(windows, edge);
    } else if (edge != INT64_MIN && windows->depth > 0 && --windows->depth == 0 && windows->count) {
        struct spool_window *last = &windows->items[windows->count - 1];
        last->to_ns = -edge > last->from_ns ? -edge : last->from_ns;
    }
}

void spool_windows_update(struct spool_windows *windows, const char *path) {
    int fd = windows->no_more ? -1 : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return;
    windows->wanted = true;
    int64_t edges[512];
    ssize_t size = 0;
    while (!windows->no_more &&
           (size = pread(fd, edges, sizeof edges, windows->bytes_read)) >= (ssize_t)sizeof *edges) {
        for (size_t i = 0; i < (size_t)size / sizeof *edges; i++) {
            add_edge(windows, edges[i]);
            windows->bytes_read += (int64_t)sizeof *edges;
        }
    }
    close(fd);
}

bool spool_append(const char *path, const void *bytes, size_t size) {
    int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (fd < 0)
        return false;
    /* Writing past the limit on file size would kill the program with SIGXFSZ. */
    struct rlimit limit;
    bool fits = getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
                (rlim_t)lseek(fd, 0, SEEK_END) + size <= limit.rlim_cur;
    bool written = fits && write(fd, bytes, size) == (ssize_t)size;
    return close(fd) == 0 && written;
}

bool spool_windows_append(const char *path, int64_t edge) {
    return spool_append(path, &edge, sizeof edge);
}

size_t spool_windows_find(const struct spool_windows *windows, int64_t time_ns) {
    size_t low = 0;
    size_t high = windows->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (windows->items[middle].to_ns < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool spool_windows_touch(const struct spool_windows *windows, int64_t from_ns, int64_t to_ns) {
    if (!windows->wanted)
        return true;
    size_t index = spool_windows_find(windows, from_ns);
    return index < windows->count && windows->items[index].from_ns <= to_ns;
}

bool spool_windows_hold(const struct spool_windows *windows, int64_t time_ns) {
    return spool_windows_touch(windows, time_ns, time_ns);
}

bool spool_windows_are_past(const struct spool_windows *windows, int64_t time_ns) {
    return windows->no_more && spool_windows_find(windows, time_ns) == windows->count;
}
