#include "trace/read/identity.h"

#include "base/intern.h"
#include "base/map.h"
#include "trace/read/state.h"

#include <inttypes.h>
#include <string.h>

/* Processes with one number are peers if each has a tenth of the most GPU time. Waiting in NCCL
 * counts as such time, so a late rank may have less; it then has about as many operations. */
enum {
    PEER_TIME_FRACTION = 10,
    PEER_COUNT_FRACTION = 2,
};

struct process_identity {
    bool is_rank;
    int64_t rank;
};

/* The arrays go by id. */
struct identity {
    uint32_t process_count, device_count;
    struct process_identity *processes;
    uint32_t *users; /* of each device: a process that works on it, a rank if any does; or 0 */
    char **process_labels, **gpu_labels;
};

struct activity {
    int64_t gpu_operations, calls, events;
    double gpu_ns;
};

/* The processes that have one rank number. */
struct claimants {
    uint32_t busiest, rank_count;
    int64_t most_gpu_operations;
    double most_gpu_ns;
};

static struct activity *measure_processes(const struct trace *trace) {
    struct activity *all = xcalloc((size_t)trace_counts(trace)->processes + 1, sizeof *all);
    for (uint32_t id = 1; id <= trace_counts(trace)->tracks; id++) {
        const struct track *track = trace_track(trace, id);
        const struct lane *lane = trace_lane(trace, track->lane);
        struct activity *of = &all[lane->process];
        if (lane->kind == LANE_STREAM) {
            of->gpu_operations += track->count;
            of->gpu_ns += (double)track->busy_ns;
        } else if (lane->kind == LANE_API) {
            of->calls += track->count;
        } else if (lane->kind != LANE_GPU_BUSY) {
            of->events += track->count;
        }
    }
    return all;
}

static bool is_busier(const struct activity *a, const struct activity *b) {
    return a->calls != b->calls ? a->calls > b->calls : a->events > b->events;
}

static void add_claimant(struct claimants *group, const struct activity *all, uint32_t process) {
    const struct activity *of = &all[process];
    if (!group->busiest || is_busier(of, &all[group->busiest]))
        group->busiest = process;
    group->most_gpu_operations = max_i64(group->most_gpu_operations, of->gpu_operations);
    group->most_gpu_ns = of->gpu_ns > group->most_gpu_ns ? of->gpu_ns : group->most_gpu_ns;
}

static bool stands_for_rank(const struct claimants *group, const struct activity *all,
                            uint32_t process) {
    const struct activity *of = &all[process];
    if (!group->most_gpu_operations)
        return process == group->busiest;
    return of->gpu_operations * PEER_COUNT_FRACTION >= group->most_gpu_operations ||
           (of->gpu_ns > 0 && of->gpu_ns * PEER_TIME_FRACTION >= group->most_gpu_ns);
}

static void find_ranks(struct identity *identity, const struct trace *trace) {
    uint32_t count = identity->process_count;
    struct activity *activities = measure_processes(trace);
    struct claimants *groups = xcalloc((size_t)count + 1, sizeof *groups);
    uint32_t *group_of = xcalloc((size_t)count + 1, sizeof *group_of);
    struct map first_with_rank = {0};
    for (uint32_t id = 1; id <= count; id++) {
        int64_t *first = map_put(&first_with_rank, trace_process(trace, id)->rank);
        *first = *first ? *first : id;
        group_of[id] = (uint32_t)*first;
        add_claimant(&groups[group_of[id]], activities, id);
    }
    for (uint32_t id = 1; id <= count; id++) {
        identity->processes[id].is_rank = trace_process(trace, id)->rank != UNKNOWN &&
                                          stands_for_rank(&groups[group_of[id]], activities, id);
        groups[group_of[id]].rank_count += identity->processes[id].is_rank;
    }
    for (uint32_t id = 1; id <= count; id++) {
        bool is_own = identity->processes[id].is_rank && groups[group_of[id]].rank_count == 1;
        identity->processes[id].rank = is_own ? trace_process(trace, id)->rank : UNKNOWN;
    }
    map_free(&first_with_rank);
    free(group_of);
    free(groups);
    free(activities);
}

static void find_users(struct identity *identity, const struct trace *trace) {
    for (uint32_t id = 1; id <= trace_counts(trace)->lanes; id++) {
        const struct lane *lane = trace_lane(trace, id);
        uint32_t *user = &identity->users[lane->device];
        bool is_better = lane->kind == LANE_STREAM && identity->processes[lane->process].is_rank &&
                         !identity->processes[*user].is_rank;
        if (!*user || is_better)
            *user = lane->process;
    }
}

/* What may tell one process or GPU from another of the same label, or NULL. The caller frees it. */
typedef char *detail_fn(const struct identity *identity, const struct trace *trace, uint32_t id);

static char *short_host(const char *host) {
    if (!host)
        return NULL;
    bool is_address = !host[strspn(host, "0123456789.")];
    return xstrndup(host, is_address ? strlen(host) : strcspn(host, "."));
}

static char *host_of_process(const struct identity *identity, const struct trace *trace,
                             uint32_t id) {
    (void)identity;
    return short_host(trace_process(trace, id)->host);
}

static char *rank_of_process(const struct identity *identity, const struct trace *trace,
                             uint32_t id) {
    (void)identity;
    int64_t rank = trace_process(trace, id)->rank;
    return rank == UNKNOWN ? NULL : xasprintf("rank %" PRId64, rank);
}

static char *rank_of_gpu(const struct identity *identity, const struct trace *trace, uint32_t id) {
    uint32_t user = identity->users[id];
    return user ? rank_of_process(identity, trace, user) : NULL;
}

static char *host_of_gpu(const struct identity *identity, const struct trace *trace, uint32_t id) {
    const char *host = trace_device(trace, id)->host;
    uint32_t user = identity->users[id];
    return short_host(host || !user ? host : trace_process(trace, user)->host);
}

static char *user_of_gpu(const struct identity *identity, const struct trace *trace, uint32_t id) {
    uint32_t user = identity->users[id];
    if (!user)
        return NULL;
    int64_t pid = trace_process(trace, user)->pid;
    return pid == UNKNOWN ? xstrdup(identity->process_labels[user])
                          : xasprintf("pid %" PRId64, pid);
}

static char *place_in_file(const struct identity *identity, const struct trace *trace,
                           uint32_t id) {
    (void)identity, (void)trace;
    return xasprintf("#%" PRIu32, id);
}

/* Which of labels[1..count] equal another. The caller frees it. */
static bool *find_equal(char *const *labels, uint32_t count) {
    bool *is_shared = xcalloc((size_t)count + 1, sizeof *is_shared);
    uint32_t *first_with = xcalloc((size_t)count + 1, sizeof *first_with);
    struct interner texts = {0};
    for (uint32_t id = 1; id <= count; id++) {
        uint32_t *first = &first_with[intern_text(&texts, labels[id])];
        if (*first)
            is_shared[id] = is_shared[*first] = true;
        *first = id;
    }
    interner_free(&texts);
    free(first_with);
    return is_shared;
}

/* Adds the detail to the shared labels, if that tells them all apart. */
static bool try_detail(const struct identity *identity, const struct trace *trace, char **labels,
                       uint32_t count, const bool *is_shared, detail_fn *detail_of) {
    struct interner longer = {0};
    bool is_distinct = true;
    for (uint32_t id = 1; is_distinct && id <= count; id++) {
        if (!is_shared[id])
            continue;
        char *detail = detail_of(identity, trace, id);
        char *label = detail ? xasprintf("%s (%s)", labels[id], detail) : NULL;
        is_distinct = false;
        if (label)
            intern(&longer, label, strlen(label), &is_distinct);
        free(label);
        free(detail);
    }
    for (uint32_t id = 1, next = 1; is_distinct && id <= count; id++) {
        if (!is_shared[id])
            continue;
        free(labels[id]);
        labels[id] = xstrdup(interner_key(&longer, next++));
    }
    interner_free(&longer);
    return is_distinct;
}

/* Takes the first of `details`, which end in NULL, that serves. */
static void tell_apart(const struct identity *identity, const struct trace *trace, char **labels,
                       uint32_t count, detail_fn *const *details) {
    bool *is_shared = find_equal(labels, count);
    while (*details && !try_detail(identity, trace, labels, count, is_shared, *details))
        details++;
    if (!*details)
        try_detail(identity, trace, labels, count, is_shared, place_in_file);
    free(is_shared);
}

static char *plain_process_label(const struct process *process, int64_t rank) {
    if (rank != UNKNOWN)
        return xasprintf("rank %" PRId64, rank);
    if (process->pid != UNKNOWN)
        return xasprintf("process %" PRId64, process->pid);
    return xstrdup(process->name && *process->name ? process->name : "process");
}

static void label_all(struct identity *identity, const struct trace *trace) {
    static detail_fn *const of_processes[] = {host_of_process, rank_of_process, NULL};
    static detail_fn *const of_gpus[] = {rank_of_gpu, host_of_gpu, user_of_gpu, NULL};
    for (uint32_t id = 1; id <= identity->process_count; id++)
        identity->process_labels[id] =
            plain_process_label(trace_process(trace, id), identity->processes[id].rank);
    tell_apart(identity, trace, identity->process_labels, identity->process_count, of_processes);
    for (uint32_t id = 1; id <= identity->device_count; id++) {
        int64_t ordinal = trace_device(trace, id)->ordinal;
        identity->gpu_labels[id] =
            ordinal == UNKNOWN ? xstrdup("GPU") : xasprintf("GPU %" PRId64, ordinal);
    }
    tell_apart(identity, trace, identity->gpu_labels, identity->device_count, of_gpus);
}

struct identity *identity_new(const struct trace *trace) {
    size_t processes = trace_counts(trace)->processes, devices = trace_counts(trace)->devices;
    struct identity *identity = xmalloc(sizeof *identity);
    *identity = (struct identity){.process_count = (uint32_t)processes,
                                  .device_count = (uint32_t)devices,
                                  .processes = xcalloc(processes + 1, sizeof *identity->processes),
                                  .users = xcalloc(devices + 1, sizeof *identity->users),
                                  .process_labels = (char **)xcalloc(processes + 1, sizeof(char *)),
                                  .gpu_labels = (char **)xcalloc(devices + 1, sizeof(char *))};
    find_ranks(identity, trace);
    find_users(identity, trace);
    label_all(identity, trace);
    return identity;
}

void identity_free(struct identity *identity) {
    if (!identity)
        return;
    for (uint32_t id = 1; id <= identity->process_count; id++)
        free(identity->process_labels[id]);
    for (uint32_t id = 1; id <= identity->device_count; id++)
        free(identity->gpu_labels[id]);
    free((void *)identity->process_labels);
    free((void *)identity->gpu_labels);
    free(identity->users);
    free(identity->processes);
    free(identity);
}

bool process_is_rank(const struct trace *trace, uint32_t process) {
    return trace->identity->processes[process].is_rank;
}

int64_t process_rank(const struct trace *trace, uint32_t process) {
    return trace->identity->processes[process].rank;
}

char *process_label(const struct trace *trace, uint32_t process) {
    return xstrdup(trace->identity->process_labels[process]);
}

char *gpu_label(const struct trace *trace, uint32_t device) {
    return xstrdup(trace->identity->gpu_labels[device]);
}

int64_t job_size(const struct trace *trace) {
    int64_t size = UNKNOWN;
    for (uint32_t id = 1; id <= trace_counts(trace)->notes; id++)
        if (trace_note(trace, id)->code == NOTE_JOB_SIZE)
            size = max_i64(size, trace_note(trace, id)->lack.count);
    return size;
}
