#include "analysis/comm/channels.h"

#include "trace/message.h"

enum {
    MOST_CHANNELS = 1 << 20, /* a program may give each message a tag of its own */
};

/* The ends of one party in a channel. Until they are matched, `peer` leads from each to the next.
 */
struct side {
    uint32_t party, next_side;
    uint32_t head, tail;
    uint32_t count, next_number;
    bool is_mpi, receives;
    bool has_number; /* the file says where its count stands */
    bool is_lost;    /* its count is not known any more */
};

struct channel {
    uint32_t first_side, last_side, side_count;
    uint32_t members;
    bool is_by_name;
};

struct channels {
    struct comm *comm;
    struct interner keys;
    ARRAY(struct channel) list; /* by the key's id */
    ARRAY(struct side) sides;   /* the first is unused */
    ARRAY(uint32_t) numbers;    /* beside the calls */
    ARRAY(struct side *) open;  /* of the channel that is being matched */
    struct meeting_list meetings;
};

struct channels *channels_new(struct comm *comm) {
    struct channels *channels = xcalloc(1, sizeof *channels);
    channels->comm = comm;
    array_extend(&channels->sides, 1);
    return channels;
}

void channels_free(struct channels *channels) {
    interner_free(&channels->keys);
    array_free(&channels->list);
    array_free(&channels->sides);
    array_free(&channels->numbers);
    array_free(&channels->open);
    free(channels);
}

/* A party that sends to itself has the channel's last two sides. */
static struct side *side_of(struct channels *channels, struct channel *channel,
                            const struct channel_end *end) {
    const uint32_t known[] = {channel->last_side, channel->first_side};
    for (size_t i = 0; i < COUNT_OF(known) && known[i]; i++) {
        struct side *side = &channels->sides.items[known[i]];
        if (side->party == end->party && side->receives == end->receives)
            return side;
    }
    uint32_t id = (uint32_t)channels->sides.count;
    array_push(&channels->sides,
               (struct side){end->party, .is_mpi = end->is_mpi, .receives = end->receives});
    if (channel->side_count++)
        channels->sides.items[channel->last_side].next_side = id;
    else
        channel->first_side = id;
    channel->last_side = id;
    return array_last(&channels->sides);
}

static void append(struct channels *channels, struct side *side, uint32_t call, uint32_t number) {
    array_extend(&channels->numbers, (size_t)call + 1);
    channels->numbers.items[call] = number;
    *(side->tail ? &channels->comm->calls.items[side->tail].peer : &side->head) = call;
    side->tail = call;
}

void channels_add(struct channels *channels, const struct channel_end *end) {
    int64_t *unmatched = channels->comm->matching.unmatched;
    uint32_t id = interner_count(&channels->keys) < MOST_CHANNELS
                      ? intern(&channels->keys, &end->key, sizeof end->key, NULL)
                      : interner_find(&channels->keys, &end->key, sizeof end->key);
    if (!id) {
        unmatched[UNMATCHED_COUNTS] += end->call != 0;
        return;
    }
    array_extend(&channels->list, (size_t)id + 1);
    struct channel *channel = &channels->list.items[id];
    channel->members = (uint32_t)clamp_i64(end->members, channel->members, UINT32_MAX);
    channel->is_by_name = end->key.kind == CHANNEL_BY_NAME;
    struct side *side = side_of(channels, channel, end);
    if (end->number != UNKNOWN) {
        side->is_lost |= end->number < side->next_number || end->number >= UINT32_MAX;
        side->next_number = (uint32_t)end->number;
        side->has_number = true;
    }
    side->count++;
    if (end->call && side->is_lost)
        unmatched[UNMATCHED_COUNTS]++;
    else if (end->call)
        append(channels, side, end->call, side->next_number);
    side->next_number++;
}

/* Whether its first end's number is known, and no end was left out. */
static bool is_anchored(const struct channels *channels, const struct side *side) {
    const struct party *party = &channels->comm->parties.items[side->party];
    if (side->receives && party->has_unresolved)
        return false;
    return side->has_number || (side->is_mpi && party->saw_init);
}

static bool counts_agree(const struct channels *channels) {
    bool all_anchored = true, all_equal = true;
    array_for_each (side, &channels->open) {
        all_anchored = all_anchored && is_anchored(channels, *side);
        all_equal = all_equal && (*side)->count == channels->open.items[0]->count;
    }
    return all_anchored || all_equal;
}

static uint32_t take_head(struct channels *channels, struct side *side) {
    uint32_t taken = side->head;
    struct call *call = &channels->comm->calls.items[taken];
    side->head = call->peer;
    call->peer = 0;
    return taken;
}

static void give_up_head(struct channels *channels, struct side *side, enum unmatched why) {
    take_head(channels, side);
    channels->comm->matching.unmatched[why]++;
}

/* Brings every side to its first number that all have. False if there is none. */
static bool align_heads(struct channels *channels) {
    uint32_t wanted = 0;
    for (size_t at = 0, agreeing = 0; agreeing < channels->open.count;
         at = (at + 1) % channels->open.count) {
        struct side *side = channels->open.items[at];
        while (side->head && channels->numbers.items[side->head] < wanted)
            give_up_head(channels, side, UNMATCHED_NO_PARTNER);
        if (!side->head)
            return false;
        uint32_t number = channels->numbers.items[side->head];
        agreeing = number == wanted ? agreeing + 1 : 1;
        wanted = number;
    }
    return true;
}

static void meet(struct channels *channels, uint32_t id) {
    struct comm *comm = channels->comm;
    uint32_t first = take_head(channels, channels->open.items[0]), last = first;
    for (size_t i = 1; i < channels->open.count; i++)
        last = comm->calls.items[last].peer = take_head(channels, channels->open.items[i]);
    comm->calls.items[last].peer = first;
    array_push(&channels->meetings, (struct meeting){first, id});
    comm->matching.matched += (int64_t)channels->open.count;
    comm->matching.by_name += channels->list.items[id].is_by_name ? channels->open.count : 0;
}

/* Puts a message's sender first. False unless every member is there, and once. */
static bool open_sides(struct channels *channels, const struct channel *channel) {
    channels->open.count = 0;
    size_t receivers = 0;
    for (uint32_t id = channel->first_side; id; id = channels->sides.items[id].next_side) {
        array_push(&channels->open, &channels->sides.items[id]);
        receivers += channels->sides.items[id].receives;
    }
    struct side **sides = channels->open.items;
    if (channels->open.count == 2 && sides[0]->receives) {
        struct side *receiver = sides[0];
        sides[0] = sides[1];
        sides[1] = receiver;
    }
    return channel->side_count == channel->members && receivers <= 1;
}

static void match_channel(struct channels *channels, uint32_t id) {
    const struct channel *channel = &channels->list.items[id];
    bool is_whole = open_sides(channels, channel);
    bool agrees = is_whole && counts_agree(channels);
    while (agrees && align_heads(channels))
        meet(channels, id);
    enum unmatched why = is_whole && !agrees ? UNMATCHED_COUNTS : UNMATCHED_NO_PARTNER;
    array_for_each (side, &channels->open)
        while ((*side)->head)
            give_up_head(channels, *side, why);
}

struct meeting_list channels_match(struct channels *channels) {
    for (uint32_t id = 1; id < channels->list.count; id++)
        match_channel(channels, id);
    array_free(&channels->numbers);
    return channels->meetings;
}

bool channels_is_by_name(const struct channels *channels, uint32_t channel) {
    return channels->list.items[channel].is_by_name;
}

void channels_dissolve(struct channels *channels, const struct meeting *meeting) {
    struct comm *comm = channels->comm;
    for (struct call *call = &comm->calls.items[meeting->first]; call->peer;) {
        struct call *next = &comm->calls.items[call->peer];
        call->peer = 0;
        call = next;
        comm->matching.matched--;
        comm->matching.by_name -= channels_is_by_name(channels, meeting->channel);
        comm->matching.unmatched[UNMATCHED_CONTRADICTED]++;
    }
}
