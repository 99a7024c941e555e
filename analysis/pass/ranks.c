#include "analysis/pass/ranks.h"

#include "trace/read/identity.h"

enum {
    FEWEST_SAMPLES = 10, /* inside MPI, of all ranks: fewer tell nothing */
};

struct process_state {
    struct rank_time time;
    struct extent span;
    int64_t compute_reach_ns, wait_reach_ns, nccl_reach_ns, mpi_reach_ns;
    int64_t hidden_ns;                       /* communication while a kernel computes */
    int64_t sampled_mpi_ns, sampled_wait_ns; /* the second while no kernel runs */
};

struct ranks {
    struct pass *pass;
    struct process_state *processes; /* by id */
    int64_t mpi_samples;
    bool has_mpi_calls;
};

struct ranks *ranks_new(struct pass *pass) {
    uint32_t count = trace_counts(pass->trace)->processes;
    struct ranks *ranks = xcalloc(1, sizeof *ranks);
    ranks->pass = pass;
    ranks->processes = xcalloc((size_t)count + 1, sizeof *ranks->processes);
    for (uint32_t id = 0; id <= count; id++) {
        struct process_state *process = &ranks->processes[id];
        process->compute_reach_ns = process->wait_reach_ns = REACHES_NOTHING;
        process->nccl_reach_ns = process->mpi_reach_ns = REACHES_NOTHING;
        process->span = pass->process_extents[id];
        if (pass->profile->first_gpu_ns == UNKNOWN)
            process->span = (struct extent){0, pass->profile->run.wall_ns};
    }
    return ranks;
}

void ranks_free(struct ranks *ranks) {
    free(ranks->processes);
    free(ranks);
}

/* Adds the part of [from_ns, to_ns) that is in scope. */
static void add_time(const struct ranks *ranks, const struct visit *visit, int64_t *sum,
                     int64_t from_ns, int64_t to_ns) {
    if (from_ns < to_ns)
        sum_add(sum, scope_overlap(ranks->pass->resolved, visit->lane->process, from_ns, to_ns));
}

static void take_sample(struct ranks *ranks, struct process_state *process,
                        const struct visit *visit) {
    const struct event *sample = &visit->event;
    if (!visit->facts->is_communication)
        return;
    ranks->mpi_samples++;
    sum_add(&process->sampled_mpi_ns, sample->value);
    if (sample->start_ns >= max_i64(process->compute_reach_ns, process->wait_reach_ns))
        sum_add(&process->sampled_wait_ns, sample->value);
}

static void take_activity(struct ranks *ranks, struct process_state *process,
                          const struct visit *visit, int64_t start_ns, int64_t end_ns) {
    struct rank_time *time = &process->time;
    bool waits = visit->facts->is_communication;
    int64_t from_ns = reach_extend(waits ? &process->wait_reach_ns : &process->compute_reach_ns,
                                   start_ns, end_ns);
    add_time(ranks, visit, waits ? &time->wait_ns : &time->compute_ns, from_ns, end_ns);
    add_time(ranks, visit, &process->hidden_ns, from_ns,
             min_i64(end_ns, waits ? process->compute_reach_ns : process->wait_reach_ns));
    if (!waits)
        return;
    bool is_kernel = visit->facts->kind == EVENT_KERNEL;
    ranks->has_mpi_calls |= !is_kernel;
    from_ns = reach_extend(is_kernel ? &process->nccl_reach_ns : &process->mpi_reach_ns, start_ns,
                           end_ns);
    add_time(ranks, visit, is_kernel ? &time->nccl_ns : &time->mpi_ns, from_ns, end_ns);
}

/* Only what lies in the process's active span counts. */
void ranks_take(struct ranks *ranks, const struct visit *visit) {
    struct process_state *process = &ranks->processes[visit->lane->process];
    if (process->span.first_ns == UNKNOWN || trace_counts(ranks->pass->trace)->processes < 2)
        return;
    int64_t start_ns = max_i64(visit->event.start_ns, process->span.first_ns);
    int64_t end_ns = min_i64(visit->event.end_ns, process->span.last_ns);
    const struct type_facts *facts = visit->facts;
    if (start_ns > end_ns)
        return;
    if (facts->kind == EVENT_SAMPLE)
        take_sample(ranks, process, visit);
    else if (facts->kind != EVENT_RANGE || facts->is_communication)
        take_activity(ranks, process, visit, start_ns, end_ns);
}

/* Samples inside MPI stand in for its calls where those were not recorded. */
static bool goes_by_samples(const struct ranks *ranks) {
    return !ranks->has_mpi_calls && ranks->mpi_samples >= FEWEST_SAMPLES;
}

/* Processes are ranks if they are numbered so, or if they communicate. */
static void list_rank(struct ranks *ranks, uint32_t id) {
    struct pass *pass = ranks->pass;
    const struct process_state *process = &ranks->processes[id];
    struct rank_time time = process->time;
    bool is_rank = process_is_rank(pass->trace, id);
    bool communicates = time.wait_ns > 0 || (goes_by_samples(ranks) && process->sampled_mpi_ns > 0);
    if (process->span.first_ns == UNKNOWN || (!is_rank && !communicates))
        return;
    time.process = id;
    time.rank = process_rank(pass->trace, id);
    char *label = process_label(pass->trace, id);
    time.label = profile_text(pass->profile, label);
    free(label);
    sum_add(&time.active_ns,
            scope_overlap(pass->resolved, id, process->span.first_ns, process->span.last_ns));
    time.wait_ns -= process->hidden_ns;
    if (goes_by_samples(ranks)) {
        time.mpi_ns = min_i64(process->sampled_mpi_ns, time.active_ns);
        sum_add(&time.wait_ns,
                min_i64(process->sampled_wait_ns, time.active_ns - time.compute_ns - time.wait_ns));
    }
    array_push(&pass->profile->ranks, time);
}

static int compare_ranks(const void *left, const void *right) {
    const struct rank_time *a = left;
    const struct rank_time *b = right;
    return a->rank != b->rank ? compare_i64(a->rank, b->rank) : compare_i64(a->process, b->process);
}

void ranks_finish(struct ranks *ranks) {
    struct profile *profile = ranks->pass->profile;
    for (uint32_t id = 1; id <= trace_counts(ranks->pass->trace)->processes; id++)
        list_rank(ranks, id);
    if (profile->ranks.count < 2)
        array_free(&profile->ranks);
    array_sort(&profile->ranks, compare_ranks);
}

static void code_rank(struct codec *codec, struct rank_time *rank) {
    code_id(codec, &rank->process, 1, codec->counts->processes);
    code_any(codec, &rank->rank);
    code_text(codec, &rank->label);
    code_amount(codec, &rank->active_ns);
    code_amount(codec, &rank->compute_ns);
    code_amount(codec, &rank->wait_ns);
    code_amount(codec, &rank->nccl_ns);
    code_amount(codec, &rank->mpi_ns);
}

void ranks_code(struct codec *codec, struct profile *profile) {
    CODE_LIST(codec, &profile->ranks, code_rank)
}
