/* Copies records into a bounded queue, and hands them to the writing thread. */
#include "capture/inject/queue.h"

#include <stdlib.h>

enum {
    QUEUE_BYTES = 16 << 20, /* pages that are never reached cost nothing */
    WAKE_BYTES = 512 << 10,
    MAX_TEXT = 64 << 10,
};

/* The record's fields follow, then its texts. */
struct entry {
    int64_t time_ns;
    uint32_t kind, size;
    uint32_t text_size[2]; /* with the NUL; 0 for no text */
};

bool queue_open(struct queue *queue) {
    queue->filling = malloc(QUEUE_BYTES);
    queue->draining = malloc(QUEUE_BYTES);
    return queue->filling && queue->draining;
}

static void copy_in(unsigned char *to, const struct entry *entry,
                    const struct spool_record *record) {
    size_t field_bytes = spool_field_count(record->kind) * sizeof(int64_t);
    memcpy(to, entry, sizeof *entry);
    memcpy(to + sizeof *entry, record->fields, field_bytes);
    to += sizeof *entry + field_bytes;
    for (int i = 0; i < 2; i++) {
        if (!entry->text_size[i])
            continue;
        memcpy(to, record->text[i], entry->text_size[i] - 1);
        to += entry->text_size[i];
        to[-1] = '\0';
    }
}

enum queue_outcome queue_put(struct queue *queue, const struct spool_record *record,
                             bool may_wait) {
    struct entry entry = {record->time_ns, record->kind, sizeof entry, {0, 0}};
    entry.size += (uint32_t)(spool_field_count(record->kind) * sizeof(int64_t));
    for (int i = 0; i < 2; i++) {
        entry.text_size[i] = record->text[i] ? (uint32_t)strnlen(record->text[i], MAX_TEXT) + 1 : 0;
        entry.size += entry.text_size[i];
    }
    enum queue_outcome outcome = QUEUE_FULL;
    pthread_mutex_lock(&queue->lock);
    size_t size = queue->size + entry.size;
    if (size <= QUEUE_BYTES && !queue->is_stalled) {
        copy_in(queue->filling + queue->size, &entry, record);
        outcome = queue->size < WAKE_BYTES && size >= WAKE_BYTES ? QUEUE_FILLING_UP : QUEUE_TAKEN;
        queue->size = size;
    } else if (queue->is_stalled || !may_wait) {
        queue->is_stalled = true;
        spool_losses_add(&queue->dropped,
                         (struct spool_losses){1, record->time_ns, record->time_ns});
        outcome = QUEUE_DROPPED;
    }
    pthread_mutex_unlock(&queue->lock);
    return outcome;
}

/* Returns the entry's size. */
static size_t copy_out(const unsigned char *from, struct spool_record *record) {
    struct entry entry;
    memcpy(&entry, from, sizeof entry);
    record->kind = (enum spool_kind)entry.kind;
    record->time_ns = entry.time_ns;
    size_t field_bytes = spool_field_count(record->kind) * sizeof(int64_t);
    memcpy(record->fields, from + sizeof entry, field_bytes);
    const char *text = (const char *)from + sizeof entry + field_bytes;
    record->text[0] = entry.text_size[0] ? text : NULL;
    record->text[1] = entry.text_size[1] ? text + entry.text_size[0] : NULL;
    return entry.size;
}

struct spool_losses queue_drain(struct queue *queue,
                                void (*take)(const struct spool_record *record)) {
    pthread_mutex_lock(&queue->lock);
    unsigned char *full = queue->filling;
    size_t size = queue->size;
    struct spool_losses dropped = queue->dropped;
    queue->filling = queue->draining;
    queue->draining = full;
    queue->size = 0;
    queue->dropped = (struct spool_losses){0};
    queue->is_stalled = false;
    pthread_mutex_unlock(&queue->lock);

    struct spool_record record = {0};
    for (size_t offset = 0; offset < size;) {
        offset += copy_out(full + offset, &record);
        take(&record);
    }
    return dropped;
}
