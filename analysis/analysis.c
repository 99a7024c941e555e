#include "analysis/analysis.h"

#include "analysis/collectors.h"
#include "analysis/loop/finder.h"
#include "analysis/pass/lacks.h"
#include "analysis/pass/projections.h"
#include "analysis/pass/rows.h"
#include "analysis/pass/store.h"
#include "analysis/pass/walk.h"
#include "analysis/profile/windows.h"
#include "base/units.h"
#include "trace/read/derived.h"

/* One request for a profile. */
struct job {
    struct trace *trace;
    struct pass_request request;
    struct collector_list wanted;
    struct collector_list loaded, missing; /* of those, and of what the missing ones need */
    struct collector_list broken;          /* whose stored bytes are not to be tried again */
};

static bool rests_on_steps(const struct collector *collector) {
    for (size_t i = 0; i < MOST_NEEDS && collector->needs[i]; i++)
        if (rests_on_steps(collector->needs[i]))
            return true;
    return collector == &steps_collector;
}

/* A part of a run has a loop only if it is a window, or was selected by its steps. */
static struct collector_list listed_for(const struct scope *scope, enum profile_detail detail) {
    bool has_loop =
        !scope->within && (scope->has_steps || scope->window.is_set || !scope->has_range);
    struct collector_list list = {0};
    for (size_t i = 0; collector_at(i); i++)
        if (collector_at(i)->detail <= detail && (has_loop || !rests_on_steps(collector_at(i))))
            array_push(&list, collector_at(i));
    return list;
}

/* What is stored rests on the steps that were found unaided. */
static bool is_storable(const struct job *job, const struct collector *collector) {
    return !job->request.scope.step_marker || !rests_on_steps(collector);
}

static void job_free(struct job *job) {
    array_free(&job->wanted);
    array_free(&job->loaded);
    array_free(&job->missing);
    array_free(&job->broken);
}

static struct profile *discard(struct profile *profile) {
    profile_free(profile);
    return NULL;
}

/* Computes all that is wanted but not loaded into the profile, whatever is stored. */
static struct profile *compute(struct job *job, struct profile *profile, struct error *error) {
    struct collector_list all = {0};
    array_for_each (collector, &job->wanted)
        collector_list_add(&all, *collector);
    job->missing.count = 0;
    array_for_each (collector, &all)
        if (!collector_list_has(&job->loaded, *collector))
            array_push(&job->missing, *collector);
    array_free(&all);
    return pass_run(job->trace, &job->request, &job->missing, profile, error) ? profile
                                                                              : discard(profile);
}

static struct profile *compute_afresh(struct job *job, struct error *error) {
    job->loaded.count = 0;
    return compute(job, profile_new(job->trace, &job->request.scope), error);
}

bool analysis_finish(struct trace *trace, const char *scratch_folder,
                     const struct progress *progress, struct error *error) {
    struct job job = {trace,
                      {.scratch_folder = scratch_folder, .progress = progress},
                      listed_for(&(struct scope){0}, PROFILE_ON_REQUEST)};
    struct profile *profile = compute_afresh(&job, error);
    bool ok = profile != NULL;
    for (size_t i = 0; ok && i < job.wanted.count; i++) {
        const struct collector *collector = job.wanted.items[i];
        struct buffer bytes = {0};
        store_pack(trace, collector, profile, &bytes);
        ok = trace_put_derived(trace, collector->name, store_version(collector), &bytes, error);
        buffer_free(&bytes);
    }
    profile_free(profile);
    job_free(&job);
    return ok;
}

/* Loads the collector's results, or lists it as missing after what it needs. False if stored bytes
 * were broken, which spoils the profile. */
static bool load(struct job *job, const struct collector *collector, struct profile *profile) {
    if (collector_list_has(&job->loaded, collector) || collector_list_has(&job->missing, collector))
        return true;
    enum store_result result =
        collector_list_has(&job->broken, collector) || !is_storable(job, collector)
            ? STORE_MISSING
            : store_load(job->trace, collector, profile);
    if (result != STORE_MISSING) {
        array_push(result == STORE_LOADED ? &job->loaded : &job->broken, collector);
        return result == STORE_LOADED;
    }
    for (size_t i = 0; i < MOST_NEEDS && collector->needs[i]; i++)
        if (!load(job, collector->needs[i], profile))
            return false;
    array_push(&job->missing, collector);
    return true;
}

static struct profile *load_what_is_stored(struct job *job, struct error *error) {
    for (;;) {
        job->loaded.count = job->missing.count = 0;
        struct profile *profile = profile_new(job->trace, &job->request.scope);
        if (!lacks_attach(job->trace, profile, job->request.progress, error))
            return discard(profile);
        array_push(&job->loaded, &lacks_collector);
        bool ok = true;
        array_for_each (collector, &job->wanted)
            ok = ok && load(job, *collector, profile);
        if (ok)
            return profile;
        profile_free(profile);
    }
}

/* Stored results are of the whole run, with no filter. */
static struct profile *load_and_complete(struct job *job, struct error *error) {
    struct profile *profile = load_what_is_stored(job, error);
    if (!profile)
        return NULL;
    struct pass_request whole = {.scope.step_marker = job->request.scope.step_marker,
                                 .progress = job->request.progress};
    if (job->missing.count && !pass_run(job->trace, &whole, &job->missing, profile, error))
        return discard(profile);
    array_for_each (collector, &job->missing) {
        if (!is_storable(job, *collector))
            continue;
        struct buffer bytes = {0};
        store_pack(job->trace, *collector, profile, &bytes);
        trace_cache_derived(job->trace, (*collector)->name, store_version(*collector), &bytes);
        buffer_free(&bytes);
    }
    return profile;
}

/* Whether the filter takes some members of a row and not others. */
static bool splits_a_row(const struct profile *profile, struct resolved_scope *resolved) {
    array_for_each (row, &profile->rows) {
        bool is_selected = scope_has_type(resolved, row->type);
        array_for_each (variant, &row->variants)
            if (scope_has_type(resolved, variant->type) != is_selected)
                return true;
        array_for_each (type, &row->folded_types)
            if (scope_has_type(resolved, *type) != is_selected)
                return true;
    }
    return false;
}

static bool folds_ranges(const struct profile *profile) {
    array_for_each (row, &profile->rows)
        if (row->folded_types.count)
            return true;
    return false;
}

/* Computes the rows and any projections again, as those that are stored fold their ranges. */
static struct profile *unfold_ranges(struct job *job, struct profile *profile,
                                     struct error *error) {
    array_for_each (row, &profile->rows)
        row_free(row);
    profile->rows.count = profile->projections.count = 0;
    job->missing.count = 0;
    array_push(&job->missing, &rows_collector);
    if (collector_list_has(&job->wanted, &projections_collector))
        array_push(&job->missing, &projections_collector);
    return pass_run(job->trace, &job->request, &job->missing, profile, error) ? profile
                                                                              : discard(profile);
}

#define KEEP_SELECTED(list, resolved, type)                                                        \
    do {                                                                                           \
        size_t kept = 0;                                                                           \
        array_for_each (item, list)                                                                \
            if (scope_has_type(resolved, item->type))                                              \
                (list)->items[kept++] = *item;                                                     \
        (list)->count = kept;                                                                      \
    } while (0)

static void drop_hidden(struct profile *profile, struct resolved_scope *resolved) {
    array_for_each (row, &profile->rows)
        if (!scope_has_type(resolved, row->type))
            row_free(row);
    KEEP_SELECTED(&profile->rows, resolved, type);
    KEEP_SELECTED(&profile->launches, resolved, type);
    KEEP_SELECTED(&profile->timings, resolved, kernel_type);
    KEEP_SELECTED(&profile->projections, resolved, type);
    KEEP_SELECTED(&profile->communication.rows, resolved, type);
    if (profile->loop)
        drop_hidden(profile->loop->steady, resolved);
}

/* Whether it tells only of lacks that lie outside the scope's time. */
static bool is_of_other_times(const struct profile *profile, const char *warning) {
    bool is_of_lack = false;
    array_for_each (lack, &profile->lacks) {
        if (lack->text == warning && scope_has_lack(&profile->scope, lack))
            return false;
        is_of_lack |= lack->text == warning;
    }
    return is_of_lack;
}

static void drop_warnings_outside(struct profile *profile) {
    size_t kept = 0;
    array_for_each (warning, &profile->warnings)
        if (!is_of_other_times(profile, *warning))
            profile->warnings.items[kept++] = *warning;
    profile->warnings.count = kept;
}

/* Sets the scope's range to that of its steps, the last of which may lie beyond the loop. */
static bool select_steps(const struct profile *profile, struct scope *scope, struct error *error) {
    const struct found_steps *found = profile_find_section(profile, &found_steps_section);
    const struct steps *steps = &found->steps;
    if (steps->count == 0)
        return fail(error,
                    "--steps: this %s has no loop. %s Say what begins a step with --step-marker",
                    scope->window.is_set ? "window" : "run",
                    found->no_loop ? found->no_loop : "It has no GPU work on a timeline.");
    if (scope->first_step >= steps->count)
        return fail(error, "--steps: there is no step %s; the last is %s",
                    units_count(scope->first_step).text, units_count(steps->count - 1).text);
    scope->last_step = min_i64(scope->last_step, steps->count - 1);
    scope->has_range = true;
    scope->from_ns = steps_at(steps, scope->first_step).start_ns;
    scope->to_ns = steps_at(steps, scope->last_step).end_ns;
    return true;
}

/* A profile that holds only the steps, with the scope's range set by them. */
static struct profile *find_steps(struct trace *trace, const struct scope *scope,
                                  const struct progress *progress, struct error *error) {
    struct job job = {trace, {.scope = *scope, .progress = progress}};
    array_push(&job.wanted, &steps_collector);
    if (scope->window.is_set)
        job.request.scope = scope_of_loop(scope);
    struct profile *profile = scope->window.is_set ? compute(&job, profile_new(trace, scope), error)
                                                   : load_and_complete(&job, error);
    job_free(&job);
    return profile && select_steps(profile, &profile->scope, error) ? profile : discard(profile);
}

struct profile *profile_get_lacks(struct trace *trace, const struct progress *progress,
                                  struct error *error) {
    struct profile *profile = profile_new(trace, &(struct scope){0});
    return lacks_attach(trace, profile, progress, error) ? profile : discard(profile);
}

bool analysis_resolve_steps(struct trace *trace, struct scope *scope,
                            const struct progress *progress, struct error *error) {
    if (!windows_resolve(trace, scope, error))
        return false;
    struct profile *profile = scope->has_steps ? find_steps(trace, scope, progress, error) : NULL;
    bool ok = !scope->has_steps || (profile && select_steps(profile, scope, error));
    profile_free(profile);
    return ok;
}

static struct profile *compute_for_steps(struct job *job, struct error *error) {
    struct profile *profile =
        find_steps(job->trace, &job->request.scope, job->request.progress, error);
    if (!profile)
        return NULL;
    job->request.scope = profile->scope;
    array_push(&job->loaded, &steps_collector);
    return compute(job, profile, error);
}

static struct profile *run_job(struct job *job, struct resolved_scope *filter,
                               struct error *error) {
    if (job->request.scope.has_steps)
        return compute_for_steps(job, error);
    if (scope_limits_time(&job->request.scope))
        return compute_afresh(job, error);
    struct profile *profile = load_and_complete(job, error);
    if (profile && job->request.scope.filter && splits_a_row(profile, filter)) {
        profile_free(profile);
        return compute_afresh(job, error);
    }
    bool unfolds = profile && job->request.scope.lists_every_range && folds_ranges(profile);
    return unfolds ? unfold_ranges(job, profile, error) : profile;
}

struct profile *profile_get_with(struct trace *trace, const struct scope *scope,
                                 enum profile_detail detail, const struct collector *extra,
                                 const struct progress *progress, struct error *error) {
    struct scope own = scope ? *scope : (struct scope){0};
    if (!windows_resolve(trace, &own, error))
        return NULL;
    scope = &own;
    struct scope by_name = {.filter = scope->filter, .names = scope->names, .run = scope->run};
    struct resolved_scope *filter = scope_resolve(trace, &by_name, progress, error);
    if (!filter)
        return NULL;
    struct job job = {trace, {.scope = *scope, .progress = progress}, listed_for(scope, detail)};
    if (extra)
        array_push(&job.wanted, extra);
    struct profile *profile = run_job(&job, filter, error);
    if (profile)
        profile->detail = detail;
    if (profile && scope->window.is_set)
        drop_warnings_outside(profile);
    if (profile && scope->filter)
        drop_hidden(profile, filter);
    bool ok = profile && scope_ok(filter, error) && trace_ok(trace, error);
    resolved_scope_free(filter);
    job_free(&job);
    return ok ? profile : discard(profile);
}

struct profile *profile_get(struct trace *trace, const struct scope *scope,
                            enum profile_detail detail, const struct progress *progress,
                            struct error *error) {
    return profile_get_with(trace, scope, detail, NULL, progress, error);
}
