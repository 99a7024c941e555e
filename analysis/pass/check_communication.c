#include "analysis/pass/check_communication.h"

#include "analysis/pass/draft.h"
#include "base/text.h"

enum {
    SMALL_BYTES = 16384, /* below it, a message's time is mostly latency */
};

static const char *advice_on_lateness(const struct lateness *lateness) {
    if (lateness->kind == LATE_MOVING)
        return "Look for work that varies by step, or for noise from other processes. "
               "Synchronise less often.";
    if (lateness->kind == LATE_HOST)
        return "Run it on other hosts: if the delay is gone, report that one.";
    if (text_equal(lateness->where, LATE_FOR_A_CPU))
        return "Other threads take its CPU. Give each rank cores of its own, and bind it to them.";
    if (lateness->where && text_starts_with(lateness->where, LATE_ASLEEP))
        return "It is off the CPU there: look for files, locks, pipes or a sleep.";
    if (lateness->is_in_gap || !lateness->where)
        return "See what it does with `cuview record --sample`, and share that work out.";
    return "Give it less to do, or share that work out among the ranks.";
}

static void check_late(struct pass *pass) {
    const struct communication *communication = &pass->profile->communication;
    const struct lateness *lateness = &communication->lateness;
    if (!late_kind_blames(lateness->kind))
        return;
    int64_t ns = communication_lost_ns(communication);
    bool is_one = lateness->kind == LATE_RANK;
    struct buffer text = {0};
    buffer_printf(&text, "A typical rank waits %s (%.0f%%) for %s", draft_cost(pass, ns).text,
                  percent_of(lateness->lost_ns, lateness->span_ns), lateness->who);
    if (lateness->where)
        buffer_printf(&text, ", which spend%s that time %s", is_one ? "s" : "", lateness->where);
    buffer_add_char(&text, '.');
    draft_report(
        pass,
        &(struct draft){"late-rank",
                        is_one || lateness->kind == LATE_MOVING ? "Late rank" : "Late ranks",
                        advice_on_lateness(lateness),
                        {.ns = ns, .evidence = lateness->evidence},
                        .names_its_code = true,
                        .process = lateness->late_process},
        buffer_take(&text));
}

/* Without its waiting, where that is another finding's. */
static int64_t cost_of_row(const struct comm_row *row, bool without_waits) {
    int64_t moving_ns = row->total_ns - max_i64(row->wait_ns, 0);
    return without_waits ? min_i64(row->exposed_ns, moving_ns) : row->exposed_ns;
}

static void add_costliest(struct buffer *text, const struct comm_row *row) {
    char *title = comm_row_title(row);
    buffer_printf(text, " The most is in %s", title);
    free(title);
    int64_t bandwidth = comm_row_bus_bandwidth(row);
    if (bandwidth > 0 && row->least_bytes >= SMALL_BYTES)
        buffer_printf(text, ", at %s%s%s", units_rate(bandwidth, 1000000000).text,
                      row->transfer_has_waits ? " or more" : "",
                      row->volume == VOLUME_PLAIN ? "" : " on the bus");
    buffer_add_char(text, '.');
}

static bool lacks_cpus(const struct profile *profile) {
    int64_t running_ns = 0, preempted_ns = 0;
    array_for_each (thread, &profile->threads) {
        sum_add(&running_ns, thread->running_ns);
        sum_add(&preempted_ns, thread->preempted_ns);
    }
    return preempted_ns > running_ns / 3;
}

/* Says how much of it is waiting, and returns the advice. */
static const char *add_reason(struct pass *pass, struct buffer *text, const struct comm_row *row) {
    const struct communication *communication = &pass->profile->communication;
    const struct comm_time *mean = &communication->mean;
    enum late_kind kind = communication->lateness.kind;
    if (communication->slow_link) {
        buffer_printf(text, " %s", communication->slow_link);
        return "Run it without that host: if the delay is gone, report its link.";
    }
    if (profile_ranks_share_gpus(pass->profile)) {
        buffer_add_text(text,
                        " Ranks share a GPU, so that includes waiting for their turns on it.");
        return "Give each rank a GPU of its own, or run them under MPS, and then measure again.";
    }
    bool is_known = mean->unknown_ns <= (mean->exposed_ns - mean->wait_ns) / 2;
    if (is_known && lacks_cpus(pass->profile)) {
        buffer_add_text(text, " The ranks are preempted for much of the time.");
        return "Give each rank cores of its own, and then measure again.";
    }
    if (!is_known && (late_kind_blames(kind) || mean->unknown_ns > mean->exposed_ns / 2)) {
        buffer_add_text(text, " For most of it, waiting cannot be told from transfer.");
        if (communication->ranks.count == 1)
            return "Open the files of all ranks together, to tell waiting from transfer.";
        if (late_kind_blames(kind))
            return "Mend the late rank first, as this may be more waiting for it.";
    } else if (!late_kind_blames(kind) && mean->wait_ns > mean->exposed_ns / 2) {
        buffer_printf(text, " Waiting for other ranks is %.0f%% of that.",
                      percent_of(mean->wait_ns, mean->exposed_ns));
        return "Let the ranks arrive together, or give those that wait other work meanwhile.";
    } else if (kind == LATE_NONE) {
        buffer_add_text(text, " No rank is late: the time goes in the transfer itself.");
    }
    return row->most_bytes != UNKNOWN && row->most_bytes < SMALL_BYTES
               ? "Combine small messages, or send them less often."
               : "Overlap it with computation, send less, or check that it takes the fastest link.";
}

/* The part of the average rank's waiting that is another finding's. */
static int64_t mean_wait_for_late(const struct communication *communication) {
    int64_t ranks = (int64_t)communication->ranks.count, late = 0;
    array_for_each (rank, &communication->ranks)
        late += rank->is_late;
    int64_t ns = communication_lost_ns(communication) / ranks * (ranks - max_i64(late, 1));
    return min_i64(ns, communication->mean.wait_ns);
}

static void check_exposed(struct pass *pass) {
    const struct communication *communication = &pass->profile->communication;
    const struct comm_time *mean = &communication->mean;
    bool without_waits = late_kind_blames(communication->lateness.kind);
    const struct comm_row *top = communication->rows.items;
    array_for_each (row, &communication->rows)
        top = cost_of_row(row, without_waits) > cost_of_row(top, without_waits) ? row : top;
    int64_t ns = mean->exposed_ns - (without_waits ? mean_wait_for_late(communication) : 0);
    if (communication->rows.count == 0 || ns <= 0 || communication->lateness.kind == LATE_STALLED)
        return;
    struct buffer text = {0};
    buffer_printf(&text, "%s spends %s (%.0f%%) communicating",
                  communication->ranks.count == 1 ? "The rank"
                  : without_waits ? "Besides waiting for late ranks, the average one"
                                  : "The average rank",
                  draft_cost(pass, ns).text, percent_of(ns, communication->span_ns));
    if (pass->profile->first_gpu_ns != UNKNOWN)
        buffer_add_text(&text, " while it runs no other kernel");
    buffer_add_char(&text, '.');
    const char *advice = add_reason(pass, &text, top);
    add_costliest(&text, top);
    draft_report(pass,
                 &(struct draft){"exposed-communication",
                                 "Exposed communication",
                                 advice,
                                 {.ns = ns, .evidence = top->longest},
                                 .names_its_code = true},
                 buffer_take(&text));
}

void check_communication(struct pass *pass) {
    check_late(pass);
    check_exposed(pass);
}
