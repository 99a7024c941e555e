#include "analysis/comm/comm.h"

#include "analysis/comm/calls.h"
#include "analysis/comm/clocks.h"
#include "analysis/comm/waits.h"

enum {
    MOST_CALLS = 12000000,   /* about 700 MB */
    DOUBTFUL_ONE_IN = 10,    /* with more of its meetings impossible, a channel is out of step */
    FEWEST_MPI_SAMPLES = 10, /* of all ranks: fewer tell nothing */
};

static size_t count_impossible(const struct comm *comm, const struct meeting *first,
                               const struct meeting *end) {
    size_t count = 0;
    for (; first < end; first++)
        count += !meeting_is_possible(comm, first);
    return count;
}

static bool is_doubtful(size_t impossible, size_t count) {
    return impossible > count / DOUBTFUL_ONE_IN;
}

/* Kernels that were paired by their names alone are no reason to doubt a host's clock. */
static bool hosts_contradict(const struct comm *comm, const struct channels *channels,
                             const struct meeting_list *meetings) {
    size_t count = 0, impossible = 0;
    array_for_each (meeting, meetings)
        if (!channels_is_by_name(channels, meeting->channel)) {
            count++;
            impossible += !meeting_is_possible(comm, meeting);
        }
    return is_doubtful(impossible, count);
}

static void drop_impossible(struct comm *comm, struct channels *channels,
                            const struct meeting_list *meetings) {
    const struct meeting *end = meetings->items;
    for (const struct meeting *first = end; meetings->count && first <= array_last(meetings);
         first = end) {
        while (end <= array_last(meetings) && end->channel == first->channel)
            end++;
        size_t impossible = count_impossible(comm, first, end);
        for (const struct meeting *meeting = first; impossible && meeting < end; meeting++)
            if (is_doubtful(impossible, (size_t)(end - first)) ||
                !meeting_is_possible(comm, meeting))
                channels_dissolve(channels, meeting);
    }
}

static void match(struct comm *comm, struct channels *channels) {
    struct meeting_list meetings = channels_match(channels);
    clocks_fit(comm, &meetings, false);
    if (comm->hosts < comm->parties.count && hosts_contradict(comm, channels, &meetings)) {
        clocks_fit(comm, &meetings, true);
        if (hosts_contradict(comm, channels, &meetings))
            clocks_fit(comm, &meetings, false);
    }
    drop_impossible(comm, channels, &meetings);
    if (comm->matching.matched == 0)
        clocks_fit(comm, &(struct meeting_list){0}, false);
    waits_find(comm, &meetings);
    array_free(&meetings);
}

static int64_t count_events(struct trace *trace, const bool *types, struct extent window) {
    struct scan_filter filter = scan_everything();
    filter.types = types;
    filter.from_ns = window.first_ns;
    filter.to_ns = window.last_ns;
    return scan_count(trace, &filter, NULL);
}

static bool fill(struct comm *comm, const struct comm_types *types, struct extent window,
                 const struct progress *progress, struct error *error) {
    const bool *read_types = types->calls ? types->calls : types->samples;
    if (!read_types || trace_run(comm->trace)->has_no_timeline)
        return true;
    int64_t count = count_events(comm->trace, read_types, window);
    comm->is_too_large = count > MOST_CALLS;
    comm->is_sampled = !types->calls;
    if (comm->is_too_large || (comm->is_sampled && count < FEWEST_MPI_SAMPLES))
        return true;
    parties_find(comm, types);
    if (comm->is_sampled) {
        calls_read_samples(comm, types, window);
        return true;
    }
    struct channels *channels = channels_new(comm);
    bool ok = calls_read(comm, types, channels, window, progress, error);
    if (ok)
        match(comm, channels);
    channels_free(channels);
    return ok;
}

struct comm *comm_new(struct trace *trace, int64_t from_ns, int64_t to_ns,
                      const struct progress *progress, struct error *error) {
    struct comm *comm = xmalloc(sizeof *comm);
    *comm = (struct comm){trace, .extent = {UNKNOWN, UNKNOWN}};
    array_extend(&comm->calls, 1);
    struct comm_types types = comm_types_find(comm);
    bool ok = fill(comm, &types, (struct extent){from_ns, to_ns}, progress, error);
    comm_types_free(&types);
    if (ok)
        return comm;
    comm_free(comm);
    return NULL;
}

void comm_free(struct comm *comm) {
    if (!comm)
        return;
    array_free(&comm->parties);
    array_free(&comm->forms);
    array_free(&comm->calls);
    interner_free(&comm->texts);
    free(comm->compute_types);
    free(comm->offsets.ns);
    free(comm);
}

static uint32_t find_in_party(const struct comm *comm, const struct party *party,
                              const struct event *event) {
    uint32_t low = party->first_call, end = low + party->call_count;
    for (uint32_t high = end; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (comm->calls.items[middle].start_ns < event->start_ns)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < end && comm->calls.items[low].start_ns == event->start_ns; low++) {
        const struct call *call = &comm->calls.items[low];
        if (call->end_ns == event->end_ns && call_form(comm, call)->track == event->track)
            return low;
    }
    return 0;
}

uint32_t comm_call_of(const struct comm *comm, const struct event *event) {
    uint32_t process = trace_lane_of(comm->trace, event)->process, found = 0;
    array_for_each (party, &comm->parties)
        if (party->process == process && !found && !comm->is_sampled)
            found = find_in_party(comm, party, event);
    return found;
}

bool comm_event_of(const struct comm *comm, const struct call *call, struct event *event) {
    uint32_t track = call_form(comm, call)->track;
    for (int64_t id = trace_seek(comm->trace, track, call->start_ns);
         trace_event(comm->trace, id, event) && event->track == track &&
         event->start_ns <= call->start_ns;
         id++)
        if (event->start_ns == call->start_ns && event->type == call_form(comm, call)->type)
            return true;
    return false;
}
