/* All that a user can do: the fixed actions, and one for each panel. Keys, the help screen, the
 * bottom bar, the `:` prompt and the manual all come from this list. */
#ifndef TUI_CONFIG_ACTIONS_H
#define TUI_CONFIG_ACTIONS_H

#include "base/array.h"
#include "base/buffer.h"
#include "base/text.h"

enum action {
    ACTION_NONE,
    ACTION_ZOOM_IN,
    ACTION_ZOOM_OUT,
    ACTION_PAN_LEFT,
    ACTION_PAN_RIGHT,
    ACTION_FIT,
    ACTION_WHOLE_RUN,
    ACTION_GPU_WORK,
    ACTION_VIEW_BACK,
    ACTION_VIEW_FORWARD,
    ACTION_FOLLOW,
    ACTION_TRIGGER,
    ACTION_PREVIOUS_STEP,
    ACTION_NEXT_STEP,
    ACTION_PREVIOUS_SLOW_STEP,
    ACTION_NEXT_SLOW_STEP,
    ACTION_TYPICAL_STEP,
    ACTION_PREVIOUS,
    ACTION_NEXT,
    ACTION_UP,
    ACTION_DOWN,
    ACTION_PAGE_UP,
    ACTION_PAGE_DOWN,
    ACTION_FIRST,
    ACTION_LAST,
    ACTION_OPEN,
    ACTION_RANGE,
    ACTION_SEARCH,
    ACTION_NEXT_MATCH,
    ACTION_PREVIOUS_MATCH,
    ACTION_FILTER,
    ACTION_LINK,
    ACTION_CAUSE,
    ACTION_PREDICT,
    ACTION_SLOWEST,
    ACTION_PREVIOUS_GAP,
    ACTION_NEXT_GAP,
    ACTION_SET_MARK,
    ACTION_VISIT_MARK,
    ACTION_COMMAND,
    ACTION_FOLD,
    ACTION_FOLD_ALL,
    ACTION_PIN,
    ACTION_FILTER_LANES,
    ACTION_LAYOUT,
    ACTION_ALIGN,
    ACTION_ALIGN_KERNEL,
    ACTION_ALIGN_START,
    ACTION_LOCK,
    ACTION_OTHER_RUN,
    ACTION_FOCUS,
    ACTION_BY_STEP,
    ACTION_MAXIMISE,
    ACTION_PANEL_TALLER,
    ACTION_PANEL_SHORTER,
    ACTION_REVERSE_SORT,
    ACTION_CODE_WEIGHT,
    ACTION_CODE_GROUPING,
    ACTION_CODE_TABLE,
    ACTION_COPY,
    ACTION_SAVE,
    ACTION_THEME,
    ACTION_MOUSE,
    ACTION_REDRAW,
    ACTION_HELP,
    ACTION_CANCEL,
    ACTION_BACK,
    ACTION_QUIT,
    /* The action that chooses a panel is this plus the panel's index in panels/list.c. */
    ACTION_FIRST_PANEL
};

struct action_spec {
    const char *name;    /* in the settings file and at the `:` prompt */
    const char *keys;    /* the default keys, blank-separated, as key_named reads them */
    const char *help;    /* a short phrase */
    const char *heading; /* set on the first action of each group */
};

/* Gives the action of each panel in turn, and NULL past the last. */
typedef const struct action_spec *panel_action_fn(size_t index);

struct listed_action {
    enum action action;
    const struct action_spec *spec;
};

struct binding {
    int32_t key;
    enum action action;
};

struct keymap {
    ARRAY(struct listed_action) actions; /* all of them, in the order of the help */
    ARRAY(struct binding) bindings;
};

/* Lists the fixed actions and those of the panels, and binds their default keys. */
void keymap_init(struct keymap *keymap, panel_action_fn *panel_action);
void keymap_free(struct keymap *keymap);
const char *keymap_action_name(const struct keymap *keymap, enum action action); /* or NULL */
enum action keymap_action_named(const struct keymap *keymap, const char *name); /* or ACTION_NONE */
/* Binds the key, replacing any binding that it had. */
void keymap_bind(struct keymap *keymap, int32_t key, enum action action);
void keymap_unbind(struct keymap *keymap, enum action action);
enum action keymap_find(const struct keymap *keymap, int32_t key);
/* Appends at most `limit` of the action's keys for the screen; ":NAME" if it has none. */
void keymap_describe(const struct keymap *keymap, enum action action, int limit,
                     enum charset charset, struct buffer *out);

#endif
