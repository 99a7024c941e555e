#include "analysis/names/canonical.h"

#include "analysis/names/spelling.h"
#include "base/demangle.h"
#include "base/intern.h"
#include "base/text.h"

#include <string.h>

static const char digits[] = "0123456789";

static char *canonical_kernel(const struct event_type *type) {
    if (type->mangled && text_starts_with(type->mangled, "_Z")) {
        char *fresh = demangle(type->mangled);
        if (strcmp(fresh, type->mangled) != 0)
            return fresh;
        free(fresh);
    }
    return spelling_tidy(type->name);
}

/* Drops versions (_v2, _v3020) and the marks of per-thread default streams. */
static char *canonical_call(const char *name) {
    char *text = xstrdup(name);
    for (char *last; (last = strrchr(text, '_')) && last > text; *last = '\0') {
        bool is_version = last[1] == 'v' && last[2] && !last[2 + strspn(last + 2, digits)];
        if (!is_version && strcmp(last, "_ptsz") != 0 && strcmp(last, "_ptds") != 0)
            break;
    }
    return text;
}

/* A number that stands alone becomes '#'; one that is part of a word ("fp16", "2d") stays. The
 * names of operators hold line numbers and sizes, so there only "#7" is a counter. */
static char *canonical_range(const struct event_type *type) {
    bool is_users = type->style == RANGE_PUSH_POP || type->style == RANGE_START_END;
    struct buffer out = {0};
    for (const char *at = type->name; *at;) {
        size_t length = strspn(at, digits);
        const char *before = at > type->name ? at - 1 : " ";
        if (length == 0) {
            buffer_add_char(&out, *at++);
            continue;
        }
        bool counts = !ascii_is_letter(at[length]) &&
                      (*before == '#' || (is_users && !ascii_is_letter(*before)));
        if (!counts)
            buffer_add(&out, at, length);
        else if (*before != '#')
            buffer_add_char(&out, '#');
        at += length;
    }
    return buffer_take(&out);
}

char *name_canonical(const struct event_type *type) {
    switch (type->kind) {
    case EVENT_KERNEL:
        return canonical_kernel(type);
    case EVENT_API:
        return canonical_call(type->name);
    case EVENT_RANGE:
    case EVENT_PROJECTION:
        return canonical_range(type);
    default:
        return xstrdup(type->name);
    }
}

/* Hashes the text under the kind, and frees it. */
static uint64_t key_of(enum event_kind kind, struct buffer *text) {
    buffer_add_char(text, (char)(kind == EVENT_PROJECTION ? EVENT_RANGE : kind));
    uint64_t key = hash_bytes(text->data, text->size);
    buffer_free(text);
    return key ? key : 1;
}

static uint64_t kernel_key(const char *name) {
    struct buffer text = {0};
    struct span whole = span_of(name);
    whole.start = spelling_split(name).scope.start;
    spelling_squeeze(&text, whole, SQUEEZE_TO_COMPARE);
    return key_of(EVENT_KERNEL, &text);
}

static struct name_keys kernel_keys(const struct event_type *type, const char *canonical) {
    char *spelled = spelling_tidy(type->name);
    struct name_parts parts = spelling_split(canonical);
    struct buffer loose = {0};
    spelling_squeeze(&loose, (struct span){parts.base.start, parts.arguments.end}, SQUEEZE_LOOSELY);
    struct name_keys keys = {kernel_key(canonical), kernel_key(spelled),
                             key_of(type->kind, &loose)};
    free(spelled);
    return keys;
}

static struct name_keys plain_keys(const struct event_type *type, const char *canonical) {
    struct buffer exact = {0};
    struct buffer loose = {0};
    buffer_printf(&exact, "%s\n%s\n%s", canonical, type->domain ? type->domain : "",
                  type->location ? type->location : "");
    buffer_add_text(&loose, canonical);
    uint64_t key = key_of(type->kind, &exact);
    return (struct name_keys){key, key, key_of(type->kind, &loose)};
}

struct name_keys name_keys_of(const struct event_type *type) {
    char *canonical = name_canonical(type);
    struct name_keys keys =
        type->kind == EVENT_KERNEL ? kernel_keys(type, canonical) : plain_keys(type, canonical);
    free(canonical);
    return keys;
}

uint64_t name_key(const struct event_type *type) {
    return name_keys_of(type).exact;
}
