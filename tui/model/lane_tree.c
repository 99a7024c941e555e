/* Builds the tree of lanes. Lanes of two runs match by their kind and by their order among lanes of
 * that kind, not by pid, tid or stream number, which change from run to run. */
#include "tui/model/lane_tree.h"

#include "analysis/code/timeline.h"
#include "analysis/names/sensors.h"
#include "base/file.h"
#include "base/text.h"
#include "trace/read/identity.h"
#include "trace/read/scan.h"
#include "tui/model/lane_use.h"

#include <inttypes.h>
#include <string.h>

/* Sibling nodes sort by this, then by a number such as the stream's. */
enum place_among_siblings {
    PLACE_GPU = 1,
    PLACE_MAIN_THREAD,
    PLACE_CUDA_THREAD,
    PLACE_THREAD,
    PLACE_STATES,
    PLACE_PROJECTED,
    PLACE_RANGES,
    PLACE_DEFAULT_STREAM,
    PLACE_STREAM,
    PLACE_CODE,
    PLACE_API,
    PLACE_SPANS,
    PLACE_OTHER,
    PLACE_SENSOR,
    PLACE_METRIC,
    PLACE_OVERHEAD,
    PLACE_HELPER_THREAD,
};

struct builder {
    struct lanes *lanes;
    struct trace *trace;
    struct stacks *stacks;
    int side;
    bool has_process_level;
    bool has_ranks, has_several_hosts;
    int64_t first_rank_start_ns;       /* UNKNOWN if that of any rank is */
    int64_t assumed_default_stream;    /* the other run's, where this marks none; or UNKNOWN */
    int *process_nodes, *thread_nodes; /* by id; 0 until made, else the index + 1 */
    uint32_t *thread_kinds;            /* LANE_BITs, by thread id */
    struct map seen;                   /* how many nodes have had each hash */
    struct map ordinals;               /* of devices and streams */
};

static uint64_t mix(uint64_t key, int64_t number, const char *text) {
    uint64_t parts[] = {key, (uint64_t)number, text ? hash_bytes(text, strlen(text)) : 0};
    return hash_bytes(parts, sizeof parts);
}

static int64_t order_of(enum place_among_siblings place, int64_t number) {
    return ((int64_t)place << 40) + number;
}

static uint64_t key_of(const struct builder *builder, int node) {
    return node == NO_NODE ? 0 : builder->lanes->nodes.items[node].key;
}

/* A key for the next node with this hash: the n-th gets the same key in both runs. */
static uint64_t next_alike(struct builder *builder, uint64_t likeness) {
    return mix(likeness, ++*map_put(&builder->seen, (int64_t)likeness), NULL);
}

/* Numbers the distinct values of `which` within `family` from 1, in the order first seen. */
static int64_t ordinal_of(struct builder *builder, uint64_t family, int64_t which) {
    int64_t *ordinal = map_put(&builder->ordinals, (int64_t)mix(family, which, NULL));
    if (*ordinal == 0)
        *ordinal = ++*map_put(&builder->seen, (int64_t)family);
    return *ordinal;
}

/* "stream 13" and "stream 17" make "stream 13/17". */
static void merge_label(struct lane_node *node, const char *label) {
    const char *number = strrchr(label, ' ');
    if (strcmp(node->label, label) == 0 || !number ||
        strncmp(node->label, label, (size_t)(number - label) + 1) != 0 ||
        strspn(number + 1, "0123456789") != strlen(number + 1) || strlen(number) > 4)
        return;
    char *merged = xasprintf("%s/%s", node->label, number + 1);
    free(node->label);
    node->label = merged;
}

/* Finds or adds the node, and takes ownership of its label. Returns its index. */
static int add_node(struct builder *builder, struct lane_node wanted, uint32_t process) {
    struct lanes *lanes = builder->lanes;
    int64_t *index = map_put(&lanes->by_key, (int64_t)wanted.key);
    if (*index == 0) {
        wanted.level = wanted.parent == NO_NODE ? 0 : lanes->nodes.items[wanted.parent].level + 1;
        wanted.first_child = wanted.next_sibling = NO_NODE;
        for (int place = 0; place < MOST_LEVELS; place++)
            wanted.levels[SIDE_A][place] = wanted.levels[SIDE_B][place] = (uint16_t)place;
        array_push(&lanes->nodes, wanted);
        *index = (int64_t)lanes->nodes.count;
    } else {
        if (!lanes->nodes.items[*index - 1].process[builder->side])
            merge_label(&lanes->nodes.items[*index - 1], wanted.label);
        free(wanted.label);
    }
    lanes->nodes.items[*index - 1].process[builder->side] = process;
    return (int)*index - 1;
}

/* A process that is no rank goes by its program's name, which says what it is for. */
static char *heading_of(const struct builder *builder, uint32_t id) {
    const struct process *process = trace_process(builder->trace, id);
    const char *host = builder->has_several_hosts ? process->host : NULL;
    if (process_is_rank(builder->trace, id)) {
        char *label = process_label(builder->trace, id);
        char *heading = xasprintf("%s%s%s", label, host ? " " : "", host ? host : "");
        free(label);
        return heading;
    }
    if (process->pid == UNKNOWN)
        return xstrdup(process->name ? process->name : "process");
    return xasprintf("%s %" PRId64, process->name ? path_name(process->name) : "process",
                     process->pid);
}

/* Whether it is no rank, and began before all those that are. */
static bool is_launcher(const struct builder *builder, uint32_t id) {
    int64_t start_ns = trace_process(builder->trace, id)->start_ns;
    return builder->has_ranks && !process_is_rank(builder->trace, id) && start_ns != UNKNOWN &&
           start_ns < builder->first_rank_start_ns;
}

static int process_node(struct builder *builder, uint32_t id) {
    if (!builder->has_process_level || id == 0)
        return NO_NODE;
    if (!builder->process_nodes[id]) {
        int64_t place = (int64_t)builder->lanes->nodes.count;
        int64_t rank = process_rank(builder->trace, id);
        struct lane_node node = {
            .key = next_alike(builder, mix(0, rank, "process")),
            .kind = NODE_PROCESS,
            .label = heading_of(builder, id),
            .parent = NO_NODE,
            .order = (rank != UNKNOWN ? clamp_i64(rank, 0, INT32_MAX) : INT32_MAX) << 24 | place,
            .is_launcher = is_launcher(builder, id),
        };
        builder->process_nodes[id] = add_node(builder, node, id) + 1;
    }
    return builder->process_nodes[id] - 1;
}

static int gpu_node(struct builder *builder, const struct lane *lane) {
    int parent = process_node(builder, lane->process);
    uint64_t family = mix(key_of(builder, parent), 0, "gpu");
    int64_t number = trace_device(builder->trace, lane->device)->ordinal;
    int64_t ordinal = ordinal_of(builder, family, lane->device);
    struct lane_node node = {
        .key = mix(family, ordinal, NULL),
        .kind = NODE_GPU,
        .label = number == UNKNOWN ? xstrdup("GPU") : xasprintf("GPU %" PRId64, number),
        .parent = parent,
        .order = order_of(PLACE_GPU, ordinal),
    };
    return add_node(builder, node, lane->process);
}

static char *thread_label(const struct thread *thread, const struct process *process) {
    bool is_main = thread->tid == process->pid;
    if (thread->name && *thread->name && (is_main || !text_equal(thread->name, process->name)))
        return xstrdup(thread->name);
    if (is_main || thread->tid == UNKNOWN)
        return xstrdup(is_main ? "main thread" : "thread");
    return xasprintf("thread %" PRId64, thread->tid);
}

static int thread_node(struct builder *builder, uint32_t id) {
    if (builder->thread_nodes[id])
        return builder->thread_nodes[id] - 1;
    const struct thread *thread = trace_thread(builder->trace, id);
    const struct process *process = trace_process(builder->trace, thread->process);
    uint32_t kinds = builder->thread_kinds[id];
    bool is_main = thread->tid == process->pid, calls_cuda = kinds & LANE_BIT(LANE_API);

    int parent = process_node(builder, thread->process);
    enum place_among_siblings place = calls_cuda ? PLACE_CUDA_THREAD : PLACE_THREAD;
    if (is_main || thread->is_helper)
        place = is_main ? PLACE_MAIN_THREAD : PLACE_HELPER_THREAD;
    const char *name = is_main || text_equal(thread->name, process->name) ? NULL : thread->name;
    struct lane_node node = {
        .key = next_alike(builder, mix(key_of(builder, parent), place, name)),
        .kind = NODE_THREAD,
        .label = thread_label(thread, process),
        .parent = parent,
        .order = order_of(place, id),
        .is_profilers = thread->is_helper && !is_main,
        .is_main_thread = is_main,
    };
    builder->thread_nodes[id] = add_node(builder, node, thread->process) + 1;
    return builder->thread_nodes[id] - 1;
}

/* Unified memory's lanes have a name and no stream number. */
static bool holds_page_faults(const struct lane *lane) {
    return lane->kind == LANE_STREAM_SYNC && lane->name && lane->stream == UNKNOWN;
}

static char *stream_label(const struct lane *lane) {
    const char *prefix = lane->kind == LANE_STREAM_SYNC ? "sync " : "";
    if (holds_page_faults(lane))
        return xstrdup("page faults");
    if (lane->name || lane->is_default_stream)
        return xasprintf("%s%s", prefix, lane->name ? lane->name : "default");
    if (lane->stream == UNKNOWN)
        return xstrdup(*prefix ? "sync" : "stream");
    return xasprintf("%s%" PRId64, *prefix ? prefix : "stream ", lane->stream);
}

static struct lane_node stream_node(struct builder *builder, const struct lane *lane, int parent) {
    bool is_default = lane->is_default_stream ||
                      (lane->stream != UNKNOWN && lane->stream == builder->assumed_default_stream);
    uint64_t family = mix(mix(key_of(builder, parent), 0, "stream"), is_default, lane->name);
    int64_t which = (int64_t)mix((uint64_t)lane->context, lane->stream, NULL);
    int64_t number = lane->stream == UNKNOWN ? INT32_MAX : clamp_i64(lane->stream, 0, INT32_MAX);
    return (struct lane_node){
        .key = mix(mix(family, ordinal_of(builder, family, which), NULL), lane->kind, NULL),
        .label = stream_label(lane),
        .holds_page_faults = holds_page_faults(lane),
        .order = order_of(is_default ? PLACE_DEFAULT_STREAM : PLACE_STREAM,
                          number * 2 + (lane->kind == LANE_STREAM_SYNC)),
    };
}

/* Ranges of no domain are NVTX's, except in a framework's own trace. */
static const char *ranges_name(const struct builder *builder, const struct lane *lane) {
    const char *tool = trace_run(builder->trace)->tool;
    bool is_nvtx = !tool || text_equal(tool, "cuview") || text_equal(tool, "Nsight Systems") ||
                   text_equal(tool, "nvprof");
    return lane->name || !is_nvtx ? lane->name : "NVTX";
}

/* The one name of all the lanes of ranges of its process, such as NCCL or OpenACC; else NULL. */
static const char *projected_name(const struct builder *builder, const struct lane *projected) {
    const struct lane *first = NULL;
    for (uint32_t id = 1; id <= trace_counts(builder->trace)->lanes; id++) {
        const struct lane *lane = trace_lane(builder->trace, id);
        if (lane->kind != LANE_RANGES || lane->process != projected->process)
            continue;
        if (first && !text_equal(first->name, lane->name))
            return NULL;
        first = lane;
    }
    return first ? ranges_name(builder, first) : NULL;
}

/* Nsight Systems gives a GPU no other counters than its metrics and the allocations. */
static bool holds_metric(const struct builder *builder, const struct lane *lane) {
    return lane->kind == LANE_COUNTER && lane->device &&
           !text_equal(lane->name, DEVICE_MEMORY_LANE) &&
           text_equal(trace_run(builder->trace)->tool, "Nsight Systems");
}

static enum sensor_rank sensor_rank_of(const struct builder *builder, const struct lane *lane) {
    enum sensor sensor = sensor_of_lane(lane);
    int64_t peak = trace_track(builder->trace, lane->first_track)->peak;
    if (!sensor && !holds_metric(builder, lane))
        return SENSOR_RANK_NONE;
    if ((sensor == SENSED_THROTTLE && throttle_slowing(throttle_reasons(peak) & ~THROTTLE_IDLE)) ||
        (sensor == SENSED_OTHERS && peak > 0))
        return SENSOR_RANK_ALARM;
    bool is_key = sensor == SENSED_CLOCK || sensor == SENSED_POWER ||
                  text_equal(lane->name, "SMs Active") || text_equal(lane->name, "Tensor Active");
    /* Readings begin late, so a short run's lane would be mostly blank. */
    bool is_filled = trace_track(builder->trace, lane->first_track)->busy_ns >=
                     min_i64(trace_run(builder->trace)->wall_ns / 2, 1000000000);
    return is_key && (is_filled || !sensor) ? SENSOR_RANK_KEY : SENSOR_RANK_DETAIL;
}

static struct lane_node named_node(struct builder *builder, const struct lane *lane, int parent) {
    static const struct {
        const char *label;
        enum place_among_siblings place;
    } kinds[LANE_KIND_COUNT] = {
        [LANE_STATES] = {"CPU", PLACE_STATES},
        [LANE_RANGES] = {"ranges", PLACE_RANGES},
        [LANE_SPANS] = {"spans", PLACE_SPANS},
        [LANE_API] = {"CUDA API", PLACE_API},
        [LANE_OS_CALLS] = {"OS calls", PLACE_OTHER},
        [LANE_SAMPLES] = {"samples", PLACE_OTHER},
        [LANE_OVERHEAD] = {"overhead", PLACE_OVERHEAD},
        [LANE_PROJECTED] = {"ranges", PLACE_PROJECTED},
        [LANE_GPU_BUSY] = {"busy", PLACE_STATES},
        [LANE_COUNTER] = {"counter", PLACE_OTHER},
    };
    const char *name = lane->kind == LANE_RANGES ? ranges_name(builder, lane) : lane->name;
    if (lane->kind == LANE_PROJECTED)
        name = projected_name(builder, lane);
    int64_t order = order_of(kinds[lane->kind].place, lane->kind * 2 + (lane->name != NULL));
    if (sensor_of_lane(lane) || holds_metric(builder, lane))
        order = order_of(sensor_of_lane(lane) ? PLACE_SENSOR : PLACE_METRIC, sensor_of_lane(lane));
    return (struct lane_node){
        .key = next_alike(builder, mix(key_of(builder, parent), 100 + lane->kind, lane->name)),
        .label = xstrdup(name && *name ? name : kinds[lane->kind].label),
        .order = order,
    };
}

/* A group draws its first lane until a plan finds a better one; a GPU's union is the best. */
static void offer_summary(struct builder *builder, int group, uint32_t id) {
    bool is_union = trace_lane(builder->trace, id)->kind == LANE_GPU_BUSY;
    for (; group != NO_NODE; group = builder->lanes->nodes.items[group].parent) {
        uint32_t *summary = &builder->lanes->nodes.items[group].lane[builder->side];
        if (!*summary || (is_union && trace_lane(builder->trace, *summary)->kind != LANE_GPU_BUSY))
            *summary = id;
    }
}

static int parent_of(struct builder *builder, const struct lane *lane) {
    if (lane->thread)
        return thread_node(builder, lane->thread);
    return lane->device ? gpu_node(builder, lane) : process_node(builder, lane->process);
}

/* The code of a thread is drawn from its calls and from the lane of where it was seen. Its node
 * stands on the first of the two. */
static int code_node(struct builder *builder, uint32_t id, int parent) {
    struct lane_node wanted = {.key = mix(key_of(builder, parent), 0, "code"),
                               .kind = NODE_LANE,
                               .label = xstrdup("code"),
                               .parent = parent,
                               .order = order_of(PLACE_CODE, 0),
                               .lane_kind = LANE_CODE,
                               .shown_tracks = 1};
    int index = add_node(builder, wanted, trace_lane(builder->trace, id)->process);
    struct lane_node *node = &builder->lanes->nodes.items[index];
    if (!node->lane[builder->side] || trace_lane(builder->trace, id)->kind == LANE_API)
        node->lane[builder->side] = id;
    node->tracks[builder->side] = 1;
    node->use.events = 1;
    return index;
}

static void add_lane(struct builder *builder, uint32_t id) {
    const struct lane *lane = trace_lane(builder->trace, id);
    int parent = parent_of(builder, lane), index = parent;
    if (lane->kind == LANE_CODE) {
        builder->lanes->node_of_lane[builder->side][id] = code_node(builder, id, parent);
        return;
    }
    if (lane->kind == LANE_API && code_timeline_exists(builder->stacks, lane->thread))
        code_node(builder, id, parent);
    offer_summary(builder, parent, id);
    if (lane->kind != LANE_GPU_BUSY || parent == NO_NODE) {
        bool is_stream = lane->kind == LANE_STREAM || lane->kind == LANE_STREAM_SYNC;
        struct lane_node node =
            is_stream ? stream_node(builder, lane, parent) : named_node(builder, lane, parent);
        node.key = next_alike(builder, node.key);
        node.kind = NODE_LANE;
        node.parent = parent;
        node.lane_kind = lane->kind;
        node.shown_tracks = 1;
        index = add_node(builder, node, lane->process);
        builder->lanes->nodes.items[index].lane[builder->side] = id;
        builder->lanes->nodes.items[index].tracks[builder->side] = (int)lane->track_count;
        enum sensor_rank *sensor = &builder->lanes->nodes.items[index].sensor;
        *sensor = (enum sensor_rank)max_i64(*sensor, sensor_rank_of(builder, lane));
        struct steps_span whole = {
            0, clamp_i64(trace_run(builder->trace)->wall_ns, 1, TRACE_MAX_TIME), 1};
        lane_use_join(&builder->lanes->nodes.items[index].use,
                      lane_use_guess(builder->trace, id, &whole));
    }
    builder->lanes->node_of_lane[builder->side][id] = index;
}

struct sortable {
    int64_t keys[4];
    uint32_t id;
};

static int compare_sortable(const void *left, const void *right) {
    const struct sortable *a = left, *b = right;
    for (size_t i = 0; i < COUNT_OF(a->keys); i++)
        if (a->keys[i] != b->keys[i])
            return compare_i64(a->keys[i], b->keys[i]);
    return compare_i64(a->id, b->id);
}

/* Adds streams first and sorted, so that processes with GPU work come first and both runs number
 * their streams alike. */
static void add_run(struct builder *builder) {
    const struct trace_counts *counts = trace_counts(builder->trace);
    ARRAY(struct sortable) order = {0};
    for (uint32_t id = 1; id <= counts->lanes; id++) {
        const struct lane *lane = trace_lane(builder->trace, id);
        builder->lanes->node_of_lane[builder->side][id] = NO_NODE;
        builder->thread_kinds[lane->thread] |= LANE_BIT(lane->kind);
        int64_t unit = lane->device ? trace_device(builder->trace, lane->device)->ordinal : 0;
        int64_t within = lane->thread ? trace_thread(builder->trace, lane->thread)->tid : 0;
        if (lane->track_count > 0)
            array_push(&order, (struct sortable){{lane->kind != LANE_STREAM, lane->process, unit,
                                                  lane->device ? lane->stream : within},
                                                 id});
    }
    array_sort(&order, compare_sortable);
    array_for_each (entry, &order)
        add_lane(builder, entry->id);
    array_free(&order);
}

static void link_siblings(struct lanes *lanes) {
    ARRAY(struct sortable) order = {0};
    for (size_t i = 0; i < lanes->nodes.count; i++)
        array_push(&order, (struct sortable){{lanes->nodes.items[i].order}, (uint32_t)i});
    array_sort(&order, compare_sortable);
    for (size_t i = order.count; i-- > 0;) {
        struct lane_node *node = &lanes->nodes.items[order.items[i].id];
        int *first = node->parent == NO_NODE ? &lanes->first_root
                                             : &lanes->nodes.items[node->parent].first_child;
        node->next_sibling = *first;
        *first = (int)order.items[i].id;
    }
    array_free(&order);
}

static void keep_choices(struct lanes *lanes, const struct lanes *before) {
    array_for_each (node, &lanes->nodes) {
        const int64_t *index = map_find(&before->by_key, (int64_t)node->key);
        if (!index)
            continue;
        const struct lane_node *old = &before->nodes.items[*index - 1];
        node->is_folded = old->is_folded;
        node->is_pinned = old->is_pinned;
        node->is_chosen = old->is_chosen;
        node->minor = old->minor;
        node->shown_tracks = old->shown_tracks;
        if (before->is_surveyed)
            node->use = old->use;
    }
    lanes->is_surveyed = before->is_surveyed;
}

static bool has_several_processes(const struct trace *trace) {
    for (uint32_t id = 2; id <= trace_counts(trace)->lanes; id++)
        if (trace_lane(trace, id)->process != trace_lane(trace, 1)->process)
            return true;
    return false;
}

/* UNKNOWN if no stream is marked as the default. */
static int64_t default_stream_of(const struct trace *trace) {
    for (uint32_t id = 1; id <= trace_counts(trace)->lanes; id++)
        if (trace_lane(trace, id)->is_default_stream)
            return trace_lane(trace, id)->stream;
    return UNKNOWN;
}

static void note_ranks(struct builder *builder) {
    const char *host = NULL;
    builder->first_rank_start_ns = INT64_MAX;
    for (uint32_t id = 1; id <= trace_counts(builder->trace)->processes; id++) {
        const struct process *process = trace_process(builder->trace, id);
        if (process_is_rank(builder->trace, id)) {
            builder->has_ranks = true;
            builder->first_rank_start_ns = min_i64(builder->first_rank_start_ns, process->start_ns);
        }
        builder->has_several_hosts |= host && process->host && !text_equal(host, process->host);
        host = process->host ? process->host : host;
    }
}

static void add_rest(struct lanes *lanes) {
    lanes->rest = (int)lanes->nodes.count;
    struct lane_node rest = {.key = mix(0, 0, "rest"),
                             .kind = NODE_REST,
                             .label = xstrdup("more"),
                             .parent = NO_NODE,
                             .first_child = NO_NODE,
                             .order = INT64_MAX,
                             .is_folded = true};
    array_push(&lanes->nodes, rest);
    *map_put(&lanes->by_key, (int64_t)rest.key) = lanes->rest + 1;
}

void lane_tree_build(struct lanes *lanes, struct trace *const *traces, int run_count,
                     const struct lanes *before) {
    *lanes = (struct lanes){.first_root = NO_NODE, .run_count = run_count};
    bool has_process_level = false;
    for (int side = 0; side < run_count; side++)
        has_process_level |= has_several_processes(traces[side]);
    for (int side = 0; side < run_count; side++) {
        const struct trace_counts *counts = trace_counts(traces[side]);
        struct builder builder = {
            .lanes = lanes,
            .trace = traces[side],
            .stacks = stacks_new(traces[side]),
            .side = side,
            .has_process_level = has_process_level,
            .assumed_default_stream = default_stream_of(traces[side]) == UNKNOWN
                                          ? default_stream_of(traces[run_count - 1 - side])
                                          : UNKNOWN,
            .process_nodes = xcalloc(counts->processes + 1, sizeof(int)),
            .thread_nodes = xcalloc(counts->threads + 1, sizeof(int)),
            .thread_kinds = xcalloc(counts->threads + 1, sizeof(uint32_t)),
        };
        lanes->node_of_lane[side] = xcalloc(counts->lanes + 1, sizeof(int));
        note_ranks(&builder);
        add_run(&builder);
        stacks_free(builder.stacks);
        free(builder.process_nodes);
        free(builder.thread_nodes);
        free(builder.thread_kinds);
        map_free(&builder.seen);
        map_free(&builder.ordinals);
    }
    add_rest(lanes);
    link_siblings(lanes);
    if (before)
        keep_choices(lanes, before);
}

void lane_tree_feature(struct lanes *lanes, int node) {
    struct lane_node *nodes = lanes->nodes.items;
    int *link = &lanes->first_root;
    while (*link != node)
        link = &nodes[*link].next_sibling;
    *link = nodes[node].next_sibling;
    nodes[node].next_sibling = lanes->first_root;
    nodes[node].is_featured = true;
    lanes->first_root = node;
}

void lane_tree_free(struct lanes *lanes) {
    array_for_each (node, &lanes->nodes)
        free(node->label);
    array_free(&lanes->nodes);
    array_free(&lanes->rows);
    map_free(&lanes->by_key);
    for (int side = 0; side < SIDE_COUNT; side++)
        free(lanes->node_of_lane[side]);
}
