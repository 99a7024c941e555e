/* A run that gives each range a name of its own. */
#include "analysis/pass/catalog.h"

#include "tests/analysis/runs.h"

enum {
    STEPS = 20000, /* past the catalog's limit, and the reader's */
    STEP_NS = 100000,
};

static int64_t range_ns(int64_t step) {
    return 50000 + step;
}

static int make_run(void **state) {
    struct builder run = build_run((int64_t)STEPS * STEP_NS);
    for (int64_t step = 0; step < STEPS; step++) {
        char *name = xasprintf("step %d", (int)step);
        add_range(&run, name, step * STEP_NS, range_ns(step));
        add_call(&run, "cudaLaunchKernel", step * STEP_NS + US, 2 * US);
        add_kernel(&run, "work", step * STEP_NS + 5 * US, 10 * US + step);
        free(name);
    }
    *state = finish_run(&run);
    return 0;
}

static int close_run(void **state) {
    trace_close(*state);
    return 0;
}

static int64_t step_of(struct trace *trace, uint32_t type) {
    return strtol(trace_type_peek(trace, type)->name + strlen("step "), NULL, 10);
}

static void their_row_is_exact_with_few_variants(void **state) {
    struct profile *profile = profile_of(*state);
    const struct row *row = row_named(profile, "step #");
    assert_int_equal(row->time.count, STEPS);
    assert_int_equal(row->time.max, range_ns(STEPS - 1));
    assert_near(row->time.median, (double)(range_ns(0) + range_ns(STEPS - 1)) / 2, 0);
    assert_int_equal(row->variants.count, MOST_RANGE_VARIANTS + 1);
    assert_int_equal(row->folded_types.count, STEPS - MOST_RANGE_VARIANTS);
    assert_int_equal(profile->projections.count, MOST_RANGE_VARIANTS + 1);
    assert_non_null(profile->loop);
    profile_free(profile);
}

static void each_has_its_own_figures_on_request(void **state) {
    struct profile *profile = profile_in(*state, (struct scope){.lists_every_range = true});
    const struct row *row = row_named(profile, "step #");
    assert_int_equal(row->variants.count, STEPS);
    array_for_each (variant, &row->variants)
        assert_int_equal(variant->time.total, range_ns(step_of(*state, variant->type)));
    assert_int_equal(profile->projections.count, STEPS);
    array_for_each (projection, &profile->projections)
        assert_int_equal(projection->time.total, 10 * US + step_of(*state, projection->type));
    assert_int_equal(row_named(profile, "work")->time.count, STEPS);
    profile_free(profile);
}

static void a_filter_finds_one_that_was_folded(void **state) {
    struct profile *profile = profile_in(*state, (struct scope){.filter = "^step 19876$"});
    assert_int_equal(profile->rows.count, 1);
    assert_string_equal(row_title(profile->rows.items), "step 19876");
    assert_int_equal(profile->rows.items[0].time.total, range_ns(19876));
    profile_free(profile);
}

static void peeks_and_outlines_agree_with_whole_types(void **state) {
    struct error error = {0};
    struct trace *kept = trace_clone(*state, &error), *passing = trace_clone(*state, &error);
    assert_ok(kept && passing, &error);
    for (uint32_t id = trace_counts(kept)->types; id > 0; id--) {
        const struct event_type *type = trace_type(kept, id);
        const struct event_type *peeked = trace_type_peek(passing, id);
        assert_string_equal(peeked->name, type->name);
        assert_int_equal(peeked->kind, type->kind);
        assert_memory_equal(&peeked->shape, &type->shape, sizeof type->shape);
        const struct event_type *outline = trace_type_outline(passing, id);
        bool is_range = type->kind == EVENT_RANGE || type->kind == EVENT_PROJECTION;
        assert_string_equal(outline->name, is_range ? "" : type->name);
        assert_int_equal(outline->kind, type->kind);
        assert_int_equal(outline->style, type->style);
    }
    assert_ok(trace_ok(passing, &error), &error);
    trace_close(kept);
    trace_close(passing);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(their_row_is_exact_with_few_variants),
        cmocka_unit_test(each_has_its_own_figures_on_request),
        cmocka_unit_test(a_filter_finds_one_that_was_folded),
        cmocka_unit_test(peeks_and_outlines_agree_with_whole_types),
    };
    return cmocka_run_group_tests(tests, make_run, close_run);
}
