#include "analysis/loop/cut.h"

#include "analysis/math/median.h"

enum {
    OPENING_LAUNCHES = 3,     /* by which the start of a step is known */
    SAMPLED_STEPS = 15,       /* that vote on where to cut */
    LEADING_PIECES = 4,       /* before the first like one, which may be the first steps */
    FEWEST_TELLING_NAMES = 5, /* set-up may well launch all of fewer */
    FARTHEST_SEARCH = 1 << 16,
};

/* Where a step lies around its marker. Offsets are in launches, from a marker on. */
struct pattern {
    struct sequence *sequence;
    const struct repeat *repeat;
    int64_t cut; /* the offset at which the next step begins: from 1 to the repeat's length */
    uint32_t opening[OPENING_LAUNCHES], closing; /* the names after and before the cut */
    int64_t gap_ns;                              /* the GPU's usual idle time at the cut */
};

int64_t cut_reach_of(struct sequence *sequence, int64_t first, int64_t end) {
    int64_t reach_ns = UNKNOWN;
    for (int64_t index = max_i64(first, 0); index < end; index++)
        reach_ns = max_i64(reach_ns, sequence_at(sequence, index).end_ns);
    return reach_ns;
}

/* The first from `index` on, going one way, and before `limit`; else `limit`. */
static int64_t find_symbol(struct sequence *sequence, uint32_t symbol, int64_t index, int64_t limit,
                           int way) {
    for (; (limit - index) * way > 0; index += way) {
        struct launch launch = sequence_at(sequence, index);
        if (launch_has_symbol(sequence, &launch, symbol))
            return index;
    }
    return limit;
}

static struct name_set names_between(struct sequence *sequence, int64_t first, int64_t end) {
    struct name_set names = {0};
    for (int64_t index = first; index < end; index++)
        name_set_add(&names, sequence->forms.items[sequence_at(sequence, index).form].name_number);
    return names;
}

/* Of a step's usual names, the share that these launches have. */
static double share_of_names(const struct pattern *pattern, int64_t first, int64_t end) {
    struct name_set names = names_between(pattern->sequence, first, end);
    return name_set_covers(&names, &pattern->repeat->names);
}

/* How many launches agree by name, going one way from two places, up to `most`. */
static int64_t agreement(struct sequence *sequence, int64_t a, int64_t b, int way, int64_t most) {
    int64_t count = 0;
    while (count < most && sequence_name_at(sequence, a + way * count) &&
           sequence_name_at(sequence, a + way * count) ==
               sequence_name_at(sequence, b + way * count))
        count++;
    return count;
}

/* Markers that start a piece of the usual length, from the typical one on. */
struct sample {
    int64_t markers[SAMPLED_STEPS];
    size_t count;
};

static struct sample sample_steps(const struct pattern *pattern) {
    const struct repeat *repeat = pattern->repeat;
    struct sample sample = {{repeat->typical}, 1};
    int64_t end = repeat->typical;
    for (int tries = 0; tries < 2 * SAMPLED_STEPS && sample.count < SAMPLED_STEPS &&
                        end > repeat->first && repeat->length < FARTHEST_SEARCH;
         tries++) {
        int64_t first = find_symbol(pattern->sequence, repeat->marker, end - 1, repeat->first, -1);
        if (end - first == repeat->length)
            sample.markers[sample.count++] = first;
        end = first;
    }
    return sample;
}

/* How strongly a cut suggests itself: most after a wait, and otherwise by the host's pause. */
static int64_t pause_at(const struct pattern *pattern, const struct sample *sample,
                        int64_t offset) {
    int64_t pauses[SAMPLED_STEPS];
    for (size_t i = 0; i < sample->count; i++) {
        struct launch launch = sequence_at(pattern->sequence, sample->markers[i] + offset);
        int64_t before_ns = sequence_at(pattern->sequence, sample->markers[i] + offset - 1).call_ns;
        pauses[i] = min_i64(launch.call_ns - before_ns, SUM_LIMIT - 1) +
                    (launch.flags & LAUNCH_AFTER_WAIT ? SUM_LIMIT : 0);
    }
    return median_of(pauses, sample->count);
}

/* The loop's last launch shows where a step ends, and its first where one begins. Where they
 * disagree, as when the first step is unlike the others or the recording stops in mid-step, the cut
 * lies between the two, after a wait or the host's longest pause. */
static int64_t choose_cut(const struct pattern *pattern, const struct sample *sample,
                          enum edges edges) {
    const struct repeat *repeat = pattern->repeat;
    bool is_whole = edges == EDGES_OF_PROGRAM;
    int64_t length = repeat->length;
    int64_t by_end = agreement(pattern->sequence, repeat->last, repeat->typical, 1, length);
    int64_t by_start = length - agreement(pattern->sequence, repeat->first - 1,
                                          repeat->typical + length - 1, -1, length - 1);
    by_end = max_i64(by_end, 1);
    if (by_end == by_start || (is_whole && !repeat->is_regular) ||
        pause_at(pattern, sample, by_end) >= SUM_LIMIT)
        return by_end;
    int64_t best = by_end, longest = -1;
    /* A window's edges fall anywhere, and two windows should be cut alike. */
    int64_t last = edges == EDGES_OF_WINDOW ? length : max_i64(by_end, by_start);
    for (int64_t offset = edges == EDGES_OF_WINDOW ? 1 : min_i64(by_end, by_start); offset <= last;
         offset++) {
        int64_t pause = pause_at(pattern, sample, offset);
        best = pause > longest ? offset : best;
        longest = max_i64(pause, longest);
    }
    return is_whole && by_end < by_start && longest < SUM_LIMIT ? by_end : best;
}

static void learn_pattern(struct pattern *pattern, enum edges edges) {
    struct sequence *sequence = pattern->sequence;
    struct sample sample = sample_steps(pattern);
    pattern->cut = choose_cut(pattern, &sample, edges);
    int64_t opener = pattern->repeat->typical + pattern->cut;
    for (int i = 0; i < OPENING_LAUNCHES; i++)
        pattern->opening[i] = sequence_name_at(sequence, opener + i);
    pattern->closing = sequence_name_at(sequence, opener - 1);
    int64_t gaps[SAMPLED_STEPS];
    for (size_t i = 0; i < sample.count; i++)
        gaps[i] = sequence_at(sequence, sample.markers[i] + pattern->cut).start_ns -
                  sequence_at(sequence, sample.markers[i] + pattern->cut - 1).end_ns;
    pattern->gap_ns = max_i64(median_of(gaps, sample.count), 0);
}

static bool opens_step(const struct pattern *pattern, int64_t index) {
    for (int i = 0; i < OPENING_LAUNCHES; i++)
        if (sequence_name_at(pattern->sequence, index + i) != pattern->opening[i])
            return false;
    return true;
}

/* The launch from `low` to `high` that opens a step and is nearest to `expected`; else that. */
static int64_t nearest_opening(const struct pattern *pattern, int64_t expected, int64_t low,
                               int64_t high) {
    expected = clamp_i64(expected, low, high);
    for (int64_t off = 0;
         off < FARTHEST_SEARCH && (expected - off >= low || expected + off <= high); off++) {
        if (expected - off >= low && opens_step(pattern, expected - off))
            return expected - off;
        if (expected + off <= high && opens_step(pattern, expected + off))
            return expected + off;
    }
    return expected;
}

/* Where the step of the marker `next` begins. What a step does beyond the usual, such as saving or
 * evaluating, comes after its usual work, so steps of one length are found from their own marker.
 */
static int64_t start_between(const struct pattern *pattern, int64_t marker, int64_t next) {
    const struct repeat *repeat = pattern->repeat;
    if (next - marker == repeat->length)
        return marker + pattern->cut;
    bool is_near_next = repeat->is_regular || 2 * pattern->cut > repeat->length;
    int64_t expected =
        is_near_next ? next - (repeat->length - pattern->cut) : marker + pattern->cut;
    return nearest_opening(pattern, expected, marker + 1, next);
}

static bool is_usual(const struct pattern *pattern, int64_t index) {
    const struct form *form =
        &pattern->sequence->forms.items[sequence_at(pattern->sequence, index).form];
    return name_set_has(&pattern->repeat->names, form->name_number);
}

/* Going back from `start`, where the launches up to `end` have had nearly all of the usual names;
 * or -1. An autotuner may run in the midst of the first step. */
static int64_t reach_back(const struct pattern *pattern, int64_t start, int64_t end) {
    struct sequence *sequence = pattern->sequence;
    struct name_set names = names_between(sequence, start, end);
    for (int64_t index = start;
         index >= 0 && start - index < FARTHEST_SEARCH + pattern->repeat->length; index--) {
        if (index < end)
            name_set_add(&names,
                         sequence->forms.items[sequence_at(sequence, index).form].name_number);
        if (name_set_covers(&names, &pattern->repeat->names) >= 0.85)
            return nearest_opening(pattern, index, max_i64(index - pattern->repeat->length, 0),
                                   index);
    }
    return -1;
}

static int64_t start_of_first(const struct pattern *pattern, int64_t marker) {
    int64_t lead = pattern->repeat->length - pattern->cut;
    int64_t start = nearest_opening(pattern, marker - lead, max_i64(marker - 4 * lead, 0), marker);
    while (start < marker && !is_usual(pattern, start))
        start++;
    int64_t earlier =
        opens_step(pattern, start)
            ? -1
            : reach_back(pattern, start, min_i64(marker + pattern->cut, pattern->sequence->count));
    return earlier >= 0 ? earlier : start;
}

/* One past the last launch of the step that holds the last marker. */
static int64_t end_of_last(const struct pattern *pattern, int64_t marker) {
    struct sequence *sequence = pattern->sequence;
    bool is_fixed = pattern->repeat->is_regular || 2 * pattern->cut <= pattern->repeat->length;
    int64_t end = marker + 1;
    while (end < sequence->count &&
           (is_fixed ? end - marker < pattern->cut : is_usual(pattern, end)))
        end++;
    return end;
}

/* A step ends when the GPU has done its work. Work on other streams may run on into the next step.
 * After work beyond the usual, nothing shows where the host began the next step, so that is taken
 * to have waited for its first launch as long as steps usually do. */
static int64_t end_time(const struct pattern *pattern, int64_t first, int64_t end) {
    struct sequence *sequence = pattern->sequence;
    int64_t closer = end - 1;
    while (closer > first && sequence_name_at(sequence, closer) != pattern->closing)
        closer--;
    int64_t end_ns = sequence_at(sequence, closer > first ? closer : end - 1).end_ns;
    int64_t reach_ns = cut_reach_of(sequence, first, end);
    if (end == sequence->count)
        return reach_ns;
    int64_t next_ns = sequence_at(sequence, end).start_ns;
    end_ns = max_i64(end_ns, min_i64(reach_ns, next_ns));
    int64_t extra = end - first - pattern->repeat->length;
    bool does_more = pattern->repeat->is_regular && extra > 0 && opens_step(pattern, end) &&
                     agreement(sequence, end - 1, pattern->repeat->typical + pattern->cut - 1, -1,
                               OPENING_LAUNCHES) < OPENING_LAUNCHES;
    return does_more ? max_i64(end_ns, next_ns - pattern->gap_ns) : end_ns;
}

/* The first steps may be unlike the others, but still launch most of the usual kernels. */
static int64_t first_marker(const struct pattern *pattern) {
    const struct repeat *repeat = pattern->repeat;
    int64_t marker = repeat->first;
    for (int i = 0; i < LEADING_PIECES; i++) {
        int64_t earlier = find_symbol(pattern->sequence, repeat->marker, marker - 1, -1, -1);
        if (earlier < 0 || share_of_names(pattern, earlier, marker) < 0.8)
            break;
        marker = earlier;
    }
    return marker;
}

/* The next marker that begins a step of its own; else one past the repeat's last. Other work, such
 * as an evaluation, may launch the marker too. */
static int64_t next_marker(const struct pattern *pattern, int64_t marker) {
    const struct repeat *repeat = pattern->repeat;
    int64_t limit = repeat->last + 1;
    int64_t next = find_symbol(pattern->sequence, repeat->marker, marker + 1, limit, 1);
    while (next < repeat->last && repeat->like_pieces < repeat->pieces + repeat->strays) {
        int64_t after = find_symbol(pattern->sequence, repeat->marker, next + 1, limit, 1);
        bool is_long = !repeat->is_regular || 3 * (after - next) >= 2 * repeat->length;
        if (after - next == repeat->length || sequence_has_gap(pattern->sequence, next, after) ||
            (is_long && share_of_names(pattern, next, after) >= 0.5))
            break;
        next = after;
    }
    return next;
}

/* Where the marker's own record was lost, a piece is two or more steps long, and holds the witness
 * as many times. Returns where the first lost marker would be; else `next`. */
static int64_t lost_marker(const struct pattern *pattern, int64_t marker, int64_t next) {
    const struct repeat *repeat = pattern->repeat;
    if (!repeat->is_regular || !repeat->witness || 2 * (next - marker) <= 3 * repeat->length - 2)
        return next;
    struct sequence *sequence = pattern->sequence;
    int64_t offset = find_symbol(sequence, repeat->witness, repeat->typical,
                                 repeat->typical + repeat->length, 1) -
                     repeat->typical;
    int64_t own = find_symbol(sequence, repeat->witness, marker, next, 1);
    int64_t second = find_symbol(sequence, repeat->witness, min_i64(own + 1, next), next, 1);
    bool is_step = second < next && second - own <= repeat->length &&
                   3 * (second - own) >= 2 * repeat->length - 2;
    return is_step ? clamp_i64(second - offset, marker + 1, next - 1) : next;
}

static void begin_at(const struct pattern *pattern, int64_t start, struct steps *steps) {
    struct sequence *sequence = pattern->sequence;
    int64_t start_ns = sequence_at(sequence, start).start_ns;
    int64_t free_ns = start ? min_i64(sequence_at(sequence, start - 1).end_ns, start_ns) : start_ns;
    steps_begin(steps, max_i64(start_ns - pattern->gap_ns, free_ns));
}

/* The first step may lack the marker, as it lacks an optimizer's usual kernels or a gradient's. But
 * what a window holds before its first whole step is the rest of another. */
static void begin_steps(const struct pattern *pattern, int64_t start, enum edges edges,
                        struct steps *steps) {
    bool is_telling = name_set_size(&pattern->repeat->names) >= FEWEST_TELLING_NAMES;
    bool is_window = edges == EDGES_OF_WINDOW;
    bool has_room = start > (is_window ? pattern->repeat->length : 0);
    int64_t earlier = is_telling && has_room ? reach_back(pattern, start - 1, start) : -1;
    bool is_step = earlier > 0 || (earlier == 0 && !is_window);
    begin_at(pattern, is_step ? earlier : start, steps);
    if (is_step)
        steps_add(steps, end_time(pattern, earlier, start));
}

void cut_by_repeat(struct sequence *sequence, const struct repeat *repeat, enum edges edges,
                   struct steps *steps) {
    struct pattern pattern = {sequence, repeat};
    learn_pattern(&pattern, edges);
    int64_t marker = first_marker(&pattern);
    int64_t start = start_of_first(&pattern, marker);
    for (int64_t next = marker; marker <= repeat->last;) {
        next = next > marker ? next : next_marker(&pattern, marker);
        int64_t following = next > repeat->last ? next : lost_marker(&pattern, marker, next);
        bool is_last = following > repeat->last;
        int64_t end =
            is_last ? end_of_last(&pattern, marker) : start_between(&pattern, marker, following);
        bool is_edge = is_last || steps->count == 0;
        /* When the first step of a window began is not known, even if it has all its launches. */
        bool is_cut_off = edges == EDGES_OF_WINDOW &&
                          (start == 0 || (end == sequence->count && end - start < repeat->length));
        if (!is_cut_off && (!is_edge || share_of_names(&pattern, start, end) >= 0.7)) {
            if (steps->count == 0)
                begin_steps(&pattern, start, edges, steps);
            steps_add(steps, is_last ? cut_reach_of(sequence, start, end)
                                     : end_time(&pattern, start, end));
        }
        start = end;
        marker = following;
    }
}

static int64_t find_type(struct sequence *sequence, const bool *types, int64_t index) {
    while (index < sequence->count &&
           !types[sequence->forms.items[sequence_at(sequence, index).form].type])
        index++;
    return index;
}

/* The last step has as many launches as the one before it. With under half as many, as when the
 * marker is a step's last kernel, it is no step. */
void cut_by_types(struct sequence *sequence, const bool *types, struct steps *steps) {
    int64_t start = find_type(sequence, types, 0);
    if (start < sequence->count)
        steps_begin(steps, sequence_at(sequence, start).start_ns);
    for (int64_t length = sequence->count; start < sequence->count;) {
        int64_t next = find_type(sequence, types, start + 1);
        if (next < sequence->count)
            steps_add(steps, sequence_at(sequence, next).start_ns);
        else if (steps->count == 0 || 2 * (next - start) >= length)
            steps_add(steps, cut_reach_of(sequence, start, min_i64(start + length, next)));
        length = next - start;
        start = next;
    }
}
