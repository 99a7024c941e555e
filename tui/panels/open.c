/* Follows a line of a panel to what it stands for on the timeline. */
#include "tui/panels/open.h"

#include "tui/model/detail.h"
#include "tui/model/range.h"
#include "tui/model/select.h"
#include "tui/moves/history.h"
#include "tui/moves/jumps.h"
#include "tui/panels/spec.h"

bool target_rows(struct target target, const struct row **rows) {
    rows[SIDE_A] = rows[SIDE_B] = NULL;
    if (target.kind == TARGET_ROW)
        rows[target.side] = target.item;
    for (int side = 0; target.kind == TARGET_DIFF_ROW && side < SIDE_COUNT; side++)
        rows[side] = ((const struct diff_row *)target.item)->sides[side].row;
    return rows[SIDE_A] || rows[SIDE_B];
}

void open_rows(struct viewer *viewer, struct target target, bool slowest) {
    const struct row *rows[SIDE_COUNT];
    if (!target_rows(target, rows))
        return;
    bool by_step = viewer->panel.shown->spec->goes_by_step && viewer_goes_by_step(viewer);
    if (target.kind == TARGET_DIFF_ROW && !rows[viewer->viewpoint.side] && !viewer->has_no_timeline)
        select_side(viewer, other_side(viewer->viewpoint.side));
    for (int side = 0; target.kind == TARGET_DIFF_ROW && side < SIDE_COUNT; side++)
        rows[side] =
            paired_row(results_diff(viewer_shown_results(viewer), by_step), target.item, side);
    jump_to_rows(viewer, rows, by_step, slowest);
}

void open_typical(struct viewer *viewer, struct target target) {
    open_rows(viewer, target, false);
}

void open_event(struct viewer *viewer, struct target target) {
    struct event event;
    if (!trace_event(viewer->runs[target.side].trace, target.id, &event))
        return;
    history_remember(viewer);
    select_and_show(viewer, target.side, &event);
}

void panel_toggle_whole_run(struct viewer *viewer) {
    if (!viewer->whole || !results_have_step(viewer->whole)) {
        viewer_say(viewer, "There is no step to go by, so the figures are those of the %s",
                   viewer_coverage(viewer));
        return;
    }
    viewer->panel.shows_whole_run = viewer->range.is_set || !viewer->panel.shows_whole_run;
    range_clear(viewer);
    if (!viewer->panel.shown->spec->goes_by_step)
        viewer_choose_panel(viewer, viewer->panel.time);
    viewer->panel.shown->cursor = viewer->panel.shown->scroll = 0;
}
