/* The small library that `cuview record` preloads into every process. Once a process has loaded an
 * MPI, it loads the injected library, and tells it of each library that is loaded from then on.
 *
 * It defines no MPI function. So a program that looks for MPI, or for a function of a newer MPI,
 * finds what it would have found without cuview. */
#include "capture/inject/modules.h"
#include "capture/inject/settings.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct {
    atomic_bool is_ready; /* false while libc may not be, and while a look is under way */
    bool has_seen_mpi;
    unsigned long long loads;
    mpi_attach_fn *attach;
} preload;

static bool mpi_has_appeared(void) {
    struct modules modules = modules_list(&preload.loads);
    bool has = false;
    for (size_t i = modules.first_new; i < modules.count && !has; i++)
        has = module_definition(&modules.items[i], MPI_LIBRARY_SYMBOL) != 0;
    free(modules.items);
    return has;
}

static void load_injected_library(void) {
    Dl_info own = {0};
    const char *slash = dladdr(&preload, &own) ? strrchr(own.dli_fname, '/') : NULL;
    char *path = NULL;
    if (!slash ||
        asprintf(&path, "%.*s/" INJECTION_LIBRARY, (int)(slash - own.dli_fname), own.dli_fname) < 0)
        return;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    free(path);
    *(void **)&preload.attach = library ? dlsym(library, MPI_ATTACH_SYMBOL) : NULL;
    dlerror(); /* which would otherwise report a failure here to the program */
}

static void look_at_new_libraries(void) {
    if (!atomic_exchange(&preload.is_ready, false))
        return;
    int saved_errno = errno;
    if (!preload.has_seen_mpi && mpi_has_appeared()) {
        preload.has_seen_mpi = true;
        load_injected_library();
    }
    if (preload.attach)
        preload.attach();
    errno = saved_errno;
    atomic_store(&preload.is_ready, true);
}

__attribute__((constructor)) static void start(void) {
    atomic_store(&preload.is_ready, getenv(SETTING_SPOOL) != NULL);
    look_at_new_libraries();
}

/* The start-up code of every library calls this hook of gprof's, if anything defines it: after
 * relocation, before the constructors, and under the loader's lock. Wrapping dlopen instead would
 * change where it searches, as that depends on its caller. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
__attribute__((visibility("default"))) void __gmon_start__(void);

void __gmon_start__(void) {
    look_at_new_libraries();
}
/* NOLINTEND(bugprone-reserved-identifier) */
