/* Folds, pins and filters the tree of lanes, and turns it into rows. */
#include "tui/model/lanes.h"

#include <limits.h>

int lane_node_tracks(const struct lane_node *node) {
    return (int)max_i64(node->tracks[SIDE_A], node->tracks[SIDE_B]);
}

bool lane_node_is_stack(const struct lane_node *node) {
    return node->lane_kind == LANE_RANGES || node->lane_kind == LANE_SPANS ||
           node->lane_kind == LANE_PROJECTED;
}

bool lane_node_has_levels(const struct lane_node *node, int side) {
    return lane_node_is_stack(node) && node->shown_tracks < node->tracks[side] &&
           node->shown_tracks <= MOST_LEVELS;
}

/* Whether it is minor, and the line of the rest is folded. */
static bool lanes_hides(const struct lanes *lanes, int node) {
    return lanes->nodes.items[node].minor != MINOR_NOT && lanes->nodes.items[lanes->rest].is_folded;
}

int lanes_node_of_process(const struct lanes *lanes, int side, uint32_t process) {
    array_for_each (node, &lanes->nodes)
        if (node->kind == NODE_PROCESS && process && node->process[side] == process)
            return (int)(node - lanes->nodes.items);
    return NO_NODE;
}

/* A group's first lane of that kind, or NO_NODE. */
static int lanes_child_of_kind(const struct lanes *lanes, int group, enum lane_kind kind) {
    const struct lane_node *nodes = lanes->nodes.items;
    int child = nodes[group].first_child;
    while (child != NO_NODE && nodes[child].lane_kind != kind)
        child = nodes[child].next_sibling;
    return child;
}

int lanes_depth(const struct lanes *lanes, const struct lane_row *row, int side) {
    const struct lane_node *node = &lanes->nodes.items[row->node];
    return lane_node_has_levels(node, side) ? node->levels[side][row->place] : row->place;
}

int lanes_place_of(struct lanes *lanes, int node, int side, int depth) {
    struct lane_node *found = &lanes->nodes.items[node];
    if (!lane_node_has_levels(found, side))
        return depth;
    uint16_t *levels = found->levels[side];
    int place = 0;
    while (place + 1 < found->shown_tracks && levels[place] < depth)
        place++;
    levels[place] = (uint16_t)depth;
    return place;
}

uint32_t lanes_drawn_lane(const struct lanes *lanes, int node, int side) {
    const struct lane_node *found = &lanes->nodes.items[node];
    if (found->is_folded || found->kind == NODE_LANE || found->kind == NODE_GPU)
        return found->lane[side];
    int states = lanes_child_of_kind(lanes, node, LANE_STATES);
    return states != NO_NODE && lanes_hides(lanes, states) ? lanes->nodes.items[states].lane[side]
                                                           : 0;
}

static bool has_no_heading(const struct lane_node *node) {
    return node->is_only_rank && !node->is_folded && !node->is_pinned;
}

int lanes_indent(const struct lanes *lanes, int node) {
    const struct lane_node *nodes = lanes->nodes.items;
    int root = node;
    while (nodes[root].parent != NO_NODE)
        root = nodes[root].parent;
    return nodes[node].level - has_no_heading(&nodes[root]);
}

/* The rows that a node has for one run alone, or for both together. */
static int rows_for(const struct lanes *lanes, int index, int side, bool is_stacked) {
    const struct lane_node *node = &lanes->nodes.items[index];
    if (has_no_heading(node))
        return 0;
    bool is_split = is_stacked && (lanes_drawn_lane(lanes, index, SIDE_A) ||
                                   lanes_drawn_lane(lanes, index, SIDE_B));
    if (side == BOTH_SIDES ? is_split : !is_split || !lanes_drawn_lane(lanes, index, side))
        return 0;
    int tracks = side == BOTH_SIDES ? lane_node_tracks(node) : node->tracks[side];
    return (int)clamp_i64(min_i64(tracks, node->shown_tracks), 1, INT_MAX);
}

int lanes_rows_of(const struct lanes *lanes, int node, bool is_stacked) {
    int rows = 0;
    for (int side = BOTH_SIDES; side < lanes->run_count; side++)
        rows += rows_for(lanes, node, side, is_stacked);
    return rows;
}

static void add_rows(struct lanes *lanes, int index, bool is_stacked) {
    for (int side = BOTH_SIDES; side < lanes->run_count; side++)
        for (int place = 0, rows = rows_for(lanes, index, side, is_stacked); place < rows; place++)
            array_push(&lanes->rows, (struct lane_row){index, place, side});
}

static bool holds_matches(const struct lane_node *node, const struct row_choice *choice) {
    if (!choice->lanes[SIDE_A])
        return true;
    for (int side = 0; side < SIDE_COUNT; side++)
        if (choice->lanes[side] && node->lane[side] && choice->lanes[side][node->lane[side]])
            return true;
    return false;
}

/* Which nodes the choice lets through, by index. The caller frees it. */
static bool *choose_nodes(const struct lanes *lanes, const struct row_choice *choice) {
    const struct lane_node *nodes = lanes->nodes.items;
    bool *named = xcalloc(lanes->nodes.count + 1, sizeof(bool));
    bool *chosen = xcalloc(lanes->nodes.count + 1, sizeof(bool));
    for (size_t i = 0; i < lanes->nodes.count; i++) {
        named[i] = !choice->labels || (nodes[i].parent != NO_NODE && named[nodes[i].parent]) ||
                   pattern_matches(choice->labels, nodes[i].label);
        if (nodes[i].kind != NODE_LANE || !named[i] || !holds_matches(&nodes[i], choice))
            continue;
        for (int above = (int)i; above != NO_NODE && !chosen[above]; above = nodes[above].parent)
            chosen[above] = true;
    }
    free(named);
    return chosen;
}

/* The node after `index` in the order of the screen. */
static int next_node(const struct lanes *lanes, int index, bool enter) {
    const struct lane_node *nodes = lanes->nodes.items;
    if (enter && nodes[index].first_child != NO_NODE)
        return nodes[index].first_child;
    while (index != NO_NODE && nodes[index].next_sibling == NO_NODE)
        index = nodes[index].parent;
    return index == NO_NODE ? NO_NODE : nodes[index].next_sibling;
}

static bool is_within_pinned(const struct lanes *lanes, int index) {
    for (; index != NO_NODE; index = lanes->nodes.items[index].parent)
        if (lanes->nodes.items[index].is_pinned)
            return true;
    return false;
}

/* Adds the rows of a pinned node and of all that is unfolded below it. */
static void add_pinned(struct lanes *lanes, int top, bool is_stacked) {
    for (int i = top, end = next_node(lanes, top, false); i != end;) {
        bool shows = i == top || !lanes_hides(lanes, i);
        if (shows)
            add_rows(lanes, i, is_stacked);
        i = next_node(lanes, i, shows && !lanes->nodes.items[i].is_folded);
    }
}

/* Adds the rows of a root and of all that is unfolded below it. With `chosen`, minor nodes show
 * like any other. */
static void add_root(struct lanes *lanes, int root, const bool *chosen, bool is_stacked) {
    for (int i = root, end = next_node(lanes, root, false); i != end;) {
        bool shows = (chosen ? chosen[i] : !lanes_hides(lanes, i)) && !is_within_pinned(lanes, i);
        if (shows)
            add_rows(lanes, i, is_stacked);
        i = next_node(lanes, i, shows && !lanes->nodes.items[i].is_folded);
    }
}

static bool has_minor_nodes(const struct lanes *lanes) {
    array_for_each (node, &lanes->nodes)
        if (node->minor != MINOR_NOT)
            return true;
    return false;
}

void lanes_unfold(struct lanes *lanes, const struct row_choice *choice) {
    const struct lane_node *nodes = lanes->nodes.items;
    lanes->rows.count = 0;
    for (int i = lanes->first_root; i != NO_NODE; i = next_node(lanes, i, !nodes[i].is_pinned))
        if (nodes[i].is_pinned)
            add_pinned(lanes, i, choice->is_stacked);
    lanes->pinned_rows = (int)lanes->rows.count;
    bool *chosen = choice->labels || choice->lanes[SIDE_A] ? choose_nodes(lanes, choice) : NULL;
    for (int i = lanes->first_root; i != NO_NODE; i = nodes[i].next_sibling)
        if (nodes[i].minor == MINOR_NOT && (i != lanes->rest || has_minor_nodes(lanes)))
            add_root(lanes, i, chosen, choice->is_stacked);
    for (int i = lanes->first_root; i != NO_NODE; i = nodes[i].next_sibling)
        if (nodes[i].minor != MINOR_NOT)
            add_root(lanes, i, chosen, choice->is_stacked);
    free(chosen);
}

struct row_key lanes_row_key(const struct lanes *lanes, int row) {
    if (row < 0 || (size_t)row >= lanes->rows.count)
        return (struct row_key){0};
    const struct lane_row *found = &lanes->rows.items[row];
    return (struct row_key){lanes->nodes.items[found->node].key, found->place, found->side};
}

static int nearest_row_of(const struct lanes *lanes, int node, struct row_key key) {
    int best = -1, best_distance = INT_MAX;
    for (size_t i = 0; i < lanes->rows.count; i++) {
        const struct lane_row *row = &lanes->rows.items[i];
        bool other_side =
            row->side != BOTH_SIDES && key.side != BOTH_SIDES && row->side != key.side;
        int distance = abs(row->place - key.place) + (other_side ? TRACE_MAX_DEPTH : 0);
        if (row->node == node && distance < best_distance) {
            best = (int)i;
            best_distance = distance;
        }
    }
    return best;
}

int lanes_find_row(const struct lanes *lanes, struct row_key key) {
    const int64_t *index = map_find(&lanes->by_key, (int64_t)key.node);
    for (int node = index ? (int)*index - 1 : NO_NODE; node != NO_NODE;
         node = lanes->nodes.items[node].parent) {
        int row = nearest_row_of(lanes, node, key);
        if (row >= 0)
            return row;
    }
    return lanes->rows.count > 0 ? 0 : -1;
}

bool lanes_reveal(struct lanes *lanes, int node, int place) {
    struct lane_node *nodes = lanes->nodes.items;
    bool changed = nodes[node].kind == NODE_LANE && place >= nodes[node].shown_tracks;
    if (changed)
        nodes[node].shown_tracks = TRACE_MAX_DEPTH;
    for (int at = node; at != NO_NODE; at = nodes[at].parent) {
        changed |= lanes_hides(lanes, at) || (at != node && nodes[at].is_folded);
        if (lanes_hides(lanes, at))
            nodes[at].minor = MINOR_NOT;
        nodes[at].is_folded &= at == node;
        nodes[at].is_chosen = true;
    }
    return changed;
}

int lanes_toggle_fold(struct lanes *lanes, int node) {
    struct lane_node *found = &lanes->nodes.items[node];
    if (found->kind == NODE_LANE && lane_node_tracks(found) > 1) {
        found->shown_tracks = found->shown_tracks < lane_node_tracks(found) ? TRACE_MAX_DEPTH : 1;
        found->is_chosen = true;
        return node;
    }
    int group = found->kind == NODE_LANE ? found->parent : node;
    if (group == NO_NODE)
        return node;
    lanes->nodes.items[group].is_folded ^= true;
    lanes->nodes.items[group].is_chosen = true;
    return group;
}

void lanes_toggle_all(struct lanes *lanes) {
    bool any_open = false;
    array_for_each (node, &lanes->nodes)
        any_open |= node->kind != NODE_LANE && node->level == 0 && !node->is_folded;
    array_for_each (node, &lanes->nodes) {
        node->is_folded = any_open && node->kind != NODE_LANE;
        node->is_chosen |= node->kind != NODE_LANE;
    }
}
