/* The tables of tables.h that show a diff. */
#include "report/tables.h"

#include "analysis/math/sums.h"
#include "base/units.h"

enum {
    SMALLEST_CAUSE_ONE_IN = 10
}; /* of its part's change */

static void put_sides(struct table *table, const int64_t ns[SIDE_COUNT]) {
    table_put_integer(table, ns[SIDE_A]);
    table_put_integer(table, ns[SIDE_B]);
    table_put_integer(table, ns[SIDE_B] - ns[SIDE_A]);
}

static void put_causes(struct table *table, const struct diff_part *part, size_t most) {
    size_t shown = 0;
    array_for_each (entry, &part->causes) {
        bool is_small =
            llabs(entry->delta_ns) <= llabs(part->time.delta_ns) / SMALLEST_CAUSE_ONE_IN;
        if (shown == most || (is_small && most != SIZE_MAX))
            break;
        if (most != SIZE_MAX && entry->cause->kind == CAUSE_HOST &&
            llabs(entry->delta_ns) > llabs(part->time.delta_ns) / 10 * 9)
            continue; /* it would only repeat its part */
        shown++;
        char *words = cause_describe(entry->cause);
        table_add_row(table, (struct table_tag){entry, entry->cause->key, 1});
        table_put_owned(table, xasprintf(cause_adds_up(entry->cause->kind) ? "%s" : "(%s)", words));
        put_sides(table, entry->ns);
        free(words);
    }
}

void table_add_diff_time(struct table *table, const void *item, const char *label,
                         const struct diff_time *time) {
    table_add_row(table, (struct table_tag){item});
    table_put_text(table, label);
    put_sides(table, time->ns);
    table_put_integer(table, time->spread_ns);
}

struct table *table_of_diff_parts(const struct diff *diff, size_t causes) {
    bool is_of_steps = diff->first[SIDE_A]->step_count > 0;
    const struct column columns[] = {
        {"part", is_of_steps ? "In a mean step" : "Where the wall time went", COLUMN_NAME},
        {"a_ns", "A", COLUMN_DURATION},
        {"b_ns", "B", COLUMN_DURATION},
        {"delta_ns", "Change", COLUMN_DELTA},
        {"spread_ns", "Give or take", COLUMN_DURATION, 1},
        {"remark", "", COLUMN_NAME, 2},
    };
    struct table *table = table_new(columns, COUNT_OF(columns));
    for (enum part part = 0; part < PART_COUNT && diff->has_timeline; part++) {
        if (is_of_steps && (part == PART_STARTUP || part == PART_SHUTDOWN))
            continue;
        const struct diff_part *of = &diff->parts[part];
        table_add_diff_time(table, of, part_label(part), &of->time);
        /* Causes of noise are noise. Elsewhere they take the place of the remark. */
        enum verdict verdict = of->time.change.verdict;
        bool opens = causes > 0 && (causes == SIZE_MAX || verdict_is_change(verdict));
        table_put_text(table, opens && causes != SIZE_MAX ? NULL : of->remark);
        if (opens)
            put_causes(table, of, causes);
    }
    return table;
}

static void add_size(struct buffer *text, double size) {
    if (size >= 9)
        buffer_printf(text, " %.0fx", 1 + size);
    else
        buffer_printf(text, " %+.*f%%", fabs(size) < 0.995, fabs(size) < 0.0005 ? 0.0 : 100 * size);
}

/* "slower +5.1% ±0.2". The caller frees it. */
static char *change_text(const struct change *change) {
    if (change->verdict == VERDICT_NONE)
        return xstrdup("");
    struct buffer text = {0};
    buffer_add_text(&text, verdict_name(change->verdict));
    if (!isnan(change->size))
        add_size(&text, change->size);
    double spread = 100 * (change->high - change->low) / 2;
    if (change->size < 9 && spread < 999)
        buffer_printf(&text, " ±%.*f", spread < 9.95, spread);
    return buffer_take(&text);
}

static void put_counts(struct table *table, const struct diff_row *row) {
    double a = row->sides[SIDE_A].calls, b = row->sides[SIDE_B].calls;
    table_put_real(table, fmax(a, b));
    if (a == 0 || b == 0 || diff_row_is_recounted(row))
        table_show_as(table,
                      xasprintf("%s→%s", units_mean_count(a).text, units_mean_count(b).text));
}

static enum cell_tone tone_of(const struct change *change) {
    if (change->verdict == VERDICT_SLOWER)
        return TONE_WORSE;
    if (change->verdict == VERDICT_FASTER)
        return TONE_BETTER;
    return change->verdict == VERDICT_UNSURE || isnan(change->size) ? TONE_FAINT : TONE_PLAIN;
}

static void put_verdict(struct table *table, const struct diff_row *row) {
    if (row->per_call.verdict == VERDICT_NONE) {
        table_put_name(table, NULL, row->sides[SIDE_A].row ? "only in A" : "only in B");
        return;
    }
    table_put_real(table, 100 * row->per_call.size);
    table_show_as(table, change_text(&row->per_call));
    table_set_tone(table, tone_of(&row->per_call));
}

void table_add_diff_row(struct table *table, const struct diff_row *row, struct names *names) {
    const struct diff_side *a = &row->sides[SIDE_A];
    const struct diff_side *b = &row->sides[SIDE_B];
    table_add_row(table, (struct table_tag){row, (a->row ? a : b)->row->keys.exact});
    table_put_name(table, row->name, diff_row_short_name(row, names));
    table_put_integer(table, row->delta_ns);
    put_counts(table, row);
    table_put_real(table, a->row ? a->median_ns : NAN);
    table_put_real(table, b->row ? b->median_ns : NAN);
    put_verdict(table, row);
    table_put_integer(table, diff_row_is_recounted(row) ? row->count_effect_ns : UNKNOWN);
    table_put_integer(table, diff_row_is_recounted(row) ? row->per_call_effect_ns : UNKNOWN);
    table_put_integer(table, a->row ? a->total_ns : UNKNOWN);
    table_put_integer(table, b->row ? b->total_ns : UNKNOWN);
    table_put_text(table, row->note ? row->note : row->per_call.doubt);
}

struct table *table_of_diff_rows(const struct diff *diff, struct names *names, uint32_t kinds,
                                 size_t limit) {
    bool has_calls = kinds != KIND_BIT(EVENT_SAMPLE);
    const struct column columns[] = {
        {"name", kinds_heading(kinds), COLUMN_NAME},
        {"delta_ns", "Change", COLUMN_DELTA},
        {"count", has_calls ? "Calls" : NULL, COLUMN_MEAN_COUNT},
        {"a_median_ns", has_calls ? "Median A" : NULL, COLUMN_DURATION, 2},
        {"b_median_ns", has_calls ? "Median B" : NULL, COLUMN_DURATION, 1},
        {"per_call_percent", has_calls ? "Per call" : NULL, COLUMN_TEXT},
        {"count_effect_ns", has_calls ? "By count" : NULL, COLUMN_DELTA, 3},
        {"per_call_effect_ns", has_calls ? "By speed" : NULL, COLUMN_DELTA, 3},
        {"a_total_ns", "Total A", COLUMN_DURATION, 4},
        {"b_total_ns", "Total B", COLUMN_DURATION, 4},
        {"note", "", COLUMN_NAME, 5},
    };
    struct table *table = table_new(columns, COUNT_OF(columns));
    array_for_each (row, &diff->rows)
        if ((kinds & KIND_BIT(row->kind)) && table->rows.count < limit)
            table_add_diff_row(table, row, names);
    return table;
}
