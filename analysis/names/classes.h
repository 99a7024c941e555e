/* Sorts calls, overhead and kernels into classes by their names. */
#ifndef ANALYSIS_NAMES_CLASSES_H
#define ANALYSIS_NAMES_CLASSES_H

#include "trace/model.h"

/* What a CUDA call does, by its name. */
enum call_class {
    CALL_OTHER,
    CALL_LAUNCH,
    CALL_ASYNC_COPY, /* or a plain memset. These two only as a rule: see blocking_copies.h */
    CALL_BLOCKING_COPY,
    CALL_WAIT,
    CALL_ALLOCATION, /* or freeing; not the stream-ordered kind */
    CALL_CONTEXT,    /* initialises CUDA or makes a context */
    CALL_MODULE,     /* loads code */
};

enum call_class call_class_of(const char *name);

/* Whether it is of CALL_ALLOCATION and gives memory back, for which it waits for the GPU. */
bool call_frees(const char *name);

static inline bool call_waits(enum call_class class) {
    return class == CALL_WAIT || class == CALL_BLOCKING_COPY;
}

/* What an EVENT_OVERHEAD really is: CUPTI reports more than the profiler's time that way. */
enum overhead_class {
    OVERHEAD_PROFILER,
    OVERHEAD_SETUP,
    OVERHEAD_BACK_PRESSURE
};

enum overhead_class overhead_class_of(const char *name);

static inline bool style_is_openacc(enum event_style style) {
    return style >= RANGE_ACC_COMPUTE && style <= RANGE_ACC_OTHER;
}

/* A kernel that exchanges data between ranks, an MPI call, or a sample inside MPI. For a kernel it
 * takes microseconds. */
bool type_is_communication(const struct event_type *type);

#endif
