/* Writes one file of a spool, in bounded memory. Use it from one thread at a time.
 *
 * It opens the file only while it appends. So a program that closes or reuses descriptors is never
 * written into, and a network file system shows each chunk to other machines at once. What cannot
 * be written is counted, and the count goes into the next chunk that can. */
#ifndef CAPTURE_INJECT_OUTPUT_H
#define CAPTURE_INJECT_OUTPUT_H

#include "importers/spool/format.h"

#include <time.h>

/* Makes the file, which must be new, and describes this process in it. NULL with errno. */
struct spool_output *spool_output_create(const char *path);
void spool_output_put(struct spool_output *output, const struct spool_record *record);
/* False, with errno, if records were lost since the last flush. */
bool spool_output_flush(struct spool_output *output);
/* Sets the file's time, which shows that its writer lives without making it grow. */
void spool_output_touch(const struct spool_output *output);
void spool_output_free(struct spool_output *output);

/* A copy in one block with its texts, or NULL. The caller frees it. */
struct spool_record *spool_record_copy(const struct spool_record *record);

static inline int64_t clock_ns(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static inline int64_t spool_now(void) {
    return clock_ns(CLOCK_REALTIME);
}

#endif
