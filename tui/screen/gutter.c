/* Draws the labels of the lanes, and the line that says what the minor ones are. */
#include "tui/screen/gutter.h"

#include "base/units.h"
#include "tui/model/layout.h"

#include <math.h>
#include <string.h>

enum {
    MOST_NAMED = 3,         /* lanes, on the line of the rest */
    LEAST_FOR_FIGURES = 12, /* columns of the gutter */
    FIGURE_WIDTH = 4,
};

struct rest {
    int counts[MINOR_KIND_COUNT];
    ARRAY(const char *) names; /* of the lanes that lack room, up to one too many */
};

static void note_name(struct rest *rest, const char *name) {
    array_for_each (known, &rest->names)
        if (text_equal(*known, name))
            return;
    if (rest->names.count <= MOST_NAMED)
        array_push(&rest->names, name);
}

/* Counts what unfolding the rest would show, so nothing inside a folded group. */
static struct rest count_rest(const struct lanes *lanes) {
    const struct lane_node *nodes = lanes->nodes.items;
    struct rest rest = {0};
    array_for_each (node, &lanes->nodes) {
        bool counts = node->minor != MINOR_NOT;
        for (int above = node->parent; counts && above != NO_NODE; above = nodes[above].parent)
            counts = nodes[above].minor == MINOR_NOT && !nodes[above].is_folded;
        rest.counts[node->minor] += counts;
        if (counts && node->minor == MINOR_LANE)
            note_name(&rest, node->label);
    }
    return rest;
}

static void add_phrase(struct buffer *text, const struct rest *rest, enum minor_kind kind) {
    static const struct {
        const char *one, *many; /* after their number, unless there is only `one` */
    } phrases[MINOR_KIND_COUNT] = {
        [MINOR_GPU] = {"GPU", "GPUs"},
        [MINOR_STREAM] = {"stream", "streams"},
        [MINOR_PROCESS] = {"busy process", "busy processes"},
        [MINOR_THREAD] = {"busy thread", "busy threads"},
        [MINOR_LANE] = {"lane", "lanes"},
        [MINOR_LAUNCHER] = {"the launcher"},
        [MINOR_IDLE_GPU] = {"idle GPU", "idle GPUs"},
        [MINOR_IDLE_PROCESS] = {"idle process", "idle processes"},
        [MINOR_IDLE_THREAD] = {"idle thread", "idle threads"},
        [MINOR_IDLE_STREAM] = {"idle stream", "idle streams"},
        [MINOR_IDLE_LANE] = {"idle lane", "idle lanes"},
        [MINOR_SENSOR] = {"GPU sensor", "GPU sensors"},
        [MINOR_EVENT_RECORDS] = {"CUDA events"},
        [MINOR_PROFILER] = {"the profiler"},
        [MINOR_ON_HEADING] = {"CPU states"},
    };
    int count = rest->counts[kind];
    if (kind == MINOR_LANE && rest->names.count <= MOST_NAMED) {
        array_for_each (name, &rest->names)
            buffer_printf(text, "%s%s", name == rest->names.items ? "" : ", ", *name);
    } else if (phrases[kind].many) {
        buffer_printf(text, "%s %s", units_count(count).text,
                      count == 1 ? phrases[kind].one : phrases[kind].many);
    } else {
        buffer_add_text(text, phrases[kind].one);
    }
}

static void draw_rest(struct viewer *viewer, struct canvas *canvas, int y) {
    struct rest rest = count_rest(&viewer->lanes);
    struct buffer text = {0};
    for (int kind = MINOR_NOT + 1; kind < MINOR_KIND_COUNT; kind++) {
        if (rest.counts[kind] == 0 || (kind == MINOR_ON_HEADING && text.size > 0))
            continue;
        buffer_add_text(&text, text.size ? ", " : "");
        add_phrase(&text, &rest, (enum minor_kind)kind);
    }
    int x = viewer->layout.track_x[SIDE_A] + 1;
    canvas_text(canvas, x, y, canvas->width - x, buffer_text(&text),
                appearance_style(&viewer->appearance, ROLE_FAINT));
    buffer_free(&text);
    array_free(&rest.names);
}

/* A GPU that works at all is not 0% busy, nor 100% if it rests at all. */
static char *figure_text(const struct busy_figure *figure) {
    double percent = round(figure->share * 100);
    if (percent < 1 && figure->share > 0)
        return xstrdup("<1");
    return xasprintf("%s%.0f", figure->is_rough ? "~" : "",
                     percent > 99 && figure->share < 1 ? 99 : percent);
}

/* Writes "21%" at the pen's end, or "21/96%" for two runs side by side; then "busy" if that fits
 * beside the label. */
static void draw_figures(const struct viewer *viewer, struct pen *pen, const char *label,
                         const struct busy_figure *figures) {
    struct style faint = appearance_style(&viewer->appearance, ROLE_FAINT);
    const char *after = "%";
    int known = figures[SIDE_A].is_known + figures[SIDE_B].is_known;
    if (known &&
        pen->end - pen->x >= text_width(label) + known * FIGURE_WIDTH + text_width("> busy") + 1)
        pen_text_at_end(pen, faint, " busy");
    for (int side = SIDE_COUNT; side-- > 0;) {
        if (!figures[side].is_known)
            continue;
        enum role role = side == SIDE_A ? ROLE_RUN_A : ROLE_RUN_B;
        struct style style =
            appearance_style(&viewer->appearance, viewer->run_count == 1 ? ROLE_TEXT : role);
        char *text = figure_text(&figures[side]);
        pen_text_at_end(pen, *after == '%' ? style : faint, after);
        pen_text_at_end(pen, style, text);
        free(text);
        after = "/";
    }
    pen->end -= *after == '/';
}

static void draw_name(struct viewer *viewer, const struct lane_node *node, struct pen *pen) {
    const struct appearance *appearance = &viewer->appearance;
    struct style faint = appearance_style(appearance, ROLE_FAINT);
    int hidden = node->kind == NODE_LANE ? lane_node_tracks(node) - node->shown_tracks : 0;
    if (node->is_pinned)
        pen_code(pen, appearance_style(appearance, ROLE_KEY),
                 appearance_glyph(appearance, GLYPH_PIN));
    else if (node->kind != NODE_LANE || hidden > 0)
        pen_code(pen, faint,
                 appearance_glyph(appearance,
                                  node->is_folded || hidden > 0 ? GLYPH_CLOSED : GLYPH_OPEN));
    else
        pen->x++;
    pen->x++;
    enum role role = node->kind == NODE_LANE ? ROLE_TEXT : ROLE_HEADING;
    char *label = appearance_shorten(appearance, node->label, (int)max_i64(pen->end - pen->x, 0));
    pen_text(pen,
             node->minor || node->kind == NODE_REST ? faint : appearance_style(appearance, role),
             label);
    char *count = xasprintf(" +%d level%s", hidden, plural_s(hidden));
    if (hidden > 0 && lane_node_is_stack(node) && (int)strlen(count) <= pen->end - pen->x)
        pen_text(pen, faint, count);
    free(label);
    free(count);
}

/* Only a lane's first row on the screen carries its name. */
void gutter_draw(struct viewer *viewer, struct canvas *canvas, int y,
                 const struct busy_figure *figures) {
    const struct appearance *appearance = &viewer->appearance;
    int index = layout_row_at(viewer, y), above = layout_row_at(viewer, y - 1);
    const struct lane_row *row = &viewer->lanes.rows.items[index];
    const struct lane_node *node = &viewer->lanes.nodes.items[row->node];
    int gutter = viewer->layout.gutter;
    struct pen pen = {canvas, 1 + lanes_indent(&viewer->lanes, row->node), y, gutter};
    if (row->side != BOTH_SIDES && gutter > 2) {
        pen.end -= 2;
        canvas_put(canvas, gutter - 1, y, side_letter(row->side),
                   appearance_style(appearance, row->side == SIDE_A ? ROLE_RUN_A : ROLE_RUN_B));
    }
    if (gutter >= LEAST_FOR_FIGURES)
        draw_figures(viewer, &pen, node->label, figures);
    if (above < 0 || viewer->lanes.rows.items[above].node != row->node)
        draw_name(viewer, node, &pen);
    if (node->kind == NODE_REST)
        draw_rest(viewer, canvas, y);
    if (index != viewer->row)
        return;
    bool has_focus = !viewer->panel.has_focus;
    if (has_focus)
        canvas_put(canvas, 0, y, appearance_glyph(appearance, GLYPH_POINTER),
                   appearance_style(appearance, ROLE_TEXT));
    canvas_tint(canvas, (struct rect){0, y, gutter, 1},
                appearance_style(appearance, has_focus ? ROLE_CURSOR : ROLE_CURSOR_IDLE));
}
