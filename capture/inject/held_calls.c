#include "capture/inject/held_calls.h"

#include <stdlib.h>

enum {
    MOST_IN_TABLE = 1 << 14 /* further ones are written */
};

struct held_call {
    struct held_call *next;
    int64_t id;
    struct spool_record *record;
};

static struct held_call **link_to(struct held_table *table, int64_t id) {
    struct held_call **link = &table->buckets[(uint64_t)id % HELD_CALL_BUCKETS];
    while (*link && (*link)->id != id)
        link = &(*link)->next;
    return link;
}

static bool hold(struct held_table *table, int64_t id, const struct spool_record *record) {
    struct held_call **link = link_to(table, id);
    struct held_call *call = !*link && table->count < MOST_IN_TABLE ? malloc(sizeof *call) : NULL;
    if (!call)
        return false;
    *call = (struct held_call){NULL, id, spool_record_copy(record)};
    if (!call->record) {
        free(call);
        return false;
    }
    *link = call;
    table->count++;
    return true;
}

/* NULL if the link leads nowhere. The caller frees it. */
static struct spool_record *take_out(struct held_table *table, struct held_call **link) {
    struct held_call *call = *link;
    if (!call)
        return NULL;
    struct spool_record *record = call->record;
    *link = call->next;
    table->count--;
    free(call);
    return record;
}

void held_calls_write(struct held_calls *held, struct spool_output *output) {
    for (struct held_call **bucket = held->open.buckets; held->open.count > 0; bucket++) {
        for (struct spool_record *record; (record = take_out(&held->open, bucket));) {
            spool_output_put(output, record);
            free(record);
        }
    }
}

static void count(const struct spool_record *call, const struct spool_windows *windows,
                  struct tally *tally, struct spool_output *output) {
    const struct spool_mpi *mpi = &call->mpi;
    struct spool_record sum = {
        SPOOL_TALLY,
        call->time_ns,
        {call->text[1]},
        .tally = {1, mpi->role, mpi->to, mpi->tag, mpi->from, mpi->receive_tag}};
    if (call->text[1] && mpi->role != SPOOL_AS_OTHER && mpi->role != SPOOL_AS_PEEK)
        tally_add(tally, windows, &sum, output);
}

/* The call that a held record stands for, as the end of its request shows it. False where the
 * importer has to judge, as when a wildcard's sender stays unknown. */
static bool resolve(struct held_calls *held, const struct spool_record *begun,
                    const struct spool_record *end, struct spool_record *call) {
    *call = *begun;
    if (begun->kind == SPOOL_MPI_REQUEST) {
        const struct held_call *made = *link_to(&held->persistent, begun->request.persistent);
        if (!made)
            return false;
        *call = *made->record;
        call->time_ns = begun->time_ns;
    }
    if (end->request.step == SPOOL_CANCELLED) {
        if (call->mpi.role != SPOOL_AS_COLLECTIVE)
            call->mpi.role = SPOOL_AS_OTHER;
        return true;
    }
    if (end->request.from < 0)
        return !call->mpi.has_wildcard;
    call->mpi.from = end->request.from;
    call->mpi.receive_tag = end->request.tag;
    return true;
}

static void end_request(struct held_calls *held, const struct spool_record *end,
                        const struct spool_windows *windows, struct tally *tally,
                        struct spool_output *output) {
    struct spool_record *begun = take_out(&held->open, link_to(&held->open, end->request.id));
    struct spool_record call;
    if (begun && resolve(held, begun, end, &call)) {
        count(&call, windows, tally, output);
    } else {
        if (begun)
            spool_output_put(output, begun);
        spool_output_put(output, end);
    }
    free(begun);
    free(take_out(&held->persistent, link_to(&held->persistent, end->request.id)));
}

void held_calls_take(struct held_calls *held, const struct spool_record *record,
                     const struct spool_windows *windows, struct tally *tally,
                     struct spool_output *output) {
    bool is_call = record->kind == SPOOL_MPI_CALL;
    if (!is_call && record->request.step != SPOOL_STARTED) {
        end_request(held, record, windows, tally, output);
        return;
    }
    int64_t id = is_call ? record->mpi.request : record->request.id;
    bool is_wanted = spool_windows_touch(windows, record->time_ns,
                                         record->time_ns + (is_call ? record->mpi.duration_ns : 0));
    if (is_call && record->mpi.is_persistent) {
        hold(&held->persistent, id, record);
        is_wanted = true;
    }
    if (is_wanted || (id && !hold(&held->open, id, record)))
        spool_output_put(output, record);
    else if (!id)
        count(record, windows, tally, output);
}
