/* Gives each distinct run of bytes a dense id, from 1, and keeps one copy of it. */
#ifndef BASE_INTERN_H
#define BASE_INTERN_H

#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>

struct interned;

/* A zeroed one is empty. */
struct interner {
    ARRAY(struct interned *) entries;
    uint32_t *slots;
    size_t slot_count;
    /* The entries lie packed in blocks, which go back to the system whole when they are freed. */
    ARRAY(char *) blocks;
    size_t block_size, block_used; /* bytes, of the last */
};

/* Keys are below 4 GB. A new one gets id `interner_count`, and sets `*added` where that is not
 * NULL. */
uint32_t intern(struct interner *interner, const void *key, size_t size, bool *added);
uint32_t intern_text(struct interner *interner, const char *text);
/* The interner's copy of `text`. NULL stays NULL. */
const char *interner_keep(struct interner *interner, const char *text);
const char *interner_take(struct interner *interner, char *text); /* the same, and frees `text` */
uint32_t interner_find(const struct interner *interner, const void *key, size_t size); /* or 0 */
/* The copy: NUL-terminated, 8-byte aligned, and in place until the interner is freed. */
const char *interner_key(const struct interner *interner, uint32_t id);
size_t interner_key_size(const struct interner *interner, uint32_t id);
uint32_t interner_count(const struct interner *interner);
void interner_free(struct interner *interner);

/* The same on every machine and in every run. */
uint64_t hash_bytes(const void *bytes, size_t size);

#endif
