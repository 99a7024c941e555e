/* A row of tabs, drawn in the widest form that fits. */
#ifndef TUI_WIDGETS_TABS_H
#define TUI_WIDGETS_TABS_H

#include "tui/term/canvas.h"
#include "tui/widgets/appearance.h"

struct tab_label {
    const char *key, *title, *short_title;
    bool is_current;
    struct rect area; /* where tabs_draw put it */
};

/* Draws from the pen's position, and leaves the pen after the last tab. It leaves `spare`
 * columns, if it can with whole titles. */
void tabs_draw(struct pen *pen, const struct appearance *appearance, bool has_focus,
               struct tab_label *tabs, size_t count, int spare);

#endif
