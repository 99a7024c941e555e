#include "capture/inject/held_ranges.h"

#include "importers/common/nccl_schemas.h"

#include <stdio.h>
#include <stdlib.h>

static void write_with_payload(struct spool_output *output, const struct spool_record *record,
                               const struct spool_record *payload) {
    if (payload)
        spool_output_put(output, payload);
    spool_output_put(output, record);
}

static void forget(struct held_range *range) {
    free(range->start);
    free(range->payload);
}

void held_ranges_write(struct held_ranges *held, struct spool_output *output) {
    for (size_t i = 0; i < held->count; i++) {
        write_with_payload(output, held->items[i].start, held->items[i].payload);
        forget(&held->items[i]);
    }
    held->count = 0;
}

static bool hold(struct held_ranges *held, const struct spool_record *start,
                 const struct spool_record *payload) {
    struct held_range range = {spool_record_copy(start),
                               payload ? spool_record_copy(payload) : NULL};
    bool is_held = held->count < MOST_HELD_RANGES && range.start && (range.payload || !payload);
    if (is_held)
        held->items[held->count++] = range;
    else
        forget(&range);
    return is_held;
}

static bool is_end_of(const struct spool_record *end, const struct spool_record *start) {
    if (start->range.key != end->range.key ||
        (start->kind == SPOOL_START) != (end->kind == SPOOL_STOP))
        return false;
    if (end->kind == SPOOL_STOP)
        return true;
    if (start->range.tid != end->range.tid)
        return false;
    if (start->range.style != SPOOL_NVTX || end->range.style != SPOOL_NVTX)
        return start->range.style != SPOOL_NVTX && end->range.style != SPOOL_NVTX;
    const char *first = start->text[1], *second = end->text[1]; /* their domains */
    return first && second ? strcmp(first, second) == 0 : first == second;
}

static struct held_range *find_start(struct held_ranges *held, const struct spool_record *end) {
    for (size_t i = held->count; i-- > 0;)
        if (is_end_of(end, held->items[i].start))
            return &held->items[i];
    return NULL;
}

static bool is_nccl(const struct spool_record *payload) {
    return payload && payload->payload.kind == SPOOL_STRUCTURE;
}

/* Later operations take their group's size and their own rank from it. */
static bool tells_of_communicator(const struct spool_record *payload) {
    return is_nccl(payload) && !nccl_operation_bytes((uint64_t)payload->payload.schema);
}

/* Without the communicator's hash an operation has no group, and gets no number. */
static void count_operation(const struct spool_record *payload, const struct spool_windows *windows,
                            struct tally *tally, struct spool_output *output) {
    uint64_t schema = (uint64_t)payload->payload.schema;
    const int64_t *words = payload->payload.words;
    if ((size_t)payload->payload.size != nccl_operation_bytes(schema) + NCCL_HASH_BYTES ||
        !words[0])
        return;
    char group[2 * NCCL_HASH_BYTES + 1];
    (void)snprintf(group, sizeof group, NCCL_GROUP_FORMAT, (uint64_t)words[0]);
    struct spool_record sum = {SPOOL_TALLY,
                               payload->time_ns,
                               {group},
                               .tally = {1, SPOOL_AS_COLLECTIVE, -1, -1, -1, -1, true}};
    int32_t peer = 0;
    memcpy(&peer, &words[2], sizeof peer);
    if (schema == NCCL_SEND && peer >= 0) {
        sum.tally.role = SPOOL_AS_SEND;
        sum.tally.to = peer;
    } else if (schema == NCCL_RECEIVE && peer >= 0) {
        sum.tally.role = SPOOL_AS_RECEIVE;
        sum.tally.from = peer;
    }
    tally_add(tally, windows, &sum, output);
}

/* One that finds no room is written, and the importer applies it if its range follows. */
static void keep_payload(struct held_ranges *held, const struct spool_record *record,
                         struct spool_output *output) {
    struct spool_record *vacant = NULL;
    for (size_t i = 0; i < PAYLOAD_SLOTS && !vacant; i++)
        if (!held->payloads[i].kind)
            vacant = &held->payloads[i];
    if (vacant)
        *vacant = *record;
    else
        spool_output_put(output, record);
    held->payload_count += vacant != NULL;
}

/* The range's payload, copied to `room`; or NULL. */
static const struct spool_record *take_payload(struct held_ranges *held,
                                               const struct spool_record *range,
                                               struct spool_record *room) {
    for (size_t i = 0; i < PAYLOAD_SLOTS && held->payload_count > 0; i++) {
        if (!held->payloads[i].kind || held->payloads[i].payload.tid != range->range.tid)
            continue;
        *room = held->payloads[i];
        held->payloads[i].kind = 0;
        held->payload_count--;
        if (room->time_ns == range->time_ns)
            return room;
    }
    return NULL;
}

void held_ranges_take(struct held_ranges *held, const struct spool_record *record,
                      const struct spool_windows *windows, struct tally *tally,
                      struct spool_output *output) {
    if (record->kind == SPOOL_PAYLOAD) {
        keep_payload(held, record, output);
        return;
    }
    struct spool_record room;
    const struct spool_record *payload = take_payload(held, record, &room);
    bool is_end = record->kind == SPOOL_POP || record->kind == SPOOL_STOP;
    struct held_range *range = is_end ? find_start(held, record) : NULL;
    if (is_end && !range) {
        write_with_payload(output, record, payload);
    } else if (tells_of_communicator(payload) ||
               spool_windows_touch(windows, (range ? range->start : record)->time_ns,
                                   record->time_ns) ||
               (!is_end && record->kind != SPOOL_MARK && !hold(held, record, payload))) {
        held_ranges_write(held, output); /* a range must follow those that enclose it */
        write_with_payload(output, record, payload);
    } else if (range) {
        if (is_nccl(range->payload))
            count_operation(range->payload, windows, tally, output);
        forget(range);
        memmove(range, range + 1, (size_t)(held->items + --held->count - range) * sizeof *range);
    }
}
