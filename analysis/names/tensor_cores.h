/* Tells from its name how a library's matrix product or convolution treats single precision. */
#ifndef ANALYSIS_NAMES_TENSOR_CORES_H
#define ANALYSIS_NAMES_TENSOR_CORES_H

#include <stdbool.h>

/* Whether it is one of cuBLAS, cuDNN or CUTLASS that works in single precision without tensor
 * cores. The name does not say whether the GPU has any for that. Most names cost one quick look. */
bool kernel_misses_tensor_cores(const char *name);
/* Whether it rounds single precision to TF32, for the tensor cores. As quick. */
bool kernel_uses_tf32(const char *name);

#endif
