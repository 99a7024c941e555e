#include "importers/common/waits.h"

#include "base/sorter.h"
#include "importers/common/cupti.h"

#include <stdlib.h>
#include <string.h>

enum {
    CALLS,
    TARGETS,
    RECORDS
};
enum {
    ROWS_PER_STEP = 65536
};

struct held {
    struct sort_key key; /* the process and the correlation */
    union {
        struct new_event event;
        struct wait_target target;
    };
};

struct waits {
    struct writer *writer;
    struct sorter *rows;
};

struct release {
    struct waits *waits;
    waits_event_fn *add;
    void *context;
    const struct progress *progress;
    struct error *error;
    int64_t done;
};

/* Walks one group beside another. */
struct partners {
    struct sorted *cursor;
    const struct held *next;
};

struct waits *waits_new(struct writer *writer) {
    struct waits *waits = xmalloc(sizeof *waits);
    *waits = (struct waits){
        writer, sorter_new(sizeof(struct held), IMPORT_SORT_BYTES, writer_scratch_folder(writer))};
    return waits;
}

void waits_free(struct waits *waits) {
    if (waits)
        sorter_free(waits->rows);
    free(waits);
}

bool waits_concern(const char *call_name) {
    return strstr(call_name, "Synchronize") || strstr(call_name, "StreamQuery") ||
           strstr(call_name, "EventQuery") || strstr(call_name, "EventRecord");
}

static void hold_event(struct waits *waits, uint32_t group, const struct new_event *event) {
    uint32_t process = writer_edit_lane(waits->writer, event->lane)->process;
    sorter_add(waits->rows, group, &(struct held){{process, event->correlation}, .event = *event});
}

void waits_hold_call(struct waits *waits, const struct new_event *call) {
    hold_event(waits, CALLS, call);
}

void waits_add_record(struct waits *waits, const struct new_event *record) {
    hold_event(waits, RECORDS, record);
}

void waits_add_target(struct waits *waits, uint32_t process, int64_t correlation, int64_t context,
                      int64_t stream, int64_t event) {
    struct held held = {{process, correlation}}; /* the sorter reads every byte */
    held.target = wait_target_unknown();
    if (event >= 0 && event != UINT32_MAX) {
        held.target.event = event;
    } else {
        held.target.context = cupti_id_is_given(context) ? context : UNKNOWN;
        held.target.stream = cupti_id_is_given(stream) ? stream : UNKNOWN;
    }
    sorter_add(waits->rows, TARGETS, &held);
}

static struct partners partners_open(struct waits *waits, uint32_t group) {
    struct sorted *cursor = sorted_open(waits->rows, &group, 1);
    return (struct partners){cursor, sorted_next(cursor)};
}

/* The first with this key, or NULL. Keys must be asked for in order. */
static const struct held *partner_of(struct partners *partners, const struct sort_key *key) {
    while (partners->next && sort_key_compare(&partners->next->key, key) < 0)
        partners->next = sorted_next(partners->cursor);
    bool is_found = partners->next && sort_key_compare(&partners->next->key, key) == 0;
    return is_found && key->minor > 0 ? partners->next : NULL;
}

static bool count_row(struct release *release) {
    const struct sorter *rows = release->waits->rows;
    return ++release->done % ROWS_PER_STEP != 0 ||
           progress_step(release->progress, "pairing", release->done,
                         sorter_count(rows, CALLS) + sorter_count(rows, RECORDS), release->error);
}

static bool release_calls(struct release *release) {
    struct sorted *calls = sorted_open(release->waits->rows, (const uint32_t[]){CALLS}, 1);
    struct partners targets = partners_open(release->waits, TARGETS);
    bool ok = true;
    for (const struct held *call; ok && (call = sorted_next(calls)); ok = count_row(release)) {
        struct new_event event = call->event;
        const struct held *named = partner_of(&targets, &call->key);
        if (named)
            event.attributes = cupti_target_attributes(release->waits->writer, &named->target);
        release->add(release->context, &event);
    }
    sorted_close(targets.cursor);
    sorted_close(calls);
    return ok;
}

/* Takes the next record with its repeats, of which one may have a time. */
static struct held next_record(struct partners *records) {
    struct held record = *records->next;
    while ((records->next = sorted_next(records->cursor)) && record.key.minor > 0 &&
           sort_key_compare(&records->next->key, &record.key) == 0 &&
           records->next->event.value == record.event.value)
        if (record.event.start_ns == UNKNOWN)
            record = *records->next;
    return record;
}

static bool release_records(struct release *release) {
    struct partners records = partners_open(release->waits, RECORDS);
    struct partners calls = partners_open(release->waits, CALLS);
    bool ok = true;
    for (; ok && records.next; ok = count_row(release)) {
        struct held record = next_record(&records);
        const struct held *call = partner_of(&calls, &record.key);
        if (record.event.start_ns == UNKNOWN && !call)
            continue;
        if (record.event.start_ns == UNKNOWN)
            record.event.start_ns = call->event.start_ns;
        record.event.end_ns = record.event.start_ns;
        release->add(release->context, &record.event);
    }
    sorted_close(calls.cursor);
    sorted_close(records.cursor);
    return ok;
}

bool waits_release(struct waits *waits, waits_event_fn *add, void *context,
                   const struct progress *progress, struct error *error) {
    struct release release = {waits, add, context, progress, error};
    return release_calls(&release) && release_records(&release) && sorter_ok(waits->rows, error);
}
