#include "importers/spool/kept.h"

#include "importers/spool/gpu.h"
#include "importers/spool/ids.h"

static const struct kind_rule {
    enum kept_class class;
    bool has_duration; /* as its first field */
} rules[SPOOL_KIND_COUNT] = {
    [SPOOL_HEARTBEAT] = {KEPT_LEVEL},
    [SPOOL_THREAD_STATE] = {KEPT_LEVEL},
    [SPOOL_THREAD_TIME] = {KEPT_IN_WINDOWS},
    [SPOOL_SAMPLE] = {KEPT_IN_WINDOWS},
    [SPOOL_PUSH] = {KEPT_RANGE},
    [SPOOL_POP] = {KEPT_RANGE},
    [SPOOL_START] = {KEPT_RANGE},
    [SPOOL_STOP] = {KEPT_RANGE},
    [SPOOL_MARK] = {KEPT_RANGE},
    [SPOOL_CALL] = {KEPT_EVENT, true},
    [SPOOL_OPEN_CALL] = {KEPT_EVENT, true},
    [SPOOL_OVERHEAD] = {KEPT_EVENT, true},
    [SPOOL_KERNEL] = {KEPT_EVENT, true},
    [SPOOL_COPY] = {KEPT_EVENT, true},
    [SPOOL_MEMSET] = {KEPT_EVENT, true},
    [SPOOL_GRAPH] = {KEPT_EVENT, true},
    [SPOOL_PAGE_FAULT] = {KEPT_EVENT, true},
    [SPOOL_CUDA_EVENT] = {KEPT_EVENT},
    [SPOOL_ALLOCATION] = {KEPT_ALLOCATION},
    [SPOOL_CODE] = {KEPT_IN_WINDOWS, true},
    [SPOOL_MPI_CALL] = {KEPT_MPI, true},
    [SPOOL_MPI_OPEN_CALL] = {KEPT_IN_WINDOWS, true},
    [SPOOL_MPI_REQUEST] = {KEPT_MPI},
    [SPOOL_PAYLOAD] = {KEPT_PAYLOAD},
    [SPOOL_NAMING_CALL] = {KEPT_EVENT, true},
    [SPOOL_SENSOR] = {KEPT_IN_WINDOWS, true},
};

_Static_assert(
    SPOOL_KIND_COUNT == SPOOL_SENSOR + 1,
    "a new kind that keeps coming needs a rule above, or a live view grows with the job");

static enum kept_class class_of(struct kept_records *kept, const struct spool_record *record) {
    bool is_call = record->kind == SPOOL_CALL || record->kind == SPOOL_NAMING_CALL;
    if (!is_call || record->call.duration_ns < SLOW_CALL_NS || kept->slow_calls == MAX_SLOW_CALLS)
        return rules[record->kind].class;
    kept->slow_calls++;
    return KEPT_ALWAYS;
}

void kept_add(struct kept_records *kept, const struct spool_item *item) {
    const struct spool_record *record = &item->record;
    int64_t duration_ns = rules[record->kind].has_duration ? record->fields[0] : 0;
    array_push(&kept->list,
               (struct kept_record){
                   .time_ns = record->time_ns,
                   .end_ns = max_i64(record->time_ns, spool_end_of(record->time_ns, duration_ns)),
                   .amount = record->kind == SPOOL_ALLOCATION ? record->allocation.bytes : 1,
                   .offset = kept->bytes.size,
                   .kind = record->kind,
                   .class = class_of(kept, record),
               });
    pack_int(&kept->bytes, item->text_id[0]);
    pack_int(&kept->bytes, item->text_id[1]);
    for (size_t i = 0, count = spool_field_count(record->kind); i < count; i++)
        pack_int(&kept->bytes, record->fields[i]);
}

void kept_unpack(const struct kept_records *kept, const struct kept_record *record,
                 struct spool_item *item) {
    struct unpacker from =
        unpacker_of(kept->bytes.data + record->offset, kept->bytes.size - record->offset);
    *item = (struct spool_item){.record = {record->kind, record->time_ns}};
    item->text_id[0] = (uint32_t)unpack_int(&from);
    item->text_id[1] = (uint32_t)unpack_int(&from);
    for (size_t i = 0, count = spool_field_count(item->record.kind); i < count; i++)
        item->record.fields[i] = unpack_int(&from);
    if (record->kind == SPOOL_ALLOCATION)
        item->record.allocation.bytes = record->amount;
}

void kept_compact(struct kept_records *kept) {
    size_t count = 0, size = 0;
    array_for_each (record, &kept->list) {
        if (record->class == KEPT_NO_LONGER)
            continue;
        size_t end = record == array_last(&kept->list) ? kept->bytes.size : record[1].offset;
        size_t length = end - record->offset;
        memmove(kept->bytes.data + size, kept->bytes.data + record->offset, length);
        record->offset = size;
        kept->list.items[count++] = *record;
        size += length;
    }
    kept->list.count = count;
    buffer_truncate(&kept->bytes, size);
    /* Each of a job's files is the one being read at some time, and must not keep that room. */
    if (kept->list.capacity > 4 * count + 1024) {
        kept->list.capacity = count + 1;
        kept->list.items = xrealloc(kept->list.items, count + 1, sizeof *kept->list.items);
        kept->bytes.capacity = size + 1;
        kept->bytes.data = xrealloc(kept->bytes.data, size + 1, 1);
    }
}

void kept_free(struct kept_records *kept) {
    array_free(&kept->list);
    buffer_free(&kept->bytes);
}
