/* Collectors are versioned, stored, cached and computed one by one. */
#include "analysis/collectors.h"
#include "analysis/pass/store.h"
#include "analysis/pass/walk.h"
#include "tests/analysis/runs.h"
#include "trace/read/derived.h"

#include <inttypes.h>

static const char *const examples[] = {"solver-before.sqlite", "features.sqlite",
                                       "train-bf16.sqlite"};

/* When a hash changes, raise that collector's version, and then write both here. Otherwise files
 * keep showing what the older code computed. */
static const struct {
    const char *name;
    int version;
    uint64_t hash;
} released[] = {
    {"gains", 207, 0x747ac21c207dd064},        {"communication", 15, 0x25d625fe680db7ab},
    {"lacks", 1, 0x02c986afce87c196},          {"by_name", 4, 0x12e040e0c98270ec},
    {"totals", 7, 0x994323f9998435e4},         {"launch_shapes", 2, 0xb8d61b7cc8f36dfe},
    {"launch_timings", 1, 0xdd82c8d41707bfd1}, {"projections", 2, 0x90cc1d3239c9fc54},
    {"time", 7, 0xcebafd9a9f4d0328},           {"threads", 6, 0x8193c9afdb2ffb20},
    {"first_use", 14, 0x7ee0eb584f0c8e60},     {"findings", 69, 0xa3dab45b57ed9d44},
    {"steps", 6, 0x50652acd8285def5},          {"loop", 96, 0x607636a4147b5dc8},
    {"step_rows", 103, 0x82c575b2db452ce8},    {"sensors", 1, 0x862281bb6c4d13ac},
};

static struct buffer stored_bytes(struct trace *trace, const struct collector *collector) {
    struct buffer bytes = {0};
    assert_true(trace_get_derived(trace, collector->name, store_version(collector), &bytes));
    return bytes;
}

static void assert_packs_as_stored(struct trace *trace, const struct collector *collector,
                                   struct profile *profile) {
    struct buffer stored = stored_bytes(trace, collector);
    struct buffer packed = {0};
    store_pack(trace, collector, profile, &packed);
    if (packed.size != stored.size ||
        memcmp(buffer_text(&packed), buffer_text(&stored), stored.size) != 0)
        test_failed("%s differs from what the import stored", collector->name);
    buffer_free(&stored);
    buffer_free(&packed);
}

static uint64_t hash_of(struct trace *const *traces, const struct collector *collector) {
    struct buffer all = {0};
    for (size_t i = 0; i < COUNT_OF(examples); i++)
        assert_true(trace_get_derived(traces[i], collector->name, store_version(collector), &all));
    uint64_t hash = hash_bytes(all.data, all.size);
    buffer_free(&all);
    return hash;
}

static void results_change_only_with_their_version(void **state) {
    (void)state;
    struct trace *traces[COUNT_OF(examples)];
    for (size_t i = 0; i < COUNT_OF(examples); i++)
        traces[i] = open_data(examples[i]);
    int changed = 0;
    for (size_t i = 0; collector_at(i); i++) {
        const struct collector *collector = collector_at(i);
        uint64_t hash = hash_of(traces, collector);
        bool is_listed = false;
        for (size_t j = 0; j < COUNT_OF(released); j++)
            is_listed |= strcmp(released[j].name, collector->name) == 0 &&
                         released[j].version == store_version(collector) &&
                         released[j].hash == hash;
        if (!is_listed)
            print_error("now: {\"%s\", %d, 0x%016" PRIx64 "},\n", collector->name,
                        store_version(collector), hash);
        changed += !is_listed;
    }
    for (size_t i = 0; i < COUNT_OF(examples); i++)
        trace_close(traces[i]);
    assert_int_equal(changed, 0);
}

/* What it needs comes from the stored bytes, as when it alone is stale. */
static void each_gives_alone_what_it_gives_with_the_others(void **state) {
    (void)state;
    for (size_t example = 0; example < COUNT_OF(examples); example++) {
        struct trace *trace = open_data(examples[example]);
        for (size_t i = 0; collector_at(i); i++) {
            const struct collector *collector = collector_at(i);
            struct profile *profile = profile_new(trace, &(struct scope){0});
            for (size_t j = 0; j < MOST_NEEDS && collector->needs[j]; j++)
                assert_int_equal(store_load(trace, collector->needs[j], profile), STORE_LOADED);
            struct error error = {0};
            assert_ok(pass_run(trace, &(struct pass_request){0},
                               &(struct collector_list){&collector, 1, 1}, profile, &error),
                      &error);
            assert_packs_as_stored(trace, collector, profile);
            profile_free(profile);
        }
        trace_close(trace);
    }
}

/* A collector that is in no list: it counts the calls. */
static const struct section_type count_section = {sizeof(int64_t), NULL};

static void *begin_count(struct pass *pass) {
    return profile_section(pass->profile, &count_section);
}

static void take_call(void *count, const struct visit *visit) {
    (void)visit;
    ++*(int64_t *)count;
}

static bool finish_count(struct pass *pass, void *count, struct error *error) {
    (void)pass, (void)count, (void)error;
    return true;
}

static void code_calls(struct codec *codec, struct profile *profile) {
    code_amount(codec, profile_section(profile, &count_section));
}

static const struct collector call_counter = {.name = "call_count",
                                              .version = 1,
                                              .detail = PROFILE_ON_REQUEST,
                                              .lane_kinds = LANE_BIT(LANE_API),
                                              .begin = begin_count,
                                              .take = take_call,
                                              .finish = finish_count,
                                              .code = code_calls};

static void one_on_demand_runs_when_asked_for(void **state) {
    (void)state;
    struct trace *trace = open_data("solver-before.sqlite");
    struct buffer bytes = {0};
    assert_false(trace_get_derived(trace, call_counter.name, 1, &bytes));
    struct error error = {0};
    struct profile *profile =
        profile_get_with(trace, NULL, PROFILE_ROWS, &call_counter, NULL, &error);
    assert_ok(profile != NULL, &error);
    int64_t calls = 0;
    array_for_each (row, &profile->rows)
        calls += row->kind == EVENT_API ? row->time.count : 0;
    assert_true(calls > 1000);
    assert_int_equal(*(int64_t *)profile_section(profile, &count_section), calls);
    profile_free(profile);
    trace_close(trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_change_only_with_their_version),
        cmocka_unit_test(each_gives_alone_what_it_gives_with_the_others),
        cmocka_unit_test(one_on_demand_runs_when_asked_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
