/* Tells from one name or frame what a program is written with, and so which advice it can follow.
 */
#ifndef ANALYSIS_NAMES_FRAMEWORKS_H
#define ANALYSIS_NAMES_FRAMEWORKS_H

#include "trace/model.h"

enum framework {
    FRAMEWORK_CUDA, /* plain CUDA, or nothing tells */
    FRAMEWORK_PYTORCH,
    FRAMEWORK_JAX,
    FRAMEWORK_TENSORFLOW, /* known only so that XLA's kernels are not taken for JAX */
    FRAMEWORK_CUPY,
    FRAMEWORK_NUMBA,
    FRAMEWORK_OPENACC,
    FRAMEWORK_OPENMP,
    FRAMEWORK_COUNT
};

/* Of a kernel or a range. It takes about a microsecond. Two answers need a second look: XLA's
 * kernels give JAX, and those that CUDA Fortran makes of loops give OpenACC. */
enum framework framework_of_type(const struct event_type *type);
enum framework framework_of_frame(const struct frame *frame);
/* Whether it calls only CUDA's driver, so that a call of the runtime is other code's. */
bool framework_calls_driver(enum framework framework);

/* Whether torch.compile wrote the kernel. */
bool kernel_is_from_inductor(const char *name);
/* Whether it is PyTorch's DataLoader that hands out a batch. */
bool range_is_data_loader(const char *name);
bool frame_is_data_loader(const struct frame *frame);

#endif
