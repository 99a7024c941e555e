/* The ranges of an Nsight Systems export: NVTX, OpenACC and library calls. */
#include "importers/nsys/ranges.h"

#include "base/text.h"
#include "importers/nsys/ids.h"
#include "importers/nsys/nccl.h"

#include <string.h>

enum nvtx_row_type {
    NVTX_MARK = 34,
    NVTX_THREAD_NAME = 39,
    NVTX_PUSH_POP = 59,
    NVTX_START_END = 60,
    NVTXT_MARK = 65, /* these three come from text files merged into the report */
    NVTXT_PUSH_POP = 70,
    NVTXT_START_END = 71,
    NVTX_DOMAIN_NAME = 75,
};

enum {
    NVTX_TYPE,
    NVTX_THREAD,
    NVTX_DOMAIN,
    NVTX_TEXT,
    NVTX_TEXT_ID,
    NVTX_START,
    NVTX_END,
    NVTX_CATEGORY,
    NVTX_JSON_ID,
    NVTX_FIRST_PAYLOAD,
    NVTX_BLOB = NVTX_FIRST_PAYLOAD + 7
};
#define NVTX_PAYLOAD_COLUMNS                                                                       \
    "category jsonTextId jsonText uint64Value int64Value uint32Value int32Value doubleValue "      \
    "floatValue binaryData"
#define NVTX_COLUMNS "eventType globalTid domainId text textId"

static const char *nvtx_text(struct nsys *nsys, const struct sql_row *row) {
    const char *text = tables_string(&nsys->tables, row->number[NVTX_TEXT_ID]);
    return text ? text : sql_row_text(row, NVTX_TEXT);
}

static void read_nvtx_name(void *context, const struct sql_row *row) {
    static const char rank_prefix[] = "MPI Rank ";
    struct nsys *nsys = context;
    const int64_t *number = row->number;
    int64_t pid = nsys_pid(number[NVTX_THREAD]);
    if (number[NVTX_TYPE] == NVTX_DOMAIN_NAME)
        nsys_set_label(nsys, &nsys->domain_names, nsys_pair(pid, number[NVTX_DOMAIN]),
                       nvtx_text(nsys, row));
    if (number[NVTX_TYPE] != NVTX_THREAD_NAME)
        return;
    const char *name = nvtx_text(nsys, row);
    nsys_set_label(nsys, &nsys->thread_names, nsys_thread_key(number[NVTX_THREAD]), name);
    if (name && text_starts_with(name, rank_prefix) && !map_find(&nsys->ranks, pid))
        *map_put(&nsys->ranks, pid) =
            size_or_unknown(strtoll(name + strlen(rank_prefix), NULL, 10));
}

void nsys_read_nvtx_names(struct nsys *nsys) {
    char *condition = xasprintf("IN (%d, %d)", NVTX_THREAD_NAME, NVTX_DOMAIN_NAME);
    tables_read_where(&nsys->tables, "NVTX_EVENTS", NVTX_COLUMNS, condition, read_nvtx_name, nsys);
    free(condition);
}

struct ranges {
    struct nsys *nsys;
    struct id_cache types;
    struct buffer key;
    struct nsys_nccl nccl;
    int64_t left_open;
};

static uint32_t nvtx_type(struct ranges *ranges, const struct sql_row *row, enum event_kind kind,
                          enum event_style style, const char *domain) {
    const char *text = nvtx_text(ranges->nsys, row);
    int64_t text_id = row->number[NVTX_TEXT_ID];
    if (!text)
        text = text_id > 0 ? tables_name(&ranges->nsys->tables, text_id) : "";
    int64_t head[] = {kind << 8 | style, (intptr_t)domain};
    buffer_truncate(&ranges->key, 0);
    buffer_add(&ranges->key, head, sizeof head);
    buffer_add_text(&ranges->key, text);
    uint32_t *id = id_cache_slot(&ranges->types, ranges->key.data, ranges->key.size);
    if (!*id) {
        struct event_type type = event_type_of(kind, text);
        type.style = style;
        type.domain = domain;
        *id = writer_type(ranges->nsys->writer, &type);
    }
    return *id;
}

/* False for NULL. */
static bool read_payload(const struct sql_row *row, int column, struct attribute *payload) {
    int type = row->values ? sqlite3_value_type(row->values[column]) : SQLITE_NULL;
    if (type == SQLITE_FLOAT)
        *payload = (struct attribute){"payload", ATTRIBUTE_REAL,
                                      .real = sqlite3_value_double(row->values[column])};
    else if (type == SQLITE_TEXT && sql_row_text(row, column))
        *payload = (struct attribute){"payload", ATTRIBUTE_TEXT, .text = sql_row_text(row, column)};
    else if (row->number[column] != UNKNOWN)
        *payload = (struct attribute){"payload", ATTRIBUTE_INTEGER, .integer = row->number[column]};
    return payload->name != NULL;
}

static uint32_t nvtx_attributes(struct nsys *nsys, const struct sql_row *row) {
    struct attribute attributes[2] = {0};
    const char *json = row->number[NVTX_JSON_ID] == UNKNOWN
                           ? NULL
                           : tables_string(&nsys->tables, row->number[NVTX_JSON_ID]);
    if (json)
        attributes[0] = (struct attribute){"payload", ATTRIBUTE_TEXT, .text = json};
    size_t count = json != NULL;
    for (int column = NVTX_FIRST_PAYLOAD; !count && column < NVTX_BLOB; column++)
        count = read_payload(row, column, &attributes[0]);
    if (count && attributes[0].kind == ATTRIBUTE_TEXT &&
        strlen(attributes[0].text) > TRACE_MAX_ATTRIBUTE_BYTES / 2)
        attributes[0].text = "[too long to keep]";
    if (row->number[NVTX_CATEGORY] > 0)
        attributes[count++] = (struct attribute){"category", ATTRIBUTE_INTEGER,
                                                 .integer = row->number[NVTX_CATEGORY]};
    return writer_attributes(nsys->writer, attributes, count);
}

static void read_nvtx(void *context, const struct sql_row *row) {
    struct ranges *ranges = context;
    struct nsys *nsys = ranges->nsys;
    const int64_t *number = row->number;
    int64_t type = number[NVTX_TYPE];
    bool is_mark = type == NVTX_MARK || type == NVTXT_MARK;
    bool is_nested = type == NVTX_PUSH_POP || type == NVTXT_PUSH_POP;
    if (!is_mark && !is_nested && type != NVTX_START_END && type != NVTXT_START_END)
        return;
    const char *domain = nsys_label(nsys, &nsys->domain_names,
                                    nsys_pair(nsys_pid(number[NVTX_THREAD]), number[NVTX_DOMAIN]));
    enum event_style style = is_nested ? RANGE_PUSH_POP : RANGE_START_END;
    if (text_equal(domain, "MPI")) /* how exports held MPI before it had tables */
        style = RANGE_MPI;
    enum lane_kind lane = is_mark || style == RANGE_PUSH_POP ? LANE_RANGES : LANE_SPANS;
    struct new_event event = {
        .lane = nsys_host_lane(nsys, lane, number[NVTX_THREAD], domain),
        .type = is_mark ? nvtx_type(ranges, row, EVENT_MARK, STYLE_NONE, domain)
                        : nvtx_type(ranges, row, EVENT_RANGE, style, domain),
        .start_ns = number[NVTX_START],
        .end_ns = is_mark ? number[NVTX_START] : number[NVTX_END],
        .value = UNKNOWN,
        .attributes = nvtx_attributes(nsys, row),
    };
    if (text_equal(domain, NCCL_DOMAIN))
        nsys_nccl_describe(&ranges->nccl, nsys_pid(number[NVTX_THREAD]),
                           row->values ? row->values[NVTX_BLOB] : NULL, &event);
    if (event.end_ns == UNKNOWN && event.start_ns != UNKNOWN) {
        event.end_ns = max_i64(event.start_ns, nsys_last_moment(nsys));
        ranges->left_open++;
    }
    tables_event(&nsys->tables, &event);
}

static void read_nvtx_ranges(struct nsys *nsys) {
    struct ranges ranges = {.nsys = nsys, .nccl = {nsys}};
    nsys_nccl_read_groups(&ranges.nccl);
    tables_read(&nsys->tables, "NVTX_EVENTS", NVTX_COLUMNS " start end " NVTX_PAYLOAD_COLUMNS,
                read_nvtx, &ranges);
    if (ranges.left_open > 0)
        writer_note(nsys->writer, NOTE_INFO,
                    "NVTX ranges that were never closed, and end with the run: %lld",
                    (long long)ranges.left_open);
    nsys_nccl_finish(&ranges.nccl);
    id_cache_free(&ranges.types);
    buffer_free(&ranges.key);
}

enum {
    START,
    END,
    THREAD,
    NAME,
    BYTES
};

struct library {
    struct nsys *nsys;
    const char *name;
};

static void read_library_call(void *context, const struct sql_row *row) {
    const struct library *library = context;
    struct nsys *nsys = library->nsys;
    const int64_t *number = row->number;
    struct new_event event = {
        .lane = nsys_host_lane(nsys, LANE_SPANS, number[THREAD], library->name),
        .type = nsys_named_type(nsys, EVENT_RANGE, RANGE_OPERATOR, number[NAME]),
        .start_ns = number[START],
        .end_ns = first_known(number[END], nsys_last_moment(nsys)),
        .value = UNKNOWN,
    };
    tables_event(&nsys->tables, &event);
}

static void read_library(struct nsys *nsys, const char *table, const char *name) {
    tables_read(&nsys->tables, table, "start end globalTid textId|nameId", read_library_call,
                &(struct library){nsys, name});
}

static void read_openacc(void *context, const struct sql_row *row) {
    enum {
        KIND = BYTES + 1,
        FILE_NAME,
        LINE
    };
    struct nsys *nsys = context;
    const int64_t *number = row->number;
    int64_t key[] = {EVENT_RANGE, number[NAME], number[KIND], number[FILE_NAME], number[LINE]};
    uint32_t *id = id_cache_slot(&nsys->types, key, sizeof key);
    if (!*id) {
        const char *name = tables_string(&nsys->tables, number[NAME]);
        char *location =
            cupti_location(tables_string(&nsys->tables, number[FILE_NAME]), number[LINE]);
        struct event_type type =
            event_type_of(EVENT_RANGE, name ? name : cupti_openacc_name(number[KIND]));
        type.style = cupti_openacc_style(number[KIND]);
        type.location = location;
        *id = writer_type(nsys->writer, &type);
        free(location);
    }
    uint32_t lane = nsys_host_lane(nsys, LANE_RANGES, number[THREAD], "OpenACC");
    tables_event(&nsys->tables, &(struct new_event){lane, *id, number[START], number[END], 0,
                                                    size_or_unknown(number[BYTES])});
}

void nsys_read_ranges(struct nsys *nsys) {
    static const char *const openacc_tables[] = {
        CUPTI_TABLE("OPENACC_OTHER"), CUPTI_TABLE("OPENACC_DATA"), CUPTI_TABLE("OPENACC_LAUNCH")};
    for (size_t i = 0; i < COUNT_OF(openacc_tables); i++)
        tables_read(&nsys->tables, openacc_tables[i],
                    "start end globalTid nameId bytes eventKind srcFile lineNo", read_openacc,
                    nsys);
    read_library(nsys, "CUBLAS_EVENTS", "cuBLAS");
    read_library(nsys, "CUDNN_EVENTS", "cuDNN");
    read_nvtx_ranges(nsys);
}
