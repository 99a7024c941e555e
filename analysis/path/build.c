#include "analysis/path/build.h"

#include "analysis/path/gpu_work.h"
#include "analysis/path/hand_overs.h"
#include "analysis/path/inference.h"
#include "analysis/path/partners.h"
#include "analysis/path/streams.h"
#include "analysis/path/threads.h"
#include "base/text.h"
#include "trace/message.h"

/* By process: whether it has GPU work or MPI calls. */
static bool *find_processes(const struct trace *trace, uint32_t *first) {
    bool *takes_part = xcalloc((size_t)trace_counts(trace)->processes + 1, sizeof *takes_part);
    for (uint32_t id = 1; id <= trace_counts(trace)->lanes; id++) {
        const struct lane *lane = trace_lane(trace, id);
        if (lane->process && lane->event_count > 0 &&
            (lane->kind == LANE_STREAM ||
             (lane->kind == LANE_SPANS && text_equal(lane->name, MPI_LANE)))) {
            takes_part[lane->process] = true;
            *first = *first ? *first : lane->process;
        }
    }
    return takes_part;
}

/* The thread with the most calls stands for its process. */
static uint32_t last_host_node(const struct builder *builder) {
    const struct node_list *most = NULL;
    for (uint32_t id = 1; id <= trace_counts(builder->trace)->threads; id++) {
        const struct node_list *nodes = &builder->threads[id].nodes;
        if (trace_thread(builder->trace, id)->process == builder->process &&
            nodes->count > (most ? most->count : 0))
            most = nodes;
    }
    size_t before = most ? nodes_until(builder->graph, most, builder->to_ns - 1) : 0;
    return most ? most->items[before < most->count ? before : most->count - 1] : 0;
}

static void read_process(struct builder *builder, uint32_t process) {
    builder->process = process;
    builder->streams = streams_new(builder);
    gpu_work_read(builder);
    threads_read(builder);
    hand_overs_add(builder);
    infer_waits(builder);
    builder->earliest_ns = min_i64(builder->earliest_ns, builder->from_ns);
    if (process == builder->graph->span.process)
        builder->graph->end = last_host_node(builder);
    streams_free(builder->streams);
    map_free(&builder->by_call);
    builder->operations.count = builder->work_ends.count = builder->calls.count = 0;
}

/* The path ends with the first work to reach the span's end, and the leading process's if that has
 * any. Only where the GPUs are idle then does it end on the host. */
static void choose_end(struct graph *graph) {
    const struct node *best = NULL, *last = NULL;
    bool best_leads = false;
    array_for_each (node, &graph->nodes) {
        if (!node->is_work_end)
            continue;
        last = !last || node->time_ns > last->time_ns ? node : last;
        bool leads = graph_lane(graph, node)->process == graph->span.process;
        if (node->time_ns < graph->span.to_ns || (best_leads && !leads))
            continue;
        if (!best || leads != best_leads || node->time_ns < best->time_ns) {
            best = node;
            best_leads = leads;
        }
    }
    best = best || graph->end ? best : last;
    graph->end = best ? (uint32_t)(best - graph->nodes.items) : graph->end;
}

static void builder_free(struct builder *builder) {
    for (uint32_t id = 1; id <= trace_counts(builder->trace)->threads; id++) {
        array_free(&builder->threads[id].nodes);
        array_free(&builder->threads[id].sleeps);
    }
    free(builder->threads);
    map_free(&builder->classes);
    map_free(&builder->communicators);
    array_free(&builder->blind_starts);
    array_free(&builder->submits);
    array_free(&builder->operations);
    array_free(&builder->work_ends);
    array_free(&builder->calls);
}

struct graph *graph_build(struct stacks *stacks, const struct comm *comm, struct path_span span,
                          const struct progress *progress, struct error *error) {
    struct trace *trace = stacks_trace(stacks);
    const struct trace_counts *counts = trace_counts(trace);
    bool *takes_part = find_processes(trace, &span.process), ok = true;
    struct builder builder = {graph_empty(trace, span),
                              trace,
                              stacks,
                              .threads =
                                  xcalloc((size_t)counts->threads + 1, sizeof *builder.threads),
                              .earliest_ns = span.from_ns,
                              .to_ns = span.to_ns,
                              .has_partners = comm->calls.count > 1 && !comm->is_sampled};
    partners_set_clocks(builder.graph, comm);
    for (uint32_t id = 1; ok && id <= counts->processes; id++) {
        ok = progress_step(progress, "Following dependencies", id - 1, counts->processes, error);
        if (ok && takes_part[id])
            read_process(&builder, id);
    }
    if (ok) {
        if (builder.has_partners)
            partners_add(&builder, comm);
        infer_work_order(&builder);
        graph_settle(builder.graph);
        mark_unexplained(&builder);
        choose_end(builder.graph);
    }
    builder_free(&builder);
    free(takes_part);
    if (ok)
        return builder.graph;
    graph_free(builder.graph);
    return NULL;
}
