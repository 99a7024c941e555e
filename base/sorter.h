/* Sorts more fixed-size records than fit in memory, in numbered groups. Past its budget it spills
 * sorted runs, packed, to a scratch file. Records that arrive nearly in order cost little. */
#ifndef BASE_SORTER_H
#define BASE_SORTER_H

#include "base/error.h"
#include "base/number.h"

#include <stdint.h>

/* Every record starts with one. Records with equal keys in one group keep their order. */
struct sort_key {
    int64_t major, minor;
};

static inline int sort_key_compare(const struct sort_key *a, const struct sort_key *b) {
    return a->major != b->major ? compare_i64(a->major, b->major) : compare_i64(a->minor, b->minor);
}

/* `record_size` is a multiple of 8. `scratch_folder` is as for file_scratch. */
NEVER_NULL struct sorter *sorter_new(size_t record_size, size_t budget_bytes,
                                     const char *scratch_folder);
/* Groups are dense small numbers. Do not add while a cursor is open. Failure shows in sorter_ok. */
void sorter_add(struct sorter *sorter, uint32_t group, const void *record);
/* Lowers its budget, and gives back the memory beyond it. No cursor may be open. */
void sorter_shrink(struct sorter *sorter, size_t budget_bytes);
int64_t sorter_count(const struct sorter *sorter, uint32_t group);
/* False if the scratch file failed at any time, in which case records are missing. */
bool sorter_ok(const struct sorter *sorter, struct error *error);
void sorter_free(struct sorter *sorter);

/* Merges the given groups in key order. A group can be read any number of times. */
NEVER_NULL struct sorted *sorted_open(struct sorter *sorter, const uint32_t *groups, size_t count);
/* The next record, valid until the next call; NULL at the end. */
const void *sorted_next(struct sorted *cursor);
void sorted_close(struct sorted *cursor);

#endif
