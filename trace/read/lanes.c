/* Lists the lanes of each process, so that work on one process need not look at all lanes. */
#include "trace/read/lanes.h"

#include "trace/read/state.h"

void lanes_index(struct trace *trace) {
    trace->process_lanes = xcalloc((size_t)trace->counts.processes + 1, sizeof(struct lane_ids));
    for (uint32_t id = 1; id <= trace->counts.lanes; id++) {
        array_push(&trace->process_lanes[0], id);
        array_push(&trace->process_lanes[trace_lane(trace, id)->process], id);
    }
}

void lanes_free_index(struct trace *trace) {
    for (size_t id = 0; trace->process_lanes && id <= trace->counts.processes; id++)
        array_free(&trace->process_lanes[id]);
    free(trace->process_lanes);
}

const struct lane_ids *trace_lanes_of(const struct trace *trace, uint32_t process) {
    return &trace->process_lanes[process];
}
