#include "report/stats_windows.h"

#include "analysis/analysis.h"
#include "analysis/explain/sensor_prose.h"
#include "analysis/math/sums.h"
#include "analysis/profile/windows.h"

#include <time.h>

static void put_wall_clock(struct table *table, int64_t origin_ns, int64_t start_ns) {
    time_t seconds =
        (time_t)(origin_ns / 1000000000 + (origin_ns % 1000000000 + start_ns) / 1000000000);
    struct tm parts;
    char text[sizeof "2026-01-31T23:59:59Z"];
    bool is_known = origin_ns > 0 && gmtime_r(&seconds, &parts) &&
                    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    table_put_text(table, is_known ? text : NULL);
}

static void put_window(struct table *table, const struct profile *profile) {
    const struct scope_window *window = &profile->scope.window;
    const struct loop *loop = profile->loop;
    int64_t busy_ns =
        profile_mean_part(profile, PART_KERNELS) + profile_mean_part(profile, PART_COPIES);
    double mhz = sensors_clock_mhz(profile_sensors(profile));
    table_add_row(table, (struct table_tag){0});
    table_put_integer(table, window->number);
    table_put_integer(table, window->from_ns);
    put_wall_clock(table, profile->run.start_utc_ns, window->from_ns);
    table_put_integer(table, window->to_ns - window->from_ns);
    table_put_integer(table, loop ? loop->step_count : UNKNOWN);
    table_put_integer(table, loop ? round_ns(loop->time.median) : UNKNOWN);
    table_put_real(table, profile_why_no_gpu_work(profile) && !busy_ns
                              ? NAN
                              : percent_of(busy_ns, breakdown_wall(&profile->breakdown)));
    table_put_integer(table, isnan(mhz) ? UNKNOWN : round_ns(mhz));
}

static bool add_window(struct table *table, const struct report_run *run,
                       const struct stats_stream *to, size_t number, struct error *error) {
    const struct scope scope = {.window = {true, (int64_t)number},
                                .step_marker = to->scope->step_marker};
    struct profile *profile =
        profile_get(run->trace, &scope, PROFILE_OVERVIEW, to->progress, error);
    if (profile)
        put_window(table, profile);
    profile_free(profile);
    return profile != NULL;
}

bool stats_window_trace(const struct report_run *run, const struct stats_stream *to,
                        struct error *error) {
    static const struct column columns[] = {
        {"window", "Window", COLUMN_PLAIN},
        {"start_ns", "Start", COLUMN_TIME, 2},
        {"start_utc", "Clock time", COLUMN_TEXT, 1},
        {"duration_ns", "Duration", COLUMN_DURATION},
        {"steps", "Steps", COLUMN_COUNT},
        {"step_ns", "Step", COLUMN_DURATION},
        {"busy_percent", "GPU busy", COLUMN_PERCENT},
        {"clock_mhz", "MHz", COLUMN_COUNT},
    };
    struct stretches windows = windows_of(run->trace);
    struct scan_filter time = scope_scan(to->scope, 0);
    struct table *table = table_new(columns, COUNT_OF(columns));
    bool ok = true;
    for (size_t i = 0; ok && i < windows.count; i++)
        if (windows.items[i].start_ns < time.to_ns && windows.items[i].end_ns > time.from_ns)
            ok = add_window(table, run, to, i, error);
    if (ok)
        page_table(to->page, to->key, table);
    table_free(table);
    array_free(&windows);
    return ok;
}
