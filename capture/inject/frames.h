/* Gives stacks their ids, and describes each frame in the spool the first time that it is met. One
 * thread at a time. */
#ifndef CAPTURE_INJECT_FRAMES_H
#define CAPTURE_INJECT_FRAMES_H

#include "capture/inject/python.h"

/* A stack so far. A zeroed one is empty. */
struct chain {
    uint64_t hash;
    int64_t id;
};

enum python_use {
    PYTHON_OF_CALL,
    PYTHON_OF_LOOK,
    /* The same, but only as far as its functions are those that have led to a CUDA call. */
    PYTHON_OF_BRIEF_LOOK,
};

/* False if there is no memory for it. */
bool frames_open(void);
/* For when addresses have changed their meaning. Ids that were given out still hold. */
void frames_forget(void);
/* Each puts frames, given the innermost first, inside those of `outer`. */
struct chain frames_add_python(struct chain outer, struct python_stack *stack, enum python_use use);
struct chain frames_add_native(struct chain outer, void *const *addresses, size_t count);

#endif
