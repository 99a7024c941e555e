/* Small helpers for the 64-bit integers that hold every time, size and count. */
#ifndef BASE_NUMBER_H
#define BASE_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

/* A number that the source did not give. It is NULL in the file, and never shown as 0. */
#define UNKNOWN INT64_MIN

static inline int64_t min_i64(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t max_i64(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t clamp_i64(int64_t value, int64_t low, int64_t high) {
    return max_i64(low, min_i64(value, high));
}

static inline int compare_i64(int64_t a, int64_t b) {
    return (a > b) - (a < b);
}

/* For sorting an array of int64_t. */
static inline int lowest_i64_first(const void *a, const void *b) {
    return compare_i64(*(const int64_t *)a, *(const int64_t *)b);
}

static inline bool is_below_or_unknown(int64_t value, int64_t limit) {
    return value == UNKNOWN || (value >= 0 && value < limit);
}

/* Rounds toward minus infinity. `divisor` is positive. */
static inline int64_t floor_div(int64_t value, int64_t divisor) {
    return value / divisor - (value % divisor < 0);
}

/* An unsigned number of up to four bytes, the highest first. */
static inline int64_t big_endian(const unsigned char *bytes, int size) {
    int64_t value = 0;
    for (int i = 0; i < size; i++)
        value = value << 8 | bytes[i];
    return value;
}

#endif
