/* How `cuview record` tells the injected library what to do. */
#ifndef CAPTURE_INJECT_SETTINGS_H
#define CAPTURE_INJECT_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

#define SETTING_SPOOL "CUVIEW_SPOOL" /* the folder's absolute path */
#define SETTING_FLAGS "CUVIEW_CAPTURE"
#define SETTING_RANGE "CUVIEW_CAPTURE_RANGE"
#define SETTING_CUPTI "CUVIEW_CUPTI" /* a file or its folder; users may set this one too */
/* Only users set this one. 1 leaves CUPTI on between windows. */
#define SETTING_KEEP_TRACING "CUVIEW_KEEP_TRACING"

#define INJECTION_LIBRARY "libcuview-inject.so"
#define PRELOAD_LIBRARY "libcuview-preload.so" /* beside it */

/* The first lies beside the injected library in the tarball. */
#define PACKAGED_LIBUNWIND "libcuview-unwind.so"
#define SYSTEM_LIBUNWIND "libunwind.so.8"

enum capture_flag {
    CAPTURE_ALL_CALLS = 1 << 0,
    CAPTURE_ALLOCATIONS = 1 << 1,
    CAPTURE_UNIFIED_MEMORY = 1 << 2,
    CAPTURE_WHOLE_GRAPHS = 1 << 3,
    CAPTURE_PROFILER_API = 1 << 4,
    CAPTURE_CATCH_SIGNALS = 1 << 5,
    CAPTURE_STACKS = 1 << 6,
    CAPTURE_NATIVE_STACKS = 1 << 7, /* inside Python frames too */
    CAPTURE_SAMPLES = 1 << 8,
    CAPTURE_MPI = 1 << 9,
    CAPTURE_WINDOWS = 1 << 10, /* only part of the run is wanted */
};

/* The value of a variable that holds a number from 0 up, or INT64_MIN. */
int64_t setting_number(const char *variable);

/* What the library exports for `cuview doctor`. It loads CUPTI, and with `start` also tries to
 * trace, so call it in a process of its own. The text is CUPTI's path, or what went wrong. */
#define PROBE_SYMBOL "cuview_probe_cupti"
typedef bool cupti_probe_fn(bool start, const char **text);

/* What it exports for the preloaded library: hooks MPI in the modules that are new since the last
 * call. One thread at a time. */
#define MPI_ATTACH_SYMBOL "cuview_attach_mpi"
typedef void mpi_attach_fn(void);
/* An MPI defines it. Profiling tools and libraries of stubs do not. */
#define MPI_LIBRARY_SYMBOL "PMPI_Comm_test_inter"

#endif
