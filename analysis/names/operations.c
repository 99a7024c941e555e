#include "analysis/names/operations.h"

#include "analysis/names/spelling.h"
#include "base/array.h"
#include "base/text.h"
#include "trace/message.h"

#include <ctype.h>
#include <string.h>

/* By the name in lower case, without its prefix, its underscores and a leading I. */
static const struct rule {
    const char *names;
    struct operation operation;
} rules[] = {
    {"init initthread comminit* commsplit", {FLOW_INIT}},
    {"finalize abort file* comm* intercomm* cart* graph* distgraph* session* groupstart groupend",
     {FLOW_NONE}},
    {"start startall requestfree cancel", {FLOW_LOCAL}},
    {"wait waitall waitany waitsome mrecv", {FLOW_COMPLETE}},
    {"test testall testany testsome probe", {FLOW_COMPLETE, .is_poll = true}},
    {"send bsend ssend rsend", {FLOW_SEND}},
    {"recv", {FLOW_RECEIVE}},
    {"mprobe", {FLOW_RECEIVE, .is_poll = true}},
    {"sendrecv sendrecvreplace", {FLOW_EXCHANGE}},
    {"allreduce", {FLOW_ALL, VOLUME_ALL_REDUCE, .is_uniform = true}},
    {"allgather alltoall reducescatterblock", {FLOW_ALL, VOLUME_SHARES, .is_uniform = true}},
    {"barrier", {FLOW_ALL, .is_uniform = true}},
    {"allgatherv reducescatter", {FLOW_ALL, VOLUME_SHARES}},
    {"alltoallv alltoallw", {FLOW_ALL}},
    {"bcast broadcast", {FLOW_FROM_ROOT, .is_uniform = true}},
    {"scatter scatterv", {FLOW_FROM_ROOT}},
    {"reduce", {FLOW_TO_ROOT, .is_uniform = true}},
    {"gather gatherv", {FLOW_TO_ROOT}},
    {"scan exscan neighbor*", {FLOW_NEIGHBOURS}},
};

static bool find_rule(const char *bare, struct operation *operation) {
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (span_matches(span_of(bare), rules[i].names)) {
            *operation = rules[i].operation;
            return true;
        }
    return false;
}

static char *bare_name(const char *name) {
    struct buffer bare = {0};
    for (; *name; name++)
        if (*name != '_')
            buffer_add_char(&bare, (char)tolower((unsigned char)*name));
    return buffer_take(&bare);
}

static struct operation mpi_operation(const char *name, bool is_started) {
    char *bare = bare_name(name);
    bool makes_request = text_ends_with(name, "_init");
    if (makes_request)
        bare[strlen(bare) - strlen("init")] = '\0';
    struct operation operation = {FLOW_OTHER};
    bool is_posted = is_started;
    if (!find_rule(bare, &operation) && *bare == 'i')
        is_posted = find_rule(bare + 1, &operation) && !operation.is_poll;
    free(bare);
    if (makes_request && !is_started)
        return (struct operation){FLOW_NONE};
    if (operation.flow == FLOW_INIT && !text_starts_with(name, "Init"))
        operation.flow = FLOW_NONE;
    operation.is_posted = is_posted;
    return operation;
}

static struct operation nccl_operation(const char *name) {
    char *bare = bare_name(name);
    struct operation operation = {FLOW_NONE};
    find_rule(bare, &operation);
    operation.is_uniform |= strcmp(bare, "reducescatter") == 0;
    free(bare);
    return operation;
}

struct operation operation_of(const char *name) {
    bool is_started = text_starts_with(name, STARTED_PREFIX);
    name += is_started ? strlen(STARTED_PREFIX) : 0;
    if (text_starts_with(name, "MPI_"))
        return mpi_operation(name + strlen("MPI_"), is_started);
    if (text_starts_with(name, "nccl"))
        return nccl_operation(name + strlen("nccl"));
    return (struct operation){FLOW_OTHER};
}

double volume_factor(enum volume volume, int64_t ranks) {
    return volume == VOLUME_SHARES ? (double)ranks : 1;
}

double bus_factor(enum volume volume, int64_t ranks) {
    double others = ((double)ranks - 1) / (double)ranks;
    return volume == VOLUME_ALL_REDUCE ? 2 * others : volume == VOLUME_SHARES ? others : 1;
}
