/* One MPI call under way, and its arguments. */
#ifndef CAPTURE_INJECT_MPI_CALL_H
#define CAPTURE_INJECT_MPI_CALL_H

#include "capture/inject/mpi/abi.h"
#include "capture/inject/mpi/functions.h"
#include "importers/spool/format.h"

struct call {
    const struct mpi_function *function;
    word *arguments;
    struct group *group; /* NULL if it has none, or one that is not known */
    struct spool_record record;
    int result;
};

static inline bool call_has(const struct call *call, enum argument argument) {
    return call->function->places[argument] != 0;
}

static inline word call_word(const struct call *call, enum argument argument) {
    return call->arguments[call->function->places[argument] - 1];
}

static inline int call_int(const struct call *call, enum argument argument) {
    return (int)call_word(call, argument);
}

static inline void *call_pointer(const struct call *call, enum argument argument) {
    return (void *)call_word(call, argument); /* NOLINT(performance-no-int-to-ptr) */
}

/* A rank or a tag. In every ABI, wildcards and the other special values are negative. */
static inline int64_t call_number(const struct call *call, enum argument argument) {
    return call_has(call, argument) && call_int(call, argument) >= 0 ? call_int(call, argument)
                                                                     : NONE;
}

static inline bool call_ignores_statuses(const struct call *call) {
    return call_has(call, ARG_STATUSES) && call_word(call, ARG_STATUSES) == abi.status_ignore;
}

static inline void call_supply_statuses(struct call *call, void *statuses) {
    call->arguments[call->function->places[ARG_STATUSES] - 1] = (word)statuses;
}

#endif
