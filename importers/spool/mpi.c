/* A call that posts a request is held back until that ends, which tells its correlation and what
 * it received. */
#include "importers/spool/mpi.h"

#include "base/units.h"
#include "importers/common/checked.h"
#include "importers/spool/ids.h"
#include "importers/spool/operations.h"
#include "importers/spool/stacks.h"

enum {
    MOST_HELD = 1 << 19,
    MOST_OPEN = 1024,
    LONG_NS = 100000000, /* no shorter call is reported as open, except as the process ends */
};

/* An open request; or a persistent one, of which each start is a copy. */
struct held {
    struct operation operation;
    int64_t id;
    bool is_persistent, has_wildcard;
};

struct spool_mpi_calls {
    struct map places; /* from a request's id to its place in `held` */
    ARRAY(struct held) held;
    ARRAY(struct spool_record) open; /* at most one a thread */
    struct map long_starts;          /* from a tid to the start of its last long call that ended */
    int64_t doubt_from_ns;           /* when a receive from who knows whom was posted; or 0 */
    int64_t unresolved, ungrouped, unknown_starts;
};

static uint32_t lane_of(struct spool *spool, int64_t tid) {
    static const char name[] = MPI_LANE;
    struct spool_thread *thread = spool_thread(spool, spool->source->process, tid);
    if (!thread->mpi_lane)
        thread->mpi_lane = spool_host_lane(spool, LANE_SPANS, thread->process, thread->id, name);
    return thread->mpi_lane;
}

static uint32_t type_of(struct spool *spool, const char *name) {
    return spool_type(spool, EVENT_RANGE, RANGE_MPI, name, 0);
}

static void set_received(struct operation *operation, int64_t from, int64_t tag, int64_t bytes) {
    struct message *message = &operation->message;
    bool is_exchange = operation->role == SPOOL_AS_EXCHANGE;
    message->from = size_or_unknown(from);
    *(is_exchange ? &message->receive_tag : &message->tag) = size_or_unknown(tag);
    *(is_exchange ? &message->receive_bytes : &operation->event.value) = size_or_unknown(bytes);
}

static struct operation operation_of(struct spool *spool, const struct spool_record *record) {
    const struct spool_mpi *call = &record->mpi;
    struct operation operation = {
        {lane_of(spool, call->tid), type_of(spool, record->text[0]), record->time_ns,
         spool_end_of(record->time_ns, call->duration_ns), call->correlation,
         size_or_unknown(call->bytes), .stack = spool_stack(spool, call->stack)},
        message_unknown(),
        call->role,
    };
    struct message *message = &operation.message;
    message->group = spool->source->is_in_later_job ? NULL : record->text[1];
    message->group_size = size_or_unknown(call->group_size);
    message->group_rank = size_or_unknown(call->group_rank);
    message->root = size_or_unknown(call->root);
    message->to = size_or_unknown(call->to);
    message->tag = size_or_unknown(call->tag);
    message->calls = call->calls > 1 ? call->calls : UNKNOWN;
    if (call->from >= 0 || call->receive_tag >= 0 || call->receive_bytes >= 0)
        set_received(&operation, call->from, call->receive_tag, call->receive_bytes);
    return operation;
}

static void add(struct spool *spool, struct operation *operation) {
    int64_t doubt_from_ns = spool->source->mpi->doubt_from_ns;
    if (doubt_from_ns && operation->event.start_ns >= doubt_from_ns)
        operation_lose_receive_number(operation);
    spool_add_operation(spool, operation);
}

static void release(struct spool *spool, struct held *held) {
    if (held->is_persistent)
        return;
    if (held->has_wildcard) {
        spool->source->mpi->unresolved++;
        set_received(&held->operation, UNKNOWN, UNKNOWN, UNKNOWN);
    }
    add(spool, &held->operation);
}

static void hold(struct spool *spool, struct held held) {
    struct spool_mpi_calls *mpi = spool->source->mpi;
    if (mpi->held.count == MOST_HELD || map_find(&mpi->places, held.id)) {
        release(spool, &held);
        return;
    }
    *map_put(&mpi->places, held.id) = (int64_t)mpi->held.count;
    array_push(&mpi->held, held);
}

static bool take_held(struct spool_mpi_calls *mpi, int64_t id, struct held *held) {
    const int64_t *found = map_find(&mpi->places, id);
    if (!found)
        return false;
    int64_t place = *found;
    *held = mpi->held.items[place];
    mpi->held.items[place] = mpi->held.items[--mpi->held.count];
    *map_put(&mpi->places, mpi->held.items[place].id) = place;
    map_remove(&mpi->places, id);
    return true;
}

/* The call itself moves nothing, so its facts go to the starts. */
static void prepare(struct spool *spool, const struct spool_record *record, struct held held) {
    struct new_event bare = held.operation.event;
    bare.value = UNKNOWN;
    spool_add_clipped(spool, bare);
    char *name = xasprintf(STARTED_PREFIX "%s", record->text[0] ? record->text[0] : "");
    held.operation.event.type =
        type_of(spool, spool_text(spool, intern_text(&spool->unpacker.texts, name)));
    held.operation.event.stack = 0;
    free(name);
    hold(spool, held);
}

/* Forgets the thread's open call if it began no later than this one. */
static void close_open_call(struct spool_mpi_calls *mpi, const struct spool_record *record) {
    array_for_each (open, &mpi->open) {
        if (open->mpi.tid == record->mpi.tid &&
            open->time_ns <= spool_end_of(record->time_ns, record->mpi.duration_ns)) {
            *open = mpi->open.items[--mpi->open.count];
            return;
        }
    }
}

static void take_call(struct spool *spool, const struct spool_record *record) {
    struct spool_mpi_calls *mpi = spool->source->mpi;
    const struct spool_mpi *call = &record->mpi;
    close_open_call(mpi, record);
    if (call->duration_ns >= LONG_NS)
        *map_put(&mpi->long_starts, call->tid) = record->time_ns;
    mpi->ungrouped += call->role != SPOOL_AS_OTHER && !record->text[1];
    struct held held = {operation_of(spool, record), call->request, call->is_persistent != 0,
                        call->has_wildcard != 0};
    if (!call->request)
        add(spool, &held.operation);
    else if (held.is_persistent)
        prepare(spool, record, held);
    else
        hold(spool, held);
}

/* Another thread writes these, so one may come just after the call's own record. */
static void take_open_call(struct spool_mpi_calls *mpi, const struct spool_record *record) {
    const int64_t *ended = map_find(&mpi->long_starts, record->mpi.tid);
    close_open_call(mpi, record);
    if (mpi->open.count < MOST_OPEN && !(ended && *ended == record->time_ns))
        array_push(&mpi->open, *record);
}

static void start_request(struct spool *spool, const struct spool_record *record) {
    struct spool_mpi_calls *mpi = spool->source->mpi;
    const int64_t *place = map_find(&mpi->places, record->request.persistent);
    if (!place) {
        mpi->unknown_starts++;
        return;
    }
    struct held started = mpi->held.items[*place];
    started.id = record->request.id;
    started.is_persistent = false;
    started.operation.event.lane = lane_of(spool, record->request.tid);
    started.operation.event.start_ns = started.operation.event.end_ns = record->time_ns;
    hold(spool, started);
}

static void end_request(struct spool *spool, const struct spool_record *record) {
    struct spool_mpi_calls *mpi = spool->source->mpi;
    struct held held;
    if (!take_held(mpi, record->request.id, &held))
        return;
    struct operation *operation = &held.operation;
    operation->event.correlation = record->request.correlation;
    if (record->request.step == SPOOL_CANCELLED) {
        set_received(operation, UNKNOWN, UNKNOWN, UNKNOWN);
        operation->message.to = operation->message.tag = operation->event.value = UNKNOWN;
        held.has_wildcard = false;
    } else if (record->request.from >= 0 && operation->role == SPOOL_AS_OTHER) {
        operation->event.value = size_or_unknown(record->request.bytes);
    } else if (record->request.from >= 0) {
        set_received(operation, record->request.from, record->request.tag, record->request.bytes);
        held.has_wildcard = false;
    }
    if (held.has_wildcard && !held.is_persistent && !mpi->doubt_from_ns)
        mpi->doubt_from_ns = operation->event.start_ns;
    release(spool, &held);
}

void spool_take_mpi(struct spool *spool, const struct spool_item *item) {
    const struct spool_record *record = &item->record;
    if (!spool->source->mpi)
        spool->source->mpi = xcalloc(1, sizeof *spool->source->mpi);
    if (record->kind == SPOOL_MPI_CALL)
        take_call(spool, record);
    else if (record->kind == SPOOL_MPI_OPEN_CALL)
        take_open_call(spool->source->mpi, record);
    else if (record->request.step == SPOOL_STARTED)
        start_request(spool, record);
    else
        end_request(spool, record);
}

static void add_unfinished(struct spool *spool, const struct spool_record *record) {
    struct operation operation = operation_of(spool, record);
    operation.message.unfinished = 1;
    add(spool, &operation);
    const char *name = record->text[0] ? record->text[0] : "a call";
    if (spool->source->rank != UNKNOWN)
        writer_note(spool->writer, NOTE_WARNING, "rank %lld had not returned from %s after %s",
                    (long long)spool->source->rank, name,
                    units_duration(record->mpi.duration_ns).text);
    else
        writer_note(spool->writer, NOTE_WARNING, "the program had not returned from %s after %s",
                    name, units_duration(record->mpi.duration_ns).text);
}

static void note_count(struct spool *spool, int64_t count, const char *what) {
    if (count > 0)
        writer_note(spool->writer, NOTE_INFO, "%s: %s", what, units_count(count).text);
}

void spool_finish_mpi(struct spool *spool) {
    struct spool_mpi_calls *mpi = spool->source->mpi;
    if (!mpi)
        return;
    array_for_each (held, &mpi->held)
        release(spool, held);
    array_for_each (open, &mpi->open)
        add_unfinished(spool, open);
    note_count(spool, mpi->unresolved, "MPI receives with a wildcard whose sender is not known");
    note_count(spool, mpi->ungrouped,
               "MPI calls without a group, as on an intercommunicator or in a session");
    note_count(spool, mpi->unknown_starts,
               "starts of persistent MPI requests whose making was not recorded");
}

void spool_mpi_free(struct spool_mpi_calls *mpi) {
    if (!mpi)
        return;
    map_free(&mpi->places);
    array_free(&mpi->held);
    array_free(&mpi->open);
    map_free(&mpi->long_starts);
    free(mpi);
}
