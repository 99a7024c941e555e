/* Measures and draws a row of tabs. */
#include "tui/widgets/tabs.h"

#include <ctype.h>
#include <string.h>

/* From the widest to the narrowest. */
enum tab_form {
    TABS_PADDED, /* " 1 Event  2 Time " */
    TABS_JOINED, /* " 1Event  2Time " */
    TABS_TIGHT,  /* " 1Event 2Time " */
    TABS_SHORT,  /* " 2Time 3Kern Code ": all but the current tab have their short titles */
    TABS_KEYS,   /* " 1 Event 2 ": only the current tab has its title */
};

static const char *title_in(const struct tab_label *tab, enum tab_form form) {
    if (form == TABS_KEYS && !tab->is_current)
        return "";
    const char *title = form == TABS_SHORT && !tab->is_current ? tab->short_title : tab->title;
    return form == TABS_SHORT && text_starts_with(title, tab->key) ? title + strlen(tab->key)
                                                                   : title;
}

/* A letter is joined to its title only where it is the first of it. */
static const char *gap_in(const struct tab_label *tab, enum tab_form form) {
    bool is_joined = (form != TABS_PADDED && isdigit((unsigned char)*tab->key)) ||
                     (form == TABS_SHORT && text_starts_with(tab->title, tab->key));
    return is_joined || !*title_in(tab, form) ? "" : " ";
}

/* A tab has an edge on each side. */
static bool share_edges(enum tab_form form) {
    return form >= TABS_TIGHT;
}

static int row_width(const struct tab_label *tabs, size_t count, enum tab_form form) {
    int width = share_edges(form) ? (int)count + 1 : 2 * (int)count;
    for (size_t i = 0; i < count; i++)
        width += text_width(tabs[i].key) + text_width(gap_in(&tabs[i], form)) +
                 text_width(title_in(&tabs[i], form));
    return width;
}

static void draw_tab(struct pen *pen, const struct appearance *appearance,
                     const struct tab_label *tab, enum tab_form form, bool has_focus) {
    struct style edge = appearance_style(appearance, ROLE_TEXT);
    struct style key = appearance_style(appearance, ROLE_KEY);
    struct style title = appearance_style(appearance, ROLE_FAINT);
    if (tab->is_current)
        edge = key = title =
            style_over(appearance_style(appearance, has_focus ? ROLE_CURSOR : ROLE_CURSOR_IDLE),
                       appearance_style(appearance, ROLE_HEADING));
    const char *edges = tab->is_current && appearance->is_plain ? "[]" : "  ";
    if (tab->is_current) /* over the blank before it */
        canvas_put(pen->canvas, pen->x - 1, pen->y, edges[0], edge);
    pen_text(pen, key, tab->key);
    pen_printf(pen, title, "%s%s", gap_in(tab, form), title_in(tab, form));
    pen_code(pen, edge, edges[1]);
}

void tabs_draw(struct pen *pen, const struct appearance *appearance, bool has_focus,
               struct tab_label *tabs, size_t count, int spare) {
    enum tab_form form = TABS_PADDED;
    int room = pen->end - pen->x;
    room -= row_width(tabs, count, TABS_TIGHT) <= room - spare ? spare : 0;
    while (form != TABS_KEYS && row_width(tabs, count, form) > room)
        form++;
    for (size_t i = 0; i < count; i++) {
        int x = pen->x;
        if (i == 0 || !share_edges(form))
            pen_code(pen, appearance_style(appearance, ROLE_TEXT), ' ');
        if (pen->x < pen->end)
            draw_tab(pen, appearance, &tabs[i], form, has_focus);
        tabs[i].area = (struct rect){x, pen->y, pen->x - x, 1};
    }
}
