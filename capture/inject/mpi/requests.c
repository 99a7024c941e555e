/* A handle is used again once its request is complete, and libraries give one handle to all the
 * sends that were complete at once. So several requests may be open under a handle. A call then
 * means the one that was stored where its argument points, or else the latest. */
#include "capture/inject/mpi/requests.h"

#include "capture/inject/session.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    BUCKETS = 1 << 14,
    MOST_REQUESTS = 1 << 18,
    MOST_RIVALS = 64, /* under one handle, that are looked at */
};

struct request {
    struct request *next;
    word handle;
    const void *place;
    int64_t id;
    int64_t active_id; /* the same; for a persistent one, that of its start, or 0 between them */
    bool is_persistent, receives, is_cancelled;
};

static struct {
    _Atomic int64_t last_id, last_correlation;
    pthread_mutex_t lock; /* over the rest */
    struct request *buckets[BUCKETS], *spare;
    size_t allocated;
} requests = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct request **bucket_of(word handle) {
    return &requests.buckets[spool_checksum(&handle, sizeof handle) % BUCKETS];
}

static struct request *take_spare(void) {
    struct request *request = requests.spare;
    if (request)
        requests.spare = request->next;
    else if (requests.allocated < MOST_REQUESTS && (request = malloc(sizeof *request)))
        requests.allocated++;
    return request;
}

static void note_overflow(void) {
    static atomic_flag has_noted = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&has_noted))
        session_note(SPOOL_WARNING, "too many MPI requests were open at once; some are not tied to "
                                    "the calls that completed them");
}

void requests_add(struct call *call, bool receives) {
    bool is_persistent = call_has(call, ARG_NEW_PERSISTENT);
    const void *place = call_pointer(call, is_persistent ? ARG_NEW_PERSISTENT : ARG_NEW_REQUEST);
    word handle = abi_handle_at(place, 0);
    int64_t id = ++requests.last_id;
    pthread_mutex_lock(&requests.lock);
    struct request **bucket = bucket_of(handle), *request = take_spare();
    if (request) {
        *request = (struct request){*bucket,       handle,  place, id, is_persistent ? 0 : id,
                                    is_persistent, receives};
        *bucket = request;
    }
    pthread_mutex_unlock(&requests.lock);
    if (!request)
        note_overflow();
    call->record.mpi.request = id;
    call->record.mpi.is_persistent = is_persistent;
}

/* NULL for MPI_REQUEST_NULL, and for a request whose making was not seen. */
static struct request **link_to(word handle, const void *place, int64_t last_id) {
    struct request **latest = NULL;
    int rivals = 0;
    for (struct request **link = bucket_of(handle); *link && rivals < MOST_RIVALS;
         link = &(*link)->next) {
        if ((*link)->handle != handle || (*link)->id > last_id)
            continue;
        if ((*link)->place == place)
            return link;
        latest = latest ? latest : link;
        rivals++;
    }
    return latest;
}

/* Does to the request what the call has done, and returns it as it was; with id 0 if unknown. */
static struct request update(const struct call *call, const struct request_list *list, size_t index,
                             int64_t start_id) {
    const char *place = (char *)call_pointer(call, ARG_REQUESTS) + index * abi.handle_bytes;
    enum call_kind kind = call->function->kind;
    pthread_mutex_lock(&requests.lock);
    struct request **link = link_to(abi_handle_at(list->handles, index), place, list->last_id);
    struct request *request = link ? *link : NULL, before = link ? **link : (struct request){0};
    if (request && kind == CALL_CANCEL) {
        request->is_cancelled = true;
    } else if (request && request->is_persistent && kind != CALL_FREE_REQUEST) {
        request->active_id = start_id;
        request->is_cancelled = false;
    } else if (request) {
        *link = request->next;
        request->next = requests.spare;
        requests.spare = request;
    }
    pthread_mutex_unlock(&requests.lock);
    return before;
}

static struct spool_record record_of(const struct call *call, enum spool_request_step step,
                                     int64_t id) {
    return (struct spool_record){SPOOL_MPI_REQUEST, call->record.time_ns,
                                 .request = {step, id, .from = NONE, .tag = NONE, .bytes = NONE}};
}

static void start(struct call *call, const struct request_list *list, size_t index) {
    struct spool_record record = record_of(call, SPOOL_STARTED, ++requests.last_id);
    record.request.persistent = update(call, list, index, record.request.id).id;
    record.request.tid = call->record.mpi.tid;
    session_put(&record);
}

static void release(struct call *call, const struct request_list *list) {
    struct request request = update(call, list, 0, 0);
    if (request.active_id) {
        struct spool_record record = record_of(
            call, request.is_cancelled ? SPOOL_CANCELLED : SPOOL_FREED, request.active_id);
        session_put(&record);
    }
    if (request.is_persistent) {
        struct spool_record record = record_of(call, SPOOL_FREED, request.id);
        session_put(&record);
    }
}

/* A failed call leaves the statuses in doubt, so they are not read. */
static void complete(struct call *call, const struct request_list *list, size_t index,
                     size_t status_index) {
    struct request request =
        index < list->count ? update(call, list, index, 0) : (struct request){0};
    if (!request.active_id)
        return;
    if (!call->record.mpi.correlation)
        call->record.mpi.correlation = ++requests.last_correlation;
    struct spool_record record = record_of(call, SPOOL_COMPLETED, request.active_id);
    record.request.correlation = call->record.mpi.correlation;
    const char *status = (char *)call_pointer(call, ARG_STATUSES) + status_index * abi.status_bytes;
    if (call->result == 0 && request.is_cancelled && abi_is_cancelled(status)) {
        record.request.step = SPOOL_CANCELLED;
    } else if (call->result == 0 && request.receives) {
        struct envelope envelope = abi_read_status(status);
        record.request.from = envelope.from;
        record.request.tag = envelope.tag;
        record.request.bytes = envelope.bytes;
    }
    session_put(&record);
}

static void complete_those_reported(struct call *call, const struct request_list *list) {
    if (call_has(call, ARG_FLAG) && !*(int *)call_pointer(call, ARG_FLAG))
        return;
    if (!call_has(call, ARG_INDEX)) {
        for (size_t i = 0; i < list->count; i++)
            complete(call, list, i, i);
        return;
    }
    /* The count and the index are negative where no request was active. */
    int count = call_has(call, ARG_INDEX_COUNT) ? *(int *)call_pointer(call, ARG_INDEX_COUNT) : 1;
    const int *indices = call_pointer(call, ARG_INDEX);
    for (int i = 0; i < count; i++)
        complete(call, list, (size_t)indices[i], (size_t)i);
}

static void complete_those_gone(struct call *call, const struct request_list *list) {
    for (size_t i = 0; i < list->count; i++)
        if (abi_handle_at(list->handles, i) != abi_handle_at(call_pointer(call, ARG_REQUESTS), i))
            complete(call, list, i, 0);
}

void requests_before(struct call *call, struct request_list *list) {
    int count = call_has(call, ARG_REQUEST_COUNT) ? call_int(call, ARG_REQUEST_COUNT) : 1;
    list->count = 0;
    list->allocated = NULL;
    if (count <= 0 || !call_pointer(call, ARG_REQUESTS))
        return;
    word *room = list->room;
    if (count > FEW_REQUESTS)
        room = list->allocated = malloc((size_t)count * (sizeof(word) + MOST_STATUS_BYTES));
    if (!room) {
        note_overflow();
        return;
    }
    list->count = (size_t)count;
    list->last_id = requests.last_id;
    list->handles = memcpy(room, call_pointer(call, ARG_REQUESTS), list->count * abi.handle_bytes);
    if (call_ignores_statuses(call))
        call_supply_statuses(call, room + count);
}

void requests_after(struct call *call, struct request_list *list) {
    enum call_kind kind = call->function->kind;
    bool completes = kind == CALL_COMPLETE || kind == CALL_TEST_SOME;
    if (list->count == 0)
        return;
    if (completes && call->result == 0)
        complete_those_reported(call, list);
    else if (completes)
        complete_those_gone(call, list);
    else if (kind == CALL_CANCEL && call->result == 0)
        update(call, list, 0, 0);
    else if (kind == CALL_FREE_REQUEST && call->result == 0)
        release(call, list);
    for (size_t i = 0; kind == CALL_START && call->result == 0 && i < list->count; i++)
        start(call, list, i);
    free(list->allocated);
}
