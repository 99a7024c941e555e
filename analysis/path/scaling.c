#include "analysis/path/scaling.h"

#include "analysis/profile/scope.h"
#include "base/map.h"
#include "base/pattern.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

enum {
    MOST_FACTOR = 1000000
};

bool scaling_parse(const char *text, struct scaling *scaling, struct error *error) {
    const char *sign = strrchr(text, '=');
    char *end = NULL;
    double factor = sign ? strtod(sign + 1, &end) : NAN;
    if (!sign || sign == text || end == sign + 1 || *end)
        return fail(error, "'%s' is not REGEX=FACTOR, as in 'gemm=0.5' for twice as fast", text);
    if (!(factor >= 0 && factor <= MOST_FACTOR))
        return fail(error, "the factor in '%s' is not from 0 to a million", text);
    *scaling = (struct scaling){xstrndup(text, (size_t)(sign - text)), factor};
    return true;
}

struct matcher {
    const struct graph *graph;
    struct resolved_scope *types;
    struct pattern *pattern;
    struct names *names;
    size_t run;
    struct stacks *stacks;
    struct scaled *scaled;
    bool *contexts;    /* by id: whether it or a range around it matches */
    struct map frames; /* the same, as 1 or -1 */
    struct map listed; /* types whose names are among the scaled */
};

static bool type_matches(struct matcher *matcher, uint32_t type) {
    if (!type || !scope_has_type(matcher->types, type))
        return false;
    if (!(*map_put(&matcher->listed, (int64_t)stacks_type_key(matcher->stacks, type)))++)
        intern_text(&matcher->scaled->names, names_short(matcher->names, matcher->run, type));
    return true;
}

static bool frame_matches(struct matcher *matcher, uint32_t id) {
    const struct frame_facts *facts = stacks_facts(matcher->stacks, id);
    const char *place = stacks_place(matcher->stacks, id);
    const char *name = pattern_matches(matcher->pattern, facts->name) ||
                               pattern_matches(matcher->pattern, facts->frame->function)
                           ? facts->name
                       : pattern_matches(matcher->pattern, place) ? place
                                                                  : NULL;
    if (name)
        intern_text(&matcher->scaled->names, name);
    return name != NULL;
}

/* A caller's id is lower, and a stack may be very deep. */
static bool stack_matches(struct matcher *matcher, uint32_t stack) {
    ARRAY(uint32_t) unknown = {0};
    for (; stack && !map_find(&matcher->frames, stack);
         stack = trace_frame(matcher->graph->trace, stack)->caller)
        array_push(&unknown, stack);
    bool matches = stack && *map_find(&matcher->frames, stack) > 0;
    for (size_t i = unknown.count; i-- > 0;) {
        matches = matches || frame_matches(matcher, unknown.items[i]);
        *map_put(&matcher->frames, unknown.items[i]) = matches ? 1 : -1;
    }
    array_free(&unknown);
    return matches;
}

static bool matches_by_name(struct matcher *matcher, const struct node *node) {
    bool is_named = node->spent != SPENT_HOST && type_matches(matcher, node->type);
    return is_named || matcher->contexts[node->context];
}

/* A sample has no Python frames, so those that are known without it stand. */
static uint32_t python_stack_of(const struct matcher *matcher, const struct node *node) {
    uint32_t stack = node->spent == SPENT_HOST ? node->unsampled_stack : 0;
    uint32_t site = stacks_facts(matcher->stacks, stack)->site;
    return site && trace_frame(matcher->graph->trace, site)->kind == FRAME_PYTHON ? stack : 0;
}

static bool matches_by_function(struct matcher *matcher, const struct node *node) {
    return stack_matches(matcher, node->stack) ||
           stack_matches(matcher, python_stack_of(matcher, node)) ||
           (node->spent == SPENT_HOST && type_matches(matcher, node->type));
}

static bool matches_host_code(struct matcher *matcher, const struct node *node) {
    if (node->spent == SPENT_HOST)
        intern_text(&matcher->scaled->names, HOST_CODE);
    return node->spent == SPENT_HOST;
}

/* `train.py:5` means that line, and not also 50 to 59. */
static struct pattern *compile(const char *source, struct error *error) {
    const char *colon = strrchr(source, ':');
    bool is_line = colon && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")];
    char *whole = xasprintf("%s%s", source, is_line ? "\\b" : "");
    struct pattern *pattern = pattern_compile(whole, PATTERN_SMART_CASE, error);
    free(whole);
    return pattern;
}

static void scale_matches(struct plan *plan, struct matcher *matcher, double factor,
                          bool (*matches)(struct matcher *, const struct node *)) {
    for (uint32_t id = 1; id < plan->graph->nodes.count; id++) {
        const struct node *node = graph_node(plan->graph, id);
        if (node->spent == SPENT_NOTHING || node->spent == SPENT_GAP || node->spent == SPENT_IDLE ||
            !matches(matcher, node))
            continue;
        plan_scale(plan, id, factor);
        plan->skips_wait[id] |= factor == 0;
    }
}

bool scaling_apply(struct plan *plan, const struct scaling *scaling, struct names *names,
                   size_t run, struct stacks *stacks, struct scaled *scaled, struct error *error) {
    const struct graph *graph = plan->graph;
    struct matcher matcher = {graph, .names = names, run, stacks, scaled};
    matcher.pattern = compile(scaling->pattern, error);
    if (!matcher.pattern)
        return false;
    matcher.types = scope_resolve(
        graph->trace, &(struct scope){scaling->pattern, .names = names, .run = run}, NULL, error);
    uint32_t contexts = interner_count(&graph->contexts);
    matcher.contexts = xcalloc((size_t)contexts + 1, sizeof(bool));
    for (uint32_t id = 1; matcher.types && id <= contexts; id++)
        matcher.contexts[id] = type_matches(&matcher, graph_context_at(graph, id)->type) ||
                               matcher.contexts[graph_context_at(graph, id)->parent];
    if (matcher.types)
        scale_matches(plan, &matcher, scaling->factor, matches_by_name);
    scaled->has_functions = matcher.types && interner_count(&scaled->names) == 0;
    if (scaled->has_functions)
        scale_matches(plan, &matcher, scaling->factor, matches_by_function);
    if (matcher.types && interner_count(&scaled->names) == 0 && strstr(scaling->pattern, HOST_CODE))
        scale_matches(plan, &matcher, scaling->factor, matches_host_code);
    bool ok = matcher.types && scope_ok(matcher.types, error) && pattern_ok(matcher.pattern, error);
    if (matcher.types)
        resolved_scope_free(matcher.types);
    pattern_free(matcher.pattern);
    free(matcher.contexts);
    map_free(&matcher.frames);
    map_free(&matcher.listed);
    return ok;
}
