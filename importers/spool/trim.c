/* Records that make one event, such as a push, its payload and its pop, stay or go together. They
 * are paired as ranges.c, payloads.c and mpi.c pair them.
 *
 * Ranks are matched by the order of their operations, so old ones must still be counted. Of like
 * operations the first stays, and its `amount` counts the rest. */
#include "importers/spool/trim.h"

#include "base/map.h"
#include "importers/common/checked.h"
#include "importers/common/id_cache.h"

enum {
    MOST_FOLDS = 1 << 14, /* a program may give each message a tag of its own */
    KEY_WORDS = 4 + SPOOL_PAYLOAD_WORDS,
};

/* The records of one event so far. Any may be NULL. */
struct unit {
    struct kept_record *opener, *payload;
    int64_t level; /* of a pushed range */
};

struct unit_stack {
    ARRAY(struct unit) units;
};

struct trim {
    struct kept_records *kept;
    const struct trim_stretch *stretch;
    struct map levels;   /* from a thread to the place of its last state, plus 1 */
    struct map payloads; /* from a tid to the place of its waiting payload, plus 1 */
    struct map requests; /* from an open request's id to the place of its first record, plus 1 */
    struct map started, started_payloads; /* the same, from a start/end range's id */
    struct id_cache stack_numbers;
    ARRAY(struct unit_stack) stacks;
    struct id_cache folds; /* from a key to the place of the record that counts them, plus 1 */
};

bool trim_needs(const struct trim_stretch *stretch, int64_t start_ns, int64_t end_ns) {
    return end_ns >= stretch->from_ns &&
           (end_ns > stretch->to_ns || spool_windows_touch(stretch->windows, start_ns, end_ns));
}

static void drop(struct kept_record *record) {
    if (record)
        record->class = KEPT_NO_LONGER;
}

static int64_t place_of(const struct trim *trim, const struct kept_record *record) {
    return record - trim->kept->list.items + 1;
}

static struct kept_record *record_at(const struct trim *trim, const int64_t *place) {
    return place && *place ? &trim->kept->list.items[*place - 1] : NULL;
}

static struct spool_item unpacked(const struct trim *trim, const struct kept_record *record) {
    struct spool_item item;
    kept_unpack(trim->kept, record, &item);
    return item;
}

/* Adds the record's amount to the first with that key. False if it is the first, and must stay. */
static bool fold(struct trim *trim, const int64_t key[KEY_WORDS], struct kept_record *record) {
    if (trim->folds.ids.count > MOST_FOLDS &&
        !interner_find(&trim->folds.keys, key, KEY_WORDS * sizeof *key)) {
        trim->kept->has_lost_count = true;
        return record->kind != SPOOL_ALLOCATION;
    }
    uint32_t *place = id_cache_slot(&trim->folds, key, KEY_WORDS * sizeof *key);
    if (!*place) {
        *place = (uint32_t)place_of(trim, record);
        return false;
    }
    int64_t *amount = &trim->kept->list.items[*place - 1].amount;
    *amount = checked_add(*amount, record->amount);
    return true;
}

/* Operations are counted up to each window that is still shown. */
static int64_t gap_of(const struct trim *trim, int64_t start_ns, int64_t end_ns) {
    return end_ns < trim->stretch->from_ns
               ? -1
               : (int64_t)spool_windows_find(trim->stretch->windows, start_ns);
}

static void trim_level(struct trim *trim, struct kept_record *record) {
    struct spool_record state = unpacked(trim, record).record;
    int64_t thread = record->kind == SPOOL_HEARTBEAT
                         ? -1
                         : (int64_t)((uint64_t)state.state.pid << 32 | (uint32_t)state.state.tid);
    int64_t *place = map_put(&trim->levels, thread);
    struct kept_record *last = record_at(trim, place);
    if (last && !trim_needs(trim->stretch, last->time_ns, record->time_ns))
        drop(last);
    *place = place_of(trim, record);
}

static void trim_allocation(struct trim *trim, struct kept_record *record) {
    if (record->time_ns >= trim->stretch->from_ns)
        return;
    struct spool_record change = unpacked(trim, record).record;
    int64_t key[KEY_WORDS] = {SPOOL_ALLOCATION, change.allocation.memory, change.allocation.device};
    if (fold(trim, key, record))
        drop(record);
}

static void await_range(struct trim *trim, struct kept_record *record) {
    int64_t *place = map_put(&trim->payloads, unpacked(trim, record).record.payload.tid);
    drop(record_at(trim, place));
    *place = place_of(trim, record);
}

static struct kept_record *take_payload(struct trim *trim, const struct spool_record *range) {
    int64_t *place = map_find(&trim->payloads, range->range.tid);
    struct kept_record *payload = record_at(trim, place);
    if (place)
        *place = 0;
    if (!payload || payload->time_ns == range->time_ns)
        return payload;
    drop(payload);
    return NULL;
}

/* Whether the range that `closer` ends can go: it is no operation of NCCL's, or has been counted.
 */
static bool fold_range(struct trim *trim, const struct kept_record *payload, int64_t start_ns,
                       struct kept_record *closer) {
    if (!payload)
        return true;
    struct spool_record record = unpacked(trim, payload).record;
    int64_t key[KEY_WORDS] = {SPOOL_PAYLOAD, gap_of(trim, start_ns, closer->time_ns),
                              record.payload.schema, record.payload.size};
    memcpy(key + 4, record.payload.words, sizeof record.payload.words);
    return record.payload.kind != SPOOL_STRUCTURE || fold(trim, key, closer);
}

static void drop_unit(struct unit unit) {
    drop(unit.opener);
    drop(unit.payload);
}

static void end_range(struct trim *trim, struct unit start, struct unit end) {
    int64_t start_ns = start.opener->time_ns, end_ns = max_i64(start_ns, end.opener->time_ns);
    if (trim_needs(trim->stretch, start_ns, end_ns) ||
        !fold_range(trim, end.payload ? end.payload : start.payload, start_ns, end.opener))
        return;
    drop_unit(start);
    drop_unit(end);
}

static struct unit_stack *stack_of(struct trim *trim, const struct spool_item *item) {
    int64_t style = item->record.range.style;
    bool is_openacc = style >= SPOOL_ACC_COMPUTE && style <= SPOOL_ACC_OTHER;
    int64_t key[] = {item->record.range.tid, is_openacc ? -1 : (int64_t)item->text_id[1]};
    uint32_t *number = id_cache_slot(&trim->stack_numbers, key, sizeof key);
    if (!*number) {
        array_extend(&trim->stacks, trim->stacks.count + 1);
        *number = (uint32_t)trim->stacks.count;
    }
    return &trim->stacks.items[*number - 1];
}

/* A range whose end was lost makes no event, nor does an end without a start. */
static void trim_nested(struct trim *trim, const struct spool_item *item, struct unit unit) {
    struct unit_stack *stack = stack_of(trim, item);
    bool is_push = item->record.kind == SPOOL_PUSH;
    while (stack->units.count > 0 && (array_last(&stack->units)->level > unit.level ||
                                      (is_push && array_last(&stack->units)->level == unit.level)))
        drop_unit(stack->units.items[--stack->units.count]);
    if (is_push)
        array_push(&stack->units, unit);
    else if (stack->units.count > 0 && array_last(&stack->units)->level == unit.level)
        end_range(trim, stack->units.items[--stack->units.count], unit);
    else
        drop_unit(unit);
}

static void trim_range(struct trim *trim, struct kept_record *record) {
    struct spool_item item = unpacked(trim, record);
    int64_t key = item.record.range.key;
    struct unit unit = {record, take_payload(trim, &item.record), key};
    struct kept_record *started = record_at(trim, map_find(&trim->started, key));
    if (record->kind == SPOOL_PUSH || record->kind == SPOOL_POP) {
        trim_nested(trim, &item, unit);
    } else if (record->kind == SPOOL_MARK) {
        end_range(trim, unit, unit);
    } else if (record->kind == SPOOL_START && !started) {
        *map_put(&trim->started, key) = place_of(trim, record);
        *map_put(&trim->started_payloads, key) = unit.payload ? place_of(trim, unit.payload) : 0;
    } else if (record->kind == SPOOL_STOP && started) {
        struct kept_record *payload = record_at(trim, map_find(&trim->started_payloads, key));
        end_range(trim, (struct unit){started, payload}, unit);
        map_remove(&trim->started_payloads, key);
        map_remove(&trim->started, key);
    } else {
        drop_unit(unit);
    }
}

/* `call` describes the operation that `opener` began and `closer` ends; all may be one record. */
static void end_operation(struct trim *trim, const struct kept_record *call,
                          struct kept_record *opener, struct kept_record *closer) {
    if (trim_needs(trim->stretch, opener->time_ns, opener->end_ns))
        return;
    struct spool_item item = unpacked(trim, call);
    const struct spool_mpi *mpi = &item.record.mpi;
    struct spool_record end =
        closer == call ? (struct spool_record){0} : unpacked(trim, closer).record;
    int64_t key[KEY_WORDS] = {closer->kind,      gap_of(trim, opener->time_ns, opener->end_ns),
                              mpi->role,         item.text_id[1],
                              mpi->to,           mpi->tag,
                              mpi->from,         mpi->receive_tag,
                              mpi->has_wildcard, end.request.step,
                              end.request.from,  end.request.tag};
    if (mpi->role == SPOOL_AS_OTHER || mpi->role == SPOOL_AS_PEEK || fold(trim, key, closer)) {
        drop(opener);
        drop(closer);
    }
}

/* The call that makes a persistent request stays, as its starts may. */
static void end_request(struct trim *trim, struct kept_record *record, int64_t id) {
    struct kept_record *opener = record_at(trim, map_find(&trim->requests, id));
    if (!opener) {
        drop(record);
        return;
    }
    map_remove(&trim->requests, id);
    struct spool_record first = unpacked(trim, opener).record;
    const struct kept_record *call =
        opener->kind == SPOOL_MPI_CALL
            ? opener
            : record_at(trim, map_find(&trim->requests, first.request.persistent));
    bool makes_persistent = opener->kind == SPOOL_MPI_CALL && first.mpi.is_persistent;
    if (call && call->kind == SPOOL_MPI_CALL && !makes_persistent)
        end_operation(trim, call, opener, record);
}

static void trim_mpi(struct trim *trim, struct kept_record *record) {
    struct spool_record mpi = unpacked(trim, record).record;
    bool is_call = record->kind == SPOOL_MPI_CALL;
    int64_t id = is_call ? mpi.mpi.request : mpi.request.id;
    if (is_call && !id)
        end_operation(trim, record, record, record);
    else if (!is_call && mpi.request.step != SPOOL_STARTED)
        end_request(trim, record, id);
    else if (!map_find(&trim->requests, id))
        *map_put(&trim->requests, id) = place_of(trim, record);
}

static void trim_record(struct trim *trim, struct kept_record *record) {
    switch (record->class) {
    case KEPT_EVENT:
        if (record->end_ns < trim->stretch->from_ns)
            drop(record);
        break;
    case KEPT_IN_WINDOWS:
        if (!trim_needs(trim->stretch, record->time_ns, record->end_ns))
            drop(record);
        break;
    case KEPT_LEVEL:
        trim_level(trim, record);
        break;
    case KEPT_RANGE:
        trim_range(trim, record);
        break;
    case KEPT_PAYLOAD:
        await_range(trim, record);
        break;
    case KEPT_MPI:
        trim_mpi(trim, record);
        break;
    case KEPT_ALLOCATION:
        trim_allocation(trim, record);
        break;
    case KEPT_ALWAYS:
    case KEPT_NO_LONGER:
        break;
    }
}

void trim_records(struct kept_records *kept, const struct trim_stretch *stretch) {
    struct trim trim = {kept, stretch};
    array_for_each (record, &kept->list)
        trim_record(&trim, record);
    kept_compact(kept);
    map_free(&trim.levels);
    map_free(&trim.payloads);
    map_free(&trim.requests);
    map_free(&trim.started);
    map_free(&trim.started_payloads);
    id_cache_free(&trim.stack_numbers);
    array_for_each (stack, &trim.stacks)
        array_free(&stack->units);
    array_free(&trim.stacks);
    id_cache_free(&trim.folds);
}
