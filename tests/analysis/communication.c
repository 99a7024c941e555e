/* Matching across ranks, and who is blamed, on simulated jobs and on other tools' files. */
#include "analysis/explain/comm_prose.h"
#include "analysis/explain/prose.h"
#include "base/text.h"
#include "tests/support/job.h"
#include "trace/read/identity.h"

#include "tests/analysis/runs.h"

enum {
    RANKS = 16,
    STEPS = 40,
    LATE_NS = 2000000,
};

struct judged {
    struct trace *trace;
    struct profile *profile;
    const struct communication *of;
};

static struct trace *trace_of(struct job job, int ranks) {
    struct builder run = {writer_new(&(struct writer_options){0})};
    job_write(&job, 0, ranks, run.writer);
    return finish_run(&run);
}

static struct judged judge(struct trace *trace) {
    struct profile *profile = profile_of(trace);
    return (struct judged){trace, profile, profile_communication(profile)};
}

static struct judged judge_job(struct job job) {
    job.ranks = RANKS;
    job.steps = STEPS;
    return judge(trace_of(job, RANKS));
}

static void judged_free(struct judged *judged) {
    profile_free(judged->profile);
    trace_close(judged->trace);
}

static const struct comm_row *row_of(const struct communication *communication, const char *name,
                                     int64_t bytes) {
    array_for_each (row, &communication->rows)
        if (text_equal(row->name, name) && row->most_bytes == bytes)
            return row;
    test_failed("no row is of %s with %lld bytes", name, (long long)bytes);
}

static int64_t rank_5_is_late(int rank, int step) {
    (void)step;
    return rank == 5 ? LATE_NS : 0;
}

static int64_t host_2_is_late(int rank, int step) {
    (void)step;
    return rank / JOB_RANKS_A_HOST == 2 ? LATE_NS : 0;
}

static int64_t two_ranks_are_late(int rank, int step) {
    (void)step;
    return rank == 1 || rank == 9 ? LATE_NS : 0;
}

static int64_t each_is_late_in_turn(int rank, int step) {
    return rank == step * 5 % RANKS ? LATE_NS : 0;
}

static int64_t rank_5_is_often_late(int rank, int step) {
    return rank == 5 && step % 4 == 2 ? LATE_NS : 0;
}

static int64_t rank_5_turns_late(int rank, int step) {
    return rank == 5 && step >= 1500 ? 4 * LATE_NS : 0;
}

/* Only the middle steps are replayed, and in those no rank is late. */
static void a_rank_that_turns_late_is_not_said_to_gain_nothing(void **state) {
    (void)state;
    struct judged judged = judge(trace_of(
        (struct job){.ranks = RANKS, .steps = 2000, .extra_ns = rank_5_turns_late}, RANKS));
    const struct finding *first = profile_findings(judged.profile)->items;
    assert_string_equal(first->id, "late-rank");
    assert_false(first->gain.is_known);
    struct judged often = judge_job((struct job){.extra_ns = rank_5_is_often_late});
    assert_false(finding_by_id(profile_findings(often.profile), "late-rank")->gain.is_known);
    judged_free(&often);
    assert_contains(judged.profile->loop->trend, ":1999 judges the later ones");
    char *headline = overview_headline(judged.profile);
    assert_contains(headline, " (later 9.");
    free(headline);
    judged_free(&judged);
}

static void assert_rank_5_is_blamed(const struct judged *judged) {
    const struct lateness *lateness = &judged->of->lateness;
    assert_int_equal(lateness->kind, LATE_RANK);
    assert_int_equal(process_rank(judged->trace, lateness->late_process), 5);
    assert_contains(lateness->where, "rebuild");
    const struct finding *finding = finding_by_id(profile_findings(judged->profile), "late-rank");
    assert_near((double)finding->step_cost_ns, LATE_NS, LATE_NS / 20.0);
    assert_int_equal(matching_unmatched(&judged->of->matching), 0);
}

static void a_late_rank_is_blamed_with_or_without_a_gpu(void **state) {
    (void)state;
    for (int has_no_gpu = 0; has_no_gpu < 2; has_no_gpu++) {
        struct judged judged =
            judge_job((struct job){.has_no_gpu = has_no_gpu, .extra_ns = rank_5_is_late});
        assert_rank_5_is_blamed(&judged);
        assert_int_equal(judged.of->matching.matched, RANKS * STEPS * 3);
        assert_near((double)judged.profile->loop->step_count, STEPS, 1);
        assert_contains(judged.of->lateness.text, "Rank 5 is 2.00 ms late in ");
        assert_contains(judged.profile->loop->steady->path.host_code, "rebuild (6");
        judged_free(&judged);
    }
}

static void a_clock_that_is_5_ms_off_changes_no_verdict(void **state) {
    (void)state;
    for (int64_t ahead_ns = -5 * MS; ahead_ns <= 5 * MS; ahead_ns += 10 * MS) {
        struct judged late =
            judge_job((struct job){.extra_ns = rank_5_is_late, .clock_ahead_ns = ahead_ns});
        struct judged even = judge_job((struct job){.clock_ahead_ns = ahead_ns});
        const struct matching *matching = &late.of->matching;
        assert_rank_5_is_blamed(&late);
        assert_in_range(matching->error_ns, 0, JOB_TRANSFER_NS * RANKS / JOB_RANKS_A_HOST);
        assert_near((double)matching->offset_ns, 5e6, (double)matching->error_ns);
        assert_int_equal(even.of->lateness.kind, LATE_NONE);
        judged_free(&late);
        judged_free(&even);
    }
}

static void kinds_of_lateness_are_told_apart(void **state) {
    (void)state;
    static const struct {
        struct job job;
        enum late_kind kind;
        const char *words;
    } cases[] = {
        {{.extra_ns = NULL}, LATE_NONE, "None of the 16 ranks is late"},
        {{.extra_ns = rank_5_is_often_late}, LATE_RANK, "late in 10 of "},
        {{.extra_ns = host_2_is_late}, LATE_HOST, "4 ranks on host node2"},
        {{.extra_ns = two_ranks_are_late}, LATE_SEVERAL, "are up to 2.00 ms late"},
        {{.extra_ns = each_is_late_in_turn}, LATE_MOVING, "16 of the 16 ranks are the last"},
        {{.slower_transfer_ns = LATE_NS}, LATE_NONE, "None of the 16 ranks is late"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct judged judged = judge_job(cases[i].job);
        assert_contains(judged.of->lateness.text, cases[i].words);
        assert_int_equal(judged.of->lateness.kind, cases[i].kind);
        if (cases[i].job.slower_transfer_ns)
            assert_contains(judged.of->slow_link, "node1");
        else
            assert_null(judged.of->slow_link);
        judged_free(&judged);
    }
}

static void waiting_is_not_transfer(void **state) {
    (void)state;
    struct judged judged = judge_job((struct job){.extra_ns = rank_5_is_late});
    const struct communication *all = &judged.profile->communication;
    const struct comm_row *reduction = row_of(all, "MPI_Allreduce", 8);
    assert_int_equal(reduction->count, RANKS * STEPS);
    assert_int_equal(reduction->transfer_ns, JOB_REDUCTION_NS);
    assert_int_equal(reduction->total_ns - reduction->wait_ns, RANKS * STEPS * JOB_REDUCTION_NS);
    const struct comm_row *sends = row_of(all, "MPI_Isend", JOB_MESSAGE_BYTES);
    assert_near((double)sends->transfer_ns, JOB_TRANSFER_NS, JOB_TRANSFER_NS / 50.0);
    judged_free(&judged);
}

static void a_missing_rank_leaves_collectives_unmatched(void **state) {
    (void)state;
    struct judged judged =
        judge(trace_of((struct job){RANKS, STEPS, .extra_ns = each_is_late_in_turn}, 3));
    const struct matching *matching = &judged.of->matching;
    assert_int_equal(matching->matched, 2 * 2 * STEPS);
    assert_int_equal(matching->unmatched[UNMATCHED_NO_PARTNER], (3 + 2) * STEPS);
    assert_int_equal(judged.of->lateness.kind, LATE_UNKNOWN);
    char *words = comm_matching_text(judged.of);
    assert_contains(words, "200 of the run's 360 operations have no match");
    free(words);
    judged_free(&judged);
}

static void a_diff_says_that_the_late_rank_is_gone(void **state) {
    (void)state;
    for (int has_no_gpu = 0; has_no_gpu < 2; has_no_gpu++) {
        struct comparison all =
            compare_two(trace_of((struct job){RANKS, STEPS, has_no_gpu, rank_5_is_late}, RANKS),
                        trace_of((struct job){RANKS, STEPS, has_no_gpu}, RANKS));
        assert_contains(all.diff->headline, "faster");
        assert_contains(all.diff->headline, "no longer waits for rank 5");
        comparison_free(&all);
    }
}

static void operations_are_known_by_their_names(void **state) {
    (void)state;
    static const struct {
        const char *name;
        enum flow flow;
        bool is_posted;
    } cases[] = {
        {"MPI_Init_thread", FLOW_INIT},
        {"MPI_Comm_split", FLOW_NONE},
        {"MPI_File_iwrite_all", FLOW_NONE},
        {"MPI_Send_init", FLOW_NONE},
        {"started MPI_Send_init", FLOW_SEND, true},
        {"MPI_Issend", FLOW_SEND, true},
        {"MPI_Iprobe", FLOW_COMPLETE},
        {"MPI_Ibcast", FLOW_FROM_ROOT, true},
        {"MPI_Reduce_scatter", FLOW_ALL},
        {"MPI_Put", FLOW_OTHER},
        {"ncclBroadcast", FLOW_FROM_ROOT},
        {"ncclGroupEnd", FLOW_NONE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(operation_of(cases[i].name).flow, cases[i].flow);
        if (cases[i].flow != FLOW_NONE)
            assert_int_equal(operation_of(cases[i].name).is_posted, cases[i].is_posted);
    }
}

/* The time in which an NCCL kernel runs on a GPU and no other kernel does, by SQL alone. */
static void exposed_time_equals_a_sweep_of_the_kernels(void **state) {
    (void)state;
    char *path = reference_path("public/nsys-2gpu_nccl.sqlite.gz");
    struct outcome sweep = run_shell(
        "\"$CUVIEW\" query '%s' --format csv \"with k as (select *, name like '%%nccl%%' as n from "
        "kernels), edges as (select device_id d, start_ns t, n, 1 - n c from k union all select "
        "device_id, start_ns + duration_ns, -n, n - 1 from k), levels as (select lead(t) over w - "
        "t "
        "ns, sum(n) over w n, sum(c) over w c from edges window w as (partition by d order by t "
        "rows unbounded preceding)) select sum(ns) from levels where n > 0 and c = 0\" | tail -n 1",
        path);
    struct judged judged = judge(open_run(path));
    int64_t exposed_ns = 0;
    array_for_each (rank, &judged.profile->communication.ranks)
        exposed_ns += rank->time.exposed_ns;
    assert_true(exposed_ns > 0);
    assert_int_equal(exposed_ns, strtoll(sweep.out, NULL, 10));
    outcome_free(&sweep);
    judged_free(&judged);
    free(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_late_rank_is_blamed_with_or_without_a_gpu),
        cmocka_unit_test(a_clock_that_is_5_ms_off_changes_no_verdict),
        cmocka_unit_test(kinds_of_lateness_are_told_apart),
        cmocka_unit_test(a_rank_that_turns_late_is_not_said_to_gain_nothing),
        cmocka_unit_test(waiting_is_not_transfer),
        cmocka_unit_test(a_missing_rank_leaves_collectives_unmatched),
        cmocka_unit_test(a_diff_says_that_the_late_rank_is_gone),
        cmocka_unit_test(operations_are_known_by_their_names),
        cmocka_unit_test(exposed_time_equals_a_sweep_of_the_kernels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
