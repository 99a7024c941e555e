/* The progress line on stderr, and stopping cleanly on Ctrl-C. */
#ifndef CLI_METER_H
#define CLI_METER_H

#include "base/progress.h"

struct meter {
    struct progress progress;
    bool on_terminal, showing;
    int64_t next_draw_ns;
};

/* With `catch_signals`, the first SIGINT, SIGTERM or SIGHUP cancels the work at its next step, so
 * that it can clean up; a second one, or work that takes no step soon, ends the program. */
void meter_start(struct meter *meter, bool catch_signals);
void meter_erase(struct meter *meter);
/* If a signal cancelled the work, dies of it, so that a calling script stops too. */
void meter_end(struct meter *meter);

#endif
