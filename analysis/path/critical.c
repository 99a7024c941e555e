#include "analysis/path/critical.h"

#include "analysis/math/sums.h"
#include "analysis/names/canonical.h"

#include <string.h>

struct segment_list critical_path(const struct timing *timing, uint32_t end, int64_t to_ns,
                                  int64_t length_ns) {
    struct segment_list path = {0};
    int64_t from_ns = to_ns - length_ns;
    for (uint32_t id = end; id && to_ns > from_ns;) {
        uint32_t before = timing->graph->edges.items[timing->last_edges[id]].from;
        int64_t ready_ns = before ? max_i64(timing->times_ns[before], from_ns) : from_ns;
        if (ready_ns < to_ns)
            array_push(&path, (struct segment){ready_ns, to_ns, id});
        to_ns = min_i64(to_ns, ready_ns);
        id = before;
    }
    return path;
}

struct segment_list critical_path_recorded(const struct graph *graph) {
    struct timing timing = timing_recorded(graph);
    struct segment_list path = critical_path(&timing, graph->end, graph->span.to_ns,
                                             graph->span.to_ns - graph->span.from_ns);
    timing_free(&timing);
    return path;
}

struct summer {
    const struct graph *graph;
    struct names *names;
    size_t run;
    struct stacks *stacks;
    struct path_sum sum;
    struct interner keys;  /* of the rows */
    struct map by_context; /* time */
};

/* What a row is of: a type, or a line's frame, or neither. */
struct subject {
    enum path_kind kind;
    uint32_t type, site;
};

static struct subject subject_of_host(const struct summer *summer, const struct node *node) {
    uint32_t site = stacks_facts(summer->stacks, node->stack)->site;
    uint32_t range = node->context ? graph_context_at(summer->graph, node->context)->type : 0;
    const struct event_type *type = range ? trace_type(summer->graph->trace, range) : NULL;
    if (type && type->kind == EVENT_OVERHEAD && overhead_class_of(type->name) == OVERHEAD_PROFILER)
        return (struct subject){PATH_PROFILER};
    if (site && node->is_seen)
        return (struct subject){PATH_LINE, .site = site};
    if (node->type)
        return (struct subject){PATH_FUNCTION, node->type};
    if (range)
        return (struct subject){PATH_RANGE, range};
    return site ? (struct subject){PATH_LINE, .site = site} : (struct subject){PATH_HOST};
}

static struct subject subject_of(const struct summer *summer, const struct node *node) {
    static const enum path_kind kinds[] = {[EVENT_KERNEL] = PATH_KERNEL,
                                           [EVENT_MEMCPY] = PATH_COPY,
                                           [EVENT_MEMSET] = PATH_MEMSET,
                                           [EVENT_GRAPH] = PATH_GRAPH};
    bool has_no_cause = !node->last_edge && node->spent != SPENT_HOST;
    if (node->is_unexplained || has_no_cause || node->spent == SPENT_NOTHING)
        return (struct subject){PATH_UNEXPLAINED};
    if (node->spent == SPENT_GAP)
        return (struct subject){PATH_GAP};
    if (node->spent == SPENT_WORK)
        return (struct subject){kinds[trace_type(summer->graph->trace, node->type)->kind],
                                node->type};
    if (node->event)
        return (struct subject){node->is_communication ? PATH_MPI : PATH_CALL, node->type};
    return subject_of_host(summer, node);
}

static const char *keep(struct summer *summer, const char *text) {
    return interner_keep(&summer->sum.text, text);
}

static void name_row(struct summer *summer, struct subject subject, struct path_row *row) {
    static const char *const names[] = {[PATH_HOST] = HOST_CODE,
                                        [PATH_PROFILER] = "the profiler",
                                        [PATH_GAP] = "gaps before GPU work",
                                        [PATH_UNEXPLAINED] = "unexplained"};
    char *name = subject.type   ? name_canonical(trace_type(summer->graph->trace, subject.type))
                 : subject.site ? stacks_title(summer->stacks, subject.site)
                                : xstrdup(names[subject.kind]);
    row->name = row->short_name = keep(summer, name);
    if (subject.type && subject.kind != PATH_RANGE && summer->names)
        row->short_name = keep(summer, names_short(summer->names, summer->run, subject.type));
    free(name);
}

static struct path_row *row_of(struct summer *summer, struct subject subject) {
    struct stacks *stacks = summer->stacks;
    const uint64_t key[] = {subject.kind, subject.type ? stacks_type_key(stacks, subject.type)
                                                       : stacks_line_key(stacks, subject.site)};
    bool is_new = false;
    uint32_t id = intern(&summer->keys, key, sizeof key, &is_new);
    if (is_new) {
        array_push(
            &summer->sum.rows,
            (struct path_row){subject.kind, .own_ns = subject.kind <= PATH_GRAPH ? 0 : UNKNOWN});
        name_row(summer, subject, array_last(&summer->sum.rows));
    }
    return &summer->sum.rows.items[id - 1];
}

static void add_segment(struct summer *summer, const struct segment *segment) {
    const struct node *node = graph_node(summer->graph, segment->node);
    struct subject subject = subject_of(summer, node);
    struct path_row *row = row_of(summer, subject);
    int64_t ns = segment->to_ns - segment->from_ns;
    row->ns += ns;
    if (ns > row->longest.to_ns - row->longest.from_ns) {
        row->longest = *segment;
        row->event = node->event;
    }
    summer->sum.ns += ns;
    summer->sum.unexplained_ns += subject.kind == PATH_UNEXPLAINED ? ns : 0;
    if (subject.kind <= PATH_MPI)
        *map_put(&summer->sum.by_name, (int64_t)stacks_type_key(summer->stacks, subject.type)) +=
            ns;
    *map_put(&summer->by_context, node->context) += ns;
}

/* A range inside another of its name counts once. */
static void add_to_ranges(struct summer *summer, uint32_t context, int64_t ns) {
    struct map seen = {0};
    for (; context; context = graph_context_at(summer->graph, context)->parent) {
        int64_t key = (int64_t)stacks_type_key(summer->stacks,
                                               graph_context_at(summer->graph, context)->type);
        if (!(*map_put(&seen, key))++)
            *map_put(&summer->sum.by_name, key) += ns;
    }
    map_free(&seen);
}

/* Work that is never on the path gets a row too, as that is news. */
static void add_own_times(struct summer *summer) {
    const struct graph *graph = summer->graph;
    array_for_each (node, &graph->nodes) {
        if (!node->is_work_end)
            continue;
        int64_t ns = min_i64(node->time_ns, graph->span.to_ns) -
                     max_i64(node[-1].time_ns, graph->span.from_ns);
        if (ns > 0)
            sum_add(&row_of(summer, subject_of(summer, node))->own_ns, ns);
    }
}

static int compare_rows(const void *left, const void *right) {
    const struct path_row *a = left, *b = right;
    return a->ns != b->ns           ? compare_i64(b->ns, a->ns)
           : a->own_ns != b->own_ns ? compare_i64(b->own_ns, a->own_ns)
           : a->kind != b->kind     ? compare_i64(a->kind, b->kind)
                                    : strcmp(a->name, b->name);
}

struct path_sum path_sum_of(const struct graph *graph, const struct segment_list *path,
                            struct names *names, size_t run, struct stacks *stacks) {
    struct summer summer = {graph, names, run, stacks};
    array_for_each (segment, path)
        add_segment(&summer, segment);
    for (size_t i = 0; i < summer.by_context.capacity; i++)
        if (summer.by_context.slots[i].used)
            add_to_ranges(&summer, (uint32_t)summer.by_context.slots[i].key,
                          summer.by_context.slots[i].value);
    add_own_times(&summer);
    array_sort(&summer.sum.rows, compare_rows);
    interner_free(&summer.keys);
    map_free(&summer.by_context);
    return summer.sum;
}

void path_sum_free(struct path_sum *sum) {
    array_free(&sum->rows);
    map_free(&sum->by_name);
    interner_free(&sum->text);
}

const char *path_kind_name(enum path_kind kind) {
    static const char *const names[PATH_KIND_COUNT] = {
        "kernel",   "memcpy", "memset", "graph",    "api", "mpi",        "line",
        "function", "range",  "host",   "overhead", "gap", "unexplained"};
    return names[kind];
}
