/* The four tables of MPI calls. Each call becomes one range, with the facts of trace/message.h. */
#include "importers/nsys/mpi.h"

#include "base/text.h"
#include "base/units.h"
#include "importers/common/messages.h"
#include "importers/nsys/ids.h"
#include "importers/nsys/mpi_groups.h"
#include "importers/nsys/mpi_requests.h"
#include "importers/nsys/mpi_sizes.h"

#include <string.h>

enum {
    START,
    END,
    THREAD,
    NAME,
    REQUEST,
    COMMUNICATOR,
    COMMUNICATOR_UID,
    PEER,
    TAG,
    SIZE,
    RECEIVED_SIZE,
    COLUMN_COUNT
};
static const char columns[] = "start end globalTid textId|nameId requestHandle commHandle commUid "
                              "remoteRank|rootRank tag size recvSize";

/* What a call's name tells. */
struct call {
    uint32_t type;
    uint32_t started_type; /* 0 unless it makes a persistent request */
    enum mpi_pattern pattern;
    bool sends, receives, starts;
    bool has_peer;   /* a receive of a probed message has none: the probe has */
    bool has_buffer; /* its size is the room for a message that is yet to come */
};

/* One thread's last row. */
struct last_row {
    int64_t number[COLUMN_COUNT];
    int64_t correlation;
    bool is_held;
};

struct mpi {
    struct nsys *nsys;
    struct mpi_groups groups;
    struct mpi_requests requests;
    struct message_cache attributes;
    struct map call_places, row_places; /* by name and by thread: 1 more than the index */
    ARRAY(struct call) calls;
    ARRAY(struct last_row) last_rows;
    int64_t completions, unclear_sizes, buffer_sizes;
};

static uint32_t started_type(struct writer *writer, const char *name) {
    char *started = xasprintf(STARTED_PREFIX "%s", name);
    struct event_type type = event_type_of(EVENT_RANGE, started);
    type.style = RANGE_MPI;
    uint32_t id = writer_type(writer, &type);
    free(started);
    return id;
}

static struct call describe_call(struct nsys *nsys, int64_t name_id) {
    const char *name = tables_name(&nsys->tables, name_id);
    struct call call = {
        .type = nsys_named_type(nsys, EVENT_RANGE, RANGE_MPI, name_id),
        .started_type = text_ends_with(name, "_init") ? started_type(nsys->writer, name) : 0,
        .pattern = mpi_pattern_of(name),
        .sends = strstr(name, "Send") || strstr(name, "send"),
        .receives = strstr(name, "Recv") || strstr(name, "recv"),
        .starts = text_starts_with(name, "MPI_Start"),
        .has_peer = !text_equal(name, "MPI_Mrecv") && !text_equal(name, "MPI_Imrecv"),
    };
    call.has_buffer = call.receives && (call.started_type || text_starts_with(name, "MPI_I"));
    return call;
}

static struct call call_of(struct mpi *mpi, const int64_t *number) {
    int64_t *place = map_put(&mpi->call_places, number[NAME]);
    if (!*place) {
        array_push(&mpi->calls, describe_call(mpi->nsys, number[NAME]));
        *place = (int64_t)mpi->calls.count;
    }
    return mpi->calls.items[*place - 1];
}

static struct last_row *last_row_of(struct mpi *mpi, const int64_t *number) {
    int64_t *place = map_put(&mpi->row_places, number[THREAD]);
    if (!*place) {
        array_extend(&mpi->last_rows, mpi->last_rows.count + 1);
        *place = (int64_t)mpi->last_rows.count;
    }
    return &mpi->last_rows.items[*place - 1];
}

static bool start_together(const int64_t *a, const int64_t *b) {
    return a[START] == b[START] && a[NAME] == b[NAME];
}

static struct new_event bare_event(struct mpi *mpi, const int64_t *number) {
    static const char lane[] = MPI_LANE;
    return (struct new_event){
        .lane = nsys_host_lane(mpi->nsys, LANE_SPANS, number[THREAD], lane),
        .type = call_of(mpi, number).type,
        .start_ns = number[START],
        .end_ns = first_known(number[END], nsys_last_moment(mpi->nsys)),
        .value = UNKNOWN,
    };
}

static struct message message_in_group(struct mpi *mpi, const int64_t *number) {
    struct message message = message_unknown();
    const int64_t *rank = map_find(&mpi->nsys->ranks, nsys_pid(number[THREAD]));
    const struct mpi_group *group =
        rank ? mpi_groups_find(&mpi->groups, *rank, number[COMMUNICATOR], number[START]) : NULL;
    /* The uids differ where a communicator without a row took the handle of a freed one. */
    if (group && group->uid == number[COMMUNICATOR_UID]) {
        message.group = group->name;
        message.group_size = group->size;
        message.group_rank = group->rank;
    }
    return message;
}

static void write_call(struct mpi *mpi, const int64_t *number, const struct message *message,
                       int64_t bytes) {
    struct new_event bare = bare_event(mpi, number), event = bare;
    event.value = bytes;
    event.attributes = message_cache_get(&mpi->attributes, mpi->nsys->writer, message);
    uint32_t started = call_of(mpi, number).started_type;
    if (started) {
        tables_event(&mpi->nsys->tables, &bare);
        event.type = started;
    }
    if (number[REQUEST] != UNKNOWN)
        mpi_requests_add(&mpi->requests, started ? REQUEST_PREPARED : REQUEST_POSTED,
                         number[REQUEST], &event);
    else if (!started)
        tables_event(&mpi->nsys->tables, &event);
}

static void write_exchange(struct mpi *mpi, const int64_t *sent, const int64_t *received) {
    struct message message = message_in_group(mpi, received);
    message.to = size_or_unknown(sent[PEER]);
    message.tag = size_or_unknown(sent[TAG]);
    message.from = size_or_unknown(received[PEER]);
    message.receive_tag = size_or_unknown(received[TAG]);
    if (!call_of(mpi, received).has_buffer)
        message.receive_bytes = size_or_unknown(received[SIZE]);
    write_call(mpi, received, &message, size_or_unknown(sent[SIZE]));
}

static void release_row(struct mpi *mpi, struct last_row *last) {
    if (last->is_held)
        write_exchange(mpi, last->number, last->number);
    last->is_held = false;
}

/* MPI_Sendrecv has a row of no length for what it sends, and then one for what it receives. Where
 * the two agree in rank, tag and size, it has only the second. */
static void read_exchange(struct mpi *mpi, const int64_t *number) {
    struct last_row *last = last_row_of(mpi, number);
    if (last->is_held && start_together(last->number, number)) {
        bool is_sent = number[END] < last->number[END];
        write_exchange(mpi, is_sent ? number : last->number, is_sent ? last->number : number);
        last->is_held = false;
        return;
    }
    release_row(mpi, last);
    memcpy(last->number, number, sizeof last->number);
    last->is_held = true;
}

static void read_message(void *context, const struct sql_row *row) {
    struct mpi *mpi = context;
    const int64_t *number = row->number;
    struct call call = call_of(mpi, number);
    if (call.sends && call.receives) {
        read_exchange(mpi, number);
        return;
    }
    struct message message = message_unknown();
    if (call.has_peer) {
        message = message_in_group(mpi, number);
        *(call.sends ? &message.to : &message.from) = size_or_unknown(number[PEER]);
        message.tag = size_or_unknown(number[TAG]);
    }
    mpi->buffer_sizes += call.has_buffer;
    bool has_bytes = (call.sends || call.receives) && !call.has_buffer;
    write_call(mpi, number, &message, has_bytes ? size_or_unknown(number[SIZE]) : UNKNOWN);
}

static void read_collective(void *context, const struct sql_row *row) {
    struct mpi *mpi = context;
    const int64_t *number = row->number;
    enum mpi_pattern pattern = call_of(mpi, number).pattern;
    struct message message =
        pattern == PATTERN_UNKNOWN ? message_unknown() : message_in_group(mpi, number);
    message.root = size_or_unknown(number[PEER]);
    int64_t bytes = mpi_collective_bytes(
        pattern, (struct mpi_totals){number[SIZE], number[RECEIVED_SIZE], message.group_size,
                                     message.group_rank, message.root});
    mpi->unclear_sizes += bytes == UNKNOWN && pattern != PATTERN_BARRIER;
    write_call(mpi, number, &message, bytes);
}

/* A call has a row for each request that it starts or completes. */
static void read_start_or_wait(void *context, const struct sql_row *row) {
    struct mpi *mpi = context;
    const int64_t *number = row->number;
    struct last_row *last = last_row_of(mpi, number);
    struct new_event event = bare_event(mpi, number);
    bool starts = call_of(mpi, number).starts, has_request = number[REQUEST] != UNKNOWN;
    bool is_new =
        !last->is_held || !start_together(last->number, number) || last->number[END] != number[END];
    if (is_new) {
        memcpy(last->number, number, sizeof last->number);
        last->is_held = true;
        last->correlation = has_request && !starts ? ++mpi->completions : 0;
    }
    event.correlation = last->correlation;
    if (is_new)
        tables_event(&mpi->nsys->tables, &event);
    if (has_request)
        mpi_requests_add(&mpi->requests, starts ? REQUEST_STARTED : REQUEST_COMPLETED,
                         number[REQUEST], &event);
}

static void read_other(void *context, const struct sql_row *row) {
    struct mpi *mpi = context;
    struct new_event event = bare_event(mpi, row->number);
    tables_event(&mpi->nsys->tables, &event);
}

static void note_unknown_sizes(const struct mpi *mpi) {
    if (mpi->unclear_sizes > 0)
        writer_note(
            mpi->nsys->writer, NOTE_INFO,
            "collective MPI calls without bytes, as Nsight Systems gives a multiple of them "
            "that depends on MPI_IN_PLACE and the communicator: %s",
            units_count(mpi->unclear_sizes).text);
    if (mpi->buffer_sizes > 0)
        writer_note(
            mpi->nsys->writer, NOTE_INFO,
            "non-blocking MPI receives have no bytes, as Nsight Systems gives only the size "
            "of their buffers");
}

void nsys_read_mpi(struct nsys *nsys) {
    struct mpi mpi = {.nsys = nsys, .groups = mpi_groups_read(nsys), .requests = {nsys}};
    tables_read(&nsys->tables, "MPI_P2P_EVENTS", columns, read_message, &mpi);
    array_for_each (last, &mpi.last_rows)
        release_row(&mpi, last);
    tables_read(&nsys->tables, "MPI_COLLECTIVES_EVENTS", columns, read_collective, &mpi);
    tables_read(&nsys->tables, "MPI_START_WAIT_EVENTS", columns, read_start_or_wait, &mpi);
    tables_read(&nsys->tables, "MPI_OTHER_EVENTS", columns, read_other, &mpi);
    mpi_requests_finish(&mpi.requests);
    note_unknown_sizes(&mpi);
    mpi_groups_free(&mpi.groups);
    message_cache_free(&mpi.attributes);
    map_free(&mpi.call_places);
    map_free(&mpi.row_places);
    array_free(&mpi.calls);
    array_free(&mpi.last_rows);
}
