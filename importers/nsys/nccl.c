/* A blob is a count, an entry for each payload, and then the payloads. */
#include "importers/nsys/nccl.h"

#include "base/text.h"
#include "importers/nsys/ids.h"

#include <string.h>

struct entry {
    uint64_t schema, size, offset; /* from the start of the blob */
};

static struct nccl_groups *groups_of(struct nsys_nccl *nccl, int64_t pid) {
    int64_t *place = map_put(&nccl->places, pid);
    if (!*place) {
        array_extend(&nccl->groups, nccl->groups.count + 1);
        *place = (int64_t)nccl->groups.count;
    }
    return &nccl->groups.items[*place - 1];
}

/* NCCL gives a range one payload. Returns its bytes, or UNKNOWN. */
static int64_t read_blob(struct nsys_nccl *nccl, int64_t pid, sqlite3_value *blob,
                         struct message *message) {
    *message = message_unknown();
    if (!blob || sqlite3_value_type(blob) != SQLITE_BLOB)
        return UNKNOWN;
    nccl->has_payloads = true;
    const char *bytes = sqlite3_value_blob(blob);
    size_t size = (size_t)sqlite3_value_bytes(blob);
    uint64_t count;
    struct entry first;
    if (size < sizeof count + sizeof first)
        return UNKNOWN;
    memcpy(&count, bytes, sizeof count);
    memcpy(&first, bytes + sizeof count, sizeof first);
    if (count == 0 || first.offset > size || first.size > size - first.offset)
        return UNKNOWN;
    return nccl_read_payload(groups_of(nccl, pid), nccl->nsys->writer, first.schema,
                             bytes + first.offset, first.size, message);
}

static void read_group(void *context, const struct sql_row *row) {
    enum {
        BLOB,
        THREAD,
        DOMAIN_ID
    };
    struct nsys_nccl *nccl = context;
    int64_t pid = nsys_pid(row->number[THREAD]);
    const char *domain =
        nsys_label(nccl->nsys, &nccl->nsys->domain_names, nsys_pair(pid, row->number[DOMAIN_ID]));
    struct message unused;
    if (text_equal(domain, NCCL_DOMAIN))
        read_blob(nccl, pid, row->values[BLOB], &unused);
}

void nsys_nccl_read_groups(struct nsys_nccl *nccl) {
    if (interner_find(&nccl->nsys->labels, NCCL_DOMAIN, strlen(NCCL_DOMAIN)))
        tables_read_where(&nccl->nsys->tables, "NVTX_EVENTS", "binaryData globalTid domainId",
                          "IS NOT NULL", read_group, nccl);
}

void nsys_nccl_describe(struct nsys_nccl *nccl, int64_t pid, sqlite3_value *blob,
                        struct new_event *event) {
    struct message message;
    nccl->has_ranges = true;
    event->value = read_blob(nccl, pid, blob, &message);
    if (event->value != UNKNOWN || message.group)
        event->attributes = message_cache_get(&nccl->attributes, nccl->nsys->writer, &message);
}

void nsys_nccl_finish(struct nsys_nccl *nccl) {
    if (nccl->has_ranges && !nccl->has_payloads)
        writer_note(nccl->nsys->writer, NOTE_INFO,
                    "NCCL's calls have no sizes, groups or peers; to get them, open the result of "
                    "`nsys export --type sqlite --include-blobs true`");
    array_for_each (groups, &nccl->groups)
        nccl_groups_free(groups);
    array_free(&nccl->groups);
    map_free(&nccl->places);
    message_cache_free(&nccl->attributes);
}
