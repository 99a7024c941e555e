#include "analysis/pass/communication.h"

#include "analysis/comm/lateness.h"
#include "analysis/comm/links.h"
#include "analysis/comm/sums.h"
#include "analysis/pass/threads.h"
#include "analysis/pass/totals.h"

const struct comm *pass_comm(struct pass *pass, struct error *error) {
    if (!*pass->request.comm)
        *pass->request.comm =
            comm_new(pass->trace, INT64_MIN, INT64_MAX, pass->request.progress, error);
    return *pass->request.comm;
}

/* From the first GPU work or communication to the last, within the scope. Samples reach into
 * MPI_Init and MPI_Finalize. */
static struct periods pass_periods(const struct pass *pass, const struct comm *comm) {
    const struct profile *profile = pass->profile;
    struct extent span = {profile->first_gpu_ns, profile->last_gpu_ns};
    if (comm->extent.first_ns != UNKNOWN && !comm->is_sampled)
        extent_add(&span, comm->extent.first_ns, comm->extent.last_ns);
    if (span.first_ns == UNKNOWN)
        return (struct periods){0};
    struct scan_filter range = scope_scan(&profile->scope, 0);
    if (profile->scope.has_steps)
        return (struct periods){.from_ns = range.from_ns, .to_ns = range.to_ns};
    return (struct periods){.from_ns = clamp_i64(range.from_ns, span.first_ns, span.last_ns),
                            .to_ns = clamp_i64(range.to_ns, span.first_ns, span.last_ns)};
}

static void describe(struct pass *pass, const struct comm *comm, bool is_whole) {
    struct profile *profile = pass->profile;
    struct communication *result = &profile->communication;
    struct late_question question = {comm, pass_periods(pass, comm), pass->resolved, pass->names,
                                     pass->stacks};
    const struct periods span = question.periods;
    result->is_too_large = comm->is_too_large;
    if (comm->calls.count < 2)
        return;
    if (!comm->is_sampled) {
        comm_sum(comm, pass->resolved, pass->names, profile);
        result->span_ns =
            scope_overlap(pass->resolved, comm->parties.items[0].process, span.from_ns, span.to_ns);
        char *slow_link = links_find_slow(comm, span.from_ns, span.to_ns);
        result->slow_link = profile_text(profile, slow_link);
        free(slow_link);
    }
    if (pass->request.steps.steps) {
        question.periods = pass->request.steps;
        question.resolved = NULL;
    }
    if (question.periods.steps && !is_whole) {
        question.periods.first_step = profile->scope.first_step;
        question.periods.last_step = profile->scope.last_step;
    }
    if (comm->parties.count > 1 && !profile_lacks_work(profile))
        lateness_find(&question, profile);
}

/* Of a run with too many calls to hold, a part is matched on its own. It has a margin, for partners
 * that lie just outside. */
static bool finish(struct pass *pass, void *state, struct error *error) {
    (void)state;
    const struct scope *scope = &pass->profile->scope;
    const struct comm *whole = pass_comm(pass, error);
    if (!whole)
        return false;
    if (!whole->is_too_large || !scope->has_range) {
        describe(pass, whole, true);
        return true;
    }
    int64_t from_ns = max_i64(scope->from_ns, 0), to_ns = min_i64(scope->to_ns, TRACE_MAX_TIME);
    int64_t margin_ns = (to_ns - from_ns) / 4;
    struct comm *part = comm_new(pass->trace, from_ns - margin_ns, to_ns + margin_ns,
                                 pass->request.progress, error);
    if (part)
        describe(pass, part, false);
    comm_free(part);
    return part != NULL;
}

static void code_flag(struct codec *codec, bool *flag) {
    *flag = code_number(codec, *flag, 0, 1);
}

static void code_row(struct codec *codec, struct comm_row *row) {
    code_text(codec, &row->name);
    code_id(codec, &row->type, 1, codec->counts->types);
    row->volume = (enum volume)code_number(codec, row->volume, 0, VOLUME_COUNT - 1);
    int64_t *maybes[] = {&row->group_size, &row->least_bytes, &row->most_bytes, &row->bytes,
                         &row->wait_ns,    &row->transfer_ns, &row->rate};
    for (size_t i = 0; i < COUNT_OF(maybes); i++) {
        *maybes[i] = min_i64(*maybes[i], SUM_LIMIT);
        code_maybe(codec, maybes[i]);
    }
    code_amount(codec, &row->count);
    code_amount(codec, &row->total_ns);
    code_amount(codec, &row->exposed_ns);
    code_amount(codec, &row->unmatched);
    code_flag(codec, &row->transfer_has_waits);
    code_evidence(codec, &row->longest);
}

static void code_time(struct codec *codec, struct comm_time *time) {
    code_amount(codec, &time->total_ns);
    code_amount(codec, &time->exposed_ns);
    code_amount(codec, &time->wait_ns);
    code_amount(codec, &time->unknown_ns);
}

static void code_rank(struct codec *codec, struct comm_rank *rank) {
    code_id(codec, &rank->process, 1, codec->counts->processes);
    code_id(codec, &rank->device, 0, codec->counts->devices);
    code_time(codec, &rank->time);
    code_amount(codec, &rank->late_ns);
    code_flag(codec, &rank->is_late);
}

static void code_matching(struct codec *codec, struct matching *matching) {
    matching->matched = code_number(codec, matching->matched, 0, UINT32_MAX);
    code_amount(codec, &matching->by_name);
    for (enum unmatched why = 0; why < UNMATCHED_COUNT; why++)
        matching->unmatched[why] = code_number(codec, matching->unmatched[why], 0, UINT32_MAX);
    code_amount(codec, &matching->clocks);
    code_amount(codec, &matching->offset_ns);
    code_maybe(codec, &matching->error_ns);
    code_flag(codec, &matching->has_process_clocks);
}

static void code_lateness(struct codec *codec, struct lateness *lateness) {
    lateness->kind = (enum late_kind)code_number(codec, lateness->kind, 0, LATE_KIND_COUNT - 1);
    code_optional_text(codec, &lateness->text);
    code_amount(codec, &lateness->span_ns);
    if (!late_kind_blames(lateness->kind))
        return;
    code_text(codec, &lateness->brief);
    code_text(codec, &lateness->who);
    code_optional_text(codec, &lateness->where);
    code_amount(codec, &lateness->lost_ns);
    code_maybe(codec, &lateness->late_steps);
    code_id(codec, &lateness->late_process, 0, codec->counts->processes);
    code_id(codec, &lateness->typical_process, 1, codec->counts->processes);
    code_flag(codec, &lateness->is_in_gap);
    code_evidence(codec, &lateness->evidence);
}

static void code(struct codec *codec, struct profile *profile) {
    struct communication *result = &profile->communication;
    CODE_LIST(codec, &result->rows, code_row)
    CODE_LIST(codec, &result->ranks, code_rank)
    code_time(codec, &result->mean);
    code_amount(codec, &result->span_ns);
    code_matching(codec, &result->matching);
    code_lateness(codec, &result->lateness);
    code_optional_text(codec, &result->slow_link);
    code_flag(codec, &result->is_too_large);
}

const struct collector communication_collector = {
    .name = "communication",
    .version = 2,
    .detail = PROFILE_OVERVIEW,
    .needs = {&totals_collector, &threads_collector},
    .finish = finish,
    .code = code,
};
