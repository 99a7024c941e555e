/* What a GPU's sensors give: energy, findings, a word in a diff, and lanes. */
#include "trace/sensors.h"
#include "analysis/explain/sensor_prose.h"

#include "tests/cli/made_up.h"

#define SECOND (1000 * MS)
#define READING (100 * MS)
#define OLD_METER INT64_C(987654321000) /* millijoules since the driver was loaded */

/* Steps of 10 ms, in which kernels run for 8. */
static void add_steps(struct made_run *run, int rank, int64_t from_ns, int64_t to_ns) {
    for (int64_t ns = from_ns; ns < to_ns; ns += 10 * MS) {
        made_call(run, rank, "cudaLaunchKernel", ns, 5 * US);
        made_kernel(run, rank, "forward", ns + 10 * US, 3 * MS);
        made_call(run, rank, "cudaLaunchKernel", ns + 20 * US, 5 * US);
        made_kernel(run, rank, "backward", ns + 3010 * US, 5 * MS);
    }
}

static void add_clock(struct made_run *run, int rank, int64_t from_ns, int64_t to_ns, int64_t mhz,
                      int64_t reasons) {
    made_reading(run, rank, SENSOR_CLOCK, SENSOR_CLOCK_UNIT, from_ns, to_ns, mhz * 1000);
    made_reading(run, rank, SENSOR_THROTTLE, SENSOR_THROTTLE_UNIT, from_ns, to_ns, reasons * 1000);
}

/* The GPU draws 100 W for a second, and 400 W from then on. */
static void add_meter(struct made_run *run, int rank, int64_t from_ns, int64_t to_ns) {
    for (int64_t ns = from_ns; ns <= to_ns; ns += READING)
        made_reading(run, rank, SENSOR_ENERGY, SENSOR_ENERGY_UNIT, ns, min_i64(ns + READING, to_ns),
                     OLD_METER + (100 * ns + 300 * max_i64(ns - SECOND, 0)) / MS);
}

/* A second at rest, and four of steps. */
static void add_rank(struct made_run *run, int rank, int64_t mhz, int64_t reasons) {
    add_steps(run, rank, SECOND, 5 * SECOND);
    add_clock(run, rank, 0, SECOND, 300, THROTTLE_IDLE);
    add_clock(run, rank, SECOND, 2 * SECOND, 2000, 0);
    add_clock(run, rank, 2 * SECOND, 5 * SECOND, mhz, reasons);
    add_meter(run, rank, 0, 5 * SECOND);
}

static struct made_run job(int64_t mhz, int64_t reasons) {
    struct made_run run = {0};
    add_rank(&run, 0, mhz, reasons);
    return run;
}

static void assert_near(double value, double wanted) {
    if (!(fabs(value - wanted) <= wanted / 100))
        test_failed("%g is not within 1%% of %g", value, wanted);
}

static void energy_is_of_the_run_and_of_a_step(void **state) {
    const struct files *files = *state;
    struct profile *profile = profile_of(saved(job(2000, 0), files->a));
    assert_near(profile->sensors.energy.joules, 1700);
    assert_near(loop_step_joules(profile->loop), 4);
    assert_null(finding_by_id(profile_findings(profile), "throttled"));
    profile_free(profile);
    assert_prints(
        state, "summary a.db | tr '\\n' ' '",
        "In the 5.000 s measured, the GPU used about 1.7 kJ; a step takes 4.0 J at 400 W. "
        "Kernels ran at 2,000 MHz.",
        "");
    assert_prints(state, "summary a.db --format json", "\"joules\": 1700", "");
    assert_prints(state, "summary a.db --format json", "\"shared_ns\": null", "");
    assert_prints(state, "summary a.db --range 2s:4s", "used about 800 J at 400 W", "");
}

static void too_few_readings_give_no_energy(void **state) {
    const struct files *files = *state;
    saved(job(2000, 0), files->a);
    assert_prints(state, "summary a.db --steps 5:50 | tr '\\n' ' '", "Energy is unknown", "");
    assert_omits(state, "summary a.db --steps 5:50 --format json", "joules");
    struct made_run run = {0};
    add_steps(&run, 0, SECOND, SECOND + 300 * MS);
    add_meter(&run, 0, 0, 2 * SECOND);
    saved(run, files->b);
    assert_prints(state, "summary b.db | tr '\\n' ' '", "500 J at 250 W. The steps hold too few",
                  "");
}

static void time_that_was_not_recorded_has_no_energy(void **state) {
    const struct files *files = *state;
    struct made_run run = {0};
    for (int64_t ns = SECOND; ns < 100 * SECOND; ns += 60 * SECOND) {
        add_steps(&run, 0, ns, ns + 2 * SECOND);
        add_meter(&run, 0, ns, ns + 2 * SECOND);
    }
    made_lack(&run, NOTE_TIME_NOT_RECORDED,
              (struct lack){UNKNOWN, UNKNOWN, 3 * SECOND, 61 * SECOND});
    struct profile *profile = profile_of(saved(run, files->a));
    assert_near(profile->sensors.energy.joules, 1600);
    assert_int_equal(profile->sensors.energy.measured_ns, 4 * SECOND);
    profile_free(profile);
}

static void a_gpu_counts_once_however_many_ranks_read_it(void **state) {
    const struct files *files = *state;
    for (int shares = 0; shares < 2; shares++) {
        struct made_run run = {.has_ranks = true, .shares_gpu = shares};
        for (int rank = 0; rank < 3; rank++)
            add_rank(&run, rank, 2000, 0);
        struct profile *profile = profile_of(saved(run, files->a));
        assert_near(profile->sensors.energy.joules, shares ? 1700 : 5100);
        assert_near(loop_step_joules(profile->loop), shares ? 4 : 12);
        profile_free(profile);
    }
}

static void power_stands_in_for_a_meter_and_missing_gpus_are_named(void **state) {
    const struct files *files = *state;
    struct made_run run = {.has_ranks = true};
    add_steps(&run, 0, 0, 3 * SECOND);
    add_steps(&run, 1, 0, 3 * SECOND);
    made_reading(&run, 0, SENSOR_POWER, SENSOR_POWER_UNIT, 0, SECOND, 100000);
    made_reading(&run, 0, SENSOR_POWER, SENSOR_POWER_UNIT, SECOND, 3 * SECOND, 250000);
    saved(run, files->a);
    assert_prints(state, "summary a.db | tr '\\n' ' '",
                  "1 of the 2 GPUs used about 600 J, going by samples of power", "");
}

static void throttling_is_a_finding_that_names_its_rank(void **state) {
    const struct files *files = *state;
    struct made_run run = {.has_ranks = true};
    add_rank(&run, 0, 2000, 0);
    add_rank(&run, 1, 1500, THROTTLE_POWER_CAP | THROTTLE_HEAT);
    struct profile *profile = profile_of(saved(run, files->a));
    const struct finding *finding = finding_by_id(profile_findings(profile), "throttled");
    assert_non_null(finding);
    assert_contains(finding->text, "GPU 1 was throttled (power cap and heat) for 75% of its kernel "
                                   "time, to 1,500 MHz from 2,000.");
    assert_near((double)finding->step_cost_ns, 0.75 * 0.25 * 8 * MS);
    assert_int_equal(finding->rank, 1);
    assert_int_equal(finding->evidence.start_ns, 2 * SECOND);
    profile_free(profile);
}

static void a_resting_or_a_chosen_clock_is_no_throttling(void **state) {
    const struct files *files = *state;
    const int64_t reasons[] = {THROTTLE_IDLE, THROTTLE_IDLE | THROTTLE_POWER_CAP,
                               THROTTLE_CLOCK_SETTING};
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        saved(job(300, reasons[i]), files->a);
        assert_omits(state, "summary a.db --full", "Throttled");
    }
    /* The last reading before the work lingers, and there is no work while the GPU is hot. */
    struct made_run run = {0};
    add_steps(&run, 0, 10 * MS, 300 * MS);
    add_clock(&run, 0, 0, READING, 300, THROTTLE_POWER_CAP);
    add_clock(&run, 0, READING, 300 * MS, 2000, 0);
    add_clock(&run, 0, 300 * MS, SECOND, 900, THROTTLE_HEAT);
    saved(run, files->b);
    assert_omits(state, "summary b.db --full", "Throttled");
    assert_prints(state, "summary b.db | tr '\\n' ' '", "Kernels ran at 2,000 MHz", "");
}

static struct made_run job_with_others(int64_t from_ns, int64_t to_ns) {
    struct made_run run = job(2000, 0);
    made_reading(&run, 0, SENSOR_OTHERS, SENSOR_OTHERS_UNIT, from_ns, to_ns, 2000);
    made_reading(&run, 0, SENSOR_OTHERS, SENSOR_OTHERS_UNIT, to_ns, 5 * SECOND, 0);
    return run;
}

static void another_job_is_a_finding_only_while_kernels_run(void **state) {
    const struct files *files = *state;
    saved(job_with_others(0, 3 * SECOND), files->a);
    assert_prints(state, "summary a.db", "GPU 0 had up to 2 other processes on it for 50% of", "");
    assert_prints(state, "snapshot a.db", "Other jobs", "");
    saved(job_with_others(0, SECOND), files->b);
    assert_omits(state, "summary b.db --full", "Another job");
}

static void a_diff_says_when_the_clocks_differed(void **state) {
    const struct files *files = *state;
    saved(job(2000, 0), files->a);
    saved(job(1600, THROTTLE_CLOCK_SETTING), files->b);
    saved(job(1985, 0), files->c);
    assert_prints(state, "diff a.db b.db | tr '\\n' ' '", "2,000 MHz in A, 1,70", "");
    assert_prints(state, "diff b.db a.db | tr '\\n' ' '", "up to 18% longer in A", "");
    assert_prints(state, "diff a.db b.db --format json", "\"a_clock_mhz\": 2000", "");
    assert_omits(state, "diff a.db c.db", "clock");
    struct made_run run = {0};
    add_steps(&run, 0, SECOND, 5 * SECOND);
    saved(run, files->c);
    assert_omits(state, "diff c.db b.db", "clock");
    assert_omits(state, "summary c.db", "nergy");
}

static void lanes_give_reasons_in_words_and_wait_unless_they_matter(void **state) {
    const struct files *files = *state;
    saved(job(1500, THROTTLE_POWER_CAP), files->a);
    assert_prints(state, "snapshot a.db --keys 0 | grep ' Throttled .*idle'", " power cap ", "");
    saved(job(2000, 0), files->b);
    assert_omits(state, "snapshot b.db", "Throttled");
    assert_prints(state, "snapshot b.db", "2 GPU sensors", "");
    assert_prints(state, "snapshot b.db | grep 'SM clock'", "0 to 2000 MHz", "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(energy_is_of_the_run_and_of_a_step),
        TEST(too_few_readings_give_no_energy),
        TEST(time_that_was_not_recorded_has_no_energy),
        TEST(a_gpu_counts_once_however_many_ranks_read_it),
        TEST(power_stands_in_for_a_meter_and_missing_gpus_are_named),
        TEST(throttling_is_a_finding_that_names_its_rank),
        TEST(a_resting_or_a_chosen_clock_is_no_throttling),
        TEST(another_job_is_a_finding_only_while_kernels_run),
        TEST(a_diff_says_when_the_clocks_differed),
        TEST(lanes_give_reasons_in_words_and_wait_unless_they_matter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
