#include "analysis/code/neighbours.h"

#include "analysis/names/classes.h"
#include "base/array.h"

enum {
    MOST_PASSED = 64 /* calls, as of a thread that polls */
};

bool call_has_site(const struct event_type *type) {
    enum call_class class = call_class_of(type->name);
    return class >= CALL_LAUNCH && class <= CALL_ALLOCATION;
}

uint32_t thread_track(const struct trace *trace, uint32_t thread, enum lane_kind kind) {
    array_for_each (id, trace_lanes_of(trace, thread ? trace_thread(trace, thread)->process : 0))
        if (trace_lane(trace, *id)->kind == kind && trace_lane(trace, *id)->thread == thread)
            return trace_lane(trace, *id)->first_track;
    return 0;
}

struct neighbour neighbour_from(struct trace *trace, uint32_t track, int64_t id, int direction) {
    struct neighbour found = {0};
    for (int passed = 0; passed < MOST_PASSED; passed++, id += direction) {
        if (!trace_event(trace, id, &found.call) || found.call.track != track)
            break;
        found.stack = trace_stack(trace, id);
        if (found.stack || call_has_site(trace_type(trace, found.call.type)))
            return found;
    }
    return (struct neighbour){0};
}
