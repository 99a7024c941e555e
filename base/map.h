/* A hash map from one 64-bit integer to another. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map_slot {
    int64_t key, value;
    bool used;
};

/* A zeroed one is empty. To visit all pairs, walk the `used` ones of `slots[0..capacity)`. */
struct map {
    struct map_slot *slots;
    size_t count, capacity;
};

/* The key's value, added as 0 if new. Pointers hold until the map next changes. */
int64_t *map_put(struct map *map, int64_t key);
int64_t *map_find(const struct map *map, int64_t key); /* or NULL */
void map_remove(struct map *map, int64_t key);
void map_free(struct map *map);

#endif
