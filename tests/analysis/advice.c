/* Advice in a framework's own terms, and the findings about round trips and tensor cores. */
#include "analysis/pass/advice.h"

#include "analysis/names/tensor_cores.h"
#include "tests/analysis/program.h"

#define EAGER                                                                                      \
    "void at::native::vectorized_elementwise_kernel<4, at::native::FillFunctor<float>>(int)"
#define FUSED "triton_poi_fused_add_gelu_1"
#define CUPY "cupy_add__float32_float32_float32"
#define XLA "loop_multiply_fusion_3"
#define SGEMM "ampere_sgemm_128x64_tn"
#define SCONV "void implicit_convolve_sgemm<float, float, 128, 5, 5, 3, 3, 3, 1>(int)"
#define TF32_CONV "sm90_xmma_fprop_implicit_gemm_f32f32_tf32f32_f32_nhwckrsc_nhwc_tilesize64x64x32"

enum {
    STEPS = 200,
    MB = 1000000
};

static void kernels_tell_their_framework(void **state) {
    (void)state;
    static const struct {
        const char *name;
        enum framework framework;
    } cases[] = {
        {EAGER, FRAMEWORK_PYTORCH},
        {FUSED, FRAMEWORK_PYTORCH},
        {XLA, FRAMEWORK_JAX},
        {CUPY, FRAMEWORK_CUPY},
        {"cudapy::__main__::stencil[abi:v1](Array<float, 1, C, mutable, aligned>)",
         FRAMEWORK_NUMBA},
        {"jacobi_42_gpu", FRAMEWORK_OPENACC},
        {"jacobi_42_gpu__red", FRAMEWORK_OPENACC},
        {"nvkernel_main_F1L88_2", FRAMEWORK_OPENMP},
        {"__omp_offloading_10302_2b_main_l12", FRAMEWORK_OPENMP},
        {"main$_omp_fn$0", FRAMEWORK_CUDA},
        {"add_gpu(float*)", FRAMEWORK_CUDA},
        {"stencil2_gpu(float*)", FRAMEWORK_CUDA},
        {"_gpu", FRAMEWORK_CUDA},
        {"void mat::scale<at::Half>(at::Half*)", FRAMEWORK_CUDA},
        {SGEMM, FRAMEWORK_CUDA},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct event_type type = event_type_of(EVENT_KERNEL, cases[i].name);
        if (framework_of_type(&type) != cases[i].framework)
            test_failed("%s is taken for %d", cases[i].name, framework_of_type(&type));
    }
}

static void frames_tell_their_framework(void **state) {
    (void)state;
    struct frame frame = frame_of(0, FRAME_PYTHON, "__next__");
    frame.file = "/env/lib/python3.12/site-packages/cupy/fft/_fft.py";
    assert_int_equal(framework_of_frame(&frame), FRAMEWORK_CUPY);
    assert_false(frame_is_data_loader(&frame));
    frame.file = "/home/me/jax/train.py";
    assert_int_equal(framework_of_frame(&frame), FRAMEWORK_CUDA);
    frame.file = "torch/utils/data/dataloader.py";
    assert_int_equal(framework_of_frame(&frame), FRAMEWORK_PYTORCH);
    assert_true(frame_is_data_loader(&frame));
    frame = frame_of(0, FRAME_NATIVE, "GOMP_target_ext");
    assert_int_equal(framework_of_frame(&frame), FRAMEWORK_OPENMP);
    frame.function = "GOMP_parallel";
    assert_int_equal(framework_of_frame(&frame), FRAMEWORK_CUDA);
}

static void every_topic_has_short_lines(void **state) {
    (void)state;
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++) {
        size_t longest = 0;
        for (enum framework framework = 0; framework < FRAMEWORK_COUNT; framework++) {
            size_t length = strlen(advice_in(framework, topic, ""));
            longest = length > longest ? length : longest;
        }
        assert_in_range(longest, 1, 130);
    }
}

static void only_plain_single_precision_misses_tensor_cores(void **state) {
    (void)state;
    static const char *const plain[] = {
        SGEMM, SCONV, "cudnn_infer_ampere_scudnn_128x64_relu_xregs_large_nn_v1",
        "void cutlass::Kernel2<cutlass_80_simt_sgemm_256x128_8x4_nn_align1>(Params)",
        "sm80_xmma_gemm_f32f32_f32f32_f32_tn_n_tilesize64x64x8_stage3_ffma_aligna4_execute_kernel"};
    static const char *const others[] = {
        TF32_CONV,
        "sgemm_tiled(float*)",
        "ampere_dgemm_64x64_nn",
        "ampere_fp16_sgemm_fp16_32x32_tn",
        "void cutlass::Kernel2<cutlass_80_tensorop_s1688gemm_128x64_32x6_nt_align4>(Params)",
        "void implicit_convolve_sgemm<__half, __half, 128>(int)",
        "void cudnn::detail::dgrad_engine<double, 128>(int)"};
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        if (!kernel_misses_tensor_cores(plain[i]))
            test_failed("%s is not counted", plain[i]);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (kernel_misses_tensor_cores(others[i]))
            test_failed("%s is counted", others[i]);
}

/* One step of a made-up program: host code, an upload, two kernels, a read and an MPI call. */
struct recipe {
    const char *kernels[2]; /* the second may be NULL */
    const char *launch;     /* NULL for cudaLaunchKernel */
    int64_t kernel_ns, host_ns;
    const char *host_range;
    int64_t upload_bytes, read_bytes; /* 0 for no such copy */
    int64_t reads_every;              /* steps; it then reads that many times */
    bool is_pipelined, calls_mpi, is_rank, has_graph, is_old_gpu;
};

static void add_copy(struct program *program, const struct recipe *recipe, enum copy_kind kind,
                     int64_t bytes) {
    bool is_upload = kind == COPY_HOST_TO_DEVICE;
    int64_t ns = 10 * US + bytes / 10;
    int64_t start_ns = max_i64(program->gpu_ns, program->host_ns) + 5 * US;
    int64_t host = recipe->is_pipelined ? MEMORY_PINNED : MEMORY_PAGEABLE;
    program->gpu_ns = start_ns + ns;
    program_call(program, recipe->is_pipelined ? "cudaMemcpyAsync" : "cudaMemcpy",
                 recipe->is_pipelined ? US : program->gpu_ns + 5 * US - program->host_ns);
    add_work(&program->run,
             event_type_of_copy(kind, is_upload ? host : MEMORY_DEVICE,
                                is_upload ? MEMORY_DEVICE : host),
             start_ns, ns, bytes);
}

static void add_step(struct program *program, const struct recipe *recipe, int64_t step) {
    if (recipe->host_range)
        add_range(&program->run, recipe->host_range, program->host_ns, recipe->host_ns);
    program->host_ns += recipe->host_ns;
    if (recipe->upload_bytes)
        add_copy(program, recipe, COPY_HOST_TO_DEVICE, recipe->upload_bytes);
    for (size_t i = 0; i < COUNT_OF(recipe->kernels) && recipe->kernels[i]; i++) {
        int64_t ns = recipe->kernel_ns ? recipe->kernel_ns / (int64_t)(i + 1) : US;
        int64_t start_ns =
            program_queue(program, recipe->launch ? recipe->launch : "cudaLaunchKernel", &ns);
        add_kernel(&program->run, recipe->kernels[i], start_ns, ns);
    }
    if (recipe->has_graph) {
        int64_t ns = US, start_ns = program_queue(program, "cudaGraphLaunch", &ns);
        add_kernel(&program->run, "node", start_ns, ns);
    }
    int64_t every = max_i64(recipe->reads_every, 1);
    for (int64_t i = 0; recipe->read_bytes && step % every == 0 && i < every; i++)
        add_copy(program, recipe, COPY_DEVICE_TO_HOST, recipe->read_bytes);
    if (recipe->calls_mpi) {
        add_host(&program->run, LANE_SPANS, styled(EVENT_RANGE, RANGE_MPI, "MPI_Sendrecv"),
                 program->host_ns, 5 * US, recipe->read_bytes);
        program->host_ns += 6 * US;
    }
}

static struct trace *run_of(const struct recipe *recipe) {
    struct program program = program_new(1);
    if (recipe->is_old_gpu)
        writer_edit_device(program.run.writer, program.run.device)->compute_major = 7;
    if (recipe->is_rank)
        writer_edit_process(program.run.writer, program.run.process)->rank = 1;
    for (int64_t step = 0; step < STEPS; step++)
        add_step(&program, recipe, step);
    return program_finish(&program);
}

/* `words` is a part of the finding's advice, or NULL if there is to be no such finding. */
static void check(struct recipe recipe, const char *id, const char *words) {
    struct trace *trace = run_of(&recipe);
    struct profile *profile = profile_of(trace);
    assert_non_null(profile->loop);
    const struct finding *finding = finding_by_id(profile_findings(profile), id);
    if (!finding != !words)
        test_failed("%s is %s for %s", id, words ? "missing" : "found", recipe.kernels[0]);
    if (finding)
        assert_contains(finding->advice, words);
    profile_free(profile);
    trace_close(trace);
}

static void launches_get_the_next_thing_to_try(void **state) {
    (void)state;
    const char *id = "launch-bound";
    check((struct recipe){{"work"}}, id, "Fuse small kernels");
    check((struct recipe){{EAGER}}, id, "Capture the whole step");
    check((struct recipe){{EAGER, FUSED}}, id, "Pass mode=\"reduce-overhead\"");
    check((struct recipe){{EAGER, FUSED}, .has_graph = true}, id, "outside your CUDA graphs");
    check((struct recipe){{XLA}}, id, "jax.jit");
    check((struct recipe){{XLA, "Tanh_GPU_DT_FLOAT_DT_FLOAT_kernel"}}, id, "Fuse small kernels");
    check((struct recipe){{"solve_12_gpu"}, "cuLaunchKernel"}, id, "async");
    check((struct recipe){{"solve_12_gpu"}}, id, "Fuse small kernels"); /* CUDA Fortran */
}

static void copies_get_advice_by_direction_and_size(void **state) {
    (void)state;
    check((struct recipe){{EAGER}, .read_bytes = 4}, "blocking-copies", ".item()");
    check((struct recipe){{EAGER}, .read_bytes = MB}, "pageable-copies", ".to(\"cpu\"");
    check((struct recipe){{EAGER}, .upload_bytes = MB}, "pageable-copies", "pin_memory=True");
    check((struct recipe){{CUPY, "own"}, .upload_bytes = MB}, "pageable-copies", "empty_pinned");
}

static void a_mixed_program_goes_by_the_evidence(void **state) {
    (void)state;
    struct recipe both = {{EAGER, CUPY}, .upload_bytes = MB};
    check(both, "pageable-copies", "cudaMallocHost");
    check(both, "launch-bound", "Capture the whole step"); /* its kernel follows the longest gap */
    both.kernels[0] = CUPY, both.kernels[1] = EAGER;
    check(both, "launch-bound", "cupy.fuse");
    check((struct recipe){{"solve_12_gpu"}, "cuLaunchKernel", .upload_bytes = MB},
          "pageable-copies", "cudaMallocHost"); /* OpenACC does not call cudaMemcpy */
}

static void workers_are_advised_as_surely_as_the_loader_is_seen(void **state) {
    (void)state;
    struct recipe recipe = {{EAGER}, .host_ns = 5 * MS};
    check(recipe, "gpu-starved", "Find that code");
    recipe.upload_bytes = MB;
    check(recipe, "gpu-starved", "If a DataLoader");
    recipe.host_range = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__";
    check(recipe, "gpu-starved", "The GPU waits for the DataLoader");
    check((struct recipe){{EAGER}, .host_ns = 50 * US}, "gpu-starved", "torch.compile");
}

static void round_trips_are_found(void **state) {
    (void)state;
    struct trace *trace = run_of(&(struct recipe){{"work"}, .upload_bytes = MB, .read_bytes = MB});
    struct profile *profile = profile_of(trace);
    const struct finding *finding = finding_by_id(profile_findings(profile), "round-trip-copies");
    assert_non_null(finding);
    assert_contains(finding->text, "Copies of 1.00 MB go");
    assert_near((double)finding->step_cost_ns, 220 * US, 3 * US);
    struct event copy;
    assert_true(trace_event(trace, finding->evidence.event, &copy));
    assert_int_equal(copy.value, MB);
    profile_free(profile);
    trace_close(trace);
}

static void other_copies_are_no_round_trips(void **state) {
    (void)state;
    static const struct recipe others[] = {
        {{"sizes_differ"}, .upload_bytes = MB, .read_bytes = MB / 2},
        {{"small"}, .upload_bytes = 60000, .read_bytes = 60000},
        {{"checkpoints"}, .upload_bytes = MB, .read_bytes = MB, .reads_every = 20},
        {{"pipeline"}, .upload_bytes = MB, .read_bytes = MB, .is_pipelined = true},
        {{"halo"}, .upload_bytes = MB, .read_bytes = MB, .calls_mpi = true},
        {{"unseen_halo"}, .upload_bytes = MB, .read_bytes = MB, .is_rank = true},
    };
    for (size_t i = 0; i < COUNT_OF(others); i++)
        check(others[i], "round-trip-copies", NULL);
}

static void unused_tensor_cores_are_found_where_a_setting_helps(void **state) {
    (void)state;
    const char *id = "tensor-cores-unused";
    check((struct recipe){{SGEMM}, .kernel_ns = MS}, id, "CUBLAS_TF32_TENSOR_OP_MATH");
    check((struct recipe){{SGEMM, EAGER}, .kernel_ns = MS}, id, "set_float32_matmul_precision");
    check((struct recipe){{SCONV, EAGER}, .kernel_ns = MS}, id, "cudnn.allow_tf32");
    check((struct recipe){{TF32_CONV, SGEMM}, .kernel_ns = MS}, id, "cublasSetMathMode");
    check((struct recipe){{TF32_CONV, SCONV}, .kernel_ns = MS}, id, NULL);
    check((struct recipe){{SGEMM}, .kernel_ns = MS, .is_old_gpu = true}, id, NULL);

    struct trace *trace = run_of(&(struct recipe){{"work", SGEMM}, .kernel_ns = MS});
    struct profile *profile = profile_of(trace);
    assert_int_equal(finding_by_id(&profile->findings, id)->cost_ns,
                     row_named(profile, SGEMM)->time.total);
    profile_free(profile);
    trace_close(trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_tell_their_framework),
        cmocka_unit_test(frames_tell_their_framework),
        cmocka_unit_test(every_topic_has_short_lines),
        cmocka_unit_test(only_plain_single_precision_misses_tensor_cores),
        cmocka_unit_test(launches_get_the_next_thing_to_try),
        cmocka_unit_test(copies_get_advice_by_direction_and_size),
        cmocka_unit_test(a_mixed_program_goes_by_the_evidence),
        cmocka_unit_test(workers_are_advised_as_surely_as_the_loader_is_seen),
        cmocka_unit_test(round_trips_are_found),
        cmocka_unit_test(other_copies_are_no_round_trips),
        cmocka_unit_test(unused_tensor_cores_are_found_where_a_setting_helps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
