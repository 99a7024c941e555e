/* `cuview snapshot`: prints the viewer's screen without a terminal. */
#include "cli/reports.h"
#include "cli/screen.h"
#include "tui/session.h"

static const struct option_spec snapshot_options[] = {
    {"size", 0, "COLUMNSxROWS", NULL, "The size of the screen (default 120x40)"},
    {"keys", 0, "KEYS", NULL, "Keys to press first, as in '/residual<Enter>f'"},
    {"colour", 0, NULL, NULL, "Print the theme's colours as ANSI codes"},
    {"timings", 0, NULL, NULL, "Print each frame's time, reads and changed cells on stderr"},
    {NULL},
};

static bool parse_size(const char *text, int *width, int *height) {
    char *end = NULL;
    long columns = strtol(text, &end, 10);
    if (*end != 'x')
        return false;
    long rows = strtol(end + 1, &end, 10);
    *width = (int)columns;
    *height = (int)rows;
    return !*end && columns >= 1 && rows >= 1 && columns <= CANVAS_MAX_SIDE &&
           rows <= CANVAS_MAX_SIDE;
}

static int print_screen(const struct invocation *call, const struct input_list *inputs, int width,
                        int height) {
    struct snapshot_request request = {
        inputs, call->progress, option_given(call, "timings") ? stderr : NULL, monotonic_ns()};
    struct screen_setup setup;
    struct buffer screen = {0};
    struct error error = {0};
    int status = screen_set_up(call, false, &setup);
    setup.options.width = width;
    setup.options.height = height;
    setup.options.colours = 256;
    setup.options.is_plain = !option_given(call, "colour");
    if (status == EXIT_DONE && !session_snapshot(&setup.options, &request, &screen, &error))
        status = command_failed(call, &error);
    command_end_progress(call);
    (void)fputs(buffer_text(&screen), stdout);
    buffer_free(&screen);
    screen_tear_down(&setup);
    return status;
}

static int run_snapshot(const struct invocation *call) {
    const char *size = option_value(call, "size"), *keys = option_value(call, "keys");
    int width = 120, height = 40;
    if (size && !parse_size(size, &width, &height))
        return command_misused(call, "--size takes COLUMNSxROWS, as in 120x40, each up to %d",
                               CANVAS_MAX_SIDE);
    struct input_list inputs = {0};
    struct error error = {0};
    int status = keys_parse_script(keys ? keys : "", &inputs, &error)
                     ? print_screen(call, &inputs, width, height)
                     : command_misused(call, "--keys: %s", error.message);
    error_clear(&error);
    array_free(&inputs);
    return status;
}

const struct command snapshot_command = {
    .name = "snapshot",
    .operands = "RUN [RUN2]",
    .summary = "Print the viewer's screen, for batch logs, bug reports and tests",
    .details = "In KEYS, a key that is no character goes in angle brackets: <Enter> <Esc> <Tab> "
               "<Space> <Left> <Down> <PageUp> <C-f>. So does the mouse, counting from 0: "
               "<Click:40,7> <WheelUp:40,7> <Press:40,7><Drag:60,7><Release:60,7>.",
    .options = {snapshot_options, screen_options, scope_options},
    .min_operands = 1,
    .max_operands = 2,
    .run = run_snapshot,
};
