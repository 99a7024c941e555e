/* Reads types: in blocks that are kept, one at a time, or in outline. */
#include "trace/read/types.h"

#include "trace/read/records.h"

enum {
    TYPES_A_BLOCK = 128,
    MOST_TYPES_TO_KEEP_ALL = 16384, /* about 4 MB */
};

struct type_cache {
    ARRAY(struct event_type *) blocks;
    struct event_type unreadable;

    uint32_t peeked_id; /* 0 while there is none */
    struct records peeked;
    struct interner peeked_texts;

    uint32_t *outline_of;         /* by type: an id in `outline_keys`, or 0. NULL until needed */
    struct interner outline_keys; /* kind, style and domain, as they are stored */
    ARRAY(struct event_type) outlines;
};

struct type_cache *type_cache_new(void) {
    struct type_cache *cache = xcalloc(1, sizeof *cache);
    cache->unreadable = event_type_of(EVENT_MARK, "(unreadable)");
    return cache;
}

void type_cache_free(struct type_cache *cache) {
    array_for_each (block, &cache->blocks)
        free(*block);
    array_free(&cache->blocks);
    free(cache->peeked.items);
    interner_free(&cache->peeked_texts);
    free(cache->outline_of);
    interner_free(&cache->outline_keys);
    array_free(&cache->outlines);
    free(cache);
}

static bool type_is_valid(const struct event_type *type) {
    return type->kind >= EVENT_KERNEL && type->name &&
           is_below_or_unknown(type->copy_kind, COPY_KIND_COUNT) &&
           is_below_or_unknown(type->source_memory, MEMORY_KIND_COUNT) &&
           is_below_or_unknown(type->dest_memory, MEMORY_KIND_COUNT);
}

static struct event_type *read_type_block(struct trace *trace, uint32_t first) {
    struct records block = {0};
    size_t count = (size_t)min_i64(TYPES_A_BLOCK, trace->counts.types - first + 1);
    records_read(trace, &type_table, first, (int64_t)count, &block);
    struct event_type *types = xrealloc(block.items, count, sizeof *types);
    for (size_t i = 0; i < count; i++) {
        if (i < block.count && type_is_valid(&types[i]))
            continue;
        trace_damaged(trace, "type");
        types[i] = trace->types->unreadable;
    }
    return types;
}

const struct event_type *trace_type(struct trace *trace, uint32_t id) {
    struct type_cache *cache = trace->types;
    if (id == 0 || id > trace->counts.types)
        return &cache->unreadable;
    uint32_t index = (id - 1) / TYPES_A_BLOCK;
    array_extend(&cache->blocks, (size_t)index + 1);
    struct event_type **block = &cache->blocks.items[index];
    if (!*block)
        *block = read_type_block(trace, index * TYPES_A_BLOCK + 1);
    return &(*block)[(id - 1) % TYPES_A_BLOCK];
}

static bool keep_outline(void *context, sqlite3_value **values) {
    struct trace *trace = context;
    struct type_cache *cache = trace->types;
    int64_t id = database_int(values[0]), kind = database_int(values[1]);
    int64_t style = database_int(values[2]), domain = database_int(values[3]);
    if (id < 1 || id > trace->counts.types || kind < EVENT_KERNEL || kind >= EVENT_KIND_COUNT ||
        style < 0 || style >= EVENT_STYLE_COUNT)
        return trace_damaged(trace, "type");
    const int64_t key[] = {kind, style, domain};
    bool is_new;
    cache->outline_of[id] = intern(&cache->outline_keys, key, sizeof key, &is_new);
    if (is_new) {
        array_push(&cache->outlines, event_type_of((enum event_kind)kind, ""));
        array_last(&cache->outlines)->style = (enum event_style)style;
        array_last(&cache->outlines)->domain = records_name(trace, domain);
    }
    return true;
}

/* NULL for a type that is no range, mark or projection. */
static const struct event_type *find_outline(struct trace *trace, uint32_t id) {
    struct type_cache *cache = trace->types;
    if (!cache->outline_of) {
        cache->outline_of = xcalloc((size_t)trace->counts.types + 1, sizeof *cache->outline_of);
        trace_read_rows(trace, STATEMENT_COUNT, "id, kind, style, domain",
                        "FROM type WHERE kind IN (?, ?, ?)",
                        (int64_t[MOST_ARGUMENTS]){EVENT_RANGE, EVENT_MARK, EVENT_PROJECTION},
                        keep_outline, trace);
    }
    uint32_t outline = id <= trace->counts.types ? cache->outline_of[id] : 0;
    return outline ? &cache->outlines.items[outline - 1] : NULL;
}

const struct event_type *trace_type_outline(struct trace *trace, uint32_t id) {
    const struct event_type *outline = find_outline(trace, id);
    return outline ? outline : trace_type(trace, id);
}

static bool is_kept(const struct type_cache *cache, uint32_t id) {
    uint32_t index = (id - 1) / TYPES_A_BLOCK;
    return index < cache->blocks.count && cache->blocks.items[index];
}

static const struct event_type *read_lone_type(struct trace *trace, uint32_t id) {
    struct type_cache *cache = trace->types;
    cache->peeked.count = cache->peeked_id = 0;
    interner_free(&cache->peeked_texts);
    records_read_lone_type(trace, id, &cache->peeked, &cache->peeked_texts);
    if (cache->peeked.count == 0 || !type_is_valid(cache->peeked.items)) {
        trace_damaged(trace, "type");
        return &cache->unreadable;
    }
    cache->peeked_id = id;
    return cache->peeked.items;
}

const struct event_type *trace_type_peek(struct trace *trace, uint32_t id) {
    struct type_cache *cache = trace->types;
    if (id == 0 || id > trace->counts.types || trace->counts.types <= MOST_TYPES_TO_KEEP_ALL ||
        is_kept(cache, id))
        return trace_type(trace, id);
    if (id == cache->peeked_id)
        return cache->peeked.items;
    const struct event_type *type = read_lone_type(trace, id);
    bool is_named_freely =
        type->kind == EVENT_RANGE || type->kind == EVENT_MARK || type->kind == EVENT_PROJECTION;
    return is_named_freely ? type : trace_type(trace, id);
}
