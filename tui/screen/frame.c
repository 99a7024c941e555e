/* The frame around the lanes and the panel: the headline, warnings, tabs and the bottom bar. */
#include "tui/screen/frame.h"

#include "base/units.h"

#include "tui/model/range.h"
#include "tui/panels/panel.h"
#include "tui/panels/spec.h"
#include "tui/screen/headline.h"
#include "tui/screen/prompt_line.h"
#include "tui/widgets/tabs.h"
#include <inttypes.h>
#include <string.h>

enum {
    SHOW_PROGRESS_AFTER_NS = 150 * 1000 * 1000
};

static struct pen row_pen(struct canvas *canvas, int y) {
    return (struct pen){canvas, 0, y, y < 0 ? 0 : canvas->width};
}

static void add_hotspot(struct viewer *viewer, const struct pen *pen, int from_x,
                        enum action action) {
    array_push(&viewer->hotspots, (struct hotspot){{from_x, pen->y, pen->x - from_x, 1}, action});
}

static char *alignment_text(const struct viewer *viewer) {
    if (viewer->run_count < SIDE_COUNT || viewer->has_no_timeline)
        return NULL;
    return viewer->viewpoint.is_locked ? xasprintf(" aligned on %s ", viewer->viewpoint.aligned_on)
                                       : xstrdup(" unlocked ");
}

static void draw_title(struct viewer *viewer, struct canvas *canvas) {
    const struct appearance *appearance = &viewer->appearance;
    struct style title = appearance_style(appearance, ROLE_TITLE);
    struct pen pen = row_pen(canvas, 0);
    canvas_fill(canvas, (struct rect){0, 0, canvas->width, 1}, ' ', title);
    if (viewer_is_live(viewer)) {
        char *state = viewer_live_state(viewer);
        pen_text_at_end(&pen, appearance_style(appearance, ROLE_BRAND), state);
        free(state);
    }
    char *headline = headline_fitted(viewer, pen.end);
    int width = canvas_measure(appearance->charset, headline, pen.end + 1);
    if (width + 10 <= pen.end)
        pen_text(&pen, appearance_style(appearance, ROLE_BRAND), " cuview ");
    pen_printf(&pen, style_with(title, ATTRIBUTE_BOLD), "%s%s", width < pen.end ? " " : "",
               headline);
    free(headline);
}

static void draw_warning(struct viewer *viewer, struct canvas *canvas) {
    struct style style = appearance_style(&viewer->appearance, ROLE_WARNING);
    struct pen pen = row_pen(canvas, viewer->layout.warning_y);
    size_t count = viewer_warning_count(viewer);
    if (count == 0 || viewer->layout.warning_y < 0)
        return;
    if (count > 1) {
        char *more = xasprintf("  +%zu more in %s ", count - 1,
                               viewer_key(viewer, viewer->panel.findings->action));
        pen_text_at_end(&pen, style, more);
        free(more);
    }
    pen_text(&pen, style_with(style, ATTRIBUTE_BOLD), " ! ");
    if (viewer->failure) {
        pen_text(&pen, style, viewer->failure);
    } else {
        int side = viewer->whole->profiles[SIDE_A]->warnings.count > 0 ? SIDE_A : SIDE_B;
        if (viewer->run_count == SIDE_COUNT)
            pen_printf(&pen, style, "%c: ", side_letter(side));
        pen_text(&pen, style, viewer->whole->profiles[side]->warnings.items[0]);
    }
    add_hotspot(viewer, &pen, 0, viewer->panel.findings->action);
}

static void draw_tab_labels(struct viewer *viewer, struct pen *pen, int spare) {
    const struct panel *panel = &viewer->panel;
    ARRAY(struct tab_label) labels = {0};
    ARRAY(enum action) actions = {0};
    array_for_each (tab, &panel->tabs) {
        if (tab != panel->shown && !panel_has_content(viewer, tab))
            continue;
        const struct panel_spec *spec = tab->spec;
        array_push(&labels, (struct tab_label){viewer_key(viewer, tab->action), spec->title,
                                               spec->short_title ? spec->short_title : spec->title,
                                               tab == panel->shown});
        array_push(&actions, tab->action);
    }
    tabs_draw(pen, &viewer->appearance, panel->has_focus, labels.items, labels.count, spare);
    for (size_t i = 0; i < labels.count; i++)
        array_push(&viewer->hotspots, (struct hotspot){labels.items[i].area, actions.items[i]});
    array_free(&labels);
    array_free(&actions);
}

static void draw_tabs(struct viewer *viewer, struct canvas *canvas) {
    const struct appearance *appearance = &viewer->appearance;
    struct pen pen = row_pen(canvas, viewer->layout.tabs_y);
    if (viewer->layout.tabs_y < 0)
        return;
    canvas_fill(canvas, (struct rect){0, pen.y, canvas->width, 1},
                appearance_glyph(appearance, GLYPH_LINE),
                appearance_style(appearance, ROLE_BORDER));
    pen.x = 1;
    if (viewer->panel.shows_help) {
        pen_text(&pen, appearance_style(appearance, ROLE_HEADING), " Help ");
        return;
    }
    char *alignment = alignment_text(viewer);
    draw_tab_labels(viewer, &pen, alignment ? text_width(alignment) + 1 : 0);
    pen.end--;
    if (alignment)
        viewer->shows_alignment =
            pen_text_at_end(&pen, appearance_style(appearance, ROLE_FAINT), alignment);
    free(alignment);
}

static const struct hint lane_hints[] = {
    {{ACTION_TRIGGER}, "record a window", HINT_ON_DEMAND},
    {{ACTION_ZOOM_IN, ACTION_ZOOM_OUT}, "zoom"},
    {{ACTION_PREVIOUS_STEP, ACTION_NEXT_STEP}, "step", HINT_LOOP},
    {{ACTION_NEXT_SLOW_STEP}, "slow step", HINT_SLOW_STEPS},
    {{ACTION_WHOLE_RUN}, "whole run", HINT_LOOP},
    {{ACTION_SEARCH}, "search"},
    {{ACTION_PAN_LEFT, ACTION_PAN_RIGHT}, "pan"},
    {{ACTION_PREVIOUS, ACTION_NEXT}, "event"},
    {{ACTION_FOCUS}, "panel"},
    {{ACTION_NEXT_GAP}, "idle gap"},
    {{ACTION_TYPICAL_STEP}, "typical step", HINT_LOOP},
    {{ACTION_WHOLE_RUN}, "whole run", HINT_NO_LOOP},
    {{ACTION_LAYOUT}, "layout", HINT_TWO_RUNS},
    {{ACTION_OTHER_RUN}, "other run", HINT_TWO_RUNS},
    {{ACTION_RANGE}, "range"},
    {{ACTION_FOLD}, "fold"},
    {{ACTION_FILTER}, "filter"},
    {{ACTION_VIEW_BACK}, "view before"},
    {{ACTION_NONE}},
};
static const struct hint step_hints[] = {
    {{ACTION_PREVIOUS_STEP, ACTION_NEXT_STEP}, "step"},
    {{ACTION_PREVIOUS_SLOW_STEP, ACTION_NEXT_SLOW_STEP}, "slow step", HINT_SLOW_STEPS},
    {{ACTION_TYPICAL_STEP}, "typical"},
    {{ACTION_ZOOM_IN, ACTION_ZOOM_OUT}, "zoom"},
    {{ACTION_PAN_LEFT, ACTION_PAN_RIGHT}, "pan"},
    {{ACTION_PREVIOUS, ACTION_NEXT}, "event"},
    {{ACTION_FOCUS}, "panel"},
    {{ACTION_WHOLE_RUN}, "whole run"},
    {{ACTION_SEARCH}, "search"},
    {{ACTION_NONE}},
};
static const struct hint event_hints[] = {
    {{ACTION_FIT}, "fit"},
    {{ACTION_LINK}, "call/kernel", HINT_NO_WAIT},
    {{ACTION_LINK}, "partner", HINT_WAIT},
    {{ACTION_CAUSE}, "cause"},
    {{ACTION_ALIGN}, "align", HINT_TWO_RUNS},
    {{ACTION_SLOWEST}, "slowest"},
    {{ACTION_NEXT_MATCH, ACTION_PREVIOUS_MATCH}, "next"},
    {{ACTION_ZOOM_IN, ACTION_ZOOM_OUT}, "zoom"},
    {{ACTION_RANGE}, "range"},
    {{ACTION_PREVIOUS, ACTION_NEXT}, "event"},
    {{ACTION_VIEW_BACK}, "view before"},
    {{ACTION_OTHER_RUN}, "other run", HINT_TWO_RUNS},
    {{ACTION_MAXIMISE}, "full screen"},
    {{ACTION_FOCUS}, "panel"},
    {{ACTION_NONE}},
};
static const struct hint range_hints[] = {
    {{ACTION_OPEN}, "done"},
    {{ACTION_PREVIOUS, ACTION_NEXT}, "by event"},
    {{ACTION_PAN_LEFT, ACTION_PAN_RIGHT}, "by time"},
    {{ACTION_ZOOM_IN, ACTION_ZOOM_OUT}, "zoom"},
    {{ACTION_NONE}},
};
static const struct hint tables_only_hints[] = {
    {{ACTION_UP, ACTION_DOWN}, "row"},
    {{ACTION_PREVIOUS, ACTION_NEXT}, "sort"},
    {{ACTION_REVERSE_SORT}, "reverse"},
    {{ACTION_FILTER}, "filter"},
    {{ACTION_COPY}, "copy"},
    {{ACTION_NONE}},
};
static const struct hint page_hints[] = {
    {{ACTION_UP, ACTION_DOWN}, "row"}, {{ACTION_OPEN}, "show"}, {{ACTION_MAXIMISE}, "full screen"},
    {{ACTION_FOCUS}, "lanes"},         {{ACTION_COPY}, "copy"}, {{ACTION_NONE}},
};
static const struct hint help_hints[] = {{{ACTION_UP, ACTION_DOWN}, "scroll"}, {{ACTION_NONE}}};

static const struct hint *hints_for(const struct viewer *viewer) {
    const struct panel_spec *spec = viewer->panel.shown->spec;
    if (viewer->panel.shows_help)
        return help_hints;
    if (viewer->has_no_timeline)
        return tables_only_hints;
    if (viewer->panel.has_focus)
        return spec->hints ? spec->hints : page_hints;
    if (viewer->range.is_growing)
        return range_hints;
    if (viewer_selected_event(viewer))
        return event_hints;
    return range_is_one_step(viewer) ? step_hints : lane_hints;
}

static bool hint_applies(const struct viewer *viewer, const struct hint *hint) {
    const struct loop *a = viewer_loop(viewer, SIDE_A), *b = viewer_loop(viewer, SIDE_B);
    switch (hint->needs) {
    case HINT_TWO_RUNS:
        return viewer->run_count == SIDE_COUNT;
    case HINT_LOOP:
        return a || b;
    case HINT_NO_LOOP:
        return !a && !b;
    case HINT_WAIT:
    case HINT_NO_WAIT:
        return (hint->needs == HINT_WAIT) ==
               type_is_communication(trace_type(viewer->runs[viewer->viewpoint.side].trace,
                                                viewer_selected_event(viewer)->type));
    case HINT_ON_DEMAND:
        return viewer_is_live(viewer) &&
               run_is_on_demand(trace_run(viewer->runs[viewer_live_side(viewer)].trace));
    case HINT_FLAME:
        return !viewer->code.shows_table;
    case HINT_SLOW_STEPS:
        return (a && a->slow_count > 0) || (b && b->slow_count > 0);
    default:
        return true;
    }
}

/* Returns false if it does not fit. */
static bool draw_hint(struct viewer *viewer, struct pen *pen, const struct hint *hint) {
    const struct appearance *appearance = &viewer->appearance;
    const char *first = viewer_key(viewer, hint->actions[0]);
    const char *second = hint->actions[1] ? viewer_key(viewer, hint->actions[1]) : "";
    int width =
        text_width(first) + text_width(second) + (*second != '\0') + text_width(hint->label);
    if (width + 3 > pen->end - pen->x)
        return false;
    int from_x = ++pen->x;
    pen_text(pen, appearance_style(appearance, ROLE_KEY), first);
    if (*second) {
        add_hotspot(viewer, pen, from_x, hint->actions[0]);
        pen_text(pen, appearance_style(appearance, ROLE_FAINT), "/");
        from_x = pen->x;
        pen_text(pen, appearance_style(appearance, ROLE_KEY), second);
    }
    pen_printf(pen, appearance_style(appearance, ROLE_FAINT), " %s ", hint->label);
    add_hotspot(viewer, pen, from_x, hint->actions[*second != '\0']);
    return true;
}

static void draw_hints(struct viewer *viewer, struct pen *pen) {
    struct hint closing[] = {{{ACTION_HELP}, "help"},
                             {{ACTION_BACK}, viewer_can_go_back(viewer) ? "back" : "quit"}};
    int end = pen->end;
    pen->end -= 14 + text_width(viewer_key(viewer, ACTION_HELP)) +
                text_width(viewer_key(viewer, ACTION_BACK));
    for (const struct hint *hint = hints_for(viewer); hint->actions[0]; hint++)
        if (hint_applies(viewer, hint) && !draw_hint(viewer, pen, hint))
            break;
    pen->end = end;
    for (size_t i = viewer->panel.shows_help; i < COUNT_OF(closing); i++)
        draw_hint(viewer, pen, &closing[i]);
}

static void draw_badge(struct viewer *viewer, struct pen *pen, enum role role, char *text) {
    pen_text_at_end(pen, appearance_style(&viewer->appearance, role), text);
    free(text);
}

static char *search_badge(const struct viewer *viewer) {
    const int64_t *counts = viewer->match_counts;
    int side = viewer->viewpoint.side;
    char *source = appearance_shorten(&viewer->appearance, viewer->search.source, 16);
    struct buffer text = {0};
    buffer_printf(&text, " /%s ", source);
    free(source);
    if (counts[side] == UNKNOWN)
        return buffer_take(&text);
    if (viewer->match_index != UNKNOWN)
        buffer_printf(&text, "%s of ", units_count(viewer->match_index + 1).text);
    buffer_printf(&text, "%s match%s ", units_count(counts[side]).text,
                  counts[side] == 1 ? "" : "es");
    if (viewer->run_count == SIDE_COUNT && counts[SIDE_A] != counts[SIDE_B])
        buffer_printf(&text, "(%s in %c) ", units_count(counts[other_side(side)]).text,
                      side_letter(other_side(side)));
    return buffer_take(&text);
}

static char *pattern_badge(const struct viewer *viewer, const char *label, const char *pattern) {
    char *shown = appearance_shorten(&viewer->appearance, pattern, 20);
    char *text = xasprintf(" %s%s ", label, shown);
    free(shown);
    return text;
}

/* What a table's figures are of, and the key for the other. The Time panel says so itself. */
static void draw_basis(struct viewer *viewer, struct pen *pen) {
    const struct panel_tab *tab = viewer->panel.shown;
    if (!tab->spec->goes_by_step || tab == viewer->panel.time || !viewer->whole ||
        !results_have_step(viewer->whole))
        return;
    bool by_step = viewer_goes_by_step(viewer);
    int end = pen->end;
    draw_badge(viewer, pen, ROLE_TITLE,
               xasprintf(" %s (%s %s) ", by_step ? "per step" : viewer_coverage(viewer),
                         viewer_key(viewer, ACTION_BY_STEP),
                         by_step ? viewer_coverage(viewer) : "per step"));
    array_push(&viewer->hotspots,
               (struct hotspot){{pen->end, pen->y, end - pen->end, 1}, ACTION_BY_STEP});
}

/* The active range, filters and search, at the right end of the bar. */
static void draw_badges(struct viewer *viewer, struct pen *pen) {
    if (viewer->range.is_set) {
        char *range = range_describe(viewer);
        draw_badge(viewer, pen, ROLE_CURSOR, xasprintf(" %s ", range));
        free(range);
    } else {
        draw_basis(viewer, pen);
    }
    if (viewer->filter.source)
        draw_badge(viewer, pen, ROLE_CURSOR, pattern_badge(viewer, "only ", viewer->filter.source));
    if (viewer->lane_filter)
        draw_badge(viewer, pen, ROLE_CURSOR, pattern_badge(viewer, "lanes ", viewer->lane_filter));
    if (viewer->search.source && (!viewer->range.is_set || range_is_one_step(viewer)) &&
        !viewer->panel.has_focus)
        draw_badge(viewer, pen, ROLE_TITLE, search_badge(viewer));
    if (viewer->run_count == SIDE_COUNT && !viewer->viewpoint.is_locked && !viewer->shows_alignment)
        draw_badge(viewer, pen, ROLE_TITLE, xstrdup(" unlocked "));
}

static bool draw_progress(struct viewer *viewer, struct pen *pen) {
    struct task_status status;
    for (int kind = 0; kind < TASK_REOPEN; kind++) {
        if (!workers_pending(viewer->workers, (enum task_kind)kind, &status) ||
            status.age_ns < SHOW_PROGRESS_AFTER_NS)
            continue;
        pen_printf(pen, appearance_style(&viewer->appearance, ROLE_WARNING), " %s…", status.label);
        if (status.percent >= 0)
            pen_printf(pen, appearance_style(&viewer->appearance, ROLE_WARNING), " %d%%",
                       status.percent);
        pen->x++;
        bool can_cancel =
            kind == TASK_JUMP || kind == TASK_RANGE_RESULTS || kind == TASK_FILTERED_TRACKS;
        if (can_cancel)
            draw_hint(viewer, pen, &(struct hint){{ACTION_CANCEL}, "cancel"});
        return can_cancel;
    }
    return false;
}

static void draw_bar(struct viewer *viewer, struct canvas *canvas) {
    struct pen pen = row_pen(canvas, viewer->layout.bar_y);
    if (viewer->prompt.kind != PROMPT_NONE) {
        prompt_line_draw(viewer, &pen);
        return;
    }
    if (viewer->message)
        pen_printf(&pen,
                   appearance_style(&viewer->appearance,
                                    viewer->message_is_warning ? ROLE_WARNING : ROLE_HEADING),
                   " %s ", viewer->message);
    if (!viewer->panel.shows_help)
        draw_badges(viewer, &pen);
    if (!draw_progress(viewer, &pen) && !viewer->message)
        draw_hints(viewer, &pen);
}

void frame_draw(struct viewer *viewer, struct canvas *canvas) {
    viewer->shows_alignment = false;
    draw_title(viewer, canvas);
    draw_warning(viewer, canvas);
    draw_tabs(viewer, canvas);
    draw_bar(viewer, canvas);
}
