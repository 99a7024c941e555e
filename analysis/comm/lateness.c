#include "analysis/comm/lateness.h"

#include "analysis/comm/extra_work.h"
#include "analysis/comm/parties.h"
#include "analysis/comm/verdict.h"
#include "analysis/names/spelling.h"
#include "base/units.h"

#include <ctype.h>

enum {
    MOST_CELLS = 1 << 21,
    FEWEST_COLUMNS = 256,
    SLICES = 64,
    STALLED_PERCENT = 95,    /* of the time, in one call */
    MOST_NAMED = 3,          /* ranks in a sentence */
    MOST_COMPARED = 2000000, /* events of two ranks, for the extra work */
};

struct judge {
    const struct late_question *question;
    const struct comm *comm;
    struct grid grid;
    struct late_verdict verdict;
    struct extra_work work;
};

/* All the time, or else the columns around the latest rank's worst, as far as events allow. */
static struct extra_work find_work(const struct judge *judge) {
    const struct grid *grid = &judge->grid;
    size_t latest = judge->verdict.latest, count = grid->columns.count, worst = 0;
    int64_t events = 2 * trace_counts(judge->comm->trace)->events / (int64_t)grid->parties;
    size_t wanted =
        (size_t)clamp_i64((int64_t)count * MOST_COMPARED / (events + 1), 1, (int64_t)count);
    for (size_t column = 0; column < count; column++)
        if (grid_at(grid, latest, column)->late_ns > grid_at(grid, latest, worst)->late_ns)
            worst = column;
    size_t first =
        (size_t)clamp_i64((int64_t)worst - (int64_t)wanted / 2, 0, (int64_t)(count - wanted));
    struct work_question question = {judge->comm,
                                     judge->question->names,
                                     judge->question->stacks,
                                     &judge->comm->parties.items[latest],
                                     &judge->comm->parties.items[judge->verdict.typical],
                                     grid->columns.items[first].start_ns,
                                     grid->columns.items[first + wanted - 1].end_ns};
    for (size_t column = first; column < first + wanted; column++)
        sum_add(&question.late_ns, grid_at(grid, latest, column)->late_ns);
    return extra_work_find(&question);
}

static void add_party(struct buffer *text, const struct judge *judge, size_t party) {
    char *label = party_label(judge->comm, &judge->comm->parties.items[party]);
    buffer_add_text(text, label);
    free(label);
}

/* "rank 0, rank 2 and 5 more" */
static void add_parties(struct buffer *text, const struct judge *judge, const size_t *parties,
                        size_t count) {
    size_t named = count > MOST_NAMED ? MOST_NAMED - 1 : count;
    for (size_t i = 0; i < named; i++) {
        buffer_add_text(text, i == 0 ? "" : i + 1 == count ? " and " : ", ");
        add_party(text, judge, parties[i]);
    }
    if (named < count)
        buffer_printf(text, " and %zu more", count - named);
}

static char *who_is_late(const struct judge *judge) {
    const struct late_verdict *verdict = &judge->verdict;
    const struct party *latest = &judge->comm->parties.items[verdict->latest];
    if (verdict->kind == LATE_MOVING)
        return xstrdup("one rank or another");
    if (verdict->kind == LATE_HOST)
        return xasprintf("%zu ranks on host %s", verdict->late.count,
                         trace_process(judge->comm->trace, latest->process)->host);
    struct buffer text = {0};
    add_parties(&text, judge, verdict->late.items, verdict->late.count);
    return buffer_take(&text);
}

static bool is_stalled(const struct judge *judge, size_t index) {
    const struct party *party = &judge->comm->parties.items[index];
    int64_t from_ns = judge->grid.columns.items[0].start_ns,
            to_ns = array_last(&judge->grid.columns)->end_ns;
    for (uint32_t i = 0; i < party->call_count; i++) {
        const struct call *call = &judge->comm->calls.items[party->first_call + i];
        int64_t ns = min_i64(call->end_ns, to_ns) - max_i64(call->start_ns, from_ns);
        if (ns > 0 && percent_of(ns, to_ns - from_ns) >= STALLED_PERCENT)
            return true;
    }
    return false;
}

/* NULL unless some party spends all the time in one call. The caller frees it. */
static char *stall_text(const struct judge *judge) {
    ARRAY(size_t) stalled = {0}, others = {0};
    for (size_t party = 0; judge->grid.columns.count && party < judge->grid.parties; party++) {
        if (is_stalled(judge, party))
            array_push(&stalled, party);
        else
            array_push(&others, party);
    }
    struct buffer text = {0};
    if (stalled.count && others.count) {
        buffer_add_text(&text, "No progress: ");
        add_parties(&text, judge, stalled.items, stalled.count);
        buffer_printf(&text, " wait%s in one call throughout. Look at ",
                      stalled.count == 1 ? "s" : "");
        add_parties(&text, judge, others.items, others.count);
        buffer_printf(&text, ", which do%s not.", others.count == 1 ? "es" : "");
    } else if (stalled.count) {
        buffer_add_text(&text, "No progress: every rank waits in one call throughout.");
    }
    array_free(&stalled);
    array_free(&others);
    return text.size ? buffer_take(&text) : NULL;
}

static int64_t step_count(const struct judge *judge) {
    const struct periods *periods = &judge->question->periods;
    return periods->steps ? periods->last_step - periods->first_step + 1 : 0;
}

/* "2.0 ms late in each of 80 steps". Where columns hold several steps, single ones are not known.
 */
static void add_amount(struct buffer *text, const struct judge *judge, bool is_brief) {
    const struct late_verdict *verdict = &judge->verdict;
    int64_t steps = step_count(judge);
    struct quantity usual = units_duration(verdict->usual_ns), all = units_count(steps);
    if (steps <= 1)
        buffer_printf(text, "%s late%s", units_duration(verdict->lost_ns).text,
                      steps ? "" : " in all");
    else if (steps > (int64_t)judge->grid.columns.count)
        buffer_printf(text, "%s a step late for %.0f%% of %s steps", usual.text,
                      percent_of(verdict->late_steps, steps), all.text);
    else if (verdict->late_steps == steps && is_brief)
        buffer_printf(text, "%s late in each step", usual.text);
    else if (verdict->late_steps == steps)
        buffer_printf(text, "%s late in each of %s steps", usual.text, all.text);
    else
        buffer_printf(text, "%s late in %s of %s steps", usual.text,
                      units_count(verdict->late_steps).text, all.text);
}

/* A process may go by its own name, which keeps its case. */
static char *blame(const struct judge *judge, const char *who, bool is_brief) {
    struct buffer text = {0};
    buffer_printf(&text, "%s %s ", who, judge->verdict.late.count > 1 ? "are up to" : "is");
    if (span_matches(span_of(who), "rank?* process?* one?rank*"))
        text.data[0] = (char)toupper((unsigned char)text.data[0]);
    add_amount(&text, judge, is_brief);
    if (judge->work.words && !(is_brief && judge->work.is_in_gap))
        buffer_printf(&text, ", %s", judge->work.words);
    return buffer_take(&text);
}

/* Samples do not say whom a rank waited for, nor whether it waited at all. */
static void add_sampled(struct buffer *text, const struct judge *judge) {
    buffer_add_text(text, "MPI calls were not recorded, so no rank is named late.");
    if (judge->verdict.kind != LATE_RANK)
        return;
    int64_t steps = step_count(judge);
    buffer_add_text(text, " By its samples, ");
    add_party(text, judge, judge->verdict.latest);
    buffer_printf(text, " spends %s%s less in MPI than a typical rank",
                  units_duration(judge->verdict.lost_ns / max_i64(steps, 1)).text,
                  steps ? " a step" : "");
    if (judge->work.words)
        buffer_printf(text, ", and more %s", judge->work.words);
    buffer_add_char(text, '.');
}

static char *text_of(const struct judge *judge, const char *blamed) {
    const struct late_verdict *verdict = &judge->verdict;
    struct quantity ranks = units_count((int64_t)judge->grid.parties);
    struct buffer text = {0};
    if (judge->comm->is_sampled)
        add_sampled(&text, judge);
    else if (verdict->kind == LATE_MOVING)
        buffer_printf(&text,
                      "%s. The straggler moves: %s of the %s ranks are the last at some time.",
                      blamed, units_count(verdict->late_parties).text, ranks.text);
    else if (blamed)
        buffer_printf(&text, "%s.", blamed);
    else if (verdict->kind == LATE_SHARED_GPU)
        buffer_printf(&text,
                      "None of the %s ranks is always late. They wait for each other in turn, as "
                      "ranks do that share a GPU.",
                      ranks.text);
    else if (verdict->kind == LATE_UNKNOWN)
        buffer_printf(
            &text,
            "Too much of the communication is in polls or unmatched calls to tell whether "
            "one of the %s ranks is late.",
            ranks.text);
    else
        buffer_printf(&text, "None of the %s ranks is late.", ranks.text);
    return buffer_take(&text);
}

static struct evidence evidence_of_wait(const struct judge *judge) {
    const struct call *call = judge->grid.rows[judge->verdict.latest].longest;
    struct event event;
    return call && comm_event_of(judge->comm, call, &event)
               ? (struct evidence){event.start_ns, event.end_ns, event.id}
               : (struct evidence){0};
}

/* Frees the text. */
static const char *keep(struct profile *profile, char *text) {
    const char *kept = profile_text(profile, text);
    free(text);
    return kept;
}

static void report_blame(const struct judge *judge, struct profile *profile) {
    const struct late_verdict *verdict = &judge->verdict;
    struct lateness *lateness = &profile->communication.lateness;
    lateness->who = keep(profile, who_is_late(judge));
    lateness->where = profile_text(profile, judge->work.words);
    lateness->brief = keep(profile, blame(judge, lateness->who, true));
    lateness->lost_ns = verdict->lost_ns;
    lateness->late_steps = step_count(judge) ? verdict->late_steps : UNKNOWN;
    lateness->is_in_gap = judge->work.is_in_gap;
    lateness->evidence = evidence_of_wait(judge);
    lateness->typical_process = judge->comm->parties.items[verdict->typical].process;
    if (verdict->late.count)
        lateness->late_process = judge->comm->parties.items[verdict->latest].process;
    array_for_each (party, &verdict->late)
        profile->communication.ranks.items[*party].is_late = true;
}

static void report(const struct judge *judge, struct profile *profile) {
    struct communication *result = &profile->communication;
    struct lateness *lateness = &result->lateness;
    lateness->kind = judge->comm->is_sampled ? LATE_NOT_RECORDED : judge->verdict.kind;
    lateness->span_ns = judge->grid.span_ns;
    for (size_t party = 0; party < result->ranks.count; party++)
        result->ranks.items[party].late_ns = judge->grid.rows[party].late_ns;
    if (late_kind_blames(lateness->kind))
        report_blame(judge, profile);
    char *stall = lateness->kind == LATE_UNKNOWN ? stall_text(judge) : NULL;
    if (stall) {
        lateness->kind = LATE_STALLED;
        lateness->text = keep(profile, stall);
        return;
    }
    char *blamed = lateness->who ? blame(judge, lateness->who, false) : NULL;
    lateness->text = keep(profile, text_of(judge, blamed));
    free(blamed);
}

/* One sample says little, so samples are not cut into columns. */
static size_t most_columns(const struct late_question *question) {
    if (question->comm->is_sampled)
        return 1;
    size_t fitting = MOST_CELLS / question->comm->parties.count;
    return !question->periods.steps ? SLICES : fitting > FEWEST_COLUMNS ? fitting : FEWEST_COLUMNS;
}

void lateness_find(const struct late_question *question, struct profile *profile) {
    struct judge judge = {
        question, question->comm,
        grid_new(question->comm, &question->periods, most_columns(question), question->resolved)};
    judge.verdict = late_verdict_of(judge.comm, &judge.grid);
    if (judge.verdict.kind == LATE_MOVING && profile_ranks_share_gpus(profile))
        judge.verdict.kind = LATE_SHARED_GPU;
    if (judge.verdict.late.count)
        judge.work = find_work(&judge);
    report(&judge, profile);
    free(judge.work.words);
    array_free(&judge.verdict.late);
    grid_free(&judge.grid);
}
