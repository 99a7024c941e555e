#include "report/table.h"

#include "tests/analysis/runs.h"

static void assert_canonical(struct event_type type, const char *expected) {
    char *name = name_canonical(&type);
    assert_string_equal(name, expected);
    free(name);
}

static void calls_lose_versions_and_ranges_their_counters(void **state) {
    (void)state;
    assert_canonical(event_type_of(EVENT_API, "cudaStreamGetCaptureInfo_v2_v11030"),
                     "cudaStreamGetCaptureInfo");
    assert_canonical(event_type_of(EVENT_API, "cudaMemcpy_ptds_v7000"), "cudaMemcpy");
    assert_canonical(event_type_of(EVENT_API, "my_value"), "my_value");
    assert_canonical(styled(EVENT_RANGE, RANGE_PUSH_POP, "step 17"), "step #");
    assert_canonical(styled(EVENT_RANGE, RANGE_PUSH_POP, "conv2d fp16 3d iter_4"),
                     "conv2d fp16 3d iter_#");
    assert_canonical(styled(EVENT_RANGE, RANGE_OPERATOR, "ProfilerStep#7"), "ProfilerStep#");
    assert_canonical(styled(EVENT_RANGE, RANGE_OPERATOR, "train.py(12): main"),
                     "train.py(12): main");
}

static uint64_t key_of(const char *name) {
    struct event_type type = event_type_of(EVENT_KERNEL, name);
    return name_key(&type);
}

static void spellings_of_one_kernel_share_a_key(void **state) {
    (void)state;
    assert_int_equal(
        key_of("void a::<unnamed>::k<(bool)0, (unsigned long)2, f()::[lambda(int) (instance "
               "3)]>(const float *)"),
        key_of(
            "void a::(anonymous namespace)::k<false, 2ul, f()::{lambda(int)#3} >(float const*)"));
    assert_int_not_equal(key_of("k(float*)"), key_of("k(const float*)"));
    assert_int_not_equal(key_of("void k<1>()"), key_of("void k<11>()"));
    assert_int_not_equal(key_of("a::k()"), key_of("b::k()"));
    struct event_type mangled = event_type_of(EVENT_KERNEL, "void k<int>(T1)");
    mangled.mangled = "_Z1kIiEvT_";
    assert_int_equal(name_key(&mangled), key_of("void k<int>(int)"));
}

static void short_names_keep_what_tells_kernels_apart(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"solve(float *, int)", "solve"},
        {"void half<(int)0>(float *)", "half<0>"},
        {"twice(float *)", "twice(float*)"},
        {"twice(int *)", "twice(int*)"},
        {"left::run(int)", "left::run"},
        {"right::run(int)", "right::run"},
        {"void at::each<128, at::AddFunctor<float>, std::array<char*, 2ul> >(int)",
         "each<AddFunctor,float>"},
        {"void at::each<128, at::AddFunctor<c10::Half>, std::array<char*, 2ul> >(int)",
         "each<AddFunctor,Half>"},
        {"void at::each<128, at::MulFunctor<float>, std::array<char*, 2ul> >(int)",
         "each<MulFunctor>"},
        {"std::enable_if<!(1), void>::type gemv::kernel<int>(int)", "gemv::kernel<int>"},
        {"not C++ at all", "not C++ at all"},
        {"<<<(", "<<<("},
    };
    struct builder run = build_run(MS);
    uint32_t ids[COUNT_OF(cases)];
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct event_type type = kernel_of(cases[i][0], 1, 1);
        ids[i] = writer_type(run.writer, &type);
        add_work(&run, type, (int64_t)i, 1, UNKNOWN);
    }
    struct trace *trace = finish_run(&run);
    struct names *names = names_new(&trace, 1);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(names_short(names, 0, ids[i]), cases[i][1]);
    names_free(names);
    trace_close(trace);
}

static void any_text_pairs_with_itself(void **state) {
    (void)state;
    static const char *const pieces[] = {"<",
                                         ">",
                                         "(",
                                         ")",
                                         "::",
                                         " ",
                                         "k",
                                         "7",
                                         "u",
                                         ",",
                                         "void ",
                                         "(int)",
                                         "(anonymous namespace)",
                                         " (instance ",
                                         "\xff"};
    struct builder run = build_run(MS);
    uint64_t seed = 1;
    for (int64_t i = 0; i < 1500; i++) {
        struct buffer name = {0};
        for (int64_t left = random_below(&seed, 12); left > 0; left--)
            buffer_add_text(&name, pieces[random_below(&seed, COUNT_OF(pieces))]);
        add_kernel(&run, buffer_text(&name), i, 1);
        buffer_free(&name);
    }
    struct trace *trace = finish_run(&run);
    struct error error = {0};
    struct comparison all = compare_two(trace, trace_clone(trace, &error));
    assert_int_equal(all.diff->rows.count, all.profiles[0]->rows.count);
    array_for_each (row, &all.diff->rows) {
        assert_int_equal(row->delta_ns, 0);
        assert_string_equal(diff_row_short_name(row, all.names),
                            names_of_row(all.names, 1, row->sides[SIDE_B].row));
    }
    comparison_free(&all);
}

static void a_narrow_table_cuts_names_where_they_are_alike(void **state) {
    (void)state;
    static const struct column columns[] = {{"a", "Name", COLUMN_NAME},
                                            {"b", "Time", COLUMN_DURATION},
                                            {"c", "Spare", COLUMN_COUNT, 1}};
    static const char *const cases[][2] = {
        {"sm80_xmma_gemm_f32f32_f32f32_f32_tn_n_tilesize128x128x8_stage3",
         "sm80_xmma…tn_n_tilesize128…  1.50 ms"},
        {"sm80_xmma_gemm_f32f32_f32f32_f32_nn_n_tilesize128x128x8_stage3",
         "sm80_xmma…nn_n_tilesize128…  1.50 ms"},
        {"vectorized_elementwise_kernel<MulFunctor>", "vectorized_ele…<MulFunctor>  1.50 ms"},
        {"计算\x1b", "计算\\x1b                     1.50 ms"},
    };
    struct table *table = table_new(columns, COUNT_OF(columns));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        table_add_row(table, (struct table_tag){0});
        table_put_text(table, cases[i][0]);
        table_put_integer(table, 1500 * US);
        table_put_integer(table, INT64_MAX);
    }
    int widths[COUNT_OF(columns)];
    table_layout(table, SIZE_MAX, 36, text_init_locale(), widths);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buffer line = {0};
        table_line(table, i, widths, CHARSET_UTF8, &line);
        assert_string_equal(buffer_text(&line), cases[i][1]);
        buffer_free(&line);
    }
    table_free(table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_lose_versions_and_ranges_their_counters),
        cmocka_unit_test(spellings_of_one_kernel_share_a_key),
        cmocka_unit_test(short_names_keep_what_tells_kernels_apart),
        cmocka_unit_test(any_text_pairs_with_itself),
        cmocka_unit_test(a_narrow_table_cuts_names_where_they_are_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
