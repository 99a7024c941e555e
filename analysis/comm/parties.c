#include "analysis/comm/parties.h"

#include "analysis/names/classes.h"
#include "base/map.h"
#include "base/text.h"
#include "trace/message.h"
#include "trace/read/identity.h"

static void mark(const struct comm *comm, bool **types, uint32_t id) {
    if (!*types)
        *types = xcalloc((size_t)trace_counts(comm->trace)->types + 1, sizeof(bool));
    (*types)[id] = true;
}

/* A kernel may have very many types, which share one name. */
static bool communicates(struct map *known, const struct event_type *type) {
    if (type->kind != EVENT_KERNEL)
        return type_is_communication(type);
    int64_t *answer = map_put(known, (int64_t)(intptr_t)type->name);
    if (!*answer)
        *answer = type_is_communication(type) ? 1 : -1;
    return *answer > 0;
}

struct comm_types comm_types_find(struct comm *comm) {
    struct comm_types types = {0};
    struct map known = {0};
    for (uint32_t id = 1; id <= trace_counts(comm->trace)->types; id++) {
        const struct event_type *type = trace_type_outline(comm->trace, id);
        bool is_kernel = type->kind == EVENT_KERNEL || type->kind == EVENT_GRAPH;
        if (communicates(&known, type)) {
            mark(comm, type->kind == EVENT_SAMPLE ? &types.samples : &types.calls, id);
            if (is_kernel)
                mark(comm, &types.kernels, id);
        } else if (is_kernel) {
            mark(comm, &comm->compute_types, id);
        } else if (type->kind == EVENT_RANGE && text_equal(type->domain, NCCL_DOMAIN)) {
            mark(comm, &types.nccl, id);
        }
    }
    map_free(&known);
    return types;
}

void comm_types_free(struct comm_types *types) {
    free(types->calls);
    free(types->kernels);
    free(types->nccl);
    free(types->samples);
}

static bool lane_has(struct trace *trace, uint32_t lane, const bool *types) {
    struct scan_filter filter = scan_everything();
    filter.types = types;
    filter.lane = lane;
    struct scan *scan = scan_open(trace, &filter, SCAN_BY_TRACK);
    bool has_any = scan_next(scan) != NULL;
    scan_close(scan);
    return has_any;
}

/* A process, and a device on which it communicates or 0 for its MPI calls. */
struct place {
    int64_t rank;
    uint32_t process, device;
};

static int compare_places(const void *left, const void *right) {
    const struct place *a = left, *b = right;
    return a->rank != b->rank         ? compare_i64(a->rank, b->rank)
           : a->process != b->process ? compare_i64(a->process, b->process)
                                      : compare_i64(a->device, b->device);
}

/* Its MPI calls go to a process's first party. */
static void add_place(struct comm *comm, const struct place *place) {
    struct party *last = comm->parties.count ? array_last(&comm->parties) : NULL;
    if (last && last->process == place->process && (!last->device || last->device == place->device))
        last->device = place->device;
    else
        array_push(&comm->parties, (struct party){place->process, place->device});
}

static void settle_parties(struct comm *comm) {
    struct interner hosts = {0};
    for (size_t i = 0; i < comm->parties.count; i++) {
        struct party *party = &comm->parties.items[i];
        bool is_alone = (i == 0 || party[-1].process != party->process) &&
                        (i + 1 == comm->parties.count || party[1].process != party->process);
        party->device = is_alone ? 0 : party->device;
        const char *host = trace_process(comm->trace, party->process)->host;
        const uint32_t unnamed[] = {0, party->process};
        party->host =
            (host ? intern_text(&hosts, host) : intern(&hosts, unnamed, sizeof unnamed, NULL)) - 1;
    }
    comm->hosts = interner_count(&hosts);
    interner_free(&hosts);
}

void parties_find(struct comm *comm, const struct comm_types *types) {
    struct trace *trace = comm->trace;
    ARRAY(struct place) places = {0};
    for (uint32_t id = 1; id <= trace_counts(trace)->lanes; id++) {
        const struct lane *lane = trace_lane(trace, id);
        bool counts = comm->is_sampled
                          ? lane->kind == LANE_SAMPLES && process_is_rank(trace, lane->process)
                          : (LANE_BIT(lane->kind) & CALL_LANES) &&
                                (types->kernels || lane->kind != LANE_STREAM) &&
                                lane_has(trace, id, types->calls);
        if (counts)
            array_push(&places, (struct place){process_rank(trace, lane->process), lane->process,
                                               lane->kind == LANE_STREAM ? lane->device : 0});
    }
    array_sort(&places, compare_places);
    array_for_each (place, &places)
        add_place(comm, place);
    array_free(&places);
    settle_parties(comm);
}

char *party_label(const struct comm *comm, const struct party *party) {
    return party->device ? gpu_label(comm->trace, party->device)
                         : process_label(comm->trace, party->process);
}
