/* Reads the record tables into their structs, checking each value. */
#include "trace/read/records.h"

#include <string.h>

enum {
    NAMES_A_BLOCK = 128
};

struct record_job {
    struct trace *trace;
    const struct record_table *table;
    struct records *out;
    int64_t next_id;
    struct interner *own_texts; /* NULL to keep them with the trace's */
};

/* The id in `texts`; 0 for NULL. */
static uint32_t keep_text(struct interner *texts, sqlite3_value *value) {
    const char *text = (const char *)sqlite3_value_text(value);
    if (!text)
        return 0;
    return intern(texts, text, strnlen(text, TRACE_MAX_NAME_BYTES), NULL);
}

/* Into the last block. */
static bool keep_name(void *context, sqlite3_value **values) {
    struct trace *trace = context;
    size_t place = (size_t)((uint64_t)database_int(values[0]) % NAMES_A_BLOCK);
    trace->name_texts.items[trace->name_texts.count - NAMES_A_BLOCK + place] =
        keep_text(&trace->texts, values[1]);
    return true;
}

static uint32_t text_of_name(struct trace *trace, int64_t id) {
    if (id <= 0 || id >= INT32_MAX)
        return 0;
    int64_t first = id - id % NAMES_A_BLOCK;
    if (!map_find(&trace->name_blocks, first)) {
        size_t start = trace->name_texts.count;
        *map_put(&trace->name_blocks, first) = (int64_t)start;
        array_extend(&trace->name_texts, start + NAMES_A_BLOCK);
        trace_read_rows(trace, READ_NAMES, "id, text", "FROM name WHERE id >= ? AND id < ?",
                        (int64_t[MOST_ARGUMENTS]){first, first + NAMES_A_BLOCK}, keep_name, trace);
    }
    return trace->name_texts.items[*map_put(&trace->name_blocks, first) + id - first];
}

const char *records_name(struct trace *trace, int64_t id) {
    uint32_t text = text_of_name(trace, id);
    return text ? interner_key(&trace->texts, text) : NULL;
}

struct lone_name {
    struct interner *texts;
    uint32_t text;
};

static bool keep_lone_name(void *context, sqlite3_value **values) {
    struct lone_name *name = context;
    name->text = keep_text(name->texts, values[0]);
    return true;
}

/* Reads it without the rest of its block. */
static uint32_t text_of_lone_name(struct trace *trace, int64_t id, struct interner *texts) {
    struct lone_name name = {texts, 0};
    trace_read_rows(trace, READ_NAME, "text", "FROM name WHERE id = ?",
                    (int64_t[MOST_ARGUMENTS]){id}, keep_lone_name, &name);
    return name.text;
}

static bool read_text(const struct record_job *job, enum field_kind kind, sqlite3_value *value,
                      const char **member) {
    if (sqlite3_value_type(value) == SQLITE_NULL)
        return true;
    struct interner *texts = job->own_texts ? job->own_texts : &job->trace->texts;
    uint32_t text = kind == FIELD_TEXT ? keep_text(texts, value)
                    : job->own_texts   ? text_of_lone_name(job->trace, database_int(value), texts)
                                       : text_of_name(job->trace, database_int(value));
    *member = text ? interner_key(texts, text) : NULL;
    return text != 0;
}

static bool read_field(const struct record_job *job, const struct field *field,
                       sqlite3_value *value, void *member) {
    if (field->kind == FIELD_TEXT || field->kind == FIELD_NAME)
        return read_text(job, field->kind, value, member);
    if (field->kind == FIELD_REAL) {
        *(double *)member = sqlite3_value_double(value);
        return true;
    }
    int64_t number = database_int(value);
    if (field->kind == FIELD_FLAG) {
        *(bool *)member = number == 1;
        return true;
    }
    if (field->kind == FIELD_INT || field->kind == FIELD_TIME) {
        *(int64_t *)member = number;
        return field->kind == FIELD_INT || number == UNKNOWN ||
               (number > -TRACE_MAX_TIME && number < TRACE_MAX_TIME);
    }
    number = field->kind == FIELD_ID && number == UNKNOWN ? 0 : number;
    *(uint32_t *)member = (uint32_t)number;
    return number >= 0 && number < (field->kind == FIELD_ID ? UINT32_MAX : field->limit);
}

static bool read_record(void *context, sqlite3_value **values) {
    struct record_job *job = context;
    const struct record_table *table = job->table;
    struct records *out = job->out;
    if (database_int(values[0]) != job->next_id++)
        return trace_damaged(job->trace, table->name);
    out->items = array_zero_extend(out->items, &out->count, &out->capacity, out->count + 1,
                                   table->record_size);
    char *record = (char *)out->items + (out->count - 1) * table->record_size;
    for (size_t i = 0; i < table->field_count; i++) {
        const struct field *field = &table->fields[i];
        if (!read_field(job, field, values[i + 1], record + field->offset)) {
            out->count--;
            return trace_damaged(job->trace, table->name);
        }
    }
    return true;
}

static bool read_records(struct record_job *job, enum statement which, int64_t most) {
    const int64_t arguments[MOST_ARGUMENTS] = {job->next_id, job->next_id + most};
    if (which < STATEMENT_COUNT && job->trace->statements[which])
        return trace_read_rows(job->trace, which, NULL, NULL, arguments, read_record, job);
    struct buffer columns = {0};
    buffer_add_text(&columns, "id");
    schema_list_columns(job->table, &columns);
    char *rest = xasprintf("FROM %s WHERE id >= ? AND id < ?", job->table->name);
    bool ok = trace_read_rows(job->trace, which, columns.data, rest, arguments, read_record, job);
    free(rest);
    buffer_free(&columns);
    return ok;
}

bool records_read(struct trace *trace, const struct record_table *table, int64_t first,
                  int64_t most, struct records *out) {
    struct record_job job = {trace, table, out, first};
    return !schema_has_table(&trace->schema, table->name) ||
           read_records(&job, table == &type_table ? READ_TYPES : STATEMENT_COUNT, most);
}

bool records_read_lone_type(struct trace *trace, uint32_t id, struct records *out,
                            struct interner *texts) {
    return read_records(&(struct record_job){trace, &type_table, out, id, texts}, READ_TYPES, 1);
}

const struct metric *trace_metrics(struct trace *trace, size_t *count) {
    if (!trace->has_read_metrics) {
        trace->has_read_metrics = true;
        records_read(trace, &metric_table, 1, INT32_MAX, &trace->metrics);
        const struct metric *metrics = trace->metrics.items;
        for (size_t i = 0; i < trace->metrics.count; i++)
            if (!metrics[i].name || !metrics[i].type || metrics[i].type > trace->counts.types)
                trace_damaged(trace, "metric");
    }
    *count = trace->error.message ? 0 : trace->metrics.count;
    return trace->metrics.items;
}
