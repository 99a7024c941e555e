/* Plans the lanes. Those that are idle in the loop are minor at any size. The others are ranked
 * among their siblings, and rows are then granted wish by wish for as long as they fit. */
#include "tui/model/lane_plan.h"

#include "tui/model/lane_use.h"

#include <limits.h>

enum {
    BUSY_FROM_PERCENT = 10,   /* of the time on a CPU, for a thread that shows nothing else */
    SPARSE_BELOW_PERCENT = 3, /* of the time in a range */
    RARE_ONE_IN = 200,
    ROOMY_FROM = 12, /* rows; with fewer, the panel has more use for one than a bystander has */
    ANY = INT_MAX,
};

/* Each counts among the siblings of a node. */
enum limit {
    LIMIT_GPUS,
    LIMIT_OPEN_GPUS,
    LIMIT_STREAMS,
    LIMIT_FEEDERS, /* threads that launch GPU work; where none does, those with ranges */
    LIMIT_OPEN_FEEDERS,
    LIMIT_OTHER_THREADS,
    LIMIT_OPEN_RANKS,     /* processes with GPU work; where none has any, all that are busy */
    LIMIT_FEATURED_RANKS, /* those that are open beyond that limit */
    LIMIT_OTHER_PROCESSES,
    LIMIT_STACKS,
    LIMIT_SPARSE_STACKS,
    LIMIT_PROJECTED,
    LIMIT_CODE,
    LIMIT_EXTRAS, /* samples, OS calls, counters */
    LIMIT_ALARMS,
    LIMIT_SENSORS,
    LIMIT_LEVELS, /* rows of a stack */
    LIMIT_STREAM_ROWS,
    LIMIT_NONE,  /* lets all through */
    LIMIT_NEVER, /* lets none through */
    LIMIT_COUNT
};

struct limits {
    int of[LIMIT_COUNT];
};

static const struct limits least = {{[LIMIT_GPUS] = 1,
                                     [LIMIT_STREAMS] = 1,
                                     [LIMIT_FEEDERS] = 1,
                                     [LIMIT_OPEN_RANKS] = 1,
                                     [LIMIT_STACKS] = 1,
                                     [LIMIT_LEVELS] = 1,
                                     [LIMIT_STREAM_ROWS] = 1,
                                     [LIMIT_NONE] = ANY}};

/* The most wanted first. */
static const struct {
    enum limit limit;
    int value;
} wishes[] = {
    {LIMIT_FEATURED_RANKS, 2},
    {LIMIT_GPUS, 2},
    {LIMIT_OPEN_GPUS, 1},
    {LIMIT_FEEDERS, 2},
    {LIMIT_GPUS, 4},
    {LIMIT_GPUS, ANY},
    {LIMIT_STREAMS, 2},
    {LIMIT_OPEN_FEEDERS, 1},
    {LIMIT_ALARMS, ANY},
    {LIMIT_CODE, 1},
    {LIMIT_STREAMS, 3},
    {LIMIT_OPEN_GPUS, 2},
    {LIMIT_STACKS, 2},
    {LIMIT_PROJECTED, 1},
    {LIMIT_LEVELS, 2},
    {LIMIT_STREAMS, 4},
    {LIMIT_STACKS, 3},
    {LIMIT_EXTRAS, 1},
    {LIMIT_OPEN_RANKS, 2},
    {LIMIT_OPEN_RANKS, 3},
    {LIMIT_OPEN_RANKS, 4},
    {LIMIT_FEEDERS, 4},
    {LIMIT_OPEN_GPUS, ANY},
    {LIMIT_LEVELS, 3},
    {LIMIT_STREAMS, 8},
    {LIMIT_STREAM_ROWS, 2},
    {LIMIT_OPEN_FEEDERS, 2},
    {LIMIT_OTHER_THREADS, 1},
    {LIMIT_OTHER_PROCESSES, 2},
    {LIMIT_STACKS, ANY},
    {LIMIT_EXTRAS, ANY},
    {LIMIT_LEVELS, 4},
    {LIMIT_OTHER_PROCESSES, 8},
    {LIMIT_OTHER_THREADS, 4},
    {LIMIT_STREAMS, 16},
    {LIMIT_STREAM_ROWS, 4},
    {LIMIT_SPARSE_STACKS, ANY},
    {LIMIT_LEVELS, 5},
    {LIMIT_LEVELS, 6},
    {LIMIT_FEEDERS, ANY},
    {LIMIT_STREAMS, ANY},
    {LIMIT_OPEN_FEEDERS, 4},
    {LIMIT_OPEN_RANKS, ANY},
    {LIMIT_SENSORS, 1},
    {LIMIT_SENSORS, ANY},
};

/* Where a node stands among its siblings. */
struct standing {
    enum minor_kind idle;    /* why it is minor at any size */
    enum minor_kind crowded; /* what it is if it is beyond `shown` */
    enum limit shown, open;
    int64_t weight;
    int rank;  /* among the siblings with the same limits that are not idle, from 0 */
    int peers; /* the number of those siblings, itself included */
    int parent, node;
};

struct planner {
    struct lanes *lanes;
    struct standing *standings; /* by node */
    bool has_gpu_work, has_launches, has_ranges;
};

static bool is_busy(const struct lane_use *use) {
    return use->launches > 0 || use->changes > 0 || use->running_percent >= BUSY_FROM_PERCENT;
}

/* Such as a library's own short ranges. */
static bool is_sparse(const struct lane_use *use) {
    return use->covered_percent < SPARSE_BELOW_PERCENT;
}

/* Gives each group the use of its lanes, and notes what the runs have at all. */
static void sum_uses(struct planner *planner) {
    struct lane_node *nodes = planner->lanes->nodes.items;
    array_for_each (node, &planner->lanes->nodes)
        if (node->kind != NODE_LANE)
            node->use = (struct lane_use){0};
    for (size_t i = planner->lanes->nodes.count; i-- > 0;) {
        if (nodes[i].parent != NO_NODE && !nodes[i].is_profilers)
            lane_use_join(&nodes[nodes[i].parent].use, nodes[i].use);
        planner->has_gpu_work |= nodes[i].use.gpu_ns > 0;
        planner->has_ranges |= nodes[i].lane_kind == LANE_RANGES && !is_sparse(&nodes[i].use);
        planner->has_launches |= nodes[i].use.launches > 0;
    }
}

static struct standing process_standing(const struct planner *planner,
                                        const struct lane_node *node) {
    const struct lane_use *use = &node->use;
    if (use->gpu_ns > 0 || (!planner->has_gpu_work && use->events > 0))
        return (struct standing){
            .shown = LIMIT_NONE, .open = LIMIT_OPEN_RANKS, .weight = node->is_featured};
    struct standing standing = {.crowded = MINOR_PROCESS,
                                .shown = LIMIT_OTHER_PROCESSES,
                                .open = LIMIT_NEVER,
                                .weight = use->running_percent};
    if (node->is_launcher || !is_busy(use))
        standing.idle = node->is_launcher ? MINOR_LAUNCHER : MINOR_IDLE_PROCESS;
    return standing;
}

/* Whether a thread has a lane to show below a heading that draws its states. */
static bool has_more_than_states(const struct lanes *lanes, int thread) {
    const struct lane_node *nodes = lanes->nodes.items;
    for (int child = nodes[thread].first_child; child != NO_NODE; child = nodes[child].next_sibling)
        if (nodes[child].use.events > 0 && nodes[child].lane_kind != LANE_STATES &&
            nodes[child].lane_kind != LANE_OVERHEAD)
            return true;
    return false;
}

static struct standing thread_standing(const struct planner *planner,
                                       const struct lane_node *node) {
    const struct lane_use *use = &node->use;
    struct standing standing = {.crowded = MINOR_THREAD};
    if (node->is_profilers) {
        standing.idle = MINOR_PROFILER;
    } else if (use->launches > 0 || (!planner->has_launches && use->changes > 0) ||
               (node->is_main_thread &&
                has_more_than_states(planner->lanes, (int)(node - planner->lanes->nodes.items)))) {
        standing.shown = LIMIT_FEEDERS;
        standing.open = LIMIT_OPEN_FEEDERS;
        standing.weight = node->is_main_thread && is_busy(use)
                              ? INT64_MAX
                              : (planner->has_launches ? use->launches : use->changes);
        return standing;
    } else if (!is_busy(use) && (planner->has_gpu_work || use->events == 0)) {
        standing.idle = MINOR_IDLE_THREAD;
    }
    standing.shown = LIMIT_OTHER_THREADS;
    standing.open = LIMIT_NEVER;
    standing.weight = use->running_percent + (use->changes > 0 ? 100 : 0);
    return standing;
}

/* Whether a lane has next to nothing, beside the busiest of its GPU or thread. */
static bool is_rare(const struct lanes *lanes, const struct lane_node *node) {
    if (node->parent == NO_NODE || node->use.events == 0)
        return false;
    const struct lane_use *most = &lanes->nodes.items[node->parent].use;
    return node->use.events < most->events / RARE_ONE_IN &&
           node->use.gpu_ns <= most->gpu_ns / RARE_ONE_IN && is_sparse(&node->use);
}

static struct standing sensor_standing(const struct lane_node *node) {
    return (struct standing){.idle = node->sensor == SENSOR_RANK_DETAIL ? MINOR_SENSOR : MINOR_NOT,
                             .crowded = MINOR_SENSOR,
                             .shown =
                                 node->sensor == SENSOR_RANK_ALARM ? LIMIT_ALARMS : LIMIT_SENSORS};
}

static struct standing lane_standing(const struct planner *planner, const struct lane_node *node) {
    struct standing standing = {.idle = node->use.events > 0 ? MINOR_NOT : MINOR_IDLE_LANE,
                                .crowded = MINOR_LANE,
                                .shown = LIMIT_NONE};
    switch (node->lane_kind) {
    case LANE_STREAM:
        standing = (struct standing){standing.idle ? MINOR_IDLE_STREAM : MINOR_NOT, MINOR_STREAM,
                                     LIMIT_STREAMS, .weight = node->use.gpu_ns};
        break;
    case LANE_STATES:
        standing.idle =
            has_more_than_states(planner->lanes, node->parent) ? MINOR_ON_HEADING : MINOR_NOT;
        break;
    case LANE_OVERHEAD:
        standing.idle = MINOR_PROFILER;
        break;
    case LANE_STREAM_SYNC:
        standing.idle = node->holds_page_faults ? standing.idle : MINOR_EVENT_RECORDS;
        standing.shown = LIMIT_EXTRAS;
        break;
    case LANE_RANGES:
    case LANE_SPANS:
        standing.shown = is_sparse(&node->use) ? LIMIT_SPARSE_STACKS : LIMIT_STACKS;
        standing.weight =
            node->lane_kind == LANE_RANGES && node->use.changes > 2 ? INT64_MAX : node->use.changes;
        break;
    case LANE_PROJECTED:
        /* Its stored events lack other threads' work, so the host's ranges speak for it. */
        if (planner->has_ranges)
            return (struct standing){.crowded = MINOR_LANE, .shown = LIMIT_PROJECTED};
        standing.shown = LIMIT_SPARSE_STACKS;
        break;
    case LANE_CODE:
        standing.shown = LIMIT_CODE;
        break;
    case LANE_API:
        break;
    default:
        standing.shown = planner->has_gpu_work ? LIMIT_EXTRAS : LIMIT_NONE;
    }
    if ((node->lane_kind == LANE_STREAM || lane_node_is_stack(node)) &&
        is_rare(planner->lanes, node))
        standing.shown = LIMIT_NEVER;
    return standing;
}

static struct standing standing_of(const struct planner *planner, const struct lane_node *node) {
    switch (node->kind) {
    case NODE_PROCESS:
        return process_standing(planner, node);
    case NODE_THREAD:
        return thread_standing(planner, node);
    case NODE_GPU:
        return (struct standing){node->use.gpu_ns > 0 || !planner->has_gpu_work ? MINOR_NOT
                                                                                : MINOR_IDLE_GPU,
                                 MINOR_GPU, LIMIT_GPUS, LIMIT_OPEN_GPUS};
    case NODE_LANE:
        return node->sensor ? sensor_standing(node) : lane_standing(planner, node);
    default:
        return (struct standing){.shown = LIMIT_NONE, .open = LIMIT_NEVER};
    }
}

static int compare_groups(const struct standing *a, const struct standing *b) {
    int order = compare_i64(a->parent, b->parent);
    order = order ? order : compare_i64(a->shown, b->shown);
    order = order ? order : compare_i64(a->open, b->open);
    return order ? order : compare_i64(a->idle, b->idle);
}

/* Until the ranks are known, `rank` holds the place on the screen. */
static int compare_standings(const void *left, const void *right) {
    const struct standing *a = left, *b = right;
    int order = compare_groups(a, b);
    order = order ? order : compare_i64(b->weight, a->weight);
    return order ? order : compare_i64(a->rank, b->rank);
}

static void add_siblings(const struct planner *planner, int first, struct standing *standings) {
    const struct lane_node *nodes = planner->lanes->nodes.items;
    for (int node = first, place = 0; node != NO_NODE; node = nodes[node].next_sibling) {
        standings[node] = standing_of(planner, &nodes[node]);
        standings[node].rank = place++;
        standings[node].parent = nodes[node].parent;
        standings[node].node = node;
    }
}

static void rank_nodes(struct planner *planner) {
    size_t count = planner->lanes->nodes.count;
    struct standing *sorted = xcalloc(count, sizeof *sorted);
    add_siblings(planner, planner->lanes->first_root, sorted);
    array_for_each (node, &planner->lanes->nodes)
        add_siblings(planner, node->first_child, sorted);
    qsort(sorted, count, sizeof *sorted, compare_standings);
    for (size_t i = 0; i < count; i++) {
        bool follows = i > 0 && compare_groups(&sorted[i - 1], &sorted[i]) == 0;
        sorted[i].rank = follows ? sorted[i - 1].rank + 1 : 0;
    }
    for (size_t i = count; i-- > 0;) {
        bool is_last = i + 1 == count || sorted[i + 1].rank == 0;
        sorted[i].peers = is_last ? sorted[i].rank + 1 : sorted[i + 1].peers;
        planner->standings[sorted[i].node] = sorted[i];
    }
    free(sorted);
}

/* How well a lane stands for its folded thread or process. */
static int summary_score(const struct lane_node *node) {
    static const int scores[LANE_KIND_COUNT] = {
        [LANE_RANGES] = 7,  [LANE_SPANS] = 6,    [LANE_STATES] = 5,  [LANE_API] = 4,
        [LANE_SAMPLES] = 3, [LANE_OS_CALLS] = 2, [LANE_COUNTER] = 1,
    };
    int tier = (node->use.events > 0) + is_busy(&node->use) + (node->use.launches > 0);
    return tier * LANE_KIND_COUNT + scores[node->lane_kind];
}

/* A process with GPU work keeps the union of its first GPU. */
static void choose_summaries(struct lanes *lanes, int side) {
    struct lane_node *nodes = lanes->nodes.items;
    int *scores = xcalloc(lanes->nodes.count, sizeof *scores);
    array_for_each (node, &lanes->nodes)
        if (node->kind == NODE_GPU && node->parent != NO_NODE && node->lane[side])
            scores[node->parent] = INT_MAX;
    array_for_each (node, &lanes->nodes) {
        if (node->kind != NODE_LANE || !node->lane[side])
            continue;
        int score = summary_score(node);
        for (int group = node->parent; group != NO_NODE && nodes[group].kind != NODE_GPU;
             group = nodes[group].parent) {
            if (score > scores[group]) {
                scores[group] = score;
                nodes[group].lane[side] = node->lane[side];
            }
        }
    }
    free(scores);
}

static void set_node(struct lane_node *node, const struct standing *standing,
                     const struct limits *limits) {
    /* A few threads of a pool would be an arbitrary choice, so those show all or none. */
    bool is_pool =
        standing->shown == LIMIT_OTHER_THREADS || standing->shown == LIMIT_OTHER_PROCESSES;
    int needed = is_pool ? standing->peers : standing->rank + 1;
    node->minor = standing->idle;
    if (!standing->idle && needed > limits->of[standing->shown])
        node->minor = standing->crowded;
    if (node->kind == NODE_LANE) {
        int most = limits->of[lane_node_is_stack(node) ? LIMIT_LEVELS : LIMIT_STREAM_ROWS];
        node->shown_tracks = (int)clamp_i64(node->use.rows, 1, most);
    } else {
        int featured = node->is_featured ? limits->of[LIMIT_FEATURED_RANKS] : 0;
        node->is_folded =
            standing->idle || standing->rank >= max_i64(limits->of[standing->open], featured);
    }
}

/* Whatever is inside an idle group shows when that is opened. */
static void set_nodes(const struct planner *planner, const struct limits *limits) {
    struct lane_node *nodes = planner->lanes->nodes.items;
    for (size_t i = 0; i < planner->lanes->nodes.count; i++) {
        if (nodes[i].is_chosen)
            continue;
        set_node(&nodes[i], &planner->standings[i], limits);
        for (int above = nodes[i].parent; above != NO_NODE; above = nodes[above].parent)
            if (planner->standings[above].idle)
                nodes[i].minor = MINOR_NOT;
    }
}

/* The rows that have to fit. Folded ranks beyond half of `room` may scroll off the screen, and so
 * may the minor nodes. */
static int count_rows(const struct lanes *lanes, int room, bool is_stacked) {
    const struct lane_node *nodes = lanes->nodes.items;
    int64_t rows = 0, folded_ranks = 0;
    bool has_rest = false;
    for (size_t i = 0; i < lanes->nodes.count; i++) {
        bool shows = nodes[i].minor == MINOR_NOT && nodes[i].kind != NODE_REST;
        has_rest |= nodes[i].minor != MINOR_NOT;
        for (int above = nodes[i].parent; shows && above != NO_NODE; above = nodes[above].parent)
            shows = !nodes[above].is_folded && nodes[above].minor == MINOR_NOT;
        bool is_folded_rank =
            nodes[i].kind == NODE_PROCESS && nodes[i].is_folded && nodes[i].use.gpu_ns > 0;
        if (shows)
            *(is_folded_rank ? &folded_ranks : &rows) += lanes_rows_of(lanes, (int)i, is_stacked);
    }
    return (int)(rows + min_i64(folded_ranks, room / 2) + has_rest);
}

static void mark_only_rank(const struct planner *planner) {
    struct lane_node *nodes = planner->lanes->nodes.items;
    int ranks = 0;
    for (size_t i = 0; i < planner->lanes->nodes.count; i++)
        ranks += planner->standings[i].open == LIMIT_OPEN_RANKS;
    for (size_t i = 0; i < planner->lanes->nodes.count; i++)
        nodes[i].is_only_rank = ranks == 1 && planner->standings[i].open == LIMIT_OPEN_RANKS;
}

void lane_plan_apply(struct lanes *lanes, int rows, bool is_stacked) {
    struct planner planner = {lanes, xcalloc(lanes->nodes.count, sizeof(struct standing))};
    sum_uses(&planner);
    rank_nodes(&planner);
    mark_only_rank(&planner);
    for (int side = 0; side < lanes->run_count; side++)
        choose_summaries(lanes, side);
    struct limits granted = least;
    for (size_t i = 0; i < COUNT_OF(wishes); i++) {
        bool is_for_bystanders = wishes[i].limit == LIMIT_OTHER_PROCESSES && planner.has_gpu_work;
        bool is_for_sensors = wishes[i].limit == LIMIT_SENSORS && wishes[i].value > 1;
        if ((is_for_bystanders || is_for_sensors) && rows < ROOMY_FROM)
            continue;
        struct limits tried = granted;
        tried.of[wishes[i].limit] = wishes[i].value;
        set_nodes(&planner, &tried);
        if (count_rows(lanes, rows, is_stacked) <= rows)
            granted = tried;
    }
    set_nodes(&planner, &granted);
    lanes->planned_rows = rows;
    free(planner.standings);
}
