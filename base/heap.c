#include "base/heap.h"

static bool comes_before(const struct heap_entry *a, const struct heap_entry *b) {
    if (a->major != b->major)
        return a->major < b->major;
    return a->minor != b->minor ? a->minor < b->minor : a->item < b->item;
}

void heap_push(struct heap *heap, struct heap_entry entry) {
    array_push(heap, entry);
    size_t at = heap->count - 1;
    for (; at > 0 && comes_before(&entry, &heap->items[(at - 1) / 2]); at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = entry;
}

void heap_replace_least(struct heap *heap, struct heap_entry entry) {
    size_t at = 0;
    for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        if (child + 1 < heap->count && comes_before(&heap->items[child + 1], &heap->items[child]))
            child++;
        if (!comes_before(&heap->items[child], &entry))
            break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = entry;
}

void heap_remove_least(struct heap *heap) {
    heap->count--;
    if (heap->count)
        heap_replace_least(heap, heap->items[heap->count]);
}
