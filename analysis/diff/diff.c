#include "analysis/diff/diff.h"

#include "analysis/math/sums.h"

const char *diff_keep(struct diff *diff, char *text) {
    return interner_take(&diff->text, text);
}

const char *diff_row_short_name(const struct diff_row *row, struct names *names) {
    const struct diff_side *a = &row->sides[SIDE_A];
    const struct diff_side *b = &row->sides[SIDE_B];
    const struct diff_side *side = a->row ? a : b;
    if (a->row && b->row && b->row->variants.count > a->row->variants.count)
        side = b; /* a family, rather than its one member */
    return names_of_row(names, side->run, side->row);
}

bool diff_time_exceeds(const struct diff_time *time, double fraction) {
    return (double)time->delta_ns > fraction * (double)time->ns[SIDE_A] &&
           (time->spread_ns == UNKNOWN || time->delta_ns > time->spread_ns);
}

static bool is_above(int64_t a_ns, int64_t b_ns, double fraction) {
    return (double)b_ns - (double)a_ns > fraction * (double)a_ns;
}

int diff_time_side_in_doubt(const struct diff_time *time, double fraction) {
    const struct leeway *a = &time->leeway[SIDE_A], *b = &time->leeway[SIDE_B];
    bool above = is_above(time->ns[SIDE_A], time->ns[SIDE_B], fraction);
    int64_t a_off = above ? a->high_ns : a->low_ns, b_off = above ? b->low_ns : b->high_ns;
    if (is_above(time->ns[SIDE_A] + a_off, time->ns[SIDE_B] + b_off, fraction) == above)
        return SIDE_COUNT;
    return (above ? a_off > -b_off : -a_off > b_off) ? SIDE_A : SIDE_B;
}

/* The mean of many steps is off by a little where a step's work reaches into the next. */
bool diff_row_is_recounted(const struct diff_row *row) {
    const struct diff_side *a = &row->sides[SIDE_A], *b = &row->sides[SIDE_B];
    bool are_whole = a->calls == (double)a->count && b->calls == (double)b->count;
    return a->row && b->row &&
           fabs(a->calls - b->calls) > (are_whole ? 0 : fmax(a->calls, b->calls) / 50);
}
