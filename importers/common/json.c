/* Mends the faults of profilers' JSON, and streams it through yajl. */
#include "importers/common/json.h"

#include "base/buffer.h"
#include "base/text.h"
#include "config.h"
#include "importers/common/checked.h"
#include "importers/common/stream.h"

#include <string.h>

/* Reads "e-3" to the end of the text. */
static bool read_exponent(const char *next, const char *end, int64_t *exponent) {
    if ((*next++ | 0x20) != 'e' || next == end)
        return false;
    int sign = *next == '-' ? -1 : 1;
    next += *next == '-' || *next == '+';
    for (*exponent = 0; next < end && ascii_is_digit(*next); next++)
        *exponent = min_i64(*exponent * 10 + (*next - '0'), INT32_MAX);
    *exponent *= sign;
    return next == end && ascii_is_digit(end[-1]);
}

int64_t json_thousandths(const char *text, size_t size) {
    const char *end = text + size, *first = text + (size > 0 && *text == '-'), *last = first;
    while (last < end && ascii_is_digit(*last))
        last++;
    int64_t whole_digits = last - first, exponent = 0;
    if (whole_digits > 0 && last < end && *last == '.')
        for (last++; last < end && ascii_is_digit(*last);)
            last++;
    if (whole_digits == 0 || (last < end && !read_exponent(last, end, &exponent)))
        return UNKNOWN;

    int64_t value = 0, wanted = whole_digits + exponent + 3;
    for (const char *next = first; next < last && wanted >= 0; next++) {
        if (*next == '.')
            continue;
        value = wanted-- > 0 ? checked_add(checked_multiply(value, 10), *next - '0')
                             : checked_add(value, *next >= '5');
    }
    for (; wanted > 0 && value != 0 && value != UNKNOWN; wanted--)
        value = checked_multiply(value, 10);
    return first > text && value != UNKNOWN ? -value : value;
}

#if HAVE_YAJL
#include <yajl/yajl_parse.h>

struct reader {
    yajl_handle parser;
    json_token_fn *take;
    void *context;
    struct error *error;
    int depth;
    bool had_value, malformed, hit_zeros;
    struct buffer window;  /* text that yajl has not had yet */
    size_t fed;            /* of the window */
    int64_t window_offset; /* in the whole text */
    int64_t error_offset;
};

static int pass(void *context, enum json_token token, const void *text, size_t size) {
    struct reader *reader = context;
    return reader->take(reader->context, token, reader->depth, text, size);
}

static int on_null(void *context) {
    return pass(context, JSON_OTHER, "null", 4);
}

static int on_boolean(void *context, int value) {
    return value ? pass(context, JSON_OTHER, "true", 4) : pass(context, JSON_OTHER, "false", 5);
}

static int on_number(void *context, const char *text, size_t size) {
    return pass(context, JSON_NUMBER, text, size);
}

static int on_string(void *context, const unsigned char *text, size_t size) {
    return pass(context, JSON_STRING, text, size);
}

static int on_key(void *context, const unsigned char *text, size_t size) {
    return pass(context, JSON_KEY, text, size);
}

static int open_container(struct reader *reader, enum json_token token) {
    if (reader->depth == JSON_MAX_DEPTH)
        return fail(reader->error, "JSON nested more than %d deep, which is the limit",
                    JSON_MAX_DEPTH);
    int ok = pass(reader, token, "", 0);
    reader->depth++;
    return ok;
}

static int on_object(void *context) {
    return open_container(context, JSON_OBJECT);
}

static int on_array(void *context) {
    return open_container(context, JSON_ARRAY);
}

static int on_end(void *context) {
    struct reader *reader = context;
    reader->had_value |= --reader->depth == 0;
    return pass(context, JSON_END, "", 0);
}

static bool parse(struct reader *reader, const char *text, size_t size) {
    yajl_status status = yajl_parse(reader->parser, (const unsigned char *)text, size);
    if (status == yajl_status_error) {
        reader->malformed = true;
        reader->error_offset = reader->window_offset + (int64_t)reader->fed +
                               (int64_t)yajl_get_bytes_consumed(reader->parser);
    }
    return status == yajl_status_ok;
}

/* Gives yajl the window up to `at`, then `with` in place of the `size` bytes there. */
static bool replace(struct reader *reader, const char *at, size_t size, const char *with) {
    const char *from = reader->window.data + reader->fed;
    if (!parse(reader, from, (size_t)(at - from)))
        return false;
    reader->fed += (size_t)(at - from) + size;
    return parse(reader, with, strlen(with));
}

/* The mend_ functions take a token's start and return its end. They return the start where the
 * window holds too little of it, and NULL on failure. The window ends in a NUL. */

static bool is_valid_escape(const char *backslash) {
    if (backslash[1] != 'u')
        return backslash[1] && strchr("\"\\/bfnrt", backslash[1]);
    for (int i = 2; i < 6; i++)
        if (!backslash[i] || !strchr("0123456789abcdefABCDEF", backslash[i]))
            return false;
    return true;
}

static const char *mend_inside_string(struct reader *reader, const char *next, const char *end) {
    for (; next < end; next++) {
        unsigned char byte = (unsigned char)*next;
        bool ok = true;
        if (byte == '\\' && is_valid_escape(next)) {
            next++;
        } else if (byte == '\\' || byte == '"') {
            ok = replace(reader, next, 0, "\\");
        } else if (byte < ' ') {
            char escape[] = {'\\', 'u', '0', '0', "01"[byte >> 4], "0123456789abcdef"[byte & 15],
                             0};
            ok = replace(reader, next, 1, escape);
        }
        if (!ok)
            return NULL;
    }
    return end + 1;
}

static const char *skip_blanks(const char *next) {
    while (*next == ' ' || *next == '\n' || *next == '\r' || *next == '\t')
        next++;
    return next;
}

/* PyTorch does not escape the quotes in a name. One that could not end a value is such a quote. */
static const char *mend_string(struct reader *reader, const char *quote) {
    bool is_plain = true;
    for (const char *next = quote + 1;; next++) {
        while ((unsigned char)*next >= ' ' && *next != '"' && *next != '\\')
            next++;
        if (*next == '"') {
            char after = *skip_blanks(next + 1);
            if (!after)
                return quote;
            if (after == ':' || after == ',' || after == '}' || after == ']')
                return is_plain ? next + 1 : mend_inside_string(reader, quote + 1, next);
        }
        is_plain = false;
        next += *next == '\\';
        if (!*next)
            return quote;
    }
}

static const char *mend_comma(struct reader *reader, const char *comma) {
    const char *next = skip_blanks(comma + 1);
    if (!*next)
        return comma;
    bool is_stray = *next == ']' || *next == '}' || *next == ',';
    return !is_stray || replace(reader, comma, 1, "") ? next : NULL;
}

static const char *mend_word(struct reader *reader, const char *start) {
    const char *word = start + (*start == '-'), *end = word;
    while ((*end | 0x20) >= 'a' && (*end | 0x20) <= 'z')
        end++;
    if (!*end)
        return start;
    size_t size = (size_t)(end - word);
    bool is_not_a_number = (size == 3 && strncasecmp(word, "nan", size) == 0) ||
                           ((size == 3 || size == 8) && strncasecmp(word, "infinity", size) == 0);
    return !is_not_a_number || replace(reader, start, (size_t)(end - start), "null") ? end : NULL;
}

/* Feeds yajl the whole tokens of the window, and keeps the rest. */
static bool feed_window(struct reader *reader) {
    static const bool needs_a_look[256] = {
        [0] = 1, ['"'] = 1, [','] = 1, ['-'] = 1, ['n'] = 1, ['N'] = 1, ['i'] = 1, ['I'] = 1};
    struct buffer *window = &reader->window;
    const char *next = window->data, *token;
    reader->fed = 0;
    do {
        while (!needs_a_look[(unsigned char)*next])
            next++;
        token = next;
        if (*token == '"')
            next = mend_string(reader, token);
        else if (*token)
            next = *token == ',' ? mend_comma(reader, token) : mend_word(reader, token);
    } while (next && next != token);
    if (!next || !replace(reader, next, 0, ""))
        return false;
    size_t left = window->size - reader->fed;
    reader->hit_zeros = strlen(next) < left; /* what a crash leaves of unwritten blocks */
    reader->window_offset += (int64_t)reader->fed;
    memmove(window->data, next, left);
    buffer_truncate(window, left);
    return true;
}

static int64_t line_at(int fd, int64_t offset) {
    struct stream *stream = stream_open(fd);
    struct error ignored = {0};
    struct stream_block block;
    int64_t line = 1;
    for (; offset > 1 && stream_next(stream, &block, &ignored) && block.size > 0;
         offset -= (int64_t)block.size)
        for (int64_t i = 0; i < min_i64(offset - 1, (int64_t)block.size); i++)
            line += block.bytes[i] == '\n';
    error_clear(&ignored);
    stream_close(stream);
    return line;
}

static enum json_outcome explain_malformed(struct reader *reader, int fd) {
    if (reader->had_value && reader->depth == 0)
        return JSON_TRAILING_TEXT;
    unsigned char *cause = yajl_get_error(reader->parser, 0, NULL, 0);
    const char *text = cause ? (const char *)cause : "";
    const char *colon = strstr(text, ": ");
    text = colon ? colon + 2 : text;
    error_set(reader->error, "not valid JSON at line %lld, byte %lld: %.*s",
              (long long)line_at(fd, reader->error_offset), (long long)reader->error_offset,
              (int)strcspn(text, ".\n"), text);
    yajl_free_error(reader->parser, cause);
    return JSON_FAILED;
}

static bool has_only_zeros(const char *bytes, size_t size) {
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

static bool take_block(struct reader *reader, struct stream_block block) {
    struct buffer *window = &reader->window;
    if (!reader->hit_zeros) {
        buffer_add(window, block.bytes, block.size);
        if (!feed_window(reader))
            return false;
        if (window->size > JSON_MAX_TOKEN_BYTES)
            return fail(reader->error, "a JSON value is longer than %d MiB, which is the limit",
                        JSON_MAX_TOKEN_BYTES >> 20);
        size_t before_zeros = strlen(window->data);
        block = (struct stream_block){window->data + before_zeros, window->size - before_zeros};
    }
    return has_only_zeros(block.bytes, block.size) ||
           fail(reader->error, "the JSON is damaged: it has zero bytes after byte %lld",
                (long long)reader->window_offset);
}

/* yajl keeps a number until it ends, and reads all of it again with each block. */
static bool check_bare_run(struct stream_block block, struct error *error) {
    enum {
        LONGEST_NUMBER = 64 << 10
    };
    size_t run = 0;
    while (run < block.size && run < LONGEST_NUMBER && ascii_is_digit(block.bytes[run]))
        run++;
    return run < LONGEST_NUMBER || fail(error, "the JSON holds a run of over 65,000 digits");
}

static enum json_outcome read_all(struct reader *reader, const struct source *source,
                                  struct stream *stream, const struct progress *progress) {
    for (;;) {
        struct stream_block block;
        if (!stream_next(stream, &block, reader->error) ||
            !progress_step(progress, "reading", stream_position(stream), source->size,
                           reader->error))
            return JSON_FAILED;
        if (block.size == 0)
            break;
        if (!check_bare_run(block, reader->error) || !take_block(reader, block))
            return reader->malformed ? explain_malformed(reader, source->fd) : JSON_FAILED;
    }
    if (stream_is_cut_short(stream))
        return JSON_INTERRUPTED;
    return reader->depth > 0 ? JSON_UNFINISHED : JSON_WHOLE;
}

enum json_outcome json_read(const struct source *source, json_token_fn *take, void *context,
                            const struct progress *progress, struct error *error) {
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_end,
        .yajl_start_array = on_array,
        .yajl_end_array = on_end,
    };
    struct reader reader = {.take = take, .context = context, .error = error};
    reader.parser = yajl_alloc(&callbacks, NULL, &reader);
    yajl_config(reader.parser, yajl_dont_validate_strings, 1);
    yajl_config(reader.parser, yajl_allow_multiple_values, 1);
    struct stream *stream = stream_open(source->fd);
    enum json_outcome outcome = read_all(&reader, source, stream, progress);
    stream_close(stream);
    yajl_free(reader.parser);
    buffer_free(&reader.window);
    return outcome;
}

#else

enum json_outcome json_read(const struct source *source, json_token_fn *take, void *context,
                            const struct progress *progress, struct error *error) {
    (void)source, (void)take, (void)context, (void)progress;
    error_set(error, "JSON, which this build of cuview cannot read; rebuild it with yajl");
    return JSON_FAILED;
}

#endif
