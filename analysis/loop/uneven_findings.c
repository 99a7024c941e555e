#include "analysis/loop/uneven_findings.h"

#include "analysis/loop/step_profile.h"
#include "analysis/math/sums.h"
#include "analysis/pass/findings.h"
#include "base/units.h"

enum {
    TIMES_THE_MEAN = 2, /* a step with less of a finding has only its share */
};

/* The slow steps that have far more than their share of one finding. */
struct outliers {
    ARRAY(int64_t) numbers;
    int64_t ns;
    bool have_evidence; /* else a finding of that id may be about another kernel or rank there */
};

static void add_step(struct outliers *outliers, const struct finding *finding,
                     const struct profile *step) {
    const struct finding *own = finding_by_id(&step->findings, finding->id);
    own = own ? own : finding_by_id(&step->minor_findings, finding->id);
    if (!own || own->cost_ns / TIMES_THE_MEAN <= finding->step_cost_ns)
        return;
    array_push(&outliers->numbers, step->scope.first_step);
    sum_add(&outliers->ns, own->cost_ns);
    outliers->have_evidence |= own->evidence.event == finding->evidence.event &&
                               own->evidence.start_ns == finding->evidence.start_ns;
}

static void mark(struct profile *steady, struct finding *finding, const struct outliers *outliers) {
    if (!outliers->have_evidence || outliers->ns <= finding->cost_ns / 2)
        return;
    size_t count = outliers->numbers.count;
    struct buffer text = {0};
    buffer_printf(&text, "%s Step%s", finding->text, plural_s((int64_t)count));
    for (size_t i = 0; i < count; i++)
        buffer_printf(&text, "%s%lld",
                      i == 0           ? " "
                      : i + 1 == count ? " and "
                                       : ", ",
                      (long long)outliers->numbers.items[i]);
    buffer_printf(&text, " alone hold%s %.0f%% of the time at stake.", count == 1 ? "s" : "",
                  percent_of(min_i64(outliers->ns, finding->cost_ns), finding->cost_ns));
    finding->text = profile_text(steady, text.data);
    buffer_free(&text);
}

bool uneven_findings_mark(struct pass *pass, struct loop *loop, struct error *error) {
    static const struct collector *const collectors[] = {&findings_collector, NULL};
    struct profile *steady = loop->steady;
    struct finding_list *findings = &steady->findings;
    if (findings->count == 0 || steady->step_count <= TIMES_THE_MEAN)
        return true;
    struct outliers *outliers = xcalloc(findings->count, sizeof *outliers);
    bool ok = true;
    array_for_each (slow, &loop->slow) {
        const struct step *step = &slow->step;
        if (!ok || step->number < steady->scope.first_step ||
            step->number > steady->scope.last_step)
            continue;
        struct profile *own = step_profile_new(pass, step, step, collectors, error);
        ok = own != NULL;
        for (size_t i = 0; ok && i < findings->count; i++)
            add_step(&outliers[i], &findings->items[i], own);
        profile_free(own);
    }
    for (size_t i = 0; i < findings->count; i++) {
        mark(steady, &findings->items[i], &outliers[i]);
        array_free(&outliers[i].numbers);
    }
    free(outliers);
    return ok;
}
