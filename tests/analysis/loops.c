/* Finding the loop: in seeded made-up programs, and in real ones against their own timers. */
#include "analysis/loop/finder.h"
#include "tests/analysis/program.h"

enum {
    SEEDS = 40
};

/* What may be planted in and around a loop. */
enum feature {
    LAYERS = 1,
    VARIANTS = 2, /* a library picks another kernel now and then, and shapes grow */
    LOGGING = 4,
    EVALUATION = 8,
    REPEATING_SET_UP = 16,
    LOST_RECORDS = 32,
    ALL_FEATURES = 63,
};

struct plan {
    unsigned features;
    int64_t steps, head, layers, layer, tail; /* counts */
    int64_t kernel_ns, pause_ns, interval;
    bool uploads, waits;
};

static struct plan make_plan(struct program *program, unsigned features) {
    struct plan plan = {features};
    plan.steps = program_random(program, 40, 160);
    plan.head = program_random(program, 2, 6);
    plan.layers = features & LAYERS ? program_random(program, 2, 24) : 1;
    plan.layer = program_random(program, 3, 12);
    plan.tail = program_random(program, 2, 6);
    plan.kernel_ns = program_random(program, 2, 40) * US;
    plan.pause_ns = program_random(program, 0, 2) * 200 * US;
    plan.interval = program_random(program, 10, 25);
    plan.uploads = program_random(program, 0, 1);
    plan.waits = program_random(program, 0, 1);
    return plan;
}

/* Weights are sent and filled, and then an autotuner times kernels, some of which the loop uses. */
static void run_set_up(struct program *program) {
    for (int64_t weights = program_random(program, 20, 200); weights > 0; weights--) {
        program_copy(program, COPY_HOST_TO_DEVICE);
        program_launch(program, "fill", 0, weights, 5 * US);
    }
    for (int64_t trial = 0, trials = program_random(program, 4, 12); trial < trials; trial++) {
        program->host_ns += 30 * MS;
        for (int i = 0; i < 100; i++) {
            program_launch(program, "flush", 0, 4096, 50 * US);
            program_call(program, "cudaEventRecord", US);
            program_launch(program, trial < 2 ? "layer" : "candidate", trial, 4096, 30 * US);
            program_call(program, "cudaEventRecord", US);
        }
        program_wait(program);
    }
}

static void run_forward(struct program *program, const struct plan *plan, int64_t step) {
    bool varies = plan->features & VARIANTS;
    bool picks_another = varies && program_random(program, 0, 3) == 0;
    program_stage(program, "head", plan->head, plan->kernel_ns);
    for (int64_t layer = 0; layer < plan->layers; layer++)
        for (int64_t i = 0; i < plan->layer; i++)
            program_launch(program, picks_another && i == 1 ? "other" : "layer", i,
                           varies && i == 0 ? 100 + step : 4096, plan->kernel_ns);
}

static void run_step(struct program *program, const struct plan *plan, int64_t step) {
    program->host_ns += plan->pause_ns + (step == 0 ? 50 * MS : 0);
    if (plan->uploads)
        program_copy(program, COPY_HOST_TO_DEVICE);
    run_forward(program, plan, step);
    for (int64_t layer = 0; (plan->features & EVALUATION) && layer < plan->layers; layer++)
        program_stage(program, "backward", plan->layer + plan->head, plan->kernel_ns);
    program_stage(program, "tail", plan->tail, plan->kernel_ns);
    if (plan->waits)
        program_read_back(program);
    if ((plan->features & LOGGING) && step % plan->interval == 0) {
        program_stage(program, "norm", 2, plan->kernel_ns);
        program_read_back(program);
    }
    for (int i = 0;
         (plan->features & EVALUATION) && (step + 1) % (2 * plan->interval) == 0 && i < 4; i++) {
        run_forward(program, plan, step);
        program_stage(program, "score", 1, plan->kernel_ns);
        program_read_back(program);
    }
    program_end_step(program);
}

/* Each step begins where the last ends, and the parts of the mean one sum to it. */
static void assert_steps_add_up(struct trace *trace) {
    struct error error = {0};
    struct profile *profile =
        profile_get_with(trace, NULL, PROFILE_ROWS, &steps_collector, NULL, &error);
    assert_ok(profile != NULL, &error);
    const struct loop *loop = profile->loop;
    const struct steps *steps = profile_steps(profile);
    int64_t end_ns = loop->start_ns, slow = 0;
    for (int64_t number = 0; number < loop->step_count; number++) {
        struct step step = steps_at(steps, number);
        assert_int_equal(step.start_ns, end_ns);
        if (step.end_ns > step.start_ns)
            assert_int_equal(steps_find(steps, step.end_ns - 1), number);
        assert_int_equal(step.kind == STEP_WARM_UP, number < loop->warm_up_count);
        slow += step.kind == STEP_SLOW;
        end_ns = step.end_ns;
    }
    assert_int_equal(end_ns, loop->end_ns);
    assert_int_equal(slow, loop->slow_count);
    double mean_ns = (double)loop->time.total / (double)loop->time.count;
    assert_near((double)breakdown_wall(&loop->breakdown), mean_ns, 0.5);
    if (loop->time.count == loop_steady_count(loop))
        assert_int_equal(loop->time.total, end_ns - loop->steady_start_ns);
    struct profile *part = profile_in(
        trace,
        (struct scope){.has_range = true, .from_ns = loop->steady_start_ns, .to_ns = end_ns});
    double seen_ns = (double)(end_ns - loop->steady_start_ns - breakdown_unseen(&part->breakdown));
    for (enum part i = PART_KERNELS; i <= PART_IDLE_API; i++)
        assert_near((double)loop->breakdown.parts[i],
                    (double)part->breakdown.parts[i] / seen_ns * mean_ns, 4);
    profile_free(part);
    profile_free(profile);
}

/* False, with a message, unless the trace has about these steps. `step_ns` may be NAN. */
static bool has_loop(struct trace *trace, const char *name, int64_t steps, double step_ns) {
    struct profile *profile = profile_of(trace);
    const struct loop *loop = profile->loop;
    bool agrees = loop && llabs(loop->step_count - steps) <= 2 &&
                  !(fabs(loop->time.median / step_ns - 1) > 0.03);
    if (!agrees && loop)
        print_error("%s: %lld steps of %.0f ns, not %lld of %.0f\n", name,
                    (long long)loop->step_count, loop->time.median, (long long)steps, step_ns);
    else if (!agrees)
        print_error("%s: %s\n", name, profile->no_loop);
    profile_free(profile);
    if (agrees)
        assert_steps_add_up(trace);
    return agrees;
}

/* How many of the planted steps end just where a step that was found does. */
static int64_t count_same_ends(struct trace *trace, const int64_t *ends, int64_t count) {
    struct profile *profile =
        profile_get_with(trace, NULL, PROFILE_OVERVIEW, &steps_collector, NULL, &(struct error){0});
    const struct steps *steps = profile_steps(profile);
    int64_t same = 0;
    for (int64_t i = 0; i < count && steps->count; i++)
        same += steps_at(steps, clamp_i64(steps_find(steps, ends[i] - 1), 0, steps->count - 1))
                    .end_ns == ends[i];
    profile_free(profile);
    return same;
}

/* With `cuts_exactly`, nearly every step must also end where the program's does. */
static bool finds_planted_loop(struct program *program, const char *kind, uint64_t seed,
                               bool cuts_exactly) {
    int64_t steps = (int64_t)program->step_ends.count;
    struct trace *trace = program_finish(program);
    char *name = xasprintf("%s, seed %llu", kind, (unsigned long long)seed);
    int64_t same = count_same_ends(trace, program->step_ends.items, steps);
    bool is_found =
        has_loop(trace, name, steps, same == steps ? NAN : (double)program_step_ns(program));
    if (is_found && cuts_exactly && same < steps - 2) {
        print_error("%s: only %lld of %lld steps end in the right place\n", name, (long long)same,
                    (long long)steps);
        is_found = false;
    }
    free(name);
    array_free(&program->step_ends);
    trace_close(trace);
    return is_found;
}

static void plant_loops(unsigned features, bool draws_features) {
    int missed = 0;
    for (uint64_t seed = 1; seed <= SEEDS * (draws_features ? 4 : 1); seed++) {
        struct program program = program_new(seed * 977 + features);
        struct plan plan = make_plan(
            &program, draws_features ? (unsigned)program_random(&program, 0, features) : features);
        if (plan.features & REPEATING_SET_UP)
            run_set_up(&program);
        program.loses_one_in = plan.features & LOST_RECORDS ? 200 : 0;
        for (int64_t step = 0; step < plan.steps; step++)
            run_step(&program, &plan, step);
        char *kind = xasprintf("features %u", plan.features);
        missed += !finds_planted_loop(&program, kind, seed,
                                      !(plan.features & (LOST_RECORDS | LOGGING | EVALUATION)));
        free(kind);
    }
    assert_int_equal(missed, 0);
}

static void plain_and_nested_loops_are_found(void **state) {
    (void)state;
    plant_loops(0, false);
    plant_loops(LAYERS, false);
}

static void steps_need_not_be_identical(void **state) {
    (void)state;
    plant_loops(LAYERS | VARIANTS, false);
    plant_loops(LOGGING, false);
    plant_loops(LAYERS | EVALUATION, false);
}

static void set_up_that_repeats_is_not_the_loop(void **state) {
    (void)state;
    plant_loops(REPEATING_SET_UP, false);
}

static void lost_records_lose_no_steps(void **state) {
    (void)state;
    plant_loops(LOST_RECORDS, false);
    plant_loops(LAYERS | LOST_RECORDS, false);
}

static void any_mix_of_those_is_found(void **state) {
    (void)state;
    plant_loops(ALL_FEATURES, true);
}

static void run_cycle(struct program *program, int level, int visits, int64_t sweeps) {
    int64_t blocks = INT64_C(4) << 2 * level;
    for (int64_t i = 0; i < sweeps; i++)
        program_launch(program, "smooth", 0, blocks, 2 * US + blocks * 10);
    if (level == 0)
        return;
    program_launch(program, "restrict", 0, blocks, 2 * US);
    for (int i = 0; i < visits; i++)
        run_cycle(program, level - 1, visits, sweeps);
    program_launch(program, "prolong", 0, blocks, 2 * US);
    for (int64_t i = 0; i < sweeps; i++)
        program_launch(program, "smooth", 0, blocks, 2 * US + blocks * 10);
}

static void a_multigrid_cycle_is_one_step(void **state) {
    (void)state;
    int missed = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct program program = program_new(seed);
        int levels = (int)program_random(&program, 2, 5),
            visits = (int)program_random(&program, 1, 2);
        int64_t sweeps = program_random(&program, 1, 8);
        bool checks = program_random(&program, 0, 1);
        for (int64_t cycles = program_random(&program, 16, 40); cycles > 0; cycles--) {
            run_cycle(&program, levels, visits, sweeps);
            if (checks)
                program_read_back(&program);
            program_end_step(&program);
        }
        missed += !finds_planted_loop(&program, "multigrid", seed, true);
    }
    assert_int_equal(missed, 0);
}

static void a_time_step_holds_its_solve(void **state) {
    (void)state;
    int missed = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct program program = program_new(seed);
        int64_t fewest = program_random(&program, 3, 30), kernels = program_random(&program, 2, 6);
        for (int64_t steps = program_random(&program, 40, 80); steps > 0; steps--) {
            program_stage(&program, "source", 2, 10 * US);
            for (int64_t i = program_random(&program, fewest, fewest + fewest / 3 + 2); i > 0;
                 i--) {
                program_stage(&program, "iterate", kernels, 10 * US);
                program_read_back(&program);
            }
            program_stage(&program, "update", 1, 10 * US);
            program_end_step(&program);
        }
        missed += !finds_planted_loop(&program, "solver", seed, true);
    }
    assert_int_equal(missed, 0);
}

static void an_optimizer_step_holds_its_micro_batches(void **state) {
    (void)state;
    int missed = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct program program = program_new(seed);
        struct plan plan = make_plan(&program, LAYERS);
        int64_t batches = program_random(&program, 2, 8),
                optimizer = program_random(&program, 3, 9);
        for (int64_t steps = program_random(&program, 8, 30); steps > 0; steps--) {
            for (int64_t i = 0; i < batches; i++) {
                program_copy(&program, COPY_HOST_TO_DEVICE);
                run_forward(&program, &plan, 0);
                program_stage(&program, "backward", plan.tail, plan.kernel_ns);
                if (plan.waits)
                    program_read_back(&program);
            }
            program_stage(&program, "optimizer", optimizer, plan.kernel_ns);
            program_end_step(&program);
        }
        missed += !finds_planted_loop(&program, "accumulation", seed, true);
    }
    assert_int_equal(missed, 0);
}

static void assert_has_no_loop(struct trace *trace, const char *reason) {
    struct profile *profile = profile_of(trace);
    if (profile->loop)
        test_failed("%lld steps, where '%s' was expected", (long long)profile->loop->step_count,
                    reason);
    assert_contains(profile->no_loop, reason);
    profile_free(profile);
    trace_close(trace);
}

static void the_passes_of_one_call_are_no_loop(void **state) {
    (void)state;
    struct program sort = program_new(1);
    program_stage(&sort, "histogram", 3, 50 * US);
    for (int pass = 0; pass < 8; pass++)
        program_stage(&sort, "scatter", 1, 900 * US);
    assert_has_no_loop(program_finish(&sort), "are few");

    struct program factorisation = program_new(2);
    for (int64_t panel = 64; panel > 0; panel--) {
        program_launch(&factorisation, "panel", 0, 1, 20 * US);
        program_launch(&factorisation, "update", 0, panel * panel, panel * panel * US);
    }
    assert_has_no_loop(program_finish(&factorisation), "factorisation");

    struct program network = program_new(3);
    run_forward(&network,
                &(struct plan){.head = 2, .layers = 24, .layer = 10, .kernel_ns = 20 * US}, 0);
    program_stage(&network, "logits", 2, 20 * US);
    assert_has_no_loop(program_finish(&network), "layers of a network");

    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct program chance = program_new(seed);
        for (int i = 0; i < 2000; i++)
            program_launch(&chance, "any", program_random(&chance, 0, 10 + (int64_t)seed * 3), 4096,
                           10 * US);
        assert_has_no_loop(program_finish(&chance), ".");
    }
    assert_has_no_loop(open_data("features.sqlite"), "repeats of");
    assert_has_no_loop(open_data("features-graph.sqlite"), "repeats of");
}

/* The figures of a real run: by its own timer, or from the launches of one kernel, by SQL. */
struct truth {
    const char *path;
    int64_t steps;
    double step_ms;
};

static void assert_truths(const struct truth *truths, size_t count, char *(*locate)(const char *)) {
    int missed = 0;
    for (size_t i = 0; i < count; i++) {
        char *path = locate(truths[i].path);
        struct trace *trace = open_run(path);
        missed += !has_loop(trace, truths[i].path, truths[i].steps, truths[i].step_ms * MS);
        trace_close(trace);
        free(path);
    }
    assert_int_equal(missed, 0);
}

static void the_projects_own_runs_agree_with_their_timers(void **state) {
    (void)state;
    static const struct truth truths[] = {
        {"examples/before.db", 300, 1.56},
        {"examples/after.db", 300, 0.242},

        {"tests/data/knobs-same1.sqlite.gz", 150, 1.217},
        {"tests/data/train-bf16.sqlite.gz", 10, 25.6},
        {"tests/data/train-bf16.pt.trace.json.gz", 4, 33.6},
    };
    assert_truths(truths, COUNT_OF(truths), source_path);
}

/* cuview opens its own files only as they are. */
static struct trace *open_packed(const char *folder, const char *name) {
    char *path = xasprintf("%s/%s", folder, name);
    struct outcome outcome =
        run_shell("gzip -dc \"$CUVIEW_SOURCE/tests/data/%s.gz\" >'%s'", name, path);
    assert_int_equal(outcome.status, 0);
    outcome_free(&outcome);
    struct trace *trace = open_run(path);
    free(path);
    return trace;
}

static void the_example_workloads_agree_with_their_timers(void **state) {
    (void)state;
    static const struct truth truths[] = {{"v-cycle.db", 30, 2.353}, {"implicit.db", 60, 3.031}};
    char *folder = temp_folder();
    for (size_t i = 0; i < COUNT_OF(truths); i++) {
        struct trace *trace = open_packed(folder, truths[i].path);
        assert_true(has_loop(trace, truths[i].path, truths[i].steps, truths[i].step_ms * MS));
        trace_close(trace);
    }
    assert_has_no_loop(open_packed(folder, "pipeline.db"), "repeats of");
    remove_folder(folder);
}

static void unannotated_programs_agree_with_their_timers(void **state) {
    (void)state;
    static const struct truth truths[] = {
        {"apps/mlp-eager.db", 104, 2.70},
        {"apps/mlp-compiled.db", 104, 2.95},
        {"apps/mlp-graphs.db", 104, 1.87},
        {"apps/jax.db", 201, 0.168},
        {"apps/cupy.db", 201, 0.66},
        {"apps/llm.db", 52, 47},
        {"apps/loader0.db", 60, 19.0},
        {"apps/loader4.db", 60, 8.1},
        {"apps/ddp.db", 30, 34.7},
        {"apps/halo-late", 80, 2.58},
        {"apps/halo-even", 80, 0.75},
        {"apps/halo-late.sqlite", 80, 2.58},
        {"public/nsys-2022.4_gaussian_run2.sqlite", 4095, 0.653},
        {"public/nsys-2022.4_gaussian_run3.sqlite", 4095, 0.148},
    };
    free(reference_path(truths[0].path));
    assert_truths(truths, COUNT_OF(truths), reference_path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_and_nested_loops_are_found),
        cmocka_unit_test(steps_need_not_be_identical),
        cmocka_unit_test(set_up_that_repeats_is_not_the_loop),
        cmocka_unit_test(lost_records_lose_no_steps),
        cmocka_unit_test(any_mix_of_those_is_found),
        cmocka_unit_test(a_multigrid_cycle_is_one_step),
        cmocka_unit_test(a_time_step_holds_its_solve),
        cmocka_unit_test(an_optimizer_step_holds_its_micro_batches),
        cmocka_unit_test(the_passes_of_one_call_are_no_loop),
        cmocka_unit_test(the_projects_own_runs_agree_with_their_timers),
        cmocka_unit_test(the_example_workloads_agree_with_their_timers),
        cmocka_unit_test(unannotated_programs_agree_with_their_timers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
