#include "analysis/pass/check_precision.h"

#include "analysis/names/kernel_classes.h"
#include "analysis/names/tensor_cores.h"
#include "analysis/pass/advice.h"
#include "analysis/pass/draft.h"

enum {
    FIRST_TF32_MAJOR = 8 /* of the compute capability */
};

/* Matrix products, or convolutions, in single precision. A library has a setting for each. */
struct operation_time {
    int64_t plain_ns, tf32_ns;
    const struct launch_total *worst; /* of the plain ones */
};

struct single_precision {
    struct operation_time products, convolutions;
};

static void add_launch(struct single_precision *found, const struct launch_total *launch,
                       const char *name) {
    bool is_plain = kernel_misses_tensor_cores(name);
    if (!is_plain && !kernel_uses_tf32(name))
        return;
    struct operation_time *time =
        kernel_class_of(name) == KERNEL_CONVOLUTION ? &found->convolutions : &found->products;
    sum_add(is_plain ? &time->plain_ns : &time->tf32_ns, launch->total_ns);
    if (is_plain && !time->worst) /* they come by time */
        time->worst = launch;
}

/* Where most of them use TF32, it is allowed, and the library has passed it over for the rest. */
static int64_t missed_ns(const struct operation_time *time) {
    return time->plain_ns > time->tf32_ns ? time->plain_ns : 0;
}

static const char *advise(struct pass *pass, bool is_convolution, struct evidence evidence) {
    if (is_convolution)
        return advice_on(pass, TOPIC_CONVOLUTIONS, evidence,
                         "Let cuDNN use TF32 or bf16, with channels in multiples of 8, and check "
                         "your results.");
    return advice_on(pass, TOPIC_MATRIX_PRODUCTS, evidence,
                     "Allow TF32 with cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH), and "
                     "check your results.");
}

void check_precision(struct pass *pass) {
    struct single_precision found = {0};
    array_for_each (launch, &pass->profile->launches)
        if (launch->device &&
            trace_device(pass->trace, launch->device)->compute_major >= FIRST_TF32_MAJOR)
            add_launch(&found, launch, trace_type(pass->trace, launch->type)->name);
    int64_t products_ns = missed_ns(&found.products);
    int64_t convolutions_ns = missed_ns(&found.convolutions);
    bool is_convolution = convolutions_ns > products_ns;
    const struct launch_total *worst = (is_convolution ? found.convolutions : found.products).worst;
    struct event event;
    if ((!products_ns && !convolutions_ns) || !trace_event(pass->trace, worst->first_event, &event))
        return;
    struct symptom symptom = {.ns = products_ns, .evidence = evidence_of(&event)};
    sum_add(&symptom.ns, convolutions_ns);
    draft_report(pass,
                 &(struct draft){"tensor-cores-unused", "Tensor cores unused",
                                 advise(pass, is_convolution, symptom.evidence),
                                 draft_per_gpu(pass, symptom), .is_of_kernel = true},
                 xasprintf("Single-precision %s such as %s run without tensor cores for %s%s. TF32 "
                           "or bf16 would use them, but changes the rounding.",
                           !convolutions_ns ? "matrix products"
                           : !products_ns   ? "convolutions"
                                            : "matrix products and convolutions",
                           names_short(pass->names, 0, worst->type),
                           draft_cost(pass, symptom.ns).text, draft_over_all(pass)));
}
