#include "trace/dependency.h"

#include <string.h>

#define GRAPH_NODE "graph_node"

static int64_t integer_named(const char *name, const struct attribute *attributes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (attributes[i].kind == ATTRIBUTE_INTEGER && strcmp(attributes[i].name, name) == 0)
            return attributes[i].integer;
    return UNKNOWN;
}

/* Returns how many attributes it added. */
static size_t add_known(struct attribute *out, const char *name, int64_t value) {
    if (value == UNKNOWN)
        return 0;
    *out = (struct attribute){name, ATTRIBUTE_INTEGER, .integer = value};
    return 1;
}

struct wait_target wait_target_unknown(void) {
    return (struct wait_target){UNKNOWN, UNKNOWN, UNKNOWN};
}

size_t wait_target_to_attributes(const struct wait_target *target,
                                 struct attribute attributes[WAIT_TARGET_ATTRIBUTES]) {
    size_t count = add_known(attributes, "context", target->context);
    count += add_known(attributes + count, "stream", target->stream);
    return count + add_known(attributes + count, "event", target->event);
}

struct wait_target wait_target_from_attributes(const struct attribute *attributes, size_t count) {
    return (struct wait_target){.context = integer_named("context", attributes, count),
                                .stream = integer_named("stream", attributes, count),
                                .event = integer_named("event", attributes, count)};
}

struct attribute graph_node_to_attribute(int64_t node) {
    return (struct attribute){GRAPH_NODE, ATTRIBUTE_INTEGER, .integer = node};
}

int64_t graph_node_from_attributes(const struct attribute *attributes, size_t count) {
    return integer_named(GRAPH_NODE, attributes, count);
}

int graph_edge_compare(const void *a, const void *b) {
    const struct graph_edge *x = a, *y = b;
    if (x->process != y->process)
        return compare_i64(x->process, y->process);
    return x->to != y->to ? compare_i64(x->to, y->to) : compare_i64(x->from, y->from);
}
