#include "analysis/names/classes.h"

#include "analysis/names/kernel_classes.h"
#include "analysis/names/spelling.h"
#include "base/file.h"
#include "base/text.h"

#include <string.h>

enum overhead_class overhead_class_of(const char *name) {
    if (strcasestr(name, "command buffer full"))
        return OVERHEAD_BACK_PRESSURE;
    bool is_setup = strcasestr(name, "module loading") || strcasestr(name, "function loading") ||
                    strcasestr(name, "driver compiler") || strstr(name, "JIT");
    return is_setup ? OVERHEAD_SETUP : OVERHEAD_PROFILER;
}

enum call_class call_class_of(const char *name) {
    static const char *const launches[] = {"Launch",    "GraphLaunch",     "ModuleLaunch",
                                           "ExtLaunch", "ExtModuleLaunch", NULL};
    static const char *const allocations[] = {"Malloc",
                                              "Free",
                                              "HostAlloc",
                                              "HostMalloc",
                                              "MemAlloc",
                                              "MemFree",
                                              "MemHostAlloc",
                                              "HostRegister",
                                              "HostUnregister",
                                              "MemHostRegister",
                                              "MemHostUnregister",
                                              "MemCreate",
                                              "MemMap",
                                              "MemSetAccess",
                                              "MemUnmap",
                                              "MemRelease",
                                              "MemAddress",
                                              "ArrayCreate",
                                              "Array3DCreate",
                                              "ArrayDestroy",
                                              NULL};
    static const char *const contexts[] = {"Init", "CtxCreate", "DevicePrimaryCtxRetain", NULL};
    static const char *const modules[] = {"ModuleLoad", "LibraryLoad", "Link", "FuncLoad", NULL};

    if (*name == '[') /* what the driver did inside a call */
        return overhead_class_of(name) == OVERHEAD_SETUP ? CALL_MODULE : CALL_OTHER;
    static const char *const vendors[] = {"cuda", "cu", "hip"};
    size_t vendor = 0;
    while (vendor < COUNT_OF(vendors) && !text_starts_with(name, vendors[vendor]))
        vendor++;
    if (vendor == COUNT_OF(vendors))
        return CALL_OTHER;
    name += strlen(vendors[vendor]);

    bool is_async = strstr(name, "Async") || strstr(name, "FromPool");
    if (text_starts_with_any(name, launches))
        return CALL_LAUNCH;
    if (text_starts_with(name, "Memcpy"))
        return is_async || strstr(name, "Peer") ? CALL_ASYNC_COPY : CALL_BLOCKING_COPY;
    if (text_starts_with(name, "Memset"))
        return is_async ? CALL_OTHER : CALL_ASYNC_COPY;
    if (strstr(name, "Synchronize"))
        return CALL_WAIT;
    if (text_starts_with_any(name, allocations))
        return is_async ? CALL_OTHER : CALL_ALLOCATION;
    if (text_starts_with_any(name, contexts))
        return CALL_CONTEXT;
    return text_starts_with_any(name, modules) ? CALL_MODULE : CALL_OTHER;
}

bool call_frees(const char *name) {
    return call_class_of(name) == CALL_ALLOCATION &&
           span_matches(span_of(name), "*Free* *Unregister* *Unmap* *Destroy*");
}

/* By the libraries of the common MPIs and of their transports, or by the name where MPI is linked
 * into the program. */
static bool is_mpi_function(const struct event_type *sample) {
    const char *module = sample->domain ? sample->domain : "";
    return span_matches(
               span_of(path_name(module)),
               "libmpi.* libmpi_* libmpich* libmpifort* libopen-pal* libopen-rte* mca_*.so "
               "libucp.* libuct* libucs.* libucc* libhcoll* libfabric* libpsm*") ||
           span_matches(span_of(sample->name), "MPI_* PMPI_* MPID* MPIR_* ompi_* opal_*");
}

bool type_is_communication(const struct event_type *type) {
    if (type->kind == EVENT_KERNEL)
        return kernel_communicates(type->name);
    if (type->kind == EVENT_SAMPLE)
        return is_mpi_function(type);
    return type->kind == EVENT_RANGE &&
           (type->style == RANGE_MPI || text_equal(type->domain, "MPI"));
}
