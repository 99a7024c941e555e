/* A binary min-heap of keyed items, for merging sorted sequences. */
#ifndef BASE_HEAP_H
#define BASE_HEAP_H

#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>

/* Ordered by major, then minor, then item. */
struct heap_entry {
    int64_t major, minor;
    size_t item;
};

/* A zeroed one is empty; free it with array_free. The least entry is items[0]. */
struct heap {
    struct heap_entry *items;
    size_t count, capacity;
};

static inline bool heap_entry_is_before(const struct heap_entry *a, const struct heap_entry *b) {
    if (a->major != b->major)
        return a->major < b->major;
    return a->minor != b->minor ? a->minor < b->minor : a->item < b->item;
}

/* Inline, as every merge calls it for every item. */
static inline void heap_replace_least(struct heap *heap, struct heap_entry entry) {
    struct heap_entry *items = heap->items;
    size_t at = 0;
    for (size_t child = 1, count = heap->count; child < count; at = child, child = 2 * at + 1) {
        if (child + 1 < count && heap_entry_is_before(&items[child + 1], &items[child]))
            child++;
        if (!heap_entry_is_before(&items[child], &entry))
            break;
        items[at] = items[child];
    }
    items[at] = entry;
}

void heap_push(struct heap *heap, struct heap_entry entry);
void heap_remove_least(struct heap *heap);

#endif
