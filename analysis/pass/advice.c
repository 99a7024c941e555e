#include "analysis/pass/advice.h"

#include "trace/read/scan.h"

/* Keep a line within 130 characters, and true of every program that can get it. */
static const struct {
    enum topic topic;
    enum framework framework;
    const char *text;
} lines[] = {
    {TOPIC_LAUNCHES, FRAMEWORK_PYTORCH,
     "Capture the whole step with torch.cuda.graph. torch.compile(model, mode=\"reduce-overhead\") "
     "is easier, and gains a part."},
    {TOPIC_LAUNCHES, FRAMEWORK_JAX,
     "Put the whole step under one jax.jit, and loops of small steps in jax.lax.scan."},
    {TOPIC_LAUNCHES, FRAMEWORK_CUPY,
     "Merge element-wise operations with @cupy.fuse() or a cupy.ElementwiseKernel, or work on "
     "larger arrays."},
    {TOPIC_LAUNCHES, FRAMEWORK_NUMBA,
     "Merge small @cuda.jit kernels, or give each launch more work."},
    {TOPIC_LAUNCHES, FRAMEWORK_OPENACC,
     "Add async to the small loops and wait once after them, or merge them into one parallel "
     "loop."},
    {TOPIC_LAUNCHES, FRAMEWORK_OPENMP,
     "Merge small target regions, or add nowait and depend to them and one taskwait after them."},

    {TOPIC_LAUNCHES_COMPILED, FRAMEWORK_PYTORCH,
     "Pass mode=\"reduce-overhead\" to torch.compile, which then replays its kernels as a CUDA "
     "graph."},

    {TOPIC_LAUNCHES_GRAPHED, FRAMEWORK_PYTORCH,
     "These run outside your CUDA graphs: put more of the step under torch.compile or "
     "torch.cuda.graph, or use a larger batch."},

    {TOPIC_DISPATCH, FRAMEWORK_PYTORCH,
     "Most of it is short gaps between operators: use torch.compile(model, "
     "mode=\"reduce-overhead\"), or a larger batch."},
    {TOPIC_DISPATCH, FRAMEWORK_JAX,
     "Most of it is short gaps between operations: put more of the step under one jax.jit."},
    {TOPIC_DISPATCH, FRAMEWORK_CUPY,
     "Most of it is short gaps between operations: make fewer CuPy calls, on larger arrays."},

    {TOPIC_DISPATCH_COMPILED, FRAMEWORK_PYTORCH,
     "Most of it is short gaps between kernels: pass mode=\"reduce-overhead\" to torch.compile, or "
     "use a larger batch."},

    {TOPIC_DISPATCH_GRAPHED, FRAMEWORK_PYTORCH,
     "Most of it is short gaps outside your CUDA graphs: capture more of the step, or use a larger "
     "batch."},

    {TOPIC_DATA_LOADER, FRAMEWORK_PYTORCH,
     "The GPU waits for the DataLoader: set or raise its num_workers, so that batches are made "
     "while the GPU works."},

    {TOPIC_BEFORE_UPLOADS, FRAMEWORK_PYTORCH,
     "Much of it comes just before a copy to the GPU. If a DataLoader makes that data, set or "
     "raise its num_workers."},
    {TOPIC_BEFORE_UPLOADS, FRAMEWORK_JAX,
     "Much of it comes just before a copy to the GPU. If that is a batch, make it and "
     "jax.device_put it on another thread."},

    {TOPIC_FIRST_CALLS, FRAMEWORK_JAX,
     "Warm up before you time anything. Set jax_compilation_cache_dir to keep compiled code "
     "between runs."},
    {TOPIC_FIRST_CALLS, FRAMEWORK_NUMBA,
     "Warm up before you time anything. @cuda.jit(cache=True) keeps compiled kernels between "
     "runs."},

    {TOPIC_WAITS, FRAMEWORK_PYTORCH,
     "Call .item(), .cpu() and torch.cuda.synchronize() less often, and pass non_blocking=True "
     "when you copy to the GPU."},
    {TOPIC_WAITS, FRAMEWORK_JAX,
     "Call block_until_ready() less often, and print or convert results only every so many steps."},
    {TOPIC_WAITS, FRAMEWORK_CUPY,
     "Call synchronize(), .get() and float() less often: each waits for the GPU."},
    {TOPIC_WAITS, FRAMEWORK_NUMBA,
     "Call cuda.synchronize() less often, and pass kernels device arrays: with a NumPy array, each "
     "launch waits."},
    {TOPIC_WAITS, FRAMEWORK_OPENACC,
     "Each region without async waits for the GPU: add async, and wait only where the host needs "
     "the data."},
    {TOPIC_WAITS, FRAMEWORK_OPENMP,
     "Each target region without nowait waits for the GPU: add nowait and depend, and taskwait "
     "only where the host needs the data."},

    {TOPIC_ALLOCATION, FRAMEWORK_PYTORCH,
     "PyTorch reuses memory if it can: keep tensor shapes the same, and do not call "
     "torch.cuda.empty_cache() in the loop."},
    {TOPIC_ALLOCATION, FRAMEWORK_JAX,
     "JAX reuses memory if it can: leave XLA_PYTHON_CLIENT_ALLOCATOR and "
     "XLA_PYTHON_CLIENT_PREALLOCATE unset."},
    {TOPIC_ALLOCATION, FRAMEWORK_CUPY,
     "CuPy reuses memory if it can: keep array sizes the same, and do not call free_all_blocks() "
     "in the loop."},
    {TOPIC_ALLOCATION, FRAMEWORK_NUMBA,
     "Make arrays once before the loop, with cuda.device_array or cuda.to_device, and pass those "
     "to the kernels."},
    {TOPIC_ALLOCATION, FRAMEWORK_OPENACC,
     "Put one acc data region around the loop, with create for scratch arrays, so that they are "
     "allocated once."},
    {TOPIC_ALLOCATION, FRAMEWORK_OPENMP,
     "Put one target data region around the loop, with map(alloc:) for scratch arrays, so that "
     "they are allocated once."},

    {TOPIC_SMALL_READS, FRAMEWORK_PYTORCH,
     "Each .item(), .cpu(), print or if on a tensor waits for the GPU: keep results there, and "
     "read them less often."},
    {TOPIC_SMALL_READS, FRAMEWORK_JAX,
     "Each float(), print or if on an array waits for the GPU: keep results there, and read them "
     "less often."},
    {TOPIC_SMALL_READS, FRAMEWORK_CUPY,
     "Each float(), .get(), print or if on an array waits for the GPU: keep results there, and "
     "read them less often."},
    {TOPIC_SMALL_READS, FRAMEWORK_NUMBA,
     "Each copy_to_host() or index into a device array is a copy: keep results on the GPU, and "
     "read them less often."},
    {TOPIC_SMALL_READS, FRAMEWORK_OPENACC,
     "Keep scalars and reduction results on the GPU in an acc data region, and update self less "
     "often."},
    {TOPIC_SMALL_READS, FRAMEWORK_OPENMP,
     "Keep scalars and reduction results on the GPU in a target data region, and use target update "
     "from less often."},

    {TOPIC_SMALL_UPLOADS, FRAMEWORK_PYTORCH,
     "Create small tensors once, with device=\"cuda\", or torch.stack them and copy them "
     "together."},
    {TOPIC_SMALL_UPLOADS, FRAMEWORK_JAX,
     "Call jax.device_put once for small arguments that do not change, or stack them into one "
     "array."},
    {TOPIC_SMALL_UPLOADS, FRAMEWORK_CUPY,
     "Create small arrays once on the GPU, or stack them and call cupy.asarray once."},
    {TOPIC_SMALL_UPLOADS, FRAMEWORK_NUMBA,
     "Copy small arrays once with cuda.to_device: a NumPy argument is copied at every launch."},
    {TOPIC_SMALL_UPLOADS, FRAMEWORK_OPENACC,
     "Put one acc data region around the loop, so that small arrays and scalars are copied once."},
    {TOPIC_SMALL_UPLOADS, FRAMEWORK_OPENMP,
     "Put one target data region around the loop, so that small arrays and scalars are copied "
     "once."},

    {TOPIC_BLOCKING_READS, FRAMEWORK_PYTORCH,
     "Copy to the host less often, or with .to(\"cpu\", non_blocking=True), and synchronize before "
     "you read the result."},
    {TOPIC_BLOCKING_READS, FRAMEWORK_JAX,
     "Fetch arrays less often, or call copy_to_host_async() on them well before you read them."},
    {TOPIC_BLOCKING_READS, FRAMEWORK_CUPY,
     "Fetch arrays less often, or use .get(out=pinned, blocking=False) with cupyx.empty_pinned, "
     "and synchronize before you read."},
    {TOPIC_BLOCKING_READS, FRAMEWORK_NUMBA,
     "Pass copy_to_host a cuda.pinned_array and a stream, and synchronize only where the data is "
     "needed."},
    {TOPIC_BLOCKING_READS, FRAMEWORK_OPENACC,
     "Use update self with async, and wait only where the data is needed."},
    {TOPIC_BLOCKING_READS, FRAMEWORK_OPENMP,
     "Use target update from with nowait and depend, and taskwait only where the data is needed."},

    {TOPIC_BLOCKING_UPLOADS, FRAMEWORK_PYTORCH,
     "Pin the data, with pin_memory=True in a DataLoader or tensor.pin_memory(), and copy with "
     ".to(device, non_blocking=True)."},
    {TOPIC_BLOCKING_UPLOADS, FRAMEWORK_JAX,
     "Call jax.device_put on the next input before this step needs it, or keep the data on the "
     "GPU."},
    {TOPIC_BLOCKING_UPLOADS, FRAMEWORK_CUPY,
     "Keep the data on the GPU, or hold it in a cupyx.empty_pinned array and copy with "
     ".set(pinned, stream=stream)."},
    {TOPIC_BLOCKING_UPLOADS, FRAMEWORK_NUMBA,
     "Pass cuda.to_device a cuda.pinned_array and a stream, or keep the data on the GPU."},
    {TOPIC_BLOCKING_UPLOADS, FRAMEWORK_OPENACC,
     "Use update device with async, or keep the data on the GPU in an acc data region."},
    {TOPIC_BLOCKING_UPLOADS, FRAMEWORK_OPENMP,
     "Use target update to with nowait and depend, or keep the data on the GPU in a target data "
     "region."},

    {TOPIC_PAGEABLE_READS, FRAMEWORK_PYTORCH,
     "Copy to the host less often, or with .to(\"cpu\", non_blocking=True), which takes pinned "
     "memory; synchronize before you read."},
    {TOPIC_PAGEABLE_READS, FRAMEWORK_JAX,
     "Fetch fewer or smaller arrays: reduce them under jax.jit first."},
    {TOPIC_PAGEABLE_READS, FRAMEWORK_CUPY,
     "Allocate the host array once with cupyx.empty_pinned, and fetch with .get(out=pinned): "
     "pinned memory copies faster."},
    {TOPIC_PAGEABLE_READS, FRAMEWORK_NUMBA,
     "Allocate the host array once with cuda.pinned_array, and pass it to copy_to_host: pinned "
     "memory copies faster."},
    {TOPIC_PAGEABLE_READS, FRAMEWORK_OPENACC,
     "With NVIDIA's compilers, build with -gpu=mem:separate:pinnedalloc: pinned memory copies "
     "faster."},
    {TOPIC_PAGEABLE_READS, FRAMEWORK_OPENMP,
     "With NVIDIA's compilers, build with -gpu=mem:separate:pinnedalloc: pinned memory copies "
     "faster."},

    {TOPIC_PAGEABLE_UPLOADS, FRAMEWORK_PYTORCH,
     "Give the DataLoader pin_memory=True, or keep your own buffer pinned, and copy with "
     ".to(device, non_blocking=True)."},
    {TOPIC_PAGEABLE_UPLOADS, FRAMEWORK_JAX,
     "Call jax.device_put once for data that does not change, and pass that array in place of the "
     "NumPy one."},
    {TOPIC_PAGEABLE_UPLOADS, FRAMEWORK_CUPY,
     "Allocate host arrays with cupyx.empty_pinned: pinned memory copies faster, and can overlap "
     "kernels."},
    {TOPIC_PAGEABLE_UPLOADS, FRAMEWORK_NUMBA,
     "Allocate host arrays with cuda.pinned_array: pinned memory copies faster, and can overlap "
     "kernels."},
    {TOPIC_PAGEABLE_UPLOADS, FRAMEWORK_OPENACC,
     "With NVIDIA's compilers, build with -gpu=mem:separate:pinnedalloc: pinned memory copies "
     "faster."},
    {TOPIC_PAGEABLE_UPLOADS, FRAMEWORK_OPENMP,
     "With NVIDIA's compilers, build with -gpu=mem:separate:pinnedalloc: pinned memory copies "
     "faster."},

    {TOPIC_ROUND_TRIPS, FRAMEWORK_PYTORCH,
     "If it is the same data, drop the .cpu() and the copy back, and do the work between them with "
     "torch on the GPU."},
    {TOPIC_ROUND_TRIPS, FRAMEWORK_JAX,
     "If it is the same data, work on it with jax.numpy in place of NumPy, so that it stays on the "
     "GPU."},
    {TOPIC_ROUND_TRIPS, FRAMEWORK_CUPY,
     "If it is the same data, drop the .get() and the copy back, and use cupy in place of NumPy "
     "between them."},
    {TOPIC_ROUND_TRIPS, FRAMEWORK_NUMBA,
     "If it is the same data, copy it once with cuda.to_device and pass that: a NumPy argument "
     "goes both ways at every launch."},
    {TOPIC_ROUND_TRIPS, FRAMEWORK_OPENACC,
     "If it is the same data, put one acc data region around the loop, and update only what the "
     "host needs."},
    {TOPIC_ROUND_TRIPS, FRAMEWORK_OPENMP,
     "If it is the same data, put one target data region around the loop, and target update only "
     "what the host needs."},

    {TOPIC_MOSTLY_COPIES, FRAMEWORK_NUMBA,
     "Keep data on the GPU in arrays from cuda.to_device, or move less: faster kernels would gain "
     "little."},
    {TOPIC_MOSTLY_COPIES, FRAMEWORK_OPENACC,
     "Keep data on the GPU with an acc data region around more of the work: faster kernels would "
     "gain little."},
    {TOPIC_MOSTLY_COPIES, FRAMEWORK_OPENMP,
     "Keep data on the GPU with a target data region around more of the work: faster kernels would "
     "gain little."},

    {TOPIC_MIGRATION, FRAMEWORK_OPENACC,
     "Keep host code off that data between kernels, or add acc data regions and build with "
     "-gpu=mem:separate."},
    {TOPIC_MIGRATION, FRAMEWORK_OPENMP,
     "Keep host code off that data between kernels, or map it in target data regions and build "
     "without unified memory."},
    {TOPIC_MIGRATION, FRAMEWORK_NUMBA,
     "Use cuda.device_array in place of cuda.managed_array, or keep host code off that data "
     "between kernels."},

    {TOPIC_SMALL_GRID, FRAMEWORK_PYTORCH,
     "PyTorch chose this grid from the tensors' shapes: try larger tensors, or torch.compile, "
     "which writes its own kernels."},
    {TOPIC_SMALL_GRID, FRAMEWORK_JAX,
     "XLA chose this grid from the arrays' shapes: batch more work into one call, as with "
     "jax.vmap."},
    {TOPIC_SMALL_GRID, FRAMEWORK_CUPY,
     "CuPy chose this grid from the arrays' shapes: batch more work into one call."},
    {TOPIC_SMALL_GRID, FRAMEWORK_OPENACC,
     "Give the loop more parallel iterations with collapse, and check any num_gangs and seq "
     "clauses."},
    {TOPIC_SMALL_GRID, FRAMEWORK_OPENMP,
     "Use target teams distribute parallel for, with collapse for nested loops, and check any "
     "num_teams clause."},

    {TOPIC_SMALL_REDUCTION, FRAMEWORK_CUPY,
     "CuPy's fast reductions need contiguous data: try cupy.ascontiguousarray first, and leave cub "
     "in CUPY_ACCELERATORS."},

    {TOPIC_BLOCK_SIZE, FRAMEWORK_OPENACC,
     "Set vector_length to a multiple of 32, such as 128 or 256."},
    {TOPIC_BLOCK_SIZE, FRAMEWORK_OPENMP,
     "Set thread_limit to a multiple of 32, such as 128 or 256."},

    {TOPIC_REGISTERS, FRAMEWORK_NUMBA,
     "Use fewer registers, with @cuda.jit(max_registers=N), and check with Nsight Compute that it "
     "helps."},
    {TOPIC_REGISTERS, FRAMEWORK_OPENACC,
     "Use fewer registers, by splitting the loop or with -gpu=maxregcount:N, and check with Nsight "
     "Compute that it helps."},
    {TOPIC_REGISTERS, FRAMEWORK_OPENMP,
     "Use fewer registers, by splitting the target region, and check with Nsight Compute that it "
     "helps."},

    {TOPIC_MATRIX_PRODUCTS, FRAMEWORK_PYTORCH,
     "Call torch.set_float32_matmul_precision(\"high\") for TF32, or use torch.autocast with "
     "bfloat16, and check your results."},
    {TOPIC_MATRIX_PRODUCTS, FRAMEWORK_JAX,
     "Set jax_default_matmul_precision to \"tensorfloat32\", drop any precision=\"highest\", and "
     "check your results."},
    {TOPIC_MATRIX_PRODUCTS, FRAMEWORK_CUPY,
     "Set CUPY_TF32=1 in the environment, and check your results."},

    {TOPIC_CONVOLUTIONS, FRAMEWORK_PYTORCH,
     "Use torch.autocast with bfloat16, or see that torch.backends.cudnn.allow_tf32 is on, and "
     "check your results."},
    {TOPIC_CONVOLUTIONS, FRAMEWORK_JAX,
     "Set jax_default_matmul_precision to \"tensorfloat32\", or compute in bfloat16, and check "
     "your results."},
};

const char *advice_in(enum framework framework, enum topic topic, const char *general) {
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        if (lines[i].topic == topic && lines[i].framework == framework)
            return lines[i].text;
    return general;
}

/* A PyTorch program is not told to do what it already does. */
static enum topic topic_for_pytorch(const struct usage *usage, enum topic topic) {
    if (topic == TOPIC_LAUNCHES && (usage->replays_graphs || usage->is_compiled))
        return usage->replays_graphs ? TOPIC_LAUNCHES_GRAPHED : TOPIC_LAUNCHES_COMPILED;
    if (topic == TOPIC_DISPATCH && (usage->replays_graphs || usage->is_compiled))
        return usage->replays_graphs ? TOPIC_DISPATCH_GRAPHED : TOPIC_DISPATCH_COMPILED;
    return topic;
}

const char *advice_on(struct pass *pass, enum topic topic, struct evidence evidence,
                      const char *general) {
    enum framework framework = usage_framework_at(pass, evidence.event);
    if (framework == FRAMEWORK_PYTORCH)
        topic = topic_for_pytorch(usage_of(pass), topic);
    return advice_in(framework, topic, general);
}

/* The event itself, or else the first work that it launched. */
static bool find_work(struct trace *trace, int64_t id, struct event *work) {
    if (!trace_event(trace, id, work))
        return false;
    if (trace_type(trace, work->type)->kind != EVENT_API)
        return true;
    struct event_list launched = {0};
    trace_launched_by(trace, work, &launched);
    bool found = launched.count > 0;
    if (found)
        *work = launched.items[0];
    array_free(&launched);
    return found;
}

const char *advice_on_copy(struct pass *pass, enum topic reads, enum topic uploads,
                           struct evidence evidence, const char *general) {
    struct event copy;
    if (!find_work(pass->trace, evidence.event, &copy))
        return general;
    int64_t kind = trace_type(pass->trace, copy.type)->copy_kind;
    bool is_small = copy.value != UNKNOWN && copy.value < SMALL_COPY_BYTES;
    if (kind == COPY_DEVICE_TO_HOST)
        return advice_on(pass, is_small ? TOPIC_SMALL_READS : reads, evidence, general);
    if (kind == COPY_HOST_TO_DEVICE)
        return advice_on(pass, is_small ? TOPIC_SMALL_UPLOADS : uploads, evidence, general);
    return general;
}
