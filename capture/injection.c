/* Finds the injected library, and lists the variables that make a program load it. */
#include "capture/injection.h"

#include "base/file.h"
#include "base/text.h"
#include "config.h"

#include <unistd.h>

char *injection_library(void) {
    /* In the build tree, installed, and installed with another libdir than it was built for. */
    static const char *const places[] = {"capture", INJECTION_FOLDER, "../lib/cuview",
                                         "../lib64/cuview", "."};
    char *program = realpath("/proc/self/exe", NULL);
    if (!program)
        return NULL;
    char *folder = path_folder(program);
    char *library = NULL;
    for (size_t i = 0; i < COUNT_OF(places) && !library; i++) {
        char *path = xasprintf("%s/%s/" INJECTION_LIBRARY, folder, places[i]);
        library = realpath(path, NULL);
        free(path);
    }
    free(folder);
    free(program);
    return library;
}

char *injection_preload(const char *library, const char **problem) {
    char *folder = path_folder(library);
    char *path = xasprintf("%s/" PRELOAD_LIBRARY, folder);
    free(folder);
    if (access(path, R_OK) != 0)
        *problem = PRELOAD_LIBRARY " is missing; install cuview again";
    else if (strpbrk(path, " :$"))
        *problem = "LD_PRELOAD cannot name a folder with a space, a colon or a dollar sign; "
                   "install cuview in another";
    else
        return path;
    free(path);
    return NULL;
}

const char *injection_rival(const char *variable) {
    const char *value = getenv(variable);
    return value && *value && !text_ends_with(value, INJECTION_LIBRARY) ? value : NULL;
}

bool injection_machine_has_driver(void) {
    return access("/proc/driver/nvidia", F_OK) == 0 || access("/dev/nvidiactl", F_OK) == 0 ||
           access("/dev/dxg", F_OK) == 0 || access("/dev/nvmap", F_OK) == 0;
}

static void set(struct injection *injection, const char *variable, const char *value) {
    array_push(&injection->variables, xasprintf("%s=%s", variable, value));
}

/* Takes over `text`. */
static void add_warning(struct injection *injection, enum spool_note_kind kind, char *text) {
    array_push(&injection->warnings, (struct injection_warning){kind, text});
}

/* Each variable holds one library, and a tool that set it first keeps it. */
static void claim(struct injection *injection, const char *variable, const char *library,
                  const char *what, enum spool_note_kind kind) {
    if (!injection_rival(variable))
        set(injection, variable, library);
    else
        add_warning(injection, kind,
                    xasprintf("no %s recorded: another profiler has set %s; run without it, or "
                              "unset that",
                              what, variable));
}

static void plan_loading(struct injection *injection, const char *library) {
    if (HAVE_CUPTI)
        claim(injection, "CUDA_INJECTION64_PATH", library, "GPU work was", SPOOL_GPU_NOT_TRACED);
    else
        add_warning(injection, SPOOL_GPU_NOT_TRACED,
                    xstrdup("no GPU work was recorded: this cuview was built without the CUPTI "
                            "headers; build it again with CUDA_HOME set"));
    if (HAVE_NVTX)
        claim(injection, "NVTX_INJECTION64_PATH", library, "NVTX ranges were", SPOOL_WARNING);
    else
        add_warning(injection, SPOOL_WARNING,
                    xstrdup("no NVTX ranges were recorded: this cuview was built without the NVTX "
                            "headers; build it again with CUDA_HOME set"));
    const char *others = injection_rival("ACC_PROFLIB"); /* this one holds a list */
    array_push(&injection->variables,
               xasprintf("ACC_PROFLIB=%s%s%s", others ? others : "", others ? ";" : "", library));
}

/* Adds to a list of words that are parted by colons. */
static void append(struct injection *injection, const char *variable, const char *word) {
    const char *others = getenv(variable);
    bool has_others = others && *others;
    array_push(&injection->variables, xasprintf("%s=%s%s%s", variable, has_others ? others : "",
                                                has_others ? ":" : "", word));
}

static void plan_mpi(struct injection *injection, const char *library) {
    const char *problem = NULL;
    char *preload = injection_preload(library, &problem);
    if (!preload) {
        add_warning(injection, SPOOL_INFO, xasprintf("MPI calls were not recorded: %s", problem));
        return;
    }
    append(injection, "LD_PRELOAD", preload);
    /* AddressSanitizer ends a program in which any library comes before its own, lest that one
     * replace malloc. This one does not. */
    append(injection, "ASAN_OPTIONS", "verify_asan_link_order=0");
    free(preload);
}

void injection_plan(struct injection *injection, const char *spool,
                    const struct injection_options *options) {
    *injection = (struct injection){0};
    char *library = injection_library();
    if (library)
        plan_loading(injection, library);
    else
        add_warning(injection, SPOOL_GPU_NOT_TRACED,
                    xstrdup("only CPU data was recorded: " INJECTION_LIBRARY " is missing; keep "
                            "cuview's bin and lib folders together"));
    if (library && (options->flags & CAPTURE_MPI))
        plan_mpi(injection, library);
    free(library);
    set(injection, SETTING_SPOOL, spool);
    array_push(&injection->variables, xasprintf(SETTING_FLAGS "=%lld", (long long)options->flags));
    if (options->range)
        set(injection, SETTING_RANGE, options->range);
    if (options->cupti) {
        char *absolute = realpath(options->cupti, NULL);
        set(injection, SETTING_CUPTI, absolute ? absolute : options->cupti);
        free(absolute);
    }
    array_push(&injection->variables, NULL);
}

void injection_free(struct injection *injection) {
    array_for_each (variable, &injection->variables)
        free(*variable);
    array_for_each (warning, &injection->warnings)
        free(warning->text);
    array_free(&injection->variables);
    array_free(&injection->warnings);
}
