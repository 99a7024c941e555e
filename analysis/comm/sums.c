#include "analysis/comm/sums.h"

#include "analysis/comm/exposure.h"
#include "analysis/math/median.h"
#include "base/map.h"

#include <string.h>

enum {
    MOST_SIZES = 32, /* of one name. Further ones share a row for each factor of 4 */
    MOST_SAMPLES = 2048,
};

/* Every `1 << thinned`-th of a row's transfers. */
struct transfers {
    ARRAY(int64_t) ns, rates;
    int64_t seen;
    unsigned thinned;
};

struct summer {
    const struct comm *comm;
    struct resolved_scope *resolved;
    struct names *names;
    struct profile *profile;
    struct interner keys; /* of the rows, in their order */
    struct map sizes;     /* by name: how many rows it has */
    /* Beside the rows: those without any waiting, and whole calls that were not matched. */
    ARRAY(struct transfers) clean, whole;
    struct {
        int64_t bytes;
        uint32_t row; /* plus 1 */
    } * last;         /* by form */
    struct comm_rank *rank;
};

static void thin_out(int64_t *values, size_t *count) {
    *count /= 2;
    for (size_t i = 0; i < *count; i++)
        values[i] = values[2 * i];
}

static void add_transfer(struct transfers *transfers, int64_t bytes, int64_t ns) {
    if (ns <= 0 || transfers->seen++ % (INT64_C(1) << transfers->thinned))
        return;
    array_push(&transfers->ns, ns);
    array_push(&transfers->rates, round_ns((double)max_i64(bytes, 0) * 1e9 / (double)ns));
    if (transfers->ns.count < MOST_SAMPLES)
        return;
    thin_out(transfers->ns.items, &transfers->ns.count);
    thin_out(transfers->rates.items, &transfers->rates.count);
    transfers->thinned++;
}

/* A kernel of which nothing else is known goes by its short name. */
static const char *name_of(struct summer *summer, const struct call_form *form) {
    const char *name = interner_key(&summer->comm->texts, form->name);
    bool is_own =
        form->is_kernel && strcmp(name, trace_type(summer->comm->trace, form->type)->name) == 0;
    return profile_text(summer->profile, is_own ? names_short(summer->names, 0, form->type) : name);
}

static uint32_t find_row(struct summer *summer, const struct call *call) {
    const struct call_form *form = call_form(summer->comm, call);
    bool has_group = flow_is_collective(form->operation.flow) || form->is_kernel;
    int64_t key[] = {form->name, has_group ? form->group_size : UNKNOWN, call->bytes};
    int64_t *sizes = map_put(&summer->sizes, form->name);
    if (*sizes >= MOST_SIZES && call->bytes > 0 && !interner_find(&summer->keys, key, sizeof key))
        key[2] = -1 - ilogb((double)call->bytes) / 2;
    bool is_new = false;
    uint32_t id = intern(&summer->keys, key, sizeof key, &is_new);
    if (!is_new)
        return id;
    ++*sizes;
    array_push(&summer->profile->communication.rows,
               (struct comm_row){name_of(summer, form), form->type, form->operation.volume, key[1],
                                 call->bytes, call->bytes, .bytes = UNKNOWN, .wait_ns = UNKNOWN});
    array_extend(&summer->clean, id);
    array_extend(&summer->whole, id);
    return id;
}

static size_t row_of(struct summer *summer, const struct call *call) {
    if (!summer->last[call->form].row || summer->last[call->form].bytes != call->bytes) {
        summer->last[call->form].row = find_row(summer, call);
        summer->last[call->form].bytes = call->bytes;
    }
    return summer->last[call->form].row - 1;
}

static void add_known(int64_t *sum, int64_t amount) {
    if (amount == UNKNOWN)
        return;
    *sum = max_i64(*sum, 0);
    sum_add(sum, amount);
}

static void add_call(struct summer *summer, const struct call *call) {
    const struct call_form *form = call_form(summer->comm, call);
    size_t index = row_of(summer, call);
    struct comm_row *row = &summer->profile->communication.rows.items[index];
    int64_t ns = call_duration(call);
    row->least_bytes = min_i64(row->least_bytes, call->bytes);
    row->most_bytes = max_i64(row->most_bytes, call->bytes);
    sum_add(&row->total_ns, ns);
    add_known(&row->bytes, call->bytes);
    add_known(&row->wait_ns, call->wait_ns);
    row->unmatched += call->wait_ns == UNKNOWN;
    if (row->count++ == 0 || ns > row->longest.end_ns - row->longest.start_ns)
        row->longest =
            (struct evidence){call->start_ns, call->end_ns, call - summer->comm->calls.items};
    bool holds_transfer =
        form->is_kernel || (flow_is_collective(form->operation.flow) && !form->operation.is_posted);
    if (call->transfer_ns != UNKNOWN)
        add_transfer(&summer->clean.items[index], call->bytes, call->transfer_ns);
    else if (holds_transfer && call->wait_ns != UNKNOWN)
        add_transfer(&summer->clean.items[index], call->bytes, ns - call->wait_ns);
    else if (holds_transfer)
        add_transfer(&summer->whole.items[index], call->bytes, ns);
}

static void take_piece(void *context, const struct comm_piece *piece) {
    struct summer *summer = context;
    struct comm_time *time = &summer->rank->time;
    int64_t ns =
        scope_overlap(summer->resolved, summer->rank->process, piece->start_ns, piece->end_ns);
    sum_add(&time->total_ns, ns);
    if (!piece->is_exposed || ns == 0)
        return;
    sum_add(&time->exposed_ns, ns);
    sum_add(&time->wait_ns, piece->is_wait ? ns : 0);
    sum_add(&time->unknown_ns, piece->call->wait_ns == UNKNOWN ? ns : 0);
    size_t index = row_of(summer, piece->call);
    sum_add(&summer->profile->communication.rows.items[index].exposed_ns, ns);
}

/* As in every table of names, a call counts whole: in the step in which it starts, or in any range
 * that it overlaps. */
static bool is_counted(const struct summer *summer, const struct call *call) {
    const struct scope *scope = &summer->profile->scope;
    int64_t last_ns = scope->has_steps ? call->start_ns : max_i64(call->end_ns - 1, call->start_ns);
    return !call_form(summer->comm, call)->is_part &&
           (!scope->has_range || (last_ns >= scope->from_ns && call->start_ns < scope->to_ns)) &&
           scope_has_time(summer->resolved, summer->rank->process, call->start_ns);
}

static void sum_party(struct summer *summer, const struct party *party) {
    struct communication *result = &summer->profile->communication;
    array_push(&result->ranks, (struct comm_rank){party->process, party->device});
    summer->rank = array_last(&result->ranks);
    for (uint32_t i = 0; i < party->call_count; i++)
        if (is_counted(summer, &summer->comm->calls.items[party->first_call + i]))
            add_call(summer, &summer->comm->calls.items[party->first_call + i]);
    struct scan_filter range = scope_scan(&summer->profile->scope, 0);
    exposure_sweep(summer->comm, party, range.from_ns, range.to_ns, take_piece, summer);
}

static void finish_row(struct summer *summer, size_t index) {
    struct comm_row *row = &summer->profile->communication.rows.items[index];
    row->exposed_ns = min_i64(row->exposed_ns, row->total_ns); /* it goes by time, not by starts */
    row->transfer_has_waits = summer->clean.items[index].ns.count == 0;
    struct transfers *transfers =
        row->transfer_has_waits ? &summer->whole.items[index] : &summer->clean.items[index];
    size_t count = transfers->ns.count;
    row->transfer_ns = count ? median_of(transfers->ns.items, count) : UNKNOWN;
    row->rate = count && row->least_bytes > 0 ? median_of(transfers->rates.items, count) : UNKNOWN;
    struct event event;
    row->longest.event =
        row->count &&
                comm_event_of(summer->comm, &summer->comm->calls.items[row->longest.event], &event)
            ? event.id
            : 0;
    struct transfers *both[] = {&summer->clean.items[index], &summer->whole.items[index]};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        array_free(&both[i]->ns);
        array_free(&both[i]->rates);
    }
}

static int compare_rows(const void *left, const void *right) {
    const struct comm_row *a = left, *b = right;
    int by_name = strcmp(a->name, b->name);
    return a->total_ns != b->total_ns ? compare_i64(b->total_ns, a->total_ns)
           : by_name                  ? by_name
                                      : compare_i64(b->least_bytes, a->least_bytes);
}

static struct comm_time mean_time(const struct communication *result) {
    struct comm_time mean = {0};
    int64_t count = (int64_t)result->ranks.count;
    array_for_each (rank, &result->ranks) {
        sum_add(&mean.total_ns, rank->time.total_ns);
        sum_add(&mean.exposed_ns, rank->time.exposed_ns);
        sum_add(&mean.wait_ns, rank->time.wait_ns);
        sum_add(&mean.unknown_ns, rank->time.unknown_ns);
    }
    return count ? (struct comm_time){mean.total_ns / count, mean.exposed_ns / count,
                                      mean.wait_ns / count, mean.unknown_ns / count}
                 : mean;
}

void comm_sum(const struct comm *comm, struct resolved_scope *resolved, struct names *names,
              struct profile *profile) {
    struct communication *result = &profile->communication;
    struct summer summer = {comm, resolved, names, profile};
    summer.last = xcalloc(comm->forms.count + 1, sizeof *summer.last);
    array_reserve(&summer.clean, 1);
    array_reserve(&summer.whole, 1);
    array_for_each (party, &comm->parties)
        sum_party(&summer, party);
    for (size_t i = 0; i < result->rows.count; i++)
        finish_row(&summer, i);
    array_sort(&result->rows, compare_rows);
    result->mean = mean_time(result);
    result->matching = comm->matching;
    free(summer.last);
    array_free(&summer.clean);
    array_free(&summer.whole);
    map_free(&summer.sizes);
    interner_free(&summer.keys);
}
