/* A block is a byte that counts its records, and then a column for each of their words: the first
 * value, a byte that gives a width, and the zigzag-coded differences in that many bytes each. They
 * are loaded and stored as whole words, lowest byte first. */
#include "base/delta.h"

#include <endian.h>
#include <stdint.h>
#include <string.h>

enum {
    WORD_BYTES = 8
};

static uint64_t load(const unsigned char *from) {
    uint64_t word;
    memcpy(&word, from, sizeof word);
    return word;
}

static void store(unsigned char *to, uint64_t word) {
    memcpy(to, &word, sizeof word);
}

static unsigned char *pack_column(unsigned char *to, const unsigned char *column, size_t count,
                                  size_t stride) {
    uint64_t codes[DELTA_BLOCK_RECORDS], all_bits = 0, last = load(column);
    store(to, last);
    for (size_t i = 1; i < count; i++) {
        uint64_t difference = load(column + i * stride) - last;
        last += difference;
        all_bits |= codes[i] = difference << 1 ^ (0 - (difference >> 63));
    }
    size_t width = all_bits ? (size_t)(71 - __builtin_clzll(all_bits)) / 8 : 0;
    to[WORD_BYTES] = (unsigned char)width;
    to += WORD_BYTES + 1;
    for (size_t i = 1; width && i < count; i++, to += width)
        store(to, htole64(codes[i]));
    return to;
}

static const unsigned char *unpack_column(const unsigned char *from, unsigned char *column,
                                          size_t count, size_t stride) {
    uint64_t value = load(from);
    size_t width = from[WORD_BYTES];
    uint64_t mask = width < WORD_BYTES ? (UINT64_C(1) << 8 * width) - 1 : UINT64_MAX;
    from += WORD_BYTES + 1;
    store(column, value);
    for (size_t i = 1; i < count; i++, from += width) {
        uint64_t code = le64toh(load(from)) & mask;
        value += code >> 1 ^ (0 - (code & 1));
        store(column + i * stride, value);
    }
    return from;
}

size_t delta_pack(unsigned char *to, const void *records, size_t count, size_t record_size) {
    unsigned char *end = to;
    *end++ = (unsigned char)count;
    for (size_t at = 0; at < record_size; at += WORD_BYTES)
        end = pack_column(end, (const unsigned char *)records + at, count, record_size);
    return (size_t)(end - to);
}

size_t delta_unpack(const unsigned char **from, void *records, size_t record_size) {
    size_t count = *(*from)++;
    for (size_t at = 0; at < record_size; at += WORD_BYTES)
        *from = unpack_column(*from, (unsigned char *)records + at, count, record_size);
    return count;
}
