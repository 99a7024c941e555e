#include "importers/spool/payloads.h"

#include "importers/spool/operations.h"

enum {
    MOST_WAITING = 1024
};

static struct spool_record *waiting_of(struct spool_source *source, int64_t tid) {
    array_for_each (record, &source->payloads)
        if (record->payload.tid == tid)
            return record;
    return NULL;
}

/* One is left waiting only where its range lay outside the windows, or was dropped. */
void spool_take_payload(struct spool *spool, const struct spool_item *item) {
    struct spool_source *source = spool->source;
    struct spool_record *waiting = waiting_of(source, item->record.payload.tid);
    if (source->payloads.count == MOST_WAITING && !waiting)
        source->payloads.count = 0;
    if (waiting)
        *waiting = item->record;
    else
        array_push(&source->payloads, item->record);
}

static struct attribute number_of(const struct spool_record *record) {
    int64_t word = record->payload.words[0];
    struct attribute number = {"payload", ATTRIBUTE_REAL};
    if (record->payload.kind == SPOOL_REAL)
        memcpy(&number.real, &word, sizeof word);
    else if (record->payload.kind == SPOOL_UNSIGNED && word < 0)
        number.real = (double)(uint64_t)word;
    else
        number = (struct attribute){"payload", ATTRIBUTE_INTEGER, .integer = word};
    return number;
}

static void apply_plain(struct spool *spool, const struct spool_record *record,
                        struct open_range *range) {
    struct attribute attributes[2];
    size_t count = 0;
    if (record->payload.kind >= SPOOL_INTEGER && record->payload.kind <= SPOOL_REAL)
        attributes[count++] = number_of(record);
    if (record->payload.category > 0)
        attributes[count++] =
            (struct attribute){"category", ATTRIBUTE_INTEGER, .integer = record->payload.category};
    if (count > 0)
        range->attributes = writer_attributes(spool->writer, attributes, count);
}

static void apply_nccl(struct spool *spool, const struct spool_record *record,
                       struct open_range *range) {
    if ((uint64_t)record->payload.size > sizeof record->payload.words)
        return;
    struct message message;
    int64_t bytes = nccl_read_payload(&spool->source->nccl_groups, spool->writer,
                                      (uint64_t)record->payload.schema, record->payload.words,
                                      (size_t)record->payload.size, &message);
    if (bytes == UNKNOWN && !message.group)
        return;
    range->bytes = bytes;
    range->message = intern(&spool->nccl_messages, &message, sizeof message, NULL);
}

void spool_apply_payload(struct spool *spool, const struct spool_record *record,
                         struct open_range *range) {
    struct spool_source *source = spool->source;
    struct spool_record *waiting = waiting_of(source, record->range.tid);
    if (!waiting)
        return;
    if (waiting->time_ns == record->time_ns && waiting->payload.kind == SPOOL_STRUCTURE)
        apply_nccl(spool, waiting, range);
    else if (waiting->time_ns == record->time_ns)
        apply_plain(spool, waiting, range);
    *waiting = source->payloads.items[--source->payloads.count];
}

/* A range without bytes makes or ends a communicator. */
void spool_add_nccl_range(struct spool *spool, const struct new_event *event, uint32_t message) {
    struct operation operation = {*event, .role = SPOOL_AS_OTHER};
    memcpy(&operation.message, interner_key(&spool->nccl_messages, message),
           sizeof operation.message);
    if (operation.message.to != UNKNOWN)
        operation.role = SPOOL_AS_SEND;
    else if (operation.message.from != UNKNOWN)
        operation.role = SPOOL_AS_RECEIVE;
    else if (event->value != UNKNOWN)
        operation.role = SPOOL_AS_COLLECTIVE;
    spool_add_operation(spool, &operation);
}
