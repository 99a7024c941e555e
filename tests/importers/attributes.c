/* Attributes of events: through the writer, SQL, a merge and an export, and after damage. */
#include "cli/run.h"
#include "trace/read/scan.h"

#include <math.h>
#include <sys/stat.h>

#include "tests/importers/help.h"

#define NAMED_ROWS                                                                                 \
    "SELECT e.start_ns, t.kind, a.name, typeof(a.value), a.value FROM attributes a "               \
    "JOIN event e ON e.id = a.event_id JOIN type t ON t.id = e.type ORDER BY 1, 2, 3, 5"

struct run {
    struct writer *writer;
    uint32_t ranges, calls, stream, counter;
};

static struct run begin_run(size_t memory_bytes) {
    struct writer *writer = writer_new(&(struct writer_options){.memory_bytes = memory_bytes});
    uint32_t process = writer_process(writer, 1), thread = writer_thread(writer, process, 1);
    uint32_t device = writer_device(writer, 0);
    writer_set_origin(writer, 0);
    return (struct run){writer, writer_host_lane(writer, LANE_RANGES, process, thread, NULL),
                        writer_host_lane(writer, LANE_API, process, thread, NULL),
                        writer_device_lane(writer, LANE_STREAM, process, device, 1, 7, NULL),
                        writer_host_lane(writer, LANE_COUNTER, process, 0, "level")};
}

static void add(const struct run *run, uint32_t lane, enum event_kind kind, int64_t start_ns,
                int64_t end_ns, int64_t correlation, uint32_t attributes) {
    struct event_type type = event_type_of(kind, event_kind_name(kind));
    writer_event(run->writer, &(struct new_event){lane, writer_type(run->writer, &type), start_ns,
                                                  end_ns, correlation, 1000, attributes});
}

static uint32_t numbered(const struct run *run, int64_t number) {
    return writer_attributes(run->writer,
                             &(struct attribute){"n", ATTRIBUTE_INTEGER, .integer = number}, 1);
}

static const char *save(void **state, struct run *run, const char *name) {
    struct error error = {0};
    const char *path = in_folder(state, name);
    assert_ok(run_save(run->writer, path, false, NULL, &error), &error);
    writer_free(run->writer);
    return path;
}

/* Among them are the names of the export's own arguments, and text that looks like a number. */
static const struct attribute awkward[] = {
    {"type", ATTRIBUTE_TEXT, .text = "12"},
    {"correlation", ATTRIBUTE_INTEGER, .integer = INT64_MIN},
    {"bytes", ATTRIBUTE_INTEGER, .integer = INT64_MAX},
    {"value", ATTRIBUTE_REAL, .real = 3},
    {"third", ATTRIBUTE_REAL, .real = 1.0 / 3},
    {"third", ATTRIBUTE_REAL, .real = -1e300},
    {"", ATTRIBUTE_TEXT, .text = ""},
    {"a\"b\\\n\x1b[2J", ATTRIBUTE_TEXT, .text = "'); DROP TABLE event; -- \"}, µ %s"},
};

/* An event of each route through the writer, with and without attributes. */
static const char *save_sample(void **state, const char *name) {
    struct run run = begin_run(0);
    uint32_t odd = writer_attributes(run.writer, awkward, COUNT_OF(awkward));
    assert_int_equal(writer_attributes(run.writer, awkward, COUNT_OF(awkward)), odd);
    add(&run, run.ranges, EVENT_RANGE, 0, 100, 0, odd);
    add(&run, run.ranges, EVENT_RANGE, 5, 50, 0, numbered(&run, 5));
    add(&run, run.calls, EVENT_API, 10, 20, 1, numbered(&run, 10));
    add(&run, run.stream, EVENT_KERNEL, 30, 40, 1, numbered(&run, 30));
    add(&run, run.stream, EVENT_KERNEL, 41, 42, 1, 0);
    add(&run, run.stream, EVENT_KERNEL, 60, 70, 0, numbered(&run, 60));
    add(&run, run.counter, EVENT_COUNTER, 80, 90, 0, numbered(&run, 80));
    add(&run, run.counter, EVENT_COUNTER, 90, 100, 0, 0);
    return save(state, &run, name);
}

static void assert_is_sample(struct trace *trace) {
    size_t count;
    const struct attribute *read = trace_attributes(trace, 1, &count);
    assert_int_equal(count, COUNT_OF(awkward));
    for (size_t i = 0; i < count; i++) {
        assert_string_equal(read[i].name, awkward[i].name);
        assert_int_equal(read[i].kind, awkward[i].kind);
        if (read[i].kind == ATTRIBUTE_TEXT)
            assert_string_equal(read[i].text, awkward[i].text);
        else
            assert_int_equal(read[i].integer, awkward[i].integer); /* a real's bits too */
    }
    assert_rows(
        trace,
        "SELECT DISTINCT e.start_ns, a.value FROM attributes a JOIN event e ON e.id = a.event_id "
        "WHERE a.name = 'n' ORDER BY 1",
        "5|5;10|10;30|30;60|60;80|80");
}

static void assert_shell_prints(const char *path, const char *sql, const char *expected) {
    struct outcome shell = run_shell("sqlite3 '%s' \"%s\"", path, sql);
    assert_string_equal(shell.err, "");
    assert_string_equal(shell.out, expected);
    outcome_free(&shell);
}

static void come_back_from_the_reader_and_from_sql(void **state) {
    const char *path = save_sample(state, "run.db");
    struct trace *trace = opened(state, path);
    assert_is_sample(trace);
    const int64_t no_events[] = {INT64_MIN, 0, trace_counts(trace)->events + 1, INT64_MAX};
    for (size_t i = 0; i < COUNT_OF(no_events); i++)
        assert_int_equal(trace_attribute_set(trace, no_events[i]), 0);
    assert_shell_prints(
        path,
        "PRAGMA user_version; PRAGMA integrity_check; SELECT sum(a.value) FROM kernels k "
        "JOIN attributes a ON a.event_id = k.id",
        "2\nok\n90\n");
}

static void a_run_with_none_stays_in_format_1(void **state) {
    struct run run = begin_run(0);
    numbered(&run, 1);
    add(&run, run.calls, EVENT_API, 10, 20, 0, writer_attributes(run.writer, NULL, 0));
    add(&run, run.calls, EVENT_API, 30, 20, 0, numbered(&run, 2)); /* left out */
    const char *path = save(state, &run, "run.db");
    assert_shell_prints(path,
                        "PRAGMA user_version; SELECT count(*) FROM sqlite_schema WHERE name LIKE "
                        "'%attr%' AND type = 'table'",
                        "1\n0\n");
    /* A table that a user added under one of the later names is not read. */
    assert_shell_prints(path,
                        "CREATE TABLE event_attribute(id INTEGER PRIMARY KEY, set_id INTEGER); "
                        "INSERT INTO event_attribute VALUES (1, 1)",
                        "");
    struct trace *trace = opened(state, path);
    assert_int_equal(trace_attribute_set(trace, 1), 0);
    assert_rows(trace, "SELECT count(event_id), count(name), count(value) FROM attributes",
                "0|0|0");
}

static void survive_a_merge(void **state) {
    assert_int_equal(mkdir(in_folder(state, "job"), 0700), 0);
    assert_is_sample(opened(state, save_sample(state, "job/rank0.db")));
    struct run other = begin_run(0);
    add(&other, other.calls, EVENT_API, 60, 61, 0, numbered(&other, 60));
    save(state, &other, "job/rank1.db");
    other = begin_run(0);
    add(&other, other.calls, EVENT_API, 1, 2, 0, 0);
    save(state, &other, "job/rank2.db");
    struct trace *job = opened(state, in_folder(state, "job"));
    assert_is_sample(job);
    assert_rows(job,
                "SELECT c.rank, a.value FROM api_calls c LEFT JOIN attributes a ON a.event_id = "
                "c.id ORDER BY 1",
                "0|10;1|60;2|");
}

static void survive_an_export(void **state) {
    NEEDS_JSON();
    const char *path = save_sample(state, "run.db");
    struct trace *again = opened(state, file_from(state, "\"$CUVIEW\" export '%s' -o -", path));
    assert_is_sample(again);
    assert_same_rows(opened(state, path), again, NAMED_ROWS);
}

/* With little memory, both the lists and the events spill. Kernels come in pairs with one start and
 * one correlation, of which only the second has attributes. */
static void stay_with_their_events_when_spilled(void **state) {
    enum {
        LAUNCHES = 30000,
        DISTINCT = 9000
    };
    struct run run = begin_run(256 << 10);
    for (int64_t i = 0; i < LAUNCHES; i++) {
        int64_t launch = i * 7919 % LAUNCHES, start_ns = launch * 10;
        add(&run, run.calls, EVENT_API, start_ns, start_ns + 2, launch + 1,
            numbered(&run, launch % DISTINCT));
        add(&run, run.stream, EVENT_KERNEL, start_ns + 3, start_ns + 8, launch + 1, 0);
        add(&run, run.stream, EVENT_KERNEL, start_ns + 3, start_ns + 5, launch + 1,
            numbered(&run, launch % DISTINCT));
    }
    assert_int_equal(mkdir(in_folder(state, "job"), 0700), 0);
    const char *paths[] = {save(state, &run, "job/rank0.db"), in_folder(state, "job")};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct trace *trace = opened(state, paths[i]);
        struct scan_filter filter = scan_everything();
        struct scan *scan = scan_open(trace, &filter, SCAN_BY_TIME);
        int64_t seen = 0;
        for (const struct event *event; (event = scan_next(scan)); seen++) {
            size_t count;
            const struct attribute *read = trace_attributes(trace, event->id, &count);
            assert_int_equal(count, event_duration(event) == 2);
            if (count)
                assert_int_equal(read->integer, event->start_ns / 10 % DISTINCT);
        }
        scan_close(scan);
        assert_int_equal(seen, 3 * LAUNCHES);
        assert_rows(trace, "SELECT count(call_id) FROM kernels", "60000");
    }
}

static void keep_what_is_not_finite_as_text(void **state) {
    const struct attribute list[] = {{"a", ATTRIBUTE_REAL, .real = NAN},
                                     {"b", ATTRIBUTE_REAL, .real = -INFINITY}};
    struct run run = begin_run(0);
    add(&run, run.calls, EVENT_API, 1, 2, 0, writer_attributes(run.writer, list, COUNT_OF(list)));
    assert_rows(opened(state, save(state, &run, "run.db")),
                "SELECT name, value FROM attributes ORDER BY 1", "a|nan;b|-inf");
}

static void assert_writer_refuses(const struct attribute *list, size_t count, const char *part) {
    struct error error = {0};
    struct writer *writer = writer_new(NULL);
    assert_int_equal(writer_attributes(writer, list, count), 0);
    assert_false(writer_ok(writer, &error));
    assert_contains(error.message, part);
    error_clear(&error);
    writer_free(writer);
}

static void are_refused_beyond_the_limits(void **state) {
    struct attribute list[TRACE_MAX_ATTRIBUTES + 1];
    char *text = memset(xcalloc(TRACE_MAX_ATTRIBUTE_BYTES + 1, 1), 'x', TRACE_MAX_ATTRIBUTE_BYTES);
    for (size_t i = 0; i < COUNT_OF(list); i++)
        list[i] = (struct attribute){"", ATTRIBUTE_TEXT, .text = i ? "" : text};
    assert_writer_refuses(list, COUNT_OF(list), "limit of 128 attributes");
    struct run run = begin_run(0);
    add(&run, run.calls, EVENT_API, 1, 2, 0,
        writer_attributes(run.writer, list, TRACE_MAX_ATTRIBUTES));
    size_t count;
    trace_attributes(opened(state, save(state, &run, "run.db")), 1, &count);
    assert_int_equal(count, TRACE_MAX_ATTRIBUTES);
    list[0].name = "n";
    assert_writer_refuses(list, 1, "limit of 4 MiB");
    free(text);
}

static void damage_is_an_error(void **state) {
    const char *one_too_many =
        "WITH n(i) AS (SELECT 8 UNION ALL SELECT i + 1 FROM n WHERE i < 128) "
        "INSERT INTO attribute_set SELECT 1, i, 'n', i FROM n";
    const char *const edits[] = {
        "DROP TABLE attribute_set",
        "ALTER TABLE event_attribute ADD COLUMN more",
        "UPDATE event_attribute SET ids = replace(ids, '1', '9')",
        "UPDATE event_attribute SET ids = NULL",
        "UPDATE event_attribute SET ids = replace(ids, '1', 'x')",
        "UPDATE event_attribute SET digits = 0",
        "UPDATE event_attribute SET digits = 11",
        "DELETE FROM attribute_set WHERE position = 2",
        "UPDATE attribute_set SET name = NULL",
        "UPDATE attribute_set SET value = NULL",
        "UPDATE attribute_set SET value = x'00'",
        "UPDATE attribute_set SET value = 1e999",
        "UPDATE attribute_set SET value = hex(zeroblob(300000)) WHERE id = 1",
        one_too_many,
    };
    const char *path = save_sample(state, "run.db"), *out = in_folder(state, "out.db");
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        const char *copy = file_from(state, "cat '%s'", path);
        assert_shell_prints(copy, edits[i], "");
        struct outcome outcome = run_shell("\"$CUVIEW\" import '%s' -o '%s'", copy, out);
        assert_int_equal(outcome.status, 1);
        assert_contains(outcome.err, "the file is damaged");
        outcome_free(&outcome);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(come_back_from_the_reader_and_from_sql),
        TEST(a_run_with_none_stays_in_format_1),
        TEST(survive_a_merge),
        TEST(survive_an_export),
        TEST(stay_with_their_events_when_spilled),
        TEST(keep_what_is_not_finite_as_text),
        TEST(are_refused_beyond_the_limits),
        TEST(damage_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
