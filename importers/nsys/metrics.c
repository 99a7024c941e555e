/* A sample is the mean from its timestamp to the next. At 10 kHz there are 200,000 a second, so
 * the table is read twice: to count them, and then to average as many as keep a lane small. */
#include "importers/nsys/metrics.h"

#include "base/text.h"
#include "base/units.h"
#include "trace/sensors.h"

#include <math.h>
#include <string.h>

enum {
    MOST_METRICS = 4096,   /* of all GPUs */
    MOST_EVENTS = 1 << 20, /* of all lanes */
    MOST_IN_A_LANE = 1 << 15,
    LONGEST_IN_PERIODS = 10, /* a longer wait for the next sample is a break in the sampling */
    LEAST_HZ = 100000,       /* a clock is labelled MHz, but given in Hz */
};

struct series {
    int64_t gpu;
    const char *title; /* "SMs Active [Throughput %]" */
    bool is_clock;
    int64_t count, peak, first_ns, last_ns;

    uint32_t lane, type; /* 0 if it is left out */
    double scale;        /* from its values to thousandths of the unit */
    int64_t group;       /* samples that are averaged */
    int64_t period_ns;
    /* The samples since the last average. */
    int64_t taken, start_ns, latest_ns;
    double sum;
    struct new_event held; /* grows while averages are equal; its `lane` is 0 before the first */
};

struct metrics {
    struct nsys *nsys;
    ARRAY(struct series) series;
    struct map indexes; /* into `series`, by type and metric */
    int64_t from_ns, to_ns;
    int64_t disordered; /* samples */
};

static int64_t key_of(const struct sql_row *row) {
    return nsys_pair(row->number[0], row->number[1]);
}

/* The lowest byte of a type is the export's number for the GPU. */
static void read_title(void *context, const struct sql_row *row) {
    struct metrics *metrics = context;
    const char *title = sql_row_text(row, 2);
    /* Warps in flight come three times: as a percentage, and in two forms of "[Avg". */
    if (!title || !*title || strstr(title, " [Avg") || metrics->series.count == MOST_METRICS)
        return;
    *map_put(&metrics->indexes, key_of(row)) = (int64_t)metrics->series.count;
    array_push(&metrics->series,
               (struct series){row->number[0] & 0xff, writer_text(metrics->nsys->writer, title),
                               strstr(title, "Clock Frequency") != NULL});
}

/* NULL for a sample that is not wanted. Some versions write a clock above 2^31 Hz as negative. */
static struct series *sample_of(struct metrics *metrics, const struct sql_row *row,
                                int64_t *time_ns, int64_t *value) {
    const int64_t *index = map_find(&metrics->indexes, key_of(row));
    *time_ns = row->number[2];
    *value = row->number[3];
    if (!index || *time_ns < metrics->from_ns || *time_ns >= metrics->to_ns)
        return NULL;
    struct series *series = &metrics->series.items[*index];
    if (series->is_clock && *value < 0 && *value >= INT32_MIN)
        *value += INT64_C(1) << 32;
    return *value >= 0 && *value <= TRACE_MAX_TIME / 1000 ? series : NULL;
}

static void count_sample(void *context, const struct sql_row *row) {
    int64_t time_ns, value;
    struct series *series = sample_of(context, row, &time_ns, &value);
    if (!series)
        return;
    series->first_ns = series->count ? min_i64(series->first_ns, time_ns) : time_ns;
    series->last_ns = series->count ? max_i64(series->last_ns, time_ns) : time_ns;
    series->peak = max_i64(series->peak, value);
    series->count++;
}

/* The title less its unit in brackets, which goes to `unit`. The caller frees both. */
static char *split_title(const struct series *series, char **unit) {
    const char *title = series->title, *bracket = strstr(title, " [");
    bool has_unit = bracket && text_ends_with(title, "]");
    if (series->is_clock || (has_unit && text_ends_with(title, "%]")))
        *unit = xstrdup(series->is_clock ? SENSOR_CLOCK_UNIT : "%");
    else
        *unit = has_unit ? xstrndup(bracket + 2, strlen(bracket) - 3) : NULL;
    if (text_starts_with(title, "GPC Clock Frequency"))
        return xstrdup(SENSOR_CLOCK);
    return has_unit ? xstrndup(title, (size_t)(bracket - title)) : xstrdup(title);
}

/* `names` holds those that lanes of a GPU have already: a second keeps its whole title. */
static void open_lane(struct nsys *nsys, struct series *series, struct interner *names) {
    const int64_t *user = map_find(&nsys->gpu_users, series->gpu);
    char *unit, *name = split_title(series, &unit);
    char *key = xasprintf("%lld %s", (long long)series->gpu, name);
    bool is_new;
    intern(names, key, strlen(key), &is_new);
    struct event_type type = event_type_of(EVENT_COUNTER, is_new ? name : series->title);
    type.domain = unit;
    series->type = writer_type(nsys->writer, &type);
    series->lane = writer_device_lane(nsys->writer, LANE_COUNTER, (uint32_t)(*user >> 32),
                                      (uint32_t)*user, UNKNOWN, UNKNOWN, type.name);
    series->scale = series->is_clock && series->peak >= LEAST_HZ ? 0.001 : 1000;
    series->period_ns = max_i64((series->last_ns - series->first_ns) / (series->count - 1), 1);
    free(key);
    free(name);
    free(unit);
}

static bool is_shown(const struct nsys *nsys, const struct series *series) {
    return series->count > 1 && series->peak > 0 && map_find(&nsys->gpu_users, series->gpu);
}

static void open_lanes(struct metrics *metrics) {
    struct nsys *nsys = metrics->nsys;
    int64_t lanes = 0, largest_group = 1;
    array_for_each (series, &metrics->series) {
        lanes += is_shown(nsys, series);
        if (series->count && !map_find(&nsys->gpu_users, series->gpu))
            writer_note(nsys->writer, NOTE_INFO,
                        "the metrics of GPUs that have no recorded work are not shown");
    }
    int64_t most = min_i64(MOST_IN_A_LANE, MOST_EVENTS / max_i64(lanes, 1));
    struct interner names = {0};
    array_for_each (series, &metrics->series) {
        if (!is_shown(nsys, series))
            continue;
        open_lane(nsys, series, &names);
        series->group = (series->count + most - 1) / most;
        largest_group = max_i64(largest_group, series->group);
    }
    interner_free(&names);
    if (largest_group > 1)
        writer_note(nsys->writer, NOTE_INFO, "GPU metrics are means of up to %s samples each",
                    units_count(largest_group).text);
}

static void end_group(struct writer *writer, struct series *series, int64_t end_ns) {
    int64_t value = llround(series->sum / (double)series->taken * series->scale);
    struct new_event *held = &series->held;
    if (!held->lane || held->end_ns != series->start_ns || held->value != value) {
        if (held->lane)
            writer_event(writer, held);
        *held = (struct new_event){series->lane, series->type, series->start_ns, .value = value};
    }
    held->end_ns = end_ns;
    series->taken = 0;
    series->sum = 0;
}

static void take_sample(void *context, const struct sql_row *row) {
    struct metrics *metrics = context;
    int64_t time_ns, value;
    struct series *series = sample_of(metrics, row, &time_ns, &value);
    if (!series || !series->lane)
        return;
    if (series->taken && time_ns <= series->latest_ns) {
        metrics->disordered++;
        return;
    }
    if (series->taken && (time_ns - series->latest_ns) / LONGEST_IN_PERIODS > series->period_ns)
        end_group(metrics->nsys->writer, series, series->latest_ns + series->period_ns);
    else if (series->taken == series->group)
        end_group(metrics->nsys->writer, series, time_ns);
    series->start_ns = series->taken++ ? series->start_ns : time_ns;
    series->latest_ns = time_ns;
    series->sum += (double)value;
}

static void close_lanes(struct metrics *metrics) {
    struct writer *writer = metrics->nsys->writer;
    array_for_each (series, &metrics->series) {
        if (!series->taken)
            continue;
        end_group(writer, series, min_i64(series->latest_ns + series->period_ns, metrics->to_ns));
        writer_event(writer, &series->held);
    }
    if (metrics->disordered)
        writer_note(writer, NOTE_INFO, "%s samples of GPU metrics were out of order, and left out",
                    units_count(metrics->disordered).text);
}

void nsys_read_metrics(struct nsys *nsys) {
    static const char columns[] = "typeId metricId timestamp value";
    struct metrics metrics = {
        nsys, .from_ns = clamp_i64(nsys->origin_ns, -TRACE_MAX_TIME, TRACE_MAX_TIME),
        .to_ns = clamp_i64(nsys_last_moment(nsys), -TRACE_MAX_TIME, TRACE_MAX_TIME)};
    tables_read(&nsys->tables, "TARGET_INFO_GPU_METRICS", "typeId metricId metricName", read_title,
                &metrics);
    tables_read(&nsys->tables, "GPU_METRICS", columns, count_sample, &metrics);
    open_lanes(&metrics);
    tables_read(&nsys->tables, "GPU_METRICS", columns, take_sample, &metrics);
    close_lanes(&metrics);
    array_free(&metrics.series);
    map_free(&metrics.indexes);
}
