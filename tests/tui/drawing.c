#include "tui/widgets/bars.h"
#include "tui/widgets/ruler.h"
#include "tui/widgets/tabs.h"

#include <string.h>

#include "tests/tui/driver.h"

struct easel {
    struct canvas canvas;
    struct appearance appearance;
    struct buffer text;
};

static struct type_appearance appearance_of(void *context, uint32_t type) {
    return (struct type_appearance){context, 20 + (int)type};
}

static enum emphasis no_emphasis(void *context, const struct event *event) {
    (void)context;
    (void)event;
    return EMPHASIS_NONE;
}

static void easel_open(struct easel *easel, int width, enum charset charset, bool is_plain) {
    struct theme theme;
    struct error error = {0};
    text_init_locale();
    *easel = (struct easel){.appearance = {.charset = charset, .is_plain = is_plain}};
    assert_ok(theme_parse("", 0, "", &theme, &error), &error);
    appearance_set_theme(&easel->appearance, &theme, 256);
    canvas_reset(&easel->canvas, width, 1, charset, style_of(7, 0, 0));
}

static const char *easel_text(struct easel *easel) {
    buffer_truncate(&easel->text, 0);
    canvas_print(&easel->canvas, (struct rect){0, 0, easel->canvas.width, 1}, false, &easel->text);
    return buffer_text(&easel->text);
}

static void easel_close(struct easel *easel) {
    canvas_free(&easel->canvas);
    appearance_free(&easel->appearance);
    buffer_free(&easel->text);
}

static void draw_sight(struct easel *easel, const struct track_window *window,
                       struct zoom_grid grid, const char *label) {
    struct bar_painter painter = {&easel->canvas, &easel->appearance, 0,           0,
                                  grid,           appearance_of,      no_emphasis, (void *)label};
    bars_draw(&painter, window);
}

/* Cells are 80 ns wide, so an eighth is 10 ns. The times are pairs, and end with -1. */
static void assert_drawn(enum charset charset, bool is_plain, const int64_t *times,
                         const char *wanted) {
    struct easel easel;
    struct track_window window = {0};
    easel_open(&easel, 20, charset, is_plain);
    for (; times[0] != -1; times += 2)
        array_push(&window.events,
                   (struct event){.start_ns = times[0], .end_ns = times[1], .type = 1});
    draw_sight(&easel, &window, (struct zoom_grid){0, 80, 20}, "name");
    assert_string_equal(easel_text(&easel), wanted);
    track_window_free(&window);
    easel_close(&easel);
}

static void bars_have_edges_marks_and_heights(void **state) {
    (void)state;
    assert_drawn(CHARSET_UTF8, false, (int64_t[]){30, 620, -1}, "▍name  ▊\n");
    assert_drawn(CHARSET_UTF8, false, (int64_t[]){0, 400, 400, 800, -1}, "name ▏name\n");
    assert_drawn(CHARSET_UTF8, false, (int64_t[]){120, 121, -1}, " │name\n");
    assert_drawn(CHARSET_UTF8, false, (int64_t[]){0, 20, 40, 60, 80, 81, 90, 91, -1}, "▄▁\n");
    assert_drawn(CHARSET_UTF8, false, (int64_t[]){-500, 2000, -1}, "◂name  2.50 µs     ▸\n");
    assert_drawn(CHARSET_UTF8, true, (int64_t[]){80, 800, -1}, " [name───]\n");
    assert_drawn(CHARSET_ASCII, true, (int64_t[]){80, 800, 900, 901, -1}, " [name---] |name\n");
    assert_drawn(CHARSET_ASCII, false, (int64_t[]){0, 480, 480, 960, -1}, "|name |name\n");
}

static bool is_blank(const struct canvas *canvas, int x) {
    const struct screen_cell *cell = canvas_at(canvas, x, 0);
    return cell->code == ' ' && style_equal(cell->style, canvas->base);
}

struct naive_cell {
    int64_t busy_ns, touching;
};

static struct naive_cell naive_cell(const struct event_list *events, const struct zoom_grid *grid,
                                    int x) {
    int64_t left = grid->start_ns + x * grid->cell_ns, right = left + grid->cell_ns;
    struct naive_cell cell = {0};
    array_for_each (event, events) {
        int64_t ns = min_i64(event->end_ns, right) - max_i64(event->start_ns, left);
        cell.busy_ns += max_i64(ns, 0);
        cell.touching += ns > 0;
    }
    return cell;
}

static void check_against_naive(struct trace *trace, uint32_t track,
                                const struct event_list *events, struct zoom_grid grid,
                                int *dense_cells) {
    struct easel easel;
    struct track_window window = {0};
    easel_open(&easel, grid.columns, CHARSET_UTF8, false);
    track_window_read(&window, trace, track, &grid);
    draw_sight(&easel, &window, grid, "");
    for (int x = 0; x < grid.columns; x++) {
        struct naive_cell cell = naive_cell(events, &grid, x);
        int32_t code = canvas_at(&easel.canvas, x, 0)->code;
        if (cell.touching == 0) /* nothing is made up */
            assert_true(is_blank(&easel.canvas, x));
        if (cell.touching >= (window.is_dense ? 1 : 3) || cell.busy_ns > grid.cell_ns / 2)
            assert_false(is_blank(&easel.canvas, x));
        if (window.is_dense && code >= (int32_t)U'▁' && code <= (int32_t)U'█') {
            int64_t eighths = (cell.busy_ns * 16 + grid.cell_ns) / (2 * grid.cell_ns);
            assert_int_equal(code - (int32_t)U'▁' + 1, max_i64(eighths, 1));
            ++*dense_cells;
        }
    }
    array_for_each (event, events) { /* nothing vanishes */
        int x = grid_column(&grid, event->start_ns + event_duration(event) / 2);
        if (x >= 0 && x < grid.columns)
            assert_false(is_blank(&easel.canvas, x));
    }
    track_window_free(&window);
    easel_close(&easel);
}

static void every_zoom_agrees_with_a_naive_loop(void **state) {
    (void)state;
    uint64_t seed = 11;
    struct toy_run run = toy_run_new(1, 7);
    struct event_list events = {0};
    int64_t now = 10;
    for (int i = 0; i < 20000; i++) {
        int64_t scale = random_below(&seed, 300) ? 200 : 300000;
        struct event event = {.start_ns = now + random_below(&seed, scale)};
        now = event.end_ns =
            event.start_ns + 1 + random_below(&seed, random_below(&seed, 2) ? scale : 200);
        toy_kernel(&run, i % 3 ? "a" : "b", event.start_ns, event.end_ns);
        array_push(&events, event);
    }
    struct trace *trace = finish_in_memory(run.writer);
    uint32_t track = 1;
    while (trace_lane(trace, trace_track(trace, track)->lane)->kind != LANE_STREAM)
        track++;
    int dense_cells = 0;
    for (int64_t cell_ns = 1; cell_ns < now / 10; cell_ns = zoom_cell_step(cell_ns, 1)) {
        int64_t start_ns = zoom_snap_start(random_below(&seed, now) - 30 * cell_ns, cell_ns);
        check_against_naive(trace, track, &events, (struct zoom_grid){start_ns, cell_ns, 60},
                            &dense_cells);
    }
    assert_true(dense_cells > 500);
    array_free(&events);
    trace_close(trace);
}

static const char *ruler_text(struct easel *easel, int64_t start_ns, int64_t cell_ns) {
    canvas_reset(&easel->canvas, easel->canvas.width, 1, CHARSET_ASCII, easel->canvas.base);
    ruler_draw(&easel->canvas, &easel->appearance, 0, 0,
               &(struct zoom_grid){start_ns, cell_ns, easel->canvas.width}, 0);
    return easel_text(easel);
}

static void ruler_labels_never_repeat(void **state) {
    (void)state;
    struct easel easel;
    easel_open(&easel, 50, CHARSET_ASCII, true);
    assert_string_equal(ruler_text(&easel, 0, 10000),
                        "|0        |100 us   |200 us   |300 us   |400 us\n");
    assert_string_equal(ruler_text(&easel, 60112000120, 1),
                        "|60.11200012 s      |+20 ns   |+30 ns   |+40 ns\n");
    uint64_t seed = 3;
    for (int round = 0; round < 2000; round++) {
        int64_t cell_ns = zoom_cell_step(1, (int)random_below(&seed, 160));
        int64_t start_ns =
            random_below(&seed, INT64_C(2) << random_below(&seed, 47)) - 20 * cell_ns;
        char *text = xstrdup(ruler_text(&easel, start_ns, cell_ns)), *rest = NULL;
        struct interner seen = {0};
        for (char *label = strtok_r(text, "|\n", &rest); label;
             label = strtok_r(NULL, "|\n", &rest)) {
            size_t length = strlen(label);
            while (length > 0 && label[length - 1] == ' ')
                length--;
            bool is_new = true;
            if (length > 0)
                intern(&seen, label, length, &is_new);
            assert_true(is_new);
        }
        assert_true(interner_count(&seen) >= 1);
        interner_free(&seen);
        free(text);
    }
    easel_close(&easel);
}

static void double_width_text_is_never_split(void **state) {
    (void)state;
    struct easel easel;
    easel_open(&easel, 8, CHARSET_UTF8, true);
    struct style style = easel.canvas.base;
    assert_int_equal(canvas_text(&easel.canvas, 0, 0, 6, "日本語です", style), 5);
    assert_string_equal(easel_text(&easel), "日本…\n");
    canvas_put(&easel.canvas, 1, 0, 'x', style);
    canvas_put(&easel.canvas, 2, 0, 'y', style);
    canvas_text(&easel.canvas, 7, 0, 4, "語", style);
    assert_string_equal(easel_text(&easel), " xy …\n");
    easel_close(&easel);
}

static void assert_shortened(const struct appearance *appearance, const char *name, int columns,
                             const char *wanted) {
    char *text = appearance_shorten(appearance, name, columns);
    assert_string_equal(text, wanted);
    free(text);
}

static void names_shrink_to_what_differs(void **state) {
    (void)state;
    struct appearance appearance = {.charset = CHARSET_UTF8};
    assert_shortened(&appearance, "update_half<0>", 14, "update_half<0>");
    assert_shortened(&appearance, "update_half<0>", 7, "upd…<0>");
    assert_shortened(&appearance, "update_half<1>", 4, "…<1>");
    assert_shortened(&appearance, "training step 120", 9, "train…120");
    assert_shortened(&appearance, "model.py(12): forward", 21, "model.py(12): forward");
    assert_shortened(&appearance, "model.py(12): forward", 20, "forward");
    assert_shortened(&appearance, "model.py:12 forward", 19, "model.py:12 forward");
    assert_shortened(&appearance, "model.py:12 forward", 18, ":12 forward");
    assert_shortened(&appearance, "model.py:12 forward", 8, ":12 for…");
    assert_shortened(&appearance, "nn.Module: DecoderLayer_14", 8, "Decod…14");
    assert_shortened(&appearance, "residual", 5, "resi…");
    assert_shortened(&appearance, "elementwise_kernel<BinaryFunctor,float>", 15, "elem…<BinaryFu…");
}

/* The tabs start in column 1, as on the screen. */
static void assert_tabs(size_t count, size_t current, int width, const char *wanted) {
    struct tab_label tabs[] = {{"1", "Event", "Event"},  {"2", "Time", "Time"},
                               {"3", "Kernels", "Kern"}, {"4", "Copies", "Copy"},
                               {"5", "API", "API"},      {"6", "Ranges", "Range"},
                               {"7", "Threads", "Thr"},  {"8", "Findings", "Find"},
                               {"T", "Steps", "Steps"},  {"C", "Code", "Code"}};
    struct appearance appearance = {.charset = CHARSET_UTF8, .is_plain = true};
    struct canvas canvas = {0};
    struct buffer text = {0};
    canvas_reset(&canvas, width, 1, CHARSET_UTF8, appearance_style(&appearance, ROLE_TEXT));
    tabs[current].is_current = true;
    tabs_draw(&(struct pen){&canvas, 1, 0, width}, &appearance, false, tabs, count, 0);
    canvas_print(&canvas, (struct rect){0, 0, width, 1}, false, &text);
    assert_string_equal(buffer_text(&text), wanted);
    for (size_t i = 0; i < count && i < 8; i++) /* a click on a key reaches its tab */
        assert_true(rect_holds(tabs[i].area, (int)(strrchr(wanted, *tabs[i].key) - wanted), 0));
    buffer_free(&text);
    canvas_free(&canvas);
}

static void tabs_shorten_to_fit(void **state) {
    (void)state;
    assert_tabs(3, 1, 80, "  1 Event [2 Time] 3 Kernels\n");
    assert_tabs(
        9, 0, 80,
        " [1Event] 2Time  3Kernels  4Copies  5API  6Ranges  7Threads  8Findings  T Steps\n");
    assert_tabs(
        10, 9, 80,
        "  1Event 2Time 3Kernels 4Copies 5API 6Ranges 7Threads 8Findings T Steps[C Code]\n");
    assert_tabs(10, 2, 70, "  1Event 2Time[3Kernels]4Copy 5API 6Range 7Thr 8Find T Steps Code\n");
    assert_tabs(10, 2, 60, "  1 2[3Kernels]4 5 6 7 8 T C\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bars_have_edges_marks_and_heights),
        cmocka_unit_test(every_zoom_agrees_with_a_naive_loop),
        cmocka_unit_test(ruler_labels_never_repeat),
        cmocka_unit_test(double_width_text_is_never_split),
        cmocka_unit_test(names_shrink_to_what_differs),
        cmocka_unit_test(tabs_shorten_to_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
