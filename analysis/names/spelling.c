#include "analysis/names/spelling.h"

#include "base/text.h"

#include <string.h>

static const char anonymous[] = "(anonymous namespace)";

struct span span_of(const char *text) {
    return (struct span){text, text + strlen(text)};
}

bool span_is(struct span span, const char *text) {
    return span_size(span) == strlen(text) && memcmp(span.start, text, span_size(span)) == 0;
}

bool span_has(struct span span, const char *part) {
    return memmem(span.start, span_size(span), part, strlen(part)) != NULL;
}

static bool matches_pattern(struct span span, struct span pattern) {
    const char *after_star = NULL; /* in the pattern, the last one passed */
    const char *star_end = NULL;   /* of the text that this star stands for */
    while (span.start < span.end) {
        bool has_more = pattern.start < pattern.end;
        if (has_more && *pattern.start == '*') {
            after_star = ++pattern.start;
            star_end = span.start;
        } else if (has_more && (*pattern.start == *span.start || *pattern.start == '?')) {
            pattern.start++;
            span.start++;
        } else if (after_star) {
            pattern.start = after_star;
            span.start = ++star_end;
        } else {
            return false;
        }
    }
    return pattern.start == pattern.end || span_is(pattern, "*");
}

bool span_matches(struct span span, const char *patterns) {
    while (*patterns) {
        const char *end = strchrnul(patterns, ' ');
        if (matches_pattern(span, (struct span){patterns, end}))
            return true;
        patterns = *end ? end + 1 : end;
    }
    return false;
}

bool spans_equal(struct span a, struct span b) {
    return span_size(a) == span_size(b) &&
           (span_size(a) == 0 || memcmp(a.start, b.start, span_size(a)) == 0);
}

static bool is_word(char c) {
    return ascii_is_digit(c) || c == '_' || ascii_is_letter(c) || (unsigned char)c >= 0x80;
}

/* Past the bracket that closes the one at `open`. Inside parentheses, angles may be operators. */
static const char *skip_brackets(const char *open) {
    size_t angles = 0;
    size_t others = 0;
    const char *at = open;
    do {
        if (*at == '(' || *at == '{' || *at == '[')
            others++;
        else if (others && (*at == ')' || *at == '}' || *at == ']'))
            others--;
        else if (!others && *at == '<')
            angles++;
        else if (!others && angles && *at == '>')
            angles--;
        at++;
    } while (*at && (angles || others));
    return at;
}

struct name_parts spelling_split(const char *name) {
    bool has_return_type = text_starts_with(name, "void ") || text_ends_with(name, ")");
    const char *scope = name;
    const char *base = name;
    const char *arguments = NULL;
    const char *parameters = NULL;
    const char *at = name;
    while (*at) {
        if (at[0] == ':' && at[1] == ':') {
            base = at += 2;
            arguments = parameters = NULL;
        } else if (*at == ' ' && has_return_type && !parameters && at[1] != '(') {
            scope = base = ++at;
            arguments = NULL;
        } else if (*at == '<' || *at == '(') {
            if (*at == '(' && !parameters)
                parameters = at;
            else if (!arguments && !parameters)
                arguments = at;
            at = skip_brackets(at);
        } else {
            at++;
        }
    }
    parameters = parameters ? parameters : at;
    arguments = arguments ? arguments : parameters;
    if (base == arguments) /* not C++ */
        return (struct name_parts){{name, name}, {name, at}, {at, at}, {at, at}};
    return (struct name_parts){
        {scope, base}, {base, arguments}, {arguments, parameters}, {parameters, at}};
}

/* The length of a cast before a number, as in `(unsigned int)4`; or 0. */
static size_t cast_length(const char *at) {
    if (*at != '(')
        return 0;
    const char *end = at + 1;
    while (is_word(*end) || *end == ' ' || *end == ':')
        end++;
    return *end == ')' && (ascii_is_digit(end[1]) || end[1] == '-') ? (size_t)(end + 1 - at) : 0;
}

/* Appends the GNU form of whatever starts at `at`, and returns the bytes that it replaces. */
static size_t respell(struct buffer *out, const char *at) {
    static const char *const spellings[][2] = {
        {"<unnamed>", anonymous},
        {"(bool)0", "false"},
        {"(bool)1", "true"},
        {"[lambda", "{lambda"},
        {" ()", "()"},
        {" *", "*"},
        {" &", "&"},
    };
    static const char instance[] = " (instance ";
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (*at == spellings[i][0][0] && text_starts_with(at, spellings[i][0])) {
            buffer_add_text(out, spellings[i][1]);
            return strlen(spellings[i][0]);
        }
    }
    if (*at == ' ' && text_starts_with(at, instance)) {
        const char *number = at + strlen(instance);
        size_t digits = strspn(number, "0123456789");
        if (text_starts_with(number + digits, ")]")) {
            buffer_printf(out, "#%.*s}", (int)digits, number);
            return strlen(instance) + digits + 2;
        }
    }
    size_t cast = cast_length(at);
    if (cast)
        return cast;
    buffer_add_char(out, *at);
    return 1;
}

char *spelling_tidy(const char *name) {
    struct buffer out = {0};
    for (const char *at = name; *at;) {
        size_t plain = strcspn(at, "<([ ");
        buffer_add(&out, at, plain);
        at += plain ? plain : respell(&out, at);
    }
    return buffer_take(&out);
}

struct span spelling_next_word(struct span *text) {
    while (text->start < text->end && !is_word(*text->start))
        text->start++;
    const char *start = text->start;
    while (text->start < text->end && is_word(*text->start))
        text->start++;
    return (struct span){start, text->start};
}

struct span spelling_next_field(struct span *identifier) {
    while (identifier->start < identifier->end && *identifier->start == '_')
        identifier->start++;
    const char *start = identifier->start;
    while (identifier->start < identifier->end && *identifier->start != '_')
        identifier->start++;
    return (struct span){start, identifier->start};
}

void spelling_add_field(struct buffer *out, struct span field) {
    if (out->size && span_size(field))
        buffer_add_char(out, '_');
    buffer_add(out, field.start, span_size(field));
}

static void squeeze_word(struct buffer *out, struct span word, enum squeeze mode) {
    if (ascii_is_digit(*word.start))
        while (strchr("uUlL", word.end[-1]))
            word.end--;
    if (mode == SQUEEZE_TO_SHOW) {
        if (out->size && is_word(out->data[out->size - 1]))
            buffer_add_char(out, ' ');
    } else if (span_is(word, "true") || span_is(word, "false")) {
        word = span_of(*word.start == 't' ? "1" : "0");
    }
    buffer_add(out, word.start, span_size(word));
}

/* Tools put `const` on either side of its type, so only the number of them is compared. */
void spelling_squeeze(struct buffer *out, struct span text, enum squeeze mode) {
    int consts = 0;
    while (text.start < text.end) {
        size_t cast = cast_length(text.start);
        if (cast) {
            text.start += cast;
        } else if (*text.start == '(' && text_starts_with(text.start, anonymous)) {
            text.start += strlen(anonymous);
            text.start += text_starts_with(text.start, "::") ? 2 : 0;
        } else if (is_word(*text.start)) {
            struct span word = spelling_next_word(&text);
            if (mode != SQUEEZE_TO_COMPARE && text_starts_with(word.end, "::"))
                text.start += 2;
            else if (mode != SQUEEZE_TO_SHOW && span_is(word, "const"))
                consts++;
            else
                squeeze_word(out, word, mode);
        } else {
            if (*text.start != ' ')
                buffer_add_char(out, *text.start);
            text.start++;
        }
    }
    if (consts && mode == SQUEEZE_TO_COMPARE)
        buffer_printf(out, "%d", consts);
}

/* Whether a new word starts at `at`, which is inside an identifier and not its first byte. */
static bool starts_word(const char *at) {
    if (ascii_is_digit(at[-1]) != ascii_is_digit(*at))
        return true;
    return ascii_is_upper(*at) && (!ascii_is_upper(at[-1]) || ascii_is_lower(at[1]));
}

void spelling_add_words(struct buffer *out, struct span text) {
    for (const char *at = text.start; at < text.end; at++) {
        if (!is_word(*at) || *at == '_')
            continue;
        buffer_add_char(out, ascii_is_upper(*at) ? (char)(*at - 'A' + 'a') : *at);
        if (at + 1 == text.end || !is_word(at[1]) || at[1] == '_' || starts_word(at + 1))
            buffer_add_char(out, '_');
    }
}
