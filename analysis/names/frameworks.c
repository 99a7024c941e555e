#include "analysis/names/frameworks.h"

#include "analysis/names/classes.h"
#include "analysis/names/spelling.h"
#include "base/file.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

#define INDUCTOR_KERNELS "triton_???_fused*"

/* Patterns for span_matches. GCC calls its kernels `main$_omp_fn$0` under both OpenACC and OpenMP,
 * so only their ranges and frames tell. */
static const struct marks {
    const char *namespaces; /* a kernel's outermost */
    const char *kernels;    /* outside any namespace */
    const char *ranges;
    const char *packages;  /* of Python frames */
    const char *functions; /* of native frames */
} marks[FRAMEWORK_COUNT] = {
    [FRAMEWORK_CUDA] = {"", "", "", "", ""},
    [FRAMEWORK_PYTORCH] = {"at at_cuda_detail c10 c10d pytorch_flash", INDUCTOR_KERNELS,
                           "aten::* autograd::*", "torch", ""},
    [FRAMEWORK_JAX] =
        {"xla stream_executor",
         "loop_*_fusion loop_*_fusion_* input_*_fusion input_*_fusion_* gemm_fusion_*",
         "XlaModule:#hlo_module=jit_* PjitFunction(*", "jax jaxlib", ""},
    [FRAMEWORK_TENSORFLOW] = {"tensorflow", "*_GPU_DT_*", "EagerExecute* TFE_*", "tensorflow", ""},
    [FRAMEWORK_CUPY] = {"", "cupy_* cupyx_*", "", "cupy cupyx", ""},
    [FRAMEWORK_NUMBA] = {"cudapy", "_ZN6cudapy*", "", "numba numba_cuda", ""},
    [FRAMEWORK_OPENACC] = {"", "__pgi_uacc_*", "", "", "GOACC_*"},
    [FRAMEWORK_OPENMP] = {"", "__omp_offloading_* nvkernel_*_F*L*", "", "",
                          "GOMP_target* __tgt_target*"},
};

/* NVIDIA's compilers name a loop by its function and line: `solve_42_gpu`, `solve_42_gpu__red`. */
static bool is_named_for_its_line(struct span base) {
    if (!span_matches(base, "*_gpu *_gpu__red"))
        return false;
    const char *end = base.end - strlen(base.end[-1] == 'u' ? "_gpu" : "_gpu__red");
    const char *digits = end;
    while (digits > base.start && isdigit((unsigned char)digits[-1]))
        digits--;
    return digits < end && digits > base.start && digits[-1] == '_';
}

static enum framework framework_of_kernel(const char *name) {
    struct name_parts parts = spelling_split(name);
    struct span scope = parts.scope;
    struct span outermost = spelling_next_word(&scope);
    for (enum framework framework = 0; framework < FRAMEWORK_COUNT; framework++)
        if (span_size(outermost) ? span_matches(outermost, marks[framework].namespaces)
                                 : span_matches(parts.base, marks[framework].kernels))
            return framework;
    return is_named_for_its_line(parts.base) ? FRAMEWORK_OPENACC : FRAMEWORK_CUDA;
}

enum framework framework_of_type(const struct event_type *type) {
    if (type->kind == EVENT_KERNEL)
        return framework_of_kernel(type->name);
    if (type->kind != EVENT_RANGE)
        return FRAMEWORK_CUDA;
    if (style_is_openacc(type->style))
        return FRAMEWORK_OPENACC;
    struct span name = span_of(type->name);
    for (enum framework framework = 0; framework < FRAMEWORK_COUNT; framework++)
        if (span_matches(name, marks[framework].ranges))
            return framework;
    return FRAMEWORK_CUDA;
}

/* The folder after the last "site-packages/". PyTorch's profiler cuts all before it from paths. */
static struct span package_of(const char *file) {
    for (const char *next = file; (next = strstr(next, "-packages/"));)
        file = next += strlen("-packages/");
    return (struct span){file, strchrnul(file, '/')};
}

enum framework framework_of_frame(const struct frame *frame) {
    bool is_python = frame->kind == FRAME_PYTHON && frame->file;
    struct span name = is_python ? package_of(frame->file) : span_of(frame->function);
    for (enum framework framework = 0; framework < FRAMEWORK_COUNT; framework++) {
        const struct marks *own = &marks[framework];
        if (span_matches(name, is_python                       ? own->packages
                               : frame->kind == FRAME_OPERATOR ? own->ranges
                                                               : own->functions))
            return framework;
    }
    return FRAMEWORK_CUDA;
}

bool framework_calls_driver(enum framework framework) {
    return framework == FRAMEWORK_NUMBA || framework == FRAMEWORK_OPENACC ||
           framework == FRAMEWORK_OPENMP;
}

bool kernel_is_from_inductor(const char *name) {
    return span_matches(span_of(name), INDUCTOR_KERNELS);
}

bool range_is_data_loader(const char *name) {
    return text_starts_with(name, "enumerate(DataLoader)");
}

bool frame_is_data_loader(const struct frame *frame) {
    if (frame->kind != FRAME_PYTHON)
        return range_is_data_loader(frame->function);
    return frame->file && text_equal(path_name(frame->file), "dataloader.py") &&
           text_equal(frame->function, "__next__");
}
