#include "capture/perf_inbox.h"

#include "base/buffer.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    MOST_BYTES = 48 << 20, /* beyond it the rings fill up, and the kernel counts what it drops */
    FULL_PAUSE_MS = 20,
};

struct perf_inbox {
    struct perf_rings *rings;
    pthread_t thread;
    int news_fd, stop_fd;
    pthread_mutex_t lock;  /* over the rings and `records` */
    struct buffer records; /* each is a `struct heading` and a body */
};

struct heading {
    int cpu;
    struct perf_header header;
};

static void keep(void *context, int cpu, const struct perf_header *header,
                 const unsigned char *body) {
    struct heading heading = {cpu, *header};
    buffer_add(context, &heading, sizeof heading);
    buffer_add(context, body, header->size - sizeof *header);
}

static void *run(void *context) {
    struct perf_inbox *inbox = context;
    struct pollfd watched[] = {{inbox->stop_fd, POLLIN}, {perf_rings_fd(inbox->rings), POLLIN}};
    for (bool is_full = false; !watched[0].revents;) {
        poll(watched, is_full ? 1 : 2, is_full ? FULL_PAUSE_MS : -1);
        pthread_mutex_lock(&inbox->lock);
        is_full = inbox->records.size > MOST_BYTES;
        if (!is_full)
            perf_rings_drain(inbox->rings, keep, &inbox->records);
        pthread_mutex_unlock(&inbox->lock);
        eventfd_write(inbox->news_fd, 1);
    }
    return NULL;
}

static void free_inbox(struct perf_inbox *inbox) {
    if (inbox->news_fd >= 0)
        close(inbox->news_fd);
    if (inbox->stop_fd >= 0)
        close(inbox->stop_fd);
    buffer_free(&inbox->records);
    free(inbox);
}

struct perf_inbox *perf_inbox_start(struct perf_rings *rings) {
    struct perf_inbox *inbox = xmalloc(sizeof *inbox);
    *inbox = (struct perf_inbox){.rings = rings,
                                 .news_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                                 .stop_fd = eventfd(0, EFD_CLOEXEC),
                                 .lock = PTHREAD_MUTEX_INITIALIZER};
    int cause = inbox->news_fd < 0 || inbox->stop_fd < 0
                    ? errno
                    : pthread_create(&inbox->thread, NULL, run, inbox);
    if (cause == 0)
        return inbox;
    free_inbox(inbox);
    errno = cause;
    return NULL;
}

int perf_inbox_fd(const struct perf_inbox *inbox) {
    return inbox->news_fd;
}

void perf_inbox_take(struct perf_inbox *inbox, perf_record_fn *take, void *context) {
    eventfd_read(inbox->news_fd, &(eventfd_t){0});
    pthread_mutex_lock(&inbox->lock);
    struct heading heading;
    for (size_t at = 0; at < inbox->records.size;
         at += sizeof heading + heading.header.size - sizeof heading.header) {
        memcpy(&heading, inbox->records.data + at, sizeof heading);
        take(context, heading.cpu, &heading.header,
             (const unsigned char *)inbox->records.data + at + sizeof heading);
    }
    buffer_free(&inbox->records);
    perf_rings_drain(inbox->rings, take, context);
    pthread_mutex_unlock(&inbox->lock);
}

void perf_inbox_stop(struct perf_inbox *inbox) {
    eventfd_write(inbox->stop_fd, 1);
    pthread_join(inbox->thread, NULL);
    free_inbox(inbox);
}
