/* Hooks the ways out of a process, so that its last records are written. */
#include "capture/inject/exits.h"

#include "capture/inject/modules.h"
#include "capture/inject/session.h"

#include <stdlib.h>
#include <unistd.h>

/* After the program's exit handlers and static destructors, which may still close ranges. */
__attribute__((destructor)) static void end_at_exit(void) {
    session_end(ENDING_EXIT);
}

static void end_without_handlers(int status) {
    session_end(ENDING_NO_HANDLERS);
    _exit(status);
}

static void redirect_exit(const struct import *import, void *unused) {
    (void)unused;
    /* If the symbol has a value, the module's stub is the address of _exit in every module, this
     * one included, and redirecting it would loop. */
    if (!import->symbol->st_value &&
        (strcmp(import->name, "_exit") == 0 || strcmp(import->name, "_Exit") == 0))
        import_redirect(import, (uintptr_t)end_without_handlers);
}

/* Python's forked workers and MPI_Abort leave by _exit, which runs no handlers. Preloading another
 * _exit would upset sanitizers, so the callers' import slots are redirected. */
static void redirect_exits(void) {
    struct modules modules = modules_list(&(unsigned long long){0});
    for (size_t i = 0; i < modules.count; i++) {
        const char *path = modules.items[i].path;
        if (i == 0 || strstr(path, "/libpython") || strstr(path, "/libmpi") ||
            strstr(path, "/libopen-"))
            module_visit_imports(&modules.items[i], redirect_exit, NULL);
    }
    free(modules.items);
}

static void end_by_signal(int number) {
    /* A handler that replaced this one may call it as "the previous one", and mean to go on. */
    struct sigaction action;
    if (sigaction(number, NULL, &action) != 0 || action.sa_handler != end_by_signal)
        return;
    session_end(ENDING_SIGNAL);
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static void catch_fatal_signals(void) {
    static const int fatal[] = {SIGHUP, SIGINT,  SIGQUIT, SIGILL,  SIGABRT, SIGBUS,
                                SIGFPE, SIGSEGV, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
    for (size_t i = 0; i < COUNT_OF(fatal); i++) {
        struct sigaction action;
        if (sigaction(fatal[i], NULL, &action) != 0 || action.sa_handler != SIG_DFL)
            continue;
        action = (struct sigaction){.sa_handler = end_by_signal, .sa_flags = SA_ONSTACK};
        sigaction(fatal[i], &action, NULL);
    }
}

void exits_watch(void) {
    redirect_exits();
    if (session_wants(CAPTURE_CATCH_SIGNALS))
        catch_fatal_signals();
}
