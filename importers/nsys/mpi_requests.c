/* Follows each request handle through time. A handle is used again once its request is complete.
 * Libraries also give one handle to all the sends that were complete at once, and nsys does not
 * record MPI_Request_free. So a completion is that of the handle's latest open request. */
#include "importers/nsys/mpi_requests.h"

#include "base/units.h"

enum {
    HANDLE_BITS = 48, /* an address, or an int */
    MOST_OPEN = 1 << 16,
    ROWS_PER_STEP = 65536
};

struct use {
    struct sort_key key; /* the process and the handle; the time */
    struct new_event event;
    int64_t use;
};

void mpi_requests_add(struct mpi_requests *requests, enum request_use use, int64_t handle,
                      const struct new_event *event) {
    struct writer *writer = requests->nsys->writer;
    if (!requests->uses)
        requests->uses =
            sorter_new(sizeof(struct use), IMPORT_SORT_BYTES, writer_scratch_folder(writer));
    uint64_t process = writer_edit_lane(writer, event->lane)->process;
    uint64_t key = process << HANDLE_BITS | ((uint64_t)handle & ((UINT64_C(1) << HANDLE_BITS) - 1));
    /* Another thread may still hold the handle when the call that gets it begins. */
    bool gets_handle = use == REQUEST_POSTED || use == REQUEST_PREPARED;
    int64_t time_ns = gets_handle ? event->end_ns : event->start_ns;
    sorter_add(requests->uses, 0, &(struct use){{(int64_t)key, time_ns}, *event, use});
}

struct handle {
    struct tables *tables;
    int64_t key;
    struct new_event prepared; /* its type is 0 unless the request is persistent */
    ARRAY(struct new_event) open;
    int64_t unknown_starts;
};

static void write_open(struct handle *handle) {
    array_for_each (event, &handle->open)
        tables_event(handle->tables, event);
    handle->open.count = 0;
}

static void forget(struct handle *handle) {
    write_open(handle);
    handle->prepared.type = 0;
}

static void start(struct handle *handle, const struct new_event *call) {
    struct new_event started = handle->prepared;
    started.lane = call->lane;
    started.start_ns = started.end_ns = call->start_ns;
    write_open(handle);
    if (started.type)
        array_push(&handle->open, started);
    else
        handle->unknown_starts++;
}

static void complete(struct handle *handle, int64_t correlation) {
    if (handle->open.count == 0)
        return;
    struct new_event *event = &handle->open.items[--handle->open.count];
    event->correlation = correlation;
    tables_event(handle->tables, event);
}

static void follow(struct handle *handle, const struct use *use) {
    bool is_new_request =
        use->use == REQUEST_PREPARED || (use->use == REQUEST_POSTED && handle->prepared.type);
    if (use->key.major != handle->key || is_new_request || handle->open.count > MOST_OPEN)
        forget(handle);
    handle->key = use->key.major;
    if (use->use == REQUEST_POSTED)
        array_push(&handle->open, use->event);
    else if (use->use == REQUEST_PREPARED)
        handle->prepared = use->event;
    else if (use->use == REQUEST_STARTED)
        start(handle, &use->event);
    else
        complete(handle, use->event.correlation);
}

void mpi_requests_finish(struct mpi_requests *requests) {
    if (!requests->uses)
        return;
    struct tables *tables = &requests->nsys->tables;
    struct handle handle = {.tables = tables};
    struct sorted *uses = sorted_open(requests->uses, &(uint32_t){0}, 1);
    const struct use *use;
    for (int64_t count = 0;
         (count % ROWS_PER_STEP != 0 || tables_step(tables)) && (use = sorted_next(uses)); count++)
        follow(&handle, use);
    write_open(&handle);
    sorted_close(uses);
    if (handle.unknown_starts > 0)
        writer_note(tables->writer, NOTE_INFO,
                    "starts of persistent MPI requests that were made outside the recording: %s",
                    units_count(handle.unknown_starts).text);
    tables->failed = tables->failed || !sorter_ok(requests->uses, tables->error);
    array_free(&handle.open);
    sorter_free(requests->uses);
}
