/* What the writer's files share. writer.c collects; file.c then has lanes.c stack and index each
 * lane, links.c tie events together, and rows.c put rows into the file. */
#ifndef TRACE_WRITE_STATE_H
#define TRACE_WRITE_STATE_H

#include "base/buffer.h"
#include "base/intern.h"
#include "base/map.h"
#include "base/sorter.h"
#include "trace/sqlite/database.h"
#include "trace/write/id_column.h"
#include "trace/write/writer.h"

/* An event's attributes and stack travel as one number, which keeps the sorted records small: the
 * id of either, or with both bits that of a pair in the writer's `extra_pairs`. */
#define EXTRAS_ATTRIBUTES (UINT32_C(1) << 31)
#define EXTRAS_STACK (UINT32_C(1) << 30)
#define EXTRAS_ID_MASK (EXTRAS_STACK - 1)

struct extras {
    uint32_t attributes, stack;
};

/* An event on its way to a track. Times are on the source's clock until it gets there. */
struct pending {
    struct sort_key order; /* see pending_order */
    int64_t correlation, value, link;
    uint32_t type, extras;
};

/* By start; instants first, as they fit before anything; then the longer, which is the outer. */
static inline struct sort_key pending_order(int64_t start_ns, int64_t end_ns) {
    return (struct sort_key){start_ns, end_ns == start_ns ? INT64_MIN : start_ns - end_ns};
}

static inline int64_t order_end(struct sort_key order) {
    return order.minor == INT64_MIN ? order.major : order.major - order.minor;
}

/* A GPU event that waits for its call to get an id. One with extras follows a record of the same
 * key that has lane 0 and them as its value, so that the others need no room for them. */
struct unlinked {
    struct sort_key key; /* correlation, start */
    int64_t end_ns, value;
    uint32_t type, lane;
};

struct writer {
    char *scratch_folder;
    size_t sorter_bytes; /* for each of the sorters */
    struct error error;
    struct run_info run;
    int64_t origin_ns, first_ns, last_ns;
    int64_t event_count, impossible_count;

    struct interner texts;
    struct map process_ids, device_ids;
    struct interner thread_keys, lane_keys, type_keys;
    ARRAY(struct process) processes;
    ARRAY(struct thread) threads;
    ARRAY(struct device) devices;
    ARRAY(struct lane) lanes;
    ARRAY(struct note) notes;
    ARRAY(struct metric) metrics;
    ARRAY(struct graph_edge) graph_edges;
    bool has_too_many_edges;
    struct interner note_keys;
    size_t lack_count;                  /* of the notes, those with a code */
    struct attribute_store *attributes; /* NULL until the first list is given */
    bool has_event_with_attributes;
    struct interner frames; /* each key is a struct frame with the writer's own texts */
    bool has_too_many_frames;
    struct interner extra_pairs; /* struct extras */
    struct id_column attribute_ids, stack_ids;
    struct buffer key; /* reused */

    /* Events reach the sorters through a second thread, which owns them and `intake_error`. */
    struct relay *intake;
    struct error intake_error;
    struct sorter *host_events;   /* struct pending, by lane */
    struct sorter *device_events; /* the same */
    struct sorter *unlinked;      /* struct unlinked, by process */
};

NEVER_NULL struct sorter *writer_sorter(const struct writer *writer, size_t record_size);
/* Takes over any failure of the sorter, frees it, and sets the pointer to NULL. */
void writer_end_sorter(struct writer *writer, struct sorter **sorter);
/* Waits for the second thread, and ends it. */
void writer_end_intake(struct writer *writer);
struct extras writer_get_extras(const struct writer *writer, uint32_t extras);
/* Its texts are the writer's own. */
struct event_type writer_get_type(const struct writer *writer, uint32_t id);

#endif
