/* Safe text, units, patterns and demangling. */
#include "base/text.h"
#include "base/demangle.h"
#include "base/pattern.h"
#include "base/shell.h"
#include "base/units.h"
#include "config.h"

#include <stdlib.h>
#include <string.h>

#include "tests/support/support.h"

static void assert_made(char *text, const char *expected) {
    assert_string_equal(text, expected);
    free(text);
}

static void hostile_text_is_escaped(void **state) {
    (void)state;
    assert_made(text_safe("\033[31m\t\x7f", CHARSET_UTF8), "\\x1b[31m\\x09\\x7f");
    assert_made(text_safe("a\xc2\x9b\xe2\x80\xaez\xe2\x80\xac", CHARSET_UTF8),
                "a\\x9b\\u202ez\\u202c");
    assert_made(text_safe("\xff\xc0\xaf\xed\xa0\x80\xe8\xae", CHARSET_UTF8),
                "\\xff\\xc0\\xaf\\xed\\xa0\\x80\\xe8\\xae");
    assert_made(text_safe("é 计算 🚀", CHARSET_UTF8), "é 计算 🚀");
    assert_made(text_safe("3 µs é 🚀", CHARSET_ASCII), "3 us \\u00e9 \\U0001f680");
}

static void clipping_counts_columns(void **state) {
    (void)state;
    assert_int_equal(text_init_locale(), CHARSET_UTF8);
    assert_int_equal(text_width("a计算"), 5);
    struct buffer out = {0};
    assert_int_equal(text_add_clipped(&out, "计算计算", 4, CHARSET_UTF8), 3);
    assert_int_equal(text_add_clipped(&out, "fits", 4, CHARSET_UTF8), 4);
    assert_int_equal(text_add_clipped(&out, "longer", 4, CHARSET_ASCII), 4);
    assert_made(buffer_take(&out), "计…fitslo..");
}

static void numbers_read_well(void **state) {
    (void)state;
    static const struct {
        int64_t ns;
        const char *text;
    } durations[] = {
        {704, "704 ns"},           {1250, "1.25 µs"},           {9996, "10.0 µs"},
        {999960, "1.00 ms"},       {48828015, "48.8 ms"},       {1428898137, "1.429 s"},
        {-340900000, "-340.9 ms"}, {86400000000000, "24.00 h"}, {UNKNOWN, "?"},
    };
    for (size_t i = 0; i < COUNT_OF(durations); i++)
        assert_string_equal(units_duration(durations[i].ns).text, durations[i].text);
    assert_string_equal(units_duration_delta(23500000).text, "+23.5 ms");
    assert_string_equal(units_duration_exact(-123456).text, "-123,456 ns");
    assert_string_equal(units_bytes(1048576).text, "1.05 MB");
    assert_string_equal(units_rate(1048576, 24640).text, "42.6 GB/s");
    assert_string_equal(units_rate(1, 0).text, "?");
}

static void durations_parse_exactly(void **state) {
    (void)state;
    int64_t ns;
    assert_true(units_parse_duration("86399.999999999s", &ns));
    assert_int_equal(ns, 86399999999999);
    assert_true(units_parse_duration("-.5 µs", &ns));
    assert_int_equal(ns, -500);
    assert_true(units_parse_duration("1.5min", &ns));
    assert_int_equal(ns, 90000000000);
    const char *wrong[] = {"", "ms", "1.2.3", "1e3", "5 days", "99999999999999999999", "9999999h"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(units_parse_duration(wrong[i], &ns));
}

static void patterns_follow_case_and_survive_bad_text(void **state) {
    (void)state;
    struct error error = {0};
    struct pattern *lower = pattern_compile("fan\\S", PATTERN_SMART_CASE, &error);
    struct pattern *upper = pattern_compile("Fan", PATTERN_SMART_CASE, &error);
    assert_true(pattern_matches(lower, "\xff Fan2"));
    assert_false(pattern_matches(upper, "fan2"));
    assert_null(pattern_compile("a(", PATTERN_EXACT_CASE, &error));
    assert_contains(error.message, "bad pattern 'a(': missing closing parenthesis");
    error_clear(&error);
    pattern_free(lower);
    pattern_free(upper);
}

static void a_runaway_pattern_gives_up_and_says_so(void **state) {
    (void)state;
    struct error error = {0};
    struct pattern *pattern = pattern_compile("(a+)+$", PATTERN_EXACT_CASE, &error);
    assert_true(pattern_matches(pattern, "banana"));
    assert_true(pattern_ok(pattern, &error));
    assert_false(pattern_matches(pattern, "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab"));
    assert_false(pattern_ok(pattern, &error));
    assert_contains(error.message, "the pattern '(a+)+$' takes too long");
    error_clear(&error);
    pattern_free(pattern);
}

static void symbols_demangle(void **state) {
    (void)state;
    assert_made(demangle("_Z8residualPKfS0_Pf"), "residual(float const*, float const*, float*)");
    assert_made(demangle("f"), "f");
    assert_made(demangle("_Zbroken"), "_Zbroken");
    struct buffer deep = {0};
    buffer_add_text(&deep, "_Z1f");
    buffer_repeat(&deep, "P", 100000);
    buffer_add_text(&deep, "i");
    char *name = demangle(deep.data);
    assert_true(text_starts_with(name, "f(int***") || strcmp(name, deep.data) == 0);
    free(name);
    buffer_truncate(&deep, strlen("_Z1f"));
    buffer_repeat(&deep, "3abc", 500);
    name = demangle(deep.data);
    assert_int_equal(text_starts_with(name, "f(abc, abc"), HAVE_LIBIBERTY);
    free(name);
    buffer_free(&deep);
}

static void characters_encode_as_utf8(void **state) {
    (void)state;
    const uint32_t codes[] = {0x7f,    0x80,     0x7ff,  0x800,   0xffff,
                              0x10000, 0x10ffff, 0xd800, 0x110000};
    struct buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        buffer_add_utf8(&text, codes[i]);
    assert_string_equal(text.data, "\x7f\xc2\x80\xdf\xbf\xe0\xa0\x80\xef\xbf\xbf\xf0\x90\x80\x80"
                                   "\xf4\x8f\xbf\xbf\xef\xbf\xbd\xef\xbf\xbd");
    buffer_free(&text);
}

static void commands_are_quoted_and_broken_between_words(void **state) {
    (void)state;
    static const char *const words[] = {"./run", "it's a test", "", "$HOME", "x"};
    struct buffer command = {0};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        shell_add_word(&command, words[i]);
    const char *rest = buffer_text(&command);
    assert_made(shell_next_line(&rest, 12), "./run \\");
    assert_made(shell_next_line(&rest, 12), "'it'\\''s a test' \\");
    assert_made(shell_next_line(&rest, 12), "'' '$HOME' x");
    assert_null(shell_next_line(&rest, 12));
    buffer_free(&command);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hostile_text_is_escaped),
        cmocka_unit_test(characters_encode_as_utf8),
        cmocka_unit_test(clipping_counts_columns),
        cmocka_unit_test(numbers_read_well),
        cmocka_unit_test(durations_parse_exactly),
        cmocka_unit_test(patterns_follow_case_and_survive_bad_text),
        cmocka_unit_test(a_runaway_pattern_gives_up_and_says_so),
        cmocka_unit_test(symbols_demangle),
        cmocka_unit_test(commands_are_quoted_and_broken_between_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
