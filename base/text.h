/* Names and paths are untrusted: everything shown to a person passes through text_safe. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/buffer.h"

enum charset {
    CHARSET_UTF8,
    CHARSET_ASCII,
};

/* Sets LC_CTYPE from the environment, or to C.UTF-8 where that asks for a missing UTF-8 locale. */
enum charset text_init_locale(void);

/* Appends `text` with controls and broken UTF-8 as \x1b, and bidirectional controls as \u202e.
 * With CHARSET_ASCII, cuview's own signs are respelled ("µs" as "us") and the rest is escaped. */
void text_add_safe(struct buffer *out, const char *text, enum charset charset);
NEVER_NULL char *text_safe(const char *text, enum charset charset); /* the caller frees it */

/* Decodes one character and returns its bytes: 0 at the NUL. A broken byte is 1, and code -1. */
size_t text_decode(const char *text, int32_t *code);
int text_char_width(int32_t code);
/* The next three take safe text, and count terminal columns. */
int text_width(const char *text);
/* The bytes of the longest prefix that fits. */
size_t text_fit(const char *text, int columns);
/* Appends at most `columns`, ending in an ellipsis where cut. Returns the columns added. */
int text_add_clipped(struct buffer *out, const char *text, int columns, enum charset charset);

bool text_starts_with(const char *text, const char *prefix);
/* `prefixes` ends in NULL. False for a NULL `text`. */
bool text_starts_with_any(const char *text, const char *const *prefixes);
bool text_ends_with(const char *text, const char *suffix);
bool text_equal(const char *a, const char *b); /* either may be NULL */

/* Unlike those of ctype.h, these take any char and do not depend on the locale. */
static inline bool ascii_is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool ascii_is_upper(char c) {
    return c >= 'A' && c <= 'Z';
}

static inline bool ascii_is_lower(char c) {
    return c >= 'a' && c <= 'z';
}

static inline bool ascii_is_letter(char c) {
    return ascii_is_lower(c) || ascii_is_upper(c);
}

/* Whether the character changes the direction or the lines of the text around it, unseen. */
bool text_is_reordered_by(int32_t code);

#endif
