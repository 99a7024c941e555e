#include "analysis/tally.h"

#include "analysis/sums.h"
#include "base/array.h"
#include "base/sorter.h"

#include <string.h>

enum {
    FIRST_SLOTS = 1 << 10,
    DEFAULT_MAX_SLOTS = 1 << 20,
    SORTER_BYTES = 24 << 20,
    LAG = 16, /* values wait this many turns, while their slots are fetched into the cache */
    MOST_BINS = 64,
    FEWEST_BINS = 2,
    BINS_IN_ALL = 1 << 18, /* with very many groups, each gets fewer */
    TRIM_ONE_IN = 5,       /* from each end */
};

struct series {
    struct distribution result;
    uint32_t group;   /* 0 if it has none */
    uint32_t place;   /* among the group's members, from 1 */
    uint32_t members; /* of a group */
    bool is_group;
};

struct slot {
    int64_t value;
    uint32_t series; /* 0 while free */
    uint32_t count;
};

/* The key is the group, or the series where it has none, and then the value. */
struct record {
    struct sort_key key;
    uint32_t series, count;
};

struct tally {
    ARRAY(struct series) series; /* indexed by id */
    size_t groups;
    struct slot *slots;
    size_t slot_count, slots_used, max_slots;
    struct slot waiting[LAG];
    size_t turn;
    struct sorter *sorter;
};

/* Reads one series's values in rising order. */
struct reducer {
    struct distribution *result; /* NULL until the first value */
    int64_t seen;
    double squares; /* about the mean */
    /* The values but the first, of which `trim` at each end are left out. */
    int64_t steady_count, steady_seen, trim;
    bool first_is_gone;
    int64_t low, high;             /* of those kept */
    double kept_sum, kept_squares; /* about `low` */
};

struct tally *tally_new(const char *scratch_folder, size_t max_slots) {
    struct tally *tally = xcalloc(1, sizeof *tally);
    array_extend(&tally->series, 1);
    tally->max_slots = max_slots ? max_slots : DEFAULT_MAX_SLOTS;
    tally->slot_count = tally->max_slots < FIRST_SLOTS ? tally->max_slots : FIRST_SLOTS;
    tally->slots = xcalloc(tally->slot_count, sizeof *tally->slots);
    tally->sorter = sorter_new(sizeof(struct record), SORTER_BYTES, scratch_folder);
    return tally;
}

void tally_free(struct tally *tally) {
    array_for_each (series, &tally->series)
        free(series->result.bins);
    array_free(&tally->series);
    free(tally->slots);
    if (tally->sorter)
        sorter_free(tally->sorter);
    free(tally);
}

uint32_t tally_series(struct tally *tally, uint32_t group) {
    uint32_t place = group ? ++tally->series.items[group].members : 0;
    array_push(&tally->series, (struct series){.group = group, .place = place});
    return (uint32_t)tally->series.count - 1;
}

uint32_t tally_group(struct tally *tally) {
    uint32_t id = tally_series(tally, 0);
    tally->series.items[id].is_group = true;
    tally->groups++;
    return id;
}

static size_t home_of(const struct tally *tally, uint32_t series, int64_t value) {
    uint64_t hash = ((uint64_t)value ^ (uint64_t)series << 40) * UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ hash >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return (hash >> 32) & (tally->slot_count - 1);
}

static struct slot *find_slot(const struct tally *tally, uint32_t series, int64_t value) {
    for (size_t i = home_of(tally, series, value);; i = (i + 1) & (tally->slot_count - 1)) {
        struct slot *slot = &tally->slots[i];
        if (!slot->series || (slot->series == series && slot->value == value))
            return slot;
    }
}

static void spill(struct tally *tally) {
    for (size_t i = 0; i < tally->slot_count; i++) {
        const struct slot *slot = &tally->slots[i];
        if (!slot->series)
            continue;
        uint32_t group = tally->series.items[slot->series].group;
        struct record record = {
            {group ? group : slot->series, slot->value}, slot->series, slot->count};
        sorter_add(tally->sorter, 0, &record);
    }
    memset(tally->slots, 0, tally->slot_count * sizeof *tally->slots);
    tally->slots_used = 0;
}

static void grow(struct tally *tally) {
    struct slot *old = tally->slots;
    size_t old_count = tally->slot_count;
    tally->slot_count *= 2;
    tally->slots = xcalloc(tally->slot_count, sizeof *tally->slots);
    for (size_t i = 0; i < old_count; i++)
        if (old[i].series)
            *find_slot(tally, old[i].series, old[i].value) = old[i];
    free(old);
}

static void note_value(struct distribution *result, int64_t value) {
    if (result->count++ == 0)
        result->first = result->min = result->max = value;
    result->min = min_i64(result->min, value);
    result->max = max_i64(result->max, value);
    sum_add(&result->total, value);
}

static void count_value(struct tally *tally, uint32_t series, int64_t value) {
    if (!series)
        return;
    struct slot *slot = find_slot(tally, series, value);
    if (slot->series) {
        if (++slot->count == UINT32_MAX)
            spill(tally);
        return;
    }
    *slot = (struct slot){value, series, 1};
    if (++tally->slots_used * 2 < tally->slot_count)
        return;
    if (tally->slot_count < tally->max_slots)
        grow(tally);
    else
        spill(tally);
}

void tally_add(struct tally *tally, uint32_t series, int64_t value) {
    value = clamp_i64(value, 0, SUM_LIMIT);
    __builtin_prefetch(&tally->slots[home_of(tally, series, value)]);
    struct series *own = &tally->series.items[series];
    note_value(&own->result, value);
    if (own->group)
        note_value(&tally->series.items[own->group].result, value);
    struct slot *waiting = &tally->waiting[tally->turn++ % LAG];
    count_value(tally, waiting->series, waiting->value);
    waiting->series = series;
    waiting->value = value;
}

const struct distribution *tally_so_far(const struct tally *tally, uint32_t series) {
    return &tally->series.items[series].result;
}

static void reduce_steady(struct reducer *reducer, int64_t value, int64_t count) {
    if (!reducer->first_is_gone && value == reducer->result->first) {
        reducer->first_is_gone = true;
        count--;
    }
    int64_t from = max_i64(reducer->steady_seen, reducer->trim);
    reducer->steady_seen += count;
    int64_t kept = min_i64(reducer->steady_seen, reducer->steady_count - reducer->trim) - from;
    if (kept <= 0)
        return;
    if (from == reducer->trim)
        reducer->low = value;
    reducer->high = value;
    double above = (double)(value - reducer->low);
    reducer->kept_sum += (double)kept * above;
    reducer->kept_squares += (double)kept * above * above;
}

static void reduce(struct reducer *reducer, struct distribution *result, int64_t value,
                   int64_t count) {
    if (!reducer->result) {
        reducer->result = result;
        reducer->first_is_gone = result->count == 1; /* a lone value has to serve */
        reducer->steady_count = max_i64(result->count - 1, 1);
        reducer->trim = reducer->steady_count / TRIM_ONE_IN;
    }
    int64_t middles[] = {(result->count - 1) / 2, result->count / 2};
    for (size_t i = 0; i < COUNT_OF(middles); i++)
        if (reducer->seen <= middles[i] && middles[i] < reducer->seen + count)
            result->median += (double)value / 2;
    reducer->seen += count;
    double off = (double)value - distribution_mean(result);
    reducer->squares += (double)count * off * off;
    reduce_steady(reducer, value, count);
}

/* The variance of a trimmed mean is Yuen's: from the values with each tail moved to its edge. */
static void conclude(const struct reducer *reducer) {
    struct distribution *result = reducer->result;
    if (!result)
        return;
    if (result->count > 1)
        result->deviation = sqrt(reducer->squares / (double)(result->count - 1));
    result->steady.kept = reducer->steady_count - 2 * reducer->trim;
    double kept = (double)result->steady.kept;
    double width = (double)(reducer->high - reducer->low);
    double sum = reducer->kept_sum + (double)reducer->trim * width;
    double squares = reducer->kept_squares + (double)reducer->trim * width * width -
                     sum * sum / (double)reducer->steady_count;
    result->steady.mean = (double)reducer->low + reducer->kept_sum / kept;
    result->steady.variance = kept > 1 ? fmax(squares, 0) / (kept * (kept - 1)) : 0;
}

struct bin_list {
    struct bin *items;
    size_t count, capacity;
};

/* Bins hold about equal counts, but do not reach across a jump in the values. */
static void add_to_bins(struct bin_list *bins, int64_t per_bin, bool finely, int64_t value,
                        int64_t count) {
    struct bin *last = bins->count ? array_last(bins) : NULL;
    if (last && (value == last->high || (last->count + count <= per_bin &&
                                         (!finely || value - last->low <= last->low / 8)))) {
        last->high = value;
        last->count += count;
    } else {
        array_push(bins, (struct bin){value, value, count});
    }
}

/* Reads the records of one group or lone series, and returns the first of the next. */
static const struct record *reduce_key(struct tally *tally, struct sorted *cursor,
                                       const struct record *record, int64_t *done) {
    int64_t key = record->key.major;
    struct series *top = &tally->series.items[key];
    struct reducer *reducers = xcalloc((size_t)top->members + 1, sizeof *reducers);
    int64_t bin_count =
        clamp_i64(BINS_IN_ALL / (int64_t)(tally->groups + 1), FEWEST_BINS, MOST_BINS);
    int64_t per_bin = (top->result.count + bin_count - 1) / bin_count;
    struct bin_list bins = {0};
    for (; record && record->key.major == key; record = sorted_next(cursor), ++*done) {
        struct series *own = &tally->series.items[record->series];
        reduce(&reducers[own->place], &own->result, record->key.minor, record->count);
        if (!top->is_group)
            continue;
        reduce(&reducers[0], &top->result, record->key.minor, record->count);
        add_to_bins(&bins, per_bin, bin_count == MOST_BINS, record->key.minor, record->count);
    }
    for (size_t i = 0; i <= top->members; i++)
        conclude(&reducers[i]);
    free(reducers);
    top->result.bins = bins.count ? xrealloc(bins.items, bins.count, sizeof *bins.items) : NULL;
    top->result.bin_count = bins.count;
    return record;
}

bool tally_finish(struct tally *tally, const struct progress *progress, struct error *error) {
    for (size_t i = 0; i < LAG; i++)
        count_value(tally, tally->waiting[i].series, tally->waiting[i].value);
    spill(tally);
    free(tally->slots);
    tally->slots = NULL;

    const uint32_t group = 0;
    int64_t total = sorter_count(tally->sorter, group);
    int64_t done = 0;
    int64_t next_report = 0;
    bool ok = true;
    struct sorted *cursor = sorted_open(tally->sorter, &group, 1);
    for (const struct record *record = sorted_next(cursor); record && ok;) {
        record = reduce_key(tally, cursor, record, &done);
        if (done >= next_report) {
            next_report = done + 65536;
            ok = progress_step(progress, "Finding medians", done, total, error);
        }
    }
    sorted_close(cursor);
    ok = ok && sorter_ok(tally->sorter, error);
    sorter_free(tally->sorter);
    tally->sorter = NULL;
    return ok;
}

struct distribution tally_take(struct tally *tally, uint32_t series) {
    struct distribution *result = &tally->series.items[series].result;
    struct distribution taken = *result;
    result->bins = NULL;
    result->bin_count = 0;
    return taken;
}
