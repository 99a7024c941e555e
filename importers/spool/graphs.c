#include "importers/spool/graphs.h"

/* A graph that would pass one of these is left without edges. */
enum {
    MAX_GRAPHS = 1 << 16, /* of one process at a time */
    MAX_NODES = 1 << 20,  /* of one graph */
    MAX_PARTS = 1 << 22,  /* the nodes and edges of all graphs at a time */
};

/* Between the numbers of two nodes within their graph. */
struct edge {
    uint32_t to, from;
};

struct graph {
    int64_t id;
    ARRAY(bool) nodes; /* by number: whether it was made */
    ARRAY(struct edge) edges;
    bool is_doubtful; /* it is then kept empty */
};

struct spool_graphs {
    struct map places; /* from a graph's id to its place in `list` */
    ARRAY(struct graph) list;
    int64_t newest_id;
    int64_t doubtful_until; /* ids rise, and the graphs up to this one are given up */
};

static void give_up(struct spool *spool, struct graph *graph) {
    spool->graph_parts -= graph->nodes.count + graph->edges.count;
    array_free(&graph->nodes);
    array_free(&graph->edges);
    *graph = (struct graph){.id = graph->id, .is_doubtful = true};
}

static bool make_room(struct spool *spool, struct graph *graph, size_t parts) {
    if (spool->graph_parts + parts > MAX_PARTS)
        give_up(spool, graph);
    else
        spool->graph_parts += parts;
    return !graph->is_doubtful;
}

/* NULL unless it is there and can be trusted. It holds until a graph is added or forgotten. */
static struct graph *find_graph(struct spool_graphs *graphs, int64_t id) {
    const int64_t *place = map_find(&graphs->places, id);
    return place && !graphs->list.items[*place].is_doubtful ? &graphs->list.items[*place] : NULL;
}

static struct graph *find_or_add_graph(struct spool_graphs *graphs, int64_t id) {
    graphs->newest_id = max_i64(graphs->newest_id, id);
    if (id > graphs->doubtful_until && !map_find(&graphs->places, id)) {
        if (graphs->list.count == MAX_GRAPHS) {
            graphs->doubtful_until = id;
            return NULL;
        }
        *map_put(&graphs->places, id) = (int64_t)graphs->list.count;
        array_push(&graphs->list, (struct graph){.id = id});
    }
    return find_graph(graphs, id);
}

static void forget_graph(struct spool *spool, int64_t id) {
    struct spool_graphs *graphs = spool->source->graphs;
    const int64_t *found = map_find(&graphs->places, id);
    if (!found)
        return;
    int64_t place = *found;
    give_up(spool, &graphs->list.items[place]);
    graphs->list.items[place] = *array_last(&graphs->list);
    *map_put(&graphs->places, graphs->list.items[place].id) = place;
    graphs->list.count--;
    map_remove(&graphs->places, id);
}

void spool_doubt_graphs(struct spool *spool) {
    struct spool_graphs *graphs = spool->source->graphs;
    if (!graphs)
        return;
    while (graphs->list.count)
        forget_graph(spool, array_last(&graphs->list)->id);
    graphs->doubtful_until = graphs->newest_id;
}

/* An edge may be reported before its node. */
static bool reach_node(struct spool *spool, struct graph *graph, uint32_t number) {
    if (number < graph->nodes.count)
        return true;
    if (number >= MAX_NODES)
        give_up(spool, graph);
    else if (make_room(spool, graph, number + 1 - graph->nodes.count))
        array_extend(&graph->nodes, (size_t)number + 1);
    return !graph->is_doubtful;
}

static void add_node(struct spool *spool, int64_t node) {
    struct graph *graph = find_or_add_graph(spool->source->graphs, spool_graph_of(node));
    uint32_t number = spool_node_number(node);
    if (!graph || !reach_node(spool, graph, number))
        return;
    if (graph->nodes.items[number])
        give_up(spool, graph);
    else
        graph->nodes.items[number] = true;
}

static void add_edge(struct spool *spool, int64_t to, int64_t from) {
    if (!spool_graph_of(to) || spool_graph_of(to) != spool_graph_of(from)) {
        find_or_add_graph(spool->source->graphs, max_i64(spool_graph_of(to), spool_graph_of(from)));
        spool_doubt_graphs(spool);
        return;
    }
    struct graph *graph = find_or_add_graph(spool->source->graphs, spool_graph_of(to));
    struct edge edge = {spool_node_number(to), spool_node_number(from)};
    if (graph && reach_node(spool, graph, edge.to) && reach_node(spool, graph, edge.from) &&
        make_room(spool, graph, 1))
        array_push(&graph->edges, edge);
}

static struct graph *add_clone(struct spool *spool, int64_t id, int64_t original_id) {
    struct graph *clone = find_or_add_graph(spool->source->graphs, id);
    const struct graph *original = find_graph(spool->source->graphs, original_id);
    if (clone && (!original || clone->nodes.count))
        give_up(spool, clone);
    if (!clone || !original || clone->is_doubtful ||
        !make_room(spool, clone, original->nodes.count + original->edges.count))
        return NULL;
    array_for_each (is_made, &original->nodes)
        array_push(&clone->nodes, *is_made);
    array_for_each (edge, &original->edges)
        array_push(&clone->edges, *edge);
    return clone;
}

/* Several nodes with no edge at all could as well come from a CUPTI that reports none. */
static bool seems_whole(const struct graph *graph) {
    array_for_each (edge, &graph->edges)
        if (!graph->nodes.items[edge->from] || !graph->nodes.items[edge->to])
            return false;
    return graph->nodes.count == 1 || graph->edges.count > 0;
}

static int by_end(const void *a, const void *b) {
    const struct edge *first = a, *second = b;
    return first->to != second->to ? compare_i64(first->to, second->to)
                                   : compare_i64(first->from, second->from);
}

/* A node that follows none gets an edge from UNKNOWN. */
static void write_edges(struct spool *spool, struct graph *graph) {
    array_sort(&graph->edges, by_end);
    size_t next = 0;
    for (uint32_t node = 0; node < graph->nodes.count; node++) {
        struct graph_edge edge = {spool->source->process, UNKNOWN, spool_node_id(graph->id, node)};
        for (; next < graph->edges.count && graph->edges.items[next].to == node; next++) {
            int64_t from = spool_node_id(graph->id, graph->edges.items[next].from);
            if (from == edge.from)
                continue;
            edge.from = from;
            writer_graph_edge(spool->writer, &edge);
        }
        if (edge.from == UNKNOWN && graph->nodes.items[node])
            writer_graph_edge(spool->writer, &edge);
    }
}

void spool_take_graph_step(struct spool *spool, const struct spool_item *item) {
    int64_t step = item->record.graph_step.step;
    int64_t id = item->record.graph_step.id, other = item->record.graph_step.other;
    if (!spool->source->graphs)
        spool->source->graphs = xcalloc(1, sizeof *spool->source->graphs);
    if (step == SPOOL_NODE_MADE) {
        add_node(spool, id);
    } else if (step == SPOOL_EDGE_MADE) {
        add_edge(spool, id, other);
    } else if (step == SPOOL_GRAPH_CLONED || step == SPOOL_GRAPH_INSTANTIATED) {
        struct graph *clone = add_clone(spool, id, other);
        if (clone && step == SPOOL_GRAPH_INSTANTIATED && seems_whole(clone))
            write_edges(spool, clone);
    } else if (step == SPOOL_GRAPH_DESTROYED) {
        forget_graph(spool, id);
    } else {
        spool_doubt_graphs(spool);
    }
}

void spool_graphs_free(struct spool_graphs *graphs) {
    if (!graphs)
        return;
    array_for_each (graph, &graphs->list) {
        array_free(&graph->nodes);
        array_free(&graph->edges);
    }
    array_free(&graphs->list);
    map_free(&graphs->places);
    free(graphs);
}
