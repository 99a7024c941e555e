#include "analysis/pass/usage.h"

#include "base/text.h"

enum {
    MOST_NAMES = 256,   /* of each kind that are looked at */
    CLEAR_PERCENT = 80, /* of the votes: what makes a framework the run's */
};

struct kept_usage {
    bool is_known;
    struct usage usage;
};

static const struct section_type usage_section = {sizeof(struct kept_usage), NULL};

/* Undoes the two guesses that a name alone can get wrong. */
static enum framework checked(const struct usage *usage, const struct event_type *type) {
    enum framework framework = framework_of_type(type);
    if (type->kind != EVENT_KERNEL)
        return framework;
    bool is_other = (framework == FRAMEWORK_JAX && usage->has_tensorflow) ||
                    (framework == FRAMEWORK_OPENACC && !usage->launches_by_driver);
    return is_other ? FRAMEWORK_CUDA : framework;
}

static void note_calls(const struct profile *profile, struct usage *usage) {
    array_for_each (row, &profile->rows) {
        usage->replays_graphs |= row->kind == EVENT_GRAPH;
        if (row->kind != EVENT_API)
            continue;
        usage->replays_graphs |= strstr(row->name, "GraphLaunch") != NULL;
        usage->launches_by_driver |= text_starts_with(row->name, "cuLaunchKernel");
    }
}

/* Each event is a vote. */
static void count_rows(struct pass *pass, struct usage *usage, int64_t *votes) {
    size_t seen[EVENT_KIND_COUNT] = {0};
    array_for_each (row, &pass->profile->rows) {
        if ((row->kind != EVENT_KERNEL && row->kind != EVENT_RANGE) ||
            seen[row->kind]++ >= MOST_NAMES)
            continue;
        sum_add(&votes[checked(usage, trace_type(pass->trace, row->type))], row->time.count);
        usage->is_compiled |= row->kind == EVENT_KERNEL && kernel_is_from_inductor(row->name);
    }
}

/* A loop of hand-written kernels shows its framework only where the data is set up. */
static void count_first_names(struct trace *trace, const struct usage *usage, int64_t *votes) {
    const struct trace_counts *counts = trace_counts(trace);
    for (uint32_t id = 1; id <= counts->types && id <= MOST_NAMES; id++)
        votes[checked(usage, trace_type(trace, id))]++;
    for (uint32_t id = 1; id <= counts->frames && id <= MOST_NAMES; id++)
        votes[framework_of_frame(trace_frame(trace, id))]++;
    votes[FRAMEWORK_PYTORCH] += text_equal(trace_run(trace)->tool, "PyTorch") ? MOST_NAMES : 0;
}

/* Names that tell nothing do not count: every framework also runs kernels of libraries. */
static int64_t votes_cast(const int64_t *votes) {
    int64_t sum = 0;
    for (enum framework framework = FRAMEWORK_CUDA + 1; framework < FRAMEWORK_COUNT; framework++)
        sum_add(&sum, votes[framework]);
    return sum;
}

static enum framework clear_winner(const int64_t *votes) {
    for (enum framework framework = FRAMEWORK_CUDA + 1; framework < FRAMEWORK_COUNT; framework++)
        if (votes[framework] && percent_of(votes[framework], votes_cast(votes)) >= CLEAR_PERCENT)
            return framework;
    return FRAMEWORK_CUDA;
}

static struct usage find_usage(struct pass *pass) {
    struct usage usage = {FRAMEWORK_CUDA};
    int64_t by_rows[FRAMEWORK_COUNT] = {0}, by_first_names[FRAMEWORK_COUNT] = {0};
    note_calls(pass->profile, &usage);
    count_first_names(pass->trace, &usage, by_first_names);
    count_rows(pass, &usage, by_rows);
    usage.has_tensorflow = by_rows[FRAMEWORK_TENSORFLOW] || by_first_names[FRAMEWORK_TENSORFLOW];
    usage.framework = clear_winner(votes_cast(by_rows) ? by_rows : by_first_names);
    if (usage.framework == FRAMEWORK_JAX && usage.has_tensorflow)
        usage.framework = FRAMEWORK_CUDA;
    return usage;
}

const struct usage *usage_of(struct pass *pass) {
    struct kept_usage *kept = profile_section(pass->profile, &usage_section);
    if (!kept->is_known)
        *kept = (struct kept_usage){true, find_usage(pass)};
    return &kept->usage;
}

enum framework usage_framework_of_kernel(struct pass *pass, const struct event_type *kernel) {
    const struct usage *usage = usage_of(pass);
    if (!strstr(kernel->name, "$_omp_fn$"))
        return checked(usage, kernel);
    return framework_calls_driver(usage->framework) ? usage->framework : FRAMEWORK_CUDA;
}

/* The innermost decides. */
static enum framework framework_of_stack(struct trace *trace, uint32_t stack) {
    enum framework framework = FRAMEWORK_CUDA;
    for (; stack && !framework; stack = trace_frame(trace, stack)->caller)
        framework = framework_of_frame(trace_frame(trace, stack));
    return framework;
}

/* Of a call or a range. */
static enum framework framework_on_host(struct pass *pass, const struct event *event) {
    const struct event_type *type = trace_type(pass->trace, event->type);
    enum framework framework = framework_of_type(type);
    struct event range;
    if (!framework)
        framework = framework_of_stack(pass->trace, trace_stack(pass->trace, event->id));
    if (!framework && trace_event(pass->trace, event->link, &range))
        framework = framework_of_type(trace_type(pass->trace, range.type));
    if (!framework)
        framework = usage_of(pass)->framework;
    bool calls_runtime = type->kind == EVENT_API && text_starts_with(type->name, "cuda");
    return calls_runtime && framework_calls_driver(framework) ? FRAMEWORK_CUDA : framework;
}

enum framework usage_framework_at(struct pass *pass, int64_t id) {
    struct event event, call;
    if (!trace_event(pass->trace, id, &event))
        return usage_of(pass)->framework;
    if (trace_lane_of(pass->trace, &event)->kind != LANE_STREAM)
        return framework_on_host(pass, &event);
    enum framework own = usage_framework_of_kernel(pass, trace_type(pass->trace, event.type));
    if (own)
        return own;
    return trace_event(pass->trace, event.link, &call) ? framework_on_host(pass, &call)
                                                       : usage_of(pass)->framework;
}
