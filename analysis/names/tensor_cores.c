#include "analysis/names/tensor_cores.h"

#include "analysis/names/spelling.h"

#include <string.h>

/* Whole names, as a user's own `sgemm_tiled` has no setting that would bring in tensor cores. */
#define PLAIN_KERNELS                                                                              \
    "maxwell_sgemm_* volta_sgemm_* ampere_sgemm_* sgemm_largek_* *maxwell_scudnn_* "               \
    "*volta_scudnn_* *ampere_scudnn_* sm*_xmma_*_f32f32_f32f32_f32_*_ffma*"
/* These have their type as the first template argument. */
#define PLAIN_TEMPLATES "??plicit_convolve*_sgemm wgrad_alg?_engine* dgrad_engine dgrad2d_alg1*"

bool kernel_misses_tensor_cores(const char *name) {
    if (!strstr(name, "sgemm") && !strstr(name, "scudnn") && !strstr(name, "_ffma") &&
        !strstr(name, "grad"))
        return false;
    struct name_parts parts = spelling_split(name);
    if (span_matches(parts.base, PLAIN_TEMPLATES))
        return span_matches(parts.arguments, "<float,*");
    /* CUTLASS wraps the name in a launcher, and puts any other type before the tile. */
    const char *simt = strstr(name, "_simt_sgemm_");
    if (simt && strstr(name, "cutlass"))
        return !span_matches(span_of(simt), "_simt_sgemm_f16* _simt_sgemm_bf16*");
    return span_matches(parts.base, PLAIN_KERNELS);
}

bool kernel_uses_tf32(const char *name) {
    return strstr(name, "tf32") || strstr(name, "tfloat32") ||
           (strstr(name, "tensorop_s1688gemm") && !strstr(name, "f16"));
}
