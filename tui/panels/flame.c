#include "tui/panels/flame.h"

#include "base/units.h"
#include "tui/model/labels.h"

#include <math.h>
#include <string.h>

enum {
    LEAST_LABEL = 5,            /* columns */
    CHANGED_ONE_IN = 20,        /* of a frame's time */
    CHANGED_OF_ALL_ONE_IN = 200 /* and of all the time */
};

/* A node in its columns, from `first` up to `end`. */
struct box {
    int node;
    int64_t offset_ns; /* from the left edge */
    int first, end;
};

struct boxes {
    struct box *items; /* level by level, from left to right */
    size_t count, capacity;
};

/* Follows the widest frames for as long as they hold half of the time. */
static int first_cursor(const struct code_tree *tree) {
    const struct code_node *nodes = tree->nodes.items;
    int node = (int)max_i64(nodes[0].first_child, 0);
    for (int next = nodes[node].first_child; next >= 0 && nodes[next].kind != CODE_EVENTS &&
                                             nodes[next].width_ns > nodes[0].width_ns / 2;
         next = nodes[next].first_child)
        node = next;
    return node;
}

static int cursor_of(const struct code_view *view) {
    int found = view->cursor ? code_tree_find(&view->tree, view->cursor) : -1;
    return found >= 0 ? found : first_cursor(&view->tree);
}

static int ancestor_at(const struct code_node *nodes, int node, int depth) {
    while (nodes[node].depth > depth)
        node = nodes[node].parent;
    return node;
}

/* The node that fills the width. It is the cursor's, or above it. */
static int root_of(const struct code_view *view) {
    const struct code_node *nodes = view->tree.nodes.items;
    int node = cursor_of(view);
    while (node > 0 && nodes[node].key != view->root)
        node = nodes[node].parent;
    return node;
}

const struct code_node *flame_cursor(const struct viewer *viewer) {
    return &viewer->code.tree.nodes.items[cursor_of(&viewer->code)];
}

static int column_at(int64_t offset_ns, int64_t all_ns, int columns) {
    return (int)fmin(round((double)offset_ns / (double)max_i64(all_ns, 1) * columns), columns);
}

/* Those too narrow for a column are listed, but not what lies below them. The cursor and the nodes
 * above it always get one. */
static struct boxes lay_out(const struct code_view *view, int columns) {
    const struct code_node *nodes = view->tree.nodes.items;
    int root = root_of(view), cursor = cursor_of(view);
    struct boxes boxes = {0};
    for (int depth = 0; depth <= nodes[root].depth; depth++)
        array_push(&boxes, (struct box){ancestor_at(nodes, root, depth), 0, 0, columns});
    for (size_t i = boxes.count - 1; i < boxes.count; i++) {
        struct box above = boxes.items[i];
        int leading = ancestor_at(nodes, cursor, nodes[above.node].depth + 1);
        for (int child = nodes[above.node].first_child; child >= 0 && above.first < above.end;
             child = nodes[child].next_sibling) {
            struct box box = {child, above.offset_ns,
                              column_at(above.offset_ns, nodes[root].width_ns, columns)};
            above.offset_ns =
                min_i64(above.offset_ns + nodes[child].width_ns, nodes[root].width_ns);
            box.end = column_at(above.offset_ns, nodes[root].width_ns, columns);
            if (child == leading && box.first == box.end) {
                box.first = (int)min_i64(box.first, columns - 1);
                box.end = box.first + 1;
            }
            array_push(&boxes, box);
        }
    }
    return boxes;
}

char *flame_label(struct viewer *viewer, const struct code_node *node) {
    if (node->kind == CODE_FRAME)
        return stacks_title(viewer->runs[node->side].stacks, node->frame);
    return xstrdup(node->kind == CODE_WORDS ? node->words
                                            : labels_text(viewer, node->side, node->type));
}

static int64_t change_of(const struct code_node *node) {
    return node->times[SIDE_B].ns - node->times[SIDE_A].ns;
}

static bool has_changed(const struct code_view *view, const struct code_node *node) {
    return llabs(change_of(node)) > node->width_ns / CHANGED_ONE_IN &&
           llabs(change_of(node)) > view->tree.nodes.items[0].width_ns / CHANGED_OF_ALL_ONE_IN;
}

/* With two runs it tells the change. With one, libraries are grey, and all else has the colour
 * that it has in the lanes. */
static int colour_of(struct viewer *viewer, const struct code_node *node) {
    struct appearance *appearance = &viewer->appearance;
    int grey = appearance_style(appearance, ROLE_BORDER).fore;
    if (viewer->run_count == SIDE_COUNT)
        return has_changed(&viewer->code, node)
                   ? appearance_style(appearance, change_of(node) > 0 ? ROLE_WORSE : ROLE_BETTER)
                         .fore
                   : grey;
    if (node->kind != CODE_FRAME)
        return node->kind == CODE_EVENTS ? labels_colour(viewer, node->side, node->type) : grey;
    const struct frame_facts *facts = stacks_facts(viewer->runs[node->side].stacks, node->frame);
    if (facts->owner == OWNER_FRAMEWORK || facts->frame->kind == FRAME_UNREAD)
        return grey;
    return appearance_colour(appearance, EVENT_RANGE, facts->function_key);
}

/* The name, and the time or its change where that fits too. */
static char *text_of(struct viewer *viewer, const struct code_node *node, int room) {
    const struct appearance *appearance = &viewer->appearance;
    char *label = flame_label(viewer, node);
    bool has_two = viewer->run_count == SIDE_COUNT;
    char *whole = xasprintf("%s  %s", label,
                            has_two ? units_duration_delta(change_of(node)).text
                                    : units_duration(node->width_ns).text);
    bool fits = canvas_measure(appearance->charset, whole, room) <= room &&
                (!has_two || has_changed(&viewer->code, node));
    const char *scope_end = node->kind == CODE_FRAME ? strstr(label, "::") : NULL;
    bool drops_scope = scope_end && canvas_measure(appearance->charset, label, room) > room;
    char *text = appearance_shorten(appearance,
                                    fits          ? whole
                                    : drops_scope ? scope_end + strlen("::")
                                                  : label,
                                    room);
    free(whole);
    free(label);
    return text;
}

static void draw_box(struct viewer *viewer, struct sheet *sheet, const struct box *box,
                     bool is_cursor) {
    const struct appearance *appearance = &viewer->appearance;
    const struct code_node *node = &viewer->code.tree.nodes.items[box->node];
    struct style style = is_cursor ? appearance_style(appearance, ROLE_SELECTED)
                                   : appearance_on_colour(appearance, colour_of(viewer, node));
    int32_t fill = appearance->is_plain
                       ? appearance_glyph(appearance, is_cursor ? GLYPH_FILL_SELECTED : GLYPH_FILL)
                       : ' ';
    int room = box->end - box->first - 1;
    sheet_tab(sheet, box->first);
    sheet_glyph(sheet, style,
                is_cursor && appearance->is_plain ? fill : appearance_glyph(appearance, GLYPH_TICK),
                1);
    if (room >= LEAST_LABEL) {
        char *text = text_of(viewer, node, room);
        sheet_styled(sheet, style, text);
        free(text);
    }
    sheet_glyph(sheet, style, fill, sheet->left + box->end - sheet->x);
}

/* Where not all levels fit, those at the top that have one frame each are left out first. */
static int top_depth(const struct code_view *view, const struct boxes *boxes, int rows) {
    const struct code_node *nodes = view->tree.nodes.items;
    int cursor = nodes[cursor_of(view)].depth, deepest = 0, trunk = 0;
    array_for_each (box, boxes) {
        deepest = box->first < box->end ? nodes[box->node].depth : deepest;
        trunk = box->end - box->first == boxes->items[0].end ? nodes[box->node].depth : trunk;
    }
    int top = (int)min_i64(trunk, deepest + 1 - rows);
    int lowest_seen = (int)min_i64(cursor + rows / 3, deepest);
    return (int)clamp_i64(max_i64(top, lowest_seen + 1 - rows), 0, cursor);
}

void flame_fill(struct viewer *viewer, struct sheet *sheet, int rows) {
    struct code_view *view = &viewer->code;
    const struct code_node *nodes = view->tree.nodes.items;
    view->columns = (int)max_i64(sheet_room(sheet), 1);
    struct boxes boxes = lay_out(view, view->columns);
    int top = top_depth(view, &boxes, rows), cursor = cursor_of(view);
    view->root_line = sheet->line - top;
    for (int depth = top; depth < top + rows; depth++) {
        const struct box *chosen = NULL;
        array_for_each (box, &boxes) {
            chosen = box->node == cursor && nodes[cursor].depth == depth ? box : chosen;
            if (nodes[box->node].depth == depth && box->first < box->end && box != chosen)
                draw_box(viewer, sheet, box, false);
        }
        if (chosen) /* last, as it may lie over a neighbour */
            draw_box(viewer, sheet, chosen, true);
        if (sheet->x > sheet->left)
            sheet_newline(sheet);
    }
    array_free(&boxes);
}

/* The next on the same level; or the same one. */
static int neighbour_of(const struct code_view *view, int node, int direction) {
    const struct code_node *nodes = view->tree.nodes.items;
    struct boxes boxes = lay_out(view, view->columns);
    int found = node;
    for (size_t i = 0; i < boxes.count; i++) {
        size_t next = i + (size_t)direction;
        if (boxes.items[i].node == node && next < boxes.count &&
            nodes[boxes.items[next].node].depth == nodes[node].depth)
            found = boxes.items[next].node;
    }
    array_free(&boxes);
    return found;
}

/* Up to the nearest node that is wider. */
static void zoom_out(struct code_view *view) {
    const struct code_node *nodes = view->tree.nodes.items;
    int root = root_of(view), above = root;
    while (above > 0 && nodes[above].width_ns == nodes[root].width_ns)
        above = nodes[above].parent;
    view->root = nodes[above].key;
}

bool flame_act(struct viewer *viewer, enum action action) {
    struct code_view *view = &viewer->code;
    const struct code_node *nodes = view->tree.nodes.items;
    int cursor = cursor_of(view), root = root_of(view);
    if (action == ACTION_UP || action == ACTION_FIRST)
        cursor = action == ACTION_UP ? (int)max_i64(nodes[cursor].parent, 0) : 0;
    else if (action == ACTION_DOWN && nodes[cursor].first_child >= 0)
        cursor = nodes[cursor].first_child;
    else if (action == ACTION_PREVIOUS || action == ACTION_NEXT)
        cursor = neighbour_of(view, cursor, action == ACTION_NEXT ? 1 : -1);
    else if (action == ACTION_ZOOM_OUT)
        zoom_out(view);
    else if (action != ACTION_ZOOM_IN && action != ACTION_FIT && action != ACTION_DOWN)
        return false;
    view->cursor = nodes[cursor].key;
    if (action == ACTION_ZOOM_IN || action == ACTION_FIT || nodes[cursor].depth < nodes[root].depth)
        view->root = view->cursor;
    viewer->panel.is_stale = true;
    return true;
}

bool flame_click(struct viewer *viewer, int x, int line) {
    struct code_view *view = &viewer->code;
    const struct code_node *nodes = view->tree.nodes.items;
    struct boxes boxes = lay_out(view, view->columns);
    int before = cursor_of(view), found = -1, column = x - viewer->panel.sheet.left;
    array_for_each (box, &boxes)
        if (nodes[box->node].depth == line - view->root_line && column >= box->first &&
            column < box->end)
            found = box->node;
    array_free(&boxes);
    view->cursor = nodes[found >= 0 ? found : before].key;
    viewer->panel.is_stale = true;
    return found == before;
}
