/* Reads the edges of CUDA graphs on first use. The functions are in reader.h. */
#include "trace/dependency.h"
#include "trace/read/records.h"

static bool edges_are_valid(const struct trace *trace) {
    const struct graph_edge *edges = trace->graph_edges.items;
    for (size_t i = 0; i < trace->graph_edges.count; i++)
        if (!edges[i].process || edges[i].process > trace->counts.processes ||
            edges[i].to == UNKNOWN || (i > 0 && graph_edge_compare(&edges[i - 1], &edges[i]) >= 0))
            return false;
    return true;
}

const struct graph_edge *trace_graph_edges(struct trace *trace, size_t *count) {
    if (!trace->has_read_graph_edges) {
        trace->has_read_graph_edges = true;
        if (records_read(trace, &graph_edge_table, 1, TRACE_MAX_GRAPH_EDGES, &trace->graph_edges) &&
            !edges_are_valid(trace))
            trace_damaged(trace, "graph_edge");
    }
    *count = trace->error.message ? 0 : trace->graph_edges.count;
    return trace->graph_edges.items;
}

const struct graph_edge *trace_graph_edges_into(struct trace *trace, uint32_t process, int64_t node,
                                                size_t *count) {
    size_t total, first = 0;
    const struct graph_edge *edges = trace_graph_edges(trace, &total);
    const struct graph_edge least = {process, UNKNOWN, node};
    for (size_t end = total; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (graph_edge_compare(&edges[middle], &least) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    size_t end = first;
    while (end < total && edges[end].process == process && edges[end].to == node)
        end++;
    *count = end - first;
    return *count ? edges + first : NULL;
}
