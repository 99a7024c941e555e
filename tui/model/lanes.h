/* The tree of lanes, shared by both runs, and the rows of the screen that it unfolds into. */
#ifndef TUI_MODEL_LANES_H
#define TUI_MODEL_LANES_H

#include "analysis/diff/diff.h"
#include "base/map.h"
#include "base/pattern.h"

enum {
    BOTH_SIDES = -1,
    NO_NODE = -1,
    MOST_LEVELS = 8, /* of a stack that is shown in part */
};

enum node_kind {
    NODE_PROCESS,
    NODE_GPU,
    NODE_THREAD,
    NODE_REST, /* the line that stands for the minor nodes; unfolding it shows them */
    NODE_LANE,
};

/* Why a node is left to the line of the rest, which names them in this order. */
enum minor_kind {
    MINOR_NOT,
    MINOR_GPU,
    MINOR_STREAM,
    MINOR_PROCESS,
    MINOR_THREAD,
    MINOR_LANE, /* these five are in use, but there is no room for them */
    MINOR_LAUNCHER,
    MINOR_IDLE_GPU,
    MINOR_IDLE_PROCESS,
    MINOR_IDLE_THREAD,
    MINOR_IDLE_STREAM,
    MINOR_IDLE_LANE,
    MINOR_SENSOR,
    MINOR_EVENT_RECORDS,
    MINOR_PROFILER,
    MINOR_ON_HEADING, /* a thread's states, which its heading draws */
    MINOR_KIND_COUNT
};

/* How much a lane of a GPU's sensors or metrics deserves a row. */
enum sensor_rank {
    SENSOR_RANK_NONE,   /* it is no such lane */
    SENSOR_RANK_DETAIL, /* it waits to be asked for */
    SENSOR_RANK_KEY,    /* it shows where there is room to spare */
    SENSOR_RANK_ALARM,  /* the GPU was throttled, or had another job on it */
};

/* What a lane holds in the part of a run that matters: its loop, or else its GPU work. For a group,
 * the most of any of its lanes. The figures only rank lanes, and some are estimates. */
struct lane_use {
    int64_t events;
    int64_t changes;  /* ranges that begin or end there */
    int64_t launches; /* calls that start GPU work */
    int64_t gpu_ns;
    int running_percent;
    int covered_percent; /* by ranges */
    int rows;            /* the tracks that are worth one */
};

struct lane_node {
    uint64_t key; /* the same for matching lanes of two runs, and of two openings of one */
    enum node_kind kind;
    char *label;
    int parent, level;
    int first_child, next_sibling;
    int64_t order;                /* among its siblings */
    uint32_t lane[SIDE_COUNT];    /* for a group, its summary lane. 0 for none */
    uint32_t process[SIDE_COUNT]; /* 0 in a run that lacks the node */
    int tracks[SIDE_COUNT];
    enum lane_kind lane_kind; /* of a lane */
    struct lane_use use;      /* the greater of the two runs' */
    int shown_tracks;         /* of a lane */
    /* The depths that the rows of a stack show while it is shown in part, and a hash of the view
     * that they were chosen for. */
    uint16_t levels[SIDE_COUNT][MOST_LEVELS];
    uint64_t levels_view[SIDE_COUNT];
    enum minor_kind minor;
    enum sensor_rank sensor; /* the higher of the two runs' */
    bool is_folded;          /* of a group */
    bool is_pinned;
    bool is_profilers, is_launcher, is_main_thread, holds_page_faults;
    bool is_featured;  /* a late rank, or the typical one to set it against */
    bool is_only_rank; /* of a process, which then needs no heading */
    bool is_chosen;    /* the user has folded, unfolded or gone to it, so no plan changes it */
};

struct lane_row {
    int node;
    int place; /* among the rows of its node: see lanes_depth */
    int side;  /* BOTH_SIDES, unless the runs are stacked */
};

/* Identifies a row even after the tree is rebuilt. */
struct row_key {
    uint64_t node;
    int place, side;
};

struct lanes {
    ARRAY(struct lane_node) nodes; /* a parent comes before its children */
    int first_root, rest;
    int run_count;
    struct map by_key;
    int *node_of_lane[SIDE_COUNT]; /* by lane id */
    ARRAY(struct lane_row) rows;   /* the pinned ones first */
    int pinned_rows;
    bool is_surveyed; /* else each `use` is a guess for the whole run */
    int planned_rows; /* what the plan was made for; 0 if one is due */
};

struct row_choice {
    bool is_stacked;
    struct pattern *labels;        /* only lanes with or under a matching label; or NULL */
    const bool *lanes[SIDE_COUNT]; /* only these, by lane id; or NULL */
};

/* Fills `rows`. */
void lanes_unfold(struct lanes *lanes, const struct row_choice *choice);

int lane_node_tracks(const struct lane_node *node); /* the most in either run */
/* Whether it is a lane of nested ranges. */
bool lane_node_is_stack(const struct lane_node *node);
/* Whether its rows show the `levels`, and not its first tracks. */
bool lane_node_has_levels(const struct lane_node *node, int side);
/* How many headings are above it. */
int lanes_indent(const struct lanes *lanes, int node);
/* The rows that the node itself takes. */
int lanes_rows_of(const struct lanes *lanes, int node, bool is_stacked);
int lanes_node_of_process(const struct lanes *lanes, int side, uint32_t process); /* or NO_NODE */
/* The lane that the node's rows draw, or 0. A folded group and a GPU draw a summary, and an open
 * thread its states. */
uint32_t lanes_drawn_lane(const struct lanes *lanes, int node, int side);
/* The depth of the track that a row shows. */
int lanes_depth(const struct lanes *lanes, const struct lane_row *row, int side);
/* The place of the row that shows this depth. A stack that lacks it trades its nearest level. */
int lanes_place_of(struct lanes *lanes, int node, int side, int depth);
struct row_key lanes_row_key(const struct lanes *lanes, int row);
/* The index of that row, or of the nearest visible one; -1 if there are no rows. */
int lanes_find_row(const struct lanes *lanes, struct row_key key);
/* Unfolds whatever hides a row of the node. False if it was visible already. */
bool lanes_reveal(struct lanes *lanes, int node, int place);
/* Returns the node that changed: the parent, for a lane of one track. */
int lanes_toggle_fold(struct lanes *lanes, int node);
void lanes_toggle_all(struct lanes *lanes);

#endif
