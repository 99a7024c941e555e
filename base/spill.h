/* An append-only run of bytes that moves to a scratch file when it grows large. */
#ifndef BASE_SPILL_H
#define BASE_SPILL_H

#include "base/buffer.h"
#include "base/error.h"

struct spill {
    const char *scratch_folder; /* as for file_scratch; not owned */
    int fd;
    int64_t bytes_in_file;
    struct buffer tail;
    struct error error;
};

struct spill spill_new(const char *scratch_folder);
/* Returns the offset of the bytes. A failure shows at the next read. */
int64_t spill_add(struct spill *spill, const void *bytes, size_t size);
/* Replaces the contents of `out` with what one call to spill_add added. */
bool spill_read(struct spill *spill, int64_t offset, size_t size, struct buffer *out,
                struct error *error);
void spill_free(struct spill *spill);

#endif
