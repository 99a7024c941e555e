#include "analysis/code/rows.h"

#include "analysis/math/sums.h"
#include "base/pattern.h"

struct builder {
    const struct code_sides *sides;
    struct code_rows rows;
    struct map places; /* from a key to its row's index, plus 1 */
    int side;
    struct stacks *stacks;
    bool has_samples;
};

static const char *keep(struct builder *builder, const char *text) {
    return interner_keep(&builder->rows.text, text);
}

/* Frame 0 stands for none. The pointer holds until the next call. */
static struct code_figures *figures_of(struct builder *builder, uint64_t key, uint32_t frame) {
    const struct frame_facts *facts = stacks_facts(builder->stacks, frame);
    int64_t *place = map_put(&builder->places, (int64_t)key);
    if (!*place) {
        array_push(&builder->rows.list,
                   (struct code_row){keep(builder, frame ? facts->frame->function : NULL),
                                     keep(builder, facts->name)});
        *place = (int64_t)builder->rows.list.count;
    }
    struct code_figures *figures = &builder->rows.list.items[*place - 1].of[builder->side];
    if (!figures->is_there)
        *figures = (struct code_figures){
            true, keep(builder, frame ? facts->frame->file : NULL),
            frame ? facts->frame->line : UNKNOWN,
            keep(builder, frame ? stacks_place(builder->stacks, frame) : NULL)};
    return figures;
}

/* Of a sample, the native frames are the inner ones. */
static uint32_t site_of(struct stacks *stacks, const struct cost *cost) {
    uint32_t site = stacks_facts(stacks, cost->stack)->site;
    uint32_t outer = cost->kind == COST_SAMPLES ? stacks_facts(stacks, cost->other)->site : 0;
    return stacks_facts(stacks, outer)->owner > stacks_facts(stacks, site)->owner ? outer : site;
}

static void add_to_line(struct builder *builder, const struct cost *cost) {
    enum weight weight = cost_weight(cost, builder->has_samples);
    uint32_t site = site_of(builder->stacks, cost);
    if (weight == WEIGHT_COUNT || (!site && weight != WEIGHT_GPU))
        return;
    struct code_figures *figures =
        figures_of(builder, code_sides_line_key(builder->sides, builder->side, site), site);
    code_time_add(&figures->times[weight], cost->ns, cost->longest);
    sum_add(&figures->before_ns, cost->kind == COST_BETWEEN ? cost->ns : 0);
    figures->count += cost->kind == COST_WORK ? (double)cost->count : 0;
}

static struct code_figures *operator_figures(struct builder *builder, uint32_t frame) {
    return figures_of(builder, stacks_facts(builder->stacks, frame)->function_key, frame);
}

static uint32_t outer_operator(struct stacks *stacks, uint32_t frame) {
    return stacks_facts(stacks, stacks_facts(stacks, frame)->frame->caller)->operator_frame;
}

/* An operator that is inside itself counts once. */
static void add_to_totals(struct builder *builder, uint32_t innermost, int64_t ns) {
    struct map counted = {0};
    for (uint32_t frame = innermost; frame; frame = outer_operator(builder->stacks, frame))
        if (++*map_put(&counted, (int64_t)stacks_facts(builder->stacks, frame)->function_key) == 1)
            sum_add(&operator_figures(builder, frame)->gpu_total_ns, ns);
    map_free(&counted);
}

static void add_to_operator(struct builder *builder, const struct cost *cost) {
    enum weight weight = cost_weight(cost, builder->has_samples);
    uint32_t stack = cost->kind == COST_BETWEEN
                         ? stacks_common(builder->stacks, cost->stack, cost->other)
                         : cost->stack;
    uint32_t frame = stacks_facts(builder->stacks, stack)->operator_frame;
    if (!frame && weight != WEIGHT_GPU)
        return;
    struct code_figures *figures = operator_figures(builder, frame);
    if (weight != WEIGHT_COUNT)
        code_time_add(&figures->times[weight], cost->ns, cost->longest);
    if (cost->kind == COST_SPANS && frame == cost->stack)
        figures->count += (double)cost->count;
    if (cost->kind == COST_WORK && !frame)
        sum_add(&figures->gpu_total_ns, cost->ns);
    else if (cost->kind == COST_WORK)
        add_to_totals(builder, frame, cost->ns);
}

static void scale_to_a_step(struct code_figures *figures, const struct profile *profile) {
    for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++)
        figures->times[weight].ns = profile_per_step_ns(profile, figures->times[weight].ns);
    figures->before_ns = profile_per_step_ns(profile, figures->before_ns);
    figures->gpu_total_ns = profile_per_step_ns(profile, figures->gpu_total_ns);
    figures->count /= (double)max_i64(profile->step_count, 1);
}

static int64_t total_ns(const struct code_figures *figures) {
    return min_i64(figures->times[WEIGHT_GPU].ns + figures->times[WEIGHT_IDLE].ns, SUM_LIMIT);
}

int64_t code_row_change_ns(const struct code_row *row) {
    return total_ns(&row->of[1]) - total_ns(&row->of[0]);
}

bool code_row_changed_before(const struct code_row *row) {
    int64_t change_ns = code_row_change_ns(row);
    return llabs(change_ns - (row->of[1].before_ns - row->of[0].before_ns)) < llabs(change_ns) / 2;
}

/* A run that is alone has changed by all its time. */
static int by_change(const void *left, const void *right) {
    const struct code_row *a = left, *b = right;
    int order = compare_i64(llabs(code_row_change_ns(b)), llabs(code_row_change_ns(a)));
    order = order ? order : compare_i64(b->of[0].gpu_total_ns, a->of[0].gpu_total_ns);
    order =
        order ? order : compare_i64(b->of[0].times[WEIGHT_CPU].ns, a->of[0].times[WEIGHT_CPU].ns);
    order = order ? order : strcmp(a->name ? a->name : "", b->name ? b->name : "");
    return order ? order : compare_i64(a->of[0].line, b->of[0].line);
}

static bool passes(struct pattern *filter, const struct code_row *row) {
    const struct code_figures *figures = &row->of[!row->of[0].is_there];
    return !filter || (row->name && (pattern_matches(filter, row->name) ||
                                     pattern_matches(filter, figures->place) ||
                                     (figures->file && pattern_matches(filter, figures->file))));
}

/* Such as a function that only calls others. */
static bool is_empty(const struct code_row *row) {
    for (int side = 0; side < CODE_SIDES; side++)
        if (total_ns(&row->of[side]) || row->of[side].times[WEIGHT_CPU].ns ||
            row->of[side].count > 0 || row->of[side].gpu_total_ns)
            return false;
    return true;
}

static void keep_shown(struct code_rows *rows, const char *source) {
    bool has_named = false;
    array_for_each (row, &rows->list)
        has_named |= row->name != NULL;
    struct error error = {0}; /* the pattern has been compiled before */
    struct pattern *filter = source ? pattern_compile(source, PATTERN_SMART_CASE, &error) : NULL;
    size_t kept = 0;
    array_for_each (row, &rows->list)
        if (has_named && !is_empty(row) && passes(filter, row))
            rows->list.items[kept++] = *row;
    rows->list.count = kept;
    if (filter)
        pattern_free(filter);
    error_clear(&error);
}

static struct code_rows build(const struct code_sides *sides,
                              void (*add)(struct builder *, const struct cost *)) {
    struct builder builder = {sides, {.sides = sides->count}};
    for (; builder.side < sides->count; builder.side++) {
        const struct profile *profile = sides->profiles[builder.side];
        builder.stacks = sides->stacks[builder.side];
        builder.has_samples = costs_have_samples(&profile->costs);
        array_for_each (cost, &profile->costs)
            add(&builder, cost);
        array_for_each (row, &builder.rows.list)
            scale_to_a_step(&row->of[builder.side], profile);
    }
    map_free(&builder.places);
    keep_shown(&builder.rows, sides->profiles[0]->scope.filter);
    array_sort(&builder.rows.list, by_change);
    return builder.rows;
}

struct code_rows code_rows_by_line(const struct code_sides *sides) {
    struct code_rows rows = build(sides, add_to_line);
    rows.lacks_lines = rows.list.count > 0;
    array_for_each (row, &rows.list)
        rows.lacks_lines &= !row->of[0].file && !row->of[1].file;
    return rows;
}

struct code_rows code_rows_by_operator(const struct code_sides *sides) {
    return build(sides, add_to_operator);
}

void code_rows_free(struct code_rows *rows) {
    array_free(&rows->list);
    interner_free(&rows->text);
}
