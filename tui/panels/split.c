/* Writes the parts of a time, with bars, and the causes of those that are open. */
#include "tui/panels/split.h"

#include "analysis/explain/step_prose.h"
#include "analysis/math/sums.h"
#include "base/units.h"
#include "report/tables_comm.h"
#include "tui/moves/jumps.h"

#include <math.h>

enum {
    SHORT_LABEL_WIDTH = 19,
    LONG_LABEL_WIDTH = 27,
    WIDEST_LABEL = 40,
    NUMBER_WIDTH = 9,
    SHARE_WIDTH = 5,
    NARROWEST_BAR = 6,
    WIDEST_BAR = 32,
    NARROWEST_REMARK = 16,
    NEARLY_ALL_BUT_ONE_IN = 20,
    MOST_CAUSES = 8,             /* of a part that the user has not opened */
    SMALLEST_CAUSE_ONE_IN = 100, /* of the scale */
    UNEVEN_PERCENT = 2,          /* between the mean step and the typical one */
};

/* The time that fills a bar, and a bar's width in columns. */
struct scale {
    int64_t largest_ns;
    int bar_width;
};

struct split_view {
    const struct split *split;
    struct sheet *sheet;
    enum part first, last;
    int label_width, number_width;
    struct scale scale;
    size_t skipped[PART_COUNT], shown[PART_COUNT]; /* the causes between these are on show */
};

static int eighths_of(const struct scale *scale, int64_t ns, int width) {
    double share = scale->largest_ns > 0 ? fabs((double)ns) / (double)scale->largest_ns : 0;
    return (int)llround(fmin(share, 1) * width * 8);
}

static void add_bar_rightward(struct sheet *sheet, enum role role, int eighths) {
    struct style style = appearance_style(sheet->appearance, role);
    sheet_glyph(sheet, style, appearance_width_glyph(sheet->appearance, 8), eighths / 8);
    if (eighths % 8)
        sheet_glyph(sheet, style, appearance_width_glyph(sheet->appearance, eighths % 8), 1);
}

static void add_bar_leftward(struct sheet *sheet, enum role role, int eighths, int width) {
    struct style style = appearance_style(sheet->appearance, role);
    bool is_unicode = sheet->appearance->charset == CHARSET_UTF8;
    sheet->x += width - (eighths + 7) / 8;
    if (eighths % 8)
        sheet_glyph(sheet, style, !is_unicode ? '|' : (int32_t)(eighths % 8 < 3 ? U'▕' : U'▐'), 1);
    sheet_glyph(sheet, style, appearance_width_glyph(sheet->appearance, 8), eighths / 8);
}

/* The bar runs left from the middle where B is faster, and right where it is slower. */
static void add_change_bar(struct sheet *sheet, const struct scale *scale, int64_t delta_ns,
                           bool is_minor) {
    if (scale->bar_width == 0) {
        sheet->x += 2;
        return;
    }
    int half = scale->bar_width / 2, end = sheet->x + 2 * half + 4;
    int eighths = eighths_of(scale, delta_ns, half);
    sheet->x++;
    add_bar_leftward(sheet, is_minor ? ROLE_FAINT : ROLE_BETTER, delta_ns < 0 ? eighths : 0, half);
    sheet_glyph(sheet, appearance_style(sheet->appearance, ROLE_BORDER),
                appearance_glyph(sheet->appearance, GLYPH_DIVIDER), 1);
    add_bar_rightward(sheet, is_minor ? ROLE_FAINT : ROLE_WORSE, delta_ns > 0 ? eighths : 0);
    sheet->x = end - 1;
}

static void add_number(const struct split_view *view, enum role role, struct quantity quantity) {
    sheet_right_aligned(view->sheet, role, view->number_width, quantity.text);
}

static size_t cause_count(const struct split *split, enum part part) {
    return split->diff ? split->diff->parts[part].causes.count : split->profile->causes[part].count;
}

static const struct cause *cause_at(const struct split *split, enum part part, size_t index) {
    return split->diff ? split->diff->parts[part].causes.items[index].cause
                       : &split->profile->causes[part].items[index];
}

/* Its time, or with two sides its change. */
static int64_t cause_ns(const struct split *split, enum part part, size_t index) {
    return split->diff
               ? split->diff->parts[part].causes.items[index].delta_ns
               : profile_per_step_ns(split->profile, split->profile->causes[part].items[index].ns);
}

/* "host code" says nothing more where it is nearly all of the idle time in host code. */
static bool starts_with_itself(const struct split *split, enum part part) {
    if (cause_count(split, part) == 0 || cause_at(split, part, 0)->kind != CAUSE_HOST)
        return false;
    int64_t others_ns = 0;
    for (size_t i = 1; i < cause_count(split, part); i++)
        if (cause_adds_up(cause_at(split, part, i)->kind))
            sum_add(&others_ns, llabs(cause_ns(split, part, i)));
    return others_ns <= llabs(cause_ns(split, part, 0)) / NEARLY_ALL_BUT_ONE_IN;
}

/* What a thread ran inside a CUDA call is the driver, and says less than the call's name. */
static bool is_passed_over(const struct split_view *view, enum part part, size_t index) {
    return part == PART_IDLE_API && view->shown[part] != SIZE_MAX &&
           !cause_adds_up(cause_at(view->split, part, index)->kind) &&
           !cause_is_line(cause_at(view->split, part, index)->kind);
}

/* The first cause from `index` on that is not passed over; else the number of causes. */
static size_t next_cause(const struct split_view *view, enum part part, size_t index) {
    while (index < cause_count(view->split, part) && is_passed_over(view, part, index))
        index++;
    return index;
}

/* Opens the largest causes of all the parts, one for each spare row. */
static void choose_causes(struct split_view *view, int rows) {
    for (enum part part = view->first; part <= view->last; part++)
        view->shown[part] = view->skipped[part] = starts_with_itself(view->split, part);
    for (; rows > 0; rows--) {
        int64_t largest_ns = view->scale.largest_ns / SMALLEST_CAUSE_ONE_IN;
        enum part chosen = PART_COUNT;
        for (enum part part = view->first; part <= view->last; part++) {
            if (part == PART_KERNELS && view->split->keeps_kernels_closed)
                continue;
            size_t next = next_cause(view, part, view->shown[part]);
            if (next < cause_count(view->split, part) && next < MOST_CAUSES &&
                llabs(cause_ns(view->split, part, next)) > largest_ns) {
                largest_ns = llabs(cause_ns(view->split, part, next));
                chosen = part;
            }
        }
        if (chosen != PART_COUNT)
            view->shown[chosen] = next_cause(view, chosen, view->shown[chosen]) + 1;
    }
}

static const char *label_of(const struct split_view *view, enum part part) {
    static const char *const short_labels[PART_COUNT] = {"start-up",          "kernels running",
                                                         "copies, no kernel", "idle: CUDA calls",
                                                         "idle: host code",   "shutdown"};
    bool is_long = view->label_width >= LONG_LABEL_WIDTH;
    if (part == PART_KERNELS && !view->split->diff && step_communicates(view->split->profile))
        return is_long ? "kernels and communication" : "kernels and comm.";
    return is_long ? part_label(part) : short_labels[part];
}

static void add_part_label(const struct split_view *view, enum part part) {
    struct sheet *sheet = view->sheet;
    size_t causes = cause_count(view->split, part);
    sheet_lead_to(sheet, (struct target){TARGET_PART, SIDE_A, NULL, part});
    if (causes > 0)
        sheet_glyph(sheet, appearance_style(sheet->appearance, ROLE_FAINT),
                    appearance_glyph(sheet->appearance, view->shown[part] > view->skipped[part]
                                                            ? GLYPH_OPEN
                                                            : GLYPH_CLOSED),
                    1);
    sheet_tab(sheet, 2);
    sheet_text(sheet, ROLE_TEXT, label_of(view, part));
    sheet_tab(sheet, view->label_width);
}

/* The caller frees it. */
static char *brief_cause(const struct cause *cause) {
    return cause_adds_up(cause->kind) || cause_is_line(cause->kind)
               ? cause_describe(cause)
               : xasprintf("in %s", cause->name);
}

static void add_cause_label(const struct split_view *view, const struct cause *cause,
                            struct target target) {
    struct sheet *sheet = view->sheet;
    int indent = view->label_width < LONG_LABEL_WIDTH ? 3 : 4;
    char *text = brief_cause(cause),
         *label = appearance_shorten(sheet->appearance, text, view->label_width - indent);
    sheet_lead_to(sheet, target);
    sheet_tab(sheet, indent);
    sheet_text(sheet, ROLE_FAINT, label);
    sheet_tab(sheet, view->label_width);
    free(label);
    free(text);
}

static void add_remark(struct sheet *sheet, const char *text) {
    if (text && sheet_room(sheet) >= NARROWEST_REMARK)
        sheet_text(sheet, ROLE_FAINT, text);
}

static void add_share(const struct split_view *view, int64_t ns, enum role role) {
    struct sheet *sheet = view->sheet;
    int64_t all_ns = breakdown_wall(view->split->breakdown);
    char *percent = xasprintf("%.0f%%", all_ns > 0 ? 100.0 * (double)ns / (double)all_ns : 0);
    add_number(view, role, units_duration(ns));
    sheet_right_aligned(sheet, ROLE_FAINT, SHARE_WIDTH, percent);
    free(percent);
}

static void add_bar(const struct split_view *view, int64_t ns, enum role role) {
    int end = ++view->sheet->x + view->scale.bar_width + 1;
    add_bar_rightward(view->sheet, role, eighths_of(&view->scale, ns, view->scale.bar_width));
    view->sheet->x = end;
}

static void add_part(const struct split_view *view, enum part part) {
    static const enum role roles[PART_COUNT] = {ROLE_SLEEPING,  ROLE_BUSY,      ROLE_RUN_A,
                                                ROLE_PREEMPTED, ROLE_PREEMPTED, ROLE_SLEEPING};
    const struct split *split = view->split;
    const struct cause_list *causes = &split->profile->causes[part];
    add_part_label(view, part);
    add_share(view, split->breakdown->parts[part], ROLE_TEXT);
    add_bar(view, split->breakdown->parts[part], roles[part]);
    const struct cause *largest = cause_largest(causes, true);
    if (largest && view->shown[part] == 0 &&
        largest->ns >= split->profile->breakdown.parts[part] / 2) {
        char *text = brief_cause(largest);
        add_remark(view->sheet, text);
        free(text);
    }
    sheet_newline(view->sheet);
    for (size_t i = next_cause(view, part, view->skipped[part]);
         i < causes->count && i < view->shown[part]; i = next_cause(view, part, i + 1)) {
        const struct cause *cause = &causes->items[i];
        add_cause_label(view, cause, (struct target){TARGET_CAUSE, SIDE_A, cause, part});
        add_share(view, cause_ns(split, part, i), ROLE_FAINT);
        add_bar(view, cause_ns(split, part, i), ROLE_SLEEPING);
        sheet_newline(view->sheet);
    }
}

/* With `is_judged`, a large change is coloured as better or worse. */
static void add_both(const struct split_view *view, enum role role, const int64_t *ns,
                     int64_t delta_ns, bool is_judged) {
    add_number(view, role, units_duration(ns[SIDE_A]));
    add_number(view, role, units_duration(ns[SIDE_B]));
    view->sheet->x++;
    if (is_judged && llabs(delta_ns) > view->scale.largest_ns / 10)
        role = delta_ns < 0 ? ROLE_BETTER : ROLE_WORSE;
    add_number(view, role, units_duration_delta(delta_ns));
}

static struct target target_of(const struct split *split, const struct diff_cause *cause,
                               enum part part) {
    if (split->only_side == BOTH_SIDES)
        return (struct target){TARGET_DIFF_CAUSE, SIDE_A, cause, part};
    return (struct target){TARGET_CAUSE, split->only_side,
                           cause->of[SIDE_B] ? cause->of[SIDE_B] : cause->cause, part};
}

static void add_diff_part(const struct split_view *view, enum part part) {
    const struct diff_part *of = &view->split->diff->parts[part];
    add_part_label(view, part);
    add_both(view, ROLE_TEXT, of->time.ns, of->time.delta_ns, !of->time.change.doubt);
    add_change_bar(view->sheet, &view->scale, of->time.delta_ns, of->time.change.doubt != NULL);
    add_remark(view->sheet, of->remark);
    sheet_newline(view->sheet);
    for (size_t i = next_cause(view, part, view->skipped[part]);
         i < of->causes.count && i < view->shown[part]; i = next_cause(view, part, i + 1)) {
        const struct diff_cause *cause = &of->causes.items[i];
        add_cause_label(view, cause->cause, target_of(view->split, cause, part));
        add_both(view, ROLE_FAINT, cause->ns, cause->delta_ns, false);
        add_change_bar(view->sheet, &view->scale, cause->delta_ns, true);
        sheet_newline(view->sheet);
    }
}

static void begin_total(const struct split_view *view, const char *label, const char *short_label) {
    sheet_tab(view->sheet, 2);
    sheet_text(view->sheet, ROLE_HEADING,
               view->label_width >= LONG_LABEL_WIDTH ? label : short_label);
    sheet_tab(view->sheet, view->label_width);
}

static void add_diff_total(const struct split_view *view, const char *label,
                           const char *short_label, const struct diff_time *time) {
    begin_total(view, label, short_label);
    add_both(view, ROLE_HEADING, time->ns, time->delta_ns, false);
    sheet_newline(view->sheet);
}

static void add_totals(const struct split_view *view) {
    const struct split *split = view->split;
    if (split->diff && split->is_of_step) {
        add_diff_total(view, "in all", "in all", &split->diff->active);
    } else if (split->diff) {
        add_diff_total(view, "first to last GPU work", "GPU work spans", &split->diff->active);
        add_diff_total(view, "in all", "in all", &split->diff->wall);
        add_diff_total(view, "summed kernel time", "kernels, summed", &split->diff->kernel_sum);
    } else if (!split->is_of_step) {
        begin_total(view, "first to last GPU work", "GPU work spans");
        add_number(view, ROLE_HEADING, units_duration(breakdown_active(split->breakdown)));
        sheet_newline(view->sheet);
    }
}

/* Says why the mean is not the headline's figure, at what length there is room for. */
static void add_mean_remark(struct sheet *sheet, const struct loop *loop) {
    int64_t typical_ns = round_ns(loop->time.median);
    int64_t above_ns = breakdown_wall(&loop->breakdown) - typical_ns;
    if (percent_of(llabs(above_ns), typical_ns) < UNEVEN_PERCENT)
        return;
    bool blames_slow =
        above_ns > 0 && loop->slow_excess_ns / loop_steady_count(loop) > above_ns / 2;
    struct quantity typical = units_duration(typical_ns), slow = units_count(loop->slow_count);
    char *remarks[] = {
        blames_slow ? xasprintf(" with %s slow; typical: %s", slow.text, typical.text)
                    : xasprintf(" a typical one takes %s", typical.text),
        blames_slow ? xasprintf(" with %s slow", slow.text) : xstrdup(" (they vary)")};
    int room = sheet_room(sheet);
    bool is_said = false;
    for (size_t i = 0; i < COUNT_OF(remarks); i++) {
        if (!is_said && canvas_measure(sheet->appearance->charset, remarks[i], room) <= room) {
            sheet_text(sheet, ROLE_FAINT, remarks[i]);
            is_said = true;
        }
        free(remarks[i]);
    }
}

static void add_heading(const struct split_view *view) {
    const struct split *split = view->split;
    struct sheet *sheet = view->sheet;
    sheet_text(sheet, ROLE_HEADING, split->title);
    sheet_tab(sheet, view->label_width);
    if (split->diff) {
        bool are_runs = split->only_side == BOTH_SIDES;
        sheet_right_aligned(sheet, are_runs ? ROLE_RUN_A : ROLE_FAINT, view->number_width,
                            split->headings[SIDE_A]);
        sheet_right_aligned(sheet, are_runs ? ROLE_RUN_B : ROLE_FAINT, view->number_width,
                            split->headings[SIDE_B]);
        sheet_right_aligned(sheet, ROLE_FAINT, view->number_width + 1, "change");
    } else {
        add_number(view, ROLE_HEADING, units_duration(breakdown_wall(split->breakdown)));
        if (split->profile->devices.count > 1)
            sheet_text(sheet, ROLE_FAINT,
                       sheet_room(sheet) > 30 ? " idle only when all GPUs are" : " GPUs as one");
        else if (split->mean_of)
            add_mean_remark(sheet, split->mean_of);
    }
    sheet_newline(sheet);
}

int split_least_width(const struct split *split) {
    return SHORT_LABEL_WIDTH +
           (split->diff ? 3 * NUMBER_WIDTH + 1 : NUMBER_WIDTH + SHARE_WIDTH + 1 + NARROWEST_BAR);
}

/* Takes up to `wanted` of the spare columns; none unless there are `least`. */
static int take(int *spare, int least, int wanted) {
    int taken = *spare < least ? 0 : (int)min_i64(*spare, wanted);
    *spare -= taken;
    return taken;
}

/* Spare columns go to the long labels first. Two sides then keep room for a remark. */
static void divide_columns(struct split_view *view) {
    int spare = sheet_room(view->sheet) - split_least_width(view->split);
    int for_labels = LONG_LABEL_WIDTH - SHORT_LABEL_WIDTH;
    view->label_width = SHORT_LABEL_WIDTH + take(&spare, for_labels, for_labels);
    view->number_width = NUMBER_WIDTH;
    if (view->split->diff) {
        spare -= NARROWEST_REMARK + 4;
        view->number_width += take(&spare, 3, 3) / 3;
        view->scale.bar_width = take(&spare, NARROWEST_BAR + 2, WIDEST_BAR / 2);
    } else {
        view->label_width +=
            take(&spare, 1, (int)min_i64(spare / 3, WIDEST_LABEL - LONG_LABEL_WIDTH));
        view->scale.bar_width = NARROWEST_BAR + take(&spare, 1, WIDEST_BAR - NARROWEST_BAR);
    }
}

/* False unless it is of a job that uses MPI and no GPU. */
static bool add_rank_time(struct sheet *sheet, const struct split *split) {
    if (split->diff ? diff_has_gpu_work(split->diff) : split->profile->first_gpu_ns != UNKNOWN)
        return false;
    struct table *table = split->diff ? table_of_rank_time(split->diff->first, SIDE_COUNT)
                                      : table_of_rank_time(&split->profile, 1);
    bool has_rows = table->rows.count > 0;
    for (int side = 0; split->diff && side < SIDE_COUNT; side++)
        table->columns.items[1 + side].heading = split->headings[side];
    if (has_rows)
        sheet_table_text(sheet, table, true);
    table_free(table);
    return has_rows;
}

void split_add(const struct viewer *viewer, struct sheet *sheet, const struct split *split,
               int rows) {
    if (add_rank_time(sheet, split))
        return;
    struct split_view view = {split, sheet, split->is_of_step ? PART_KERNELS : PART_STARTUP,
                              split->is_of_step ? PART_IDLE_HOST : PART_SHUTDOWN};
    for (enum part part = view.first; part <= view.last; part++)
        view.scale.largest_ns = max_i64(view.scale.largest_ns,
                                        split->diff ? llabs(split->diff->parts[part].time.delta_ns)
                                                    : split->breakdown->parts[part]);
    divide_columns(&view);
    int spare = rows - 1 - (int)(view.last - view.first + 1);
    int totals = split->is_of_step ? split->diff != NULL : split->diff ? 3 : 1;
    choose_causes(&view, spare - totals);
    add_heading(&view);
    for (enum part part = view.first; part <= view.last; part++) {
        if (viewer->panel.part_is_toggled[part]) {
            view.skipped[part] = 0;
            view.shown[part] = SIZE_MAX;
        }
        (split->diff ? add_diff_part : add_part)(&view, part);
    }
    if (spare > 0 || !split->is_of_step)
        add_totals(&view);
}

static void open_causes(struct viewer *viewer, struct target target) {
    const struct diff_cause *both = target.item;
    const struct evidence *evidence[SIDE_COUNT] = {0};
    const struct cause *cause = target.kind == TARGET_CAUSE ? target.item : both->cause;
    if (target.kind == TARGET_CAUSE)
        evidence[target.side] = &cause->longest;
    for (int side = 0; target.kind == TARGET_DIFF_CAUSE && side < SIDE_COUNT; side++)
        evidence[side] = both->of[side] ? &both->of[side]->longest : NULL;
    char *name = cause_describe(cause), *title = xasprintf("Longest stretch (%s)", name);
    jump_to_evidence(viewer, evidence, title, part_label((enum part)target.id));
    free(name);
    free(title);
}

void split_open(struct viewer *viewer, struct target target) {
    if (target.kind != TARGET_PART) {
        open_causes(viewer, target);
        return;
    }
    viewer->panel.part_is_toggled[target.id] ^= true;
    viewer->panel.is_stale = true;
}
