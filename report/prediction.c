#include "report/prediction.h"

#include "analysis/math/sums.h"
#include "base/units.h"

#include <string.h>

struct table *table_of_path(const struct path_sum *path, int64_t step_count) {
    const struct column columns[] = {
        {"name", "On the critical path", COLUMN_NAME},
        {"kind", "Kind", COLUMN_TEXT, 1},
        {"path_ns", "Time", COLUMN_DURATION},
        {"percent", "Share", COLUMN_PERCENT},
        {"step_path_ns", step_count > 1 ? "In a step" : NULL, COLUMN_DURATION, 3},
        {"total_ns", "Its whole time", COLUMN_DURATION, 2},
    };
    struct table *table = table_new(columns, COUNT_OF(columns));
    array_for_each (row, &path->rows) {
        table_add_row(table, (struct table_tag){row});
        table_put_name(table, row->name, row->short_name);
        table_put_text(table, path_kind_name(row->kind));
        table_put_integer(table, row->ns);
        table_put_real(table, percent_of(row->ns, path->ns));
        table_put_integer(table, step_count ? row->ns / step_count : UNKNOWN);
        table_put_integer(table, row->own_ns);
    }
    return table;
}

struct pair {
    const struct path_row *row;
    int64_t ns[2];
};

static int compare_pairs(const void *left, const void *right) {
    const struct pair *a = left, *b = right;
    int order = compare_i64(max_i64(b->ns[0], b->ns[1]), max_i64(a->ns[0], a->ns[1]));
    return order ? order : strcmp(a->row->name, b->row->name);
}

struct table *table_of_paths(const struct prediction *prediction, size_t limit) {
    const struct path_sum *paths[] = {&prediction->before, &prediction->after};
    const struct column columns[] = {
        {"name", prediction->step_count ? "On a step's critical path" : "On the critical path",
         COLUMN_NAME},
        {"kind", "Kind", COLUMN_TEXT, 1},
        {"path_ns", prediction->is_given ? "Now" : "Time", COLUMN_DURATION},
        {NULL, prediction->is_given ? NULL : "Share", COLUMN_PERCENT},
        {"predicted_path_ns", prediction->is_given ? "Then" : NULL, COLUMN_DURATION},
    };
    struct interner keys = {0};
    ARRAY(struct pair) pairs = {0};
    for (size_t side = 0; side < COUNT_OF(paths); side++) {
        array_for_each (row, &paths[side]->rows) {
            char *key = xasprintf("%d %s", (int)row->kind, row->name);
            uint32_t id = intern_text(&keys, key);
            array_extend(&pairs, id);
            pairs.items[id - 1].row = pairs.items[id - 1].row ? pairs.items[id - 1].row : row;
            pairs.items[id - 1].ns[side] += row->ns / max_i64(prediction->step_count, 1);
            free(key);
        }
    }
    array_sort(&pairs, compare_pairs);
    struct table *table = table_new(columns, COUNT_OF(columns));
    array_for_each (pair, &pairs) {
        if (table->rows.count == limit || (pair->ns[0] == 0 && pair->ns[1] == 0))
            break;
        table_add_row(table, (struct table_tag){pair->row});
        table_put_name(table, pair->row->name, pair->row->short_name);
        table_put_text(table, path_kind_name(pair->row->kind));
        table_put_integer(table, pair->ns[0]);
        table_put_real(table, percent_of(pair->ns[0], prediction->before.ns /
                                                          max_i64(prediction->step_count, 1)));
        table_put_integer(table, prediction->is_given ? pair->ns[1] : UNKNOWN);
    }
    array_free(&pairs);
    interner_free(&keys);
    return table;
}

static void json_estimate(struct json *json, const char *name, const struct estimate *estimate) {
    const int64_t *ns = estimate->ns;
    const struct {
        const char *prefix;
        int64_t ns;
    } figures[] = {{"", estimate->recorded_ns},
                   {"predicted_", ns[OUTLOOK_LIKELY]},
                   {"least_", min_i64(ns[OUTLOOK_BEST], ns[OUTLOOK_LIKELY])},
                   {"most_", max_i64(ns[OUTLOOK_WORST], ns[OUTLOOK_LIKELY])}};
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        char *key = xasprintf("%s%s_ns", figures[i].prefix, name);
        json_integer(json, key, figures[i].ns);
        free(key);
    }
}

static void print_json(struct page *page, const struct prediction *prediction) {
    struct json *json = &page->json;
    const struct path_sum *path = &prediction->before;
    json_open(json, NULL, '{');
    json_integer(json, "schema", 1);
    json_estimate(json, "active", &prediction->active);
    json_estimate(json, "step", &prediction->step);
    json_estimate(json, "mean_step", &prediction->mean_step);
    json_integer(json, "replayed_steps", prediction->step_count);
    json_integer(json, "replayed_ns", path->ns);
    json_integer(json, "unexplained_ns", path->ns ? path->unexplained_ns : UNKNOWN);
    json_text(json, "text", prediction->text);
    json_open(json, "notes", '[');
    array_for_each (note, &prediction->notes)
        json_text(json, NULL, *note);
    json_close(json, ']');
    page_table_once(page, "path", table_of_paths(prediction, SIZE_MAX));
    json_close(json, '}');
}

void prediction_print(struct page *page, const struct prediction *prediction,
                      const struct profile *profile, struct report_length length) {
    if (page->format == PAGE_JSON) {
        print_json(page, prediction);
        return;
    }
    if (page->format == PAGE_CSV) {
        page_table_once(page, NULL, table_of_paths(prediction, SIZE_MAX));
        return;
    }
    const struct estimate *active = &prediction->active;
    page_prose(page, "", "%s", prediction->text);
    if (prediction->is_given && prediction->step_count)
        page_prose(page, "", "The active span would take %s instead of %s.",
                   units_duration(active->ns[OUTLOOK_LIKELY]).text,
                   units_duration(active->recorded_ns).text);
    section_warnings(page, profile);
    if (!prediction->is_given)
        return;
    page_break(page);
    page_table_once(page, NULL, table_of_paths(prediction, report_rows(length, false)));
    page_break(page);
    if (prediction->step_count && prediction->step_count < loop_steady_count(profile->loop))
        page_prose(page, "", "It replays %s of the %s steady steps.",
                   units_count(prediction->step_count).text,
                   units_count(loop_steady_count(profile->loop)).text);
    array_for_each (note, &prediction->notes)
        page_prose(page, "Note: ", "%s", *note);
}
