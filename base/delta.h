/* Packs a block of records, which are made of 64-bit words, as the differences from one record to
 * the next. Sorted events shrink to about a quarter. The bytes are for this process alone. */
#ifndef BASE_DELTA_H
#define BASE_DELTA_H

#include <stddef.h>

enum {
    DELTA_BLOCK_RECORDS = 48
};

/* How far from a block's start the two calls may reach, which is more than they use. */
static inline size_t delta_reach(size_t record_size) {
    return (DELTA_BLOCK_RECORDS + 2) * record_size;
}

/* Packs from 1 to DELTA_BLOCK_RECORDS records, and returns the bytes used. */
size_t delta_pack(unsigned char *to, const void *records, size_t count, size_t record_size);
/* Returns the number of records, and moves `from` past the block. */
size_t delta_unpack(const unsigned char **from, void *records, size_t record_size);

#endif
