/* Growable arrays. A zeroed one is empty. The macros evaluate `array` more than once. */
#ifndef BASE_ARRAY_H
#define BASE_ARRAY_H

#include "base/alloc.h"

#include <stdlib.h>

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

NEVER_NULL void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);
NEVER_NULL void *array_zero_extend(void *items, size_t *count, size_t *capacity, size_t wanted,
                                   size_t item_size);

#define array_reserve(array, wanted)                                                               \
    ((void)(((wanted) > (array)->capacity || !(array)->items) &&                                   \
            ((array)->items = array_grow((array)->items, &(array)->capacity, (wanted),             \
                                         sizeof *(array)->items))))
/* Variadic, so that a compound literal needs no extra parentheses. */
#define array_push(array, ...)                                                                     \
    do {                                                                                           \
        array_reserve(array, (array)->count + 1);                                                  \
        (array)->items[(array)->count] = (__VA_ARGS__);                                            \
        (array)->count++;                                                                          \
    } while (0)
/* Adds zeroed items until there are at least `wanted`. */
#define array_extend(array, wanted)                                                                \
    ((void)(((wanted) > (array)->count || !(array)->items) &&                                      \
            ((array)->items =                                                                      \
                 array_zero_extend((array)->items, &(array)->count, &(array)->capacity, (wanted),  \
                                   sizeof *(array)->items))))
#define array_last(array) (&(array)->items[(array)->count - 1])
#define array_for_each(item, array)                                                                \
    for (__typeof__(*(array)->items) *item = (array)->items;                                       \
         (item) && (item) < (array)->items + (array)->count; (item)++)
#define array_sort(array, compare)                                                                 \
    ((array)->count > 1 ? qsort((array)->items, (array)->count, sizeof *(array)->items, compare)   \
                        : (void)0)
#define array_free(array)                                                                          \
    (free((array)->items), (array)->items = NULL, (void)((array)->count = (array)->capacity = 0))

#endif
