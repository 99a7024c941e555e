#include "analysis/profile/codec.h"

#include "analysis/math/sums.h"

int64_t code_number(struct codec *codec, int64_t value, int64_t low, int64_t high) {
    if (codec->out) {
        pack_int(codec->out, value);
        return value;
    }
    value = unpack_int(&codec->in);
    if (value < low || value > high)
        codec->in.broken = true;
    return clamp_i64(value, low, high);
}

void code_any(struct codec *codec, int64_t *value) {
    *value = code_number(codec, *value, INT64_MIN, INT64_MAX);
}

void code_amount(struct codec *codec, int64_t *value) {
    *value = code_number(codec, *value, 0, SUM_LIMIT);
}

void code_maybe(struct codec *codec, int64_t *value) {
    *value = code_number(codec, *value, UNKNOWN, SUM_LIMIT);
    if (*value != UNKNOWN && *value < -SUM_LIMIT)
        codec->in.broken = true;
}

void code_id(struct codec *codec, uint32_t *id, uint32_t lowest, uint32_t count) {
    *id = (uint32_t)code_number(codec, *id, lowest, count);
}

void code_key(struct codec *codec, uint64_t *key) {
    *key = (uint64_t)code_number(codec, (int64_t)*key, INT64_MIN, INT64_MAX);
}

/* Most are whole numbers, which pack smaller. */
void code_real(struct codec *codec, double *value) {
    bool is_whole = *value == floor(*value) && *value <= (double)SUM_LIMIT;
    int64_t whole = code_number(codec, is_whole ? round_ns(*value) : -1, -1, SUM_LIMIT);
    if (whole >= 0)
        *value = (double)whole;
    else if (codec->out)
        pack_double(codec->out, *value);
    else
        *value = unpack_double(&codec->in);
    if (!isfinite(*value) || *value < 0)
        codec->in.broken = true;
}

void code_optional_text(struct codec *codec, const char **text) {
    if (codec->out)
        pack_text(codec->out, *text);
    else
        *text = profile_text(codec->profile, unpack_text(&codec->in));
}

void code_text(struct codec *codec, const char **text) {
    code_optional_text(codec, text);
    if (!*text)
        codec->in.broken = true;
}

size_t code_count(struct codec *codec, size_t count) {
    if (!codec->out)
        return unpack_count(&codec->in);
    pack_int(codec->out, (int64_t)count);
    return count;
}

void code_bins(struct codec *codec, struct distribution *of) {
    of->bin_count = code_count(codec, of->bin_count);
    if (!codec->out && of->bin_count)
        of->bins = xcalloc(of->bin_count, sizeof *of->bins);
    int64_t last = of->min;
    for (size_t i = 0; i < of->bin_count; i++) {
        struct bin *bin = &of->bins[i];
        bin->low = last + code_number(codec, bin->low - last, 0, SUM_LIMIT - last);
        bin->high = bin->low + code_number(codec, bin->high - bin->low, 0, SUM_LIMIT - bin->low);
        bin->count = code_number(codec, bin->count, 1, of->count);
        last = bin->high;
    }
}

void code_distribution(struct codec *codec, struct distribution *of) {
    code_amount(codec, &of->count);
    if (of->count == 0)
        return;
    code_amount(codec, &of->total);
    code_amount(codec, &of->min);
    code_amount(codec, &of->max);
    code_real(codec, &of->median);
    code_real(codec, &of->deviation);
}

void code_durations(struct codec *codec, struct distribution *of) {
    code_distribution(codec, of);
    code_amount(codec, &of->first);
    code_real(codec, &of->steady.mean);
    code_real(codec, &of->steady.variance);
    code_amount(codec, &of->steady.kept);
}

void code_breakdown(struct codec *codec, struct breakdown *breakdown) {
    int64_t left = SUM_LIMIT;
    for (enum part part = 0; part < PART_COUNT; part++) {
        breakdown->parts[part] = code_number(codec, breakdown->parts[part], 0, left);
        left -= breakdown->parts[part];
    }
    for (enum unseen why = 0; why < UNSEEN_COUNT; why++) {
        breakdown->unseen[why] = code_number(codec, breakdown->unseen[why], 0, left);
        left -= breakdown->unseen[why];
    }
}

void code_evidence(struct codec *codec, struct evidence *evidence) {
    evidence->start_ns = code_number(codec, evidence->start_ns, -TRACE_MAX_TIME, TRACE_MAX_TIME);
    evidence->end_ns = code_number(codec, evidence->end_ns, evidence->start_ns, TRACE_MAX_TIME);
    code_amount(codec, &evidence->event);
}

static void code_finding(struct codec *codec, struct finding *finding) {
    code_text(codec, &finding->id);
    code_text(codec, &finding->title);
    code_text(codec, &finding->text);
    code_text(codec, &finding->advice);
    code_amount(codec, &finding->cost_ns);
    code_maybe(codec, &finding->count);
    code_maybe(codec, &finding->step_cost_ns);
    code_maybe(codec, &finding->rank);
    code_evidence(codec, &finding->evidence);
    code_optional_text(codec, &finding->ncu_command);
}

void code_findings(struct codec *codec, struct finding_list *findings) {
    struct finding_list by_cost = {0};
    array_for_each (finding, findings)
        array_push(&by_cost, *finding);
    findings_sort(&by_cost, finding_compare);
    CODE_LIST(codec, codec->out ? &by_cost : findings, code_finding)
    array_free(&by_cost);
}
