#include "analysis/explain/launch_latency.h"
#include "analysis/explain/prose.h"

#include "analysis/analysis.h"
#include "tests/analysis/runs.h"

static const struct finding *shown(const struct profile *profile, const char *id) {
    const struct finding *finding = finding_by_id(&profile->findings, id);
    if (!finding)
        test_failed("there is no finding %s", id);
    return finding;
}

static const char *evidence_name(struct trace *trace, const struct finding *finding) {
    struct event event;
    assert_true(trace_event(trace, finding->evidence.event, &event));
    assert_true(event.start_ns <= finding->evidence.end_ns &&
                finding->evidence.start_ns <= event.end_ns);
    return trace_type(trace, event.type)->name;
}

static void the_faults_of_the_solver_are_named_and_then_gone(void **state) {
    (void)state;
    struct comparison all =
        compare_two(open_data("solver-before.sqlite"), open_data("solver-after.sqlite"));
    const struct profile *before = all.profiles[0];
    const struct profile *after = all.profiles[1];
    assert_int_equal(shown(before, "gpu-starved")->cost_ns, 363147092 - before->queued_host_ns);
    assert_true(before->queued_host_ns < MS);
    assert_string_equal(evidence_name(all.traces[0], shown(before, "gpu-starved")), "exchange");
    assert_int_equal(shown(before, "pageable-copies")->count, 301);
    assert_int_equal(shown(before, "blocking-copies")->count, 301);
    assert_contains(shown(before, "loop-allocation")->text, "cudaMalloc");
    assert_contains(shown(before, "small-grid")->text,
                    "residual runs 16 blocks on 132 multiprocessors");
    assert_contains(evidence_name(all.traces[0], shown(before, "small-grid")), "residual");
    assert_int_equal(shown(before, "startup")->cost_ns, 765572544);
    for (size_t i = 1; i < before->findings.count; i++)
        assert_true(before->findings.items[i - 1].cost_ns >= before->findings.items[i].cost_ns);

    assert_int_equal(after->findings.count, 3); /* start-up, the idle GPU and the grid */
    assert_true(shown(after, "gpu-starved")->cost_ns < 25 * MS);
    assert_null(finding_by_id(&after->minor_findings, "loop-allocation"));
    assert_int_equal(finding_by_id(&after->minor_findings, "blocking-copies")->count, 1);
    comparison_free(&all);
}

typedef void step_fn(struct builder *run, int64_t start_ns, bool is_first);

/* Checks that 200 steps give this finding at this cost, give or take 2%. */
static void check_loop(step_fn *step, int64_t step_ns, const char *id, int64_t cost_ns,
                       const char *words) {
    struct builder run = build_run(200 * step_ns);
    for (int i = 0; i < 200; i++)
        step(&run, i * step_ns, i == 0);
    struct trace *trace = finish_run(&run);
    struct profile *profile = profile_of(trace);
    if (id) {
        assert_near((double)shown(profile, id)->cost_ns, (double)cost_ns, (double)cost_ns / 50);
        assert_contains(shown(profile, id)->text, words);
        assert_non_null(evidence_name(trace, shown(profile, id)));
    } else {
        assert_int_equal(profile->findings.count, 0);
    }
    profile_free(profile);
    trace_close(trace);
}

static void busy_step(struct builder *run, int64_t start_ns, bool is_first) {
    (void)is_first;
    add_call(run, "cudaLaunchKernel", start_ns / 100, 5 * US);
    add_kernel(run, "work", start_ns + 5 * US, 995 * US);
}

static void a_busy_gpu_has_no_findings(void **state) {
    (void)state;
    check_loop(busy_step, MS, NULL, 0, NULL);
}

static void short_kernel_step(struct builder *run, int64_t start_ns, bool is_first) {
    (void)is_first;
    add_call(run, "cudaLaunchKernel", start_ns, 7 * US);
    add_kernel(run, "work", start_ns + 8 * US, 2 * US);
}

static void waiting_step(struct builder *run, int64_t start_ns, bool is_first) {
    (void)is_first;
    add_call(run, "cudaLaunchKernel", start_ns, 7 * US);
    add_kernel(run, "work", start_ns + 10 * US, 80 * US);
    add_call(run, "cudaDeviceSynchronize", start_ns + 8 * US, 87 * US);
    add_call(run, "cudaStreamSynchronize", start_ns + 96 * US, US); /* returns at once */
}

static void tiny_copy_step(struct builder *run, int64_t start_ns, bool is_first) {
    (void)is_first;
    add_call(run, "cudaMemcpyAsync", start_ns, 6 * US);
    add_work(run, event_type_of_copy(COPY_HOST_TO_DEVICE, MEMORY_PINNED, MEMORY_DEVICE),
             start_ns + 7 * US, US, 64);
}

static void loops_that_starve_the_gpu_are_found(void **state) {
    (void)state;
    check_loop(short_kernel_step, 10 * US, "launch-bound", 199 * 8 * US, "199 short kernels.");
    check_loop(waiting_step, 100 * US, "blocking-waits", 199 * 15 * US,
               "199 calls such as cudaDeviceSynchronize");
    check_loop(tiny_copy_step, 10 * US, "tiny-copies", 200 * 7 * US, "200 copies");
}

static void warm_up_step(struct builder *run, int64_t start_ns, bool is_first) {
    add_call(run, "cudaLaunchKernel", start_ns, is_first ? 800 * US : 5 * US);
    add_kernel(run, "work", start_ns + 900 * US, 50 * US);
    add_call(run, "cudaLaunchKernel", start_ns + 900 * US, 5 * US);
    run->stream = is_first ? 8 : 7;
    add_kernel(run, "plan", start_ns + 950 * US, is_first ? 9 * MS : 50 * US);
    run->stream = 7;
}

static void narrow_step(struct builder *run, int64_t start_ns, bool is_first) {
    (void)is_first;
    add_work(run, kernel_of("narrow", 100000, 16), start_ns, 1002 * US, UNKNOWN);
}

static void faulting_step(struct builder *run, int64_t start_ns, bool is_first) {
    (void)is_first;
    run->stream = 7;
    add_kernel(run, "touch", start_ns, 900 * US);
    run->stream = UNKNOWN;
    add_work(run, event_type_of_copy(COPY_UNIFIED_HOST_TO_DEVICE, UNKNOWN, UNKNOWN),
             start_ns + 90 * US, 10 * US, 65536);
}

static void flushing_step(struct builder *run, int64_t start_ns, bool is_first) {
    (void)is_first;
    add_call(run, "cudaLaunchKernel", start_ns, 5 * US);
    add_kernel(run, "work", start_ns + 5 * US, 495 * US);
    add_host(run, LANE_OVERHEAD, event_type_of(EVENT_OVERHEAD, "Buffer flush"), start_ns + 400 * US,
             400 * US, UNKNOWN);
    add_host(run, LANE_OVERHEAD, event_type_of(EVENT_OVERHEAD, "Lazy Function Loading"),
             start_ns + 800 * US, 100 * US, UNKNOWN);
}

static void the_other_faults_are_found(void **state) {
    (void)state;
    check_loop(warm_up_step, MS, "slow-first-calls", 795 * US + 8950 * US,
               "the first plan took 9.00 ms");
    check_loop(narrow_step, 1002 * US, "low-occupancy", 100 * MS,
               "50% theoretical occupancy, limited by blocks, with only 16");
    check_loop(faulting_step, MS, "unified-memory", 200 * 100 * US, "200 migrations");
    check_loop(flushing_step, MS, "profiler-overhead", 199 * 300 * US, "profiler");
}

/* The thread is off the CPU for 100 us of each call. */
static struct trace *readback_run(int64_t host_memory) {
    struct builder run = build_run(20 * MS);
    struct event_type running = styled(EVENT_THREAD_STATE, STATE_RUNNING, "running");
    for (int64_t at = 0; at < 20 * MS; at += MS) {
        add_host(&run, LANE_STATES, running, at, 200 * US, UNKNOWN);
        add_host(&run, LANE_STATES, running, at + 300 * US, 700 * US, UNKNOWN);
        add_call(&run, "cudaLaunchKernel", at, 10 * US);
        add_kernel(&run, "work", at, 700 * US);
        add_call(&run, "cudaMemcpyAsync", at + 100 * US, 800 * US);
        add_work(&run, event_type_of_copy(COPY_DEVICE_TO_HOST, MEMORY_DEVICE, host_memory),
                 at + 750 * US, 100 * US, 1 << 20);
    }
    return finish_run(&run);
}

static void an_async_copy_into_pageable_memory_is_a_wait(void **state) {
    (void)state;
    for (int blocks = 0; blocks < 2; blocks++) {
        struct trace *trace = readback_run(blocks ? MEMORY_PAGEABLE : MEMORY_PINNED);
        struct profile *profile = profile_of(trace);
        assert_int_equal(profile->threads.items[0].waiting_ns, US * 800 * 20 * blocks);
        assert_int_equal(profile->threads.items[0].spinning_ns, US * 700 * 20 * blocks);
        const struct finding *finding = finding_by_id(&profile->findings, "blocking-copies");
        assert_int_equal(finding ? finding->count : 0, 20 * blocks);
        assert_int_equal(finding ? finding->cost_ns : 0, US * 50 * (20 + 19) * blocks);
        struct event kernel;
        struct story story;
        assert_true(trace_event(trace, row_named(profile, "work")->first_event, &kernel));
        assert_true(story_of(trace, profile, &kernel, &story));
        assert_int_equal(story.total_ns, (blocks ? 900 : 700) * US);
        profile_free(profile);
        trace_close(trace);
    }
}

/* Each copy is queued behind a kernel, and so runs long after its call has returned. */
static struct trace *device_copy_run(int64_t memory) {
    struct builder run = build_run(20 * MS);
    for (int64_t at = 0; at < 20 * MS; at += MS) {
        add_call(&run, "cudaLaunchKernel", at, 10 * US);
        add_kernel(&run, "work", at + 10 * US, 700 * US);
        add_call(&run, "cudaMemcpy", at + 100 * US, 20 * US);
        add_work(&run, event_type_of_copy(COPY_DEVICE_TO_DEVICE, MEMORY_DEVICE, memory),
                 at + 750 * US, 100 * US, 1 << 20);
    }
    return finish_run(&run);
}

static int64_t waiting_between(struct trace *trace, int64_t from_ns, int64_t to_ns) {
    struct error error = {0};
    struct scope scope = {.has_range = true, .from_ns = from_ns, .to_ns = to_ns};
    struct profile *profile = profile_get(trace, &scope, PROFILE_ROWS, NULL, &error);
    if (!profile)
        test_failed("%s", error.message);
    int64_t ns = profile->threads.items[0].waiting_ns;
    profile_free(profile);
    return ns;
}

static void a_copy_within_gpu_memory_is_no_wait(void **state) {
    (void)state;
    for (int blocks = 0; blocks < 2; blocks++) {
        struct trace *trace = device_copy_run(blocks ? MEMORY_MANAGED : MEMORY_DEVICE);
        struct profile *profile = profile_of(trace);
        assert_int_equal(profile->threads.items[0].waiting_ns, US * 20 * 20 * blocks);
        const struct row *copies = row_named(profile, "[CUDA memcpy Device-to-Device]");
        assert_int_equal(copies->variants.items[0].blocking, 20 * blocks);
        assert_int_equal(waiting_between(trace, 110 * US, MS + 200 * US), US * 30 * blocks);
        profile_free(profile);
        trace_close(trace);
    }
}

static bool cancel_among_copies(void *context, const char *stage, int64_t done, int64_t total) {
    (void)context, (void)done, (void)total;
    return strcmp(stage, "Finding copies") != 0;
}

static void the_search_for_such_copies_can_be_cancelled(void **state) {
    (void)state;
    struct trace *trace = device_copy_run(MEMORY_DEVICE);
    struct error error = {0};
    struct scope scope = {.has_range = true, .from_ns = 0, .to_ns = 10 * MS};
    assert_null(profile_get(trace, &scope, PROFILE_ROWS,
                            &(struct progress){cancel_among_copies, NULL}, &error));
    assert_string_equal(error.message, "interrupted");
    error_clear(&error);
    trace_close(trace);
}

static void check_only_launch(const char *call, int64_t cost_ns, const char *words) {
    struct builder run = build_run(20 * MS);
    add_call(&run, call, 0, 10 * MS);
    add_kernel(&run, "work", 10 * MS, 5 * MS);
    add_host(&run, LANE_OVERHEAD, event_type_of(EVENT_OVERHEAD, "Buffer flush"), MS, 7 * MS,
             UNKNOWN);
    struct trace *trace = finish_run(&run);
    struct profile *profile = profile_of(trace);
    const struct finding *finding = finding_by_id(&profile->findings, "slow-first-calls");
    assert_int_equal(finding ? finding->cost_ns : 0, cost_ns);
    assert_contains(finding ? finding->text : "none", words);
    profile_free(profile);
    trace_close(trace);
}

static void a_first_launch_is_not_blamed_for_the_profiler_or_its_graph(void **state) {
    (void)state;
    check_only_launch("cudaLaunchKernel", 3 * MS - 20 * US,
                      "took 3.00 ms (and the profiler 7.00 ms more), and launches commonly take");
    check_only_launch("cudaGraphLaunch", 0, "none");
}

static void samples_never_outweigh_their_part(void **state) {
    (void)state;
    struct builder run = build_run(10 * MS);
    for (int64_t at = 0; at < 10 * MS; at += MS) {
        add_call(&run, "cudaLaunchKernel", at, US);
        add_kernel(&run, "work", at, 900 * US);
        add_host(&run, LANE_SAMPLES, event_type_of(EVENT_SAMPLE, "poll"), at + 950 * US, 0, MS);
    }
    struct trace *trace = finish_run(&run);
    struct profile *profile = profile_of(trace);
    assert_int_equal(cause_largest(&profile->causes[PART_IDLE_HOST], false)->ns, 900 * US);
    profile_free(profile);
    trace_close(trace);
}

static void one_long_pause_is_told_from_a_starved_loop(void **state) {
    (void)state;
    struct trace *trace = open_data("train-bf16.sqlite");
    struct profile *profile = profile_of(trace);
    assert_contains(shown(profile, "gpu-starved")->text, "One pause, at 6.658 s, is 7.534 s");
    profile_free(profile);
    trace_close(trace);
}

static void a_hang_leads_the_headline(void **state) {
    (void)state;
    struct builder run = build_run(900 * MS);
    writer_run(run.writer)->state = RUN_CUT_SHORT;
    add_call(&run, "cudaLaunchKernel", 0, US);
    add_kernel(&run, "work", 0, MS);
    add_call(&run, "cudaDeviceSynchronize", 2 * MS, 800 * MS);
    struct trace *trace = finish_run(&run);
    struct profile *profile = profile_of(trace);
    char *headline = overview_headline(profile);
    assert_contains(headline, "cudaDeviceSynchronize that took 800.0 ms or more");
    free(headline);
    profile_free(profile);
    trace_close(trace);
}

/* 20 calls of 300 us, each with work that begins `lag_ns` after the call does. */
static void check_blocking(const char *call, struct event_type work, int64_t bytes, int64_t lag_ns,
                           const char *words) {
    struct builder run = build_run(21 * MS);
    add_call(&run, "cudaLaunchKernel", 0, US);
    add_kernel(&run, "work", US, US);
    int64_t call_ns = bytes > 1000 ? 300 * US : 10 * US;
    for (int64_t at = MS; at <= 20 * MS; at += MS) {
        add_call(&run, call, at, call_ns);
        add_work(&run, work, at + lag_ns, 100 * US, bytes);
    }
    struct trace *trace = finish_run(&run);
    struct profile *profile = profile_of(trace);
    const struct finding *finding = finding_by_id(&profile->findings, "blocking-copies");
    assert_int_equal(profile->threads.items[0].waiting_ns, words ? 20 * call_ns : 0);
    assert_int_equal(finding ? finding->count : 0, words ? 20 : 0);
    assert_int_equal(finding ? finding->cost_ns : 0, words ? 20 * (200 * US) : 0);
    assert_contains(finding ? finding->text : "none", words ? words : "none");
    profile_free(profile);
    trace_close(trace);
}

static void calls_block_that_do_not_say_so(void **state) {
    (void)state;
    const char *async = "cudaMemcpyAsync";
    struct event_type upload =
        event_type_of_copy(COPY_HOST_TO_DEVICE, MEMORY_PAGEABLE, MEMORY_DEVICE);
    check_blocking(async, upload, 1 << 20, 200 * US, "cudaMemcpyAsync from pageable memory");
    check_blocking(async, upload, 1 << 20, 400 * US, NULL); /* it returned once staged */
    check_blocking(async, upload, 64, 8 * US, NULL);
    upload.source_memory = MEMORY_PINNED;
    check_blocking(async, upload, 1 << 20, 200 * US, NULL);
    check_blocking(async, event_type_of_copy(COPY_HOST_TO_HOST, MEMORY_PINNED, MEMORY_PINNED),
                   1 << 20, 200 * US, "from host to host");
    check_blocking("cudaMemset", event_type_of_memset(MEMORY_PINNED), 1 << 20, 200 * US,
                   "cudaMemset of memory that the host can read");
    check_blocking("cudaMemset", event_type_of_memset(MEMORY_DEVICE), 1 << 20, 200 * US, NULL);
    check_blocking("cudaMemsetAsync", event_type_of_memset(MEMORY_PINNED), 1 << 20, 200 * US, NULL);
}

static void mapping_step(struct builder *run, int64_t start_ns, bool is_first) {
    (void)is_first;
    static const char *const calls[] = {"cuMemCreate", "cuMemMap", "cuMemSetAccess", "cuMemUnmap",
                                        "cuMemRelease"};
    add_call(run, "cudaLaunchKernel", start_ns, 5 * US);
    add_kernel(run, "work", start_ns + 5 * US, 495 * US);
    for (int64_t i = 0; i < 5; i++)
        add_call(run, calls[i], start_ns + (500 + 100 * i) * US, 100 * US);
}

/* It waits 690 us for the kernel, and frees in 50. */
static void freeing_step(struct builder *run, int64_t start_ns, bool is_first) {
    (void)is_first;
    add_call(run, "cudaLaunchKernel", start_ns, 5 * US);
    add_kernel(run, "work", start_ns + 5 * US, 695 * US);
    add_call(run, "cudaFree", start_ns + 10 * US, 740 * US);
}

static void allocation_costs_the_idle_time_in_its_calls(void **state) {
    (void)state;
    check_loop(mapping_step, MS, "loop-allocation", 199 * 500 * US, "995 calls such as cuMem");
    check_loop(freeing_step, MS, "loop-allocation", 199 * 50 * US, "such as cudaFree");
}

static void uploading_step(struct builder *run, int64_t start_ns, bool is_first) {
    (void)is_first;
    add_work(run, event_type_of_copy(COPY_HOST_TO_DEVICE, MEMORY_PINNED, MEMORY_DEVICE), start_ns,
             970 * US, 9700000);
    add_kernel(run, "work", start_ns + 970 * US, 30 * US);
}

static void hidden_upload_step(struct builder *run, int64_t start_ns, bool is_first) {
    run->stream = 7;
    uploading_step(run, start_ns, is_first);
    run->stream = 8;
    add_kernel(run, "other", start_ns, 900 * US);
}

static void a_run_that_mostly_copies_is_told_so(void **state) {
    (void)state;
    check_loop(
        uploading_step, MS, "copy-bound", 194 * MS,
        "(97%), and runs kernels for 6.00 ms. The most goes to memcpy HtoD: 1.94 GB at 10.0 GB/s");
    check_loop(hidden_upload_step, MS, NULL, 0, NULL);
}

/* `advice` is part of that of the only finding, or NULL for none. */
static void check_shape(const char *kernel, int64_t blocks, int64_t threads, const char *advice) {
    struct builder run = build_run(10 * MS);
    add_work(&run, kernel_of(kernel, blocks, threads), 0, 10 * MS, UNKNOWN);
    struct trace *trace = finish_run(&run);
    struct profile *profile = profile_of(trace);
    size_t count = 0;
    array_for_each (finding, &profile->findings) {
        if (strcmp(finding->id, "exposed-communication") == 0)
            continue;
        if (!advice || count++)
            test_failed("%s has the finding %s", kernel, finding->id);
        assert_contains(finding->advice, advice);
    }
    assert_int_equal(count, advice != NULL);
    profile_free(profile);
    trace_close(trace);
}

static void only_the_user_s_own_kernels_are_told_to_change_shape(void **state) {
    (void)state;
    static const char *const tuned[] = {
        "ampere_dgemm_128x64_nn",
        "nvjet_tst_128x8_64x12_2x1_v_bz_TNT",
        "void dot_kernel<float, 128, 0, cublasDotParams<float> >(cublasDotParams<float>)",
        "void splitKreduce_kernel<32, 16, int, float>(float*)",
        "void cudnn::bn_fw_tr_1C11_kernel_NCHW<float>(float*)",
        "ncclDevKernel_Broadcast_RING_LL(ncclDevKernelArgsStorage<4096ul>)",
        "void vllm::cross_device_reduce_2stage<half, 8>(int)",
    };
    for (size_t i = 0; i < COUNT_OF(tuned); i++) {
        check_shape(tuned[i], 8, 256, NULL);
        check_shape(tuned[i], 100000, 16, NULL);
    }
    check_shape("my_gemm(float*)", 8, 256, "Launch several blocks");
    check_shape("stencil(float*)", 100000, 16, "Use larger blocks");
    check_shape("cupy_max", 1, 256, "cupy.ascontiguousarray");
    check_shape("void at::native::reduce_kernel<512, 1>(int)", 1, 256, "PyTorch chose this grid");
    check_shape("void cub::DeviceReduceKernel<int>(int)", 1, 256, "A library chose this grid");
    check_shape("void at::native::reduce_kernel<512, 1>(int)", 100000, 16, NULL);
}

static void side_by_side_step(struct builder *run, int64_t start_ns, bool is_first) {
    (void)is_first;
    run->stream = 7;
    add_kernel(run, "wide", start_ns, 750 * US);
    run->stream = 8;
    add_work(run, kernel_of("narrow", 66, 256), start_ns, MS, UNKNOWN);
}

static void a_small_grid_wastes_nothing_beside_a_full_one(void **state) {
    (void)state;
    check_loop(side_by_side_step, MS, "small-grid", 200 * 125 * US, "narrow runs 66 blocks");
}

/* 40 steps of 1 ms, busy for half of it; the host is sampled `samples` times in all. */
static struct trace *sampled_run(int64_t samples, int64_t pause_ns) {
    struct builder run = build_run(40 * MS + pause_ns);
    for (int64_t step = 0; step < 40; step++) {
        int64_t at = step * MS + (step > 20 ? pause_ns : 0);
        add_call(&run, "cudaLaunchKernel", at, 5 * US);
        add_kernel(&run, "work", at + 5 * US, 495 * US);
        if (step < samples)
            add_host(&run, LANE_SAMPLES, event_type_of(EVENT_SAMPLE, "__pyx_f_4mesh_5tools_refine"),
                     at + 700 * US, 0, MS);
    }
    return finish_run(&run);
}

static void check_starved(struct trace *trace, const char *words) {
    struct profile *profile = profile_of(trace);
    assert_contains(finding_by_id(profile_findings(profile), "gpu-starved")->text, words);
    profile_free(profile);
    trace_close(trace);
}

static void a_few_samples_or_one_pause_are_not_taken_for_every_step(void **state) {
    (void)state;
    check_starved(sampled_run(18, 0), "while host code runs, in function mesh.tools.refine");
    check_starved(sampled_run(3, 0), "while host code runs.");
    check_starved(sampled_run(0, 500 * MS), "Step 21 alone holds 96% of the time at stake.");
}

static void host_code_before_the_first_kernel_of_a_step_counts(void **state) {
    (void)state;
    struct builder run = build_run(40 * MS);
    for (int64_t at = 0; at < 40 * MS; at += 10 * MS) {
        add_range(&run, "ProfilerStep#1", at, 10 * MS);
        add_range(&run, "load", at, 6 * MS);
        add_call(&run, "cudaLaunchKernel", at + 6 * MS, US);
        add_kernel(&run, "work", at + 6 * MS, 4 * MS);
    }
    check_starved(
        finish_run(&run),
        "idle for 6.00 ms a step (60%) while host code runs, mostly inside \"load\" (6.00 ms)");
}

static void start_up_is_not_blamed_where_it_was_not_seen(void **state) {
    (void)state;
    for (int is_seen = 0; is_seen < 2; is_seen++) {
        struct builder run = build_run(1000 * MS);
        if (is_seen)
            add_call(&run, "cudaMalloc", 600 * MS, 200 * MS);
        add_call(&run, "cudaLaunchKernel", 900 * MS - 5 * US, 5 * US);
        add_kernel(&run, "work", 900 * MS, 100 * MS);
        struct trace *trace = finish_run(&run);
        struct profile *profile = profile_of(trace);
        assert_contains(shown(profile, "startup")->text,
                        is_seen ? "first GPU work: host code (700.0 ms)"
                                : "the recording may lack that stretch");
        profile_free(profile);
        trace_close(trace);
    }
}

static void one_stalled_copy_is_no_loop_of_blocking_copies(void **state) {
    (void)state;
    struct builder run = build_run(300 * MS);
    add_call(&run, "cudaLaunchKernel", 0, US);
    add_kernel(&run, "work", US, 100 * MS);
    for (int64_t i = 0; i < 20; i++) {
        int64_t ns = i < 19 ? 20 * US : 80 * MS, at = (101 + i) * MS;
        add_call(&run, "cudaMemcpy", at, ns);
        add_work(&run, event_type_of_copy(COPY_DEVICE_TO_HOST, MEMORY_DEVICE, MEMORY_PINNED),
                 at + ns - 2 * US, 2 * US, 704);
    }
    struct trace *trace = finish_run(&run);
    struct profile *profile = profile_of(trace);
    assert_null(finding_by_id(&profile->findings, "blocking-copies"));
    assert_int_equal(finding_by_id(&profile->minor_findings, "blocking-copies")->cost_ns,
                     19 * (18 * US));
    profile_free(profile);
    trace_close(trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_faults_of_the_solver_are_named_and_then_gone),
        cmocka_unit_test(a_busy_gpu_has_no_findings),
        cmocka_unit_test(loops_that_starve_the_gpu_are_found),
        cmocka_unit_test(the_other_faults_are_found),
        cmocka_unit_test(a_copy_within_gpu_memory_is_no_wait),
        cmocka_unit_test(the_search_for_such_copies_can_be_cancelled),
        cmocka_unit_test(an_async_copy_into_pageable_memory_is_a_wait),
        cmocka_unit_test(a_first_launch_is_not_blamed_for_the_profiler_or_its_graph),
        cmocka_unit_test(samples_never_outweigh_their_part),
        cmocka_unit_test(one_long_pause_is_told_from_a_starved_loop),
        cmocka_unit_test(a_hang_leads_the_headline),
        cmocka_unit_test(start_up_is_not_blamed_where_it_was_not_seen),
        cmocka_unit_test(one_stalled_copy_is_no_loop_of_blocking_copies),
        cmocka_unit_test(calls_block_that_do_not_say_so),
        cmocka_unit_test(allocation_costs_the_idle_time_in_its_calls),
        cmocka_unit_test(a_run_that_mostly_copies_is_told_so),
        cmocka_unit_test(only_the_user_s_own_kernels_are_told_to_change_shape),
        cmocka_unit_test(a_small_grid_wastes_nothing_beside_a_full_one),
        cmocka_unit_test(a_few_samples_or_one_pause_are_not_taken_for_every_step),
        cmocka_unit_test(host_code_before_the_first_kernel_of_a_step_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
