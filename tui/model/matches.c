#include "tui/model/matches.h"

#include "analysis/loop/finder.h"

enum {
    MOST_COLUMNS = 512,
    SLICES = 128,
};

struct matches_task {
    struct task task;
    struct results *whole; /* a counted reference */
    struct run_matches runs[SIDE_COUNT];
    void (*then)(struct viewer *);
};

static void free_matches(struct run_matches *runs) {
    for (int side = 0; side < SIDE_COUNT; side++) {
        grid_free(&runs[side].grid);
        comm_free(runs[side].comm);
        runs[side] = (struct run_matches){0};
    }
}

bool matches_exist(const struct viewer *viewer) {
    for (int side = 0; viewer->whole && side < viewer->run_count; side++)
        if (viewer->whole->profiles[side]->communication.ranks.count > 0)
            return true;
    return false;
}

static struct grid grid_of(const struct comm *comm, const struct results *whole, int side) {
    const struct steps *steps = whole->steps[side].steps;
    const struct found_steps *found = profile_section(whole->profiles[side], &found_steps_section);
    if (comm->parties.count < 2 || comm->matching.matched == 0)
        return (struct grid){0};
    struct periods periods = {.from_ns = comm->extent.first_ns, .to_ns = comm->extent.last_ns};
    if (steps && whole->profiles[side]->loop)
        periods = (struct periods){steps, 0, steps->count - 1, found->process};
    return grid_new(comm, &periods, periods.steps ? MOST_COLUMNS : SLICES, NULL);
}

static void run_matches(struct task *task, struct workspace *workspace) {
    struct matches_task *work = (struct matches_task *)task;
    for (int side = 0; side < workspace->run_count && !task->error.message; side++) {
        struct run_matches *run = &work->runs[side];
        run->comm = comm_new(workspace->traces[side], INT64_MIN, INT64_MAX, workspace->progress,
                             &task->error);
        if (run->comm)
            run->grid = grid_of(run->comm, work->whole, side);
    }
}

/* From here on only the drawing thread uses them, and so through its own readers. */
static void finish_matches(struct task *task, struct viewer *viewer) {
    struct matches_task *work = (struct matches_task *)task;
    matches_forget(viewer);
    for (int side = 0; side < viewer->run_count; side++) {
        viewer->matches[side] = work->runs[side];
        viewer->matches[side].comm->trace = viewer->runs[side].trace;
        work->runs[side] = (struct run_matches){0};
    }
    if (work->then)
        work->then(viewer);
}

static void clean_matches(struct task *task) {
    struct matches_task *work = (struct matches_task *)task;
    results_release(work->whole);
    free_matches(work->runs);
}

static void start(struct viewer *viewer, enum task_kind kind, void (*then)(struct viewer *)) {
    struct matches_task *work = xmalloc(sizeof *work);
    *work =
        (struct matches_task){{kind, "Matching ranks", run_matches, finish_matches, clean_matches},
                              results_hold(viewer->whole),
                              .then = then};
    workers_start(viewer->workers, &work->task);
}

const struct run_matches *matches_get(struct viewer *viewer, int side) {
    if (viewer->matches[side].comm)
        return &viewer->matches[side];
    if (matches_exist(viewer) && viewer->whole->has_rows && !viewer->failure &&
        !workers_pending(viewer->workers, TASK_MATCHES, NULL))
        start(viewer, TASK_MATCHES, NULL);
    return NULL;
}

void matches_await(struct viewer *viewer, void (*then)(struct viewer *)) {
    workers_cancel(viewer->workers, TASK_MATCHES);
    if (viewer->matches[SIDE_A].comm)
        then(viewer);
    else
        start(viewer, TASK_JUMP, then);
}

void matches_forget(struct viewer *viewer) {
    workers_cancel(viewer->workers, TASK_MATCHES);
    free_matches(viewer->matches);
    viewer->panel.is_stale = true;
}
