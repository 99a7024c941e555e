#include "tests/support/synthetic.h"

#include "tests/support/support.h"

struct maker {
    struct synthetic *run;
    struct writer *writer;
    uint64_t seed;
    uint32_t kernels[SYNTHETIC_TYPES], call, range;
};

static int64_t random_time(struct maker *maker, int most_bits) {
    return random_below(&maker->seed, INT64_C(1) << random_below(&maker->seed, most_bits + 1));
}

static void add(struct maker *maker, uint32_t lane, uint32_t type, int64_t start_ns, int64_t end_ns,
                int64_t correlation) {
    int64_t index = (int64_t)maker->run->added.count;
    array_push(&maker->run->added,
               (struct new_event){lane, type, start_ns, end_ns, correlation, index});
}

/* Some work seems to start before its call, some has no call, and some calls launch several. */
static void add_work(struct maker *maker, uint32_t process, int64_t call_ns, int64_t correlation) {
    uint32_t device = writer_device(maker->writer, 0);
    for (int64_t left = random_below(&maker->seed, 4); left > 0; left--) {
        uint32_t stream =
            writer_device_lane(maker->writer, LANE_STREAM, process, device, 1,
                               random_below(&maker->seed, process == 1 ? 3 : 20), NULL);
        int64_t start_ns = call_ns + random_time(maker, 14) - 20;
        int64_t duration_ns = random_time(maker, random_below(&maker->seed, 500) ? 10 : 24);
        bool is_orphan = random_below(&maker->seed, 50) == 0;
        add(maker, stream, maker->kernels[random_below(&maker->seed, SYNTHETIC_TYPES)], start_ns,
            start_ns + duration_ns, is_orphan ? -correlation : correlation);
    }
}

static void add_thread(struct maker *maker, uint32_t process, int tid, int launches) {
    uint32_t thread = writer_thread(maker->writer, process, tid);
    uint32_t calls = writer_host_lane(maker->writer, LANE_API, process, thread, NULL);
    uint32_t ranges = writer_host_lane(maker->writer, LANE_RANGES, process, thread, NULL);
    int64_t now = -50000, opened[6];
    size_t depth = 0;
    for (int i = 1; i <= launches; i++) {
        now += 1 + random_time(maker, random_below(&maker->seed, 700) ? 10 : 32);
        if (depth < COUNT_OF(opened) && random_below(&maker->seed, 3) == 0)
            opened[depth++] = now++;
        int64_t end_ns = now + 2 + random_time(maker, 10), correlation = 2 * i + tid;
        add(maker, calls, maker->call, now, end_ns, correlation);
        if (random_below(&maker->seed, 10) == 0)
            add(maker, calls, maker->call, now + 1, end_ns - 1, correlation);
        add_work(maker, process, now, correlation);
        now = end_ns;
        while (depth && random_below(&maker->seed, 4) == 0)
            add(maker, ranges, maker->range, opened[--depth], now, 0);
    }
}

static void add_types(struct maker *maker) {
    for (int i = 0; i < SYNTHETIC_TYPES; i++) {
        char *name = xasprintf("kernel%d", i);
        struct event_type kernel = event_type_of(EVENT_KERNEL, name);
        maker->kernels[i] = writer_type(maker->writer, &kernel);
        free(name);
    }
    struct event_type call = event_type_of(EVENT_API, "launch");
    struct event_type range = event_type_of(EVENT_RANGE, "phase");
    maker->call = writer_type(maker->writer, &call);
    maker->range = writer_type(maker->writer, &range);
}

static void write_shuffled(struct maker *maker) {
    size_t count = maker->run->added.count;
    size_t *order = xcalloc(count, sizeof *order);
    for (size_t i = 0; i < count; i++) {
        size_t other = (size_t)random_below(&maker->seed, (int64_t)i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (size_t i = 0; i < count; i++)
        writer_event(maker->writer, &maker->run->added.items[order[i]]);
    free(order);
}

struct synthetic synthetic_run(uint64_t seed, int launches, size_t memory_bytes) {
    struct synthetic run = {0};
    struct maker maker = {&run, writer_new(&(struct writer_options){NULL, memory_bytes}), seed};
    add_types(&maker);
    for (int pid = 1; pid <= 2; pid++)
        for (int tid = 0; tid < 2; tid++)
            add_thread(&maker, writer_process(maker.writer, pid), tid, launches / 4);
    writer_set_origin(maker.writer, 0);
    write_shuffled(&maker);
    run.trace = finish_in_memory(maker.writer);
    array_extend(&run.stored, (size_t)trace_counts(run.trace)->events);
    for (size_t i = 0; i < run.stored.count; i++)
        assert_true(trace_event(run.trace, (int64_t)i + 1, &run.stored.items[i]));
    return run;
}

void synthetic_free(struct synthetic *run) {
    struct error error = {0};
    assert_ok(trace_ok(run->trace, &error), &error);
    trace_close(run->trace);
    array_free(&run->added);
    array_free(&run->stored);
}
