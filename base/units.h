/* Numbers for people, in UTF-8: printf("%s", units_duration(ns).text). UNKNOWN prints as "?". */
#ifndef BASE_UNITS_H
#define BASE_UNITS_H

#include <stdbool.h>
#include <stdint.h>

struct quantity {
    char text[40];
};

struct quantity units_duration(int64_t ns);       /* 704 ns, 1.25 µs, 48.8 ms, 765.6 ms, 1.429 s */
struct quantity units_duration_delta(int64_t ns); /* the same, always signed */
struct quantity units_duration_exact(int64_t ns); /* 1,428,898,137 ns */
struct quantity units_bytes(int64_t bytes);       /* powers of 1000: 512 B, 1.05 MB */
struct quantity units_rate(int64_t bytes, int64_t ns); /* 42.6 GB/s */
struct quantity units_count(int64_t count);            /* 1,200 */
struct quantity units_mean_count(double count);        /* 1,200, 2.5, 0.033 */

/* Reads "1.2s", "350 ms", "4us", "4µs", "700ns", "2min" or "1h" exactly. A bare number is
 * seconds. */
bool units_parse_duration(const char *text, int64_t *ns);

/* The ending of a regular noun after that count. */
static inline const char *plural_s(int64_t count) {
    return count == 1 ? "" : "s";
}

#endif
