/* Draws the chart of steps. A column is one step, or stands for several by their mean or by the
 * slowest slow one. Where only the newest stretch is loaded, it is a time, with the steps that
 * refreshes saw in it. */
#include "tui/panels/step_chart.h"

#include "base/units.h"

#include <math.h>
#include <string.h>

enum {
    SCALE_FROM = 3, /* rows */
    SCALE_WIDTH = 9,
    WIDEST_STEP = 4,        /* columns */
    TALLEST_IN_MEDIANS = 4, /* a slower step is cut off, so that the usual ones keep some height */
};

struct chart {
    const struct viewer *viewer;
    struct sheet *sheet;
    int side, rows;
    int64_t top_ns;
    ARRAY(struct step_group) groups;
    int group_width;
    int64_t selected; /* a step's number, or UNKNOWN */
};

static void widen_to_sightings(const struct sightings *sightings, double *usual_ns,
                               double *longest_ns) {
    struct sighting all = sightings_between(sightings, 0, TRACE_MAX_TIME);
    *usual_ns = fmax(*usual_ns, (double)all.steps_ns / (double)max_i64(all.step_count, 1));
    for (const struct sighting *bin = sightings->bins; bin < sightings->bins + SIGHTING_BINS; bin++)
        *longest_ns =
            fmax(*longest_ns,
                 (double)max_i64(bin->slowest_ns, bin->steps_ns / max_i64(bin->step_count, 1)));
}

/* A low chart has more headroom, so that a slow step stands out. */
static int64_t top_of(const struct viewer *viewer, int rows) {
    double top_ns = 1;
    for (int side = 0; side < viewer->run_count; side++) {
        const struct loop *loop = viewer_loop(viewer, side);
        double median = loop ? loop->time.median : 0;
        double longest = loop ? (double)loop->time.max : 0;
        if (viewer->runs[side].part.is_stretch)
            widen_to_sightings(viewer->runs[side].sightings, &median, &longest);
        top_ns = fmax(top_ns, fmin(fmax(longest, median * (rows > 1 ? 1.25 : 2)),
                                   median * TALLEST_IN_MEDIANS));
    }
    return (int64_t)fmin(top_ns, (double)TRACE_MAX_TIME);
}

static bool holds_selected(const struct chart *chart, const struct step_group *group) {
    return chart->selected != UNKNOWN && chart->selected >= group->first &&
           chart->selected < group->end;
}

static enum role role_of(const struct chart *chart, const struct step_group *group) {
    if (holds_selected(chart, group))
        return ROLE_HEADING;
    if (group->kind != STEP_STEADY)
        return group->kind == STEP_SLOW ? ROLE_WORSE : ROLE_SLEEPING;
    return chart->side == SIDE_A ? ROLE_RUN_A : ROLE_RUN_B;
}

/* `level` counts from the bottom. Wide steps have a gap between them. */
static void add_level(const struct chart *chart, int level) {
    struct sheet *sheet = chart->sheet;
    array_for_each (group, &chart->groups) {
        if (group->ns == UNKNOWN) {
            sheet->x += chart->group_width;
            continue;
        }
        double share = fmin((double)group->ns / (double)chart->top_ns, 1);
        int64_t eighths = max_i64(llround(share * chart->rows * 8), 1) - level * 8;
        int end = sheet->x + chart->group_width;
        bool is_cut_off = group->ns > chart->top_ns && level > 1 && level == chart->rows - 1;
        if (eighths > 0)
            sheet_glyph(sheet, appearance_style(sheet->appearance, role_of(chart, group)),
                        is_cut_off
                            ? appearance_glyph(sheet->appearance, GLYPH_MORE_ABOVE)
                            : appearance_height_glyph(sheet->appearance, (int)min_i64(eighths, 8)),
                        chart->group_width - (chart->group_width > 2));
        sheet->x = end;
    }
}

/* It ends at column `end`, and is left out if a mark is near. */
static void add_last_number(const struct chart *chart, int end) {
    if (chart->groups.count == 0)
        return;
    char *label = xasprintf("%lld", (long long)array_last(&chart->groups)->end - 1);
    int width = (int)strlen(label), clear = 0;
    for (size_t i = chart->groups.count; i-- > 1; clear += chart->group_width)
        if (chart->groups.items[i].kind == STEP_SLOW ||
            holds_selected(chart, &chart->groups.items[i]))
            break;
    chart->sheet->x = end - width;
    if (clear > 2 * width)
        sheet_text(chart->sheet, ROLE_FAINT, label);
    free(label);
}

/* Under a slow or a selected step goes a mark, with its number where no other mark is in the way.
 */
static void add_axis(const struct chart *chart) {
    struct sheet *sheet = chart->sheet;
    int width = (int)chart->groups.count * chart->group_width, left = sheet->x;
    int free_to = width + (int)clamp_i64(sheet_room(sheet) - width, 0, 4);
    add_last_number(chart, left + width);
    for (size_t i = chart->groups.count; i-- > 0;) {
        const struct step_group *group = &chart->groups.items[i];
        bool is_selected = holds_selected(chart, group), is_slow = group->kind == STEP_SLOW;
        if (!is_selected && !is_slow && i > 0)
            continue;
        int64_t number = is_selected ? chart->selected : group->first;
        if (is_slow && !is_selected)
            number = step_index_next_slow(viewer_steps(chart->viewer, chart->side), number - 1, 1);
        const char *mark = is_slow ? "!" : is_selected ? "^" : "";
        char *label = xasprintf("%s%lld", mark, (long long)number);
        int x = (int)i * chart->group_width;
        sheet->x = left + x;
        sheet_text(sheet, *mark ? role_of(chart, group) : ROLE_FAINT,
                   x + (int)strlen(label) < free_to ? label : mark);
        free_to = x;
        free(label);
    }
}

static char *caption_of(const struct shown_run *run, const struct loop *loop) {
    int64_t slow_count = loop ? loop->slow_count : 0;
    if (run->part.is_stretch)
        slow_count = sightings_between(run->sightings, 0, TRACE_MAX_TIME).slow_count;
    return slow_count ? xasprintf(" %s slow%s", units_count(slow_count).text,
                                  run->part.is_stretch ? " seen" : "")
                      : xstrdup("");
}

static void add_margin(const struct chart *chart, int row, bool has_scale) {
    struct sheet *sheet = chart->sheet;
    bool is_alone = chart->viewer->run_count == 1;
    if (has_scale && row == 0 && chart->rows > 1)
        sheet_right_aligned(sheet, ROLE_FAINT, SCALE_WIDTH - 1, units_duration(chart->top_ns).text);
    if (row != chart->rows - 1)
        return;
    sheet_text(sheet, ROLE_FAINT, "steps");
    if (!is_alone)
        sheet_printf(sheet, chart->side == SIDE_A ? ROLE_RUN_A : ROLE_RUN_B, " %c",
                     side_letter(chart->side));
}

static void group_steps(struct chart *chart, const struct step_index *index, int columns) {
    int count = step_index_group_count(index, columns);
    for (int i = 0; i < count; i++)
        array_push(&chart->groups, step_index_group(index, i, count));
}

static struct sighting sighting_of(const struct shown_run *run, int64_t from_ns, int part,
                                   int parts) {
    int64_t each_ns = (run->sightings->steps_until_ns - from_ns) / parts + 1;
    return sightings_between(run->sightings, from_ns + part * each_ns,
                             from_ns + (part + 1) * each_ns);
}

/* A group for each equal part of the time since the first step seen; empty where none was. */
static void group_sightings(struct chart *chart, int columns) {
    const struct shown_run *run = &chart->viewer->runs[chart->side];
    int64_t from_ns = sightings_first_step_ns(run->sightings);
    int count = (int)clamp_i64(sighting_of(run, from_ns, 0, 1).step_count, 0, max_i64(columns, 0));
    for (int i = 0; i < count; i++) {
        struct sighting seen = sighting_of(run, from_ns, i, count);
        int64_t mean_ns = seen.step_count ? seen.steps_ns / seen.step_count : UNKNOWN;
        array_push(&chart->groups,
                   (struct step_group){.kind = seen.slow_count ? STEP_SLOW : STEP_STEADY,
                                       .ns = seen.slow_count ? seen.slowest_ns : mean_ns});
    }
}

static void add_time_axis(const struct chart *chart) {
    const struct sightings *sightings = chart->viewer->runs[chart->side].sightings;
    if (chart->groups.count > 0)
        sheet_printf(chart->sheet, ROLE_FAINT, "as seen from %s to %s of the run",
                     units_duration(sightings_first_step_ns(sightings)).text,
                     units_duration(sightings->steps_until_ns).text);
}

static void add_run(struct chart *chart, bool has_scale) {
    struct sheet *sheet = chart->sheet;
    const struct loop *loop = viewer_loop(chart->viewer, chart->side);
    const struct step_index *index = viewer_steps(chart->viewer, chart->side);
    const struct shown_run *run = &chart->viewer->runs[chart->side];
    char *caption = caption_of(run, loop);
    int margin = has_scale ? SCALE_WIDTH : chart->viewer->run_count == 1 ? 6 : 8;
    int columns = sheet_room(sheet) - margin - (int)strlen(caption);
    if (run->part.is_stretch)
        group_sightings(chart, columns);
    else if (index)
        group_steps(chart, index, columns);
    int count = (int)chart->groups.count;
    chart->group_width = count ? (int)min_i64(columns / count, WIDEST_STEP) : 0;
    for (int row = 0; row < chart->rows; row++) {
        add_margin(chart, row, has_scale);
        sheet_tab(sheet, margin);
        add_level(chart, chart->rows - 1 - row);
        if (row == chart->rows - 1)
            sheet_text(sheet, loop ? ROLE_WORSE : ROLE_FAINT, loop ? caption : "none found");
        sheet_newline(sheet);
    }
    if (has_scale) {
        sheet_tab(sheet, margin);
        (run->part.is_stretch ? add_time_axis : add_axis)(chart);
        sheet_newline(sheet);
    }
    array_free(&chart->groups);
    free(caption);
}

void step_chart_add(const struct viewer *viewer, struct sheet *sheet, int rows) {
    enum {
        GAP = 3
    };
    int left = sheet->left, width = sheet->right - left, top = sheet->line;
    int each = (width + GAP) / viewer->run_count;
    bool has_scale = rows >= SCALE_FROM;
    for (int side = 0; side < viewer->run_count; side++) {
        const struct scope *scope = &viewer->range.scopes[side];
        bool has_selected = scope->has_steps && scope->first_step == scope->last_step;
        struct chart chart = {viewer,
                              sheet,
                              side,
                              rows - has_scale,
                              top_of(viewer, rows),
                              .selected = has_selected ? scope->first_step : UNKNOWN};
        sheet_column(sheet, left + side * each, each - GAP, top);
        add_run(&chart, has_scale);
    }
    sheet_column(sheet, left, width, top + rows);
}
