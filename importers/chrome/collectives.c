/* PyTorch copies the arguments of the operator record_param_comms to its kernel. They count
 * elements and the job's ranks, which become bytes and ranks within the group. The root is
 * not among them. */
#include "importers/chrome/collectives.h"

#include "base/text.h"
#include "importers/common/messages.h"

#include <inttypes.h>
#include <string.h>

/* Where to find the elements of one rank's message. */
enum elements {
    ELEMENTS_NONE,
    ELEMENTS_IN,
    ELEMENTS_OUT,
    ELEMENTS_SHARE_OF_IN,
};

struct collective {
    const char *name, *operation;
    enum elements elements;
};

static const struct collective *collective_named(const char *name) {
    static const struct collective collectives[] = {
        {"allreduce", "ncclAllReduce", ELEMENTS_IN},
        {"allreduce_coalesced", "ncclAllReduce", ELEMENTS_IN},
        {"barrier", "ncclAllReduce", ELEMENTS_NONE},
        {"all_gather", "ncclAllGather", ELEMENTS_IN},
        {"allgather", "ncclAllGather", ELEMENTS_IN},
        {"_allgather_base", "ncclAllGather", ELEMENTS_IN},
        {"allgather_into_tensor_coalesced", "ncclAllGather", ELEMENTS_IN},
        {"all_gather_into_tensor_coalesced", "ncclAllGather", ELEMENTS_IN},
        {"reduce_scatter", "ncclReduceScatter", ELEMENTS_OUT},
        {"_reduce_scatter_base", "ncclReduceScatter", ELEMENTS_OUT},
        {"reduce_scatter_tensor_coalesced", "ncclReduceScatter", ELEMENTS_OUT},
        {"all_to_all", "ncclAlltoAll", ELEMENTS_SHARE_OF_IN},
        {"all_to_allv", "ncclAlltoAll", ELEMENTS_SHARE_OF_IN},
        {"broadcast", "ncclBroadcast", ELEMENTS_IN},
        {"reduce", "ncclReduce", ELEMENTS_IN},
        {"gather", "ncclGather", ELEMENTS_IN},
        {"scatter", "ncclScatter", ELEMENTS_OUT},
        {"send", "ncclSend", ELEMENTS_IN},
        {"recv", "ncclRecv", ELEMENTS_OUT},
    };
    for (size_t i = 0; name && i < COUNT_OF(collectives); i++)
        if (strcmp(name, collectives[i].name) == 0)
            return &collectives[i];
    return NULL;
}

static int64_t element_bytes(const char *type) {
    static const struct {
        const char *name;
        int64_t bytes;
    } types[] = {
        {"Float", 4},  {"BFloat16", 2},    {"Half", 2},         {"Double", 8},
        {"Long", 8},   {"Int", 4},         {"Short", 2},        {"Char", 1},
        {"Byte", 1},   {"Bool", 1},        {"UInt16", 2},       {"UInt32", 4},
        {"UInt64", 8}, {"ComplexHalf", 4}, {"ComplexFloat", 8}, {"ComplexDouble", 16},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (text_equal(type, types[i].name))
            return types[i].bytes;
    return type && text_starts_with(type, "Float8_") ? 1 : UNKNOWN;
}

/* An all-to-all that lists its blocks has no one size for them. */
static int64_t count_elements(const struct record *record, enum elements elements,
                              int64_t group_size) {
    const char *key = elements == ELEMENTS_OUT ? "Out msg nelems" : "In msg nelems";
    int64_t count = elements ? size_or_unknown(record_number(record, key)) : UNKNOWN;
    if (elements != ELEMENTS_SHARE_OF_IN || count == UNKNOWN)
        return count;
    const char *blocks = record_text(record, "In split size");
    bool is_even = (!blocks || text_equal(blocks, "[]")) && group_size > 0;
    return is_even && count % group_size == 0 ? count / group_size : UNKNOWN;
}

/* Members are listed as "[0, 8, 16]", and a long list breaks off with "...". NULL for none. */
static const char *members_of(const struct record *record) {
    const char *list = record_text(record, "Process Group Ranks");
    list = list && *list == '[' ? list + 1 : list;
    return leading_number(list) >= 0 ? list : NULL;
}

static int64_t place_among(const char *members, int64_t rank) {
    for (int64_t place = 0; leading_number(members) >= 0; place++) {
        if (leading_number(members) == rank)
            return place;
        members += strcspn(members, ",");
        members += strspn(members, ", ");
    }
    return UNKNOWN;
}

static bool is_of_the_world(const struct record *record) {
    return text_equal(record_text(record, "Process Group Description"), "default_pg");
}

static int64_t rank_in_group(const struct record *record, int64_t job_rank, int64_t group_size) {
    int64_t rank = is_of_the_world(record) ? job_rank : place_among(members_of(record), job_rank);
    return rank >= 0 && rank < group_size ? rank : UNKNOWN;
}

/* The groups that one split makes can share a name, so the first member is added. The caller frees
 * it. NULL if there is none. */
static char *group_name(const struct record *record) {
    const char *name = record_text(record, "Process Group Name"), *members = members_of(record);
    if (is_of_the_world(record))
        return xstrdup(WORLD_GROUP);
    if (!name || !*name || strlen(name) > TRACE_MAX_ATTRIBUTE_BYTES / 2)
        return NULL;
    return members ? xasprintf("%s@%" PRId64, name, leading_number(members)) : xstrdup(name);
}

uint32_t chrome_collective_attributes(struct chrome *chrome, const struct record *record) {
    const struct collective *collective = collective_named(record_text(record, "Collective name"));
    if (!collective || !strstr(record->name, "ccl")) /* AMD's library is RCCL */
        return 0;
    /* A merged file labels its pids, and its one rank is not that of all of them. */
    int64_t own_rank = leading_number(record->pid) != UNKNOWN ? chrome->rank : UNKNOWN;
    int64_t size = positive_or_unknown(record_number(record, "Group size"));
    char *group = group_name(record);
    struct message message = message_unknown();
    message.operation = collective->operation;
    message.bytes = checked_multiply(count_elements(record, collective->elements, size),
                                     element_bytes(record_text(record, "dtype")));
    message.group = group;
    message.group_size = size;
    message.group_rank = rank_in_group(record, own_rank, size);
    message.to = rank_in_group(record, record_number(record, "Dst Rank"), size);
    message.from = rank_in_group(record, record_number(record, "Src Rank"), size);
    uint32_t attributes = message_attributes(chrome->writer, &message);
    free(group);
    return attributes;
}
