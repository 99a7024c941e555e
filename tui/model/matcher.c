/* Finds the types and the lanes whose names match a pattern. */
#include "tui/model/matcher.h"

#include <string.h>

void matcher_clear(struct matcher *matcher) {
    free(matcher->source);
    for (int side = 0; side < SIDE_COUNT; side++) {
        free(matcher->types[side]);
        free(matcher->lanes[side]);
    }
    *matcher = (struct matcher){0};
}

struct matcher matcher_copy(const struct viewer *viewer, const struct matcher *from) {
    struct matcher copy = {.source = xstrdup(from->source)};
    for (int side = 0; side < viewer->run_count && from->types[side]; side++) {
        size_t size = (size_t)trace_counts(viewer->runs[side].trace)->types + 1;
        copy.types[side] = memcpy(xmalloc(size), from->types[side], size);
    }
    return copy;
}

void matcher_move(struct matcher *to, struct matcher *from) {
    matcher_clear(to);
    *to = *from;
    *from = (struct matcher){0};
}

bool matcher_find_types(struct workspace *workspace, struct matcher *matcher, struct error *error) {
    if (matcher->types[SIDE_A])
        return true;
    struct pattern *pattern = pattern_compile(matcher->source, PATTERN_SMART_CASE, error);
    bool ok = pattern != NULL;
    for (int side = 0; ok && side < workspace->run_count; side++) {
        struct trace *trace = workspace->traces[side];
        uint32_t count = trace_counts(trace)->types;
        matcher->types[side] = xcalloc((size_t)count + 1, sizeof(bool));
        for (uint32_t id = 1; ok && id <= count; id++) {
            matcher->types[side][id] =
                pattern_matches(pattern, trace_type_peek(trace, id)->name) ||
                pattern_matches(pattern, names_short(workspace->names, (size_t)side, id));
            ok = pattern_ok(pattern, error) &&
                 (id % 16 || progress_step(workspace->progress, "names", id, count, error));
        }
    }
    if (pattern)
        pattern_free(pattern);
    return ok;
}

int64_t matcher_find_lanes(struct workspace *workspace, struct matcher *matcher,
                           struct error *error) {
    int64_t found = 0;
    if (!matcher_find_types(workspace, matcher, error))
        return 0;
    for (int side = 0; side < workspace->run_count; side++) {
        struct trace *trace = workspace->traces[side];
        uint32_t count = trace_counts(trace)->lanes;
        bool *lanes = matcher->lanes[side] = xcalloc((size_t)count + 1, sizeof(bool));
        struct scan_filter filter = scan_everything();
        filter.types = matcher->types[side];
        for (filter.lane = 1; filter.lane <= count; filter.lane++) {
            if (!progress_step(workspace->progress, "lanes", filter.lane, count, error))
                return 0;
            struct event first;
            lanes[filter.lane] = scan_find(trace, &filter, -TRACE_MAX_TIME - 1, 0, 1, NULL, &first);
            found += lanes[filter.lane];
        }
    }
    return found;
}
