#include "capture/inject/tally.h"

#include <stdlib.h>

enum {
    SLOTS = 1 << 14
};

struct tally_slot {
    struct spool_record *sum; /* NULL while it is free. Its text follows it */
    size_t window;
};

static size_t key_bytes(const struct spool_record *record) {
    return (spool_field_count(record->kind) - 1) * sizeof *record->fields;
}

static const char *text_of(const struct spool_record *record) {
    return record->text[0] ? record->text[0] : "";
}

static bool is_alike(const struct spool_record *a, const struct spool_record *b) {
    return a->kind == b->kind && memcmp(a->fields + 1, b->fields + 1, key_bytes(a)) == 0 &&
           strcmp(text_of(a), text_of(b)) == 0;
}

static struct tally_slot *slot_for(const struct tally *tally, const struct spool_record *record,
                                   size_t window) {
    size_t index = (spool_checksum(record->fields + 1, key_bytes(record)) ^
                    spool_checksum(text_of(record), strlen(text_of(record)))) %
                   SLOTS;
    while (tally->slots[index].sum &&
           (tally->slots[index].window != window || !is_alike(tally->slots[index].sum, record)))
        index = (index + 1) % SLOTS;
    return &tally->slots[index];
}

void tally_add(struct tally *tally, const struct spool_windows *windows,
               const struct spool_record *record, struct spool_output *output) {
    if (spool_windows_are_past(windows, record->time_ns))
        return;
    if (!tally->slots && !(tally->slots = calloc(SLOTS, sizeof *tally->slots))) {
        spool_output_put(output, record);
        return;
    }
    if (tally->count == SLOTS / 2)
        tally_write(tally, output);
    size_t window = spool_windows_find(windows, record->time_ns);
    struct tally_slot *slot = slot_for(tally, record, window);
    if (slot->sum) {
        slot->sum->fields[0] += record->fields[0];
        return;
    }
    *slot = (struct tally_slot){spool_record_copy(record), window};
    if (slot->sum)
        tally->count++;
    else
        spool_output_put(output, record);
}

void tally_write(struct tally *tally, struct spool_output *output) {
    for (struct tally_slot *slot = tally->slots; tally->count > 0; slot++) {
        if (!slot->sum)
            continue;
        spool_output_put(output, slot->sum);
        free(slot->sum);
        slot->sum = NULL;
        tally->count--;
    }
}
