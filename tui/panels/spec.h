/* What a panel consists of. Each defines a `const struct panel_spec`, which list.c lists. */
#ifndef TUI_PANELS_SPEC_H
#define TUI_PANELS_SPEC_H

#include "tui/model/state.h"

enum hint_needs {
    HINT_ALWAYS,
    HINT_TWO_RUNS,
    HINT_LOOP,
    HINT_NO_LOOP,
    HINT_SLOW_STEPS,
    HINT_FLAME,
    HINT_ON_DEMAND,
    HINT_WAIT, /* these two are about the selected event: whether it communicates */
    HINT_NO_WAIT,
};

/* Keys that the bottom bar offers. A list of them ends with ACTION_NONE. */
struct hint {
    enum action actions[2];
    const char *label;
    enum hint_needs needs;
};

/* What a worker must have added up before a panel is filled. Until then it says "Adding up". */
enum panel_needs {
    PANEL_NEEDS_OVERVIEW, /* the split of the wall time, the findings, and the diff of those */
    PANEL_NEEDS_ROWS,     /* the rows of each name and their tables too */
    PANEL_NEEDS_NOTHING,  /* `results` may be NULL */
};

struct panel_spec {
    const char *title;         /* on its tab: one short word */
    const char *short_title;   /* for a narrow screen; NULL for the same */
    struct action_spec action; /* its name in settings files, its default key, and its help */
    enum panel_needs needs;
    bool
        is_row_table; /* its sheet is one table that can be sorted, with a histogram for each row */
    bool goes_by_step;   /* where there is a loop, its figures are those of one step */
    bool has_paragraphs; /* each line that leads somewhere heads some text, kept in view with it */
    const struct hint *hints; /* while it has the focus; NULL for the usual ones */

    /* Whether the runs have anything for it; if not, it has no tab. NULL for always. It is called
     * for every frame, and `viewer->whole` is NULL at first. */
    bool (*has_content)(const struct viewer *viewer);
    /* Writes its lines. `results` are those of the selected range, or else of the whole runs. */
    void (*fill)(struct viewer *viewer, const struct results *results, struct sheet *sheet);
    /* Acts on Enter on a line that `fill` gave a target. NULL if it gives none. */
    void (*open)(struct viewer *viewer, struct target target);
    /* For a panel with keys or a cursor of its own; else NULL. Once its results are ready, `act`
     * gets each action first, with or without the focus, and returns whether it took it. */
    bool (*act)(struct viewer *viewer, enum action action);
    void (*click)(struct viewer *viewer, int x, int line);
};

enum {
    WIDEST_TEXT = 130 /* columns of a paragraph */
};

#endif
