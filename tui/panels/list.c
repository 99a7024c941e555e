/* The list of panels. Their tabs, actions, help and manual all follow from it. */
#include "tui/panels/list.h"

#include "tui/panels/spec.h"

/* In the order of their tabs. */
#define PANELS(PANEL)                                                                              \
    PANEL(event_panel)                                                                             \
    PANEL(time_panel)                                                                              \
    PANEL(kernels_panel)                                                                           \
    PANEL(copies_panel)                                                                            \
    PANEL(api_panel)                                                                               \
    PANEL(ranges_panel)                                                                            \
    PANEL(threads_panel)                                                                           \
    PANEL(findings_panel)                                                                          \
    PANEL(steps_panel)                                                                             \
    PANEL(code_panel)                                                                              \
    PANEL(ranks_panel)                                                                             \
    PANEL(path_panel)                                                                              \
    /* end of the list */

#define DECLARE(name) extern const struct panel_spec name;
PANELS(DECLARE)

#define ADDRESS(name) &(name),
static const struct panel_spec *const panels[] = {PANELS(ADDRESS)};

const struct action_spec *panel_list_action(size_t index) {
    return index < COUNT_OF(panels) ? &panels[index]->action : NULL;
}

static struct panel_tab *tab_of(const struct panel *panel, const struct panel_spec *spec) {
    array_for_each (tab, &panel->tabs)
        if (tab->spec == spec)
            return tab;
    return NULL;
}

void panel_list_make_tabs(struct panel *panel) {
    for (size_t i = 0; i < COUNT_OF(panels); i++)
        array_push(&panel->tabs,
                   (struct panel_tab){panels[i], (enum action)(ACTION_FIRST_PANEL + i),
                                      .sorted_column = -1});
    panel->event = tab_of(panel, &event_panel);
    panel->time = tab_of(panel, &time_panel);
    panel->kernels = tab_of(panel, &kernels_panel);
    panel->ranks = tab_of(panel, &ranks_panel);
    panel->findings = tab_of(panel, &findings_panel);
    panel->path = tab_of(panel, &path_panel);
    panel->code = tab_of(panel, &code_panel);
}
