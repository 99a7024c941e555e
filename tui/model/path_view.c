#include "tui/model/path_view.h"

#include "tui/model/viewport.h"

#include <string.h>

struct light_task {
    struct task task;
    struct results *whole; /* a counted reference */
    struct stretch stretches[SIDE_COUNT];
    struct lit_path paths[SIDE_COUNT];
};

struct prediction_task {
    struct task task;
    struct results *results; /* a counted reference */
    int side;
    char *changes;
    struct prediction prediction;
    struct error refusal;
};

struct model_source path_source(struct workspace *workspace, const struct results *results,
                                int side) {
    return (struct model_source){results->profiles[side],
                                 workspace->names,
                                 (size_t)side,
                                 stacks_new(workspace->traces[side]),
                                 NULL,
                                 workspace->progress};
}

static void run_light(struct task *task, struct workspace *workspace) {
    struct light_task *work = (struct light_task *)task;
    for (int side = 0; side < workspace->run_count && !task->error.message; side++) {
        struct model_source source = path_source(workspace, work->whole, side);
        lit_path_of(&work->paths[side], &source, work->stretches[side].from_ns,
                    work->stretches[side].to_ns, &task->error);
        stacks_free(source.stacks);
    }
}

static void finish_light(struct task *task, struct viewer *viewer) {
    struct light_task *work = (struct light_task *)task;
    for (int side = 0; side < viewer->run_count; side++) {
        lit_path_free(&viewer->path.lit[side]);
        viewer->path.lit[side] = work->paths[side];
        work->paths[side] = (struct lit_path){0};
    }
}

static void clean_light(struct task *task) {
    struct light_task *work = (struct light_task *)task;
    results_release(work->whole);
    for (int side = 0; side < SIDE_COUNT; side++)
        lit_path_free(&work->paths[side]);
}

/* One that was refused as too long is asked for again when the view has narrowed. */
static bool covers_view(const struct viewer *viewer, int side) {
    struct stretch asked = viewer->path.asked[side], view = viewport_stretch(viewer, side);
    return asked.from_ns <= view.from_ns && view.to_ns <= asked.to_ns &&
           !(viewer->path.lit[side].why_not && stretch_length(view) < stretch_length(asked) / 3);
}

void path_follow_view(struct viewer *viewer) {
    bool is_covered = covers_view(viewer, SIDE_A) && covers_view(viewer, viewer->run_count - 1);
    if (!viewer->path.is_lit || !viewer->whole || is_covered)
        return;
    struct light_task *work = xmalloc(sizeof *work);
    *work =
        (struct light_task){{TASK_PATH, "Finding the path", run_light, finish_light, clean_light},
                            results_hold(viewer->whole)};
    for (int side = 0; side < viewer->run_count; side++) {
        struct stretch view = viewport_stretch(viewer, side);
        int64_t margin_ns = stretch_length(view) / 2;
        viewer->path.asked[side] = work->stretches[side] =
            (struct stretch){view.from_ns - margin_ns, view.to_ns + margin_ns};
    }
    workers_start(viewer->workers, &work->task);
}

static enum remedy remedy_at(const char *word) {
    size_t length = strcspn(word, " ");
    enum remedy remedy = 0;
    while (remedy < REMEDY_COUNT && (strlen(remedy_name(remedy)) != length ||
                                     strncmp(word, remedy_name(remedy), length) != 0))
        remedy++;
    return remedy;
}

/* A pattern may hold spaces, so a scaling runs to the end of the word that has its sign. */
static bool parse_changes(const char *changes, struct what_if *what_if, struct error *error) {
    for (changes += strspn(changes, " -"); *changes; changes += strspn(changes, " -")) {
        enum remedy remedy = remedy_at(changes);
        if (remedy < REMEDY_COUNT) {
            what_if->remedies[remedy] = true;
            changes += strcspn(changes, " ");
            continue;
        }
        const char *sign = strchr(changes, '=');
        if (!sign)
            return fail(error,
                        "Give NAME=FACTOR, as-graph, pinned, no-waits, balanced or no-profiler");
        const char *end = sign + strcspn(sign, " ");
        char *text = xstrndup(changes, (size_t)(end - changes));
        struct scaling scaling;
        bool ok = scaling_parse(text, &scaling, error);
        free(text);
        if (!ok)
            return false;
        array_push(&what_if->scalings, scaling);
        changes = end;
    }
    return true;
}

static void run_prediction(struct task *task, struct workspace *workspace) {
    struct prediction_task *work = (struct prediction_task *)task;
    struct model_source source = path_source(workspace, work->results, work->side);
    struct what_if what_if = {0};
    if (parse_changes(work->changes, &what_if, &work->refusal))
        predict(&work->prediction, &source, &what_if, &work->refusal);
    what_if_free(&what_if);
    stacks_free(source.stacks);
}

static void drop_prediction(struct viewer *viewer) {
    struct path_view *path = &viewer->path;
    prediction_free(&path->prediction);
    results_release(path->results);
    if (path->table)
        table_free(path->table);
    *path = (struct path_view){path->is_lit,
                               {path->asked[SIDE_A], path->asked[SIDE_B]},
                               {path->lit[SIDE_A], path->lit[SIDE_B]},
                               path->changes};
    viewer->panel.is_stale = true;
}

static void finish_prediction(struct task *task, struct viewer *viewer) {
    struct prediction_task *work = (struct prediction_task *)task;
    if (work->refusal.message) {
        viewer_warn(viewer, "%s", work->refusal.message);
        viewer->path.changes = NULL;
    }
    viewer->path.prediction = work->prediction;
    viewer->path.is_ready = true;
    viewer->panel.is_stale = true;
    work->prediction = (struct prediction){0};
}

static void clean_prediction(struct task *task) {
    struct prediction_task *work = (struct prediction_task *)task;
    results_release(work->results);
    prediction_free(&work->prediction);
    error_clear(&work->refusal);
    free(work->changes);
}

const struct prediction *path_prediction(struct viewer *viewer, const struct results *results) {
    struct path_view *path = &viewer->path;
    if (path->results == results && path->side == viewer->viewpoint.side)
        return path->is_ready ? &path->prediction : NULL;
    drop_prediction(viewer);
    path->results = results_hold(viewer_shown_results(viewer));
    path->side = viewer->viewpoint.side;
    struct prediction_task *work = xmalloc(sizeof *work);
    *work = (struct prediction_task){
        {TASK_PREDICTION, "Replaying", run_prediction, finish_prediction, clean_prediction},
        results_hold(path->results),
        path->side,
        xstrdup(path->changes ? path->changes : "")};
    workers_start(viewer->workers, &work->task);
    return NULL;
}

bool path_set_changes(struct viewer *viewer, const char *changes) {
    struct what_if what_if = {0};
    struct error error = {0};
    bool ok = parse_changes(changes, &what_if, &error);
    if (ok) {
        workers_cancel(viewer->workers, TASK_PREDICTION);
        drop_prediction(viewer);
        viewer->path.changes = viewer_keep_text(viewer, xstrdup(changes));
    } else {
        viewer_warn(viewer, "%s", error.message);
    }
    error_clear(&error);
    what_if_free(&what_if);
    return ok;
}

void path_forget(struct viewer *viewer) {
    workers_cancel(viewer->workers, TASK_PATH);
    workers_cancel(viewer->workers, TASK_PREDICTION);
    drop_prediction(viewer);
    for (int side = 0; side < SIDE_COUNT; side++) {
        lit_path_free(&viewer->path.lit[side]);
        viewer->path.asked[side] = (struct stretch){0};
    }
}
