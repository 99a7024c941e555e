/* Which rank holds the others up, and what findings say of several ranks. */
#include "analysis/explain/prose.h"

#include "tests/analysis/runs.h"

enum {
    STEPS = 50
};

static void build_rank(struct builder *run, int64_t rank, int64_t gpu) {
    build_process(run, 100 + rank);
    writer_edit_process(run->writer, run->process)->rank = rank;
    run->device = writer_device(run->writer, gpu);
}

/* UNKNOWN if there is none. */
static int64_t straggler_of(const struct profile *profile) {
    uint32_t process = profile_communication(profile)->lateness.late_process;
    array_for_each (rank, &profile->ranks)
        if (rank->process == process)
            return rank->rank;
    return UNKNOWN;
}

static void any_library_s_collectives_are_communication(void **state) {
    (void)state;
    static const char *const kernels[] = {
        "void vllm::cross_device_reduce_1stage<__nv_bfloat16, 2>(vllm::RankData*)",
        "void sglang::cross_device_reduce_2stage<__half, 8>(sglang::RankData*)",
        "void (anonymous namespace)::multimem_all_reduce_kernel<c10::BFloat16, 16>(c10::BFloat16*)",
        "void deep_ep::intranode::dispatch<8, 768>(int4*)",
        "mscclKernel_Sum_half_Simple(ncclDevComm*)",
    };
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        struct builder run = build_run(10 * MS);
        for (int64_t rank = 0; rank < 2; rank++) {
            build_rank(&run, rank, rank);
            int64_t ns = rank ? 9 * MS : 4 * MS;
            add_kernel(&run, "layer", 0, ns);
            add_kernel(&run, kernels[i], ns, 10 * MS - ns);
        }
        struct trace *trace = finish_run(&run);
        struct profile *profile = profile_of(trace);
        assert_int_equal(straggler_of(profile), 1);
        assert_int_equal(profile->ranks.items[0].compute_ns, 4 * MS);
        assert_int_equal(profile->ranks.items[1].compute_ns, 9 * MS);
        profile_free(profile);
        trace_close(trace);
    }
}

static void a_rank_s_children_are_not_ranks(void **state) {
    (void)state;
    struct builder run = build_run(10 * MS);
    build_rank(&run, 0, 0);
    add_call(&run, "cudaLaunchKernel", 0, 5 * US);
    for (int64_t pid = 200; pid < 203; pid++) {
        build_process(&run, pid);
        writer_edit_process(run.writer, run.process)->rank = 0;
        add_range(&run, "decode", 0, 5 * MS);
    }
    struct trace *trace = finish_run(&run);
    struct profile *profile = profile_of(trace);
    assert_int_equal(profile->ranks.count, 0);
    profile_free(profile);
    trace_close(trace);
}

static void add_sample(struct builder *run, const char *name, const char *module, int64_t at_ns) {
    struct event_type type = event_type_of(EVENT_SAMPLE, name);
    type.domain = module;
    add_host(run, LANE_SAMPLES, type, at_ns, 0, MS);
}

typedef void host_fn(struct builder *run, int64_t rank, int64_t step, int64_t start_ns);

/* Steps of 3 ms, in which each of three ranks has a kernel and a blocking copy on the one GPU, and
 * then 2 ms of host code. Rank 0 is the first to go on. */
static struct trace *job_of(host_fn *host) {
    struct builder run = build_run(STEPS * (3 * MS));
    for (int64_t rank = 0; rank < 3; rank++) {
        build_rank(&run, rank, 0);
        for (int64_t step = 0; step < STEPS; step++) {
            int64_t at = step * 3 * MS + rank * 300 * US;
            add_call(&run, "cudaLaunchKernel", at, 10 * US);
            add_kernel(&run, "relax", at + 10 * US, 100 * US);
            add_call(&run, "cudaMemcpy", at + 20 * US, 280 * US);
            add_work(&run, event_type_of_copy(COPY_DEVICE_TO_HOST, MEMORY_DEVICE, MEMORY_PAGEABLE),
                     at + 200 * US, 100 * US, 1 << 20);
            host(&run, rank, step, step * 3 * MS + MS);
        }
    }
    return finish_run(&run);
}

static void sampled_late(struct builder *run, int64_t rank, int64_t step, int64_t start_ns) {
    (void)step;
    for (int64_t at = start_ns + 500 * US; at < start_ns + 2 * MS; at += MS)
        if (rank == 1)
            add_sample(run, "rebuild_mesh(double)", "solver", at);
        else
            add_sample(run, "[mca_btl_vader.so]", "mca_btl_vader.so", at);
}

/* All are in MPI, but a tenth of rank 1's samples happen to fall elsewhere. */
static void sampled_even(struct builder *run, int64_t rank, int64_t step, int64_t start_ns) {
    add_sample(run, "opal_progress", "libopen-pal.so.40", start_ns + 500 * US);
    if (rank != 1 || step % 5)
        add_sample(run, "[libmpi.so.40]", "libmpi.so.40", start_ns + 1500 * US);
}

/* Samples show who is in MPI, but not for whom it waits. */
static void samples_alone_give_a_hint_and_blame_nobody(void **state) {
    (void)state;
    host_fn *const hosts[] = {sampled_late, sampled_even};
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        struct trace *trace = job_of(hosts[i]);
        struct profile *profile = profile_of(trace);
        char *words = overview_ranks(profile);
        assert_int_equal(straggler_of(profile), UNKNOWN);
        assert_contains(finding_by_id(profile_findings(profile), "gpu-starved")->text,
                        "mostly in MPI");
        assert_int_equal(strstr(words, "rank 1") && strstr(words, "rebuild_mesh"), i == 0);
        free(words);
        profile_free(profile);
        trace_close(trace);
    }
}

static void a_sum_over_ranks_and_a_shared_gpu_are_said(void **state) {
    (void)state;
    struct trace *trace = job_of(sampled_even);
    struct profile *profile = profile_of(trace);
    const struct finding_list *findings = profile_findings(profile);
    assert_contains(finding_by_id(findings, "pageable-copies")->text,
                    "at 10.5 GB/s, summed over 3 ranks.");
    assert_near((double)finding_by_id(findings, "pageable-copies")->step_cost_ns, 300e3, 6e3);
    assert_contains(finding_by_id(findings, "blocking-copies")->text, "Ranks share a GPU");
    profile_free(profile);
    trace_close(trace);
}

static void the_idle_time_of_each_gpu_is_told_from_that_of_all(void **state) {
    (void)state;
    struct builder run = build_run(STEPS * MS);
    for (int64_t rank = 0; rank < 2; rank++) {
        build_rank(&run, rank, rank);
        for (int64_t at = rank * 200 * US; at < STEPS * MS; at += MS) {
            add_call(&run, "cudaLaunchKernel", at, US);
            add_kernel(&run, "work", at, 600 * US);
        }
    }
    struct trace *trace = finish_run(&run);
    struct profile *profile = profile_of(trace);
    const struct finding *finding = finding_by_id(profile_findings(profile), "gpu-starved");
    assert_near((double)finding->step_cost_ns, 400e3, 8e3);
    assert_contains(finding->text, "On average each GPU is idle");
    assert_contains(finding->text, "All GPUs are idle in host code at once for ");
    profile_free(profile);
    trace_close(trace);
}

static void a_straggler_among_equal_ranks_goes_by_its_name(void **state) {
    (void)state;
    struct builder run = build_run(10 * MS);
    for (int64_t i = 0; i < 2; i++) {
        build_rank(&run, i, i);
        writer_edit_process(run.writer, run.process)->rank = 0;
        writer_edit_process(run.writer, run.process)->pid = UNKNOWN;
        writer_edit_process(run.writer, run.process)->name = i ? "[TP01] 501" : "[TP00] 500";
        add_kernel(&run, "layer", 0, (4 + 5 * i) * MS);
        add_kernel(&run, "ncclDevKernel_AllReduce", (4 + 5 * i) * MS, (6 - 5 * i) * MS);
    }
    struct trace *trace = finish_run(&run);
    struct profile *profile = profile_of(trace);
    char *words = overview_ranks(profile);
    assert_contains(words, "[TP01] 501 is 5.00 ms late");
    free(words);
    profile_free(profile);
    trace_close(trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_library_s_collectives_are_communication),
        cmocka_unit_test(a_rank_s_children_are_not_ranks),
        cmocka_unit_test(samples_alone_give_a_hint_and_blame_nobody),
        cmocka_unit_test(a_sum_over_ranks_and_a_shared_gpu_are_said),
        cmocka_unit_test(the_idle_time_of_each_gpu_is_told_from_that_of_all),
        cmocka_unit_test(a_straggler_among_equal_ranks_goes_by_its_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
