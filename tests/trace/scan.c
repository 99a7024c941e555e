/* Scans and searches over events. */
#include "tests/support/synthetic.h"

#include <string.h>

#include "tests/support/support.h"

struct question {
    struct scan_filter filter;
    bool types[SYNTHETIC_TYPES + 4];
    struct event_list answer; /* by (start, id) */
};

static int by_start_and_id(const void *a, const void *b) {
    const struct event *x = a, *y = b;
    return x->start_ns != y->start_ns ? compare_i64(x->start_ns, y->start_ns)
                                      : compare_i64(x->id, y->id);
}

static bool passes(const struct synthetic *run, const struct scan_filter *filter,
                   const struct event *event) {
    const struct lane *lane = trace_lane_of(run->trace, event);
    bool in_time = event->start_ns < filter->to_ns &&
                   (event->end_ns > filter->from_ns || event->start_ns >= filter->from_ns);
    return in_time && filter->from_ns < filter->to_ns &&
           (filter->lane_kinds & LANE_BIT(lane->kind)) &&
           (!filter->process || filter->process == lane->process) &&
           (!filter->types || filter->types[event->type]);
}

static void ask(const struct synthetic *run, uint64_t *seed, struct question *question) {
    *question = (struct question){.filter = scan_everything()};
    struct scan_filter *filter = &question->filter;
    if (random_below(seed, 3)) {
        int64_t a = run->stored.items[random_below(seed, (int64_t)run->stored.count)].start_ns;
        int64_t b = run->stored.items[random_below(seed, (int64_t)run->stored.count)].end_ns;
        filter->from_ns = min_i64(a, b);
        filter->to_ns = max_i64(a, b);
    }
    filter->process = (uint32_t)random_below(seed, 3);
    filter->lane_kinds = random_below(seed, 2) ? UINT32_MAX : LANE_BIT(LANE_STREAM);
    for (size_t type = 0; type < COUNT_OF(question->types); type++)
        question->types[type] = random_below(seed, 5) == 0;
    filter->types = random_below(seed, 4) ? question->types : NULL;
    array_for_each (event, &run->stored)
        if (passes(run, filter, event))
            array_push(&question->answer, *event);
    array_sort(&question->answer, by_start_and_id);
}

static void check_scan(struct trace *trace, const struct question *question,
                       enum scan_order order) {
    struct scan *scan = scan_open(trace, &question->filter, order);
    struct event_list seen = {0};
    for (const struct event *event; (event = scan_next(scan));) {
        if (seen.count && order == SCAN_BY_TIME)
            assert_true(array_last(&seen)->start_ns <= event->start_ns);
        array_push(&seen, *event);
    }
    assert_int_equal(scan_done(scan), scan_total(scan));
    scan_close(scan);
    array_sort(&seen, by_start_and_id);
    assert_int_equal(seen.count, question->answer.count);
    for (size_t i = 0; i < seen.count && i < question->answer.count; i++)
        assert_int_equal(seen.items[i].id, question->answer.items[i].id);
    array_free(&seen);
}

static void check_place(struct trace *trace, const struct question *question, int64_t index) {
    const struct event *event = &question->answer.items[index];
    struct event found;
    assert_true(scan_nth(trace, &question->filter, index, NULL, &found));
    assert_int_equal(found.id, event->id);
    assert_int_equal(scan_count_before(trace, &question->filter, event, NULL), index);
    for (int direction = -1; direction <= 1; direction += 2) {
        bool exists = index + direction >= 0 && index + direction < (int64_t)question->answer.count;
        assert_int_equal(scan_find(trace, &question->filter, event->start_ns, event->id, direction,
                                   NULL, &found),
                         exists);
        if (exists)
            assert_int_equal(found.id, event[direction].id);
    }
}

static void scans_and_searches_equal_a_naive_loop(void **state) {
    (void)state;
    struct synthetic run = synthetic_run(5, 8000, 0);
    uint64_t seed = 5;
    for (int round = 0; round < 60; round++) {
        struct question question;
        struct event found;
        ask(&run, &seed, &question);
        int64_t count = (int64_t)question.answer.count;
        check_scan(run.trace, &question, round % 2 ? SCAN_BY_TIME : SCAN_BY_TRACK);
        assert_int_equal(scan_count(run.trace, &question.filter, NULL), count);
        assert_false(scan_nth(run.trace, &question.filter, count, NULL, &found));
        for (int i = 0; count && i < 8; i++)
            check_place(run.trace, &question,
                        i == 0   ? 0
                        : i == 1 ? count - 1
                                 : random_below(&seed, count));
        array_free(&question.answer);
    }
    synthetic_free(&run);
}

static bool cancel(void *context, const char *stage, int64_t done, int64_t total) {
    (void)stage, (void)done;
    *(int64_t *)context = total;
    return false;
}

static void cancelled_searches_give_no_answer(void **state) {
    (void)state;
    struct synthetic run = synthetic_run(5, 8000, 0);
    uint32_t type_count = trace_counts(run.trace)->types + 1;
    bool *types = memset(xmalloc(type_count), true, type_count);
    struct scan_filter filter = scan_everything();
    filter.types = types;
    int64_t total = 0;
    const struct progress progress = {cancel, &total};
    struct event found;
    assert_true(scan_count(run.trace, &filter, &progress) == UNKNOWN);
    assert_true(total > 0);
    assert_true(scan_nth(run.trace, &filter, 5000, NULL, &found));
    assert_true(scan_count_before(run.trace, &filter, &found, &progress) == UNKNOWN);
    assert_false(scan_nth(run.trace, &filter, 5000, &progress, &found));
    assert_false(scan_find(run.trace, &filter, 0, 0, 1, &progress, &found));
    free(types);
    synthetic_free(&run);
}

static void every_call_finds_its_work(void **state) {
    (void)state;
    struct synthetic run = synthetic_run(6, 4000, 0);
    size_t linked = 0, found = 0;
    array_for_each (event, &run.stored) {
        enum lane_kind kind = trace_lane_of(run.trace, event)->kind;
        linked += kind == LANE_STREAM && event->link;
        struct event_list work = {0};
        if (kind == LANE_API)
            trace_launched_by(run.trace, event, &work);
        array_for_each (item, &work)
            assert_int_equal(item->link, event->id);
        found += work.count;
        array_free(&work);
    }
    assert_true(linked > 4000);
    assert_int_equal(found, linked);
    synthetic_free(&run);
}

/* One step of each process in turn, as a job has them. */
static struct trace *write_job(int64_t processes, int64_t steps) {
    struct writer *writer = writer_new(&(struct writer_options){0});
    struct event_type call = event_type_of(EVENT_API, "launch");
    struct event_type kernel = event_type_of(EVENT_KERNEL, "work");
    for (int64_t pid = 1; pid <= processes; pid++) {
        uint32_t process = writer_process(writer, pid);
        uint32_t calls =
            writer_host_lane(writer, LANE_API, process, writer_thread(writer, process, pid), NULL);
        uint32_t stream = writer_device_lane(writer, LANE_STREAM, process,
                                             writer_device(writer, pid), 1, 7, NULL);
        for (int64_t step = 1; step <= steps; step++) {
            writer_event(writer, &(struct new_event){calls, writer_type(writer, &call), step * 10,
                                                     step * 10 + 1, step});
            writer_event(writer, &(struct new_event){stream, writer_type(writer, &kernel),
                                                     step * 10 + 2, step * 10 + 3, step});
        }
    }
    return finish_in_memory(writer);
}

static void the_links_of_thousands_of_processes_are_read_once(void **state) {
    (void)state;
    const int64_t processes = 3000, steps = 64; /* each track is one chunk */
    struct trace *trace = write_job(processes, steps);
    struct scan_filter filter = scan_everything();
    filter.lane_kinds = LANE_BIT(LANE_STREAM);
    struct scan *scan = scan_open(trace, &filter, SCAN_BY_TIME);
    int64_t count = 0, reads_by_first_step = 0;
    for (const struct event *work; (work = scan_next(scan));) {
        struct event call;
        assert_true(trace_event(trace, work->link, &call));
        if (++count == processes)
            reads_by_first_step = trace_read_costs(trace).reads;
    }
    assert_int_equal(count, processes * steps);
    assert_int_equal(trace_read_costs(trace).reads, reads_by_first_step);
    scan_close(scan);
    trace_close(trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scans_and_searches_equal_a_naive_loop),
        cmocka_unit_test(cancelled_searches_give_no_answer),
        cmocka_unit_test(every_call_finds_its_work),
        cmocka_unit_test(the_links_of_thousands_of_processes_are_read_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
