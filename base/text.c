/* Decodes, escapes, measures and clips text for a terminal. */
#include "base/text.h"

#include <langinfo.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

static bool locale_is_utf8(void) {
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

static bool environment_asks_for_utf8(void) {
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        if (value && *value)
            return strcasestr(value, "utf-8") || strcasestr(value, "utf8");
    }
    return false;
}

/* SSH forwards the laptop's locale, which the cluster may not have. Old glibc lacks C.UTF-8. */
enum charset text_init_locale(void) {
    if (!setlocale(LC_CTYPE, "") && environment_asks_for_utf8() && !setlocale(LC_CTYPE, "C.UTF-8"))
        setlocale(LC_CTYPE, "en_US.UTF-8");
    return locale_is_utf8() ? CHARSET_UTF8 : CHARSET_ASCII;
}

size_t text_decode(const char *text, int32_t *code) {
    static const int32_t lowest_of_size[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *code = bytes[0];
    if (bytes[0] < 0x80)
        return bytes[0] != 0;
    *code = -1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 1;
    size_t size = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    int32_t value = bytes[0] & (0x7f >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 1;
        value = value << 6 | (bytes[i] & 0x3f);
    }
    if (value < lowest_of_size[size] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 1;
    *code = value;
    return size;
}

static bool is_control(int32_t code) {
    return code < 0x20 || (code >= 0x7f && code < 0xa0);
}

/* Bidirectional controls, line separators and the byte-order mark. */
bool text_is_reordered_by(int32_t code) {
    return code == 0x61c || code == 0x200e || code == 0x200f ||
           (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069) ||
           code == 0xfeff;
}

static const char *ascii_spelling(int32_t code) {
    static const struct {
        int32_t code;
        const char *spelling;
    } signs[] = {
        {0xb1, "+/-"}, {0xb5, "u"},    {0xb7, "."},     {0xd7, "x"},
        {0x2013, "-"}, {0x2014, "-"},  {0x2026, "..."}, {0x2190, "<-"},
        {0x2191, "^"}, {0x2192, "->"}, {0x2193, "v"},   {0x2194, "<->"},
        {0x2212, "-"}, {0x2248, "~"},  {0x2264, "<="},  {0x2265, ">="},
    };
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (signs[i].code == code)
            return signs[i].spelling;
    return NULL;
}

static void add_safe_character(struct buffer *out, const char *bytes, size_t size, int32_t code,
                               enum charset charset) {
    const char *spelling = charset == CHARSET_ASCII ? ascii_spelling(code) : NULL;
    if (code < 0)
        buffer_printf(out, "\\x%02x", (unsigned char)bytes[0]);
    else if (is_control(code))
        buffer_printf(out, "\\x%02x", (unsigned)code);
    else if (spelling)
        buffer_add_text(out, spelling);
    else if (charset == CHARSET_UTF8 && !text_is_reordered_by(code))
        buffer_add(out, bytes, size);
    else if (code <= 0xffff)
        buffer_printf(out, "\\u%04x", (unsigned)code);
    else
        buffer_printf(out, "\\U%08x", (unsigned)code);
}

void text_add_safe(struct buffer *out, const char *text, enum charset charset) {
    for (;;) {
        size_t plain = 0;
        while ((unsigned char)text[plain] >= 0x20 && (unsigned char)text[plain] < 0x7f)
            plain++;
        buffer_add(out, text, plain);
        text += plain;
        int32_t code;
        size_t size = text_decode(text, &code);
        if (!size)
            return;
        add_safe_character(out, text, size, code, charset);
        text += size;
    }
}

char *text_safe(const char *text, enum charset charset) {
    struct buffer out = {0};
    text_add_safe(&out, text, charset);
    return buffer_take(&out);
}

int text_char_width(int32_t code) {
    int width = code < 0x7f ? 1 : wcwidth((wchar_t)code);
    return width < 0 ? 1 : width;
}

/* The bytes of the longest prefix within `columns`, and its width. */
static size_t measure(const char *text, int columns, int *width) {
    size_t bytes = 0, size;
    int32_t code;
    *width = 0;
    while ((size = text_decode(text + bytes, &code)) && text_char_width(code) <= columns - *width) {
        *width += text_char_width(code);
        bytes += size;
    }
    return bytes;
}

int text_width(const char *text) {
    int width;
    measure(text, INT32_MAX, &width);
    return width;
}

size_t text_fit(const char *text, int columns) {
    int width;
    return measure(text, columns, &width);
}

int text_add_clipped(struct buffer *out, const char *text, int columns, enum charset charset) {
    int width;
    size_t bytes = measure(text, columns, &width);
    const char *ellipsis = charset == CHARSET_UTF8 ? "…" : "..";
    if (!text[bytes] || columns < text_width(ellipsis))
        ellipsis = "";
    else
        bytes = measure(text, columns - text_width(ellipsis), &width);
    buffer_add(out, text, bytes);
    buffer_add_text(out, ellipsis);
    return width + text_width(ellipsis);
}

bool text_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_starts_with_any(const char *text, const char *const *prefixes) {
    for (; text && *prefixes; prefixes++)
        if (text_starts_with(text, *prefixes))
            return true;
    return false;
}

bool text_ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

bool text_equal(const char *a, const char *b) {
    return a == b || (a && b && strcmp(a, b) == 0);
}
