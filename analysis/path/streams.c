#include "analysis/path/streams.h"

enum {
    SKEW_NS = 2000, /* by which a wait may seem to return before its work ends */
};

struct stream {
    uint32_t device;
    enum stream_kind kind;
    uint32_t done;         /* all that was queued on it, waits included */
    uint32_t awaited;      /* by its next work */
    uint32_t default_done; /* of the legacy default stream, as it last depended on that */
    bool is_blind;         /* its next work waits for an unknown record too */
};

/* Joining the streams only when asked keeps that linear. */
struct stream_set {
    uint32_t done;
    struct map changed; /* since then, by index */
};

struct gpu {
    struct stream_set all, blocking;
    uint32_t default_done;
};

struct streams {
    struct builder *builder;
    struct map indexes; /* by number, plus 1 */
    ARRAY(struct stream) list;
    struct map gpu_indexes; /* by device, plus 1 */
    ARRAY(struct gpu) gpus;
    struct map events; /* by id: the node of its newest record */
};

struct streams *streams_new(struct builder *builder) {
    struct streams *streams = xcalloc(1, sizeof *streams);
    streams->builder = builder;
    return streams;
}

void streams_free(struct streams *streams) {
    array_for_each (gpu, &streams->gpus) {
        map_free(&gpu->all.changed);
        map_free(&gpu->blocking.changed);
    }
    array_free(&streams->gpus);
    array_free(&streams->list);
    map_free(&streams->indexes);
    map_free(&streams->gpu_indexes);
    map_free(&streams->events);
    free(streams);
}

/* Some sources number the streams of each GPU by themselves. A target's is that last seen. */
uint32_t streams_index(struct streams *streams, const struct lane *lane) {
    const int64_t key[] = {lane->device, lane->stream};
    int64_t *index = map_put(&streams->indexes, (int64_t)hash_bytes(key, sizeof key));
    if (!*index) {
        int64_t *gpu = map_put(&streams->gpu_indexes, lane->device);
        *gpu = *gpu ? *gpu : (int64_t)streams->gpus.count + 1;
        array_extend(&streams->gpus, (size_t)*gpu);
        array_push(&streams->list, (struct stream){(uint32_t)*gpu - 1});
        *index = (int64_t)streams->list.count;
    }
    uint32_t found = (uint32_t)*index - 1;
    if (lane->stream_kind != STREAM_UNKNOWN)
        streams->list.items[found].kind = lane->stream_kind;
    *map_put(&streams->indexes, lane->stream) = found + 1;
    return found;
}

static uint32_t join_set(struct streams *streams, struct stream_set *set) {
    for (size_t i = 0; i < set->changed.capacity; i++)
        if (set->changed.slots[i].used)
            set->done = graph_join(streams->builder->graph, set->done,
                                   streams->list.items[set->changed.slots[i].key].done);
    map_free(&set->changed);
    return set->done;
}

static void set_done(struct streams *streams, uint32_t index, uint32_t done) {
    struct stream *stream = &streams->list.items[index];
    struct gpu *gpu = &streams->gpus.items[stream->device];
    stream->done = done;
    map_put(&gpu->all.changed, index);
    if (stream->kind == STREAM_BLOCKING)
        map_put(&gpu->blocking.changed, index);
    if (stream->kind == STREAM_LEGACY_DEFAULT)
        gpu->default_done = done;
}

/* What the rules of the legacy default stream make it wait for, and it has not yet; or 0. */
static uint32_t take_default_wait(struct streams *streams, struct stream *stream) {
    struct gpu *gpu = &streams->gpus.items[stream->device];
    uint32_t node = stream->kind == STREAM_BLOCKING         ? gpu->default_done
                    : stream->kind == STREAM_LEGACY_DEFAULT ? join_set(streams, &gpu->blocking)
                                                            : 0;
    if (node == stream->default_done)
        return 0;
    return stream->default_done = node;
}

static void begin_work(struct streams *streams, struct stream *stream, uint32_t start) {
    struct graph *graph = streams->builder->graph;
    graph_add_edge(graph, take_default_wait(streams, stream), start, EDGE_DEFAULT_STREAM);
    graph_add_edge(graph, stream->awaited, start, EDGE_EVENT);
    if (stream->done && graph_node(graph, stream->done)->spent == SPENT_NOTHING)
        graph_add_edge(graph, stream->done, start, stream->awaited ? EDGE_EVENT : EDGE_STREAM);
    if (stream->is_blind)
        array_push(&streams->builder->blind_starts, start);
    stream->awaited = 0;
    stream->is_blind = false;
}

static void queue_sync(struct streams *streams, const struct operation_node *operation) {
    struct graph *graph = streams->builder->graph;
    struct stream *stream = &streams->list.items[operation->stream];
    const struct event *event = &operation->event;
    uint32_t awaited = take_default_wait(streams, stream);
    const int64_t *record = map_find(&streams->events, event->value);
    bool is_wait = trace_type(graph->trace, event->type)->kind == EVENT_WAIT;
    if (is_wait && record)
        awaited = graph_join(graph, awaited, (uint32_t)*record);
    stream->is_blind |= is_wait && !record;
    stream->awaited = graph_join(graph, stream->awaited, awaited);
    set_done(streams, operation->stream, graph_join(graph, stream->done, awaited));
    if (!is_wait && event->value != UNKNOWN)
        *map_put(&streams->events, event->value) = stream->done;
}

void streams_queue(struct streams *streams, const struct operation_node *operation) {
    if (!operation->end) {
        queue_sync(streams, operation);
        return;
    }
    begin_work(streams, &streams->list.items[operation->stream], operation->start);
    set_done(streams, operation->stream, operation->end);
}

/* Its nodes may run on streams of the driver's. The first is taken to be on the one that it was
 * launched into. */
void streams_queue_graph(struct streams *streams, const struct operation_node *first) {
    struct builder *builder = streams->builder;
    struct graph *graph = builder->graph;
    struct stream *stream = &streams->list.items[first->stream];
    uint32_t ready = graph_join(graph, take_default_wait(streams, stream), stream->done), done = 0;
    for (const struct operation_node *at = first; at;
         at = at->next ? &builder->operations.items[at->next - 1] : NULL) {
        if (!at->end)
            continue;
        if (ready && builder_time(builder, ready) <= at->event.start_ns)
            graph_add_edge(graph, ready, at->start, stream->awaited ? EDGE_EVENT : EDGE_STREAM);
        done = graph_join(graph, done, at->end);
    }
    stream->awaited = 0;
    set_done(streams, first->stream, done ? done : ready);
}

uint32_t streams_of_target(struct streams *streams, const struct wait_target *target) {
    if (target->event != UNKNOWN) {
        const int64_t *record = map_find(&streams->events, target->event);
        return record ? (uint32_t)*record : 0;
    }
    const int64_t *index = map_find(&streams->indexes, target->stream);
    if (!index)
        return 0;
    struct stream *stream = &streams->list.items[*index - 1];
    if (stream->kind != STREAM_LEGACY_DEFAULT)
        return stream->done;
    return graph_join(streams->builder->graph, stream->done,
                      join_set(streams, &streams->gpus.items[stream->device].blocking));
}

static uint32_t if_done(const struct streams *streams, uint32_t node, int64_t end_ns) {
    return node && builder_time(streams->builder, node) <= end_ns + SKEW_NS ? node : 0;
}

uint32_t streams_of_devices(struct streams *streams, int64_t end_ns) {
    uint32_t done = 0;
    array_for_each (gpu, &streams->gpus)
        done = graph_join(streams->builder->graph, done,
                          if_done(streams, join_set(streams, &gpu->all), end_ns));
    return done;
}

uint32_t streams_of_lane(struct streams *streams, uint32_t lane, int64_t end_ns) {
    if (!lane)
        return 0;
    uint32_t index = streams_index(streams, trace_lane(streams->builder->trace, lane));
    return if_done(streams, streams->list.items[index].done, end_ns);
}
