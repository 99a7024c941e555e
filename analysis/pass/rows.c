#include "analysis/pass/rows.h"

#include "base/map.h"

#include <string.h>

enum {
    DEEPEST_REGION = 16,
    VOTERS = 256, /* instances of a kernel that vote on its neighbours and its range */
};

/* Finds the key that most instances have, if any has a majority. */
struct vote {
    uint64_t key;
    int lead;
};

struct row_state {
    uint32_t group, bytes_series;
    uint32_t outer_series; /* of ranges: the group's only member */
    struct vote previous, next, range;
    int64_t slowest_ns;
};

struct variant_state {
    uint32_t row, index, series;
};

/* These lists and the profile's rows have the catalog's indexes, until they are sorted. */
struct rows_state {
    struct pass *pass;
    ARRAY(struct row_state) rows;
    ARRAY(struct variant_state) variants;
    uint32_t *last_kernel;     /* by process: a row plus 1 */
    int64_t *kernel_reach_ns;  /* by device */
    struct map range_reach_ns; /* by row and lane */
};

static void *begin(struct pass *pass) {
    const struct trace_counts *counts = trace_counts(pass->trace);
    struct rows_state *state = xcalloc(1, sizeof *state);
    state->pass = pass;
    state->last_kernel = xcalloc((size_t)counts->processes + 1, sizeof(uint32_t));
    state->kernel_reach_ns = xcalloc((size_t)counts->devices + 1, sizeof(int64_t));
    for (size_t device = 0; device <= counts->devices; device++)
        state->kernel_reach_ns[device] = REACHES_NOTHING;
    return state;
}

static void release(void *context) {
    struct rows_state *state = context;
    array_free(&state->rows);
    array_free(&state->variants);
    map_free(&state->range_reach_ns);
    free(state->last_kernel);
    free(state->kernel_reach_ns);
    free(state);
}

static void add_row(struct rows_state *state, const struct catalog_row *known) {
    struct pass *pass = state->pass;
    const struct event_type *type = trace_type(pass->trace, known->type);
    struct row row = {.kind = type->kind,
                      .type = known->type,
                      .name = known->name,
                      .domain = profile_text(pass->profile, type->domain),
                      .location = profile_text(pass->profile, type->location),
                      .keys = known->keys,
                      .variants = {xmalloc(sizeof(struct variant)), 0, 1}}; /* most have one */
    array_push(&pass->profile->rows, row);
    array_push(&state->rows, (struct row_state){.group = series_new_group(pass->series)});
    if (type->kind == EVENT_MEMCPY || type->kind == EVENT_MEMSET || type->style == RANGE_MPI)
        array_last(&state->rows)->bytes_series = series_new(pass->series, 0);
    if (type->kind == EVENT_RANGE)
        array_last(&state->rows)->outer_series =
            series_new(pass->series, array_last(&state->rows)->group);
}

static void add_variant(struct rows_state *state, const struct catalog_variant *known) {
    struct pass *pass = state->pass;
    if (known->row == state->rows.count)
        add_row(state, &pass->catalog->rows.items[known->row]);
    const struct event_type *type = trace_type(pass->trace, known->type);
    struct row *row = &pass->profile->rows.items[known->row];
    struct variant variant = {.type = known->type,
                              .name = type->kind == EVENT_RANGE && !known->is_folded
                                          ? profile_text(pass->profile, type->name)
                                          : row->name,
                              .style = type->style,
                              .source_memory = type->source_memory,
                              .dest_memory = type->dest_memory,
                              .bytes = UNKNOWN};
    memcpy(variant.grid, type->shape.grid, sizeof variant.grid);
    memcpy(variant.block, type->shape.block, sizeof variant.block);
    array_push(&row->variants, variant);
    const struct row_state *own = &state->rows.items[known->row];
    uint32_t series = series_new(pass->series, own->outer_series ? 0 : own->group);
    array_push(&state->variants,
               (struct variant_state){known->row, (uint32_t)row->variants.count - 1, series});
}

/* Catches up with the catalog as far as these facts, which may move the rows. */
static const struct variant_state *reach_variant(struct rows_state *state,
                                                 const struct type_facts *facts) {
    while (state->variants.count <= facts->variant)
        add_variant(state, &state->pass->catalog->variants.items[state->variants.count]);
    return &state->variants.items[facts->variant];
}

static struct variant *variant_of(struct rows_state *state, const struct type_facts *facts) {
    uint32_t index = reach_variant(state, facts)->index;
    return &state->pass->profile->rows.items[facts->row].variants.items[index];
}

static int64_t count_so_far(const struct rows_state *state, uint32_t row) {
    return series_so_far(state->pass->series, state->rows.items[row].group)->count;
}

static void cast_vote(struct vote *vote, uint64_t key) {
    if (vote->lead == 0)
        vote->key = key;
    vote->lead += vote->key == key ? 1 : -1;
}

static void note_neighbours(struct rows_state *state, const struct visit *visit) {
    struct catalog *catalog = state->pass->catalog;
    uint32_t own = visit->facts->row;
    uint32_t last = state->last_kernel[visit->lane->process];
    state->last_kernel[visit->lane->process] = own + 1;
    if (last && count_so_far(state, last - 1) <= VOTERS)
        cast_vote(&state->rows.items[last - 1].next, catalog->rows.items[own].keys.exact);
    if (count_so_far(state, own) > VOTERS)
        return;
    if (last)
        cast_vote(&state->rows.items[own].previous, catalog->rows.items[last - 1].keys.exact);
    struct event range;
    uint64_t range_key = 0;
    if (visit->call_facts && trace_event(state->pass->trace, visit->call.link, &range)) {
        const struct type_facts *facts = catalog_facts(catalog, range.type);
        range_key = facts->has_row ? catalog->rows.items[facts->row].keys.exact : 0;
    }
    cast_vote(&state->rows.items[own].range, range_key);
}

static void note_overlap(struct rows_state *state, const struct visit *visit, struct row *row) {
    const struct event *work = &visit->event;
    int64_t alone_ns =
        reach_extend(&state->kernel_reach_ns[visit->lane->device], work->start_ns, work->end_ns);
    sum_add(&row->overlapped_ns, alone_ns - work->start_ns);
}

static void add_bytes(struct variant *variant, int64_t bytes) {
    variant->bytes = max_i64(variant->bytes, 0);
    sum_add(&variant->bytes, bytes);
}

static void note_copy(struct rows_state *state, const struct visit *visit) {
    struct variant *variant = variant_of(state, visit->facts);
    variant->blocking += visit->blocks_call;
    if (visit->event.value == UNKNOWN)
        return;
    add_bytes(variant, visit->event.value);
    uint32_t series = state->rows.items[visit->facts->row].bytes_series;
    if (series)
        series_add(state->pass->series, series, visit->event.value);
}

/* An OpenACC region that does not say what it moves gets the bytes of the copies inside it. */
static void credit_regions(struct rows_state *state, const struct visit *visit) {
    struct pass *pass = state->pass;
    struct event range = visit->call;
    for (int depth = 0; depth < DEEPEST_REGION && trace_event(pass->trace, range.link, &range);
         depth++) {
        const struct type_facts *facts = catalog_facts(pass->catalog, range.type);
        if (facts->has_row && style_is_openacc(facts->type->style) && range.value == UNKNOWN)
            add_bytes(variant_of(state, facts), visit->event.value);
    }
}

/* Whether a range lies inside another of its name, as in recursion. Ranges that are started and
 * ended freely may do so by chance, and are separate pieces of work. */
static bool is_inside_namesake(struct rows_state *state, const struct visit *visit) {
    enum event_style style = visit->facts->type->style;
    if ((style != RANGE_PUSH_POP && style != RANGE_OPERATOR) || !visit->lane->thread)
        return false;
    uint32_t lane = trace_track(state->pass->trace, visit->event.track)->lane;
    int64_t key = (int64_t)visit->facts->row << 32 | lane;
    const int64_t *reach_ns = map_find(&state->range_reach_ns, key);
    if (reach_ns && visit->event.start_ns < *reach_ns && visit->event.end_ns <= *reach_ns)
        return true;
    *map_put(&state->range_reach_ns, key) = visit->event.end_ns;
    return false;
}

/* A row counts a range inside its namesake as part of that. Its variants count each, as nsys does.
 */
static void take(void *context, const struct visit *visit) {
    struct rows_state *state = context;
    const struct type_facts *facts = visit->facts;
    if (!facts->has_row || !visit->is_counted)
        return;
    int64_t ns = facts->kind == EVENT_SAMPLE ? visit->event.value : event_duration(&visit->event);
    series_add(state->pass->series, reach_variant(state, facts)->series, ns);
    struct row *row = &state->pass->profile->rows.items[facts->row];
    struct row_state *own = &state->rows.items[facts->row];
    if (own->outer_series && !is_inside_namesake(state, visit))
        series_add(state->pass->series, own->outer_series, ns);
    if (!row->first_event || ns > own->slowest_ns) {
        row->first_event = row->first_event ? row->first_event : visit->event.id;
        row->slowest_event = visit->event.id;
        own->slowest_ns = ns;
    }
    if (facts->kind == EVENT_KERNEL || facts->kind == EVENT_GRAPH)
        note_overlap(state, visit, row);
    if (facts->kind == EVENT_KERNEL)
        note_neighbours(state, visit);
    else if (own->bytes_series || (facts->kind == EVENT_RANGE && visit->event.value != UNKNOWN))
        note_copy(state, visit);
    if (facts->kind == EVENT_MEMCPY && visit->call_facts && visit->event.value != UNKNOWN &&
        state->pass->catalog->has_openacc)
        credit_regions(state, visit);
}

static uint64_t winner(const struct vote *vote) {
    return vote->lead > 0 ? vote->key : 0;
}

static int compare_variants(const void *left, const void *right) {
    const struct variant *a = left;
    const struct variant *b = right;
    int order = compare_i64(b->time.total, a->time.total);
    order = order ? order : compare_i64(b->time.count, a->time.count);
    return order ? order : compare_i64(a->type, b->type);
}

static int compare_rows(const void *left, const void *right) {
    const struct row *a = left;
    const struct row *b = right;
    int order = compare_i64(b->time.total, a->time.total);
    order = order ? order : strcmp(a->name, b->name);
    return order ? order : compare_i64(a->type, b->type);
}

/* Also drops what was only looked up, and had no event in scope. */
static void sort_rows(struct profile *profile) {
    size_t kept = 0;
    array_for_each (row, &profile->rows) {
        array_sort(&row->variants, compare_variants);
        while (row->variants.count && array_last(&row->variants)->time.count == 0)
            row->variants.count--;
        if (row->variants.count) {
            row->type = row->variants.items[0].type;
            profile->rows.items[kept++] = *row;
        } else {
            row_free(row);
        }
    }
    profile->rows.count = kept;
    array_sort(&profile->rows, compare_rows);
}

static bool finish(struct pass *pass, void *context, struct error *error) {
    (void)error;
    const struct rows_state *state = context;
    struct profile *profile = pass->profile;
    array_for_each (variant, &state->variants)
        profile->rows.items[variant->row].variants.items[variant->index].time =
            series_take(pass->series, variant->series);
    for (size_t i = 0; i < profile->rows.count; i++) {
        struct row *row = &profile->rows.items[i];
        const struct row_state *own = &state->rows.items[i];
        row->time = series_take(pass->series, own->group);
        row->bytes = series_take(pass->series, own->bytes_series);
        row->previous_key = winner(&own->previous);
        row->next_key = winner(&own->next);
        row->range_key = winner(&own->range);
        array_for_each (type, &pass->catalog->rows.items[i].folded_types)
            array_push(&row->folded_types, *type);
    }
    sort_rows(profile);
    return true;
}

/* A row's only variant has the row's own statistics, unless ranges nest, and often its name. */
static void code_variant(struct codec *codec, const struct row *row, struct variant *variant,
                         bool is_only) {
    code_id(codec, &variant->type, 1, codec->counts->types);
    const char *name = variant->name == row->name ? NULL : variant->name;
    code_optional_text(codec, &name);
    variant->name = name ? name : row->name;
    variant->style = (enum event_style)code_number(codec, variant->style, 0, EVENT_STYLE_COUNT - 1);
    for (int i = 0; i < 3; i++) {
        code_any(codec, &variant->grid[i]);
        code_any(codec, &variant->block[i]);
    }
    code_any(codec, &variant->source_memory);
    code_any(codec, &variant->dest_memory);
    code_maybe(codec, &variant->bytes);
    code_amount(codec, &variant->blocking);
    if (is_only && code_number(codec, variant->time.count == row->time.count, 0, 1)) {
        variant->time = row->time;
        variant->time.bins = NULL;
        variant->time.bin_count = 0;
    } else {
        code_durations(codec, &variant->time);
    }
    if (variant->time.count == 0)
        codec->in.broken = true;
}

/* Each as its distance from the one before, which is short. */
static void code_folded_types(struct codec *codec, struct row *row) {
    int64_t last = 0;
    size_t count = code_count(codec, row->folded_types.count);
    for (size_t i = 0; i < count && !codec->in.broken; i++) {
        array_extend(&row->folded_types, i + 1);
        uint32_t *type = &row->folded_types.items[i];
        last += code_number(codec, *type - last, 1 - last, codec->counts->types - last);
        *type = (uint32_t)last;
    }
}

static void code_row(struct codec *codec, struct row *row) {
    row->kind = (enum event_kind)code_number(codec, row->kind, 1, EVENT_KIND_COUNT - 1);
    code_id(codec, &row->type, 1, codec->counts->types);
    code_text(codec, &row->name);
    code_optional_text(codec, &row->domain);
    code_optional_text(codec, &row->location);
    uint64_t *const keys[] = {&row->keys.exact,   &row->keys.spelled, &row->keys.loose,
                              &row->previous_key, &row->next_key,     &row->range_key};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        code_key(codec, keys[i]);
    code_durations(codec, &row->time);
    code_bins(codec, &row->time);
    code_distribution(codec, &row->bytes);
    code_amount(codec, &row->overlapped_ns);
    code_amount(codec, &row->first_event);
    code_amount(codec, &row->slowest_event);
    size_t count = code_count(codec, row->variants.count);
    if (count == 0 || row->time.count == 0)
        codec->in.broken = true;
    if (!codec->out) { /* most rows have just one */
        row->variants.items = xmalloc(sizeof *row->variants.items);
        row->variants.capacity = 1;
    }
    for (size_t i = 0; i < count && !codec->in.broken; i++) {
        array_extend(&row->variants, i + 1);
        code_variant(codec, row, &row->variants.items[i], count == 1);
    }
    if (row->kind == EVENT_RANGE)
        code_folded_types(codec, row);
}

static void code(struct codec *codec, struct profile *profile) {
    CODE_LIST(codec, &profile->rows, code_row)
}

const struct collector rows_collector = {
    .name = "by_name",
    .version = 4,
    .detail = PROFILE_ROWS,
    .lane_kinds = WALKED_LANES,
    .begin = begin,
    .take = take,
    .finish = finish,
    .free = release,
    .code = code,
};
