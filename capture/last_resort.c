#include "capture/last_resort.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    RESERVE_BYTES = 8 << 20, /* never touched; given back for the threads that go on */
    PAUSE_MS = 20,
};

struct last_resort {
    struct child *child;
    pthread_t attendant;
    char *line;
    void *_Atomic reserve;
    int wait_status;
    atomic_bool has_ended, is_ending;
};

static void await_end(struct last_resort *resort) {
    bool attends = pthread_equal(pthread_self(), resort->attendant);
    while (!resort->has_ended) {
        poll(NULL, 0, PAUSE_MS);
        if (attends && !resort->child->has_ended)
            child_attend(resort->child);
        if (attends && resort->child->has_ended)
            last_resort_note_end(resort, resort->child->wait_status);
    }
}

static void give_up(void *context) {
    struct last_resort *resort = context;
    free(atomic_exchange(&resort->reserve, NULL));
    await_end(resort);
    while (atomic_exchange(&resort->is_ending, true)) /* another thread is about to exit */
        pause();
    (void)fputs(resort->line, stderr);
    _exit(child_mimic(resort->wait_status));
}

struct last_resort *last_resort_arm(struct child *child, const char *line) {
    struct last_resort *resort = xmalloc(sizeof *resort);
    *resort = (struct last_resort){child, pthread_self(), xstrdup(line), malloc(RESERVE_BYTES)};
    alloc_on_failure(give_up, resort);
    return resort;
}

void last_resort_note_end(struct last_resort *resort, int wait_status) {
    resort->wait_status = wait_status;
    resort->has_ended = true;
}

void last_resort_hush(struct last_resort *resort) {
    *resort->line = '\0';
}

void last_resort_disarm(struct last_resort *resort) {
    if (!resort)
        return;
    alloc_on_failure(NULL, NULL);
    free(resort->reserve);
    free(resort->line);
    free(resort);
}
