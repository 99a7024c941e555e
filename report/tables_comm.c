#include "report/tables_comm.h"

#include "analysis/math/sums.h"
#include "base/map.h"
#include "base/units.h"
#include "trace/read/identity.h"

enum {
    LATENCY_BYTES = 1000 /* the rate of a smaller message says nothing */
};

static int64_t divided(int64_t sum, double divisor) {
    return sum == UNKNOWN ? UNKNOWN : round_ns((double)sum / divisor);
}

static void put_rate(struct table *table, const struct comm_row *row, int64_t rate) {
    table_put_real(table, rate == UNKNOWN ? NAN : (double)rate);
    if (rate != UNKNOWN && row->most_bytes < LATENCY_BYTES)
        table_show_as(table, xstrdup(""));
    else if (rate != UNKNOWN && row->transfer_has_waits)
        table_show_as(table, xasprintf("%s+", units_rate(rate, 1000000000).text));
}

static void put_row(struct table *table, const struct comm_row *row, double divisor) {
    table_add_row(table, (struct table_tag){row});
    table_put_text(table, row->name);
    table_put_integer(table, row->group_size);
    table_put_integer(table, row->least_bytes == row->most_bytes ? row->most_bytes : UNKNOWN);
    table_put_owned(table, comm_row_size(row));
    if (divisor == 1)
        table_put_integer(table, row->count);
    else
        table_put_real(table, (double)row->count / divisor);
    const int64_t sums[] = {row->bytes, row->total_ns, row->wait_ns, row->exposed_ns};
    for (size_t i = 0; i < COUNT_OF(sums); i++)
        table_put_integer(table, divided(sums[i], divisor));
    table_put_integer(table, row->transfer_has_waits ? UNKNOWN : row->transfer_ns);
    put_rate(table, row, comm_row_bandwidth(row));
    put_rate(table, row, comm_row_bus_bandwidth(row));
    table_put_integer(table, row->unmatched);
}

static struct table *table_of_comm_rows(const struct profile *profile, const char *heading,
                                        double divisor, bool is_sum) {
    const struct column columns[] = {
        {"name", heading, COLUMN_NAME},
        {"group_size", "Ranks", COLUMN_COUNT, 5},
        {"message_bytes", NULL, COLUMN_BYTES},
        {NULL, "Size", COLUMN_PLAIN, 1},
        {"count", "Calls", divisor == 1 ? COLUMN_COUNT : COLUMN_MEAN_COUNT, 2},
        {"bytes", is_sum ? "Bytes" : NULL, COLUMN_BYTES, 7},
        {"total_ns", profile->step_count ? "In a step" : "Total", COLUMN_DURATION},
        {"wait_ns", "Waiting", COLUMN_DURATION, 1},
        {"exposed_ns", profile->first_gpu_ns != UNKNOWN ? "Exposed" : NULL, COLUMN_DURATION, 3},
        {"transfer_ns", "One transfer", COLUMN_DURATION, 4},
        {"algorithm_megabytes_per_second", is_sum ? "Algorithm" : NULL, COLUMN_RATE, 6},
        {"bus_megabytes_per_second", "Bus rate", COLUMN_RATE, 2},
        {"unmatched", is_sum ? "Unmatched" : NULL, COLUMN_COUNT, 8},
    };
    struct table *table = table_new(columns, COUNT_OF(columns));
    array_for_each (row, &profile->communication.rows)
        put_row(table, row, divisor);
    return table;
}

struct table *table_of_comm_sums(const struct profile *profile) {
    return table_of_comm_rows(profile, "Operation", 1, true);
}

struct table *table_of_communication(const struct profile *profile) {
    size_t ranks = profile->communication.ranks.count;
    return table_of_comm_rows(profile, ranks > 1 ? "Of the average rank" : "Communication",
                              (double)ranks * (double)max_i64(profile->step_count, 1), false);
}

static char *sizes_of(const struct comm_diff_row *row) {
    const struct comm_row *a = row->sides[SIDE_A].row, *b = row->sides[SIDE_B].row;
    if (!a || !b || a->most_bytes == b->most_bytes)
        return comm_row_size(comm_diff_any(row));
    return xasprintf("%s, now %s", units_bytes(a->most_bytes).text,
                     units_bytes(b->most_bytes).text);
}

static void put_sides(struct table *table, const struct comm_diff_row *row) {
    for (int side = 0; side < SIDE_COUNT; side++) {
        const struct comm_diff_side *of = &row->sides[side];
        const struct comm_row *own = of->row;
        table_put_integer(table,
                          own && own->least_bytes == own->most_bytes ? own->most_bytes : UNKNOWN);
        table_put_real(table, own ? of->calls : NAN);
        table_put_integer(table, own ? of->total_ns : UNKNOWN);
        table_put_integer(table, own && own->wait_ns != UNKNOWN ? of->wait_ns : UNKNOWN);
        table_put_integer(table, own ? of->exposed_ns : UNKNOWN);
    }
}

static bool has_waits(const struct comm_diff_row *row) {
    for (int side = 0; side < SIDE_COUNT; side++)
        if (row->sides[side].row && row->sides[side].row->wait_ns == UNKNOWN)
            return false;
    return true;
}

struct table *table_of_diff_communication(const struct diff *diff, int64_t least_ns) {
    static const struct column columns[] = {
        {"name", "Of the average rank", COLUMN_NAME},
        {NULL, "Size", COLUMN_PLAIN, 1},
        {"a_message_bytes", NULL, COLUMN_BYTES},
        {"a_count", NULL, COLUMN_MEAN_COUNT},
        {"a_total_ns", "A", COLUMN_DURATION},
        {"a_wait_ns", NULL, COLUMN_DURATION},
        {"a_exposed_ns", NULL, COLUMN_DURATION},
        {"b_message_bytes", NULL, COLUMN_BYTES},
        {"b_count", NULL, COLUMN_MEAN_COUNT},
        {"b_total_ns", "B", COLUMN_DURATION},
        {"b_wait_ns", NULL, COLUMN_DURATION},
        {"b_exposed_ns", NULL, COLUMN_DURATION},
        {"delta_ns", "Change", COLUMN_DELTA},
        {"wait_delta_ns", "In waiting", COLUMN_DELTA, 2},
        {"a_bus_megabytes_per_second", "Bus rate A", COLUMN_RATE, 3},
        {"b_bus_megabytes_per_second", "Bus rate B", COLUMN_RATE, 3},
    };
    struct table *table = table_new(columns, COUNT_OF(columns));
    array_for_each (row, &diff->communication.rows) {
        if (llabs(comm_diff_delta_ns(row)) < least_ns)
            break;
        table_add_row(table, (struct table_tag){row});
        table_put_text(table, comm_diff_any(row)->name);
        table_put_owned(table, sizes_of(row));
        put_sides(table, row);
        table_put_integer(table, comm_diff_delta_ns(row));
        table_put_integer(table, has_waits(row)
                                     ? row->sides[SIDE_B].wait_ns - row->sides[SIDE_A].wait_ns
                                     : UNKNOWN);
        for (int side = 0; side < SIDE_COUNT; side++) {
            const struct comm_row *own = row->sides[side].row;
            put_rate(table, own, own ? comm_row_bus_bandwidth(own) : UNKNOWN);
        }
    }
    return table;
}

struct table *table_of_rank_time(const struct profile *const *profiles, int count) {
    static const char *const parts[] = {"outside MPI", "waiting for ranks", "transfer",
                                        "in unmatched calls"};
    const struct column columns[] = {
        {"part", profiles[0]->step_count ? "A rank's mean step" : "The average rank", COLUMN_TEXT},
        {"a_ns", count == 1 ? "Time" : "A", COLUMN_DURATION},
        {"b_ns", count == 1 ? NULL : "B", COLUMN_DURATION},
        {"delta_ns", count == 1 ? NULL : "Change", COLUMN_DELTA},
    };
    struct table *table = table_new(columns, COUNT_OF(columns));
    int64_t ns[SIDE_COUNT][COUNT_OF(parts)] = {0};
    for (int side = 0; side < count; side++) {
        const struct communication *own = &profiles[side]->communication;
        const struct comm_time *mean = &own->mean;
        const int64_t sums[] = {max_i64(own->span_ns - mean->total_ns, 0), mean->wait_ns,
                                mean->total_ns - mean->wait_ns - mean->unknown_ns,
                                mean->unknown_ns};
        if (own->ranks.count == 0)
            return table;
        for (size_t part = 0; part < COUNT_OF(parts); part++)
            ns[side][part] = profile_per_step_ns(profiles[side], sums[part]);
    }
    for (size_t part = 0; part < COUNT_OF(parts); part++) {
        if (ns[SIDE_A][part] == 0 && ns[SIDE_B][part] == 0)
            continue;
        table_add_row(table, (struct table_tag){0});
        table_put_text(table, parts[part]);
        table_put_integer(table, ns[SIDE_A][part]);
        table_put_integer(table, ns[SIDE_B][part]);
        table_put_integer(table, ns[SIDE_B][part] - ns[SIDE_A][part]);
    }
    return table;
}

/* By process: the index of its first `struct comm_rank`. */
static struct map index_ranks(const struct communication *communication) {
    struct map indexes = {0};
    for (size_t i = communication->ranks.count; i-- > 0;)
        *map_put(&indexes, communication->ranks.items[i].process) = (int64_t)i;
    return indexes;
}

static const struct comm_rank *rank_in(const struct communication *communication,
                                       const struct map *indexes, uint32_t process) {
    const int64_t *index = map_find(indexes, process);
    return index ? &communication->ranks.items[*index] : NULL;
}

static void put_rank(struct table *table, struct trace *trace, const struct rank_time *rank) {
    const struct process *process = trace_process(trace, rank->process);
    table_add_row(table, (struct table_tag){rank});
    table_put_integer(table, rank->rank);
    if (rank->rank == UNKNOWN)
        table_show_as(table, process_label(trace, rank->process));
    table_put_integer(table, process->pid);
    table_put_text(table, process->host);
    const int64_t figures[] = {rank->active_ns, rank->compute_ns,
                               rank->wait_ns,   rank->active_ns - rank->wait_ns,
                               rank->nccl_ns,   rank->mpi_ns};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        table_put_integer(table, figures[i]);
}

/* `judged` is the same rank where lateness was looked for. Either may be NULL. */
static void put_waits(struct table *table, const struct comm_rank *own,
                      const struct comm_rank *judged) {
    bool is_late = judged && judged->is_late;
    bool has_waits = own && (own->time.unknown_ns < own->time.exposed_ns || !own->time.exposed_ns);
    table_put_text(table, is_late ? "straggler" : NULL);
    table_put_integer(table, own ? own->time.exposed_ns : UNKNOWN);
    table_put_integer(table, has_waits ? own->time.wait_ns : UNKNOWN);
    table_put_integer(table, judged && has_waits ? judged->late_ns : UNKNOWN);
    table_put_text(table, is_late ? "late" : NULL);
    table_set_tone(table, is_late ? TONE_WORSE : TONE_PLAIN);
}

struct table *table_of_ranks(const struct report_run *run, bool latest_first) {
    enum {
        LATE_COLUMN = 12
    };
    const struct profile *profile = run->profile;
    const struct communication *own = &profile->communication;
    const struct communication *judged = profile_communication(profile);
    bool has_gpu = profile->first_gpu_ns != UNKNOWN, has_calls = own->ranks.count > 0;
    const struct column columns[] = {
        {"rank", "Rank", COLUMN_PLAIN},
        {"pid", NULL, COLUMN_PLAIN},
        {"host", "Host", COLUMN_NAME, 3},
        {"active_ns", has_gpu ? "Active span" : NULL, COLUMN_DURATION, 4},
        {"compute_ns", has_gpu ? "Compute" : NULL, COLUMN_DURATION},
        {"wait_ns", NULL, COLUMN_DURATION},
        {"outside_wait_ns", NULL, COLUMN_DURATION},
        {"nccl_ns", NULL, COLUMN_DURATION},
        {"mpi_ns", has_calls ? NULL : "In MPI", COLUMN_DURATION},
        {"remark", NULL, COLUMN_TEXT},
        {"exposed_ns",
         has_gpu     ? "Exposed comm."
         : has_calls ? "In MPI"
                     : NULL,
         COLUMN_DURATION},
        {"partner_wait_ns", "Waiting", COLUMN_DURATION},
        {"late_ns", profile->loop ? "Late in steps" : "Late by", COLUMN_DURATION},
        {NULL, "", COLUMN_TEXT},
    };
    struct table *table = table_new(columns, COUNT_OF(columns));
    struct map indexes[] = {index_ranks(own), index_ranks(judged)};
    array_for_each (rank, &profile->ranks) {
        put_rank(table, run->trace, rank);
        put_waits(table, rank_in(own, &indexes[0], rank->process),
                  rank_in(judged, &indexes[1], rank->process));
    }
    map_free(&indexes[0]);
    map_free(&indexes[1]);
    if (latest_first)
        table_sort(table, LATE_COLUMN, true);
    return table;
}

static void json_lateness(struct json *json, const struct report_run *run) {
    const struct communication *communication = profile_communication(run->profile);
    const struct lateness *lateness = &communication->lateness;
    bool blames = late_kind_blames(lateness->kind);
    json_open_flat(json, "lateness", '{');
    json_text(json, "kind", late_kind_name(lateness->kind));
    json_text(json, "text", lateness->text);
    json_open(json, "ranks", '[');
    array_for_each (rank, &communication->ranks)
        if (rank->is_late)
            json_integer(json, NULL, process_rank(run->trace, rank->process));
    json_close(json, ']');
    json_text(json, "where", lateness->where);
    json_integer(json, "lost_ns", blames ? lateness->lost_ns : UNKNOWN);
    json_integer(json, "late_steps", blames ? lateness->late_steps : UNKNOWN);
    json_text(json, "slow_link", communication->slow_link);
    json_close(json, '}');
}

static void json_matching(struct json *json, const struct matching *matching) {
    static const char *const keys[] = {[UNMATCHED_NO_FACTS] = "without_group",
                                       [UNMATCHED_NO_PARTNER] = "without_partner",
                                       [UNMATCHED_COUNTS] = "counts_differ",
                                       [UNMATCHED_CONTRADICTED] = "contradicted"};
    json_open_flat(json, "matching", '{');
    json_integer(json, "matched", matching->matched);
    json_integer(json, "by_name", matching->by_name);
    json_integer(json, "unmatched", matching_unmatched(matching));
    for (enum unmatched why = 0; why < UNMATCHED_COUNT; why++)
        json_integer(json, keys[why], matching->unmatched[why]);
    json_integer(json, "clock_offset_ns", matching->clocks ? matching->offset_ns : UNKNOWN);
    json_integer(json, "clock_error_ns", matching->clocks ? matching->error_ns : UNKNOWN);
    json_close(json, '}');
}

void json_communication(struct json *json, const struct report_run *run) {
    const struct profile *profile = run->profile;
    const struct comm_time *mean = &profile->communication.mean;
    json_integer(json, "total_ns", profile_per_step_ns(profile, mean->total_ns));
    json_integer(json, "exposed_ns", profile_per_step_ns(profile, mean->exposed_ns));
    json_integer(json, "overlapped_ns",
                 profile_per_step_ns(profile, mean->total_ns - mean->exposed_ns));
    json_integer(json, "exposed_wait_ns", profile_per_step_ns(profile, mean->wait_ns));
    json_integer(json, "exposed_unmatched_ns", profile_per_step_ns(profile, mean->unknown_ns));
    json_lateness(json, run);
    json_matching(json, &profile->communication.matching);
}
