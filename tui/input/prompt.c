/* Handles keys at the prompt: edits its text, and runs what was typed. */
#include "tui/input/prompt.h"

#include "base/units.h"

#include "tui/input/copy_save.h"
#include "tui/input/dispatch.h"
#include "tui/model/prompt.h"
#include "tui/model/range.h"
#include "tui/model/select.h"
#include "tui/model/viewport.h"
#include "tui/moves/history.h"
#include "tui/moves/loop.h"
#include "tui/moves/search.h"
#include "tui/panels/path.h"
#include <string.h>

#define CONTROL(letter) ((letter) - 'a' + 1)

enum {
    LONGEST_TEXT = 4096
};

static bool is_in_run(struct viewer *viewer, int64_t time_ns) {
    const struct shown_run *run = &viewer->runs[viewer->viewpoint.side];
    struct stretch extent = stretch_moved(run->extent, run->part.from_ns);
    if (time_ns >= extent.from_ns && time_ns <= extent.to_ns)
        return true;
    viewer_warn(viewer, "%s is outside the run, which ends at %s", units_duration(time_ns).text,
                units_duration(extent.to_ns).text);
    return false;
}

static void go_to_times(struct viewer *viewer, struct stretch stretch) {
    int side = viewer->viewpoint.side;
    if (!is_in_run(viewer, stretch.from_ns))
        return;
    stretch = stretch_moved(stretch, -viewer->runs[side].part.from_ns);
    history_remember(viewer);
    select_nothing(viewer);
    viewer->panel.is_maximised = false;
    viewer->viewpoint.cursor_ns = stretch.from_ns;
    if (stretch_length(stretch) > 0) {
        range_begin(viewer, stretch);
        range_finish(viewer);
        viewport_fit(viewer, side, stretch, 90);
        return;
    }
    struct axis axis = viewer->viewpoint.axes[side];
    axis.start_ns = stretch.from_ns - stretch_length(viewport_stretch(viewer, side)) / 2;
    viewport_set(viewer, side, axis);
}

/* "1.2s" or "1.2s:1.5s". */
static bool parse_times(const char *text, struct stretch *stretch) {
    const char *colon = strchr(text, ':');
    char *first = xstrndup(text, colon ? (size_t)(colon - text) : strlen(text));
    bool ok = units_parse_duration(first, &stretch->from_ns) &&
              units_parse_duration(colon ? colon + 1 : first, &stretch->to_ns);
    free(first);
    return ok && stretch->from_ns <= stretch->to_ns && stretch->from_ns >= -TRACE_MAX_TIME &&
           stretch->to_ns <= TRACE_MAX_TIME;
}

/* "step 41". */
static bool parse_step(const char *text, int64_t *number) {
    if (!text_starts_with(text, "step"))
        return false;
    const char *digits = text + strlen("step");
    char *end = NULL;
    *number = strtoll(digits, &end, 10);
    return end > digits && !*end;
}

/* These short names keep their meaning, though other actions begin alike. */
static enum action action_named(const struct viewer *viewer, const char *text) {
    static const struct {
        const char *name;
        enum action action;
    } shorts[] = {{"q", ACTION_QUIT}, {"b", ACTION_BACK}, {"ca", ACTION_CANCEL}};
    for (size_t i = 0; i < COUNT_OF(shorts); i++)
        if (text_equal(text, shorts[i].name))
            return shorts[i].action;
    return keymap_action_named(&viewer->settings->keymap, text);
}

static void run_command(struct viewer *viewer, const char *text) {
    struct buffer names = {0};
    struct stretch stretch;
    int64_t step = 0;
    enum action action = action_named(viewer, text);
    if (action == ACTION_NONE)
        action = prompt_complete(viewer, text, &names);
    if (!viewer->has_no_timeline && text_starts_with(text, "predict "))
        path_predict(viewer, text + strlen("predict "));
    else if (action != ACTION_NONE)
        dispatch_action(viewer, action);
    else if (!viewer->has_no_timeline && parse_step(text, &step))
        loop_go_to_number(viewer, step);
    else if (!viewer->has_no_timeline && parse_times(text, &stretch))
        go_to_times(viewer, stretch);
    else if (*text)
        viewer_warn(viewer, "'%s' is no time and no action%s%s", text, names.size ? "; try " : "",
                    buffer_text(&names));
    buffer_free(&names);
}

static void accept(struct viewer *viewer) {
    struct prompt *prompt = &viewer->prompt;
    enum prompt_kind kind = prompt->kind;
    char *text = buffer_take(&prompt->text);
    prompt->kind = PROMPT_NONE;
    if (kind == PROMPT_SEARCH)
        search_start(viewer, text);
    else if (kind == PROMPT_FILTER)
        filter_start(viewer, text);
    else if (kind == PROMPT_LANES)
        filter_lanes(viewer, text);
    else if (kind == PROMPT_COMMAND)
        run_command(viewer, text);
    else if (*text)
        save_to_file(viewer, text);
    if (*text)
        array_push(&prompt->history[kind], text);
    else
        free(text);
}

static void recall(struct prompt *prompt, int steps) {
    size_t count = prompt->history[prompt->kind].count;
    prompt->recalled = (size_t)clamp_i64((int64_t)prompt->recalled + steps, 0, (int64_t)count);
    prompt_replace(prompt, 0, prompt->text.size,
                   prompt->recalled ? prompt->history[prompt->kind].items[count - prompt->recalled]
                                    : "");
}

static size_t before_caret(const struct prompt *prompt) {
    size_t at = prompt->caret;
    while (at > 0 && (prompt->text.data[--at] & 0xc0) == 0x80)
        continue;
    return at;
}

static size_t after_caret(const struct prompt *prompt) {
    int32_t code = 0;
    return prompt->caret + text_decode(buffer_text(&prompt->text) + prompt->caret, &code);
}

static size_t word_before_caret(const struct prompt *prompt) {
    size_t at = prompt->caret;
    while (at > 0 && prompt->text.data[at - 1] == ' ')
        at--;
    while (at > 0 && prompt->text.data[at - 1] != ' ')
        at--;
    return at;
}

static void type(struct viewer *viewer, struct input input) {
    struct prompt *prompt = &viewer->prompt;
    struct buffer text = {0};
    if (input_is_text(input) && prompt->text.size < LONGEST_TEXT) {
        buffer_add_utf8(&text, (uint32_t)input.key);
        prompt_replace(prompt, prompt->caret, prompt->caret, buffer_text(&text));
    } else if (input.key == INPUT_TAB && prompt->kind == PROMPT_COMMAND) {
        enum action action = prompt_complete(viewer, buffer_text(&prompt->text), &text);
        if (action != ACTION_NONE)
            prompt_replace(prompt, 0, prompt->text.size,
                           keymap_action_name(&viewer->settings->keymap, action));
    }
    buffer_free(&text);
}

static void edit(struct viewer *viewer, struct input input) {
    struct prompt *prompt = &viewer->prompt;
    switch (input.key) {
    case INPUT_BACKSPACE:
        prompt_replace(prompt, before_caret(prompt), prompt->caret, "");
        break;
    case INPUT_DELETE:
        prompt_replace(prompt, prompt->caret, after_caret(prompt), "");
        break;
    case CONTROL('u'):
    case CONTROL('w'):
        prompt_replace(prompt, input.key == CONTROL('u') ? 0 : word_before_caret(prompt),
                       prompt->caret, "");
        break;
    case INPUT_LEFT:
    case INPUT_RIGHT:
        prompt->caret = input.key == INPUT_LEFT ? before_caret(prompt) : after_caret(prompt);
        break;
    case INPUT_HOME:
    case CONTROL('a'):
        prompt->caret = 0;
        break;
    case INPUT_END:
    case CONTROL('e'):
        prompt->caret = prompt->text.size;
        break;
    case INPUT_UP:
    case INPUT_DOWN:
        recall(prompt, input.key == INPUT_UP ? 1 : -1);
        break;
    default:
        type(viewer, input);
    }
}

void prompt_input(struct viewer *viewer, struct input input) {
    struct prompt *prompt = &viewer->prompt;
    enum prompt_kind kind = prompt->kind;
    if (kind == PROMPT_SET_MARK || kind == PROMPT_VISIT_MARK) {
        prompt->kind = PROMPT_NONE;
        (kind == PROMPT_SET_MARK ? history_set_mark : history_visit_mark)(viewer, input.key);
    } else if (input.key == INPUT_ESCAPE || input.key == INPUT_INTERRUPT ||
               input.key == CONTROL('g') || (input.key == INPUT_BACKSPACE && !prompt->text.size)) {
        prompt->kind = PROMPT_NONE;
    } else if (input.key == INPUT_ENTER) {
        accept(viewer);
    } else {
        edit(viewer, input);
    }
}
