/* Drives ncurses: shows frames, and waits for keys, the mouse and signals. */
#include "tui/term/terminal.h"

#include "base/map.h"
#include "base/number.h"
#include "tui/term/signals.h"
#include "tui/term/terminfo.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    ESCAPE_WAIT_MS = 35,
    SEQUENCE_WAIT_MS = 1000, /* a slow link may split a sequence that has clearly begun */
    READ_BYTES = 4096,
};

/* Reports clicks and drags in the SGR form, which works past column 223. Many terminfo entries lack
 * it. */
static const char mouse_on[] = "\033[?1000h\033[?1002h\033[?1006h";
static const char mouse_off[] = "\033[?1006l\033[?1002l\033[?1000l";

struct terminal {
    SCREEN *screen;
    FILE *input;
    int signal_pipe[2];
    struct termios modes; /* the viewer's own */
    int colours;
    int escape_wait_ms;
    bool has_default_colours, wants_mouse;
    struct map pairs;    /* from two colours to a pair's number */
    bool lacked_pairs;   /* the colour pairs ran out in this frame */
    struct canvas shown; /* empty when the screen must be painted afresh */
    struct buffer unread;
};

static void send_text(const char *text) {
    for (size_t left = strlen(text); left > 0;) {
        ssize_t sent = write(STDOUT_FILENO, text, left);
        if (sent <= 0)
            return;
        text += sent;
        left -= (size_t)sent;
    }
}

static void add_capability(struct buffer *out, const char *name) {
    const char *text = tigetstr(name);
    if (text)
        buffer_add(out, text, strcspn(text, "$")); /* without any padding */
}

static void catch_signals(struct terminal *terminal, const struct termios *shell_modes) {
    struct buffer reset = {0};
    buffer_add_char(&reset, '\030'); /* ends a sequence that was cut short */
    buffer_add_text(&reset, mouse_off);
    static const char *const names[] = {"sgr0", "op", "smam", "cnorm", "rmcup"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        add_capability(&reset, names[i]);
    signals_catch(STDOUT_FILENO, buffer_text(&reset), shell_modes, terminal->signal_pipe[1]);
    buffer_free(&reset);
}

static void set_up_screen(struct terminal *terminal) {
    cbreak();
    noecho();
    nonl();
    typeahead(-1);
    curs_set(0);
    leaveok(stdscr, TRUE);
    if (has_colors() && start_color() == OK) {
        terminal->has_default_colours = use_default_colors() == OK;
        /* A direct-colour entry numbers only its first 8 colours as xterm does. */
        terminal->colours = COLORS > 256 ? 8 : COLORS;
    }
    tcgetattr(STDOUT_FILENO, &terminal->modes);
    const char *delay = getenv("ESCDELAY");
    terminal->escape_wait_ms =
        delay ? (int)clamp_i64(strtol(delay, NULL, 10), 0, SEQUENCE_WAIT_MS) : ESCAPE_WAIT_MS;
}

static void free_terminal(struct terminal *terminal) {
    if (terminal->input && terminal->input != stdin)
        (void)fclose(terminal->input);
    for (int i = 0; i < 2; i++)
        if (terminal->signal_pipe[i] >= 0)
            close(terminal->signal_pipe[i]);
    map_free(&terminal->pairs);
    canvas_free(&terminal->shown);
    buffer_free(&terminal->unread);
    free(terminal);
}

/* If ncurses finds SIGTSTP at its default, it ignores the signal whenever it draws from then on,
 * and a Ctrl-Z during a frame is lost. */
static SCREEN *new_screen(const char *name, FILE *input) {
    void (*on_suspend)(int) = signal(SIGTSTP, SIG_IGN);
    SCREEN *screen = newterm(name, stdout, input);
    (void)signal(SIGTSTP, on_suspend);
    return screen;
}

static bool start_curses(struct terminal *terminal, struct error *error) {
    struct termios shell_modes;
    terminal->input = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    if (!terminal->input || tcgetattr(STDOUT_FILENO, &shell_modes) != 0)
        return fail(error, "there is no keyboard to read: try 'cuview snapshot'");
    if (pipe2(terminal->signal_pipe, O_CLOEXEC | O_NONBLOCK) != 0)
        return fail(error, "cannot make a pipe: %s", strerror(errno));
    unsetenv("COLUMNS"); /* ncurses would take these as a fixed size */
    unsetenv("LINES");
    const char *name = terminfo_choose(STDOUT_FILENO);
    terminal->screen = name ? new_screen(name, terminal->input) : NULL;
    if (!terminal->screen)
        return fail(error, "this terminal cannot place its cursor: set TERM=xterm-256color, or "
                           "try 'cuview snapshot'");
    catch_signals(terminal, &shell_modes);
    return true;
}

struct terminal *terminal_open(struct error *error) {
    struct terminal *terminal = xcalloc(1, sizeof *terminal);
    terminal->signal_pipe[0] = terminal->signal_pipe[1] = -1;
    if (!start_curses(terminal, error)) {
        free_terminal(terminal);
        return NULL;
    }
    set_up_screen(terminal);
    return terminal;
}

static void leave_screen(const struct terminal *terminal) {
    if (terminal->wants_mouse)
        send_text(mouse_off);
    endwin();
    tcflush(fileno(terminal->input), TCIFLUSH); /* mouse reports must not reach the shell */
}

void terminal_close(struct terminal *terminal) {
    leave_screen(terminal);
    signals_release();
    delscreen(terminal->screen);
    free_terminal(terminal);
}

int terminal_colours(const struct terminal *terminal) {
    return terminal->colours;
}

void terminal_size(const struct terminal *terminal, int *width, int *height) {
    struct winsize size = {0};
    bool known = ioctl(fileno(terminal->input), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 &&
                 size.ws_row > 0;
    *width = (int)min_i64(known ? size.ws_col : COLS, CANVAS_MAX_SIDE);
    *height = (int)min_i64(known ? size.ws_row : LINES, CANVAS_MAX_SIDE);
}

void terminal_set_mouse(struct terminal *terminal, bool on) {
    if (on != terminal->wants_mouse)
        send_text(on ? mouse_on : mouse_off);
    terminal->wants_mouse = on;
}

static short colour_for(const struct terminal *terminal, int colour, short instead_of_default) {
    if (colour < 0 && !terminal->has_default_colours)
        return instead_of_default;
    return (short)colour_reduce(colour, terminal->colours);
}

static short pair_for(struct terminal *terminal, struct style style) {
    if (terminal->colours < 8 || (style.fore < 0 && style.back < 0))
        return 0;
    int64_t key = (style.fore + 2) * 512 + style.back + 2;
    const int64_t *known = map_find(&terminal->pairs, key);
    if (known)
        return (short)*known;
    int64_t pair = (int64_t)terminal->pairs.count + 1;
    if (pair >= min_i64(COLOR_PAIRS, SHRT_MAX) ||
        init_pair((short)pair, colour_for(terminal, style.fore, COLOR_WHITE),
                  colour_for(terminal, style.back, COLOR_BLACK)) != OK) {
        terminal->lacked_pairs = true;
        return 0;
    }
    *map_put(&terminal->pairs, key) = pair;
    return (short)pair;
}

static void show_cell(struct terminal *terminal, int x, int y, const struct screen_cell *cell) {
    unsigned wanted = cell->style.attributes;
    attr_t attributes = (wanted & ATTRIBUTE_BOLD ? A_BOLD : 0) |
                        (wanted & ATTRIBUTE_DIM ? A_DIM : 0) |
                        (wanted & ATTRIBUTE_UNDERLINE ? A_UNDERLINE : 0) |
                        (wanted & ATTRIBUTE_REVERSE ? A_REVERSE : 0);
    wchar_t text[] = {cell->code, cell->accent, 0};
    cchar_t character;
    if (setcchar(&character, text, attributes, pair_for(terminal, cell->style), NULL) == OK)
        mvadd_wch(y, x, &character);
}

static void show_rows(struct terminal *terminal, const struct canvas *canvas) {
    for (int y = 0; y < canvas->height; y++) {
        bool changed = !terminal->shown.cells;
        for (int x = 0; !changed && x < canvas->width; x++)
            changed = !cell_equal(canvas_at(canvas, x, y), canvas_at(&terminal->shown, x, y));
        for (int x = 0; changed && x < canvas->width; x++)
            if (canvas_at(canvas, x, y)->code)
                show_cell(terminal, x, y, canvas_at(canvas, x, y));
    }
}

void terminal_repaint(struct terminal *terminal) {
    canvas_free(&terminal->shown);
    clearok(curscr, TRUE);
}

void terminal_show(struct terminal *terminal, const struct canvas *canvas) {
    if (canvas->width != terminal->shown.width || canvas->height != terminal->shown.height) {
        resize_term(canvas->height, canvas->width);
        terminal_repaint(terminal);
    }
    terminal->lacked_pairs = false;
    show_rows(terminal, canvas);
    if (terminal->lacked_pairs) { /* reassign the pairs to this frame's colours */
        map_free(&terminal->pairs);
        canvas_free(&terminal->shown);
        show_rows(terminal, canvas);
    }
    canvas_copy(&terminal->shown, canvas);
    refresh();
}

void terminal_copy(struct terminal *terminal, const char *text) {
    (void)terminal;
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    struct buffer out = {0};
    buffer_add_text(&out, "\033]52;c;");
    size_t size = strlen(text);
    for (size_t at = 0; at < size; at += 3) {
        uint32_t bits = 0;
        for (size_t i = 0; i < 3; i++)
            bits = bits << 8 | (at + i < size ? (unsigned char)text[at + i] : 0U);
        for (size_t i = 0; i < 4; i++)
            buffer_add(&out, at + i <= size ? &digits[bits >> (18 - 6 * i) & 63] : "=", 1);
    }
    buffer_add_char(&out, '\a');
    send_text(buffer_text(&out));
    buffer_free(&out);
}

/* Restores the modes and repaints after a stop, during which the shell used the terminal. */
static void resume(struct terminal *terminal) {
    tcsetattr(STDOUT_FILENO, TCSADRAIN, &terminal->modes);
    if (terminal->wants_mouse)
        send_text(mouse_on);
    terminal_repaint(terminal);
}

static void take_signals(struct terminal *terminal, struct input_list *out) {
    for (char number; read(terminal->signal_pipe[0], &number, 1) == 1;) {
        struct input input = {number == SIGINT ? INPUT_INTERRUPT : INPUT_RESIZE, 0, 0};
        if (number == SIGTSTP) {
            leave_screen(terminal);
            signals_suspend();
        }
        if (number == SIGTSTP || number == SIGCONT)
            resume(terminal);
        if (number == SIGWINCH)
            terminal_repaint(terminal);
        terminal_size(terminal, &input.x, &input.y);
        array_push(out, input);
    }
}

static void decode_unread(struct terminal *terminal, bool is_final, struct input_list *out) {
    struct buffer *unread = &terminal->unread;
    struct input input;
    size_t at = 0;
    for (size_t used;
         (used = keys_decode(buffer_text(unread) + at, unread->size - at, is_final, &input)) > 0;) {
        at += used;
        if (input.key != INPUT_NONE)
            array_push(out, input);
    }
    if (at > 0) {
        memmove(unread->data, unread->data + at, unread->size - at);
        buffer_truncate(unread, unread->size - at);
    }
}

static bool take_keys(struct terminal *terminal, struct input_list *out) {
    struct pollfd keyboard = {fileno(terminal->input), POLLIN, 0};
    int wait_ms = 0;
    while (poll(&keyboard, 1, wait_ms) > 0) {
        char bytes[READ_BYTES];
        ssize_t size = read(keyboard.fd, bytes, sizeof bytes);
        if (size <= 0)
            return size < 0 && (errno == EINTR || errno == EAGAIN);
        buffer_add(&terminal->unread, bytes, (size_t)size);
        decode_unread(terminal, false, out);
        if (terminal->unread.size == 0)
            return true;
        wait_ms = terminal->unread.size == 1 ? terminal->escape_wait_ms : SEQUENCE_WAIT_MS;
    }
    decode_unread(terminal, true, out);
    return true;
}

bool terminal_wait(struct terminal *terminal, int wake_fd, int timeout_ms, struct input_list *out) {
    struct pollfd sources[] = {{fileno(terminal->input), POLLIN, 0},
                               {terminal->signal_pipe[0], POLLIN, 0},
                               {wake_fd, POLLIN, 0}};
    if (poll(sources, COUNT_OF(sources), timeout_ms) < 0 && errno != EINTR)
        return false;
    take_signals(terminal, out);
    return take_keys(terminal, out);
}
