/* A followed recording against an import of its spools at the same moment. */
#include "cli/follow.h"
#include "analysis/analysis.h"
#include "base/text.h"
#include "tests/support/recording.h"
#include "trace/read/scan.h"

#include "tests/support/support.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_RECORDS = 3000,
    MOMENTS = 12,
    LAUNCHES = 20,
    LAUNCH_NS = 1000000,
};

struct scene {
    char *folder, *path;
    struct recording *job;
    struct follower *follower;
};

static struct scene scene_new(int ranks, int window_steps, uint64_t seed) {
    struct scene scene = {temp_folder()};
    scene.path = xasprintf("%s/run.db", scene.folder);
    scene.job = recording_start(
        scene.path, (struct recording_plan){ranks, LAUNCHES, LAUNCH_NS, window_steps, seed});
    scene.follower = follower_new(scene.path, MOST_RECORDS);
    return scene;
}

static void scene_free(struct scene *scene) {
    follower_free(scene->follower);
    recording_free(scene->job);
    free(scene->path);
    remove_folder(scene->folder);
}

static struct trace *follow(const struct scene *scene, int64_t *from_ns) {
    struct error error = {0};
    struct trace *trace = follower_open(scene->follower, from_ns, NULL, &error);
    assert_ok(trace, &error);
    return trace;
}

static struct profile *profile_of(struct trace *trace, struct scope scope) {
    struct error error = {0};
    struct profile *profile = profile_get(trace, &scope, PROFILE_ROWS, NULL, &error);
    assert_ok(profile, &error);
    return profile;
}

static const struct row *row_like(const struct profile *profile, const struct row *wanted) {
    array_for_each (row, &profile->rows)
        if (row->kind == wanted->kind && text_equal(row->name, wanted->name))
            return row;
    test_failed("no row for %s", wanted->name);
}

static void assert_same_figures(const struct profile *live, const struct profile *imported) {
    assert_int_equal(live->rows.count, imported->rows.count);
    array_for_each (row, &imported->rows) {
        const struct row *own = row_like(live, row);
        assert_int_equal(own->time.count, row->time.count);
        assert_int_equal(own->time.total, row->time.total);
        assert_true(own->time.median == row->time.median);
        assert_int_equal(own->time.max, row->time.max);
        assert_int_equal(own->bytes.total, row->bytes.total);
    }
    const struct breakdown *a = &live->breakdown, *b = &imported->breakdown;
    for (int part = 0; part < PART_COUNT; part++)
        assert_int_equal(a->parts[part], b->parts[part]);
    assert_int_equal(breakdown_wall(a), breakdown_wall(b));
    assert_int_equal(a->unseen[UNSEEN_NOT_RECORDED], b->unseen[UNSEEN_NOT_RECORDED]);
    assert_int_equal(live->rank_count, imported->rank_count);
}

/* The sum of the levels of memory, and of the lengths of thread states, weighted by their time. */
static int64_t sum_of_levels(struct trace *trace, int64_t from_ns, int64_t to_ns) {
    struct scan_filter filter = scan_everything();
    filter.lane_kinds = LANE_BIT(LANE_COUNTER) | LANE_BIT(LANE_STATES);
    struct scan *scan = scan_open(trace, &filter, SCAN_BY_TRACK);
    int64_t sum = 0;
    for (const struct event *event; (event = scan_next(scan));) {
        const struct event_type *type = trace_type(trace, event->type);
        int64_t ns = max_i64(min_i64(event->end_ns, to_ns) - max_i64(event->start_ns, from_ns), 0);
        sum += ns * (type->kind == EVENT_COUNTER ? event->value / 1000 : type->style);
    }
    scan_close(scan);
    return sum;
}

static int64_t number_of(struct trace *trace, const struct event *event) {
    size_t count;
    const struct attribute *attributes = trace_attributes(trace, event->id, &count);
    for (size_t i = 0; i < count; i++)
        if (text_equal(attributes[i].name, "number"))
            return attributes[i].integer;
    return UNKNOWN;
}

/* An operation's place in its channel is its step's number, which the MPI_Allreduce that ends the
 * step tells. Returns how many have one. */
static int check_numbers(struct trace *trace) {
    struct scan_filter filter = scan_everything();
    filter.lane_kinds = LANE_BIT(LANE_RANGES) | LANE_BIT(LANE_SPANS);
    struct scan *scan = scan_open(trace, &filter, SCAN_BY_TIME);
    ARRAY(int64_t) numbers = {0};
    int count = 0;
    for (const struct event *event; (event = scan_next(scan));) {
        if (number_of(trace, event) != UNKNOWN)
            array_push(&numbers, number_of(trace, event));
        if (!text_equal(trace_type(trace, event->type)->name, "MPI_Allreduce"))
            continue;
        array_for_each (number, &numbers)
            assert_int_equal(*number, event->value - RECORDING_BYTES);
        count += (int)numbers.count;
        numbers.count = 0;
    }
    scan_close(scan);
    array_free(&numbers);
    return count;
}

/* Returns where the stretch starts, or UNKNOWN. */
static int64_t compare_now(const struct scene *scene, int ranks) {
    int64_t from_ns;
    struct trace *live = follow(scene, &from_ns), *imported = open_run(scene->path);
    int64_t wall_ns = trace_run(live)->wall_ns, start_ns = max_i64(from_ns, 0);
    struct profile *shown = profile_of(live, (struct scope){0});
    struct profile *wanted = profile_of(
        imported, (struct scope){.has_range = from_ns != UNKNOWN, start_ns, start_ns + wall_ns});
    assert_int_equal(trace_run(live)->state, RUN_LIVE);
    assert_same_figures(shown, wanted);
    assert_int_equal(sum_of_levels(live, 0, wall_ns),
                     sum_of_levels(imported, start_ns, start_ns + wall_ns));
    if (from_ns > 3 * LAUNCHES * LAUNCH_NS) { /* whole steps lie before it */
        assert_in_range(trace_counts(live)->events, MOST_RECORDS / 2, MOST_RECORDS * 3 / 2);
        assert_in_range(check_numbers(live), ranks * RECORDING_CHANNELS, INT32_MAX);
        assert_int_equal(shown->communication.matching.unmatched[UNMATCHED_CONTRADICTED], 0);
        assert_true(ranks == 1 || shown->communication.matching.matched > 0);
    }
    profile_free(shown);
    profile_free(wanted);
    trace_close(live);
    trace_close(imported);
    return from_ns;
}

static void compare_at_many_moments(int ranks, int window_steps) {
    for (uint64_t seed = 1; seed <= 2; seed++) {
        struct scene scene = scene_new(ranks, window_steps, seed);
        uint64_t state = seed;
        recording_add(scene.job, 5);
        int64_t from_ns = compare_now(&scene, ranks);
        assert_int_equal(from_ns, UNKNOWN);
        for (int moment = 0; moment < MOMENTS; moment++) {
            recording_add(scene.job, (int)random_below(&state, moment % 4 == 3 ? 300 : 40));
            from_ns = compare_now(&scene, ranks);
        }
        assert_true(from_ns > 0);
        scene_free(&scene);
    }
}

static void one_process(void **state) {
    (void)state;
    compare_at_many_moments(1, 0);
}

static void a_folder_of_ranks(void **state) {
    (void)state;
    compare_at_many_moments(3, 0);
}

static void windows(void **state) {
    (void)state;
    compare_at_many_moments(1, 17);
    compare_at_many_moments(2, 60);
}

/* An import stops at the first chunk that is damaged. */
static void old_chunks_are_not_read_again(void **state) {
    (void)state;
    struct scene scene = scene_new(1, 0, 1);
    int64_t before_ns, after_ns;
    recording_add(scene.job, 200);
    trace_close(follow(&scene, &before_ns));
    char *path = xasprintf("%s.spool/process-1", scene.path);
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    assert_int_equal(write(fd, "damage", 6), 6);
    close(fd);
    free(path);
    recording_add(scene.job, 200);
    struct trace *trace = follow(&scene, &after_ns);
    assert_true(after_ns > before_ns + 200 * LAUNCHES * (int64_t)LAUNCH_NS);
    assert_true(trace_counts(trace)->events > MOST_RECORDS / 2);
    trace_close(trace);
    scene_free(&scene);
}

static void the_finished_file_takes_over(void **state) {
    (void)state;
    struct scene scene = scene_new(2, 0, 1);
    int64_t from_ns, events = recording_add(scene.job, 200);
    trace_close(follow(&scene, &from_ns));
    assert_true(from_ns > 0);
    for (int rank = 0; rank < 2; rank++) {
        struct outcome outcome = run_shell(
            "cd '%s' && \"$CUVIEW\" import rank%d.db -o ../done.db && mv ../done.db rank%d.db && "
            "rm -r rank%d.db.spool",
            scene.path, rank, rank, rank);
        assert_int_equal(outcome.status, 0);
        outcome_free(&outcome);
        struct trace *trace = follow(&scene, &from_ns);
        assert_int_equal(from_ns, UNKNOWN);
        assert_int_equal(trace_run(trace)->state == RUN_LIVE, rank == 0);
        assert_true(trace_counts(trace)->events >= events);
        trace_close(trace);
    }
    scene_free(&scene);
}

static bool stop_in_turn(void *context, const char *stage, int64_t done, int64_t total) {
    (void)stage, (void)done, (void)total;
    return --*(int *)context > 0;
}

static void a_cancelled_refresh_loses_nothing(void **state) {
    (void)state;
    struct scene scene = scene_new(2, 0, 1);
    recording_add(scene.job, 300);
    struct trace *trace = NULL;
    int tries = 0;
    while (!trace) {
        struct error error = {0};
        int64_t from_ns;
        int steps_left = ++tries;
        trace = follower_open(scene.follower, &from_ns,
                              &(struct progress){stop_in_turn, &steps_left}, &error);
        error_clear(&error);
    }
    trace_close(trace);
    assert_true(tries > 3);
    assert_true(compare_now(&scene, 2) > 0);
    scene_free(&scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_process),
        cmocka_unit_test(a_folder_of_ranks),
        cmocka_unit_test(windows),
        cmocka_unit_test(old_chunks_are_not_read_again),
        cmocka_unit_test(the_finished_file_takes_over),
        cmocka_unit_test(a_cancelled_refresh_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
