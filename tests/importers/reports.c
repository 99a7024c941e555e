/* The closed reports, with scripts in place of the tools that convert them. */
#include <sys/stat.h>

#include "tests/importers/help.h"

#define NSYS_REPORT "NVIDIA Tegra Profiler Report 1"

/* Imports in the test's folder, with only its own tools on PATH; none may leave files in TMPDIR. */
static struct outcome import_report(void **state, const char *name, const char *content,
                                    size_t size) {
    const char *folder = in_folder(state, "");
    write_file(in_folder(state, name), content, size);
    struct outcome outcome =
        run_shell("cd '%s' && mkdir -p tmp && KEPT=\"$PATH\" PATH=\"$PWD/bin\" TMPDIR=\"$PWD/tmp\" "
                  "\"$CUVIEW\" import -f -o "
                  "run.db ./*report*; status=$?; rmdir tmp || exit 99; exit $status",
                  folder);
    return outcome;
}

static void install_tool(void **state, const char *name, const char *body) {
    char *relative = xasprintf("bin/%s", name),
         *script = xasprintf("#!/bin/sh\nPATH=$KEPT\n%s\n", body);
    const char *path = in_folder(state, relative);
    mkdir(in_folder(state, "bin"), 0700);
    write_file(path, script, strlen(script));
    assert_int_equal(chmod(path, 0700), 0);
    free(script);
    free(relative);
}

static void assert_outcome(struct outcome outcome, int status, const char *part) {
    assert_contains(outcome.err, part);
    assert_int_equal(outcome.status, status);
    outcome_free(&outcome);
}

static void prints_the_command_where_nsys_is_missing(void **state) {
    assert_outcome(import_report(state, "my report's.nsys-rep", NSYS_REPORT, strlen(NSYS_REPORT)),
                   1,
                   "nsys export --type sqlite --output './my report'\\''s.sqlite' './my "
                   "report'\\''s.nsys-rep'\n");
}

static void prints_the_command_where_ncu_is_missing(void **state) {
    assert_outcome(
        import_report(state, "report.ncu-rep", "NVR\0\2", 5), 1,
        "ncu --import ./report.ncu-rep --csv --page raw --print-units base > ./report.csv\n");
}

static void converts_with_nsys_whatever_the_name(void **state) {
    char *body = xasprintf("test \"$1 $2 $3 $4\" = 'export --type sqlite --output' && grep -q "
                           "Tegra \"$6\" && cp '%s' \"$5\"",
                           database_with(state, "nsys.sql", ""));
    install_tool(state, "nsys", body);
    free(body);
    assert_outcome(import_report(state, "report; $(false) %p", NSYS_REPORT, strlen(NSYS_REPORT)), 0,
                   "");
    assert_rows(opened(state, in_folder(state, "run.db")), "SELECT count(*) FROM kernels", "2");
}

static void converts_with_ncu(void **state) {
    install_tool(state, "ncu", "printf 'ID,Kernel Name,gpu__time_duration.sum\\n,,ns\\n0,k,7\\n'");
    assert_outcome(import_report(state, "report", "NVR\0\2", 5), 0, "");
    assert_rows(opened(state, in_folder(state, "run.db")), "SELECT name, duration_ns FROM kernels",
                "k|7");
}

static void passes_on_the_tools_complaint(void **state) {
    install_tool(state, "nsys",
                 "echo working; echo 'Report was created in a newer version' >&2; exit 1");
    assert_outcome(import_report(state, "report", NSYS_REPORT, strlen(NSYS_REPORT)), 1,
                   "could not convert it (Report was created in a newer version)");
}

static void does_not_convert_without_end(void **state) {
    install_tool(state, "nsys", "cp \"$6\" \"$5\"");
    assert_outcome(import_report(state, "report", NSYS_REPORT, strlen(NSYS_REPORT)), 1,
                   "another report");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(prints_the_command_where_nsys_is_missing),
        TEST(prints_the_command_where_ncu_is_missing),
        TEST(converts_with_nsys_whatever_the_name),
        TEST(converts_with_ncu),
        TEST(passes_on_the_tools_complaint),
        TEST(does_not_convert_without_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
