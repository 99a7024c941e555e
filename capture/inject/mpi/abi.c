#include "capture/inject/mpi/abi.h"

#include "capture/inject/modules.h"
#include "capture/inject/session.h"

#include <fnmatch.h>
#include <stdlib.h>

struct mpi_abi abi;

/* MPICH and those that keep to its ABI: Intel MPI, Cray MPICH, MVAPICH. */
static const struct mpi_abi mpich = {
    .handle_bytes = 4,
    .status_bytes = 20,
    .source_offset = 8,
    .world = 0x44000000,
    .self = 0x44000001,
    .null_group = 0x04000000,
    .byte_type = 0x4c00010d,
    .status_ignore = 1,
    .in_place = (word)-1,
    .no_process = -1,
    .truncation_error = 14,
};

static const struct mpi_abi standard = {
    .handle_bytes = 8,
    .status_bytes = 32,
    .world = 0x101,
    .self = 0x102,
    .null_group = 0x100,
    .byte_type = 0x247,
    .in_place = 1,
    .no_process = -3,
    .truncation_error = 15,
};

/* Its handles are the addresses of variables, of which the program may hold the live copies. */
static struct mpi_abi open_mpi(const struct modules *modules) {
    return (struct mpi_abi){
        .handle_bytes = 8,
        .status_bytes = 24,
        .world = modules_first_definition(modules, "ompi_mpi_comm_world"),
        .self = modules_first_definition(modules, "ompi_mpi_comm_self"),
        .null_group = modules_first_definition(modules, "ompi_mpi_comm_null"),
        .byte_type = modules_first_definition(modules, "ompi_mpi_byte"),
        .in_place = 1,
        .no_process = -2,
        .truncation_error = 15,
    };
}

/* libmpi_abi.so.0 was a draft, with other constants. */
static bool choose(const struct modules *modules, const struct module *library) {
    if (strcmp(library->soname, "libmpi_abi.so.1") == 0)
        abi = standard;
    else if (module_definition(library, "ompi_mpi_comm_world"))
        abi = open_mpi(modules);
    else if (fnmatch("libmpi*.so.12", library->soname, 0) == 0)
        abi = mpich;
    return abi.byte_type != 0;
}

static bool find_function(const struct module *library, const char *name, void *function) {
    uintptr_t address = module_definition(library, name);
    memcpy(function, &address, sizeof address);
    return address != 0;
}

/* From the library itself, so that a site's tool does not see cuview's questions. */
static bool find_functions(const struct module *library) {
#define FIND(name) find_function(library, "PMPI_" #name, &abi.name)
    return FIND(Comm_rank) && FIND(Comm_size) && FIND(Comm_test_inter) && FIND(Comm_group) &&
           FIND(Group_translate_ranks) && FIND(Group_free) && FIND(Type_size_x) &&
           FIND(Get_elements_x) && FIND(Test_cancelled) && FIND(Error_class) && FIND(Initialized) &&
           FIND(Finalized);
}

bool abi_load(void) {
    struct modules modules = modules_list(&(unsigned long long){0});
    const struct module *library = NULL;
    for (size_t i = 0; i < modules.count && !library; i++)
        if (module_definition(&modules.items[i], MPI_LIBRARY_SYMBOL))
            library = &modules.items[i];
    bool is_known = library && choose(&modules, library) && find_functions(library);
    if (!is_known)
        session_note(SPOOL_WARNING,
                     "MPI calls have only their times, and cannot be matched across ranks: %s has "
                     "the ABI of neither Open MPI, MPICH nor MPI 5",
                     library && *library->soname ? library->soname : "the program's MPI");
    free(modules.items);
    return is_known;
}

int64_t abi_bytes(int64_t count, word type) {
    int64_t size = 0, bytes = 0;
    if (count != 0 && (abi.Type_size_x(type, &size) != 0 || size < 0))
        return NONE;
    return count < 0 || __builtin_mul_overflow(count, size, &bytes) ? NONE : bytes;
}

/* The receive's own type may have been freed by now, so the message is counted in MPI_BYTE. */
struct envelope abi_read_status(const void *status) {
    int fields[2];
    memcpy(fields, (const char *)status + abi.source_offset, sizeof fields);
    int64_t bytes = NONE;
    if (fields[0] < 0)
        return (struct envelope){NONE, NONE, NONE};
    if (abi.Get_elements_x(status, abi.byte_type, &bytes) != 0 || bytes < 0)
        bytes = NONE;
    return (struct envelope){fields[0], fields[1] < 0 ? NONE : fields[1], bytes};
}

bool abi_is_cancelled(const void *status) {
    int is_cancelled = 0;
    return abi.Test_cancelled(status, &is_cancelled) == 0 && is_cancelled;
}

bool abi_is_truncation(int result) {
    int error_class = 0;
    return abi.Error_class(result, &error_class) == 0 && error_class == abi.truncation_error;
}
