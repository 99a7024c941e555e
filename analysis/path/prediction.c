#include "analysis/path/prediction.h"

#include "analysis/math/sums.h"
#include "base/units.h"

enum {
    STEP_EVENTS = 200000,
    SPAN_EVENTS = 400000, /* beyond it, the steps stand for a run that has a loop */
    LONE_SPAN_EVENTS = 2000000,
    MOST_NAMED = 4,
    LIMITS_NAMED = 3,
    NO_CHANGE_PERCENT = 1,
    NOTABLE_PERCENT = 5,
};

static const struct {
    const char *lead, *lack, *note;
} remedies[REMEDY_COUNT] = {
    [REMEDY_GRAPH] = {"as a CUDA graph", "no kernel is launched by itself",
                      "One graph is taken to replace all of a step's launches, and the short host "
                      "code between them. Waits, the code after them and long host work stay. The "
                      "high figure is for a graph of half the step, and the low one for a graph "
                      "that also replaces the code after the waits."},
    [REMEDY_PINNED] = {"with pinned copies", "no copy is known to use pageable memory",
                       "Pinned copies are taken to run as fast as the run's own, or else as this "
                       "GPU's usual link."},
    [REMEDY_NO_WAITS] =
        {"without the waits", "no call waits for the GPU",
         "A wait can go only if the host does not use the result, which no trace shows."},
    [REMEDY_BALANCE] =
        {"with balanced ranks", "there is only one rank",
         "Extra work is shared out evenly. The lower figure is for work that goes away."},
    [REMEDY_NO_PROFILER] =
        {"without the profiler", NULL,
         "The profiler's cost is a usual one, and was not measured in this run."},
};

struct predictor {
    struct prediction *prediction;
    const struct model_source *source;
    const struct what_if *what_if;
    struct scaled *scaled; /* by scaling */
    bool applies[REMEDY_COUNT];
};

static bool make_plan(struct predictor *predictor, struct plan *plan, enum outlook outlook,
                      struct error *error) {
    const struct model_source *source = predictor->source;
    const struct what_if *what_if = predictor->what_if;
    for (enum remedy remedy = 0; remedy < REMEDY_COUNT; remedy++)
        if (what_if->remedies[remedy] && remedy != REMEDY_BALANCE)
            predictor->applies[remedy] |= remedy_apply(plan, remedy, outlook, source->stacks);
    for (size_t i = 0; i < what_if->scalings.count; i++) {
        struct scaled scaled = {0}, *kept = &predictor->scaled[i];
        bool ok = scaling_apply(plan, &what_if->scalings.items[i], source->names, source->run,
                                source->stacks, &scaled, error);
        bool is_first = interner_count(&kept->names) == 0;
        interner_free(is_first ? &kept->names : &scaled.names);
        *kept = is_first ? scaled : *kept;
        if (!ok)
            return false;
    }
    if (what_if->remedies[REMEDY_BALANCE]) /* of the work that is left */
        predictor->applies[REMEDY_BALANCE] |=
            remedy_apply(plan, REMEDY_BALANCE, outlook, source->stacks);
    return true;
}

static bool has_remedy(const struct what_if *what_if) {
    for (enum remedy remedy = 0; remedy < REMEDY_COUNT; remedy++)
        if (what_if->remedies[remedy])
            return true;
    return false;
}

static void set(struct estimate *estimate, enum outlook from, int64_t change_ns) {
    for (enum outlook outlook = from; outlook < OUTLOOK_COUNT; outlook++)
        estimate->ns[outlook] = max_i64(estimate->recorded_ns + change_ns, 0);
}

static void take_replay(struct predictor *predictor, const struct model *model,
                        const struct timing *timing, enum outlook outlook) {
    struct prediction *prediction = predictor->prediction;
    int64_t change_ns = model_change_ns(model, timing);
    if (!model->step_count) {
        set(&prediction->active, outlook, change_ns);
        return;
    }
    double each_ns = (double)change_ns / (double)model->step_count;
    set(&prediction->step, outlook, model_median_change_ns(model, timing));
    set(&prediction->mean_step, outlook, round_ns(each_ns));
    set(&prediction->active, outlook,
        round_ns(each_ns * (double)loop_steady_count(predictor->source->profile->loop)));
}

/* With `leads`, its paths are the prediction's. */
static bool replay(struct predictor *predictor, struct model *model, bool leads,
                   struct error *error) {
    enum outlook outlooks = has_remedy(predictor->what_if) ? OUTLOOK_COUNT : OUTLOOK_LIKELY + 1;
    bool ok = true;
    for (enum outlook outlook = 0; ok && outlook < outlooks; outlook++) {
        struct plan plan = plan_unchanged(model->graph);
        ok = make_plan(predictor, &plan, outlook, error);
        struct timing timing = timing_replayed(&plan);
        take_replay(predictor, model, &timing, outlook);
        if (leads && outlook == OUTLOOK_LIKELY)
            predictor->prediction->after = model_path_of(model, &timing, predictor->source);
        timing_free(&timing);
        plan_free(&plan);
    }
    return ok;
}

static bool all_apply(const struct predictor *predictor, struct error *error) {
    const struct what_if *what_if = predictor->what_if;
    for (size_t i = 0; i < what_if->scalings.count; i++)
        if (interner_count(&predictor->scaled[i].names) == 0)
            return fail(error,
                        "no kernel, copy, call, range, function or line matches '%s' in the time "
                        "that is replayed. A function that makes no CUDA call is known only from "
                        "record --sample",
                        what_if->scalings.items[i].pattern);
    bool changes = what_if->scalings.count > 0;
    for (enum remedy remedy = 0; remedy < REMEDY_COUNT; remedy++)
        changes |= predictor->applies[remedy];
    for (enum remedy remedy = 0; !changes && remedy < REMEDY_COUNT; remedy++)
        if (what_if->remedies[remedy])
            return fail(error, "nothing would change %s: %s", remedies[remedy].lead,
                        remedies[remedy].lack);
    return true;
}

static void add_names(struct buffer *text, const struct scaled *scaled, uint32_t most) {
    uint32_t count = interner_count(&scaled->names), named = count > most ? most - 1 : count;
    for (uint32_t id = 1; id <= named; id++)
        buffer_printf(text, "%s%s",
                      id == 1       ? ""
                      : id == count ? " and "
                                    : ", ",
                      interner_key(&scaled->names, id));
    if (named < count)
        buffer_printf(text, named ? " and %s more" : "%s names", units_count(count - named).text);
}

static void add_changes(struct buffer *text, const struct predictor *predictor) {
    const struct what_if *what_if = predictor->what_if;
    for (size_t i = 0; i < what_if->scalings.count; i++) {
        double factor = what_if->scalings.items[i].factor;
        buffer_printf(text, "%s%s ", text->size ? " and " : "", factor == 0 ? "without" : "with");
        add_names(text, &predictor->scaled[i], MOST_NAMED);
        if (factor != 0)
            buffer_printf(text, " at %g%% of %s time", 100 * factor,
                          interner_count(&predictor->scaled[i].names) > 1 ? "their" : "its");
    }
    for (enum remedy remedy = 0; remedy < REMEDY_COUNT; remedy++)
        if (predictor->applies[remedy])
            buffer_printf(text, "%s%s", text->size ? " and " : "", remedies[remedy].lead);
    text->data[0] = (char)(text->data[0] - 'a' + 'A');
}

static void add_estimate(struct buffer *text, const struct estimate *estimate, bool is_brief) {
    int64_t before_ns = estimate->recorded_ns, ns = estimate->ns[OUTLOOK_LIKELY];
    int64_t least_ns = min_i64(estimate->ns[OUTLOOK_BEST], ns),
            most_ns = max_i64(estimate->ns[OUTLOOK_WORST], ns);
    double percent = percent_of(llabs(ns - before_ns), before_ns);
    buffer_printf(text, "%s instead of %s", units_duration(ns).text,
                  units_duration(before_ns).text);
    bool is_unsure = percent_of(most_ns - least_ns, ns) >= NOTABLE_PERCENT;
    if (percent < NO_CHANGE_PERCENT)
        buffer_printf(text, ": %sno real %s", is_unsure ? "probably " : "",
                      ns > before_ns ? "loss" : "gain");
    else if (ns > 0 && 2 * ns <= before_ns)
        buffer_printf(text, ": %.1fx faster", (double)before_ns / (double)ns);
    else if (before_ns > 0 && ns >= 2 * before_ns)
        buffer_printf(text, ": %.1fx slower", (double)ns / (double)before_ns);
    else
        buffer_printf(text, ": %.0f%% %s", percent, ns < before_ns ? "less" : "more");
    if (!is_brief && is_unsure)
        buffer_printf(text, ". It could be anywhere from %s to %s", units_duration(least_ns).text,
                      units_duration(most_ns).text);
}

static void add_limits(struct buffer *text, const struct path_sum *path) {
    for (size_t i = 0; i < path->rows.count && i < LIMITS_NAMED; i++) {
        const struct path_row *row = &path->rows.items[i];
        if (i > 0 && percent_of(row->ns, path->ns) < 2 * NOTABLE_PERCENT)
            break;
        buffer_printf(text, "%s%s (%.0f%%)", i ? ", then " : " What limits it then is ",
                      row->short_name, percent_of(row->ns, path->ns));
    }
    buffer_add_text(text, path->rows.count ? "." : "");
}

/* The run's length follows the mean step, so that leads where the median tells another story. */
static bool mean_leads(const struct prediction *prediction) {
    const struct estimate *mean = &prediction->mean_step, *median = &prediction->step;
    return prediction->step_count > 0 &&
           percent_of(llabs(mean->ns[OUTLOOK_LIKELY] - mean->recorded_ns -
                            median->ns[OUTLOOK_LIKELY] + median->recorded_ns),
                      mean->recorded_ns) >= NOTABLE_PERCENT;
}

static void write_text(const struct predictor *predictor) {
    struct prediction *prediction = predictor->prediction;
    bool has_step = prediction->step_count > 0;
    struct buffer text = {0};
    add_changes(&text, predictor);
    if (mean_leads(prediction)) {
        buffer_add_text(&text, ", the mean step would take ");
        add_estimate(&text, &prediction->mean_step, false);
        buffer_add_text(&text, ". The median step would take ");
        add_estimate(&text, &prediction->step, true);
    } else {
        buffer_add_text(&text, has_step ? ", a step would take " : ", the active span would take ");
        add_estimate(&text, has_step ? &prediction->step : &prediction->active, false);
    }
    buffer_add_char(&text, '.');
    add_limits(&text, &prediction->after);
    prediction->text = buffer_take(&text);
}

static void write_notes(const struct predictor *predictor, const struct model *model) {
    struct prediction *prediction = predictor->prediction;
    const struct profile *profile = predictor->source->profile;
    for (enum remedy remedy = 0; remedy < REMEDY_COUNT; remedy++)
        if (predictor->applies[remedy])
            array_push(&prediction->notes, xstrdup(remedies[remedy].note));
        else if (predictor->what_if->remedies[remedy])
            array_push(&prediction->notes, xasprintf("Nothing would change %s: %s.",
                                                     remedies[remedy].lead, remedies[remedy].lack));
    double percent = percent_of(model->path.unexplained_ns, model->path.ns);
    if (percent >= NO_CHANGE_PERCENT)
        array_push(
            &prediction->notes,
            xasprintf(
                "Nothing in the trace explains %.0f%% of the path%s. That time is kept as it was.",
                percent,
                profile_ranks_share_gpus(profile) ? ", as the ranks take turns on a GPU" : ""));
    if (model->graph->blind_waits > model->step_count)
        array_push(&prediction->notes,
                   xstrdup("Streams wait for events whose records the file lacks. Those waits are "
                           "known only where they held work up, so a gain may be too high."));
    if (profile_hides_waiting(profile))
        array_push(
            &prediction->notes,
            xstrdup(
                "How long it waits for other ranks is not known, and is taken to stay the same."));
}

static struct estimate unknown_estimate(int64_t recorded_ns) {
    return (struct estimate){recorded_ns, {UNKNOWN, UNKNOWN, UNKNOWN}};
}

static void set_recorded(struct prediction *prediction, const struct profile *profile) {
    const struct loop *loop = profile->loop;
    int64_t active_ns = profile->first_gpu_ns == UNKNOWN && loop
                            ? loop->end_ns - loop->start_ns
                            : breakdown_active(&profile->breakdown);
    prediction->active = unknown_estimate(active_ns);
    prediction->step = unknown_estimate(loop ? round_ns(loop->time.median) : UNKNOWN);
    prediction->mean_step =
        unknown_estimate(loop ? loop->time.total / max_i64(loop->time.count, 1) : UNKNOWN);
}

/* Where the whole span can be replayed too, its figure takes the place of that from the steps. */
static bool replay_all(struct predictor *predictor, struct model *lead, struct error *error) {
    struct model span = {0};
    bool ok = replay(predictor, lead, true, error);
    if (ok && lead->step_count)
        ok = model_of_span(&span, predictor->source, SPAN_EVENTS, error);
    if (ok && span.graph && !span.why_not)
        ok = replay(predictor, &span, false, error);
    model_free(&span);
    return ok && all_apply(predictor, error);
}

bool predict(struct prediction *prediction, const struct model_source *source,
             const struct what_if *what_if, struct error *error) {
    struct predictor predictor = {prediction, source, what_if,
                                  xcalloc(what_if->scalings.count + 1, sizeof(struct scaled))};
    struct model lead = {0};
    *prediction = (struct prediction){0};
    set_recorded(prediction, source->profile);
    bool ok = source->profile->loop ? model_of_steps(&lead, source, STEP_EVENTS, error)
                                    : model_of_span(&lead, source, LONE_SPAN_EVENTS, error);
    prediction->step_count = lead.step_count;
    bool changes = what_if->scalings.count || has_remedy(what_if);
    if (!lead.why_not && what_if->remedies[REMEDY_BALANCE] &&
        profile_is_late_at_times(source->profile))
        lead.why_not =
            xstrdup("No one rank is late throughout. Choose steps in which one is, with --steps.");
    if (ok && lead.why_not) {
        prediction->text = xasprintf("There is no prediction. %s", lead.why_not);
    } else if (ok && changes && (ok = replay_all(&predictor, &lead, error))) {
        prediction->is_given = true;
        write_text(&predictor);
        write_notes(&predictor, &lead);
    }
    prediction->before = lead.path;
    lead.path = (struct path_sum){0};
    model_free(&lead);
    for (size_t i = 0; i < what_if->scalings.count; i++)
        interner_free(&predictor.scaled[i].names);
    free(predictor.scaled);
    return ok;
}

void prediction_free(struct prediction *prediction) {
    path_sum_free(&prediction->before);
    path_sum_free(&prediction->after);
    free(prediction->text);
    array_for_each (note, &prediction->notes)
        free(*note);
    array_free(&prediction->notes);
}

void what_if_free(struct what_if *what_if) {
    array_for_each (scaling, &what_if->scalings)
        free((char *)scaling->pattern);
    array_free(&what_if->scalings);
}

const char *remedy_name(enum remedy remedy) {
    static const char *const names[REMEDY_COUNT] = {"as-graph", "pinned", "no-waits", "balanced",
                                                    "no-profiler"};
    return names[remedy];
}
