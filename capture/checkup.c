/* Tries each thing that recording needs, for `cuview doctor`. */
#include "capture/checkup.h"

#include "base/buffer.h"
#include "base/file.h"
#include "capture/inject/settings.h"
#include "capture/injection.h"
#include "capture/perf.h"
#include "config.h"

#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TRIAL_PATIENCE_MS = 60000,
    SAMPLE_PERIOD_NS = 1000000
};

void checkup_add(struct checkup *checkup, const char *topic, bool is_fine, const char *format,
                 ...) {
    va_list arguments;
    va_start(arguments, format);
    array_push(&checkup->checks, (struct check){topic, is_fine, xvasprintf(format, arguments)});
    va_end(arguments);
}

typedef bool trial_fn(const char *library, struct buffer *text);

static void read_answer(int fd, struct buffer *text) {
    struct pollfd answer = {fd, POLLIN, 0};
    char bytes[512];
    ssize_t size = 0;
    while (poll(&answer, 1, TRIAL_PATIENCE_MS) > 0 && (size = read(fd, bytes, sizeof bytes)) > 0)
        buffer_add(text, bytes, (size_t)size);
}

/* In a process of its own, as a mismatched driver or CUPTI may crash or hang. */
static bool try_apart(struct checkup *checkup, const char *topic, trial_fn *trial,
                      const char *library) {
    int ends[2];
    pid_t pid = pipe(ends) == 0 ? fork() : -1;
    if (pid < 0) {
        checkup_add(checkup, topic, false, "could not be tried: %s", strerror(errno));
        return false;
    }
    struct buffer text = {0};
    if (pid == 0) {
        struct buffer found = {0};
        bool is_fine = trial(library, &found);
        buffer_printf(&text, "%c%s", is_fine ? '+' : '-', buffer_text(&found));
        _exit(write(ends[1], text.data, text.size) < 0);
    }
    close(ends[1]);
    read_answer(ends[0], &text);
    close(ends[0]);
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
    bool is_fine = *buffer_text(&text) == '+';
    checkup_add(checkup, topic, is_fine, "%s",
                text.size ? text.data + 1
                          : "crashed or hung when tried; check that the driver and the CUDA "
                            "toolkit belong together");
    buffer_free(&text);
    return is_fine;
}

static bool try_driver(const char *library, struct buffer *text) {
    (void)library;
    unsetenv("CUDA_INJECTION64_PATH");
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    int (*init)(unsigned) = NULL;
    int (*get_version)(int *) = NULL;
    int (*get_count)(int *) = NULL;
    int (*get_name)(char *, int, int) = NULL;
    if (!driver || !(*(void **)&init = dlsym(driver, "cuInit")) ||
        !(*(void **)&get_version = dlsym(driver, "cuDriverGetVersion")) ||
        !(*(void **)&get_count = dlsym(driver, "cuDeviceGetCount")) ||
        !(*(void **)&get_name = dlsym(driver, "cuDeviceGetName"))) {
        buffer_add_text(text, "no NVIDIA driver here, so only CPU data can be recorded; record "
                              "on a GPU node");
        return false;
    }
    int result = init(0);
    if (result != 0) {
        buffer_printf(text,
                      "the driver does not start (CUDA error %d); ask the scheduler for a GPU, "
                      "and check CUDA_VISIBLE_DEVICES and that LD_LIBRARY_PATH has no stubs folder",
                      result);
        return false;
    }
    int version = 0;
    int count = 0;
    char name[256] = "";
    get_version(&version);
    get_count(&count);
    get_name(name, sizeof name - 1, 0);
    buffer_printf(text, "%d x %s, driver for CUDA %d.%d", count, name, version / 1000,
                  version % 1000 / 10);
    return true;
}

static bool probe_cupti(const char *library, bool start, struct buffer *text) {
    void *injected = dlopen(library, RTLD_LAZY);
    cupti_probe_fn *probe = NULL;
    if (!injected || !(*(void **)&probe = dlsym(injected, PROBE_SYMBOL))) {
        buffer_printf(text, "%s; install cuview again", dlerror());
        return false;
    }
    const char *found = NULL;
    bool is_fine = probe(start, &found);
    buffer_add_text(text, found);
    if (is_fine)
        buffer_add_text(text, start ? " traces this GPU" : ", untried without a GPU");
    return is_fine;
}

static bool try_finding_cupti(const char *library, struct buffer *text) {
    return probe_cupti(library, false, text);
}

static bool try_tracing(const char *library, struct buffer *text) {
    unsetenv("CUDA_INJECTION64_PATH");
    dlopen("libcuda.so.1", RTLD_LAZY); /* its version narrows the search */
    return probe_cupti(library, true, text);
}

static void check_gpu(struct checkup *checkup, const char *library) {
    bool has_gpu = try_apart(checkup, "GPU", try_driver, library);
    const char *rival = injection_rival("CUDA_INJECTION64_PATH");
    if (!HAVE_CUPTI)
        checkup_add(checkup, "CUPTI", false,
                    "this cuview was built without its headers, so it records no GPU work; build "
                    "it again with CUDA_HOME set");
    else if (rival)
        checkup_add(checkup, "CUPTI", false,
                    "another profiler is in the way: CUDA_INJECTION64_PATH is %s; unset it", rival);
    else if (library)
        try_apart(checkup, "CUPTI", has_gpu ? try_tracing : try_finding_cupti, library);
}

static void check_nvtx(struct checkup *checkup) {
    const char *rival = injection_rival("NVTX_INJECTION64_PATH");
    if (!HAVE_NVTX)
        checkup_add(checkup, "NVTX", false,
                    "this cuview was built without its headers; build it again with CUDA_HOME set");
    else if (rival)
        checkup_add(checkup, "NVTX", false,
                    "another profiler is in the way: NVTX_INJECTION64_PATH is %s; unset it", rival);
    else
        checkup_add(checkup, "NVTX", true, "ranges and marks are recorded, with or without a GPU");
}

static void check_mpi(struct checkup *checkup, const char *library) {
    const char *problem = NULL;
    char *preload = injection_preload(library, &problem);
    checkup_add(checkup, "MPI", preload != NULL, "%s",
                preload ? "calls are recorded where MPI is a shared library" : problem);
    free(preload);
}

/* NULL if it works. The caller frees it. */
static char *perf_problem(int64_t period_ns) {
    struct perf *perf =
        perf_open(getpid(), (struct perf_options){period_ns, period_ns && HAVE_LIBDW, 1});
    char *problem = perf ? NULL : perf_explain(errno);
    perf_close(perf);
    return problem;
}

static void check_cpu(struct checkup *checkup) {
    char *problem = perf_problem(0);
    if (problem)
        checkup_add(checkup, "Threads", false, "approximate, by polling /proc: %s", problem);
    else
        checkup_add(checkup, "Threads", true, "exact, from perf context switches");
    free(problem);
    problem = perf_problem(SAMPLE_PERIOD_NS);
    if (problem)
        checkup_add(checkup, "Samples", false, "--sample does not work: %s", problem);
    else if (!HAVE_ELFUTILS)
        checkup_add(checkup, "Samples", false,
                    "--sample names only libraries; build cuview again with elfutils");
    else
        checkup_add(checkup, "Samples", true, "--sample names functions");
    free(problem);
}

static bool try_libunwind(const char *library, struct buffer *text) {
    char *folder = path_folder(library);
    char *packaged = xasprintf("%s/" PACKAGED_LIBUNWIND, folder);
    bool is_fine = dlopen(packaged, RTLD_NOW) || dlopen(SYSTEM_LIBUNWIND, RTLD_NOW);
    buffer_add_text(text, is_fine ? "calls get Python and native stacks"
                                  : "only Python's; install " SYSTEM_LIBUNWIND " for native ones");
    free(packaged);
    free(folder);
    return is_fine;
}

static void check_stacks(struct checkup *checkup, const char *library) {
    if (HAVE_LIBUNWIND)
        try_apart(checkup, "Stacks", try_libunwind, library);
    else
        checkup_add(checkup, "Stacks", false, "only Python's; build cuview again with libunwind");
    checkup_add(checkup, "Lines", HAVE_LIBDW, "%s",
                HAVE_LIBDW ? "native frames get their lines, in programs compiled with -g"
                           : "native frames have none; build cuview again with libdw");
}

void checkup_recording(struct checkup *checkup) {
    char *library = injection_library();
    checkup_add(checkup, "Recorder", library != NULL, "%s",
                library ? library
                        : INJECTION_LIBRARY " is missing, so only CPU data can be recorded; keep "
                                            "cuview's bin and lib folders together");
    check_gpu(checkup, library);
    if (library) {
        check_nvtx(checkup);
        check_mpi(checkup, library);
        check_stacks(checkup, library);
    }
    check_cpu(checkup);
    free(library);
}

void checkup_free(struct checkup *checkup) {
    array_for_each (check, &checkup->checks)
        free(check->text);
    array_free(&checkup->checks);
}
