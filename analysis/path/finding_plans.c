#include "analysis/path/finding_plans.h"

#include "analysis/math/sums.h"
#include "analysis/names/tensor_cores.h"
#include "base/map.h"

enum {
    TINY_BYTES = 64000,
};

struct subject {
    struct plan *plan;
    struct stacks *stacks;
    struct event evidence; /* id 0 if it has none */
    struct map answers;    /* by type: 1 or -1 */
};

typedef bool selects_fn(struct subject *subject, const struct node *node);

static const struct event_type *type_of(const struct subject *subject, const struct node *node) {
    return trace_type(subject->plan->graph->trace, node->type);
}

static bool name_passes(struct subject *subject, const struct node *node,
                        bool (*test)(const char *)) {
    int64_t *answer = map_put(&subject->answers, node->type);
    *answer = *answer ? *answer : test(type_of(subject, node)->name) ? 1 : -1;
    return *answer > 0;
}

static bool is_host_code(struct subject *subject, const struct node *node) {
    (void)subject;
    return node->spent == SPENT_HOST;
}

/* A copy, or the call that it holds. */
static bool is_copy(struct subject *subject, const struct node *node) {
    (void)subject;
    return node->bytes != UNKNOWN && node->spent >= SPENT_CALL;
}

static bool is_tiny_copy(struct subject *subject, const struct node *node) {
    return is_copy(subject, node) && node->bytes < TINY_BYTES;
}

static bool is_like_copy(struct subject *subject, const struct node *node) {
    return is_copy(subject, node) && subject->evidence.id && node->bytes == subject->evidence.value;
}

static bool is_held_by_copy(struct subject *subject, const struct node *node) {
    return is_copy(subject, node) && node->spent == SPENT_CALL;
}

static bool names_a_wait(const char *name) {
    return call_class_of(name) == CALL_WAIT;
}

static bool is_wait(struct subject *subject, const struct node *node) {
    return node->spent == SPENT_CALL && name_passes(subject, node, names_a_wait);
}

static bool names_an_allocation(const char *name) {
    return call_class_of(name) == CALL_ALLOCATION;
}

static bool is_allocation(struct subject *subject, const struct node *node) {
    return node->spent == SPENT_CALL && name_passes(subject, node, names_an_allocation);
}

static bool is_transfer(struct subject *subject, const struct node *node) {
    (void)subject;
    return node->is_communication;
}

static bool is_kernel(struct subject *subject, const struct node *node) {
    return node->spent == SPENT_WORK && !node->is_communication &&
           type_of(subject, node)->kind == EVENT_KERNEL;
}

static bool is_like_kernel(struct subject *subject, const struct node *node) {
    return node->spent == SPENT_WORK && subject->evidence.id &&
           type_of(subject, node)->name ==
               trace_type(subject->plan->graph->trace, subject->evidence.type)->name;
}

static bool lacks_tensor_cores(struct subject *subject, const struct node *node) {
    return node->spent == SPENT_WORK && type_of(subject, node)->kind == EVENT_KERNEL &&
           name_passes(subject, node, kernel_misses_tensor_cores);
}

/* Returns the time that it scaled. */
static int64_t scale(struct subject *subject, selects_fn *selects, double factor) {
    struct plan *plan = subject->plan;
    int64_t ns = 0;
    for (uint32_t id = 1; id < plan->graph->nodes.count; id++) {
        if (!selects(subject, graph_node(plan->graph, id)))
            continue;
        sum_add(&ns, plan->delays_ns[id]);
        plan_scale(plan, id, factor);
        plan->skips_wait[id] |= factor == 0;
    }
    return ns;
}

static const struct rule {
    const char *id;
    selects_fn *selects; /* NULL for a remedy */
    enum remedy remedy;
    double factors[OUTLOOK_COUNT]; /* all 0 where the time goes away */
    bool loses_its_stake;          /* only that much of the selected time changes */
} rules[] = {
    {"gpu-starved", is_host_code},
    {"launch-bound", .remedy = REMEDY_GRAPH},
    {"copy-bound", is_copy},
    {"pageable-copies", .remedy = REMEDY_PINNED},
    {"tiny-copies", is_tiny_copy},
    {"round-trip-copies", is_like_copy},
    {"blocking-copies", is_held_by_copy},
    {"blocking-waits", is_wait},
    {"loop-allocation", is_allocation},
    {"small-grid", is_like_kernel, .loses_its_stake = true},
    {"low-occupancy", is_like_kernel, .loses_its_stake = true},
    /* TF32 peaks at about seven times the rate of single precision, which few products reach. */
    {"tensor-cores-unused", lacks_tensor_cores,
     .factors = {[OUTLOOK_LIKELY] = 0.3, [OUTLOOK_WORST] = 0.7, [OUTLOOK_BEST] = 0.15}, true},
    {"throttled", is_kernel, .loses_its_stake = true},
    {"late-rank", .remedy = REMEDY_BALANCE},
    {"exposed-communication", is_transfer},
};

static enum finding_plan follow(const struct rule *rule, struct subject *subject, int64_t stake_ns,
                                enum outlook outlook) {
    if (!rule->selects && !remedy_apply(subject->plan, rule->remedy, outlook, subject->stacks))
        return PLAN_NONE;
    if (!rule->selects)
        return rule->remedy == REMEDY_BALANCE ? PLAN_AT_BEST : PLAN_LIKELY;
    int64_t ns = scale(subject, rule->selects, 1);
    if (ns == 0)
        return PLAN_NONE;
    double share = rule->loses_its_stake ? fmin((double)stake_ns / (double)ns, 1) : 1;
    scale(subject, rule->selects, 1 - share * (1 - rule->factors[outlook]));
    return rule->factors[outlook] > 0 ? PLAN_LIKELY : PLAN_AT_MOST;
}

enum finding_plan plan_for_finding(struct plan *plan, const struct finding *finding,
                                   int64_t stake_ns, enum outlook outlook, struct stacks *stacks) {
    struct subject subject = {plan, stacks};
    enum finding_plan result = PLAN_NONE;
    if (!trace_event(plan->graph->trace, finding->evidence.event, &subject.evidence))
        subject.evidence.id = 0;
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
        if (strcmp(rule->id, finding->id) == 0)
            result = follow(rule, &subject, stake_ns, outlook);
    map_free(&subject.answers);
    return result;
}
