/* Keeps distinct runs of bytes in a hash table with open addressing. */
#include "base/intern.h"

#include "base/number.h"

#include <string.h>

enum {
    FIRST_BLOCK_BYTES = 256,
    LARGEST_BLOCK_BYTES = 1 << 20, /* but for one that holds a single longer key */
    ENTRY_ALIGNMENT = 8,
};

struct interned {
    uint32_t hash, size;
    char key[];
};

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ (hash >> 29);
}

static uint64_t little_endian(const unsigned char *bytes, size_t size) {
    uint64_t word = 0;
    memcpy(&word, bytes, size);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    return word;
}

uint64_t hash_bytes(const void *bytes, size_t size) {
    const unsigned char *next = bytes;
    uint64_t hash = mix(0, size + 1);
    for (; size >= 8; next += 8, size -= 8)
        hash = mix(hash, little_endian(next, 8));
    if (size)
        hash = mix(hash, little_endian(next, size));
    return mix(hash, hash >> 17);
}

/* The key's slot, or the empty one where it belongs. */
static uint32_t *slot_of(const struct interner *interner, uint32_t hash, const void *key,
                         size_t size) {
    size_t mask = interner->slot_count - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        uint32_t *slot = &interner->slots[at];
        if (!*slot)
            return slot;
        const struct interned *entry = interner->entries.items[*slot - 1];
        if (entry->hash == hash && entry->size == size && (!size || !memcmp(entry->key, key, size)))
            return slot;
    }
}

static void grow_slots(struct interner *interner) {
    free(interner->slots);
    interner->slot_count = interner->slot_count ? interner->slot_count * 2 : 16;
    interner->slots = xcalloc(interner->slot_count, sizeof *interner->slots);
    for (size_t i = 0; i < interner->entries.count; i++) {
        const struct interned *entry = interner->entries.items[i];
        *slot_of(interner, entry->hash, entry->key, entry->size) = (uint32_t)i + 1;
    }
}

static struct interned *new_entry(struct interner *interner, size_t key_size) {
    size_t size = sizeof(struct interned) + (key_size / ENTRY_ALIGNMENT + 1) * ENTRY_ALIGNMENT;
    if (size > interner->block_size - interner->block_used) {
        int64_t doubled = 2 * (int64_t)interner->block_size;
        interner->block_size = (size_t)max_i64(
            (int64_t)size, clamp_i64(doubled, FIRST_BLOCK_BYTES, LARGEST_BLOCK_BYTES));
        interner->block_used = 0;
        array_push(&interner->blocks, xmalloc(interner->block_size));
    }
    void *entry = *array_last(&interner->blocks) + interner->block_used;
    interner->block_used += size;
    return entry;
}

uint32_t intern(struct interner *interner, const void *key, size_t size, bool *added) {
    if (interner->entries.count * 2 >= interner->slot_count)
        grow_slots(interner);
    uint32_t hash = (uint32_t)hash_bytes(key, size);
    uint32_t *slot = slot_of(interner, hash, key, size);
    if (added)
        *added = !*slot;
    if (*slot)
        return *slot;
    struct interned *entry = new_entry(interner, size);
    entry->hash = hash;
    entry->size = (uint32_t)size;
    if (size)
        memcpy(entry->key, key, size);
    entry->key[size] = '\0';
    array_push(&interner->entries, entry);
    *slot = interner_count(interner);
    return *slot;
}

uint32_t intern_text(struct interner *interner, const char *text) {
    return intern(interner, text, strlen(text), NULL);
}

const char *interner_keep(struct interner *interner, const char *text) {
    return text ? interner_key(interner, intern_text(interner, text)) : NULL;
}

const char *interner_take(struct interner *interner, char *text) {
    const char *kept = interner_keep(interner, text);
    free(text);
    return kept;
}

uint32_t interner_find(const struct interner *interner, const void *key, size_t size) {
    return interner->slot_count ? *slot_of(interner, (uint32_t)hash_bytes(key, size), key, size)
                                : 0;
}

const char *interner_key(const struct interner *interner, uint32_t id) {
    return interner->entries.items[id - 1]->key;
}

size_t interner_key_size(const struct interner *interner, uint32_t id) {
    return interner->entries.items[id - 1]->size;
}

uint32_t interner_count(const struct interner *interner) {
    return (uint32_t)interner->entries.count;
}

void interner_free(struct interner *interner) {
    array_for_each (block, &interner->blocks)
        free(*block);
    array_free(&interner->blocks);
    array_free(&interner->entries);
    free(interner->slots);
    *interner = (struct interner){0};
}
