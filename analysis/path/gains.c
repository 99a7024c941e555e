#include "analysis/path/gains.h"

#include "analysis/loop/describe.h"
#include "analysis/loop/finder.h"
#include "analysis/pass/communication.h"
#include "analysis/pass/findings.h"
#include "analysis/pass/time.h"
#include "analysis/pass/totals.h"
#include "analysis/path/finding_plans.h"
#include "analysis/path/model.h"
#include "base/text.h"

enum {
    STEP_EVENTS = 100000,
    SPAN_EVENTS = 400000,
    MOST_SHARES = 512,
    NAMED_PERCENT = 15, /* of the path, from which a piece of host code is named */
};

static struct finding_list *findings_of(struct profile *profile) {
    return profile->loop ? &profile->loop->findings : &profile->findings;
}

static struct path_shares *shares_of(struct profile *profile) {
    return profile->loop ? &profile->loop->steady->path : &profile->path;
}

/* For one step, or for the span. UNKNOWN if it cannot be replayed. */
static int64_t replay_gain(struct pass *pass, const struct model *model,
                           const struct finding *finding, enum outlook outlook,
                           enum finding_plan *kind) {
    int64_t steps = max_i64(model->step_count, 1), gain_ns = UNKNOWN;
    int64_t gpus = max_i64((int64_t)pass->profile->devices.count, 1);
    int64_t stake_ns = round_ns((double)finding_stake_ns(finding) * (double)steps * (double)gpus);
    struct plan plan = plan_unchanged(model->graph);
    *kind = plan_for_finding(&plan, finding, stake_ns, outlook, pass->stacks);
    if (*kind != PLAN_NONE) {
        struct timing timing = timing_replayed(&plan);
        gain_ns = max_i64(-model_change_ns(model, &timing), 0) / steps;
        timing_free(&timing);
    }
    plan_free(&plan);
    return gain_ns;
}

static bool can_replay(const struct profile *profile, const struct finding *finding) {
    return (!profile->loop || finding->step_cost_ns != UNKNOWN) &&
           !(profile_is_late_at_times(profile) && strcmp(finding->id, "late-rank") == 0);
}

static void find_gain(struct pass *pass, const struct model *model, struct finding *finding) {
    bool is_own_gain = strcmp(finding->id, "slow-steps") == 0;
    enum finding_plan kind = is_own_gain ? PLAN_AT_MOST : PLAN_NONE;
    int64_t ns = finding_stake_ns(finding);
    if (!is_own_gain && can_replay(pass->profile, finding))
        ns = replay_gain(pass, model, finding, OUTLOOK_LIKELY, &kind);
    if (kind == PLAN_NONE)
        return;
    struct gain *gain = &finding->gain;
    /* Host code also holds up other ranks, and the launches in it. Those are other findings. */
    ns = strcmp(finding->id, "gpu-starved") == 0 ? min_i64(ns, finding_stake_ns(finding)) : ns;
    *gain = (struct gain){
        true, kind != PLAN_LIKELY, ns, 0, ns, model_span_ns(model) / max_i64(model->step_count, 1)};
    if (kind == PLAN_AT_MOST)
        return;
    gain->least_ns = min_i64(replay_gain(pass, model, finding, OUTLOOK_WORST, &kind), ns);
    gain->most_ns = max_i64(replay_gain(pass, model, finding, OUTLOOK_BEST, &kind), ns);
    gain->ns = gain->is_bound ? gain->most_ns : ns;
}

static int compare_shares(const void *left, const void *right) {
    const struct path_share *a = left, *b = right;
    return a->ns != b->ns ? compare_i64(b->ns, a->ns)
                          : compare_i64((int64_t)a->key, (int64_t)b->key);
}

static void keep_shares(struct path_shares *shares, const struct path_sum *path) {
    shares->ns = path->ns;
    for (size_t i = 0; i < path->by_name.capacity; i++) {
        const struct map_slot *slot = &path->by_name.slots[i];
        if (slot->used)
            array_push(&shares->names, (struct path_share){(uint64_t)slot->key, slot->value});
    }
    array_sort(&shares->names, compare_shares);
    shares->names.count = shares->names.count < MOST_SHARES ? shares->names.count : MOST_SHARES;
}

static const char *name_host_code(struct profile *profile, const struct path_sum *path) {
    struct buffer text = {0};
    array_for_each (row, &path->rows)
        if (row->kind >= PATH_LINE && row->kind <= PATH_RANGE &&
            percent_of(row->ns, path->ns) >= NAMED_PERCENT)
            buffer_printf(&text, "%s%s (%.0f%%)", text.size ? ", " : "", row->short_name,
                          percent_of(row->ns, path->ns));
    const char *kept = profile_text(profile, text.data);
    buffer_free(&text);
    return kept;
}

static bool finish(struct pass *pass, void *state, struct error *error) {
    (void)state;
    struct profile *profile = pass->profile;
    struct model_source source = {
        profile, NULL, 0, pass->stacks, pass_comm(pass, error), pass->request.progress};
    struct model model = {0};
    bool ok = source.comm && (profile->loop ? model_of_steps(&model, &source, STEP_EVENTS, error)
                                            : model_of_span(&model, &source, SPAN_EVENTS, error));
    if (ok && model.graph)
        keep_shares(shares_of(profile), &model.path);
    if (ok && model.graph && !model.why_not) {
        shares_of(profile)->host_code = name_host_code(profile, &model.path);
        array_for_each (finding, findings_of(profile))
            find_gain(pass, &model, finding);
    }
    findings_sort(findings_of(profile), finding_compare_gains);
    model_free(&model);
    return ok;
}

static void code_share(struct codec *codec, struct path_share *share) {
    code_key(codec, &share->key);
    code_amount(codec, &share->ns);
}

static void code_gain(struct codec *codec, struct gain *gain) {
    gain->is_known = code_number(codec, gain->is_known, 0, 1);
    gain->is_bound = code_number(codec, gain->is_bound, 0, 1);
    int64_t *figures[] = {&gain->ns, &gain->least_ns, &gain->most_ns, &gain->of_ns};
    for (size_t i = 0; gain->is_known && i < COUNT_OF(figures); i++)
        code_amount(codec, figures[i]);
}

/* The findings may have been stored in either order, so each is named by its id and its evidence.
 */
static void code(struct codec *codec, struct profile *profile) {
    struct finding_list *findings = findings_of(profile);
    code_amount(codec, &shares_of(profile)->ns);
    code_optional_text(codec, &shares_of(profile)->host_code);
    CODE_LIST(codec, &shares_of(profile)->names, code_share)
    for (size_t i = 0, count = code_count(codec, findings->count); i < count && !codec->in.broken;
         i++) {
        struct finding named = codec->out ? findings->items[i] : (struct finding){0};
        code_text(codec, &named.id);
        code_evidence(codec, &named.evidence);
        code_gain(codec, &named.gain);
        array_for_each (finding, findings)
            if (text_equal(finding->id, named.id) &&
                finding->evidence.event == named.evidence.event)
                finding->gain = named.gain;
    }
    findings_sort(findings_of(profile), finding_compare_gains);
}

const struct collector gains_collector = {
    .name = "gains",
    .version = 7,
    .detail = PROFILE_OVERVIEW,
    .needs = {&loop_collector, &steps_collector, &findings_collector, &totals_collector,
              &time_collector, &communication_collector},
    .finish = finish,
    .code = code,
};
