/* Sorts rows that were set aside, and joins or walks them. */
#include "importers/common/deferred_rows.h"

enum {
    ROWS_PER_STEP = 65536
};

void deferred_add(struct tables *tables, uint32_t group, const struct deferred_row *row) {
    sorter_add(tables->deferred, group, row);
}

static bool may_go_on(struct tables *tables, int64_t rows) {
    return rows % ROWS_PER_STEP != 0 || tables_step(tables);
}

void deferred_join(struct tables *tables, uint32_t group, uint32_t partners, deferred_fn *visit,
                   void *context) {
    struct sorted *rows = sorted_open(tables->deferred, &group, 1);
    struct sorted *others = sorted_open(tables->deferred, &partners, 1);
    const struct deferred_row *row, *other = sorted_next(others);
    for (int64_t count = 0; may_go_on(tables, count) && (row = sorted_next(rows)); count++) {
        while (other && sort_key_compare(&other->key, &row->key) < 0)
            other = sorted_next(others);
        visit(context, row, other && sort_key_compare(&other->key, &row->key) == 0 ? other : NULL);
    }
    sorted_close(others);
    sorted_close(rows);
}

void deferred_walk(struct tables *tables, uint32_t group, deferred_fn *visit, void *context) {
    struct sorted *rows = sorted_open(tables->deferred, &group, 1);
    const struct deferred_row *next = sorted_next(rows);
    for (int64_t count = 0; next && may_go_on(tables, count); count++) {
        struct deferred_row row = *next;
        next = sorted_next(rows);
        visit(context, &row, next && next->key.major == row.key.major ? next : NULL);
    }
    sorted_close(rows);
}
