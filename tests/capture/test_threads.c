/* CPU states, times and samples. Bounds are one-sided, so that a loaded machine changes nothing. */
#include "base/alloc.h"
#include "capture/perf_inbox.h"
#include "config.h"

#include "tests/capture/harness.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int64_t ms_in_state(const char *thread, const char *state) {
    char *sql = xasprintf("select total(duration_ns) / 1e6 from thread_states "
                          "where thread_name = '%s' and name = '%s'",
                          thread, state);
    int64_t ms = ask_number("run.db", sql);
    free(sql);
    return ms;
}

static void expect_states(void) {
    expect_answer("run.db", "select name from threads order by 1", "burner;caller;sleeper;subject");
    assert_true(ms_in_state("burner", "running") >= 300);
    assert_true(ms_in_state("burner", "preempted") >= 50);
    assert_true(ms_in_state("sleeper", "sleeping") >= 300);
    assert_true(ms_in_state("sleeper", "running") < ms_in_state("sleeper", "sleeping") / 2);
    expect_answer("run.db",
                  "select name, user_ns > system_ns from threads "
                  "where name in ('burner', 'caller') order by 1",
                  "burner,1;caller,0");
    /* A thread is in exactly one state from its start to its end. */
    expect_answer("run.db",
                  "select distinct sum(duration_ns) = max(start_ns + duration_ns) - min(start_ns) "
                  "from thread_states group by tid",
                  "1");
    expect_answer("run.db", STATE, "complete");
}

static void states_from_perf(void **state) {
    (void)state;
    need_perf();
    expect_command(RECORD "subject threads", 0, "wrote run.db");
    expect_answer("run.db", "select cpu_source, dropped_records from run",
                  "perf context switches,0");
    expect_states();
    expect_answer("run.db", "select count(*) from samples", "0");
}

static void states_by_polling_where_perf_is_denied(void **state) {
    (void)state;
    skip_unless(succeeds("subject deny-perf true && grep -qv '^0 ' /proc/$PPID/schedstat"),
                "seccomp and schedstat");
    expect_command("subject deny-perf " RECORD "--sample subject threads", 0,
                   "no functions were sampled");
    expect_answer("run.db", "select cpu_source from run", "/proc polling");
    expect_states();
    expect_command("subject deny-perf \"$CUVIEW\" doctor | grep Threads", 0, "NO  Threads");
}

static void polling_finds_children(void **state) {
    (void)state;
    expect_command(RECORD "--cpu poll subject burn-in-child", 0, NULL);
    expect_answer("run.db", "select count(distinct pid) from thread_states", "2");
}

static void no_states_on_request(void **state) {
    (void)state;
    expect_command(RECORD "--cpu none true", 0, NULL);
    expect_answer("run.db", "select count(*), (select cpu_source from run) from thread_states",
                  "0,");
}

static void samples_name_functions(void **state) {
    (void)state;
    need_perf();
    skip_unless(HAVE_ELFUTILS, "elfutils");
    expect_command(RECORD "--sample subject threads", 0, NULL);
    expect_answer("run.db",
                  "select name, module from samples where thread_name = 'burner' "
                  "group by 1, 2 order by count(*) desc limit 2",
                  "burn_long,subject;burn_short,subject");
    assert_true(ask_number("run.db", "select sum(cpu_ns) from samples where name = 'burn_long'") >
                150000000);
}

static void count_samples(void *context, int cpu, const struct perf_header *header,
                          const unsigned char *body) {
    (void)cpu, (void)body;
    *(int *)context += header->type == RECORD_SAMPLE;
}

/* As while the recorder reads a large library's symbols. Each CPU's ring holds 32 samples. */
static void samples_outlast_a_pause(void **state) {
    (void)state;
    need_perf();
    pid_t child = fork();
    if (child == 0) {
        cpu_set_t one = {0};
        CPU_SET(sched_getcpu(), &one);
        (void)raise(SIGSTOP);
        sched_setaffinity(0, sizeof one, &one);
        execlp("subject", "subject", "threads", (char *)NULL);
        _exit(1);
    }
    waitpid(child, NULL, WUNTRACED);
    struct perf_rings *rings = perf_rings_open(child, (struct perf_options){1000000, true, 1});
    struct perf_inbox *inbox = rings ? perf_inbox_start(rings) : NULL;
    kill(child, SIGCONT);
    waitpid(child, NULL, 0);
    assert_non_null(inbox);
    int samples = 0;
    perf_inbox_take(inbox, count_samples, &samples);
    assert_in_range(samples, 100, INT32_MAX);
    perf_inbox_stop(inbox);
    perf_rings_close(rings);
}

static void samples_follow_exec_and_fork(void **state) {
    (void)state;
    need_perf();
    expect_command(RECORD "--sample-rate 500 sh -c 'exec subject burn-in-child'", 0, NULL);
    expect_answer("run.db",
                  "select name, cpu_ns from samples group by 1 order by count(*) desc limit 1",
                  HAVE_ELFUTILS ? "burn_long,2000000" : "[subject],2000000");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(states_from_perf),
        IN_FOLDER(states_by_polling_where_perf_is_denied),
        IN_FOLDER(polling_finds_children),
        IN_FOLDER(no_states_on_request),
        IN_FOLDER(samples_name_functions),
        IN_FOLDER(samples_outlast_a_pause),
        IN_FOLDER(samples_follow_exec_and_fork),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
