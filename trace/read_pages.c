#include "trace/pages.h"

#include <endian.h>
#include <string.h>

enum {
    MOST_TREE_DEPTH = 20
};

struct page {
    const unsigned char *bytes, *end;
    const unsigned char *offsets; /* of the cells */
    int cell_count;
    bool is_leaf;
};

static bool keep_root(void *context, sqlite3_value **values) {
    ((struct table_place *)context)->root_page = database_int(values[0]);
    return false;
}

bool pages_find_events(struct database *database, struct table_place *place, struct error *error) {
    *place = (struct table_place){0};
    return database_pragma(database, "page_size", &place->page_size, error) &&
           database_pragma(database, "page_count", &place->page_count, error) &&
           database_each_row(database, "rootpage",
                             "FROM sqlite_schema WHERE type = 'table' AND name = 'event'",
                             keep_root, place, error);
}

/* Returns what follows, or NULL. Sizes and ids never need the ninth byte. */
static const unsigned char *get_varint(const unsigned char *at, const unsigned char *end,
                                       int64_t *value) {
    *value = 0;
    for (int size = 0; at && at < end && size < 8; size++) {
        *value = *value << 7 | (*at & 0x7f);
        if (*at++ < 0x80)
            return at;
    }
    return NULL;
}

static bool load_page(struct database *database, const struct table_place *place, int64_t number,
                      struct page *page, struct error *error) {
    if (number < 2 || number > place->page_count)
        return false;
    page->bytes =
        database_bytes(database, (number - 1) * place->page_size, (size_t)place->page_size, error);
    if (!page->bytes)
        return false;
    page->end = page->bytes + place->page_size;
    page->is_leaf = page->bytes[0] == PAGE_LEAF;
    page->offsets = page->bytes + (page->is_leaf ? LEAF_HEADER_BYTES : INTERIOR_HEADER_BYTES);
    page->cell_count = (int)big_endian(page->bytes + AT_CELL_COUNT, 2);
    return (page->is_leaf || page->bytes[0] == PAGE_INTERIOR) && page->cell_count > 0 &&
           2 * page->cell_count <= page->end - page->offsets;
}

/* At least four bytes of it lie in the page. NULL otherwise. */
static const unsigned char *cell_at(const struct page *page, int index) {
    int64_t offset = big_endian(page->offsets + 2 * index, 2);
    return offset + 4 <= page->end - page->bytes ? page->bytes + offset : NULL;
}

/* 0 if the page is malformed. */
static int64_t child_holding(const struct page *page, int64_t id) {
    int low = 0, high = page->cell_count;
    const unsigned char *child = page->bytes + AT_LAST_CHILD;
    while (low < high) {
        int middle = (low + high) / 2;
        const unsigned char *cell = cell_at(page, middle);
        int64_t last_id;
        if (!cell || !get_varint(cell + 4, page->end, &last_id))
            return 0;
        if (id <= last_id) {
            high = middle;
            child = cell;
        } else {
            low = middle + 1;
        }
    }
    return big_endian(child, 4);
}

/* Returns the cell's record, or NULL. */
static const unsigned char *open_cell(const struct page *page, int index, int64_t *id,
                                      int64_t *size) {
    const unsigned char *record =
        get_varint(get_varint(cell_at(page, index), page->end, size), page->end, id);
    return record && *size <= page->end - record ? record : NULL;
}

/* Every value has the record's header before it, so the eight bytes that end with it can be loaded
 * at once. */
static bool read_record(const unsigned char *record, int64_t size, int64_t *values) {
    static const signed char size_of_type[] = {0, 1, 2, 3, 4, 6, 8, -1, 0, 0};
    int64_t used = 1 + EVENT_COLUMN_COUNT;
    if (size < used || record[0] != used)
        return false;
    for (int column = 0; column < EVENT_COLUMN_COUNT; column++) {
        unsigned char type = record[1 + column];
        int bytes = type <= SERIAL_ONE ? size_of_type[type] : -1;
        if (bytes < 0 || (used += bytes) > size)
            return false;
        if (bytes == 0) {
            values[column] = type == SERIAL_NULL ? UNKNOWN : type - SERIAL_ZERO;
            continue;
        }
        uint64_t word;
        memcpy(&word, record + used - sizeof word, sizeof word);
        values[column] = (int64_t)(be64toh(word) << (64 - 8 * bytes)) >> (64 - 8 * bytes);
    }
    return used == size;
}

static bool read_event(const struct page *page, int index, int64_t wanted_id, struct event *event) {
    int64_t size, values[EVENT_COLUMN_COUNT];
    const unsigned char *record = open_cell(page, index, &event->id, &size);
    if (!record || event->id != wanted_id || !read_record(record, size, values))
        return false;
    event->start_ns = values[COLUMN_START];
    event->value = values[COLUMN_VALUE];
    event->correlation = values[COLUMN_CORRELATION];
    event->link = values[COLUMN_LINK] == UNKNOWN ? 0 : values[COLUMN_LINK];
    event->type = (uint32_t)values[COLUMN_TYPE];
    event->track = (uint32_t)values[COLUMN_TRACK];
    return event->type == values[COLUMN_TYPE] &&
           !__builtin_add_overflow(event->start_ns, values[COLUMN_DURATION], &event->end_ns);
}

/* Reads as many of the events as the leaf with the first one holds. Returns that number, or 0. */
static int read_leaf(struct database *database, const struct table_place *place, int64_t first_id,
                     int count, struct event *events, struct error *error) {
    struct page page = {0};
    int64_t number = place->root_page, leaf_first_id, size;
    for (int depth = 0; !page.is_leaf; depth++) {
        if (depth == MOST_TREE_DEPTH || !load_page(database, place, number, &page, error))
            return 0;
        number = page.is_leaf ? number : child_holding(&page, first_id);
    }
    if (!open_cell(&page, 0, &leaf_first_id, &size) || first_id < leaf_first_id ||
        first_id - leaf_first_id >= page.cell_count)
        return 0;
    int skipped = (int)(first_id - leaf_first_id);
    count = (int)min_i64(count, page.cell_count - skipped);
    for (int i = 0; i < count; i++)
        if (!read_event(&page, skipped + i, first_id + i, &events[i]))
            return 0;
    return count;
}

bool pages_read_events(struct database *database, const struct table_place *place, int64_t first_id,
                       int count, struct event *events, struct error *error) {
    for (int done = 0, got; done < count; done += got)
        if (!(got =
                  read_leaf(database, place, first_id + done, count - done, events + done, error)))
            return false;
    return true;
}
