#include "analysis/pass/draft.h"

#include "analysis/pass/time.h"
#include "analysis/profile/ncu_command.h"
#include "trace/read/identity.h"

#include <stdio.h>
#include <string.h>

enum {
    SHOWN_PERCENT = 1,    /* of the active span */
    STARTUP_PERCENT = 50, /* of the wall time */
};

const struct time_symptoms *draft_symptoms(struct pass *pass) {
    return profile_section(pass->profile, &time_symptoms_section);
}

int64_t draft_span_ns(const struct pass *pass) {
    const struct profile *profile = pass->profile;
    if (profile->run.has_no_timeline)
        return profile->kernel_sum_ns;
    if (profile->first_gpu_ns == UNKNOWN)
        return profile->communication.span_ns;
    return profile->step_count ? breakdown_wall(&profile->breakdown)
                               : breakdown_active(&profile->breakdown);
}

/* Frees the text. */
static char *with_line(struct pass *pass, char *text, int64_t evidence) {
    struct event event;
    uint32_t site = trace_event(pass->trace, evidence, &event)
                        ? stacks_facts(pass->stacks, stacks_of_event(pass->stacks, &event))->site
                        : 0;
    if (!site)
        return text;
    bool is_work = trace_lane_of(pass->trace, &event)->kind == LANE_STREAM;
    char *longer = xasprintf("%s %s %s.", text, is_work ? "One is launched" : "The worst is",
                             stacks_at(pass->stacks, site));
    free(text);
    return longer;
}

static const char *ncu_command_for(struct pass *pass, int64_t evidence) {
    struct event kernel;
    char *command = trace_event(pass->trace, evidence, &kernel)
                        ? ncu_command(pass->trace, pass->profile, &kernel, pass->request.progress)
                        : NULL;
    const char *kept = command ? profile_text(pass->profile, command) : NULL;
    free(command);
    return kept;
}

void draft_report(struct pass *pass, const struct draft *draft, char *text) {
    text = draft->names_its_code ? text : with_line(pass, text, draft->symptom.evidence.event);
    struct profile *profile = pass->profile;
    const struct symptom *symptom = &draft->symptom;
    struct finding finding = {draft->id,
                              draft->title,
                              profile_text(profile, text),
                              draft->advice,
                              symptom->ns,
                              draft->least_count ? symptom->count : UNKNOWN,
                              symptom->evidence,
                              profile->step_count ? profile_per_step_ns(profile, symptom->ns)
                                                  : UNKNOWN,
                              draft->process ? process_rank(pass->trace, draft->process) : UNKNOWN};
    free(text);
    bool is_costly =
        draft->is_of_wall_time
            ? percent_of(symptom->ns, breakdown_wall(&profile->breakdown)) >= STARTUP_PERCENT
            : percent_of(symptom->ns, draft_span_ns(pass)) >= SHOWN_PERCENT;
    if (is_costly && draft->is_of_kernel)
        finding.ncu_command = ncu_command_for(pass, symptom->evidence.event);
    if (is_costly && !draft->is_told_otherwise && symptom->count >= draft->least_count)
        array_push(&profile->findings, finding);
    else if (symptom->ns > 0 || symptom->count > 0)
        array_push(&profile->minor_findings, finding);
}

struct symptom draft_per_gpu(const struct pass *pass, struct symptom symptom) {
    symptom.ns /= max_i64((int64_t)pass->profile->devices.count, 1);
    return symptom;
}

const struct type_facts *draft_facts_of(struct pass *pass, const struct cause *cause) {
    static const struct type_facts none;
    const struct row *row = cause->key ? profile_find_row(pass->profile, cause->key) : NULL;
    return row ? catalog_facts(pass->catalog, row->type) : &none;
}

struct quantity draft_cost(const struct pass *pass, int64_t ns) {
    struct quantity cost = units_duration(profile_per_step_ns(pass->profile, ns));
    size_t length = strlen(cost.text);
    snprintf(cost.text + length, sizeof cost.text - length, "%s",
             pass->profile->step_count ? " a step" : "");
    return cost;
}

static bool is_rare(const struct pass *pass, int64_t count) {
    return count < pass->profile->step_count / 2;
}

struct quantity draft_bytes(const struct pass *pass, int64_t count, int64_t bytes) {
    return units_bytes(is_rare(pass, count) ? bytes : profile_per_step_ns(pass->profile, bytes));
}

/* Frees the text. */
static const char *keep(struct pass *pass, char *text) {
    const char *kept = profile_text(pass->profile, text);
    free(text);
    return kept;
}

const char *draft_count(struct pass *pass, int64_t count, const char *one, const char *many) {
    int64_t steps = pass->profile->step_count;
    if (is_rare(pass, count))
        return keep(pass, xasprintf("%s %s in %s steps", units_count(count).text,
                                    count == 1 ? one : many, units_count(steps).text));
    struct quantity each = units_mean_count(profile_per_step(pass->profile, count));
    return keep(pass, xasprintf("%s %s", each.text, strcmp(each.text, "1") == 0 ? one : many));
}

const char *draft_gpu(const struct pass *pass) {
    return pass->profile->devices.count ? "On average each GPU" : "The GPU";
}

const char *draft_over_all(struct pass *pass) {
    size_t ranks = pass->profile->ranks.count;
    size_t count = ranks ? ranks : pass->profile->devices.count;
    const char *what = ranks ? "ranks" : "GPUs";
    if (count < 2)
        return "";
    return keep(pass, count == 2 ? xasprintf(", summed over both %s", what)
                                 : xasprintf(", summed over %zu %s", count, what));
}

const char *draft_call(struct pass *pass, const struct symptom *symptom) {
    struct event call;
    return trace_event(pass->trace, symptom->evidence.event, &call)
               ? names_short(pass->names, 0, call.type)
               : "this";
}
