/* NVTX, OpenACC, children and capture windows. */
#include "tests/capture/harness.h"

#include <string.h>

static void nvtx_in_all_its_forms(void **state) {
    (void)state;
    need_nvtx();
    expect_command(RECORD "subject nvtx", 0, NULL);
    expect_answer("run.db", "select name, style, domain, depth from ranges order by start_ns",
                  "whole,start/end,,0;outer,push/pop,,0;registered,push/pop,physics,0;"
                  "innér,push/pop,,1;never popped,push/pop,,0");
    expect_answer("run.db", "select name, domain, thread_name from marks order by start_ns",
                  "registered,physics,subject;[no name],,subject;[no name],,subject;"
                  "计🚀,,a name beyond fifteen bytes");
    expect_answer("run.db",
                  "select start_ns + duration_ns = (select wall_ns from run) from ranges "
                  "where name = 'never popped'",
                  "1");
    expect_answer("run.db", STATE, "complete");
}

static void payload_ranges_keep_their_place(void **state) {
    (void)state;
    skip_unless(succeeds("subject payloads; test $? != 91"), "NVTX 3.2");
    expect_command(RECORD "subject payloads", 0, NULL);
    expect_answer("run.db", "select name, style, depth from ranges order by start_ns",
                  "outer,push/pop,0;[no name],push/pop,1;[no name],start/end,0");
}

static void python_workers(void **state) {
    (void)state;
    skip_unless(succeeds("python3 -c 'import ctypes, multiprocessing'"), "Python");
    expect_command(RECORD "python3 -c 'import ctypes, multiprocessing, os\n"
                          "def work(): ctypes.CDLL(os.environ[\"ACC_SUBJECT\"]).main()\n"
                          "for _ in range(2):\n"
                          " worker = multiprocessing.get_context(\"fork\").Process(target=work)\n"
                          " worker.start(); worker.join()'",
                   0, NULL);
    expect_answer("run.db", "select count(*), count(distinct pid) from ranges", "8,2");
    expect_answer("run.db", STATE, "complete");
}

static void own_thread_is_a_helper(void **state) {
    (void)state;
    need_nvtx();
    need_perf();
    expect_command(RECORD "subject leaf x", 0, NULL);
    expect_answer("run.db", "select name, is_helper from threads order by 1",
                  "cuview-writer,1;subject,0");
}

static void flood_with_forks_loses_nothing(void **state) {
    (void)state;
    need_nvtx();
    expect_command(RECORD "subject flood", 0, NULL);
    expect_answer("run.db",
                  "select count(*), count(distinct name), count(distinct pid), "
                  "sum(name = 'name 19999'), (select dropped_records from run) from ranges",
                  "200010,20001,11,8,0");
}

/* The limit is on data, as the threads' arenas reserve far more address space than they use. */
static void a_million_names_fit_in_300_mb(void **state) {
    (void)state;
    need_nvtx();
    skip_unless(succeeds("ulimit -d 292968 && \"$CUVIEW\" --version"), "a build without ASan");
    expect_command("ulimit -d 292968 && " RECORD "subject numbered 1000000", 0, NULL);
    expect_command("ulimit -d 48828 && \"$CUVIEW\" summary run.db", 0, "1,000,000");
    expect_answer("run.db", "select count(distinct name), max(name) from ranges",
                  "1000000,step 999999");
}

static void stats_lists_each_of_many_names(void **state) {
    (void)state;
    need_nvtx();
    expect_command(RECORD "subject numbered 20000", 0, NULL);
    expect_command("\"$CUVIEW\" stats -r nvtx_sum --format csv run.db | grep -c 'step [0-9]'", 0,
                   "20000");
}

static void children_by_fork_and_exec(void **state) {
    (void)state;
    need_nvtx();
    expect_command(RECORD "subject children", 0, NULL);
    expect_answer("run.db", "select name, count(*) from ranges group by pid, name order by 1",
                  "executed,3;forked,2;parent,1");
    expect_answer("run.db", "select count(distinct pid) from ranges", "3");
    expect_answer("run.db", STATE, "complete");
}

static void ranges_that_never_end_are_capped_and_counted(void **state) {
    (void)state;
    need_nvtx();
    expect_command(RECORD "subject leak", 0, "too many ranges that never end");
    expect_answer("run.db", "select count(*) + (select dropped_records from run) from ranges",
                  "10000");
}

static void open_ranges_are_capped_by_the_thread(void **state) {
    (void)state;
    need_nvtx();
    expect_command(RECORD "subject many-open", 0, NULL);
    expect_answer("run.db", RANGE_COUNTS, "ended,9000;open,6000");
    expect_answer("run.db", WARNINGS, "");
}

static void static_program_runs_without_its_ranges(void **state) {
    (void)state;
    need_nvtx();
    const char *source = "#include <nvtx3/nvToolsExt.h>\n"
                         "int main(void) { nvtxRangePushA(\"a\"); nvtxRangePop(); return 5; }\n";
    write_file("static.c", source, strlen(source));
    skip_unless(succeeds("cc -static $NVTX_FLAGS static.c -o static -ldl"), "a static libc");
    expect_command(RECORD "./static", 5, "fully static program cannot be recorded");
    expect_answer("run.db", STATE, "complete");
}

static void window_by_nvtx_range(void **state) {
    (void)state;
    need_nvtx();
    expect_command(RECORD "--nvtx-range wanted subject windows", 0, "2 separate windows");
    expect_answer("run.db", RANGE_COUNTS, "around,1;inside,6;wanted,2");
    expect_answer("run.db",
                  "select min(start_ns), max(start_ns + duration_ns) - (select wall_ns from run) "
                  "from ranges where name = 'wanted'",
                  "0,0");
    expect_answer("run.db",
                  "select count(*) from thread_states s where not exists (select 1 from ranges r "
                  "where r.name = 'wanted' and s.start_ns >= r.start_ns and "
                  "s.start_ns + s.duration_ns <= r.start_ns + r.duration_ns)",
                  "0");
    expect_command(RECORD "--force --nvtx-range absent subject windows", 0, "never reached");
    expect_answer("run.db", RANGE_COUNTS, "");
}

static void window_by_time(void **state) {
    (void)state;
    need_nvtx();
    expect_command(RECORD "--delay 300ms --duration 1s subject ticks", 0, NULL);
    expect_answer("run.db", "select wall_ns from run", "1000000000");
    expect_answer("run.db", "select name, start_ns >= 0, start_ns + duration_ns from ranges",
                  "around,1,1000000000");
    expect_answer("run.db", "select min(start_ns) >= 0, count(*) between 1 and 1000 from marks",
                  "1,1");
}

static void openacc_with_gcc_on_the_host(void **state) {
    (void)state;
    skip_unless(succeeds("gcc -fopenacc -foffload=disable -o acc_sum "
                         "\"$CUVIEW_SOURCE/examples/workloads/acc_sum.c\" && "
                         "echo '#include <acc_prof.h>' | gcc -E -"),
                "GCC 10 with OpenACC");
    expect_command("ACC_DEVICE_TYPE=host " RECORD "./acc_sum", 0, "25165824");
    expect_answer("run.db",
                  "select name, style, count(*) from ranges where name like 'Compute%' group by 1",
                  "Compute Construct,openacc,5");
}

static void openacc_with_lines_and_transfers(void **state) {
    (void)state;
    expect_command(RECORD "acc-subject", 0, NULL);
    expect_answer("run.db", "select name, location, bytes, depth from ranges order by start_ns",
                  "Enter Data,sum.f90:11,,0;Enqueue Upload x(:),sum.f90:11,4096,1;"
                  "Compute Construct total,sum.f90:12,,0;"
                  "Enqueue Launch total_13_gpu,sum.f90:13,,1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(nvtx_in_all_its_forms),
        IN_FOLDER(payload_ranges_keep_their_place),
        IN_FOLDER(python_workers),
        IN_FOLDER(own_thread_is_a_helper),
        IN_FOLDER(flood_with_forks_loses_nothing),
        IN_FOLDER(a_million_names_fit_in_300_mb),
        IN_FOLDER(stats_lists_each_of_many_names),
        IN_FOLDER(children_by_fork_and_exec),
        IN_FOLDER(ranges_that_never_end_are_capped_and_counted),
        IN_FOLDER(open_ranges_are_capped_by_the_thread),
        IN_FOLDER(static_program_runs_without_its_ranges),
        IN_FOLDER(window_by_nvtx_range),
        IN_FOLDER(window_by_time),
        IN_FOLDER(openacc_with_gcc_on_the_host),
        IN_FOLDER(openacc_with_lines_and_transfers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
