/* A made-up job as a list of events, which a test may damage before it is written. */
#ifndef TESTS_CLI_MADE_UP_H
#define TESTS_CLI_MADE_UP_H

#include "analysis/analysis.h"
#include "base/text.h"
#include "cli/run.h"
#include "trace/message.h"

#include "tests/support/support.h"

#include <string.h>

#define US INT64_C(1000)
#define MS INT64_C(1000000)

struct made_event {
    enum event_kind kind;
    const char *name;
    int rank;
    int64_t start_ns, end_ns, correlation, value;
    bool is_lost;
    const char *unit; /* of a counter */
};

struct made_run {
    ARRAY(struct made_event) events;
    ARRAY(struct note) notes;
    enum run_state state;
    int64_t wall_ns; /* 0 to take it from the events */
    int64_t correlation;
    bool is_of_windows; /* as `cuview record` writes them */
    bool has_ranks;
    bool shares_gpu; /* else each rank has its own */
};

static inline struct made_event *made_call(struct made_run *run, int rank, const char *name,
                                           int64_t start_ns, int64_t ns) {
    array_push(&run->events, (struct made_event){EVENT_API, name, rank, start_ns, start_ns + ns,
                                                 ++run->correlation, 0});
    return array_last(&run->events);
}

/* Of the last call. */
static inline struct made_event *made_kernel(struct made_run *run, int rank, const char *name,
                                             int64_t start_ns, int64_t ns) {
    array_push(&run->events, (struct made_event){EVENT_KERNEL, name, rank, start_ns, start_ns + ns,
                                                 run->correlation, UNKNOWN});
    return array_last(&run->events);
}

/* Of the rank's GPU, in thousandths of the sensor's unit. */
static inline void made_reading(struct made_run *run, int rank, const char *name, const char *unit,
                                int64_t start_ns, int64_t end_ns, int64_t value) {
    array_push(&run->events, (struct made_event){EVENT_COUNTER, name, rank, start_ns, end_ns, 0,
                                                 value, .unit = unit});
}

static inline void made_lack(struct made_run *run, enum note_code code, struct lack lack) {
    array_push(&run->notes, (struct note){code == NOTE_JOB_SIZE ? NOTE_INFO : NOTE_WARNING,
                                          "what the source says", code, lack});
}

static inline uint32_t made_lane(struct writer *writer, const struct made_run *run,
                                 const struct made_event *event, uint32_t process) {
    if (text_starts_with(event->name, "MPI_"))
        return writer_host_lane(writer, LANE_SPANS, process,
                                writer_thread(writer, process, 100 + event->rank), MPI_LANE);
    if (event->kind == EVENT_API || event->kind == EVENT_RANGE)
        return writer_host_lane(writer, event->kind == EVENT_API ? LANE_API : LANE_RANGES, process,
                                writer_thread(writer, process, 100 + event->rank), NULL);
    uint32_t device = writer_device(writer, run->shares_gpu ? 0 : event->rank);
    return event->kind == EVENT_COUNTER
               ? writer_device_lane(writer, LANE_COUNTER, process, device, UNKNOWN, UNKNOWN,
                                    event->name)
               : writer_device_lane(writer, LANE_STREAM, process, device, 1, 7, NULL);
}

/* Writes the run to `path`, and frees it. */
static inline void made_save(struct made_run *run, const char *path) {
    struct error error = {0};
    struct writer *writer = writer_new(NULL);
    writer_set_origin(writer, 0);
    writer_run(writer)->state = run->state;
    writer_run(writer)->tool = run->is_of_windows ? "cuview" : NULL;
    writer_run(writer)->wall_is_guessed = run->is_of_windows;
    writer_run(writer)->wall_ns = run->wall_ns ? run->wall_ns : UNKNOWN;
    array_for_each (event, &run->events) {
        if (event->is_lost)
            continue;
        uint32_t process = writer_process(writer, 100 + event->rank);
        writer_edit_process(writer, process)->rank = run->has_ranks ? event->rank : UNKNOWN;
        uint32_t lane = made_lane(writer, run, event, process);
        struct event_type type = event_type_of(event->kind, event->name);
        type.domain = event->unit;
        type.style = text_starts_with(event->name, "MPI_") ? RANGE_MPI
                     : event->kind == EVENT_RANGE          ? RANGE_PUSH_POP
                                                           : STYLE_NONE;
        writer_event(writer, &(struct new_event){lane, writer_type(writer, &type), event->start_ns,
                                                 event->end_ns, event->correlation, event->value});
    }
    array_for_each (note, &run->notes)
        writer_add_note(writer, note);
    assert_ok(run_save(writer, path, true, NULL, &error), &error);
    writer_free(writer);
    array_free(&run->events);
    array_free(&run->notes);
}

static inline struct profile *profile_of(const char *path) {
    struct error error = {0};
    struct trace *trace = open_run(path);
    struct profile *profile = profile_get(trace, NULL, PROFILE_ROWS, NULL, &error);
    assert_ok(profile, &error);
    trace_close(trace);
    return profile;
}

/* The exit status of a gate of 5%. */
static inline int gate_of(const char *a, const char *b, const char *options) {
    struct outcome outcome =
        run_shell("\"$CUVIEW\" diff --fail-if-slower 5 %s '%s' '%s'", options, a, b);
    int status = outcome.status;
    outcome_free(&outcome);
    return status;
}

/* The paths of a test's files, in a folder of its own. */
struct files {
    char *folder, *a, *b, *c;
};

static inline int make_files(void **state) {
    struct files *files = xmalloc(sizeof *files);
    char *folder = temp_folder();
    *files = (struct files){folder, xasprintf("%s/a.db", folder), xasprintf("%s/b.db", folder),
                            xasprintf("%s/c.db", folder)};
    *state = files;
    return 0;
}

static inline int drop_files(void **state) {
    struct files *files = *state;
    free(files->a);
    free(files->b);
    free(files->c);
    remove_folder(files->folder);
    free(files);
    return 0;
}

static inline const char *saved(struct made_run run, const char *path) {
    made_save(&run, path);
    return path;
}

/* Of `cuview ARGUMENTS`, run in the test's folder. */
static inline void assert_prints(void **state, const char *arguments, const char *out,
                                 const char *err) {
    const struct files *files = *state;
    struct outcome outcome = run_shell("cd '%s' && \"$CUVIEW\" %s", files->folder, arguments);
    assert_contains(outcome.out, out);
    assert_contains(outcome.err, err);
    outcome_free(&outcome);
}

static inline void assert_omits(void **state, const char *arguments, const char *text) {
    const struct files *files = *state;
    struct outcome outcome = run_shell("cd '%s' && \"$CUVIEW\" %s", files->folder, arguments);
    assert_int_equal(outcome.status, 0);
    if (strstr(outcome.out, text))
        test_failed("`cuview %s` says \"%s\" in:\n%s", arguments, text, outcome.out);
    outcome_free(&outcome);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_files, drop_files)

#endif
