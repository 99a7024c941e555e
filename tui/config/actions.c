/* The table of fixed actions, and the binding of keys to actions. */
#include "tui/config/actions.h"

#include "tui/config/ini.h"
#include "tui/term/keys.h"

#include <string.h>

static const struct action_spec specs[ACTION_FIRST_PANEL] = {
    [ACTION_ZOOM_IN] = {"zoom-in", "w +", "Zoom in at the cursor", "Zoom and pan"},
    [ACTION_ZOOM_OUT] = {"zoom-out", "s -", "Zoom out"},
    [ACTION_PAN_LEFT] = {"pan-left", "a S-Left", "Pan to earlier times"},
    [ACTION_PAN_RIGHT] = {"pan-right", "d S-Right", "Pan to later times"},
    [ACTION_FIT] = {"fit", "f", "Fit the selection"},
    [ACTION_WHOLE_RUN] = {"whole-run", "0", "Show the whole run"},
    [ACTION_GPU_WORK] = {"gpu-work", "9", "Show all the GPU work"},
    [ACTION_VIEW_BACK] = {"view-back", "u", "Back to the view before"},
    [ACTION_VIEW_FORWARD] = {"view-forward", "U", "Forward again"},
    [ACTION_FOLLOW] = {"follow", "F", "Follow a live recording, or pause"},
    [ACTION_TRIGGER] = {"trigger", "!", "Record a window of an on-demand job"},

    [ACTION_PREVIOUS_STEP] = {"previous-step", "<", "Select the previous step", "Steps"},
    [ACTION_NEXT_STEP] = {"next-step", ">", "Select the next step"},
    [ACTION_PREVIOUS_SLOW_STEP] = {"previous-slow-step", "(", "Select the previous slow step"},
    [ACTION_NEXT_SLOW_STEP] = {"next-slow-step", ")", "Select the next slow step"},
    [ACTION_TYPICAL_STEP] = {"typical-step", "T", "Back to a typical step"},

    [ACTION_PREVIOUS] = {"previous", "Left h ,", "Previous event, or sort column", "Select"},
    [ACTION_NEXT] = {"next", "Right l .", "Next event, or sort column"},
    [ACTION_UP] = {"up", "Up k", "Lane or row above"},
    [ACTION_DOWN] = {"down", "Down j", "Lane or row below"},
    [ACTION_PAGE_UP] = {"page-up", "PageUp C-b", "A page up"},
    [ACTION_PAGE_DOWN] = {"page-down", "PageDown C-f", "A page down"},
    [ACTION_FIRST] = {"first", "Home g", "First event of the lane, or first row"},
    [ACTION_LAST] = {"last", "End G", "Last event of the lane, or last row"},
    [ACTION_OPEN] = {"open", "Enter", "Show a row's evidence or typical event"},
    [ACTION_RANGE] = {"range", "v", "Select a time range for the tables"},

    [ACTION_SEARCH] = {"search", "/", "Search names by regular expression", "Find"},
    [ACTION_NEXT_MATCH] = {"next-match", "n", "Next match, or next of this name"},
    [ACTION_PREVIOUS_MATCH] = {"previous-match", "N", "Previous match"},
    [ACTION_FILTER] = {"filter", "&", "Show only the names that match"},
    [ACTION_LINK] = {"link", "c", "Call to GPU work, or wait to its cause"},
    [ACTION_CAUSE] = {"cause", "B", "Back to what this event waited for"},
    [ACTION_PREDICT] = {"predict", "%", "What if this row or event were faster?"},
    [ACTION_SLOWEST] = {"slowest", "S", "Slowest event of this name"},
    [ACTION_PREVIOUS_GAP] = {"previous-gap", "[", "Previous stretch of GPU idleness"},
    [ACTION_NEXT_GAP] = {"next-gap", "]", "Next stretch of GPU idleness"},
    [ACTION_SET_MARK] = {"set-mark", "m", "Set a mark, named by a letter"},
    [ACTION_VISIT_MARK] = {"visit-mark", "'", "Go to a mark"},
    [ACTION_COMMAND] = {"command", ":", "Go to a time or a step, or run an action"},

    [ACTION_FOLD] = {"fold", "Space", "Fold or unfold", "Lanes"},
    [ACTION_FOLD_ALL] = {"fold-all", "Z", "Fold or unfold every lane"},
    [ACTION_PIN] = {"pin", "p", "Pin the lane to the top, or unpin it"},
    [ACTION_FILTER_LANES] = {"filter-lanes", "\\", "Show only the lanes that match"},

    [ACTION_LAYOUT] = {"layout", "|", "Side by side, or lane above lane", "Two runs"},
    [ACTION_ALIGN] = {"align", "=", "Align on the selection and its twin"},
    [ACTION_ALIGN_KERNEL] = {"align-kernel", "K", "Align on the first kernel"},
    [ACTION_ALIGN_START] = {"align-start", "^", "Align on the start of the runs"},
    [ACTION_LOCK] = {"lock", "L", "Move the runs together, or apart"},
    [ACTION_OTHER_RUN] = {"other-run", "x", "Move to the other run"},

    [ACTION_FOCUS] = {"focus", "Tab S-Tab", "Between the lanes and the panel", "Panels"},
    [ACTION_BY_STEP] = {"by-step", "W", "Figures of the whole run, or of a step"},
    [ACTION_MAXIMISE] = {"maximise", "z", "Give the panel the whole screen"},
    [ACTION_PANEL_TALLER] = {"taller", "} S-Up", "A taller panel"},
    [ACTION_PANEL_SHORTER] = {"shorter", "{ S-Down", "A shorter panel"},
    [ACTION_REVERSE_SORT] = {"reverse", "r", "Reverse the table's order"},

    [ACTION_CODE_WEIGHT] = {"code-weight", "i", "GPU time, GPU idle time or CPU time",
                            "Code panel"},
    [ACTION_CODE_GROUPING] = {"code-grouping", "o", "By line, by operator or by every frame"},
    [ACTION_CODE_TABLE] = {"code-table", "b", "A table, or the flame graph"},

    [ACTION_COPY] = {"copy", "y", "Copy what is shown to the clipboard", "General"},
    [ACTION_SAVE] = {"save", "Y", "Save what is shown to a file"},
    [ACTION_THEME] = {"theme", "t", "Next theme"},
    [ACTION_MOUSE] = {"mouse", "M", "Leave the mouse to the terminal"},
    [ACTION_REDRAW] = {"redraw", "C-l", "Repaint the screen"},
    [ACTION_HELP] = {"help", "? F1", "This list of keys"},
    [ACTION_CANCEL] = {"cancel", "Esc", "Cancel, or clear the selection"},
    [ACTION_BACK] = {"back", "q", "Go back, or quit"},
    [ACTION_QUIT] = {"quit", "Q", "Quit at once"},
};

static void add_action(struct keymap *keymap, size_t number, const struct action_spec *spec) {
    array_push(&keymap->actions, (struct listed_action){(enum action)number, spec});
    char *keys = xstrdup(spec->keys), *rest = keys;
    for (char *word; (word = ini_next_word(&rest));)
        keymap_bind(keymap, key_named(word), (enum action)number);
    free(keys);
}

void keymap_init(struct keymap *keymap, panel_action_fn *panel_action) {
    *keymap = (struct keymap){0};
    for (size_t action = ACTION_NONE + 1; action < ACTION_FIRST_PANEL; action++) {
        add_action(keymap, action, &specs[action]);
        /* The panels follow the first action of their group. */
        for (size_t i = 0; action == ACTION_FOCUS && panel_action(i); i++)
            add_action(keymap, ACTION_FIRST_PANEL + i, panel_action(i));
    }
}

void keymap_free(struct keymap *keymap) {
    array_free(&keymap->actions);
    array_free(&keymap->bindings);
}

const char *keymap_action_name(const struct keymap *keymap, enum action action) {
    array_for_each (listed, &keymap->actions)
        if (listed->action == action)
            return listed->spec->name;
    return NULL;
}

enum action keymap_action_named(const struct keymap *keymap, const char *name) {
    array_for_each (listed, &keymap->actions)
        if (strcmp(listed->spec->name, name) == 0)
            return listed->action;
    return ACTION_NONE;
}

static void remove_bindings(struct keymap *keymap, int32_t key, enum action action) {
    size_t kept = 0;
    array_for_each (binding, &keymap->bindings)
        if (binding->key != key && binding->action != action)
            keymap->bindings.items[kept++] = *binding;
    keymap->bindings.count = kept;
}

void keymap_bind(struct keymap *keymap, int32_t key, enum action action) {
    remove_bindings(keymap, key, ACTION_NONE);
    array_push(&keymap->bindings, (struct binding){key, action});
}

void keymap_unbind(struct keymap *keymap, enum action action) {
    remove_bindings(keymap, INPUT_NONE, action);
}

enum action keymap_find(const struct keymap *keymap, int32_t key) {
    array_for_each (binding, &keymap->bindings)
        if (binding->key == key)
            return binding->action;
    return ACTION_NONE;
}

void keymap_describe(const struct keymap *keymap, enum action action, int limit,
                     enum charset charset, struct buffer *out) {
    static const char *const arrows[] = {"↑", "↓", "→", "←"};
    int shown = 0;
    array_for_each (binding, &keymap->bindings) {
        if (binding->action != action || shown == limit)
            continue;
        buffer_add_text(out, shown++ ? " " : "");
        if (charset == CHARSET_UTF8 && binding->key >= INPUT_UP && binding->key <= INPUT_LEFT)
            buffer_add_text(out, arrows[binding->key - INPUT_UP]);
        else
            key_add_name(out, binding->key);
    }
    if (shown == 0)
        buffer_printf(out, ":%s", keymap_action_name(keymap, action));
}
