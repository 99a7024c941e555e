/* The Threads panel: ranks, threads, sampled functions, OS calls and overhead. */
#include "analysis/explain/prose.h"
#include "tui/model/select.h"
#include "tui/model/state.h"
#include "tui/panels/open.h"
#include "tui/panels/sections.h"
#include "tui/panels/spec.h"

static void add_run_table(struct viewer *viewer, const struct results *results, struct sheet *sheet,
                          int side, enum run_table which) {
    static const struct {
        const char *title;
        enum target_kind target;
    } kinds[RUN_TABLE_COUNT] = {
        [RUN_TABLE_RANKS] = {"Ranks and processes", TARGET_RANK},
        [RUN_TABLE_THREADS] = {"Threads", TARGET_THREAD},
        [RUN_TABLE_FUNCTIONS] = {"CPU time by function, from samples", TARGET_ROW},
        [RUN_TABLE_OS_CALLS] = {"Calls to the operating system", TARGET_ROW},
        [RUN_TABLE_OVERHEAD] = {"Profiler overhead and first-use loading", TARGET_ROW},
    };
    const struct table *table = results->of_run[side][which];
    if (table->rows.count == 0)
        return;
    panel_add_heading(viewer, sheet, side, kinds[which].title);
    char *straggler = which == RUN_TABLE_RANKS ? overview_ranks(results->profiles[side]) : NULL;
    if (straggler)
        sheet_wrap(sheet, ROLE_TEXT, straggler);
    free(straggler);
    panel_add_rows(viewer, sheet, sheet_table_begin(sheet, table), kinds[which].target, side);
    const char *source = results->profiles[side]->run.cpu_source;
    if (which == RUN_TABLE_THREADS && source)
        sheet_wrapf(sheet, ROLE_FAINT, "  Thread states: %s", source);
}

static void fill_threads(struct viewer *viewer, const struct results *results,
                         struct sheet *sheet) {
    for (int which = RUN_TABLE_RANKS; which < RUN_TABLE_COUNT; which++)
        for (int side = 0; side < viewer->run_count; side++)
            add_run_table(viewer, results, sheet, side, (enum run_table)which);
    if (sheet->line == 0)
        sheet_wrap(sheet, ROLE_FAINT, "Nothing was recorded about threads.");
}

static bool select_thread(struct viewer *viewer, int side, uint32_t thread) {
    const struct trace *trace = viewer->runs[side].trace;
    for (uint32_t id = 1; id <= trace_counts(trace)->lanes; id++) {
        int node = trace_lane(trace, id)->thread == thread ? viewer->lanes.node_of_lane[side][id]
                                                           : NO_NODE;
        while (node != NO_NODE && viewer->lanes.nodes.items[node].kind != NODE_THREAD)
            node = viewer->lanes.nodes.items[node].parent;
        if (node != NO_NODE) {
            select_node(viewer, node, side);
            return true;
        }
    }
    return false;
}

static void open_lanes_of(struct viewer *viewer, struct target target) {
    bool is_found =
        target.kind == TARGET_THREAD
            ? select_thread(viewer, target.side, ((const struct thread_time *)target.item)->thread)
            : select_process(viewer, target.side, ((const struct rank_time *)target.item)->process);
    if (is_found)
        viewer->panel.is_maximised = viewer->panel.has_focus = false;
    else
        viewer_say(viewer, "It has no lanes");
}

static void open_thread_or_row(struct viewer *viewer, struct target target) {
    if (target.kind == TARGET_ROW)
        open_typical(viewer, target);
    else if (!viewer->has_no_timeline)
        open_lanes_of(viewer, target);
}

const struct panel_spec threads_panel = {
    .title = "Threads",
    .short_title = "Thr",
    .action = {"threads", "7", "Threads and ranks"},
    .needs = PANEL_NEEDS_ROWS,
    .fill = fill_threads,
    .open = open_thread_or_row,
};
