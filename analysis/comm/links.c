#include "analysis/comm/links.h"

#include "analysis/math/median.h"
#include "base/units.h"

enum {
    LEAST_BYTES = 64000, /* smaller messages show latency, not bandwidth */
    FEWEST_MESSAGES = 8,
    FEWEST_HOSTS = 4, /* with fewer, every host is the slow one's neighbour */
    SLOWER_BY = 3,    /* than a typical host */
};

struct rates {
    int64_t *items; /* bytes a second */
    size_t count, capacity;
};

struct traffic {
    const char *host;
    struct rates ways[2]; /* out and in */
};

static void add_traffic(const struct comm *comm, struct traffic *hosts, const struct call *call) {
    const struct party *party = call_party(comm, call);
    enum flow flow = call_form(comm, call)->operation.flow;
    if (!call->peer || flow_is_collective(flow) || call->transfer_ns <= 0 ||
        call->bytes < LEAST_BYTES ||
        call_party(comm, &comm->calls.items[call->peer])->host == party->host)
        return;
    struct traffic *traffic = &hosts[party->host];
    traffic->host = trace_process(comm->trace, party->process)->host;
    array_push(&traffic->ways[flow == FLOW_RECEIVE],
               round_ns((double)call->bytes * 1e9 / (double)call->transfer_ns));
}

/* A slow host's neighbours have slow messages too, but not only such. So a host goes by the rate
 * that three in four of its messages stay below. It goes by the faster way, since a clock that is
 * off slows one way and speeds the other. UNKNOWN with too few messages. */
static int64_t rate_of(struct traffic *traffic) {
    int64_t rate = 0;
    for (struct rates *way = traffic->ways; way < traffic->ways + COUNT_OF(traffic->ways); way++) {
        if (way->count < FEWEST_MESSAGES || !traffic->host)
            return UNKNOWN;
        median_of(way->items, way->count);
        rate = max_i64(rate, way->items[way->count * 3 / 4]);
    }
    return rate;
}

static char *judge(const struct comm *comm, struct traffic *hosts) {
    struct rates rates = {0};
    const struct traffic *slowest = NULL;
    int64_t least = INT64_MAX;
    for (struct traffic *traffic = hosts; traffic < hosts + comm->hosts; traffic++) {
        int64_t rate = rate_of(traffic);
        if (rate == UNKNOWN)
            continue;
        array_push(&rates, rate);
        slowest = rate < least ? traffic : slowest;
        least = min_i64(least, rate);
    }
    int64_t typical = median_of(rates.items, rates.count);
    bool is_clear = slowest && rates.count >= FEWEST_HOSTS && least < typical / SLOWER_BY;
    array_free(&rates);
    return is_clear ? xasprintf("Messages to and from %s move at %s, and a typical host's at %s.",
                                slowest->host, units_rate(least, 1000000000).text,
                                units_rate(typical, 1000000000).text)
                    : NULL;
}

char *links_find_slow(const struct comm *comm, int64_t from_ns, int64_t to_ns) {
    if (comm->hosts < FEWEST_HOSTS)
        return NULL;
    struct traffic *hosts = xcalloc(comm->hosts, sizeof *hosts);
    for (const struct call *call = comm->calls.items + 1; call <= array_last(&comm->calls); call++)
        if (call->start_ns >= from_ns && call->start_ns < to_ns)
            add_traffic(comm, hosts, call);
    char *text = judge(comm, hosts);
    for (uint32_t i = 0; i < comm->hosts; i++) {
        array_free(&hosts[i].ways[0]);
        array_free(&hosts[i].ways[1]);
    }
    free(hosts);
    return text;
}
