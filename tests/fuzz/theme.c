/* Themes and settings, which share one INI reader. */
#include "tests/fuzz/fuzz.h"

#include "tui/settings.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const int colour_counts[] = {0, 8, 16, 256, 1 << 24};
    struct error error = {0};
    struct theme theme;
    bool is_theme = theme_parse((const char *)data, size, "fuzz.ini", &theme, &error);
    fuzz_expect_message(is_theme, &error);
    for (size_t i = 0; is_theme && i < COUNT_OF(colour_counts); i++)
        theme_reduce(&theme, colour_counts[i]);

    struct settings settings;
    fuzz_expect_message(settings_load(&settings, NULL, &error) &&
                            settings_parse((const char *)data, size, "fuzz.ini", &settings, &error),
                        &error);
    settings_free(&settings);
    return 0;
}
