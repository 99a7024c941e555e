#include "analysis/path/graph.h"

enum {
    /* The GPU's clock and the host's differ a little. An edge that runs back by more is false. */
    TOLERANCE_NS = 50000,
};

struct graph *graph_empty(struct trace *trace, struct path_span span) {
    struct graph *graph = xmalloc(sizeof *graph);
    *graph = (struct graph){
        trace, span,
        .ahead_ns = xcalloc((size_t)trace_counts(trace)->processes + 1, sizeof *graph->ahead_ns)};
    array_extend(&graph->nodes, 1);
    array_extend(&graph->edges, 1);
    array_extend(&graph->pauses, 1);
    return graph;
}

void graph_free(struct graph *graph) {
    if (!graph)
        return;
    array_free(&graph->nodes);
    array_free(&graph->edges);
    array_free(&graph->pauses);
    array_free(&graph->order);
    interner_free(&graph->contexts);
    free(graph->ahead_ns);
    free(graph);
}

uint32_t graph_add_node(struct graph *graph, struct node node) {
    array_push(&graph->nodes, node);
    return (uint32_t)graph->nodes.count - 1;
}

void graph_add_edge(struct graph *graph, uint32_t from, uint32_t to, enum edge_kind kind) {
    struct node *node = graph_node(graph, to);
    if (!from || from == to)
        return;
    if (graph_node(graph, from)->time_ns - node->time_ns > TOLERANCE_NS) {
        graph->dropped_edges++;
        return;
    }
    array_push(&graph->edges, (struct edge){from, node->first_edge, kind});
    node->first_edge = (uint32_t)graph->edges.count - 1;
}

uint32_t graph_join(struct graph *graph, uint32_t a, uint32_t b) {
    if (!a || !b || a == b)
        return a ? a : b;
    const struct node *later =
        graph_node(graph, graph_node(graph, a)->time_ns > graph_node(graph, b)->time_ns ? a : b);
    uint32_t join = graph_add_node(graph, (struct node){later->time_ns, .lane = later->lane});
    graph_add_edge(graph, a, join, EDGE_ORDER);
    graph_add_edge(graph, b, join, EDGE_ORDER);
    return join;
}

int64_t graph_ready_ns(const struct graph *graph, uint32_t node) {
    int64_t ready_ns = INT64_MIN;
    graph_for_each_edge (edge, graph, graph_node(graph, node))
        ready_ns = max_i64(ready_ns, graph_node(graph, edge->from)->time_ns);
    return ready_ns;
}

uint32_t graph_context(struct graph *graph, uint32_t parent, uint32_t type) {
    return intern(&graph->contexts, &(struct context){parent, type}, sizeof(struct context), NULL);
}

/* Of two that came together, the more direct cause has the lower kind. */
static void settle_node(struct graph *graph, uint32_t id) {
    struct node *node = graph_node(graph, id);
    int64_t ready_ns = graph_ready_ns(graph, id);
    graph_for_each_edge (edge, graph, node)
        if (graph_node(graph, edge->from)->time_ns == ready_ns &&
            (!node->last_edge || edge->kind < graph->edges.items[node->last_edge].kind))
            node->last_edge = (uint32_t)(edge - graph->edges.items);
    if (node->last_edge) {
        node->time_ns = node->spent == SPENT_NOTHING ? ready_ns : max_i64(node->time_ns, ready_ns);
        node->delay_ns = node->time_ns - ready_ns;
    }
    array_push(&graph->order, id);
}

enum progress_mark {
    UNSEEN,
    OPEN,
    SETTLED
};

/* A search in depth, in which an edge that closes a cycle is dropped. */
static void settle_from(struct graph *graph, uint32_t first, unsigned char *marks) {
    struct visit {
        uint32_t node, *link; /* to the next edge to follow */
    };
    ARRAY(struct visit) stack = {0};
    array_push(&stack, (struct visit){first, &graph_node(graph, first)->first_edge});
    marks[first] = OPEN;
    while (stack.count) {
        struct visit *top = array_last(&stack);
        struct edge *edge = &graph->edges.items[*top->link];
        if (!*top->link) {
            settle_node(graph, top->node);
            marks[top->node] = SETTLED;
            stack.count--;
        } else if (marks[edge->from] == OPEN) {
            *top->link = edge->next;
            graph->dropped_edges++;
        } else if (marks[edge->from] == SETTLED) {
            top->link = &edge->next;
        } else {
            marks[edge->from] = OPEN;
            array_push(&stack,
                       (struct visit){edge->from, &graph_node(graph, edge->from)->first_edge});
        }
    }
    array_free(&stack);
}

void graph_settle(struct graph *graph) {
    unsigned char *marks = xcalloc(graph->nodes.count, 1);
    for (uint32_t id = 1; id < graph->nodes.count; id++)
        if (marks[id] == UNSEEN)
            settle_from(graph, id, marks);
    free(marks);
}
