/* Opens a recording in progress again and again, at a cost that does not grow with it: a long one
 * gives only its newest stretch. */
#ifndef CLI_FOLLOW_H
#define CLI_FOLLOW_H

#include "base/progress.h"
#include "trace/read/reader.h"

enum {
    FOLLOWED_RECORDS = 40000 /* as many as a refresh imports and analyses within 200 ms */
};

/* `path` is any RUN. A stretch holds about `most_records` of its spools' records. */
NEVER_NULL struct follower *follower_new(const char *path, size_t most_records);
void follower_free(struct follower *follower);

/* As run_open, and then `*stretch_from_ns` is UNKNOWN. But of a long recording in progress it gives
 * the newest stretch, whose time 0 is `*stretch_from_ns` in the whole run. `context` is a struct
 * follower, for one thread at a time. */
struct trace *follower_open(void *context, int64_t *stretch_from_ns,
                            const struct progress *progress, struct error *error);

#endif
