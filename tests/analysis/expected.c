/* Every figure that nsys printed for the reference traces, and those computed from them directly.
 */
#include "base/file.h"
#include "base/text.h"

#include <glob.h>

#include "tests/analysis/runs.h"

struct fields {
    char **items;
    size_t count, capacity;
};

static void fields_free(struct fields *fields) {
    array_for_each (field, fields)
        free(*field);
    array_free(fields);
}

static struct fields split(const char *text, const char *separator) {
    struct fields fields = {0};
    while (*text) {
        size_t length = strcspn(text, separator);
        array_push(&fields, xstrndup(text, length));
        text += length + (text[length] != '\0');
    }
    return fields;
}

/* nsys prints controls and quotes raw, and cuview escapes them: the one intended difference. */
static char *escaped(const char *line) {
    char *safe = text_safe(line, CHARSET_UTF8);
    const char *quote = strstr(safe, "quote \" comma");
    if (!quote)
        return safe;
    quote += strlen("quote ");
    char *doubled = xasprintf("%.*s\"%s", (int)(quote - safe), safe, quote);
    free(safe);
    return doubled;
}

static char *trace_path(const char *traces, const char *name) {
    return xasprintf("%s/%s/%s", traces, text_starts_with(name, "nsys-") ? "public" : "own", name);
}

static void check_report(const char *traces, const char *csv) {
    char *folder = path_folder(csv);
    char *file = xasprintf("%s.sqlite", path_name(folder));
    char *trace = trace_path(traces, file);
    const char *report = path_name(csv);
    struct outcome outcome = run_shell("\"$CUVIEW\" stats -r %.*s --format csv '%s'",
                                       (int)strcspn(report, "."), report, trace);
    assert_int_equal(outcome.status, 0);
    char *text = read_file(csv, NULL);
    struct fields expected = split(text, "\n");
    struct fields printed = split(outcome.out, "\n");
    if (printed.count != expected.count)
        test_failed("%s: %zu lines, not %zu", csv, printed.count, expected.count);
    for (size_t i = 0; i < expected.count; i++) {
        char *line = escaped(expected.items[i]);
        if (strcmp(line, printed.items[i]) != 0)
            test_failed("%s, line %zu:\n%s\nshould be\n%s", csv, i + 1, printed.items[i], line);
        free(line);
    }
    fields_free(&expected);
    fields_free(&printed);
    outcome_free(&outcome);
    free(text);
    free(trace);
    free(file);
    free(folder);
}

static void stats_print_what_nsys_printed(void **state) {
    (void)state;
    char *expected = reference_path("expected");
    char *traces = path_folder(expected);
    char *pattern = xasprintf("%s/*/*.csv", expected);
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        check_report(traces, found.gl_pathv[i]);
    globfree(&found);
    free(pattern);
    free(traces);
    free(expected);
}

typedef void check_fn(const struct profile *profile, const int64_t *figures);

/* Each line after the first names a trace, and then gives figures. */
static void check_each_line(const char *file, check_fn *check) {
    char *path = reference_path(file);
    char *expected = path_folder(path);
    char *traces = path_folder(expected);
    char *text = read_file(path, NULL);
    struct fields lines = split(text, "\n");
    assert_true(lines.count > 1);
    for (size_t i = 1; i < lines.count; i++) {
        struct fields fields = split(lines.items[i], ",");
        int64_t figures[1 + PART_COUNT] = {0};
        if (fields.count < 2 || fields.count > 1 + COUNT_OF(figures))
            test_failed("%s: line %zu is malformed", file, i + 1);
        for (size_t k = 1; k < fields.count; k++)
            figures[k - 1] = strtoll(fields.items[k], NULL, 10);
        const char *name = fields.items[0];
        char *source =
            strchr(name, '/') ? xasprintf("%s/%s", traces, name) : trace_path(traces, name);
        struct trace *trace = open_run(source);
        struct profile *profile = profile_of(trace);
        check(profile, figures);
        profile_free(profile);
        trace_close(trace);
        free(source);
        fields_free(&fields);
    }
    fields_free(&lines);
    free(text);
    free(traces);
    free(expected);
    free(path);
}

static void check_breakdown(const struct profile *profile, const int64_t *figures) {
    assert_int_equal(breakdown_wall(&profile->breakdown), figures[0]);
    for (enum part part = 0; part < PART_COUNT; part++)
        assert_int_equal(profile->breakdown.parts[part], figures[1 + part]);
}

static void breakdowns_match(void **state) {
    (void)state;
    check_each_line("expected/breakdown.csv", check_breakdown);
}

static void check_kernels(const struct profile *profile, const int64_t *figures) {
    int64_t count = 0;
    int64_t total_ns = 0;
    array_for_each (row, &profile->rows) {
        count += row->kind == EVENT_KERNEL ? row->time.count : 0;
        total_ns += row->kind == EVENT_KERNEL ? row->time.total : 0;
    }
    assert_int_equal(count, figures[0]);
    assert_int_equal(total_ns, figures[1]);
}

static void kernel_totals_match(void **state) {
    (void)state;
    check_each_line("expected/kernel_totals.csv", check_kernels);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stats_print_what_nsys_printed),
        cmocka_unit_test(breakdowns_match),
        cmocka_unit_test(kernel_totals_match),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
