#include "analysis/pass/projections.h"

#include "base/map.h"
#include "base/sorter.h"

enum {
    SORTER_BYTES = 16 << 20
};

struct projections_state {
    struct pass *pass;
    struct series_set *set;
    struct map by_variant;  /* an index plus 1 */
    ARRAY(uint32_t) series; /* by that index */
};

/* One range's GPU work on one device. The key is the range's id. */
struct range_work {
    struct sort_key key;
    int64_t start_ns, end_ns, operations;
};

static size_t find_projection(struct projections_state *state, const struct event *range) {
    struct pass *pass = state->pass;
    int64_t *index =
        map_put(&state->by_variant, catalog_facts(pass->catalog, range->type)->variant);
    if (!*index) {
        array_push(&pass->profile->projections, (struct projection){.type = range->type});
        array_push(&state->series, series_new(state->set, 0));
        *index = (int64_t)pass->profile->projections.count;
    }
    return (size_t)*index - 1;
}

static void add_projection(struct projections_state *state, const struct range_work *whole) {
    struct pass *pass = state->pass;
    struct event range;
    if (!trace_event(pass->trace, whole->key.major, &range) ||
        !scope_is_within(pass->resolved, &range))
        return;
    size_t index = find_projection(state, &range);
    struct projection *projection = &pass->profile->projections.items[index];
    series_add(state->set, state->series.items[index], whole->end_ns - whole->start_ns);
    sum_add(&projection->range_ns, event_duration(&range));
    sum_add(&projection->operations, whole->operations);
    sum_add(&projection->levels, trace_track(pass->trace, range.track)->depth);
    struct event parent;
    if (trace_event(pass->trace, range.link, &parent)) {
        index = find_projection(state, &parent);
        pass->profile->projections.items[index].children++;
    }
}

static bool gather_pieces(struct pass *pass, struct sorter *sorter, struct error *error) {
    struct scan_filter filter = scope_scan(&pass->request.scope, LANE_BIT(LANE_PROJECTED));
    struct scan *scan = scan_open(pass->trace, &filter, SCAN_BY_TRACK);
    bool ok = true;
    int64_t seen = 0;
    for (const struct event *event; ok && (event = scan_next(scan));) {
        struct range_work piece = {{event->link, 0}, event->start_ns, event->end_ns, 0};
        sum_add(&piece.operations, event->value);
        sorter_add(sorter, 0, &piece);
        if (++seen % 8192 == 0)
            ok = progress_step(pass->request.progress, "Projecting ranges", scan_done(scan),
                               scan_total(scan), error);
    }
    scan_close(scan);
    return ok;
}

/* A range that launched work on several GPUs has a projection on each, which are joined here. */
static bool join_pieces(struct projections_state *state, struct error *error) {
    struct pass *pass = state->pass;
    struct sorter *sorter =
        sorter_new(sizeof(struct range_work), SORTER_BYTES, pass->request.scratch_folder);
    bool ok = gather_pieces(pass, sorter, error);
    const uint32_t group = 0;
    struct sorted *cursor = sorted_open(sorter, &group, 1);
    const struct range_work *piece = ok ? sorted_next(cursor) : NULL;
    while (piece) {
        struct range_work whole = *piece;
        while ((piece = sorted_next(cursor)) && piece->key.major == whole.key.major) {
            whole.start_ns = min_i64(whole.start_ns, piece->start_ns);
            whole.end_ns = max_i64(whole.end_ns, piece->end_ns);
            sum_add(&whole.operations, piece->operations);
        }
        add_projection(state, &whole);
    }
    sorted_close(cursor);
    ok = ok && sorter_ok(sorter, error);
    sorter_free(sorter);
    return ok;
}

static bool finish(struct pass *pass, void *context, struct error *error) {
    (void)context;
    struct projections_state state = {pass, series_set_new(pass->request.scratch_folder, 0)};
    bool ok =
        join_pieces(&state, error) && series_set_finish(state.set, pass->request.progress, error);
    struct profile *profile = pass->profile;
    size_t kept = 0;
    for (size_t i = 0; i < state.series.count; i++) {
        struct projection *projection = &profile->projections.items[i];
        projection->time = series_take(state.set, state.series.items[i]);
        if (projection->time.count)
            profile->projections.items[kept++] = *projection;
    }
    profile->projections.count = kept;
    series_set_free(state.set);
    map_free(&state.by_variant);
    array_free(&state.series);
    return ok;
}

static void code_projection(struct codec *codec, struct projection *projection) {
    code_id(codec, &projection->type, 1, codec->counts->types);
    code_distribution(codec, &projection->time);
    code_amount(codec, &projection->range_ns);
    code_amount(codec, &projection->operations);
    code_amount(codec, &projection->levels);
    code_amount(codec, &projection->children);
}

static void code(struct codec *codec, struct profile *profile) {
    CODE_LIST(codec, &profile->projections, code_projection)
}

const struct collector projections_collector = {
    .name = "projections",
    .version = 2,
    .detail = PROFILE_ALL,
    .finish = finish,
    .code = code,
};
