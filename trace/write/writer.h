/* The one way into a cuview file. Describe things and add events in any order, on any one clock;
 * the writer sorts, stacks, links and indexes them in bounded memory. It copies all text.
 *
 * Only writer_ok and writer_finish report failure. After one, the other calls do nothing harmful,
 * so an importer checks writer_ok when it reports progress. Use a writer from one thread. */
#ifndef TRACE_WRITE_WRITER_H
#define TRACE_WRITE_WRITER_H

#include "base/progress.h"
#include "trace/model.h"

struct trace;

struct writer_options {
    const char *scratch_folder; /* where to spill; NULL for TMPDIR */
    size_t memory_bytes;        /* for sorting; 0 for the default */
};

NEVER_NULL struct writer *writer_new(const struct writer_options *options);
void writer_free(struct writer *writer);
bool writer_ok(struct writer *writer, struct error *error);
int64_t writer_event_count(const struct writer *writer);
const char *writer_scratch_folder(const struct writer *writer);

/* To fill in at any time. Text put into this or into the structs below must live until
 * writer_finish: pass it through writer_text. `wall_ns` left UNKNOWN is taken from the events. */
NEVER_NULL struct run_info *writer_run(struct writer *writer);
const char *writer_text(struct writer *writer, const char *text); /* NULL stays NULL */
/* The time, on the events' clock, that becomes 0. By default, the start of the first event. */
void writer_set_origin(struct writer *writer, int64_t origin_ns);

/* These find or add, and return the id. `key` is the caller's own way to tell processes or
 * devices apart; a new process has it as its pid, and a new device as its ordinal. */
uint32_t writer_process(struct writer *writer, int64_t key);
uint32_t writer_thread(struct writer *writer, uint32_t process, int64_t tid);
uint32_t writer_device(struct writer *writer, int64_t key);
/* `name` tells apart lanes of one kind; it is usually NULL. `thread` 0 means the whole process. */
uint32_t writer_host_lane(struct writer *writer, enum lane_kind kind, uint32_t process,
                          uint32_t thread, const char *name);
uint32_t writer_device_lane(struct writer *writer, enum lane_kind kind, uint32_t process,
                            uint32_t device, int64_t context, int64_t stream, const char *name);
/* Hashes the whole type: on a hot path, remember the id under a cheaper key. */
uint32_t writer_type(struct writer *writer, const struct event_type *type);

/* The id of this list, for any number of events; 0 for an empty one. It hashes the whole list. A
 * real that is not finite is kept as the text "nan", "inf" or "-inf". */
uint32_t writer_attributes(struct writer *writer, const struct attribute *attributes, size_t count);

/* Finds or adds the frame, whose caller must be known, and returns its id. At the limit it returns
 * the caller, and the file gets a note. It hashes the texts. */
uint32_t writer_frame(struct writer *writer, const struct frame *frame);
NEVER_NULL const struct frame *writer_get_frame(const struct writer *writer, uint32_t id);

/* To fill in names and figures. Each pointer holds until the next of its kind is added. A
 * process's times are on the events' clock. Lanes that get no events are not written. */
NEVER_NULL struct process *writer_edit_process(struct writer *writer, uint32_t id);
NEVER_NULL struct thread *writer_edit_thread(struct writer *writer, uint32_t id);
NEVER_NULL struct device *writer_edit_device(struct writer *writer, uint32_t id);
NEVER_NULL struct lane *writer_edit_lane(struct writer *writer, uint32_t id);

struct new_event {
    uint32_t lane, type;
    int64_t start_ns, end_ns;
    /* Links events of LANE_STREAM and LANE_STREAM_SYNC to the LANE_API event of their process
     * with the same number (the outermost, if nested). 0 or UNKNOWN for none. */
    int64_t correlation;
    int64_t value;       /* see enum event_kind; UNKNOWN if there is none */
    uint32_t attributes; /* from writer_attributes; 0 for none */
    uint32_t stack;      /* from writer_frame; 0 for none */
};

/* An event with impossible times (UNKNOWN, or ending before it starts) is left out, counted, and
 * reported in a note. */
void writer_event(struct writer *writer, const struct new_event *event);
void writer_metric(struct writer *writer, const struct metric *metric);
/* Give all the edges that lead to one node in a row: at the limit, it then keeps all or none. The
 * same edge twice makes one. */
void writer_graph_edge(struct writer *writer, const struct graph_edge *edge);
/* The same text twice makes one note. */
PRINTF_LIKE(3, 4)
void writer_note(struct writer *writer, enum note_level level, const char *format, ...);
/* A warning that other code must be able to recognise. */
PRINTF_LIKE(3, 4)
void writer_warn(struct writer *writer, enum note_code code, const char *format, ...);
/* A warning that says what the run lacks. The times are on the events' clock. Lacks that differ
 * only in size or place may share a text, which is then shown once. */
PRINTF_LIKE(4, 5)
void writer_lack(struct writer *writer, enum note_code code, struct lack lack, const char *format,
                 ...);
/* For a part of a longer run: this stretch, counted from the origin, lay within that run's active
 * span. Idle time at its edges is then neither start-up nor shutdown. An empty one is ignored.
 * NOTE_PART says what `count` is. */
void writer_note_part(struct writer *writer, int64_t start_ns, int64_t end_ns, int64_t count);
void writer_add_note(struct writer *writer, const struct note *note);

/* Writes everything to the empty file `fd`, which stays the caller's, and returns it opened so
 * that trace_put_derived works. Call it once: it frees the texts of writer_text. */
struct trace *writer_finish(struct writer *writer, int fd, const struct progress *progress,
                            struct error *error);

#endif
