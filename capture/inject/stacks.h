/* Takes the stack of a CUDA or MPI call, and looks at where a Python thread is between calls. */
#ifndef CAPTURE_INJECT_STACKS_H
#define CAPTURE_INJECT_STACKS_H

#include <stdbool.h>
#include <stdint.h>

struct call_site {
    int64_t stack;    /* its id in the spool; 0 for none */
    uintptr_t python; /* the thread's state, if the stack is of its own Python code; else 0 */
};

/* Call it before tracing begins. */
void stacks_prepare(void);
struct call_site stacks_of_call(void);
/* From the one thread that watches the others. 0 if that thread's frames could not be read. */
int64_t stacks_look_at(uintptr_t python);

#endif
