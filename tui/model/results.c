/* Computes the profiles, the diff and the tables that the panels show. */
#include "tui/model/results.h"

#include "analysis/analysis.h"
#include "analysis/diff/compare.h"
#include "analysis/explain/prose.h"
#include "analysis/loop/finder.h"
#include "report/tables_align.h"
#include "report/tables_comm.h"

enum {
    MOST_CHANGES = 8,
    MOST_EARLY_STEPS = 2 * 1000 * 1000, /* reading more would delay the first frame */
};

struct results *results_hold(struct results *results) {
    if (results)
        results->users++;
    return results;
}

static void free_tables(struct table **tables, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (tables[i])
            table_free(tables[i]);
}

static void free_changes(struct launch_change_list *changes) {
    array_for_each (change, changes)
        free(change->text);
    array_free(changes);
}

void results_release(struct results *results) {
    if (!results || --results->users > 0)
        return;
    free_tables(results->rows, ROWS_TABLE_COUNT);
    free_tables(results->step_rows, ROWS_TABLE_COUNT);
    free_tables(results->communication, COUNT_OF(results->communication));
    free_tables(&results->alignment, 1);
    free_changes(&results->changes);
    free_changes(&results->contrast.changes);
    diff_free(results->contrast.diff);
    profile_free(results->contrast.typical);
    if (results->diff)
        diff_free(results->diff);
    for (int side = 0; side < SIDE_COUNT; side++) {
        free_tables(results->of_run[side], RUN_TABLE_COUNT);
        step_index_free(&results->steps[side]);
        if (results->profiles[side])
            profile_free(results->profiles[side]);
    }
    free(results->headline);
    free(results);
}

static void make_run_tables(const struct report_run *run, struct table **tables) {
    tables[RUN_TABLE_DEVICES] = table_of_devices(run);
    tables[RUN_TABLE_RANKS] = table_of_ranks(run, false);
    tables[RUN_TABLE_THREADS] = table_of_threads(run, SIZE_MAX);
    tables[RUN_TABLE_FUNCTIONS] = table_of_rows(run, KIND_BIT(EVENT_SAMPLE), SIZE_MAX);
    tables[RUN_TABLE_OS_CALLS] = table_of_rows(run, KIND_BIT(EVENT_OS_CALL), SIZE_MAX);
    tables[RUN_TABLE_OVERHEAD] = table_of_rows(run, KIND_BIT(EVENT_OVERHEAD), SIZE_MAX);
}

bool results_have_step(const struct results *results) {
    return results->diff ? results->diff->step != NULL : results->profiles[SIDE_A]->loop != NULL;
}

const struct profile *results_profile(const struct results *results, int side, bool by_step) {
    return by_step ? results->profiles[side]->loop->steady : results->profiles[side];
}

const struct diff *results_diff(const struct results *results, bool by_step) {
    return results->diff && by_step ? results->diff->step->mean : results->diff;
}

static void make_row_tables(struct results *results, struct workspace *workspace, bool by_step,
                            struct error *error) {
    static const uint32_t kinds[ROWS_TABLE_COUNT] = {KINDS_KERNELS, KINDS_COPIES,
                                                     KIND_BIT(EVENT_API), KIND_BIT(EVENT_RANGE)};
    struct table **tables = by_step ? results->step_rows : results->rows;
    const struct diff *diff = results_diff(results, by_step);
    struct report_run run = {workspace->traces[SIDE_A], results_profile(results, SIDE_A, by_step),
                             workspace->names, SIDE_A};
    results->communication[by_step] =
        diff ? table_of_diff_communication(diff, 0) : table_of_communication(run.profile);
    for (int i = 0; i < ROWS_TABLE_COUNT; i++) {
        if (!progress_step(workspace->progress, "tables", 0, 0, error))
            return;
        if (diff)
            tables[i] = table_of_diff_rows(diff, workspace->names, kinds[i], SIZE_MAX);
        else if (i == ROWS_COPIES)
            tables[i] = table_of_transfers(&run);
        else
            tables[i] = table_of_rows(&run, kinds[i], SIZE_MAX);
    }
}

static void list_changes(const struct report_alignment *report,
                         struct launch_change_list *changes) {
    array_for_each (group, &report->alignment->groups)
        if (changes->count < MOST_CHANGES && !group->block->is_moved)
            array_push(changes, (struct launch_change){group, align_group_text(report, group)});
}

static void make_tables(struct results *results, struct workspace *workspace, struct error *error) {
    for (int side = 0; side < workspace->run_count; side++)
        make_run_tables(&(struct report_run){workspace->traces[side], results->profiles[side],
                                             workspace->names, (size_t)side},
                        results->of_run[side]);
    make_row_tables(results, workspace, false, error);
    if (results_have_step(results))
        make_row_tables(results, workspace, true, error);
    if (!results->diff || !results->diff->step || !results->diff->step->alignment)
        return;
    struct report_alignment report = {
        results->diff->step->alignment, workspace->names, {SIDE_A, SIDE_B}};
    results->alignment = table_of_alignment(&report);
    list_changes(&report, &results->changes);
}

static void make_contrast(struct results *results, struct workspace *workspace,
                          const struct results_request *request, struct error *error) {
    struct step_contrast *contrast = &results->contrast;
    int side = contrast->side = request->contrast_side;
    struct trace *traces[] = {workspace->traces[side], workspace->traces[side]};
    struct scope scope = request->scopes[side];
    scope.first_step = scope.last_step = request->typical_step;
    contrast->typical = profile_get(traces[0], &scope, PROFILE_ROWS, workspace->progress, error);
    if (!contrast->typical)
        return;
    struct profile *profiles[] = {contrast->typical, results->profiles[side]};
    struct names *names = names_new(traces, SIDE_COUNT);
    contrast->diff = diff_new(&(struct diff_request){.profiles = profiles,
                                                     .run_count = {1, 1},
                                                     .names = names,
                                                     .threshold = DIFF_DEFAULT_THRESHOLD,
                                                     .traces = traces,
                                                     .is_within_run = true},
                              error);
    if (contrast->diff && contrast->diff->step->alignment)
        list_changes(
            &(struct report_alignment){contrast->diff->step->alignment, names, {SIDE_A, SIDE_B}},
            &contrast->changes);
    names_free(names);
}

struct results *results_new(bool with_rows) {
    struct results *results = xcalloc(1, sizeof *results);
    results->has_rows = with_rows;
    return results_hold(results);
}

static bool has_few_steps(struct trace *trace, const struct scope *scope,
                          const struct progress *progress, struct error *error) {
    if (trace_counts(trace)->events <= MOST_EARLY_STEPS)
        return true;
    struct profile *profile = profile_get(trace, scope, PROFILE_OVERVIEW, progress, error);
    bool has_few = profile && (!profile->loop || profile->loop->step_count <= MOST_EARLY_STEPS);
    profile_free(profile);
    return has_few;
}

static bool get_profile(struct results *results, struct workspace *workspace, int side,
                        const struct scope *scope, struct error *error) {
    struct trace *trace = workspace->traces[side];
    bool with_steps =
        !scope_limits_time(scope) &&
        (results->has_rows || has_few_steps(trace, scope, workspace->progress, error));
    if (error->message)
        return false;
    results->profiles[side] =
        profile_get_with(trace, scope, results->has_rows ? PROFILE_ROWS : PROFILE_OVERVIEW,
                         with_steps ? &steps_collector : NULL, workspace->progress, error);
    if (results->profiles[side] && with_steps)
        step_index_build(&results->steps[side], profile_steps(results->profiles[side]));
    return results->profiles[side] != NULL;
}

void results_compute(struct results *results, struct workspace *workspace,
                     const struct results_request *request, struct error *error) {
    for (int side = 0; side < workspace->run_count; side++)
        if (!get_profile(results, workspace, side, &request->scopes[side], error))
            return;
    if (workspace->run_count == SIDE_COUNT) {
        results->diff = diff_new(&(struct diff_request){.profiles = results->profiles,
                                                        .run_count = {1, 1},
                                                        .names = workspace->names,
                                                        .threshold = DIFF_DEFAULT_THRESHOLD,
                                                        .traces = workspace->traces},
                                 error);
        if (!results->diff)
            return;
    }
    results->headline = results->diff ? xstrdup(results->diff->headline)
                                      : overview_headline(results->profiles[SIDE_A]);
    if (results->has_rows)
        make_tables(results, workspace, error);
    if (request->wants_contrast && !error->message)
        make_contrast(results, workspace, request, error);
}

struct results_request results_request_of(const char *step_marker) {
    return (struct results_request){
        .scopes = {{.step_marker = step_marker}, {.step_marker = step_marker}}};
}

static void run_results(struct task *task, struct workspace *workspace) {
    const struct results_task *work = (struct results_task *)task;
    results_compute(work->results, workspace, &work->request, &task->error);
}

static void clean_results(struct task *task) {
    results_release(((struct results_task *)task)->results);
}

struct results_task *results_task_new(enum task_kind kind, bool with_rows,
                                      void (*finish)(struct task *, struct viewer *)) {
    struct results_task *work = xcalloc(1, sizeof *work);
    work->task = (struct task){kind, "Adding up", run_results, finish, clean_results};
    work->results = results_new(with_rows);
    return work;
}
