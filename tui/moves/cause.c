#include "tui/moves/cause.h"

#include "base/units.h"
#include "tui/model/path_view.h"
#include "tui/model/select.h"
#include "tui/model/viewport.h"
#include "tui/moves/history.h"

struct cause_task {
    struct task task;
    struct results *whole; /* a counted reference */
    int side;
    struct event from; /* id 0 to start from the view */
    struct stretch view;
    struct event_cause cause;
};

static int64_t last_in_view(const struct model_source *source, struct stretch view,
                            struct error *error) {
    struct lit_path path;
    int64_t event = 0;
    lit_path_of(&path, source, view.from_ns, view.to_ns, error);
    array_for_each (segment, &path.segments)
        event = !event && segment->to_ns <= view.to_ns ? segment->event : event;
    lit_path_free(&path);
    return event;
}

static void run_cause(struct task *task, struct workspace *workspace) {
    struct cause_task *work = (struct cause_task *)task;
    struct model_source source = path_source(workspace, work->whole, work->side);
    if (work->from.id)
        event_cause_of(&work->cause, &source, &work->from, &task->error);
    else
        work->cause.event = last_in_view(&source, work->view, &task->error);
    stacks_free(source.stacks);
}

static void finish_cause(struct task *task, struct viewer *viewer) {
    const struct cause_task *work = (struct cause_task *)task;
    struct event found;
    if (!trace_event(viewer->runs[work->side].trace, work->cause.event, &found)) {
        viewer_say(viewer, !work->from.id ? "There is no critical path in view"
                           : work->cause.is_known
                               ? "Nothing that was recorded comes before it"
                               : "Only GPU work and calls in the active span wait for something");
        return;
    }
    history_remember(viewer);
    select_and_show(viewer, work->side, &found);
    if (work->cause.host_ns > event_duration(&found))
        viewer_say(viewer, "After it come %s of host code",
                   units_duration(work->cause.host_ns).text);
}

static void clean_cause(struct task *task) {
    results_release(((struct cause_task *)task)->whole);
}

void cause_go_back(struct viewer *viewer) {
    const struct event *selected = viewer_selected_event(viewer);
    int side = viewer->viewpoint.side;
    if (!viewer->whole) {
        viewer_say(viewer, "The run is not added up yet");
        return;
    }
    struct cause_task *work = xmalloc(sizeof *work);
    *work = (struct cause_task){{TASK_JUMP, "Looking", run_cause, finish_cause, clean_cause},
                                results_hold(viewer->whole),
                                side,
                                selected ? *selected : (struct event){0},
                                viewport_stretch(viewer, side)};
    viewer->panel.has_focus = false;
    workers_start(viewer->workers, &work->task);
}
