/* The critical path and predictions, against a simulator of streams and against real runs. */
#include "analysis/path/prediction.h"
#include "analysis/loop/finder.h"
#include "tests/support/job.h"
#include "trace/dependency.h"

#include "tests/analysis/runs.h"

enum {
    SEEDS = 150,
    STREAMS = 5, /* the legacy default one, two blocking ones and two others */
    EVENTS = 3,
    NAMES = 4, /* of kernels, and of ranges of host code */
    CALL_NS = 4000,
    GAP_NS = 1000,
    RETURN_NS = 2000,
};

struct edit {
    const char *name;
    double factor;
};

/* A thread and a GPU, with a clock for each stream and event. */
struct machine {
    struct builder run;
    struct edit change;
    int64_t host_ns, streams_ns[STREAMS], events_ns[EVENTS];
    int64_t first_ns, last_ns; /* of GPU work */
};

static enum stream_kind kind_of(int stream) {
    return stream == 0 ? STREAM_LEGACY_DEFAULT : stream < 3 ? STREAM_BLOCKING : STREAM_NON_BLOCKING;
}

static int64_t changed(const struct machine *machine, const char *name, int64_t ns) {
    bool matches = machine->change.name && strcmp(name, machine->change.name) == 0;
    return matches ? llround((double)ns * machine->change.factor) : ns;
}

static int64_t ready_ns(const struct machine *machine, int stream) {
    int64_t ns = machine->streams_ns[stream];
    for (int other = 0; other < STREAMS; other++)
        if ((stream == 0 && kind_of(other) == STREAM_BLOCKING) ||
            (other == 0 && kind_of(stream) == STREAM_BLOCKING))
            ns = max_i64(ns, machine->streams_ns[other]);
    return ns;
}

static void call(struct machine *machine, const char *name, int64_t end_ns,
                 struct wait_target target) {
    struct builder *run = &machine->run;
    struct attribute attributes[WAIT_TARGET_ATTRIBUTES];
    struct event_type type = styled(EVENT_API, API_RUNTIME, name);
    writer_event(run->writer,
                 &(struct new_event){
                     writer_host_lane(run->writer, LANE_API, run->process, run->thread, NULL),
                     writer_type(run->writer, &type), machine->host_ns, end_ns, ++run->correlation,
                     0,
                     writer_attributes(run->writer, attributes,
                                       wait_target_to_attributes(&target, attributes))});
    machine->host_ns = end_ns + 500;
}

static void on_stream(struct machine *machine, int stream, struct event_type type, int64_t start_ns,
                      int64_t ns, int64_t value) {
    struct builder *run = &machine->run;
    bool is_work = event_is_gpu_work(type.kind);
    run->stream = 7 + stream;
    uint32_t lane = writer_device_lane(run->writer, is_work ? LANE_STREAM : LANE_STREAM_SYNC,
                                       run->process, run->device, 1, run->stream, NULL);
    lane_set_stream_kind(writer_edit_lane(run->writer, lane), kind_of(stream));
    add_work(run, type, start_ns, ns, value);
    if (!is_work)
        return;
    machine->streams_ns[stream] = start_ns + ns;
    machine->first_ns = machine->first_ns ? min_i64(machine->first_ns, start_ns) : start_ns;
    machine->last_ns = max_i64(machine->last_ns, start_ns + ns);
}

static void launch(struct machine *machine, int stream, const char *name, int64_t ns) {
    int64_t end_ns = machine->host_ns + CALL_NS;
    call(machine, "cudaLaunchKernel", end_ns, wait_target_unknown());
    on_stream(machine, stream, kernel_of(name, 4096, 256),
              max_i64(end_ns, ready_ns(machine, stream)) + GAP_NS, changed(machine, name, ns),
              UNKNOWN);
}

static void copy_back(struct machine *machine, int stream, int64_t ns) {
    int64_t start_ns = max_i64(machine->host_ns, ready_ns(machine, stream)) + CALL_NS;
    call(machine, "cudaMemcpyAsync", start_ns + ns + RETURN_NS, wait_target_unknown());
    on_stream(machine, stream,
              event_type_of_copy(COPY_DEVICE_TO_HOST, MEMORY_DEVICE, MEMORY_PAGEABLE), start_ns, ns,
              1000);
}

static void record_or_wait(struct machine *machine, int stream, int event, bool records) {
    int64_t at_ns = machine->host_ns, *event_ns = &machine->events_ns[event];
    call(machine, records ? "cudaEventRecord" : "cudaStreamWaitEvent", at_ns + GAP_NS,
         wait_target_unknown());
    on_stream(machine, stream, event_type_of(records ? EVENT_RECORD : EVENT_WAIT, "sync"), at_ns, 0,
              event + 1);
    machine->streams_ns[stream] = max_i64(ready_ns(machine, stream), records ? 0 : *event_ns);
    *event_ns = records ? machine->streams_ns[stream] : *event_ns;
}

static void wait_until(struct machine *machine, const char *name, int64_t ns,
                       struct wait_target target) {
    call(machine, name, max_i64(machine->host_ns, ns) + RETURN_NS, target);
}

static void act(struct machine *machine, uint64_t *seed) {
    static const char *const kernels[NAMES] = {"k0", "k1", "k2", "k3"}, *const ranges[NAMES] = {
                                                                            "h0", "h1", "h2", "h3"};
    int stream = (int)random_below(seed, STREAMS), event = (int)random_below(seed, EVENTS);
    int64_t name = random_below(seed, NAMES), ns = 20 * (100 + random_below(seed, 20000));
    int64_t choice = random_below(seed, 24);
    if (choice < 10) {
        launch(machine, stream, kernels[name], ns);
    } else if (choice < 14) {
        add_range(&machine->run, ranges[name], machine->host_ns,
                  changed(machine, ranges[name], ns));
        machine->host_ns += changed(machine, ranges[name], ns) + 500;
    } else if (choice < 20) {
        record_or_wait(machine, stream, event, choice < 17);
    } else if (choice == 20) {
        wait_until(machine, "cudaStreamSynchronize",
                   stream ? machine->streams_ns[stream] : ready_ns(machine, 0),
                   (struct wait_target){1, 7 + stream, UNKNOWN});
    } else if (choice == 21) {
        wait_until(machine, "cudaEventSynchronize", machine->events_ns[event],
                   (struct wait_target){UNKNOWN, UNKNOWN, event + 1});
    } else if (choice == 22) {
        wait_until(machine, "cudaDeviceSynchronize", machine->last_ns, wait_target_unknown());
    } else {
        copy_back(machine, stream, ns);
    }
}

struct simulated {
    struct trace *trace;
    int64_t active_ns;
};

/* The same program for the same seed. It has every name, and no loop. */
static struct simulated simulate(uint64_t seed, struct edit change) {
    struct machine machine = {build_run(UNKNOWN), change, MS};
    for (int stream = 0; stream < STREAMS; stream++)
        launch(&machine, stream, "first", 10 * US);
    for (int i = 0; i < 200; i++)
        act(&machine, &seed);
    launch(&machine, 0, "last", 10 * US);
    return (struct simulated){finish_run(&machine.run), machine.last_ns - machine.first_ns};
}

struct subject {
    struct trace *trace;
    struct model_source source;
};

static struct subject subject_of(struct trace *trace) {
    struct error error = {0};
    struct profile *profile =
        profile_get_with(trace, NULL, PROFILE_ROWS, &steps_collector, NULL, &error);
    assert_ok(profile, &error);
    return (struct subject){trace, {profile, names_new(&trace, 1), 0, stacks_new(trace)}};
}

static void subject_free(struct subject *subject) {
    profile_free((struct profile *)subject->source.profile);
    names_free(subject->source.names);
    stacks_free(subject->source.stacks);
    trace_close(subject->trace);
}

static struct prediction predict_with(const struct subject *subject, const char *pattern,
                                      double factor, enum remedy remedy) {
    struct what_if what_if = {0};
    struct prediction prediction;
    struct error error = {0};
    if (pattern)
        array_push(&what_if.scalings, (struct scaling){pattern, factor});
    else
        what_if.remedies[remedy] = true;
    assert_ok(predict(&prediction, &subject->source, &what_if, &error), &error);
    array_free(&what_if.scalings);
    return prediction;
}

static int64_t predicted_ns(const struct subject *subject, const char *pattern, double factor) {
    struct prediction prediction = predict_with(subject, pattern, factor, 0);
    int64_t ns = prediction.active.ns[OUTLOOK_LIKELY];
    prediction_free(&prediction);
    return ns;
}

static int64_t step_with(const struct subject *subject, enum remedy remedy, enum outlook outlook) {
    struct prediction prediction = predict_with(subject, NULL, 0, remedy);
    int64_t ns = prediction.step.ns[outlook];
    prediction_free(&prediction);
    return ns;
}

static void assert_path_sums_to(const struct model *model, int64_t span_ns) {
    int64_t ns = 0;
    array_for_each (row, &model->path.rows)
        ns += row->ns;
    assert_int_equal(ns, span_ns);
}

static void the_path_is_exactly_the_span(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct simulated run = simulate(seed, (struct edit){0});
        struct subject subject = subject_of(run.trace);
        struct model model;
        assert_true(model_of_span(&model, &subject.source, INT64_MAX, &(struct error){0}));
        assert_path_sums_to(&model, run.active_ns);
        assert_int_equal(model.path.unexplained_ns + model.graph->dropped_edges, 0);
        struct path_span part = model.graph->span;
        part.from_ns += run.active_ns / 3;
        part.to_ns -= run.active_ns / 4;
        model_free(&model);
        assert_true(model_of_stretch(&model, &subject.source, part, INT64_MAX, &(struct error){0}));
        assert_path_sums_to(&model, part.to_ns - part.from_ns);
        model_free(&model);
        subject_free(&subject);
    }
}

static void a_factor_of_1_changes_nothing_and_a_lower_one_loses_nothing(void **state) {
    (void)state;
    static const char *const patterns[] = {"k0",          "k[12]",  "h", "Launch",
                                           "Synchronize", "memcpy", "."};
    for (uint64_t seed = 1; seed <= SEEDS / 3; seed++) {
        struct simulated run = simulate(seed, (struct edit){0});
        struct subject subject = subject_of(run.trace);
        for (size_t i = 0; i < COUNT_OF(patterns); i++) {
            int64_t last_ns = predicted_ns(&subject, patterns[i], 1);
            assert_int_equal(last_ns, run.active_ns);
            for (int quarters = 3; quarters >= 0; quarters--) {
                int64_t ns = predicted_ns(&subject, patterns[i], quarters / 4.0);
                assert_in_range(ns, 0, last_ns);
                last_ns = ns;
            }
        }
        subject_free(&subject);
    }
}

static void a_prediction_is_what_the_simulator_then_does(void **state) {
    (void)state;
    static const struct edit changes[] = {{"k1", 0.25}, {"k2", 3}, {"h0", 0.05}, {"h3", 4}};
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct subject subject = subject_of(simulate(seed, (struct edit){0}).trace);
        for (size_t i = 0; i < COUNT_OF(changes); i++) {
            struct simulated real = simulate(seed, changes[i]);
            assert_int_equal(predicted_ns(&subject, changes[i].name, changes[i].factor),
                             real.active_ns);
            trace_close(real.trace);
        }
        subject_free(&subject);
    }
}

static void the_real_runs_of_pipeline_are_predicted_within_2_percent(void **state) {
    (void)state;
    static const struct edit changes[] = {{"assemble", 0.9}, {"assemble", 0.5}, {"smooth", 0.5},
                                          {"smooth", 1.5},   {"reduce", 0.5},   {"prepare", 0},
                                          {"check", 0},      {"check", 4}};
    char *path = reference_path("predict/pipeline-base.sqlite.gz");
    struct subject base = subject_of(open_run(path));
    free(path);
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        char *name =
            xasprintf("predict/pipeline-%s=%g.sqlite.gz", changes[i].name, changes[i].factor);
        path = reference_path(name);
        struct subject real = subject_of(open_run(path));
        double real_ns = (double)breakdown_active(&real.source.profile->breakdown);
        assert_near((double)predicted_ns(&base, changes[i].name, changes[i].factor), real_ns,
                    real_ns / 50);
        subject_free(&real);
        free(path);
        free(name);
    }
    subject_free(&base);
}

static int64_t rank_5_is_late(int rank, int step) {
    (void)step;
    return rank == 5 ? 1600 * US : 0;
}

static void the_path_leads_through_the_late_rank_whatever_its_clock(void **state) {
    (void)state;
    for (int has_no_gpu = 0; has_no_gpu < 2; has_no_gpu++) {
        struct builder run = {writer_new(&(struct writer_options){0})};
        job_write(&(struct job){16, 40, has_no_gpu, rank_5_is_late, 5 * MS}, 0, 16, run.writer);
        struct subject subject = subject_of(finish_run(&run));
        double even_ns = JOB_WORK_NS + JOB_TRANSFER_NS + JOB_REDUCTION_NS;
        struct prediction gone = predict_with(&subject, "rebuild", 0, 0);
        assert_string_equal(gone.before.rows.items[0].name, "rebuild");
        assert_near((double)gone.step.ns[OUTLOOK_LIKELY], even_ns, 10e3);
        assert_near((double)step_with(&subject, REMEDY_BALANCE, OUTLOOK_BEST), even_ns, 10e3);
        assert_near((double)step_with(&subject, REMEDY_BALANCE, OUTLOOK_LIKELY), even_ns + 100e3,
                    10e3);
        struct what_if both = {.remedies[REMEDY_BALANCE] = true};
        struct prediction left;
        array_push(&both.scalings, (struct scaling){"rebuild", 0});
        assert_true(predict(&left, &subject.source, &both, &(struct error){0}));
        assert_near((double)left.step.ns[OUTLOOK_LIKELY], even_ns, 10e3);
        array_free(&both.scalings);
        prediction_free(&left);
        prediction_free(&gone);
        subject_free(&subject);
    }
}

/* 30 kernels of 5 µs a step, each launched 20 µs after the last. A second thread launches half. */
static struct trace *launch_bound_run(void) {
    struct builder run = build_run(UNKNOWN);
    uint32_t threads[] = {run.thread, writer_thread(run.writer, run.process, 101)};
    for (int64_t i = 0; i < 1800; i++) {
        char *name = xasprintf("%s_%d", i % 30 < 15 ? "forward" : "backward", (int)(i % 15));
        run.thread = threads[i % 30 >= 15];
        add_call(&run, "cudaLaunchKernel", MS + i * 20 * US, 4 * US);
        add_kernel(&run, name, MS + i * 20 * US + 5 * US, 5 * US);
        if (i % 30 >= 15 && i % 30 < 29)
            add_range(&run, "gradient", MS + i * 20 * US + 5 * US, 14 * US);
        run.thread = threads[0];
        if (i % 30 == 15)
            add_range(&run, "second half", MS + i * 20 * US - 10 * US, 300 * US);
        free(name);
    }
    return finish_run(&run);
}

static void threads_that_take_turns_are_one_chain(void **state) {
    (void)state;
    struct subject subject = subject_of(launch_bound_run());
    struct prediction prediction = predict_with(&subject, "gradient", 0.5, 0);
    assert_int_equal(prediction.step.recorded_ns, 600 * US);
    assert_int_equal(prediction.step.ns[OUTLOOK_LIKELY], (600 - 14 * 7) * US);
    assert_int_equal(step_with(&subject, REMEDY_GRAPH, OUTLOOK_LIKELY), 30 * (6 * US));
    struct prediction half = predict_with(&subject, "second half", 0.5, 0);
    assert_near((double)half.step.ns[OUTLOOK_LIKELY], 450e3, 5e3);
    prediction_free(&half);
    const struct finding *first = profile_findings(subject.source.profile)->items;
    assert_near(
        (double)finding_by_id(profile_findings(subject.source.profile), "launch-bound")->gain.ns,
        420e3, 10e3);
    assert_true(first->gain.is_known);
    prediction_free(&prediction);
    subject_free(&subject);
}

/* In each step, lines 5 and 55 of a Python program work for 3 and 6 ms and then launch a kernel. */
static struct trace *sampled_python_run(void) {
    struct builder run = build_run(300 * MS);
    uint32_t native =
        writer_frame(run.writer, &(struct frame){0, FRAME_NATIVE, "decode", .line = UNKNOWN});
    for (int64_t ms = 1; ms < 270; ms++) {
        add_with_stack(
            &run, LANE_SAMPLES, event_type_of(EVENT_SAMPLE, "decode"),
            (struct new_event){0, 0, ms * MS - 1, ms * MS - 1, UNKNOWN, MS, .stack = native});
        if (ms % 9 != 0 && ms % 9 != 3)
            continue;
        struct frame line = {0, FRAME_PYTHON, "step", "train.py", ms % 9 ? 5 : 55};
        add_with_stack(&run, LANE_API, styled(EVENT_API, API_RUNTIME, "cudaLaunchKernel"),
                       (struct new_event){0, 0, ms * MS, ms * MS + 5 * US, ++run.correlation, 0,
                                          .stack = writer_frame(run.writer, &line)});
        add_kernel(&run, ms % 9 ? "forward" : "backward", ms * MS + 10 * US, 20 * US);
        line.line = ms % 9 ? 55 : 5;
        add_with_stack(&run, LANE_API, styled(EVENT_API, API_RUNTIME, "cudaGetDevice"),
                       (struct new_event){0, 0, ms * MS + 6 * US, ms * MS + 7 * US,
                                          ++run.correlation, 0,
                                          .stack = writer_frame(run.writer, &line)});
    }
    return finish_run(&run);
}

static void a_python_line_is_scaled_with_the_native_code_that_was_sampled_in_it(void **state) {
    (void)state;
    struct subject subject = subject_of(sampled_python_run());
    struct prediction prediction = predict_with(&subject, "train.py:5", 0, 0);
    assert_int_equal(prediction.step.recorded_ns, 9 * MS);
    assert_near((double)prediction.step.ns[OUTLOOK_LIKELY], 6e6, 20e3);
    prediction_free(&prediction);
    subject_free(&subject);
}

/* Between two launches, two functions work for 1.1 ms each, and are sampled about once. */
static void the_first_function_after_a_call_gets_its_share_of_samples(void **state) {
    (void)state;
    const int64_t step_ns = 2210 * US, period_ns = 1003 * US;
    struct builder run = build_run(401 * step_ns);
    for (int64_t ns = 0; ns < 400 * step_ns; ns += step_ns) {
        add_with_stack(&run, LANE_API, styled(EVENT_API, API_RUNTIME, "cudaLaunchKernel"),
                       (struct new_event){0, 0, ns, ns + 5 * US, ++run.correlation, 0});
        add_kernel(&run, "work", ns + 10 * US, 20 * US);
    }
    for (int64_t ns = period_ns; ns < 400 * step_ns; ns += period_ns)
        add_with_stack(&run, LANE_SAMPLES,
                       event_type_of(EVENT_SAMPLE, ns % step_ns < step_ns / 2 ? "first" : "second"),
                       (struct new_event){0, 0, ns, ns, UNKNOWN, period_ns});
    struct subject subject = subject_of(finish_run(&run));
    struct prediction prediction = predict_with(&subject, "first", 0, 0);
    assert_near((double)prediction.mean_step.ns[OUTLOOK_LIKELY], 1105e3, 60e3);
    prediction_free(&prediction);
    subject_free(&subject);
}

/* Kernels of 200 and 300 µs run side by side, and an empty node joins them before a third. */
static void an_empty_node_of_a_graph_passes_its_edges_on(void **state) {
    (void)state;
    struct builder run = build_run(MS);
    static const int64_t edges[][2] = {{UNKNOWN, 1}, {UNKNOWN, 2}, {1, 3}, {2, 3}, {3, 4}};
    for (size_t i = 0; i < COUNT_OF(edges); i++)
        writer_graph_edge(run.writer, &(struct graph_edge){run.process, edges[i][0], edges[i][1]});
    add_call(&run, "cudaGraphLaunch", 0, 5 * US);
    add_work(&run, kernel_of("long", 1, 1), 10 * US, 300 * US, 2);
    add_work(&run, kernel_of("joined", 1, 1), 311 * US, 100 * US, 4);
    run.stream++;
    add_work(&run, kernel_of("short", 1, 1), 10 * US, 200 * US, 1);
    struct subject subject = subject_of(finish_run(&run));
    assert_int_equal(predicted_ns(&subject, "short", 3), 701 * US);
    assert_int_equal(predicted_ns(&subject, "long", 0.1), 301 * US);
    subject_free(&subject);
}

/* Kernels of 100 µs, and a host that needs 30 µs for each and is held by a queue of 1,000. */
static void a_full_queue_is_a_wait(void **state) {
    (void)state;
    struct builder run = build_run(UNKNOWN);
    int64_t host_ns = MS, gpu_ns = MS + 5 * US;
    for (int64_t i = 0; i < 6000; i++, gpu_ns += 100 * US) {
        int64_t end_ns = max_i64(host_ns, i < 1000 ? 0 : gpu_ns - 999 * (100 * US)) + 4 * US;
        add_call(&run, "cudaLaunchKernel", host_ns, end_ns - host_ns);
        add_kernel(&run, i % 3 ? "slow" : "slower", gpu_ns, 99 * US);
        host_ns = end_ns + 26 * US;
    }
    struct subject subject = subject_of(finish_run(&run));
    assert_near((double)predicted_ns(&subject, "slow", 0.5), 6000 * 50.5e3, 2e6);
    assert_near((double)predicted_ns(&subject, "slow", 0.1), 6000 * 30e3, 10e6);
    subject_free(&subject);
}

static void what_the_trace_does_not_explain_gets_no_prediction(void **state) {
    (void)state;
    struct builder run = build_run(UNKNOWN);
    for (int64_t at = MS; at < 50 * MS; at += MS) {
        add_call(&run, "cudaLaunchKernel", at, 4 * US);
        add_kernel(&run, "held_up", at + 800 * US, 100 * US);
        add_call(&run, "cudaDeviceSynchronize", at + 5 * US, 897 * US);
    }
    struct subject subject = subject_of(finish_run(&run));
    struct prediction prediction = predict_with(&subject, "held_up", 0.5, 0);
    assert_int_equal(prediction.step.ns[OUTLOOK_LIKELY], UNKNOWN);
    assert_contains(prediction.text, "There is no prediction. For 79% of the time");
    array_for_each (finding, profile_findings(subject.source.profile))
        assert_false(finding->gain.is_known);
    prediction_free(&prediction);
    subject_free(&subject);
}

static void the_command_says_what_is_wrong(void **state) {
    (void)state;
    static const struct {
        const char *options, *words;
        int status;
    } cases[] = {
        {"--scale residual=0.5", "With residual at 50% of its time, a step would take", 0},
        {"--scale 'cuda(Malloc|Free)=0' --pinned --format json", "\"predicted_step_ns\": ", 0},
        {"", "say what changes", 2},
        {"--scale residual", "is not REGEX=FACTOR", 2},
        {"--scale residual=-1", "is not from 0 to a million", 2},
        {"--pinned --balanced", "Nothing would change with balanced ranks", 0},
        {"--scale 'host code=0'", "Without host code, a step would take", 0},
        {"--scale nowhere=2", "matches 'nowhere'", 1},
        {"--balanced", "there is only one rank", 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct outcome outcome = run_shell(
            "\"$CUVIEW\" predict \"$CUVIEW_SOURCE/examples/before.db\" %s", cases[i].options);
        assert_contains(cases[i].status ? outcome.err : outcome.out, cases[i].words);
        assert_int_equal(outcome.status, cases[i].status);
        outcome_free(&outcome);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_path_is_exactly_the_span),
        cmocka_unit_test(a_factor_of_1_changes_nothing_and_a_lower_one_loses_nothing),
        cmocka_unit_test(a_prediction_is_what_the_simulator_then_does),
        cmocka_unit_test(the_real_runs_of_pipeline_are_predicted_within_2_percent),
        cmocka_unit_test(the_path_leads_through_the_late_rank_whatever_its_clock),
        cmocka_unit_test(threads_that_take_turns_are_one_chain),
        cmocka_unit_test(an_empty_node_of_a_graph_passes_its_edges_on),
        cmocka_unit_test(a_full_queue_is_a_wait),
        cmocka_unit_test(the_first_function_after_a_call_gets_its_share_of_samples),
        cmocka_unit_test(a_python_line_is_scaled_with_the_native_code_that_was_sampled_in_it),
        cmocka_unit_test(what_the_trace_does_not_explain_gets_no_prediction),
        cmocka_unit_test(the_command_says_what_is_wrong),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
