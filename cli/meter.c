#include "cli/meter.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum {
    FIRST_DRAW_NS = 500000000,
    REDRAW_NS = 200000000,
    SECONDS_TO_STOP = 2
};

static volatile sig_atomic_t stop_signal;

static void die_of_stop_signal(int alarm_signal) {
    (void)alarm_signal;
    signal(stop_signal, SIG_DFL);
    raise(stop_signal);
}

static void ask_to_stop(int number) {
    stop_signal = number;
    signal(SIGALRM, die_of_stop_signal);
    alarm(SECONDS_TO_STOP);
}

static bool update(void *context, const char *stage, int64_t done, int64_t total) {
    struct meter *meter = context;
    if (meter->on_terminal && monotonic_ns() >= meter->next_draw_ns) {
        meter->next_draw_ns = monotonic_ns() + REDRAW_NS;
        meter->showing = true;
        if (total > 0 && done <= total)
            fprintf(stderr, "\rcuview: %s, %.0f%%\033[K", stage,
                    100.0 * (double)done / (double)total);
        else
            fprintf(stderr, "\rcuview: %s...\033[K", stage);
    }
    return !stop_signal;
}

/* A signal that nohup or a shell set to be ignored stays so. */
static void catch_signal(int number) {
    struct sigaction action = {.sa_handler = ask_to_stop, .sa_flags = SA_RESETHAND | SA_RESTART},
                     old;
    if (sigaction(number, NULL, &old) == 0 && old.sa_handler != SIG_IGN)
        sigaction(number, &action, NULL);
}

void meter_start(struct meter *meter, bool catch_signals) {
    *meter = (struct meter){.progress = {update, meter},
                            .on_terminal = isatty(STDERR_FILENO),
                            .next_draw_ns = monotonic_ns() + FIRST_DRAW_NS};
    if (!catch_signals)
        return;
    catch_signal(SIGINT);
    catch_signal(SIGTERM);
    catch_signal(SIGHUP);
    signal(SIGXFSZ, SIG_IGN); /* a file-size limit then fails the write, which gets a message */
}

void meter_erase(struct meter *meter) {
    if (meter->showing)
        fputs("\r\033[K", stderr);
    meter->showing = false;
    meter->next_draw_ns = monotonic_ns() + FIRST_DRAW_NS;
}

void meter_end(struct meter *meter) {
    meter_erase(meter);
    if (stop_signal)
        die_of_stop_signal(0);
}
