#include "analysis/comm/facts.h"

#include "base/map.h"
#include "base/text.h"

enum {
    MOST_CACHED = 1 << 16,
    MOST_NESTED = 4, /* ranges between a launch and the NCCL call that made it */
};

/* The operations whose kernels one NCCL call launches: its own, or those of a whole group. */
struct batch {
    size_t first, count; /* in `queued` */
    int64_t kernels;
};

struct fact_reader {
    struct comm *comm;
    const bool *nccl_types;
    struct map cached; /* by type and set of attributes: an index into `cache`, plus 1 */
    struct facts_list cache, result;
    struct map batches_by_range; /* by event id: an index, plus 1 */
    ARRAY(struct batch) batches;
    ARRAY(struct event) queued;
};

struct fact_reader *fact_reader_new(struct comm *comm, const bool *nccl_types) {
    struct fact_reader *reader = xmalloc(sizeof *reader);
    *reader = (struct fact_reader){comm, nccl_types};
    return reader;
}

void fact_reader_free(struct fact_reader *reader) {
    map_free(&reader->cached);
    map_free(&reader->batches_by_range);
    array_free(&reader->cache);
    array_free(&reader->result);
    array_free(&reader->batches);
    array_free(&reader->queued);
    free(reader);
}

static struct facts read_facts(struct comm *comm, uint32_t type_id, uint32_t set) {
    size_t count = 0;
    const struct attribute *attributes = trace_attributes_of_set(comm->trace, set, &count);
    struct facts facts = {.message = message_from_attributes(attributes, count)};
    const struct event_type *type = trace_type(comm->trace, type_id);
    const char *name = facts.message.operation ? facts.message.operation : type->name;
    bool is_nameless = type->kind == EVENT_KERNEL && !facts.message.operation;
    facts.operation = is_nameless ? (struct operation){FLOW_ALL} : operation_of(name);
    facts.name = intern_text(&comm->texts, name);
    facts.group = facts.message.group ? intern_text(&comm->texts, facts.message.group) : 0;
    facts.message.operation = facts.message.group = NULL;
    return facts;
}

static struct facts own_facts(struct fact_reader *reader, const struct event *event) {
    struct trace *trace = reader->comm->trace;
    if (reader->cache.count > MOST_CACHED) {
        map_free(&reader->cached);
        reader->cache.count = 0;
    }
    uint32_t set = trace_attribute_set(trace, event->id);
    int64_t *index = map_put(&reader->cached, (int64_t)event->type << 32 | set);
    if (!*index) {
        array_push(&reader->cache, read_facts(reader->comm, event->type, set));
        *index = (int64_t)reader->cache.count;
    }
    struct facts facts = reader->cache.items[*index - 1];
    if (trace_type(trace, event->type)->kind == EVENT_RANGE)
        facts.message.bytes = event->value;
    facts.message.bytes = facts.message.bytes < 0 ? UNKNOWN : facts.message.bytes;
    return facts;
}

static void add_batch(struct fact_reader *reader, const struct event *range, size_t first) {
    array_push(&reader->batches, (struct batch){first, reader->queued.count - first});
    *map_put(&reader->batches_by_range, range->id) = (int64_t)reader->batches.count;
}

/* Groups nest, and the outermost end launches all. */
static void read_nccl_lane(struct fact_reader *reader, uint32_t lane) {
    struct trace *trace = reader->comm->trace;
    struct scan_filter filter = scan_everything();
    filter.lane = lane;
    filter.types = reader->nccl_types;
    struct scan *scan = scan_open(trace, &filter, SCAN_BY_TIME);
    size_t first = reader->queued.count;
    int64_t depth = 0, inside_until_ns = REACHES_NOTHING;
    for (const struct event *next; (next = scan_next(scan));) {
        const struct event range = *next;
        if (range.start_ns < inside_until_ns) /* NCCL calls itself */
            continue;
        inside_until_ns = range.end_ns;
        const char *name = trace_type(trace, range.type)->name;
        depth = max_i64(
            depth + text_equal(name, "ncclGroupStart") - text_equal(name, "ncclGroupEnd"), 0);
        if (own_facts(reader, &range).operation.flow >= FLOW_SEND)
            array_push(&reader->queued, range);
        if (depth == 0 && reader->queued.count > first)
            add_batch(reader, &range, first);
        first = depth ? first : reader->queued.count;
    }
    scan_close(scan);
}

static struct batch *batch_of(struct fact_reader *reader, const struct event *kernel) {
    struct event outer = *kernel;
    for (int level = 0; level <= MOST_NESTED && reader->batches.count &&
                        trace_event(reader->comm->trace, outer.link, &outer);
         level++) {
        const int64_t *index = map_find(&reader->batches_by_range, outer.id);
        if (index)
            return &reader->batches.items[*index - 1];
    }
    return NULL;
}

static void count_kernels(struct fact_reader *reader, uint32_t process, const bool *compute_types) {
    struct scan_filter filter = scan_everything();
    filter.process = process;
    filter.lane_kinds = LANE_BIT(LANE_STREAM);
    struct scan *scan = scan_open(reader->comm->trace, &filter, SCAN_BY_TRACK);
    for (const struct event *work; (work = scan_next(scan));) {
        bool communicates = trace_type(reader->comm->trace, work->type)->kind == EVENT_KERNEL &&
                            !(compute_types && compute_types[work->type]);
        struct batch *batch = communicates ? batch_of(reader, work) : NULL;
        if (batch)
            batch->kernels++;
    }
    scan_close(scan);
}

void fact_reader_begin(struct fact_reader *reader, uint32_t process) {
    struct trace *trace = reader->comm->trace;
    map_free(&reader->batches_by_range);
    reader->batches.count = reader->queued.count = 0;
    array_for_each (id, trace_lanes_of(trace, process))
        if (reader->nccl_types && trace_lane(trace, *id)->kind == LANE_RANGES)
            read_nccl_lane(reader, *id);
    if (reader->batches.count)
        count_kernels(reader, process, reader->comm->compute_types);
}

static bool are_alike(const struct facts *a, const struct facts *b) {
    return a->name == b->name && a->group == b->group && a->message.bytes == b->message.bytes &&
           flow_is_collective(a->operation.flow);
}

/* One kernel carries a whole batch. Of several, it is known what each carries only if they are as
 * many as the operations, and those are alike: one collective on each GPU of a process. */
static void take_batch(struct fact_reader *reader, const struct batch *batch) {
    struct facts_list *result = &reader->result;
    bool is_known = batch->kernels == 1 || batch->kernels == (int64_t)batch->count;
    for (size_t i = 0; is_known && i < batch->count; i++) {
        array_push(result, own_facts(reader, &reader->queued.items[batch->first + i]));
        is_known = batch->kernels == 1 || are_alike(result->items, array_last(result));
    }
    result->count = !is_known ? 0 : batch->kernels == 1 ? result->count : 1;
}

const struct facts_list *facts_of(struct fact_reader *reader, const struct event *event) {
    reader->result.count = 0;
    struct facts own = own_facts(reader, event);
    bool asks_calls =
        !own.group && trace_type(reader->comm->trace, event->type)->kind == EVENT_KERNEL;
    const struct batch *batch = asks_calls ? batch_of(reader, event) : NULL;
    if (batch)
        take_batch(reader, batch);
    if (reader->result.count == 0)
        array_push(&reader->result, own);
    return &reader->result;
}
