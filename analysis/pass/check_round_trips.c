#include "analysis/pass/check_round_trips.h"

#include "analysis/pass/advice.h"
#include "analysis/pass/draft.h"
#include "trace/read/identity.h"

enum {
    FEWEST_STEPS = 3,
    USUAL_PERCENT = 80,
};

/* The copies of one size between one process and one GPU. */
struct shuttle {
    int64_t bytes;
    uint32_t process;
    struct symptom reads, uploads;
    bool is_on_host;     /* the last copy was a read */
    int64_t read_end_ns; /* of that one */
    int64_t turns;       /* uploads that follow a read */
    int64_t returns;     /* of those, the ones that may bring its data back */
};

struct shuttles {
    ARRAY(struct shuttle) list;
    struct interner ids;
    int64_t *mpi_reach_ns; /* by process: the latest end of an MPI call; UNKNOWN before any */
};

static bool has_large_copy(struct pass *pass, enum copy_kind kind) {
    array_for_each (row, &pass->profile->rows)
        if (row->kind == EVENT_MEMCPY && trace_type(pass->trace, row->type)->copy_kind == kind &&
            row->bytes.max >= SMALL_COPY_BYTES)
            return true;
    return false;
}

/* Copies to and from the host, and MPI calls. The caller frees it. */
static bool *types_to_scan(struct trace *trace) {
    bool *types = xcalloc((size_t)trace_counts(trace)->types + 1, sizeof *types);
    for (uint32_t id = 1; id <= trace_counts(trace)->types; id++) {
        const struct event_type *type = trace_type_outline(trace, id);
        types[id] = type->kind == EVENT_RANGE ? type_is_communication(type)
                                              : type->copy_kind == COPY_HOST_TO_DEVICE ||
                                                    type->copy_kind == COPY_DEVICE_TO_HOST;
    }
    return types;
}

static struct shuttle *shuttle_of(struct shuttles *all, const struct lane *lane, int64_t bytes) {
    const int64_t identity[] = {lane->process, lane->device, bytes};
    bool added = false;
    uint32_t index = intern(&all->ids, identity, sizeof identity, &added) - 1;
    if (added)
        array_push(&all->list, (struct shuttle){bytes, lane->process});
    return &all->list.items[index];
}

/* Not if it was asked for before the read had ended, as in a pipeline of inputs and results; nor if
 * MPI has run since, as for a halo. */
static bool may_return(struct trace *trace, const struct shuttles *all,
                       const struct shuttle *shuttle, const struct event *upload) {
    struct event call;
    int64_t asked_ns = trace_event(trace, upload->link, &call) ? call.start_ns : upload->start_ns;
    int64_t mpi_ns = all->mpi_reach_ns[shuttle->process];
    return asked_ns >= shuttle->read_end_ns && (mpi_ns == UNKNOWN || mpi_ns < shuttle->read_end_ns);
}

static void take_copy(struct trace *trace, struct shuttles *all, const struct event *copy) {
    struct shuttle *shuttle = shuttle_of(all, trace_lane_of(trace, copy), copy->value);
    bool is_read = trace_type(trace, copy->type)->copy_kind == COPY_DEVICE_TO_HOST;
    symptom_add(is_read ? &shuttle->reads : &shuttle->uploads, 1, event_duration(copy),
                evidence_of(copy));
    if (is_read) {
        shuttle->read_end_ns = copy->end_ns;
    } else if (shuttle->is_on_host) {
        shuttle->turns++;
        shuttle->returns += may_return(trace, all, shuttle, copy);
    }
    shuttle->is_on_host = is_read;
}

static struct shuttles find_shuttles(struct pass *pass) {
    size_t processes = (size_t)trace_counts(pass->trace)->processes + 1;
    struct shuttles all = {.mpi_reach_ns = xcalloc(processes, sizeof(int64_t))};
    for (size_t process = 0; process < processes; process++)
        all.mpi_reach_ns[process] = UNKNOWN;
    bool *types = types_to_scan(pass->trace);
    struct scan_filter filter = scope_scan(
        &pass->request.scope, LANE_BIT(LANE_STREAM) | LANE_BIT(LANE_SPANS) | LANE_BIT(LANE_RANGES));
    filter.types = types;
    struct scan *scan = scan_open(pass->trace, &filter, SCAN_BY_TIME);
    for (const struct event *next; (next = scan_next(scan));) {
        const struct event event = *next;
        const struct lane *lane = trace_lane_of(pass->trace, &event);
        if (lane->kind != LANE_STREAM)
            all.mpi_reach_ns[lane->process] =
                max_i64(all.mpi_reach_ns[lane->process], event.end_ns);
        else if (event.value >= SMALL_COPY_BYTES && event.start_ns >= filter.from_ns)
            take_copy(pass->trace, &all, &event);
    }
    scan_close(scan);
    free(types);
    return all;
}

/* A rank whose MPI calls were not recorded may well send the data on. */
static bool may_send_unseen(struct pass *pass, const struct shuttles *all, uint32_t process) {
    bool is_rank =
        process && pass->profile->job_size != 1 && process_rank(pass->trace, process) != UNKNOWN;
    return (is_rank || pass->profile->ranks.count) && all->mpi_reach_ns[process] == UNKNOWN;
}

/* The return of the last step's data may lie beyond the steps. */
static bool goes_to_and_fro(const struct shuttle *shuttle, int64_t steps) {
    return percent_of(shuttle->returns, max_i64(steps - 1, shuttle->turns)) >= USUAL_PERCENT;
}

static int64_t time_of(const struct symptom *copies, int64_t count) {
    return round_ns((double)copies->ns / (double)copies->count * (double)count);
}

struct round_trips {
    struct symptom symptom; /* it counts pairs of copies */
    int64_t bytes;          /* of the evidence */
    bool has_other_sizes;
};

/* Only copies that have a partner in the other direction count. */
static void add_shuttle(struct round_trips *trips, const struct shuttle *shuttle) {
    int64_t pairs = min_i64(shuttle->reads.count, shuttle->uploads.count);
    int64_t ns = time_of(&shuttle->reads, pairs);
    sum_add(&ns, time_of(&shuttle->uploads, pairs));
    trips->has_other_sizes |= trips->bytes && trips->bytes != shuttle->bytes;
    if (ns > trips->symptom.worst_ns)
        trips->bytes = shuttle->bytes;
    symptom_add(&trips->symptom, pairs, ns, shuttle->reads.evidence);
}

static void report(struct pass *pass, const struct round_trips *trips) {
    const struct symptom *symptom = &trips->symptom;
    draft_report(
        pass,
        &(struct draft){"round-trip-copies", "Copies to and fro",
                        advice_on(pass, TOPIC_ROUND_TRIPS, symptom->evidence,
                                  "If it is the same data, keep it on the GPU, and move the host's "
                                  "work on it into a kernel."),
                        draft_per_gpu(pass, *symptom), 1},
        xasprintf("Copies of %s%s go to the host and to the GPU in turn, for %s: %s%s. That may "
                  "be the same data.",
                  units_bytes(trips->bytes).text, trips->has_other_sizes ? " and other sizes" : "",
                  draft_cost(pass, symptom->ns).text,
                  draft_count(pass, symptom->count, "pair", "pairs"), draft_over_all(pass)));
}

void check_round_trips(struct pass *pass) {
    int64_t steps = pass->profile->step_count;
    if (steps < FEWEST_STEPS || !has_large_copy(pass, COPY_DEVICE_TO_HOST) ||
        !has_large_copy(pass, COPY_HOST_TO_DEVICE))
        return;
    struct shuttles all = find_shuttles(pass);
    struct round_trips trips = {0};
    array_for_each (shuttle, &all.list)
        if (goes_to_and_fro(shuttle, steps) && !may_send_unseen(pass, &all, shuttle->process))
            add_shuttle(&trips, shuttle);
    if (trips.symptom.ns)
        report(pass, &trips);
    array_free(&all.list);
    interner_free(&all.ids);
    free(all.mpi_reach_ns);
}
