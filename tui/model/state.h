/* The viewer's state. Only tui/ and its tests include this. */
#ifndef TUI_MODEL_STATE_H
#define TUI_MODEL_STATE_H

#include "analysis/code/tree.h"
#include "analysis/comm/grid.h"
#include "analysis/explain/launch_latency.h"
#include "analysis/explain/ncu_metrics.h"
#include "analysis/path/cause.h"
#include "analysis/path/prediction.h"
#include "tui/config/settings.h"
#include "tui/model/following.h"
#include "tui/model/lanes.h"
#include "tui/model/projected_rows.h"
#include "tui/model/requests.h"
#include "tui/model/results.h"
#include "tui/model/sightings.h"
#include "tui/model/workers.h"
#include "tui/term/keys.h"
#include "tui/widgets/sheet.h"
#include "tui/widgets/track_window.h"

struct stretch {
    int64_t from_ns, to_ns;
};

struct shown_run {
    const char *path;
    char *name; /* the end of the path, long enough to differ from the other run's */
    struct trace *trace;
    struct stacks *stacks;
    const struct measurements *measurements;
    struct measurements *own_measurements; /* where the run is Nsight Compute's */
    struct stretch extent;                 /* the whole run, which starts before a stretch's 0 */
    struct stretch gpu_work;               /* first to last; the whole run if it has none */

    void *follower;
    struct run_part part;        /* that `trace` holds */
    struct sightings *sightings; /* NULL unless it has been live */

    ARRAY(int64_t) overview; /* busy time for each column of the strip; UNKNOWN where not seen */
    struct zoom_grid overview_grid;
};

/* The time at the left edge, and the time that the lanes span. Drawing rounds both to cells. */
struct axis {
    int64_t start_ns, span_ns;
};

/* What two runs are lined up on. */
enum alignment {
    ALIGNED_ON_START,
    ALIGNED_ON_FIRST_KERNEL,
    ALIGNED_ON_FIRST_GPU_WORK, /* where a run has no kernel */
    ALIGNED_ON_EVENT,
    ALIGNED_ON_EVIDENCE,
    ALIGNED_BY_USER, /* moved apart, and locked again */
};

/* Where the user is: what `u` and marks bring back. */
struct viewpoint {
    struct axis axes[SIDE_COUNT];
    int64_t origins[SIDE_COUNT]; /* the moments that are lined up */
    enum alignment alignment;
    const char *aligned_on; /* the same in words, which live as long as the viewer */
    bool is_locked;
    int side; /* the run that keys act on */
    /* By side: the selection, and its twin in the other run. Id 0 for none. */
    struct event events[SIDE_COUNT];
    int64_t cursor_ns; /* in the run of `side`; UNKNOWN for the middle of the screen */
    struct row_key row;
    struct step steps[SIDE_COUNT]; /* those last gone to; zeroed for none */
};

struct viewpoint_list {
    struct viewpoint *items;
    size_t count, capacity;
};

/* The selected time range, which the panels then cover. */
struct time_range {
    bool is_set;
    bool is_growing; /* keys move its free end */
    struct stretch of[SIDE_COUNT];
    struct stretch anchor, other_anchor; /* where it began, in this run and in the other */
    int64_t free_end_ns;
    struct scope scopes[SIDE_COUNT]; /* the same times, and any steps or ranges that chose them */
};

/* An idle gap, or the evidence for a finding. */
struct highlight {
    bool is_set[SIDE_COUNT];
    struct stretch of[SIDE_COUNT];
    char *title, *text;
    int64_t least_gap_ns; /* the threshold while stepping through gaps; else 0 */
};

/* A stretch in which one process runs nothing on one GPU. */
struct idle_gap {
    int side;
    uint32_t lane;     /* the union of that GPU's streams */
    int64_t time_ns;   /* at which it was asked for */
    struct stretch of; /* an end is UNKNOWN before the first work and after the last */
    char *cause;
};

struct gap_list {
    struct idle_gap *items;
    size_t count, capacity;
};

struct gap_cache {
    struct gap_list known, wanted;
    uint64_t asked; /* a hash of those last requested */
};

struct matcher {
    char *source;            /* NULL if there is none */
    bool *types[SIDE_COUNT]; /* by id */
    bool *lanes[SIDE_COUNT]; /* those that hold a match, by id; only for a filter */
};

/* What a worker has found out about a selected event. */
struct event_detail {
    int64_t id;           /* 0 until it is ready */
    uint64_t key;         /* its name_key */
    int64_t index, count; /* its index among events of its name; UNKNOWN at first */
    struct event_list launched;
    struct table *story; /* or NULL */
    struct story stages; /* if there is a story */
    bool has_interval;
    struct record_interval interval;
    struct event_cause cause;
    char *ncu_command;      /* or NULL */
    struct range_work work; /* of a range or its projection; none until it is counted */
};

/* The Code panel. */
struct code_view {
    bool is_chosen; /* else the next two wait for the first results */
    enum weight weight;
    enum grouping grouping;
    bool shows_table;
    uint64_t cursor, root;  /* keys of nodes, or 0. The root fills the width */
    int columns, root_line; /* where the flame graph was last written on the sheet */
    /* Built from the first run's `profile`, which lies in `results`; both NULL until then. */
    struct results *results;
    const struct profile *profile;
    struct code_tree tree;
    struct code_rows rows;
    struct table *table;
};

/* The Ranks panel's map of one run, as it was last written on the sheet. */
struct rank_map {
    int bands, places;    /* lines, and cells in each; 0 until it has been written */
    int left, cell_width; /* in columns of the screen */
    size_t column;        /* of the grid: the cursor's */
    int64_t followed_ns;  /* the end of the step on the screen when the cursor last went to it */
};

struct run_matches {
    struct comm *comm; /* NULL until a worker has matched the run */
    struct grid grid;  /* no columns where there are no ranks to compare */
    struct rank_map map;
};

/* The critical path. */
struct path_view {
    bool is_lit;
    struct stretch asked[SIDE_COUNT]; /* of a worker, for `lit` */
    struct lit_path lit[SIDE_COUNT];
    const char *changes; /* that the Path panel predicts; or NULL */
    /* The panel's, for these results and that run. */
    struct results *results;
    int side;
    bool is_ready;
    struct prediction prediction;
    struct table *table;
};

/* One panel of panels/list.c, and where the user is in it. */
struct panel_tab {
    const struct panel_spec *spec;
    enum action action; /* that chooses it */
    int cursor, scroll; /* lines of the sheet */
    int sorted_column;  /* -1 for the order in which the rows came */
    bool is_reversed;
};

/* The area below the lanes, which shows one tab at a time. */
struct panel {
    ARRAY(struct panel_tab) tabs;
    struct panel_tab *shown;
    /* Those that the viewer itself turns to, or points at. */
    struct panel_tab *event, *time, *kernels, *ranks, *findings, *code, *path;
    bool has_focus, is_maximised;
    bool shows_whole_run; /* although there is a step to go by */
    int chosen_height;    /* 0 to suit the screen */
    bool part_is_toggled[PART_COUNT];
    struct sheet sheet;
    bool is_stale;
    int built_height;
    bool shows_help;
    int help_scroll;
};

/* A rectangle of height 0, and a row of -1, are not on the screen. */
struct layout {
    int width, height;
    bool is_stacked;
    int gutter; /* columns of labels */
    int track_x[SIDE_COUNT], track_width;
    int warning_y, header_y, overview_y[SIDE_COUNT], ruler_y[SIDE_COUNT], tabs_y, bar_y;
    int steps_y[SIDE_COUNT];
    int key_y;          /* the key to the colours, below the lanes */
    int most_lane_rows; /* that the panel leaves room for; the lanes fold to fit */
    struct rect lanes, panel;
};

enum prompt_kind {
    PROMPT_NONE,
    PROMPT_SEARCH,
    PROMPT_FILTER,
    PROMPT_LANES,
    PROMPT_COMMAND,
    PROMPT_SAVE,
    PROMPT_SET_MARK,
    PROMPT_VISIT_MARK,
    PROMPT_COUNT
};

struct prompt {
    enum prompt_kind kind;
    struct buffer text;
    size_t caret; /* a byte offset */
    ARRAY(char *) history[PROMPT_COUNT];
    size_t recalled; /* how many entries back in the history */
};

struct hotspot {
    struct rect area;
    enum action action;
};

enum drag_kind {
    DRAG_NONE,
    DRAG_PAN,
    DRAG_RANGE,
    DRAG_OVERVIEW,
    DRAG_TABS,
};

struct drag {
    enum drag_kind kind;
    int side, x, y;
    bool has_moved;
};

struct queued_input {
    struct input input;
    int64_t arrived_ns;
};

struct live {
    reopen_fn *reopen;
    follow_fn *follow;
    bool (*trigger)(const char *path, struct error *error);
    bool is_following;
    bool has_asked_for_whole; /* since it was paused */
    bool is_loading_whole;
    bool has_sighted_first; /* the steps of the runs as they were opened */
    int64_t due_ns, pause_ns;
};

enum {
    MARK_COUNT = 128
}; /* by ASCII code */

struct viewer {
    struct shown_run runs[SIDE_COUNT];
    int run_count;
    bool has_no_timeline;
    const char *step_marker;   /* of --step-marker; or NULL */
    struct names *names;       /* NULL if a worker makes the labels */
    struct label_book *labels; /* NULL until it has */
    struct workers *workers;
    struct live live;
    struct interner text;

    struct settings *settings;
    struct appearance appearance;
    int theme, colours;
    enum layout_choice layout_choice;
    struct layout layout;

    struct lanes lanes;
    int row, scroll; /* the cursor's row, or -1; and the first unpinned one on the screen */
    char *lane_filter;

    struct viewpoint viewpoint;
    struct viewpoint_list past, future;
    struct viewpoint *marks[MARK_COUNT];
    enum action last_action;
    bool selects_on_moving; /* moving to another lane also selects an event */
    struct time_range range;
    struct highlight highlight;
    struct matcher search, filter;
    struct window_cache filtered, wanted; /* scanned, and still to be scanned */
    struct window_cache drawn;            /* read for the last frame, and reused */
    struct gap_cache gaps;
    struct projected_cache projected;
    uint64_t filtering;                            /* a hash of the tracks last requested */
    int64_t match_index, match_counts[SIDE_COUNT]; /* UNKNOWN until counted */

    struct results *whole, *ranged;
    struct event_detail details[SIDE_COUNT];
    struct panel panel;
    struct code_view code;
    struct path_view path;
    struct run_matches matches[SIDE_COUNT];

    struct prompt prompt;
    char *message;
    bool message_is_warning;
    char *failure; /* why a run could not be read */
    ARRAY(struct hotspot) hotspots;
    bool shows_alignment; /* the tab row had room to name it */
    struct drag drag;
    ARRAY(struct queued_input) queue;
    struct input last_input;
    struct viewer_requests requests;
};

static inline int other_side(int side) {
    return side == SIDE_A ? SIDE_B : SIDE_A;
}

static inline char side_letter(int side) {
    return side == SIDE_A ? 'A' : 'B';
}

static inline int64_t stretch_length(struct stretch stretch) {
    return stretch.to_ns - stretch.from_ns;
}

/* The time whose events are at hand. */
static inline struct stretch shown_run_loaded(const struct shown_run *run) {
    return (struct stretch){run->part.is_stretch ? 0 : run->extent.from_ns, run->extent.to_ns};
}

static inline struct stretch stretch_of(const struct event *event) {
    return (struct stretch){event->start_ns, event->end_ns};
}

static inline struct stretch stretch_moved(struct stretch stretch, int64_t by_ns) {
    return (struct stretch){stretch.from_ns + by_ns, stretch.to_ns + by_ns};
}

static inline struct stretch stretch_union(struct stretch a, struct stretch b) {
    return (struct stretch){min_i64(a.from_ns, b.from_ns), max_i64(a.to_ns, b.to_ns)};
}

PRINTF_LIKE(2, 3) void viewer_say(struct viewer *viewer, const char *format, ...);
PRINTF_LIKE(2, 3) void viewer_warn(struct viewer *viewer, const char *format, ...);
void viewer_note_failure(struct viewer *viewer, const char *message);
const char *viewer_keep_text(struct viewer *viewer, char *text); /* frees `text` */
/* The first key of an action, for use in a sentence. It lives as long as the viewer. */
const char *viewer_key(struct viewer *viewer, enum action action);
void viewer_use_theme(struct viewer *viewer, int theme);
const struct event *viewer_selected_event(const struct viewer *viewer); /* or NULL */
/* The track of a row in one run that holds events; or 0. */
uint32_t viewer_track_at(const struct viewer *viewer, int row, int side);
bool viewer_nearest_event(struct viewer *viewer, int row, int side, int64_t time_ns,
                          struct event *found);
void viewer_clear_highlight(struct viewer *viewer);
void viewer_choose_panel(struct viewer *viewer, struct panel_tab *tab);
/* The results of the selected range, or else of the whole runs. NULL until they are ready. */
struct results *viewer_shown_results(const struct viewer *viewer);
/* Whether the panels give the figures of one step. */
bool viewer_goes_by_step(const struct viewer *viewer);
/* A run's loop, and all its steps, which may come later. NULL if it has none, or not yet. */
const struct loop *viewer_loop(const struct viewer *viewer, int side);
const struct step_index *viewer_steps(const struct viewer *viewer, int side);
bool viewer_has_loop(const struct viewer *viewer);
/* Empty until the whole run's results have come. */
const struct lack_list *viewer_lacks(const struct viewer *viewer, int side); /* in either run */
size_t viewer_warning_count(const struct viewer *viewer);
bool viewer_can_go_back(const struct viewer *viewer); /* if not, the back key quits */
bool shown_run_is_live(const struct shown_run *run);
/* The live run, or the first of two. -1 if there is none. */
int viewer_live_side(const struct viewer *viewer);
bool viewer_is_live(const struct viewer *viewer);
/* Whether a run is shown by its newest stretch alone. */
bool viewer_shows_stretch(const struct viewer *viewer);
/* For the title: " LIVE ", or more. The caller frees it. */
NEVER_NULL char *viewer_live_state(struct viewer *viewer);
/* What the figures cover when nothing is selected: "whole run" or "newest stretch". */
const char *viewer_coverage(const struct viewer *viewer);

#endif
