#include "analysis/profile/short_names.h"

#include "analysis/names/frames.h"
#include "analysis/names/functor.h"
#include "analysis/names/python_frames.h"
#include "analysis/names/siblings.h"
#include "analysis/profile/profile.h"
#include "base/file.h"
#include "base/map.h"
#include "base/text.h"

#include <string.h>

enum {
    SHORT_ARGUMENTS = 22, /* template arguments up to this long are shown whole */
    LARGEST_FAMILY = 256, /* beyond it, kernels keep all their arguments or are numbered */
    MOST_PICKS = 4,       /* words that tell a kernel from its rivals */
};

struct run_names {
    struct trace *trace;
    const char **by_type; /* NULL where not yet made */
};

/* A kernel type, in a list of those with the same base name, or a library's same stem. */
struct entry {
    uint32_t run, type;
    uint32_t next; /* an index plus 1, or 0 */
};

struct family {
    uint32_t first, last; /* entries, plus 1 */
    size_t spellings;
    const char *library; /* NULL for the user's own kernels */
};

struct names {
    ARRAY(struct run_names) runs;
    bool is_indexed;
    ARRAY(struct entry) entries;
    ARRAY(struct family) families; /* indexed by the id in `bases`, where a stem ends in a NUL */
    struct interner bases, text;
};

/* One distinct spelling in one run. */
struct member {
    uint32_t run;
    struct name_keys keys; /* only in a family that is compared */
    char *name;            /* canonical */
    struct name_parts parts;
    struct buffer arguments;  /* squeezed */
    ARRAY(struct span) words; /* of those */
    struct span functor;      /* one of those, or empty */
    struct sibling sibling;   /* for a library's kernel, in place of those three */
    const char *short_name;
};

struct member_list {
    struct member *items;
    size_t count, capacity;
};

struct names *names_new(struct trace *const *traces, size_t count) {
    struct names *names = xcalloc(1, sizeof *names);
    for (size_t i = 0; i < count; i++) {
        size_t types = (size_t)trace_counts(traces[i])->types + 1;
        array_push(&names->runs, (struct run_names){traces[i], xcalloc(types, sizeof(char *))});
    }
    return names;
}

void names_free(struct names *names) {
    if (!names)
        return;
    array_for_each (run, &names->runs)
        free(run->by_type);
    array_free(&names->runs);
    array_free(&names->entries);
    array_free(&names->families);
    interner_free(&names->bases);
    interner_free(&names->text);
    free(names);
}

/* Frees the text. */
static const char *keep(struct names *names, char *text) {
    return interner_take(&names->text, text);
}

static struct family *family_of(struct names *names, const char *name) {
    struct library_name found = {0};
    struct name_parts parts = spelling_split(name);
    struct span key = parts.base;
    if (is_library_kernel(&parts)) {
        char *tidy = spelling_tidy(name);
        if (library_name_of(tidy, &found))
            key = (struct span){found.stem.data, found.stem.data + found.stem.size + 1};
        free(tidy);
    }
    uint32_t id = intern(&names->bases, key.start, span_size(key), NULL);
    buffer_free(&found.stem);
    array_extend(&names->families, (size_t)id + 1);
    struct family *family = &names->families.items[id];
    family->library = family->library ? family->library : found.library;
    return family;
}

/* A library's stem, which names the library where one of the user's kernels is called the same. */
static struct buffer stem_of(const struct names *names, const struct family *family) {
    const char *stem = interner_key(&names->bases, (uint32_t)(family - names->families.items));
    struct buffer text = {0};
    if (interner_find(&names->bases, stem, strlen(stem)))
        buffer_printf(&text, "%s::", family->library);
    buffer_add_text(&text, stem);
    return text;
}

static void index_kernels(struct names *names) {
    names->is_indexed = true;
    for (uint32_t run = 0; run < names->runs.count; run++) {
        struct trace *trace = names->runs.items[run].trace;
        struct map family_by_name = {0};
        for (uint32_t id = 1; id <= trace_counts(trace)->types; id++) {
            const struct event_type *type = trace_type_outline(trace, id);
            if (type->kind != EVENT_KERNEL)
                continue;
            int64_t *index = map_put(&family_by_name, (int64_t)(intptr_t)type->name);
            if (!*index) {
                struct family *found = family_of(names, type->name);
                found->spellings++;
                *index = found - names->families.items;
            }
            struct family *family = &names->families.items[*index];
            array_push(&names->entries, (struct entry){run, id, 0});
            *(family->last ? &names->entries.items[family->last - 1].next : &family->first) =
                (uint32_t)names->entries.count;
            family->last = (uint32_t)names->entries.count;
        }
        map_free(&family_by_name);
    }
}

static struct member member_of(const struct event_type *type, uint32_t run, bool in_library) {
    struct member member = {.run = run, .name = name_canonical(type)};
    if (in_library) {
        member.sibling = sibling_of(member.name);
        return member;
    }
    member.parts = spelling_split(member.name);
    spelling_squeeze(&member.arguments, member.parts.arguments, SQUEEZE_TO_SHOW);
    struct span rest = span_of(buffer_text(&member.arguments));
    member.functor = functor_among(rest);
    for (struct span word; word = spelling_next_word(&rest), span_size(word);)
        array_push(&member.words, word);
    return member;
}

static void member_free(struct member *member) {
    free(member->name);
    buffer_free(&member->arguments);
    array_free(&member->words);
    sibling_free(&member->sibling);
}

static struct span word_at(const struct member *member, size_t index) {
    return index < member->words.count ? member->words.items[index] : span_of("");
}

/* Appends the words at which the member parts from each rival with the same functor. */
static void add_telling_words(struct buffer *out, const struct member *member,
                              const struct member_list *family) {
    ARRAY(const struct member *) rivals = {0};
    array_for_each (other, family) {
        if (other->keys.loose != member->keys.loose && spans_equal(other->functor, member->functor))
            array_push(&rivals, other);
    }
    int picks = 0;
    for (size_t at = 0; at < member->words.count && rivals.count && picks < MOST_PICKS; at++) {
        struct span word = word_at(member, at);
        size_t left = 0;
        array_for_each (rival, &rivals) {
            if (spans_equal(word_at(*rival, at), word))
                rivals.items[left++] = *rival;
        }
        if (left < rivals.count && word.start != member->functor.start) {
            buffer_printf(out, "%s%.*s", out->size ? "," : "", (int)span_size(word), word.start);
            picks++;
        }
        rivals.count = left;
    }
    array_free(&rivals);
}

static void add_arguments(struct buffer *out, const struct member *member,
                          const struct member_list *family) {
    if (!family || member->arguments.size <= SHORT_ARGUMENTS) {
        buffer_add_text(out, buffer_text(&member->arguments));
        return;
    }
    struct buffer words = {0};
    if (span_size(member->functor))
        buffer_add(&words, member->functor.start, span_size(member->functor));
    add_telling_words(&words, member, family);
    if (words.size)
        buffer_printf(out, "<%s>", words.data);
    buffer_free(&words);
}

/* The innermost namespace, with its colons. */
static struct span last_scope(struct span scope) {
    struct span last = {scope.end, scope.end};
    for (struct span rest = scope, word; word = spelling_next_word(&rest), span_size(word);)
        if (word.end + 2 == scope.end)
            last.start = word.start;
    return last;
}

/* `family` is NULL where it is too large to compare. */
static char *shorten(const struct member *member, const struct member_list *family) {
    bool needs_scope =
        span_is(member->parts.base, "kernel") || span_is(member->parts.base, "Kernel");
    bool needs_parameters = !family && member->arguments.size == 0;
    for (size_t i = 0; family && i < family->count; i++) {
        const struct member *other = &family->items[i];
        if (other->run != member->run || other->keys.loose != member->keys.loose ||
            other->keys.exact == member->keys.exact)
            continue;
        if (spans_equal(last_scope(other->parts.scope), last_scope(member->parts.scope)))
            needs_parameters = true;
        else
            needs_scope = true;
    }
    struct buffer out = {0};
    const char *start =
        needs_scope ? last_scope(member->parts.scope).start : member->parts.base.start;
    const char *tag = strstr(start, "[abi:"); /* Numba puts a long hash of its options there */
    const char *end =
        tag && tag > start && tag < member->parts.base.end ? tag : member->parts.base.end;
    buffer_add(&out, start, (size_t)(end - start));
    add_arguments(&out, member, family);
    if (needs_parameters)
        spelling_squeeze(&out, member->parts.parameters, SQUEEZE_TO_SHOW);
    return buffer_take(&out);
}

static char *shorten_sibling(struct buffer stem, const struct member *member,
                             const struct member_list *family) {
    ARRAY(const struct sibling *) rivals = {0};
    array_for_each (other, family)
        if (other->keys.loose != member->keys.loose)
            array_push(&rivals, &other->sibling);
    sibling_add_details(&stem, &member->sibling, rivals.items, rivals.count);
    array_free(&rivals);
    return buffer_take(&stem);
}

static bool is_taken(const char *name, const struct member *member,
                     const struct member_list *family) {
    for (const struct member *other = family->items; other < member; other++) {
        bool is_counterpart = other->run != member->run && other->keys.loose == member->keys.loose;
        if (other->short_name == name && !is_counterpart)
            return true;
    }
    return false;
}

/* Takes the name of the same kernel in an earlier run, or numbers one that would repeat. */
static const char *settle(struct names *names, const struct family *family,
                          const struct member *member, const struct member_list *members) {
    for (const struct member *other = members->items; other < member; other++)
        if (other->keys.exact == member->keys.exact)
            return other->short_name;
    char *text = family->library ? shorten_sibling(stem_of(names, family), member, members)
                                 : shorten(member, members);
    const char *plain = keep(names, text);
    const char *name = plain;
    for (int number = 2; is_taken(name, member, members); number++)
        name = keep(names, xasprintf("%s #%d", plain, number));
    return name;
}

static void name_family(struct names *names, const struct family *family) {
    struct member_list members = {0};
    struct map member_by_name = {0};
    for (int round = 0; round < 2; round++) { /* gather them all, then name each */
        for (size_t at = family->first; at; at = names->entries.items[at - 1].next) {
            const struct entry *entry = &names->entries.items[at - 1];
            struct run_names *run = &names->runs.items[entry->run];
            const struct event_type *type = trace_type(run->trace, entry->type);
            int64_t *index = map_put(&member_by_name, (int64_t)(intptr_t)type->name);
            if (!*index) {
                array_push(&members, member_of(type, entry->run, family->library != NULL));
                array_last(&members)->keys = name_keys_of(type);
                *index = (int64_t)members.count;
            }
            if (round == 0 || !members.items)
                continue;
            struct member *member = &members.items[*index - 1];
            if (!member->short_name)
                member->short_name = settle(names, family, member, &members);
            run->by_type[entry->type] = member->short_name;
        }
    }
    array_for_each (member, &members)
        member_free(member);
    array_free(&members);
    map_free(&member_by_name);
}

/* For a library's family that is too large to compare. */
static void number_family(struct names *names, const struct family *family) {
    struct buffer stem = stem_of(names, family);
    struct map number_by_key = {0};
    for (size_t at = family->first; at; at = names->entries.items[at - 1].next) {
        const struct entry *entry = &names->entries.items[at - 1];
        struct run_names *run = &names->runs.items[entry->run];
        int64_t *number =
            map_put(&number_by_key, (int64_t)name_key(trace_type(run->trace, entry->type)));
        *number = *number ? *number : (int64_t)number_by_key.count;
        run->by_type[entry->type] =
            keep(names, xasprintf("%s #%lld", buffer_text(&stem), (long long)*number));
    }
    map_free(&number_by_key);
    buffer_free(&stem);
}

static const char *name_kernel(struct names *names, size_t run, uint32_t id) {
    const struct event_type *type = trace_type(names->runs.items[run].trace, id);
    struct name_parts parts = spelling_split(type->name);
    if (!strpbrk(type->name, "<(:") && !is_library_kernel(&parts))
        return keep(names, xstrdup(type->name));
    if (!names->is_indexed)
        index_kernels(names);
    const struct family *family = family_of(names, type->name);
    if (family->spellings <= LARGEST_FAMILY)
        name_family(names, family);
    else if (family->library)
        number_family(names, family);
    if (names->runs.items[run].by_type[id])
        return names->runs.items[run].by_type[id];
    struct member member = member_of(type, (uint32_t)run, false);
    const char *name = keep(names, shorten(&member, NULL));
    member_free(&member);
    return name;
}

static char *with_location(const char *name, const char *location) {
    return location ? xasprintf("%s@%s", name, path_name(location)) : xstrdup(name);
}

/* XLA and TensorFlow append a range's arguments, as in "Thunk:#hlo_op=fusion.3,id=7#". The first
 * one says which it is: "Thunk fusion.3". NULL for any other name. */
static char *shorten_with_arguments(const char *name) {
    const char *arguments = strchr(name, '#');
    const char *value = arguments ? strchr(arguments, '=') : NULL;
    if (!value || arguments == name || !text_ends_with(value, "#"))
        return NULL;
    int length = (int)(arguments - name) - (arguments[-1] == ':');
    return xasprintf("%.*s %.*s", length, name, (int)strcspn(value + 1, ",#"), value + 1);
}

static char *name_range(const char *name, const char *location) {
    char *brief = shorten_with_arguments(name);
    brief = brief ? brief : python_frame_shorten(name);
    char *located = with_location(brief, location);
    free(brief);
    return located;
}

/* PyTorch's emit_nvtx numbers every call of an operator, as in "aten::to, seq = 5, op_id = 812". A
 * table needs that to tell its rows apart, but a bar does not. */
static char *name_one_range(const struct event_type *type) {
    const char *numbers = strstr(type->name, ", seq = ");
    numbers = numbers ? numbers : strstr(type->name, ", op_id = ");
    return numbers ? xstrndup(type->name, (size_t)(numbers - type->name))
                   : name_range(type->name, type->location);
}

static char *name_other(const struct event_type *type) {
    switch (type->kind) {
    case EVENT_API:
        return name_canonical(type);
    case EVENT_MEMSET:
        return xstrdup("memset");
    case EVENT_MEMCPY:
        return xasprintf("memcpy %s", copy_kind_short_name(type->copy_kind));
    case EVENT_SAMPLE:
        return function_short_name(type->name);
    case EVENT_RANGE:
    case EVENT_PROJECTION:
        return name_one_range(type);
    default:
        return with_location(type->name, type->location);
    }
}

const char *names_short(struct names *names, size_t run, uint32_t type) {
    struct run_names *of = &names->runs.items[run];
    if (!of->by_type[type]) {
        const struct event_type *found = trace_type_peek(of->trace, type);
        of->by_type[type] = found->kind == EVENT_KERNEL ? name_kernel(names, run, type)
                                                        : keep(names, name_other(found));
    }
    return of->by_type[type];
}

const char *names_of_row(struct names *names, size_t run, const struct row *row) {
    if (row->kind != EVENT_RANGE)
        return names_short(names, run, row->type);
    char *name = name_range(row_title(row), row->location);
    if (!row->domain)
        return keep(names, name);
    const char *qualified = keep(names, xasprintf("%s:%s", row->domain, name));
    free(name);
    return qualified;
}
