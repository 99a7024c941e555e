/* The real binary, under a shell in tmux on a private socket. */
#include "tui/term/terminfo.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "tests/tui/driver.h"

enum {
    POLL_US = 30000,
    MOST_POLLS = 2000
};

struct pane {
    char *folder;
    char *screen;
};

/* Returns what it prints, which the caller frees. */
static char *tmux(const struct pane *pane, const char *arguments) {
    struct outcome outcome =
        run_shell("tmux -u -f /dev/null -S '%s/socket' %s", pane->folder, arguments);
    char *out = xstrdup(outcome.out);
    outcome_free(&outcome);
    return out;
}

static void send_keys(const struct pane *pane, const char *keys) {
    char *arguments = xasprintf("send-keys %s", keys);
    free(tmux(pane, arguments));
    free(arguments);
}

static void wait_until(struct pane *pane, const char *arguments, const char *text) {
    for (int polls = 0; polls < MOST_POLLS; polls++) {
        free(pane->screen);
        pane->screen = tmux(pane, arguments);
        if (strstr(pane->screen, text))
            return;
        usleep(POLL_US);
    }
    assert_contains(pane->screen, text);
}

static void wait_for(struct pane *pane, const char *text) {
    wait_until(pane, "capture-pane -p", text);
}

static int open_pane(void **state) {
    struct pane *pane = xcalloc(1, sizeof *pane);
    pane->folder = temp_folder();
    char *arguments = xasprintf("new-session -d -x 300 -y 40 -c '%s' "
                                "'ulimit -c 0; PS1=ready: exec bash --norc --noediting +o history'",
                                pane->folder);
    free(tmux(pane, arguments));
    free(arguments);
    *state = pane;
    return 0;
}

static int close_pane(void **state) {
    struct pane *pane = *state;
    free(tmux(pane, "kill-server"));
    remove_folder(pane->folder);
    free(pane->screen);
    free(pane);
    return 0;
}

static struct pane *ready_pane(void **state) {
    struct outcome found = run_shell("command -v tmux");
    int status = found.status;
    outcome_free(&found);
    if (status != 0) {
        print_message("skipped: tmux is not installed\n");
        skip();
    }
    wait_for(*state, "ready:");
    send_keys(*state, "'stty -g >modes' Enter");
    return *state;
}

/* `before` sets variables for it. Returns its pid. */
static pid_t start_viewer(struct pane *pane, const char *before) {
    char *script = xasprintf("%s/start", pane->folder),
         *pid_path = xasprintf("%s/pid", pane->folder);
    char *text = xasprintf("echo $$ >pid; exec env %s \"$CUVIEW\" "
                           "\"$CUVIEW_SOURCE/tests/data/solver-before.sqlite.gz\"\n",
                           before);
    write_file(script, text, strlen(text));
    send_keys(pane, "'clear; sh start' Enter");
    wait_for(pane, "A mean step");
    char *pid = read_file(pid_path, NULL);
    pid_t found = (pid_t)strtol(pid, NULL, 10);
    assert_true(found > 1);
    free(pid);
    free(text);
    free(pid_path);
    free(script);
    return found;
}

/* The main screen, a cursor, no mouse reports, and the modes that it had. */
static void assert_shell_is_usable(struct pane *pane, const char *status) {
    wait_until(pane,
               "display -p '#{alternate_on} #{cursor_flag} #{mouse_any_flag} #{mouse_sgr_flag}'",
               "0 1 0 0");
    wait_for(pane, "ready:");
    send_keys(pane, "'s=$?; clear; stty -g | cmp - modes && echo \"same, $s.\"' Enter");
    char *wanted = xasprintf("same, %s.", status);
    wait_for(pane, wanted);
    free(wanted);
}

static void keys_mouse_and_resizing(void **state) {
    struct pane *pane = ready_pane(state);
    start_viewer(pane, "COLUMNS=50 LINES=10");
    send_keys(pane, "0 /apply_boundary Enter f");
    wait_for(pane, "1 of 300 matches");
    send_keys(pane, "Right");
    wait_for(pane, "■ memset");
    send_keys(pane, "9 Escape");
    wait_for(pane, "A mean step");
    send_keys(pane, "-l \"$(printf '\\033[<0;260;9M\\033[<0;260;9m')\"");
    wait_for(pane, "on GPU 0, stream 7");
    free(tmux(pane, "resize-window -x 1 -y 1"));
    send_keys(pane, "w j Space Space 3");
    free(tmux(pane, "resize-window -x 80 -y 24"));
    send_keys(pane, "'?'");
    wait_for(pane, "Zoom in at the cursor");
    send_keys(pane, "Q");
    assert_shell_is_usable(pane, "0");
}

static void odd_terminals_and_locales(void **state) {
    static const struct {
        const char *variables, *shows;
    } cases[] = {
        {"TERM=xterm-nonesuch", "▾ GPU 0"},
        {"-u TERM", "▾ GPU 0"},
        {"TERM=screen NO_COLOR=1", "▾ GPU 0"},
        {"TERM=vt100", "- GPU 0"},
        {"LC_ALL=C", "- GPU 0"},
        {"-u LC_ALL LANG=xx_YY.UTF-8", "▾ GPU 0"},
    };
    struct pane *pane = ready_pane(state);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        start_viewer(pane, cases[i].variables);
        wait_for(pane, cases[i].shows);
        send_keys(pane, "q");
        assert_shell_is_usable(pane, "0");
    }
}

static void the_built_in_description_draws(void **state) {
    struct pane *pane = ready_pane(state);
    start_viewer(pane, "TERM=" TERMINFO_BUILT_IN);
    wait_until(pane, "capture-pane -p -e", "48;5;234");
    wait_for(pane, "▾ GPU 0");
    send_keys(pane, "C-c");
    assert_shell_is_usable(pane, "0");
}

static void suspending_and_coming_back(void **state) {
    struct pane *pane = ready_pane(state);
    start_viewer(pane, "");
    send_keys(pane, "C-z");
    assert_shell_is_usable(pane, "148");
    send_keys(pane, "fg Enter");
    wait_for(pane, "A mean step");
    wait_until(pane, "display -p '#{alternate_on} #{cursor_flag} #{mouse_sgr_flag}'", "1 0 1");
    send_keys(pane, "3");
    wait_for(pane, "apply_boundary");
    send_keys(pane, "q");
    assert_shell_is_usable(pane, "0");
}

/* Ctrl-S holds the frame up, as a slow connection does. */
static void suspending_in_the_middle_of_a_frame(void **state) {
    struct pane *pane = ready_pane(state);
    pid_t pid = start_viewer(pane, "");
    send_keys(pane, "C-s 3");
    sleep(1);
    kill(pid, SIGTSTP);
    send_keys(pane, "C-q");
    assert_shell_is_usable(pane, "148");
    kill(pid, SIGKILL);
}

/* bash would mend the modes after a signal, but not the screen, the cursor or the mouse. */
static void a_crash_leaves_a_usable_shell(void **state) {
    static const struct {
        int number;
        const char *status;
    } cases[] = {{SIGSEGV, "139"}, {SIGABRT, "134"}, {SIGTERM, "143"}, {SIGHUP, "129"}};
    struct pane *pane = ready_pane(state);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        kill(start_viewer(pane, "ASAN_OPTIONS=handle_segv=0"), cases[i].number);
        assert_shell_is_usable(pane, cases[i].status);
    }
}

static bool is_running(pid_t pid) {
    struct outcome outcome = run_shell("grep -q '^State:.[^Z]' /proc/%d/status", (int)pid);
    bool running = outcome.status == 0;
    outcome_free(&outcome);
    return running;
}

static void a_dropped_connection_leaves_no_process(void **state) {
    struct pane *pane = ready_pane(state);
    send_keys(pane, "\"trap '' HUP\" Enter"); /* so that it must notice by itself */
    pid_t pid = start_viewer(pane, "");
    assert_true(is_running(pid));
    free(tmux(pane, "kill-server"));
    for (int polls = 0; polls < MOST_POLLS && is_running(pid); polls++)
        usleep(POLL_US);
    assert_false(is_running(pid));
}

/* How often its threads have been woken. The caller frees it. */
static char *wakings(pid_t pid) {
    struct outcome outcome =
        run_shell("cat /proc/%d/task/*/status | grep -E '^State|ctxt'; sleep 1", (int)pid);
    char *text = xstrdup(outcome.out);
    outcome_free(&outcome);
    return text;
}

static void an_idle_viewer_never_wakes(void **state) {
    struct pane *pane = ready_pane(state);
    pid_t pid = start_viewer(pane, "");
    send_keys(pane, "0 /residual Enter");
    wait_for(pane, "#1 of 300");
    bool is_still = false;
    for (int tries = 0; tries < 10 && !is_still; tries++) {
        char *before = wakings(pid), *after = wakings(pid);
        is_still =
            strcmp(before, after) == 0 && strstr(before, "sleeping") && !strstr(before, "running");
        free(before);
        free(after);
    }
    assert_true(is_still);
    send_keys(pane, "q");
    assert_shell_is_usable(pane, "0");
}

static void a_bad_file_leaves_the_terminal_alone(void **state) {
    struct pane *pane = ready_pane(state);
    send_keys(pane, "'clear; : >empty.db; echo hello >foreign.db' Enter");
    static const char *const files[] = {"missing.db", "empty.db", "foreign.db"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        char *keys = xasprintf("'\"$CUVIEW\" %s' Enter", files[i]);
        char *message = xasprintf("cuview: %s", files[i]);
        send_keys(pane, keys);
        wait_for(pane, message);
        assert_shell_is_usable(pane, "1");
        free(message);
        free(keys);
    }
}

#define in_pane(test) cmocka_unit_test_setup_teardown(test, open_pane, close_pane)

int main(void) {
    const struct CMUnitTest tests[] = {
        in_pane(keys_mouse_and_resizing),
        in_pane(odd_terminals_and_locales),
        in_pane(the_built_in_description_draws),
        in_pane(suspending_and_coming_back),
        in_pane(suspending_in_the_middle_of_a_frame),
        in_pane(a_crash_leaves_a_usable_shell),
        in_pane(a_dropped_connection_leaves_no_process),
        in_pane(an_idle_viewer_never_wakes),
        in_pane(a_bad_file_leaves_the_terminal_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
