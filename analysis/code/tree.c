#include "analysis/code/tree.h"

#include "analysis/math/sums.h"

struct builder {
    const struct code_sides *sides;
    enum grouping grouping;
    struct code_tree tree;
    struct map places; /* from a node's key to its index */
    /* Of the side at hand. */
    int side;
    struct stacks *stacks;
    int *node_of_frame;     /* plus 1 */
    ARRAY(uint32_t) frames; /* reused */
};

static int child_of(struct builder *builder, int parent, uint64_t name, struct code_node node) {
    struct code_tree *tree = &builder->tree;
    const uint64_t parts[] = {tree->nodes.items[parent].key, node.kind, name};
    node.key = hash_bytes(parts, sizeof parts) | 2;
    int64_t *index = map_put(&builder->places, (int64_t)node.key);
    if (!*index) {
        node.parent = parent;
        node.depth = tree->nodes.items[parent].depth + 1;
        *index = (int64_t)tree->nodes.count;
        array_push(&tree->nodes, node);
    }
    struct code_node *found = &tree->nodes.items[*index];
    found->side = builder->side;
    found->frame = node.frame;
    found->type = node.type;
    found->words = node.words;
    return (int)*index;
}

static bool shows(const struct builder *builder, uint32_t frame) {
    const struct frame_facts *facts = stacks_facts(builder->stacks, frame);
    if (builder->grouping == GROUP_BY_LINE)
        return facts->owner >= OWNER_PACKAGE;
    return builder->grouping == GROUP_BY_FRAME || facts->frame->kind == FRAME_MODULE ||
           facts->frame->kind == FRAME_OPERATOR;
}

static int frame_below(struct builder *builder, int parent, uint32_t frame) {
    if (!shows(builder, frame))
        return parent;
    return child_of(builder, parent, code_sides_line_key(builder->sides, builder->side, frame),
                    (struct code_node){CODE_FRAME, .frame = frame});
}

static uint32_t caller_of(const struct builder *builder, uint32_t frame) {
    return stacks_facts(builder->stacks, frame)->frame->caller;
}

static int node_of_stack(struct builder *builder, uint32_t stack) {
    uint32_t known = stack;
    for (; known && !builder->node_of_frame[known]; known = caller_of(builder, known))
        array_push(&builder->frames, known);
    int node = known ? builder->node_of_frame[known] - 1 : 0;
    while (builder->frames.count) {
        uint32_t frame = builder->frames.items[--builder->frames.count];
        node = frame_below(builder, node, frame);
        builder->node_of_frame[frame] = node + 1;
    }
    return node;
}

static int events_below(struct builder *builder, int parent, uint32_t type) {
    if (!type)
        return parent;
    return child_of(builder, parent, stacks_type_key(builder->stacks, type),
                    (struct code_node){CODE_EVENTS, .type = type});
}

/* The Python frames stand for the interpreter's own, and for all outside those. */
static int sample_node(struct builder *builder, const struct cost *cost) {
    int node = node_of_stack(builder, cost->other ? cost->other : cost->stack);
    for (uint32_t frame = cost->stack;
         cost->other && frame &&
         !module_is_interpreter(stacks_facts(builder->stacks, frame)->frame->module);
         frame = caller_of(builder, frame))
        array_push(&builder->frames, frame);
    while (builder->frames.count) {
        uint32_t frame = builder->frames.items[--builder->frames.count];
        if (stacks_facts(builder->stacks, frame)->frame->kind != FRAME_UNREAD)
            node = frame_below(builder, node, frame);
    }
    bool ends_in_its_function = cost->stack && builder->tree.nodes.items[node].frame == cost->stack;
    return ends_in_its_function ? node : events_below(builder, node, cost->type);
}

static int between_node(struct builder *builder, const struct cost *cost) {
    uint32_t earlier = stacks_facts(builder->stacks, cost->other)->site;
    uint32_t later = stacks_facts(builder->stacks, cost->stack)->site;
    int parent = node_of_stack(builder, stacks_common(builder->stacks, cost->stack, cost->other));
    if (!earlier || !later || builder->grouping == GROUP_BY_OPERATOR)
        return child_of(builder, parent, 0,
                        (struct code_node){CODE_WORDS, .words = "between calls"});
    const uint64_t lines[] = {code_sides_line_key(builder->sides, builder->side, earlier),
                              code_sides_line_key(builder->sides, builder->side, later)};
    return child_of(builder, parent, hash_bytes(lines, sizeof lines),
                    (struct code_node){CODE_WORDS, .frame = later,
                                       .words = stacks_between(builder->stacks, earlier, later)});
}

static int node_of_cost(struct builder *builder, const struct cost *cost) {
    static const char *const unknown[GROUPING_COUNT] = {"no line known", "no operator known",
                                                        "no stack known"};
    if (cost->kind == COST_BETWEEN)
        return between_node(builder, cost);
    if (cost->kind == COST_SAMPLES)
        return sample_node(builder, cost);
    int node = node_of_stack(builder, cost->stack);
    if (node == 0)
        node = child_of(builder, 0, 1,
                        (struct code_node){CODE_WORDS, .words = unknown[builder->grouping]});
    return events_below(builder, node, cost->type);
}

static void add_side(struct builder *builder, enum weight weight) {
    const struct profile *profile = builder->sides->profiles[builder->side];
    builder->stacks = builder->sides->stacks[builder->side];
    builder->node_of_frame =
        xcalloc((size_t)trace_counts(stacks_trace(builder->stacks))->frames + 1, sizeof(int));
    bool has_samples = costs_have_samples(&profile->costs);
    array_for_each (cost, &profile->costs) {
        if (cost_weight(cost, has_samples) != weight || cost->ns == 0)
            continue;
        int node = node_of_cost(builder, cost);
        code_time_add(&builder->tree.nodes.items[node].times[builder->side], cost->ns,
                      cost->longest);
    }
    array_for_each (node, &builder->tree.nodes)
        node->own_ns[builder->side] = node->times[builder->side].ns =
            profile_per_step_ns(profile, node->times[builder->side].ns);
    free(builder->node_of_frame);
}

static void add_up(struct code_tree *tree) {
    for (size_t i = tree->nodes.count; i-- > 0;) {
        struct code_node *node = &tree->nodes.items[i];
        sum_add(&node->width_ns, max_i64(node->own_ns[0], node->own_ns[1]));
        if (i == 0)
            break;
        struct code_node *parent = &tree->nodes.items[node->parent];
        sum_add(&parent->width_ns, node->width_ns);
        for (int side = 0; side < CODE_SIDES; side++)
            if (node->times[side].ns)
                code_time_add(&parent->times[side], node->times[side].ns,
                              node->times[side].longest);
    }
}

struct ranked {
    int64_t width_ns;
    int node;
};

static int narrowest_first(const void *left, const void *right) {
    const struct ranked *a = left, *b = right;
    int order = compare_i64(a->width_ns, b->width_ns);
    return order ? order : compare_i64(b->node, a->node);
}

static void link_children(struct code_tree *tree) {
    struct code_node *nodes = tree->nodes.items;
    ARRAY(struct ranked) order = {0};
    for (size_t i = 0; i < tree->nodes.count; i++) {
        nodes[i].first_child = nodes[i].next_sibling = -1;
        if (i > 0 && nodes[i].width_ns > 0)
            array_push(&order, (struct ranked){nodes[i].width_ns, (int)i});
    }
    array_sort(&order, narrowest_first);
    array_for_each (next, &order) {
        int *first = &nodes[nodes[next->node].parent].first_child;
        nodes[next->node].next_sibling = *first;
        *first = next->node;
    }
    array_free(&order);
}

struct code_tree code_tree_of(const struct code_sides *sides, enum weight weight,
                              enum grouping grouping) {
    struct builder builder = {sides, grouping};
    array_push(&builder.tree.nodes,
               (struct code_node){CODE_WORDS, .key = 1, .parent = -1, .words = "all"});
    for (; builder.side < sides->count; builder.side++)
        add_side(&builder, weight);
    add_up(&builder.tree);
    link_children(&builder.tree);
    map_free(&builder.places);
    array_free(&builder.frames);
    return builder.tree;
}

void code_tree_free(struct code_tree *tree) {
    array_free(&tree->nodes);
}

int code_tree_find(const struct code_tree *tree, uint64_t key) {
    array_for_each (node, &tree->nodes)
        if (node->key == key && (node->width_ns > 0 || node->parent < 0))
            return (int)(node - tree->nodes.items);
    return -1;
}
