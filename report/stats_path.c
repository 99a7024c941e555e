/* The report critical_path_sum. */
#include "analysis/analysis.h"
#include "analysis/loop/finder.h"
#include "base/units.h"
#include "report/prediction.h"

enum {
    SPAN_EVENTS = 1000000,
    STEP_EVENTS = 200000,
};

/* Where the span is too long, some steady steps stand for it. */
static bool make_model(struct model *model, const struct model_source *source,
                       const struct stats_stream *to, struct error *error) {
    const struct loop *loop = source->profile->loop;
    if (!model_of_span(model, source, SPAN_EVENTS, error))
        return false;
    if (model->graph && loop && !scope_limits_time(to->scope))
        buffer_printf(
            to->remarks,
            "critical_path_sum includes set-up and warm-up; --steps %lld: leaves those out",
            (long long)loop->first_step + loop->warm_up_count);
    if (model->graph || !loop)
        return true;
    model_free(model);
    if (!model_of_steps(model, source, STEP_EVENTS, error))
        return false;
    if (model->graph)
        buffer_printf(
            to->remarks, "critical_path_sum is of steps %lld to %lld alone, which take %s",
            (long long)model->first_step, (long long)(model->first_step + model->step_count - 1),
            units_duration(model_span_ns(model)).text);
    return true;
}

bool stats_critical_path(const struct report_run *run, const struct stats_stream *to,
                         struct error *error) {
    struct scope scope = *to->scope;
    if (scope.within || scope.filter)
        return fail(error, "critical_path_sum is of all that happens in a time, so it takes "
                           "neither --within nor --filter");
    scope.has_range &= !scope.has_steps;
    struct profile *profile =
        profile_get_with(run->trace, &scope, PROFILE_OVERVIEW,
                         scope.has_range ? NULL : &steps_collector, to->progress, error);
    struct model_source source = {profile, run->names,  run->run, stacks_new(run->trace),
                                  NULL,    to->progress};
    struct model model = {0};
    bool ok = profile && make_model(&model, &source, to, error);
    if (ok && !model.graph)
        buffer_printf(to->remarks, "there is no critical path. %s", model.why_not);
    if (ok && (model.graph || to->page->format != PAGE_TEXT)) {
        int64_t steps =
            !model.step_count && scope.has_steps ? profile->loop->step_count : model.step_count;
        page_table_once(to->page, to->key, table_of_path(&model.path, steps));
    }
    model_free(&model);
    stacks_free(source.stacks);
    profile_free(profile);
    return ok;
}
