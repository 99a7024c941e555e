/* Holds the SQL of the public views, and creates them. */
#include "trace/views.h"

#include "base/buffer.h"
#include "trace/schema.h"

#include <stdlib.h>

/* The aliases: e event, t type, n name, k track, l lane, p process, h thread, d device. */
#define NAME "n.text AS name"
#define ON_THREAD "h.tid AS tid, h.name AS thread_name"
#define ON_GPU                                                                                     \
    "d.ordinal AS device, l.device AS device_id, l.context AS context, l.stream AS stream"
#define LAUNCHED                                                                                   \
    "e.correlation AS correlation, e.link AS call_id, "                                            \
    "(SELECT link FROM event WHERE id = e.link) AS range_id"
#define TEXT_OF(column) "(SELECT text FROM name WHERE id = t." #column ")"
#define MEMORY_OF(column)                                                                          \
    "CASE t." #column " WHEN 0 THEN 'pageable' WHEN 1 THEN 'pinned' WHEN 2 THEN 'device' "         \
    "WHEN 3 THEN 'array' WHEN 4 THEN 'managed' WHEN 5 THEN 'device static' "                       \
    "WHEN 6 THEN 'managed static' END AS " #column

static const struct event_view {
    const char *name;
    enum event_kind kind;
    enum lane_kind lane, other_lane;
    const char *name_column, *columns;
} event_views[] = {
    {"kernels", EVENT_KERNEL, LANE_STREAM, LANE_STREAM, NAME,
     ON_GPU ", t.grid_x, t.grid_y, t.grid_z, t.block_x, t.block_y, t.block_z, t.cluster_x, "
            "t.cluster_y, t.cluster_z, t.registers, t.static_shared_bytes, t.dynamic_shared_bytes, "
            "t.local_bytes, e.value AS graph_node, " LAUNCHED
            ", " TEXT_OF(mangled) " AS mangled_name"},
    {"memcpys", EVENT_MEMCPY, LANE_STREAM, LANE_STREAM, NAME,
     ON_GPU
     ", e.value AS bytes, " MEMORY_OF(source_memory) ", " MEMORY_OF(dest_memory) ", " LAUNCHED},
    {"memsets", EVENT_MEMSET, LANE_STREAM, LANE_STREAM, NAME,
     ON_GPU ", e.value AS bytes, " MEMORY_OF(dest_memory) ", " LAUNCHED},
    {"graphs", EVENT_GRAPH, LANE_STREAM, LANE_STREAM, NAME, ON_GPU ", e.value AS graph, " LAUNCHED},
    {"api_calls", EVENT_API, LANE_API, LANE_API,
     "CASE WHEN rtrim(n.text, '0123456789') GLOB '*_v' AND n.text GLOB '*[0-9][0-9][0-9][0-9]' "
     "THEN substr(n.text, 1, length(rtrim(n.text, '0123456789')) - 2) ELSE n.text END AS name",
     ON_THREAD ", CASE t.style WHEN 1 THEN 'runtime' WHEN 2 THEN 'driver' END AS api, "
               "e.value AS result, e.correlation AS correlation, e.link AS range_id, "
               "n.text AS versioned_name"},
    {"ranges", EVENT_RANGE, LANE_RANGES, LANE_SPANS, NAME,
     ON_THREAD ", CASE WHEN t.style = 3 THEN 'push/pop' WHEN t.style = 4 THEN 'start/end' "
               "WHEN t.style = 5 THEN 'operator' WHEN t.style = 6 THEN 'mpi' "
               "WHEN t.style BETWEEN 7 AND 13 THEN 'openacc' END AS style, "
               "k.depth AS depth, e.link AS parent_id, e.value AS bytes, " TEXT_OF(
                   domain) " AS domain, " TEXT_OF(location) " AS location"},
    {"marks", EVENT_MARK, LANE_RANGES, LANE_SPANS, NAME,
     ON_THREAD ", " TEXT_OF(domain) " AS domain"},
    {"thread_states", EVENT_THREAD_STATE, LANE_STATES, LANE_STATES, NAME,
     ON_THREAD ", e.value AS cpu"},
    {"os_calls", EVENT_OS_CALL, LANE_OS_CALLS, LANE_OS_CALLS, NAME, ON_THREAD},
    {"samples", EVENT_SAMPLE, LANE_SAMPLES, LANE_SAMPLES, NAME,
     ON_THREAD ", e.value AS cpu_ns, " TEXT_OF(domain) " AS module"},
    {"counters", EVENT_COUNTER, LANE_COUNTER, LANE_COUNTER, NAME,
     "d.ordinal AS device, e.value / 1000.0 AS value, " TEXT_OF(domain) " AS unit"},
    {"cuda_event_records", EVENT_RECORD, LANE_STREAM_SYNC, LANE_STREAM_SYNC, NAME,
     ON_GPU ", e.value AS event, " LAUNCHED},
    {"cuda_event_waits", EVENT_WAIT, LANE_STREAM_SYNC, LANE_STREAM_SYNC, NAME,
     ON_GPU ", e.value AS event, " LAUNCHED},
    {"python_code", EVENT_CODE, LANE_CODE, LANE_CODE, NAME, ON_THREAD},
};

static const struct {
    const char *name, *select;
} other_views[] = {
    {"runs", "SELECT tool, tool_version, command, driver, start_utc_ns, wall_ns, exit_status, "
             "dropped_records, CASE state WHEN 0 THEN 'complete' WHEN 1 THEN 'cut short' "
             "ELSE 'live' END AS state FROM run"},
    {"threads", "SELECT h.id AS id, h.name AS name, h.tid AS tid, p.pid AS pid, p.rank AS rank, "
                "p.name AS process_name, p.host AS host, h.user_ns AS user_ns, "
                "h.system_ns AS system_ns, h.is_helper AS is_helper "
                "FROM thread h JOIN process p ON p.id = h.process"},
    {"devices", "SELECT * FROM device"},
    {"notes", "SELECT CASE level WHEN 1 THEN 'warning' ELSE 'info' END AS level, text FROM note"},
    {"metrics", "SELECT (SELECT text FROM name WHERE id = t.name) AS kernel, m.launch AS launch, "
                "(SELECT text FROM name WHERE id = m.name) AS name, m.value AS value, "
                "(SELECT text FROM name WHERE id = m.unit) AS unit "
                "FROM metric m JOIN type t ON t.id = m.type"},
};

/* An event `e` with its row `b` of such a table, and the number that it has there. */
_Static_assert(ID_COLUMN_EVENTS == 64, "the two macros below spell it out");
#define WITH_ID_ROW(table) "FROM event e CROSS JOIN " #table " b ON b.id = e.id / 64"
#define ID_IN_ROW "CAST(substr(b.ids, 1 + e.id % 64 * b.digits, b.digits) AS INTEGER)"

/* `other_kind` is SQL for the `enum stream_kind` of the lane `l`, unless it is the default. */
_Static_assert(LANE_STREAM == 8 && LANE_STREAM_SYNC == 9, "the macro below spells them out");
#define STREAMS(other_kind)                                                                        \
    "SELECT p.pid AS pid, p.rank AS rank, " ON_GPU ", max(l.name) AS name, "                       \
    "CASE max(CASE WHEN l.is_default_stream THEN 1 ELSE " other_kind " END) "                      \
    "WHEN 1 THEN 'legacy default' WHEN 2 THEN 'blocking' WHEN 3 THEN 'non-blocking' END AS kind "  \
    "FROM lane l JOIN process p ON p.id = l.process JOIN device d ON d.id = l.device "             \
    "WHERE l.kind IN (8, 9) AND l.stream IS NOT NULL "                                             \
    "GROUP BY l.process, l.device, l.context, l.stream"

/* The views of tables that came after the first format. Every file has them all. */
static const struct later_view {
    const char *name;
    int since;
    const char *select, *select_in_older; /* both have the same columns */
} later_views[] = {
    {"attributes", FORMAT_ATTRIBUTES,
     "SELECT e.id AS event_id, s.name AS name, s.value AS value " WITH_ID_ROW(
         event_attribute) " CROSS JOIN attribute_set s ON s.id = " ID_IN_ROW,
     "SELECT NULL AS event_id, NULL AS name, NULL AS value WHERE 0"},
    {"stacks", FORMAT_STACKS,
     "SELECT e.id AS event_id, " ID_IN_ROW
     " AS frame_id " WITH_ID_ROW(event_stack) " WHERE " ID_IN_ROW " > 0",
     "SELECT NULL AS event_id, NULL AS frame_id WHERE 0"},
    {"frames", FORMAT_STACKS,
     "SELECT t.id AS id, t.caller AS caller_id, CASE t.kind WHEN 0 THEN 'native' "
     "WHEN 1 THEN 'python' WHEN 2 THEN 'module' WHEN 3 THEN 'operator' ELSE 'unread' END AS "
     "kind, " TEXT_OF(function) " AS function, " TEXT_OF(file) " AS file, t.line AS line, " TEXT_OF(
         module) " AS module FROM frame t",
     "SELECT NULL AS id, NULL AS caller_id, NULL AS kind, NULL AS function, NULL AS file, "
     "NULL AS line, NULL AS module WHERE 0"},
    {"streams", FORMAT_DEPENDENCIES, STREAMS("(SELECT kind FROM stream_kind WHERE lane = l.id)"),
     STREAMS("NULL")},
    {"graph_edges", FORMAT_DEPENDENCIES,
     "SELECT p.pid AS pid, p.rank AS rank, g.from_node AS from_node, g.to_node AS to_node "
     "FROM graph_edge g JOIN process p ON p.id = g.process",
     "SELECT NULL AS pid, NULL AS rank, NULL AS from_node, NULL AS to_node WHERE 0"},
};

static void add_event_select(struct buffer *sql, const struct event_view *view) {
    buffer_printf(
        sql,
        "SELECT e.id AS id, %s, "
        "CASE WHEN NOT (SELECT has_no_timeline FROM run) THEN e.start_ns END AS start_ns, "
        "e.duration_ns AS duration_ns, p.pid AS pid, p.rank AS rank, %s "
        "FROM event e JOIN track k ON k.id = e.track JOIN lane l ON l.id = k.lane "
        "JOIN type t ON t.id = e.type JOIN name n ON n.id = t.name "
        "LEFT JOIN process p ON p.id = l.process LEFT JOIN thread h ON h.id = l.thread "
        "LEFT JOIN device d ON d.id = l.device WHERE t.kind = %d AND l.kind IN (%d, %d);",
        view->name_column, view->columns, view->kind, view->lane, view->other_lane);
}

bool views_create(struct database *database, int format, enum view_place place,
                  struct error *error) {
    const char *create = place == VIEWS_TEMPORARY ? "CREATE TEMP VIEW" : "CREATE VIEW";
    struct buffer sql = {0};
    for (size_t i = 0; i < COUNT_OF(event_views); i++) {
        buffer_printf(&sql, "%s %s AS ", create, event_views[i].name);
        add_event_select(&sql, &event_views[i]);
    }
    for (size_t i = 0; i < COUNT_OF(other_views); i++)
        buffer_printf(&sql, "%s %s AS %s;", create, other_views[i].name, other_views[i].select);
    for (size_t i = 0; i < COUNT_OF(later_views); i++) {
        const struct later_view *view = &later_views[i];
        buffer_printf(&sql, "%s %s AS %s;", create, view->name,
                      view->since <= format ? view->select : view->select_in_older);
    }
    bool ok = database_run(database, sql.data, error);
    buffer_free(&sql);
    return ok;
}
