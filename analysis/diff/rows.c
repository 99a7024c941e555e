#include "analysis/diff/rows.h"

#include "analysis/math/occupancy.h"
#include "analysis/math/sums.h"
#include "base/map.h"
#include "base/text.h"
#include "base/units.h"

#include <string.h>

/* One name, in all the runs that have it. */
struct match {
    struct row_runs rows[SIDE_COUNT];
    size_t first_run[SIDE_COUNT];
    size_t last_run; /* plus 1 */
};

struct match_list {
    struct match *items;
    size_t count, capacity;
};

static struct match *match_of(struct match_list *matches, struct map *by_key, uint64_t key) {
    int64_t *index = map_put(by_key, (int64_t)key);
    if (!*index) {
        array_push(matches, (struct match){0});
        *index = (int64_t)matches->count;
    }
    return &matches->items[*index - 1];
}

/* Keys that two rows of one run share do not say which is which. */
static void find_shared_keys(const struct diff_request *request, struct map *shared) {
    struct map last_run = {0};
    for (size_t run = 0; run < request_runs(request); run++) {
        array_for_each (row, &request->profiles[run]->rows) {
            int64_t *last = map_put(&last_run, (int64_t)row->keys.exact);
            if (*last == (int64_t)run + 1)
                map_put(shared, (int64_t)row->keys.exact);
            *last = (int64_t)run + 1;
        }
    }
    map_free(&last_run);
}

static void match_exactly(struct match_list *matches, const struct diff_request *request,
                          bool only_kernels) {
    struct map by_key = {0};
    struct map shared = {0};
    find_shared_keys(request, &shared);
    for (size_t run = 0; run < request_runs(request); run++) {
        int side = request_side(request, run);
        array_for_each (row, &request->profiles[run]->rows) {
            if (only_kernels && row->kind != EVENT_KERNEL)
                continue;
            uint64_t key = row->keys.exact;
            if (map_find(&shared, (int64_t)key))
                key += hash_bytes(row->name, strlen(row->name));
            struct match *match = match_of(matches, &by_key, key);
            while (match->last_run == run + 1)
                match = match_of(matches, &by_key, ++key);
            if (match->rows[side].count == 0)
                match->first_run[side] = run;
            match->last_run = run + 1;
            array_push(&match->rows[side], row);
        }
    }
    map_free(&by_key);
    map_free(&shared);
}

static bool is_only_in(const struct match *match, int side) {
    return match->rows[side].count && !match->rows[!side].count;
}

static int64_t second_key(const struct match *match, int side, bool loosely) {
    const struct name_keys *keys = &match->rows[side].items[0]->keys;
    return (int64_t)(loosely ? keys->loose : keys->spelled);
}

/* Joins a name that only A has to one that only B has, where each alone has the key. */
static void match_leftovers(struct match_list *matches, bool loosely) {
    enum {
        SEVERAL = -1
    };
    struct map by_key[SIDE_COUNT] = {0};
    for (size_t i = 0; i < matches->count; i++) {
        for (int side = 0; side < SIDE_COUNT; side++) {
            if (!is_only_in(&matches->items[i], side))
                continue;
            int64_t *index = map_put(&by_key[side], second_key(&matches->items[i], side, loosely));
            *index = *index ? SEVERAL : (int64_t)i + 1;
        }
    }
    array_for_each (match, matches) {
        if (!is_only_in(match, SIDE_A))
            continue;
        int64_t key = second_key(match, SIDE_A, loosely);
        const int64_t *other = map_find(&by_key[SIDE_B], key);
        if (!other || *other == SEVERAL || *map_put(&by_key[SIDE_A], key) == SEVERAL)
            continue;
        struct match *partner = &matches->items[*other - 1];
        match->rows[SIDE_B] = partner->rows[SIDE_B];
        match->first_run[SIDE_B] = partner->first_run[SIDE_B];
        partner->rows[SIDE_B] = (struct row_runs){0};
    }
    map_free(&by_key[SIDE_A]);
    map_free(&by_key[SIDE_B]);
}

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

/* What a side's totals are divided by: its runs, or the steps in all of them. At least 1. */
static int64_t parts_of_side(const struct diff_request *request, int which) {
    int64_t parts = 0;
    for (size_t run = 0; run < request_runs(request); run++)
        if (request_side(request, run) == which)
            sum_add(&parts, max_i64(request->profiles[run]->step_count, 1));
    return max_i64(parts, 1);
}

static struct diff_side side_of(const struct diff_request *request, const struct match *match,
                                int which) {
    const struct row_runs *rows = &match->rows[which];
    struct diff_side side = {0};
    if (rows->count == 0)
        return side;
    side.row = rows->items[0];
    side.run = match->first_run[which];
    double *medians = xcalloc(rows->count, sizeof *medians);
    for (size_t i = 0; i < rows->count; i++) {
        side.calls += (double)rows->items[i]->time.count;
        sum_add(&side.total_ns, rows->items[i]->time.total);
        medians[i] = rows->items[i]->time.median;
    }
    int64_t parts = parts_of_side(request, which);
    side.count = max_i64(round_ns(side.calls / (double)parts), 1);
    side.calls = request->loops ? side.calls / (double)parts : (double)side.count;
    side.total_ns = (side.total_ns + parts / 2) / parts;
    qsort(medians, rows->count, sizeof *medians, compare_doubles);
    side.median_ns = (medians[(rows->count - 1) / 2] + medians[rows->count / 2]) / 2;
    free(medians);
    return side;
}

/* A copy between the host and a GPU is paced by the host too, unless its memory is pinned. */
static bool depends_on_host(const struct row *row) {
    if (row->kind != EVENT_MEMCPY)
        return !event_is_gpu_work(row->kind);
    const struct variant *main = &row->variants.items[0];
    return main->source_memory == MEMORY_PAGEABLE || main->dest_memory == MEMORY_PAGEABLE ||
           main->source_memory == UNKNOWN || main->source_memory == MEMORY_MANAGED ||
           main->dest_memory == MEMORY_MANAGED;
}

static struct margin margin_of(const struct diff_request *request, const struct row *a,
                               const struct row *b) {
    struct margin margin = {request->threshold, 1, depends_on_host(a) || depends_on_host(b), NAN};
    for (size_t run = 0; run < request_runs(request); run++) {
        const struct profile *profile = request->profiles[run];
        margin.step_ns =
            max_i64(margin.step_ns,
                    event_is_gpu_work(a->kind) ? profile->gpu_step_ns : profile->host_step_ns);
    }
    return margin;
}

struct change diff_compare_rows(const struct diff_request *request, const struct row *a,
                                const struct row *b) {
    struct margin margin = margin_of(request, a, b);
    struct shape_match shapes;
    return verdict_of_rows(&(struct row_runs){&a, 1, 1}, &(struct row_runs){&b, 1, 1}, &margin,
                           &shapes);
}

static struct buffer *next_remark(struct buffer *note) {
    if (note->size)
        buffer_add_text(note, "; ");
    return note;
}

static void note_size(struct buffer *note, const char *what, const int64_t a[3],
                      const int64_t b[3]) {
    if (memcmp(a, b, 3 * sizeof *a) == 0 || shape_volume(a) == UNKNOWN ||
        shape_volume(b) == UNKNOWN)
        return;
    char *before = shape_text(a);
    char *after = shape_text(b);
    buffer_printf(next_remark(note), "%s %s became %s", what, before, after);
    free(before);
    free(after);
}

static void note_shapes(struct buffer *note, const struct row *a, const struct row *b,
                        const struct shape_match *shapes) {
    size_t most = a->variants.count > b->variants.count ? a->variants.count : b->variants.count;
    if (!shapes->by_shape) {
        note_size(note, "block", a->variants.items[0].block, b->variants.items[0].block);
        note_size(note, "grid", a->variants.items[0].grid, b->variants.items[0].grid);
    }
    if (most == 1)
        return;
    if (!shapes->by_shape)
        buffer_printf(next_remark(note), "%zu launch shape%s against %zu, compared as a whole",
                      a->variants.count, plural_s((int64_t)a->variants.count), b->variants.count);
    else if (shapes->matched < most)
        buffer_printf(next_remark(note), "compared on the %zu launch shape%s that both have",
                      shapes->matched, plural_s(shapes->matched));
    size_t changed = shapes->slower + shapes->faster;
    if (shapes->by_shape && changed && shapes->slower < shapes->matched &&
        shapes->faster < shapes->matched)
        buffer_printf(next_remark(note), "of %zu shapes, %zu slower and %zu faster",
                      shapes->matched, shapes->slower, shapes->faster);
}

static void note_copies(struct buffer *note, const struct row *a, const struct row *b) {
    const char *before = variant_host_memory(&a->variants.items[0]);
    const char *after = variant_host_memory(&b->variants.items[0]);
    if (before && after && !text_equal(before, after))
        buffer_printf(next_remark(note), "%s became %s", before, after);
    if (a->bytes.count && b->bytes.count &&
        fabs(b->bytes.median - a->bytes.median) > a->bytes.median / 50)
        buffer_printf(next_remark(note), "size %s became %s",
                      units_bytes(round_ns(a->bytes.median)).text,
                      units_bytes(round_ns(b->bytes.median)).text);
}

/* Only where it holds enough of the row's time to mislead. */
static void note_first_calls(struct buffer *note, const struct row *a, const struct row *b) {
    bool matters = false;
    for (int side = 0; side < SIDE_COUNT; side++) {
        const struct distribution *time = side == SIDE_A ? &a->time : &b->time;
        matters = matters || (first_is_slow(time) && time->first > time->total / 20);
    }
    if (matters)
        buffer_printf(next_remark(note), "first call %s in A, %s in B",
                      units_duration(a->time.first).text, units_duration(b->time.first).text);
}

static void compare_calls(struct diff *diff, const struct diff_request *request,
                          const struct match *match, double usual_deviation, struct diff_row *row) {
    const struct row *a = row->sides[SIDE_A].row;
    const struct row *b = row->sides[SIDE_B].row;
    struct margin margin = margin_of(request, a, b);
    margin.usual_deviation = usual_deviation;
    struct shape_match shapes;
    row->per_call = verdict_of_rows(&match->rows[SIDE_A], &match->rows[SIDE_B], &margin, &shapes);
    if (row->per_call.doubt && isnan(row->per_call.low) &&
        row->sides[SIDE_A].median_ns > 0) /* no estimate */
        row->per_call.size = row->sides[SIDE_B].median_ns / row->sides[SIDE_A].median_ns - 1;
    struct buffer note = {0};
    if (row->kind == EVENT_KERNEL)
        note_shapes(&note, a, b, &shapes);
    else if (row->kind == EVENT_MEMCPY || row->kind == EVENT_MEMSET)
        note_copies(&note, a, b);
    bool same_tool = text_equal(diff->first[SIDE_A]->run.tool, diff->first[SIDE_B]->run.tool);
    if (row->kind == EVENT_KERNEL && same_tool && a->keys.exact != b->keys.exact &&
        a->keys.spelled != b->keys.spelled)
        buffer_add_text(next_remark(&note), "its parameters or namespace changed");
    if (!request->loops)
        note_first_calls(&note, a, b);
    row->note = diff_keep(diff, note.data);
}

/* The calls that only one side makes, at that side's mean. So neither this nor the rest of the
 * change can exceed what a side spent in all. */
static int64_t count_effect_of(const struct diff_side *a, const struct diff_side *b) {
    const struct diff_side *more = b->calls > a->calls ? b : a;
    return round_ns((b->calls - a->calls) * (double)more->total_ns / more->calls);
}

static void add_row(struct diff *diff, const struct diff_request *request,
                    const struct match *match, double usual_deviation) {
    struct diff_row row = {.per_call = {VERDICT_NONE, NAN, NAN, NAN, NULL}};
    for (int side = 0; side < SIDE_COUNT; side++)
        row.sides[side] = side_of(request, match, side);
    const struct diff_side *a = &row.sides[SIDE_A];
    const struct diff_side *b = &row.sides[SIDE_B];
    const struct row *either = a->row ? a->row : b->row;
    if (!either)
        return;
    row.kind = either->kind;
    row.name = a->row && b->row && !text_equal(row_title(a->row), row_title(b->row))
                   ? either->name
                   : row_title(either);
    row.delta_ns = b->total_ns - a->total_ns;
    row.count_effect_ns = row.delta_ns; /* all of it, for samples, or a name that one side lacks */
    if (a->row && b->row && row.kind != EVENT_SAMPLE) {
        row.count_effect_ns = count_effect_of(a, b);
        compare_calls(diff, request, match, usual_deviation, &row);
    }
    row.per_call_effect_ns = row.delta_ns - row.count_effect_ns;
    array_push(&diff->rows, row);
}

static int compare_rows(const void *left, const void *right) {
    const struct diff_row *a = left;
    const struct diff_row *b = right;
    int order = compare_i64(llabs(b->delta_ns), llabs(a->delta_ns));
    order = order ? order : compare_i64(b->sides[SIDE_A].total_ns, a->sides[SIDE_A].total_ns);
    return order ? order : strcmp(a->name, b->name);
}

/* Three in four kernels vary less than this between runs. NAN with too few runs or kernels. */
static double usual_deviation_of(const struct match_list *matches, size_t run_count) {
    enum {
        FEWEST_KERNELS = 8
    };
    ARRAY(double) deviations = {0};
    double *times = xcalloc(run_count, sizeof *times);
    array_for_each (match, matches) {
        const struct row_runs *a = &match->rows[SIDE_A];
        const struct row_runs *b = &match->rows[SIDE_B];
        if (!a->count || !b->count || a->items[0]->kind != EVENT_KERNEL)
            continue;
        for (size_t i = 0; i < a->count + b->count; i++)
            times[i] = (i < a->count ? a->items[i] : b->items[i - a->count])->time.steady.mean;
        double deviation =
            deviation_between_runs(times, a->count, times + a->count, b->count) / times[0];
        if (isfinite(deviation))
            array_push(&deviations, deviation);
    }
    array_sort(&deviations, compare_doubles);
    double usual =
        deviations.count >= FEWEST_KERNELS ? deviations.items[deviations.count * 3 / 4] : NAN;
    array_free(&deviations);
    free(times);
    return usual;
}

void diff_match_rows(struct diff *diff, const struct diff_request *request) {
    struct match_list matches = {0};
    match_exactly(&matches, request, !diff->has_timeline);
    match_leftovers(&matches, false);
    match_leftovers(&matches, true);
    double usual = usual_deviation_of(&matches, request_runs(request));
    array_for_each (match, &matches) {
        add_row(diff, request, match, usual);
        array_free(&match->rows[SIDE_A]);
        array_free(&match->rows[SIDE_B]);
    }
    array_free(&matches);
    array_sort(&diff->rows, compare_rows);
}
