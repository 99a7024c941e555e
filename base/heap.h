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

void heap_push(struct heap *heap, struct heap_entry entry);
void heap_replace_least(struct heap *heap, struct heap_entry entry);
void heap_remove_least(struct heap *heap);

#endif
