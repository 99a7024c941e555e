/* Without windows, every operation is in the file and none needs a number. With them, operations
 * are sorted by their starts before they are counted: a receive's sender may be known only after
 * later receives have come and gone. */
#include "importers/spool/operations.h"

#include "base/sorter.h"
#include "importers/common/checked.h"
#include "importers/common/cupti.h"
#include "importers/spool/ids.h"

enum {
    MOST_SKIPS = 1 << 14,    /* that are held in memory */
    MOST_CHANNELS = 1 << 20, /* a program may give each message a tag of its own */
};

#define MOST_IN_TALLY (INT64_C(1) << 60) /* so that no sum from a damaged file overflows */

struct entry {
    struct sort_key key;
    struct operation operation;
    int64_t process;
    int64_t skipped; /* it stands for so many like it, between two windows; or 0 */
};

/* The collectives of a group, or the messages with one peer, tag and direction. */
struct channel {
    int64_t count;
    bool has_gap;
};

struct spool_operations {
    struct sorter *sorter;
    struct id_cache skip_places; /* plus 1 */
    ARRAY(struct entry) skips;
    struct interner channel_keys;
    ARRAY(struct channel) channels; /* by that key's id, less 1 */
};

static bool sends(const struct operation *operation) {
    return (operation->role == SPOOL_AS_SEND || operation->role == SPOOL_AS_EXCHANGE) &&
           operation->message.group && operation->message.to != UNKNOWN;
}

static bool receives(const struct operation *operation) {
    return (operation->role == SPOOL_AS_RECEIVE || operation->role == SPOOL_AS_EXCHANGE) &&
           operation->message.group && operation->message.from != UNKNOWN;
}

static bool is_collective(const struct operation *operation) {
    return operation->role == SPOOL_AS_COLLECTIVE && operation->message.group;
}

static int64_t *receive_number_of(struct operation *operation) {
    struct message *message = &operation->message;
    return operation->role == SPOOL_AS_EXCHANGE ? &message->receive_number : &message->number;
}

void operation_lose_receive_number(struct operation *operation) {
    if (receives(operation))
        *receive_number_of(operation) = NUMBER_LOST;
}

static void write_operation(struct spool *spool, struct operation *operation) {
    operation->event.attributes =
        message_cache_get(&spool->messages, spool->writer, &operation->message);
    spool_add_clipped(spool, operation->event);
}

static void flush_skips(struct spool_operations *operations) {
    array_for_each (entry, &operations->skips)
        sorter_add(operations->sorter, 0, entry);
    operations->skips.count = 0;
    id_cache_free(&operations->skip_places);
}

/* Only their number matters, so like operations before one window share an entry. */
static void skip(struct spool_operations *operations, const struct entry *entry, size_t window,
                 int64_t count) {
    const struct message *message = &entry->operation.message;
    int64_t key[] = {
        entry->process, (int64_t)window, entry->operation.role, (intptr_t)message->group,
        message->to,    message->from,   message->tag,          message->receive_tag};
    if (operations->skips.count == MOST_SKIPS)
        flush_skips(operations);
    uint32_t *place = id_cache_slot(&operations->skip_places, key, sizeof key);
    if (!*place) {
        array_push(&operations->skips, *entry);
        *place = (uint32_t)operations->skips.count;
    }
    operations->skips.items[*place - 1].skipped += count;
}

static struct spool_operations *operations_of(struct spool *spool) {
    if (!spool->operations) {
        spool->operations = xcalloc(1, sizeof *spool->operations);
        spool->operations->sorter =
            sorter_new(sizeof(struct entry), IMPORT_SORT_BYTES, spool->scratch_folder);
    }
    return spool->operations;
}

static void put_off(struct spool *spool, const struct operation *operation) {
    const struct spool_windows *windows = &spool->windows;
    struct entry entry = {{operation->event.start_ns, 0}, *operation, spool->source->process};
    size_t window = spool_windows_find(windows, operation->event.start_ns);
    if (window < windows->count && windows->items[window].from_ns <= operation->event.end_ns)
        sorter_add(operations_of(spool)->sorter, 0, &entry);
    else
        skip(operations_of(spool), &entry, window, 1 + spool->more_like_it);
}

void spool_take_tally(struct spool *spool, const struct spool_item *item) {
    const struct spool_record *record = &item->record;
    struct entry entry = {{record->time_ns, 0},
                          {.message = message_unknown(), .role = record->tally.role},
                          spool->source->process,
                          min_i64(record->tally.count, MOST_IN_TALLY)};
    struct message *message = &entry.operation.message;
    /* Groups are told apart by the addresses of their names. */
    if (record->tally.is_nccl)
        message->group = writer_text(spool->writer, record->text[0]);
    else if (!spool->source->is_in_later_job)
        message->group = record->text[0];
    message->to = size_or_unknown(record->tally.to);
    message->from = size_or_unknown(record->tally.from);
    message->tag = size_or_unknown(record->tally.tag);
    *(record->tally.role == SPOOL_AS_RECEIVE ? &message->tag : &message->receive_tag) =
        size_or_unknown(record->tally.receive_tag);
    if (entry.skipped > 0)
        sorter_add(operations_of(spool)->sorter, 0, &entry);
}

void spool_add_operation(struct spool *spool, struct operation *operation) {
    int64_t lost_from_ns = spool->source->lost_from_ns;
    bool is_first_half_counted = sends(operation) || is_collective(operation);
    if (lost_from_ns && operation->event.end_ns >= lost_from_ns) {
        operation_lose_receive_number(operation);
        if (is_first_half_counted)
            operation->message.number = NUMBER_LOST;
    }
    if (spool->windows.wanted && (is_first_half_counted || receives(operation)))
        put_off(spool, operation);
    else
        write_operation(spool, operation);
}

/* NULL for a new one beyond the limit. */
static struct channel *channel_of(struct spool_operations *operations, const struct entry *entry,
                                  int64_t to, int64_t from, int64_t tag) {
    int64_t key[] = {entry->process, (intptr_t)entry->operation.message.group, to, from, tag};
    uint32_t id = operations->channels.count < MOST_CHANNELS
                      ? intern(&operations->channel_keys, key, sizeof key, NULL)
                      : interner_find(&operations->channel_keys, key, sizeof key);
    array_extend(&operations->channels, id);
    return id ? &operations->channels.items[id - 1] : NULL;
}

static void count_in(struct channel *channel, int64_t skipped, int64_t *number) {
    if (!channel) {
        *number = NUMBER_LOST;
        return;
    }
    if (channel->has_gap && *number != NUMBER_LOST)
        *number = channel->count;
    channel->count = min_i64(channel->count + (skipped ? skipped : 1), MOST_IN_TALLY);
    channel->has_gap = skipped != 0;
}

static void number_entry(struct spool_operations *operations, struct entry *entry) {
    struct operation *operation = &entry->operation;
    struct message *message = &operation->message;
    if (sends(operation) || is_collective(operation))
        count_in(channel_of(operations, entry, message->to, UNKNOWN, message->tag), entry->skipped,
                 &message->number);
    int64_t tag = operation->role == SPOOL_AS_EXCHANGE ? message->receive_tag : message->tag;
    if (receives(operation))
        count_in(channel_of(operations, entry, UNKNOWN, message->from, tag), entry->skipped,
                 receive_number_of(operation));
}

bool spool_finish_operations(struct spool *spool, struct error *error) {
    struct spool_operations *operations = spool->operations;
    if (!operations)
        return true;
    flush_skips(operations);
    struct sorted *entries = sorted_open(operations->sorter, &(uint32_t){0}, 1);
    for (const struct entry *next; (next = sorted_next(entries));) {
        struct entry entry = *next;
        number_entry(operations, &entry);
        if (!entry.skipped)
            write_operation(spool, &entry.operation);
    }
    sorted_close(entries);
    return sorter_ok(operations->sorter, error);
}

void spool_operations_free(struct spool_operations *operations) {
    if (!operations)
        return;
    sorter_free(operations->sorter);
    id_cache_free(&operations->skip_places);
    array_free(&operations->skips);
    interner_free(&operations->channel_keys);
    array_free(&operations->channels);
    free(operations);
}
