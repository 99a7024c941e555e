/* Reads and checks the attributes of events, in a fixed amount of memory. */
#include "trace/read/attributes.h"

#include "trace/read/id_column.h"

#include <math.h>
#include <string.h>

struct attribute_cache {
    struct id_reader *sets;
    /* The set that was read last. */
    uint32_t set;
    ARRAY(struct attribute) attributes;
    struct interner texts;
    size_t text_bytes;
};

struct attribute_cache *attribute_cache_new(const struct schema *schema) {
    struct id_reader *sets = id_reader_new(schema, "event_attribute", READ_SET_IDS, UINT32_MAX);
    if (!sets)
        return NULL;
    struct attribute_cache *cache = xcalloc(1, sizeof *cache);
    cache->sets = sets;
    return cache;
}

void attribute_cache_free(struct attribute_cache *cache) {
    if (!cache)
        return;
    free(cache->sets);
    array_free(&cache->attributes);
    interner_free(&cache->texts);
    free(cache);
}

uint32_t trace_attribute_set(struct trace *trace, int64_t event_id) {
    return trace->attributes ? id_reader_get(trace->attributes->sets, trace, event_id) : 0;
}

/* NULL if the value is not text, or makes the set too large. */
static const char *keep_text(struct attribute_cache *cache, sqlite3_value *value) {
    const char *text =
        sqlite3_value_type(value) == SQLITE_TEXT ? (const char *)sqlite3_value_text(value) : NULL;
    if (!text)
        return NULL;
    cache->text_bytes += strlen(text);
    return cache->text_bytes <= TRACE_MAX_ATTRIBUTE_BYTES ? interner_keep(&cache->texts, text)
                                                          : NULL;
}

static bool read_value(struct attribute_cache *cache, sqlite3_value *value,
                       struct attribute *attribute) {
    switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER:
        attribute->kind = ATTRIBUTE_INTEGER;
        attribute->integer = sqlite3_value_int64(value);
        return true;
    case SQLITE_FLOAT:
        attribute->kind = ATTRIBUTE_REAL;
        attribute->real = sqlite3_value_double(value);
        return isfinite(attribute->real);
    default:
        attribute->kind = ATTRIBUTE_TEXT;
        attribute->text = keep_text(cache, value);
        return attribute->text != NULL;
    }
}

static bool keep_attribute(void *context, sqlite3_value **values) {
    struct trace *trace = context;
    struct attribute_cache *cache = trace->attributes;
    struct attribute attribute = {.name = keep_text(cache, values[1])};
    if (database_int(values[0]) != (int64_t)cache->attributes.count ||
        cache->attributes.count == TRACE_MAX_ATTRIBUTES || !attribute.name ||
        !read_value(cache, values[2], &attribute))
        return trace_damaged(trace, "attribute_set");
    array_push(&cache->attributes, attribute);
    return true;
}

static bool read_set(struct trace *trace, uint32_t set) {
    struct attribute_cache *cache = trace->attributes;
    cache->attributes.count = cache->text_bytes = 0;
    interner_free(&cache->texts);
    cache->texts = (struct interner){0};
    return trace_read_rows(trace, READ_ATTRIBUTES, "position, name, value",
                           "FROM attribute_set WHERE id = ?", (int64_t[MOST_ARGUMENTS]){set},
                           keep_attribute, trace) &&
           (cache->attributes.count > 0 || trace_damaged(trace, "attribute_set"));
}

const struct attribute *trace_attributes_of_set(struct trace *trace, uint32_t set, size_t *count) {
    struct attribute_cache *cache = trace->attributes;
    *count = 0;
    if (!cache || !set)
        return NULL;
    if (cache->set != set)
        cache->set = read_set(trace, set) ? set : 0;
    if (!cache->set)
        return NULL;
    *count = cache->attributes.count;
    return cache->attributes.items;
}

const struct attribute *trace_attributes(struct trace *trace, int64_t event_id, size_t *count) {
    return trace_attributes_of_set(trace, trace_attribute_set(trace, event_id), count);
}
