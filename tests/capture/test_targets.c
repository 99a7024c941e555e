/* Where recordings go: names, refusals, and ranks. */
#include "capture/injection.h"
#include "config.h"

#include "tests/capture/harness.h"

#define CUVIEW "\"$CUVIEW\" "
#define RANKS "select rank, count(*) from ranges where location = 'sum.f90:12' group by 1"

static void expect_files(const char *listing) {
    struct outcome outcome = run_shell("find . -type f | LC_ALL=C sort | cut -c3- | xargs");
    assert_string_equal(outcome.out, listing);
    outcome_free(&outcome);
}

static void picks_a_free_name(void **state) {
    (void)state;
    expect_command(CUVIEW "record true && " CUVIEW
                          "record /bin/true && mkdir true-3.db.spool && " CUVIEW
                          "record true && " CUVIEW "record -o runs/ true",
                   0, "cuview runs/true.db");
    expect_files("runs/true.db true-2.db true-4.db true.db\n");
}

static void expands_the_pattern(void **state) {
    (void)state;
    expect_command("PMI_RANK=3 SLURM_JOB_ID=77 " CUVIEW "record -o 'a/b/%j-%r-%%-%h.db' true && "
                   "test -f \"a/b/77-3-%-$(uname -n).db\"",
                   0, NULL);
    expect_command(CUVIEW "record -o %x true", 1, "must be followed by");
    expect_command(CUVIEW "record -o x% true", 1, "must be followed by");
}

static void refuses_before_running(void **state) {
    (void)state;
    write_file("run.db", "precious", 8);
    expect_command(RECORD "touch ran", 1, "run.db: already exists");
    expect_command(RECORD "--force no-such-program", 127, "no such program");
    expect_command(RECORD "--force ./run.db", 126, "Permission denied");
    expect_command(CUVIEW "record -o run.db/x.db touch ran", 1, "Not a directory");
    expect_command("mkfifo pipe;" CUVIEW "record -f -o pipe touch ran", 1, "not a regular file");
    expect_command(CUVIEW "record --delay soon touch ran", 2, "--delay");
    expect_command(CUVIEW "record --delay 1 --profiler-api touch ran", 2, "do not go with");
    expect_command(CUVIEW "record --sample-rate 0 touch ran", 2, "--sample-rate");
    expect_command(CUVIEW "record --cupti absent touch ran", 2, "absent");
    expect_command("ls | xargs; cat run.db", 0, "pipe run.db\nprecious");
}

static void batch_script_and_lone_task_are_no_jobs(void **state) {
    (void)state;
    expect_command("export SLURM_PROCID=0 SLURM_NTASKS=8;" RECORD "true && "
                   "SLURM_STEP_NUM_TASKS=1 " CUVIEW "record -o lone.db true",
                   0, NULL);
    expect_files("lone.db run.db\n");
    expect_answer("run.db", "select count(rank) from process", "0");
}

static void ranks_of_srun_share_a_folder(void **state) {
    (void)state;
    expect_command("export SLURM_STEP_NUM_TASKS=2 SLURM_JOB_ID=9 SLURM_STEP_ID=4; for rank in 0 1;"
                   "do SLURM_PROCID=$rank " CUVIEW "record acc-subject; done",
                   0, "cuview acc-subject-9.4.db");
    expect_files("acc-subject-9.4.db/rank0.db acc-subject-9.4.db/rank1.db\n");
    expect_answer("acc-subject-9.4.db", RANKS, "0,1;1,1");
}

static void children_of_torchrun_know_their_ranks(void **state) {
    (void)state;
    expect_command(RECORD "sh -c 'for r in 4 5; do RANK=$r LOCAL_RANK=0 acc-subject; done'", 0,
                   NULL);
    expect_answer("run.db", RANKS, "4,1;5,1");
}

/* Each waits until the other has started or been refused, so they always meet. */
static void two_recorders_force_one_name(void **state) {
    (void)state;
    write_script("racer", "\"$CUVIEW\" record -q -f -o run.db sh -c \"touch met.$1; until "
                          "[ -e met.a -a -e met.b ]; do sleep 0.01; done # $1\" 2>>errors ||\n"
                          "    touch met.$1 refused.$1");
    for (int round = 0; round < 20; round++) {
        if (round % 2) /* both find a dead spool */
            expect_command("mkdir run.db.spool && echo old >run.db.spool/recorder", 0, NULL);
        expect_command("rm -f met.* refused.* errors; ./racer a & ./racer b; wait; "
                       "set -- refused.?; test $# = 1 -a -e $1 -a ! -e run.db.spool && cat errors",
                       0, "another recording is writing");
        expect_answer("run.db", STATE, "complete");
        expect_answer("run.db", "select substr(command, -2, 1) from run",
                      succeeds("test -e refused.a") ? "b" : "a");
    }
}

static void finds_its_library_wherever_it_is_unpacked(void **state) {
    (void)state;
    expect_command("mkdir -p a/bin a/lib/cuview && cp \"$CUVIEW\" a/bin/ && ln -s a/bin/cuview link"
                   "&& ./link record -o bare.db true",
                   0, "libcuview-inject.so is missing");
    expect_command("cp \"${CUVIEW%/*}/capture/libcuview-inject.so\" a/lib/cuview/ && "
                   "./link record -o run.db acc-subject",
                   0, NULL);
    expect_answer("run.db", "select count(*) from ranges", "4");
}

static void library_links_libc_alone(void **state) {
    (void)state;
    skip_unless(succeeds("readelf --version"), "readelf");
    expect_command("readelf -d \"${CUVIEW%/*}\"/capture/libcuview-*.so | grep NEEDED >needed &&"
                   "! grep -vE 'lib(c|dl|pthread)\\.so|ld-linux|ld64' needed",
                   0, NULL);
}

static void missing_cuda_is_explained_once(void **state) {
    (void)state;
    skip_unless(HAVE_CUPTI, "the CUPTI headers");
    const char *hint =
        injection_machine_has_driver() ? "no CUDA call was seen" : "no NVIDIA driver";
    expect_command(RECORD "-f true", 0, hint);
    expect_command(RECORD "-f --duration 10s true", 0, hint);
    expect_command(RECORD "-f --delay 100s --duration 1s true", 0, hint);
    expect_command(RECORD "-f --profiler-api true", 0, hint);
    struct outcome rival = run_shell("CUDA_INJECTION64_PATH=/other/tool.so " RECORD "-f true");
    assert_contains(rival.err, "no GPU work was recorded");
    assert_null(strstr(rival.err, hint));
    outcome_free(&rival);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(missing_cuda_is_explained_once),
        IN_FOLDER(picks_a_free_name),
        IN_FOLDER(expands_the_pattern),
        IN_FOLDER(refuses_before_running),
        IN_FOLDER(batch_script_and_lone_task_are_no_jobs),
        IN_FOLDER(ranks_of_srun_share_a_folder),
        IN_FOLDER(children_of_torchrun_know_their_ranks),
        IN_FOLDER(two_recorders_force_one_name),
        IN_FOLDER(finds_its_library_wherever_it_is_unpacked),
        IN_FOLDER(library_links_libc_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
