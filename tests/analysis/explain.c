/* Launch stories, gaps, scopes, threads and ranks, on runs whose answers are plain by design. */
#include "analysis/explain/jump_targets.h"
#include "analysis/explain/launch_latency.h"
#include "analysis/explain/prose.h"
#include "analysis/explain/step_prose.h"
#include "report/stats.h"

#include "tests/analysis/runs.h"

static struct event event_with_id(struct trace *trace, int64_t id) {
    struct event event;
    assert_true(trace_event(trace, id, &event));
    return event;
}

static void assert_stages(const struct story *story, const int64_t microseconds[STAGE_COUNT]) {
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        assert_int_equal(story->stages[stage], microseconds[stage] * US);
    assert_int_equal(story->total_ns, story->wait.end_ns - story->call.start_ns);
}

static void a_story_sums_to_what_a_cpu_timer_reads(void **state) {
    (void)state;
    struct builder run = build_run(30 * MS);
    add_call(&run, "cudaLaunchKernel", 1000 * US, 8010 * US);
    add_kernel(&run, "first", 9020 * US, 6000 * US);
    add_host(&run, LANE_OVERHEAD, event_type_of(EVENT_OVERHEAD, "Lazy Function Loading"), 2 * MS,
             3 * MS, UNKNOWN);
    add_call(&run, "cudaLaunchKernel", 9100 * US, 10 * US);
    add_kernel(&run, "second", 15025 * US, 975 * US);
    add_call(&run, "cudaMemcpy", 9200 * US, 6900 * US);
    add_work(&run, event_type_of_copy(COPY_DEVICE_TO_HOST, MEMORY_DEVICE, MEMORY_PAGEABLE),
             16010 * US, 50 * US, 100);
    struct trace *trace = finish_run(&run);
    struct profile *profile = profile_of(trace);

    struct story story;
    struct event first = event_with_id(trace, row_named(profile, "first")->first_event);
    assert_true(story_of(trace, profile, &first, &story) && story.setup_is_estimated);
    assert_stages(&story, (int64_t[]){8000, 10, 10, 6000, 1040, 40});
    struct event call = story.call;
    assert_true(story_of(trace, NULL, &call, &story) && !story.setup_is_estimated);
    assert_stages(&story, (int64_t[]){3000, 5010, 10, 6000, 1040, 40});

    struct event second = event_with_id(trace, row_named(profile, "second")->first_event);
    assert_true(story_of(trace, profile, &second, &story));
    assert_stages(&story, (int64_t[]){0, 10, 5915, 975, 60, 40});
    assert_true(story.behind.id == first.id && story.ahead_count == 1);

    struct event copy =
        event_with_id(trace, row_named(profile, "[CUDA memcpy Device-to-Host]")->first_event);
    assert_true(story_of(trace, profile, &copy, &story));
    assert_stages(&story, (int64_t[]){0, 10, 6800, 50, 0, 40}); /* it queues inside its own call */
    profile_free(profile);
    trace_close(trace);
}

static void every_story_of_the_solver_adds_up(void **state) {
    (void)state;
    struct trace *trace = open_data("solver-after.sqlite");
    struct profile *profile = profile_of(trace);
    struct scan_filter filter = scope_scan(&profile->scope, LANE_BIT(LANE_STREAM));
    struct scan *scan = scan_open(trace, &filter, SCAN_BY_TIME);
    int waited = 0;
    for (const struct event *next; (next = scan_next(scan));) {
        struct event work = *next;
        struct story story;
        assert_true(story_of(trace, profile, &work, &story));
        for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
            assert_true(story.stages[stage] >= 0);
        assert_int_equal(story.total_ns,
                         story.wait.end_ns - min_i64(story.call.start_ns, work.start_ns));
        waited++;
    }
    assert_int_equal(waited, 1801);
    scan_close(scan);

    struct event typical;
    const struct row *residual = row_named(profile, "residual(float const*, float const*, float*)");
    assert_true(find_typical(trace, profile, residual, NULL, &typical));
    assert_near((double)event_duration(&typical), residual->time.median,
                residual->time.median / 200);
    struct event slowest = event_with_id(trace, residual->slowest_event);
    assert_int_equal(event_duration(&slowest), residual->time.max);
    assert_near(distribution_rank(&residual->time, (int64_t)residual->time.median), 0.5, 0.02);
    double shares[40];
    double sum = 0;
    struct histogram_axis axis = histogram_axis_of(&residual->time, NULL);
    histogram_fill(&residual->time, &axis, shares, COUNT_OF(shares));
    for (size_t i = 0; i < COUNT_OF(shares); i++)
        sum += shares[i];
    assert_near(sum, 1, 1e-9);
    profile_free(profile);
    trace_close(trace);
}

static void add_record(struct builder *run, int64_t at_ns) {
    add_call(run, "cudaEventRecord", at_ns, US);
    add_work(run, event_type_of(EVENT_RECORD, "record"), at_ns, 0, at_ns);
}

static void event_records_enclose_work_and_gaps(void **state) {
    (void)state;
    struct builder run = build_run(MS);
    add_call(&run, "cudaLaunchKernel", 0, 5 * US);
    add_kernel(&run, "earlier", 10 * US, 90 * US); /* the first record waits for it */
    add_record(&run, 20 * US);
    add_call(&run, "cudaLaunchKernel", 30 * US, 5 * US);
    add_kernel(&run, "timed", 102 * US, 50 * US);
    add_call(&run, "cudaLaunchKernel", 200 * US, 5 * US);
    add_kernel(&run, "timed", 210 * US, 90 * US);
    add_record(&run, 220 * US);
    add_call(&run, "cudaLaunchKernel", 230 * US, 5 * US);
    add_kernel(&run, "later", 300 * US, 90 * US);
    struct trace *trace = finish_run(&run);
    struct scan_filter filter = scope_scan(&(struct scope){0}, LANE_BIT(LANE_STREAM_SYNC));
    struct event record;
    struct record_interval interval = {0};
    assert_true(scan_nth(trace, &filter, 0, NULL, &record) &&
                !record_interval_of(trace, &record, &interval));
    assert_true(scan_nth(trace, &filter, 1, NULL, &record) &&
                record_interval_of(trace, &record, &interval));
    assert_int_equal(interval.elapsed_ns, 200 * US);
    assert_int_equal(interval.busy_ns, 140 * US);
    assert_int_equal(interval.operations, 2);
    trace_close(trace);
}

static void add_state(struct builder *run, enum event_style style, int64_t start_ms, int64_t ms) {
    add_host(run, LANE_STATES, styled(EVENT_THREAD_STATE, style, "state"), start_ms * MS, ms * MS,
             0);
}

static void add_samples(struct builder *run, const char *function, int64_t start_ms,
                        int64_t count) {
    for (int64_t i = 0; i < count; i++)
        add_host(run, LANE_SAMPLES, event_type_of(EVENT_SAMPLE, function), (start_ms + i) * MS + US,
                 0, MS);
}

static void a_gap_names_the_function_of_the_thread_that_ends_it(void **state) {
    (void)state;
    struct builder run = build_run(100 * MS);
    add_call(&run, "cudaLaunchKernel", 0, 5 * US);
    add_kernel(&run, "work", 10 * US, 20 * MS - 10 * US);
    add_call(&run, "cudaDeviceSynchronize", 5 * MS, 15 * MS);
    add_range(&run, "prepare", 20 * MS, 50 * MS);
    add_samples(&run, "app::pack(int)", 20, 40);
    add_call(&run, "cudaLaunchKernel", 70 * MS, 5 * US);
    add_kernel(&run, "work", 70 * MS + 10 * US, MS);
    add_state(&run, STATE_RUNNING, 0, 15);
    add_state(&run, STATE_SLEEPING, 15, 5);
    add_state(&run, STATE_RUNNING, 20, 40);
    add_state(&run, STATE_PREEMPTED, 60, 10);
    run.thread = writer_thread(run.writer, run.process, 101);
    add_range(&run, "log", 30 * MS, 60 * MS);
    add_samples(&run, "write_log", 20, 50);
    struct trace *trace = finish_run(&run);

    struct gap gap;
    assert_true(find_gap(trace, 0, 0, 1, MS, NULL, &gap));
    char *words = gap_describe(trace, 0, &gap, NULL);
    assert_string_equal(words, "host code inside \"prepare\" (100%), function app::pack (80%)");
    free(words);

    struct profile *profile = profile_of(trace);
    const struct thread_time *thread = &profile->threads.items[0];
    assert_true(thread->running_ns == 55 * MS && thread->off_cpu_ns == 15 * MS);
    assert_true(thread->sleeping_ns == 5 * MS && thread->preempted_ns == 10 * MS);
    assert_true(thread->waiting_ns == 15 * MS && thread->spinning_ns == 10 * MS);
    assert_int_equal(profile->threads.items[1].running_ns, UNKNOWN);
    assert_string_equal(profile->threads.items[1].function, "write_log");
    assert_int_equal(row_named(profile, "write_log")->time.total, 50 * MS);
    profile_free(profile);
    trace_close(trace);
}

static void idle_time_in_a_profiler_step_goes_to_its_operator(void **state) {
    (void)state;
    struct builder run = build_run(MS);
    add_range(&run, "ProfilerStep#3", 0, MS);
    add_host(&run, LANE_SPANS, styled(EVENT_RANGE, RANGE_OPERATOR, "DataLoader"), 100 * US,
             700 * US, UNKNOWN);
    add_host(&run, LANE_SPANS, styled(EVENT_RANGE, RANGE_OPERATOR, "aten::div"), 200 * US, 500 * US,
             UNKNOWN);
    add_kernel(&run, "work", 0, 100 * US);
    add_kernel(&run, "work", 900 * US, 100 * US);
    struct trace *trace = finish_run(&run);
    struct profile *profile = profile_of(trace);
    const struct cause *cause = cause_largest(&profile->causes[PART_IDLE_HOST], true);
    assert_string_equal(cause->name, "DataLoader");
    assert_int_equal(cause->ns, 700 * US);
    profile_free(profile);
    trace_close(trace);
}

static void within_takes_work_that_any_thread_launched_meanwhile(void **state) {
    (void)state;
    struct builder run = build_run(MS);
    add_call(&run, "cudaLaunchKernel", 0, 5 * US);
    add_kernel(&run, "forward", 10 * US, 140 * US); /* still runs when the range opens */
    add_range(&run, "backward 7", 100 * US, 100 * US);
    add_range(&run, "backward 8", 800 * US, 10 * US);
    run.thread = writer_thread(run.writer, run.process, 101);
    add_call(&run, "cudaLaunchKernel", 190 * US, 5 * US);
    add_kernel(&run, "gradient", 210 * US, 300 * US); /* starts after it closes */
    build_process(&run, 200);
    add_call(&run, "cudaLaunchKernel", 195 * US, US);
    add_kernel(&run, "stranger", 900 * US, 10 * US);
    struct trace *trace = finish_run(&run);
    struct profile *profile = profile_in(trace, (struct scope){.within = "backward"});
    assert_true(profile->kernel_count == 1 && row_named(profile, "gradient"));
    assert_int_equal(row_named(profile, "backward #")->time.count, 2);
    assert_int_equal(profile->breakdown.parts[PART_KERNELS], 300 * US);
    assert_int_equal(breakdown_wall(&profile->breakdown), (510 - 150 + 10) * US);
    profile_free(profile);

    profile = profile_in(trace, (struct scope){.filter = "backward 8"});
    assert_int_equal(profile->rows.count, 1);
    assert_int_equal(profile->rows.items[0].time.total, 10 * US);
    assert_int_equal(breakdown_wall(&profile->breakdown), MS);
    profile_free(profile);
    trace_close(trace);
}

static void the_straggler_is_the_rank_that_the_others_wait_for(void **state) {
    (void)state;
    struct builder run = build_run(200 * MS);
    for (int64_t rank = 0; rank < 3; rank++) {
        build_process(&run, 100 + rank);
        writer_edit_process(run.writer, run.process)->rank = rank;
        run.device = writer_device(run.writer, rank);
        int64_t compute_ns = rank == 1 ? 90 * MS : 40 * MS;
        run.stream = 7;
        add_kernel(&run, "solve", 0, compute_ns);
        add_host(&run, LANE_SPANS, styled(EVENT_RANGE, RANGE_MPI, "MPI_Barrier"), 100 * MS, 5 * MS,
                 UNKNOWN);
        add_kernel(&run, "finish", 109 * MS, MS);
        run.stream = 8;
        add_kernel(&run, "ncclDevKernel_AllReduce(ncclComm*)", compute_ns - 10 * MS,
                   110 * MS - compute_ns);
    }
    struct trace *trace = finish_run(&run);
    struct profile *profile = profile_of(trace);
    assert_int_equal(profile->ranks.count, 3);
    assert_int_equal(profile->devices.count, 3);
    array_for_each (rank, &profile->ranks) {
        assert_int_equal(rank->active_ns, 110 * MS);
        assert_int_equal(rank->compute_ns, rank->rank == 1 ? 91 * MS : 41 * MS);
        assert_int_equal(rank->nccl_ns, rank->rank == 1 ? 20 * MS : 70 * MS);
        assert_int_equal(rank->wait_ns, rank->nccl_ns - 10 * MS + rank->mpi_ns);
    }
    assert_int_equal(profile->nccl_sum_ns, 160 * MS);
    char *words = overview_ranks(profile);
    assert_contains(words, "Rank 1 is 40.0 ms late in all, in the kernel solve");
    free(words);
    profile_free(profile);
    trace_close(trace);
}

static void openacc_regions_come_with_their_gpu_time_and_bytes(void **state) {
    (void)state;
    struct builder run = build_run(MS);
    struct event_type upload = styled(EVENT_RANGE, RANGE_ACC_UPLOAD, "Enqueue Upload");
    upload.location = "sum.c:12";
    for (int64_t at_ns = 0; at_ns < 200 * US; at_ns += 100 * US) {
        add_host(&run, LANE_RANGES, styled(EVENT_RANGE, RANGE_ACC_DATA, "Enter Data"), at_ns,
                 75 * US, UNKNOWN);
        add_host(&run, LANE_RANGES, upload, at_ns, 50 * US, 4000);
        add_call(&run, "cuMemcpyHtoDAsync_v2", at_ns + US, 5 * US);
        add_work(&run, event_type_of_copy(COPY_HOST_TO_DEVICE, MEMORY_PINNED, MEMORY_DEVICE),
                 at_ns + 9 * US, 4 * US, 4000);
    }
    struct trace *trace = finish_run(&run);
    struct profile *profile = profile_of(trace);
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    struct page page = page_on(out, PAGE_CSV, 0, CHARSET_UTF8);
    page_table_once(&page, NULL, stats_openacc(&(struct stats_input){{trace, profile}}));
    fclose(out);
    assert_contains(text, ",Enter Data,8000,2,0.008\n");
    assert_contains(
        text,
        "\n40.0,100000,2,50000.0,50000.0,50000,50000,0.0,Enqueue Upload@sum.c:12,8000,2,0.008\n");
    free(text);
    profile_free(profile);
    trace_close(trace);
}

/* The GPU waits while the host is inside the range "load", and `site` then launches a kernel. */
static void assert_wait_is_named(struct frame site, const char *words) {
    struct builder run = build_run(300 * MS);
    uint32_t stack = writer_frame(run.writer, &site);
    for (int64_t ns = 9 * MS; ns < 300 * MS; ns += 10 * MS) {
        add_range(&run, "load", ns - 8 * MS, 8 * MS);
        add_with_stack(
            &run, LANE_API, styled(EVENT_API, API_RUNTIME, "cudaLaunchKernel"),
            (struct new_event){0, 0, ns, ns + 5 * US, ++run.correlation, 0, .stack = stack});
        add_kernel(&run, "work", ns + 10 * US, 900 * US);
    }
    struct trace *trace = finish_run(&run);
    struct profile *profile = profile_of(trace);
    char *headline = step_headline(profile);
    assert_contains(headline, words);
    free(headline);
    profile_free(profile);
    trace_close(trace);
}

static void a_wait_is_named_by_its_line_or_else_by_its_range(void **state) {
    (void)state;
    assert_wait_is_named((struct frame){0, FRAME_NATIVE, "step", "solver.cu", 12, "/home/u/solver"},
                         "mostly between calls at solver.cu:12");
    assert_wait_is_named((struct frame){0, FRAME_NATIVE, "step", NULL, UNKNOWN, "/home/u/solver"},
                         "mostly inside \"load\"");
    assert_wait_is_named((struct frame){0, FRAME_NATIVE, "step2", NULL, UNKNOWN, "/home/u/solver"},
                         "mostly inside \"load\"");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_story_sums_to_what_a_cpu_timer_reads),
        cmocka_unit_test(every_story_of_the_solver_adds_up),
        cmocka_unit_test(event_records_enclose_work_and_gaps),
        cmocka_unit_test(a_gap_names_the_function_of_the_thread_that_ends_it),
        cmocka_unit_test(a_wait_is_named_by_its_line_or_else_by_its_range),
        cmocka_unit_test(idle_time_in_a_profiler_step_goes_to_its_operator),
        cmocka_unit_test(within_takes_work_that_any_thread_launched_meanwhile),
        cmocka_unit_test(the_straggler_is_the_rank_that_the_others_wait_for),
        cmocka_unit_test(openacc_regions_come_with_their_gpu_time_and_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
