/* Switches what is costly, CUPTI's tracing and the taking of stacks, off between capture windows.
 * The writing thread switches it on ahead of a planned window, and off some time after any. A
 * thread that opens a window switches it on by itself. */
#ifndef CAPTURE_INJECT_GATE_H
#define CAPTURE_INJECT_GATE_H

#include "importers/spool/windows.h"

enum tracing_state {
    TRACING_ON,
    TRACING_PAUSED,
    TRACING_OVER, /* no window can follow */
};

/* CUPTI's part. */
struct gate_client {
    void (*set_tracing)(enum tracing_state state);
    /* Whether a call or GPU work from before the time is still to be recorded. Writing thread. */
    bool (*is_busy)(int64_t until_ns);
};

/* Before the process's first record, and again in a forked child. */
void gate_reset(const struct spool_windows *windows);
/* It tells the client at once to trace, if the gate is open. False if another thread was stuck. */
bool gate_attach(const struct gate_client *client);
/* As the process ends, from when CUPTI is left as it is. */
void gate_detach(const struct spool_windows *windows);
bool gate_is_open(void);

/* Around a window of this process's own. The first is false if tracing could not be switched on. */
bool gate_hold(void);
void gate_release(void);

/* From the writing thread. Returns how soon it wants its next turn, in nanoseconds. */
int64_t gate_attend(const struct spool_windows *windows);
/* Whether a window had begun while CUPTI was switched off. From the writing thread. */
bool gate_was_late(void);

#endif
