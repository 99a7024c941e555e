#include "analysis/comm/calls.h"

#include "analysis/comm/facts.h"
#include "base/map.h"
#include "trace/read/identity.h"

struct reader {
    struct comm *comm;
    struct channels *channels;
    struct fact_reader *facts;
    struct extent window;
    int64_t least_members; /* of a collective whose group is not known: the whole job */
    uint32_t party;
    struct interner form_keys; /* of the party */
    size_t first_form;
    /* By correlation: the last call that posted a request. Until the request is completed, `done`
     * leads to the one before. */
    struct map posted;
};

static uint32_t form_of(struct reader *reader, const struct event *event, const struct facts *facts,
                        bool is_part) {
    const struct message *message = &facts->message;
    bool has_root = message->root != UNKNOWN && message->group_rank != UNKNOWN;
    bool is_root = has_root && message->root == message->group_rank;
    const uint32_t key[] = {event->track, event->type, facts->name, facts->group,
                            facts->operation.flow << 3 | is_part << 2 | has_root << 1 | is_root};
    bool is_new = false;
    size_t index = reader->first_form + intern(&reader->form_keys, key, sizeof key, &is_new) - 1;
    if (is_new)
        array_push(&reader->comm->forms,
                   (struct call_form){
                       reader->party, event->track, event->type, facts->name, facts->group,
                       message->group_size > 0 ? message->group_size : UNKNOWN, facts->operation,
                       trace_type(reader->comm->trace, event->type)->kind == EVENT_KERNEL, is_root,
                       is_part});
    return (uint32_t)index;
}

/* Returns its number, or 0 if it is outside the window. `whole` is the call that it is a part of,
 * or 0. */
static uint32_t add_call(struct reader *reader, const struct event *event,
                         const struct facts *facts, uint32_t whole) {
    struct comm *comm = reader->comm;
    if (event->end_ns < reader->window.first_ns || event->start_ns > reader->window.last_ns)
        return 0;
    uint32_t id = (uint32_t)comm->calls.count;
    struct call call = {event->start_ns, event->end_ns, facts->message.bytes, UNKNOWN, UNKNOWN};
    call.form = form_of(reader, event, facts, whole != 0);
    call.done = whole ? whole : id;
    if (facts->operation.is_posted && event->correlation == UNKNOWN) {
        call.done = 0;
    } else if (facts->operation.is_posted) {
        int64_t *last = map_put(&reader->posted, event->correlation);
        call.done = (uint32_t)*last;
        *last = id;
    }
    array_push(&comm->calls, call);
    extent_add(&comm->extent, event->start_ns, event->end_ns);
    return id;
}

static void complete(struct comm *comm, uint32_t last_posted, uint32_t done) {
    while (last_posted) {
        struct call *posted = &comm->calls.items[last_posted];
        last_posted = posted->done;
        posted->done = done;
    }
}

static void add_completion(struct reader *reader, const struct event *event, uint32_t call) {
    const int64_t *last = map_find(&reader->posted, event->correlation);
    if (!last)
        return;
    complete(reader->comm, (uint32_t)*last, call);
    map_remove(&reader->posted, event->correlation);
}

static bool describe_message(struct reader *reader, const struct facts *facts,
                             struct channel_end *end) {
    const struct message *message = &facts->message;
    end->receives = facts->operation.flow == FLOW_RECEIVE;
    int64_t peer = end->receives ? message->from : message->to;
    /* MPI_PROC_NULL, a poll that failed, or a wildcard of which the source does not say more. */
    if (peer == UNKNOWN || (end->is_mpi && message->tag == UNKNOWN)) {
        reader->comm->parties.items[reader->party].has_unresolved |=
            end->receives && message->bytes != 0 && !facts->operation.is_poll;
        return false;
    }
    end->members = 2;
    end->key = (struct channel_key){CHANNEL_MESSAGES, facts->group,
                                    end->receives ? peer : message->group_rank,
                                    end->receives ? message->group_rank : peer, message->tag};
    return true;
}

static void add_end(struct reader *reader, const struct facts *facts, bool is_kernel,
                    uint32_t call) {
    struct comm *comm = reader->comm;
    const struct message *message = &facts->message;
    bool is_collective = flow_is_collective(facts->operation.flow);
    struct channel_end end = {{CHANNEL_COLLECTIVES, facts->group},
                              message->group_size,
                              reader->party,
                              .is_mpi = !is_kernel,
                              .number = message->number,
                              .call = call};
    bool has_facts =
        facts->group && (is_collective ? message->group_size > 0 : message->group_rank != UNKNOWN);
    if (has_facts && !is_collective && !describe_message(reader, facts, &end))
        return;
    if (!has_facts && is_kernel && is_collective) {
        end.key = (struct channel_key){CHANNEL_BY_NAME, facts->name, facts->group};
        end.members = max_i64((int64_t)comm->parties.count, reader->least_members);
    } else if (!has_facts) {
        comm->matching.unmatched[UNMATCHED_NO_FACTS] += call && !facts->operation.is_poll;
        return;
    }
    channels_add(reader->channels, &end);
}

/* The call itself is the send. */
static void add_exchange(struct reader *reader, const struct event *event, struct facts facts) {
    facts.operation.flow = FLOW_SEND;
    uint32_t whole = add_call(reader, event, &facts, 0);
    add_end(reader, &facts, false, whole);
    facts.operation.flow = FLOW_RECEIVE;
    facts.message.tag = facts.message.receive_tag;
    facts.message.number = facts.message.receive_number;
    facts.message.bytes = facts.message.receive_bytes >= 0 ? facts.message.receive_bytes : UNKNOWN;
    add_end(reader, &facts, false, add_call(reader, event, &facts, whole));
}

static void take_mpi_call(struct reader *reader, const struct event *event,
                          const struct facts *facts) {
    enum flow flow = facts->operation.flow;
    reader->comm->parties.items[reader->party].saw_init |= flow == FLOW_INIT;
    if (flow == FLOW_NONE || flow == FLOW_INIT)
        return;
    if (flow == FLOW_EXCHANGE) {
        add_exchange(reader, event, *facts);
        return;
    }
    uint32_t call = add_call(reader, event, facts, 0);
    if (flow >= FLOW_SEND)
        add_end(reader, facts, false, call);
    else if (flow == FLOW_COMPLETE && event->correlation != UNKNOWN)
        add_completion(reader, event, call);
}

/* A kernel with several operations has the bytes that it sends, or else those that it receives. */
static struct facts facts_of_fused(struct comm *comm, const struct facts_list *list) {
    struct facts whole = list->items[0];
    int64_t bytes[2] = {0, 0};
    array_for_each (facts, list) {
        sum_add(&bytes[facts->operation.flow == FLOW_RECEIVE], facts->message.bytes);
        if (facts->name != list->items[0].name || facts->group != list->items[0].group) {
            bool exchanges = !flow_is_collective(facts->operation.flow);
            whole.name = intern_text(&comm->texts, exchanges ? "ncclSend+Recv" : "ncclGroup");
            whole.operation.volume = VOLUME_PLAIN;
        }
    }
    whole.operation.flow = FLOW_COMPLETE;
    if (whole.message.bytes != UNKNOWN)
        whole.message.bytes = bytes[0] ? bytes[0] : bytes[1];
    return whole;
}

static void take_kernel(struct reader *reader, const struct event *event,
                        const struct facts_list *list) {
    uint32_t whole = 0;
    if (list->count > 1) {
        struct facts fused = facts_of_fused(reader->comm, list);
        whole = add_call(reader, event, &fused, 0);
    }
    array_for_each (facts, list) {
        uint32_t call = add_call(reader, event, facts, whole);
        if (facts->operation.flow >= FLOW_SEND)
            add_end(reader, facts, true, call);
    }
}

static bool is_the_party_s(const struct comm *comm, uint32_t index, const struct lane *lane) {
    const struct party *party = &comm->parties.items[index];
    if (!party->device)
        return true;
    return lane->kind == LANE_STREAM ? lane->device == party->device
                                     : index == 0 || party[-1].process != party->process;
}

static void begin_party(struct reader *reader, uint32_t index) {
    reader->party = index;
    reader->first_form = reader->comm->forms.count;
    reader->comm->parties.items[index].first_call = (uint32_t)reader->comm->calls.count;
}

static void end_party(struct reader *reader) {
    struct party *party = &reader->comm->parties.items[reader->party];
    party->call_count = (uint32_t)reader->comm->calls.count - party->first_call;
    for (size_t i = 0; i < reader->posted.capacity; i++)
        if (reader->posted.slots[i].used)
            complete(reader->comm, (uint32_t)reader->posted.slots[i].value, 0);
    map_free(&reader->posted);
    interner_free(&reader->form_keys);
}

static bool read_party(struct reader *reader, const struct comm_types *types,
                       const struct progress *progress, struct error *error) {
    struct comm *comm = reader->comm;
    struct scan_filter filter = scan_everything();
    filter.lane_kinds = CALL_LANES;
    filter.process = comm->parties.items[reader->party].process;
    filter.types = types->calls;
    fact_reader_begin(reader->facts, filter.process);
    struct scan *scan = scan_open(comm->trace, &filter, SCAN_BY_TIME);
    bool ok = true;
    int64_t count = 0;
    for (const struct event *next; ok && (next = scan_next(scan));) {
        const struct event event = *next;
        const struct lane *lane = trace_lane_of(comm->trace, &event);
        if (!is_the_party_s(comm, reader->party, lane))
            continue;
        const struct facts_list *facts = facts_of(reader->facts, &event);
        if (lane->kind == LANE_STREAM)
            take_kernel(reader, &event, facts);
        else
            take_mpi_call(reader, &event, facts->items);
        if (count++ % 8192 == 0)
            ok = progress_step(progress, "Matching ranks", reader->party,
                               (int64_t)comm->parties.count, error);
    }
    scan_close(scan);
    return ok;
}

bool calls_read(struct comm *comm, const struct comm_types *types, struct channels *channels,
                struct extent window, const struct progress *progress, struct error *error) {
    struct reader reader = {comm, channels, fact_reader_new(comm, types->nccl), window,
                            max_i64(job_size(comm->trace), 2)};
    bool ok = true;
    for (uint32_t index = 0; ok && index < comm->parties.count; index++) {
        begin_party(&reader, index);
        ok = read_party(&reader, types, progress, error);
        end_party(&reader);
    }
    fact_reader_free(reader.facts);
    return ok;
}

/* MPI's own threads wait all the time, so only the thread with the most CUDA calls counts. */
static uint32_t main_thread(const struct trace *trace, uint32_t process) {
    const struct lane *best = NULL;
    array_for_each (id, trace_lanes_of(trace, process)) {
        const struct lane *lane = trace_lane(trace, *id);
        if (lane->kind == LANE_API && (!best || lane->event_count > best->event_count))
            best = lane;
    }
    return best ? best->thread : 0;
}

void calls_read_samples(struct comm *comm, const struct comm_types *types, struct extent window) {
    struct reader reader = {comm, .window = window};
    const struct facts facts = {intern_text(&comm->texts, "MPI"), .message = message_unknown()};
    for (uint32_t index = 0; index < comm->parties.count; index++) {
        begin_party(&reader, index);
        struct scan_filter filter = scan_everything();
        filter.lane_kinds = LANE_BIT(LANE_SAMPLES);
        filter.thread = main_thread(comm->trace, comm->parties.items[index].process);
        filter.types = types->samples;
        struct scan *scan = scan_open(comm->trace, &filter, SCAN_BY_TIME);
        for (const struct event *next; filter.thread && (next = scan_next(scan));) {
            struct event sample = *next;
            sample.end_ns =
                min_i64(sample.start_ns + clamp_i64(sample.value, 0, SUM_LIMIT), SUM_LIMIT);
            if (add_call(&reader, &sample, &facts, 0))
                array_last(&comm->calls)->wait_ns = event_duration(&sample);
        }
        scan_close(scan);
        end_party(&reader);
    }
}
