/* The one way out of a cuview file. Opening reads only the small tables; events come in cached
 * chunks as they are asked for. Use a trace from one thread, and trace_clone for another.
 *
 * Files are untrusted. Every id that the reader hands out is valid for its accessors, and every
 * enum is in range. A read that fails yields nothing and is remembered: call trace_ok before
 * believing a result. */
#ifndef TRACE_READ_READER_H
#define TRACE_READ_READER_H

#include "base/buffer.h"
#include "base/error.h"
#include "trace/model.h"

/* Whether a file that starts with these bytes (100 are enough) is a cuview file. */
bool trace_recognises(const unsigned char *head, size_t size);
struct trace *trace_open(const char *path, struct error *error);
struct trace *trace_open_fd(int fd, struct error *error); /* `fd` stays the caller's */
/* An independent reader of the same file, with the same ids. */
struct trace *trace_clone(const struct trace *trace, struct error *error);
void trace_close(struct trace *trace);
bool trace_ok(const struct trace *trace, struct error *error);

/* Ids run from 1 to the count. Pointers hold until the trace is closed. */
struct trace_counts {
    uint32_t processes, threads, devices, lanes, tracks, types, notes, frames;
    int64_t events;
};

NEVER_NULL const struct trace_counts *trace_counts(const struct trace *trace);
NEVER_NULL const struct run_info *trace_run(const struct trace *trace);
NEVER_NULL const struct process *trace_process(const struct trace *trace, uint32_t id);
NEVER_NULL const struct thread *trace_thread(const struct trace *trace, uint32_t id);
NEVER_NULL const struct device *trace_device(const struct trace *trace, uint32_t id);
NEVER_NULL const struct lane *trace_lane(const struct trace *trace, uint32_t id);
NEVER_NULL const struct track *trace_track(const struct trace *trace, uint32_t id);
NEVER_NULL const struct note *trace_note(const struct trace *trace, uint32_t id);
/* Read on first use. Types with one name share one `name` pointer. */
NEVER_NULL const struct event_type *trace_type(struct trace *trace, uint32_t id);
/* A program may give each range a name of its own, and trace_type keeps over 200 bytes for each. So
 * a loop over all types, or over the types of all ranges, uses one of these two, which are the
 * same as it for all but ranges, marks and projections. Of those, an outline has only the kind,
 * style and domain, with an empty name; a peek has all, but holds only until the next peek. */
NEVER_NULL const struct event_type *trace_type_outline(struct trace *trace, uint32_t id);
NEVER_NULL const struct event_type *trace_type_peek(struct trace *trace, uint32_t id);
NEVER_NULL const struct lane *trace_lane_of(const struct trace *trace, const struct event *event);

struct lane_ids {
    uint32_t *items;
    size_t count, capacity;
};
/* In rising order; those of all processes for 0. */
NEVER_NULL const struct lane_ids *trace_lanes_of(const struct trace *trace, uint32_t process);

/* Ordered by type, then launch. Read on first use. */
const struct metric *trace_metrics(struct trace *trace, size_t *count);

/* Ordered by process, then `to`, then `from`. Read on first use. */
const struct graph_edge *trace_graph_edges(struct trace *trace, size_t *count);
/* Those that lead to one node, by a binary search; none if its edges are not known. */
const struct graph_edge *trace_graph_edges_into(struct trace *trace, uint32_t process, int64_t node,
                                                size_t *count);

/* False for an id that no event has, 0 included. Nearby ids are cheap. */
bool trace_event(struct trace *trace, int64_t id, struct event *event);
/* The track's first event that ends after `time_ns`, or starts at or after it. Where there is
 * none, first_id + count. */
int64_t trace_seek(struct trace *trace, uint32_t track, int64_t time_ns);

/* The event's attributes, in the order in which they were given; often none. They hold until the
 * next call of this or of trace_attributes_of_set. */
const struct attribute *trace_attributes(struct trace *trace, int64_t event_id, size_t *count);
/* The same in two steps, for a walk over many events, which share few sets. Set 0 is empty. Equal
 * lists nearly always have one id, but may have several. */
uint32_t trace_attribute_set(struct trace *trace, int64_t event_id);
const struct attribute *trace_attributes_of_set(struct trace *trace, uint32_t set, size_t *count);

/* The innermost frame of the event's call stack, or 0. GPU work has none: its call may have. */
uint32_t trace_stack(struct trace *trace, int64_t event_id);
NEVER_NULL const struct frame *trace_frame(struct trace *trace,
                                           uint32_t id); /* read on first use */

/* What reading has cost so far. */
struct read_costs {
    int64_t reads, bytes;
};
struct read_costs trace_read_costs(const struct trace *trace);

#endif
